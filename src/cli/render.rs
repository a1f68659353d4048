//! Shows a report: annotated source, plain text, GitHub annotations or JSON.

use super::flags::{Messages, Output};
use super::{Exit, io};
use crate::ast::Text;
use crate::text::printable;
use crate::{Diagnostic, Refusal, Report, Rewrite, Severity};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::Serialize;
use std::io::IsTerminal;
use std::path::Path;

/// A report, with what a command adds to it.
#[derive(Serialize)]
pub(super) struct Shown<'a> {
    #[serde(flatten)]
    pub report: &'a Report,
    /// The name of the input, where there may be several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<Text<'a>>,
}

pub(super) fn exit_code(report: &Report) -> u8 {
    let is_environmental = |problem: &Diagnostic| problem.is_error() && problem.code.is_environmental();
    if report.diagnostics.iter().any(is_environmental) { 2 } else { u8::from(!report.ok) }
}

impl Output {
    /// Shows the diagnostics and any patch, and gives the exit code. Notes are left to `lint` and JSON.
    pub fn finish(&self, input: Option<&Path>, report: &Report, patch: Option<&[u8]>) -> Exit {
        if self.json {
            io::print_json(&Shown { report, source: None, patch: patch.map(Text) })?;
        } else {
            let default = if std::io::stderr().is_terminal() { Messages::Annotated } else { Messages::Plain };
            let least = if report.ok { Severity::Warning } else { Severity::Error };
            diagnostics(report, &io::name(input), self.messages.unwrap_or(default), least)?;
            patch.map_or(Ok(()), io::print_patch)?;
        }
        Ok(exit_code(report))
    }

    pub fn finish_rewrite(&self, input: Option<&Path>, rewrite: Result<Rewrite, Refusal>) -> Exit {
        match rewrite {
            Ok(rewrite) => self.finish(input, &rewrite.report, Some(&rewrite.text)),
            Err(refusal) => self.finish(input, refusal.report(), None),
        }
    }
}

pub(super) fn diagnostics(report: &Report, name: &str, style: Messages, least: Severity) -> Result<(), io::Trouble> {
    let render = |problem| match style {
        Messages::Annotated => annotated(problem, name) + "\n\n",
        Messages::Plain => format!("{problem}\n"),
        Messages::Github => github(problem, name),
    };
    let text: String = report.diagnostics.iter().filter(|problem| problem.severity >= least).map(render).collect();
    if style == Messages::Github {
        return io::print(text.as_bytes());
    }
    io::eprint(&text);
    Ok(())
}

/// One diagnostic as a compiler shows it, in colour.
pub(crate) fn annotated(problem: &Diagnostic, name: &str) -> String {
    let level = match problem.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let snippet = problem.snippet.as_ref().map(|(line, marked)| {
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

fn github(problem: &Diagnostic, name: &str) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let level = if problem.severity == Severity::Note { "notice".into() } else { problem.severity.to_string() };
    let file = data(&printable(name.as_bytes())).replace(':', "%3A").replace(',', "%2C");
    let lines: Vec<_> = [problem.subject() + &problem.message]
        .into_iter()
        .chain(problem.evidence())
        .chain(problem.help.clone())
        .collect();
    format!(
        "::{level} file={file},line={},col={},title={}::{}\n",
        problem.line,
        problem.column,
        problem.code,
        data(&lines.join("\n"))
    )
}
