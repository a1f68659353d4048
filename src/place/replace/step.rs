//! Places one block or string replacement, and under repair tries its other readings.

use super::changes::{self, changed_lines};
use super::{rereading, substring};
use crate::patch::{BodySyntax, Form, Hunk, Line, LineKind};
use crate::place::explain::Explainer;
use crate::place::hunks;
use crate::place::index::FileSearch;
use crate::place::outcome::Miss;
use crate::place::repair::readings;
use crate::place::rules::Rules;
use crate::place::shape::Shape;
use crate::place::task::Settings;
use crate::report::{Code, Diagnostic, Diagnostics, Placement, Refused, Repair, RepairKind};
use crate::text::FileLines;
use bstr::ByteSlice;
use std::ops::Range;

/// One hunk's result.
pub(super) struct Step {
    pub content: Vec<u8>,
    pub placement: Placement,
    /// The whole lines that it really changed, where those are not its own.
    pub derived: Vec<Hunk<'static>>,
    /// The bytes that its old text covers, if it was found to the letter.
    matched: Option<Range<usize>>,
}

impl Step {
    fn new(content: Vec<u8>, at: usize, exact: bool) -> Self {
        Self {
            content,
            placement: Placement {
                line: at + 1,
                exact,
            },
            derived: Vec::new(),
            matched: None,
        }
    }

    /// The bytes of `old` that it quotes or changes, and what takes their place. `None` if it changes nothing.
    pub fn change_to(&self, old: &[u8]) -> Option<(Range<usize>, Vec<u8>)> {
        let matched = self.matched.clone().unwrap_or(old.len()..0);
        let (head, _) = changes::common_ends(old, &self.content);
        let head = head.min(matched.start);
        let tail =
            changes::common_tail(&old[head..], &self.content[head..]).min(old.len() - matched.end);
        (self.content != old).then(|| {
            (
                head..old.len() - tail,
                self.content[head..self.content.len() - tail].to_vec(),
            )
        })
    }

    fn repaired(mut self, kind: RepairKind, old: &[u8], problems: &mut Diagnostics) -> Self {
        problems.add(Repair::new(kind, self.placement.line - 1, None, None).into());
        self.derived = changed_lines(old, &self.content);
        self
    }
}

pub(super) fn run(
    content: &[u8],
    hunk: &Hunk<'_>,
    settings: Settings,
    problems: &mut Diagnostics,
) -> Result<Step, Refused> {
    match hunk.form() {
        Form::Overwrite => replacement(content, hunk, settings, problems),
        _ if hunk.added() + hunk.removed() == 0 => Ok(Step::new(content.into(), 0, true)),
        Form::Marked | Form::Block => block(content, hunk, settings, problems),
        Form::Undivided => undivided(content, hunk, settings, problems),
        Form::Once | Form::All | Form::Times(_) | Form::AfterLine(_) => {
            replacement(content, hunk, settings, problems)
        }
    }
}

fn explained(content: &[u8], hunk: &Hunk<'_>, miss: &Miss<'_>) -> Diagnostic {
    let file = FileLines::new(content);
    Explainer::new(&file).miss(
        &mut FileSearch::new(&file, 1),
        hunk,
        &Shape::new(hunk, true),
        miss,
    )
}

fn undivided(
    content: &[u8],
    hunk: &Hunk<'_>,
    settings: Settings,
    problems: &mut Diagnostics,
) -> Result<Step, Refused> {
    let text = content.replace("\r\n", "\n");
    let Some((_, divided)) = rereading::divisions(hunk).find(|(old, _)| text.contains_str(old))
    else {
        return Err(problems.error(explained(content, hunk, &Miss::NoDivider)));
    };
    let step = whole_lines(content, &divided, settings.with_repair(false), problems)?;
    Ok(step.repaired(RepairKind::Divider, content, problems))
}

fn block(
    content: &[u8],
    hunk: &Hunk<'_>,
    settings: Settings,
    problems: &mut Diagnostics,
) -> Result<Step, Refused> {
    let mut found = Diagnostics::default();
    let step = whole_lines(content, hunk, settings, &mut found);
    let is_absent = step.is_err()
        && found
            .iter()
            .all(|problem| problem.code == Code::ContextNotFound);
    if is_absent && settings.repairs() {
        let [old, new] = hunk.side_texts();
        if rereading::is_part_of_line(&content.replace("\r\n", "\n"), &old, &new)
            && let Some(step) = exactly(content, &old, &new, settings)
        {
            return Ok(step.repaired(RepairKind::PartOfLine, content, problems));
        }
    }
    problems.extend(found.into_vec());
    step
}

/// The replacement of one text by another, if the first stands once and nothing is in doubt.
fn exactly(content: &[u8], old: &[u8], new: &[u8], settings: Settings) -> Option<Step> {
    let replaced = substring::apply(
        content,
        &Hunk::of_texts(Form::Once, old, new),
        settings.most_bytes,
    )
    .ok()?;
    replaced
        .remark
        .is_none()
        .then(|| Step::new(replaced.content, replaced.at, false))
}

fn whole_lines(
    content: &[u8],
    hunk: &Hunk<'_>,
    settings: Settings,
    problems: &mut Diagnostics,
) -> Result<Step, Refused> {
    let applied = hunks::apply(content, std::slice::from_ref(hunk), settings, problems)?;
    Ok(Step {
        content: applied.pieces.slices(content).concat(),
        placement: applied.placements[0],
        derived: applied.repaired.into_iter().map(|(_, part)| part).collect(),
        matched: None,
    })
}

fn replacement(
    content: &[u8],
    hunk: &Hunk<'_>,
    settings: Settings,
    problems: &mut Diagnostics,
) -> Result<Step, Refused> {
    let mut step = match substring::apply(content, hunk, settings.most_bytes) {
        Ok(replaced) => {
            problems.extend(
                replaced
                    .remark
                    .map(|remark| Explainer::new(&FileLines::new(content)).remark(&remark)),
            );
            Step {
                matched: replaced.matched,
                ..Step::new(replaced.content, replaced.at, true)
            }
        }
        Err(Miss::Context { .. }) => match repair(content, hunk, settings, problems) {
            Some(step) => step,
            None => return Err(problems.error(closest(content, hunk, settings))),
        },
        Err(miss) => return Err(problems.error(explained(content, hunk, &miss))),
    };
    step.derived = changed_lines(content, &step.content);
    if !settings.needs_whole_lines {
        step.derived = step.derived.into_iter().map(changes::clipped).collect();
    }
    Ok(step)
}

/// A replacement's lines, without the empty one that stands for the newline at the end of both texts.
fn lines_of<'h>(hunk: &'h Hunk<'_>) -> Vec<Line<'h>> {
    let mut lines: Vec<_> = hunk.lines().collect();
    lines.pop_if(|last| last.kind == LineKind::Context && last.text.is_empty());
    lines
}

/// Tries `lines` as a block in the place of `hunk`. What is wrong with that is the caller's to report, or not.
fn as_block(
    content: &[u8],
    hunk: &Hunk<'_>,
    lines: &[Line<'_>],
    settings: Settings,
) -> (Result<Step, Refused>, Vec<Diagnostic>) {
    let block = Hunk::from_lines(BodySyntax::V4a, lines.iter().copied())
        .with_form(Form::Block)
        .derived_from(hunk);
    let (settings, mut found) = (
        Settings {
            rules: Rules::FOR_TEXT,
            ..settings
        },
        Diagnostics::default(),
    );
    (
        whole_lines(content, &block, settings, &mut found),
        found.into_vec(),
    )
}

/// The repair, if there is one, of old text that is not in the file.
fn repair(
    content: &[u8],
    hunk: &Hunk<'_>,
    settings: Settings,
    problems: &mut Diagnostics,
) -> Option<Step> {
    let lines = lines_of(hunk);
    if !settings.repairs()
        || hunk.form() != Form::Once
        || lines.iter().all(|line| line.kind == LineKind::Added)
    {
        return None;
    }
    let [old, new] = [LineKind::Added, LineKind::Removed].map(|other| hunk.text_without(other));
    let reread = readings::all(&readings::File::new(content), &old, &new)
        .find_map(|(kind, [old, new])| Some((kind, exactly(content, &old, &new, settings)?)));
    if let Some((kind, step)) = reread {
        return Some(step.repaired(kind, content, problems));
    }
    let widened = rereading::widened(content, &old, &new)
        .map(|[old, new]| Hunk::of_texts(Form::Once, &old, &new));
    [lines]
        .into_iter()
        .chain(widened.as_ref().map(lines_of))
        .find_map(|lines| {
            let (step, remarks) = as_block(content, hunk, &lines, settings);
            step.ok().inspect(|_| problems.extend(remarks))
        })
}

/// The error for old text that is not in the file, with the closest lines.
fn closest(content: &[u8], hunk: &Hunk<'_>, settings: Settings) -> Diagnostic {
    let mut lines = lines_of(hunk);
    // The text may begin inside a line. That must not be shown as the difference.
    if let Some(first) = lines.iter_mut().find(|line| line.kind != LineKind::Added)
        && let Some(whole) = content
            .lines()
            .find(|line| !first.text.is_empty() && line.ends_with(first.text))
    {
        first.text = whole;
    }
    let absent = Diagnostic::new(Code::ContextNotFound, "the old text is not in the file");
    match as_block(content, hunk, &lines, settings.with_repair(false)) {
        (Ok(step), _) => absent.help(format!(
            "it differs in white space from the text at line {}: copy that exactly",
            step.placement.line
        )),
        (Err(_), found) => found
            .into_iter()
            .find(Diagnostic::is_error)
            .unwrap_or(absent),
    }
}
