//! The settings that every entry point takes.

use crate::ast::{Dialect, Format};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::limits::Limits;
use crate::policy::Policy;

/// Settings for parsing, planning, linting and converting. Start from the default and set fields.
///
/// ```
/// let mut options = hunkit::Options::default();
/// options.dialect = hunkit::Dialect::Codex;
/// options.policy.max_lines_changed = Some(30);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The only format to accept. Default: any. Read by [`parse`](crate::parse).
    pub format: Option<Format>,
    /// Read by [`parse`](crate::parse); the patch remembers it for planning.
    pub dialect: Dialect,
    /// How many leading folders to strip from a unified diff's paths. Default: one if there are `a/` and `b/` prefixes.
    pub strip: Option<usize>,
    /// Parse the patch that undoes the given one.
    pub reverse: bool,
    /// Absolute paths below this folder, such as `/mnt/data`, map into the root.
    pub virtual_root: Option<String>,
    /// Let an add or a move replace a file that has content.
    pub overwrite: bool,
    /// Trust a unified diff's line numbers for insertions that have no context.
    pub unidiff_zero: bool,
    /// Treat every warning as an error.
    pub strict: bool,
    /// Warnings and notes to leave out. An error cannot be ignored.
    pub ignore: Vec<Code>,
    /// Warnings and notes to treat as errors.
    pub raise: Vec<Code>,
    /// What a patch may change.
    pub policy: Policy,
    /// How large input may be.
    pub limits: Limits,
    /// Lines of context in written patches. Default: 3.
    pub context: usize,
    /// When converting, leave out what the target format cannot say, with a warning, rather than fail.
    pub lossy: bool,
    /// When fixing, also make guesses that may change the meaning.
    pub unsafe_fixes: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            format: None,
            dialect: Dialect::Safe,
            strip: None,
            reverse: false,
            virtual_root: None,
            overwrite: false,
            unidiff_zero: false,
            strict: false,
            ignore: Vec::new(),
            raise: Vec::new(),
            policy: Policy::default(),
            limits: Limits::default(),
            context: 3,
            lossy: false,
            unsafe_fixes: false,
        }
    }
}

impl Options {
    /// Drops what is ignored, and raises what is to be raised.
    pub(crate) fn grade(&self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain(|problem| problem.is_error() || !self.ignore.contains(&problem.code));
        for problem in diagnostics {
            if self.raise.contains(&problem.code) || (self.strict && problem.severity == Severity::Warning) {
                problem.severity = Severity::Error;
            }
        }
    }
}
