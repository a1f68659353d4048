//! Looking for lines in one file, on the ladder of ever looser comparisons.

use super::finder::Finder;
use super::rules::Rung;
use super::scope::{self, Block};
use crate::text::FileLines;
use foldhash::HashMap;
use std::ops::Range;

/// The rungs that leave a line's indentation as it is.
pub(super) const STRICT_RUNGS: &[Rung] = &[Rung::Exact, Rung::Trailing];
/// How many matches of one hunk are looked at.
pub(super) const MOST_CANDIDATES: usize = 8;

/// Where some lines matched, and how strictly.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub at: usize,
    pub rung: Rung,
}

/// A file, and the indexes that searching it has built. It knows nothing of hunks.
pub(super) struct Search<'f> {
    pub file: &'f FileLines<'f>,
    pub finder: Finder<'f>,
    blocks: HashMap<usize, Option<Block>>,
}

impl<'f> Search<'f> {
    /// `searches` is roughly how many blocks will be looked for.
    pub fn new(file: &'f FileLines<'f>, searches: usize) -> Self {
        Self {
            file,
            finder: Finder::new(file, searches),
            blocks: HashMap::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.file.len()
    }

    /// The first match on the strictest rung that has one.
    pub fn climb(&mut self, ladder: &[Rung], lines: &[&[u8]], starts: Range<usize>) -> Option<Hit> {
        let mut try_rung = |&rung: &Rung| {
            let at = self.finder.first(lines, rung, starts.clone())?;
            Some(Hit { at, rung })
        };
        let (strictest, looser) = ladder.split_first()?;
        if let Some(hit) = try_rung(strictest) {
            return Some(hit);
        }
        // Each rung accepts all that those before it do, so a miss on the last settles them all.
        let (loosest, between) = looser.split_last()?;
        let fallback = try_rung(loosest)?;
        between.iter().find_map(try_rung).or(Some(fallback))
    }

    /// The first few matches.
    pub fn matches(&mut self, lines: &[&[u8]], rung: Rung, mut starts: Range<usize>) -> Vec<usize> {
        let mut found = Vec::new();
        while found.len() < MOST_CANDIDATES
            && let Some(at) = self.finder.first(lines, rung, starts.clone())
        {
            found.push(at);
            starts.start = at + 1;
        }
        found
    }

    pub fn strictly_at(&self, lines: &[&[u8]], at: usize) -> Option<Hit> {
        let fits = |rung: &&Rung| self.finder.matches_at(lines, **rung, at);
        STRICT_RUNGS.iter().find(fits).map(|&rung| Hit { at, rung })
    }

    /// The block that this line opens, if it opens one.
    pub fn block(&mut self, line: usize) -> Option<Block> {
        *self
            .blocks
            .entry(line)
            .or_insert_with(|| scope::block(self.file, line))
    }
}
