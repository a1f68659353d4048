//! Merges an edit that was made against an older version of a file into today's.

use crate::place;
use crate::report::{Code, Diagnostic, Nearest};
use crate::text::diff::{self, Edit};
use crate::text::{BOM, FileLines, shown, without_bom};
use bstr::ByteSlice;
use std::ops::Range;

const MOST_SHOWN: usize = 12;

/// `base` with today's line endings and BOM. A checkout may have other ones than its commit, and that is no change.
pub(crate) fn in_todays_form(base: &[u8], today: &[u8]) -> Vec<u8> {
    let base = if today.starts_with(BOM) {
        base
    } else {
        without_bom(base)
    };
    if today.contains_str("\r\n") {
        place::overwritten(today, base)
    } else {
        place::overwritten(today, &base.replace("\r\n", "\n"))
    }
}

/// Today's file with the change from `base` to `edited`.
pub(crate) fn merged(base: &[u8], today: &[u8], edited: &[u8]) -> Result<Vec<u8>, Box<Diagnostic>> {
    // Bytes that are no text have no lines to merge by.
    if edited != base
        && edited != today
        && [base, today, edited]
            .into_iter()
            .any(crate::text::is_binary)
    {
        return Err(changed_since(
            "the file is binary, so it cannot be merged, and it has changed",
        )
        .into());
    }
    match combined(base, today, edited) {
        (merged, None) => Ok(merged),
        (_, Some(lines)) => Err(conflict(today, lines)),
    }
}

/// The merge, with today's lines wherever the two changes conflict, and the first such lines. As in git, changes that
/// touch are a conflict unless they are the same.
pub(crate) fn combined(
    base: &[u8],
    today: &[u8],
    edited: &[u8],
) -> (Vec<u8>, Option<Range<usize>>) {
    let (base, sides) = (FileLines::new(base), [today, edited].map(FileLines::new));
    let mut edits: Vec<(usize, Edit)> = (0..2)
        .flat_map(|side| {
            diff::by_rare_lines(&base, &sides[side])
                .into_iter()
                .map(move |edit| (side, edit))
        })
        .collect();
    edits.sort_by_key(|(_, edit)| edit.old.start);
    let (mut out, mut copied, mut first_conflict) = (Vec::with_capacity(today.len()), 0, None);
    let mut rest = &edits[..];
    while let Some((_, first)) = rest.first() {
        let (start, mut end, mut count) = (first.old.start, first.old.end, 1);
        while let Some((_, next)) = rest.get(count).filter(|(_, next)| next.old.start <= end) {
            (end, count) = (end.max(next.old.end), count + 1);
        }
        let touching;
        (touching, rest) = rest.split_at(count);
        // What each side has in the place of the base's lines `start..end`, if it changes them.
        let [ours, theirs] = [0, 1].map(|side| {
            let mut own = touching
                .iter()
                .filter(|(of, _)| *of == side)
                .map(|(_, edit)| edit);
            let first = own.next()?;
            let last = own.next_back().unwrap_or(first);
            let lines =
                first.new.start - (first.old.start - start)..last.new.end + (end - last.old.end);
            Some((stretch(&sides[side], lines.clone()), lines))
        });
        if let (Some((ours, lines)), Some((theirs, _))) = (&ours, &theirs)
            && ours != theirs
        {
            first_conflict.get_or_insert(lines.clone());
        }
        out.extend_from_slice(stretch(&base, copied..start));
        out.extend_from_slice(ours.or(theirs).map_or(&[], |(text, _)| text));
        copied = end;
    }
    out.extend_from_slice(stretch(&base, copied..base.len()));
    (out, first_conflict)
}

fn stretch<'f>(file: &'f FileLines<'_>, lines: Range<usize>) -> &'f [u8] {
    &file.bytes()[file.offset(lines.start)..file.offset(lines.end)]
}

/// An edit that fits both versions must mean the same in each. `direct` is its result on today's file.
pub(super) fn check_agreement(
    today: &[u8],
    merged: &[u8],
    direct: &[u8],
) -> Result<(), Box<Diagnostic>> {
    if merged == direct {
        return Ok(());
    }
    let common = merged
        .iter()
        .zip(direct)
        .take_while(|(a, b)| a == b)
        .count();
    let last = FileLines::new(today).len().saturating_sub(1);
    let line = merged[..common].find_iter("\n").count().min(last);
    Err(conflict(today, line..line + 1))
}

pub(super) fn changed_since(what: &str) -> Diagnostic {
    Diagnostic::new(
        Code::MergeConflict,
        format!("{what} since the version that the edit was written for"),
    )
}

fn conflict(today: &[u8], changed: Range<usize>) -> Box<Diagnostic> {
    let (file, first) = (FileLines::new(today), changed.start.saturating_sub(2));
    let lines = (first..file.len().min(changed.end + 2))
        .take(MOST_SHOWN)
        .map(|line| shown(file.text(line)))
        .collect();
    let nearest = Nearest {
        line: changed.start + 1,
        difference: None,
        first_line: first + 1,
        lines,
    };
    Diagnostic {
        nearest: Some(nearest.into()),
        ..changed_since(&format!(
            "the file has changed at line {}, where the edit changes it too,",
            changed.start + 1
        ))
    }
    .into()
}
