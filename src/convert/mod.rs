//! Rewriting a patch in another format, and making one from two trees.

mod edits;
mod hunks;
mod to_v4a;
mod without_files;

pub(crate) use without_files::lost_in_writing;

use crate::ast::{FilePatch, Format, Header, Mode, Patch};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::options::Options;
use crate::parse::parse;
use crate::plan::{self, Change, Plan, Replacement};
use crate::report::{Refusal, Report};
use crate::text::{is_binary, without_bom};
use crate::tree::{Listing, Tree};
use crate::{count, ops, unified, v4a};
use std::borrow::Cow;
use std::iter::Peekable;

/// A patch that hunkit wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rewrite {
    /// The patch. Empty if there is nothing to change.
    pub text: Vec<u8>,
    /// The report on the patch that it was made from, with any warnings about the rewriting.
    pub report: Report,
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
/// let patch = hunkit::parse(b"*** Begin Patch\n*** Update File: a.txt\n-two\n+2\n*** End Patch\n", &options);
/// let diff = hunkit::convert(&patch, Some(&tree), Format::Unified, &options)?;
/// assert!(diff.text.ends_with(b"@@ -1,2 +1,2 @@\n one\n-two\n+2\n"));
/// # Ok::<(), hunkit::Refusal>(())
/// ```
pub fn convert(patch: &Patch<'_>, tree: Option<&dyn Tree>, to: Format, options: &Options) -> Result<Rewrite, Refusal> {
    let mut assessed = plan::assess(patch, tree, options);
    let mut text = Vec::new();
    if let Some((changes, replacements)) = &assessed.outcome {
        text = write_changes(changes, replacements, to, options, &mut assessed.diagnostics);
    } else if tree.is_none() && patch.is_valid() {
        text = without_files::write(patch, to, options, &mut assessed.diagnostics);
    }
    Rewrite { text, report: Report::new(patch, assessed.stats, assessed.diagnostics, options) }.unless_refused()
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
pub fn diff(old: &dyn Tree, new: &dyn Tree, to: Format, options: &Options) -> Result<Rewrite, Refusal> {
    let replacements = differences(old, new, options).map_err(|problem| Refusal::new(Report::of_failure(*problem)))?;
    let changes: Vec<_> = replacements.iter().cloned().flat_map(Replacement::into_changes).collect();
    let mut problems = Vec::new();
    let text = write_changes(&changes, &replacements, to, options, &mut problems);
    let reading = Options { limits: options.limits, dialect: to_v4a::reader(to, options), ..Options::default() };
    let patch = Patch { format: Some(to), ..parse(&text, &reading) };
    let mut stats: Vec<_> = patch.files.iter().map(count::file_stat).collect();
    for (file, stat) in patch.files.iter().zip(&mut stats).filter(|(file, _)| file.is_blind_delete()) {
        stat.removed = old.read(&file.path, usize::MAX >> 1).ok().map(|file| crate::text::count_lines(&file.content));
    }
    let report = Report::new(&patch, stats, problems, options);
    Rewrite { text, report }.unless_refused()
}

fn differences<'t>(
    old: &'t dyn Tree,
    new: &'t dyn Tree,
    options: &Options,
) -> Result<Vec<Replacement>, Box<Diagnostic>> {
    let limit = options.limits.capped().file_bytes;
    let listed = |tree: &'t dyn Tree| tree.all(limit).map_err(|error| plan::unreadable(b".", &error, limit));
    let (mut old, mut new) = (listed(old)?.peekable(), listed(new)?.peekable());
    let mut replacements = Vec::new();
    while let Some(path) = old.peek().into_iter().chain(new.peek()).map(|(path, _)| path).min().cloned() {
        let take = |listing: &mut Peekable<Listing<'_>>| match listing.next_if(|(next, _)| *next == path) {
            None => Ok(None),
            Some((_, Ok(None))) => {
                Err(Diagnostic::new(Code::NotAFile, "the path is a FIFO, socket or device").in_file(&path).into())
            }
            Some((_, read)) => read.map_err(|error| plan::unreadable(&path, &error, limit)),
        };
        let (before, after) = (take(&mut old)?, take(&mut new)?);
        if !Replacement::are_same(before.as_ref(), after.as_ref()) {
            replacements.push(Replacement { path, before, after });
        }
    }
    Ok(replacements)
}

impl Rewrite {
    pub(crate) fn unless_refused(self) -> Result<Self, Refusal> {
        if self.report.ok { Ok(self) } else { Err(Refusal::new(self.report)) }
    }
}

impl Plan {
    /// The plan as a git diff with `context` lines around each change: a preview of what writing it would do.
    pub fn to_unified(&self, context: usize) -> Vec<u8> {
        to_unified(&self.changes, context)
    }
}

pub(crate) fn write_changes(
    changes: &[Change],
    replacements: &[Replacement],
    to: Format,
    options: &Options,
    problems: &mut Vec<Diagnostic>,
) -> Vec<u8> {
    match to {
        Format::Unified => to_unified(changes, options.context),
        _ => to_v4a::write(changes, replacements, to, options, problems),
    }
}

/// Writes sections as they are.
pub(crate) fn write_files(files: &[FilePatch<'_>], to: Format) -> Vec<u8> {
    match to {
        _ if files.is_empty() => Vec::new(),
        Format::Unified => unified::write::diff(files),
        Format::V4a => v4a::write::envelope(files),
        Format::Ops => ops::write(files),
    }
}

fn section(change: &Change, header: Header) -> FilePatch<'_> {
    let (old_mode, new_mode) = change.modes();
    let file = FilePatch::new(change.operation, Cow::Borrowed(&change.path), header, 0..0);
    FilePatch { from: change.from().map(Cow::Borrowed), old_mode, new_mode, ..file }
}

fn to_unified(changes: &[Change], context: usize) -> Vec<u8> {
    let mut out = Vec::new();
    for change in changes {
        let mut file = section(change, Header::Git);
        let (old, new) = (change.old_content().unwrap_or_default(), change.new_content().unwrap_or_default());
        if old != new && (is_binary(old) || is_binary(new)) && file.new_mode != Some(Mode::Symlink) {
            file.binary = Some(Box::new(unified::binary::between(change.old_content(), change.new_content())));
        } else {
            // Without context, an insertion above a BOM could not be told from one below it.
            file.hunks = hunks::unified(old, new, context.max(usize::from(without_bom(old).len() < old.len())));
        }
        unified::write::section(&mut out, &file);
    }
    out
}

fn unrepresentable(path: &[u8], what: &str, to: Format, options: &Options) -> Diagnostic {
    let name = match to {
        Format::Ops => "an operation",
        Format::Unified => "a unified diff",
        Format::V4a => "V4A",
    };
    let problem = Diagnostic::new(Code::Unrepresentable, format!("{name} cannot say {what}")).in_file(path);
    if options.lossy {
        problem.with_severity(Severity::Warning)
    } else {
        problem.help("keep the patch's format, or pass `--lossy` to leave this out")
    }
}
