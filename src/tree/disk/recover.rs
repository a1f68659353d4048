//! Makes a tree whole after a write that failed or was killed.
//!
//! Which steps were taken is read from the disk, so recovery can itself be stopped anywhere and begun again. It goes
//! back to the old tree, unless someone has changed a new file since and the write can still be finished.

use super::journal::{self, Action, Fingerprint, Found, Marker, Phase};
use super::write::{Hook, Transaction};
use super::{DiskTree, Written, os_path, sys};
use crate::report::{Code, Diagnostic};
use crate::text::path::{self, JOURNAL_NAME, TEMPORARY_PREFIX};
use crate::text::{limits::CEILING, plural, shown};
use crate::tree::{Kind, Tree};
use std::io;

/// Whether the user asked for recovery, or it only comes before a write.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Occasion {
    Asked,
    BeforeWrite,
}

/// Says what was done, if anything was. The caller must hold the lock.
pub(crate) fn recover(tree: &DiskTree, occasion: Occasion) -> Written<Vec<Diagnostic>> {
    recover_with(tree, occasion, &mut || Ok(()))
}

pub(super) fn recover_with(
    tree: &DiskTree,
    occasion: Occasion,
    hook: Hook<'_>,
) -> Written<Vec<Diagnostic>> {
    let failed = |error: io::Error| {
        let why = format!("cannot recover from an interrupted write: {error}");
        Diagnostic::new(Code::IoError, why).help("remove the cause, and run `hunkit recover`")
    };
    let recovered = |what: String| Diagnostic::new(Code::Recovered, what);
    let (journal, phase) = match journal::find(tree)? {
        Found::Nothing => return Ok(Vec::new()),
        Found::Beginning => {
            journal::remove(tree).map_err(failed)?;
            return Ok(vec![recovered(
                "an interrupted write had changed nothing yet".into(),
            )]);
        }
        Found::Journal(journal, phase) => (journal, phase),
    };
    if occasion == Occasion::BeforeWrite && !journal.is_at_home(tree) {
        let why = "the journal of an interrupted write is here, but nothing shows that it was made in this tree";
        let help = "if it was, run `hunkit recover`; if it came with a clone or a copy, delete it";
        return Err(Diagnostic::new(Code::InterruptedWrite, why)
            .in_file(JOURNAL_NAME.as_bytes())
            .help(help)
            .into());
    }
    let marker = Some(Marker::reopen(tree).map_err(failed)?);
    let mut transaction = Transaction {
        tree,
        journal,
        phase,
        marker,
        hook,
        may_have_spares: true,
    };
    let lost = transaction.lost_files().map_err(failed)?;
    if !lost.is_empty() && occasion == Occasion::BeforeWrite {
        let why = "an interrupted write cannot be undone, because its temporary files are gone";
        return Err(Diagnostic::new(Code::InterruptedWrite, why).into());
    }
    let left = transaction.settle().map_err(failed)?;
    let steps = transaction.journal.steps.iter();
    let files =
        steps.filter(|step| !matches!(step.action, Action::MakeFolder | Action::RemoveFolder));
    let outcome = match transaction.phase {
        Phase::Finished => "was finished",
        _ if lost.is_empty() && left.is_empty() => "was undone",
        _ => "could be undone only in part",
    };
    let summary = format!(
        "an interrupted write of {} {outcome}",
        plural(files.count(), "file")
    );
    let still_changed = lost.iter().map(|path| {
        let why =
            "the interrupted write changed this file, and the copy of its old content is gone";
        Diagnostic::new(Code::InterruptedWrite, why)
            .in_file(path)
            .help("restore it from version control or a backup")
    });
    Ok(std::iter::once(summary)
        .chain(left)
        .map(recovered)
        .chain(still_changed)
        .collect())
}

impl Transaction<'_> {
    /// Returns a note on each file that had to be left as it is.
    fn settle(&mut self) -> io::Result<Vec<String>> {
        if self.phase == Phase::Swapping && self.is_better_finished()? {
            for index in 0..self.journal.steps.len() {
                let path = &self.journal.steps[index].path;
                if !self.is_taken(index)? && self.tree.reach().allows(path)? {
                    // A step that stopped half way has left a spare.
                    sys::remove_if_there(&self.tree.dir, &self.journal.spare(index))?;
                    self.take(index)?;
                }
            }
            self.sync_folders()?;
            self.enter(Phase::Finished)?;
        }
        self.roll_back()
    }

    /// The files that were changed and cannot be taken back, as after `git clean`. If every step was taken, there is no
    /// need to go back, and the write is marked as finished.
    fn lost_files(&mut self) -> io::Result<Vec<Vec<u8>>> {
        let (mut lost, mut is_all_new) = (Vec::new(), true);
        if !self.phase.is_torn() {
            return Ok(lost);
        }
        for (index, step) in self.journal.steps.iter().enumerate() {
            let (is_new, had_content) = match step.action {
                Action::Replace { old, new } => (self.holds(&step.path, new)?, old != new),
                Action::Create { new } => (self.holds(&step.path, new)?, false),
                Action::Remove { .. } => (
                    matches!(self.kind(&step.path)?, Kind::Missing | Kind::Folder),
                    true,
                ),
                Action::MakeFolder | Action::RemoveFolder => continue,
            };
            is_all_new &= is_new;
            if is_new && had_content && self.backup(index)?.is_none() {
                lost.push(step.path.clone());
            }
        }
        if is_all_new && !lost.is_empty() {
            self.enter(Phase::Finished)?;
            lost.clear();
        }
        Ok(lost)
    }

    /// Whether a step's path is as it was before the write, as after `git reset --hard`.
    fn is_as_before(&self, index: usize) -> io::Result<bool> {
        let step = &self.journal.steps[index];
        match step.action {
            Action::Replace { old, new } => Ok(old != new && self.holds(&step.path, old)?),
            Action::Remove { old } => self.holds(&step.path, old),
            Action::Create { .. } => Ok(!self.exists(&step.path)?),
            Action::MakeFolder | Action::RemoveFolder => Ok(false),
        }
    }

    /// What is at a path. Behind a link there is nothing, so no journal can lead through one.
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
        let (temporary, spare) = (self.journal.temporary(index), self.journal.spare(index));
        Ok(match self.journal.steps[index].action {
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
        let step = &self.journal.steps[index];
        Ok(match step.action {
            Action::Remove { .. } | Action::Replace { .. } => self.backup(index)?.is_some(),
            Action::Create { .. } => !self.exists(&self.journal.temporary(index))?,
            Action::MakeFolder => self.kind(&step.path)? == Kind::Folder,
            Action::RemoveFolder => self.kind(&step.path)? != Kind::Folder,
        })
    }

    /// Whether someone has changed a file that was written, and none that was still to be.
    fn is_better_finished(&self) -> io::Result<bool> {
        let mut is_built_on = false;
        for (index, step) in self.journal.steps.iter().enumerate() {
            let (path, temporary) = (&step.path[..], self.journal.temporary(index));
            let can_be_taken = match (step.action, self.is_taken(index)?) {
                // Whoever put it back does not want the write.
                (_, true) if self.is_as_before(index)? => false,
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
        if self.phase.is_torn() {
            // A full disk may refuse the marks, and must not stand in the way of going back.
            let _ = self.enter(Phase::Undoing);
            for index in (0..self.journal.steps.len()).rev() {
                if self.is_taken(index)? && !self.is_as_before(index)? && !self.take_back(index)? {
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
        let (dir, step) = (&self.tree.dir, &self.journal.steps[index]);
        let (path, backup) = (&step.path[..], self.backup(index)?.unwrap_or_default());
        let is_free = self.tree.reach().allows(path)? && !self.exists(path)?;
        match step.action {
            Action::Remove { .. } if is_free => sys::rename_to_new(dir, &backup, path)?,
            Action::Replace { new, .. } if self.holds(path, new)? => {
                sys::rename(dir, &backup, path)?
            }
            Action::Create { new } if self.holds(path, new)? => {
                sys::rename(dir, path, &self.journal.temporary(index))?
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
            shown(&self.journal.steps[index].path)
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
