//! One side of a hunk as repair sees it: its lines with text, and which of them are cores.

use super::rows::{Id, id_of};
use crate::patch::{Form, Hunk, LineKind};
use crate::place::shape::Shape;
use crate::text::{has_substance, trim, without_bom};
use std::ops::Range;

/// A line with text.
pub(super) struct Entry<'p> {
    pub text: &'p [u8],
    pub id: Id,
    /// Its place among all the hunk's lines.
    pub index: usize,
    pub is_context: bool,
    /// A line with no prefix may be a new one that lost its `+`, so only the file can vouch for it.
    pub lacks_prefix: bool,
}

impl Entry<'_> {
    pub fn has_substance(&self) -> bool {
        has_substance(self.text)
    }
}

/// Changes that share lines of context, with those lines.
pub(super) struct Core {
    pub entries: Range<usize>,
    /// All the hunk's lines that belong to it. They reach the hunk's edge where no text lies beyond a change.
    pub lines: Range<usize>,
}

pub(super) struct Layout<'p> {
    pub entries: Vec<Entry<'p>>,
    pub cores: Vec<Core>,
    pub old_lines_above_first_core: usize,
}

impl<'p> Layout<'p> {
    /// The side that has the lines of kind `side`. `None` if it has no text, or the hunk no change.
    pub fn new(hunk: &Hunk<'_>, shape: &Shape<'p>, side: LineKind) -> Option<Self> {
        let (mut entries, mut cores) = (Vec::<Entry<'p>>::new(), Vec::<Core>::new());
        let mut is_open = false;
        let unsettled = if hunk.form() != Form::Marked {
            unsettled(shape)
        } else {
            Vec::new()
        };
        for (index, line) in shape.lines.iter().enumerate() {
            let is_context = line.kind == LineKind::Context;
            let is_settled = is_context && unsettled.get(index) != Some(&true);
            if !is_settled && !is_open {
                let above = entries.len().saturating_sub(1);
                let shares_line = cores.last().is_some_and(|last| last.entries.end > above);
                if !shares_line {
                    let first = entries.last().map_or(0, |entry| entry.index);
                    cores.push(Core {
                        entries: above..entries.len(),
                        lines: first..first,
                    });
                }
                is_open = true;
            }
            let text = if entries.is_empty() {
                without_bom(line.text)
            } else {
                line.text
            };
            let is_entry = (is_context || line.kind == side) && !trim(text).is_empty();
            if is_entry {
                let lacks_prefix = hunk.lacks_prefix(line);
                entries.push(Entry {
                    text,
                    id: id_of(text),
                    index,
                    is_context,
                    lacks_prefix,
                });
            }
            if is_open && let Some(core) = cores.last_mut() {
                (core.entries.end, core.lines.end) = (entries.len(), index + 1);
                is_open = !(is_entry && is_settled);
            }
        }
        let first_of_core = entries.get(cores.first()?.entries.start)?.index;
        let old_lines_above_first_core = old_lines_above(first_of_core, shape);
        Some(Self {
            entries,
            cores,
            old_lines_above_first_core,
        })
    }

    /// How many of the hunk's old lines come before this entry.
    pub fn old_offset(&self, entry: usize, shape: &Shape<'_>) -> usize {
        old_lines_above(self.entries[entry].index, shape)
    }
}

fn old_lines_above(index: usize, shape: &Shape<'_>) -> usize {
    shape.lines[..index]
        .iter()
        .filter(|line| line.kind != LineKind::Added)
        .count()
}

/// A block does not say which of its lines are new. Where a run of added or removed lines could as well lie further up
/// or down, the context that it would cover is part of the change too.
fn unsettled(shape: &Shape<'_>) -> Vec<bool> {
    let lines = &shape.lines;
    let mut marks = vec![false; lines.len()];
    let mut start = 0;
    for run in lines.chunk_by(|a, b| (a.kind == LineKind::Context) == (b.kind == LineKind::Context))
    {
        let end = start + run.len();
        if run[0].kind != LineKind::Context && run.iter().all(|line| line.kind == run[0].kind) {
            let repeats = |own: usize, other: usize| {
                lines[own].kind == LineKind::Context && lines[own].text == lines[other].text
            };
            let above = (0..start)
                .rev()
                .take_while(|&index| repeats(index, index + run.len()));
            let below = (end..lines.len()).take_while(|&index| repeats(index, index - run.len()));
            above.chain(below).for_each(|index| marks[index] = true);
        }
        start = end;
    }
    marks
}
