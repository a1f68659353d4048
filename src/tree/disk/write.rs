//! Writes a plan to disk, all of it or none.
//!
//! Every new file is staged beside its target first. Then the old files are checked to be as they were read,
//! and only then is anything renamed. Each step leaves a note of how to undo it, and old files are kept under
//! a temporary name until the last step has succeeded.

use super::{DiskTree, os_path, sys};
use crate::patch::Mode;
use crate::report::{Code, Diagnostic};
use crate::text::path;
use crate::tree::{File, Kind, Replacement, Tree, changed_since_read};
use foldhash::HashSet;
use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Clone, Copy)]
pub(crate) struct Manner {
    pub syncs: bool,
    pub prunes_folders: bool,
}

impl DiskTree {
    pub(crate) fn replace(&self, replacements: &[Replacement], manner: Manner) -> Written<()> {
        Writer::new(self, manner.syncs, &mut || Ok(())).write(replacements, manner)
    }
}

enum Undo {
    Remove(Vec<u8>),
    RemoveFolder(Vec<u8>),
    /// Rename the first path to the second.
    Restore(Vec<u8>, Vec<u8>),
}

type Written<T> = Result<T, Box<Diagnostic>>;

struct Writer<'w> {
    tree: &'w DiskTree,
    syncs: bool,
    /// Called before every step, so that tests can fail any one of them.
    before_step: &'w mut dyn FnMut() -> io::Result<()>,
    undo: Vec<Undo>,
    /// Old files and folders under their temporary names.
    backups: Vec<(Vec<u8>, Kind)>,
    /// Folders known to exist.
    folders: HashSet<Vec<u8>>,
}

fn failed(path: &[u8]) -> impl Fn(io::Error) -> Box<Diagnostic> {
    move |error| {
        Diagnostic::new(Code::IoError, format!("cannot write the file: {error}"))
            .in_file(path)
            .into()
    }
}

fn temporary_name(folder: &[u8]) -> Vec<u8> {
    static COUNTER: AtomicU64 = AtomicU64::new(0);
    let time = std::time::UNIX_EPOCH
        .elapsed()
        .map_or(0, |time| time.subsec_nanos());
    let name = format!(
        ".hunkit-{:x}-{time:x}-{:x}",
        std::process::id(),
        COUNTER.fetch_add(1, Ordering::Relaxed)
    );
    path::join(folder, name.as_bytes())
}

impl<'w> Writer<'w> {
    fn new(
        tree: &'w DiskTree,
        syncs: bool,
        before_step: &'w mut dyn FnMut() -> io::Result<()>,
    ) -> Self {
        Self {
            tree,
            syncs,
            before_step,
            undo: Vec::new(),
            backups: Vec::new(),
            folders: HashSet::default(),
        }
    }

    fn write(mut self, replacements: &[Replacement], manner: Manner) -> Written<()> {
        if let Err(mut problem) = self.run(replacements) {
            problem.message += &self.roll_back();
            return Err(problem);
        }
        // The new tree is whole by now, so a failure to tidy up is no reason to undo it.
        let dir = &self.tree.dir;
        for (backup, kind) in &self.backups {
            let _ = if *kind == Kind::Folder {
                dir.remove_dir_all(os_path(backup))
            } else {
                dir.remove_file(os_path(backup))
            };
        }
        for removed in replacements
            .iter()
            .filter(|each| manner.prunes_folders && each.after.is_none())
        {
            let _ = path::ancestors(&removed.path)
                .rev()
                .try_for_each(|folder| dir.remove_dir(os_path(folder)));
        }
        Ok(())
    }

    fn run(&mut self, replacements: &[Replacement]) -> Written<()> {
        let mut staged = Vec::new();
        for each in replacements {
            if let Some(file) = &each.after {
                staged.push((
                    each,
                    self.stage(&each.path, file).map_err(failed(&each.path))?,
                ));
            }
        }
        let removed: HashSet<&[u8]> = replacements
            .iter()
            .filter(|each| each.after.is_none())
            .map(|each| &each.path[..])
            .collect();
        let mut replaced_folders = HashSet::default();
        for each in replacements {
            if self.verify(each, &removed)? == Kind::Folder {
                replaced_folders.insert(&each.path[..]);
            }
        }
        // What stands in a new file's way goes first. Other removals go last, so a kill never loses a moved file.
        let needed: HashSet<&[u8]> = staged
            .iter()
            .flat_map(|(each, _)| path::ancestors(&each.path))
            .collect();
        let removals = replacements
            .iter()
            .filter(|each| each.after.is_none())
            .map(|each| &each.path[..]);
        let (early, late): (Vec<_>, Vec<_>) = removals.partition(|path| needed.contains(path));
        early
            .iter()
            .try_for_each(|path| self.set_aside(path, Kind::File).map_err(failed(path)))?;
        for (each, temporary) in staged {
            if replaced_folders.contains(&each.path[..]) {
                self.set_aside(&each.path, Kind::Folder)
                    .map_err(failed(&each.path))?;
            }
            self.install(each, temporary).map_err(failed(&each.path))?;
        }
        for path in late
            .iter()
            .filter(|path| !path::ancestors(path).any(|folder| replaced_folders.contains(folder)))
        {
            self.set_aside(path, Kind::File).map_err(failed(path))?;
        }
        if self.syncs {
            let folders: HashSet<&[u8]> = replacements
                .iter()
                .flat_map(|each| path::ancestors(&each.path))
                .chain([&b""[..]])
                .collect();
            for folder in folders {
                (self.before_step)()
                    .and_then(|()| sys::sync_folder(self.tree, folder))
                    .map_err(failed(folder))?;
            }
        }
        Ok(())
    }

    /// The innermost folder above `path` that exists.
    fn existing_folder<'p>(&mut self, path: &'p [u8]) -> io::Result<&'p [u8]> {
        let mut existing = &b""[..];
        for folder in path::ancestors(path) {
            if !self.folders.contains(folder) {
                if self.tree.kind(folder)? != Kind::Folder {
                    break;
                }
                self.folders.insert(folder.to_vec());
            }
            existing = folder;
        }
        Ok(existing)
    }

    fn stage(&mut self, path: &[u8], file: &File) -> io::Result<Vec<u8>> {
        let temporary = temporary_name(self.existing_folder(path)?);
        (self.before_step)()?;
        if file.mode == Mode::Symlink {
            sys::link(&self.tree.dir, &file.content, &temporary)?;
            self.undo.push(Undo::Remove(temporary.clone()));
        } else {
            let handle = sys::create(&self.tree.dir, &temporary, file)?;
            self.undo.push(Undo::Remove(temporary.clone()));
            (self.before_step)()?;
            sys::fill(handle, file, self.syncs)?;
        }
        Ok(temporary)
    }

    /// Checks that the path holds what the plan found there. Returns `Folder` if that is a folder to replace.
    fn verify(&mut self, each: &Replacement, removed: &HashSet<&[u8]>) -> Written<Kind> {
        let (path, failed) = (&each.path[..], failed(&each.path));
        (self.before_step)().map_err(&failed)?;
        let parent = self.existing_folder(path).map_err(&failed)?;
        let is_reachable = parent.len() == path::split(path).0.len();
        let kind = if is_reachable {
            self.tree.kind(path).map_err(&failed)?
        } else {
            Kind::Missing
        };
        let is_unchanged = match (&each.before, kind) {
            (None, Kind::Missing) => true,
            (None, Kind::Folder) => {
                let inside = self.tree.walk(path, usize::MAX, true).map_err(&failed)?;
                !inside.is_empty() && inside.iter().all(|inner| removed.contains(&inner[..]))
            }
            (Some(before), Kind::Link) => self
                .tree
                .read(path, usize::MAX)
                .map_err(&failed)?
                .is_some_and(|link| link.is_same(before)),
            (Some(before), Kind::File) => self.holds(path, before).map_err(&failed)?,
            _ => false,
        };
        if is_unchanged {
            Ok(kind)
        } else {
            Err(changed_since_read(path).into())
        }
    }

    /// Compares content, because timestamps are too coarse to show a quick edit.
    fn holds(&self, path: &[u8], expected: &File) -> io::Result<bool> {
        let (mut file, metadata) = self.tree.open_file(path)?;
        if metadata.len() != expected.content.len() as u64
            || DiskTree::describe(&metadata).0 != expected.mode
        {
            return Ok(false);
        }
        let mut buffer = vec![0; expected.content.len().min(64 << 10)];
        for chunk in expected.content.chunks(64 << 10) {
            file.read_exact(&mut buffer[..chunk.len()])?;
            if buffer[..chunk.len()] != *chunk {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn set_aside(&mut self, path: &[u8], kind: Kind) -> io::Result<()> {
        (self.before_step)()?;
        let backup = temporary_name(path::split(path).0);
        sys::rename(&self.tree.dir, path, &backup)?;
        self.keep(backup, path, kind);
        Ok(())
    }

    fn keep(&mut self, backup: Vec<u8>, path: &[u8], kind: Kind) {
        self.undo.push(Undo::Restore(backup.clone(), path.to_vec()));
        self.backups.push((backup, kind));
    }

    fn install(&mut self, each: &Replacement, temporary: Vec<u8>) -> io::Result<()> {
        let (dir, path) = (&self.tree.dir, &each.path[..]);
        let existing = self.existing_folder(path)?.len();
        for folder in path::ancestors(path).filter(|folder| folder.len() > existing) {
            (self.before_step)()?;
            dir.create_dir(os_path(folder))?;
            self.undo.push(Undo::RemoveFolder(folder.to_vec()));
        }
        (self.before_step)()?;
        if each.before.is_none() {
            sys::rename_to_new(dir, &temporary, path)?;
            self.undo.push(Undo::Remove(path.to_vec()));
        } else if sys::exchange(dir, &temporary, path)? {
            self.keep(temporary, path, Kind::File);
        } else {
            let backup = temporary_name(path::split(path).0);
            self.undo.push(Undo::Remove(backup.clone()));
            sys::duplicate(dir, path, &backup)?;
            (self.before_step)()?;
            sys::rename(dir, &temporary, path)?;
            self.keep(backup, path, Kind::File);
        }
        Ok(())
    }

    /// Returns what to add to the message: empty if the old tree is back.
    fn roll_back(&mut self) -> String {
        let dir = &self.tree.dir;
        let mut stranded = HashSet::default();
        let mut trouble = String::new();
        for step in self.undo.iter().rev() {
            match step {
                // A backup that could not be restored is the only copy of the old file.
                Undo::Remove(path) if stranded.contains(path) => {}
                Undo::Remove(path) => drop(dir.remove_file(os_path(path))),
                Undo::RemoveFolder(path) => drop(dir.remove_dir(os_path(path))),
                Undo::Restore(backup, path) => {
                    if let Err(error) = sys::rename(dir, backup, path) {
                        let [from, to] = [backup, path].map(|path| crate::text::shown(path));
                        trouble += &format!(
                            "; `{to}` could not be restored ({error}), and its old content is in `{from}`"
                        );
                        stranded.insert(backup);
                    }
                }
            }
        }
        trouble
    }
}
