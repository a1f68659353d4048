//! Whether a hunk was applied before. There is one test: its result stands where its author would have put it.
//!
//! Only the place to look differs. Repair asks the same of a hunk with mistakes, by its own ranking.

use super::index::{FileSearch, Level, STRICT_LEVELS};
use super::outcome::{Match, Remark, Standing};
use super::scope::Scope;
use super::shape::Shape;
use super::task::Task;
use crate::patch::LineKind;
use crate::text::is_blank;
use std::ops::Range;

/// The first of `starts` at which the hunk's context and `+` lines stand.
fn result_among(
    search: &mut FileSearch<'_>,
    shape: &Shape<'_>,
    levels: &[Level],
    starts: Range<usize>,
) -> Option<usize> {
    if starts.is_empty() {
        return None;
    }
    Some(
        search
            .strictest_match(levels, &shape.new_text(), starts)?
            .at,
    )
}

/// For a hunk whose old text is not at its stated line.
pub(super) fn at_stated_line(
    search: &mut FileSearch<'_>,
    task: Task<'_, '_>,
    shape: &Shape<'_>,
) -> Option<usize> {
    let expected = task
        .expected_line()
        .filter(|_| shape.has(LineKind::Added))?;
    Some(search.strictly_at(&shape.new_text(), expected)?.at)
}

/// For a hunk whose old text is nowhere.
pub(super) fn anywhere(search: &mut FileSearch<'_>, shape: &Shape<'_>) -> Option<usize> {
    let (new, everywhere) = (shape.new_text(), 0..search.len());
    if new.iter().all(|line| is_blank(line)) || new == shape.old {
        return None;
    }
    let at = result_among(search, shape, STRICT_LEVELS, everywhere.clone())?;
    // Context on one side alone is always there, so it proves nothing while the lines to remove are too.
    let edges = [shape.lines.first(), shape.lines.last()];
    let is_one_sided = edges
        .iter()
        .flatten()
        .any(|line| line.kind == LineKind::Removed);
    let removed: Vec<_> = shape
        .without(LineKind::Context)
        .map(|line| line.text)
        .collect();
    let is_still_to_do = is_one_sided
        && !shape.has(LineKind::Added)
        && search
            .strictest_match(STRICT_LEVELS, &removed, everywhere)
            .is_some();
    (!is_still_to_do).then_some(at)
}

/// For a hunk that adds lines, and whose old text was found.
pub(super) fn beside(
    search: &mut FileSearch<'_>,
    task: Task<'_, '_>,
    scope: &Scope,
    found: &Match<'_>,
) -> Option<Remark> {
    // A diff program may add a line among its like. Its context then shows that it saw them. At the end of a file
    // it has none below, but three lines above. A model that appends often quotes only the last brace.
    const USUAL_CONTEXT: usize = 3;
    let only_repeats_context = || {
        found
            .shape
            .lines
            .iter()
            .all(|line| found.shape.old.contains(&line.text))
    };
    let shows_end = || {
        found.end() == search.len()
            && (found.shape.old.len() >= USUAL_CONTEXT || only_repeats_context())
    };
    let is_from_a_program = task.hunk.has_true_header()
        && task.stated_line() == Some(found.at)
        && (found.shape.ends_in_context() || shows_end());
    nearer_to_line(search, task, found)
        .or_else(|| under_anchor(search, task, scope, found))
        .or_else(|| (!is_from_a_program).then(|| around(search, found))?)
}

/// On a retry, the stated line points nearer to the hunk's result than to a duplicate of its old text.
fn nearer_to_line(
    search: &mut FileSearch<'_>,
    task: Task<'_, '_>,
    found: &Match<'_>,
) -> Option<Remark> {
    let expected = task.expected_line()?;
    let distance = expected.abs_diff(found.at);
    let nearer = (expected + 1).saturating_sub(distance)..expected.saturating_add(distance);
    let at = result_among(search, &found.shape, &[Level::Exact], nearer)?;
    let is_apart = at + found.shape.new_length() <= found.at || at >= found.end();
    is_apart.then_some(Remark::Applied(at, Standing::NearerToLine))
}

/// On a retry, the hunk's result stands between its anchor and the match. That proves nothing where both lie in
/// one block that has the old text once, as when a second `return False` is to become `return True`.
fn under_anchor(
    search: &mut FileSearch<'_>,
    task: Task<'_, '_>,
    scope: &Scope,
    found: &Match<'_>,
) -> Option<Remark> {
    let openers = scope.innermost();
    let first = openers.get(openers.partition_point(|&line| line < task.earlier.cursor));
    let &opener = first.filter(|_| scope.is_meant_to_place())?;
    let between = opener..(found.at + 1).saturating_sub(found.shape.new_length());
    let at = result_among(search, &found.shape, &[Level::Exact], between)?;
    let own_opener = openers[..openers.partition_point(|&line| line <= found.at)].last();
    let shares_block = own_opener.is_some_and(|&own| {
        own <= at && search.block(own).is_some_and(|block| found.at <= block.end)
    });
    let is_meant = scope.holds(search, at) && (!shares_block || found.has_tie());
    is_meant.then_some(Remark::Applied(at, Standing::UnderAnchor))
}

/// The result takes in the match, so that applying the hunk again would repeat lines.
pub(super) fn around(search: &mut FileSearch<'_>, found: &Match<'_>) -> Option<Remark> {
    let (shape, length) = (&found.shape, found.shape.new_length());
    let adds_text = || {
        shape
            .lines
            .iter()
            .any(|line| line.kind == LineKind::Added && !is_blank(line.text))
    };
    if length <= shape.old.len() || !adds_text() {
        return None;
    }
    let starts = found.end().saturating_sub(length)..found.at + 1;
    let at = result_among(search, shape, &[found.level], starts)?;
    Some(Remark::Applied(at, Standing::Around))
}
