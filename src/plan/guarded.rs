//! The one way in which a file is read, so that no reader can forget to ask the policy.

use super::{Gate, Settings};
use crate::report::{Code, Diagnostic};
use crate::text::path;
use crate::tree::{File, Kind, Tree};
use std::io;

pub(crate) type Step<T> = Result<T, Box<Diagnostic>>;

pub(crate) enum Entry {
    File(File),
    Folder,
    Missing,
}

/// A tree behind a gate: today's files, a base, or the files of a log.
#[derive(Clone, Copy)]
pub(crate) struct Guarded<'t> {
    /// For what gives away no content: kinds, spellings, and whether a folder is empty.
    pub(super) tree: &'t dyn Tree,
    gate: Option<&'t dyn Gate>,
    limit: usize,
}

impl<'t> Guarded<'t> {
    pub fn new(tree: &'t dyn Tree, settings: &Settings<'t>) -> Self {
        Self {
            tree,
            gate: settings.gate,
            limit: settings.limits.file_bytes,
        }
    }

    fn unreadable(&self, path: &[u8], error: &io::Error) -> Box<Diagnostic> {
        let problem = match error.kind() {
            io::ErrorKind::FileTooLarge => Diagnostic::new(
                Code::LimitExceeded,
                format!("the file is larger than the limit of {} bytes", self.limit),
            ),
            _ => Diagnostic::new(Code::IoError, format!("cannot read the file: {error}")),
        };
        problem
            .in_file(if path.is_empty() { b"." } else { path })
            .into()
    }

    /// Fails if the file at `path` may not be read.
    pub fn admit(&self, path: &[u8]) -> Step<()> {
        let objection = self.gate.and_then(|gate| gate.out_of_bounds(path));
        objection.map_or(Ok(()), |problem| Err(problem.into()))
    }

    pub fn kind(&self, path: &[u8]) -> Step<Kind> {
        self.tree
            .kind(path)
            .map_err(|error| self.unreadable(path, &error))
    }

    /// What is at a path whose `kind` is known, and which has no link above it.
    pub fn entry(&self, path: &[u8], kind: Kind) -> Step<Entry> {
        match kind {
            Kind::Missing => return Ok(Entry::Missing),
            Kind::Folder => return Ok(Entry::Folder),
            Kind::Special => {
                let why = "the path is a FIFO, socket, device or submodule, which is never opened";
                return Err(Diagnostic::new(Code::NotAFile, why).in_file(path).into());
            }
            // A link holds only a path, which must be known before that can be judged.
            Kind::Link => {}
            Kind::File | Kind::Unknown => self.admit(path)?,
        }
        match self.tree.read(path, self.limit) {
            Ok(Some(file)) if file.content.len() > self.limit => {
                Err(self.unreadable(path, &io::ErrorKind::FileTooLarge.into()))
            }
            Ok(file) => Ok(file.map_or(Entry::Missing, Entry::File)),
            Err(error) if error.kind() == io::ErrorKind::IsADirectory => Ok(Entry::Folder),
            Err(error) => Err(self.unreadable(path, &error)),
        }
    }

    /// The file or link at `path`. Below a link there is none, since that may lead anywhere.
    pub fn file(&self, path: &[u8]) -> Step<Option<File>> {
        for folder in path::ancestors(path) {
            if !matches!(self.kind(folder)?, Kind::Folder | Kind::Unknown) {
                return Ok(None);
            }
        }
        Ok(match self.entry(path, self.kind(path)?)? {
            Entry::File(file) => Some(file),
            Entry::Folder | Entry::Missing => None,
        })
    }

    /// Fails if a killed write has left the files around `paths` half changed.
    pub fn check_whole(&self, paths: &[Vec<u8>]) -> Step<()> {
        let problem = self
            .tree
            .unfinished_write(&mut paths.iter().map(Vec::as_slice));
        problem.map_or(Ok(()), |problem| Err(problem.into()))
    }

    pub fn hides_folder(&self, path: &[u8]) -> bool {
        !path.is_empty() && self.gate.is_some_and(|gate| gate.hides_folder(path))
    }

    /// The paths in a folder that may be named, each with whether it is a folder.
    pub fn list(&self, folder: &[u8]) -> Step<Vec<(Vec<u8>, bool)>> {
        let mut names = self
            .tree
            .list(folder)
            .map_err(|error| self.unreadable(folder, &error))?;
        names.sort();
        let entry = |name: &Vec<u8>| {
            let path = path::join(folder, name);
            let is_folder = matches!(self.tree.kind(&path), Ok(Kind::Folder));
            let is_hidden = if is_folder {
                self.hides_folder(&path)
            } else {
                self.admit(&path).is_err()
            };
            (!is_hidden && name != b".git").then_some((path, is_folder))
        };
        Ok(names.iter().filter_map(entry).collect())
    }

    /// Up to `most` of the files below a folder, whether or not they may be read.
    pub fn walk(&self, folder: &[u8], most: usize, with_git: bool) -> Step<Vec<Vec<u8>>> {
        self.tree
            .walk(folder, most, with_git)
            .map_err(|error| self.unreadable(folder, &error))
    }
}
