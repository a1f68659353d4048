//! Hands a plan to the trees that can be written.

use super::Plan;
use crate::report::Refusal;
use crate::tree::MemoryTree;

impl MemoryTree {
    /// Makes the planned changes, or none if a file is no longer as it was when the plan was made.
    pub fn write(&mut self, plan: &Plan) -> Result<(), Refusal> {
        self.replace(&plan.outcome.replacements)
            .map_err(|problem| plan.refusal(*problem))
    }
}

#[cfg(not(target_family = "wasm"))]
mod disk {
    use super::{Plan, Refusal};
    use crate::tree::disk::{DiskTree, Manner};

    impl DiskTree {
        /// Makes the planned changes, or none. A file that changed since the plan was made is refused.
        pub fn write(&self, plan: &Plan) -> Result<(), Refusal> {
            self.write_plan(plan, false)
        }

        /// As [`write`](Self::write), and flushes files and folders, so that the same holds after a power cut.
        pub fn write_synced(&self, plan: &Plan) -> Result<(), Refusal> {
            self.write_plan(plan, true)
        }

        fn write_plan(&self, plan: &Plan, syncs: bool) -> Result<(), Refusal> {
            let manner = Manner {
                syncs,
                prunes_folders: plan.outcome.prunes_folders,
            };
            self.replace(&plan.outcome.replacements, manner)
                .map_err(|problem| plan.refusal(*problem))
        }
    }
}
