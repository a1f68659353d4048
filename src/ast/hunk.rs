//! A hunk: where it says it goes, and its body as one slice.

use super::{Bytes, owned};
use crate::scan::{self, Newlines, Run};
use crate::text::{Ending, split_ending};
use serde::Serialize;
use std::borrow::Cow;
use std::ops::Range;

/// The numbers of an `@@ -1,2 +1,3 @@` line. They are claims; the body decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StatedRanges {
    /// The first old line, from 1; for an insertion without context, the line before it.
    pub old_start: usize,
    /// The claimed number of context and `-` lines.
    pub old_count: usize,
    /// The first new line, from 1.
    pub new_start: usize,
    /// The claimed number of context and `+` lines.
    pub new_count: usize,
}

/// The real numbers of lines in a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub context: usize,
    pub added: usize,
    pub removed: usize,
}

impl Counts {
    pub fn old(self) -> usize {
        self.context + self.removed
    }

    pub fn new_side(self) -> usize {
        self.context + self.added
    }

    pub fn add_run(&mut self, run: Run) {
        self.added += run.added;
        self.removed += run.removed;
        self.context += run.lines - run.added - run.removed;
    }
}

/// How the bytes of a body are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BodySyntax {
    /// Endings are content, and `\` lines are markers.
    Unified,
    /// The same, in a diff that was saved with CRLF: one CR a line is not content.
    UnifiedCrlf,
    /// Endings are not content.
    V4a,
    /// The same, and a line without a prefix is an added line.
    V4aAdd,
}

/// One block of changes with its context.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk<'a> {
    pub(crate) body: Bytes<'a>,
    pub(crate) syntax: BodySyntax,
    pub(crate) counts: Counts,
    /// From the first `@@` to the end of the body.
    pub(crate) span: Range<usize>,
    pub(crate) stated: Option<StatedRanges>,
    pub(crate) anchors: Vec<Bytes<'a>>,
    /// The text after a numbered `@@ … @@`. Unlike an anchor, it need not be in the file.
    pub(crate) heading: Bytes<'a>,
    /// Whether there were several `@@` lines, bare ones included.
    pub(crate) stacked: bool,
    pub(crate) end_of_file: bool,
    pub(crate) reversed: bool,
}

impl<'a> Hunk<'a> {
    pub(crate) fn new(syntax: BodySyntax, span: Range<usize>) -> Self {
        Self {
            body: Cow::Borrowed(b""),
            syntax,
            counts: Counts::default(),
            span,
            stated: None,
            anchors: Vec::new(),
            heading: Cow::Borrowed(b""),
            stacked: false,
            end_of_file: false,
            reversed: false,
        }
    }

    /// The lines of the body.
    #[inline]
    pub fn lines(&self) -> Lines<'_> {
        let (syntax, reversed) = (self.syntax, self.reversed);
        Lines { body: &self.body, newlines: scan::newlines(&self.body), at: 0, syntax, reversed }
    }

    /// The number of `+` lines.
    pub fn added(&self) -> usize {
        self.counts.added
    }

    /// The number of `-` lines.
    pub fn removed(&self) -> usize {
        self.counts.removed
    }

    /// The number of context lines.
    pub fn context(&self) -> usize {
        self.counts.context
    }

    /// The numbers on the `@@` line, if it has any.
    pub fn stated(&self) -> Option<StatedRanges> {
        self.stated
    }

    /// The text of each V4A `@@` line, outermost first.
    pub fn anchors(&self) -> impl Iterator<Item = &[u8]> {
        self.anchors.iter().map(|anchor| &**anchor)
    }

    /// Whether `*** End of File` closes the hunk.
    pub fn is_end_of_file(&self) -> bool {
        self.end_of_file
    }

    pub(crate) fn is_unified(&self) -> bool {
        matches!(self.syntax, BodySyntax::Unified | BodySyntax::UnifiedCrlf)
    }

    /// Where the text of one of this hunk's lines lies in the source.
    pub(crate) fn span_of(&self, line: &Line<'_>) -> Range<usize> {
        let start = self.span.end - self.body.len() + line.offset;
        start..start + line.text.len()
    }

    pub(super) fn into_owned(self) -> Hunk<'static> {
        let anchors = self.anchors.into_iter().map(owned).collect();
        Hunk { body: owned(self.body), anchors, heading: owned(self.heading), ..self }
    }
}

/// The role of a line in a hunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    /// Its role.
    pub kind: LineKind,
    /// Its text, without prefix or ending.
    pub text: &'a [u8],
    /// Its ending. V4A cannot say one, so there it is always `Lf`.
    pub ending: Ending,
    /// Of the text, within the body.
    pub(crate) offset: usize,
}

/// The iterator of [`Hunk::lines`].
#[derive(Clone, Debug)]
pub struct Lines<'a> {
    body: &'a [u8],
    newlines: Newlines<'a>,
    at: usize,
    syntax: BodySyntax,
    reversed: bool,
}

impl Lines<'_> {
    #[inline(always)]
    fn advance(&mut self) -> usize {
        let end = self.newlines.next().unwrap_or(self.body.len());
        self.at = end + 1;
        end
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
        let (added, removed) = if self.reversed { (minus, plus) } else { (plus, minus) };
        let kind =
            [LineKind::Context, LineKind::Added, LineKind::Removed][usize::from(added) + 2 * usize::from(removed)];
        let offset = start + usize::from((first == b'+') | (!is_add & ((first == b'-') | (first == b' '))));
        let mut line = Line { kind, text: &self.body[offset..end], ending: Ending::Lf, offset };
        if line.text.last() == Some(&b'\r') || self.body.get(self.at) == Some(&b'\\') {
            line = self.with_true_ending(line);
        }
        Some(line)
    }
}

impl Lines<'_> {
    #[inline(always)]
    fn with_true_ending<'l>(&mut self, mut settled: Line<'l>) -> Line<'l> {
        let line = &mut settled;
        let without_cr = |line: &mut Line<'_>| line.text.strip_suffix(b"\r").map(|text| line.text = text).is_some();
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
        settled
    }
}

impl<'a> Line<'a> {
    /// A line of a file, given with its ending.
    pub(crate) fn from_file(kind: LineKind, raw: &'a [u8]) -> Self {
        let (text, ending) = split_ending(raw);
        Line { kind, text, ending, offset: 0 }
    }
}
