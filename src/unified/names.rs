//! The names in a diff's headers: quoting, timestamps, and `a/` and `b/` prefixes.

use crate::ast::Bytes;
use bstr::ByteSlice;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while_m_n};
use nom::character::complete::{char, digit1, one_of, space1};
use nom::combinator::{map_opt, verify};
use nom::multi::many0;
use nom::number::complete::u8 as any_byte;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};
use std::borrow::Cow;

/// quoted = '"' (escape | byte)* '"'
fn quoted(input: &[u8]) -> IResult<&[u8], Vec<u8>, ()> {
    let octal = map_opt(take_while_m_n(1, 3, |byte| matches!(byte, b'0'..=b'7')), |digits: &[u8]| {
        u8::from_str_radix(digits.to_str().ok()?, 8).ok()
    });
    let named = one_of("abtnvfr\"\\").map(|name| "abtnvfr".find(name).map_or(name as u8, |index| index as u8 + 7));
    let byte = alt((preceded(char('\\'), alt((octal, named))), verify(any_byte, |byte| !matches!(byte, b'"' | b'\\'))));
    delimited(char('"'), many0(byte), char('"')).parse(input)
}

/// A name that fills the rest of its line.
pub(super) fn whole(text: &[u8]) -> Bytes<'_> {
    match quoted(text) {
        Ok((b"", name)) => Cow::Owned(name),
        _ => Cow::Borrowed(text),
    }
}

/// One of the `---` and `+++` lines.
pub(super) struct Side<'a> {
    /// `None` for a file that does not exist on this side.
    pub name: Option<Bytes<'a>>,
    /// `diff -N` dates a missing file to 1970, and older svn calls it revision 0.
    pub may_be_absent: bool,
}

/// side = (quoted | text) [(tab | spaces) timestamp]
#[inline]
pub(super) fn side(text: &[u8]) -> Side<'_> {
    let (name, note) = match text.starts_with(b"\"").then(|| quoted(text)) {
        Some(Ok((rest, name))) => (Cow::Owned(name), rest),
        _ => {
            let end = match memchr::memchr2(b'\t', b' ', text) {
                None => text.len(),
                Some(_) => {
                    text.find_byte(b'\t').or_else(|| timestamp_start(text)).unwrap_or(text.trim_ascii_end().len())
                }
            };
            (Cow::Borrowed(text[..end].trim_ascii_start()), &text[end..])
        }
    };
    let note = note.trim_ascii();
    // Models put a prefix on `/dev/null` too. A real file of that name has to be quoted.
    let is_null = *name == *b"/dev/null" || matches!(name, Cow::Borrowed(b"a/dev/null" | b"b/dev/null"));
    let is_absent = is_null || note == b"(nonexistent)";
    let may_be_absent = note.starts_with(b"1970-01-01") || note.starts_with(b"1969-12-31") || note == b"(revision 0)";
    Side { name: (!is_absent).then_some(name), may_be_absent }
}

/// Where ` 2020-01-02 10:` begins, in a header whose tab was turned into spaces.
fn timestamp_start(text: &[u8]) -> Option<usize> {
    let is_timestamp = |rest: &[u8]| {
        let parsed: IResult<_, _, ()> =
            (digit1, tag("-"), digit1, tag("-"), digit1, space1, digit1, tag(":")).parse(rest);
        parsed.is_ok()
    };
    memchr::memchr_iter(b' ', text).find(|at| is_timestamp(&text[at + 1..])).map(|at| text[..at].trim_ascii_end().len())
}

fn first_folder(name: &[u8]) -> Option<&[u8]> {
    name.iter().position(|&byte| byte == b'/').filter(|&at| at > 0).map(|at| &name[..at])
}

/// Whether the two names begin with different folders, as `a/f` and `b/f` do.
#[inline]
pub(super) fn carry_prefixes(old: &[u8], new: &[u8]) -> bool {
    matches!((first_folder(old), first_folder(new)), (Some(old), Some(new)) if old != new)
}

fn after_folders(name: &[u8], count: usize) -> Option<usize> {
    (0..count).try_fold(0, |start, _| name[start..].iter().position(|&byte| byte == b'/').map(|at| start + at + 1))
}

/// `None` if the name has fewer than `count` folders.
#[inline]
pub(super) fn strip(name: Bytes<'_>, count: usize) -> Option<Bytes<'_>> {
    let start = after_folders(&name, count)?;
    Some(match name {
        Cow::Borrowed(name) => Cow::Borrowed(&name[start..]),
        Cow::Owned(name) => Cow::Owned(name[start..].to_vec()),
    })
}

/// Splits what follows `diff --git ` into its two spellings of one name. Unquoted names may hold spaces,
/// so the place to split is the one that makes the halves agree.
pub(super) fn git_line(text: &[u8], strip: Option<usize>) -> Option<(Bytes<'_>, Bytes<'_>)> {
    let agree = |old: &[u8], new: &[u8]| {
        let count = strip.unwrap_or(usize::from(old != new));
        after_folders(old, count).zip(after_folders(new, count)).is_some_and(|(a, b)| old[a..] == new[b..])
    };
    if let Ok((rest, old)) = quoted(text) {
        let new = whole(rest.trim_ascii_start());
        return agree(&old, &new).then_some((Cow::Owned(old), new));
    }
    // No real name has this many spaces, and trying each must not take quadratic time.
    let mut halves = memchr::memchr_iter(b' ', text).take(256).map(|at| (&text[..at], &text[at + 1..]));
    halves.find(|(old, new)| agree(old, new)).map(|(old, new)| (Cow::Borrowed(old), Cow::Borrowed(new)))
}
