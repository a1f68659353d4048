//! Each file as the model knows it, and which of its lines the model has seen. That is the base of its next edit.

use super::blobs::{Blob, Blobs, Name};
use crate::patch::Mode;
use crate::text::FileLines;
use crate::text::diff::{self, Edit};
use crate::text::encoding::Encoding;
use crate::tree::{File, Tree};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;

/// One version of a file.
#[derive(Clone)]
pub(super) struct Known {
    pub content: Vec<u8>,
    /// For each line, whether the model has seen it.
    pub seen: Vec<bool>,
    encoding: Option<Encoding>,
}

impl Known {
    pub fn new(content: &[u8], is_seen: bool, encoding: Option<Encoding>) -> Self {
        let lines = FileLines::new(&Encoding::readable(content, encoding)).len();
        Self {
            content: content.into(),
            seen: vec![is_seen; lines],
            encoding,
        }
    }

    fn edits_to(&self, content: &[u8]) -> Vec<Edit> {
        let [old, new] =
            [&self.content[..], content].map(|content| Encoding::readable(content, self.encoding));
        diff::of_lines(&FileLines::new(&old), &FileLines::new(&new))
    }

    fn carried_to(&self, content: &[u8], is_own_change: bool) -> Self {
        let (mut seen, mut copied) = (Vec::with_capacity(self.seen.len()), 0);
        for edit in self.edits_to(content) {
            seen.extend(&self.seen[copied..edit.old.start]);
            // To replace a word everywhere teaches nothing about the lines around it.
            let is_seen = is_own_change && !self.seen[edit.old.clone()].contains(&false);
            seen.resize(edit.new.end, is_seen);
            copied = edit.old.end;
        }
        seen.extend(&self.seen[copied..]);
        Self {
            content: content.into(),
            seen,
            encoding: self.encoding,
        }
    }

    /// After the model has changed it to `content`.
    pub fn after_own_change(&self, content: &[u8]) -> Self {
        self.carried_to(content, true)
    }

    /// After someone else has changed it to `content`.
    pub fn after_other_change(&self, content: &[u8]) -> Self {
        self.carried_to(content, false)
    }

    pub fn is_all_seen(&self) -> bool {
        !self.seen.contains(&false)
    }

    /// With the lines that were `shown` of a later version. What has changed elsewhere stays as the model knew it.
    pub fn updated_by(&self, shown: &Known) -> Self {
        let mut later = self.after_other_change(&shown.content);
        later
            .seen
            .iter_mut()
            .zip(&shown.seen)
            .for_each(|(seen, is_shown)| *seen |= is_shown);
        if later.content == self.content || !shown.seen.contains(&false) {
            return later;
        }
        let texts = [&self.content, &shown.content]
            .map(|content| Encoding::readable(content, self.encoding));
        let [old, new] = [&texts[0], &texts[1]].map(|text| FileLines::new(text));
        let (mut lines, mut copied) = (Vec::new(), 0);
        let of_later = |line: usize| (new.raw(line), later.seen[line]);
        for edit in self.edits_to(&shown.content) {
            lines.extend((copied..edit.new.start).map(of_later));
            copied = edit.new.end;
            // That lines are gone shows only between the lines on either side.
            let evidence = if edit.new.is_empty() {
                edit.new.start.saturating_sub(1)..new.len().min(copied + 1)
            } else {
                edit.new.clone()
            };
            lines.extend(edit.new.filter(|&line| shown.seen[line]).map(of_later));
            if shown.seen[evidence].contains(&false) {
                lines.extend(edit.old.map(|line| (old.raw(line), self.seen[line])));
            }
        }
        lines.extend((copied..new.len()).map(of_later));
        let text: Vec<u8> = lines.iter().flat_map(|(line, _)| *line).copied().collect();
        // A last line with no ending may have run into the next, or the encoding may lack a character.
        let is_sound = FileLines::new(&text).len() == lines.len();
        let content = Encoding::of(&shown.content, self.encoding)
            .map_or(Ok(text.clone()), |encoding| {
                encoding.encode(&shown.content, &text)
            });
        match content {
            Ok(content) if is_sound => Self {
                content,
                seen: lines.iter().map(|line| line.1).collect(),
                encoding: self.encoding,
            },
            _ => self.clone(),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct SavedKnown {
    content: Blob,
    /// Runs of lines: whether they are seen, and how many they are.
    seen: Vec<(bool, usize)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Memory(BTreeMap<Name, SavedKnown>);

impl Memory {
    pub fn get(
        &self,
        path: &[u8],
        blobs: &Blobs,
        encoding: Option<Encoding>,
    ) -> io::Result<Option<Known>> {
        let Some(saved) = self.0.get(&path.into()) else {
            return Ok(None);
        };
        let mut known = Known::new(&blobs.get(&saved.content)?, false, encoding);
        let runs = saved
            .seen
            .iter()
            .flat_map(|&(is_seen, count)| std::iter::repeat_n(is_seen, count));
        known
            .seen
            .iter_mut()
            .zip(runs)
            .for_each(|(seen, is_seen)| *seen = is_seen);
        Ok(Some(known))
    }

    pub fn set(&mut self, path: &[u8], known: Option<&Known>, blobs: &Blobs) -> io::Result<()> {
        if let Some(known) = known {
            let seen = known
                .seen
                .chunk_by(|a, b| a == b)
                .map(|run| (run[0], run.len()))
                .collect();
            self.0.insert(
                path.into(),
                SavedKnown {
                    content: blobs.put(&known.content)?,
                    seen,
                },
            );
        } else {
            self.0.remove(&path.into());
        }
        Ok(())
    }

    pub fn blobs(&self) -> impl Iterator<Item = &Blob> {
        self.0.values().map(|saved| &saved.content)
    }
}

/// A memory as the base of a plan.
pub(super) struct Remembered<'m>(pub &'m Memory, pub &'m Blobs);

impl Tree for Remembered<'_> {
    fn read(&self, path: &[u8], _limit: usize) -> io::Result<Option<File>> {
        let saved = self.0.0.get(&path.into());
        saved
            .map(|saved| Ok(File::new(self.1.get(&saved.content)?, Mode::File)))
            .transpose()
    }
}
