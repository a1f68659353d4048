//! Replays what shell commands did to files.

use super::copies;
use super::files::Files;
use super::replay::Replay;
use crate::reply::finding::FileCommand;
use crate::reply::raw::Read;
use crate::text::path;
use crate::tree::{Kind, Tree};
use bstr::ByteSlice;

/// No more files of one folder are moved or removed.
const MOST_IN_FOLDER: usize = 100_000;

impl Replay<'_> {
    /// The file at `path`, or all files in the folder there.
    fn within(&self, path: &[u8]) -> Read<Vec<Vec<u8>>> {
        if matches!(self.files.now.kind(path), Ok(Kind::Folder)) {
            return Ok(self
                .files
                .now
                .walk(path, MOST_IN_FOLDER, false)
                .unwrap_or_default());
        }
        Ok(self
            .files
            .read(path)?
            .map(|_| path.to_vec())
            .into_iter()
            .collect())
    }

    pub fn command(&mut self, command: FileCommand) -> Read {
        const UNSHOWN: &str = "a shell command changed the file, and the log does not show it";
        let (FileCommand::Write { path, .. }
        | FileCommand::Copy { to: path, .. }
        | FileCommand::Remove(path)
        | FileCommand::Change(path)) = &command;
        let is_root = matches!(&command, FileCommand::Copy { to, .. } if self.paths.inside(&path::join(to, b"x"), &self.files.now).is_some_and(|x| x == b"x"));
        let target = if is_root {
            Some(Vec::new())
        } else {
            self.paths.inside(path, &self.files.now)
        };
        let is_shown = |files: &Files<'_>, path: &[u8]| {
            files.is_known(path)
                && files.first(path).is_none_or(|first| {
                    files.has_tree || !copies::has_unseen_lines(first.content())
                })
        };
        match (command, target) {
            (FileCommand::Copy { from, moves, .. }, to) => {
                let source = self.paths.inside(&from, &self.files.now);
                let is_into_folder = |to: &Vec<u8>| {
                    to.is_empty() || matches!(self.files.now.kind(to), Ok(Kind::Folder))
                };
                let to = to.map(|to| {
                    if is_into_folder(&to) {
                        path::join(&to, path::split(from.trim_end_with(|last| last == '/')).1)
                    } else {
                        to
                    }
                });
                let paths = source
                    .as_ref()
                    .map_or(Ok(Vec::new()), |source| self.within(source))?;
                if let Some(to) = to.as_ref().filter(|_| paths.is_empty()) {
                    self.changed_outside(Some(to), UNSHOWN);
                }
                for path in paths {
                    let Some(path) = self.admit(&path) else {
                        continue;
                    };
                    let new_path = to.as_ref().and_then(|to| {
                        self.admit(&[to, &path[source.as_ref().map_or(0, Vec::len)..]].concat())
                    });
                    if !is_shown(&self.files, &path) {
                        self.changed_outside(Some(&path), UNSHOWN);
                        continue;
                    }
                    let file = self.files.read(&path)?;
                    if moves {
                        self.files.write(&path, None)?;
                    }
                    if let Some(new_path) = new_path {
                        self.files.replace(&[crate::tree::Replacement {
                            before: self.files.read(&new_path)?,
                            path: new_path.into(),
                            after: file,
                        }]);
                    }
                }
            }
            (_, None) => {}
            (
                FileCommand::Write {
                    content, appends, ..
                },
                Some(path),
            ) => {
                let Some(path) = self.admit(&path) else {
                    return Ok(());
                };
                if appends && !is_shown(&self.files, &path) {
                    self.changed_outside(Some(&path), UNSHOWN);
                    return Ok(());
                }
                let old = self
                    .files
                    .read(&path)?
                    .filter(|_| appends)
                    .map(|file| file.content().to_vec());
                self.failures.retain(|failed, _| appends || *failed != path);
                self.files
                    .write(&path, Some([old.unwrap_or_default(), content].concat()))?;
            }
            (FileCommand::Remove(_), Some(path)) => {
                if !is_shown(&self.files, &path) {
                    self.changed_outside(Some(&path), "a shell command removed the path, and the log does not show what was there");
                }
                for path in self.within(&path)? {
                    if let Some(path) = self.admit(&path).filter(|path| is_shown(&self.files, path))
                    {
                        self.failures.remove(&path);
                        self.files.write(&path, None)?;
                    }
                }
            }
            (FileCommand::Change(_), Some(path)) if (self.settings.keeps)(&path) => {
                self.changed_outside(Some(&path), UNSHOWN)
            }
            (FileCommand::Change(_), _) => {}
        }
        Ok(())
    }
}
