//! How a hunk's indentation differs from the file's, and what that means for its `+` lines.

use super::layout::Layout;
use super::ranking::Fit;
use super::rows::Rows;
use crate::patch::{Line, LineKind};
use crate::place::shape::Shape;
use crate::report::{Repair, RepairKind};
use crate::text::{indentation, is_blank, is_word};
use bstr::ByteSlice;
use std::borrow::Cow;

const TAB_WIDTHS: [usize; 4] = [4, 2, 8, 3];

/// How a hunk's tabs or spaces become the file's.
#[derive(Clone, Copy, Default, PartialEq)]
enum Conversion {
    #[default]
    None,
    /// The file has a tab for this many of the hunk's spaces.
    ToTabs(usize),
    ToSpaces(usize),
}

impl Conversion {
    fn of(self, ours: &[u8]) -> Vec<u8> {
        let count = |wanted: u8| ours.iter().take_while(|&&byte| byte == wanted).count();
        match self {
            Conversion::None => ours.to_vec(),
            Conversion::ToTabs(width) => [
                &b"\t".repeat(count(b' ') / width),
                &ours[count(b' ') / width * width..],
            ]
            .concat(),
            Conversion::ToSpaces(width) => {
                [&b" ".repeat(count(b'\t') * width), &ours[count(b'\t')..]].concat()
            }
        }
    }
}

/// The default leaves `+` lines as they are.
#[derive(Clone, Default)]
pub(super) struct Shift {
    conversion: Conversion,
    /// What the hunk has before the file's indentation, once converted, and what the file has before the hunk's.
    surplus: Vec<u8>,
    missing: Vec<u8>,
    /// Context lines lost the space that marks them. The changed lines are right.
    is_lost_prefix: bool,
    /// For a first line that alone stands at another depth, and is changed: where its new text lies in the hunk's body,
    /// and the file's indentation.
    first_line: Option<(u32, Vec<u8>)>,
}

/// A matched line's indentation in the hunk and in the file.
struct Pair<'a> {
    ours: &'a [u8],
    theirs: &'a [u8],
    is_context: bool,
}

fn pairs<'a>(layout: &Layout<'a>, fit: &Fit, rows: &Rows<'a>) -> Vec<Pair<'a>> {
    let pair = |&(entry, row): &(usize, usize)| Pair {
        ours: indentation(layout.entries[entry].text),
        theirs: indentation(rows.text(row)),
        is_context: layout.entries[entry].is_context,
    };
    fit.pairs.iter().map(pair).collect()
}

/// One old line shows the step only for itself. A new line that stands deeper for no reason may be at its true depth:
///
/// ```text
/// -done()          <- the file has `    done()`
/// +    finish()
/// ```
fn may_be_placed_already(pairs: &[Pair<'_>], shape: &Shape<'_>) -> bool {
    let [only] = pairs else { return false };
    let goes_on = |above: &[u8], line: &[u8]| {
        let is_open = above
            .trim_ascii_end()
            .last()
            .is_some_and(|last| !is_word(last) && !b")]};\"'".contains(last));
        is_open
            || line
                .trim_ascii_start()
                .first()
                .is_some_and(|first| !is_word(first))
    };
    let (mut above, mut depth) = (&b""[..], only.ours.len());
    shape
        .without(LineKind::Removed)
        .filter(|line| !is_blank(line.text))
        .any(|line| {
            let own = indentation(line.text).len();
            let is_unexplained = own > depth
                && own >= only.theirs.len()
                && (above.is_empty() || !goes_on(above, line.text));
            (above, depth) = (line.text, own);
            is_unexplained
        })
}

/// Whether a `+` line lies inside a string, left of the line that opens it. Moving it would change the string.
fn reaches_into_string(shape: &Shape<'_>) -> bool {
    let mut opened_at = None;
    shape
        .lines
        .iter()
        .filter(|line| line.kind == LineKind::Added && !is_blank(line.text))
        .any(|line| {
            let depth = indentation(line.text).len();
            let is_inside = opened_at.is_some_and(|opener| depth < opener);
            if ["\"\"\"", "'''", "`"]
                .iter()
                .any(|quotes| line.text.find_iter(quotes).count() % 2 == 1)
            {
                opened_at = opened_at.xor(Some(depth));
            }
            is_inside
        })
}

impl Shift {
    /// Fails with the first line that differs: in the file, and among the hunk's old lines.
    pub fn between(
        layout: &Layout<'_>,
        fit: &Fit,
        rows: &Rows<'_>,
        shape: &Shape<'_>,
    ) -> Result<Self, (usize, usize)> {
        let pairs = pairs(layout, fit, rows);
        let Some(first) = pairs.iter().position(|pair| pair.ours != pair.theirs) else {
            return Ok(Shift::default());
        };
        let added = shape
            .lines
            .iter()
            .filter(|line| line.kind == LineKind::Added && !is_blank(line.text));
        let added: Vec<_> = added.map(|line| indentation(line.text)).collect();
        let (entry, row) = fit.pairs[first];
        let mismatch = (rows.line(row), layout.old_offset(entry, shape));

        let lost_prefix =
            |pair: &Pair<'_>| pair.is_context && pair.theirs.strip_prefix(b" ") == Some(pair.ours);
        if pairs
            .iter()
            .all(|pair| pair.ours == pair.theirs || lost_prefix(pair))
        {
            // If the `+` took the place of a space as well, the new lines stand one column off the file's steps.
            let is_in_step = |indent: &[u8]| {
                pairs
                    .iter()
                    .any(|pair| pair.theirs.len() % 2 == indent.len() % 2)
            };
            let has_proof = pairs.iter().any(|pair| !pair.is_context);
            let outermost = added.iter().min_by_key(|indent| indent.len());
            let is_sure = has_proof || outermost.is_none_or(|indent| is_in_step(indent));
            return if is_sure {
                Ok(Shift {
                    is_lost_prefix: true,
                    ..Shift::default()
                })
            } else {
                Err(mismatch)
            };
        }
        if added.is_empty() {
            return Ok(Shift::default());
        }

        Shift::explaining(&pairs, &added)
            .or_else(|| Shift::without_an_edge(layout, fit, &pairs, &added, shape))
            .filter(|shift| {
                !shift.has_step()
                    || !(may_be_placed_already(&pairs, shape) || reaches_into_string(shape))
            })
            .ok_or(mismatch)
    }

    /// Whether it moves lines by a level or more, and does not only turn spaces into tabs.
    fn has_step(&self) -> bool {
        !self.missing.is_empty() || !self.surplus.is_empty()
    }

    /// The simplest shift that turns the indentation of every pair into the file's, and that every `+` line can take.
    fn explaining(pairs: &[Pair<'_>], added: &[&[u8]]) -> Option<Self> {
        let first = pairs.first()?;
        let with_step = |conversion: Conversion| {
            let (ours, theirs) = (conversion.of(first.ours), first.theirs);
            let [surplus, missing] = [ours.strip_suffix(theirs), theirs.strip_suffix(&ours[..])]
                .map(|step| step.unwrap_or_default().to_vec());
            Shift {
                conversion,
                surplus,
                missing,
                ..Shift::default()
            }
        };
        let without_step = |conversion| Shift {
            conversion,
            ..Shift::default()
        };
        let conversions = || {
            TAB_WIDTHS
                .into_iter()
                .flat_map(|width| [Conversion::ToTabs(width), Conversion::ToSpaces(width)])
        };
        // Four spaces for two tabs are more likely a tab and a level than two tabs of width two, if no depth is uneven.
        let is_in_fours = pairs
            .iter()
            .map(|pair| pair.ours)
            .chain(added.iter().copied())
            .all(|indent| indent.len() % 4 == 0);
        let usual = [Conversion::None, Conversion::ToTabs(4)]
            .into_iter()
            .take(1 + usize::from(is_in_fours))
            .map(with_step);
        let mut shifts = usual
            .chain(conversions().map(without_step))
            .chain(conversions().map(with_step));
        shifts.find(|shift| {
            // A tab put before spaces that stand for tabs would mix the two.
            let mixes = |indent: &[u8]| {
                shift.missing.contains(&b'\t')
                    && shift.conversion == Conversion::None
                    && indent.starts_with(b" ")
                    && !pairs.iter().any(|pair| pair.ours.starts_with(b" "))
            };
            pairs
                .iter()
                .all(|pair| shift.indent(pair.ours).as_deref() == Some(pair.theirs))
                && added
                    .iter()
                    .all(|indent| shift.indent(indent).is_some() && !mixes(indent))
        })
    }

    /// Only the hunk's first or last line stands at another depth, as when it was copied from its first word on.
    fn without_an_edge(
        layout: &Layout<'_>,
        fit: &Fit,
        pairs: &[Pair<'_>],
        added: &[&[u8]],
        shape: &Shape<'_>,
    ) -> Option<Self> {
        let last = pairs.len() - 1;
        let (top, bottom) = (
            fit.pairs[0].0 == 0,
            fit.pairs[last].0 + 1 == layout.entries.len(),
        );
        let new_side: Vec<_> = shape
            .without(LineKind::Removed)
            .filter(|line| !is_blank(line.text))
            .collect();
        [(top, 0, 1..last + 1), (bottom, last, 0..last)]
            .into_iter()
            .filter(|(is_edge, ..)| *is_edge)
            .find_map(|(_, edge, rest)| {
                let (odd, mut shift) = (&pairs[edge], Shift::explaining(&pairs[rest], added)?);
                // With `  b:` for `    b:` and `    c:` for `        c:`, the hunk has another width, and no one step fits.
                let shares_odd_depth = shape.lines.iter().any(|line| {
                    line.kind == LineKind::Added
                        && indentation(line.text) == odd.ours
                        && !is_blank(line.text)
                });
                if shift.has_step() && odd.is_context && !odd.ours.is_empty() && shares_odd_depth {
                    return None;
                }
                let mut inwards: Vec<_> = new_side.iter().collect();
                if edge > 0 {
                    inwards.reverse();
                }
                let own = inwards
                    .first()
                    .filter(|own| indentation(own.text) == odd.ours)?;
                if !odd.is_context {
                    shift.first_line = Some((own.offset, odd.theirs.to_vec()))
                        .filter(|_| edge == 0 && own.kind == LineKind::Added);
                    shift.first_line.as_ref()?;
                }
                // A `+` line beside it may share its mistake, unless it stands as deep as some line that is right.
                let shallowest = pairs.iter().map(|pair| pair.theirs.len()).min()?;
                let is_sure = |line: &&&Line<'_>| {
                    indentation(line.text) != odd.ours
                        && shift
                            .indent(indentation(line.text))
                            .is_some_and(|indent| indent.len() >= shallowest)
                };
                let mut beside = inwards[1..]
                    .iter()
                    .take_while(|line| line.kind == LineKind::Added);
                beside.all(is_sure).then_some(shift)
            })
    }

    /// What the file would have for this indentation of the hunk's.
    fn indent(&self, ours: &[u8]) -> Option<Vec<u8>> {
        Some(
            [
                &self.missing,
                self.conversion.of(ours).strip_prefix(&self.surplus[..])?,
            ]
            .concat(),
        )
    }

    /// A `+` line as the file is to have it.
    pub fn moved<'l>(&self, line: &Line<'l>) -> Cow<'l, [u8]> {
        let ours = indentation(line.text);
        let own = self
            .first_line
            .clone()
            .filter(|(offset, _)| *offset == line.offset)
            .map(|(_, theirs)| theirs);
        match own.or_else(|| self.indent(ours)) {
            Some(theirs) if theirs != ours && !line.text.is_empty() => {
                [&theirs, &line.text[ours.len()..]].concat().into()
            }
            _ => line.text.into(),
        }
    }

    pub fn repair(&self, layout: &Layout<'_>, fit: &Fit, rows: &Rows<'_>) -> Option<Repair> {
        let texts =
            |&(entry, row): &(usize, usize)| (layout.entries[entry].text, rows.text(row), row);
        let (ours, theirs, row) = fit
            .pairs
            .iter()
            .map(texts)
            .find(|(ours, theirs, _)| indentation(ours) != indentation(theirs))?;
        let kind = if self.is_lost_prefix {
            RepairKind::MissingPrefix
        } else {
            RepairKind::Indentation
        };
        Some(Repair::new(kind, rows.line(row), Some(ours), Some(theirs)))
    }
}
