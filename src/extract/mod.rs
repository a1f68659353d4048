//! Finding the patch in a reply.

pub(crate) mod calls;
pub(crate) mod decode;

use crate::ast::Format;
use crate::text::{indentation, lines_from};
use crate::{unified, v4a};
use bstr::ByteSlice;
use std::ops::Range;

/// What the first patch-like line of a text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Found {
    Patch(Format),
    /// V4A whose `*** Begin Patch` is indented.
    IndentedV4a,
    Colours,
    Nothing,
}

fn is_begin(line: &[u8]) -> bool {
    let line = line.strip_prefix(b"<patch>").map_or(line, <[u8]>::trim_ascii_start);
    line.strip_prefix(v4a::BEGIN.as_bytes()).is_some_and(|rest| rest.iter().all(|byte| b"* \t\r".contains(byte)))
}

#[inline]
pub(crate) fn detect(text: &[u8], start: usize) -> Found {
    if text[start..].starts_with(b"diff --git ") {
        return Found::Patch(Format::Unified);
    }
    if text[start..].starts_with(b"*** Begin Patch\n") {
        return Found::Patch(Format::V4a);
    }
    let mut found = Found::Nothing;
    for (at, line) in lines_from(text, start) {
        let trimmed = line.trim_ascii_start();
        let indent = line.len() - trimmed.len();
        let after_tag = ["<patch>", "<diff>"].iter().find_map(|tag| trimmed.strip_prefix(tag.as_bytes()));
        if is_begin(trimmed) || v4a::is_section_header(trimmed) {
            return if indent > 0 { Found::IndentedV4a } else { Found::Patch(Format::V4a) };
        } else if line.starts_with(b"\x1b[") {
            return Found::Colours;
        } else if unified::starts_file(text, at, indent)
            || after_tag.is_some_and(|rest| unified::starts_file(text, at + line.len() - rest.len(), 0))
            || (at == start && unified::starts_commit(line))
        {
            return Found::Patch(Format::Unified);
        } else if line.starts_with(b"@@")
            || line.starts_with(b"Binary files ")
            || unified::unsupported_kind(line).is_some()
        {
            found = Found::Patch(Format::Unified);
        }
    }
    found
}

/// The V4A envelopes that are indented as a whole, as in a list item, and by how much.
pub(crate) fn indented_envelopes(text: &[u8], start: usize) -> Vec<(Range<usize>, usize)> {
    let mut envelopes = Vec::new();
    let mut open: Option<(usize, &[u8])> = None;
    for (at, line) in lines_from(text, start) {
        let indent = indentation(line);
        open = match open {
            Some((from, outer)) if indent == outer && line[indent.len()..].starts_with(v4a::END.as_bytes()) => {
                envelopes.push((from..at + line.len(), outer.len()));
                None
            }
            Some((_, outer)) if line.starts_with(outer) || line.trim_ascii().is_empty() => open,
            _ => (!indent.is_empty() && is_begin(&line[indent.len()..])).then_some((at, indent)),
        };
    }
    envelopes
}

/// `text` without the indentation of `blocks`, which are moved to their new offsets.
pub(crate) fn dedent(text: &[u8], blocks: &mut [(Range<usize>, usize)]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    let mut copied = 0;
    for (block, indent) in blocks {
        out.extend_from_slice(&text[copied..block.start]);
        let start = out.len();
        for line in text[block.clone()].lines_with_terminator() {
            out.extend_from_slice(&line[indentation(line).len().min(*indent)..]);
        }
        copied = block.end;
        *block = start..out.len();
    }
    out.extend_from_slice(&text[copied..]);
    out
}
