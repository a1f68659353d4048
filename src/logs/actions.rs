//! Replays what shell commands did to files.

use super::copies;
use super::replay::Replay;
use crate::plan::Resolver;
use crate::reply::action::{Action, Effect, Target};
use crate::reply::raw::Read;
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
            (
                _,
                Effect::Write(_)
                | Effect::Append(_)
                | Effect::Remove
                | Effect::MoveTo(_)
                | Effect::CopyTo(_)
                | Effect::Revert
                | Effect::Unknown,
            ) => {
                for target in action
                    .changed()
                    .into_iter()
                    .filter(|target| !target.is_log_file())
                {
                    match target.text().map(|text| self.within_root(text)) {
                        Some(Some(path))
                            if matches!(target, Target::Path(_)) && !path.is_empty() =>
                        {
                            self.unshown(action, Some(&path))
                        }
                        Some(None) => {}
                        Some(Some(_)) | None => self.unshown(action, None),
                    }
                }
                Ok(())
            }
        }
    }

    /// The path in the project, which is empty for the root itself.
    fn within_root(&mut self, written: &[u8]) -> Option<Vec<u8>> {
        let below = self
            .paths
            .inside(&path::join(written, b"name"), &self.files.now)?;
        Some(path::split(&below).0.into())
    }

    fn unshown(&mut self, action: &Action, path: Option<&[u8]>) {
        if path.is_none_or(self.settings.keeps) {
            let what = if path.is_some() { "the file" } else { "files" };
            self.changed_outside(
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
        let Some(path) = self.within_root(written).and_then(|path| self.admit(&path)) else {
            return Ok(());
        };
        if appends && !self.is_shown(&path) {
            self.unshown(action, Some(&path));
            return Ok(());
        }
        let old = self.files.read(&path)?.filter(|_| appends);
        self.failures.retain(|failed, _| appends || *failed != path);
        self.overwrite(
            &path,
            [old.as_ref().map_or(&[][..], |old| old.content()), text].concat(),
        )
    }

    fn remove(&mut self, action: &Action, written: &[u8]) -> Read {
        let Some(top) = self.within_root(written) else {
            return Ok(());
        };
        if !self.is_shown(&top) {
            self.unshown(action, Some(&top));
        }
        for path in self.within(&top)? {
            if let Some(path) = self.admit(&path).filter(|path| self.is_shown(path)) {
                self.failures.remove(&path);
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
            let file = self.files.read(&path)?;
            if moves {
                self.files.write(&path, None)?;
            }
            if let Some(path) = new_path {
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
