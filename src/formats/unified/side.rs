//! One of the `---` and `+++` lines, in nom: a name, perhaps quoted, and perhaps a date or label after it.

use crate::formats::hunk_header::Parsed;
use crate::formats::written_path;
use crate::patch::Bytes;
use bstr::ByteSlice;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take, take_while_m_n};
use nom::character::complete::{alpha1, char, digit1, one_of, space1, u32 as number};
use nom::combinator::{all_consuming, map_opt, opt, verify};
use nom::multi::many0;
use nom::number::complete::u8 as any_byte;
use nom::sequence::{delimited, preceded};
use std::borrow::Cow;

const DAY: i64 = 24 * 3600;

pub(super) struct Side<'a> {
    /// `None` for a file that does not exist on this side.
    pub name: Option<Bytes<'a>>,
    /// `diff -N` dates a missing file to 1970, and older svn calls it revision 0.
    pub may_be_absent: bool,
    /// Whether the name ends in brackets that may as well be a remark.
    pub is_doubtful: bool,
}

/// quoted = '"' (escape | byte)* '"'
pub(super) fn quoted(input: &[u8]) -> Parsed<'_, Vec<u8>> {
    let digits = take_while_m_n(1, 3, |byte| matches!(byte, b'0'..=b'7'));
    let octal = map_opt(digits, |digits: &[u8]| {
        u8::from_str_radix(digits.to_str().ok()?, 8).ok()
    });
    // The letters stand for the control characters from 7 on.
    let named = one_of("abtnvfr\"\\").map(|name| {
        "abtnvfr"
            .find(name)
            .map_or(name as u8, |index| index as u8 + 7)
    });
    let escape = preceded(char('\\'), alt((octal, named)));
    let plain = verify(any_byte, |byte| !matches!(byte, b'"' | b'\\'));
    delimited(char('"'), many0(alt((escape, plain))), char('"')).parse(input)
}

/// clock = hours ":" minutes [":" seconds ["." fraction]]
///
/// Gives the seconds since midnight, rounded up.
fn clock(input: &[u8]) -> Parsed<'_, i64> {
    let fraction = opt(preceded(char('.'), digit1)).map(|digits: Option<&[u8]>| {
        digits.is_some_and(|digits| digits.iter().any(|&digit| digit != b'0'))
    });
    (
        number,
        char(':'),
        number,
        opt(preceded(char(':'), number)),
        fraction,
    )
        .map(|(hours, _, minutes, seconds, has_fraction)| {
            i64::from(hours) * 3600
                + i64::from(minutes) * 60
                + i64::from(seconds.unwrap_or(0))
                + i64::from(has_fraction)
        })
        .parse(input)
}

/// zone = spaces ("+" | "-") hours [":"] minutes
fn zone(input: &[u8]) -> Parsed<'_, i64> {
    let two_digits = || take(2_usize).and_then(number).map(i64::from);
    (
        space1,
        one_of("+-"),
        two_digits(),
        opt(char(':')),
        two_digits(),
    )
        .map(|(_, sign, hours, _, minutes)| {
            (hours * 3600 + minutes * 60) * if sign == '-' { -1 } else { 1 }
        })
        .parse(input)
}

/// timestamp = (year "-" month "-" day clock | weekday month day clock year) [zone]
///
/// Gives whether it is the epoch.
fn timestamp(input: &[u8]) -> Parsed<'_, bool> {
    let iso = (number, char('-'), number, char('-'), number, space1, clock)
        .map(|(year, _, month, _, day, _, time)| ((year, month, day), time));
    let month = alpha1.map(|name: &[u8]| match name {
        b"Jan" => 1,
        b"Dec" => 12,
        _ => 0,
    });
    let ctime = (
        alpha1, space1, month, space1, number, space1, clock, space1, number,
    )
        .map(|(_, _, month, _, day, _, time, _, year)| ((year, month, day), time));
    let (rest, ((date, time), zone)) = (alt((iso, ctime)), opt(zone)).parse(input)?;
    let local = match date {
        (1970, 1, 1) => time,
        (1969, 12, 31) => time - DAY,
        _ => return Ok((rest, false)),
    };
    // An unstated zone may be any, and all are whole quarters of an hour.
    Ok((rest, zone.map_or(local % 900 == 0, |zone| local == zone)))
}

/// label = "(nonexistent)" | "(working copy)" | "(revision " number ")"
fn label(input: &[u8]) -> Parsed<'_, ()> {
    let revision = delimited(tag("(revision "), digit1, tag(")"));
    all_consuming(alt((tag("(nonexistent)"), tag("(working copy)"), revision)))
        .map(drop)
        .parse(input)
}

fn is_note(text: &[u8]) -> bool {
    timestamp(text).is_ok() || label(text.trim_ascii_end()).is_ok()
}

/// Where an unquoted name ends: at a tab, or at spaces that a date or label follows.
fn name_end(text: &[u8]) -> Option<usize> {
    let note_after =
        |separator| memchr::memchr_iter(separator, text).find(|at| is_note(&text[at + 1..]));
    let Some(first_tab) = text.find_byte(b'\t') else {
        return note_after(b' ').map(|at| text[..at].trim_ascii_end().len());
    };
    // GNU diff does not quote a tab in a name. svn puts a folder in brackets between name and label.
    let may_be_name = text.get(first_tab + 1).is_some_and(|&next| next != b'(');
    Some(
        note_after(b'\t')
            .filter(|_| may_be_name)
            .unwrap_or(first_tab),
    )
}

/// side = (quoted | text) [(tab | spaces) (timestamp | label)]
#[inline]
pub(super) fn read(text: &[u8]) -> Side<'_> {
    let mut is_doubtful = false;
    let (name, note) = if let Ok((note, name)) = quoted(text) {
        (Cow::Owned(name), note)
    } else if let Some(end) = memchr::memchr2(b'\t', b' ', text).and_then(|_| name_end(text)) {
        (Cow::Borrowed(text[..end].trim_ascii_start()), &text[end..])
    } else {
        let name = written_path::undecorated(text.trim_ascii());
        is_doubtful = name.is_none();
        (Cow::Borrowed(name.unwrap_or(text)), &b""[..])
    };
    let note = note.trim_ascii();
    // Models put a prefix on `/dev/null` too. A real file of that name has to be quoted.
    let is_null =
        *name == *b"/dev/null" || matches!(name, Cow::Borrowed(b"a/dev/null" | b"b/dev/null"));
    let is_absent = is_null || note.ends_with(b"(nonexistent)");
    let may_be_absent = !note.is_empty()
        && (note.ends_with(b"(revision 0)") || matches!(timestamp(note), Ok((_, true))));
    Side {
        name: (!is_absent).then_some(name),
        may_be_absent,
        is_doubtful,
    }
}
