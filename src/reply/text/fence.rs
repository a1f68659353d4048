//! What can be open around a patch: a Markdown fence, or a tag such as `<patch>`.

use crate::formats::unified::notices;
use crate::formats::{Closing, v4a};
use crate::text::starts_with_any;

const OPENING_TAGS: [&str; 2] = ["<patch>", "<diff>"];
pub(super) const CLOSING_TAGS: [&str; 2] = ["</patch>", "</diff>"];

/// A Markdown fence line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fence {
    mark: u8,
    length: usize,
    /// Whether nothing follows the marks. Only such a line can close a fence.
    pub is_bare: bool,
}

impl Fence {
    pub fn of(line: &[u8]) -> Option<Fence> {
        let mark = *line.first().filter(|mark| matches!(mark, b'`' | b'~'))?;
        let length = line.iter().take_while(|&&byte| byte == mark).count();
        let info = line[length..].trim_ascii();
        (length >= 3 && !info.contains(&b'`')).then_some(Fence {
            mark,
            length,
            is_bare: info.is_empty(),
        })
    }

    pub fn closes(self, open: Fence) -> bool {
        self.is_bare && self.is_as_long_as(open)
    }

    pub fn is_as_long_as(self, other: Fence) -> bool {
        self.mark == other.mark && self.length >= other.length
    }

    /// The fence that is open after the line `fence`.
    pub fn after(open: Option<Fence>, fence: Fence) -> Option<Fence> {
        match open {
            Some(open) if fence.closes(open) => None,
            Some(open) => Some(open),
            None => Some(fence),
        }
    }
}

/// What follows `<patch>` or `<diff>` on its line. A patch may begin there.
pub(super) fn after_opening_tag(line: &[u8]) -> Option<&[u8]> {
    std::iter::successors(Some(line), |rest| {
        OPENING_TAGS
            .iter()
            .find_map(|tag| rest.trim_ascii_start().strip_prefix(tag.as_bytes()))
    })
    .skip(1)
    .last()
}

/// What is open around the line being read.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Wrapper {
    pub fence: Option<Fence>,
    pub is_in_tag: bool,
    pub is_closed_by_end: bool,
}

impl Closing for Wrapper {
    fn is_awaited(&self) -> bool {
        self.fence.is_some() || self.is_in_tag
    }

    /// A closing line counts even with no opening, which a prompt may have supplied.
    fn is_closing_line(&self, line: &[u8]) -> bool {
        let closes = |fence: Fence| self.fence.map_or(fence.is_bare, |open| fence.closes(open));
        Fence::of(line).is_some_and(closes)
            || starts_with_any(line, &CLOSING_TAGS)
            || line.trim_ascii_end() == v4a::END.as_bytes()
    }

    fn is_end_of_text(&self) -> bool {
        self.is_closed_by_end
    }

    fn is_interrupted_by(&self, line: &[u8]) -> bool {
        let opens_fence = !self.is_awaited() && Fence::of(line).is_some();
        opens_fence || notices::is_between_files(line)
    }
}
