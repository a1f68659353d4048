//! A tree at one moment: a commit, and the files that differ from it. With no repository, that is all of them.

use super::git::{self, History};
use crate::agent::blobs::{Blob, Blobs, Name};
use crate::check::policy::Policy;
use crate::patch::Mode;
use crate::plan::Gate;
use crate::text::path;
use crate::tree::disk::os_path;
use crate::tree::{DiskTree, File, GitTree, Kind, Repositories, Tree};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::io;

/// Past these, a file is known by its size and time alone, and so is judged by its path alone.
const LARGEST_COPY: usize = 4 << 20;
const MOST_COPIED_BYTES: usize = 64 << 20;
const MOST_FILES: usize = 200_000;

/// Tools fill these folders. With no repository, nothing else says that they are no part of the project.
pub(super) const CACHES: [&[u8]; 3] = [b"__pycache__", b".pytest_cache", b"node_modules"];

/// What a file held.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Version {
    pub hash: Blob,
    mode: Mode,
    /// A denied file has none.
    pub has_copy: bool,
    /// The commit that it was read from, if not from the disk.
    pub commit: Option<String>,
}

impl Version {
    pub fn are_same(a: Option<&Version>, b: Option<&Version>) -> bool {
        a.map(|version| (&version.hash, version.mode))
            == b.map(|version| (&version.hash, version.mode))
    }

    fn of(file: &File, may_copy: bool, blobs: &Blobs) -> io::Result<Self> {
        let hash = if may_copy {
            blobs.put(file.content())?
        } else {
            Blob::of(file.content())
        };
        Ok(Self {
            hash,
            mode: file.mode,
            has_copy: may_copy,
            commit: None,
        })
    }

    /// A file with no copy stands as one line.
    fn file(&self, blobs: &Blobs) -> io::Result<File> {
        Ok(File::new(
            if self.has_copy {
                blobs.get(&self.hash)?
            } else {
                self.hash.name().into()
            },
            self.mode,
        ))
    }

    /// The files of two versions. A checkout may have CRLF where its commit has LF, and that changes no line.
    pub fn files(versions: [Option<&Version>; 2], blobs: &Blobs) -> io::Result<[Option<File>; 2]> {
        let [before, after] =
            versions.map(|version| version.map(|version| version.file(blobs)).transpose());
        let mut files = [before?, after?];
        if let (Some(side), [Some(before), Some(after)]) = (
            versions
                .iter()
                .position(|version| version.is_some_and(|version| version.commit.is_some())),
            &mut files,
        ) {
            let (committed, other) = if side == 0 {
                (before, after)
            } else {
                (after, before)
            };
            if other.content().contains_str("\r\n") && !crate::text::is_binary(other.content()) {
                *committed = File::new(
                    crate::place::overwritten(other.content(), committed.content()),
                    committed.mode,
                );
            }
        }
        Ok(files)
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Listed {
    /// While this stays the same, the file is not read again.
    stamp: String,
    version: Version,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Snapshot {
    history: Option<History>,
    /// `None` for a file that is gone.
    files: BTreeMap<Name, Option<Listed>>,
}

/// A path, with what it held before and after.
pub(super) type Difference = (Name, Option<Version>, Option<Version>);

/// All that it takes to look at a tree.
pub(super) struct Camera<'c> {
    pub tree: &'c DiskTree,
    pub policy: &'c Policy,
    pub blobs: &'c Blobs,
}

/// `None` for anything but a file or a link.
fn stamp(tree: &DiskTree, path: &[u8]) -> Option<(String, usize)> {
    let found = tree
        .dir
        .symlink_metadata(os_path(path))
        .ok()
        .filter(|found| found.is_file() || found.is_symlink())?;
    // A program can set the time of the last write back, but not that of the last change.
    #[cfg(unix)]
    let time = {
        use cap_std::fs::MetadataExt;
        (found.ctime(), found.ctime_nsec(), found.ino())
    };
    #[cfg(not(unix))]
    let time = found.modified().ok();
    Some((format!("{} {time:?}", found.len()), found.len() as usize))
}

impl Camera<'_> {
    fn walk(&self, folder: &[u8], paths: &mut Vec<Vec<u8>>) -> io::Result<()> {
        let mut folders = vec![folder.to_vec()];
        while let Some(folder) = folders.pop() {
            for name in self
                .tree
                .list(&folder)
                .unwrap_or_default()
                .into_iter()
                .filter(|name| name != b".git")
            {
                let path = path::join(&folder, &name);
                if !matches!(self.tree.kind(&path), Ok(Kind::Folder)) {
                    paths.push(path);
                } else if !CACHES.contains(&&name[..]) || self.policy.names_folder(&path) {
                    folders.push(path);
                }
            }
            if paths.len() > MOST_FILES {
                return Err(io::Error::other(format!(
                    "more than {MOST_FILES} files are outside git"
                )));
            }
        }
        Ok(())
    }

    pub fn take(&self, last: &Snapshot) -> io::Result<Snapshot> {
        let (mut snapshot, mut paths) = (Snapshot::default(), Vec::new());
        match git::status(&self.tree.root, self.policy.hides_files())? {
            None => self.walk(b"", &mut paths)?,
            Some(status) => {
                for ignored in status.ignored {
                    match ignored.strip_suffix(b"/") {
                        Some(folder) if self.policy.names_folder(folder) => {
                            self.walk(folder, &mut paths)?
                        }
                        Some(_) => {}
                        None => paths.push(ignored),
                    }
                }
                paths.retain(|path| self.policy.denies(path));
                // A folder here is another repository.
                paths.extend(
                    status
                        .changed
                        .into_iter()
                        .filter(|path| !path.ends_with(b"/")),
                );
                snapshot.history = Some(status.history);
            }
        }
        let mut copied = 0;
        for path in paths {
            let name = Name::from(&path[..]);
            let listed = stamp(self.tree, &path).map(|(stamp, size)| {
                copied += if size <= LARGEST_COPY { size } else { 0 };
                let known = last
                    .files
                    .get(&name)
                    .and_then(Option::as_ref)
                    .filter(|known| known.stamp == stamp);
                known.map_or_else(
                    || self.read(&path, stamp, copied <= MOST_COPIED_BYTES),
                    |known| Ok(known.clone()),
                )
            });
            snapshot.files.insert(name, listed.transpose()?);
        }
        Ok(snapshot)
    }

    fn read(&self, path: &[u8], stamp: String, has_room: bool) -> io::Result<Listed> {
        let version = match self.tree.read(path, LARGEST_COPY) {
            Ok(Some(file)) => Version::of(
                &file,
                has_room && self.policy.out_of_bounds(path).is_none(),
                self.blobs,
            )?,
            _ => Version::of(&File::new(stamp.clone(), Mode::File), false, self.blobs)?,
        };
        Ok(Listed { stamp, version })
    }

    fn commit(&self, snapshot: &Snapshot) -> io::Result<Option<(String, GitTree)>> {
        let head = snapshot
            .history
            .as_ref()
            .and_then(|history| history.head.clone());
        head.map(|head| {
            Ok((
                head.clone(),
                Repositories::default().revision(&self.tree.root, &head)?,
            ))
        })
        .transpose()
    }

    fn version(
        &self,
        snapshot: &Snapshot,
        commit: Option<&(String, GitTree)>,
        path: &Name,
    ) -> io::Result<Option<Version>> {
        if let Some(listed) = snapshot.files.get(path) {
            return Ok(listed.as_ref().map(|listed| listed.version.clone()));
        }
        let Some((id, files)) = commit else {
            return Ok(None);
        };
        let (file, may_copy) = match files.read(&path.0, LARGEST_COPY) {
            Ok(Some(file)) => (file, self.policy.out_of_bounds(&path.0).is_none()),
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                (File::new(id.clone(), Mode::File), false)
            }
            Err(error) if error.kind() != io::ErrorKind::IsADirectory => return Err(error),
            _ => return Ok(None),
        };
        Ok(Some(Version {
            commit: Some(id.clone()),
            ..Version::of(&file, may_copy, self.blobs)?
        }))
    }

    /// What each of these paths holds in a snapshot.
    pub fn versions(
        &self,
        snapshot: &Snapshot,
        paths: &BTreeSet<Name>,
    ) -> io::Result<Vec<Option<Version>>> {
        let needs_commit = paths.iter().any(|path| !snapshot.files.contains_key(path));
        let commit = if needs_commit {
            self.commit(snapshot)?
        } else {
            None
        };
        paths
            .iter()
            .map(|path| self.version(snapshot, commit.as_ref(), path))
            .collect()
    }

    pub fn differences(&self, old: &Snapshot, new: &Snapshot) -> io::Result<Vec<Difference>> {
        fn stamp_in<'s>(snapshot: &'s Snapshot, path: &Name) -> Option<Option<&'s str>> {
            snapshot
                .files
                .get(path)
                .map(|listed| listed.as_ref().map(|listed| &*listed.stamp))
        }
        // A file that is on the disk and that no commit has, is listed unless it is ignored. To ignore it is not to delete it.
        let is_now_ignored = |path: &Name| {
            !new.files.contains_key(path)
                && stamp_in(old, path).flatten().is_some_and(|known| {
                    stamp(self.tree, &path.0).is_some_and(|now| now.0 == known)
                })
        };
        let listed = old.files.keys().chain(new.files.keys());
        let mut paths: BTreeSet<_> = listed
            .filter(|path| stamp_in(old, path) != stamp_in(new, path) && !is_now_ignored(path))
            .cloned()
            .collect();
        if let Some((earlier, now)) = old.history.as_ref().zip(new.history.as_ref()) {
            paths.extend(
                git::newly_committed(&self.tree.root, earlier, now)?
                    .iter()
                    .map(|path| Name::from(&path[..])),
            );
        }
        let versions = self
            .versions(old, &paths)?
            .into_iter()
            .zip(self.versions(new, &paths)?);
        let all = paths
            .into_iter()
            .zip(versions)
            .map(|(path, (before, after))| (path, before, after));
        Ok(all
            .filter(|(_, before, after)| !Version::are_same(before.as_ref(), after.as_ref()))
            .collect())
    }
}

impl Snapshot {
    pub fn blobs(&self) -> impl Iterator<Item = &Blob> {
        self.files
            .values()
            .flatten()
            .map(|listed| &listed.version.hash)
    }
}
