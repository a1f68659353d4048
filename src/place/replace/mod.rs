//! Places blocks and string replacements: each in the result of the last, or all in the file as it was.

mod changes;
mod cuts;
mod rereading;
mod step;
mod substring;
mod words;

pub(crate) use changes::{changed_lines, overwritten};

use super::hunks::check_encoding;
use super::outcome::Edited;
use super::task::Settings;
use crate::patch::{Form, Hunk};
use crate::report::{Code, Diagnostic, Diagnostics, Refused};
use crate::tree::content::Content;
use std::borrow::Cow;
use step::Step;

/// Runs `hunk`, which is number `index` of its section, and ties its problems to it.
fn run(
    content: &[u8],
    index: usize,
    hunk: &Hunk<'_>,
    settings: Settings,
    problems: &mut Diagnostics,
) -> Result<Step, Refused> {
    let first_problem = problems.len();
    let step = step::run(content, hunk, settings, problems);
    for problem in &mut problems[first_problem..] {
        problem.hunk = Some(index + 1);
        problem.span.get_or_insert(hunk.span());
    }
    step
}

/// Every hunk is tried, so that one refusal lists all that is wrong.
pub(super) fn apply_in_order(
    content: &[u8],
    hunks: &[Hunk<'_>],
    settings: Settings,
    problems: &mut Diagnostics,
) -> Result<Edited, Refused> {
    if hunks[0].form() != Form::Overwrite {
        check_encoding(content, hunks, settings, problems)?;
    }
    let mut content = Cow::Borrowed(content);
    let (mut placements, mut derived) = (Vec::with_capacity(hunks.len()), Vec::new());
    // Where each block so far landed, and how many lines it added. Stated lines count in the file before any.
    let mut growths: Vec<(usize, isize)> = Vec::new();
    let (mut derived_bytes, mut verdict) = (0, Ok(()));
    for (index, hunk) in hunks.iter().enumerate() {
        let moved = |line: usize, &(at, growth): &(usize, isize)| {
            if at < line {
                line.saturating_add_signed(growth)
            } else {
                line
            }
        };
        let restated = hunk.stated().map(|stated| {
            hunk.clone()
                .at_line(growths.iter().fold(stated.old_start, moved))
        });
        let step = match run(
            &content,
            index,
            restated.as_ref().unwrap_or(hunk),
            settings,
            problems,
        ) {
            Ok(step) => step,
            Err(refused) => {
                verdict = Err(refused);
                continue;
            }
        };
        derived_bytes += step
            .derived
            .iter()
            .map(|part| part.body().len())
            .sum::<usize>();
        if derived_bytes > settings.most_derived_bytes {
            let why = format!(
                "the lines that the edits change are larger together than the limit of {} bytes",
                settings.most_derived_bytes
            );
            return Err(
                problems.error(Diagnostic::new(Code::LimitExceeded, why).help("split the patch"))
            );
        }
        growths.push((
            step.placement.line,
            hunk.added() as isize - hunk.removed() as isize,
        ));
        placements.push(step.placement);
        // A replacement that changes nothing must not be taken for its own lines.
        let is_idle = step.derived.is_empty() && hunk.is_of_texts();
        derived.extend(is_idle.then(|| (index, Hunk::new([]))));
        derived.extend(
            step.derived
                .into_iter()
                .map(|part| (index, part.derived_from(hunk))),
        );
        content = Cow::Owned(step.content);
    }
    verdict.map(|()| Edited {
        content: Content::new(content.into_owned()),
        placements,
        derived,
    })
}

/// As [`apply_in_order`], where every edit is matched in `content` itself. Two may touch, but not share any text.
pub(super) fn apply_together(
    content: &[u8],
    hunks: &[Hunk<'_>],
    settings: Settings,
    problems: &mut Diagnostics,
) -> Result<Edited, Refused> {
    check_encoding(content, hunks, settings, problems)?;
    let (mut placements, mut changes, mut verdict) = (Vec::new(), Vec::new(), Ok(()));
    for (index, hunk) in hunks.iter().enumerate() {
        match run(content, index, hunk, settings, problems) {
            Ok(step) => {
                placements.push(step.placement);
                changes.extend(step.change_to(content).map(|(old, new)| (old, new, index)));
            }
            Err(refused) => verdict = Err(refused),
        }
    }
    verdict?;
    changes.sort_by_key(|(old, ..)| (old.start, old.end));
    let (mut whole, mut copied) = (Vec::with_capacity(content.len()), 0);
    for (old, new, index) in &changes {
        if old.start < copied {
            let problem = Diagnostic::new(
                Code::OverlappingHunks,
                "another edit of this call has some of the same old text",
            );
            let problem = problem
                .at(hunks[*index].span())
                .help("merge the two edits into one");
            return Err(problems.error(Diagnostic {
                hunk: Some(index + 1),
                ..problem
            }));
        }
        whole.extend(content[copied..old.start].iter().chain(new));
        copied = old.end;
    }
    whole.extend_from_slice(&content[copied..]);

    // Two edits may change one line, so the lines are counted in the result. Each goes to the last edit at or above it.
    let mut derived: Vec<_> = (0..hunks.len())
        .map(|index| (index, Hunk::new([])))
        .collect();
    for part in changed_lines(content, &whole) {
        let line = part.stated().map_or(0, |stated| stated.old_start);
        let above = changes.partition_point(|&(.., index)| placements[index].line <= line);
        let index = changes
            .get(above.saturating_sub(1))
            .map_or(0, |&(.., index)| index);
        derived.push((index, part.derived_from(&hunks[index])));
    }
    Ok(Edited {
        content: Content::new(whole),
        placements,
        derived,
    })
}
