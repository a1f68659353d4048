//! Changing a folder, one writer at a time.

use super::Options;
use crate::patch::Patch;
use crate::plan::Plan;
use crate::report::{Diagnostic, Refusal, Report, Totals};
use crate::tree::disk::{self, Held, Manner, Occasion};
use crate::tree::{DiskTree, Tree};
use std::time::Duration;

/// The sole right to change a folder, among all of hunkit's processes and threads, until it is dropped.
///
/// Plan and write through one of these, and edits that come at the same time all land, one after another.
#[derive(Debug)]
pub struct Writer<'t> {
    tree: &'t DiskTree,
    recovery: Vec<Diagnostic>,
    /// Why nothing may be written until the user asks for recovery.
    obstacle: Option<Diagnostic>,
    wait: Duration,
    lock: Held,
}

impl DiskTree {
    /// How long the calls that take no `wait` wait for another writer.
    pub const LOCK_WAIT: Duration = Duration::from_secs(30);

    /// Waits for other writers, then undoes or finishes any write that was killed. Fails with `locked` after `wait`.
    ///
    /// A journal that may have come from another tree is left for [`Writer::recover`], and stops every write until then.
    pub fn writer(&self, wait: Duration) -> Result<Writer<'_>, Refusal> {
        let lock = self.exclude_writers(wait)?;
        let (recovery, obstacle) = match disk::recover(self, Occasion::BeforeWrite) {
            Ok(recovery) => (recovery, None),
            Err(problem) => (Vec::new(), Some(*problem)),
        };
        Ok(Writer {
            tree: self,
            recovery,
            obstacle,
            wait,
            lock,
        })
    }

    /// Plans and writes a patch, with no other writer in between.
    pub fn apply(&self, patch: &Patch<'_>, options: &Options) -> Result<Plan, Refusal> {
        let writer = self.writer(Self::LOCK_WAIT)?;
        let plan = writer.plan(patch, options)?;
        writer.write(&plan).map(|()| plan)
    }

    /// Makes the planned changes, or none. A file that changed since the plan was made is refused.
    pub fn write(&self, plan: &Plan) -> Result<(), Refusal> {
        self.writer(Self::LOCK_WAIT)?.write(plan)
    }

    /// As [`write`](Self::write), and flushes files and folders, so that the same holds after a power cut.
    pub fn write_synced(&self, plan: &Plan) -> Result<(), Refusal> {
        self.writer(Self::LOCK_WAIT)?.write_synced(plan)
    }
}

impl Writer<'_> {
    /// As [`plan`](crate::plan). The report also says if a killed write was recovered from first.
    pub fn plan(&self, patch: &Patch<'_>, options: &Options) -> Result<Plan, Refusal> {
        self.plan_by(&|tree| super::plan(patch, tree, options))
    }

    pub(super) fn plan_by(
        &self,
        planning: &dyn Fn(&dyn Tree) -> Result<Plan, Refusal>,
    ) -> Result<Plan, Refusal> {
        self.check_obstacle()?;
        let with_recovery =
            |report: Report| self.recovery.iter().cloned().fold(report, Report::with);
        match planning(self.tree) {
            Ok(plan) => Ok(Plan {
                report: with_recovery(plan.report),
                ..plan
            }),
            Err(refusal) => Err(Refusal::new(with_recovery(refusal.into_report()))),
        }
    }

    /// As [`DiskTree::write`].
    pub fn write(&self, plan: &Plan) -> Result<(), Refusal> {
        self.write_plan(plan, false)
    }

    /// As [`DiskTree::write_synced`].
    pub fn write_synced(&self, plan: &Plan) -> Result<(), Refusal> {
        self.write_plan(plan, true)
    }

    fn write_plan(&self, plan: &Plan, syncs: bool) -> Result<(), Refusal> {
        self.check_obstacle()?;
        let manner = Manner {
            syncs,
            prunes_folders: plan.outcome.prunes_folders,
        };
        disk::replace(self.tree, &plan.outcome.replacements, manner)
            .map_err(|problem| plan.refusal(*problem))
    }

    fn check_obstacle(&self) -> Result<(), Refusal> {
        self.obstacle
            .clone()
            .map_or(Ok(()), |problem| Err(Refusal::of(problem)))
    }

    /// Acts on every journal in the root or below it, wherever that came from, and on this user's journals in roots above.
    /// It also removes the temporary files of killed one-file writes, which have no journal.
    ///
    /// The report has a `recovered` warning for each thing that was done, and an error for what could not be.
    pub fn recover(self) -> Report {
        let mut notes = self.recovery;
        notes.extend(disk::recover_within(self.tree));
        drop(self.lock);
        for outer in self.tree.interrupted_above() {
            match outer.writer(self.wait) {
                Ok(Writer {
                    obstacle: None,
                    recovery,
                    ..
                }) => notes.extend(recovery),
                Ok(_) => notes.push(disk::torn(&outer.root)),
                Err(refusal) => notes.extend(refusal.into_report().diagnostics),
            }
        }
        Report::new(None, Vec::new(), Totals::of(0, &[]), notes)
    }
}
