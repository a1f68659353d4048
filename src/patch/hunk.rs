//! A hunk: where it says it goes, and its body as one slice.

use super::{Bytes, Form, Line, LineKind, Lines, owned};
use crate::text::scan::Run;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;

/// The numbers of an `@@ -1,2 +1,3 @@` line. They are claims; the body decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

impl StatedRanges {
    /// On a 32-bit target, leaves room to add counts and offsets. No file has that many lines.
    #[inline]
    pub(crate) fn number(claimed: u32) -> usize {
        (claimed as usize).min(usize::MAX / 4)
    }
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

/// What few hunks have, kept apart so that the others stay small.
#[derive(Clone, Default, PartialEq, Eq)]
struct Extra {
    anchors: Vec<Part>,
    /// For a hunk that was worked out from another: where that one lies in the source.
    origin: Option<Range<usize>>,
    form: Form,
}

/// One block of changes with its context.
// Getting memory for the tree is much of the cost of parsing, so numbers are 32 bits wide, as the limits allow.
#[derive(Clone, PartialEq, Eq)]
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
    extra: Option<Box<Extra>>,
    syntax: BodySyntax,
    reversed: bool,
    pub(crate) end_of_file: bool,
    /// Whether there are several `@@` lines, bare ones included.
    pub(crate) is_stacked: bool,
}

impl<'a> Hunk<'a> {
    /// The old and the new lines, each side as one text.
    pub(crate) fn side_texts(&self) -> [Vec<u8>; 2] {
        [LineKind::Added, LineKind::Removed].map(|other| {
            bstr::join(
                "\n",
                self.lines()
                    .filter(|line| line.kind != other)
                    .map(|line| line.text),
            )
        })
    }

    /// `text` is at `start` in the source, and its `@@` lines take `header_length` bytes.
    #[inline]
    pub(crate) fn read(
        syntax: BodySyntax,
        text: Bytes<'a>,
        start: usize,
        header_length: usize,
        counts: Counts,
    ) -> Self {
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
            extra: None,
            syntax,
            reversed: false,
            end_of_file: false,
            is_stacked: false,
        }
    }

    /// The lines of the body. A string replacement shows its two texts as lines, each with one more newline.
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
        let [old_start, old_count, new_start, new_count] = self.stated.map(StatedRanges::number);
        self.is_numbered.then_some(StatedRanges {
            old_start,
            old_count,
            new_start,
            new_count,
        })
    }

    /// Whether it is a unified hunk whose `@@` line has the counts of its body, as a diff program writes it.
    pub(crate) fn has_true_header(&self) -> bool {
        let counts = (self.counts().old(), self.counts().new_side());
        self.is_exact()
            && self
                .stated()
                .is_some_and(|stated| (stated.old_count, stated.new_count) == counts)
    }

    /// Whether it inserts above line 1 only by a wrong count. Counted rightly it reads `-0,0`, which means a new file.
    pub(crate) fn needs_wrong_count(&self) -> bool {
        self.counts().old() == 0
            && self
                .stated()
                .is_some_and(|stated| stated.old_start == 1 && stated.old_count > 0)
    }

    /// The text of each V4A `@@` line, outermost first.
    pub fn anchors(&self) -> impl Iterator<Item = &[u8]> {
        self.extra
            .iter()
            .flat_map(|extra| &extra.anchors)
            .map(|anchor| self.part(anchor))
    }

    /// Whether `*** End of File` closes the hunk.
    pub fn is_end_of_file(&self) -> bool {
        self.end_of_file
    }

    pub(crate) fn is_exact(&self) -> bool {
        matches!(self.syntax, BodySyntax::Unified | BodySyntax::UnifiedCrlf)
    }

    #[inline]
    pub(crate) fn body(&self) -> &[u8] {
        &self.text[self.body_start as usize..]
    }

    pub(crate) fn counts(&self) -> Counts {
        Counts {
            context: self.context(),
            added: self.added(),
            removed: self.removed(),
        }
    }

    /// The text after a numbered `@@ … @@`. Unlike an anchor, it need not be in the file.
    pub fn heading(&self) -> &[u8] {
        self.part(&self.heading)
    }

    pub(crate) fn anchor_count(&self) -> usize {
        self.extra.as_ref().map_or(0, |extra| extra.anchors.len())
    }

    pub(crate) fn is_reversed(&self) -> bool {
        self.reversed
    }

    /// Whether one of this hunk's lines has text, but no prefix.
    pub(crate) fn lacks_prefix(&self, line: &Line<'_>) -> bool {
        let before = self.body()[..line.offset as usize].last();
        !line.text.is_empty() && matches!(before, None | Some(b'\n'))
    }

    /// Makes every span of this hunk that of `other`, since its own lines are not in the source.
    pub(crate) fn derived_from(self, other: &Hunk<'_>) -> Self {
        self.standing_for(other.span())
    }

    /// For when its source is put after `by` other bytes.
    pub(super) fn shift(&mut self, by: usize) {
        self.start = self.start.saturating_add(by as u32);
        if let Some(origin) = self.extra.as_mut().and_then(|extra| extra.origin.as_mut()) {
            *origin = origin.start + by..origin.end + by;
        }
    }

    pub(crate) fn standing_for(mut self, span: Range<usize>) -> Self {
        self.extra.get_or_insert_default().origin = Some(span);
        self
    }

    #[inline]
    pub(crate) fn form(&self) -> Form {
        self.extra.as_ref().map_or(Form::Marked, |extra| extra.form)
    }

    pub(crate) fn with_form(mut self, form: Form) -> Self {
        self.set_form(form);
        self
    }

    pub(crate) fn set_form(&mut self, form: Form) {
        if form != self.form() {
            self.extra.get_or_insert_default().form = form;
        }
    }

    fn origin(&self) -> Option<Range<usize>> {
        self.extra.as_ref()?.origin.clone()
    }

    /// From the first `@@` to the end of the body.
    pub(crate) fn span(&self) -> Range<usize> {
        self.origin()
            .unwrap_or(self.start as usize..self.start as usize + self.text.len())
    }

    /// Where the text of one of this hunk's lines lies in the source.
    pub(crate) fn span_of(&self, line: &Line<'_>) -> Range<usize> {
        self.span_within(line, 0..line.text.len())
    }

    /// Where a part of that text lies.
    pub(crate) fn span_within(&self, line: &Line<'_>, part: Range<usize>) -> Range<usize> {
        let start = self.start as usize + self.body_start as usize + line.offset as usize;
        self.origin()
            .unwrap_or(start + part.start..start + part.end)
    }

    fn part(&self, part: &Part) -> &[u8] {
        &self.text[part.start as usize..part.end as usize]
    }

    /// `slice` must be empty, or borrowed from this hunk's text.
    #[inline]
    fn part_of(&self, slice: &[u8]) -> Part {
        let start = if slice.is_empty() {
            0
        } else {
            slice.as_ptr().addr() - self.text.as_ptr().addr()
        };
        debug_assert!(start + slice.len() <= self.text.len());
        start as u32..(start + slice.len()) as u32
    }

    #[inline]
    pub(crate) fn set_stated(&mut self, stated: Option<StatedRanges>) {
        let numbers = |stated: StatedRanges| {
            [
                stated.old_start,
                stated.old_count,
                stated.new_start,
                stated.new_count,
            ]
        };
        self.stated = stated
            .map_or([0; 4], numbers)
            .map(|number| u32::try_from(number).unwrap_or(u32::MAX));
        self.is_numbered = stated.is_some();
    }

    /// `heading` is a slice of the hunk's `@@` line.
    #[inline]
    pub(crate) fn set_heading(&mut self, heading: &[u8]) {
        self.heading = self.part_of(heading);
    }

    /// Each is a slice of one of the hunk's `@@` lines.
    pub(crate) fn set_anchors(&mut self, anchors: &[&[u8]]) {
        if !anchors.is_empty() {
            let anchors = anchors.iter().map(|anchor| self.part_of(anchor)).collect();
            self.extra.get_or_insert_default().anchors = anchors;
        }
    }

    /// Puts an `@@` line above the body for each label, and returns where the labels lie.
    fn add_labels(&mut self, labels: &[&[u8]]) -> Vec<Part> {
        let (header, body) = self.text.split_at(self.body_start as usize);
        let (mut text, mut parts) = (header.to_vec(), Vec::new());
        for label in labels {
            text.extend_from_slice(b"@@ ");
            parts.push(text.len() as u32..(text.len() + label.len()) as u32);
            text.extend_from_slice(label);
            text.push(b'\n');
        }
        self.body_start = text.len() as u32;
        text.extend_from_slice(body);
        self.text = text.into();
        parts
    }

    pub(crate) fn add_anchors(&mut self, anchors: &[&[u8]]) {
        if !anchors.is_empty() {
            let parts = self.add_labels(anchors);
            self.extra.get_or_insert_default().anchors.extend(parts);
            self.is_stacked |= self.anchor_count() > 1;
        }
    }

    pub(crate) fn add_heading(&mut self, heading: &[u8]) {
        self.heading = self.add_labels(&[heading]).remove(0);
    }

    /// Appends the hunk's text to `source`, into which its spans then point.
    pub(super) fn move_to(&mut self, source: &mut Vec<u8>) {
        if let Some(extra) = &mut self.extra {
            extra.origin = None;
        }
        self.start = source.len() as u32;
        source.extend_from_slice(&self.text);
    }

    pub(crate) fn move_last_anchor_to_heading(&mut self) {
        if let Some(anchor) = self.extra.as_mut().and_then(|extra| extra.anchors.pop()) {
            self.heading = anchor;
        }
    }

    pub(super) fn reverse(&mut self) {
        (self.reversed, self.added, self.removed) = (!self.reversed, self.removed, self.added);
        self.stated.rotate_left(2);
    }

    pub(super) fn into_owned(self) -> Hunk<'static> {
        Hunk {
            text: owned(self.text),
            ..self
        }
    }
}

impl fmt::Debug for Hunk<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let anchors: Vec<_> = self.anchors().map(ByteSlice::as_bstr).collect();
        out.debug_struct("Hunk")
            .field("stated", &self.stated())
            .field("heading", &self.heading().as_bstr())
            .field("anchors", &anchors)
            .field("end_of_file", &self.end_of_file)
            .field("lines", &self.lines().collect::<Vec<_>>())
            .finish()
    }
}
