//! The pipeline: it takes a reply through the other folders, in order.
//!
//! ```text
//! input ──> plan ──> check ──> a report, a plan to write, or a rewritten patch
//! ```

#[cfg(feature = "cli")]
pub(crate) mod batch;
pub(crate) mod compare;
mod fix;
pub(crate) mod input;
pub(crate) mod patch_id;
pub(crate) mod row;
pub(crate) mod series;

pub(crate) use fix::fix;

use crate::check::policy::{Bounds, Policy, Root, Selection};
#[cfg(feature = "syntax")]
use crate::check::syntax;
use crate::check::{content, dialects};
use crate::convert::{self, Rewrite};
use crate::patch::{FilePatch, Patch};
use crate::plan::{self, Assessment, Plan};
use crate::reply;
use crate::report::{Code, Diagnostic, FileStat, Format, Grading, Refusal, Report};
use crate::tree::Tree;

/// A patch that is past a count limit is planned only this far, which is enough to list the other faults of most.
const BYTES_FOR_A_REFUSED_PATCH: usize = 8 << 20;

/// The settings of every stage.
#[derive(Clone, Copy)]
pub(crate) struct Settings<'s> {
    pub reading: reply::Settings<'s>,
    pub planning: plan::Settings<'s>,
    pub writing: convert::Settings<'s>,
    pub grading: Grading<'s>,
    pub policy: &'s Policy,
    pub selection: &'s Selection,
    pub unsafe_fixes: bool,
    /// Whether a plan is to warn of broken syntax too.
    pub checks_syntax: bool,
    /// Whether linting parses the files, for that warning, `effect` and `symbols`.
    #[cfg_attr(not(feature = "syntax"), expect(dead_code))]
    pub syntax: bool,
    #[cfg(feature = "syntax")]
    pub checkers: &'s [syntax::Checker],
}

impl<'s> Settings<'s> {
    /// For a job whose purpose is to tell what a log did.
    pub fn trusting_logs(mut self) -> Self {
        self.grading.trusts_logs = true;
        self
    }

    pub fn bounds(&self, tree: Option<&dyn Tree>) -> Result<Bounds<'s>, Box<Diagnostic>> {
        Bounds::new(self.policy, self.selection, self.root(tree))
    }
    pub fn root<'r>(&'r self, tree: Option<&'r dyn Tree>) -> Root<'r> {
        Root {
            tree,
            virtual_root: self.planning.virtual_root,
        }
    }
}

/// Plans a patch and judges it by the policy.
fn assess(patch: &Patch<'_>, tree: Option<&dyn Tree>, settings: &Settings<'_>) -> Assessment {
    let policy = settings.policy;
    let bounds = match settings.bounds(tree) {
        Ok(bounds) => bounds,
        Err(problem) => {
            return Assessment {
                diagnostics: vec![*problem],
                is_unfinished: true,
                ..Assessment::before_planning(patch)
            };
        }
    };
    let mut planning = plan::Settings {
        gate: bounds.gate(),
        needs_whole_lines: policy.reads_added_lines(),
        ..settings.planning
    };
    if tree.is_some() && policy.is_exceeded_by(patch) {
        planning.is_refused_anyway = true;
        planning.limits.plan_bytes = planning.limits.plan_bytes.min(BYTES_FOR_A_REFUSED_PATCH);
    }
    let mut assessed = plan::assess(patch, tree, &planning);
    policy.check_content(patch, &mut assessed);
    assessed
}

pub(crate) fn plan(
    patch: &Patch<'_>,
    tree: &dyn Tree,
    settings: &Settings<'_>,
) -> Result<Plan, Refusal> {
    let patch = &*input::prepared(patch, Some(tree), settings);
    let mut assessed = assess(patch, Some(tree), settings);
    // A diff can be read before it is used. Files that are written cannot.
    assessed
        .diagnostics
        .iter_mut()
        .for_each(|problem| problem.doubt |= problem.code == Code::ChangedOutside);
    content::check_raised(patch, &mut assessed, settings.grading);
    check_syntax(patch, &mut assessed, settings, settings.checks_syntax);
    let report = patch.report(assessed.stats, assessed.diagnostics, settings.grading);
    match assessed.outcome {
        Some(outcome) if report.ok => Ok(Plan { outcome, report }),
        _ => Err(Refusal::new(report)),
    }
}

pub(crate) fn convert(
    patch: &Patch<'_>,
    tree: Option<&dyn Tree>,
    to: Format,
    settings: &Settings<'_>,
) -> Result<Rewrite, Refusal> {
    let patch = &*input::prepared(patch, tree, settings);
    let mut assessed = assess(patch, tree, settings);
    content::check_raised(patch, &mut assessed, settings.grading);
    check_syntax(patch, &mut assessed, settings, false);
    let problems = &mut assessed.diagnostics;
    let text = match &assessed.outcome {
        Some(outcome) => convert::write_outcome(outcome, to, &settings.writing, problems).text,
        None if tree.is_none() && patch.is_valid() => convert::without_files(
            patch,
            to,
            settings.planning.virtual_root,
            &settings.writing,
            problems,
        ),
        None => Vec::new(),
    };
    let is_about_estimates =
        |problem: &Diagnostic| matches!(problem.code, Code::EstimatedLines | Code::UnfitForGit);
    problems.retain(|problem| !(patch.origin.has_true_lines && is_about_estimates(problem)));
    Rewrite::unless_refused(
        text,
        patch.report(assessed.stats, assessed.diagnostics, settings.grading),
    )
}

pub(crate) fn stat(patch: &Patch<'_>, tree: Option<&dyn Tree>, settings: &Settings<'_>) -> Report {
    let patch = &*input::prepared(patch, tree, settings);
    let needs_files = tree.is_some() && patch.files.iter().any(FilePatch::needs_file_for_counts);
    let mut counted = Assessment::before_planning(patch);
    if needs_files || settings.policy.has_limits() {
        let Assessment {
            stats, diagnostics, ..
        } = assess(patch, tree, settings);
        counted.stats = stats
            .into_iter()
            .map(|stat| FileStat {
                placements: Vec::new(),
                unchanged: false,
                ..stat
            })
            .collect();
        let is_about_limits = |problem: &Diagnostic| {
            problem.code.is_from_policy() && !patch.diagnostics.contains(problem)
        };
        counted
            .diagnostics
            .extend(diagnostics.into_iter().filter(is_about_limits));
    }
    patch.report(
        counted.stats,
        counted.diagnostics,
        Grading {
            allows_doubts: true,
            ..settings.grading
        },
    )
}

pub(crate) fn lint(patch: &Patch<'_>, tree: Option<&dyn Tree>, settings: &Settings<'_>) -> Report {
    let patch = &*input::prepared(patch, tree, settings);
    lint_assessed(patch, &mut assess(patch, tree, settings), tree, settings)
}

/// Takes the counts and diagnostics from `assessed`, and leaves its outcome.
fn lint_assessed(
    patch: &Patch<'_>,
    assessed: &mut Assessment,
    tree: Option<&dyn Tree>,
    settings: &Settings<'_>,
) -> Report {
    let found = content::check(patch, assessed);
    assessed.diagnostics.extend(found);
    check_syntax(patch, assessed, settings, true);
    #[cfg(feature = "syntax")]
    if let Some(outcome) = assessed.outcome.as_ref().filter(|_| settings.syntax) {
        crate::check::effect::add(
            &mut assessed.stats,
            outcome,
            &assessed.outlines,
            settings.planning.encoding,
        );
    }
    let (stats, mut diagnostics) = (
        std::mem::take(&mut assessed.stats),
        std::mem::take(&mut assessed.diagnostics),
    );
    let (outcome, is_unfinished) = (assessed.outcome.as_ref(), assessed.is_unfinished);
    if let (Some(tree), Some(outcome), Ok(bounds)) = (tree, outcome, settings.bounds(tree)) {
        let planning = plan::Settings {
            gate: bounds.gate(),
            ..settings.planning
        };
        diagnostics.extend(dialects::compare(
            patch,
            tree,
            &outcome.replacements,
            &planning,
        ));
    }
    let is_in_doubt = diagnostics
        .iter()
        .any(|problem| settings.grading.is_open_doubt(problem));
    Report {
        applies: (tree.is_some() && !is_unfinished).then_some(outcome.is_some() && !is_in_doubt),
        ..patch.report(stats, diagnostics, settings.grading)
    }
}

/// Linting always asks. Otherwise files are parsed only if the user has made that matter.
#[cfg(feature = "syntax")]
fn check_syntax(
    patch: &Patch<'_>,
    assessed: &mut Assessment,
    settings: &Settings<'_>,
    is_asked_for: bool,
) {
    let is_wanted =
        (is_asked_for && settings.syntax) || settings.grading.raises(Code::BrokenSyntax);
    let outlines = (is_wanted || (settings.syntax && !settings.checkers.is_empty()))
        .then_some(&assessed.outlines);
    let is_ignored = settings.grading.ignore.contains(&Code::BrokenSyntax);
    if let Some(outcome) = &assessed.outcome
        && !is_ignored
        && (outlines.is_some() || !settings.checkers.is_empty())
    {
        let found = syntax::check(
            patch,
            outcome,
            &assessed.diagnostics,
            outlines,
            settings.checkers,
            settings.planning.encoding,
        );
        assessed.diagnostics.extend(found);
    }
}

/// A check that the user relies on must not pass only because it was left out of the build.
#[cfg(not(feature = "syntax"))]
fn check_syntax(_: &Patch<'_>, assessed: &mut Assessment, settings: &Settings<'_>, _: bool) {
    if settings.grading.raises(Code::BrokenSyntax) {
        let problem = Diagnostic::new(
            Code::IoError,
            "this build of hunkit has no parsers for `broken_syntax`",
        );
        assessed
            .diagnostics
            .push(problem.help("use the command or the Python package"));
    }
}
