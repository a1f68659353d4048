//! Follows the commands that put files back: `git checkout`, `git stash`, and hunkit's own `undo`.

use super::files::Versions;
use super::replay::Replay;
use crate::reply::action::{Action, Git};
use crate::reply::raw::Read;
use crate::report::Evidence;
use crate::text::path;
use crate::tree::Replacement;
use std::collections::BTreeSet;

impl Replay<'_> {
    fn touched(&self) -> Vec<Vec<u8>> {
        let paths = self
            .files
            .changed()
            .into_iter()
            .chain(self.unplaced.keys().cloned())
            .chain(self.incomplete.keys().flatten().cloned());
        Vec::from_iter(BTreeSet::from_iter(paths))
    }

    /// git knows nothing of a file that the session made, and leaves it.
    fn is_new(&self, path: &[u8]) -> bool {
        self.files.was_missing(path) && !self.git.recorded.contains(path)
    }

    /// Puts back the files at or below `top`.
    pub fn revert(&mut self, action: &Action, top: &[u8]) -> Read {
        for path in self
            .touched()
            .into_iter()
            .filter(|path| top.is_empty() || path == top || path::below(path, top).is_some())
        {
            if self.is_new(&path) {
                continue;
            } else if self.git.recorded.contains(&path) || !action.is_certain {
                self.unshown(action, Some(&path));
            } else {
                self.files.put_back(&path)?;
                self.unplaced.remove(&path);
                self.settle(&path, Evidence::Replayed);
            }
        }
        Ok(())
    }

    pub fn by_git(&mut self, action: &Action, step: Git) -> Read {
        match step {
            Git::Record => self.git.recorded.extend(self.touched()),
            Git::Switch => self
                .git
                .recorded
                .clone()
                .iter()
                .for_each(|path| self.unshown(action, Some(path))),
            Git::Reset => self.revert(action, b"")?,
            Git::Stash { takes_new_files } => {
                let (mut undone, mut unsure) = (Vec::new(), Vec::new());
                for path in self.touched() {
                    let is_left = (self.is_new(&path) && !takes_new_files)
                        || self.incomplete.contains_key(&Some(path.clone()));
                    if is_left {
                        continue;
                    } else if self.git.recorded.contains(&path)
                        || self.unplaced.contains_key(&path)
                        || !action.is_certain
                    {
                        self.unshown(action, Some(&path));
                        unsure.push(path);
                    } else {
                        undone.extend(self.files.put_back(&path)?);
                    }
                }
                self.git.stashes.push((undone, unsure));
            }
            Git::Unstash => {
                let Some((undone, unsure)) = self.git.stashes.pop() else {
                    self.unshown(action, None);
                    return Ok(());
                };
                unsure
                    .into_iter()
                    .filter(|_| action.is_certain)
                    .for_each(|path| _ = self.incomplete.remove(&Some(path)));
                for path in self.take_back(undone, action.is_certain)? {
                    self.unshown(action, Some(&path));
                }
            }
        }
        Ok(())
    }

    /// Undoes replacements. Returns the paths that have changed since, and are left as they are.
    fn take_back(&mut self, made: Vec<Replacement>, is_certain: bool) -> Read<Vec<Vec<u8>>> {
        let mut changed = Vec::new();
        for Replacement {
            path,
            before,
            after,
        } in made
        {
            if is_certain && Replacement::are_same(self.files.read(&path)?.as_ref(), after.as_ref())
            {
                self.files.replace(&[Replacement {
                    path,
                    before: after,
                    after: before,
                }]);
            } else {
                changed.push(path.to_vec());
            }
        }
        Ok(changed)
    }

    /// Keeps what a call to hunkit's own tools did, given the files before it.
    pub fn keep_for_undo(&mut self, before: &Versions) {
        const MOST_STEPS: usize = 100;
        let made = |(path, before): (&path::SharedPath, &Option<_>)| Replacement {
            path: path.clone(),
            before: before.clone(),
            after: self.files.now.written(path).cloned(),
        };
        let step: Vec<_> = before.iter().map(made).collect();
        self.undo_steps.extend((!step.is_empty()).then_some(step));
        self.undo_steps
            .drain(..self.undo_steps.len().saturating_sub(MOST_STEPS));
    }

    pub fn undo(&mut self, path: Option<&[u8]>) -> Read {
        let at = self
            .undo_steps
            .iter()
            .rposition(|step| path.is_none_or(|path| step.iter().any(|each| *each.path == *path)));
        let why = "`undo` changed the file, and the log does not show how";
        match at.map(|at| self.undo_steps.remove(at)) {
            Some(step) => self
                .take_back(step, true)?
                .iter()
                .for_each(|path| self.lose_track(Some(path), why)),
            None => self.lose_track(path, why),
        }
        Ok(())
    }
}
