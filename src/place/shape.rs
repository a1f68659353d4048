//! A hunk as the matcher sees it: the lines to find, and the edits to make once they are found.

use crate::patch::{Hunk, Line, LineKind};
use crate::text::{Ending, without_bom};
use std::ops::Range;

#[derive(Clone)]
pub(super) struct Shape<'p> {
    pub lines: Vec<Line<'p>>,
    /// The text of the context and `-` lines.
    pub old: Vec<&'p [u8]>,
    pub ignores_bom: bool,
}

impl<'p> Shape<'p> {
    pub fn new(hunk: &'p Hunk<'_>, ignores_bom: bool) -> Self {
        let mut lines = Vec::with_capacity(hunk.counts().old() + hunk.added());
        lines.extend(hunk.lines());
        Self::from_lines(lines, ignores_bom)
    }

    fn from_lines(lines: Vec<Line<'p>>, ignores_bom: bool) -> Self {
        let shape = Self {
            lines,
            old: Vec::new(),
            ignores_bom,
        };
        Self {
            old: shape.texts_without(LineKind::Added),
            ..shape
        }
    }

    fn texts_without(&self, kind: LineKind) -> Vec<&'p [u8]> {
        let mut texts = Vec::with_capacity(self.lines.len());
        texts.extend(self.without(kind).map(|line| line.text));
        if let Some(first) = texts.first_mut().filter(|_| self.ignores_bom) {
            *first = without_bom(first);
        }
        texts
    }

    pub fn without(&self, kind: LineKind) -> impl DoubleEndedIterator<Item = &Line<'p>> {
        self.lines.iter().filter(move |line| line.kind != kind)
    }

    /// The text of the context and `+` lines.
    pub fn new_text(&self) -> Vec<&'p [u8]> {
        self.texts_without(LineKind::Removed)
    }

    pub fn new_length(&self) -> usize {
        self.without(LineKind::Removed).count()
    }

    pub fn has(&self, kind: LineKind) -> bool {
        self.lines.iter().any(|line| line.kind == kind)
    }

    /// Whether the old side, and the new, end in a `\ No newline` marker.
    pub fn markers(&self) -> (bool, bool) {
        let is_marked = |kind| {
            self.without(kind)
                .next_back()
                .is_some_and(|line| line.ending == Ending::None)
        };
        (is_marked(LineKind::Added), is_marked(LineKind::Removed))
    }

    pub fn trailing_empty_context(&self) -> usize {
        let is_empty_context =
            |line: &&Line<'_>| line.kind == LineKind::Context && line.text.is_empty();
        self.lines.iter().rev().take_while(is_empty_context).count()
    }

    pub fn ends_in_empty_context(&self) -> bool {
        self.trailing_empty_context() > 0
    }

    pub fn ends_in_context(&self) -> bool {
        self.lines
            .last()
            .is_some_and(|line| line.kind == LineKind::Context)
    }

    /// Its old lines from the first change to the last. `None` if it changes nothing.
    pub fn changed_lines(&self) -> Option<Range<usize>> {
        let is_context = |line: &&Line<'_>| line.kind == LineKind::Context;
        let leading = self.lines.iter().take_while(is_context).count();
        let trailing = self.lines.iter().rev().take_while(is_context).count();
        (leading < self.lines.len()).then(|| leading..self.old.len() - trailing)
    }

    pub fn has_only_leading_context(&self) -> bool {
        let is_context = |line: &Line<'_>| line.kind == LineKind::Context;
        self.lines.first().is_some_and(is_context) && !self.ends_in_context()
    }

    /// Without a last old line that is empty, and then without a last new line that is empty.
    pub fn shortened(&self) -> Option<Self> {
        self.old.last().filter(|last| last.is_empty())?;
        let mut lines = self.lines.clone();
        for other_side in [LineKind::Added, LineKind::Removed] {
            match lines.iter().rposition(|line| line.kind != other_side) {
                Some(last) if !lines[last].text.is_empty() && other_side == LineKind::Removed => {}
                Some(last) if lines[last].kind == LineKind::Context => {
                    lines[last].kind = other_side
                }
                Some(last) => {
                    lines.remove(last);
                }
                None => {}
            }
        }
        Some(Self::from_lines(lines, self.ignores_bom))
    }

    /// Each run of changed lines, with the lines of the file that it replaces if the hunk begins at `at`.
    pub fn edits(&self, mut at: usize) -> impl Iterator<Item = (Range<usize>, &[Line<'p>])> {
        let is_context = |line: &Line<'_>| line.kind == LineKind::Context;
        self.lines
            .chunk_by(move |a, b| is_context(a) == is_context(b))
            .filter_map(move |run| {
                let start = at;
                at += run
                    .iter()
                    .filter(|line| line.kind != LineKind::Added)
                    .count();
                (!is_context(&run[0])).then_some((start..at, run))
            })
    }
}
