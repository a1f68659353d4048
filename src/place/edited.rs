//! The line ranges that earlier hunks replace. An insertion's is empty.

use std::collections::BTreeSet;
use std::ops::Range;

/// Hunks nearly always come in order, and then neither adding nor asking needs a search.
#[derive(Default)]
pub(super) struct Edited {
    in_order: Vec<(usize, usize)>,
    others: BTreeSet<(usize, usize)>,
}

impl Edited {
    pub fn insert(&mut self, lines: &Range<usize>) {
        let range = (lines.start, lines.end);
        if self.in_order.last().is_none_or(|&last| last <= range) {
            self.in_order.push(range);
        } else {
            self.others.insert(range);
        }
    }

    pub fn contains(&self, lines: &Range<usize>) -> bool {
        let range = (lines.start, lines.end);
        self.in_order.binary_search(&range).is_ok() || self.others.contains(&range)
    }

    /// Whether the last range that begins above the end of `lines` reaches into them.
    pub fn overlaps(&self, lines: &Range<usize>) -> bool {
        let is_above = |range: &(usize, usize)| range.0 < lines.end;
        let above = match self.in_order.last() {
            Some(last) if !is_above(last) => {
                &self.in_order[..self.in_order.partition_point(is_above)]
            }
            _ => &self.in_order[..],
        };
        above
            .last()
            .max(self.others.range(..(lines.end, 0)).next_back())
            .is_some_and(|&(_, end)| end > lines.start)
    }
}
