//! Conversion from the patch's own lines, for when the files are not at hand.

use super::to_v4a::is_sayable_name;
use super::{unrepresentable, write_files};
use crate::ast::{Dialect, FilePatch, Format, Header, Hunk, LineKind, Mode, Operation, Patch, StatedRanges};
use crate::diagnostic::{Code, Diagnostic};
use crate::options::Options;
use crate::parse::parse;
use crate::path;
use crate::text::Ending;
use bstr::ByteSlice;
use std::borrow::Cow;

pub(super) fn write(patch: &Patch<'_>, to: Format, options: &Options, problems: &mut Vec<Diagnostic>) -> Vec<u8> {
    let mut files = patch.files.clone();
    for name in files.iter_mut().flat_map(|file| file.from.iter_mut().chain([&mut file.path])) {
        if let Ok(relative) = path::checked(name, options.virtual_root.as_deref()) {
            *name = Cow::Owned(relative.into_owned());
        }
    }
    let is_from_unified = patch.format == Some(Format::Unified);
    let is_edited =
        |file: &FilePatch<'_>| file.operation != Operation::Add && (!file.hunks.is_empty() || file.is_blind_delete());
    if (is_from_unified || to == Format::Unified) && files.iter().any(is_edited) {
        let why = match to {
            Format::Unified if files.iter().any(FilePatch::is_blind_delete) => {
                "line numbers are estimates, and deleted files are not listed"
            }
            Format::Unified => "line numbers are estimates",
            _ => "nothing shows that each hunk's context picks out the right place",
        };
        problems.push(Diagnostic::new(Code::EstimatedLines, format!("the files were not read, so {why}")));
    }
    if to == Format::Unified {
        for (index, file) in files.iter_mut().enumerate() {
            // Each V4A section sees the result of the last, as each commit of a series does.
            file.commit = if is_from_unified { file.commit } else { index };
            number(file);
        }
        files
            .retain(|file| file.operation != Operation::Update || !file.hunks.is_empty() || file.header == Header::Git);
    } else if is_from_unified {
        let sources: foldhash::HashSet<_> = patch.files.iter().filter_map(FilePatch::from).collect();
        let mut originals = patch.files.iter();
        files.retain_mut(|file| {
            let is_tangled = originals.next().is_some_and(|file| sources.contains(file.path()));
            let (lost, is_kept) = strip_for_v4a(file, is_tangled);
            problems.extend(
                lost.into_iter().map(|what| unrepresentable(&file.path, what, to, options).at(file.span.clone())),
            );
            is_kept
        });
    } else {
        files.retain(|file| {
            let lost = lost_in_writing(file, to, patch.dialect);
            problems.extend(lost.map(|what| unrepresentable(&file.path, what, to, options).at(file.span.clone())));
            lost.is_none()
        });
    }
    write_files(&files, to)
}

/// What would be read back wrongly from a V4A section or an operation. Names from JSON or a `cd` can be anything.
pub(crate) fn lost_in_writing(file: &FilePatch<'_>, to: Format, dialect: Dialect) -> Option<&'static str> {
    if to == Format::Ops && file.hunks.iter().any(|hunk| !hunk.body().is_utf8()) {
        return Some("lines that are not UTF-8");
    } else if has_sayable_names(file) {
        return None;
    }
    let text = write_files(std::slice::from_ref(file), to);
    let again = parse(&text, &Options { dialect, ..Options::default() });
    let is_same = matches!(again.files(), [read] if (read.path(), read.from()) == (file.path(), file.from()));
    (!is_same).then_some("this file name")
}

fn has_sayable_names(file: &FilePatch<'_>) -> bool {
    file.from().into_iter().chain([file.path()]).all(is_sayable_name)
}

/// Gives every hunk a line number: its own, or the first that it could have.
fn number(file: &mut FilePatch<'_>) {
    file.hunks.retain(|hunk| hunk.added() + hunk.removed() > 0);
    let (mut next_line, mut growth) = (0, 0_isize);
    for hunk in &mut file.hunks {
        let (old_count, new_count) = (hunk.counts().old(), hunk.counts().new_side());
        let stated = hunk.stated().map(|stated| stated.old_start.saturating_sub(stated.old_count.min(1)));
        // Git pins a hunk at line 1 to the top of the file, so an estimate must not claim that line.
        let earliest = if matches!(file.operation, Operation::Add | Operation::Delete) {
            0
        } else {
            next_line + hunk.anchor_count().max(1)
        };
        let at = stated.unwrap_or(earliest);
        let (old_start, new_start) = (at + old_count.min(1), at.saturating_add_signed(growth) + new_count.min(1));
        hunk.set_stated(Some(StatedRanges { old_start, old_count, new_start, new_count }));
        hunk.move_last_anchor_to_heading();
        (next_line, growth) = (at + old_count, growth + new_count as isize - old_count as isize);
    }
}

/// Returns what V4A cannot say of the section, and whether anything is left to say.
fn strip_for_v4a(file: &mut FilePatch<'_>, is_tangled: bool) -> (Vec<&'static str>, bool) {
    let fatal = match file.operation {
        _ if !has_sayable_names(file) => Some("this file name"),
        Operation::Delete => return (Vec::new(), true),
        Operation::Copy => Some("a copy, without the file"),
        _ if is_tangled && file.operation == Operation::Move => Some("a swap or chain of renames, without the files"),
        _ if file.binary.is_some() => Some("a binary file"),
        _ if matches!(file.new_mode, Some(Mode::Symlink | Mode::Submodule)) => Some("a symbolic link or submodule"),
        _ if file.hunks.iter().any(|hunk| !hunk.body().is_utf8()) => Some("lines that are not UTF-8"),
        Operation::Add => None,
        _ => {
            file.hunks.iter().any(|hunk| hunk.counts().old() == 0).then_some("an insertion that has only a line number")
        }
    };
    if let Some(what) = fatal {
        return (vec![what], false);
    }
    let ends_bare = |hunk: &Hunk<'_>, other| {
        hunk.lines().filter(|line| line.kind != other).last().is_some_and(|line| line.ending == Ending::None)
    };
    let has_crlf = |hunk: &Hunk<'_>, other| hunk.lines().any(|line| line.kind != other && line.ending == Ending::Crlf);
    let sides_differ = |test: &dyn Fn(&Hunk<'_>, LineKind) -> bool| {
        file.hunks
            .iter()
            .any(|hunk| test(hunk, LineKind::Added) != test(hunk, LineKind::Removed) && hunk.counts().new_side() > 0)
    };
    let lost = [
        (file.new_mode.is_some_and(|mode| mode != file.old_mode.unwrap_or(Mode::File)), "a file mode"),
        (sides_differ(&ends_bare), "a change of final newline"),
        (sides_differ(&has_crlf), "a change of line endings"),
    ];
    for hunk in &mut file.hunks {
        hunk.end_of_file = ends_bare(hunk, LineKind::Added);
        hunk.set_stated(None);
    }
    let lost = lost.into_iter().filter_map(|(is_lost, what)| is_lost.then_some(what)).collect();
    (lost, file.operation != Operation::Update || !file.hunks.is_empty())
}
