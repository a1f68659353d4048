//! The files of a git commit, read with no checkout.

pub(super) mod process;

use super::{File, Kind, Tree};
use crate::patch::Mode;
use crate::text::{hex, path, shown};
use bstr::ByteSlice;
use process::{Object, Store};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Each repository in use has a process, so only the last few stay open.
const MOST_OPEN: usize = 8;

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn not_found(what: String) -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, what)
}

/// Opens commits of git repositories, bare or not. It needs the `git` program, and never fetches.
///
/// Keep one for many patches: each repository is read by one process that stays running.
#[derive(Debug, Default)]
pub struct Repositories {
    open: Mutex<Vec<(PathBuf, Arc<Mutex<Store>>)>>,
}

/// The files of one commit.
#[derive(Debug)]
pub struct GitTree {
    store: Arc<Mutex<Store>>,
    root: Arc<Object>,
    /// The folder on disk that absolute paths may name.
    work_tree: Option<PathBuf>,
}

impl Repositories {
    /// `folder` as it was at `revision`. It may lie anywhere inside its repository.
    pub fn revision(&self, folder: impl AsRef<Path>, revision: &str) -> io::Result<GitTree> {
        let folder = std::path::absolute(folder)?;
        let prefix = process::prefix(&mut process::git(&folder))?;
        let whole = self.commit(&folder, false, revision)?;
        let root = whole.folder(prefix.strip_suffix(b"/").unwrap_or(&prefix))?;
        let root = root
            .ok_or_else(|| not_found(format!("the commit has no folder `{}`", shown(&prefix))))?;
        Ok(GitTree {
            root,
            work_tree: Some(folder),
            ..whole
        })
    }

    /// A commit of the repository `owner/name`, which is at `owner/name` or `owner__name` in `folder`, perhaps with
    /// `.git` after it. The name and the commit may come from untrusted data.
    pub fn named(&self, folder: impl AsRef<Path>, name: &str, commit: &str) -> io::Result<GitTree> {
        let is_plain = |part: &str| {
            let is_allowed = |each: char| each.is_alphanumeric() || "._-+".contains(each);
            part.chars().all(is_allowed) && !part.trim_matches('.').is_empty()
        };
        let quoted = shown(name.as_bytes());
        if !name.split('/').all(is_plain) {
            return Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                format!("`{quoted}` is no name for a repository"),
            ));
        }
        let spellings = [name.to_owned(), name.replace('/', "__")];
        let places = spellings
            .iter()
            .flat_map(|name| [format!("{name}/.git"), name.clone(), format!("{name}.git")]);
        // A linked work tree has a file in the place of the folder.
        let is_repository = |place: &PathBuf| {
            place.join("HEAD").is_file() || (place.ends_with(".git") && place.is_file())
        };
        let found = places
            .map(|place| folder.as_ref().join(place))
            .find(is_repository);
        let mut found =
            found.ok_or_else(|| not_found(format!("there is no repository `{quoted}`")))?;
        if found.ends_with(".git") {
            found.pop();
        }
        self.commit(&found, true, commit)
    }

    fn commit(&self, folder: &Path, is_top: bool, revision: &str) -> io::Result<GitTree> {
        let missing = || {
            not_found(format!(
                "the repository has no commit `{}`",
                shown(revision.as_bytes())
            ))
        };
        if revision.is_empty()
            || revision.len() > 1000
            || revision.starts_with(['-', ':'])
            || revision.contains(char::is_control)
        {
            return Err(missing());
        }
        let store = self.store(&std::path::absolute(folder)?, is_top);
        let name = format!("{revision}^{{tree}}");
        let is_id = revision.len() >= 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
        let root = if is_id {
            lock(&store).folder(&name)?
        } else {
            lock(&store)
                .object(&name, crate::text::limits::CEILING)?
                .map(Arc::new)
        };
        Ok(GitTree {
            root: root.ok_or_else(missing)?,
            store,
            work_tree: None,
        })
    }

    fn store(&self, folder: &Path, is_top: bool) -> Arc<Mutex<Store>> {
        let mut open = lock(&self.open);
        let entry = match open.iter().position(|(other, _)| other == folder) {
            Some(index) => open.remove(index),
            None => (
                folder.into(),
                Arc::new(Mutex::new(Store::new(folder, is_top))),
            ),
        };
        open.truncate(MOST_OPEN - 1);
        open.insert(0, entry);
        open[0].1.clone()
    }
}

struct Entry<'f> {
    mode: &'f [u8],
    name: &'f [u8],
    id: &'f [u8],
}

/// Each entry is its mode, a space, its name, a NUL, and an id as long as the folder's own.
fn entries((own_id, content): &Object) -> impl Iterator<Item = Entry<'_>> {
    let mut rest = &content[..];
    std::iter::from_fn(move || {
        let (label, after) = rest.split_at(rest.find_byte(0)?);
        let (mode, name) = label.split_at(label.iter().position(|&byte| byte == b' ')?);
        let id;
        (id, rest) = after[1..].split_at_checked(own_id.len() / 2)?;
        Some(Entry {
            mode,
            name: &name[1..],
            id,
        })
    })
}

impl Entry<'_> {
    fn kind(&self) -> (Kind, Mode) {
        match self.mode {
            b"40000" | b"040000" => (Kind::Folder, Mode::File),
            b"120000" => (Kind::Link, Mode::Symlink),
            b"160000" => (Kind::Special, Mode::Submodule),
            b"100755" => (Kind::File, Mode::Executable),
            _ => (Kind::File, Mode::File),
        }
    }
}

fn absent_object() -> io::Error {
    io::Error::other("the repository lacks the object, and nothing is fetched")
}

impl GitTree {
    /// The content of a blob of the same repository, by its id, which may be abbreviated.
    pub fn blob(&self, id: &str, limit: usize) -> io::Result<Option<Vec<u8>>> {
        if !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(None);
        }
        Ok(lock(&self.store)
            .object(&format!("{id}^{{blob}}"), limit)?
            .map(|(_, content)| content))
    }

    /// Whether some commit has, or took away, this blob at `path`.
    #[cfg(feature = "cli")]
    pub(crate) fn had_blob(&self, path: &[u8], id: &str) -> io::Result<bool> {
        let mut git = process::git(
            self.work_tree
                .as_deref()
                .ok_or(io::ErrorKind::Unsupported)?,
        );
        git.args([
            "--literal-pathspecs",
            "log",
            "--all",
            "-1",
            "--format=%H",
            "--no-show-signature",
            "--no-renames",
        ]);
        git.arg(format!("--find-object={id}"))
            .arg("--")
            .arg(&*path.to_os_str_lossy());
        Ok(!git.output()?.stdout.is_empty())
    }

    fn folder(&self, path: &[u8]) -> io::Result<Option<Arc<Object>>> {
        let mut folder = self.root.clone();
        for name in path::names(path).filter(|name| !name.is_empty()) {
            let inner =
                entries(&folder).find(|entry| entry.name == name && entry.kind().0 == Kind::Folder);
            let Some(id) = inner.map(|entry| hex(entry.id)) else {
                return Ok(None);
            };
            folder = lock(&self.store).folder(&id)?.ok_or_else(absent_object)?;
        }
        Ok(Some(folder))
    }

    fn entry<T>(&self, path: &[u8], read: impl FnOnce(Entry<'_>) -> T) -> io::Result<Option<T>> {
        let (folder, name) = path::split(path);
        Ok(self
            .folder(folder)?
            .and_then(|folder| entries(&folder).find(|entry| entry.name == name).map(read)))
    }
}

impl Tree for GitTree {
    fn read(&self, path: &[u8], limit: usize) -> io::Result<Option<File>> {
        let Some(((Kind::File | Kind::Link, mode), id)) =
            self.entry(path, |entry| (entry.kind(), hex(entry.id)))?
        else {
            return Ok(None);
        };
        let (_, content) = lock(&self.store)
            .object(&id, limit)?
            .ok_or_else(absent_object)?;
        Ok(Some(File::new(content, mode)))
    }

    fn kind(&self, path: &[u8]) -> io::Result<Kind> {
        Ok(self
            .entry(path, |entry| entry.kind().0)?
            .unwrap_or(Kind::Missing))
    }

    fn list(&self, folder: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        let folder = self.folder(folder)?.ok_or(io::ErrorKind::NotFound)?;
        Ok(entries(&folder).map(|entry| entry.name.to_vec()).collect())
    }

    fn relative(&self, absolute: &[u8]) -> Option<Vec<u8>> {
        super::disk::relative_to(self.work_tree.as_ref()?, absolute)
    }
}
