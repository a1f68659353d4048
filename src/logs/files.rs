//! The files as the replay has left them, and as they were before it.

use super::copies;
use crate::convert;
use crate::patch::Mode;
use crate::plan::{self, Change, Guarded};
use crate::reply::raw::Read;
use crate::text::path::SharedPath;
use crate::tree::{File, Layered, MemoryTree, Replacement, Tree};
use std::collections::BTreeMap;

static NO_FILES: MemoryTree = MemoryTree::new();

pub(super) type Versions = BTreeMap<SharedPath, Option<File>>;

pub(super) struct Files<'t> {
    pub now: Layered<&'t dyn Tree>,
    /// Whether there is a tree. Without one, a file is known only once the log has shown it.
    pub has_tree: bool,
    settings: plan::Settings<'t>,
    /// Each file that has changed or been shown, as it was at first.
    first: Versions,
    /// The same, since the last diff was taken.
    pub recent: Versions,
}

impl<'t> Files<'t> {
    pub fn new(tree: Option<&'t dyn Tree>, settings: plan::Settings<'t>) -> Self {
        Self {
            now: Layered::new(tree.unwrap_or(&NO_FILES)),
            has_tree: tree.is_some(),
            settings,
            first: Versions::new(),
            recent: Versions::new(),
        }
    }

    pub fn is_known(&self, path: &[u8]) -> bool {
        self.has_tree || self.first.contains_key(path)
    }

    pub fn has_changes(&self) -> bool {
        !self.first.is_empty()
    }

    /// The paths whose files are no longer as they were at first.
    pub fn changed(&self) -> Vec<Vec<u8>> {
        let differs = |(path, first): &(&SharedPath, &Option<File>)| {
            !Replacement::are_same(first.as_ref(), self.now.written(path))
        };
        self.first
            .iter()
            .filter(differs)
            .map(|(path, _)| path.to_vec())
            .collect()
    }

    /// Whether it is known that there was no such file at first.
    pub fn was_missing(&self, path: &[u8]) -> bool {
        self.first.get(path).map_or_else(
            || self.has_tree && matches!(self.read(path), Ok(None)),
            Option::is_none,
        )
    }

    /// Makes a file what it was at first.
    pub fn put_back(&mut self, path: &[u8]) -> Read<Option<Replacement>> {
        let Some(after) = self.first.get(path).cloned() else {
            return Ok(None);
        };
        let made = Replacement {
            path: path.into(),
            before: self.read(path)?,
            after,
        };
        self.replace(std::slice::from_ref(&made));
        Ok(Some(made))
    }

    pub fn guarded(&self) -> Guarded<'_> {
        Guarded::new(&self.now, &self.settings)
    }

    pub fn read(&self, path: &[u8]) -> Read<Option<File>> {
        self.guarded().file(path)
    }

    pub fn first(&self, path: &[u8]) -> Option<&File> {
        self.first.get(path)?.as_ref()
    }

    pub fn replace(&mut self, replacements: &[Replacement]) {
        for Replacement { path, before, .. } in replacements {
            self.first
                .entry(path.clone())
                .or_insert_with(|| before.clone());
            self.recent
                .entry(path.clone())
                .or_insert_with(|| before.clone());
        }
        self.now.add(replacements);
    }

    /// Changes a file's content, and keeps its mode.
    pub fn write(&mut self, path: &[u8], content: Option<Vec<u8>>) -> Read {
        let before = self.read(path)?;
        let after = content
            .map(|content| File::new(content, before.as_ref().map_or(Mode::File, File::mode)));
        self.replace(&[Replacement {
            path: path.into(),
            before,
            after,
        }]);
        Ok(())
    }

    /// Learns what a file held at first, and holds now. That is no change.
    pub fn learn(&mut self, path: &[u8], first: Option<Vec<u8>>, now: Option<Vec<u8>>) {
        let [first, after] =
            [first, now].map(|content| content.map(|content| File::new(content, Mode::File)));
        self.first.insert(path.into(), first);
        self.now.add(&[Replacement {
            path: path.into(),
            before: None,
            after,
        }]);
    }

    /// The git diff of all that has changed.
    pub fn net_diff(&self, context: usize) -> Vec<u8> {
        self.diff_from(&self.first, context)
    }

    /// The same, since this was last asked.
    pub fn take_recent_diff(&mut self, context: Option<usize>) -> Vec<u8> {
        let recent = std::mem::take(&mut self.recent);
        context
            .map(|context| self.diff_from(&recent, context))
            .unwrap_or_default()
    }

    fn diff_from(&self, versions: &Versions, context: usize) -> Vec<u8> {
        let of_file = |(path, before): (&SharedPath, &Option<File>)| {
            let after = self.now.written(path).cloned();
            // The log's own diffs have a line of context at least.
            let is_partial = !self.has_tree
                && before
                    .as_ref()
                    .is_some_and(|file| copies::has_unseen_lines(file.content()));
            let changes: Vec<_> = Change::of_one_path(Replacement {
                path: path.clone(),
                before: before.clone(),
                after,
            })
            .collect();
            convert::to_unified(
                &changes,
                if is_partial { context.min(1) } else { context },
                false,
            )
            .text
        };
        versions.iter().flat_map(of_file).collect()
    }
}
