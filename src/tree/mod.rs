//! Read-only views of files.

mod disk;
mod memory;

pub use disk::DiskTree;
pub(crate) use disk::os_path;
pub use memory::MemoryTree;
pub(crate) use sealed::{File, Kind, Listing, Owner, Source};

/// The files that a patch is planned against: a [`DiskTree`] or a [`MemoryTree`].
pub trait Tree: Source {}

impl Tree for DiskTree {}
impl Tree for MemoryTree {}

mod sealed {
    use crate::ast::Mode;
    use crate::content::Content;
    use crate::path::SharedPath;
    use std::io;

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Kind {
        Missing,
        Folder,
        File,
        Link,
        /// A FIFO, socket or device.
        Special,
    }

    /// What Unix keeps about a file beyond its content.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Owner {
        pub permissions: u32,
        pub user: u32,
        pub group: u32,
    }

    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct File {
        pub content: Content,
        pub mode: Mode,
        pub owner: Option<Owner>,
    }

    impl File {
        pub fn new(content: Vec<u8>, mode: Mode) -> Self {
            Self { content: Content::new(content), mode, owner: None }
        }

        pub fn with_content(&self, content: Vec<u8>) -> Self {
            Self { content: Content::new(content), ..*self }
        }

        /// Whether git would call them the same.
        pub fn is_same(&self, other: &File) -> bool {
            self.mode == other.mode && self.content == other.content
        }
    }

    /// Paths, each with its file, read in its turn, or `None` for a FIFO, socket or device.
    pub type Listing<'t> = Box<dyn Iterator<Item = (SharedPath, io::Result<Option<File>>)> + 't>;

    /// Paths are normalized and relative. The last name of a path is never followed.
    pub trait Source {
        fn kind(&self, path: &[u8]) -> io::Result<Kind>;

        /// The kind, and the file too if that costs nothing more and it is within `limit`.
        fn peek(&self, path: &[u8], _limit: usize) -> io::Result<(Kind, Option<File>)> {
            Ok((self.kind(path)?, None))
        }

        /// A file or link. Fails with `FileTooLarge` past `limit`.
        fn read(&self, path: &[u8], limit: usize) -> io::Result<File>;

        /// Every file that [`walk`](Self::walk) finds from the root, in order.
        fn all(&self, limit: usize) -> io::Result<Listing<'_>> {
            let read = move |path: Vec<u8>| {
                let file = match self.kind(&path) {
                    Ok(Kind::Special) => Ok(None),
                    _ => self.read(&path, limit).map(Some),
                };
                (path.into(), file)
            };
            Ok(Box::new(self.walk(b"", usize::MAX, false)?.into_iter().map(read)))
        }

        /// The names in a folder. The root is the empty path.
        fn list(&self, folder: &[u8]) -> io::Result<Vec<Vec<u8>>>;

        /// An absolute path as one relative to the root, if it lies inside.
        fn relative(&self, absolute: &[u8]) -> Option<Vec<u8>>;

        /// Everything below `folder` that is not a folder, in order, leaving out `.git` unless `with_git`.
        fn walk(&self, folder: &[u8], most: usize, with_git: bool) -> io::Result<Vec<Vec<u8>>> {
            let (mut found, mut folders, mut seen) =
                (Vec::new(), std::collections::VecDeque::from([folder.to_vec()]), 0);
            while let Some(folder) = folders.pop_front().filter(|_| seen < most) {
                for name in self.list(&folder)?.iter().filter(|name| with_git || *name != b".git").take(most - seen) {
                    let path = crate::path::join(&folder, name);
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
}
