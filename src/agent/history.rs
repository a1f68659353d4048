//! The model's changes, with what it takes to go back on them.

use super::blobs::{Blob, Blobs, Name, SavedFile, unusable};
use super::ledger::FileChange;
use crate::plan::{Change, Guarded, Outcome, Plan, Step, merge};
use crate::report::{Code, Diagnostic, Report, Totals};
use crate::text::encoding::Encoding;
use crate::text::path;
use crate::tree::content::Content;
use crate::tree::{File, Kind, Replacement, Tree};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::io;

/// Past either of these, the oldest calls can no longer be undone.
const MOST_BYTES: usize = 64 << 20;
const MOST_CALLS: usize = 1000;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SavedChange {
    from: Name,
    to: Name,
    before: Option<SavedFile>,
    after: Option<SavedFile>,
    /// The folders that were made for the file, the outermost first.
    pub made_folders: Vec<Name>,
}

/// The changes of each call, the oldest first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct History(VecDeque<Vec<SavedChange>>);

impl History {
    /// `tree` is as it was before the changes.
    pub fn push(
        &mut self,
        changes: &[FileChange],
        tree: &dyn Tree,
        blobs: &Blobs,
    ) -> io::Result<()> {
        let saved = |change: &FileChange| {
            let missing = path::ancestors(&change.to)
                .filter(|folder| matches!(tree.kind(folder), Ok(Kind::Missing)));
            Ok(SavedChange {
                from: Name(change.from.clone()),
                to: Name(change.to.clone()),
                before: blobs.save(change.before.as_ref())?,
                after: blobs.save(change.after.as_ref())?,
                made_folders: missing.map(Name::from).collect(),
            })
        };
        if !changes.is_empty() {
            self.0
                .push_back(changes.iter().map(saved).collect::<io::Result<_>>()?);
        }
        while self.0.len() > MOST_CALLS
            || (self.0.len() > 1 && self.files().map(|file| file.size).sum::<usize>() > MOST_BYTES)
        {
            self.0.pop_front();
        }
        Ok(())
    }

    /// Removes the last call's changes, or the last change of one file.
    pub fn pop(&mut self, path: Option<&[u8]>) -> Step<Vec<SavedChange>> {
        let is_wanted = |change: &SavedChange| {
            path.is_none_or(|path| *change.to.0 == *path || *change.from.0 == *path)
        };
        let Some(call) = self.0.iter_mut().rfind(|call| call.iter().any(is_wanted)) else {
            let problem = Diagnostic::new(Code::NoPatch, "there is no change to undo")
                .help("edit the file instead");
            return Err(path
                .into_iter()
                .fold(problem, |problem, path| problem.in_file(path))
                .into());
        };
        let taken = call.extract_if(.., |change| is_wanted(change)).collect();
        self.0.retain(|call| !call.is_empty());
        Ok(taken)
    }

    fn files(&self) -> impl Iterator<Item = &SavedFile> {
        self.0
            .iter()
            .flatten()
            .flat_map(|change| change.before.iter().chain(&change.after))
    }

    pub fn blobs(&self) -> impl Iterator<Item = &Blob> {
        self.files().map(|file| &file.content)
    }
}

/// `today` without the change from `before` to `after`.
pub(super) fn taken_back(
    [before, after, today]: [&[u8]; 3],
    encoding: Option<Encoding>,
) -> Step<Vec<u8>> {
    if today == after {
        return Ok(before.into());
    }
    let [old, new, now] =
        [before, after, today].map(|content| Encoding::readable(content, encoding));
    let [old, new] = [old, new].map(|text| merge::in_todays_form(&text, &now));
    let merged = merge::merged(&new, &now, &old)?;
    match Encoding::of(today, encoding) {
        Some(encoding) => encoding
            .encode(today, &merged)
            .map_err(|why| Diagnostic::new(Code::InvalidEncoding, why).into()),
        None => Ok(merged),
    }
}

impl SavedChange {
    pub fn restored(&self, blobs: &Blobs) -> Step<FileChange> {
        let [before, after] =
            [&self.before, &self.after].map(|file| blobs.restore(file.as_ref()).map_err(unusable));
        Ok(FileChange {
            from: self.from.0.clone(),
            to: self.to.0.clone(),
            before: before?,
            after: after?,
        })
    }
}

/// The change that takes `made` back, and keeps what someone else has done since.
pub(super) fn inverse(
    made: &FileChange,
    files: Guarded<'_>,
    encoding: Option<Encoding>,
) -> Step<FileChange> {
    let conflict = |what: &str| {
        Box::new(Diagnostic::new(
            Code::MergeConflict,
            format!("{what} since the change that is to be undone"),
        ))
    };
    let undone = || {
        files.admit(&made.from).and(files.admit(&made.to))?;
        let today = files.file(&made.to)?;
        if made.from != made.to && files.file(&made.from)?.is_some() {
            return Err(conflict("a file has taken this one's old name"));
        }
        let result = match (&made.before, &made.after, &today) {
            (before, _, today)
                if made.from == made.to
                    && Replacement::are_same(before.as_ref(), today.as_ref()) =>
            {
                today.clone()
            }
            (Some(before), Some(after), Some(today))
                if [before, after, today].iter().all(|file| !file.is_link()) =>
            {
                let content = taken_back([before, after, today].map(File::content), encoding)?;
                let with_mode = if before.mode != after.mode && today.mode == after.mode {
                    before
                } else {
                    today
                };
                Some(File {
                    content: Content::new(content),
                    ..with_mode.clone()
                })
            }
            (before, after, today) if Replacement::are_same(after.as_ref(), today.as_ref()) => {
                before.clone()
            }
            (_, None, _) => return Err(conflict("the file has been made again")),
            (.., None) => return Err(conflict("the file has been deleted")),
            _ => return Err(conflict("the file has changed")),
        };
        Ok(FileChange {
            from: made.to.clone(),
            to: made.from.clone(),
            before: today,
            after: result,
        })
    };
    undone().map_err(|problem: Box<Diagnostic>| problem.in_file(&made.to).into())
}

/// A plan that makes exactly these changes.
pub(super) fn plan_of(file_changes: &[FileChange]) -> Plan {
    let (mut changes, mut replacements) = (Vec::new(), Vec::new());
    for FileChange {
        from,
        to,
        before,
        after,
    } in file_changes.iter().cloned()
    {
        if from != to {
            changes.push(Change::new(
                crate::patch::Operation::Move,
                to.clone(),
                Some(from.clone()),
                before.clone(),
                after.clone(),
            ));
            replacements.push(Replacement {
                path: from,
                before,
                after: None,
            });
            replacements.push(Replacement {
                path: to,
                before: None,
                after,
            });
        } else if !Replacement::are_same(before.as_ref(), after.as_ref()) {
            let replacement = Replacement {
                path: to,
                before,
                after,
            };
            changes.extend(Change::of_one_path(replacement.clone()));
            replacements.push(replacement);
        }
    }
    let diff = crate::convert::to_unified(&changes, 3, false).text;
    let stats = crate::patch::count::file_stats(&crate::api::parse(&diff, &Default::default()));
    let totals = Totals::of(changes.len(), &stats);
    Plan {
        report: Report::new(
            Some(crate::report::Format::Unified),
            stats,
            totals,
            Vec::new(),
        ),
        outcome: Outcome {
            changes,
            replacements,
            paths: Vec::new(),
            needs_ids: false,
            prunes_folders: false,
            intents: Vec::new(),
        },
    }
}
