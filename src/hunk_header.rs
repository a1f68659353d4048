//! The `@@ -1,2 +1,3 @@` line, which both formats can carry.

use crate::ast::{Counts, StatedRanges};
use crate::text::trim_end;
use nom::bytes::complete::{tag, take_while};
use nom::character::complete::{self as decimal, char};
use nom::combinator::opt;

use nom::{IResult, Parser};
use std::io::Write;

/// What a writer reserves beyond a hunk's body, so that the lines around a huge one do not double the buffer.
pub(crate) const HEADER_ROOM: usize = 256;

type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

#[inline]
fn spaces(input: &[u8]) -> Parsed<'_, &[u8]> {
    take_while(|byte| byte == b' ')(input)
}

/// number = digits. Up to seven are read at once, because a loop over them ends where the processor cannot guess.
#[inline(always)]
fn number(input: &[u8]) -> Parsed<'_, u32> {
    const EACH_BYTE: u64 = u64::MAX / 0xFF;
    let Some(&head) = input.first_chunk() else { return decimal::u32(input) };
    let values = u64::from_le_bytes(head) ^ (EACH_BYTE * u64::from(b'0'));
    let above_nine = (values | values.wrapping_add(EACH_BYTE * (0x80 - 10))) & (EACH_BYTE * 0x80);
    let digits = above_nine.trailing_zeros() / 8;
    if !(1..8).contains(&digits) {
        return decimal::u32(input);
    }
    // Neighbouring digits are joined into pairs, the pairs into fours, and the fours into the number.
    let ones = values << (64 - 8 * digits);
    let pairs = (ones * 10 + (ones >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    Ok((&input[digits as usize..], fours as u32 * 10_000 + (fours >> 32) as u32))
}

/// range = spaces sign number ["," number]
#[inline(always)]
fn range(input: &[u8], sign: char) -> Parsed<'_, (usize, usize)> {
    let (rest, start) = number((spaces, char(sign)).parse(input)?.0)?;
    let (rest, count) = if let [b',', count @ ..] = rest { number(count)? } else { (rest, 1) };
    Ok((rest, (start as usize, count as usize)))
}

/// header = "@@" range range spaces ["@@" heading]
#[inline(always)]
pub(crate) fn numbered(line: &[u8]) -> Option<(StatedRanges, &[u8])> {
    let (rest, (old_start, old_count)) = range(line.strip_prefix(b"@@")?, '-').ok()?;
    let (rest, (new_start, new_count)) = range(rest, '+').ok()?;
    let (rest, (_, closing)) = (spaces, opt(tag("@@"))).parse(rest).ok()?;
    let heading = rest.strip_prefix(b" ").unwrap_or(rest).trim_ascii_end();
    (closing.is_some() || heading.is_empty())
        .then_some((StatedRanges { old_start, old_count, new_start, new_count }, heading))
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
    fn numbers_are_read_as_nom_reads_them() {
        for digits in ["", "0", "7", "09", "123", "9999", "10203", "999999", "9876543", "99999999", "4294967296"] {
            for next in 0..=u8::MAX {
                for tail in [&b""[..], b"1 @@ heading", b"\xFF\xFF\xFF\xFF\xFF\xFF\xFF"] {
                    let input = [digits.as_bytes(), &[next], tail].concat();
                    assert_eq!(number(&input), decimal::u32(&input[..]), "{}", input.escape_ascii());
                }
            }
        }
    }
}
