//! The lines of a file that have text, called *words* here, each with a number that stands for its text.

use crate::place::hashes::{Hashed, extend, hash};
use crate::place::rules::Rung;
use crate::place::search::Search;
use crate::text::{FileLines, trim};
use std::rc::Rc;

/// A hash of a line's text. Two texts may share one, so a result is checked against the texts themselves.
pub(super) type Id = u64;

pub(super) fn id_of(text: &[u8]) -> Id {
    extend(0, hash(&Rung::Composed.key(text)))
}

pub(super) struct Words<'f> {
    pub file: &'f FileLines<'f>,
    lines: Vec<u32>,
    /// The ladder has made these already, in failing to place the hunk.
    hashed: Rc<Hashed>,
}

impl<'f> Words<'f> {
    pub fn new(search: &mut Search<'f>) -> Self {
        let (file, hashed, blank) = (search.file, search.finder.loosest(), id_of(b""));
        let is_blank =
            |line: usize| hashed.prefixes.line(line) == blank && trim(file.text(line)).is_empty();
        let mut lines = Vec::with_capacity(file.len());
        lines.extend(
            (0..file.len())
                .filter(|&line| !is_blank(line))
                .map(|line| line as u32),
        );
        Self {
            file,
            lines,
            hashed,
        }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn id(&self, word: usize) -> Id {
        self.hashed.prefixes.line(self.line(word))
    }

    pub fn line(&self, word: usize) -> usize {
        self.lines[word] as usize
    }

    pub fn text(&self, word: usize) -> &'f [u8] {
        self.file.text(self.line(word))
    }

    pub fn has_text(&self, word: usize, text: &[u8]) -> bool {
        Rung::Composed.key(self.text(word)) == Rung::Composed.key(text)
    }

    /// At most how many words have this id.
    pub fn count(&self, id: Id) -> usize {
        self.hashed.lines.group(id).len()
    }

    /// The words with this id from word `first` on, in order.
    pub fn with_id(&self, id: Id, first: usize) -> impl Iterator<Item = usize> {
        let end = self.file.len();
        let start = self.lines.get(first).map_or(end, |&line| line as usize);
        self.hashed
            .lines
            .group(id)
            .lines(start..end)
            .filter(move |&line| self.hashed.prefixes.line(line) == id)
            .filter_map(|line| self.lines.binary_search(&(line as u32)).ok())
    }

    /// The blank lines directly above a word, or at the end of the file for the word after the last.
    pub fn blanks_above(&self, word: usize) -> std::ops::Range<usize> {
        let start = word.checked_sub(1).map_or(0, |above| self.line(above) + 1);
        start..if word < self.len() {
            self.line(word)
        } else {
            self.file.len()
        }
    }
}
