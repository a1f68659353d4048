//! What a workspace knows, and the private folder that keeps it between runs.
//!
//! The folder has `state.json`, the contents that it names in `blobs`, and `hunkit.lock`. Before files are written, the state
//! that will follow is saved as `next.json`. After a kill, the files themselves tell which of the two holds.

use super::blobs::{Blob, Blobs, Name, SavedFile, write_privately};
use super::history::History;
use super::ledger::Ledger;
use super::memory::Memory;
use crate::tree::Tree;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

const VERSION: u64 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct State {
    /// The folder that it is about.
    pub root: Option<Name>,
    pub memory: Memory,
    pub ledger: Ledger,
    pub history: History,
    /// Each file that was changed, as it was before the first change.
    pub originals: BTreeMap<Name, Option<SavedFile>>,
    /// What the last write left at each of its paths.
    pub written: Vec<(Name, Option<Blob>)>,
}

impl State {
    pub fn blobs(&self) -> impl Iterator<Item = &Blob> {
        let originals = self.originals.values().flatten().map(|file| &file.content);
        originals
            .chain(self.memory.blobs())
            .chain(self.ledger.blobs())
            .chain(self.history.blobs())
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u64,
    state: T,
}

pub(super) struct StateFolder(pub PathBuf);

impl StateFolder {
    /// Makes it if need be. A folder that holds other things is refused, since it would be made private and tidied.
    pub fn open(path: &Path) -> io::Result<(Self, Blobs)> {
        let folder = Self(std::path::absolute(path)?);
        std::fs::create_dir_all(path)?;
        // Of two that make it at once, each has made the lock before anything else.
        let is_empty = std::fs::read_dir(path)?.next().is_none();
        if !is_empty && !path.join("hunkit.lock").exists() {
            return Err(io::Error::other("the folder holds other files"));
        }
        #[cfg(unix)]
        std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        folder.lock()?;
        let blobs = folder.0.join("blobs");
        std::fs::create_dir_all(&blobs)?;
        Ok((folder, Blobs::in_folder(blobs)))
    }

    /// Keeps other processes out until the file is dropped.
    pub fn lock(&self) -> io::Result<std::fs::File> {
        let file = std::fs::File::create(self.0.join("hunkit.lock"))?;
        file.lock().map(|()| file)
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> io::Result<Option<T>> {
        let json = match std::fs::read(self.0.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            json => json?,
        };
        let damaged = |error| io::Error::other(format!("{name} is damaged ({error})"));
        let Versioned::<&serde_json::value::RawValue> { version, state } =
            serde_json::from_slice(&json).map_err(damaged)?;
        if version != VERSION {
            return Err(io::Error::other(format!(
                "it is of version {version}, and this hunkit reads version {VERSION}"
            )));
        }
        serde_json::from_str(state.get()).map(Some).map_err(damaged)
    }

    pub fn write(&self, name: &str, state: &impl Serialize) -> io::Result<()> {
        write_privately(
            &self.0.join(name),
            &serde_json::to_vec(&Versioned {
                version: VERSION,
                state,
            })?,
        )
    }

    pub fn load(&self, files: &dyn Tree) -> io::Result<State> {
        let is_there = |(path, content): &(Name, Option<Blob>)| {
            files
                .read(&path.0, usize::MAX)
                .is_ok_and(|file| file.map(|file| Blob::of(file.content())) == *content)
        };
        if let Some(next) = self
            .read::<State>("next.json")?
            .filter(|next| next.written.iter().all(is_there))
        {
            return Ok(next);
        }
        self.read("state.json").map(Option::unwrap_or_default)
    }

    pub fn announce(&self, next: &State) -> io::Result<()> {
        self.write("next.json", next)
    }

    pub fn save(&self, state: &State) -> io::Result<()> {
        self.announce(state)?;
        std::fs::rename(self.0.join("next.json"), self.0.join("state.json"))
    }
}
