//! A policy and a selection together, as the gate that planning asks.

use super::glob::{PolicyError, Root};
use super::{Policy, Selection};
use crate::plan::{Access, Gate};
use crate::report::{Code, Diagnostic};
use std::borrow::Cow;

/// All that limits a patch's paths.
pub(crate) struct Bounds<'b> {
    pub policy: Cow<'b, Policy>,
    pub selection: Cow<'b, Selection>,
}

impl<'b> Bounds<'b> {
    pub fn new(
        policy: &'b Policy,
        selection: &'b Selection,
        root: Root<'_>,
    ) -> Result<Self, Box<Diagnostic>> {
        let bad_glob = |error: PolicyError| {
            Diagnostic::new(Code::IoError, error.to_string()).help("correct the glob")
        };
        Ok(Self {
            policy: policy.settled(root).map_err(bad_glob)?,
            selection: selection.settled(root, policy).map_err(bad_glob)?,
        })
    }

    /// `None` if every path may be touched, so that planning need not ask.
    pub fn gate(&self) -> Option<&dyn Gate> {
        (self.policy.judges_paths() || !self.selection.is_empty()).then_some(self)
    }
}

impl Gate for Bounds<'_> {
    fn objections(&self, path: &[u8], access: Access) -> Vec<Diagnostic> {
        let mut problems = self.policy.objections(path, access);
        // The section was kept, so it reaches the file by a link that the patch itself makes.
        if access == Access::Write && self.selection.excludes(path) {
            problems.push(Diagnostic::new(Code::OutOfScope, "the path is excluded").in_file(path));
        }
        problems
    }

    fn out_of_bounds(&self, path: &[u8]) -> Option<Diagnostic> {
        self.policy.out_of_bounds(path)
    }

    fn hides_folder(&self, path: &[u8]) -> bool {
        self.policy.hides_folder(path)
    }
}
