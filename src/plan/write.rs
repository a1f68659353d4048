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
