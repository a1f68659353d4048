//! Where a hunk with no old lines goes, in the `safe` dialect.

use crate::patch::StatedRanges;
use crate::place::applied;
use crate::place::index::{FileSearch, Level, MOST_CANDIDATES};
use crate::place::outcome::{Cause, Match, Miss, Remark};
use crate::place::scope::Scope;
use crate::place::shape::Shape;
use crate::place::task::Task;
use crate::text::trim;

pub fn place<'p>(
    search: &mut FileSearch<'_>,
    task: Task<'_, 'p>,
    shape: Shape<'p>,
    scope: &Scope,
) -> Result<Match<'p>, Miss<'p>> {
    let (hunk, end) = (task.hunk, search.len());
    let mut found = Match::new(end, Level::Exact, shape);
    let mut is_trusted = false;
    if hunk.end_of_file || end == 0 || found.shape.lines.is_empty() {
        // There is only one place.
    } else if let Some(stated) = hunk.stated()
        && hunk.anchor_count() == 0
    {
        found.at = at_stated_line(task, stated, end)?;
        is_trusted = task.settings.unidiff_zero;
        if !is_trusted {
            found.remarks.push(Remark::Unchecked {
                after: Some(found.at),
            });
        }
    } else if let [opener, others @ ..] = &openers_meant(search, task, scope)[..] {
        found.at = under_anchor(search, &found.shape, *opener);
        // With no context, only the anchor says where the lines go, so it must be the only one of its kind.
        found.note_rivals(Cause::Anchor, others.iter().map(|line| line + 1));
        if found.at < task.earlier.cursor {
            found.remarks.push(Remark::OutOfOrder { at: found.at });
        }
    } else if task.hunks.len() == 1 {
        found.remarks.push(Remark::Unchecked { after: None });
    } else {
        return Err(Miss::Nowhere);
    }
    if task.earlier.clashes(&found.shape, found.at) {
        return Err(Miss::Overlap { at: found.at });
    }
    if !is_trusted {
        let remark = applied::around(search, &found);
        found.remarks.extend(remark);
    }
    Ok(found)
}

/// The first few lines that the innermost anchor may mean. Lines that it equals beat those that it only begins, as
/// `import os` beats `import os.path`. Lines below the last hunk beat those above it.
fn openers_meant(search: &mut FileSearch<'_>, task: Task<'_, '_>, scope: &Scope) -> Vec<usize> {
    const MOST_TRIED: usize = 64;
    let (file, hunk) = (search.file, task.hunk);
    let anchor = trim(hunk.anchors().last().unwrap_or(hunk.heading()));
    let openers = scope.innermost();
    let (above, below) =
        openers.split_at(openers.partition_point(|&line| line < task.earlier.cursor));
    let tried = below
        .iter()
        .take(MOST_TRIED)
        .chain(above.iter().take(MOST_TRIED))
        .copied();
    let rank = |line: usize| {
        let is_outside = line < scope.top || !scope.holds(search, line);
        (
            (
                is_outside,
                line < task.earlier.cursor,
                trim(file.text(line)) != anchor,
            ),
            line,
        )
    };
    let mut ranked: Vec<_> = tried.map(rank).collect();
    ranked.sort_unstable();
    let best = ranked
        .first()
        .map(|&(rank, _)| rank)
        .filter(|(is_outside, ..)| !is_outside);
    let equals = ranked.iter().take_while(|&&(rank, _)| Some(rank) == best);
    equals
        .map(|&(_, line)| line)
        .take(MOST_CANDIDATES)
        .collect()
}

fn at_stated_line<'p>(
    task: Task<'_, 'p>,
    stated: StatedRanges,
    end: usize,
) -> Result<usize, Miss<'p>> {
    if stated.old_start == 0 && !task.settings.unidiff_zero {
        return Err(Miss::NotNew);
    }
    let after = stated
        .old_start
        .saturating_sub(usize::from(stated.old_count > 0));
    let after = after.saturating_add_signed(task.earlier.offset);
    if after > end {
        return Err(Miss::PastEnd { after });
    }
    Ok(after)
}

/// After the whole header, unless the new lines are themselves items for its brackets.
fn under_anchor(search: &mut FileSearch<'_>, shape: &Shape<'_>, anchor: usize) -> usize {
    let is_item = shape
        .lines
        .last()
        .is_some_and(|last| trim(last.text).ends_with(b","));
    match search.block(anchor) {
        Some(block) if !is_item => block.body,
        _ => anchor + 1,
    }
}
