//! Tells a patch's lines from those around it, by their first bytes alone. That is enough to know where a tag or a
//! shell command counts and where it is content; the readers decide everything else.

use super::fence::{Fence, after_opening_tag};
use super::notices;
use crate::formats::{blocks, unified, v4a};
use crate::patch::Dialect;
use crate::text::{indentation, is_blank, line_at, lines_from, without_bom};
use bstr::ByteSlice;
use std::ops::Range;

#[derive(Clone, Copy, Default, PartialEq)]
enum Within {
    #[default]
    Prose,
    Diff,
    Envelope,
    /// A SEARCH/REPLACE block, with the indentation of its opener.
    Block(usize),
    /// A mail or a log entry, whose message may say anything.
    Commit,
}

#[derive(Default)]
pub(super) struct Outline {
    within: Within,
    pub fence: Option<Fence>,
    /// Whether the open fence has a patch in it.
    pub is_fenced_patch: bool,
    /// How many lines have begun a patch, or a part of one.
    pub headers: usize,
    pub has_envelope: bool,
}

/// Whether a patch's first line stands at `at`.
#[inline]
pub(super) fn opens_patch(text: &[u8], at: usize) -> bool {
    unified::starts_file(text, at, 0)
        || v4a::opens_envelope(line_at(text, at).0)
        || notices::starts_commit(&text[at..])
}

/// Whether the text is a patch, and not prose that quotes one.
pub(super) fn is_patch(text: &[u8]) -> bool {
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

/// Whether a terminal's escapes begin a line before any patch does. Later ones are content.
pub(super) fn is_coloured(text: &[u8]) -> bool {
    let is_escape = |line: &[u8]| line.starts_with(b"\x1b[");
    let first = || {
        lines_from(text, 0)
            .find(|&(at, line)| is_escape(line) || opens_patch(text, at) || blocks::opens(line))
    };
    text.contains(&0x1b) && first().is_some_and(|(_, line)| is_escape(line))
}

impl Outline {
    /// Whether the line is text that a patch carries.
    pub fn is_content(&self, line: &[u8]) -> bool {
        match self.within {
            Within::Prose => false,
            Within::Block(indent) => !blocks::closes(line, indent),
            Within::Diff | Within::Envelope => {
                matches!(line.first(), None | Some(b' ' | b'+' | b'-' | b'\\' | b'@'))
            }
            Within::Commit => !self
                .fence
                .zip(Fence::of(line))
                .is_some_and(|(open, fence)| fence.closes(open)),
        }
    }

    /// Takes in a line that is not content. `text` may end inside it.
    pub fn observe(&mut self, text: &[u8], at: usize) {
        let line = line_at(text, at).0;
        let start = after_opening_tag(line).map_or(at, |rest| at + line.len() - rest.len());
        let line = line_at(text, start).0;
        let opened = if matches!(self.within, Within::Block(_)) {
            self.within = Within::Prose;
            return;
        } else if self.within != Within::Envelope && blocks::opens(line) {
            Within::Block(indentation(line).len())
        } else if v4a::opens_envelope(line) {
            self.has_envelope = true;
            Within::Envelope
        } else if line.trim_ascii_start().starts_with(v4a::END.as_bytes()) {
            self.within = Within::Prose;
            return;
        } else if self.within == Within::Envelope {
            return;
        } else if notices::starts_commit(line) || line.starts_with(b"Subject: [") {
            Within::Commit
        } else if unified::starts_file(text, start, 0) || line.starts_with(b"@@") {
            Within::Diff
        } else {
            return self.observe_prose(line);
        };
        self.within = opened;
        self.headers += 1;
        self.is_fenced_patch |= self.fence.is_some();
    }

    fn observe_prose(&mut self, line: &[u8]) {
        if let Some(fence) = Fence::of(line.trim_ascii()) {
            self.fence = Fence::after(self.fence, fence);
            self.is_fenced_patch &= self.fence.is_some();
        }
        // In a fence, a line that lost its prefix does not end the diff.
        if !self.is_fenced_patch {
            self.within = Within::Prose;
        }
    }

    /// Begins afresh, as after a tag or a heredoc.
    pub fn leave_patch(&mut self) {
        self.within = Within::Prose;
    }
}

/// Ranges of a text, each with how many bytes of indentation its lines lost.
pub(super) type Indents = Vec<(Range<usize>, usize)>;

/// The text with every patch that is indented as a whole, as in a list item, moved to the margin.
pub(super) fn dedented(text: &[u8], dialect: Dialect) -> Option<(Vec<u8>, Indents)> {
    let (mut out, mut indents) = (Vec::new(), Indents::new());
    let (mut outline, mut at, mut copied) = (Outline::default(), 0, 0);
    while at < text.len() {
        let (line, next) = line_at(text, at);
        if outline.is_content(line) {
            at = next;
            continue;
        }
        let indent = indentation(line).len();
        let Some(end) = indented_patch_end(text, at, indent, dialect) else {
            outline.observe(text, at);
            at = next;
            continue;
        };
        out.extend_from_slice(&text[copied..at]);
        let start = out.len();
        for line in text[at..end].lines_with_terminator() {
            out.extend_from_slice(&line[indentation(line).len().min(indent)..]);
        }
        indents.push((start..out.len(), indent));
        // The closing fence is indented too, and so was among those lines.
        outline = Outline::default();
        (at, copied) = (end, end);
    }
    (!indents.is_empty()).then(|| ([&out, &text[copied..]].concat(), indents))
}

fn indented_patch_end(text: &[u8], at: usize, indent: usize, dialect: Dialect) -> Option<usize> {
    let margin = text
        .get(at..at + indent)
        .filter(|margin| !margin.is_empty())?;
    let mut lines = lines_from(text, at);
    let is_outside = |line: &[u8]| !line.starts_with(margin) && !is_blank(line);
    if unified::starts_file(text, at, indent) {
        return Some(
            lines
                .find(|(_, line)| is_outside(line))
                .map_or(text.len(), |(at, _)| at),
        );
    }
    // An envelope whose markers alone are padded is read as it stands.
    if dialect != Dialect::Safe || !v4a::is_begin(lines.next()?.1) {
        return None;
    }
    let has_marker = |line: &[u8], marker: &str| {
        line.get(indent..)
            .is_some_and(|rest| rest.starts_with(marker.as_bytes()))
    };
    let (last, line) = lines
        .find(|(_, line)| is_outside(line) || has_marker(line, v4a::END) || v4a::is_begin(line))?;
    (!is_outside(line) && has_marker(line, v4a::END)).then(|| line_at(text, last).1)
}
