//! Strings and bytes, across the boundary.

use js_sys::{JsString, TypeError, Uint8Array};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type TextEncoder;
    #[wasm_bindgen(constructor)]
    fn new() -> TextEncoder;
    #[wasm_bindgen(method, js_name = encodeInto)]
    fn encode_into(this: &TextEncoder, text: &JsString, bytes: &mut [u8]) -> Progress;

    type Progress;
    #[wasm_bindgen(method, getter)]
    fn read(this: &Progress) -> u32;
    #[wasm_bindgen(method, getter)]
    fn written(this: &Progress) -> usize;
}

thread_local! {
    static ENCODER: TextEncoder = TextEncoder::new();
}

/// A string as UTF-8, or a `Uint8Array` as it is.
pub fn bytes(text: &JsValue) -> Vec<u8> {
    match text.dyn_ref() {
        Some(string) => ENCODER.with(|encoder| encode(encoder, string)),
        None => text.unchecked_ref::<Uint8Array>().to_vec(),
    }
}

/// wasm-bindgen's own copy takes a character at a time, which costs more than applying the patch.
fn encode(encoder: &TextEncoder, text: &JsString) -> Vec<u8> {
    let length = text.length();
    let mut bytes = vec![0; length as usize];
    let first = encoder.encode_into(text, &mut bytes);
    let (read, written) = (first.read(), first.written());
    if read < length {
        // No UTF-16 unit takes more than three bytes.
        bytes.resize(written + 3 * (length - read) as usize, 0);
        let rest = encoder.encode_into(&text.slice(read, length), &mut bytes[written..]);
        bytes.truncate(written + rest.written());
    }
    bytes
}

pub fn as_str(bytes: &[u8]) -> Result<&str, JsValue> {
    simdutf8::basic::from_utf8(bytes).map_err(|_| TypeError::new("the text is not UTF-8").into())
}

/// A string, unless the bytes are not UTF-8.
pub fn string_or_bytes(bytes: &[u8]) -> JsValue {
    simdutf8::basic::from_utf8(bytes)
        .map_or_else(|_| Uint8Array::from(bytes).into(), JsValue::from_str)
}
