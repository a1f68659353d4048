//! Applies one edit whose text need not be whole lines. The file's endings, and every byte outside the edit, survive.

use super::changes::overwritten;
use super::cuts::Cut;
use crate::patch::{Form, Hunk, Line, LineKind};
use crate::place::index::MOST_CANDIDATES;
use crate::place::outcome::{Miss, Remark};
use crate::text::{
    BOM, Ending, count_lines, lacks_final_newline, line_at, split_ending, without_bom,
};
use bstr::ByteSlice;
use memchr::memmem;
use std::borrow::Cow;

use std::ops::Range;

/// A file with one edit made.
pub(super) struct Replaced {
    pub content: Vec<u8>,
    /// The line, from 0, at which the edit begins.
    pub at: usize,
    /// The bytes of the old content that its old text covers, if it has any.
    pub matched: Option<Range<usize>>,
    pub remark: Option<Remark>,
}

pub(super) fn apply(
    content: &[u8],
    hunk: &Hunk<'_>,
    most_bytes: usize,
) -> Result<Replaced, Miss<'static>> {
    let (content, at) = match hunk.form() {
        Form::Overwrite => (
            overwritten(content, &hunk.text_without(LineKind::Removed)),
            0,
        ),
        Form::AfterLine(line) => (insert(content, hunk, line)?, line),
        _ => return replace(content, hunk, most_bytes),
    };
    Ok(Replaced {
        content,
        at,
        matched: None,
        remark: None,
    })
}

fn line_of(content: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &content[..offset]).count()
}

/// The ending of the line at `offset`, or of the last line that has one.
fn ending_near(content: &[u8], offset: usize) -> &'static [u8] {
    let newline = content[offset..]
        .find_byte(b'\n')
        .map(|length| offset + length)
        .or_else(|| content.rfind_byte(b'\n'));
    newline
        .map_or(Ending::Lf, |at| split_ending(&content[..=at]).1)
        .as_bytes()
}

fn insert(content: &[u8], hunk: &Hunk<'_>, after: usize) -> Result<Vec<u8>, Miss<'static>> {
    let text = without_bom(content);
    let length = count_lines(text);
    if after > length {
        return Err(Miss::PastEnd { after });
    }
    let at = (0..after).fold(content.len() - text.len(), |at, _| line_at(content, at).1);
    let ending = ending_near(content, at.saturating_sub(1));
    let follows_bare_line = after == length && lacks_final_newline(text);
    let mut out = content[..at].to_vec();
    for line in hunk.lines() {
        let parts = if follows_bare_line {
            [ending, line.text]
        } else {
            [line.text, ending]
        };
        out.extend(parts.concat());
    }
    out.extend_from_slice(&content[at..]);
    Ok(out)
}

/// Where `old` begins. Matches may overlap only where one is wanted, since there a second is a doubt.
fn starts(text: &[u8], old: &[u8], form: Form) -> Vec<usize> {
    let finder = memmem::Finder::new(old);
    if form != Form::Once {
        return finder.find_iter(text).collect();
    }
    let next = |&at: &usize| Some(at + 1 + finder.find(&text[at + 1..])?);
    std::iter::successors(finder.find(text), next)
        .take(MOST_CANDIDATES)
        .collect()
}

/// As [`starts`], where a newline in `old` also matches CRLF.
fn starts_by_any_ending(text: &[u8], old: &[u8], form: Form) -> Vec<usize> {
    if !old.contains(&b'\n') || text.find_byte(b'\r').is_none() {
        return starts(text, old, form);
    }
    let dropped: Vec<_> = text
        .find_iter("\r\n")
        .enumerate()
        .map(|(earlier, at)| at - earlier)
        .collect();
    let found = starts(&text.replace("\r\n", "\n"), old, form).into_iter();
    found
        .map(|at| at + dropped.partition_point(|&newline| newline < at))
        .collect()
}

fn replace(content: &[u8], hunk: &Hunk<'_>, most_bytes: usize) -> Result<Replaced, Miss<'static>> {
    let form = hunk.form();
    let lines: Vec<_> = hunk.lines().collect();
    let (old, new) = (
        hunk.text_without(LineKind::Added),
        hunk.text_without(LineKind::Removed),
    );
    // Old text that ends its line also matches the last line of a file that lacks the newline.
    let is_lent_newline = old.ends_with(b"\n") && lacks_final_newline(without_bom(content));
    let mut text = Cow::Borrowed(content);
    if is_lent_newline {
        text.to_mut()
            .extend_from_slice(ending_near(content, content.len()));
    }
    let [plain, plain_new] = [LineKind::Added, LineKind::Removed].map(|other_side| {
        bstr::join(
            "\n",
            lines
                .iter()
                .filter(|line| line.kind != other_side)
                .map(|line| line.text),
        )
    });
    // Old text that spells out the file's CRs is looked for to the letter first.
    let mut found = if old == plain {
        Vec::new()
    } else {
        starts(&text, &old, form)
    };
    // New lines take the file's endings, unless other endings are all that the edit asks for.
    let is_literal = !found.is_empty() && (plain == plain_new || plain.is_empty());
    if found.is_empty() && !plain.is_empty() {
        found = starts_by_any_ending(&text, &plain, form);
    }
    check_characters(&text, &found)?;
    check_count(&text, &found, form)?;
    if text.len().saturating_add(
        found
            .len()
            .saturating_mul(new.len().saturating_sub(old.len())),
    ) > most_bytes.saturating_add(2)
    {
        return Err(Miss::TooLarge(most_bytes));
    }

    let repeats_bom = found[0] == BOM.len() && text.starts_with(BOM) && new.starts_with(BOM);
    let mut copied = if repeats_bom { BOM.len() } else { 0 };
    let mut out = Vec::with_capacity(text.len() + new.len());
    let mut nearby = (0, &b"\n"[..]);
    let mut remark = None;
    for &start in &found {
        out.extend_from_slice(&text[copied..start]);
        if is_literal {
            out.extend_from_slice(&new);
            copied = start + old.len();
            continue;
        }
        // Many matches on one long line must not each look for its end.
        if start >= nearby.0 {
            nearby = (line_at(&text, start).1, ending_near(&text, start));
        }
        copied = splice(&mut out, &text, start, &lines, nearby.1);
        let cut = Cut {
            file: &text,
            matched: start..copied,
            old: &plain,
            new: &plain_new,
        };
        remark = remark.or_else(|| {
            cut.fault()
                .map(|fault| Remark::BadCut(line_of(&text, start), fault))
        });
    }
    out.extend_from_slice(&text[copied..]);
    if is_lent_newline {
        out.truncate(split_ending(&out).0.len());
    }
    Ok(Replaced {
        content: out,
        at: line_of(&text, found[0]),
        matched: Some(found[0]..copied.min(content.len())),
        remark,
    })
}

/// Appends the new side of a match at `start`, and returns where its old side ends.
fn splice(
    out: &mut Vec<u8>,
    text: &[u8],
    start: usize,
    lines: &[Line<'_>],
    nearby: &'static [u8],
) -> usize {
    let last_old = lines.iter().rposition(|line| line.kind != LineKind::Added);
    let (mut at, mut separator) = (start, &b""[..]);
    for (index, line) in lines.iter().enumerate() {
        let mut ending = nearby;
        if line.kind != LineKind::Added {
            at += line.text.len();
            if Some(index) != last_old {
                ending = if text[at] == b'\r' { b"\r\n" } else { b"\n" };
                at += ending.len();
            }
        }
        if line.kind != LineKind::Removed {
            out.extend_from_slice(std::mem::replace(&mut separator, ending));
            out.extend_from_slice(line.text);
        }
    }
    at
}

/// In Shift-JIS and its like, the second byte of a character may be a letter or a backslash. The encoding is not
/// known, so no match may begin with such a byte right after one that is not ASCII.
fn check_characters(text: &[u8], found: &[usize]) -> Result<(), Miss<'static>> {
    const LEAST_SECOND_BYTE: u8 = 0x40;
    let may_be_inside =
        |&&at: &&usize| at > 0 && !text[at - 1].is_ascii() && text[at] >= LEAST_SECOND_BYTE;
    match found.iter().find(may_be_inside).filter(|_| !text.is_utf8()) {
        Some(&at) => Err(Miss::InsideCharacter {
            at: line_of(text, at),
        }),
        None => Ok(()),
    }
}

fn check_count(text: &[u8], found: &[usize], form: Form) -> Result<(), Miss<'static>> {
    let is_as_asked = match form {
        _ if found.is_empty() => return Err(Miss::Context { from: 0 }),
        Form::Once => found.len() == 1,
        Form::Times(count) => found.len() == count,
        _ => true,
    };
    if is_as_asked {
        return Ok(());
    }
    let mut lines: Vec<_> = found
        .iter()
        .take(MOST_CANDIDATES)
        .map(|&at| line_of(text, at))
        .collect();
    lines.dedup();
    Err(Miss::Count {
        found: found.len(),
        lines,
    })
}
