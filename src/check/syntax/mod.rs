//! `broken_syntax`: a file parsed before the patch, or is new, and does not parse after it.

mod checker;
mod parsers;

pub use checker::Checker;

use crate::patch::{Mode, Patch};
use crate::plan::{Change, Outcome};
use crate::report::{Code, Diagnostic, Nearest};
use crate::text::encoding::Encoding;
use crate::text::{FileLines, path, shown, without_bom};
use foldhash::HashMap;
use parsers::Fault;

/// A larger file is data or generated, and is not parsed.
const MOST_BYTES: usize = 4 << 20;

pub(crate) fn check(
    patch: &Patch<'_>,
    outcome: &Outcome,
    checkers: &[Checker],
    encoding: Option<Encoding>,
) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for change in outcome
        .changes
        .iter()
        .filter(|change| change.modes().1.is_some_and(|mode| mode != Mode::Symlink))
    {
        let by_checkers = checkers
            .iter()
            .filter(|checker| checker.is_for(change.path()))
            .filter_map(|checker| by_checker(checker, change));
        problems.extend(
            by_parser(change, encoding)
                .into_iter()
                .chain(by_checkers)
                .map(|problem| problem.in_file(change.path())),
        );
    }
    if !problems.is_empty() {
        // The span ties a problem to its call. A section may spell its path otherwise, so only the last name is compared.
        let by_name = patch
            .files
            .iter()
            .map(|file| (path::split(&file.path).1, &file.span));
        let spans: HashMap<_, _> = by_name
            .chain(patch.files.iter().map(|file| (&*file.path, &file.span)))
            .collect();
        for problem in &mut problems {
            let path = problem.path.as_deref().unwrap_or_default().as_bytes();
            problem.span = spans
                .get(path)
                .or(spans.get(path::split(path).1))
                .map(|&span| span.clone());
        }
    }
    problems
}

fn by_parser(change: &Change, encoding: Option<Encoding>) -> Option<Diagnostic> {
    let (language, parsers) = parsers::of(change.path())?;
    let text = |content: &[u8]| {
        String::from_utf8(without_bom(&Encoding::readable(content, encoding)).into()).ok()
    };
    let new = text(
        change
            .new_content()
            .filter(|content| content.len() <= MOST_BYTES)?,
    )?;
    // Most patches break nothing, so the old file is seldom parsed.
    let mut fault = parsers[0](&new)
        .err()
        .filter(|_| !parsers::is_template(language, change.path(), &new))?;
    if let Some(old) = change.old_content().filter(|old| !old.is_empty()) {
        let old = text(old).filter(|old| old.len() <= MOST_BYTES)?;
        let parser = parsers.iter().position(|parser| parser(&old).is_ok())?;
        if parser > 0 {
            fault = parsers[parser](&new).err()?;
        }
    }
    Some(broken(
        &format!("is not valid {language}"),
        fault,
        new.as_bytes(),
    ))
}

fn by_checker(checker: &Checker, change: &Change) -> Option<Diagnostic> {
    let new = change.new_content()?;
    let verdict = || -> std::io::Result<_> {
        let Err(fault) = checker.run(new)? else {
            return Ok(None);
        };
        let was_sound = change
            .old_content()
            .map_or(Ok(Ok(())), |old| checker.run(old))?
            .is_ok();
        Ok(was_sound.then(|| broken(&format!("fails the check {}", checker.name()), fault, new)))
    };
    verdict().unwrap_or_else(|error| {
        Some(
            Diagnostic::new(
                Code::IoError,
                format!("cannot run the check {}: {error}", checker.name()),
            )
            .help("correct the `--check` command"),
        )
    })
}

fn broken(what: &str, Fault { line, why }: Fault, new: &[u8]) -> Diagnostic {
    let file = FileLines::new(new);
    let line = line.map(|line| line.clamp(1, file.len().max(1)));
    let place = line
        .map(|line| format!(" at line {line}"))
        .unwrap_or_default();
    let nearest = line.map(|line| {
        let first = line.saturating_sub(3);
        Nearest {
            line,
            difference: None,
            first_line: first + 1,
            lines: (first..file.len().min(line + 1))
                .map(|line| shown(file.text(line)))
                .collect(),
        }
        .into()
    });
    let problem = Diagnostic::new(
        Code::BrokenSyntax,
        format!(
            "after the patch, the file {what}{place}: {}",
            shown(why.as_bytes())
        ),
    );
    Diagnostic {
        nearest,
        ..problem.help("correct the edit so that the file parses")
    }
}
