//! Keeps a parser from exhausting the stack or the memory. A file past these limits is not judged.

use crate::outline::Outline;
use crate::text::decode::same_length_text;
use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A larger file is generated.
const MOST_CODE_BYTES: usize = 2 << 20;
const MOST_DATA_BYTES: usize = 4 << 20;
const DEEPEST: usize = 4000;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Word,
    Space,
    /// What opens or closes a level.
    Structure,
    Mark,
}

/// By byte.
static CLASSES: [Class; 256] = {
    let (mut classes, mut byte) = ([Class::Word; 256], 0_u8);
    while byte.is_ascii() {
        classes[byte as usize] = match byte {
            b'(' | b'[' | b'{' | b')' | b']' | b'}' | b',' | b';' | b'\n' => Class::Structure,
            _ if byte.is_ascii_alphanumeric() || byte == b'_' => Class::Word,
            _ if byte.is_ascii_whitespace() => Class::Space,
            _ => Class::Mark,
        };
        byte += 1;
    }
    classes
};

/// A generous estimate of how deep a parser would go. Each open bracket is a level, and so is each word or mark since
/// the last comma or statement, because `- - - 1` and `a = b = c` nest too.
fn is_too_deep(text: &[u8]) -> bool {
    let (mut open, mut depth, mut last, mut was_word) = (Vec::new(), 0, b'\n', false);
    for &byte in text {
        let class = CLASSES[usize::from(byte)];
        if class == Class::Structure {
            if depth > DEEPEST {
                return true;
            }
            let ends_line =
                || last.is_ascii_alphanumeric() || b")]}\"'`>/.".contains(&last) || last >= 0x80;
            match byte {
                b'(' | b'[' | b'{' => {
                    depth += 1;
                    open.push(depth);
                }
                b')' | b']' | b'}' => depth = open.pop().unwrap_or(0),
                b'\n' if !ends_line() => {}
                _ => depth = open.last().copied().unwrap_or(0),
            }
        }
        // Words, marks and spaces come in no order that a processor can predict, so these take no branch.
        let is_word = class == Class::Word;
        depth += usize::from((class == Class::Mark) | (is_word & !was_word));
        last = select_unpredictable((class == Class::Space) | (byte == b'\n'), last, byte);
        was_word = is_word;
    }
    depth > DEEPEST
}

/// After `a<`, TypeScript's parser tries type arguments and then a comparison. So each level of `a<(b = a<(b = 1))`
/// doubles its time.
pub(super) fn has_nested_guesses(text: &str) -> bool {
    const MOST_GUESSES: usize = 6;
    // For each open bracket, how many `<` were open outside it.
    let (mut open, mut angles, mut guesses) = (Vec::new(), 0_usize, 0);
    let is_telling =
        |&byte: &u8| (CLASSES[usize::from(byte)] == Class::Structure) | matches!(byte, b'<' | b'>');
    let has_enough_angles = memchr::memchr_iter(b'<', text.as_bytes())
        .nth(MOST_GUESSES)
        .is_some();
    has_enough_angles
        && text.bytes().filter(is_telling).any(|byte| {
            match byte {
                b'<' => angles += 1,
                b'>' => angles = angles.saturating_sub(1),
                b';' => angles = 0,
                b'(' | b'[' | b'{' => {
                    guesses += usize::from(angles > 0);
                    open.push(std::mem::take(&mut angles));
                }
                b')' | b']' | b'}' => {
                    angles = open.pop().unwrap_or(0);
                    guesses -= usize::from(angles > 0);
                }
                _ => {}
            }
            guesses > MOST_GUESSES
        })
}

pub(in crate::outline) fn within_bounds(
    content: &[u8],
    is_code: bool,
    parse: fn(&str) -> Option<Outline>,
) -> Option<Outline> {
    const STACK_PER_LEVEL: usize = 8 << 10;
    /// Brackets in strings can fool the estimate, so the stack also grows with the text. It is only reserved.
    const STACK_PER_BYTE: usize = 1 << 10;
    let limit = if is_code {
        MOST_CODE_BYTES
    } else {
        MOST_DATA_BYTES
    };
    if content.len() > limit || (is_code && content.len() > DEEPEST && is_too_deep(content)) {
        return None;
    }
    let text = simdutf8::basic::from_utf8(content).map_or_else(
        |_| Cow::Owned(same_length_text(content.into())),
        Cow::Borrowed,
    );
    // The parsers of data limit their own depth.
    let growth = STACK_PER_LEVEL * text.len().min(DEEPEST) + STACK_PER_BYTE * text.len();
    let stack = (2 << 20) + if is_code { growth } else { 0 };
    catch_unwind(AssertUnwindSafe(|| {
        stacker::maybe_grow(stack, stack, || parse(&text))
    }))
    .ok()?
}
