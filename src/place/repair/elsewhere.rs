//! Signs that a line of context which fails at the best place is no mere mistake, so that the hunk must not be repaired.

use super::evidence::Mistake;
use super::layout::Layout;
use super::names::defined_name;
use super::ranking::Fit;
use super::rows::{Rows, id_of};
use crate::patch::LineKind;
use crate::place::shape::Shape;
use crate::text::{has_substance, is_word};
use foldhash::HashSet;

/// No more of a line's places are looked at. A line that is commoner than this says nothing about place.
const MOST_PLACES: usize = 200;
/// Lines this near count as beside each other, since a bracket or an empty comment may stand between them.
const REACH: usize = 3;
const ENOUGH_UNIQUE_LINES: usize = 2;

/// How many of these matched lines are context that the file has nowhere else.
pub(super) fn unique_context(
    layout: &Layout<'_>,
    pairs: &[(usize, usize)],
    rows: &Rows<'_>,
) -> usize {
    let is_unique_context = |&&(entry, row): &&(usize, usize)| {
        let entry = &layout.entries[entry];
        entry.is_context && entry.has_substance() && rows.with_id(rows.id(row), 0).nth(1).is_none()
    };
    pairs.iter().filter(is_unique_context).count()
}

/// The line of another place at which a failing line stands beside another of the hunk's. The hunk is about that place:
///
/// ```text
///  def bake():        <- fails in `grill`, but the file has it above `    preheat()`
///      preheat()
/// -    return 180     <- now only in `grill`
/// ```
pub(super) fn other_place(
    layout: &Layout<'_>,
    fit: &Fit,
    rows: &Rows<'_>,
    shape: &Shape<'_>,
) -> Option<usize> {
    let own: HashSet<_> = shape
        .lines
        .iter()
        .filter(|line| has_substance(line.text))
        .map(|line| id_of(line.text))
        .collect();
    let is_matched = |row: usize| fit.pairs.binary_search_by_key(&row, |pair| pair.1).is_ok();
    let vouches = |row: usize| row < rows.len() && !is_matched(row) && own.contains(&rows.id(row));
    // The other place would have this context too, if the hunk were about it.
    if unique_context(layout, &fit.pairs, rows) >= ENOUGH_UNIQUE_LINES {
        return None;
    }
    let failing = fit
        .failed()
        .map(|entry| &layout.entries[entry])
        .filter(|entry| entry.has_substance());
    let mut places = failing.flat_map(|entry| rows.with_id(entry.id, 0).take(MOST_PLACES));
    places
        .find(|&row| {
            !is_matched(row)
                && (row.saturating_sub(REACH)..=row + REACH)
                    .any(|near| near != row && vouches(near))
        })
        .map(|row| rows.line(row))
}

pub(super) fn names(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !is_word(byte))
        .filter(|word| word.first().is_some_and(|first| !first.is_ascii_digit()))
}

/// Whether a failing line has a name that the file lacks and a `+` line uses. It is then a change that lost its marks:
///
/// ```text
///  def fetch(url, deadline):      <- the file has `def fetch(url):`
/// +    wait(deadline)
/// ```
pub(super) fn hides_a_change(
    layout: &Layout<'_>,
    fit: &Fit,
    shape: &Shape<'_>,
    mut is_in_file: impl FnMut(&[u8]) -> bool,
) -> bool {
    let added: HashSet<_> = shape
        .lines
        .iter()
        .filter(|line| line.kind == LineKind::Added)
        .flat_map(|line| names(line.text))
        .collect();
    fit.failed()
        .flat_map(|entry| names(layout.entries[entry].text))
        .any(|name| added.contains(name) && !is_in_file(name))
}

/// Whether a failing line defines one name where the file defines another. The hunk is then for a function that is
/// gone, and this one only has the same parameters:
///
/// ```text
///  def request(       <- the file has `def stream(`
///      method: str,
/// ```
pub(super) fn names_another_definition(layout: &Layout<'_>, fit: &Fit, rows: &Rows<'_>) -> bool {
    const KEYWORDS: [&[u8]; 6] = [b"def", b"fn", b"func", b"function", b"class", b"struct"];
    let defined = |line| {
        names(line)
            .take(4)
            .any(|word| KEYWORDS.contains(&word))
            .then(|| defined_name(line))
            .flatten()
    };
    fit.mistakes.iter().any(|mistake| {
        let (entry, row) = match *mistake {
            Mistake::NearCopy { entry, row } => (entry, row),
            Mistake::Absent { entry, beside } => (entry, beside.saturating_sub(1)),
            Mistake::Skip { .. } => return false,
        };
        let both = defined(layout.entries[entry].text).zip(defined(rows.text(row)));
        entry < layout.cores[0].entries.start && both.is_some_and(|(ours, theirs)| ours != theirs)
    })
}

/// Whether most of the `+` lines stand among the lines that the hunk skips. It was applied before, and touched up since.
pub(super) fn skips_its_own_result(fit: &Fit, rows: &Rows<'_>, shape: &Shape<'_>) -> bool {
    const FEWEST: usize = 3;
    let added: HashSet<_> = shape
        .lines
        .iter()
        .filter(|line| line.kind == LineKind::Added && has_substance(line.text))
        .map(|line| id_of(line.text))
        .collect();
    let gaps = fit
        .pairs
        .windows(2)
        .map(|pair| pair[0].1 + 1..pair[1].1)
        .filter(|gap| gap.len() <= 2 * shape.lines.len());
    let found: HashSet<_> = gaps
        .flatten()
        .map(|row| rows.id(row))
        .filter(|id| added.contains(id))
        .collect();
    found.len() >= FEWEST && 3 * found.len() >= 2 * added.len()
}
