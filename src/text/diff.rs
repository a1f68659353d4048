//! Which lines differ between two texts, in time linear in their length.
//!
//! `similar` diffs anything small. A large text is first cut at the lines that are unique on both sides,
//! and a large stretch with none is diffed a window at a time.

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};
use std::hash::BuildHasher;
use std::ops::Range;

const WINDOW: usize = 512;
const MOST_LEVELS: usize = 3;

/// Old lines to be replaced by new ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// `old` and `new` give the text of each line in `whole`.
pub(crate) fn between<'a>(
    old: impl Fn(usize) -> &'a [u8],
    new: impl Fn(usize) -> &'a [u8],
    whole: Edit,
) -> Vec<Edit> {
    let whole = trimmed(whole, |(a, b)| old(*a) == new(*b));
    if whole.old.is_empty() && whole.new.is_empty() {
        return Vec::new();
    } else if whole.old.is_empty() || whole.new.is_empty() {
        return vec![whole];
    }
    let (old, new, absent) = line_ids(old, new, &whole);
    if new[whole.new.clone()]
        .iter()
        .all(|&id| id as usize == absent)
    {
        return vec![whole];
    }
    let mut differ = Differ {
        old,
        new,
        tallies: vec![Tally::default(); absent + 1],
        edits: Vec::new(),
    };
    differ.stretch(whole, 0);
    differ.edits
}

/// The same for two whole files, in which a line's ending counts.
pub(crate) fn of_lines(old: &super::FileLines<'_>, new: &super::FileLines<'_>) -> Vec<Edit> {
    between(
        |line| old.raw(line),
        |line| new.raw(line),
        Edit {
            old: 0..old.len(),
            new: 0..new.len(),
        },
    )
}

/// The same, with the endings left out.
pub(crate) fn of_texts(old: &super::FileLines<'_>, new: &super::FileLines<'_>) -> Vec<Edit> {
    between(
        |line| old.text(line),
        |line| new.text(line),
        Edit {
            old: 0..old.len(),
            new: 0..new.len(),
        },
    )
}

/// The same for two lists of lines, or of words.
pub(crate) fn of_slices(old: &[&[u8]], new: &[&[u8]]) -> Vec<Edit> {
    between(
        |line| old[line],
        |line| new[line],
        Edit {
            old: 0..old.len(),
            new: 0..new.len(),
        },
    )
}

/// The same for a merge, where a blank line or a `}` that two unrelated blocks share must not pass for unchanged. The
/// histogram diff pairs rare lines first, but is quadratic on repeated ones, and so is kept to files of a bounded size.
pub(crate) fn by_rare_lines(old: &super::FileLines<'_>, new: &super::FileLines<'_>) -> Vec<Edit> {
    const MOST_LINES: usize = 10_000;
    if old.len().max(new.len()) > MOST_LINES {
        return of_lines(old, new);
    }
    let [old, new] = [old, new].map(|file| {
        (0..file.len())
            .map(|line| file.raw(line))
            .collect::<Vec<_>>()
    });
    let steps = capture_diff_slices(Algorithm::Histogram, &old, &new);
    let (mut edits, mut at) = (Vec::new(), (0, 0));
    let kept = steps
        .iter()
        .filter(|step| step.tag() == DiffTag::Equal)
        .map(|step| (step.old_range(), step.new_range()));
    for (in_old, in_new) in kept.chain([(old.len()..old.len(), new.len()..new.len())]) {
        if at != (in_old.start, in_new.start) {
            edits.push(Edit {
                old: at.0..in_old.start,
                new: at.1..in_new.start,
            });
        }
        at = (in_old.end, in_new.end);
    }
    edits
}

/// An id for each line of `part`, equal across the sides for equal lines; and the highest id, which is that of every new line that `old` lacks.
fn line_ids<'a>(
    old: impl Fn(usize) -> &'a [u8],
    new: impl Fn(usize) -> &'a [u8],
    part: &Edit,
) -> (Vec<u32>, Vec<u32>, usize) {
    let (mut old_ids, mut new_ids) = (vec![0; part.old.end], vec![0; part.new.end]);
    // A line's id is the place of its first occurrence in `old`. The table holds only those, to stay small.
    let (hasher, mut firsts) = (
        RandomState::default(),
        HashTable::<u32>::with_capacity(part.old.len()),
    );
    // With the hashes made first, the table's cache misses overlap, and a near miss never reads the text.
    let hashes: Vec<_> = part
        .old
        .clone()
        .map(|line| hasher.hash_one(old(line)))
        .collect();
    let hash_of = |&line: &u32| hashes[line as usize - part.old.start];
    let is_line =
        |line: &u32, hash: u64, text: &[u8]| hash_of(line) == hash && old(*line as usize) == text;
    for (line, &hash) in part.old.clone().zip(&hashes) {
        let first = firsts.entry(hash, |first| is_line(first, hash, old(line)), hash_of);
        old_ids[line] = *first.or_insert(line as u32).get();
    }
    let (absent, mut expected) = (part.old.end, part.old.start);
    for line in part.new.clone() {
        // Most lines follow the one that they followed before, and need no search.
        let equal = Some(expected)
            .filter(|&equal| equal < absent && old(equal) == new(line))
            .or_else(|| {
                let hash = hasher.hash_one(new(line));
                firsts
                    .find(hash, |first| is_line(first, hash, new(line)))
                    .map(|&first| first as usize)
            });
        new_ids[line] = equal.map_or(absent as u32, |equal| old_ids[equal]);
        expected = equal.unwrap_or(expected) + 1;
    }
    (old_ids, new_ids, absent)
}

/// Without the lines that both sides begin and end with.
fn trimmed(Edit { old: a, new: b }: Edit, are_equal: impl Fn(&(usize, usize)) -> bool) -> Edit {
    let head = a.clone().zip(b.clone()).take_while(&are_equal).count();
    let (a, b) = (a.start + head..a.end, b.start + head..b.end);
    let tail = a
        .clone()
        .rev()
        .zip(b.clone().rev())
        .take_while(&are_equal)
        .count();
    Edit {
        old: a.start..a.end - tail,
        new: b.start..b.end - tail,
    }
}

/// How often a line occurs on each side of a stretch, and where it last does on the new side.
#[derive(Clone, Copy, Default)]
struct Tally {
    old: u8,
    new: u8,
    new_line: u32,
}

struct Differ {
    old: Vec<u32>,
    new: Vec<u32>,
    /// By id. All zero between uses.
    tallies: Vec<Tally>,
    edits: Vec<Edit>,
}

impl Differ {
    fn push(&mut self, edit: Edit) {
        match self.edits.last_mut() {
            _ if edit.old.is_empty() && edit.new.is_empty() => {}
            Some(last) if last.old.end == edit.old.start => {
                (last.old.end, last.new.end) = (edit.old.end, edit.new.end)
            }
            _ => self.edits.push(edit),
        }
    }

    fn stretch(&mut self, stretch: Edit, level: usize) {
        let mut rest = trimmed(stretch, |&(old, new)| self.old[old] == self.new[new]);
        if rest.old.is_empty() || rest.new.is_empty() || rest.old.len() + rest.new.len() == 2 {
            return self.push(rest);
        }
        let is_large = rest.old.len().max(rest.new.len()) > WINDOW;
        let anchors = if is_large && level < MOST_LEVELS {
            self.anchors(&rest)
        } else {
            Vec::new()
        };
        if anchors.is_empty() {
            return self.by_windows(rest);
        }
        for (old, new) in anchors {
            self.stretch(
                Edit {
                    old: rest.old.start..old,
                    new: rest.new.start..new,
                },
                level + 1,
            );
            (rest.old.start, rest.new.start) = (old + 1, new + 1);
        }
        self.stretch(rest, level + 1);
    }

    /// The longest chain of lines that occur once on each side, in the same order.
    fn anchors(&mut self, stretch: &Edit) -> Vec<(usize, usize)> {
        for line in stretch.old.clone() {
            let tally = &mut self.tallies[self.old[line] as usize];
            tally.old = tally.old.saturating_add(1);
        }
        for line in stretch.new.clone() {
            let tally = &mut self.tallies[self.new[line] as usize];
            if tally.old > 0 {
                (tally.new, tally.new_line) = (tally.new.saturating_add(1), line as u32);
            }
        }
        let unique = |line: usize| {
            let tally = std::mem::take(&mut self.tallies[self.old[line] as usize]);
            ((tally.old, tally.new) == (1, 1)).then_some((line, tally.new_line as usize))
        };
        let mut pairs = Vec::with_capacity(stretch.old.len());
        pairs.extend(stretch.old.clone().filter_map(unique));
        if pairs.is_sorted_by_key(|&(_, new)| new) {
            return pairs;
        }
        let (mut chain_ends, mut previous) = (Vec::<usize>::new(), Vec::with_capacity(pairs.len()));
        for (index, &(_, new)) in pairs.iter().enumerate() {
            let is_in_order = chain_ends.last().is_none_or(|&last| pairs[last].1 < new);
            let length = if is_in_order {
                chain_ends.len()
            } else {
                chain_ends.partition_point(|&end| pairs[end].1 < new)
            };
            previous.push(length.checked_sub(1).map(|shorter| chain_ends[shorter]));
            if is_in_order {
                chain_ends.push(index)
            } else {
                chain_ends[length] = index
            }
        }
        let mut chain: Vec<_> =
            std::iter::successors(chain_ends.last().copied(), |&index| previous[index])
                .map(|index| pairs[index])
                .collect();
        chain.reverse();
        chain
    }

    fn by_windows(&mut self, Edit { mut old, mut new }: Edit) {
        while !old.is_empty() && !new.is_empty() {
            let (a, b) = (old.len().min(WINDOW), new.len().min(WINDOW));
            let is_last = (a, b) == (old.len(), new.len());
            let steps = capture_diff_slices(
                Algorithm::Myers,
                &self.old[old.start..][..a],
                &self.new[new.start..][..b],
            );
            let mut done = (0, 0);
            // Near the window's far edge the alignment is forced, so the next window does that part again.
            for (tag, old_part, new_part) in steps.iter().map(DiffOp::as_tag_tuple) {
                let next = (done.0 + old_part.len(), done.1 + new_part.len());
                if tag != DiffTag::Equal {
                    self.push(Edit {
                        old: old.start + done.0..old.start + next.0,
                        new: new.start + done.1..new.start + next.1,
                    });
                }
                done = next;
                if !is_last && done.0.max(done.1) >= WINDOW / 2 {
                    break;
                }
            }
            (old.start, new.start) = (old.start + done.0, new.start + done.1);
        }
        self.push(Edit { old, new });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_diff_is_minimal() {
        let words = |text: &'static str| Vec::from_iter(text.split(' ').map(str::as_bytes));
        let edits = of_slices(&words("a b c } d e } f"), &words("x y } z z z } d } g h"));
        let changed: usize = edits
            .iter()
            .map(|edit| edit.old.len() + edit.new.len())
            .sum();
        // Both keep `} d }`.
        assert_eq!(changed, 8 + 11 - 2 * 3);
    }

    #[test]
    fn large_texts_get_small_correct_diffs_with_or_without_unique_lines() {
        for distinct in [1, 3, 100_000] {
            let old: Vec<_> = (0..5000_usize)
                .map(|line| (line * line % distinct).to_string())
                .collect();
            let mut new = old.clone();
            [4000, 2500, 7]
                .into_iter()
                .for_each(|line| new[line] = "changed".into());
            new.insert(1200, "inserted".into());
            let [old, new] =
                [&old, &new].map(|lines| lines.iter().map(String::as_bytes).collect::<Vec<_>>());
            let edits = between(
                |line| old[line],
                |line| new[line],
                Edit {
                    old: 0..old.len(),
                    new: 0..new.len(),
                },
            );
            let mut rebuilt = old.clone();
            edits.iter().rev().for_each(|edit| {
                drop(rebuilt.splice(edit.old.clone(), new[edit.new.clone()].to_vec()))
            });
            assert_eq!(rebuilt, new);
            assert_eq!(
                edits
                    .iter()
                    .map(|edit| edit.old.len() + edit.new.len())
                    .sum::<usize>(),
                7,
                "{distinct}"
            );
        }
    }
}
