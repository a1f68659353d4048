//! Safe display of users' bytes.

use bstr::ByteSlice;
use std::borrow::Cow;
use std::fmt::Write;

/// Characters that show nothing, or that reorder the text around them.
pub(crate) fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{AD}' | '\u{61C}' | '\u{180E}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{2069}'
        | '\u{3164}' | '\u{FEFF}' | '\u{E0000}'..='\u{E007F}')
}

/// Text that is safe on a terminal: control characters (bar the tab) and stray bytes become escapes.
pub(crate) fn printable(bytes: &[u8]) -> Cow<'_, str> {
    let is_hidden =
        |character: char| character != '\t' && (character.is_control() || is_invisible(character));
    if let Some(text) = bytes.to_str().ok().filter(|text| !text.contains(is_hidden)) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if is_hidden(character) {
                shown.extend(character.escape_default())
            } else {
                shown.push(character)
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(shown, "\\x{byte:02X}");
        }
    }
    Cow::Owned(shown)
}

const SHOWN_BYTES: usize = 240;

/// As [`printable`], cut to a length that suits a message.
pub(crate) fn shown(bytes: &[u8]) -> String {
    shown_from(bytes, 0)
}

/// As [`shown`], but a long line is cut so that the byte at `focus` stays in view.
pub(crate) fn shown_from(bytes: &[u8], focus: usize) -> String {
    let boundary = |at: usize| {
        (at..at + 3)
            .find(|&at| bytes.get(at).is_none_or(|byte| byte & 0xC0 != 0x80))
            .unwrap_or(at)
    };
    let start = if focus < SHOWN_BYTES - 40 {
        0
    } else {
        boundary(focus - 80).min(bytes.len())
    };
    let end = boundary(start + SHOWN_BYTES).min(bytes.len());
    let cut = |is_cut: bool| if is_cut { "…" } else { "" };
    format!(
        "{}{}{}",
        cut(start > 0),
        printable(&bytes[start..end]),
        cut(end < bytes.len())
    )
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

/// `1 line`, `2 lines`.
pub(crate) fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_and_stray_bytes_are_escaped() {
        assert_eq!(printable(b"a\x1b[2J\xFF\tb\r"), "a\\u{1b}[2J\\xFF\tb\\r");
        assert_eq!(printable("x\u{202E}é".as_bytes()), "x\\u{202e}é");
    }

    #[test]
    fn a_long_line_is_cut_around_the_focus() {
        let line = format!("{}HERE{}", "é".repeat(500), "b".repeat(1000));
        let shown = shown_from(line.as_bytes(), 1000);
        assert!(
            shown.starts_with("…é") && shown.contains("HERE") && shown.ends_with("b…"),
            "{shown}"
        );
    }
}
