//! Writes a plan to disk, all of it or none.
//!
//! The steps are worked out and put in a journal, every new file is staged under a temporary name, and the old files are
//! checked to be as they were read. Only then is anything renamed. Old files are kept until the last step has
//! succeeded. A failure is undone by the same code as a kill.

use super::journal::{self, Action, Fingerprint, Journal, Marker, Phase};
use super::{DiskTree, Written, failed, os_path, steps, sys};
use crate::patch::Mode;
use crate::text::path::{self, JOURNAL_NAME};
use crate::tree::{File, Kind, Replacement, Tree};
use foldhash::HashSet;
use std::io;

#[derive(Clone, Copy)]
pub(crate) struct Manner {
    pub syncs: bool,
    pub prunes_folders: bool,
}

/// Called before every change to the disk, so that tests can fail or stop at any one of them.
pub(super) type Hook<'h> = &'h mut dyn FnMut() -> io::Result<()>;

/// A write that is under way, or was.
pub(super) struct Transaction<'t> {
    pub tree: &'t DiskTree,
    pub journal: Journal,
    pub phase: Phase,
    pub marker: Option<Marker>,
    pub hook: Hook<'t>,
    /// Whether an old file may wait under its spare name. None does where files can be exchanged.
    pub may_have_spares: bool,
}

/// The caller must hold the lock.
pub(crate) fn replace(
    tree: &DiskTree,
    replacements: &[Replacement],
    manner: Manner,
) -> Written<()> {
    replace_with(tree, replacements, manner, &mut || Ok(()))
}

pub(super) fn replace_with(
    tree: &DiskTree,
    replacements: &[Replacement],
    manner: Manner,
    hook: Hook<'_>,
) -> Written<()> {
    // One rename is all or nothing by itself, unless a flush can still fail after it.
    let is_one_file = replacements.len() <= 1 && !manner.syncs;
    let fingerprint: fn(&File) -> _ = if is_one_file {
        |_| Fingerprint::UNKNOWN
    } else {
        Fingerprint::of
    };
    let (steps, files): (Vec<_>, Vec<_>) = steps::between(tree, replacements, fingerprint)?
        .into_iter()
        .unzip();
    let mut transaction = Transaction {
        tree,
        journal: Journal::new(steps, manner.prunes_folders, is_one_file),
        phase: Phase::Staging,
        marker: None,
        hook,
        may_have_spares: false,
    };
    let begun = if is_one_file {
        Ok(())
    } else {
        transaction.begin(manner.syncs)
    };
    match begun.and_then(|()| transaction.run(replacements, &files, manner.syncs)) {
        Ok(()) => {
            // The new tree is whole by now, so a failure to tidy up is no reason to undo it.
            let _ = transaction.tidy();
            Ok(())
        }
        Err(mut problem) => {
            match transaction.roll_back() {
                Ok(left) => left
                    .iter()
                    .for_each(|note| problem.message += &format!("; {note}")),
                Err(error) => {
                    problem.message += &format!(
                        "; undoing the write failed too ({error}), so run `hunkit recover`"
                    )
                }
            }
            Err(problem)
        }
    }
}

impl Transaction<'_> {
    fn begin(&mut self, syncs: bool) -> Written<()> {
        let failed = failed(JOURNAL_NAME.as_bytes());
        (self.hook)().map_err(&failed)?;
        let marker = match Marker::create(self.tree, syncs) {
            Ok(marker) => self.marker.insert(marker),
            // The files' own folders may be writable where the root is not.
            Err(error) if sys::is_read_only(&error) => return Ok(()),
            Err(error) => return Err(failed(error)),
        };
        (self.hook)()
            .and_then(|()| marker.begin(self.tree, &mut self.journal))
            .map_err(failed)
    }

    pub fn enter(&mut self, phase: Phase) -> io::Result<()> {
        if let Some(marker) = &mut self.marker {
            (self.hook)()?;
            marker.mark(phase)?;
        }
        self.phase = phase;
        Ok(())
    }

    fn run(
        &mut self,
        replacements: &[Replacement],
        files: &[Option<&File>],
        syncs: bool,
    ) -> Written<()> {
        for (index, file) in files.iter().enumerate() {
            if let Some(file) = file {
                let staged = self.stage(index, file, syncs);
                staged.map_err(failed(&self.journal.steps[index].path))?;
            }
        }
        self.pass_on(Phase::Swapping, syncs, |tree| {
            steps::verify(tree, replacements)
        })?;
        for index in 0..files.len() {
            let taken = self.take(index);
            taken.map_err(failed(&self.journal.steps[index].path))?;
        }
        self.pass_on(Phase::Finished, syncs, |_| Ok(()))
    }

    /// Enters the next phase once all that was done in this one is on the disk, and `check` holds.
    fn pass_on(
        &mut self,
        next: Phase,
        syncs: bool,
        check: impl Fn(&DiskTree) -> Written<()>,
    ) -> Written<()> {
        let failed = failed(JOURNAL_NAME.as_bytes());
        if syncs {
            self.sync_folders().map_err(&failed)?;
        }
        check(self.tree)?;
        self.enter(next).map_err(failed)
    }

    pub fn sync_folders(&mut self) -> io::Result<()> {
        let above = self
            .journal
            .steps
            .iter()
            .flat_map(|step| path::ancestors(&step.path));
        let folders: HashSet<&[u8]> = above.chain([&b""[..]]).collect();
        (self.hook)()?;
        folders
            .into_iter()
            .try_for_each(|folder| sys::sync_folder(self.tree, folder))
    }

    fn stage(&mut self, index: usize, file: &File, syncs: bool) -> io::Result<()> {
        let (dir, temporary) = (&self.tree.dir, self.journal.temporary(index));
        (self.hook)()?;
        if file.mode == Mode::Symlink {
            return sys::link(dir, &file.content, &temporary);
        }
        let handle = sys::create(dir, &temporary, file)?;
        (self.hook)()?;
        sys::fill(handle, file, syncs)
    }

    pub fn take(&mut self, index: usize) -> io::Result<()> {
        let (dir, temporary) = (&self.tree.dir, self.journal.temporary(index));
        let step = &self.journal.steps[index];
        let path = &step.path[..];
        (self.hook)()?;
        match step.action {
            Action::Remove { .. } => sys::rename(dir, path, &temporary),
            Action::RemoveFolder => dir.remove_dir(os_path(path)),
            Action::MakeFolder => match dir.create_dir(os_path(path)) {
                // An earlier step may have made it under another spelling.
                Err(_) if self.tree.kind(path)? == Kind::Folder => Ok(()),
                made => made,
            },
            Action::Create { .. } => sys::rename_to_new(dir, &temporary, path),
            Action::Replace { old, new } => {
                // Of two files with the same content, nothing would show afterwards which is which.
                let can_tell_apart = old != new || old == Fingerprint::UNKNOWN;
                if can_tell_apart && sys::exchange(dir, &temporary, path)? {
                    return Ok(());
                }
                self.may_have_spares = true;
                sys::duplicate(dir, path, &self.journal.spare(index))?;
                (self.hook)()?;
                sys::rename(dir, &temporary, path)
            }
        }
    }

    /// Removes the temporary files and then the journal, once the tree is wholly old or wholly new.
    pub fn tidy(&mut self) -> io::Result<()> {
        let (tree, journal) = (self.tree, &self.journal);
        let mut reach = tree.reach();
        for (index, step) in journal.steps.iter().enumerate() {
            let temporary = journal.temporary(index);
            if matches!(step.action, Action::MakeFolder | Action::RemoveFolder)
                || !reach.allows(&temporary)?
            {
                continue;
            }
            (self.hook)()?;
            sys::remove_if_there(&tree.dir, &temporary)?;
            if self.may_have_spares && matches!(step.action, Action::Replace { .. }) {
                sys::remove_if_there(&tree.dir, &journal.spare(index))?;
            }
        }
        if self.phase == Phase::Finished && journal.prunes_folders {
            for step in &journal.steps {
                if matches!(step.action, Action::Remove { .. }) {
                    reach.prune_above(&step.path)?;
                }
            }
        }
        if self.marker.take().is_some() {
            (self.hook)()?;
            journal::remove(tree)?;
        }
        Ok(())
    }
}
