//! A folder on disk, read through a handle that the kernel keeps every access inside.

#[cfg(unix)]
mod attributes;
mod journal;
mod leftovers;
mod lock;
mod reach;
mod recover;
mod steps;
mod sys;
#[cfg(all(test, unix))]
mod tests;
mod write;

#[cfg(feature = "cli")]
pub(crate) use journal::WITHOUT_JOURNAL;
pub(crate) use leftovers::{recover_within, torn};
pub(crate) use lock::Held;
pub(crate) use recover::{Occasion, recover};
pub(crate) use write::{Manner, replace};

use super::file::{Identity, Owner};
use super::{File, Kind, Tree};
use crate::patch::Mode;
use crate::report::{Code, Diagnostic};
use crate::text::path;
use bstr::ByteSlice;
use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, Metadata, OpenOptions};
use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A folder on disk. Nothing outside it is read or written.
#[derive(Debug)]
pub struct DiskTree {
    pub(crate) dir: Dir,
    pub(crate) root: PathBuf,
}

impl DiskTree {
    /// Opens the folder at `root`.
    pub fn open(root: impl AsRef<Path>) -> io::Result<Self> {
        let dir = Dir::open_ambient_dir(&root, cap_std::ambient_authority())?;
        Ok(Self {
            dir,
            root: std::path::absolute(root)?,
        })
    }

    /// Opens a regular file. Whatever else has taken its place, this neither blocks nor follows a link.
    pub(crate) fn open_file(&self, path: &[u8]) -> io::Result<(cap_std::fs::File, Metadata)> {
        let mut options = OpenOptions::new();
        options.follow(FollowSymlinks::No).nonblock(true);
        let file = self.dir.open_with(os_path(path), options.read(true))?;
        let metadata = file.metadata()?;
        if metadata.is_file() {
            Ok((file, metadata))
        } else {
            Err(io::Error::other("not a regular file"))
        }
    }

    pub(crate) fn describe(metadata: &Metadata) -> (Mode, Option<Owner>) {
        #[cfg(unix)]
        {
            use cap_std::fs::MetadataExt;
            let owner = Owner {
                permissions: metadata.mode() & 0o7777,
                user: metadata.uid(),
                group: metadata.gid(),
                attributes: None,
            };
            (
                if owner.permissions & 0o100 == 0 {
                    Mode::File
                } else {
                    Mode::Executable
                },
                Some(owner),
            )
        }
        #[cfg(not(unix))]
        {
            let _ = metadata;
            (Mode::File, None)
        }
    }
}

type Written<T> = Result<T, Box<Diagnostic>>;

/// Names the cause of a failed write in terms of what the user can do about it.
fn failed(path: &[u8]) -> impl Fn(io::Error) -> Box<Diagnostic> {
    move |error| {
        let cannot = |cause: &str| {
            Diagnostic::new(
                Code::IoError,
                format!("cannot write the file: {cause}{error}"),
            )
        };
        let problem = match error.kind() {
            io::ErrorKind::AlreadyExists | io::ErrorKind::DirectoryNotEmpty => Diagnostic::new(
                Code::FileChanged,
                "a file has appeared in this one's way, or the file system takes two of the patch's names for one",
            ),
            io::ErrorKind::ResourceBusy => cannot(
                "it is a mount point, such as a bind-mounted file, which no rename can replace: ",
            )
            .help("mount the folder that holds the file, and not the file itself"),
            io::ErrorKind::CrossesDevices => {
                cannot("it cannot be renamed across a mount or an overlay's layers: ")
            }
            io::ErrorKind::FileTooLarge => {
                cannot("it is past the limit on file sizes (`ulimit -f`): ")
            }
            _ => cannot(""),
        };
        problem.in_file(path).into()
    }
}

/// On Windows, only the metadata of an open file has these numbers.
fn identity(metadata: &Metadata) -> Identity {
    use cap_fs_ext::MetadataExt;
    Identity {
        number: (metadata.dev(), metadata.ino()),
        has_one_name: metadata.nlink() == 1,
    }
}

pub(crate) fn os_path(path: &[u8]) -> Cow<'_, Path> {
    if path.is_empty() {
        Cow::Borrowed(Path::new("."))
    } else {
        path.to_path_lossy()
    }
}

/// `absolute` relative to `root`, by whichever links either of them reaches that folder.
pub(super) fn relative_to(root: &Path, absolute: &[u8]) -> Option<Vec<u8>> {
    if let Some(inside) = path::below(absolute, root.as_os_str().as_encoded_bytes()) {
        return Some(inside.to_vec());
    }
    let root = root.canonicalize().ok()?;
    let mut real = path::ancestors(absolute)
        .skip(1)
        .map_while(|folder| Some((folder, os_path(folder).canonicalize().ok()?)));
    real.find(|(_, real)| *real == root)
        .map(|(folder, _)| absolute[folder.len() + 1..].to_vec())
}

impl Tree for DiskTree {
    fn kind(&self, path: &[u8]) -> io::Result<Kind> {
        match self.dir.symlink_metadata(os_path(path)) {
            Ok(metadata) if metadata.is_file() => Ok(Kind::File),
            Ok(metadata) if metadata.is_dir() => Ok(Kind::Folder),
            Ok(metadata) if metadata.is_symlink() => Ok(Kind::Link),
            Ok(_) => Ok(Kind::Special),
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                Ok(Kind::Missing)
            }
            Err(error) => Err(error),
        }
    }

    fn read(&self, path: &[u8], limit: usize) -> io::Result<Option<File>> {
        let (file, metadata) = match self.open_file(path) {
            Ok(opened) => opened,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => {
                let target = self
                    .dir
                    .read_link_contents(os_path(path))
                    .map_err(|_| error)?;
                let link = File::new(target.into_os_string().into_encoded_bytes(), Mode::Symlink);
                let metadata = self.dir.symlink_metadata(os_path(path))?;
                return Ok(Some(File {
                    identity: cfg!(unix).then(|| identity(&metadata)),
                    ..link
                }));
            }
        };
        let (mut content, file) = (Vec::new(), file.into_std());
        if metadata.len() <= limit as u64 {
            content.reserve_exact(metadata.len() as usize + 1);
            // The standard file reads into memory that it need not clear first.
            (&file)
                .take((limit as u64).saturating_add(1))
                .read_to_end(&mut content)?;
        }
        if metadata.len().max(content.len() as u64) > limit as u64 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let (mode, owner) = Self::describe(&metadata);
        #[cfg(unix)]
        let owner = attributes::read(&file).map(|attributes| {
            owner.map(|owner| Owner {
                attributes,
                ..owner
            })
        })?;
        Ok(Some(File {
            owner,
            identity: Some(identity(&metadata)),
            ..File::new(content, mode)
        }))
    }

    fn list(&self, folder: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        self.dir
            .read_dir(os_path(folder))?
            .map(|entry| Ok(entry?.file_name().into_encoded_bytes()))
            .collect()
    }

    fn relative(&self, absolute: &[u8]) -> Option<Vec<u8>> {
        relative_to(&self.root, absolute)
    }

    fn unfinished_write(&self, paths: &mut dyn Iterator<Item = &[u8]>) -> Option<Diagnostic> {
        self.torn_root(paths).map(|root| torn(&root))
    }
}
