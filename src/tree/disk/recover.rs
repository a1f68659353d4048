//! Makes a tree whole after a write that failed or was killed.
//!
//! Which steps were taken is read from the disk, so recovery can itself be stopped anywhere and begun again. It goes
//! back to the old tree, unless someone has changed a new file since and the write can still be finished.

use super::record::{self, Action, Fingerprint, Found, Marker, Phase, UNRECORDED};
use super::write::{Hook, Transaction};
use super::{DiskTree, Written, os_path, sys};
use crate::report::{Code, Diagnostic};
use crate::text::path::{self, TEMPORARY_PREFIX};
use crate::text::{limits::CEILING, plural, shown};
use crate::tree::{Kind, Tree};
use std::io;

/// Says what was done, if anything was. The caller must hold the lock.
pub(crate) fn recover(tree: &DiskTree) -> Written<Vec<Diagnostic>> {
    recover_with(tree, &mut || Ok(()))
}

pub(super) fn recover_with(tree: &DiskTree, hook: Hook<'_>) -> Written<Vec<Diagnostic>> {
    let failed = |error: io::Error| {
        let why = format!("cannot recover from an interrupted write: {error}");
        Diagnostic::new(Code::IoError, why).help("mend the cause, and run `hunkit recover`")
    };
    let recovered = |what: String| Diagnostic::new(Code::Recovered, what);
    let (record, phase) = match record::find(tree)? {
        Found::Nothing => return Ok(Vec::new()),
        Found::Beginning => {
            record::remove(tree).map_err(failed)?;
            return Ok(vec![recovered(
                "an interrupted write had changed nothing yet".into(),
            )]);
        }
        Found::Record(record, phase) => (record, phase),
    };
    let marker = Some(Marker::reopen(tree).map_err(failed)?);
    let mut transaction = Transaction {
        tree,
        record,
        phase,
        marker,
        hook,
    };
    let left = transaction.settle().map_err(failed)?;
    let steps = transaction.record.steps.iter();
    let files =
        steps.filter(|step| !matches!(step.action, Action::MakeFolder | Action::RemoveFolder));
    let outcome = if transaction.phase == Phase::Finished {
        "finished"
    } else {
        "undone"
    };
    let summary = format!(
        "an interrupted write of {} was {outcome}",
        plural(files.count(), "file")
    );
    Ok(std::iter::once(summary)
        .chain(left)
        .map(recovered)
        .collect())
}

/// Removes what killed writes of one file left anywhere in the tree, and says how many there were.
pub(crate) fn sweep(tree: &DiskTree) -> usize {
    let prefix = format!("{TEMPORARY_PREFIX}{UNRECORDED}");
    let (mut removed, mut folders) = (0, vec![Vec::new()]);
    while let Some(folder) = folders.pop() {
        for entry in tree
            .dir
            .read_dir(os_path(&folder))
            .into_iter()
            .flatten()
            .flatten()
        {
            let name = entry.file_name().into_encoded_bytes();
            if name.starts_with(prefix.as_bytes()) {
                removed += usize::from(entry.remove_file().is_ok());
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir())
                && !path::is_git_folder(&name)
            {
                folders.push(path::join(&folder, &name));
            }
        }
    }
    removed
}

impl Transaction<'_> {
    /// Returns a note on each file that had to be left as it is.
    fn settle(&mut self) -> io::Result<Vec<String>> {
        if self.phase == Phase::Swapping && self.is_better_finished()? {
            for index in 0..self.record.steps.len() {
                let path = &self.record.steps[index].path;
                if !self.is_taken(index)? && self.tree.reach().allows(path)? {
                    // A step that stopped half way has left a spare.
                    sys::remove_if_there(&self.tree.dir, &self.record.spare(index))?;
                    self.take(index)?;
                }
            }
            self.sync_folders()?;
            self.enter(Phase::Finished)?;
        }
        self.roll_back()
    }

    /// What is at a path. Behind a link there is nothing, so no record can lead through one.
    fn kind(&self, path: &[u8]) -> io::Result<Kind> {
        if self.tree.reach().allows(path)? {
            self.tree.kind(path)
        } else {
            Ok(Kind::Missing)
        }
    }

    fn exists(&self, path: &[u8]) -> io::Result<bool> {
        Ok(self.kind(path)? != Kind::Missing)
    }

    fn holds(&self, path: &[u8], expected: Fingerprint) -> io::Result<bool> {
        if !matches!(self.kind(path)?, Kind::File | Kind::Link) {
            return Ok(false);
        }
        match self.tree.read(path, CEILING) {
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => Ok(false),
            read => Ok(read?.is_some_and(|file| Fingerprint::of(&file) == expected)),
        }
    }

    /// Where the old file of a step that was taken waits.
    fn backup(&self, index: usize) -> io::Result<Option<Vec<u8>>> {
        let (temporary, spare) = (self.record.temporary(index), self.record.spare(index));
        Ok(match self.record.steps[index].action {
            Action::Remove { .. } => self.exists(&temporary)?.then_some(temporary),
            Action::Replace { .. } if !self.exists(&temporary)? => {
                self.exists(&spare)?.then_some(spare)
            }
            Action::Replace { old, new } => {
                (old != new && self.holds(&temporary, old)?).then_some(temporary)
            }
            Action::Create { .. } | Action::MakeFolder | Action::RemoveFolder => None,
        })
    }

    fn is_taken(&self, index: usize) -> io::Result<bool> {
        let step = &self.record.steps[index];
        Ok(match step.action {
            Action::Remove { .. } | Action::Replace { .. } => self.backup(index)?.is_some(),
            Action::Create { .. } => !self.exists(&self.record.temporary(index))?,
            Action::MakeFolder => self.kind(&step.path)? == Kind::Folder,
            Action::RemoveFolder => self.kind(&step.path)? != Kind::Folder,
        })
    }

    /// Whether someone has changed a file that was written, and none that was still to be.
    fn is_better_finished(&self) -> io::Result<bool> {
        let mut is_built_on = false;
        for (index, step) in self.record.steps.iter().enumerate() {
            let (path, temporary) = (&step.path[..], self.record.temporary(index));
            let can_be_taken = match (step.action, self.is_taken(index)?) {
                (Action::Create { new } | Action::Replace { new, .. }, true) => {
                    is_built_on |= !self.holds(path, new)?;
                    true
                }
                (Action::Replace { old, new }, false) => {
                    self.holds(path, old)? && self.holds(&temporary, new)?
                }
                (Action::Create { new }, false) => {
                    matches!(self.kind(path)?, Kind::Missing | Kind::Folder)
                        && self.holds(&temporary, new)?
                }
                (Action::Remove { old }, false) => self.holds(path, old)?,
                (Action::Remove { .. }, true) | (Action::MakeFolder | Action::RemoveFolder, _) => {
                    true
                }
            };
            if !can_be_taken {
                return Ok(false);
            }
        }
        Ok(is_built_on)
    }

    /// Takes back every step of a write that is not finished, and tidies up.
    /// Returns a note on each file that had to be left as it is.
    pub fn roll_back(&mut self) -> io::Result<Vec<String>> {
        let mut notes = Vec::new();
        if matches!(self.phase, Phase::Swapping | Phase::Undoing) {
            // A full disk may refuse the marks, and must not stand in the way of going back.
            let _ = self.enter(Phase::Undoing);
            for index in (0..self.record.steps.len()).rev() {
                if self.is_taken(index)? && !self.take_back(index)? {
                    notes.push(self.leave(index)?);
                }
            }
            let _ = self.sync_folders().and_then(|()| self.enter(Phase::Undone));
        }
        self.tidy().map(|()| notes)
    }

    /// Returns false, and does nothing, if that would overwrite what someone has put there since.
    fn take_back(&mut self, index: usize) -> io::Result<bool> {
        (self.hook)()?;
        let (dir, step) = (&self.tree.dir, &self.record.steps[index]);
        let (path, backup) = (&step.path[..], self.backup(index)?.unwrap_or_default());
        let is_free = self.tree.reach().allows(path)? && !self.exists(path)?;
        match step.action {
            Action::Remove { .. } if is_free => sys::rename_to_new(dir, &backup, path)?,
            Action::Replace { new, .. } if self.holds(path, new)? => {
                sys::rename(dir, &backup, path)?
            }
            Action::Create { new } if self.holds(path, new)? => {
                sys::rename(dir, path, &self.record.temporary(index))?
            }
            Action::Create { .. } => return Ok(!self.exists(path)?),
            Action::Remove { .. } | Action::Replace { .. } => return Ok(false),
            Action::RemoveFolder if is_free => dir.create_dir(os_path(path))?,
            Action::RemoveFolder => {}
            Action::MakeFolder => {
                // It stays if someone has put a file in it.
                let _ = dir.remove_dir(os_path(path));
            }
        }
        Ok(true)
    }

    /// Gives the old file, if there is one, a name under which it is not tidied away.
    fn leave(&mut self, index: usize) -> io::Result<String> {
        let mut note = format!(
            "`{}` has been changed since, and was left as it is",
            shown(&self.record.steps[index].path)
        );
        if let Some(backup) = self.backup(index)? {
            let (folder, name) = path::split(&backup);
            let kept = path::join(
                folder,
                &[b"hunkit-kept-", &name[TEMPORARY_PREFIX.len()..]].concat(),
            );
            (self.hook)()?;
            sys::rename_to_new(&self.tree.dir, &backup, &kept)?;
            note += &format!("; what it held before the write is in `{}`", shown(&kept));
        }
        Ok(note)
    }
}
