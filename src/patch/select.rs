//! Keeping part of a patch.

use super::{FilePatch, Hunk, Operation, Patch};
use crate::report::{Code, Diagnostic, call};
use crate::text::shown;
use std::ops::Range;

impl<'a> Patch<'a> {
    /// Keeps the sections that `keep` accepts. Errors stay, because they put the whole reply in doubt.
    pub fn retain_files(&mut self, mut keep: impl FnMut(&FilePatch<'a>) -> bool) {
        let mut dropped = Vec::new();
        self.files.retain(|file| {
            let is_kept = keep(file);
            if !is_kept {
                if let Some(call) = call::at_offset(&self.origin.calls, file.span.start) {
                    self.origin.calls[call].left_out.push(shown(&file.path));
                }
                dropped.push(file.span.clone());
                dropped.extend(file.hunks.iter().map(Hunk::span));
            }
            is_kept
        });
        self.forget(dropped);
    }

    /// Keeps the hunks that `keep` accepts, given each with its section's path.
    ///
    /// A section goes when nothing is left of it. A file is added or deleted whole, so there it goes with any hunk.
    pub fn retain_hunks(&mut self, mut keep: impl FnMut(&[u8], &Hunk<'a>) -> bool) {
        let mut dropped = Vec::new();
        self.files.retain_mut(|file| {
            let count = file.hunks.len();
            file.hunks.retain(|hunk| {
                let is_kept = keep(&file.path, hunk);
                if !is_kept {
                    dropped.push(hunk.span());
                }
                is_kept
            });
            file.hunks.len() == count
                || match file.operation {
                    Operation::Add | Operation::Delete => false,
                    Operation::Move | Operation::Copy => true,
                    Operation::Update => !file.hunks.is_empty() || file.old_mode != file.new_mode,
                }
        });
        self.forget(dropped);
    }

    /// Gives each section the names that `rename` has for its own, and drops those for which it has none.
    pub(crate) fn rename_files(&mut self, mut rename: impl FnMut(&[u8]) -> Option<Vec<u8>>) {
        self.files.retain_mut(|file| {
            file.names_mut()
                .all(|name| rename(name).map(|path| *name = path.into()).is_some())
        });
        self.envelopes.clear();
    }

    /// Drops the warnings about parts of the source that are no longer in the patch.
    fn forget(&mut self, mut dropped: Vec<Range<usize>>) {
        if dropped.is_empty() {
            return;
        }
        dropped.sort_by_key(|span| span.start);
        let is_dropped = |at: usize| {
            let next = dropped.partition_point(|span| span.end <= at);
            dropped.get(next).is_some_and(|span| span.contains(&at))
        };
        self.diagnostics.retain(|problem| {
            problem.is_error()
                || !problem
                    .span
                    .as_ref()
                    .is_some_and(|span| is_dropped(span.start))
        });
        self.envelopes.clear();
        self.origin.log = None;
        if self.files.is_empty() {
            self.diagnostics.push(Diagnostic::new(
                Code::NoChange,
                "no part of the patch was selected",
            ));
        }
    }
}
