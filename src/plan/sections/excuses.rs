//! Looks at the files to see whether a doubt that the reader raised has an excuse.

use super::Planner;
use crate::plan::overlay::{Slot, View};
use crate::report::{Diagnostic, Excuse};
use bstr::ByteSlice;

fn without_spaces(text: &[u8]) -> Vec<u8> {
    text.iter()
        .copied()
        .filter(|byte| !byte.is_ascii_whitespace())
        .collect()
}

impl Planner<'_> {
    pub(super) fn excuses(&mut self, doubt: &Diagnostic) -> bool {
        let path = doubt.path.as_deref().unwrap_or_default().as_bytes();
        match &doubt.excuse.0 {
            Some(Excuse::Quotation) => {
                let quoted =
                    without_spaces(&self.patch.source[doubt.span.clone().unwrap_or_default()]);
                self.slot_to_look_at(path).is_some_and(|slot| {
                    let mut versions = slot
                        .before
                        .iter()
                        .chain(slot.now.as_ref().map(|held| &held.file));
                    versions.any(|file| without_spaces(&file.content).contains_str(&quoted))
                })
            }
            Some(Excuse::Logged) | None => false,
        }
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
