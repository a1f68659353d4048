//! A tree with changes laid over it in memory, for a series of patches that is only read.

use super::{File, Kind, MemoryTree, Replacement, Tree};
use crate::text::path::SharedPath;
use foldhash::HashSet;
use std::io;

pub(crate) struct Layered<'t> {
    base: &'t dyn Tree,
    written: MemoryTree,
    removed: HashSet<SharedPath>,
}

impl<'t> Layered<'t> {
    pub fn new(base: &'t dyn Tree) -> Self {
        Self {
            base,
            written: MemoryTree::new(),
            removed: HashSet::default(),
        }
    }

    pub fn add(&mut self, replacements: &[Replacement]) {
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

impl Tree for Layered<'_> {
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
