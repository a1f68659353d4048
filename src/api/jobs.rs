//! Which function honours which option. Giving it any other is a usage error, so that none is ignored.

use super::{Options, OptionsError};
use crate::patch::{Dialect, Patch};
use crate::report::{Code, Diagnostic, Refusal};

/// What a function does with its options.
#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    /// `parse` and `Stream`. In Rust they are the first half of another job, which then judges the options.
    Parse,
    /// `stat`.
    Count,
    /// `plan`, `apply`, `lint` and `compare`.
    Plan,
    /// `fix`.
    Fix,
    /// `convert`.
    Convert,
    /// `calls` and `series`.
    Replay,
    /// `diff`.
    Diff,
    /// A `Workspace`.
    Serve,
}

use Job::*;

const READING: &[Job] = &[Parse, Count, Plan, Fix, Convert, Replay, Serve];
const PLANNING: &[Job] = &[Count, Plan, Fix, Convert, Replay, Serve];
const REPORTING: &[Job] = &[Count, Plan, Fix, Convert, Replay, Serve, Diff];

/// Each option that some job cannot honour: its name, whether it is set, and the jobs that can.
type Row = (&'static str, fn(&Options) -> bool, &'static [Job]);

#[rustfmt::skip]
const OPTIONS: &[Row] = &[
    ("format", |options| options.format.is_some(), READING),
    ("strip", |options| options.strip.is_some(), READING),
    ("last", |options| options.last, READING),
    ("log", |options| options.log, READING),
    ("only_unanswered", |options| options.only_unanswered, READING),
    ("allow_empty", |options| options.allow_empty, READING),
    ("edit_tools", |options| !options.edit_tools.is_empty(), READING),
    ("repair", |options| options.repair, READING),
    ("virtual_root", |options| options.virtual_root.is_some(), READING),
    ("base", |options| options.base.is_some(), &[Count, Plan, Fix, Convert, Replay]),
    ("encoding", |options| options.encoding.is_some(), PLANNING),
    ("overwrite", |options| options.overwrite, PLANNING),
    ("unidiff_zero", |options| options.unidiff_zero, PLANNING),
    ("limits", |options| options.policy.has_limits(), PLANNING),
    ("include`, `exclude` or `only", |options| !options.selection.is_empty(), REPORTING),
    ("strict", |options| options.strict, REPORTING),
    ("ignore", |options| !options.ignore.is_empty() && !options.repair, REPORTING),
    ("error", |options| !options.raise.is_empty(), REPORTING),
    ("check", Options::has_checkers, &[Plan, Fix, Convert, Replay, Serve]),
    ("syntax", |options| !options.syntax, PLANNING),
    ("context", |options| options.context != 3, &[Fix, Convert, Replay, Diff, Serve]),
    ("lossy", |options| options.lossy, &[Convert, Diff]),
    ("unsafe_fixes", |options| options.unsafe_fixes, &[Fix]),
];

impl Options {
    fn has_checkers(&self) -> bool {
        #[cfg(feature = "syntax")]
        return !self.checkers.is_empty();
        #[cfg(not(feature = "syntax"))]
        false
    }

    /// Fails with the first option that the job would ignore.
    #[doc(hidden)]
    pub fn fit(&self, job: Job, has_files: bool) -> Result<(), OptionsError> {
        let is_unused = |(_, is_set, jobs): &&Row| is_set(self) && !jobs.contains(&job);
        let why = match OPTIONS.iter().find(is_unused) {
            Some((name, ..)) => format!("`{name}` has no meaning for this function"),
            None if !has_files && self.base.is_some() => "`base` needs the files".into(),
            None if !has_files && self.has_checkers() => "`check` needs the files".into(),
            None => return Ok(()),
        };
        Err(OptionsError::Shape(why))
    }

    /// An option that only parsing can honour, and that `patch` was not parsed with.
    fn too_late_for(&self, patch: &Patch<'_>, job: Job) -> Option<&'static str> {
        let parsed = patch.origin.parsed_with.0;
        let writes_v4a = matches!(job, Fix | Convert);
        let differences = [
            (
                "format",
                self.format.is_some()
                    && self.format != parsed.format
                    && self.format != patch.format,
            ),
            (
                "dialect",
                !writes_v4a
                    && ![Dialect::Safe, parsed.dialect, patch.dialect].contains(&self.dialect),
            ),
            ("strip", self.strip.is_some() && self.strip != parsed.strip),
            ("reverse", self.reverse && !parsed.reverse),
            ("last", self.last && !parsed.last),
            (
                "only_unanswered",
                self.only_unanswered && !parsed.only_unanswered,
            ),
            ("allow_empty", self.allow_empty && !parsed.allows_empty),
            (
                "edit_tools",
                !self.edit_tools.is_empty() && !parsed.has_edit_tools,
            ),
        ];
        differences
            .into_iter()
            .find_map(|(name, differs)| differs.then_some(name))
    }

    pub(crate) fn admit(
        &self,
        job: Job,
        patch: Option<&Patch<'_>>,
        has_files: bool,
    ) -> Result<(), Refusal> {
        let refusal = |why: String| Refusal::of(Diagnostic::new(Code::InvalidOption, why));
        self.fit(job, has_files)
            .map_err(|error| refusal(error.to_string()))?;
        match patch.and_then(|patch| self.too_late_for(patch, job)) {
            Some(name) => Err(refusal(format!(
                "`{name}` takes effect in `parse`, and the patch was not parsed with it"
            ))),
            None => Ok(()),
        }
    }
}
