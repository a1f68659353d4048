//! The plan: every file's old and new content, worked out before anything is written.

mod change;
mod fits;
mod guarded;
pub(crate) mod merge;
mod names;
mod overlay;
mod prefixes;
mod resolve;
mod sections;
mod suggest;
mod without_files;
mod write;

pub use change::Change;
pub(crate) use guarded::{Guarded, Step};
pub(crate) use names::may_be_written;
pub(crate) use resolve::{Resolver, look_up};
pub(crate) use without_files::{accesses, needs_ids};

use crate::outline::Outlines;
use crate::patch::{Dialect, FilePatch, Hunk, Patch, count};
use crate::report::{Code, Diagnostic, FileStat, Refusal, Report};
use crate::text::encoding::Encoding;
use crate::text::limits::Limits;
use crate::text::path::SharedPath;
use crate::tree::content::Content;
use crate::tree::{Replacement, Tree};
use sections::Planner;
use std::collections::BTreeMap;
use std::fmt;

pub(crate) const REPAIR_NEEDS_SAFE: &str =
    "repair needs the safe dialect; `codex` and `agents` give those tools' own results";

/// What planning depends on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Settings<'s> {
    pub virtual_root: Option<&'s str>,
    pub overwrite: bool,
    pub unidiff_zero: bool,
    pub repair: bool,
    pub limits: Limits,
    /// Set when the outcome is only of interest, so that running out of `limits.plan_bytes` is no further error.
    pub is_refused_anyway: bool,
    /// Whether a changed line is needed whole, however long it is.
    pub needs_whole_lines: bool,
    /// Judges each path before its file is read.
    pub gate: Option<&'s dyn Gate>,
    /// The files as the patch's author saw them.
    pub base: Option<&'s (dyn Tree + Sync)>,
    pub encoding: Option<Encoding>,
    /// Set for a patch whose result has been judged already.
    pub skips_outlines: bool,
}

/// How a section uses a path.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// It copies the file, which stays as it is.
    Read,
    Write,
}

/// Decides which paths a patch may touch.
pub(crate) trait Gate: Sync {
    /// These refuse the patch, which is still planned.
    fn objections(&self, path: &[u8], access: Access) -> Vec<Diagnostic>;
    /// The error for a path whose file may not even be read.
    fn out_of_bounds(&self, path: &[u8]) -> Option<Diagnostic>;
    /// Whether no file in a folder may be read, so that even its name is kept back.
    fn hides_folder(&self, path: &[u8]) -> bool;
}

/// All that a patch would do. Previews, conversions and writes read the same plan, so they cannot disagree.
#[derive(Clone)]
pub struct Plan {
    pub(crate) outcome: Outcome,
    pub(crate) report: Report,
}

/// The net effect of a patch that applies.
#[derive(Clone)]
pub(crate) struct Outcome {
    pub changes: Vec<Change>,
    /// The same, path by path.
    pub replacements: Vec<Replacement>,
    /// The path at which each section left its file, if it wrote one.
    #[cfg_attr(not(feature = "syntax"), expect(dead_code))]
    pub paths: Vec<Option<SharedPath>>,
    /// Whether the result was spared its checks, so that a diff of it needs ids to be spared too.
    pub needs_ids: bool,
    /// Git removes the folders that a patch empties; the V4A tools leave them.
    pub prunes_folders: bool,
    /// One for each file that the patch leaves, if there is a base.
    pub intents: Vec<Intent>,
}

/// A file as the patch's author takes it to be afterwards, which is without what a merge has kept.
#[derive(Clone)]
pub(crate) struct Intent {
    pub path: SharedPath,
    /// Its path before the patch.
    pub origin: SharedPath,
    pub content: Content,
    /// Whether content was replaced without being quoted.
    pub is_overwrite: bool,
    /// Whether the patch was placed in the base, and not in a later version that it fits instead.
    pub follows_base: bool,
}

impl Plan {
    /// The net change to each file. A file that ends up as it began is left out.
    pub fn changes(&self) -> &[Change] {
        &self.outcome.changes
    }

    /// The counts, where each hunk landed, and any warnings.
    pub fn report(&self) -> &Report {
        &self.report
    }

    pub(crate) fn refusal(&self, problem: Diagnostic) -> Refusal {
        Refusal::new(self.report.clone().with(problem))
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Plan")
            .field("changes", &self.changes())
            .field("report", &self.report)
            .finish()
    }
}

/// What is known about a patch before diagnostics are graded.
pub(crate) struct Assessment {
    pub stats: Vec<FileStat>,
    pub diagnostics: Vec<Diagnostic>,
    /// Present if there was a tree and the patch applies to it.
    pub outcome: Option<Outcome>,
    pub derived: Derived,
    pub outlines: Outlines,
    /// Whether a limit kept planning from finding out if the patch applies.
    pub is_unfinished: bool,
}

impl Assessment {
    /// The outcome, unless a doubt stands.
    pub fn certain_outcome(&self, grading: crate::report::Grading<'_>) -> Option<&Outcome> {
        self.outcome.as_ref().filter(|_| {
            !self
                .diagnostics
                .iter()
                .any(|problem| grading.is_open_doubt(problem))
        })
    }
    pub fn before_planning(patch: &Patch<'_>) -> Self {
        Self {
            stats: count::file_stats(patch),
            diagnostics: patch.diagnostics.clone(),
            outcome: None,
            derived: Derived::default(),
            outlines: Outlines::default(),
            is_unfinished: false,
        }
    }
}

/// The hunks that planning worked out in place of a patch's own, by the numbers of the section and of the hunk.
#[derive(Default)]
pub(crate) struct Derived(BTreeMap<(usize, usize), Vec<Hunk<'static>>>);

impl Derived {
    fn add(&mut self, section: usize, hunks: Vec<(usize, Hunk<'static>)>) {
        for (index, hunk) in hunks {
            self.0.entry((section, index)).or_default().push(hunk);
        }
    }

    /// Puts `hunks` in the place of all those of a section.
    fn replace(&mut self, section: usize, file: &FilePatch<'_>, mut hunks: Vec<Hunk<'static>>) {
        for (index, own) in file.hunks.iter().enumerate() {
            self.0.insert(
                (section, index),
                hunks.drain(..).map(|hunk| hunk.derived_from(own)).collect(),
            );
        }
    }

    /// The hunks of a section as they would be applied.
    pub fn hunks<'h>(
        &'h self,
        section: usize,
        file: &'h FilePatch<'h>,
    ) -> impl Iterator<Item = &'h Hunk<'h>> {
        self.numbered(section, file).map(|(_, hunk)| hunk)
    }

    /// The same, each with the index of the hunk that it is, or was worked out from.
    fn numbered<'h>(
        &'h self,
        section: usize,
        file: &'h FilePatch<'h>,
    ) -> impl Iterator<Item = (usize, &'h Hunk<'h>)> + Clone {
        file.hunks.iter().enumerate().flat_map(move |(index, own)| {
            let derived = self.0.get(&(section, index));
            derived
                .map_or(std::slice::from_ref(own), Vec::as_slice)
                .iter()
                .map(move |hunk| (index, hunk))
        })
    }
}

pub(crate) fn assess(
    patch: &Patch<'_>,
    tree: Option<&dyn Tree>,
    settings: &Settings<'_>,
) -> Assessment {
    let mut assessed = Assessment::before_planning(patch);
    assessed.diagnostics.extend(names::check(patch));
    if settings.repair && patch.dialect != Dialect::Safe {
        let problem = Diagnostic::new(Code::DialectSyntax, REPAIR_NEEDS_SAFE);
        assessed
            .diagnostics
            .push(problem.help("leave out one of the two"));
    }
    // An error that belongs to no one file leaves every section in doubt.
    let is_readable = patch
        .diagnostics
        .iter()
        .all(|problem| !problem.is_error() || problem.path.is_some());
    match tree {
        Some(tree) if is_readable => {
            let unprefixed = if settings.repair {
                prefixes::set_aside(patch, &mut assessed.diagnostics)
            } else {
                Vec::new()
            };
            let unplanned = settings
                .base
                .map(|_| (assessed.stats.clone(), assessed.diagnostics.clone()));
            let in_base =
                Planner::new(patch, tree, settings, fits::Choices::new()).run(&mut assessed);
            if let Some(unplanned) = unplanned.filter(|_| !in_base.is_empty()) {
                let mut plan_again = |choices| {
                    (assessed.stats, assessed.diagnostics) = unplanned.clone();
                    assessed.outcome = None;
                    Planner::new(patch, tree, settings, choices).run(&mut assessed)
                };
                let in_today = plan_again(
                    in_base
                        .keys()
                        .map(|path| (path.clone(), fits::Choice::Today))
                        .collect(),
                );
                plan_again(fits::choose(&in_base, in_today));
            }
            let is_borne_out = assessed.outcome.is_some();
            let judged = |(problem, kind): (_, Option<_>)| {
                if is_borne_out {
                    kind.map(|kind| prefixes::repaired(patch, problem, kind))
                } else {
                    Some(problem)
                }
            };
            assessed
                .diagnostics
                .extend(unprefixed.into_iter().filter_map(judged));
        }
        _ => without_files::check(patch, tree.is_some(), settings, &mut assessed.diagnostics),
    }
    assessed
}
