//! Merges an edit that was made against an older version of a file into today's.

use crate::place;
use crate::report::{Code, Diagnostic, Nearest};
use crate::text::{BOM, FileLines, shown, without_bom};
use bstr::ByteSlice;
use similar::{Algorithm, MergeResolution, TextMerge};
use std::ops::Range;

const MOST_SHOWN: usize = 12;

/// `base` with today's line endings and BOM. A checkout may have other ones than its commit, and that is no change.
pub(super) fn in_todays_form(base: &[u8], today: &[u8]) -> Vec<u8> {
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
pub(super) fn merged(base: &[u8], today: &[u8], edited: &[u8]) -> Result<Vec<u8>, Box<Diagnostic>> {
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
    let merge = TextMerge::configure()
        .algorithm(Algorithm::Histogram)
        .merge_lines(base, today, edited);
    let mut out = Vec::with_capacity(today.len());
    for region in merge.regions() {
        let lines: Vec<_> = match region.resolution() {
            MergeResolution::Conflict => return Err(conflict(today, region.ours_range())),
            MergeResolution::Theirs => region
                .theirs_range()
                .filter_map(|line| merge.theirs_line(line))
                .collect(),
            _ => region
                .ours_range()
                .filter_map(|line| merge.ours_line(line))
                .collect(),
        };
        lines
            .into_iter()
            .for_each(|line| out.extend_from_slice(line));
    }
    Ok(out)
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
