//! The JSON of providers and of session logs, read by its known shapes into a transcript.
//!
//! Values stay unparsed until a shape asks for them, so memory does not grow with what is of no interest.

mod shapes;

use super::Settings;
use super::call::{Arguments, ToolCall};
use super::transcript::{Said, Transcript};
use crate::patch::{Patch, Stored};
use crate::report::{Code, Diagnostic};
use crate::text::shown;
use bstr::ByteSlice;
use serde::Deserialize;
use serde::de::{self, Deserializer as _, IgnoredAny};
use serde_json::Deserializer;
use serde_json::value::RawValue;
use shapes::node;

type Read<T = ()> = Result<T, Box<Diagnostic>>;

pub(super) fn string(raw: &RawValue) -> Option<String> {
    serde_json::from_str(raw.get()).ok()
}

pub(super) fn unreadable(error: &serde_json::Error) -> Box<Diagnostic> {
    let code = if error.is_eof() {
        Code::Truncated
    } else {
        Code::InvalidJson
    };
    let problem = Diagnostic::new(
        code,
        format!(
            "the JSON cannot be read: {}",
            shown(error.to_string().as_bytes())
        ),
    );
    Diagnostic {
        line: error.line().max(1),
        column: error.column().max(1),
        ..problem
    }
    .into()
}

pub(super) fn looks_like_json(text: &[u8]) -> bool {
    match text.trim_ascii_start() {
        [b'{', rest @ ..] => matches!(rest.trim_ascii_start().first(), None | Some(b'"' | b'}')),
        [b'[', rest @ ..] => matches!(
            rest.trim_ascii_start().first(),
            None | Some(b'"' | b'{' | b']' | b'[')
        ),
        text => text.starts_with(b"\"*** Begin Patch"),
    }
}

/// Calls `visit` on each item of a list, or else on the value itself, without holding the list.
pub(super) fn each<'j>(raw: &'j RawValue, visit: &mut dyn FnMut(&'j RawValue)) {
    struct Items<'v, 'j>(&'v mut dyn FnMut(&'j RawValue));

    impl<'j> de::Visitor<'j> for Items<'_, 'j> {
        type Value = ();

        fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            out.write_str("a list")
        }

        fn visit_seq<S: de::SeqAccess<'j>>(self, mut items: S) -> Result<(), S::Error> {
            while let Some(item) = items.next_element()? {
                self.0(item);
            }
            Ok(())
        }
    }

    if raw.get().starts_with('[') {
        // A raw value is well formed, so this cannot fail.
        let _ = Deserializer::from_str(raw.get()).deserialize_seq(Items(visit));
    } else {
        visit(raw);
    }
}

fn check_depth(json: &[u8], limit: usize) -> Read {
    let (mut depth, mut at) = (0_usize, 0);
    while let Some(byte) = json.get(at) {
        at += 1;
        match byte {
            b'[' | b'{' if depth == limit => {
                return Err(too_deep());
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'"' => at = string_end(json, at),
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn too_deep() -> Box<Diagnostic> {
    Diagnostic::new(Code::LimitExceeded, "the JSON is nested past the limit").into()
}

fn string_end(json: &[u8], mut at: usize) -> usize {
    while let Some(stop) = json
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        if json[at + stop] == b'"' {
            return at + stop + 1;
        }
        at += stop + 2;
    }
    json.len()
}

/// The patch that `convert --to json` wrote, if that is what `json` is.
pub(super) fn stored_patch(json: &[u8], settings: &Settings<'_>) -> Option<Read<Patch<'static>>> {
    #[derive(Deserialize)]
    struct Marks {
        #[serde(rename = "files")]
        _files: Vec<FileMarks>,
    }
    #[derive(Deserialize)]
    struct FileMarks {
        #[serde(rename = "op")]
        _op: IgnoredAny,
    }

    let is_object = json.trim_ascii_start().starts_with(b"{");
    let is_stored = is_object
        && json.contains_str("\"files\"")
        && serde_json::from_slice::<Marks>(json).is_ok();
    is_stored.then(|| {
        let stored: Stored = serde_json::from_slice(json).map_err(|error| unreadable(&error))?;
        let invalid = |why| {
            Diagnostic::new(
                Code::InvalidJson,
                format!("the stored patch cannot be read: {why}"),
            )
        };
        stored
            .into_patch(settings.dialect)
            .map_err(|why| invalid(why).into())
    })
}

/// Reads one JSON value, or several in a row as a log has them.
pub(super) fn read(json: &[u8], transcript: &mut Transcript<'_>) -> Read {
    check_depth(json, transcript.settings.limits.json_depth)?;
    shapes::walk(json, transcript)
}

/// As [`read`], for JSON that stands in prose.
pub(super) fn read_embedded(json: &[u8], transcript: &mut Transcript<'_>) -> Read {
    let settings = transcript.settings.nested()?;
    let mut inner = Transcript::new(&settings);
    read(json, &mut inner)?;
    for said in inner.since(0) {
        transcript.push(std::mem::replace(said, Said::Text(Vec::new())));
    }
    Ok(())
}

/// Whether the value is a command's words, such as `["apply_patch", "…"]`.
fn is_argument_list(value: &RawValue) -> bool {
    let first = value
        .get()
        .strip_prefix('[')
        .map(str::trim_start)
        .filter(|items| items.starts_with('"'));
    first.is_some_and(|items| !items[..string_end(items.as_bytes(), 1)].contains("\\n"))
}

/// How many bytes the value at the start of `text` takes: all of them, if it is broken.
pub(super) fn value_length(text: &[u8]) -> usize {
    let mut values = Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) => values.byte_offset(),
        _ => text.find("</tool_call>").unwrap_or(text.len()),
    }
}

/// The calls in the JSON under a tag such as `<tool_call>`, and its length.
pub(super) fn tagged_calls(text: &[u8]) -> (Vec<ToolCall>, usize) {
    let json = &text[..value_length(text)];
    let mut calls = Vec::new();
    match serde_json::from_slice(json) {
        Ok(value) => each(value, &mut |item| {
            calls.extend(node(item).map(|node| node.call(None, &node)))
        }),
        Err(error) => {
            // The name comes first, and decides whether the fault matters.
            let name = json
                .split_once_str("\"name\"")
                .and_then(|(_, rest)| rest.split_str("\"").nth(1));
            calls.push(ToolCall::named(
                name.unwrap_or(b"apply_patch"),
                Arguments::Unreadable(unreadable(&error)),
            ));
        }
    }
    (calls, json.len())
}

/// The id of the call in one line of a log, if the line holds an edit. `Some(None)` if that has no id.
#[cfg(feature = "cli")]
pub(crate) fn logged_call(
    line: &[u8],
    settings: &Settings<'_>,
) -> Option<Option<serde_json::Value>> {
    let patch = super::read(line, settings);
    let id = patch.calls.first().map(|call| call.sender.id.clone());
    let is_edit = id.is_some()
        || patch.format.is_some()
        || patch
            .diagnostics
            .iter()
            .any(|problem| problem.code != Code::NoPatch);
    is_edit.then_some(id.filter(|id| !id.is_null()))
}
