//! Replays what shell commands did to files.

use super::copies;
use super::replay::Replay;
use crate::plan::Resolver;
use crate::reply::action::{Action, Effect, Target};
use crate::reply::raw::Read;
use crate::reply::scripts;
use crate::report::Evidence;
use crate::text::path;
use crate::tree::{Kind, Replacement, Tree};
use bstr::ByteSlice;

/// No more files of one folder are moved or removed.
const MOST_IN_FOLDER: usize = 100_000;

impl Replay<'_> {
    pub fn act(&mut self, action: &Action) -> Read {
        match (&action.target, &action.effect) {
            // A saved patch is an edit only once it is applied.
            (_, Effect::Write(text)) if crate::reply::looks::is_patch(text) => Ok(()),
            (Target::Path(path), Effect::Write(text)) if action.is_certain => {
                self.write(action, path, text, false)
            }
            (Target::Path(path), Effect::Append(text)) if action.is_certain => {
                self.write(action, path, text, true)
            }
            (Target::Path(path), Effect::Remove) if action.is_certain => self.remove(action, path),
            (Target::Path(from), Effect::MoveTo(Target::Path(to))) if action.is_certain => {
                self.copy(action, from, to, true)
            }
            (Target::Path(from), Effect::CopyTo(Target::Path(to))) if action.is_certain => {
                self.copy(action, from, to, false)
            }
            (Target::Path(path), Effect::Revert) => self
                .within_root(path)
                .map_or(Ok(()), |top| self.revert(action, &top)),
            (Target::Path(folder), Effect::Git(step)) => self
                .within_root(folder)
                .map_or(Ok(()), |_| self.by_git(action, *step)),
            (Target::Path(script), Effect::Run { folder }) => {
                self.run_script(action, script, folder)
            }
            (
                _,
                Effect::Write(_)
                | Effect::Append(_)
                | Effect::Remove
                | Effect::MoveTo(_)
                | Effect::CopyTo(_)
                | Effect::Revert
                | Effect::Git(_)
                | Effect::Run { .. }
                | Effect::Unknown,
            ) => {
                let targets = action
                    .changed()
                    .into_iter()
                    .filter(|target| !target.is_log_file());
                targets
                    .into_iter()
                    .try_for_each(|target| self.touch(action, target))
            }
        }
    }

    /// The command has changed whatever `target` names, in a way that cannot be followed.
    fn touch(&mut self, action: &Action, target: &Target) -> Read {
        let Some(text) = target.text() else {
            self.unshown(action, None);
            return Ok(());
        };
        let Some(path) = self.within_root(text) else {
            return Ok(());
        };
        let pattern = globset::Glob::new(&path.to_str_lossy())
            .ok()
            .filter(|_| matches!(target, Target::Glob(_)));
        let fixed = &path[..path
            .find_byteset(b"*?[{")
            .filter(|_| pattern.is_some())
            .map_or(path.len(), |at| path::split(&path[..=at]).0.len())];
        let mut files = self.within(fixed)?;
        if let Some(pattern) = pattern.map(|pattern| pattern.compile_matcher()) {
            let fits = |file: &[u8]| {
                path::ancestors(file)
                    .chain([file])
                    .any(|part| pattern.is_match(&*part.to_str_lossy()))
            };
            files.retain(|file| fits(file));
        }
        // Removing what is not there changes nothing.
        let is_idle =
            self.files.has_tree && matches!(action.effect, Effect::Remove | Effect::Revert);
        if files.is_empty() && !is_idle {
            self.unshown(
                action,
                Some(&path[..])
                    .filter(|path| !path.is_empty() && matches!(target, Target::Path(_))),
            );
        }
        files
            .iter()
            .for_each(|file| self.unshown(action, Some(file)));
        Ok(())
    }

    /// Only a script that the session wrote is read. The project's own are tests, builds and formatters.
    fn run_script(&mut self, action: &Action, written: &[u8], folder: &Target) -> Read {
        let normal = path::normalize(written).unwrap_or_default();
        let paths = match self.within_root(written) {
            Some(path) => self.files.now.written(&path).map(|file| {
                scripts::written_paths(file.content())
                    .into_iter()
                    .map(Vec::from)
                    .collect()
            }),
            None => self.scripts_outside.get(&*normal).cloned(),
        };
        let within = |path: Vec<u8>| {
            folder.text().map_or(Target::Unknown, |folder| {
                Target::Path(path::join(folder, &path))
            })
        };
        paths
            .unwrap_or_default()
            .into_iter()
            .map(within)
            .filter(|target| !target.is_log_file())
            .try_for_each(|target| self.touch(action, &target))
    }

    /// Keeps the paths that a script outside the project would write.
    pub fn note_script(&mut self, written: &[u8], text: &[u8]) {
        let paths: Vec<_> = scripts::written_paths(text)
            .into_iter()
            .map(Vec::from)
            .collect();
        if !paths.is_empty() && self.within_root(written).is_none() {
            self.scripts_outside
                .insert(path::normalize(written).unwrap_or_default().into(), paths);
        }
    }

    /// The path in the project, which is empty for the root itself.
    fn within_root(&mut self, written: &[u8]) -> Option<Vec<u8>> {
        let below = self
            .paths
            .inside(&path::join(written, b"name"), &self.files.now)?;
        Some(path::split(&below).0.into())
    }

    pub fn unshown(&mut self, action: &Action, path: Option<&[u8]>) {
        if path.is_none_or(self.settings.keeps) {
            let what = if path.is_some() { "the file" } else { "files" };
            self.lose_track(
                path,
                format!(
                    "the command `{}` changed {what}, and the log does not show how",
                    action.command
                ),
            );
        }
    }

    /// Whether all of a file's content is known.
    fn is_shown(&self, path: &[u8]) -> bool {
        let is_whole = |first: &crate::tree::File| {
            self.files.has_tree || !copies::has_unseen_lines(first.content())
        };
        self.files.is_known(path) && self.files.first(path).is_none_or(is_whole)
    }

    fn is_folder(&self, path: &[u8]) -> bool {
        path.is_empty() || matches!(self.files.now.kind(path), Ok(Kind::Folder))
    }

    /// The file at `path`, or all files in the folder there.
    fn within(&self, path: &[u8]) -> Read<Vec<Vec<u8>>> {
        if self.is_folder(path) {
            return self.files.guarded().walk(path, MOST_IN_FOLDER, false);
        }
        Ok(self
            .files
            .read(path)?
            .map(|_| path.to_vec())
            .into_iter()
            .collect())
    }

    fn write(&mut self, action: &Action, written: &[u8], text: &[u8], appends: bool) -> Read {
        self.note_script(written, text);
        let Some(path) = self.within_root(written).and_then(|path| self.admit(&path)) else {
            return Ok(());
        };
        if appends && !self.is_shown(&path) {
            self.unshown(action, Some(&path));
            return Ok(());
        }
        let old = self.files.read(&path)?.filter(|_| appends);
        if appends {
            self.evidence.insert(path.clone(), Evidence::Replayed);
        } else {
            self.settle(&path, Evidence::Replayed);
        }
        self.overwrite(
            &path,
            [old.as_ref().map_or(&[][..], |old| old.content()), text].concat(),
        )
    }

    fn remove(&mut self, action: &Action, written: &[u8]) -> Read {
        let Some(top) = self.within_root(written) else {
            return Ok(());
        };
        // Without the files, only one that the session has made is known to leave no trace.
        if self.files.has_tree {
            let is_gone = |path: &Vec<u8>| *path == top || path::below(path, &top).is_some();
            self.incomplete
                .retain(|path, _| !path.as_ref().is_some_and(is_gone));
        } else if !self.is_shown(&top) && !self.is_folder(&top) {
            self.unshown(action, Some(&top));
        }
        for path in self.within(&top)? {
            if let Some(path) = self.admit(&path).filter(|path| self.is_shown(path)) {
                self.settle(&path, Evidence::Replayed);
                self.files.write(&path, None)?;
            }
        }
        Ok(())
    }

    fn copy(&mut self, action: &Action, from: &[u8], to: &[u8], moves: bool) -> Read {
        let name = path::split(from.trim_end_with(|last| last == '/')).1;
        let to = self.within_root(to).map(|to| {
            if self.is_folder(&to) {
                path::join(&to, name)
            } else {
                to
            }
        });
        let mut source = self.within_root(from);
        // `cp` reads what a link points to.
        if let Some(link) = source
            .as_mut()
            .filter(|path| !moves && matches!(self.files.now.kind(path), Ok(Kind::Link)))
        {
            [_, *link] = Resolver::new(Some(&self.files.now), None).spellings(link);
        }
        let paths = source
            .as_ref()
            .filter(|_| moves || to.is_some())
            .map_or(Ok(Vec::new()), |source| self.within(source))?;
        if let Some(to) = to.as_ref().filter(|_| paths.is_empty()) {
            self.unshown(action, Some(to));
        }
        for path in paths {
            let Some(path) = self.admit(&path) else {
                continue;
            };
            let below = &path[source.as_ref().map_or(0, Vec::len)..];
            let new_path = to.as_ref().and_then(|to| self.admit(&[to, below].concat()));
            if !self.is_shown(&path) {
                self.unshown(action, Some(&path));
                continue;
            }
            let (file, gap) = (
                self.files.read(&path)?,
                self.incomplete.get(&Some(path.clone())).cloned(),
            );
            if moves {
                self.settle(&path, Evidence::Replayed);
                self.files.write(&path, None)?;
            }
            if let Some(path) = new_path {
                self.settle(&path, Evidence::Replayed);
                self.incomplete
                    .extend(gap.map(|why| (Some(path.clone()), why)));
                self.files.replace(&[Replacement {
                    before: self.files.read(&path)?,
                    path: path.into(),
                    after: file,
                }]);
            }
        }
        Ok(())
    }
}
