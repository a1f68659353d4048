//! The `safe` dialect: which match the author meant, and when nobody can tell.
//!
//! The candidates are listed and ranked once. Where several share the best rank, the hunk's surroundings may still
//! leave only one. If they do not, that is a doubt.

use super::rank::{Candidate, Named, Wanted, other_indentation};
use super::{candidates, doubts, insertions, order};
use crate::patch::Form;
use crate::place::applied;
use crate::place::index::{FileSearch, Hit, Level};
use crate::place::outcome::{Cause, Match, Miss, Remark, Tie};
use crate::place::scope::{Reach, Scope};
use crate::place::shape::Shape;
use crate::place::task::Task;

pub fn place<'p>(
    search: &mut FileSearch<'_>,
    task: Task<'_, 'p>,
    whole: Shape<'p>,
) -> Result<Match<'p>, Miss<'p>> {
    let hunk = task.hunk;
    let scope = Scope::of(search, hunk)?;
    if whole.old.is_empty() {
        return insertions::place(search, task, whole, &scope);
    }
    let may_shorten = !hunk.is_exact() || whole.ends_in_empty_context();
    let mut shortened = if may_shorten { whole.shortened() } else { None };
    let mut insertion = shortened.take_if(|shortened| shortened.old.is_empty());
    // Under an anchor, `+` lines and then an empty line with no prefix are an insertion and a separator.
    let is_separated = hunk.body().ends_with(b"\n\n") || hunk.body().ends_with(b"\n\r\n");
    if let Some(insertion) = insertion.take_if(|_| is_separated && scope.is_meant_to_place()) {
        return insertions::place(search, task, insertion, &scope);
    }

    let wanted = Wanted {
        task,
        scope: &scope,
        whole: &whole,
        shortened: shortened.as_ref(),
    };
    match (choose(search, &wanted), insertion) {
        (Ok(chosen), _) => {
            let shape = shortened
                .filter(|_| chosen.best.rank.is_shortened)
                .unwrap_or(whole);
            let mut found = Match::new(chosen.best.at, chosen.best.rank.level, shape);
            (found.remarks, found.duplicates) = (chosen.remarks, chosen.duplicates);
            doubts::review(
                search,
                task,
                &scope,
                &mut found,
                chosen.best.rank.named != Named::No,
            )?;
            Ok(found)
        }
        (Err(Miss::Context { .. }), Some(insertion)) => {
            insertions::place(search, task, insertion, &scope)
        }
        (Err(miss @ (Miss::Context { .. } | Miss::Indentation { .. })), _) => {
            Err(applied::anywhere(search, &whole).map_or(miss, |at| Miss::Applied { at }))
        }
        (Err(miss), _) => Err(miss),
    }
}

struct Chosen {
    best: Candidate,
    remarks: Vec<Remark>,
    /// For a hunk that changes nothing, the other places that it fits as well.
    duplicates: Vec<usize>,
}

fn choose<'p>(search: &mut FileSearch<'_>, wanted: &Wanted<'_, 'p>) -> Result<Chosen, Miss<'p>> {
    let task = wanted.task;
    let mut list = candidates::list(search, wanted);
    if !list
        .iter()
        .any(|each| each.rank.named <= Named::ByExpectedLine)
        && let Some(at) = applied::at_stated_line(search, task, wanted.whole)
    {
        return Err(Miss::Applied { at });
    }
    list.sort_unstable_by_key(|each| (each.rank, each.at));
    list.dedup_by_key(|each| each.at);
    let Some(&first) = list.first() else {
        return Err(Miss::Context {
            from: task.earlier.cursor.max(wanted.scope.top),
        });
    };
    let mut equals: Vec<_> = list
        .iter()
        .take_while(|each| each.rank == first.rank)
        .map(|each| each.at)
        .collect();
    settle(search, wanted, first.rank.level, &mut equals);
    // If the doubt is accepted, the match nearest to the stated line is taken, or else the first.
    let expected = task.expected_line().filter(|_| task.hunk.is_exact());
    let at = equals
        .iter()
        .copied()
        .min_by_key(|at| at.abs_diff(expected.unwrap_or(0)));
    let best = list
        .iter()
        .find(|each| Some(each.at) == at)
        .copied()
        .unwrap_or(first);
    let shape = wanted.shape(best.rank.is_shortened);

    let mut chosen = Chosen {
        best,
        remarks: Vec::new(),
        duplicates: Vec::new(),
    };
    if shape.changed_lines().is_none() {
        chosen.duplicates = equals
            .into_iter()
            .filter(|&other| other != best.at)
            .collect();
        return Ok(chosen);
    }
    if best.rank.clashes {
        return Err(Miss::Overlap { at: best.at });
    }
    let tie = match equals.len() {
        1 => near_rivals(search, wanted, best, &list),
        _ => Some(Tie::new(cause_of_tie(wanted, best), equals)),
    };
    if let Some(tie) = tie {
        // Blocks have no order to fall back on, and nothing says that a reversed hunk's context is clear.
        let has_no_first_choice = matches!(tie.cause, Cause::LooseDuplicates | Cause::OutOfOrder)
            || (tie.cause == Cause::Duplicates && task.hunk.form() != Form::Marked)
            || task.hunk.is_reversed();
        if has_no_first_choice {
            return Err(Miss::Tie(tie));
        }
        chosen.remarks.push(Remark::Tie(tie));
    }
    if best.rank.is_misindented
        && let Some(offset) = other_indentation(search, shape, best.at)
    {
        return Err(Miss::Indentation {
            at: best.at,
            offset,
        });
    }
    if let Reach::Outside(anchor) = best.reach
        && search.block(anchor).is_some()
    {
        chosen.remarks.push(Remark::BeyondAnchor {
            anchor,
            at: best.at,
        });
    }
    if best.rank.is_out_of_order && best.rank.named == Named::No {
        chosen.remarks.push(Remark::OutOfOrder { at: best.at });
    }
    Ok(chosen)
}

/// Of `places` that rank alike, in the order of the file, keeps those that the surroundings point at.
fn settle(
    search: &mut FileSearch<'_>,
    wanted: &Wanted<'_, '_>,
    level: Level,
    places: &mut Vec<usize>,
) {
    let task = wanted.task;
    if places.len() < 2 {
        return;
    }
    let hinted = hinted_place(search, wanted, level);
    narrow(places, |at| Some(at) == hinted);
    places.dedup_by(|later, first| wanted.scope.means_first(search, *first, *later));
    let blocks = order::blocks_pointed_at(search, task, places);
    narrow(places, |at| blocks.iter().any(|block| block.contains(&at)));
    if places.len() > 1 && places[0] >= wanted.first_in_order() {
        narrow(places, |at| order::leaves_room(search, task, at));
    }
}

/// Keeps the places that pass, unless none does.
fn narrow(places: &mut Vec<usize>, mut passes: impl FnMut(usize) -> bool) {
    let passing: Vec<_> = places.iter().copied().filter(|&at| passes(at)).collect();
    if !passing.is_empty() {
        *places = passing;
    }
}

/// The place that a line number points at, where that is too weak to outrank a better match.
fn hinted_place(
    search: &mut FileSearch<'_>,
    wanted: &Wanted<'_, '_>,
    level: Level,
) -> Option<usize> {
    /// How far a block's `:start_line:` may be off.
    const MISCOUNT: usize = 5;
    let (hunk, shape, expected) = (wanted.task.hunk, wanted.whole, wanted.task.expected_line()?);
    let old = &wanted.shape(true).old;
    if search.finder.matches_at(old, level, expected) {
        return Some(expected);
    }
    if hunk.form() != Form::Marked && level == Level::Exact {
        let nearest = search.nearest_match(&shape.old, level, expected)?;
        let distance = nearest.abs_diff(expected);
        let around = expected.saturating_sub(2 * distance)..expected + 2 * distance + 1;
        let is_clearly_nearest = search.matches(&shape.old, level, around) == [nearest];
        return (distance <= MISCOUNT && is_clearly_nearest).then_some(nearest);
    }
    // A diff program leaves out the context below a change only where the file ends.
    let reaches_end = hunk.has_true_header() && shape.has_only_leading_context();
    search
        .len()
        .checked_sub(shape.old.len())
        .filter(|_| reaches_end && level == Level::Exact)
}

fn cause_of_tie(wanted: &Wanted<'_, '_>, best: Candidate) -> Cause {
    if wanted.scope.is_meant_to_place() {
        Cause::Anchor
    } else if best.rank.is_out_of_order {
        Cause::OutOfOrder
    } else if best.rank.level != Level::Exact {
        Cause::LooseDuplicates
    } else {
        Cause::Duplicates
    }
}

/// The places that rank lower than the best for a reason too slight to rely on.
fn near_rivals(
    search: &mut FileSearch<'_>,
    wanted: &Wanted<'_, '_>,
    best: Candidate,
    list: &[Candidate],
) -> Option<Tie> {
    if best.rank.named != Named::No || wanted.task.hunk.end_of_file {
        return None;
    }
    let tie = |cause, rivals: Vec<usize>| {
        (!rivals.is_empty()).then(|| Tie::new(cause, rivals.into_iter().chain([best.at])))
    };
    let listed = |is_rival: &dyn Fn(&Candidate) -> bool| {
        list.iter()
            .filter(|each| each.at != best.at && is_rival(each))
            .map(|each| each.at)
            .collect()
    };
    let by_number = listed(&|each| each.rank.named != Named::No && wanted.scope.is_from_heading());
    let stricter = listed(&|each| {
        each.rank.level < best.rank.level && !each.rank.clashes && !each.rank.is_outside_scope
    });

    let (shape, start) = (
        wanted.shape(best.rank.is_shortened),
        wanted.first_in_order().max(wanted.scope.top),
    );
    // Empty lines at the end of a hunk may be mere separators, so they must not be all that chose the match.
    let with_text = &shape.old[..shape.old.len() - shape.trailing_empty_context()];
    let mut but_for_blanks = Vec::new();
    if (1..shape.old.len()).contains(&with_text.len()) && shape.old.len() < search.len() {
        but_for_blanks = search.matches(with_text, best.rank.level, start..search.len());
    }
    // An anchor suggests the first match below it, though that be looser than a later one.
    let mut looser = Vec::new();
    if wanted.scope.is_meant_to_place() {
        looser = search.matches(&shape.old, Level::Composed, start..best.at);
    }
    tie(Cause::Heading, by_number)
        .or_else(|| tie(Cause::Duplicates, stricter))
        .or_else(|| {
            tie(
                Cause::TrailingBlanks,
                unsettled(search, wanted, best, but_for_blanks),
            )
        })
        .or_else(|| tie(Cause::Anchor, unsettled(search, wanted, best, looser)))
}

/// Those of `places` that would be in a tie with the best if they matched as well as it does.
fn unsettled(
    search: &mut FileSearch<'_>,
    wanted: &Wanted<'_, '_>,
    best: Candidate,
    mut places: Vec<usize>,
) -> Vec<usize> {
    let level = best.rank.level;
    places.retain(|&at| {
        at != best.at
            && wanted
                .candidate(search, Hit { at, level }, best.rank.is_shortened, Named::No)
                .rank
                <= best.rank
    });
    if !places.is_empty() {
        places.push(best.at);
        places.sort_unstable();
        settle(search, wanted, level, &mut places);
        places.retain(|&at| at != best.at);
    }
    places
}
