//! The contents that a session keeps, each under its hash, so that the rest of its state is small.

use crate::patch::Mode;
use crate::report::{Code, Diagnostic};
use crate::text::path::SharedPath;
use crate::tree::{File, Owner};
use bstr::{ByteSlice, ByteVec};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Past this, contents go to a temporary file.
const MOST_IN_MEMORY: usize = 16 << 20;

/// The SHA-256 of a content.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Blob(String);

impl Blob {
    pub fn of(content: &[u8]) -> Self {
        Self(
            Sha256::digest(content)
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect(),
        )
    }

    pub fn name(&self) -> &str {
        &self.0
    }
}

/// A path that JSON can hold, whatever its bytes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(super) struct Name(pub SharedPath);

impl From<String> for Name {
    fn from(escaped: String) -> Self {
        Self(Vec::unescape_bytes(escaped).into())
    }
}

impl From<Name> for String {
    fn from(name: Name) -> Self {
        name.0.escape_bytes().to_string()
    }
}

impl From<&[u8]> for Name {
    fn from(path: &[u8]) -> Self {
        Self(path.into())
    }
}

/// All that it takes to make a file again.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SavedFile {
    pub content: Blob,
    pub size: usize,
    mode: Mode,
    /// The permissions, the user and the group.
    owner: Option<[u32; 3]>,
    attributes: Vec<(Name, Vec<u8>)>,
}

enum Place {
    Memory(Vec<u8>),
    Spilled { offset: u64, size: usize },
}

#[derive(Default)]
struct Unsaved {
    places: BTreeMap<Blob, Place>,
    bytes_in_memory: usize,
    /// It has no name, so that a kill leaves nothing behind.
    spill: Option<std::fs::File>,
}

#[derive(Default)]
pub(super) struct Blobs {
    folder: Option<PathBuf>,
    unsaved: Mutex<Unsaved>,
}

pub(super) fn unusable(error: io::Error) -> Box<Diagnostic> {
    Diagnostic::new(
        Code::IoError,
        format!("cannot use the saved state: {error}"),
    )
    .help("name another folder for the state, or remove this one to start afresh")
    .into()
}

/// Readers see the old file or the new one, and only its owner can read it.
#[cfg(not(target_family = "wasm"))]
pub(super) fn write_privately(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(content)?;
    file.persist(path).map(drop).map_err(|failed| failed.error)
}

#[cfg(target_family = "wasm")]
pub(super) fn write_privately(_: &Path, _: &[u8]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

impl Blobs {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self {
            folder: Some(folder),
            ..Self::default()
        }
    }

    fn unsaved(&self) -> MutexGuard<'_, Unsaved> {
        self.unsaved.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn put(&self, content: &[u8]) -> io::Result<Blob> {
        let blob = Blob::of(content);
        if let Some(path) = self.folder.as_ref().map(|folder| folder.join(blob.name())) {
            if !path
                .metadata()
                .is_ok_and(|found| found.len() == content.len() as u64)
            {
                write_privately(&path, content)?;
            }
            return Ok(blob);
        }
        let unsaved = &mut *self.unsaved();
        if unsaved.places.contains_key(&blob) {
            return Ok(blob);
        }
        let is_full = unsaved.bytes_in_memory + content.len() > MOST_IN_MEMORY;
        #[cfg(not(target_family = "wasm"))]
        if is_full && unsaved.spill.is_none() {
            unsaved.spill = Some(tempfile::tempfile()?);
        }
        let place = if let Some(spill) = unsaved.spill.as_mut().filter(|_| is_full) {
            let offset = spill.seek(SeekFrom::End(0))?;
            spill.write_all(content)?;
            Place::Spilled {
                offset,
                size: content.len(),
            }
        } else {
            unsaved.bytes_in_memory += content.len();
            Place::Memory(content.into())
        };
        unsaved.places.insert(blob.clone(), place);
        Ok(blob)
    }

    pub fn get(&self, blob: &Blob) -> io::Result<Vec<u8>> {
        let damaged = || io::Error::other("a saved copy of a file is damaged");
        if let Some(folder) = &self.folder {
            let content = std::fs::read(folder.join(blob.name()))?;
            return (Blob::of(&content) == *blob)
                .then_some(content)
                .ok_or_else(damaged);
        }
        let Unsaved { places, spill, .. } = &mut *self.unsaved();
        match (places.get(blob), spill) {
            (Some(Place::Memory(content)), _) => Ok(content.clone()),
            (Some(&Place::Spilled { offset, size }), Some(spill)) => {
                let mut content = vec![0; size];
                spill.seek(SeekFrom::Start(offset))?;
                spill.read_exact(&mut content).map(|()| content)
            }
            _ => Err(damaged()),
        }
    }

    pub fn keep_only<'b>(&self, wanted: impl Iterator<Item = &'b Blob>) -> io::Result<()> {
        let wanted: BTreeSet<_> = wanted.map(Blob::name).collect();
        let Unsaved {
            places,
            bytes_in_memory,
            ..
        } = &mut *self.unsaved();
        for (_, place) in places.extract_if(.., |blob, _| !wanted.contains(blob.name())) {
            if let Place::Memory(content) = place {
                *bytes_in_memory -= content.len();
            }
        }
        for entry in self
            .folder
            .as_ref()
            .map(std::fs::read_dir)
            .transpose()?
            .into_iter()
            .flatten()
        {
            let entry = entry?;
            if !wanted.contains(&*entry.file_name().to_string_lossy()) {
                std::fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }

    pub fn save(&self, file: Option<&File>) -> io::Result<Option<SavedFile>> {
        let Some(file) = file else { return Ok(None) };
        let attributes = file
            .owner
            .iter()
            .flat_map(|owner| owner.attributes.as_deref())
            .flatten();
        Ok(Some(SavedFile {
            content: self.put(file.content())?,
            size: file.content.len(),
            mode: file.mode,
            owner: file
                .owner
                .as_ref()
                .map(|owner| [owner.permissions, owner.user, owner.group]),
            attributes: attributes
                .map(|(name, value)| (name.as_encoded_bytes().into(), value.clone()))
                .collect(),
        }))
    }

    pub fn restore(&self, saved: Option<&SavedFile>) -> io::Result<Option<File>> {
        let Some(saved) = saved else { return Ok(None) };
        let attributes = saved
            .attributes
            .iter()
            .map(|(name, value)| (name.0.to_os_str_lossy().into_owned(), value.clone()));
        let attributes = (!saved.attributes.is_empty()).then(|| attributes.collect());
        Ok(Some(File {
            owner: saved.owner.map(|[permissions, user, group]| Owner {
                permissions,
                user,
                group,
                attributes,
            }),
            ..File::new(self.get(&saved.content)?, saved.mode)
        }))
    }
}
