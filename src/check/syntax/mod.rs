//! `broken_syntax` as a warning: a file parsed before the patch, or is new, and does not parse after it.

mod checker;

pub use checker::Checker;

use crate::damage::{Sides, broken};
use crate::outline::Outlines;
use crate::patch::{Mode, Patch};
use crate::plan::{Change, Outcome};
use crate::report::{Code, Diagnostic};
use crate::text::encoding::Encoding;
use foldhash::HashMap;

/// With no `outlines`, only the user's own checks run. A file that is in doubt for its syntax gets no second message.
pub(crate) fn check(
    patch: &Patch<'_>,
    outcome: &Outcome,
    known: &[Diagnostic],
    outlines: Option<&Outlines>,
    checkers: &[Checker],
    encoding: Option<Encoding>,
) -> Vec<Diagnostic> {
    let in_doubt: foldhash::HashSet<_> = known
        .iter()
        .filter(|problem| problem.code == Code::BrokenSyntax)
        .map(|problem| &problem.span)
        .collect();
    let sections: HashMap<_, _> = outcome
        .paths
        .iter()
        .zip(&patch.files)
        .filter_map(|(path, file)| Some((path.as_deref()?, file)))
        .collect();
    let mut problems = Vec::new();
    for change in outcome
        .changes
        .iter()
        .filter(|change| change.modes().1.is_some_and(|mode| mode != Mode::Symlink))
    {
        // The span ties a problem to its call.
        let span = sections.get(change.path()).map(|file| file.span.clone());
        let by_parser = outlines
            .filter(|_| !in_doubt.contains(&span))
            .and_then(|outlines| {
                let [old, new] = change.texts(encoding);
                Sides {
                    path: change.path(),
                    old: &old,
                    new: &new,
                    outlines,
                }
                .broken_syntax()
            });
        let by_checkers = checkers
            .iter()
            .filter(|checker| checker.is_for(change.path()))
            .filter_map(|checker| by_checker(checker, change));
        problems.extend(
            by_parser
                .into_iter()
                .chain(by_checkers)
                .map(|problem| Diagnostic {
                    span: span.clone(),
                    ..problem.in_file(change.path())
                }),
        );
    }
    problems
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
        Ok(was_sound.then(|| broken(&format!("fails the check {}", checker.name()), &fault, new)))
    };
    verdict().unwrap_or_else(|error| {
        let why = format!("cannot run the check {}: {error}", checker.name());
        Some(Diagnostic::new(Code::IoError, why).help("correct the `--check` command"))
    })
}
