//! Repairs that only blocks and string replacements need, because their old text may be part of a line.

use crate::patch::{BodySyntax, Form, Hunk, LineKind};
use crate::place::repair::readings::Texts;
use crate::text::{
    indentation, is_blank, is_word, line_at, lines_from, trim, trim_end, without_bom,
};
use bstr::ByteSlice;

/// No more places are tried for the first line of a text.
const MOST_STARTS: usize = 1000;

/// Whether a block's old text may be taken for part of a line: it stands once, and cuts no word in two. `x = 1` is
/// not in `x = 10`. New lines beside a cut would tear the rest of the line away, so there the sides must correspond.
pub(super) fn is_part_of_line(file: &[u8], old: &[u8], new: &[u8]) -> bool {
    let Some(start) = file
        .find(old)
        .filter(|&start| file.rfind(old) == Some(start) && !is_blank(new))
    else {
        return false;
    };
    let (before, after) = (&file[..start], &file[start + old.len()..]);
    let joins =
        |a: Option<&u8>, b: Option<&u8>| a.zip(b).is_some_and(|(a, b)| is_word(a) && is_word(b));
    let is_as_long = old.lines().count() == new.lines().count();
    let head = before.rsplit_str("\n").next().unwrap_or_default();
    let starts_well = is_blank(head) || is_as_long || old.lines().next() == new.lines().next();
    let ends_well = is_blank(line_at(after, 0).0)
        || is_as_long
        || old.lines().next_back() == new.lines().next_back();
    let has_blank_edge = [old.split_str("\n").next(), old.rsplit_str("\n").next()]
        .into_iter()
        .flatten()
        .any(is_blank);
    // In `# debug = True`, the line that the block is for has been commented out.
    let is_commented_out = matches!(
        head.trim_ascii(),
        b"#" | b"//" | b"--" | b";" | b"/*" | b"<!--"
    );
    !is_commented_out
        && !has_blank_edge
        && starts_well
        && ends_well
        && !joins(before.last(), old.first())
        && !joins(old.last(), after.first())
}

/// Old text that begins or ends inside a line, and differs in white space, with the rest of those lines on both sides.
/// `None` unless its lines with text stand in the file once.
pub(super) fn widened(file: &[u8], old: &[u8], new: &[u8]) -> Option<Texts> {
    let ours: Vec<_> = old
        .lines()
        .map(trim)
        .filter(|line| !line.is_empty())
        .collect();
    let theirs: Vec<_> = lines_from(without_bom(file), 0)
        .map(|(_, line)| line)
        .filter(|line| !is_blank(line))
        .collect();
    let (first, last) = (*ours.first()?, *ours.last()?);
    let (first_written, last_written) = (old.split_str("\n").next()?, old.rsplit_str("\n").next()?);
    let (may_begin_inside, may_end_inside) = (
        !is_blank(first_written) && indentation(first_written).is_empty(),
        !is_blank(last_written),
    );
    let rests = |lines: &[&[u8]]| {
        let (top, bottom) = (trim_end(lines[0]), lines[lines.len() - 1]);
        let head = if ours.len() == 1 {
            top.find(first)?
        } else {
            top.strip_suffix(first)?.len()
        };
        let tail = if ours.len() == 1 {
            &bottom[head + last.len()..]
        } else {
            bottom.trim_ascii_start().strip_prefix(last)?
        };
        let is_inner_same = (1..ours.len() - 1).all(|line| trim(lines[line]) == ours[line]);
        let fits = is_inner_same
            && (may_begin_inside || is_blank(&top[..head]))
            && (may_end_inside || is_blank(tail));
        fits.then(|| (top[..head].to_vec(), tail.to_vec()))
    };
    let starts = theirs
        .windows(ours.len())
        .filter(|lines| lines[0].contains_str(first));
    if starts.clone().nth(MOST_STARTS).is_some() {
        return None;
    }
    let mut found = starts.filter_map(rests);
    let (head, tail) = found.next().filter(|_| found.next().is_none())?;
    let cuts_word = |rest: Option<&u8>, own: Option<&u8>| {
        rest.zip(own)
            .is_some_and(|(rest, own)| is_word(rest) && is_word(own))
    };
    if cuts_word(head.last(), first.first()) || cuts_word(tail.first(), last.last()) {
        return None;
    }
    let head = if may_begin_inside { &head[..] } else { b"" };
    let spaces_written = last_written.len() - trim_end(last_written).len();
    let tail = if is_blank(&tail) {
        b""
    } else {
        &tail[spaces_written.min(indentation(&tail).len())..]
    };
    Some([old, new].map(|text| [head, text, tail].concat()))
}

/// The ways to cut a block that has several dividers, with the longest old text first. A line of `=` signs is new
/// text only as often as it was old text: any more are a second draft, or a marker written twice.
pub(super) fn divisions<'h>(
    hunk: &'h Hunk<'_>,
) -> impl Iterator<Item = (Vec<u8>, Hunk<'static>)> + 'h {
    const MOST_DIVIDERS: usize = 16;
    let lines: Vec<_> = hunk
        .lines()
        .filter(|line| line.kind == LineKind::Removed)
        .map(|line| line.text)
        .collect();
    let is_divider = |&line: &usize| {
        trim(lines[line]).len() >= 3 && trim(lines[line]).iter().all(|&byte| byte == b'=')
    };
    let dividers: Vec<_> = (0..lines.len()).filter(is_divider).collect();
    let later_half = dividers[dividers.len() / 2..].to_vec();
    later_half
        .into_iter()
        .rev()
        .take(MOST_DIVIDERS)
        .map(move |divider| {
            let (old, new) = (&lines[..divider], &lines[divider + 1..]);
            (
                bstr::join("\n", old),
                Hunk::between(BodySyntax::V4a, old, new)
                    .with_form(Form::Block)
                    .derived_from(hunk),
            )
        })
}
