//! Conversion from the patch's own lines, for when the files are not at hand.

use super::{Settings, to_replacements, unrepresentable};
use crate::formats::{self, operations, v4a};
use crate::patch::{
    Dialect, FilePatch, Hunk, Line, LineKind, Mode, Operation, Patch, StatedRanges,
};
use crate::report::{Code, Diagnostic, Format};
use crate::text::{Ending, path};
use bstr::ByteSlice;
use foldhash::HashSet;
use std::borrow::Cow;

pub(crate) fn write(
    patch: &Patch<'_>,
    to: Format,
    virtual_root: Option<&str>,
    settings: &Settings<'_>,
    problems: &mut Vec<Diagnostic>,
) -> Vec<u8> {
    let mut files = patch.files.clone();
    for name in files.iter_mut().flat_map(FilePatch::names_mut) {
        if let Ok(relative) = path::checked(name, virtual_root) {
            *name = Cow::Owned(relative.into_owned());
        }
    }
    let mut lose = |file: &FilePatch<'_>, what: &str| {
        problems.push(unrepresentable(&file.path, what, to, settings).at(file.span.clone()))
    };
    if to != Format::Edits {
        files.retain(|file| {
            lost_with_text(file)
                .inspect(|what| lose(file, what))
                .is_none()
        });
    }
    let mut unfit = Vec::new();
    let doubt = match to {
        Format::Unified => {
            unfit.extend(files.iter().flat_map(unfit_for_git));
            files = one_hunk_each(files);
            for_unified(&mut files)
        }
        Format::V4a | Format::Ops => {
            let had_blocks = files.iter().any(FilePatch::runs_hunks_in_order);
            files = one_hunk_each(files);
            for_v4a(&mut files, to, patch.dialect, &mut lose)
                .or(had_blocks.then_some(UNCHECKED_CONTEXT))
        }
        Format::Blocks | Format::Edits => for_replacements(&mut files, to, &mut lose),
    };
    problems.extend(doubt.map(|why| {
        Diagnostic::new(
            Code::EstimatedLines,
            format!("the files were not read, so {why}"),
        )
    }));
    problems.append(&mut unfit);
    formats::write_with_ids(&files, to, crate::plan::needs_ids)
}

fn edits_lines(file: &FilePatch<'_>) -> bool {
    file.operation != Operation::Add && !file.hunks.is_empty()
}

/// Returns what is left in doubt.
fn for_unified(files: &mut Vec<FilePatch<'_>>) -> Option<&'static str> {
    let doubt = if files.iter().any(FilePatch::is_blind_delete) {
        Some("line numbers are estimates, and deleted files are not listed")
    } else {
        files
            .iter()
            .any(edits_lines)
            .then_some("line numbers are estimates")
    };
    *files = std::mem::take(files)
        .into_iter()
        .flat_map(without_shared_context)
        .collect();
    for (index, file) in files.iter_mut().enumerate() {
        // A section that sees the result of the last is a commit of its own.
        if !file.semantics.is_exact {
            file.commit = index;
        }
        number(file);
    }
    let says_nothing =
        |file: &FilePatch<'_>| file.operation == Operation::Update && file.hunks.is_empty();
    files.retain(|file| !says_nothing(file) || file.semantics.reads_commit_start);
    doubt
}

/// Returns what is left in doubt.
fn for_v4a(
    files: &mut Vec<FilePatch<'_>>,
    to: Format,
    dialect: Dialect,
    lose: &mut dyn FnMut(&FilePatch<'_>, &str),
) -> Option<&'static str> {
    let loses_numbers = files
        .iter()
        .any(|file| file.semantics.is_exact && edits_lines(file));
    let sources: HashSet<_> = files
        .iter()
        .filter_map(FilePatch::from)
        .map(Vec::from)
        .collect();
    files.retain_mut(|file| {
        if !file.semantics.is_exact {
            return lost_in_writing(file, to, dialect)
                .inspect(|what| lose(file, what))
                .is_none();
        }
        if let Some(what) = unsayable_in_v4a(file, sources.contains(file.path()), dialect) {
            lose(file, what);
            return false;
        }
        for what in strip_for_v4a(file) {
            lose(file, what);
        }
        file.operation != Operation::Update || !file.hunks.is_empty()
    });
    loses_numbers.then_some(UNCHECKED_CONTEXT)
}

const UNCHECKED_CONTEXT: &str = "nothing shows that each hunk's context picks out the right place";

/// Returns what is left in doubt.
fn for_replacements(
    files: &mut Vec<FilePatch<'_>>,
    to: Format,
    lose: &mut dyn FnMut(&FilePatch<'_>, &str),
) -> Option<&'static str> {
    let is_in_doubt = files
        .iter()
        .any(|file| edits_lines(file) && !file.runs_hunks_in_order());
    files.retain_mut(|file| {
        let is_special =
            file.binary.is_some() || matches!(file.new_mode, Some(Mode::Symlink | Mode::Submodule));
        // A new file's bytes are given whole in an edit.
        let says_endings = to == Format::Edits && file.operation == Operation::Add;
        let is_diff = file.semantics.is_exact && !file.runs_hunks_in_order();
        let details = if is_diff {
            strip_for_v4a(file)
        } else {
            Vec::new()
        };
        let written = if is_special {
            Err("a binary file, a link or a submodule")
        } else {
            to_replacements::from_own_lines(file, to)
        };
        if let Some(what) = written
            .err()
            .or_else(|| lost_in_writing(file, to, Dialect::Safe))
        {
            lose(file, what);
            return false;
        }
        for what in details
            .into_iter()
            .filter(|what| !says_endings || *what == A_MODE)
        {
            lose(file, what);
        }
        file.operation == Operation::Add || !file.hunks.is_empty()
    });
    is_in_doubt.then_some(UNCHECKED_CONTEXT)
}

const A_MODE: &str = "a file mode";

fn lost_with_text(file: &FilePatch<'_>) -> Option<&'static str> {
    file.hunks
        .iter()
        .any(Hunk::is_of_texts)
        .then_some(super::UNPLACED_EDIT)
}

/// The hunks of one V4A or unified section all see the same file, so each block becomes a section.
fn one_hunk_each(files: Vec<FilePatch<'_>>) -> Vec<FilePatch<'_>> {
    let mut sections = Vec::with_capacity(files.len());
    for mut file in files {
        if !file.runs_hunks_in_order() {
            sections.push(file);
            continue;
        }
        for mut hunk in std::mem::take(&mut file.hunks) {
            hunk.set_form(crate::patch::Form::Marked);
            sections.push(FilePatch {
                hunks: vec![hunk],
                ..file.clone()
            });
        }
    }
    sections
}

/// What would be read back wrongly from a section that is written as it is. Names from JSON or a `cd` can be anything.
pub(crate) fn lost_in_writing(
    file: &FilePatch<'_>,
    to: Format,
    dialect: Dialect,
) -> Option<&'static str> {
    if to != Format::Edits
        && let Some(what) = lost_with_text(file)
    {
        return Some(what);
    }
    let is_json = matches!(to, Format::Ops | Format::Edits);
    if is_json && file.hunks.iter().any(|hunk| !hunk.body().is_utf8()) {
        return Some("lines that are not UTF-8");
    }
    let can_name = match to {
        Format::Unified => return None,
        _ if !file
            .names()
            .all(|name| crate::plan::may_be_written(name, dialect)) =>
        {
            return Some("this file name");
        }
        Format::Blocks | Format::Edits => return to_replacements::lost(file, to),
        Format::V4a | Format::Ops => |name| {
            if is_json {
                operations::can_name(name, dialect)
            } else {
                v4a::can_name(name)
            }
        },
    };
    (!file.from().into_iter().chain([file.path()]).all(can_name)).then_some("this file name")
}

/// Why `git apply` may refuse or misplace a hunk whose file does hold its lines.
fn unfit_hunk(hunk: &Hunk<'_>) -> Option<&'static str> {
    /// git gives this much, so less below a change means that the file ends there.
    const USUAL_CONTEXT: usize = 3;
    let is_context = |line: &Line<'_>| line.kind == LineKind::Context;
    let last = hunk
        .lines()
        .last()
        .filter(|_| hunk.added() + hunk.removed() > 0)?;
    let above = hunk.lines().take_while(is_context).count();
    let starts_file = above > 0 && hunk.stated().is_some_and(|stated| stated.old_start == 1);
    let ends_file = hunk.end_of_file
        || last.ending == Ending::None
        || (hunk.has_true_header() && (above >= USUAL_CONTEXT || starts_file));
    if !is_context(&last) {
        (!ends_file)
            .then_some("has no context below its change, which git takes only at the end of a file")
    } else if hunk.has_true_header() {
        None
    } else if hunk.anchor_count() > 0 {
        Some("is placed by an anchor, which git does not read")
    } else {
        hunk.end_of_file
            .then_some("is placed by the end of the file, which git does not know")
    }
}

fn unfit_for_git(file: &FilePatch<'_>) -> Vec<Diagnostic> {
    let problem = |why: String| {
        Diagnostic::new(Code::UnfitForGit, why)
            .in_file(&file.path)
            .help("convert the patch with its files")
    };
    if file.is_blind_delete() {
        return vec![
            problem("git refuses a delete that does not list its file".into())
                .at(file.span.clone()),
        ];
    }
    let hunks = file
        .hunks
        .iter()
        .zip(1..)
        .filter(|_| !matches!(file.operation, Operation::Add | Operation::Delete));
    let unfit = hunks.filter_map(|(hunk, number)| {
        let why = format!(
            "git may refuse or misplace the hunk: it {}",
            unfit_hunk(hunk)?
        );
        Some(Diagnostic {
            hunk: Some(number),
            ..problem(why).at(hunk.span())
        })
    });
    unfit.collect()
}

/// git lets no two hunks of a section share a line. Where they may, the second begins a new section.
fn without_shared_context(mut file: FilePatch<'_>) -> Vec<FilePatch<'_>> {
    const MOST_SHARED: usize = 8;
    if file.semantics.is_exact || file.operation == Operation::Add {
        return vec![file];
    }
    let may_share = |above: &Hunk<'_>, below: &Hunk<'_>| {
        let is_context = |line: &Line<'_>| line.kind == LineKind::Context;
        let leading: Vec<_> = below
            .lines()
            .take_while(is_context)
            .take(MOST_SHARED)
            .map(|line| line.text)
            .collect();
        let old: Vec<_> = above
            .lines()
            .filter(|line| line.kind != LineKind::Added)
            .map(|line| line.text)
            .collect();
        (1..=leading.len()).any(|count| old.ends_with(&leading[..count]))
    };
    let hunks: Vec<_> = std::mem::take(&mut file.hunks)
        .into_iter()
        .map(without_separator)
        .collect();
    let later = FilePatch {
        operation: Operation::Update,
        from: None,
        ..file.clone()
    };
    let mut runs = hunks
        .chunk_by(|above, below| !may_share(above, below))
        .map(Vec::from);
    file.hunks = runs.next().unwrap_or_default();
    std::iter::once(file)
        .chain(runs.map(|hunks| FilePatch {
            hunks,
            ..later.clone()
        }))
        .collect()
}

/// Without a last empty line, which in V4A may be a mere separator, if other context stands above it.
fn without_separator(hunk: Hunk<'_>) -> Hunk<'_> {
    let lines: Vec<_> = hunk.lines().collect();
    let [kept @ .., last] = &lines[..] else {
        return hunk;
    };
    let has_more = kept
        .last()
        .is_some_and(|above| above.kind == LineKind::Context);
    if !(has_more && last.kind == LineKind::Context && last.text.is_empty()) {
        return hunk;
    }
    let mut shorter = hunk
        .anchors()
        .fold(Hunk::new(kept.iter().copied()), Hunk::under);
    shorter.set_stated(hunk.stated());
    shorter.end_of_file = hunk.end_of_file;
    shorter.derived_from(&hunk)
}

/// Gives every hunk a line number: its own, or the first that it could have.
fn number(file: &mut FilePatch<'_>) {
    file.hunks.retain(|hunk| hunk.added() + hunk.removed() > 0);
    let (mut next_line, mut growth) = (0, 0_isize);
    for hunk in &mut file.hunks {
        let (old_count, new_count) = (hunk.counts().old(), hunk.counts().new_side());
        let stated = hunk
            .stated()
            .map(|stated| stated.old_start.saturating_sub(stated.old_count.min(1)));
        // Git pins a hunk at line 1 to the top of the file, so an estimate must not claim that line.
        let earliest = if matches!(file.operation, Operation::Add | Operation::Delete) {
            0
        } else {
            next_line + hunk.anchor_count().max(1)
        };
        // Nor may a model's `@@ -1`, when its counts show that the numbers are invented.
        let is_miscounted = hunk
            .stated()
            .is_some_and(|claim| (claim.old_count, claim.new_count) != (old_count, new_count));
        let at = stated
            .filter(|&at| at > 0 || !is_miscounted || old_count == 0)
            .unwrap_or(earliest);
        let (old_start, new_start) = (
            at + old_count.min(1),
            at.saturating_add_signed(growth) + new_count.min(1),
        );
        hunk.set_stated(Some(StatedRanges {
            old_start,
            old_count,
            new_start,
            new_count,
        }));
        hunk.move_last_anchor_to_heading();
        (next_line, growth) = (
            at + old_count,
            growth + new_count as isize - old_count as isize,
        );
    }
}

/// What keeps a diff's section from being written as V4A at all.
fn unsayable_in_v4a(
    file: &FilePatch<'_>,
    is_tangled: bool,
    dialect: Dialect,
) -> Option<&'static str> {
    let has_only_a_number =
        |hunk: &Hunk<'_>| hunk.counts().old() == 0 && hunk.anchor_count() == 0 && !hunk.end_of_file;
    match file.operation {
        _ if !super::can_name_in_v4a(file, dialect) => Some("this file name"),
        Operation::Delete => None,
        Operation::Copy => Some("a copy, without the file"),
        Operation::Move if is_tangled => Some("a swap or chain of renames, without the files"),
        _ if file.binary.is_some() => Some("a binary file"),
        _ if matches!(file.new_mode, Some(Mode::Symlink | Mode::Submodule)) => {
            Some("a symbolic link or submodule")
        }
        _ if file.hunks.iter().any(|hunk| !hunk.body().is_utf8()) => {
            Some("lines that are not UTF-8")
        }
        Operation::Add => None,
        Operation::Update | Operation::Move => file
            .hunks
            .iter()
            .any(has_only_a_number)
            .then_some("an insertion that has only a line number"),
    }
}

/// Takes from a diff's section what V4A cannot say, and names it.
fn strip_for_v4a(file: &mut FilePatch<'_>) -> Vec<&'static str> {
    if file.operation == Operation::Delete {
        return Vec::new();
    }
    let ends_bare = |hunk: &Hunk<'_>, other| {
        hunk.lines()
            .filter(|line| line.kind != other)
            .last()
            .is_some_and(|line| line.ending == Ending::None)
    };
    let has_crlf = |hunk: &Hunk<'_>, other| {
        hunk.lines()
            .any(|line| line.kind != other && line.ending == Ending::Crlf)
    };
    let sides_differ = |test: &dyn Fn(&Hunk<'_>, LineKind) -> bool| {
        file.hunks.iter().any(|hunk| {
            test(hunk, LineKind::Added) != test(hunk, LineKind::Removed)
                && hunk.counts().new_side() > 0
        })
    };
    let lost = [
        (
            file.new_mode
                .is_some_and(|mode| mode != file.old_mode.unwrap_or(Mode::File)),
            A_MODE,
        ),
        (sides_differ(&ends_bare), "a change of final newline"),
        (sides_differ(&has_crlf), "a change of line endings"),
    ];
    for hunk in &mut file.hunks {
        hunk.end_of_file |= ends_bare(hunk, LineKind::Added);
        hunk.set_stated(None);
    }
    lost.into_iter()
        .filter_map(|(is_lost, what)| is_lost.then_some(what))
        .collect()
}
