//! Rewriting a patch in another format, and making one from two trees.

mod anchors;
mod hunks;
mod to_replacements;
mod to_v4a;
mod trees;
mod trial;
mod without_files;

pub(crate) use trees::diff;
pub(crate) use without_files::{lost_in_writing, write as without_files};

use crate::formats::{unified, v4a};
use crate::patch::{Dialect, FilePatch, Mode, Semantics, count};
use crate::plan::{Change, Outcome, Plan, may_be_written};
use crate::report::{Code, Diagnostic, FileStat, Format, Refusal, Report, Severity};
use crate::text::limits::Limits;
use crate::text::{count_lines, is_binary, without_bom};
use std::borrow::Cow;

/// What writing a patch depends on.
#[derive(Clone, Copy)]
pub(crate) struct Settings<'s> {
    pub context: usize,
    pub lossy: bool,
    /// The dialect that will read the result.
    pub dialect: Dialect,
    pub limits: Limits,
    /// The doubts that the user accepts, and so will accept in the result too.
    pub ignore: &'s [Code],
}

/// A patch that hunkit wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rewrite {
    /// The patch. Empty if there is nothing to change.
    pub text: Vec<u8>,
    /// The report on the patch that it was made from, with any warnings about the rewriting.
    pub report: Report,
}

impl Rewrite {
    pub(crate) fn unless_refused(text: Vec<u8>, report: Report) -> Result<Self, Refusal> {
        if report.ok {
            Ok(Self { text, report })
        } else {
            Err(Refusal::new(report))
        }
    }
}

impl Plan {
    /// The plan as a git diff with `context` lines around each change: a preview of what writing it would do.
    pub fn to_unified(&self, context: usize) -> Vec<u8> {
        to_unified(self.changes(), context, false).text
    }

    /// The git diff that gives back every byte and mode once the plan has been written.
    pub fn undo(&self) -> Vec<u8> {
        let inverse: Vec<_> = self.changes().iter().rev().map(Change::inverse).collect();
        to_unified(&inverse, 3, true).text
    }
}

/// A patch's text, and the counts of its sections.
#[derive(Default)]
pub(crate) struct Written {
    pub text: Vec<u8>,
    stats: Vec<FileStat>,
}

impl Written {
    fn count(&mut self, file: &FilePatch<'_>, change: &Change) {
        let mut stat = count::file_stat(file);
        if file.is_blind_delete() {
            stat.removed = change.old_content().map(count_lines);
        }
        self.stats.push(stat);
    }
}

pub(crate) fn write_outcome(
    outcome: &Outcome,
    to: Format,
    settings: &Settings<'_>,
    problems: &mut Vec<Diagnostic>,
) -> Written {
    match to {
        Format::Unified => to_unified(&outcome.changes, settings.context, outcome.needs_ids),
        Format::V4a | Format::Ops => to_v4a::write(outcome, to, settings, problems),
        Format::Blocks | Format::Edits => to_replacements::write(outcome, to, settings, problems),
    }
}

fn section(change: &Change, semantics: Semantics) -> FilePatch<'_> {
    let (old_mode, new_mode) = change.modes();
    let file = FilePatch::new(
        change.operation,
        Cow::Borrowed(&change.path),
        semantics,
        0..0,
    );
    FilePatch {
        from: change.from().map(Cow::Borrowed),
        old_mode,
        new_mode,
        ..file
    }
}

pub(crate) fn to_unified(changes: &[Change], context: usize, has_ids: bool) -> Written {
    let mut written = Written::default();
    for change in changes {
        let mut file = section(change, Semantics::GIT_DIFF);
        let (old, new) = (
            change.old_content().unwrap_or_default(),
            change.new_content().unwrap_or_default(),
        );
        let has_binary_side = is_binary(old) || is_binary(new);
        if has_binary_side && old != new && file.new_mode != Some(Mode::Symlink) {
            file.binary = Some(Box::new(unified::binary::between(
                change.old_content(),
                change.new_content(),
            )));
        } else {
            // Without context, an insertion above a BOM could not be told from one below it.
            let has_bom = without_bom(old).len() < old.len();
            file.hunks = hunks::unified(change, context.max(usize::from(has_bom)));
        }
        let ids = (has_ids && !file.hunks.is_empty())
            .then(|| unified::binary::short_ids(change.old_content(), change.new_content()));
        unified::write::section(&mut written.text, &file, ids.as_deref());
        written.count(&file, change);
    }
    written
}

/// Whether a V4A header can hold each of a section's names, and the dialect would then accept it.
fn can_name_in_v4a(file: &FilePatch<'_>, dialect: Dialect) -> bool {
    file.names()
        .all(|name| v4a::can_name(name) && may_be_written(name, dialect))
}

fn unrepresentable(path: &[u8], what: &str, to: Format, settings: &Settings<'_>) -> Diagnostic {
    let problem = Diagnostic::new(
        Code::Unrepresentable,
        format!("{} cannot say {what}", to.phrase()),
    )
    .in_file(path);
    if settings.lossy {
        problem.with_severity(Severity::Warning)
    } else if what == UNPLACED_EDIT {
        problem.help("give the files as they were before the edit, as with `-C`")
    } else {
        problem.help("keep the patch's format, or pass `--lossy` to leave this out")
    }
}

const UNPLACED_EDIT: &str = "a string replacement whose file is not at hand";
