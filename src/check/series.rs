//! A session as a mailbox, with one patch for each call.

use super::Settings;
use crate::convert::{self, Rewrite};
use crate::patch::Patch;
use crate::plan;
use crate::report::{Format, Refusal};
use crate::text::printable;
use crate::tree::{Layered, Tree};
use bstr::ByteVec;

/// `git am` takes the result, and so does `git apply`. The session is judged as a whole first.
pub(crate) fn series(
    patch: &Patch<'_>,
    tree: &dyn Tree,
    settings: &Settings<'_>,
) -> Result<Rewrite, Refusal> {
    let report = super::plan(patch, tree, settings)?.report;
    let (mut state, mut mails) = (Layered::new(tree), Vec::new());
    let call_of = |file: &crate::patch::FilePatch<'_>| {
        patch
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
            .and_then(|call| patch.turns[call].id.as_deref());
        if !diff.is_empty() {
            mails.push((
                printable(id.unwrap_or("edit").as_bytes()).into_owned(),
                diff,
            ));
        }
    }
    let mut text = Vec::new();
    for (number, (id, diff)) in (1..).zip(&mails) {
        text.push_str("From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001\n");
        text.push_str(format!(
            "From: hunkit <hunkit@localhost>\nSubject: [PATCH {number}/{}] {id}\n\n---\n",
            mails.len()
        ));
        text.push_str(diff);
        text.push(b'\n');
    }
    Ok(Rewrite { text, report })
}
