//! Lines, line endings, paths, and safe display of users' bytes.

pub(crate) mod decode;
pub(crate) mod diff;
pub(crate) mod encoding;
pub(crate) mod limits;
pub(crate) mod path;
pub(crate) mod scan;
mod show;

pub(crate) use show::{hex, is_invisible, plural, printable, shown, shown_from};

use bstr::ByteSlice;

pub(crate) const BOM: &[u8] = b"\xEF\xBB\xBF";

/// How a line ends. A lone CR is text, never an ending.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// `\n`
    Lf,
    /// `\r\n`
    Crlf,
    /// The last line of a file without a final newline.
    None,
}

impl Ending {
    /// The bytes of the ending.
    pub fn as_bytes(self) -> &'static [u8] {
        match self {
            Ending::Lf => b"\n",
            Ending::Crlf => b"\r\n",
            Ending::None => b"",
        }
    }
}

#[inline]
pub(crate) fn split_ending(line: &[u8]) -> (&[u8], Ending) {
    match line {
        [text @ .., b'\r', b'\n'] => (text, Ending::Crlf),
        [text @ .., b'\n'] => (text, Ending::Lf),
        text => (text, Ending::None),
    }
}

/// The line that starts at `start`, without its ending, and the start of the next.
#[inline(always)]
pub(crate) fn line_at(text: &[u8], start: usize) -> (&[u8], usize) {
    let rest = &text[start..];
    let Some(length) = scan::first_newline(rest) else {
        return (rest, text.len());
    };
    (
        rest[..length]
            .strip_suffix(b"\r")
            .unwrap_or(&rest[..length]),
        start + length + 1,
    )
}

/// Each line from `start` on: its offset, and its text without the ending.
pub(crate) fn lines_from(
    text: &[u8],
    mut start: usize,
) -> impl Iterator<Item = (usize, &[u8])> + Clone {
    std::iter::from_fn(move || {
        (start < text.len()).then(|| {
            let (line, next) = line_at(text, start);
            (std::mem::replace(&mut start, next), line)
        })
    })
}

/// The start of the line that holds the byte before `end`.
pub(crate) fn previous_line(text: &[u8], end: usize) -> usize {
    memchr::memrchr(b'\n', &text[..end.saturating_sub(1)]).map_or(0, |at| at + 1)
}

pub(crate) fn count_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count() + usize::from(lacks_final_newline(text))
}

pub(crate) fn lacks_final_newline(text: &[u8]) -> bool {
    text.last().is_some_and(|&last| last != b'\n')
}

pub(crate) fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(BOM).unwrap_or(text)
}

/// Without trailing Unicode white space.
#[inline]
pub(crate) fn trim_end(line: &[u8]) -> &[u8] {
    let line = line.trim_ascii_end();
    if line.last().is_none_or(u8::is_ascii_graphic) {
        line
    } else {
        line.trim_end_with(char::is_whitespace)
    }
}

/// Without leading Unicode white space.
#[inline]
pub(crate) fn trim_start(line: &[u8]) -> &[u8] {
    // Indentation varies from line to line, so a loop over it is mispredicted. Counting needs no branch.
    let spaces = line.first_chunk().map_or(0, |&head| {
        (u128::from_le_bytes(head) ^ u128::from_le_bytes([b' '; 16])).trailing_zeros() / 8
    });
    let line = line[spaces as usize..].trim_ascii_start();
    if line.first().is_none_or(u8::is_ascii_graphic) {
        line
    } else {
        line.trim_start_with(char::is_whitespace)
    }
}

#[inline]
pub(crate) fn trim(line: &[u8]) -> &[u8] {
    trim_start(trim_end(line))
}

/// The leading spaces and tabs.
#[inline]
pub(crate) fn indentation(line: &[u8]) -> &[u8] {
    let length = line
        .iter()
        .take_while(|byte| matches!(byte, b' ' | b'\t'))
        .count();
    &line[..length]
}

#[inline]
pub(crate) fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii_start().is_empty()
}

/// Whether the line says more than a bracket does.
#[inline]
pub(crate) fn has_substance(line: &[u8]) -> bool {
    line.iter()
        .any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
}

/// Whether the byte can be part of a name.
#[inline]
pub(crate) fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

/// `12|text`, `    12\ttext` or `12→text`: the number, the separator and the text.
pub(crate) fn numbered_line(line: &[u8]) -> Option<(usize, &'static str, &[u8])> {
    let line = line.trim_ascii_start();
    let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (number, rest) = line.split_at(digits);
    let number = number
        .first()
        .and(str::from_utf8(number).ok())?
        .parse()
        .ok()?;
    let separator = ["\t", "→", "|", " |", "│", " │", ":"]
        .into_iter()
        .find(|mark| rest.starts_with(mark.as_bytes()))?;
    Some((number, separator, &rest[separator.len()..]))
}

pub(crate) fn starts_with_any(line: &[u8], starts: &[&str]) -> bool {
    // The first byte settles nearly all, with no call to compare the rest.
    let begins = |start: &[u8]| {
        start
            .first()
            .is_none_or(|first| line.first() == Some(first) && line.starts_with(start))
    };
    starts.iter().any(|start| begins(start.as_bytes()))
}

/// Git's test, a NUL near the start; or the BOM of UTF-16.
pub(crate) fn is_binary(content: &[u8]) -> bool {
    memchr::memchr(0, &content[..content.len().min(8000)]).is_some()
        || matches!(content, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
}

/// A file's lines, by number from 0. Offsets are `u32`; the limits keep every text below 4 GiB.
pub(crate) struct FileLines<'a> {
    bytes: &'a [u8],
    bounds: Vec<u32>,
}

impl<'a> FileLines<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut bounds = Vec::with_capacity(bytes.len() / 32 + 3);
        bounds.push(0);
        bounds.extend(scan::newlines(bytes).map(|at| at as u32 + 1));
        if lacks_final_newline(bytes) {
            bounds.push(bytes.len() as u32);
        }
        Self { bytes, bounds }
    }

    /// Counts what follows a final newline as one more, empty, line.
    pub fn with_empty_last_line(mut self) -> Self {
        if !lacks_final_newline(self.bytes) {
            self.bounds.push(self.bytes.len() as u32);
        }
        self
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    #[inline]
    pub fn offset(&self, line: usize) -> usize {
        self.bounds[line] as usize
    }

    /// The line that holds the byte at `offset`, or the number of lines past the end.
    pub fn line_of(&self, offset: usize) -> usize {
        self.bounds
            .partition_point(|&start| start as usize <= offset)
            - 1
    }

    /// The line with its ending.
    #[inline]
    pub fn raw(&self, line: usize) -> &'a [u8] {
        &self.bytes[self.offset(line)..self.offset(line + 1)]
    }

    #[inline]
    pub fn text(&self, line: usize) -> &'a [u8] {
        split_ending(self.raw(line)).0
    }

    pub fn ending(&self, line: usize) -> Ending {
        split_ending(self.raw(line)).1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_cr_does_not_end_a_line() {
        let lines = FileLines::new(b"a\rb\r\nc");
        assert_eq!(
            (lines.len(), lines.text(0), lines.ending(0)),
            (2, &b"a\rb"[..], Ending::Crlf)
        );
        assert_eq!(lines.ending(1), Ending::None);
    }
}
