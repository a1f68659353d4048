//! Lines up the context beyond the cores with the file, and says where it slips.

use super::outline::Outline;
use super::words::Words;
use crate::place::nearest::is_near_copy;
use crate::place::scope::depth;
use crate::text::indentation;
use std::ops::Range;

/// What a line that the file lacks costs. The other costs are shares of it.
pub(super) const LINE: usize = 10;
const NEAR_COPY: usize = 6;
const OUTER_SKIP: usize = 5;
/// How many lines with text the outer context may skip at once.
pub(super) const REACH: usize = 40;

#[derive(Clone, Copy)]
pub(super) enum Slip {
    /// The entry stands for this word, but differs a little.
    NearCopy { entry: usize, word: usize },
    /// The file lacks the entry, which the hunk has next to this word.
    Absent { entry: usize, beside: usize },
    /// The hunk leaves out the words from this one on.
    Skip { first: usize },
}

#[derive(Default)]
pub(super) struct Evidence {
    pub cost: usize,
    /// Each entry that stands in the file word for word, with its word.
    pub pairs: Vec<(usize, usize)>,
    pub slips: Vec<Slip>,
    /// How many comparisons it took.
    pub work: usize,
}

impl Evidence {
    fn slip(&mut self, slip: Slip, cost: usize) {
        self.slips.push(slip);
        self.cost += cost;
    }

    pub fn extend(&mut self, other: Evidence) {
        self.cost += other.cost;
        self.work += other.work;
        self.pairs.extend(other.pairs);
        self.slips.extend(other.slips);
    }

    /// Whether the matched lines stand further left or right in the file than a lost prefix explains.
    pub fn is_shifted(&self, outline: &Outline<'_>, words: &Words<'_>) -> bool {
        self.pairs.iter().any(|&(entry, word)| {
            let (ours, theirs) = (
                indentation(outline.entries[entry].text),
                indentation(words.text(word)),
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

/// The context on one side of the hunk, walked outwards from the core's word `edge`.
pub(super) fn outer(outline: &Outline<'_>, words: &Words<'_>, side: Side, edge: usize) -> Evidence {
    let entries: Vec<_> = match side {
        Side::Above => (0..outline.cores[0].entries.start).rev().collect(),
        Side::Below => {
            (outline.cores[outline.cores.len() - 1].entries.end..outline.entries.len()).collect()
        }
    };
    let word_at = |distance: usize| match side {
        Side::Above => edge.checked_sub(distance),
        Side::Below => (edge + distance < words.len()).then_some(edge + distance),
    };
    let edge_entry = match side {
        Side::Above => outline.cores[0].entries.start,
        Side::Below => outline.cores[outline.cores.len() - 1].entries.end - 1,
    };
    // One column of difference is a lost prefix.
    let is_in_step = |entry: usize, word: usize| {
        let shift = |entry: usize, word: usize| {
            depth(words.text(word)) as isize - depth(outline.entries[entry].text) as isize
        };
        shift(entry, word).abs_diff(shift(edge_entry, edge)) <= 1
    };
    let has_tabs = |entry: usize, word: usize| {
        [outline.entries[entry].text, words.text(word)]
            .iter()
            .any(|text| indentation(text).contains(&b'\t'))
    };
    // A bare bracket, or a line further off, at another depth is a namesake and not the line itself.
    let is_same_line = |entry: usize, word: usize, is_adjacent: bool| {
        let is_plainly_meant = is_adjacent && outline.entries[entry].has_substance();
        words.id(word) == outline.entries[entry].id
            && (is_plainly_meant || is_in_step(entry, word) || has_tabs(entry, word))
    };
    let matches_at = |entry: usize, distance: usize| {
        word_at(distance).is_some_and(|word| is_same_line(entry, word, true))
    };
    // What lies past another copy of the core's edge is evidence for that copy.
    let further_match = |entry: usize, distance: usize| {
        let is_copy_of_edge = |word: usize| {
            words.id(word) == words.id(edge) && outline.entries[edge_entry].has_substance()
        };
        (distance..distance + REACH)
            .map_while(|further| Some((further, word_at(further)?)))
            .take_while(|&(_, word)| !is_copy_of_edge(word))
            .find(|&(_, word)| is_same_line(entry, word, false))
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
        if let Some((further, word)) = found.and_then(|further| Some((further, word_at(further)?)))
        {
            // A line that the file lacks usually stands in for the one that is then skipped.
            let skipped = further - distance;
            if skipped > usize::from(follows_absent) {
                let first = if side == Side::Above {
                    word + 1
                } else {
                    word - skipped
                };
                evidence.slip(Slip::Skip { first }, OUTER_SKIP);
            }
            evidence.pairs.push((entry, word));
            (distance, follows_absent) = (further + 1, false);
        } else if let Some(word) = word_at(distance)
            && is_near_copy(outline.entries[entry].text, words.text(word))
        {
            evidence.slip(Slip::NearCopy { entry, word }, NEAR_COPY);
            (distance, follows_absent) = (distance + 1, false);
        } else {
            let beside = word_at(distance - 1).unwrap_or(edge);
            evidence.slip(Slip::Absent { entry, beside }, LINE);
            follows_absent = true;
        }
    }
    evidence
}

/// The context between two cores, whose words enclose `gap`. None of it may be absent: it could be a new line that
/// lost its `+`. Adds its comparisons to `work`.
pub(super) fn inner(
    outline: &Outline<'_>,
    words: &Words<'_>,
    mut entries: Range<usize>,
    mut gap: Range<usize>,
    work: &mut usize,
) -> Option<Evidence> {
    *work += 1 + entries.len();
    let mut evidence = Evidence::default();
    let is_same = |entry: usize, word: usize| outline.entries[entry].id == words.id(word);
    let is_near =
        |entry: usize, word: usize| is_near_copy(outline.entries[entry].text, words.text(word));
    while !entries.is_empty() && entries.len() <= gap.len() {
        let (top, bottom) = ((entries.start, gap.start), (entries.end - 1, gap.end - 1));
        let further = || {
            let word = words.with_id(outline.entries[top.0].id, gap.start).next()?;
            (word + entries.len() <= gap.end).then_some(word)
        };
        if is_same(top.0, top.1) {
            evidence.pairs.push(top);
            (entries.start, gap.start) = (top.0 + 1, top.1 + 1);
        } else if is_same(bottom.0, bottom.1) {
            evidence.pairs.push(bottom);
            (entries.end, gap.end) = bottom;
        } else if let Some(word) = further() {
            evidence.slip(Slip::Skip { first: gap.start }, LINE);
            gap.start = word;
        } else if is_near(top.0, top.1) {
            evidence.slip(
                Slip::NearCopy {
                    entry: top.0,
                    word: top.1,
                },
                NEAR_COPY,
            );
            (entries.start, gap.start) = (top.0 + 1, top.1 + 1);
        } else if is_near(bottom.0, bottom.1) {
            evidence.slip(
                Slip::NearCopy {
                    entry: bottom.0,
                    word: bottom.1,
                },
                NEAR_COPY,
            );
            (entries.end, gap.end) = bottom;
        } else {
            return None;
        }
    }
    if !gap.is_empty() {
        evidence.slip(Slip::Skip { first: gap.start }, LINE);
    }
    entries.is_empty().then_some(evidence)
}
