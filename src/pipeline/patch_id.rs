//! An id of a patch's paths and changed lines, the same in every format and at any context.

use crate::patch::{Hunk, LineKind, Operation, Patch};
use crate::plan::Outcome;
use crate::text::{diff, path, without_bom};
use sha1::{Digest, Sha1};
use std::collections::BTreeMap;

/// Displayed, it is 32 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PatchId([u8; 16]);

impl serde::Serialize for PatchId {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&crate::text::hex(&self.0))
    }
}

/// For each path: where the file came from, its removed lines, and its added ones.
#[derive(Default)]
struct Changed(BTreeMap<Vec<u8>, [Vec<u8>; 3]>);

impl Changed {
    /// `None` for a deleted file, whose lines some formats list and others do not.
    fn file(
        &mut self,
        operation: Operation,
        from: Option<&[u8]>,
        written: &[u8],
    ) -> Option<&mut [Vec<u8>; 3]> {
        let normal = |written| path::normalize(written).map_or(written.to_vec(), Vec::from);
        let parts = self.0.entry(normal(written)).or_default();
        if !matches!(operation, Operation::Add | Operation::Update) {
            parts[0].extend(operation.listing(from.map(normal).as_deref(), b"").bytes());
        }
        (operation != Operation::Delete).then_some(parts)
    }
}

/// An author may remove and add a line that stays, so the two sides are compared afresh.
fn add_lines([_, removed, added]: &mut [Vec<u8>; 3], old: &[&[u8]], new: &[&[u8]]) {
    for edit in diff::of_slices(old, new) {
        for (part, lines) in [
            (&mut *removed, &old[edit.old]),
            (&mut *added, &new[edit.new]),
        ] {
            for line in lines {
                part.extend_from_slice(line);
                part.push(b'\n');
            }
        }
    }
}

/// From the outcome if there is one. `None` if the patch cannot be read, or changes nothing.
pub(super) fn of(patch: &Patch<'_>, outcome: Option<&Outcome>) -> Option<PatchId> {
    let mut changed = Changed::default();
    for change in outcome.iter().flat_map(|outcome| &outcome.changes) {
        if let Some(parts) = changed.file(change.operation(), change.from(), change.path()) {
            let ([old, new], edits) = change.compared();
            for edit in edits {
                // A line whose ending alone has changed, or that has lost a BOM, drops out here.
                let [old, new] = [(&old, &edit.old), (&new, &edit.new)].map(|(file, lines)| {
                    let text = |line| {
                        if line == 0 {
                            without_bom(file.text(0))
                        } else {
                            file.text(line)
                        }
                    };
                    Vec::from_iter(lines.clone().map(text))
                });
                add_lines(parts, &old, &new);
            }
        }
    }
    for file in patch.files.iter().filter(|_| outcome.is_none()) {
        let Some(parts) = changed.file(file.operation, file.from(), &file.path) else {
            continue;
        };
        parts[2].extend(file.binary.iter().flat_map(|binary| &*binary.new_id));
        for hunk in &file.hunks {
            let side = |other| {
                Vec::from_iter(
                    Hunk::lines(hunk)
                        .filter(|line| line.kind != other)
                        .map(|line| line.text),
                )
            };
            add_lines(parts, &side(LineKind::Added), &side(LineKind::Removed));
        }
    }
    let mut hasher = Sha1::new();
    for part in changed
        .0
        .iter()
        .flat_map(|(path, parts)| [path].into_iter().chain(parts))
    {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let digits = *hasher.finalize().first_chunk()?;
    (patch.is_valid() && !changed.0.is_empty()).then_some(PatchId(digits))
}
