//! The lines of a hunk's body.

use super::BodySyntax;
use crate::text::scan::{self, Newlines};
use crate::text::{Ending, split_ending};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The role of a line in a hunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    /// In the file before and after.
    Context,
    /// Only after.
    Added,
    /// Only before.
    Removed,
}

impl LineKind {
    pub(crate) fn prefix(self) -> u8 {
        match self {
            LineKind::Context => b' ',
            LineKind::Added => b'+',
            LineKind::Removed => b'-',
        }
    }
}

/// One line of a hunk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Line<'a> {
    /// Its role.
    pub kind: LineKind,
    /// Its text, without prefix or ending.
    pub text: &'a [u8],
    /// Its ending. V4A cannot say one, so there it is always `Lf`.
    pub ending: Ending,
    /// Of the text, within the body.
    pub(crate) offset: u32,
}

/// The iterator of [`Hunk::lines`](crate::Hunk::lines).
#[derive(Clone, Debug)]
pub struct Lines<'a> {
    body: &'a [u8],
    newlines: Newlines<'a>,
    at: usize,
    syntax: BodySyntax,
    reversed: bool,
}

impl<'a> Lines<'a> {
    #[inline]
    pub(super) fn new(body: &'a [u8], syntax: BodySyntax, reversed: bool) -> Self {
        Self {
            body,
            newlines: scan::newlines(body),
            at: 0,
            syntax,
            reversed,
        }
    }

    #[inline(always)]
    fn advance(&mut self) -> usize {
        let end = self.newlines.next().unwrap_or(self.body.len());
        self.at = end + 1;
        end
    }

    /// Takes CRs off the line's text, and reads any `\ No newline` marker under it.
    #[inline(always)]
    fn settle_ending(&mut self, line: &mut Line<'a>) {
        let without_cr = |line: &mut Line<'_>| {
            line.text
                .strip_suffix(b"\r")
                .map(|text| line.text = text)
                .is_some()
        };
        if self.syntax != BodySyntax::Unified {
            without_cr(line);
        }
        if matches!(self.syntax, BodySyntax::V4a | BodySyntax::V4aAdd) {
            without_cr(line);
        } else if self.body.get(self.at) == Some(&b'\\') {
            line.ending = Ending::None;
            while self.body.get(self.at) == Some(&b'\\') {
                self.advance();
            }
        } else if without_cr(line) {
            line.ending = Ending::Crlf;
        }
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Line<'a>> {
        let start = self.at;
        let first = *self.body.get(start)?;
        let end = self.advance();
        let is_add = self.syntax == BodySyntax::V4aAdd;
        let (plus, minus) = (first == b'+' || is_add, first == b'-' && !is_add);
        let (added, removed) = if self.reversed {
            (minus, plus)
        } else {
            (plus, minus)
        };
        let kind = [LineKind::Context, LineKind::Added, LineKind::Removed]
            [usize::from(added) + 2 * usize::from(removed)];
        let offset =
            start + usize::from((first == b'+') | (!is_add & ((first == b'-') | (first == b' '))));
        let mut line = Line {
            kind,
            text: &self.body[offset..end],
            ending: Ending::Lf,
            offset: offset as u32,
        };
        if line.text.last() == Some(&b'\r') || self.body.get(self.at) == Some(&b'\\') {
            self.settle_ending(&mut line);
        }
        Some(line)
    }
}

impl<'a> Line<'a> {
    /// A line that stays. `text` may end in `\n` or `\r\n`; without either, it ends in `\n`.
    pub fn context(text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self::given(LineKind::Context, text.as_ref())
    }

    /// A line to add, as for [`context`](Self::context).
    pub fn added(text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self::given(LineKind::Added, text.as_ref())
    }

    /// A line to remove, as for [`context`](Self::context).
    pub fn removed(text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self::given(LineKind::Removed, text.as_ref())
    }

    fn given(kind: LineKind, raw: &'a [u8]) -> Self {
        let mut line = Self::from_file(kind, raw);
        if line.ending == Ending::None {
            line.ending = Ending::Lf;
        }
        line
    }

    /// A line of a file, given with its ending.
    pub(crate) fn from_file(kind: LineKind, raw: &'a [u8]) -> Self {
        let (text, ending) = split_ending(raw);
        Line {
            kind,
            text,
            ending,
            offset: 0,
        }
    }

    /// Appends the line as [`Lines`] would read it back.
    pub(crate) fn write(self, out: &mut Vec<u8>, syntax: BodySyntax) {
        let ending: &[u8] = match syntax {
            BodySyntax::Unified | BodySyntax::UnifiedCrlf => match self.ending {
                Ending::None => b"\n\\ No newline at end of file\n",
                ending => ending.as_bytes(),
            },
            // Readers drop two CRs before a newline, so two more protect those that are text.
            BodySyntax::V4a | BodySyntax::V4aAdd if self.text.ends_with(b"\r") => b"\r\r\n",
            BodySyntax::V4a | BodySyntax::V4aAdd => b"\n",
        };
        out.push(self.kind.prefix());
        out.extend_from_slice(self.text);
        out.extend_from_slice(ending);
    }
}

impl fmt::Debug for Line<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = [&[self.kind.prefix()], self.text, self.ending.as_bytes()].concat();
        line.as_bstr().fmt(out)
    }
}
