//! Writes a core out as the file has it, which means placing its changes among the file's blank lines.

use super::indent::Shift;
use super::layout::{Core, Entry, Layout};
use super::ranking::Fit;
use super::rows::Rows;
use crate::patch::{BodySyntax, Hunk, Line, LineKind};
use crate::place::shape::Shape;
use crate::text::{Ending, trim};
use std::ops::Range;

/// What the hunk has between two of its lines with text: blank lines, kept or removed, and `+` lines.
struct Gap<'g, 'p> {
    lines: &'g [Line<'p>],
    /// The lines on either side, unless the hunk ends there.
    above: Option<&'g Entry<'p>>,
    below: Option<&'g Entry<'p>>,
}

fn count_old(lines: &[Line<'_>]) -> usize {
    lines
        .iter()
        .filter(|line| line.kind != LineKind::Added)
        .count()
}

impl<'g, 'p> Gap<'g, 'p> {
    /// The part of the gap that changes, and how many of the file's `blanks` come before it.
    fn change(&self, blanks: usize) -> Option<(&'g [Line<'p>], usize)> {
        let is_context = |line: &&Line<'_>| line.kind == LineKind::Context;
        let leading = self.lines.iter().take_while(is_context).count();
        let trailing = self.lines[leading..]
            .iter()
            .rev()
            .take_while(is_context)
            .count();
        let change = &self.lines[leading..self.lines.len() - trailing];
        let slack = blanks.checked_sub(count_old(change))?;
        let is_removed = |entry: Option<&Entry<'_>>| entry.is_some_and(|entry| !entry.is_context);
        let adds_nothing = count_old(change) == change.len();
        let offset = match (self.above, self.below) {
            _ if slack == 0 => 0,
            (Some(_), None) => leading,
            (None, Some(_)) => slack.checked_sub(trailing)?,
            _ if slack == leading + trailing => leading,
            _ if leading == 0 && is_removed(self.above) => 0,
            _ if trailing == 0 && is_removed(self.below) => slack,
            _ if adds_nothing => leading.min(slack),
            // The new lines stay with the side that the hunk sets them against.
            _ if leading == 0 => 0,
            _ if trailing == 0 => slack,
            _ => leading.min(slack),
        };
        (offset <= slack).then_some((change, offset))
    }
}

/// The core as a hunk whose old lines are the file's, and the line at which that begins.
pub(super) fn quote(
    layout: &Layout<'_>,
    core: &Core,
    first_row: usize,
    rows: &Rows<'_>,
    shape: &Shape<'_>,
    shift: &Shift,
) -> Option<(usize, Hunk<'static>)> {
    let entries = &layout.entries[core.entries.clone()];
    let changes_only_blanks = {
        let texts = |other| {
            shape
                .without(other)
                .map(|line| trim(line.text))
                .filter(|text| !text.is_empty())
        };
        core.lines.len() < 64 && texts(LineKind::Added).eq(texts(LineKind::Removed))
    };
    let mut out = Quote {
        rows,
        shift,
        lines: Vec::new(),
        start: None,
    };
    for step in 0..=entries.len() {
        let (above, below) = (
            step.checked_sub(1).map(|above| &entries[above]),
            entries.get(step),
        );
        let between = above.map_or(core.lines.start, |entry| entry.index + 1)
            ..below.map_or(core.lines.end, |entry| entry.index);
        let gap = Gap {
            lines: &shape.lines[between],
            above,
            below,
        };
        let is_open = above.is_none() || below.is_none();
        let blanks = rows.blanks_above(first_row + step);
        // Blank lines are all that shows whether such a hunk was applied before.
        let changes_here = gap.lines.iter().any(|line| line.kind != LineKind::Context);
        if changes_only_blanks && changes_here && (is_open || count_old(gap.lines) != blanks.len())
        {
            return None;
        }
        if changes_here {
            let (change, offset) = gap.change(blanks.len())?;
            let lines = blanks.start + offset..blanks.start + offset + count_old(change);
            if above.is_some() {
                out.context(blanks.start..lines.start);
            }
            out.change(change, lines.start);
            if below.is_some() {
                out.context(lines.end..blanks.end);
            }
        } else if !is_open {
            out.context(blanks);
        }
        if let Some(entry) = below {
            out.change(
                &shape.lines[entry.index..=entry.index],
                rows.line(first_row + step),
            );
        }
    }
    let lines = out.lines.iter().map(|(kind, text, ending)| Line {
        kind: *kind,
        text,
        ending: *ending,
        offset: 0,
    });
    Some((out.start?, Hunk::from_lines(BodySyntax::Unified, lines)))
}

struct Quote<'q, 'f> {
    rows: &'q Rows<'f>,
    shift: &'q Shift,
    lines: Vec<(LineKind, Vec<u8>, Ending)>,
    start: Option<usize>,
}

impl Quote<'_, '_> {
    fn context(&mut self, lines: Range<usize>) {
        for line in lines {
            self.lines.push((
                LineKind::Context,
                self.rows.file.text(line).to_vec(),
                Ending::Lf,
            ));
        }
    }

    /// The hunk's `lines`, whose old ones stand in the file from line `at` on.
    fn change(&mut self, lines: &[Line<'_>], mut at: usize) {
        self.start.get_or_insert(at);
        for line in lines {
            let text = if line.kind == LineKind::Added {
                self.shift.moved(line).into_owned()
            } else {
                at += 1;
                self.rows.file.text(at - 1).to_vec()
            };
            self.lines.push((line.kind, text, line.ending));
        }
    }
}

/// Whether the hunk has the file's blank lines, wherever its lines with text follow each other as the file's do.
pub(super) fn agree(layout: &Layout<'_>, fit: &Fit, rows: &Rows<'_>, shape: &Shape<'_>) -> bool {
    let index = |entry: usize| layout.entries[entry].index;
    let inside = fit.pairs.windows(2).all(|pair| {
        let [(above, upper), (below, lower)] = [pair[0], pair[1]];
        let are_neighbours = below == above + 1 && lower == upper + 1;
        !are_neighbours
            || count_old(&shape.lines[index(above) + 1..index(below)])
                == rows.blanks_above(lower).len()
    });
    let (last, row) = fit.pairs[fit.pairs.len() - 1];
    let is_hunks_last = last + 1 == layout.entries.len();
    inside
        && (!is_hunks_last
            || count_old(&shape.lines[index(last) + 1..]) <= rows.blanks_above(row + 1).len())
}
