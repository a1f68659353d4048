//! Making use of what a log holds of a file: a copy with secrets masked, or only the lines of a diff.

use crate::patch::{FilePatch, Hunk, LineKind};
use crate::text::diff::{self, Edit};
use crate::text::{FileLines, indentation, is_blank, trim};
use bstr::ByteSlice;

/// Tools that publish logs put this in place of whatever looks like a secret.
const MASK: &str = "REDACTED";
/// Begins a line that the log has not shown, before the line's number. No diff ever shows such a line.
const UNSEEN: &str = "\u{1}unseen ";
/// No diff may claim a later line, since each line above it takes memory.
const LAST_LINE: usize = 1 << 20;

/// The log's copy of a file, with our own lines where the two differ only by a mask or an ending.
pub(super) fn unmasked(ours: &[u8], copy: &[u8]) -> Vec<u8> {
    let (old, new) = (
        FileLines::new(ours),
        FileLines::new(crate::text::without_bom(copy)),
    );
    let whole = Edit {
        old: 0..old.len(),
        new: 0..new.len(),
    };
    // Logs show a CRLF file with LF, though the edit keeps CRLF on disk.
    let is_crlf = ours.contains_str("\r\n") && !copy.contains_str("\r\n");
    let (mut out, mut copied) = (Vec::with_capacity(copy.len()), 0);
    for edit in diff::between(
        |line| crate::text::without_bom(old.text(line)),
        |line| new.text(line),
        whole,
    ) {
        out.extend_from_slice(&ours[old.offset(copied)..old.offset(edit.old.start)]);
        let is_paired = edit.old.len() == edit.new.len();
        let is_masked = |line: usize| new.text(line).contains_str(MASK);
        let is_all_masked =
            !edit.old.is_empty() && !edit.new.is_empty() && edit.new.clone().all(is_masked);
        if is_all_masked {
            out.extend_from_slice(&ours[old.offset(edit.old.start)..old.offset(edit.old.end)]);
        }
        for (line, own) in edit
            .new
            .clone()
            .zip(edit.old.start..)
            .filter(|_| !is_all_masked)
        {
            out.extend((!out.is_empty() && !out.ends_with(b"\n")).then_some(b'\n'));
            if is_paired && is_masked(line) {
                out.extend_from_slice(old.raw(own));
            } else if is_crlf {
                out.extend_from_slice(&[new.text(line), b"\r\n"].concat());
            } else {
                out.extend_from_slice(new.raw(line));
            }
        }
        copied = edit.old.end;
    }
    out.extend_from_slice(&ours[old.offset(copied)..]);
    match (out.ends_with(b"\n"), copy.ends_with(b"\n")) {
        (false, true) => out.push(b'\n'),
        (true, false) => out.truncate(crate::text::split_ending(&out).0.len()),
        _ => {}
    }
    out
}

pub(super) fn has_unseen_lines(content: &[u8]) -> bool {
    content.contains_str(UNSEEN)
}

/// All of a file as it was at first, given its known lines then and now, and a whole `copy` of it now. `None` if the
/// copy contradicts what is known.
pub(super) fn completed(first: &[u8], now: &[u8], copy: &[u8]) -> Option<Vec<u8>> {
    let (mut first, mut copy) = (
        Vec::from_iter(first.lines_with_terminator()),
        copy.lines_with_terminator(),
    );
    for line in now.lines_with_terminator() {
        let whole = copy.next()?;
        match line.strip_prefix(UNSEEN.as_bytes()) {
            Some(number) => {
                *first.get_mut(number.to_str().ok()?.trim().parse::<usize>().ok()?)? = whole
            }
            None => (line == whole).then_some(())?,
        }
    }
    first.extend(copy);
    Some(first.concat())
}

/// Writes the old lines of `hunks` into a file of which only some lines are known, as it was at first and as it is now.
/// `None` if they contradict what is known.
pub(super) fn fill_in(first: &[u8], now: &[u8], hunks: &[Hunk<'_>]) -> Option<(Vec<u8>, Vec<u8>)> {
    let [mut first, mut now] = [first, now].map(|text| {
        text.lines_with_terminator()
            .map(Vec::from)
            .collect::<Vec<_>>()
    });
    for hunk in hunks {
        let start = hunk
            .stated()
            .filter(|stated| stated.old_start <= LAST_LINE)?
            .old_start
            .saturating_sub(1);
        for (line, at) in hunk
            .lines()
            .filter(|line| line.kind != LineKind::Added)
            .zip(start..)
        {
            while now.len() <= at {
                let unseen = format!("{UNSEEN}{}\n", first.len()).into_bytes();
                first.push(unseen.clone());
                now.push(unseen);
            }
            if let Some(number) = now[at].strip_prefix(UNSEEN.as_bytes()) {
                let number: usize = number.to_str().ok()?.trim().parse().ok()?;
                now[at] = [line.text, line.ending.as_bytes()].concat();
                *first.get_mut(number)? = now[at].clone();
            } else if now[at].lines().next() != Some(line.text) {
                return None;
            }
        }
    }
    Some((first.concat(), now.concat()))
}

/// opencode takes off the indentation that all lines of a diff share. The call's own lines show how much that was.
pub(super) fn indented_again(diff: &str, asked: &FilePatch<'_>) -> Option<String> {
    const MOST_COMPARED: usize = 200;
    let body = &diff[diff.find("@@ -")?..];
    let is_text =
        |line: &&str| line.starts_with([' ', '+', '-']) && !is_blank(&line.as_bytes()[1..]);
    let shown: Vec<_> = body
        .lines()
        .filter(is_text)
        .map(|line| &line.as_bytes()[1..])
        .take(MOST_COMPARED)
        .collect();
    let own: Vec<_> = asked
        .hunks
        .iter()
        .flat_map(Hunk::lines)
        .map(|line| line.text)
        .take(MOST_COMPARED)
        .collect();
    let only = |lines: &[&[u8]], text: &[u8]| {
        lines
            .iter()
            .filter(|other| trim(other) == trim(text))
            .all(|other| *other == text)
    };
    let lost = |line: &&[u8]| {
        let whole = own
            .iter()
            .find(|own| trim(own) == trim(line))
            .filter(|whole| only(&own, whole) && only(&shown, line))?;
        indentation(whole)
            .strip_suffix(indentation(line))?
            .to_str()
            .ok()
    };
    let lost = shown
        .iter()
        .filter_map(lost)
        .max_by_key(|indent| indent.len())?;
    let restored = |line: &str| {
        if is_text(&line) {
            format!("{}{lost}{}", &line[..1], &line[1..])
        } else {
            line.into()
        }
    };
    Some(body.split_inclusive('\n').map(restored).collect())
}
