//! Repairs a hunk that the matcher could not place, where the file shows what was meant.
//!
//! Only lines with text are compared, without the white space at their ends. The *core* of a change, which is its
//! `-` lines and the nearest line on each side, must stand in the file word for word. The other context is evidence:
//! each mistake in it has a cost, and the cheapest place must beat every rival by about a line.

mod blanks;
mod blocks;
mod elsewhere;
mod evidence;
mod indent;
mod layout;
mod names;
mod ranking;
pub(super) mod readings;
mod rows;

use super::choose::{doubts, safe};
use super::index::{FileSearch, Level};
use super::outcome::{Cause, Miss, Remark, Tie};
use super::shape::Shape;
use super::task::Task;
use crate::patch::{BodySyntax, Hunk, LineKind};
use crate::report::{Repair, RepairKind};
use crate::text::{FileLines, trim};
use bstr::ByteSlice;
use evidence::Mistake;
use foldhash::HashSet;
use indent::Shift;
use layout::Layout;
use names::Anchors;
use ranking::{Fit, Ranker};
use rows::Rows;

/// What any file may spend on comparing lines, and what each line of the file and of a hunk adds to that.
const BASE_BUDGET: usize = 1 << 20;
const BUDGET_PER_LINE: usize = 64;
/// The same for searches of the whole file: what any file may spend, and how many passes more.
const BASE_SEARCH_BYTES: usize = 128 << 20;
const MOST_PASSES: usize = 16;

pub(super) struct Repaired {
    /// Each change as a hunk that quotes the file, with the line at which it begins. Never empty.
    pub parts: Vec<(usize, Hunk<'static>)>,
    pub remarks: Vec<Remark>,
}

/// `None` leaves the matcher's own miss standing, which shows the closest lines.
type Refusal<'p> = Option<Miss<'p>>;

pub(super) struct Repairer<'f> {
    /// Made for the first hunk that needs it, as are `whole` and `names`.
    rows: Option<Rows<'f>>,
    whole: Option<readings::File<'f>>,
    names: names::Index<'f>,
    /// Every name in the file.
    words: Option<HashSet<&'f [u8]>>,
    budget: usize,
    /// How many more bytes may be searched in passes over the whole file.
    search_budget: usize,
}

impl<'f> Repairer<'f> {
    pub fn new(file: &'f FileLines<'f>) -> Self {
        Self {
            rows: None,
            whole: None,
            words: None,
            names: names::Index::default(),
            budget: BASE_BUDGET + BUDGET_PER_LINE * file.len(),
            search_budget: BASE_SEARCH_BYTES + MOST_PASSES * file.bytes().len(),
        }
    }

    /// Places the hunk under another reading of its text, if that matches once and exactly.
    pub fn read_otherwise(
        &mut self,
        search: &mut FileSearch<'f>,
        task: Task<'_, '_>,
        shape: &Shape<'_>,
    ) -> Option<Repaired> {
        let file = search.file;
        let [old, new] = [LineKind::Added, LineKind::Removed]
            .map(|other| bstr::join("\n", shape.without(other).map(|line| line.text)));
        let adds_nothing = shape.without(LineKind::Removed).next().is_none();
        let whole = self
            .whole
            .get_or_insert_with(|| readings::File::new(file.bytes()));
        if whole.is_searched_for(&old) {
            self.search_budget = self.search_budget.checked_sub(file.bytes().len())?;
        }
        readings::all(whole, &old, &new).find_map(|(kind, [old, new])| {
            let [old, new] = [&old, &new].map(|text| text.split_str("\n").collect::<Vec<_>>());
            let [at] = search.matches(&old, Level::Exact, 0..file.len())[..] else {
                return None;
            };
            let mut hunk =
                Hunk::between(BodySyntax::V4a, &old, if adds_nothing { &[] } else { &new });
            hunk.add_anchors(&task.hunk.anchors().collect::<Vec<_>>());
            let found = safe::place(
                search,
                Task {
                    hunk: &hunk,
                    ..task
                },
                Shape::new(&hunk, false),
            )
            .ok()
            .filter(|found| found.at == at)?;
            let remarks = found
                .remarks
                .into_iter()
                .chain([Remark::Repaired(Repair::new(kind, at, None, None))])
                .collect();
            Some(Repaired {
                parts: vec![(at, hunk)],
                remarks,
            })
        })
    }

    pub fn repair<'p>(
        &mut self,
        search: &mut FileSearch<'f>,
        task: Task<'_, 'p>,
        shape: &Shape<'p>,
    ) -> Result<Repaired, Refusal<'p>> {
        self.budget += BUDGET_PER_LINE * shape.lines.len();
        let rows = &*self.rows.get_or_insert_with(|| Rows::new(search));
        let anchors = Anchors::find(search, &mut self.names, task.hunk).ok_or(None)?;
        let mut ranker = Ranker {
            search,
            task,
            rows,
            anchors: &anchors,
            budget: &mut self.budget,
        };

        let layout = Layout::new(task.hunk, shape, LineKind::Removed).ok_or(None)?;
        let ranking = ranker.rank(&layout).ok_or(None)?;
        let fit = ranking.best;
        if !fit.is_convincing(&layout, &anchors) && !fit.has_unique_change(&layout, rows) {
            return Err(None);
        }
        let lines = fit.lines(rows);
        if let Some(at) = result_that_fits_as_well(&mut ranker, shape, &fit) {
            return Err(Some(Miss::Applied { at }));
        }
        if !ranking.rivals.is_empty() {
            let places = ranking.rivals.iter().map(|&row| rows.line(row));
            return Err(Some(Miss::Tie(Tie::new(Cause::Mistakes, places))));
        }
        if let Some(duplicate) = changed_duplicate(&mut ranker, &layout, shape, &fit).ok_or(None)? {
            return Err(Some(Miss::Tie(Tie::new(
                Cause::ChangedDuplicate,
                [lines.start, duplicate],
            ))));
        }
        if let Some(other) = elsewhere::other_place(&layout, &fit, rows, shape) {
            return Err(Some(Miss::Tie(Tie::new(
                Cause::ChangedDuplicate,
                [lines.start, other],
            ))));
        }
        let is_in_file = |name: &[u8]| {
            self.words
                .get_or_insert_with(|| elsewhere::names(rows.file.bytes()).collect())
                .contains(name)
        };
        if elsewhere::skips_its_own_result(&fit, rows, shape) {
            return Err(Some(Miss::Applied { at: lines.start }));
        }
        if blocks::names_another_block(&layout, &fit, rows, shape)
            || blocks::skips_out_of_its_block(&layout, &fit, rows)
            || elsewhere::names_another_definition(&layout, &fit, rows)
            || elsewhere::hides_a_change(&layout, &fit, shape, is_in_file)
        {
            return Err(None);
        }
        let shift = Shift::between(&layout, &fit, rows, shape).map_err(|(line, offset)| {
            line.checked_sub(offset)
                .map(|at| Miss::Indentation { at, offset })
        })?;
        let rewrites = |&&(entry, row): &&(usize, usize)| {
            let (ours, theirs) = (&layout.entries[entry], rows.text(row));
            !ours.is_context
                && trim(ours.text) != trim(theirs)
                && doubts::rewrites_characters(ours.text, theirs, shape)
        };
        if let Some(&(entry, row)) = fit.pairs.iter().find(rewrites) {
            let offset = layout.old_offset(entry, shape);
            return Err(rows
                .line(row)
                .checked_sub(offset)
                .map(|at| Miss::Characters { at, offset }));
        }
        let mut parts = Vec::with_capacity(fit.cores.len());
        for (core, &row) in layout.cores.iter().zip(&fit.cores) {
            let (at, part) = blanks::quote(&layout, core, row, rows, shape, &shift).ok_or(None)?;
            if task.earlier.clashes(&Shape::new(&part, false), at) {
                return Err(Some(Miss::Overlap { at }));
            }
            parts.push((at, part));
        }
        if !are_in_order(&parts) {
            return Err(None);
        }

        let mut repairs = anchors.repairs(search, lines.start);
        repairs.extend(
            fit.mistakes
                .iter()
                .map(|mistake| describe(mistake, &layout, rows)),
        );
        repairs.extend(shift.repair(&layout, &fit, rows));
        if repairs.is_empty() || !blanks::agree(&layout, &fit, rows, shape) {
            repairs.push(Repair::new(RepairKind::BlankLines, lines.start, None, None));
        }
        let mut remarks: Vec<_> = repairs.into_iter().map(Remark::Repaired).collect();
        if lines.end <= task.earlier.cursor {
            remarks.push(Remark::OutOfOrder { at: lines.start });
        }
        Ok(Repaired { parts, remarks })
    }
}

/// Changes among the same blank lines may have been counted from opposite ends.
fn are_in_order(parts: &[(usize, Hunk<'_>)]) -> bool {
    parts
        .windows(2)
        .all(|pair| pair[0].0 + pair[0].1.counts().old() <= pair[1].0)
}

/// Where the hunk's new side fits the file as well as its old side does.
fn result_that_fits_as_well(
    ranker: &mut Ranker<'_, '_, '_>,
    shape: &Shape<'_>,
    fit: &Fit,
) -> Option<usize> {
    let layout = Layout::new(ranker.task.hunk, shape, LineKind::Added)?;
    let result = ranker.rank(&layout)?.best;
    let (ours, theirs) = (fit.lines(ranker.rows), result.lines(ranker.rows));
    // The result of a hunk that only trims its own edge, or changes white space, is always among its old lines.
    let is_part_of_match = ours.start <= theirs.start && theirs.end <= ours.end;
    let fits_as_well =
        result.failures() <= fit.failures() && result.mistakes.len() <= fit.mistakes.len();
    (fits_as_well && !is_part_of_match && result.is_convincing(&layout, ranker.anchors))
        .then_some(theirs.start)
}

fn describe(mistake: &Mistake, layout: &Layout<'_>, rows: &Rows<'_>) -> Repair {
    let quoted = |entry: usize| Some(layout.entries[entry].text);
    match *mistake {
        Mistake::NearCopy { entry, row } => Repair::new(
            RepairKind::NearCopy,
            rows.line(row),
            quoted(entry),
            Some(rows.text(row)),
        ),
        Mistake::Absent { entry, beside } => Repair::new(
            RepairKind::AbsentLine,
            rows.line(beside),
            quoted(entry),
            None,
        ),
        Mistake::Skip { first } => Repair::new(
            RepairKind::SkippedLines,
            rows.line(first),
            None,
            Some(rows.text(first)),
        ),
    }
}

/// Another place that fits all but one line: it may be the target, changed since. `None` if the budget ran out.
fn changed_duplicate(
    ranker: &mut Ranker<'_, '_, '_>,
    layout: &Layout<'_>,
    shape: &Shape<'_>,
    fit: &Fit,
) -> Option<Option<usize>> {
    if !fit.mistakes.is_empty() {
        return ranker.changed_duplicate(layout, fit);
    }
    // A place with no mistake in its text yields only to a duplicate that has none in its white space.
    let start = ranker
        .rows
        .line(fit.cores[0])
        .saturating_sub(layout.old_lines_above_first_core);
    let duplicate = doubts::changed_duplicate(ranker.search, &shape.old, start);
    Some(duplicate.filter(|&duplicate| {
        ranker
            .anchors
            .admit(ranker.search, duplicate, duplicate + shape.old.len() / 2)
    }))
}
