//! Patches inside JSON: operations, tool calls and shell calls. Nothing is ever run.

use super::{Found, detect};
use crate::diagnostic::{Code, Diagnostic};
use crate::ops::Op;
use crate::text::{lines_from, shown};
use crate::{path, wrapper};
use serde_json::{Map, Value};

/// The keys under which tool calls, responses and Codex's logs nest what they carry.
const CARRIERS: &[&str] = &[
    "operation",
    "operations",
    "input",
    "arguments",
    "patch",
    "diff",
    "command",
    "commands",
    "cmd",
    "action",
    "function",
    "tool_calls",
    "output",
    "payload",
    "item",
    "choices",
    "message",
    "content",
    "text",
];

pub(crate) enum Piece {
    Op(Op),
    Text {
        text: String,
        /// What its paths are relative to.
        folder: Vec<u8>,
        /// Whether a shell, and not the applier, would have been given the text.
        is_script: bool,
    },
}

/// A tool call that awaits an answer.
pub(crate) struct Call {
    pub kind: String,
    pub id: String,
}

#[derive(Default)]
pub(crate) struct Carried {
    pub pieces: Vec<Piece>,
    pub calls: Vec<Call>,
}

pub(crate) fn looks_like_json(text: &[u8]) -> bool {
    match text.trim_ascii_start() {
        [b'{', rest @ ..] => matches!(rest.trim_ascii_start().first(), None | Some(b'"' | b'}')),
        [b'[', rest @ ..] => matches!(rest.trim_ascii_start().first(), None | Some(b'"' | b'{' | b']' | b'[')),
        text => text.starts_with(b"\"*** Begin Patch"),
    }
}

/// The contents of every Markdown fence that holds JSON, or else the JSON that ends the text.
pub(crate) fn embedded_json(text: &[u8]) -> Option<Vec<u8>> {
    let (mut found, mut open) = (Vec::new(), None);
    for (at, line) in lines_from(text, 0).filter(|(_, line)| wrapper::fence(line.trim_ascii()).is_some()) {
        match open.take() {
            Some(start) if looks_like_json(&text[start..at]) => found.extend_from_slice(&text[start..at]),
            Some(_) => {}
            None => open = Some(at + line.len()),
        }
    }
    let unfenced = || {
        lines_from(text, 0)
            .find(|(at, line)| matches!(line.first(), Some(b'{' | b'[')) && looks_like_json(&text[*at..]))
    };
    if found.is_empty() { unfenced().map(|(at, _)| text[at..].to_vec()) } else { Some(found) }
}

fn is_too_deep(json: &[u8], limit: usize) -> bool {
    let (mut depth, mut at) = (0_usize, 0);
    while let Some(byte) = json.get(at) {
        at += 1;
        match byte {
            b'[' | b'{' if depth == limit => return true,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'"' => {
                while let Some(stop) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
                    let is_escape = json[at + stop] == b'\\';
                    at += stop + 1 + usize::from(is_escape);
                    if !is_escape {
                        break;
                    }
                }
            }
            _ => {}
        }
    }
    false
}

/// Reads one JSON value, or several in a row.
pub(crate) fn read(json: &[u8], depth: usize) -> Result<Carried, Box<Diagnostic>> {
    let mut carried = Carried::default();
    carried.json(json, b"", depth)?;
    Ok(carried)
}

/// The patch in a command such as `apply_patch '*** Begin Patch …'`, unquoted.
pub(crate) fn quoted_argument(script: &[u8]) -> Option<Piece> {
    let first_line = lines_from(script.trim_ascii_start(), 0).next()?.1;
    memchr::memmem::find(first_line, b"apply_patch ").or(memchr::memmem::find(first_line, b"applypatch "))?;
    let words = shlex::split(std::str::from_utf8(script).ok()?)?;
    let (folder, words) = match &words[..] {
        [cd, folder, and, rest @ ..] if cd == "cd" && and == "&&" => (folder.as_bytes(), rest),
        words => (&b""[..], words),
    };
    match words {
        [name, patch] if is_applier(name) => {
            Some(Piece::Text { text: patch.clone(), folder: folder.into(), is_script: false })
        }
        _ => None,
    }
}

fn is_applier(name: &str) -> bool {
    name == "apply_patch" || name == "applypatch"
}

impl Carried {
    fn json(&mut self, json: &[u8], folder: &[u8], depth: usize) -> Result<(), Box<Diagnostic>> {
        if is_too_deep(json, depth) {
            return Err(Diagnostic::new(Code::LimitExceeded, "the JSON is nested past the limit").into());
        }
        for value in serde_json::Deserializer::from_slice(json).into_iter::<Value>() {
            let value = value.map_err(|error| {
                let code = if error.is_eof() { Code::Truncated } else { Code::InvalidJson };
                let problem = Diagnostic::new(code, format!("the JSON cannot be read: {error}"));
                Diagnostic { line: error.line().max(1), column: error.column().max(1), ..problem }
            })?;
            self.value(value, "", folder, depth)?;
        }
        Ok(())
    }

    fn value(&mut self, value: Value, key: &str, folder: &[u8], depth: usize) -> Result<(), Box<Diagnostic>> {
        match value {
            Value::Object(object) => self.object(object, key, folder, depth)?,
            Value::Array(mut words) if key != "commands" && words.len() > 1 && words.iter().all(Value::is_string) => {
                let is_script = !words[0].as_str().is_some_and(is_applier);
                self.text(words.pop().and_then(into_string).unwrap_or_default(), folder, is_script);
            }
            Value::Array(items) => items.into_iter().try_for_each(|item| self.value(item, key, folder, depth))?,
            Value::String(_) if key == "output" => {}
            Value::String(text) if matches!(key, "arguments" | "input") && looks_like_json(text.as_bytes()) => {
                self.json(text.as_bytes(), folder, depth.saturating_sub(1))?;
            }
            Value::String(text) => {
                self.text(text, folder, !matches!(key, "" | "input" | "patch" | "diff" | "arguments"))
            }
            _ => {}
        }
        Ok(())
    }

    fn object(
        &mut self,
        mut object: Map<String, Value>,
        key: &str,
        folder: &[u8],
        depth: usize,
    ) -> Result<(), Box<Diagnostic>> {
        let string = |key: &str| object.get(key).and_then(Value::as_str);
        let kind = string("type").unwrap_or_default();
        if kind.ends_with("_output") || matches!(string("role"), Some("user" | "system" | "developer" | "tool")) {
            return Ok(());
        }
        if kind.ends_with("_file")
            || key.starts_with("operation")
            || (string("path").is_some() && string("diff").is_some())
        {
            let op = serde_json::from_value(Value::Object(object)).map_err(|error| {
                // The error quotes an unknown `type` as it stands.
                let why = shown(error.to_string().as_bytes());
                Diagnostic::new(Code::InvalidJson, format!("the operation cannot be read: {why}"))
            });
            self.pieces.push(Piece::Op(op?));
            return Ok(());
        }
        let call = string("call_id").map(|id| Call { kind: kind.into(), id: id.into() });
        let inner = ["workdir", "working_directory"].into_iter().find_map(string).filter(|inner| !inner.is_empty());
        let folder = inner.map_or(folder.to_vec(), |inner| path::join(folder, inner.as_bytes()));
        let pieces_before = self.pieces.len();
        let result = CARRIERS
            .iter()
            .try_for_each(|key| object.remove(*key).map_or(Ok(()), |value| self.value(value, key, &folder, depth)));
        // A call to the patch tool is answered even when it holds no patch.
        let is_patch_call = call.as_ref().is_some_and(|call| call.kind == "apply_patch_call")
            || object.get("name").and_then(Value::as_str).is_some_and(is_applier);
        self.calls.extend(call.filter(|_| is_patch_call || self.pieces.len() > pieces_before));
        result
    }

    fn text(&mut self, text: String, folder: &[u8], is_script: bool) {
        if let Some(Piece::Text { text, folder: inner, .. }) = quoted_argument(text.as_bytes()).filter(|_| is_script) {
            let folder = if inner.is_empty() { folder.to_vec() } else { path::join(folder, &inner) };
            self.pieces.push(Piece::Text { text, folder, is_script: false });
        } else if detect(text.as_bytes(), 0) != Found::Nothing {
            self.pieces.push(Piece::Text { text, folder: folder.to_vec(), is_script });
        }
    }
}

/// The calls in `json`, even if one of them is malformed.
pub(crate) fn awaiting(json: &[u8], depth: usize) -> Vec<Call> {
    let mut carried = Carried::default();
    let _ = carried.json(json, b"", depth);
    carried.calls
}

fn into_string(value: Value) -> Option<String> {
    if let Value::String(text) = value { Some(text) } else { None }
}
