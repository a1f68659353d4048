//! The files that a patch is planned against.

pub(crate) mod content;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod disk;
mod file;
#[cfg(not(target_family = "wasm"))]
mod git;
mod layered;
mod memory;

#[cfg(not(target_family = "wasm"))]
pub use disk::DiskTree;
pub use file::File;
pub(crate) use file::{Owner, Replacement, changed_since_read};
#[cfg(feature = "cli")]
pub(crate) use git::process::git as git_command;
#[cfg(not(target_family = "wasm"))]
pub use git::{GitTree, Repositories};
pub use layered::Layered;
pub use memory::MemoryTree;

use crate::report::Diagnostic;
use crate::text::path;
use std::collections::VecDeque;
use std::io;

/// What a tree has at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Nothing.
    Missing,
    /// A folder.
    Folder,
    /// A file, executable or not.
    File,
    /// A symbolic link.
    Link,
    /// A FIFO, socket or device, which is never opened.
    Special,
    /// The tree cannot tell without reading. What lies above a file is then taken for a folder.
    Unknown,
}

/// Files to plan a patch against: a `DiskTree`, a [`MemoryTree`], or a store of your own.
///
/// Only [`read`](Self::read) is required, and it is asked only for the paths that a patch touches. Paths are
/// relative, have `/` between names, and never hold `..`. The last name of a path is never followed.
///
/// ```
/// struct Greeting;
///
/// impl hunkit::Tree for Greeting {
///     fn read(&self, path: &[u8], _limit: usize) -> std::io::Result<Option<hunkit::File>> {
///         Ok((path == b"hello.txt").then(|| hunkit::File::new("hello\n", hunkit::Mode::File)))
///     }
/// }
///
/// let options = hunkit::Options::default();
/// let patch = hunkit::parse(b"--- hello.txt\n+++ hello.txt\n@@ -1 +1 @@\n-hello\n+hi\n", &options);
/// let plan = hunkit::plan(&patch, &Greeting, &options)?;
/// assert_eq!(plan.changes()[0].new_content(), Some(&b"hi\n"[..]));
/// # Ok::<(), hunkit::Refusal>(())
/// ```
pub trait Tree {
    /// The file or link at `path`, if there is one. A file of more than `limit` bytes will be refused, so a tree may
    /// spare itself the reading and fail with [`io::ErrorKind::FileTooLarge`]. For a folder it may fail with
    /// [`io::ErrorKind::IsADirectory`].
    fn read(&self, path: &[u8], limit: usize) -> io::Result<Option<File>>;

    /// What is at `path`. A tree that has links to folders must say.
    fn kind(&self, _path: &[u8]) -> io::Result<Kind> {
        Ok(Kind::Unknown)
    }

    /// The names in a folder; the root is the empty path. [`diff`](crate::diff) needs this and `kind`, and a
    /// refusal uses them to suggest the closest path.
    fn list(&self, _folder: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        Err(io::Error::new(
            io::ErrorKind::Unsupported,
            "this tree cannot list its files",
        ))
    }

    /// An absolute path as one relative to the root, if it lies inside.
    fn relative(&self, _absolute: &[u8]) -> Option<Vec<u8>> {
        None
    }

    /// The error, if a killed write has left the files around `paths` half changed.
    #[doc(hidden)]
    fn unfinished_write(&self, _paths: &mut dyn Iterator<Item = &[u8]>) -> Option<Diagnostic> {
        None
    }

    /// Up to `most` of the entries below `folder` that are not folders, in order.
    #[doc(hidden)]
    fn walk(&self, folder: &[u8], most: usize, with_git: bool) -> io::Result<Vec<Vec<u8>>> {
        let (mut found, mut seen) = (Vec::new(), 0);
        let mut folders = VecDeque::from([folder.to_vec()]);
        while seen < most
            && let Some(folder) = folders.pop_front()
        {
            let names = self.list(&folder)?;
            for name in names
                .iter()
                .filter(|name| with_git || *name != b".git")
                .take(most - seen)
            {
                let path = path::join(&folder, name);
                if self.kind(&path)? == Kind::Folder {
                    folders.push_back(path)
                } else {
                    found.push(path)
                }
                seen += 1;
            }
        }
        found.sort();
        Ok(found)
    }
}

impl<T: Tree + ?Sized> Tree for &T {
    fn read(&self, path: &[u8], limit: usize) -> io::Result<Option<File>> {
        T::read(self, path, limit)
    }

    fn kind(&self, path: &[u8]) -> io::Result<Kind> {
        T::kind(self, path)
    }

    fn list(&self, folder: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        T::list(self, folder)
    }

    fn relative(&self, absolute: &[u8]) -> Option<Vec<u8>> {
        T::relative(self, absolute)
    }

    fn unfinished_write(&self, paths: &mut dyn Iterator<Item = &[u8]>) -> Option<Diagnostic> {
        T::unfinished_write(self, paths)
    }

    fn walk(&self, folder: &[u8], most: usize, with_git: bool) -> io::Result<Vec<Vec<u8>>> {
        T::walk(self, folder, most, with_git)
    }
}

/// Whether two paths that lead to one file are spellings of one name, and not hard links, which are edited apart.
pub(crate) fn are_one_entry(tree: &dyn Tree, a: &[u8], b: &[u8], identity: file::Identity) -> bool {
    let folded = |path| path::names(path).map(path::folded);
    let is_listed = |folder: &[u8], name: &[u8]| {
        tree.list(folder)
            .is_ok_and(|names| names.iter().any(|listed| listed == name))
    };
    let are_apart = |(a, b): (&[u8], &[u8])| {
        let ((folder, a), (_, b)) = (path::split(a), path::split(b));
        a != b && is_listed(folder, a) && is_listed(folder, b)
    };
    let steps = |path| path::ancestors(path).chain([path]);
    identity.has_one_name || (folded(a).eq(folded(b)) && !steps(a).zip(steps(b)).any(are_apart))
}
