//! A session as a mailbox, with one patch for each call.

use super::{Settings, input};
use crate::convert::{self, Rewrite};
use crate::logs::{LoggedCall, Replayed, Source};
use crate::patch::Patch;
use crate::plan;
use crate::report::{Code, Diagnostic, Format, Refusal, Report};
use crate::text::printable;
use crate::tree::{Layered, Tree};
use bstr::ByteVec;

fn needs_files(why: &str) -> Refusal {
    Refusal::of(
        Diagnostic::new(Code::Unrepresentable, why)
            .help("give the files as they were when the session began"),
    )
}

/// The calls of a log, once the session has been judged as a whole.
pub(crate) fn calls(
    replayed: Replayed,
    tree: Option<&dyn Tree>,
    settings: &Settings<'_>,
) -> Result<(Vec<LoggedCall>, Report), Refusal> {
    if replayed.has_unplaced {
        return Err(needs_files(
            "the log does not show every file that it edits",
        ));
    }
    Ok((
        replayed.calls,
        super::convert(&replayed.patch, tree, Format::Unified, settings)?.report,
    ))
}

pub(crate) fn of_log(
    replayed: Replayed,
    tree: Option<&dyn Tree>,
    settings: &Settings<'_>,
) -> Result<Rewrite, Refusal> {
    let (calls, report) = calls(replayed, tree, settings)?;
    let mails: Vec<_> = calls
        .into_iter()
        .filter(|call| !call.diff.is_empty())
        .map(|call| (call.id, call.diff))
        .collect();
    Ok(Rewrite {
        text: mailbox(&mails),
        report,
    })
}

/// `git am` takes the result, and so does `git apply`. The session is judged as a whole first.
pub(crate) fn series(
    patch: &Patch<'_>,
    tree: Option<&dyn Tree>,
    settings: &Settings<'_>,
) -> Result<Rewrite, Refusal> {
    if let Some((mut log, source)) = patch
        .origin
        .log
        .as_deref()
        .and_then(|log| Some((log, Source::of(log)?)))
    {
        return of_log(
            input::replay(&mut log, source, tree, settings, true),
            tree,
            settings,
        );
    }
    let tree = tree.ok_or_else(|| needs_files("only a log holds the files that a series needs"))?;
    let patch = &*input::prepared(patch, Some(tree), settings);
    let report = super::plan(patch, tree, settings)?.report;
    let (mut state, mut mails) = (Layered::new(tree), Vec::new());
    let call_of = |file: &crate::patch::FilePatch<'_>| {
        patch
            .origin
            .turns
            .partition_point(|turn| turn.start <= file.span.start)
    };
    for files in patch.files.chunk_by(|a, b| call_of(a) == call_of(b)) {
        let part = Patch {
            files: files.to_vec(),
            ..Patch::new(patch.source(), patch.format, patch.dialect)
        };
        let mut assessed = plan::assess(&part, Some(&state), &settings.planning);
        let Some(outcome) = assessed.outcome.take() else {
            return Err(Refusal::new(part.report(
                assessed.stats,
                assessed.diagnostics,
                settings.grading,
            )));
        };
        let diff = convert::write_outcome(
            &outcome,
            Format::Unified,
            &settings.writing,
            &mut Vec::new(),
        )
        .text;
        state.add(&outcome.replacements);
        let id = call_of(&files[0])
            .checked_sub(1)
            .and_then(|call| patch.origin.turns[call].id.as_deref());
        if !diff.is_empty() {
            mails.push((id.unwrap_or("edit").into(), diff));
        }
    }
    Ok(Rewrite {
        text: mailbox(&mails),
        report,
    })
}

/// Each mail is a subject and a diff.
fn mailbox(mails: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut text = Vec::new();
    for (number, (id, diff)) in (1..).zip(mails) {
        let id = printable(id.as_bytes());
        text.push_str("From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001\n");
        text.push_str(format!(
            "From: hunkit <hunkit@localhost>\nSubject: [PATCH {number}/{}] {id}\n\n---\n",
            mails.len()
        ));
        text.push_str(diff);
        text.push(b'\n');
    }
    text
}
