//! The net change of a session, which is what its limits count. A person's lines are left out of it.

use super::blobs::{Blob, Blobs, Name};
use crate::check::policy::Policy;
use crate::patch::Operation;
use crate::plan::{Plan, merge};
use crate::report::{Code, Diagnostic};
use crate::text::encoding::Encoding;
use crate::text::path::SharedPath;
use crate::text::{FileLines, diff, is_binary, plural};
use crate::tree::File;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;

/// What became of one file. The paths differ if it moved.
#[derive(Clone)]
pub(super) struct FileChange {
    pub from: SharedPath,
    pub to: SharedPath,
    pub before: Option<File>,
    pub after: Option<File>,
}

impl FileChange {
    pub fn all_of(plan: &Plan) -> Vec<Self> {
        let in_place = plan.outcome.replacements.iter().map(|each| {
            let change = Self {
                from: each.path.clone(),
                to: each.path.clone(),
                before: each.before.clone(),
                after: each.after.clone(),
            };
            (&each.path[..], change)
        });
        let mut by_path: BTreeMap<_, _> = in_place.collect();
        for moved in plan
            .changes()
            .iter()
            .filter(|change| change.operation == Operation::Move)
        {
            let from = moved.from().unwrap_or_default();
            // Where names are swapped or reused, each path's own content is followed instead.
            let is_plain = by_path
                .get(from)
                .is_some_and(|source| source.after.is_none())
                && by_path
                    .get(moved.path())
                    .is_some_and(|target| target.before.is_none());
            if is_plain
                && let Some((source, target)) =
                    by_path.remove(from).zip(by_path.get_mut(moved.path()))
            {
                (target.from, target.before) = (source.from, source.before);
            }
        }
        by_path.into_values().collect()
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    first_path: Name,
    /// The file without the agent's changes.
    baseline: Option<Blob>,
    /// The file as the agent left it.
    left: Option<Blob>,
    is_mode_changed: bool,
    lines: usize,
}

/// An entry for each file that differs from its baseline, by its present path.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Ledger(BTreeMap<Name, Entry>);

fn changed_lines(old: Option<&[u8]>, new: Option<&[u8]>, encoding: Option<Encoding>) -> usize {
    let [old, new] =
        [old, new].map(|content| Encoding::readable(content.unwrap_or_default(), encoding));
    if is_binary(&old) || is_binary(&new) {
        return 0;
    }
    let edits = diff::of_lines(&FileLines::new(&old), &FileLines::new(&new));
    edits
        .iter()
        .map(|edit| edit.old.len() + edit.new.len())
        .sum()
}

impl Ledger {
    pub fn record(
        &mut self,
        change: &FileChange,
        blobs: &Blobs,
        encoding: Option<Encoding>,
    ) -> io::Result<()> {
        let [before, after] =
            [&change.before, &change.after].map(|file| file.as_ref().map(File::content));
        let earlier = self.0.remove(&Name(change.from.clone()));
        let read = |blob: &Option<Blob>| blob.as_ref().map(|blob| blobs.get(blob)).transpose();
        let baseline = match &earlier {
            None => before.map(Vec::from),
            Some(entry) if entry.left == before.map(Blob::of) => read(&entry.baseline)?,
            // Someone else has changed the file since. Their lines join the baseline.
            Some(entry) => match (read(&entry.left)?, before) {
                (Some(left), Some(today)) => {
                    let baseline = read(&entry.baseline)?;
                    let (joined, _) =
                        merge::combined(&left, today, baseline.as_deref().unwrap_or_default());
                    Some(joined).filter(|joined| baseline.is_some() || !joined.is_empty())
                }
                _ => before.map(Vec::from),
            },
        };
        let flips_mode = change
            .before
            .as_ref()
            .zip(change.after.as_ref())
            .is_some_and(|(old, new)| old.mode != new.mode);
        let is_mode_changed = after.is_some()
            && flips_mode != earlier.as_ref().is_some_and(|entry| entry.is_mode_changed);
        let first_path = earlier.map_or(Name(change.from.clone()), |entry| entry.first_path);
        let is_moved = first_path.0 != change.to && baseline.is_some();
        if is_moved || is_mode_changed || baseline.as_deref() != after {
            let entry = Entry {
                first_path,
                lines: changed_lines(baseline.as_deref(), after, encoding),
                baseline: baseline.map(|content| blobs.put(&content)).transpose()?,
                left: after.map(|content| blobs.put(content)).transpose()?,
                is_mode_changed,
            };
            self.0.insert(Name(change.to.clone()), entry);
        }
        Ok(())
    }

    #[cfg(feature = "cli")]
    pub fn holds(&self, path: &[u8]) -> bool {
        self.0.contains_key(&path.into())
    }

    #[cfg(feature = "cli")]
    pub fn paths(&self) -> impl Iterator<Item = &[u8]> {
        self.0.keys().map(|path| &path.0[..])
    }

    fn totals(&self) -> [usize; 2] {
        [self.0.len(), self.0.values().map(|entry| entry.lines).sum()]
    }

    /// The error for a limit that is exceeded. A total that is no larger than in `earlier` is never one, so that there
    /// is always a way back.
    pub fn objection(&self, earlier: &Ledger, policy: &Policy) -> Option<Diagnostic> {
        let limits = [
            (
                Code::MaxFilesChangedExceeded,
                "file",
                policy.max_files_changed,
            ),
            (
                Code::MaxLinesChangedExceeded,
                "line",
                policy.max_lines_changed,
            ),
        ];
        let totals = self.totals().into_iter().zip(earlier.totals());
        limits
            .into_iter()
            .zip(totals)
            .find_map(|((code, noun, most), (count, before))| {
                let most = most.filter(|&most| count > most && count > before)?;
                let why = format!(
                    "with the calls before it, this one changes {}; the limit is {most}",
                    plural(count, noun)
                );
                Some(
                    Diagnostic::new(code, why)
                        .help("make a smaller change, or undo an earlier one"),
                )
            })
    }

    pub fn blobs(&self) -> impl Iterator<Item = &Blob> {
        self.0
            .values()
            .flat_map(|entry| entry.baseline.iter().chain(&entry.left))
    }
}
