//! Places hunks in a file and makes the new content, or says where they nearly fit.

mod anchors;
mod careful;
mod doubts;
mod edited;
mod finder;
mod nearest;
mod rules;
mod shape;
mod splice;
mod table;

pub(crate) use finder::Finder;
pub(crate) use rules::{Rules, Rung};
pub(crate) use splice::new_file;

use crate::patch::{Dialect, FilePatch, Hunk, LineKind};
use crate::report::Placement;
use crate::report::{Code, Diagnostic, Severity};
use crate::text::decode::utf16_order;
use crate::text::{BOM, FileLines, without_bom};
use crate::tree::content::Pieces;
use edited::Edited;
use rules::{Anchors, FinalNewline, Insertion};
use shape::Shape;
use splice::Splice;

/// What placing needs to know beyond the file and the hunks.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub rules: &'static Rules,
    pub unidiff_zero: bool,
    /// Whether an operation's diff has CRLF, which the SDK follows when the file has no ending of its own.
    pub is_crlf_diff: bool,
}

impl Settings {
    pub fn new(dialect: Dialect, file: &FilePatch<'_>) -> Self {
        Self {
            rules: Rules::of(dialect),
            unidiff_zero: false,
            is_crlf_diff: file.semantics.prefers_crlf,
        }
    }
}

type Placed<T> = Result<T, Box<Diagnostic>>;

/// Applies `hunks` to `content`. Every hunk is tried; `None` means that one of them added an error to `problems`.
pub(crate) fn apply(
    content: &[u8],
    hunks: &[Hunk<'_>],
    settings: Settings,
    problems: &mut Vec<Diagnostic>,
) -> Option<(Pieces, Vec<Placement>)> {
    let rules = settings.rules;
    if let Some(problem) = encoding_fault(content, hunks, rules) {
        problems.push(problem);
        return None;
    }
    let ignores_bom = rules.is_careful && !is_bom_text(content, hunks);
    let (bom, text) = content.split_at(if ignores_bom && content.starts_with(BOM) {
        BOM.len()
    } else {
        0
    });
    let file = FileLines::new(text);
    let file = if rules.final_newline == FinalNewline::Separator {
        file.with_empty_last_line()
    } else {
        file
    };
    let mut matcher = Matcher {
        settings,
        finder: Finder::new(&file, hunks.len()),
        cursor: 0,
        is_only_hunk: hunks.len() == 1,
        earlier_anchors: Vec::new(),
        edited: Edited::default(),
        last_edit_end: 0,
        similarity_budget: 4 * text.len() + (1 << 20),
        remarks: Vec::new(),
    };
    let mut splice = Splice::new(&file, hunks, settings);
    let mut placements = Vec::with_capacity(hunks.len());
    for (index, hunk) in hunks.iter().enumerate() {
        match matcher.place(hunk, Shape::new(hunk, ignores_bom)) {
            Ok(found) => {
                placements.push(Placement {
                    line: found.at + 1,
                    exact: found.rung == Rung::Exact,
                });
                splice.add(hunk, &found);
            }
            Err(problem) => matcher.remarks = vec![*problem],
        }
        let located = |remark: Diagnostic| Diagnostic {
            hunk: Some(index + 1),
            span: remark.span.or(Some(hunk.span())),
            ..remark
        };
        problems.extend(matcher.remarks.drain(..).map(located));
    }
    (placements.len() == hunks.len()).then(|| (splice.finish(bom.len()), placements))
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
    if utf16_order(content).is_some()
        && !hunks.iter().all(|hunk| hunk.body().contains(&0))
        && rules.is_careful
    {
        let problem = Diagnostic::new(
            Code::InvalidEncoding,
            "the file is UTF-16, which a text patch cannot edit",
        );
        return Some(problem.help("convert the file to UTF-8 first"));
    }
    let error = rules
        .requires_utf8
        .then(|| std::str::from_utf8(content).err())
        .flatten()?;
    Some(
        Diagnostic::new(Code::InvalidEncoding, error.to_string())
            .help("this dialect edits only UTF-8 files; use the safe dialect"),
    )
}

/// Where a hunk matched, and in what shape.
struct Found<'p> {
    at: usize,
    rung: Rung,
    shape: Shape<'p>,
}

struct Matcher<'f, 'p> {
    settings: Settings,
    finder: Finder<'f>,
    /// The first line that the next search may use.
    cursor: usize,
    is_only_hunk: bool,
    /// The anchors of the last hunk that had any.
    earlier_anchors: Vec<&'p [u8]>,
    edited: Edited,
    last_edit_end: usize,
    /// How many more bytes may be compared by similarity, for messages.
    similarity_budget: usize,
    /// Warnings and notes about the current hunk.
    remarks: Vec<Diagnostic>,
}

impl<'p> Matcher<'_, 'p> {
    fn len(&self) -> usize {
        self.finder.file.len()
    }

    fn place(&mut self, hunk: &'p Hunk<'_>, shape: Shape<'p>) -> Placed<Found<'p>> {
        let rules = self.settings.rules;
        let is_insertion = shape.old.is_empty();
        let found = if rules.is_careful {
            self.place_carefully(hunk, shape)?
        } else {
            self.place_first(hunk, shape)?
        };
        let clashes = match rules.insertion {
            _ if rules.is_careful => self.clashes(&found.shape, found.at),
            Insertion::AtCursor => found
                .shape
                .edits(found.at)
                .next()
                .is_some_and(|(lines, _)| lines.start < self.last_edit_end),
            Insertion::AtEnd => false,
        };
        if clashes {
            return Err(overlap(found.at).into());
        }
        for (lines, _) in found.shape.edits(found.at) {
            self.last_edit_end = lines.end;
            if rules.is_careful {
                self.edited.insert(&lines);
            }
        }
        if !(is_insertion && rules.insertion == Insertion::AtEnd && found.at == self.len()) {
            self.cursor = found.at + found.shape.old.len();
        }
        Ok(found)
    }

    /// Whether the hunk, placed at `at`, would change lines that an earlier hunk changes.
    fn clashes(&self, shape: &Shape<'_>, at: usize) -> bool {
        shape.edits(at).any(|(lines, _)| {
            self.edited.overlaps(&lines)
                || (lines.is_empty() && at < self.cursor && self.edited.contains(&lines))
        })
    }

    /// The reference tools' procedure: follow the anchors, then take the first match on the strictest rung.
    fn place_first(&mut self, hunk: &'p Hunk<'_>, shape: Shape<'p>) -> Placed<Found<'p>> {
        let rules = self.settings.rules;
        for (depth, anchor) in hunk.anchors().enumerate() {
            let may_be_above = rules.anchors == Anchors::Advisory && depth == 0;
            let starts = if may_be_above { 0 } else { self.cursor }..self.len();
            match self.climb(rules.anchor_ladder, &[anchor], starts) {
                Some((line, _)) => self.cursor = self.cursor.max(line + 1),
                None if rules.anchors == Anchors::Advisory && !hunk.is_stacked => {}
                None => return Err(self.missing_anchor(anchor, self.cursor).into()),
            }
        }
        let mut end = self.len();
        if hunk.end_of_file
            && rules.final_newline == FinalNewline::Separator
            && self.finder.file.raw(end - 1).is_empty()
        {
            end -= 1;
        }
        if shape.old.is_empty() {
            let at = if rules.insertion == Insertion::AtEnd || hunk.end_of_file {
                end
            } else {
                self.cursor
            };
            return Ok(Found {
                at,
                rung: Rung::Exact,
                shape,
            });
        }
        if let Some((at, rung)) = self.search(hunk, &shape, end) {
            return Ok(Found { at, rung, shape });
        }
        let shorter = rules
            .drops_trailing_empty_line
            .then(|| shape.shortened())
            .flatten();
        let found = shorter.and_then(|shape| {
            self.search(hunk, &shape, end)
                .map(|(at, rung)| Found { at, rung, shape })
        });
        found.ok_or_else(|| self.missing_context(hunk, &shape, self.cursor).into())
    }

    fn search(&mut self, hunk: &Hunk<'_>, shape: &Shape<'_>, end: usize) -> Option<(usize, Rung)> {
        let rules = self.settings.rules;
        if shape.old.is_empty() {
            return Some((self.cursor, Rung::Exact));
        }
        let last = end.checked_sub(shape.old.len())?;
        if hunk.end_of_file {
            let may_start_there = last >= self.cursor || rules.end_of_file_is_a_hint;
            let found = may_start_there
                .then(|| self.climb(rules.ladder, &shape.old, last..last + 1))
                .flatten();
            if found.is_some() || !rules.end_of_file_is_a_hint {
                return found;
            }
        }
        self.climb(rules.ladder, &shape.old, self.cursor..last + 1)
    }

    /// The first match on the strictest rung that has one.
    fn climb(
        &mut self,
        ladder: &[Rung],
        block: &[&[u8]],
        starts: std::ops::Range<usize>,
    ) -> Option<(usize, Rung)> {
        let mut try_rung =
            |&rung: &Rung| Some((self.finder.first(block, rung, starts.clone())?, rung));
        let (strictest, looser) = ladder.split_first()?;
        try_rung(strictest).or_else(|| {
            // Each rung accepts all that those before it do, so a miss on the last settles them all.
            let (loosest, between) = looser.split_last()?;
            let fallback = try_rung(loosest)?;
            between.iter().find_map(try_rung).or(Some(fallback))
        })
    }
}

fn overlap(at: usize) -> Diagnostic {
    let why = format!(
        "the hunk matches at line {}, but an earlier hunk already changes those lines",
        at + 1
    );
    let problem = Diagnostic::new(Code::OverlappingHunks, why).with_severity(Severity::Error);
    problem.help("merge the two hunks into one, written against the file as it is now")
}
