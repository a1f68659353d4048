//! Finds blocks of lines in a file, in time near linear in the file plus all the blocks asked for.
//!
//! Each level starts with plain scanning, which is fastest for a few hunks. Once that has cost a few passes
//! over the file, the lines are indexed and a search tries only the places of the block's rarest line. If even
//! that wastes a pass, as in a file of few distinct lines, all windows of that block's length are indexed.
//! Where hunks are expected to miss, the loosest level's index serves the stricter ones too, so the file is hashed once.

use super::hashes::{Hashed, Prefixes, extend, hash, line_key};
use super::level::Level;
use super::table::{Group, Table};
use crate::text::{FileLines, is_word, trim, without_bom};
use foldhash::HashMap;
use std::ops::Range;
use std::rc::Rc;

/// After this many scans for the start of a line, the lines are sorted.
const MOST_PREFIX_SCANS: usize = 16;
const MOST_WINDOW_TABLES: usize = 32;
/// How many other lines with a like hash a look for a line's occurrences will pass over.
const SPARE: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Down,
    Up,
}

struct Index {
    hashed: Rc<Hashed>,
    windows: HashMap<usize, Table>,
    wasted: HashMap<usize, usize>,
}

impl Index {
    fn new(prefixes: Prefixes) -> Self {
        Self {
            hashed: Rc::new(Hashed::new(prefixes)),
            windows: HashMap::default(),
            wasted: HashMap::default(),
        }
    }
}

pub(crate) struct Finder<'f> {
    pub file: &'f FileLines<'f>,
    /// How much more plain scanning each level may do.
    budgets: [usize; Level::COUNT],
    /// How many lines may yet be compared at places that match only on the loosest level.
    shared_budget: usize,
    indexes: Vec<Index>,
    /// Each level's place in `indexes`. Levels that see no difference in this file share one.
    index_of: [Option<usize>; Level::COUNT],
    /// The answers of `lines_starting_with`.
    by_prefix: HashMap<Vec<u8>, Rc<[usize]>>,
    /// Line numbers in the order of their trimmed text.
    sorted: Option<Vec<u32>>,
}

impl<'f> Finder<'f> {
    /// `searches` is roughly how many blocks will be looked for.
    pub fn new(file: &'f FileLines<'f>, searches: usize) -> Self {
        let budget = 64
            + if searches <= 8 {
                8 * file.len()
            } else {
                file.len() / 16
            };
        Self {
            file,
            budgets: [budget; Level::COUNT],
            shared_budget: 0,
            indexes: Vec::new(),
            index_of: Default::default(),
            by_prefix: HashMap::default(),
            sorted: None,
        }
    }

    /// Prepares for blocks that will be tried on every level of the `safe` dialect, and on no other.
    pub fn share_loosest_index(&mut self) {
        self.shared_budget = self.file.len();
    }

    /// The file's lines on the loosest level.
    pub fn loosest(&mut self) -> Rc<Hashed> {
        self.index(Level::Composed).hashed.clone()
    }

    pub fn matches_at(&self, block: &[&[u8]], level: Level, at: usize) -> bool {
        at + block.len() <= self.file.len()
            && block
                .iter()
                .zip(at..)
                .all(|(text, line)| level.key(text) == level.key(self.file.text(line)))
    }

    pub fn first(&mut self, block: &[&[u8]], level: Level, starts: Range<usize>) -> Option<usize> {
        self.find(block, level, starts, Direction::Down)
    }

    /// The first or last match that begins within `starts`. The block must not be empty.
    pub fn find(
        &mut self,
        block: &[&[u8]],
        level: Level,
        starts: Range<usize>,
        direction: Direction,
    ) -> Option<usize> {
        let mut starts = starts.start
            ..starts
                .end
                .min((self.file.len() + 1).checked_sub(block.len())?);
        if self.index_of[level as usize].is_none() {
            let can_share =
                self.shared_budget > 0 && self.index_of[Level::Composed as usize].is_some();
            if can_share {
                self.budgets[level as usize] = 0;
            }
            let found = self
                .scan(block, level, &mut starts, direction)
                .or_else(|| self.find_among_loosest(block, level, &mut starts, direction));
            if found.is_some() {
                return found;
            }
        }
        if starts.is_empty() {
            return None;
        }
        self.find_indexed(block, level, starts, direction)
    }

    /// Tries line after line while the level's budget lasts, and takes those that it has tried off `starts`.
    fn scan(
        &mut self,
        block: &[&[u8]],
        level: Level,
        starts: &mut Range<usize>,
        direction: Direction,
    ) -> Option<usize> {
        // The longest line is the likeliest to be rare.
        let (offset, probe) = block
            .iter()
            .enumerate()
            .max_by_key(|(_, line)| line.len())?;
        let probe = level.key(probe);
        let (mut budget, mut found) = (self.budgets[level as usize], None);
        while found.is_none() && budget > 0 {
            let next = match direction {
                Direction::Down => starts.next(),
                Direction::Up => starts.next_back(),
            };
            let Some(at) = next else { break };
            let length = self.file.offset(at + offset + 1) - self.file.offset(at + offset);
            budget = budget.saturating_sub(1 + length / 256);
            // An exact match is as long as the probe and an ending, so most lines need not be read.
            let may_match =
                level != Level::Exact || length.wrapping_sub(probe.len()) <= b"\r\n".len();
            if may_match && level.key(self.file.text(at + offset)) == probe {
                budget = budget.saturating_sub(4 * block.len());
                found = self.matches_at(block, level, at).then_some(at);
            }
        }
        self.budgets[level as usize] = budget;
        found
    }

    /// As `scan`, but tries only the matches on the loosest level, among which all others are.
    fn find_among_loosest(
        &mut self,
        block: &[&[u8]],
        level: Level,
        starts: &mut Range<usize>,
        direction: Direction,
    ) -> Option<usize> {
        while level != Level::Composed && self.shared_budget > 0 && starts.start < starts.end {
            let Some(at) = self.find(block, Level::Composed, starts.clone(), direction) else {
                starts.start = starts.end;
                break;
            };
            if self.matches_at(block, level, at) {
                return Some(at);
            }
            self.shared_budget = self.shared_budget.saturating_sub(4 * block.len());
            match direction {
                Direction::Down => starts.start = at + 1,
                Direction::Up => starts.end = at,
            }
        }
        None
    }

    fn index(&mut self, level: Level) -> &mut Index {
        let place = *self.index_of[level as usize].get_or_insert_with(|| {
            let prefixes = Prefixes::new(self.file, level);
            self.indexes
                .iter()
                .position(|index| index.hashed.prefixes == prefixes)
                .unwrap_or_else(|| {
                    self.indexes.push(Index::new(prefixes));
                    self.indexes.len() - 1
                })
        });
        &mut self.indexes[place]
    }

    fn find_indexed(
        &mut self,
        block: &[&[u8]],
        level: Level,
        starts: Range<usize>,
        direction: Direction,
    ) -> Option<usize> {
        let (length, file_length) = (block.len(), self.file.len());
        let index = self.index(level);
        if index
            .wasted
            .get(&length)
            .is_some_and(|&wasted| wasted > 2 * file_length)
        {
            if index.windows.len() == MOST_WINDOW_TABLES {
                index.windows.clear();
            }
            index
                .windows
                .insert(length, index.hashed.prefixes.table(length));
            index.wasted.remove(&length);
        }
        let index = &self.indexes[self.index_of[level as usize]?];
        let (mut wanted, mut rarest) = (0, None::<(Group<'_>, usize)>);
        let mut fewest = usize::MAX;
        for (offset, line) in block.iter().enumerate() {
            let line_hash = hash(&level.key(line));
            wanted = extend(wanted, line_hash);
            if fewest > 4 {
                let group = index.hashed.lines.group(extend(0, line_hash));
                let count = if length == 1 { 0 } else { group.len() };
                if count < fewest {
                    (rarest, fewest) = (Some((group, offset)), count);
                }
            }
        }
        let (group, offset) = index
            .windows
            .get(&length)
            .map(|table| (table.group(wanted), 0))
            .or(rarest)?;
        let mut candidates = group
            .lines(starts.start + offset..starts.end + offset)
            .map(|line| line - offset);
        let (window, mut tried) = (index.hashed.prefixes.windows(length), 0);
        let is_match = |&at: &usize| {
            tried += 1;
            window(at) == wanted && self.matches_at(block, level, at)
        };
        let found = if direction == Direction::Down {
            candidates.find(is_match)
        } else {
            candidates.rfind(is_match)
        };
        drop((candidates, window));
        if tried > 8 && length > 1 {
            *self.index(level).wasted.entry(length).or_default() += tried;
        }
        found
    }

    /// Up to `most` lines near `around` that equal `text` once trimmed, and roughly how many there are in all.
    pub fn occurrences(&mut self, text: &[u8], around: usize, most: usize) -> (Vec<usize>, usize) {
        let file = self.file;
        let group = self
            .index(Level::Trimmed)
            .hashed
            .lines
            .group(line_key(trim(text)));
        let is_equal = |&line: &usize| trim(file.text(line)) == trim(text);
        let mut near: Vec<_> = group
            .lines(0..around)
            .rev()
            .take(most + SPARE)
            .filter(is_equal)
            .take(most)
            .collect();
        let from = near.len().saturating_sub(most / 2);
        near.reverse();
        near.extend(
            group
                .lines(around..file.len())
                .take(most + SPARE)
                .filter(is_equal)
                .take(most),
        );
        near.drain(..from.min(near.len().saturating_sub(most)));
        near.truncate(most);
        (near, group.len())
    }

    /// The lines that begin with `prefix`, which ends at a word boundary. White space at their ends is ignored.
    pub fn lines_starting_with(&mut self, prefix: &[u8]) -> Rc<[usize]> {
        let (file, prefix) = (self.file, trim(without_bom(prefix)));
        if let Some(lines) = self.by_prefix.get(prefix) {
            return lines.clone();
        }
        let text = |line: usize| trim(file.text(line));
        let ends_in_word = prefix.last().is_some_and(is_word);
        let fits = |&line: &usize| {
            let rest = text(line).strip_prefix(prefix);
            rest.is_some_and(|rest| !(ends_in_word && rest.first().is_some_and(is_word)))
        };
        let mut lines: Vec<_> = if self.by_prefix.len() < MOST_PREFIX_SCANS {
            let line_of = |offset| file.line_of(offset);
            let holding = memchr::memmem::find_iter(file.bytes(), prefix).map(line_of);
            let mut holding: Vec<_> = holding.filter(|&line| line < file.len()).collect();
            holding.dedup();
            holding.into_iter().filter(fits).collect()
        } else {
            let sorted = self.sorted.get_or_insert_with(|| {
                let mut lines: Vec<u32> = (0..file.len() as u32).collect();
                lines.sort_by_key(|&line| text(line as usize));
                lines
            });
            let first = sorted.partition_point(|&line| text(line as usize) < prefix);
            let from_first = sorted[first..].iter().map(|&line| line as usize);
            from_first
                .take_while(|&line| text(line).starts_with(prefix))
                .filter(fits)
                .collect()
        };
        lines.sort_unstable();
        self.by_prefix
            .entry(prefix.to_vec())
            .or_insert(lines.into())
            .clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tier_agrees_with_trying_each_line() {
        let mut state = 7_u64;
        let mut next = |below: usize| {
            state = extend(state, 1);
            (state >> 40) as usize % below
        };
        let words: [&[u8]; 3] = [b"a b", b"a c", b" a b"];
        let text: Vec<u8> = (0..600)
            .flat_map(|_| [words[next(3)], b"\n"].concat())
            .collect();
        let file = FileLines::new(&text);
        let (mut finder, mut sharing) = (Finder::new(&file, 1), Finder::new(&file, 1));
        // Enough to last for a part of the searches.
        sharing.shared_budget = 100_000;
        for _ in 0..3000 {
            let block: Vec<_> = (0..1 + next(7)).map(|_| words[next(3)]).collect();
            let (level, starts) = (
                [Level::Exact, Level::Trimmed][next(2)],
                next(600)..next(700),
            );
            let matches: Vec<_> = starts
                .clone()
                .filter(|&at| finder.matches_at(&block, level, at))
                .collect();
            for finder in [&mut finder, &mut sharing] {
                assert_eq!(
                    finder.first(&block, level, starts.clone()),
                    matches.first().copied()
                );
                assert_eq!(
                    finder.find(&block, level, starts.clone(), Direction::Up),
                    matches.last().copied()
                );
            }
        }
        assert_eq!(sharing.shared_budget, 0);
        assert!(!finder.index(Level::Exact).windows.is_empty());
    }

    #[test]
    fn indexed_searches_miss_no_duplicate() {
        // Line 3 has a duplicate far below, and so do the many lines that end in 5.
        let name = |line: usize| {
            if line % 10 == 5 {
                5
            } else if line == 900 {
                3
            } else {
                line
            }
        };
        let text: String = (0..1000)
            .map(|line| format!("line {}\n", name(line)))
            .collect();
        let file = FileLines::new(text.as_bytes());
        let mut finder = Finder::new(&file, 1000);
        for (at, length) in [1, 2, 1]
            .into_iter()
            .flat_map(|length| (0..999).map(move |at| (at, length)))
        {
            let block: Vec<_> = (at..at + length).map(|line| file.text(line)).collect();
            for starts in [at..1000, at + 1..1000, 0..at] {
                let expected = starts
                    .clone()
                    .find(|&at| finder.matches_at(&block, Level::Exact, at));
                assert_eq!(finder.first(&block, Level::Exact, starts), expected);
            }
        }
        finder.index(Level::Trimmed);
        assert_eq!(finder.indexes.len(), 1, "the file has nothing to trim");
    }

    #[test]
    fn a_prefix_is_found_the_same_after_the_scanning_budget_is_spent() {
        let text = format!("class Base:\n{}class B(X):\nclass B:\n", "x\n".repeat(200));
        let file = FileLines::new(text.as_bytes());
        let mut finder = Finder::new(&file, 1);
        let mut sorting = Finder::new(&file, 1);
        for missing in 0..=MOST_PREFIX_SCANS {
            assert!(
                sorting
                    .lines_starting_with(format!("y{missing}").as_bytes())
                    .is_empty()
            );
        }
        for finder in [&mut finder, &mut sorting] {
            assert_eq!(*finder.lines_starting_with(b"class B"), [201, 202]);
            assert_eq!(*finder.lines_starting_with(b"class Ba"), [0; 0]);
        }
        assert!(sorting.sorted.is_some() && finder.sorted.is_none());
    }
}
