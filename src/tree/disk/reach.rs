//! Tells paths that lie under real folders from those behind a link.

use super::{DiskTree, os_path};
use crate::text::path;
use crate::tree::{Kind, Tree};
use std::io;

/// Remembers the last folder that it found real, so it must not outlast a rename.
pub(super) struct Reach<'t> {
    tree: &'t DiskTree,
    known: Vec<u8>,
}

impl DiskTree {
    pub(super) fn reach(&self) -> Reach<'_> {
        Reach {
            tree: self,
            known: Vec::new(),
        }
    }

    /// A folder and all the folders in it, each before those that it holds.
    pub(super) fn folders_within(&self, folder: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        let (mut folders, mut next) = (vec![folder.to_vec()], 0);
        while let Some(outer) = folders.get(next).cloned() {
            for name in self.list(&outer)? {
                let inner = path::join(&outer, &name);
                if self.kind(&inner)? == Kind::Folder {
                    folders.push(inner);
                }
            }
            next += 1;
        }
        Ok(folders)
    }
}

impl Reach<'_> {
    /// Whether every name above `path` is a real folder.
    pub fn allows(&mut self, path: &[u8]) -> io::Result<bool> {
        for folder in path::ancestors(path) {
            let is_known = self.known == folder || path::below(&self.known, folder).is_some();
            if !is_known {
                if self.tree.kind(folder)? != Kind::Folder {
                    return Ok(false);
                }
                folder.clone_into(&mut self.known);
            }
        }
        Ok(true)
    }

    /// Removes the empty folders above `path`.
    pub fn prune_above(&mut self, path: &[u8]) -> io::Result<()> {
        for folder in path::ancestors(path).rev() {
            if self.allows(folder)?
                && let Err(error) = self.tree.dir.remove_dir(os_path(folder))
                && error.kind() != io::ErrorKind::NotFound
            {
                break;
            }
        }
        Ok(())
    }
}
