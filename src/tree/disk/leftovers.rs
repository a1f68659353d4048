//! Finds what killed writes left, in the root and in the roots above and below it.

use super::journal::{self, Found, WITHOUT_JOURNAL};
use super::recover::{Occasion, recover};
use super::{DiskTree, os_path};
use crate::report::{Code, Diagnostic};
use crate::text::path::{self, JOURNAL_NAME, TEMPORARY_PREFIX};
use crate::text::{plural, shown};
use foldhash::HashSet;
use std::path::{Path, PathBuf};

/// Recovers every write whose root is `tree` or lies in it, and removes what killed writes of one file left.
/// The caller must hold the lock.
pub(crate) fn recover_within(tree: &DiskTree) -> Vec<Diagnostic> {
    let prefix = format!("{TEMPORARY_PREFIX}{WITHOUT_JOURNAL}");
    let (mut notes, mut removed, mut folders) = (Vec::new(), 0, vec![Vec::new()]);
    while let Some(folder) = folders.pop() {
        let Ok(inner) = tree.within(&folder) else {
            continue;
        };
        for mut note in recover(&inner, Occasion::Asked).unwrap_or_else(|problem| vec![*problem]) {
            match note.path.take() {
                Some(path) => note.set_path(&path::join(&folder, path.as_bytes())),
                None if folder.is_empty() => {}
                None => note.set_path(&folder),
            }
            notes.push(note);
        }
        for entry in inner.dir.entries().into_iter().flatten().flatten() {
            let name = entry.file_name().into_encoded_bytes();
            if name.starts_with(prefix.as_bytes()) {
                removed += usize::from(entry.remove_file().is_ok());
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir())
                && !path::is_git_folder(&name)
            {
                folders.push(path::join(&folder, &name));
            }
        }
    }
    if removed > 0 {
        let what = format!(
            "removed {} of interrupted writes",
            plural(removed, "temporary file")
        );
        notes.push(Diagnostic::new(Code::Recovered, what));
    }
    notes
}

impl DiskTree {
    fn within(&self, folder: &[u8]) -> std::io::Result<DiskTree> {
        Ok(DiskTree {
            dir: self.dir.open_dir(os_path(folder))?,
            root: self.root.join(os_path(folder)),
        })
    }

    /// The roots above this one whose journals name files in it.
    pub(crate) fn interrupted_above(&self) -> Vec<DiskTree> {
        let root = self
            .root
            .canonicalize()
            .unwrap_or_else(|_| self.root.clone());
        let with_journal = root
            .ancestors()
            .skip(1)
            .filter(|folder| folder.join(JOURNAL_NAME).exists());
        let names_ours = |outer: &DiskTree| match journal::find(outer) {
            Ok(Found::Journal(journal, _)) => journal
                .steps
                .iter()
                .any(|step| outer.root.join(os_path(&step.path)).starts_with(&root)),
            _ => false,
        };
        with_journal
            .filter_map(|folder| DiskTree::open(folder).ok())
            .filter(names_ours)
            .collect()
    }

    /// A writer that is alive holds the lock, and will leave the tree whole.
    fn is_torn(&self) -> bool {
        matches!(journal::find(self), Ok(Found::Journal(_, phase)) if phase.is_torn())
            && !self.has_writer()
    }

    /// The root of a killed write that may have left some of `paths` old and others new.
    pub(super) fn torn_root(&self, paths: &mut dyn Iterator<Item = &[u8]>) -> Option<PathBuf> {
        let folders: HashSet<&[u8]> = paths.flat_map(path::ancestors).chain([&b""[..]]).collect();
        let has_journal = |folder: &&[u8]| {
            self.dir
                .exists(os_path(&path::join(folder, JOURNAL_NAME.as_bytes())))
        };
        let below = folders
            .into_iter()
            .filter(has_journal)
            .filter_map(|folder| self.within(folder).ok());
        below
            .chain(self.interrupted_above())
            .find(DiskTree::is_torn)
            .map(|tree| tree.root)
    }
}

pub(crate) fn torn(root: &Path) -> Diagnostic {
    let root: PathBuf = root.components().collect();
    let root = shown(root.as_os_str().as_encoded_bytes());
    Diagnostic::new(
        Code::InterruptedWrite,
        format!("an interrupted write in `{root}` has left some files old and others new"),
    )
    .help(format!("run `hunkit recover` in `{root}`"))
}
