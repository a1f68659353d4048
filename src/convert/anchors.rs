//! V4A hunks that name their definition, as in `@@ def grill():`, where that is shorter than more context.

use super::hunks;
use crate::outline::Outlines;
use crate::patch::{Dialect, FilePatch, Hunk, Operation, Semantics};
use crate::place;
use crate::report::Diagnostics;
use std::cell::LazyCell;

pub(super) fn hunks(path: &[u8], old: &[u8], new: &[u8], context: usize) -> Vec<Hunk<'static>> {
    // Most hunks need no anchor, and their file is not parsed.
    let outline = LazyCell::new(|| Outlines::default().of_code(path, old));
    let anchored = hunks::v4a(old, new, context, &|bytes| {
        let holder = outline.as_ref()?.holder(&bytes)?;
        Some(holder.header..holder.range.end)
    });
    if anchored.iter().all(|hunk| hunk.anchors().next().is_none()) {
        return anchored;
    }
    // Readers find an anchor's block by its indentation, and may not agree with the parser.
    let file = FilePatch::new(Operation::Update, path.into(), Semantics::ENVELOPE, 0..0);
    let mut problems = Diagnostics::default();
    let applied = place::apply(
        old,
        &anchored,
        place::Settings::new(Dialect::Safe, false, &file),
        &mut problems,
    );
    let lands = applied.is_ok_and(|applied| applied.pieces.slices(old).concat() == new)
        && problems.is_empty();
    if lands {
        anchored
    } else {
        hunks::v4a(old, new, context, &|_| None)
    }
}
