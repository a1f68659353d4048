//! Places the hunks of one section, all against the same old file.

use super::choose::{compatible, safe};
use super::earlier::Earlier;
use super::explain::Explainer;
use super::index::{FileSearch, Level};
use super::outcome::{Match, Miss};
use super::repair::{Repaired, Repairer};
use super::rules::FinalNewline;
use super::shape::Shape;
use super::splice::Splice;
use super::task::{Matcher, Settings, Task};
use crate::patch::{Hunk, LineKind};
use crate::report::{Code, Diagnostic, Diagnostics, Placement, Refused};
use crate::text::decode::utf16_order;
use crate::text::{BOM, FileLines, without_bom};
use crate::tree::content::Pieces;
use std::cell::OnceCell;

/// A file with all its hunks in place.
pub(crate) struct Applied {
    pub pieces: Pieces,
    pub placements: Vec<Placement>,
    /// What repair made of the hunks that it repaired, each with the index of the hunk.
    pub repaired: Vec<(usize, Hunk<'static>)>,
}

/// Applies `hunks` to `content`. Every hunk is tried, so that one refusal lists all that is wrong.
pub(crate) fn apply(
    content: &[u8],
    hunks: &[Hunk<'_>],
    settings: Settings,
    problems: &mut Diagnostics,
) -> Result<Applied, Refused> {
    let rules = settings.rules;
    check_encoding(content, hunks, settings, problems)?;
    let ignores_bom = settings.matcher != Matcher::Compatible && !is_bom_text(content, hunks);
    let text = if ignores_bom {
        without_bom(content)
    } else {
        content
    };
    let mut file = FileLines::new(text);
    if rules.final_newline == FinalNewline::Separator {
        file = file.with_empty_last_line();
    }
    let mut search = FileSearch::new(&file, hunks.len());
    if settings.repairs() {
        search.finder.share_loosest_index();
    }
    let (mut repairer, mut explainer) = (Repairer::new(&file), Explainer::new(&file));
    let mut splice = Splice::new(&file, hunks, settings);
    let (mut earlier, ceilings) = (Earlier::default(), OnceCell::new());
    let (mut placements, mut repaired) = (Vec::with_capacity(hunks.len()), Vec::new());

    let mut verdict = Ok(());
    for (index, hunk) in hunks.iter().enumerate() {
        let task = Task {
            hunk,
            earlier: &earlier,
            settings,
            hunks,
            number: index,
            ceilings: &ceilings,
        };
        let shape = Shape::new(hunk, ignores_bom);
        let located = |problem: Diagnostic| Diagnostic {
            hunk: Some(index + 1),
            span: problem.span.or(Some(hunk.span())),
            ..problem
        };
        match place(&mut search, &mut repairer, task, shape) {
            Placed::Found(found) => {
                placements.push(Placement {
                    line: found.at + 1,
                    exact: found.level == Level::Exact,
                });
                splice.add(hunk, &found);
                earlier.note_match(hunk, &found);
                problems.extend(
                    found
                        .remarks
                        .iter()
                        .map(|remark| located(explainer.remark(remark))),
                );
            }
            Placed::Repaired(Repaired { parts, remarks }) => {
                placements.push(Placement {
                    line: parts[0].0 + 1,
                    exact: false,
                });
                for (at, part) in parts {
                    let found = Match::new(at, Level::Trimmed, Shape::new(&part, false));
                    splice.add(&part, &found);
                    earlier.note_match(&part, &found);
                    repaired.push((index, part.derived_from(hunk).at_line(at + 1)));
                }
                problems.extend(
                    remarks
                        .iter()
                        .map(|remark| located(explainer.remark(remark))),
                );
            }
            Placed::Missed(miss) => {
                earlier.pointers.clear();
                let shape = Shape::new(hunk, ignores_bom);
                verdict =
                    Err(problems.error(located(explainer.miss(&mut search, hunk, &shape, &miss))));
            }
        }
    }
    verdict.map(|()| Applied {
        pieces: splice.finish(content.len() - text.len()),
        placements,
        repaired,
    })
}

enum Placed<'p> {
    Found(Match<'p>),
    Repaired(Repaired),
    Missed(Miss<'p>),
}

fn place<'f, 'p>(
    search: &mut FileSearch<'f>,
    repairer: &mut Repairer<'f>,
    task: Task<'_, 'p>,
    shape: Shape<'p>,
) -> Placed<'p> {
    let ignores_bom = shape.ignores_bom;
    let found = match task.settings.matcher {
        Matcher::Safe { .. } => safe::place(search, task, shape),
        Matcher::Compatible => compatible::place(search, task, shape),
    };
    let miss = match found {
        Ok(found) => return Placed::Found(found),
        Err(miss) if task.settings.repairs() => miss,
        Err(miss) => return Placed::Missed(miss),
    };
    let shape = Shape::new(task.hunk, ignores_bom);
    let may_read_otherwise = miss.may_be_a_mistake() || matches!(miss, Miss::Characters { .. });
    if may_read_otherwise && let Some(repaired) = repairer.read_otherwise(search, task, &shape) {
        return Placed::Repaired(repaired);
    }
    if !miss.may_be_a_mistake() {
        return Placed::Missed(miss);
    }
    repairer.repair(search, task, &shape).map_or_else(
        |closer| Placed::Missed(closer.unwrap_or(miss)),
        Placed::Repaired,
    )
}

/// Whether a BOM is compared like any other text: when a unified diff spells out the file's, or when a hunk
/// may mean one that is further down.
fn is_bom_text(content: &[u8], hunks: &[Hunk<'_>]) -> bool {
    let spells_bom = |hunk: &&Hunk<'_>| {
        hunk.lines()
            .find(|line| line.kind != LineKind::Added)
            .is_some_and(|line| line.text.starts_with(BOM))
    };
    hunks.iter().find(spells_bom).is_some_and(|hunk| {
        (hunk.is_exact() && content.starts_with(BOM))
            || memchr::memmem::find(without_bom(content), BOM).is_some()
    })
}

pub(super) fn check_encoding(
    content: &[u8],
    hunks: &[Hunk<'_>],
    settings: Settings,
    problems: &mut Diagnostics,
) -> Result<(), Refused> {
    let mut refuse = |why: &str, help| {
        Err(problems.error(Diagnostic::new(Code::InvalidEncoding, why).help(help)))
    };
    // A diff made with `git diff --text` holds the file's NULs, and can be applied as bytes.
    let quotes_bytes = || hunks.iter().all(|hunk| hunk.body().contains(&0));
    if settings.matcher != Matcher::Compatible && utf16_order(content).is_some() && !quotes_bytes()
    {
        return refuse(
            "the file is UTF-16, which a text patch cannot edit",
            "convert the file to UTF-8 first",
        );
    }
    match settings
        .rules
        .requires_utf8
        .then(|| simdutf8::compat::from_utf8(content))
    {
        Some(Err(error)) => refuse(
            &error.to_string(),
            "this dialect edits only UTF-8 files; use the safe dialect",
        ),
        _ => Ok(()),
    }
}
