//! Signs that a match is not what its author meant.

use crate::patch::{Line, LineKind};
use crate::place::applied;
use crate::place::index::{FileSearch, Level, STRICT_LEVELS, is_near_copy};
use crate::place::outcome::{Cause, Match, Miss, Remark, Tie};
use crate::place::scope::Scope;
use crate::place::shape::Shape;
use crate::place::task::Task;
use crate::text::{is_blank, trim};
use bstr::ByteSlice;

/// Adds what the author should know of a match. `is_named` says that a line number or a marker placed it.
pub fn review<'p>(
    search: &mut FileSearch<'_>,
    task: Task<'_, 'p>,
    scope: &Scope,
    found: &mut Match<'_>,
    is_named: bool,
) -> Result<(), Miss<'p>> {
    let (hunk, at) = (task.hunk, found.at);
    if found.level != Level::Exact {
        found.remarks.push(Remark::Loose {
            at,
            level: found.level,
        });
    }
    if let Some(stated) = task.stated_line().filter(|&stated| stated != at) {
        found.remarks.push(Remark::Moved { stated, at });
    }
    if found.shape.changed_lines().is_none() {
        return Ok(());
    }
    if found.level == Level::Composed {
        let rewrites = |(line, number): (&Line<'_>, usize)| {
            line.kind == LineKind::Removed
                && rewrites_characters(line.text, search.file.text(number), &found.shape)
        };
        let offset = found
            .shape
            .without(LineKind::Added)
            .zip(at..)
            .position(rewrites);
        offset.map_or(Ok(()), |offset| Err(Miss::Characters { at, offset }))?;
    }
    let is_shortened = found.shape.old.len() < hunk.counts().old();
    if !is_named && (is_shortened || !STRICT_LEVELS.contains(&found.level)) {
        let mut old = found.shape.old.clone();
        old.extend(is_shortened.then_some(&b""[..]));
        let duplicate =
            changed_duplicate(search, &old, at).filter(|&other| scope.holds(search, other));
        found.note_rivals(Cause::ChangedDuplicate, duplicate);
    }
    let has_only_a_blank = found.shape.old == [b""] && hunk.stated().is_none() && search.len() > 1;
    if has_only_a_blank && found.shape.has(LineKind::Added) && !found.has_tie() {
        found
            .remarks
            .push(Remark::Tie(Tie::new(Cause::LoneBlank, [at])));
    }
    if found.shape.markers() == (false, true) && found.end() != search.len() {
        found.remarks.push(Remark::IgnoredMarker);
    }
    if found.shape.has(LineKind::Added) {
        let remark = applied::beside(search, task, scope, found);
        found.remarks.extend(remark);
    }
    Ok(())
}

/// Whether the `+` lines may carry over a character that the hunk only took for the file's, such as `'` for `’`.
/// `ours` is a `-` line, and `theirs` the line of the file that it matched.
pub fn rewrites_characters(ours: &[u8], theirs: &[u8], shape: &Shape<'_>) -> bool {
    let mut unmatched: Vec<_> = trim(theirs).chars().collect();
    unmatched.sort_unstable();
    let mut own: Vec<_> = trim(ours).chars().collect();
    own.sort_unstable();
    let count = |character: char| {
        unmatched.partition_point(|&other| other <= character)
            - unmatched.partition_point(|&other| other < character)
    };
    let stand_ins: Vec<_> = own
        .chunk_by(char::eq)
        .filter(|run| run.len() > count(run[0]))
        .map(|run| run[0])
        .collect();
    let mut added = shape
        .lines
        .iter()
        .filter(|line| line.kind == LineKind::Added);
    !stand_ins.is_empty()
        && added.any(|line| {
            trim(line.text)
                .chars()
                .any(|each| stand_ins.binary_search(&each).is_ok())
        })
}

/// Whether a place that has all of a hunk's lines but one may be its target, changed since. With three lines or
/// fewer to go by, any line would do for the changed one, so it must look like the hunk's.
pub fn may_have_changed(ours: &[u8], theirs: &[u8], lines_with_text: usize) -> bool {
    !is_blank(ours) && (lines_with_text > 3 || is_near_copy(ours, theirs))
}

/// A place apart from the one at `at` that fits all but one of the lines. One half of them must then fit whole.
pub fn changed_duplicate(search: &mut FileSearch<'_>, old: &[&[u8]], at: usize) -> Option<usize> {
    let level = Level::Trailing;
    let (upper, lower) = old.split_at(old.len() / 2);
    let with_text = old.iter().filter(|line| !is_blank(line)).count();
    let mut starts = Vec::new();
    for (half, offset) in [(upper, 0), (lower, upper.len())] {
        if !half.is_empty() {
            let matches = search.matches(half, level, offset..search.len());
            starts.extend(matches.into_iter().map(|start| start - offset));
        }
    }
    let is_apart = |start: usize| 2 * start.abs_diff(at) > old.len();
    starts.into_iter().find(|&start| {
        if !is_apart(start) || start + old.len() > search.len() {
            return false;
        }
        let pairs = old
            .iter()
            .zip(start..)
            .map(|(text, line)| (*text, search.file.text(line)));
        let differing: Vec<_> = pairs
            .filter(|(ours, theirs)| level.key(ours) != level.key(theirs))
            .take(2)
            .collect();
        matches!(differing[..], [(ours, theirs)] if may_have_changed(ours, theirs, with_text))
    })
}
