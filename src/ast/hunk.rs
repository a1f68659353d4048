//! A hunk: where it says it goes, and its body as one slice.

use super::{Bytes, Line, Lines, owned};
use crate::scan::Run;
use crate::text::line_at;
use serde::Serialize;
use std::ops::Range;
use thin_vec::ThinVec;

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

/// A stretch of a hunk's text.
type Part = Range<u32>;

/// One block of changes with its context.
// Getting memory for the tree is much of the cost of parsing, so numbers are 32 bits wide, as the limits allow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk<'a> {
    /// The `@@` lines, then the body.
    text: Bytes<'a>,
    /// Of `text`, in the source.
    start: u32,
    body_start: u32,
    context: u32,
    added: u32,
    removed: u32,
    is_numbered: bool,
    stated: [u32; 4],
    heading: Part,
    anchors: ThinVec<Part>,
    syntax: BodySyntax,
    reversed: bool,
    pub(crate) end_of_file: bool,
}

impl<'a> Hunk<'a> {
    /// `text` is at `start` in the source, and its `@@` lines take `header_length` bytes.
    #[inline]
    pub(crate) fn new(syntax: BodySyntax, text: Bytes<'a>, start: usize, header_length: usize, counts: Counts) -> Self {
        Self {
            text,
            start: start as u32,
            body_start: header_length as u32,
            context: counts.context as u32,
            added: counts.added as u32,
            removed: counts.removed as u32,
            is_numbered: false,
            stated: [0; 4],
            heading: 0..0,
            anchors: ThinVec::new(),
            syntax,
            reversed: false,
            end_of_file: false,
        }
    }

    /// The lines of the body.
    #[inline]
    pub fn lines(&self) -> Lines<'_> {
        Lines::new(self.body(), self.syntax, self.reversed)
    }

    /// The number of `+` lines.
    pub fn added(&self) -> usize {
        self.added as usize
    }

    /// The number of `-` lines.
    pub fn removed(&self) -> usize {
        self.removed as usize
    }

    /// The number of context lines.
    pub fn context(&self) -> usize {
        self.context as usize
    }

    /// The numbers on the `@@` line, if it has any.
    #[inline]
    pub fn stated(&self) -> Option<StatedRanges> {
        let [old_start, old_count, new_start, new_count] = self.stated.map(|number| number as usize);
        self.is_numbered.then_some(StatedRanges { old_start, old_count, new_start, new_count })
    }

    /// Whether it inserts above line 1 only by a wrong count. Counted rightly it reads `-0,0`, which means a new file.
    pub(crate) fn needs_wrong_count(&self) -> bool {
        self.counts().old() == 0 && self.stated().is_some_and(|stated| stated.old_start == 1 && stated.old_count > 0)
    }

    /// The text of each V4A `@@` line, outermost first.
    pub fn anchors(&self) -> impl Iterator<Item = &[u8]> {
        self.anchors.iter().map(|anchor| self.part(anchor))
    }

    /// Whether `*** End of File` closes the hunk.
    pub fn is_end_of_file(&self) -> bool {
        self.end_of_file
    }

    pub(crate) fn is_unified(&self) -> bool {
        matches!(self.syntax, BodySyntax::Unified | BodySyntax::UnifiedCrlf)
    }

    #[inline]
    pub(crate) fn body(&self) -> &[u8] {
        &self.text[self.body_start as usize..]
    }

    pub(crate) fn counts(&self) -> Counts {
        Counts { context: self.context(), added: self.added(), removed: self.removed() }
    }

    /// The text after a numbered `@@ … @@`. Unlike an anchor, it need not be in the file.
    pub(crate) fn heading(&self) -> &[u8] {
        self.part(&self.heading)
    }

    pub(crate) fn anchor_count(&self) -> usize {
        self.anchors.len()
    }

    /// Whether there are several `@@` lines, bare ones included.
    pub(crate) fn is_stacked(&self) -> bool {
        line_at(&self.text, 0).1 < self.body_start as usize
    }

    /// From the first `@@` to the end of the body.
    pub(crate) fn span(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.text.len()
    }

    /// Where the text of one of this hunk's lines lies in the source.
    pub(crate) fn span_of(&self, line: &Line<'_>) -> Range<usize> {
        let start = self.start as usize + self.body_start as usize + line.offset as usize;
        start..start + line.text.len()
    }

    fn part(&self, part: &Part) -> &[u8] {
        &self.text[part.start as usize..part.end as usize]
    }

    /// `slice` must be empty, or borrowed from this hunk's text.
    #[inline]
    fn part_of(&self, slice: &[u8]) -> Part {
        let start = if slice.is_empty() { 0 } else { slice.as_ptr().addr() - self.text.as_ptr().addr() };
        debug_assert!(start + slice.len() <= self.text.len());
        start as u32..(start + slice.len()) as u32
    }

    #[inline]
    pub(crate) fn set_stated(&mut self, stated: Option<StatedRanges>) {
        let numbers = |stated: StatedRanges| [stated.old_start, stated.old_count, stated.new_start, stated.new_count];
        self.stated = stated.map_or([0; 4], numbers).map(|number| u32::try_from(number).unwrap_or(u32::MAX));
        self.is_numbered = stated.is_some();
    }

    /// `heading` is a slice of the hunk's `@@` line.
    #[inline]
    pub(crate) fn set_heading(&mut self, heading: &[u8]) {
        self.heading = self.part_of(heading);
    }

    /// Each is a slice of one of the hunk's `@@` lines.
    pub(crate) fn set_anchors(&mut self, anchors: &[&[u8]]) {
        let mut parts = ThinVec::with_capacity(anchors.len());
        parts.extend(anchors.iter().map(|anchor| self.part_of(anchor)));
        self.anchors = parts;
    }

    pub(crate) fn move_last_anchor_to_heading(&mut self) {
        if let Some(anchor) = self.anchors.pop() {
            self.heading = anchor;
        }
    }

    pub(super) fn reverse(&mut self) {
        (self.reversed, self.added, self.removed) = (true, self.removed, self.added);
        self.stated.rotate_left(2);
    }

    pub(super) fn into_owned(self) -> Hunk<'static> {
        Hunk { text: owned(self.text), ..self }
    }
}
