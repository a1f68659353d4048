//! The lines of a file that have text, called *words* here, each with a number that stands for its text.

use crate::place::rules::Rung;
use crate::text::FileLines;
use foldhash::{HashMap, HashMapExt};
use std::borrow::Cow;

/// The id of a text that the file lacks.
pub(super) const UNKNOWN: u32 = u32::MAX;

pub(super) struct Words<'f> {
    pub file: &'f FileLines<'f>,
    pub ids: Vec<u32>,
    lines: Vec<u32>,
    id_of: HashMap<Cow<'f, [u8]>, u32>,
    /// The words of each id are `by_id[starts[id]..starts[id + 1]]`, in order.
    by_id: Vec<u32>,
    starts: Vec<u32>,
}

impl<'f> Words<'f> {
    pub fn new(file: &'f FileLines<'f>) -> Self {
        let (mut ids, mut lines, mut id_of) = (Vec::new(), Vec::new(), HashMap::new());
        for line in 0..file.len() {
            let key = Rung::Composed.key(file.text(line));
            if !key.is_empty() {
                let next = id_of.len() as u32;
                ids.push(*id_of.entry(key).or_insert(next));
                lines.push(line as u32);
            }
        }
        // A counting sort: each start moves down from the end of its group as the group fills.
        let mut starts = vec![0; id_of.len() + 1];
        for &id in &ids {
            starts[id as usize] += 1;
        }
        for id in 1..starts.len() {
            starts[id] += starts[id - 1];
        }
        let mut by_id = vec![0; ids.len()];
        for (word, &id) in ids.iter().enumerate().rev() {
            starts[id as usize] -= 1;
            by_id[starts[id as usize] as usize] = word as u32;
        }
        Self {
            file,
            ids,
            lines,
            id_of,
            by_id,
            starts,
        }
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn id(&self, text: &[u8]) -> u32 {
        self.id_of
            .get(&*Rung::Composed.key(text))
            .copied()
            .unwrap_or(UNKNOWN)
    }

    pub fn line(&self, word: usize) -> usize {
        self.lines[word] as usize
    }

    pub fn text(&self, word: usize) -> &'f [u8] {
        self.file.text(self.line(word))
    }

    pub fn with_id(&self, id: u32) -> &[u32] {
        match id {
            UNKNOWN => &[],
            id => {
                &self.by_id
                    [self.starts[id as usize] as usize..self.starts[id as usize + 1] as usize]
            }
        }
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
