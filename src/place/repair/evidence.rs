//! Lines up the context beyond the cores with the file, and lists its mistakes.

use super::layout::Layout;
use super::rows::Rows;
use crate::place::index::depth;
use crate::place::index::is_near_copy;
use crate::text::indentation;
use std::ops::Range;

/// What a line that the file lacks costs. The other costs are shares of it.
pub(super) const LINE: usize = 10;
const NEAR_COPY: usize = 6;
const OUTER_SKIP: usize = 5;
/// How many lines with text the outer context may skip at once.
pub(super) const REACH: usize = 40;

#[derive(Clone, Copy)]
pub(super) enum Mistake {
    /// The entry stands for this row, but differs a little.
    NearCopy { entry: usize, row: usize },
    /// The file lacks the entry, which the hunk has next to this row.
    Absent { entry: usize, beside: usize },
    /// The hunk leaves out the rows from this one on.
    Skip { first: usize },
}

#[derive(Default)]
pub(super) struct Evidence {
    pub cost: usize,
    /// Each entry that stands in the file word for word, with its row.
    pub pairs: Vec<(usize, usize)>,
    pub mistakes: Vec<Mistake>,
    /// How many comparisons it took.
    pub work: usize,
}

impl Evidence {
    fn mistake(&mut self, mistake: Mistake, cost: usize) {
        self.mistakes.push(mistake);
        self.cost += cost;
    }

    pub fn extend(&mut self, other: Evidence) {
        self.cost += other.cost;
        self.work += other.work;
        self.pairs.extend(other.pairs);
        self.mistakes.extend(other.mistakes);
    }

    /// Whether the matched lines stand further left or right in the file than a lost prefix explains.
    pub fn is_shifted(&self, layout: &Layout<'_>, rows: &Rows<'_>) -> bool {
        self.pairs.iter().any(|&(entry, row)| {
            let (ours, theirs) = (
                indentation(layout.entries[entry].text),
                indentation(rows.text(row)),
            );
            ours != theirs && theirs.strip_prefix(b" ") != Some(ours)
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Above,
    Below,
}

/// The context on one side of the hunk, walked outwards from the core's row `edge`.
pub(super) fn outer(layout: &Layout<'_>, rows: &Rows<'_>, side: Side, edge: usize) -> Evidence {
    let entries: Vec<_> = match side {
        Side::Above => (0..layout.cores[0].entries.start).rev().collect(),
        Side::Below => {
            (layout.cores[layout.cores.len() - 1].entries.end..layout.entries.len()).collect()
        }
    };
    let row_at = |distance: usize| match side {
        Side::Above => edge.checked_sub(distance),
        Side::Below => (edge + distance < rows.len()).then_some(edge + distance),
    };
    let edge_entry = match side {
        Side::Above => layout.cores[0].entries.start,
        Side::Below => layout.cores[layout.cores.len() - 1].entries.end - 1,
    };
    // One column of difference is a lost prefix.
    let is_in_step = |entry: usize, row: usize| {
        let shift = |entry: usize, row: usize| {
            depth(rows.text(row)) as isize - depth(layout.entries[entry].text) as isize
        };
        shift(entry, row).abs_diff(shift(edge_entry, edge)) <= 1
    };
    let has_tabs = |entry: usize, row: usize| {
        [layout.entries[entry].text, rows.text(row)]
            .iter()
            .any(|text| indentation(text).contains(&b'\t'))
    };
    // A bare bracket, or a line further off, at another depth is a namesake and not the line itself.
    let is_same_line = |entry: usize, row: usize, is_adjacent: bool| {
        let is_plainly_meant = is_adjacent && layout.entries[entry].has_substance();
        rows.id(row) == layout.entries[entry].id
            && (is_plainly_meant || is_in_step(entry, row) || has_tabs(entry, row))
    };
    let matches_at = |entry: usize, distance: usize| {
        row_at(distance).is_some_and(|row| is_same_line(entry, row, true))
    };
    // What lies past another copy of the core's edge is evidence for that copy.
    let further_match = |entry: usize, distance: usize| {
        let is_copy_of_edge = |row: usize| {
            rows.id(row) == rows.id(edge) && layout.entries[edge_entry].has_substance()
        };
        (distance..distance + REACH)
            .map_while(|further| Some((further, row_at(further)?)))
            .take_while(|&(_, row)| !is_copy_of_edge(row))
            .find(|&(_, row)| is_same_line(entry, row, false))
            .map(|(further, _)| further)
    };
    let mut evidence = Evidence {
        work: entries.len(),
        ..Evidence::default()
    };
    let (mut distance, mut follows_absent) = (1, false);
    for (step, &entry) in entries.iter().enumerate() {
        let mut found = matches_at(entry, distance).then_some(distance);
        let next_is_in_line = entries
            .get(step + 1)
            .is_some_and(|&next| matches_at(next, distance + 1));
        if found.is_none() && !next_is_in_line {
            evidence.work += REACH;
            found = further_match(entry, distance);
        }
        if let Some((further, row)) = found.and_then(|further| Some((further, row_at(further)?))) {
            // A line that the file lacks usually stands in for the one that is then skipped.
            let skipped = further - distance;
            if skipped > usize::from(follows_absent) {
                let first = if side == Side::Above {
                    row + 1
                } else {
                    row - skipped
                };
                evidence.mistake(Mistake::Skip { first }, OUTER_SKIP);
            }
            evidence.pairs.push((entry, row));
            (distance, follows_absent) = (further + 1, false);
        } else if let Some(row) = row_at(distance)
            && is_near_copy(layout.entries[entry].text, rows.text(row))
        {
            evidence.mistake(Mistake::NearCopy { entry, row }, NEAR_COPY);
            (distance, follows_absent) = (distance + 1, false);
        } else {
            let beside = row_at(distance - 1).unwrap_or(edge);
            evidence.mistake(Mistake::Absent { entry, beside }, LINE);
            follows_absent = true;
        }
    }
    evidence
}

/// The context between two cores, whose rows enclose `gap`. None of it may be absent: it could be a new line that
/// lost its `+`. Adds its comparisons to `work`.
pub(super) fn inner(
    layout: &Layout<'_>,
    rows: &Rows<'_>,
    mut entries: Range<usize>,
    mut gap: Range<usize>,
    work: &mut usize,
) -> Option<Evidence> {
    *work += 1 + entries.len();
    let mut evidence = Evidence::default();
    let is_same = |entry: usize, row: usize| layout.entries[entry].id == rows.id(row);
    let is_near =
        |entry: usize, row: usize| is_near_copy(layout.entries[entry].text, rows.text(row));
    while !entries.is_empty() && entries.len() <= gap.len() {
        let (top, bottom) = ((entries.start, gap.start), (entries.end - 1, gap.end - 1));
        let further = || {
            let row = rows.with_id(layout.entries[top.0].id, gap.start).next()?;
            (row + entries.len() <= gap.end).then_some(row)
        };
        if is_same(top.0, top.1) {
            evidence.pairs.push(top);
            (entries.start, gap.start) = (top.0 + 1, top.1 + 1);
        } else if is_same(bottom.0, bottom.1) {
            evidence.pairs.push(bottom);
            (entries.end, gap.end) = bottom;
        } else if let Some(row) = further() {
            evidence.mistake(Mistake::Skip { first: gap.start }, LINE);
            gap.start = row;
        } else if is_near(top.0, top.1) {
            evidence.mistake(
                Mistake::NearCopy {
                    entry: top.0,
                    row: top.1,
                },
                NEAR_COPY,
            );
            (entries.start, gap.start) = (top.0 + 1, top.1 + 1);
        } else if is_near(bottom.0, bottom.1) {
            evidence.mistake(
                Mistake::NearCopy {
                    entry: bottom.0,
                    row: bottom.1,
                },
                NEAR_COPY,
            );
            (entries.end, gap.end) = bottom;
        } else {
            return None;
        }
    }
    if !gap.is_empty() {
        evidence.mistake(Mistake::Skip { first: gap.start }, LINE);
    }
    entries.is_empty().then_some(evidence)
}
