//! Joins the events of a stream into the response that they are parts of.

use crate::reply::raw::{self, Object, Read};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
enum Provider {
    Responses,
    Chat,
    Anthropic,
    Gemini,
    /// Messages that are marked `"delta": true`, and each hold a piece of one text.
    Pieces,
}

#[derive(Default)]
pub(super) struct Joiner {
    provider: Option<Provider>,
    /// The blocks, items or calls so far, by their index.
    parts: BTreeMap<u64, Value>,
    /// Chat Completions' text, for each choice.
    texts: BTreeMap<u64, String>,
    /// Chat Completions: where in `parts` the latest call with each index is.
    latest_calls: BTreeMap<u64, u64>,
    events: usize,
    stop_reason: Option<String>,
}

fn value(raw: Option<&RawValue>) -> Read<Value> {
    raw.map_or(Ok(Value::Null), |raw| {
        serde_json::from_str(raw.get()).map_err(|error| raw::unreadable(&error))
    })
}

fn extend(text: &mut Value, more: &Value) {
    match (&mut *text, more.as_str()) {
        (Value::String(text), Some(more)) => *text += more,
        (_, Some(more)) => *text = more.into(),
        (_, None) => {}
    }
}

fn object(part: Value) -> Value {
    if part.is_object() { part } else { json!({}) }
}

fn first_of<'j>(list: Option<&'j RawValue>) -> Read<(Object<'j>, usize)> {
    let (mut first, mut count) = (None, 0);
    if let Some(list) = list {
        raw::each(list, &mut |item| {
            (first, count) = (first.or(Some(item)), count + 1);
            Ok(())
        })?;
    }
    Ok((first.map_or(Ok(Object::default()), Object::of)?, count))
}

fn is_piece(event: &Object<'_>) -> bool {
    event.flag(&["delta"]) == Some(true)
        && matches!(&*event.word(&["role"]), "assistant" | "model" | "")
}

impl Joiner {
    /// Pieces of text have no last event. Whatever else comes ends them.
    pub fn is_ended_by(&self, event: &Object<'_>) -> bool {
        self.provider
            .is_some_and(|provider| (provider == Provider::Pieces) != is_piece(event))
    }
    /// Returns false if the object is no event.
    pub fn take(&mut self, event: &Object<'_>) -> Read<bool> {
        let kind = event.word(&["type"]);
        let (choice, choices) = first_of(event.any(&["choices", "candidates"]))?;
        let is_gemini_chunk = event.has("candidates")
            && choices == 1
            && (self.provider.is_some() || !choice.has("finishReason"));
        let index = |key| value(event.get(key)).map(|index| index.as_u64());
        let provider =
            if is_piece(event)
                && let Some(text) = event.any(&["content", "text"])
            {
                *self.texts.entry(0).or_default() += &raw::text(text)?;
                Provider::Pieces
            } else if kind.starts_with("response.") {
                self.responses(&kind, event, index("output_index")?)?;
                Provider::Responses
            } else if kind.starts_with("content_block_")
                || matches!(&*kind, "message_start" | "message_delta" | "ping")
            {
                self.anthropic(event, index("index")?.unwrap_or(0))?;
                Provider::Anthropic
            } else if choice.has("delta") && !choice.has("message") {
                self.chat(&choice, choices)?;
                Provider::Chat
            } else if is_gemini_chunk {
                let parts = value(choice.inner("content")?.get("parts"))?;
                parts.as_array().into_iter().flatten().for_each(|part| {
                    drop(self.parts.insert(self.parts.len() as u64, part.clone()))
                });
                self.stop_reason = choice.get("finishReason").and_then(raw::string);
                Provider::Gemini
            } else {
                return Ok(false);
            };
        (self.provider, self.events) = (Some(provider), self.events + 1);
        Ok(true)
    }

    fn responses(&mut self, kind: &str, event: &Object<'_>, index: Option<u64>) -> Read {
        let mut item = object(value(event.get("item"))?);
        let known = || {
            self.parts
                .iter()
                .next_back()
                .filter(|(_, last)| !item["id"].is_null() && last["id"] == item["id"])
                .map(|(index, _)| *index)
        };
        let index = index.or_else(known).unwrap_or(self.parts.len() as u64);
        match kind {
            "response.output_item.added" => {
                item["status"] = "in_progress".into();
                self.parts.insert(index, item);
            }
            "response.output_item.done" => drop(self.parts.insert(index, item)),
            // From now on, only a last event shows that no call is missing.
            "response.created" => self.texts = [(0, String::new())].into(),
            "response.completed" | "response.incomplete" | "response.failed" => {
                let output = value(event.inner("response")?.get("output"))?;
                if let Some(items) = output.as_array().filter(|items| !items.is_empty()) {
                    self.parts = (0..).zip(items.iter().cloned()).collect();
                }
                self.stop_reason = Some(kind["response.".len()..].into());
            }
            _ => {}
        }
        Ok(())
    }

    fn anthropic(&mut self, event: &Object<'_>, index: u64) -> Read {
        let delta = value(event.get("delta"))?;
        if let Some(block) = event.get("content_block") {
            self.parts.insert(index, object(value(Some(block))?));
        } else if let Some(block) = self.parts.get_mut(&index) {
            for (key, more) in [("text", &delta["text"]), ("input", &delta["partial_json"])] {
                if more.as_str().is_some_and(|more| !more.is_empty()) {
                    extend(&mut block[key], more);
                }
            }
        }
        self.stop_reason = delta["stop_reason"].as_str().map(String::from);
        Ok(())
    }

    fn chat(&mut self, choice: &Object<'_>, choices: usize) -> Read {
        let (delta, index) = (
            value(choice.get("delta"))?,
            value(choice.get("index"))?.as_u64().unwrap_or(0),
        );
        *self.texts.entry(index).or_default() += delta["content"].as_str().unwrap_or_default();
        self.texts
            .extend((choices > 1).then(|| (u64::MAX, String::new())));
        for part in delta["tool_calls"].as_array().into_iter().flatten() {
            let next = self.parts.len() as u64;
            let latest = self
                .latest_calls
                .entry(part["index"].as_u64().unwrap_or(0))
                .or_insert(next);
            // Some servers give every call the index 0, and tell them apart by their ids.
            let has_id = part["id"].as_str().is_some_and(|id| !id.is_empty());
            if has_id
                && part["function"]["name"].is_string()
                && self
                    .parts
                    .get(latest)
                    .is_some_and(|call| call["id"] != part["id"])
            {
                *latest = next;
            }
            let call = self
                .parts
                .entry(*latest)
                .or_insert_with(|| json!({"id": part["id"], "function": {}}));
            for key in ["name", "arguments"] {
                extend(&mut call["function"][key], &part["function"][key]);
            }
        }
        self.stop_reason = choice.get("finish_reason").and_then(raw::string);
        Ok(())
    }

    pub fn is_whole(&self) -> bool {
        self.stop_reason.is_some()
    }

    /// The response so far. One that never said why it stopped was cut off.
    pub fn finish(&mut self) -> Option<Box<RawValue>> {
        let Joiner {
            provider,
            parts,
            texts,
            events,
            stop_reason,
            ..
        } = std::mem::take(self);
        let (provider, mut parts) = (provider?, Value::from_iter(parts.into_values()));
        // Single events and responses are passed on by themselves, with no word on how they ended.
        let is_excerpt = (provider == Provider::Responses && texts.is_empty())
            || (provider == Provider::Gemini && events == 1);
        if stop_reason.is_none()
            && !is_excerpt
            && let Some(Value::Object(last)) =
                parts.as_array_mut().and_then(|parts| parts.last_mut())
        {
            last.remove("status");
        }
        let reason = stop_reason.unwrap_or(if is_excerpt { "" } else { "incomplete" }.into());
        let choice = |text| json!({"finish_reason": reason, "message": {"role": "assistant", "content": text, "tool_calls": parts}});
        let whole = match provider {
            Provider::Responses => json!({"status": reason, "output": parts}),
            Provider::Chat => {
                json!({"choices": Value::from_iter(texts.into_values().take(2).map(choice))})
            }
            Provider::Anthropic => {
                json!({"role": "assistant", "content": parts, "stop_reason": reason})
            }
            Provider::Pieces => json!({"role": "assistant", "content": texts.get(&0)}),
            Provider::Gemini => {
                json!({"content": {"role": "model", "parts": parts}, "finishReason": reason})
            }
        };
        to_raw_value(&whole).ok()
    }
}

/// Gemini may cut one text into several parts anywhere.
pub(super) fn joined_parts(parts: &RawValue) -> Read<Box<RawValue>> {
    let (mut json, mut text) = (Vec::new(), String::new());
    let flush = |json: &mut Vec<String>, text: &mut String| {
        json.extend((!text.is_empty()).then(|| Value::from(std::mem::take(text)).to_string()))
    };
    raw::each(parts, &mut |part| {
        let fields = Object::of(part)?;
        match fields
            .get("text")
            .filter(|_| !fields.has("type") && fields.flag(&["thought"]) != Some(true))
        {
            Some(more) => text += &raw::text(more)?,
            None => {
                flush(&mut json, &mut text);
                json.push(part.get().into());
            }
        }
        Ok(())
    })?;
    flush(&mut json, &mut text);
    RawValue::from_string(format!("[{}]", json.join(","))).map_err(|error| raw::unreadable(&error))
}
