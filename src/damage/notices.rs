//! A viewer's notice that it cut or paged a file, copied into the new text:
//!
//! ```text
//! Water them early in the mo...[truncated]
//! [Showing lines 1-8 of 40. Use offset=9 to continue]
//! ```

use super::stretch::{Stretch, Target};
use crate::patch::{Line, LineKind};
use crate::report::{Code, Diagnostic};
use crate::text::{shown, trim};
use bstr::ByteSlice;
use memchr::memmem::Finder;
use std::ops::Range;
use std::sync::LazyLock;

/// Every notice has one of these.
static SIGNS: LazyLock<[Finder<'static>; 5]> =
    LazyLock::new(|| ["runcated", "TRUNCATED", "clipped", "omitted", " lines"].map(Finder::new));

const CUT: &str = "truncated clipped omitted";
const PAGED: &str = "showing more offset has total above below";
const OTHER_WORDS: &str = "line lines char chars characters byte bytes kb token tokens file output content response text \
    observation result the of to in at due length use continue read beyond parameter end limit was is middle";
const LONGEST: usize = 120;

pub(super) fn may_hold_one(text: &[u8]) -> bool {
    SIGNS.iter().any(|sign| sign.find(text).is_some())
}

/// The run of words, numbers and plain marks around `at`, without the brackets or ellipses that end it.
fn phrase_around(line: &[u8], at: usize) -> Range<usize> {
    let is_plain = |&index: &usize| {
        let is_in_ellipsis = line[index] == b'.'
            && (line.get(index + 1) == Some(&b'.') || line[..index].ends_with(b"."));
        !is_in_ellipsis
            && (line[index].is_ascii_alphanumeric() || b" .,:='-".contains(&line[index]))
    };
    let before = (at.saturating_sub(LONGEST)..at)
        .rev()
        .take_while(is_plain)
        .count();
    at - before
        ..at + (at..line.len().min(at + LONGEST))
            .take_while(is_plain)
            .count()
}

/// The notice that has the sign at `at`, with its brackets and ellipses.
fn notice_at(line: &[u8], at: usize) -> Option<Range<usize>> {
    let phrase = phrase_around(line, at);
    let text = line[phrase.clone()].to_ascii_lowercase();
    let words: Vec<_> = text
        .split(|byte| !byte.is_ascii_alphabetic())
        .filter(|word| !word.is_empty())
        .collect();
    let count = |list: &str| {
        words
            .iter()
            .filter(|word| list.split(' ').any(|known| known.as_bytes() == **word))
            .count()
    };
    let has_number = text.iter().any(u8::is_ascii_digit);
    // `(omitted)` is what people write. A viewer says how much.
    let says_cut = count(CUT) > 0 && (has_number || !text.contains_str("omitted"));
    let says_paged = count(PAGED) > 0 && has_number && text.contains_str("line");
    let is_worded = (says_cut || says_paged)
        && count(CUT) + count(PAGED) + count(OTHER_WORDS) + words.len() / 4 >= words.len();

    let before = line[..phrase.start].trim_end_with(|mark| "[(<.… ".contains(mark));
    let after = line[phrase.end..].trim_start_with(|mark| "])>.… ".contains(mark));
    let (opening, closing) = (
        &line[before.len()..phrase.start],
        &line[phrase.end..line.len() - after.len()],
    );
    let has_ellipsis = |marks: &[u8]| marks.contains_str("...") || marks.contains_str("…");
    let is_bracketed =
        opening.find_byteset(b"[(<").is_some() && closing.find_byteset(b"])>").is_some();
    // `[...truncated]`, `f(truncated)` and `<truncated>` may be code.
    let is_spread = words.len() == 1 && opening.ends_with(b"...") && !has_ellipsis(closing);
    let is_alone = trim(before).is_empty()
        && trim(after).is_empty()
        && (words.len() > 1 || trim(opening) == b"[");
    let is_set_off = if is_bracketed {
        is_alone || has_ellipsis(opening)
    } else {
        has_ellipsis(opening) && has_ellipsis(closing)
    };
    (is_worded && is_set_off && !is_spread).then_some(before.len()..line.len() - after.len())
}

pub(super) fn find<'h>(
    target: &Target<'_>,
    stretch: &Stretch<'_, 'h>,
) -> Option<(Line<'h>, Diagnostic)> {
    /// Each may search the old file.
    const MOST_SIGNS: usize = 16;
    let added = stretch.with_text(LineKind::Added);
    let signs = added.flat_map(|line| {
        SIGNS
            .iter()
            .filter_map(move |sign| Some((*line, sign.find(line.text)?)))
    });
    let mut notices = signs
        .filter_map(|(line, at)| Some((line, notice_at(line.text, at)?)))
        .take(MOST_SIGNS);
    let found = notices.find(|(line, notice)| {
        let (before, after) = (&line.text[..notice.start], &line.text[notice.end..]);
        let mut removed = stretch.with_text(LineKind::Removed).peekable();
        let removes_lines = removed.peek().is_some();
        // What stands before the notice is the start of an old line, and ends within its text.
        let cuts_old_line = trim(before).len() >= 12
            && !before.ends_with(b"\"")
            && !before.ends_with(b"'")
            && removed.any(|old| old.text.len() > line.text.len() && old.text.starts_with(before));
        let is_quoted = b"\"'`"
            .iter()
            .any(|quote| before.contains(quote) && after.contains(quote));
        let is_sample =
            || !removes_lines && (target.is_in_string(line.text) || is_fenced(stretch, line));
        let was_there = || {
            target
                .old
                .is_some_and(|old| old.contains_str(trim(&line.text[notice.clone()])))
        };
        (cuts_old_line || !(is_quoted || is_sample())) && !was_there()
    });
    let (line, notice) = found?;
    let why = format!(
        "the new text has a viewer's notice that it left text out: `{}`",
        shown(trim(&line.text[notice]))
    );
    let help =
        "read the rest of the file, and give the text in full or edit only the lines that change";
    Some((
        line,
        Diagnostic::new(Code::StrayText, why)
            .help(help)
            .into_doubt(),
    ))
}

/// Whether the new text shows the line as a sample, within a Markdown fence.
fn is_fenced(stretch: &Stretch<'_, '_>, line: &Line<'_>) -> bool {
    let above = stretch
        .with_text(LineKind::Added)
        .take_while(|each| !std::ptr::eq(each.text, line.text));
    above
        .filter(|each| trim(each.text).starts_with(b"```"))
        .count()
        % 2
        == 1
}
