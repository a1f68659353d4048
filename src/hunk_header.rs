//! The `@@ -1,2 +1,3 @@` line, which both formats can carry.

use crate::ast::{Counts, StatedRanges};
use crate::text::trim_end;
use nom::bytes::complete::{tag, take_while};
use nom::character::complete::{char, u32 as number};
use nom::combinator::opt;
use nom::sequence::preceded;
use nom::{IResult, Parser};
use std::io::Write;

/// What a writer reserves beyond a hunk's body, so that the lines around a huge one do not double the buffer.
pub(crate) const HEADER_ROOM: usize = 256;

type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

#[inline]
fn spaces(input: &[u8]) -> Parsed<'_, &[u8]> {
    take_while(|byte| byte == b' ')(input)
}

/// range = spaces sign number ["," number]
#[inline(always)]
fn range(input: &[u8], sign: char) -> Parsed<'_, (usize, usize)> {
    let (rest, (_, _, start, count)) = (spaces, char(sign), number, opt(preceded(char(','), number))).parse(input)?;
    Ok((rest, (start as usize, count.unwrap_or(1) as usize)))
}

/// header = "@@" range range spaces ["@@" heading]
pub(crate) fn numbered(line: &[u8]) -> Option<(StatedRanges, &[u8])> {
    let (rest, (old_start, old_count)) = range(line.strip_prefix(b"@@")?, '-').ok()?;
    let (rest, (new_start, new_count)) = range(rest, '+').ok()?;
    let (rest, (_, closing)) = (spaces, opt(tag("@@"))).parse(rest).ok()?;
    let heading = heading(rest);
    (closing.is_some() || heading.is_empty())
        .then_some((StatedRanges { old_start, old_count, new_start, new_count }, heading))
}

#[inline(always)]
fn heading(rest: &[u8]) -> &[u8] {
    rest.strip_prefix(b" ").unwrap_or(rest).trim_ascii_end()
}

/// A shortcut to [`numbered`] for `@@ -1,2 +1,3 @@` spelt just so. `line` is the first line of `text`.
#[inline(always)]
pub(crate) fn usual<'a>(line: &'a [u8], text: &[u8]) -> Option<(StatedRanges, &'a [u8])> {
    // Room for the longest such header, which spares every check of bounds.
    let head: &[u8; 48] = text.first_chunk().filter(|head| head.starts_with(b"@@ -"))?;
    let (old_start, at) = short_number(head, 4, b",")?;
    let (old_count, at) = short_number(head, at, b" +")?;
    let (new_start, at) = short_number(head, at, b",")?;
    let (new_count, at) = short_number(head, at, b" @@")?;
    Some((StatedRanges { old_start, old_count, new_start, new_count }, heading(line.get(at..)?)))
}

/// A number of up to seven digits, and the end of the `closing` after it. The digits are read at once, because
/// the processor cannot guess where a loop over them ends.
#[inline(always)]
fn short_number(text: &[u8; 48], at: usize, closing: &[u8]) -> Option<(usize, usize)> {
    const EACH_BYTE: u64 = u64::MAX / 0xFF;
    let values = u64::from_le_bytes(*text[at..].first_chunk()?) ^ (EACH_BYTE * u64::from(b'0'));
    let above_nine = (values | values.wrapping_add(EACH_BYTE * (0x80 - 10))) & (EACH_BYTE * 0x80);
    let digits = std::num::NonZero::new(above_nine)?.trailing_zeros() as usize / 8;
    if digits == 0 || !text[at + digits..].starts_with(closing) {
        return None;
    }
    // Neighbouring digits are joined into pairs, the pairs into fours, and the fours into the number.
    let ones = values << (64 - 8 * digits);
    let pairs = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as usize, at + digits + closing.len()))
}

/// What is left of the text after `@@ ` without closing `@@`s and `...` placeholders.
pub(crate) fn without_closing(mut text: &[u8]) -> &[u8] {
    loop {
        text = trim_end(text);
        let open = text.strip_suffix(b"@@").filter(|open| open.is_empty() || open.ends_with(b" "));
        match text.strip_prefix(b"... @@ ").or(open) {
            Some(shorter) => text = shorter,
            None => return if text == b"..." { b"" } else { text },
        }
    }
}

pub(crate) fn recounted(stated: StatedRanges, counts: Counts) -> StatedRanges {
    // An empty range names the line before it.
    let old_start = stated.old_start.saturating_sub(usize::from(counts.old() == 0 && stated.old_count > 0));
    StatedRanges { old_start, old_count: counts.old(), new_count: counts.new_side(), ..stated }
}

pub(crate) fn write(out: &mut Vec<u8>, ranges: StatedRanges, heading: &[u8]) {
    out.extend_from_slice(b"@@");
    for (sign, start, count) in [('-', ranges.old_start, ranges.old_count), ('+', ranges.new_start, ranges.new_count)] {
        let _ = if count == 1 { write!(out, " {sign}{start}") } else { write!(out, " {sign}{start},{count}") };
    }
    out.extend_from_slice(if heading.is_empty() { b" @@" } else { b" @@ " });
    out.extend_from_slice(heading);
    out.push(b'\n');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcut_reads_what_nom_reads_or_nothing() {
        let both = |header: &[u8]| {
            let text = [header, b"\n", &[b'1'; 48]].concat();
            let line = crate::text::line_at(&text, 0).0;
            let short = usual(line, &text);
            assert!(short.is_none() || short == numbered(line), "{}", header.escape_ascii());
            short.is_some()
        };
        for digits in ["0", "7", "09", "123", "9999", "10203", "999999", "9876543", "99999999", "4294967296", ""] {
            let header = format!("@@ -{digits},{digits} +{digits},{digits} @@ def f(): ").into_bytes();
            assert_eq!(both(&header), (1..8).contains(&digits.len()));
            for (at, byte) in (0..header.len()).flat_map(|at| (0..=u8::MAX).map(move |byte| (at, byte))) {
                both(&[&header[..at], &[byte], &header[at + 1..]].concat());
            }
        }
    }
}
