//! A tree with changes laid over it in memory.

use super::{File, Kind, MemoryTree, Replacement, Tree};
use crate::text::path::SharedPath;
use foldhash::HashSet;
use std::io;

/// A tree that is only read, such as a commit, with changes held over it in memory.
pub struct Layered<T> {
    base: T,
    written: MemoryTree,
    removed: HashSet<SharedPath>,
}

impl<T> Layered<T> {
    /// No changes yet.
    pub fn new(base: T) -> Self {
        Self {
            base,
            written: MemoryTree::new(),
            removed: HashSet::default(),
        }
    }

    /// The tree below the changes.
    pub fn base_mut(&mut self) -> &mut T {
        &mut self.base
    }

    /// What the last change left at a path.
    pub(crate) fn written(&self, path: &[u8]) -> Option<&File> {
        self.written.files.get(path)
    }

    pub(crate) fn add(&mut self, replacements: &[Replacement]) {
        for Replacement { path, after, .. } in replacements {
            self.removed.insert(path.clone());
            match after {
                // It is no longer the disk's file, and must not keep the version before it alive.
                Some(file) => self
                    .written
                    .files
                    .insert(path.clone(), File::new(file.content(), file.mode)),
                None => self.written.files.remove(path),
            };
        }
    }
}

impl<T: Tree> Tree for Layered<T> {
    fn read(&self, path: &[u8], limit: usize) -> io::Result<Option<File>> {
        if self.removed.contains(path) {
            self.written.read(path, limit)
        } else {
            self.base.read(path, limit)
        }
    }

    fn kind(&self, path: &[u8]) -> io::Result<Kind> {
        match self.written.kind(path)? {
            Kind::Missing if !self.removed.contains(path) => self.base.kind(path),
            kind => Ok(kind),
        }
    }

    fn list(&self, folder: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        let mut names = self.base.list(folder).unwrap_or_default();
        names.retain(|name| {
            !self
                .removed
                .contains(&crate::text::path::join(folder, name)[..])
        });
        names.extend(self.written.list(folder)?);
        names.sort();
        names.dedup();
        Ok(names)
    }

    fn relative(&self, absolute: &[u8]) -> Option<Vec<u8>> {
        self.base.relative(absolute)
    }
}
