//! A failure as a value. A step that fails must have said why, and the compiler checks that.

use super::{Diagnostic, Severity};
use std::ops::{Deref, DerefMut};

/// Proof that an error was reported. Only [`Diagnostics::error`] makes one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Refused(());

/// The problems so far. None can be taken out again, so a [`Refused`] stays true.
#[derive(Default)]
pub(crate) struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub fn error(&mut self, problem: Diagnostic) -> Refused {
        self.0.push(problem.with_severity(Severity::Error));
        Refused(())
    }

    /// For a problem that does not stop the step.
    pub fn add(&mut self, problem: Diagnostic) {
        self.0.push(problem);
    }

    pub fn into_vec(self) -> Vec<Diagnostic> {
        self.0
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<T: IntoIterator<Item = Diagnostic>>(&mut self, problems: T) {
        self.0.extend(problems);
    }
}

impl Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl DerefMut for Diagnostics {
    fn deref_mut(&mut self) -> &mut [Diagnostic] {
        &mut self.0
    }
}
