//! Changing a folder, one writer at a time.

use super::Options;
use crate::patch::Patch;
use crate::plan::Plan;
use crate::report::{Code, Diagnostic, Refusal, Report, Totals};
use crate::text::plural;
use crate::tree::DiskTree;
use crate::tree::disk::{self, Held, Manner};
use std::time::Duration;

/// The sole right to change a folder, among all of hunkit's processes and threads, until it is dropped.
///
/// Plan and write through one of these, and edits that come at the same time all land, one after another.
#[derive(Debug)]
pub struct Writer<'t> {
    tree: &'t DiskTree,
    recovery: Vec<Diagnostic>,
    _lock: Held,
}

impl DiskTree {
    /// How long the calls that take no `wait` wait for another writer.
    pub const LOCK_WAIT: Duration = Duration::from_secs(30);

    /// Waits for other writers, then undoes or finishes any write that was killed. Fails with `locked` after `wait`.
    pub fn writer(&self, wait: Duration) -> Result<Writer<'_>, Refusal> {
        let refusal = |problem: Box<Diagnostic>| Refusal::new(Report::of_failure(*problem));
        let lock = self.exclude_writers(wait).map_err(refusal)?;
        let recovery = disk::recover(self).map_err(refusal)?;
        Ok(Writer {
            tree: self,
            recovery,
            _lock: lock,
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
        let with_recovery =
            |report: Report| self.recovery.iter().cloned().fold(report, Report::with);
        match super::plan(patch, self.tree, options) {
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
        let manner = Manner {
            syncs,
            prunes_folders: plan.outcome.prunes_folders,
        };
        disk::replace(self.tree, &plan.outcome.replacements, manner)
            .map_err(|problem| plan.refusal(*problem))
    }

    /// Also looks through the whole tree for the temporary files of killed one-file writes, which have no record.
    /// The report has a `recovered` warning for each thing that was done.
    pub fn recover(mut self) -> Report {
        let removed = disk::sweep(self.tree);
        if removed > 0 {
            let what = format!(
                "removed {} of interrupted writes",
                plural(removed, "temporary file")
            );
            self.recovery.push(Diagnostic::new(Code::Recovered, what));
        }
        Report::new(None, Vec::new(), Totals::of(0, &[]), self.recovery)
    }
}
