//! Places hunks in a file and makes the new content, or says where they nearly fit.
//!
//! ```text
//! hunk ── anchors ── choice ──┬─ Match ── doubts ──> splice
//!                             └─ Miss ─── repair ──> splice, or explain
//! ```

mod anchors;
mod choice;
mod doubts;
mod explain;
mod finder;
mod hashes;
mod in_order;
mod insertion;
mod nearest;
mod outcome;
mod progress;
mod reference;
mod repair;
mod rules;
mod scope;
mod scoping;
mod search;
mod shape;
mod splice;
mod substring;
mod table;

pub(crate) use finder::Finder;
pub(crate) use in_order::apply_in_order;
pub(crate) use rules::{Rules, Rung};
pub(crate) use splice::new_file;

use crate::patch::{Dialect, FilePatch, Hunk, LineKind};
use crate::report::{Code, Diagnostic, Placement};
use crate::text::decode::utf16_order;
use crate::text::{BOM, FileLines, without_bom};
use crate::tree::content::Pieces;
use explain::Explainer;
use outcome::{Match, Miss};
use progress::Progress;
use repair::{Mended, Repairer};
use rules::FinalNewline;
use search::Search;
use shape::Shape;
use splice::Splice;

/// Up to this many lines, a refusal finds out whether repair would have placed the hunk.
const MOST_LINES_FOR_A_HINT: usize = 20_000;

/// What placing needs to know beyond the file and the hunks.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub rules: &'static Rules,
    pub unidiff_zero: bool,
    pub repair: bool,
    /// Whether an operation's diff has CRLF, which the SDK follows when the file has no ending of its own.
    pub is_crlf_diff: bool,
}

impl Settings {
    pub fn new(dialect: Dialect, file: &FilePatch<'_>) -> Self {
        Self {
            rules: Rules::of(dialect),
            unidiff_zero: false,
            repair: false,
            is_crlf_diff: file.semantics.prefers_crlf,
        }
    }
}

/// A file with all its hunks in place.
pub(crate) struct Applied {
    pub pieces: Pieces,
    pub placements: Vec<Placement>,
    /// What repair made of the hunks that it mended, each with the index of the hunk.
    pub mended: Vec<(usize, Hunk<'static>)>,
}

/// One hunk to place, and what bears on it.
#[derive(Clone, Copy)]
struct Task<'t, 'p> {
    hunk: &'p Hunk<'p>,
    progress: &'t Progress<'p>,
    settings: Settings,
    is_only_hunk: bool,
}

impl Task<'_, '_> {
    /// The line, from 0, at which the hunk says that it begins.
    fn stated_line(&self) -> Option<usize> {
        let stated = self.hunk.stated()?;
        (!self.hunk.end_of_file).then(|| stated.old_start.saturating_sub(1))
    }

    /// The stated line, moved as far as the last hunk was.
    fn expected_line(&self) -> Option<usize> {
        Some(
            self.stated_line()?
                .saturating_add_signed(self.progress.offset),
        )
    }
}

/// Applies `hunks` to `content`. Every hunk is tried; `None` means that one of them added an error to `problems`.
pub(crate) fn apply(
    content: &[u8],
    hunks: &[Hunk<'_>],
    settings: Settings,
    problems: &mut Vec<Diagnostic>,
) -> Option<Applied> {
    let rules = settings.rules;
    if let Some(problem) = encoding_fault(content, hunks, rules) {
        problems.push(problem);
        return None;
    }
    let ignores_bom = rules.is_careful && !is_bom_text(content, hunks);
    let text = if ignores_bom {
        without_bom(content)
    } else {
        content
    };
    let mut file = FileLines::new(text);
    if rules.final_newline == FinalNewline::Separator {
        file = file.with_empty_last_line();
    }
    let mut search = Search::new(&file, hunks.len());
    if settings.repair && rules.is_careful {
        search.finder.share_loosest_index();
    }
    let (mut repairer, mut explainer) = (Repairer::new(&file), Explainer::new(&file));
    let mut splice = Splice::new(&file, hunks, settings);
    let mut progress = Progress::default();
    let (mut placements, mut mended) = (Vec::with_capacity(hunks.len()), Vec::new());

    for (index, hunk) in hunks.iter().enumerate() {
        let task = Task {
            hunk,
            progress: &progress,
            settings,
            is_only_hunk: hunks.len() == 1,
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
                    exact: found.rung == Rung::Exact,
                });
                splice.add(hunk, &found);
                progress.note_match(hunk, &found);
                problems.extend(
                    found
                        .remarks
                        .iter()
                        .map(|remark| located(explainer.remark(remark))),
                );
            }
            Placed::Mended(Mended { parts, remarks }) => {
                placements.push(Placement {
                    line: parts[0].0 + 1,
                    exact: false,
                });
                for (at, part) in parts {
                    let found = Match::new(at, Rung::Trimmed, Shape::new(&part, false));
                    splice.add(&part, &found);
                    progress.note_match(&part, &found);
                    mended.push((index, part.derived_from(hunk)));
                }
                problems.extend(
                    remarks
                        .iter()
                        .map(|remark| located(explainer.remark(remark))),
                );
            }
            Placed::Missed {
                miss,
                could_be_mended,
            } => {
                let shape = Shape::new(hunk, ignores_bom);
                let mut problem = explainer.miss(&mut search, hunk, &shape, &miss);
                if hunk.search().is_some() {
                    problem = explainer.for_search(problem, &miss);
                }
                if could_be_mended {
                    problem = explain::with_repair_hint(problem);
                }
                problems.push(located(problem));
            }
        }
        progress.note_anchors(hunk);
    }
    let pieces =
        (placements.len() == hunks.len()).then(|| splice.finish(content.len() - text.len()))?;
    Some(Applied {
        pieces,
        placements,
        mended,
    })
}

enum Placed<'p> {
    Found(Match<'p>),
    Mended(Mended),
    Missed {
        miss: Miss<'p>,
        could_be_mended: bool,
    },
}

fn place<'f, 'p>(
    search: &mut Search<'f>,
    repairer: &mut Repairer<'f>,
    task: Task<'_, 'p>,
    shape: Shape<'p>,
) -> Placed<'p> {
    let Settings { rules, repair, .. } = task.settings;
    let ignores_bom = shape.ignores_bom;
    let found = if rules.is_careful {
        choice::place(search, task, shape)
    } else {
        reference::place(search, task, shape)
    };
    let miss = match found {
        Ok(found) => return Placed::Found(found),
        Err(miss) => miss,
    };
    let is_worth_trying = repair || search.len() <= MOST_LINES_FOR_A_HINT;
    if !(rules.is_careful && miss.may_be_a_slip() && is_worth_trying) {
        return Placed::Missed {
            miss,
            could_be_mended: false,
        };
    }
    match repairer.mend(search, task, &Shape::new(task.hunk, ignores_bom)) {
        Ok(mended) if repair => Placed::Mended(mended),
        Err(Some(closer)) if repair => Placed::Missed {
            miss: closer,
            could_be_mended: false,
        },
        tried => Placed::Missed {
            miss,
            could_be_mended: tried.is_ok(),
        },
    }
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

fn encoding_fault(content: &[u8], hunks: &[Hunk<'_>], rules: &Rules) -> Option<Diagnostic> {
    // A diff made with `git diff --text` holds the file's NULs, and can be applied as bytes.
    let quotes_bytes = || hunks.iter().all(|hunk| hunk.body().contains(&0));
    if rules.is_careful && utf16_order(content).is_some() && !quotes_bytes() {
        let problem = Diagnostic::new(
            Code::InvalidEncoding,
            "the file is UTF-16, which a text patch cannot edit",
        );
        return Some(problem.help("convert the file to UTF-8 first"));
    }
    if !rules.requires_utf8 {
        return None;
    }
    let error = std::str::from_utf8(content).err()?;
    Some(
        Diagnostic::new(Code::InvalidEncoding, error.to_string())
            .help("this dialect edits only UTF-8 files; use the safe dialect"),
    )
}
