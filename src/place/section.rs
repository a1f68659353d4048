//! Runs all the hunks of a section, whichever kind they are, and keeps refusals true to the file on disk.

use super::outcome::Edited;
use super::task::{Matcher, Settings};
use super::{hunks, replace};
use crate::patch::{FilePatch, Form};
use crate::report::{Code, Diagnostic, Diagnostics, Refused};
use crate::tree::content::Content;

/// Every hunk is tried, so that one refusal lists all that is wrong.
pub(crate) fn apply_section(
    old: &Content,
    file: &FilePatch<'_>,
    settings: Settings,
    problems: &mut Diagnostics,
) -> Result<Edited, Refused> {
    if !file.runs_hunks_in_order() {
        let applied = hunks::apply(old, &file.hunks, settings, problems)?;
        Ok(Edited {
            content: old.edited(applied.pieces),
            placements: applied.placements,
            derived: applied.repaired,
        })
    } else if file.semantics.edits_see_original {
        replace::apply_together(old, &file.hunks, settings, problems)
    } else {
        replace::apply_in_order(old, &file.hunks, settings, problems)
    }
}

/// A refusal leaves the file as it is on disk, so that is what its message must quote. A hunk that failed on the
/// result of earlier edits is tried again on `disk`, and the problem found there takes the place of its own.
pub(crate) fn restate(
    problems: &mut [Diagnostic],
    file: &FilePatch<'_>,
    disk: &[u8],
    began_as_on_disk: bool,
    settings: Settings,
) {
    /// Each try reads the whole file.
    const MOST_TRIES: usize = 16;
    let sees_earlier_edits = file.runs_hunks_in_order() && !file.semantics.edits_see_original;
    let saw_other_text = |number: usize| !began_as_on_disk || (number > 1 && sees_earlier_edits);
    let refusing = problems
        .iter_mut()
        .filter(|problem| problem.is_error() || problem.doubt);
    let placed = refusing.filter(|problem| problem.code != Code::LimitExceeded);
    let concerned = placed.filter_map(|problem| {
        Some((
            problem.hunk.filter(|&number| saw_other_text(number))?,
            problem,
        ))
    });
    for (tries, (number, problem)) in concerned.enumerate() {
        let (alone, mut found) = (&file.hunks[number - 1..number], Diagnostics::default());
        let fits_disk = match alone[0].form() {
            _ if tries >= MOST_TRIES => false,
            Form::Marked => hunks::apply(disk, alone, settings, &mut found).is_ok(),
            _ => replace::apply_in_order(disk, alone, settings, &mut found).is_ok(),
        };
        if let Some(same) = found
            .into_vec()
            .into_iter()
            .find(|other| other.code == problem.code)
        {
            *problem = Diagnostic {
                hunk: problem.hunk,
                severity: problem.severity,
                doubt: problem.doubt,
                ..same
            };
            continue;
        }
        let what = match problem.code {
            Code::AmbiguousMatch => "its old text stands in several places",
            Code::AlreadyApplied => "its new text is there already",
            _ if fits_disk => "it no longer fits, though it fits the file as it is now",
            _ => "it does not fit",
        };
        problem.message = format!("once the earlier edits of this reply are made, {what}");
        problem.help = Some(
            "each edit sees the result of those before it: merge edits of the same lines into one"
                .into(),
        );
        (problem.nearest, problem.candidates) = (None, Vec::new());
    }
}

/// Says on each error of a refused section that repair would have placed it, if it would have placed all of it.
pub(crate) fn hint_at_repair(
    problems: &mut [Diagnostic],
    old: &Content,
    file: &FilePatch<'_>,
    settings: Settings,
) {
    /// A larger file is not gone through twice for a hint.
    const MOST_BYTES: usize = 1 << 20;
    if settings.matcher != (Matcher::Safe { repair: false }) || old.len() > MOST_BYTES {
        return;
    }
    let mut found = Diagnostics::default();
    if apply_section(old, file, settings.with_repair(true), &mut found).is_ok()
        && !found.iter().any(|problem| problem.doubt)
    {
        for problem in problems.iter_mut().filter(|problem| problem.is_error()) {
            problem
                .help
                .get_or_insert_default()
                .push_str(" (`--repair` would have placed this hunk)");
        }
    }
}
