//! Checks of a file's net change, which read its outline. A cheap look comes first, so most files are never parsed.

use super::sides::Sides;
use super::{lost_calls, lost_shape};
use crate::outline::{Language, Role};
use crate::patch::Hunk;
use crate::report::Diagnostic;
use bstr::ByteSlice;

impl Sides<'_> {
    /// Whether each kind of bracket is as far from pairing as it was, those in strings and comments included.
    fn keeps_balance(&self) -> bool {
        let count = |text, bracket| memchr::memchr_iter(bracket, text).count();
        [b"()", b"[]", b"{}"].iter().all(|&&[open, close]| {
            count(self.old, open) + count(self.new, close)
                == count(self.old, close) + count(self.new, open)
        })
    }

    /// Parsers lag their languages, so an error in the middle of a file proves nothing.
    fn cut_off(&self) -> Option<Diagnostic> {
        let [old_end, new_end] =
            [self.old, self.new].map(|text| text.trim_ascii_end().lines().next_back());
        let keeps_balance = self.keeps_balance();
        if keeps_balance && old_end == new_end {
            return None;
        }
        let new = self.new_outline().filter(|new| new.error.is_some())?;
        let do_brackets_pair = new.do_brackets_pair(self.new).unwrap_or(keeps_balance);
        let problem = self
            .broken_syntax()
            .filter(|_| !do_brackets_pair || (new.fails_at_end && old_end != new_end))?;
        let message = format!("{}; the text looks cut off", problem.message);
        Some(
            Diagnostic { message, ..problem }
                .help("send the file to its end, or edit only the lines that change"),
        )
    }
}

/// `is_overwritten` says that the whole file was written, and `has_note` that some edit put a note in the place of
/// lines. `changes` gives the stretches that differ.
pub(crate) fn review_net<'s>(
    path: &[u8],
    sides: impl FnOnce() -> Sides<'s>,
    is_overwritten: bool,
    has_note: bool,
    changes: impl FnOnce() -> Vec<Hunk<'static>>,
) -> Option<Diagnostic> {
    let language = Language::of(path)?;
    let is_suspect =
        language.role == Role::Data || (language.is_code() && (is_overwritten || has_note));
    let sides = &is_suspect
        .then(sides)
        .filter(|sides| !sides.old.trim_ascii().is_empty() && sides.old != sides.new)?;
    if language.role == Role::Data {
        return sides.broken_syntax().map(Diagnostic::into_doubt);
    }
    let changes = changes();
    let found = has_note
        .then(|| lost_shape::find(sides, &changes))
        .flatten();
    let found = found.or_else(|| is_overwritten.then(|| sides.cut_off())?);
    let may_lose_calls = is_overwritten && language.role == Role::Module;
    found
        .or_else(|| may_lose_calls.then(|| lost_calls::find(sides, &changes))?)
        .map(Diagnostic::into_doubt)
}
