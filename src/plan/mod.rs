//! The plan: every file's old and new content, worked out before anything is written.

mod change;
mod overlay;
mod sections;
mod suggest;

pub use change::Change;
pub(crate) use change::Replacement;
pub(crate) use overlay::unreadable;

use crate::ast::{FilePatch, Format, Hunk, LineKind, Operation, Patch};
use crate::count::{self, FileStat};
use crate::diagnostic::{Code, Diagnostic};
use crate::options::Options;
use crate::path;
use crate::report::{Refusal, Report};
use crate::tree::{MemoryTree, Tree};
use sections::Planner;

/// All that a patch would do. Previews, conversions and writes read the same plan, so they cannot disagree.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) changes: Vec<Change>,
    /// The same, path by path.
    pub(crate) replacements: Vec<Replacement>,
    /// Git removes the folders that a patch empties; the V4A tools leave them.
    pub(crate) prunes_folders: bool,
    pub(crate) report: Report,
}

impl Plan {
    /// The net change to each file. A file that ends up as it began is left out.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The counts, where each hunk landed, and any warnings.
    pub fn report(&self) -> &Report {
        &self.report
    }

    pub(crate) fn refusal(&self, problem: Diagnostic) -> Refusal {
        Refusal::new(self.report.clone().with(problem))
    }
}

/// Works out what `patch` would do to `tree`, and checks it against the policy. Nothing is written.
///
/// ```
/// let tree = hunkit::MemoryTree::from_iter([("a.py", "x = 1\n")]);
/// let options = hunkit::Options::default();
/// let patch = hunkit::parse(b"*** Begin Patch\n*** Update File: a.py\n@@\n-x = 7\n+x = 2\n*** End Patch\n", &options);
/// let refusal = hunkit::plan(&patch, &tree, &options).unwrap_err();
/// assert!(refusal.to_string().contains(r#"file has:  "x = 1""#));
/// ```
pub fn plan(patch: &Patch<'_>, tree: &dyn Tree, options: &Options) -> Result<Plan, Refusal> {
    assess(patch, Some(tree), options).into_plan(patch, options)
}

/// Counts a patch. With a tree, the files that V4A deletes are read so that their lines count too.
pub fn stat(patch: &Patch<'_>, tree: Option<&dyn Tree>, options: &Options) -> Report {
    let stats = match tree.filter(|_| patch.files.iter().any(FilePatch::is_blind_delete)) {
        Some(tree) => assess(patch, Some(tree), options)
            .stats
            .into_iter()
            .map(|stat| FileStat { placements: Vec::new(), ..stat })
            .collect(),
        None => patch.files.iter().map(count::file_stat).collect(),
    };
    Report::new(patch, stats, patch.diagnostics.clone(), options)
}

/// What is known about a patch before diagnostics are graded.
pub(crate) struct Assessment {
    pub stats: Vec<FileStat>,
    pub diagnostics: Vec<Diagnostic>,
    /// Present if there was a tree and the patch applies to it, whatever the policy says.
    pub outcome: Option<(Vec<Change>, Vec<Replacement>)>,
}

impl Assessment {
    pub fn into_plan(self, patch: &Patch<'_>, options: &Options) -> Result<Plan, Refusal> {
        let report = Report::new(patch, self.stats, self.diagnostics, options);
        match self.outcome.filter(|_| report.ok) {
            Some((changes, replacements)) => {
                Ok(Plan { changes, replacements, prunes_folders: patch.format == Some(Format::Unified), report })
            }
            None => Err(Refusal::new(report)),
        }
    }
}

pub(crate) fn assess(patch: &Patch<'_>, tree: Option<&dyn Tree>, options: &Options) -> Assessment {
    let mut stats: Vec<_> = patch.files.iter().map(count::file_stat).collect();
    let mut diagnostics = patch.diagnostics.clone();
    // An error that belongs to no one file leaves every section in doubt.
    let is_readable = patch.diagnostics.iter().all(|problem| !problem.is_error() || problem.path.is_some());
    let (outcome, resolved) = match tree.filter(|_| is_readable) {
        Some(tree) => Planner::new(patch, tree, options).run(&mut stats, &mut diagnostics),
        None => {
            // A header that could not be read has no path, and has an error already.
            let is_valid = patch.is_valid();
            let named = patch.files.iter().filter(|file| is_valid || !file.path.is_empty());
            named.for_each(|file| check_text(file, tree.is_some(), options, &mut diagnostics));
            (None, Vec::new())
        }
    };
    for (index, file) in patch.files.iter().enumerate().filter(|_| options.policy.judges_paths()) {
        let source = file.from.as_deref().filter(|_| file.operation != Operation::Copy && !file.undoes_copy);
        let written = source
            .into_iter()
            .chain([&*file.path])
            .filter_map(|path| path::checked(path, options.virtual_root.as_deref()).ok());
        let mut paths: Vec<_> = match resolved.get(index).filter(|paths| !paths.is_empty()) {
            Some(paths) => paths.iter().map(|path| path.into()).collect(),
            None => written.collect(),
        };
        paths.sort();
        paths.dedup();
        paths.iter().for_each(|path| options.policy.check_path(file, path, &mut diagnostics));
    }
    options.policy.check_content(patch, &stats, &mut diagnostics);
    Assessment { stats, diagnostics, outcome }
}

/// What can be said of a section without its file.
fn check_text(file: &FilePatch<'_>, has_root: bool, options: &Options, problems: &mut Vec<Diagnostic>) {
    for written in file.from.iter().chain([&file.path]) {
        let problem = match path::checked(written, options.virtual_root.as_deref()) {
            Err(fault) => fault.diagnostic(written),
            Ok(path) if path::is_absolute(&path) && !has_root => {
                let problem =
                    Diagnostic::new(Code::AbsolutePath, "the path is absolute, and may lie outside the project");
                problem.in_file(written).help("give the path relative to the root of the project")
            }
            Ok(_) => continue,
        };
        problems.push(problem.at(file.span.clone()));
    }
    let is_plain_update =
        file.operation == Operation::Update && file.old_mode == file.new_mode && !file.hunks.is_empty();
    if is_plain_update && file.hunks.iter().all(changes_nothing) {
        problems.push(no_change(file));
    }
}

fn changes_nothing(hunk: &Hunk<'_>) -> bool {
    let side = |other| hunk.lines().filter(move |line| line.kind != other).map(|line| (line.text, line.ending));
    hunk.added() == hunk.removed() && side(LineKind::Added).eq(side(LineKind::Removed))
}

fn no_change(file: &FilePatch<'_>) -> Diagnostic {
    Diagnostic::new(Code::NoChange, "this section changes nothing").at(file.span.clone()).in_file(&file.path)
}

pub(crate) fn changed_since_read(path: &[u8]) -> Diagnostic {
    Diagnostic::new(Code::FileChanged, "the file changed after it was read").in_file(path).help("apply the patch again")
}

impl MemoryTree {
    /// Makes the planned changes, or none if a file is no longer as it was when the plan was made.
    pub fn write(&mut self, plan: &Plan) -> Result<(), Refusal> {
        for Replacement { path, before, .. } in &plan.replacements {
            if !Replacement::are_same(self.files.get(path), before.as_ref()) {
                return Err(plan.refusal(changed_since_read(path)));
            }
        }
        for Replacement { path, after, .. } in &plan.replacements {
            match after {
                Some(file) => self.files.insert(path.clone(), file.clone()),
                None => self.files.remove(path),
            };
        }
        Ok(())
    }
}
