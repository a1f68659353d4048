//! All that is said of one row of a data set, from one plan.

use super::compare::{self, Comparison};
use super::patch_id::{self, PatchId};
use super::{Settings, input};
use crate::convert;
use crate::patch::Patch;
use crate::report::{Code, Diagnostic, Format, Report};
use crate::tree::Tree;

/// The form in which a row carries its patch.
#[derive(Clone, Copy)]
pub enum Emit {
    /// As `lint --fix` gives it.
    Fixed,
    /// As `convert` gives it.
    Converted(Format),
}

impl std::str::FromStr for Emit {
    type Err = crate::report::UnknownName;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        if name == "fixed" {
            Ok(Emit::Fixed)
        } else {
            name.parse().map(Emit::Converted)
        }
    }
}

/// The verdict on one row.
pub struct Row {
    /// As from `lint`, with any problems of emitting.
    pub report: Report,
    /// Whether the patch could be read.
    pub is_valid: bool,
    /// If there is a reference.
    pub against: Option<Comparison>,
    /// If the patch could be read, and changes something.
    pub patch_id: Option<PatchId>,
    /// If it was asked for, and the row passes.
    pub emitted: Option<Vec<u8>>,
}

impl Row {
    #[cfg(feature = "cli")]
    pub(crate) fn of_failure(problem: Diagnostic) -> Self {
        Self {
            report: Report::of_failure(problem),
            is_valid: false,
            against: None,
            patch_id: None,
            emitted: None,
        }
    }
}

pub(crate) fn judge(
    given: &Patch<'_>,
    reference: Option<&Patch<'_>>,
    tree: Option<&dyn Tree>,
    emit: Option<Emit>,
    settings: &Settings<'_>,
) -> Row {
    let patch = &*input::prepared(given, tree, settings);
    let mut assessed = super::assess(patch, tree, settings);
    let against = reference
        .map(|reference| compare::with_assessed(patch, &assessed, reference, tree, settings));
    let patch_id = patch_id::of(patch, assessed.outcome.as_ref());
    let report = super::lint_assessed(patch, &mut assessed, tree, settings);

    let (text, mut problems) = match (emit, &assessed.outcome) {
        (Some(Emit::Converted(format)), Some(outcome)) if report.ok => {
            let mut problems = Vec::new();
            (
                convert::write_outcome(outcome, format, &settings.writing, &mut problems).text,
                problems,
            )
        }
        (Some(Emit::Converted(format)), None) if report.ok => {
            parts(super::convert(given, tree, format, settings))
        }
        // A fix may mend what the report refuses.
        (Some(Emit::Fixed), _) => match super::fix(given, tree, settings) {
            Ok(fixed) => {
                let report = fixed
                    .report
                    .diagnostics
                    .into_iter()
                    .filter(is_about_rewriting)
                    .fold(report, Report::with);
                return Row {
                    report,
                    is_valid: patch.is_valid(),
                    against,
                    patch_id,
                    emitted: Some(fixed.text),
                };
            }
            Err(refusal) => (Vec::new(), refusal.into_report().diagnostics),
        },
        (Some(Emit::Converted(_)) | None, _) => Default::default(),
    };
    problems.retain(is_about_rewriting);
    settings.grading.grade(&mut problems);
    let report = problems.into_iter().fold(report, Report::with);
    let emitted = (report.ok && matches!(emit, Some(Emit::Converted(_)))).then_some(text);
    Row {
        report,
        is_valid: patch.is_valid(),
        against,
        patch_id,
        emitted,
    }
}

fn is_about_rewriting(problem: &Diagnostic) -> bool {
    matches!(
        problem.code,
        Code::Unrepresentable | Code::EstimatedLines | Code::UnfitForGit | Code::GuessedFix
    )
}

fn parts(rewrite: Result<convert::Rewrite, crate::report::Refusal>) -> (Vec<u8>, Vec<Diagnostic>) {
    rewrite.map_or_else(
        |refusal| (Vec::new(), refusal.into_report().diagnostics),
        |done| (done.text, done.report.diagnostics),
    )
}
