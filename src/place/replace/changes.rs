//! The lines that differ between two versions of a file.

use crate::patch::{BodySyntax, Hunk, Line, LineKind};
use crate::text::diff::{self, Edit};
use crate::text::{
    BOM, Ending, FileLines, count_lines, has_substance, line_at, previous_line, without_bom,
};
use bstr::ByteSlice;

/// A hunk for each stretch of changes, stating its line. Its only context is blank lines and brackets between changes.
pub(crate) fn changed_lines(old: &[u8], new: &[u8]) -> Vec<Hunk<'static>> {
    const STRIDE: usize = 256;
    let is_same = |(a, b): &(&[u8], &[u8])| a == b;
    let head = STRIDE
        * old
            .chunks_exact(STRIDE)
            .zip(new.chunks_exact(STRIDE))
            .take_while(is_same)
            .count();
    let head = if head == 0 {
        0
    } else {
        previous_line(old, head)
    };
    let lines_above = count_lines(&old[..head]);
    let (old, new) = (&old[head..], &new[head..]);
    let tail = STRIDE
        * old
            .rchunks_exact(STRIDE)
            .zip(new.rchunks_exact(STRIDE))
            .take_while(is_same)
            .count();
    let tail = old.len() - line_at(old, old.len() - tail).1;
    let [old, new] = [old, new].map(|text| FileLines::new(&text[..text.len() - tail]));
    let edits = diff::of_lines(&old, &new);
    let hunk = |group: &[Edit]| {
        let (mut lines, mut at) = (Vec::new(), group[0].old.start);
        for edit in group {
            lines.extend(
                (at..edit.old.start).map(|line| Line::from_file(LineKind::Context, old.raw(line))),
            );
            lines.extend(
                edit.old
                    .clone()
                    .map(|line| Line::from_file(LineKind::Removed, old.raw(line))),
            );
            lines.extend(
                edit.new
                    .clone()
                    .map(|line| Line::from_file(LineKind::Added, new.raw(line))),
            );
            at = edit.old.end;
        }
        Hunk::from_lines(BodySyntax::Unified, lines.into_iter())
            .at_line(lines_above + group[0].old.start + 1)
    };
    let are_close =
        |a: &Edit, b: &Edit| !(a.old.end..b.old.start).any(|line| has_substance(old.text(line)));
    edits.chunk_by(are_close).map(hunk).collect()
}

/// How many bytes two texts share at their start, and then at their end.
pub(super) fn common_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    (head, common_tail(&old[head..], &new[head..]))
}

pub(super) fn common_tail(old: &[u8], new: &[u8]) -> usize {
    old.iter()
        .rev()
        .zip(new.iter().rev())
        .take_while(|(a, b)| a == b)
        .count()
}

/// A change within one very long line, as in minified code, with only the part of the line around it. Otherwise
/// each of many edits would keep two copies of the line.
pub(super) fn clipped(hunk: Hunk<'static>) -> Hunk<'static> {
    const LONG: usize = 16 << 10;
    const MARGIN: usize = 256;
    if hunk.body().len() < LONG || (hunk.removed(), hunk.added()) != (1, 1) {
        return hunk;
    }
    let lines: Vec<_> = hunk.lines().collect();
    let [old, new] = [lines[0].text, lines[lines.len() - 1].text];
    let (head, tail) = common_ends(old, new);
    let is_inside_character = |at: &usize| old[*at] & 0xC0 == 0x80;
    let start = (0..head.saturating_sub(MARGIN))
        .rfind(|at| !is_inside_character(at))
        .unwrap_or(0);
    let dropped = old.len()
        - (old.len() - tail + MARGIN..old.len())
            .find(|at| !is_inside_character(at))
            .unwrap_or(old.len());
    let parts = lines
        .iter()
        .filter(|line| line.kind != LineKind::Context)
        .map(|line| Line {
            text: &line.text[start..line.text.len() - dropped],
            ..*line
        });
    Hunk::from_lines(BodySyntax::Unified, parts)
        .at_line(hunk.stated().map_or(1, |stated| stated.old_start))
}

/// `new` as the whole content of a file that held `old`. A model sees neither CRLF nor a BOM, and so writes neither:
/// the file keeps its BOM, each line that stays keeps its ending, and a new line takes that of the line it replaces
/// or follows. Text that spells out CRLF is taken as it is.
pub(crate) fn overwritten(old: &[u8], new: &[u8]) -> Vec<u8> {
    let keeps_bom = old.starts_with(BOM) && !new.is_empty();
    let (mut out, new) = if keeps_bom {
        (BOM.to_vec(), without_bom(new))
    } else {
        (Vec::new(), new)
    };
    if !old.contains_str("\r\n") || new.contains_str("\r\n") {
        out.extend_from_slice(new);
        return out;
    }
    let (old, new) = (FileLines::new(without_bom(old)), FileLines::new(new));
    let mut edits = diff::of_texts(&old, &new);
    edits.push(Edit {
        old: old.len()..old.len(),
        new: new.len()..new.len(),
    });
    let last_with_ending = old.len() - 1 - usize::from(old.ending(old.len() - 1) == Ending::None);
    let mut write = |line: usize, like: usize| {
        out.extend_from_slice(new.text(line));
        if new.ending(line) != Ending::None {
            out.extend_from_slice(old.ending(like.min(last_with_ending)).as_bytes());
        }
    };
    let (mut old_at, mut new_at) = (0, 0);
    for edit in edits {
        (new_at..edit.new.start)
            .zip(old_at..)
            .for_each(|(line, like)| write(line, like));
        let like = edit
            .old
            .start
            .saturating_sub(usize::from(edit.old.is_empty()));
        edit.new.clone().for_each(|line| write(line, like));
        (old_at, new_at) = (edit.old.end, edit.new.end);
    }
    out
}
