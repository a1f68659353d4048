//! The journal of a write in progress: a line of JSON with its steps, then a line for each phase that it has reached.
//!
//! This is a stored format. One that is found in a tree may have come with a clone or an archive, so it is checked as
//! any other input is.

use super::{DiskTree, identity, os_path, sys};
use crate::report::{Code, Diagnostic};
use crate::text::path::{self, JOURNAL_NAME, TEMPORARY_PREFIX};
use crate::tree::{File, Kind, Tree};
use bstr::ByteSlice;
use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Metadata, OpenOptions};
use serde::{Deserialize, Serialize};
use std::io::{self, Write};
use xxhash_rust::xxh3::Xxh3;

/// Version 1 is the same without `home`.
const VERSION: u32 = 2;
/// Follows the prefix of temporary names when a write has no journal. Such a file is never the only copy of anything.
pub(crate) const WITHOUT_JOURNAL: &str = "one-";

/// XXH3 of a file's content, with the seed 1 for a link and 0 for any other file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprint(u64);

impl Fingerprint {
    /// For a write of one file, which is done or not in a single step.
    pub const UNKNOWN: Self = Self(0);

    pub fn of(file: &File) -> Self {
        let mut hasher = Xxh3::with_seed(u64::from(file.is_link()));
        for slice in file.content.slices() {
            hasher.update(slice);
        }
        Self(hasher.digest())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Action {
    /// The file moves to its temporary name.
    Remove {
        old: Fingerprint,
    },
    RemoveFolder,
    MakeFolder,
    /// The file moves from its temporary name.
    Create {
        new: Fingerprint,
    },
    /// The new file moves from its temporary name, and the old one to that or to its spare name.
    Replace {
        old: Fingerprint,
        new: Fingerprint,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Step {
    #[serde(with = "crate::patch::stored_bytes")]
    pub path: Vec<u8>,
    /// How many of the folders above the path lead to its temporary name. They exist before and after the write.
    pub depth: usize,
    pub action: Action,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Journal {
    version: u32,
    /// Sets this write's temporary names apart.
    id: String,
    home: Option<Home>,
    pub prunes_folders: bool,
    pub steps: Vec<Step>,
}

/// Ties a journal to the tree that wrote it. A clone, a copy or a checkout gives the journal other numbers.
/// Devices are left out, because a restart may renumber them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Home {
    /// The numbers by which the disk knows the root folder and the journal.
    root: u64,
    #[serde(rename = "record")]
    journal: u64,
    /// When the journal was created, in nanoseconds. Disks reuse numbers.
    created: Option<u64>,
}

impl Home {
    fn of(tree: &DiskTree, journal: &Metadata) -> io::Result<Self> {
        let created = journal
            .created()
            .ok()
            .and_then(|time| time.into_std().duration_since(std::time::UNIX_EPOCH).ok());
        Ok(Self {
            root: identity(&tree.dir.dir_metadata()?).number.1,
            journal: identity(journal).number.1,
            created: created.map(|time| time.as_nanos() as u64),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Phase {
    /// New files are being written under temporary names. The tree is wholly old.
    Staging,
    Swapping,
    /// The steps are being taken back, and there is no going forward again.
    Undoing,
    /// The tree is wholly old, and only temporary files are left.
    Undone,
    /// The same, with the tree wholly new.
    Finished,
}

impl Phase {
    /// Whether some files may be old and others new.
    pub fn is_torn(self) -> bool {
        matches!(self, Phase::Swapping | Phase::Undoing)
    }
}

const MARKS: [(Phase, &str); 4] = [
    (Phase::Swapping, "swapping\n"),
    (Phase::Undoing, "undoing\n"),
    (Phase::Undone, "undone\n"),
    (Phase::Finished, "finished\n"),
];

impl Journal {
    pub fn new(steps: Vec<Step>, prunes_folders: bool, is_one_file: bool) -> Self {
        let time = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
        let kind = if is_one_file { WITHOUT_JOURNAL } else { "" };
        Self {
            version: VERSION,
            id: format!("{kind}{:x}-{:x}", std::process::id(), time.as_nanos()),
            home: None,
            prunes_folders,
            steps,
        }
    }

    pub fn temporary(&self, index: usize) -> Vec<u8> {
        let step = &self.steps[index];
        let folder = path::ancestors(&step.path).take(step.depth).last();
        let name = format!("{TEMPORARY_PREFIX}{}-{index}", self.id);
        path::join(folder.unwrap_or_default(), name.as_bytes())
    }

    /// Where the old file waits if the two cannot be exchanged.
    pub fn spare(&self, index: usize) -> Vec<u8> {
        [&self.temporary(index)[..], b"-old"].concat()
    }

    /// Whether this user's hunkit wrote the journal where it now stands.
    pub fn is_at_home(&self, tree: &DiskTree) -> bool {
        let Ok((_, metadata)) = tree.open_file(JOURNAL_NAME.as_bytes()) else {
            return false;
        };
        sys::is_ours(&metadata)
            && Home::of(tree, &metadata).is_ok_and(|home| self.home == Some(home))
    }

    /// Whether every name that the journal leads to is one that a write could have made.
    fn is_confined(&self) -> bool {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
        let is_inside = |step: &Step| {
            let checked = path::checked(&step.path, None);
            checked.is_ok_and(|checked| *checked == *step.path) && !path::is_absolute(&step.path)
        };
        self.id.len() <= 64 && self.id.bytes().all(is_plain) && self.steps.iter().all(is_inside)
    }
}

/// What stands under the journal's name.
pub(super) enum Found {
    Nothing,
    /// The writer died while it wrote the journal, before anything else.
    Beginning,
    Journal(Journal, Phase),
}

fn unusable(why: impl std::fmt::Display) -> Box<Diagnostic> {
    let why = crate::text::shown(why.to_string().as_bytes());
    Diagnostic::new(
        Code::IoError,
        format!("the journal of an interrupted write cannot be used: {why}"),
    )
    .in_file(JOURNAL_NAME.as_bytes())
    .help("check that the files are as they should be, and then delete the journal")
    .into()
}

pub(super) fn find(tree: &DiskTree) -> Result<Found, Box<Diagnostic>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match tree.kind(JOURNAL_NAME.as_bytes()).map_err(unusable)? {
        Kind::Missing => return Ok(Found::Nothing),
        Kind::File => {}
        _ => return Err(unusable("it is not a regular file")),
    }
    let Some(file) = tree
        .read(JOURNAL_NAME.as_bytes(), crate::text::limits::CEILING)
        .map_err(unusable)?
    else {
        return Ok(Found::Nothing);
    };
    let mut lines = file.content().lines_with_terminator();
    let json = lines.next().unwrap_or_default();
    match serde_json::from_slice(json) {
        Ok(Versioned {
            version: 1..=VERSION,
        }) => {}
        Ok(Versioned { version }) => {
            return Err(unusable(format!(
                "it has version {version}, which this hunkit does not know"
            )));
        }
        Err(error) if error.is_eof() && !json.ends_with(b"\n") => return Ok(Found::Beginning),
        Err(error) => return Err(unusable(error)),
    }
    let journal: Journal = serde_json::from_slice(json).map_err(unusable)?;
    if !journal.is_confined() {
        return Err(unusable("it names a path that hunkit never writes"));
    }
    let marked = |line: &[u8]| MARKS.iter().find(|(_, mark)| line == mark.as_bytes());
    let phase = lines
        .rev()
        .find_map(marked)
        .map_or(Phase::Staging, |mark| mark.0);
    Ok(Found::Journal(journal, phase))
}

/// The journal's file, open for marks.
pub(super) struct Marker {
    file: cap_std::fs::File,
    syncs: bool,
}

impl Marker {
    pub fn create(tree: &DiskTree, syncs: bool) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        let file = tree
            .dir
            .open_with(JOURNAL_NAME, options.append(true).create_new(true))?;
        Ok(Self { file, syncs })
    }

    pub fn reopen(tree: &DiskTree) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        options
            .append(true)
            .follow(FollowSymlinks::No)
            .nonblock(true);
        let file = tree.dir.open_with(JOURNAL_NAME, &options)?;
        Ok(Self { file, syncs: true })
    }

    pub fn begin(&mut self, tree: &DiskTree, journal: &mut Journal) -> io::Result<()> {
        journal.home = Some(Home::of(tree, &self.file.metadata()?)?);
        let mut json = serde_json::to_vec(journal)?;
        json.push(b'\n');
        self.append(&json)
    }

    pub fn mark(&mut self, phase: Phase) -> io::Result<()> {
        let mark = MARKS.iter().find(|mark| mark.0 == phase);
        self.append(mark.map_or("", |mark| mark.1).as_bytes())
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        if self.syncs {
            self.file.sync_all()
        } else {
            Ok(())
        }
    }
}

pub(super) fn remove(tree: &DiskTree) -> io::Result<()> {
    tree.dir.remove_file(os_path(JOURNAL_NAME.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_journal_of_version_2_is_read_and_written_with_the_same_fields() {
        let stored = r#"{"version":2,"id":"1-2","home":{"root":7,"record":8,"created":9},"prunes_folders":false,"steps":[{"path":"a","depth":0,"action":{"replace":{"old":1,"new":2}}}]}"#;
        let journal: Journal = serde_json::from_str(stored).unwrap();
        assert_eq!(serde_json::to_string(&journal).unwrap(), stored);
    }
}
