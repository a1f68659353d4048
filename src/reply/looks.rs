//! Whether a text as a whole is a patch, or has one in it. These only glance; `text` finds where patches lie.

use crate::formats::unified::{self, notices};
use crate::formats::{blocks, v4a};
use crate::text::{indentation, line_at, lines_from, without_bom};

/// Whether a patch's first line stands at `at`.
#[inline]
pub(super) fn opens_patch(text: &[u8], at: usize) -> bool {
    unified::starts_file(text, at, 0)
        || v4a::opens_envelope(line_at(text, at).0)
        || notices::starts_commit(text, at)
}

/// Whether the text is a patch, and not prose that quotes one.
pub(crate) fn is_patch(text: &[u8]) -> bool {
    let text = without_bom(text).trim_ascii_start();
    opens_patch(text, 0) || (notices::is_between_files(line_at(text, 0).0) && holds_patch(text))
}

pub(super) fn holds_patch(text: &[u8]) -> bool {
    lines_from(text, 0).any(|(at, line)| {
        opens_patch(text, at)
            || blocks::opens(line)
            || unified::starts_file(text, at, indentation(line).len())
    })
}
