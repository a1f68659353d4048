//! The entry points. Each hands the stages their own part of [`Options`].

mod apply_diff;
mod jobs;
mod named;
mod options;
mod store;
mod stream;
#[cfg(not(target_family = "wasm"))]
mod writer;

pub use apply_diff::{apply_diff, pieces_after_diff};
pub use jobs::Job;
pub use named::OptionsError;
pub use options::{Base, Options};
pub use store::{Store, plan_and_save};
pub use stream::Stream;
#[cfg(not(target_family = "wasm"))]
pub use writer::Writer;

use crate::convert::Rewrite;
use crate::logs::LoggedCall;
use crate::patch::Patch;
use crate::pipeline::{self, input};
use crate::plan::{Guarded, Plan};
use crate::report::{Code, Diagnostic, Format, Refusal, Report};
use crate::tree::Tree;

/// Finds and parses the patch in a model's reply, whatever its format and wrapping. For an agent's log, that is
/// the net change of the session.
///
/// Parsing never fails: every problem is in [`Patch::diagnostics`].
///
/// ```
/// let reply = b"Here you are:\n```diff\n--- a/f.py\n+++ b/f.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n```\n";
/// let patch = hunkit::parse(reply, &Default::default());
/// assert!(patch.is_valid());
/// assert_eq!(patch.files()[0].path(), b"f.py");
/// assert_eq!(patch.files()[0].added(), Some(1));
/// ```
pub fn parse<'a>(reply: &'a [u8], options: &Options) -> Patch<'a> {
    input::read(reply, &options.settings())
}

/// Works out what `patch` would do to `tree`, and checks it against the policy. Nothing is written.
///
/// ```
/// let tree = hunkit::MemoryTree::from_iter([("a.py", "x = 1\n")]);
/// let options = hunkit::Options::default();
/// let reply = b"*** Begin Patch\n*** Update File: a.py\n@@\n-x = 7\n+x = 2\n*** End Patch\n";
/// let refusal = hunkit::plan(&hunkit::parse(reply, &options), &tree, &options).unwrap_err();
/// assert!(refusal.to_string().contains(r#"file has:  "x = 1""#));
/// ```
pub fn plan(patch: &Patch<'_>, tree: &dyn Tree, options: &Options) -> Result<Plan, Refusal> {
    options.admit(Job::Plan, Some(patch), true)?;
    pipeline::plan(patch, tree, &options.settings())
}

/// Applies the patch in a reply to the files: all of it, or nothing.
///
/// ```
/// let mut files = hunkit::MemoryTree::from_iter([("a.py", "x = 1\n")]);
/// hunkit::apply(b"--- a.py\n+++ a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n", &mut files, &Default::default())?;
/// assert_eq!(files.get("a.py"), Some(&b"x = 2\n"[..]));
/// # Ok::<(), hunkit::Refusal>(())
/// ```
pub fn apply(reply: &[u8], files: &mut dyn Store, options: &Options) -> Result<Plan, Refusal> {
    let patch = parse(reply, options);
    files.change(&|tree| plan(&patch, tree, options))
}

/// How close `patch` comes to `reference`. With a tree their results are compared, and without one their own lines.
pub fn compare(
    patch: &Patch<'_>,
    reference: &Patch<'_>,
    tree: Option<&dyn Tree>,
    options: &Options,
) -> pipeline::compare::Comparison {
    pipeline::compare::compare(patch, reference, tree, &options.settings())
}

/// What `batch` says of one row.
pub fn judge_row(
    patch: &Patch<'_>,
    reference: Option<&Patch<'_>>,
    tree: Option<&dyn Tree>,
    emit: Option<pipeline::row::Emit>,
    options: &Options,
) -> pipeline::row::Row {
    pipeline::row::judge(patch, reference, tree, emit, &options.settings())
}

/// Counts a patch, and judges it by any policy. With a tree, the files are read where the patch alone does not tell the counts.
pub fn stat(patch: &Patch<'_>, tree: Option<&dyn Tree>, options: &Options) -> Report {
    match options.admit(Job::Count, Some(patch), tree.is_some()) {
        Ok(()) => pipeline::stat(patch, tree, &options.settings()),
        Err(refusal) => refusal.into_report(),
    }
}

/// Checks a patch's text and judges it by the policy; with a tree, also whether and how it would apply.
///
/// ```
/// let mut options = hunkit::Options::default();
/// options.policy.max_lines_changed = Some(2);
/// // The header claims one line; the body, which is what would be applied, has three.
/// let patch = hunkit::parse(b"--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n+c\n", &options);
/// let report = hunkit::lint(&patch, None, &options);
/// assert!(!report.ok);
/// assert_eq!(report.totals.added, 2);
/// ```
pub fn lint(patch: &Patch<'_>, tree: Option<&dyn Tree>, options: &Options) -> Report {
    match options.admit(Job::Plan, Some(patch), tree.is_some()) {
        Ok(()) => pipeline::lint(patch, tree, &options.settings()),
        Err(refusal) => refusal.into_report(),
    }
}

/// The same patch with its wrappers gone and its counts right; with a tree, also with true line numbers and
/// context. Nothing that could change the meaning is done unless [`Options::unsafe_fixes`] is set.
///
/// ```
/// let options = hunkit::Options::default();
/// let patch = hunkit::parse(b"```diff\n--- a/f\n+++ b/f\n@@ -1,9 +1,9 @@\n-a\n+b\n```\n", &options);
/// assert_eq!(hunkit::fix(&patch, None, &options)?.text, b"--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n");
/// # Ok::<(), hunkit::Refusal>(())
/// ```
pub fn fix(
    patch: &Patch<'_>,
    tree: Option<&dyn Tree>,
    options: &Options,
) -> Result<Rewrite, Refusal> {
    options.admit(Job::Fix, Some(patch), tree.is_some())?;
    pipeline::fix(patch, tree, &options.settings())
}

/// Rewrites `patch` in another format.
///
/// With a tree, the result has true line numbers and context. Without one, it keeps the patch's own lines,
/// with right counts, and line numbers are estimates. What the format cannot say is an error unless
/// [`Options::lossy`] is set.
///
/// ```
/// use hunkit::{Format, MemoryTree, Options};
///
/// let tree = MemoryTree::from_iter([("a.txt", "one\ntwo\n")]);
/// let options = Options::default();
/// let reply = b"*** Begin Patch\n*** Update File: a.txt\n-two\n+2\n*** End Patch\n";
/// let diff = hunkit::convert(&hunkit::parse(reply, &options), Some(&tree), Format::Unified, &options)?;
/// assert!(diff.text.ends_with(b"@@ -1,2 +1,2 @@\n one\n-two\n+2\n"));
/// # Ok::<(), hunkit::Refusal>(())
/// ```
pub fn convert(
    patch: &Patch<'_>,
    tree: Option<&dyn Tree>,
    to: Format,
    options: &Options,
) -> Result<Rewrite, Refusal> {
    options.admit(Job::Convert, Some(patch), tree.is_some())?;
    pipeline::convert(patch, tree, to, &options.settings().trusting_logs())
}

/// The calls in an agent's log that edit files or tried to, each with its diff. Without a tree, the log's own copies
/// of the files are used.
pub fn calls(
    log: &[u8],
    tree: Option<&dyn Tree>,
    options: &Options,
) -> Result<Vec<LoggedCall>, Refusal> {
    options.admit(Job::Replay, None, tree.is_some())?;
    let settings = options.settings().trusting_logs();
    let no_log = || {
        Refusal::of(Diagnostic::new(
            Code::NoPatch,
            "the input is not the log of an agent that hunkit knows",
        ))
    };
    let (log, source) = input::as_log(log, &settings).ok_or_else(no_log)?;
    pipeline::series::calls(
        input::replay(&mut &log[..], source, tree, &settings, true),
        tree,
        &settings,
    )
    .map(|(calls, _)| calls)
}

/// A mailbox for `git am`, with one patch for each tool call of a log or a conversation. Only a log can do without a tree.
pub fn series(
    patch: &Patch<'_>,
    tree: Option<&dyn Tree>,
    options: &Options,
) -> Result<Rewrite, Refusal> {
    options.admit(Job::Replay, Some(patch), tree.is_some())?;
    pipeline::series::series(patch, tree, &options.settings().trusting_logs())
}

/// The patch that turns `old` into `new`. Renames are not detected, and `.git` is left out.
///
/// ```
/// use hunkit::{Format, MemoryTree};
///
/// let (old, new) = (MemoryTree::from_iter([("a", "1\n")]), MemoryTree::from_iter([("a", "2\n")]));
/// let patch = hunkit::diff(&old, &new, Format::V4a, &Default::default())?;
/// assert_eq!(patch.text, b"*** Begin Patch\n*** Update File: a\n@@\n-1\n+2\n*** End Patch\n");
/// # Ok::<(), hunkit::Refusal>(())
/// ```
pub fn diff(
    old: &dyn Tree,
    new: &dyn Tree,
    to: Format,
    options: &Options,
) -> Result<Rewrite, Refusal> {
    options.admit(Job::Diff, None, true)?;
    let bounds = options.settings().bounds(Some(old))?;
    let trees = if options.reverse {
        [new, old]
    } else {
        [old, new]
    };
    let trees = trees.map(|tree| Guarded::new(tree, &options.planning()));
    crate::convert::diff(
        trees,
        &|path| bounds.selection.keeps(path),
        to,
        &options.writing(),
        options.grading(),
    )
}

#[cfg(not(target_family = "wasm"))]
impl crate::tree::Repositories {
    /// `folder` as it was when a session began, if its log names a commit that the repository has. Codex's logs do.
    pub fn of_log(
        &self,
        folder: impl AsRef<std::path::Path>,
        log: &[u8],
    ) -> Option<crate::tree::GitTree> {
        self.revision(folder, &crate::logs::Source::of(log)?.commit(log)?)
            .ok()
    }
}

impl Patch<'_> {
    /// The patch as text in any format, from its own lines. For true line numbers, [`convert`] it with a tree.
    pub fn write(&self, format: Format) -> Result<Vec<u8>, Refusal> {
        convert(self, None, format, &Options::default()).map(|rewrite| rewrite.text)
    }
}
