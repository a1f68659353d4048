//! Undoes what editors and terminals do to text: UTF-16 and colours.

/// The byte order of UTF-16 text, with a BOM or beginning with ASCII. True is big-endian.
pub(crate) fn utf16_order(bytes: &[u8]) -> Option<bool> {
    match bytes {
        [0xFF, 0xFE, ..] | [1..=127, 0, 1..=127, 0, 1..=127, 0, ..] => Some(false),
        [0xFE, 0xFF, ..] | [0, 1..=127, 0, 1..=127, 0, 1..=127, ..] => Some(true),
        _ => is_utf32(bytes).then_some(false),
    }
}

/// Such text passes for UTF-16 until it is decoded, and is then refused by name.
pub(crate) fn is_utf32(bytes: &[u8]) -> bool {
    matches!(bytes, [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..])
}

/// `Ok(None)` if the text is not UTF-16.
pub(crate) fn from_utf16(bytes: &[u8]) -> Result<Option<Vec<u8>>, &'static str> {
    let Some(is_big_endian) = utf16_order(bytes) else {
        return Ok(None);
    };
    if is_utf32(bytes) {
        return Err("the text is UTF-32; save it as UTF-8");
    }
    let (pairs, odd_byte) = bytes.as_chunks();
    let units = pairs.iter().map(|&pair| {
        if is_big_endian {
            u16::from_be_bytes(pair)
        } else {
            u16::from_le_bytes(pair)
        }
    });
    match char::decode_utf16(units).collect::<Result<String, _>>() {
        Ok(text) if odd_byte.is_empty() => Ok(Some(text.trim_start_matches('\u{FEFF}').into())),
        _ => Err("the text looks like UTF-16, but is damaged or cut off; save it as UTF-8"),
    }
}

/// `text` without the escapes that set colours or clear the rest of a line.
pub(crate) fn without_colours(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    let mut copied = 0;
    for at in memchr::memmem::find_iter(text, b"\x1b[") {
        let digits = text[at + 2..]
            .iter()
            .take_while(|byte| matches!(byte, b'0'..=b'9' | b';' | b':'))
            .count();
        if matches!(text.get(at + 2 + digits), Some(b'm' | b'K')) {
            out.extend_from_slice(&text[copied..at]);
            copied = at + 3 + digits;
        }
    }
    out.extend_from_slice(&text[copied..]);
    out
}

/// pest reads `str`. Stray bytes become `?`, which keeps every offset; the tree takes its text from the source.
pub(crate) fn same_length_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        let mut text = String::with_capacity(error.as_bytes().len());
        for chunk in error.as_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        text
    })
}
