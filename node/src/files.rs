//! The files of a call: a folder, or documents that JavaScript holds.

use crate::invalid;
use hunkit::{DiskTree, File, Kind, MemoryTree, Mode, Tree};
use napi::bindgen_prelude::Uint8Array;
use napi_derive::napi;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

#[napi(object)]
pub struct Document {
    pub path: String,
    /// `None` if there is known to be no such file.
    pub content: Option<Uint8Array>,
}

#[napi(object)]
pub struct Files {
    pub folder: Option<String>,
    pub documents: Vec<Document>,
    /// Set for a read function. The call is made again once the files that it missed have been read.
    pub is_partial: bool,
}

/// The paths that a call asked a read function for in vain.
#[derive(Clone, Default)]
pub struct Missed(Arc<Mutex<BTreeSet<String>>>);

impl Missed {
    pub fn paths(&self) -> Vec<String> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .cloned()
            .collect()
    }
}

pub struct Partial {
    files: MemoryTree,
    known: BTreeSet<String>,
    missed: Missed,
}

impl Tree for Partial {
    fn read(&self, path: &[u8], limit: usize) -> io::Result<Option<File>> {
        let name = str::from_utf8(path)
            .map_err(|_| io::Error::other("a path must be UTF-8 in JavaScript"))?;
        if !self.known.contains(name) {
            self.missed
                .0
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(name.into());
            return Err(io::Error::other("the file is yet to be read"));
        }
        self.files.read(path, limit)
    }

    fn kind(&self, path: &[u8]) -> io::Result<Kind> {
        self.files.kind(path).map(|kind| {
            if kind == Kind::Link {
                kind
            } else {
                Kind::Unknown
            }
        })
    }
}

pub enum Opened {
    Folder(DiskTree),
    Whole(MemoryTree),
    Partial(Partial),
}

impl Files {
    pub fn open(self, modes: &BTreeMap<String, Mode>, missed: &Missed) -> napi::Result<Opened> {
        if let Some(folder) = self.folder {
            return DiskTree::open(folder)
                .map(Opened::Folder)
                .map_err(invalid("folder"));
        }
        let mut files = MemoryTree::new();
        for Document { path, content } in &self.documents {
            if let Some(content) = content {
                files.insert_with_mode(
                    path,
                    &content[..],
                    modes.get(path).copied().unwrap_or(Mode::File),
                );
            }
        }
        let known = self
            .documents
            .into_iter()
            .map(|document| document.path)
            .collect();
        Ok(if self.is_partial {
            Opened::Partial(Partial {
                files,
                known,
                missed: missed.clone(),
            })
        } else {
            Opened::Whole(files)
        })
    }
}

impl Opened {
    pub fn tree(&self) -> &dyn Tree {
        match self {
            Opened::Folder(tree) => tree,
            Opened::Whole(tree) => tree,
            Opened::Partial(tree) => tree,
        }
    }

    pub fn into_base(self) -> hunkit::Base {
        match self {
            Opened::Folder(tree) => hunkit::Base::new(tree),
            Opened::Whole(tree) => hunkit::Base::new(tree),
            Opened::Partial(tree) => hunkit::Base::new(tree),
        }
    }
}
