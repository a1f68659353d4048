//! Renderings for people: annotated source, GitHub annotations and tables.

use super::{Diagnostic, Report, Severity};
use crate::text::{plural, printable};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// One diagnostic as a compiler shows it, in colour.
pub(crate) fn annotated(problem: &Diagnostic, name: &str) -> String {
    let level = match problem.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let snippet = problem.snippet.0.as_ref().map(|(line, marked)| {
        Snippet::source(line)
            .line_start(problem.line)
            .path(name)
            .annotation(AnnotationKind::Primary.span(marked.clone()))
    });
    let evidence = Some(problem.evidence().join("\n")).filter(|evidence| !evidence.is_empty());
    let group = level
        .primary_title(problem.subject() + &problem.message)
        .id(problem.code.name())
        .elements(snippet)
        .elements(evidence.map(|evidence| Level::NOTE.message(evidence)))
        .elements(problem.help.as_ref().map(|help| Level::HELP.message(help)));
    Renderer::styled().render(&[group])
}

/// One diagnostic as a GitHub Actions annotation. `name` is the patch's file. A patch that has none is annotated in the
/// file that it changes, at `source_line`.
pub(crate) fn github(
    problem: &Diagnostic,
    name: Option<&str>,
    source_line: Option<usize>,
) -> String {
    let data = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let level = if problem.severity == Severity::Note {
        "notice".into()
    } else {
        problem.severity.to_string()
    };
    let file = |name: &str| {
        data(&printable(name.as_bytes()))
            .replace(':', "%3A")
            .replace(',', "%2C")
    };
    let place = match (name, &problem.path) {
        (Some(name), _) => format!(
            "file={},line={},col={},",
            file(name),
            problem.line,
            problem.column
        ),
        (None, Some(path)) => format!("file={},line={},", file(path), source_line.unwrap_or(1)),
        (None, None) => String::new(),
    };
    let lines: Vec<_> = [problem.subject() + &problem.message]
        .into_iter()
        .chain(problem.evidence())
        .chain(problem.help.clone())
        .collect();
    format!(
        "::{level} {place}title={}::{}\n",
        problem.code,
        data(&lines.join("\n"))
    )
}

/// The counts, a row for each section.
pub(crate) fn table(report: &Report) -> String {
    let signed = |sign: char, count: Option<usize>| {
        count.map_or(format!("{sign}?"), |count| format!("{sign}{count}"))
    };
    let rows: String = report
        .files
        .iter()
        .map(|file| {
            format!(
                "{:>7} {:>7}  {}",
                signed('+', file.added),
                signed('-', file.removed),
                file.listing()
            )
        })
        .collect();
    let totals = &report.totals;
    let sums = format!(
        "{:>7} {:>7}",
        signed('+', Some(totals.added)),
        signed('-', totals.removed)
    );
    format!(
        "{rows}{sums}  in {}, {}\n",
        plural(totals.files, "file"),
        plural(totals.hunks, "hunk")
    )
}

/// One line that sums a report up.
pub(crate) fn verdict(report: &Report, name: &str) -> String {
    let count = |severity| {
        report
            .diagnostics
            .iter()
            .filter(|problem| problem.severity == severity)
            .count()
    };
    let (errors, warnings) = (
        plural(count(Severity::Error), "error"),
        plural(count(Severity::Warning), "warning"),
    );
    format!(
        "{name}: {} ({errors}, {warnings})\n",
        if report.ok { "ok" } else { "refused" }
    )
}
