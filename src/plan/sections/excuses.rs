//! Looks at the files to see whether a doubt that the reader raised has an excuse.

use super::Planner;
use crate::plan::overlay::{Slot, View};
use crate::report::{Code, Diagnostic, Echoed, Excuse};
use crate::text::path::{self, PathFault};
use bstr::ByteSlice;

/// Each is looked for in the whole file.
const MOST_HUNKS: usize = 64;

fn without_spaces(text: &[u8]) -> Vec<u8> {
    text.iter()
        .copied()
        .filter(|byte| !byte.is_ascii_whitespace())
        .collect()
}

impl Planner<'_> {
    /// Drops each problem whose excuse holds. The others are doubts.
    pub(super) fn weigh_excuses(&mut self, problems: &mut Vec<Diagnostic>) {
        let has_failed = self.problems.iter().any(Diagnostic::is_error);
        problems.retain_mut(|problem| {
            let holds = match &problem.excuse.0 {
                None | Some(Excuse::Logged) => return true,
                Some(Excuse::Quotation { .. }) => self.is_quoted(problem),
                Some(Excuse::Outside(paths)) => paths.iter().all(|path| self.is_outside(path)),
                Some(Excuse::Echo(sections)) => {
                    has_failed || sections.iter().all(|echoed| self.is_made(echoed))
                }
            };
            *problem = Diagnostic {
                code: Code::IgnoredCall,
                ..problem.clone().into_doubt()
            };
            !holds
        });
    }

    fn is_quoted(&mut self, fence: &Diagnostic) -> bool {
        let quoted = without_spaces(&self.patch.source[fence.span.clone().unwrap_or_default()]);
        let slot = self.slot_to_look_at(fence.path.as_deref().unwrap_or_default().as_bytes());
        slot.is_some_and(|slot| {
            let mut versions = slot
                .before
                .iter()
                .chain(slot.now.as_ref().map(|held| &held.file));
            versions.any(|file| without_spaces(&file.content).contains_str(&quoted))
        })
    }

    fn is_outside(&self, written: &[u8]) -> bool {
        match path::checked(written, self.settings.virtual_root) {
            Ok(path) => {
                path::is_absolute(&path)
                    && self
                        .overlay
                        .files
                        .tree
                        .relative(&path::join(&path, b"name"))
                        .is_none()
            }
            Err(fault) => matches!(fault, PathFault::Escapes),
        }
    }

    /// The same change at another place in the file is no echo. Its old text is then still there, and its new is not.
    fn is_made(&mut self, Echoed { paths, hunks }: &Echoed) -> bool {
        let made = self
            .slot_to_look_at(&paths[1])
            .map(|slot| slot.path.clone());
        let Some(slot) = self
            .slot_to_look_at(&paths[0])
            .filter(|slot| Some(&slot.path) == made.as_ref())
        else {
            return false;
        };
        let result = slot
            .now
            .as_ref()
            .map_or(Vec::new(), |held| without_spaces(&held.file.content));
        let has = |text| result.contains_str(without_spaces(text));
        hunks
            .iter()
            .take(MOST_HUNKS)
            .all(|[old, new]| has(new) || !has(old))
    }

    /// A file that cannot be read excuses nothing.
    fn slot_to_look_at(&mut self, written: &[u8]) -> Option<&Slot> {
        let is_affordable = self.overlay.held_bytes <= self.settings.limits.plan_bytes;
        let path = self.relative(written).ok().filter(|_| is_affordable)?;
        let resolved = self.overlay.resolve(&path, true, View::Now).ok()?;
        let slot = self.overlay.slot(&resolved).ok()?;
        Some(&self.overlay.slots[slot])
    }
}
