//! A repair keeps to the block that the hunk names. Only indentation, section headers and comments are read.

use super::elsewhere::unique_context;
use super::evidence::Mistake;
use super::layout::Layout;
use super::ranking::Fit;
use super::rows::Rows;
use crate::patch::LineKind;
use crate::place::index::depth;
use crate::place::shape::Shape;
use crate::text::{has_substance, is_blank, starts_with_any, trim};

/// `[staging]`, as in INI and TOML.
fn is_section_header(line: &[u8]) -> bool {
    matches!(line, [b'[', ..]) && trim(line).ends_with(b"]") && !line.contains(&b',')
}

fn is_comment(line: &[u8]) -> bool {
    starts_with_any(trim(line), &["//", "/*", "*", "# "])
}

/// Whether the block that `opener` opens, if it opens one, holds all the lines `below` it.
fn holds<'l>(opener: &[u8], below: impl Iterator<Item = &'l [u8]>) -> bool {
    let mut below = below.filter(|line| !is_blank(line)).peekable();
    if is_section_header(opener) {
        return !below.any(is_section_header);
    }
    // The `):` or `{` under a signature is still its header. One column is a lost prefix, and no level.
    let is_deeper = |line: &[u8]| depth(line) > depth(opener) + 1;
    let goes_on = |line: &[u8]| {
        depth(line) >= depth(opener) && matches!(trim(line).first(), Some(b')' | b'{'))
    };
    let is_opener = has_substance(opener) && !is_comment(opener) && below.peek().is_some();
    is_opener && below.all(|line| is_deeper(line) || goes_on(line))
}

/// A line from elsewhere may stand further left by chance. An opener ends as one, or stands as the file's own does.
fn looks_like_opener(ours: &[u8], theirs: &[u8]) -> bool {
    matches!(trim(ours).last(), Some(b':' | b'{' | b'(' | b'[' | b']'))
        || depth(ours) == depth(theirs)
}

/// Whether a line that fails opens a block which holds a change. The hunk is then about another block:
///
/// ```text
///  [staging]          <- the file has `[production]`
/// -debug = false
/// ```
pub(super) fn names_another_block(
    layout: &Layout<'_>,
    fit: &Fit,
    rows: &Rows<'_>,
    shape: &Shape<'_>,
) -> bool {
    let without_spaces = |text: &[u8]| {
        Vec::from_iter(
            text.iter()
                .copied()
                .filter(|byte| !byte.is_ascii_whitespace()),
        )
    };
    fit.mistakes.iter().any(|mistake| {
        let entry = match *mistake {
            Mistake::NearCopy { entry, row }
                if without_spaces(layout.entries[entry].text) == without_spaces(rows.text(row)) =>
            {
                return false;
            }
            Mistake::NearCopy { entry, .. } => &layout.entries[entry],
            Mistake::Absent { entry, beside }
                if looks_like_opener(
                    layout.entries[entry].text,
                    rows.text(beside.saturating_sub(1)),
                ) =>
            {
                &layout.entries[entry]
            }
            Mistake::Absent { .. } | Mistake::Skip { .. } => return false,
        };
        let below = &shape.lines[entry.index + 1..];
        let change = below
            .iter()
            .position(|line| line.kind != LineKind::Context && !is_blank(line.text));
        change
            .is_some_and(|change| holds(entry.text, below[..=change].iter().map(|line| line.text)))
    })
}

/// Whether the lines that the hunk skips, above its first change, end the block or comment in which it began:
///
/// ```text
///  /// Opens the valve.
///  ///                    <- the file goes on with this function, and then the next one's comment
///  /// # Errors
/// -/// If it is stuck.
/// ```
///
/// A lone first line is a stray one, and no beginning, if it does not open a block that holds the change and the context
/// below places the hunk by itself. Comments repeat, so after one that takes two lines which the file has only once.
pub(super) fn skips_out_of_its_block(layout: &Layout<'_>, fit: &Fit, rows: &Rows<'_>) -> bool {
    let has_text = |&&(entry, _): &&(usize, usize)| layout.entries[entry].has_substance();
    let unique_from = |first: usize| {
        unique_context(
            layout,
            &fit.pairs[fit.pairs.partition_point(|&(_, row)| row < first)..],
            rows,
        )
    };
    let brackets = fit.pairs.iter().take_while(|pair| !has_text(pair)).count();
    let above_change = fit
        .pairs
        .get(brackets..fit.pairs.partition_point(|&(_, row)| row <= fit.cores[0]))
        .unwrap_or_default();
    let mut shallowest = usize::MAX;
    above_change.windows(2).any(|pair| {
        let (last, next) = (pair[0].1, pair[1].1);
        let (above, mut skipped) = (rows.text(last), (last + 1..next).map(|row| rows.text(row)));
        // After an opener, the hunk is inside its block.
        let opens = depth(rows.text(last + 1)) > depth(above) && shallowest > depth(above);
        shallowest = shallowest.min(depth(above) + usize::from(opens));
        // The hunk may leave a block by lines of its own, such as a closing brace.
        shallowest = shallowest.min(depth(rows.text(next)));
        let is_within_comment = is_comment(above) && is_comment(rows.text(next));
        let is_shallower = |line: &[u8]| {
            depth(line) < shallowest && !is_comment(line) && !trim(line).starts_with(b")")
        };
        let leaves = |line: &[u8]| {
            is_section_header(line)
                || (is_within_comment && !is_comment(line))
                || is_shallower(line)
        };
        let hunk_below = above_change[1..].iter().map(|&(_, row)| rows.text(row));
        let names_block = is_section_header(above) || (opens && holds(above, hunk_below));
        let is_stray = || {
            last == above_change[0].1
                && !names_block
                && unique_from(next) > usize::from(is_within_comment)
        };
        skipped.any(leaves) && !is_stray()
    })
}
