//! Checks of what an edit leaves behind. A hunk can be placed rightly and still wreck its file.
//!
//! [`review`] reads the words of the lines that a section changes. The rest of the file is searched only once one of
//! them looks wrong. [`review_net`] then judges each file's net change by its outline.

mod elision;
mod lost_calls;
mod lost_shape;
mod net;
mod notices;
mod sides;
mod stand_ins;
mod stray;
mod stretch;

pub(crate) use net::review_net;
pub(crate) use sides::Sides;
#[cfg(feature = "syntax")]
pub(crate) use sides::broken;

pub(crate) use stretch::Target;

use crate::patch::{Hunk, LineKind};
use crate::report::{Code, Diagnostic};
use crate::text::decode::utf16_order;
use crate::text::trim;
use bstr::ByteSlice;
use std::cell::LazyCell;
use stretch::stretches;

/// A hunk as it would be applied.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'h> {
    pub hunk: &'h Hunk<'h>,
    /// Which of the section's hunks it is, or was worked out from. Counts from 0.
    pub number: usize,
    /// The line of the file on disk at which it begins, from 1, if that is known.
    pub line: Option<usize>,
}

/// Adds at most one problem for each hunk. Returns whether a note stands in the place of lines, which
/// [`review_net`] should then look at.
pub(crate) fn review<'h>(
    target: &Target<'_>,
    hunks: impl Iterator<Item = Placed<'h>> + Clone,
    problems: &mut impl Extend<Diagnostic>,
) -> bool {
    let all_added = LazyCell::new(|| {
        let lines = hunks.clone().flat_map(|placed| placed.hunk.lines());
        lines
            .filter(|line| line.kind == LineKind::Added)
            .map(|line| trim(line.text))
            .collect()
    });
    let is_legacy = LazyCell::new(|| {
        target
            .old
            .is_some_and(|old| simdutf8::basic::from_utf8(old).is_err())
    });
    let (mut lines, mut has_note) = (Vec::new(), false);
    for Placed { hunk, number, line } in hunks.clone().filter(|placed| placed.hunk.added() > 0) {
        lines.clear();
        lines.extend(hunk.lines());
        let is_foreign = |text: &[u8]| !text.is_ascii() && text.is_utf8() && *is_legacy;
        let mut added = lines.iter().filter(|line| line.kind == LineKind::Added);
        let foreign = (!hunk.body().is_ascii())
            .then(|| added.find(|line| is_foreign(line.text)))
            .flatten();
        let may_hold_notice = notices::may_hold_one(hunk.body());
        let found = foreign.map(|line| (*line, other_encoding())).or_else(|| {
            stretches(&lines, line).find_map(|stretch| {
                has_note |= lost_shape::notes(&stretch).is_some();
                stray::find(target, &stretch)
                    .or_else(|| elision::find(target, &stretch, &|| &*all_added))
                    .or_else(|| may_hold_notice.then(|| notices::find(target, &stretch))?)
            })
        });
        if let Some((line, problem)) = found {
            let problem = problem.at(hunk.span_of(&line)).in_file(target.path);
            problems.extend([Diagnostic {
                hunk: Some(number + 1),
                ..problem
            }]);
        }
    }
    if target.is_overwritten && target.old.and_then(utf16_order).is_some() {
        problems.extend([other_encoding().in_file(target.path)]);
    }
    has_note
}

fn other_encoding() -> Diagnostic {
    Diagnostic::new(Code::InvalidEncoding, "the file is not UTF-8, and the new text would put UTF-8 into it")
        .help("add only plain ASCII to it, by an edit of the lines concerned, or convert the file to UTF-8 first")
}
