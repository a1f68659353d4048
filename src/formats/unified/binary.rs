//! Git's binary patches: zlib data in base 85, holding new content or a delta.

use crate::formats::hunk_header::{Parsed, rest_of_line};
use crate::patch::{Binary, BinaryBlock};
use crate::report::{Code, Diagnostic};
use crate::text::lines_from;
use bstr::ByteSlice;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{line_ending, usize as size};
use nom::combinator::{opt, recognize, verify};
use nom::multi::many0_count;
use sha1::{Digest, Sha1};
use std::borrow::Cow;
use std::io::Write;

const DIGITS: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const LINE_BYTES: usize = 52;
const NO_BLOB: &str = "0000000000000000000000000000000000000000";
/// Deflate cannot do better, so a larger claim is false and need not be allocated.
const BEST_RATIO: usize = 1032;

/// block = ("literal " | "delta ") size, lines of data, an empty line
pub(super) fn block(input: &[u8]) -> Parsed<'_, BinaryBlock<'_>> {
    let is_delta = alt((tag("literal ").map(|_| false), tag("delta ").map(|_| true)));
    let data = recognize(many0_count(verify(rest_of_line, BinaryBlock::is_data_line)));
    (is_delta, size, rest_of_line, data, opt(line_ending))
        .map(|(is_delta, inflated_size, _, data, _)| BinaryBlock {
            is_delta,
            inflated_size,
            data: Cow::Borrowed(data),
        })
        .parse(input)
}

pub(crate) fn no_data() -> Diagnostic {
    let problem = Diagnostic::new(
        Code::InvalidBinary,
        "the diff says that binary files differ, but does not hold them",
    );
    problem.help("make the diff with `git diff --binary`")
}

fn damaged(what: &str) -> Diagnostic {
    Diagnostic::new(
        Code::InvalidBinary,
        format!("the binary patch is damaged: {what}"),
    )
}

/// The new content. `budget` is how many bytes may still be inflated, and is reduced by what is used.
pub(crate) fn apply(
    binary: &Binary<'_>,
    old: &[u8],
    budget: &mut usize,
) -> Result<Vec<u8>, Box<Diagnostic>> {
    let block = binary.forward.as_ref().ok_or_else(no_data)?;
    if !has_id(old, &binary.old_id) {
        let problem = Diagnostic::new(
            Code::InvalidBinary,
            "the binary patch was made from other content than the file has",
        );
        return Err(problem
            .help("make the diff again from the file as it is now")
            .into());
    }
    spend(budget, block.inflated_size)?;
    let compressed = decode(&block.data).ok_or_else(|| damaged("a line is not base 85"))?;
    let wrong_size = || damaged("its data does not inflate to the stated size");
    if block.inflated_size / BEST_RATIO > compressed.len() {
        return Err(wrong_size().into());
    }
    let mut data = vec![0; block.inflated_size + 1];
    let (inflated, status) =
        zlib_rs::decompress_slice(&mut data, &compressed, zlib_rs::InflateConfig::default());
    if status != zlib_rs::ReturnCode::Ok || inflated.len() != block.inflated_size {
        return Err(wrong_size().into());
    }
    data.pop();
    let new = if block.is_delta {
        apply_delta(old, &data, budget)?
    } else {
        data
    };
    if has_id(&new, &binary.new_id) {
        Ok(new)
    } else {
        Err(damaged("the result does not have the stated id").into())
    }
}

fn spend(budget: &mut usize, bytes: usize) -> Result<(), Box<Diagnostic>> {
    let why =
        || format!("the binary patch inflates to {bytes} bytes, past the limit on binary data");
    *budget = budget
        .checked_sub(bytes)
        .ok_or_else(|| Diagnostic::new(Code::LimitExceeded, why()))?;
    Ok(())
}

fn blob_id(content: &[u8]) -> String {
    let digest = Sha1::new()
        .chain_update(format!("blob {}\0", content.len()))
        .chain_update(content)
        .finalize();
    crate::text::hex(&digest)
}

/// Whether a diff's `index` line names this very result. No model can work out such an id, so a program wrote it.
/// git names a checkout that has CRLF by its LF form.
pub(crate) fn proves_result(file: &crate::patch::FilePatch<'_>, result: &[u8]) -> bool {
    let Some((_, id)) = file.ids().filter(|(_, id)| id.len() >= 7) else {
        return false;
    };
    let has_id = |content: &[u8]| {
        let long = sha2::Sha256::new()
            .chain_update(format!("blob {}\0", content.len()))
            .chain_update(content);
        blob_id(content).starts_with(id) || crate::text::hex(&long.finalize()).starts_with(id)
    };
    has_id(result) || has_id(&result.replace("\r\n", "\n"))
}

/// The ids of an `index` line, abbreviated as git does.
pub(crate) fn short_ids(old: Option<&[u8]>, new: Option<&[u8]>) -> String {
    let [old, new] = [old, new].map(|content| content.map_or(NO_BLOB.into(), blob_id));
    format!("{}..{}", &old[..7], &new[..7])
}

/// An id may be absent or abbreviated. SHA-256 ids are not checked.
fn has_id(content: &[u8], id: &[u8]) -> bool {
    id.len() > NO_BLOB.len()
        || id.iter().all(|&digit| digit == b'0')
        || blob_id(content).as_bytes().starts_with(id)
}

fn decode(lines: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(lines.len());
    for (_, line) in lines_from(lines, 0) {
        let (&first, digits) = line.split_first()?;
        let length = usize::from(if first.is_ascii_uppercase() {
            first - b'A' + 1
        } else {
            first.checked_sub(b'a')? + 27
        });
        if digits.len() != length.div_ceil(4) * 5 {
            return None;
        }
        let end = bytes.len() + length;
        for group in digits.chunks(5) {
            let value = |sum: u32, digit: &u8| {
                sum.checked_mul(85)?
                    .checked_add(DIGITS.find_byte(*digit)? as u32)
            };
            bytes.extend(group.iter().try_fold(0, value)?.to_be_bytes());
        }
        bytes.truncate(end);
    }
    Some(bytes)
}

fn apply_delta<'a>(
    old: &'a [u8],
    mut delta: &'a [u8],
    budget: &mut usize,
) -> Result<Vec<u8>, Box<Diagnostic>> {
    let (old_size, new_size) = varint(&mut delta)
        .zip(varint(&mut delta))
        .ok_or_else(|| damaged("its delta has no sizes"))?;
    if old_size != old.len() {
        return Err(damaged("its delta is for a file of another size").into());
    }
    spend(budget, new_size)?;
    let mut new = Vec::new();
    while !delta.is_empty() {
        let piece =
            delta_piece(old, &mut delta).filter(|piece| new.len() + piece.len() <= new_size);
        new.extend_from_slice(piece.ok_or_else(|| damaged("its delta has a bad instruction"))?);
    }
    if new.len() == new_size {
        Ok(new)
    } else {
        Err(damaged("its delta ends early").into())
    }
}

fn varint(input: &mut &[u8]) -> Option<usize> {
    let length = input.iter().take(8).position(|byte| byte & 0x80 == 0)? + 1;
    let value = input
        .split_off(..length)?
        .iter()
        .rev()
        .fold(0, |sum: u64, byte| sum << 7 | u64::from(byte & 0x7F));
    usize::try_from(value).ok()
}

/// One instruction: literal bytes, or a copy from `old` whose flag bits say which offset and size bytes follow.
fn delta_piece<'a>(old: &'a [u8], delta: &mut &'a [u8]) -> Option<&'a [u8]> {
    let flags = *delta.split_off_first().filter(|flags| **flags != 0)?;
    if flags & 0x80 == 0 {
        return delta.split_off(..usize::from(flags));
    }
    let mut fields = [0; 8];
    for bit in (0..7).filter(|bit| flags >> bit & 1 == 1) {
        fields[bit] = *delta.split_off_first()?;
    }
    let fields = u64::from_le_bytes(fields);
    let (offset, size) = (fields as u32 as usize, (fields >> 32) as usize);
    old.get(offset..)?
        .get(..if size == 0 { 0x10000 } else { size })
}

/// A binary patch of two literals, so that it can be undone. `None` is a file that does not exist.
pub(crate) fn between(old: Option<&[u8]>, new: Option<&[u8]>) -> Binary<'static> {
    let id =
        |content: Option<&[u8]>| Cow::Owned(content.map_or(NO_BLOB.into(), blob_id).into_bytes());
    let [backward, forward] = [old, new].map(|content| Some(literal(content.unwrap_or_default())));
    Binary {
        forward,
        backward,
        old_id: id(old),
        new_id: id(new),
    }
}

pub(crate) fn literal(content: &[u8]) -> BinaryBlock<'static> {
    let mut buffer = vec![0; zlib_rs::compress_bound(content.len())];
    let (compressed, _) =
        zlib_rs::compress_slice(&mut buffer, content, zlib_rs::DeflateConfig::default());
    let mut data = Vec::new();
    for line in compressed.chunks(LINE_BYTES) {
        data.push(DIGITS[9 + line.len()]);
        for group in line.chunks(4) {
            let value = (0..4).fold(0, |sum, index| {
                sum << 8 | u32::from(*group.get(index).unwrap_or(&0))
            });
            data.extend(
                (0..5)
                    .rev()
                    .map(|power| DIGITS[(value / 85_u32.pow(power) % 85) as usize]),
            );
        }
        data.push(b'\n');
    }
    BinaryBlock {
        is_delta: false,
        inflated_size: content.len(),
        data: Cow::Owned(data),
    }
}

pub(super) fn write(out: &mut Vec<u8>, binary: &Binary<'_>) {
    out.extend_from_slice(b"GIT binary patch\n");
    for block in binary.forward.iter().chain(&binary.backward) {
        let _ = writeln!(
            out,
            "{} {}",
            if block.is_delta { "delta" } else { "literal" },
            block.inflated_size
        );
        for (_, line) in lines_from(&block.data, 0) {
            // A CR is no digit, but what is left of a line ending.
            out.extend(line.trim_end_with(|last| last == '\r'));
            out.push(b'\n');
        }
        out.push(b'\n');
    }
}
