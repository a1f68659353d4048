//! Trees that can be written to.

use crate::plan::Plan;
use crate::report::{Code, Diagnostic, Refusal};
use crate::tree::{Layered, MemoryTree, Tree};
use std::io;

/// Works out a plan for the tree that it is given.
type Planning<'p> = &'p dyn Fn(&dyn Tree) -> Result<Plan, Refusal>;

/// A [`Tree`] that takes changes: a `DiskTree`, a [`MemoryTree`], a [`Layered`] tree, or a store of your own.
pub trait Store: Tree {
    /// Makes all of [`Plan::changes`], or none.
    fn save(&mut self, plan: &Plan) -> io::Result<()>;

    /// Plans and saves, with no other writer in between.
    #[doc(hidden)]
    fn change(&mut self, planning: Planning<'_>) -> Result<Plan, Refusal> {
        plan_and_save(self, planning)
    }

    /// The folder on disk, if that is what it is.
    #[doc(hidden)]
    #[cfg(not(target_family = "wasm"))]
    fn as_folder(&mut self) -> Option<&mut crate::tree::DiskTree> {
        None
    }
}

/// What [`Store::change`] does, where there is no other writer to keep out.
pub fn plan_and_save(
    store: &mut (impl Store + ?Sized),
    planning: Planning<'_>,
) -> Result<Plan, Refusal> {
    let plan = planning(&&*store)?;
    store.save(&plan).map_err(|error| {
        plan.refusal(Diagnostic::new(
            Code::IoError,
            format!("cannot write the files: {error}"),
        ))
    })?;
    Ok(plan)
}

impl Store for MemoryTree {
    fn save(&mut self, plan: &Plan) -> io::Result<()> {
        self.write(plan).map_err(io::Error::other)
    }
}

impl<T: Tree> Store for Layered<T> {
    fn save(&mut self, plan: &Plan) -> io::Result<()> {
        self.add(&plan.outcome.replacements);
        Ok(())
    }
}

#[cfg(not(target_family = "wasm"))]
impl Store for crate::tree::DiskTree {
    fn save(&mut self, plan: &Plan) -> io::Result<()> {
        self.write(plan).map_err(io::Error::other)
    }

    fn change(&mut self, planning: Planning<'_>) -> Result<Plan, Refusal> {
        let writer = self.writer(Self::LOCK_WAIT)?;
        let plan = writer.plan_by(planning)?;
        writer.write(&plan).map(|()| plan)
    }

    fn as_folder(&mut self) -> Option<&mut Self> {
        Some(self)
    }
}
