//! The `@@ -1,2 +1,3 @@` line, which both formats can carry.

use crate::patch::{Counts, StatedRanges};
use crate::text::{line_at, trim_end};
use nom::bytes::complete::{tag, take_while};
use nom::character::complete::{char, u32 as number};
use nom::combinator::{opt, rest, verify};
use nom::sequence::preceded;
use nom::{IResult, Parser};
use std::io::Write;

/// What a writer reserves beyond a hunk's body, so that the lines around a huge one do not double the buffer.
pub(crate) const HEADER_ROOM: usize = 256;

pub(super) type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

/// The text up to the next line ending, which is consumed too. As nom's `not_line_ending`, but by the scan kernel.
#[inline(always)]
pub(super) fn rest_of_line(input: &[u8]) -> Parsed<'_, &[u8]> {
    let (line, next) = line_at(input, 0);
    Ok((&input[next..], line))
}

#[inline]
fn spaces(input: &[u8]) -> Parsed<'_, &[u8]> {
    take_while(|byte| byte == b' ')(input)
}

/// range = spaces sign number ["," number]
#[inline(always)]
fn range(input: &[u8], sign: char) -> Parsed<'_, (usize, usize)> {
    let (rest, (_, _, start, count)) =
        (spaces, char(sign), number, opt(preceded(char(','), number))).parse(input)?;
    Ok((
        rest,
        (
            StatedRanges::number(start),
            StatedRanges::number(count.unwrap_or(1)),
        ),
    ))
}

/// ranges = range range spaces ("@@" heading | end of line)
#[inline(always)]
fn ranges(input: &[u8]) -> Parsed<'_, (StatedRanges, &[u8])> {
    let heading = preceded(opt(char(' ')), rest).map(<[u8]>::trim_ascii_end);
    let ending = verify((opt(tag("@@")), heading), |(closing, heading)| {
        closing.is_some() || heading.is_empty()
    });
    (
        |input| range(input, '-'),
        |input| range(input, '+'),
        spaces,
        ending,
    )
        .map(
            |((old_start, old_count), (new_start, new_count), _, (_, heading))| {
                (
                    StatedRanges {
                        old_start,
                        old_count,
                        new_start,
                        new_count,
                    },
                    heading,
                )
            },
        )
        .parse(input)
}

/// The numbers and the heading in what follows `@@` on its line.
#[inline(always)]
pub(crate) fn numbered(text: &[u8]) -> Option<(StatedRanges, &[u8])> {
    ranges(text).ok().map(|(_, header)| header)
}

/// What is left of the text after `@@ ` without closing `@@`s and `...` placeholders.
pub(crate) fn without_closing(mut text: &[u8]) -> &[u8] {
    loop {
        text = trim_end(text);
        let open = text
            .strip_suffix(b"@@")
            .filter(|open| open.is_empty() || open.ends_with(b" "));
        match text.strip_prefix(b"... @@ ").or(open) {
            Some(shorter) => text = shorter,
            None => return if text == b"..." { b"" } else { text },
        }
    }
}

pub(crate) fn recounted(stated: StatedRanges, counts: Counts) -> StatedRanges {
    // An empty range names the line before it.
    let old_start = stated
        .old_start
        .saturating_sub(usize::from(counts.old() == 0 && stated.old_count > 0));
    StatedRanges {
        old_start,
        old_count: counts.old(),
        new_count: counts.new_side(),
        ..stated
    }
}

pub(crate) fn write(out: &mut Vec<u8>, ranges: StatedRanges, heading: &[u8]) {
    out.extend_from_slice(b"@@");
    for (sign, start, count) in [
        ('-', ranges.old_start, ranges.old_count),
        ('+', ranges.new_start, ranges.new_count),
    ] {
        let _ = if count == 1 {
            write!(out, " {sign}{start}")
        } else {
            write!(out, " {sign}{start},{count}")
        };
    }
    out.extend_from_slice(if heading.is_empty() { b" @@" } else { b" @@ " });
    out.extend_from_slice(heading);
    out.push(b'\n');
}
