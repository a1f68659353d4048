//! The tags and tokens of open models: reasoning, chat templates, Harmony, and tool calls written as text.

use super::call::{Arguments, Field, ToolCall};
use super::json;
use crate::text::{is_blank, line_at, starts_with_any};
use bstr::ByteSlice;
use std::ops::Range;

const OPEN_REASONING: &[&str] = &[
    "<think>",
    "<thinking>",
    "<seed:think>",
    "<reasoning>",
    "<thought>",
    "[THINK]",
];
const CLOSE_REASONING: &[&str] = &[
    "</think>",
    "</thinking>",
    "</seed:think>",
    "</reasoning>",
    "</thought>",
    "[/THINK]",
];
const END_TOKENS: &[&str] = &[
    "<|im_end|>",
    "<|endoftext|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|end_of_text|>",
    "<|end|>",
    "<|return|>",
    "<|call|>",
    "<end_of_turn>",
    "<｜end▁of▁sentence｜>",
];
const SPEAKERS: &[&str] = &["<|im_start|>", "<|start_header_id|>", "<start_of_turn>"];
const HARMONY: &[&str] = &["<|start|>", "<|channel|>"];
const CALLS: &[&str] = &["<tool_call>", "<function=", "<invoke name=", "[TOOL_CALLS]"];
/// Cline and Roo write a call as a tag of the tool's name, with a tag for each field.
const TOOL_TAGS: &[&str] = &[
    "<replace_in_file>",
    "<apply_diff>",
    "<write_to_file>",
    "<insert_content>",
    "<search_and_replace>",
];
const FIELD_TAGS: &[&str] = &[
    "<path>",
    "<diff>",
    "<content>",
    "<args>",
    "<line>",
    "<line_count>",
    "<search>",
    "<replace>",
    "<task_progress>",
];
const OUTPUTS: &[&str] = &["<tool_response>", "<tool_result>", "<function_results>"];
/// No marker with its role, channel and recipient is longer.
const LONGEST_HEADER: usize = 300;

pub(super) enum Tag {
    OpenReasoning,
    CloseReasoning,
    EndToken,
    Speaker {
        is_model: bool,
        is_tool: bool,
        is_reasoning: bool,
    },
    Call,
    /// A Harmony message to a tool.
    AddressedCall,
    Output,
}

fn length_of(text: &[u8], tags: &[&str]) -> Option<usize> {
    tags.iter()
        .find(|tag| text.starts_with(tag.as_bytes()))
        .map(|tag| tag.len())
}

#[inline]
pub(super) fn ends_in_token(text: &[u8]) -> bool {
    text.ends_with(b">")
        && END_TOKENS
            .iter()
            .any(|token| text.ends_with(token.as_bytes()))
}

/// The first tag in the line of prose at `at`. One that is quoted in backticks does not count.
pub(super) fn find(text: &[u8], at: usize) -> Option<(Range<usize>, Tag)> {
    // Stopping at each newline or bracket keeps a long line of many tags linear.
    let candidates = memchr::memchr3_iter(b'<', b'[', b'\n', &text[at..]).map(|offset| at + offset);
    let mut candidates = candidates.take_while(|&start| text[start] != b'\n');
    candidates.find_map(|start| {
        let before = &text[at..start];
        let is_quoted = before.ends_with(b"`") && !before.ends_with(b"```");
        let (length, tag) = tag_at(&text[start..], is_blank(before))?;
        (!is_quoted).then_some((start..start + length, tag))
    })
}

/// A token at the end of a patch's line. It is content unless it ends the text or, in a chat template, the message.
pub(super) fn token_after_content(
    text: &[u8],
    at: usize,
    is_templated: bool,
) -> Option<(Range<usize>, Tag)> {
    let line = line_at(text, at).0;
    if !is_templated && at + line.len() < text.len() {
        return None;
    }
    memchr::memchr_iter(b'<', line)
        .map(|offset| at + offset)
        .find_map(|start| {
            let end = start + length_of(&text[start..], END_TOKENS)?;
            let is_last = end == text.len() || (is_templated && ends_message(&text[end..]));
            is_last.then_some((start..end, Tag::EndToken))
        })
}

fn ends_message(after_token: &[u8]) -> bool {
    let next = after_token.trim_ascii_start();
    next.is_empty()
        || starts_with_any(next, SPEAKERS)
        || starts_with_any(next, HARMONY)
        || starts_with_any(next, END_TOKENS)
}

fn tag_at(text: &[u8], begins_line: bool) -> Option<(usize, Tag)> {
    let simple = |tags, tag| length_of(text, tags).map(|length| (length, tag));
    if starts_with_any(text, HARMONY) {
        let header = harmony_header(text)?;
        let is_model =
            text.starts_with(b"<|channel|>") || header.starts_with(b"<|start|>assistant");
        if is_model && recipient(header).is_some() {
            return Some((0, Tag::AddressedCall));
        }
        let is_tool =
            header.starts_with(b"<|start|>functions.") || header.starts_with(b"<|start|>tool");
        return Some((
            header.len(),
            Tag::Speaker {
                is_model,
                is_tool,
                is_reasoning: header.contains_str("<|channel|>analysis"),
            },
        ));
    }
    if let Some(length) = length_of(text, SPEAKERS) {
        let role = &text[length..][..text[length..]
            .iter()
            .take_while(|byte| byte.is_ascii_alphabetic())
            .count()];
        let end = length + role.len();
        let end = end + length_of(&text[end..], &["<|end_header_id|>"]).unwrap_or(0);
        let (is_model, is_tool) = (
            matches!(role, b"assistant" | b"model"),
            matches!(role, b"tool" | b"ipython"),
        );
        return Some((
            end,
            Tag::Speaker {
                is_model,
                is_tool,
                is_reasoning: false,
            },
        ));
    }
    // In the middle of a sentence, an opening tag counts only if its line ends there.
    let opens = |length: usize| begins_line || matches!(text.get(length), Some(b'\n' | b'\r'));
    simple(OPEN_REASONING, Tag::OpenReasoning)
        .filter(|(length, _)| opens(*length))
        .or_else(|| simple(CLOSE_REASONING, Tag::CloseReasoning))
        .or_else(|| simple(END_TOKENS, Tag::EndToken))
        .or_else(|| {
            simple(CALLS, Tag::Call)
                .filter(|(length, _)| opens(*length) || looks_like_call(&text[*length..]))
        })
        .or_else(|| {
            simple(TOOL_TAGS, Tag::Call).filter(|(length, _)| {
                starts_with_any(text[*length..].trim_ascii_start(), FIELD_TAGS)
            })
        })
        .or_else(|| simple(OUTPUTS, Tag::Output).filter(|_| begins_line))
}

fn looks_like_call(after_tag: &[u8]) -> bool {
    !after_tag.starts_with(b" ") || after_tag.trim_ascii_start().starts_with(b"{")
}

/// Up to and with `<|message|>`.
fn harmony_header(text: &[u8]) -> Option<&[u8]> {
    const MESSAGE: &str = "<|message|>";
    text[..text.len().min(LONGEST_HEADER)]
        .find(MESSAGE)
        .map(|at| &text[..at + MESSAGE.len()])
}

fn recipient(header: &[u8]) -> Option<&[u8]> {
    header.split_once_str("to=").map(|(_, rest)| name_at(rest))
}

fn name_at(text: &[u8]) -> &[u8] {
    let text = text.trim_start_with(|first| matches!(first, '"' | ' ' | '\n'));
    &text[..text
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"_.-:".contains(byte))
        .count()]
}

/// A tool's output, from its opening `tag`, and where it ends.
pub(super) fn output(text: &[u8], tag: Range<usize>) -> (&[u8], usize) {
    let closing = [b"</", &text[tag.start + 1..tag.end]].concat();
    match text[tag.end..].find(&closing) {
        Some(length) => (&text[tag.end..][..length], tag.end + length + closing.len()),
        None => (&text[tag.end..], text.len()),
    }
}

/// The calls whose tag stands at `at`, and where they end.
pub(super) fn calls(text: &[u8], at: usize) -> (Vec<ToolCall>, usize) {
    let mut cursor = Cursor { text, at };
    let calls = if let Some(header) =
        harmony_header(cursor.rest()).filter(|_| starts_with_any(&text[at..], HARMONY))
    {
        cursor.at += header.len();
        let (body, is_closed) = cursor.until(END_TOKENS, ends_message);
        vec![ToolCall {
            is_cut: !is_closed,
            ..ToolCall::named(
                recipient(header).unwrap_or_default(),
                Arguments::from_text(body),
            )
        }]
    } else if starts_with_any(cursor.rest(), TOOL_TAGS) {
        vec![cursor.tagged_tool()]
    } else {
        cursor.take(&["<tool_call>", "[TOOL_CALLS]"]);
        let calls = cursor.call();
        cursor.take(&["</tool_call>"]);
        calls
    };
    (calls, cursor.at)
}

struct Cursor<'t> {
    text: &'t [u8],
    at: usize,
}

impl<'t> Cursor<'t> {
    fn rest(&self) -> &'t [u8] {
        &self.text[self.at..]
    }

    /// Passes over white space and one of `tags`, if it is there.
    fn take(&mut self, tags: &[&str]) -> bool {
        let next = self.rest().trim_ascii_start();
        let length = length_of(next, tags);
        self.at = length.map_or(self.at, |length| self.text.len() - next.len() + length);
        length.is_some()
    }

    /// A name, and whatever closes the tag that it stands in.
    fn name(&mut self) -> &'t [u8] {
        let name = name_at(self.rest());
        self.at += self.rest().find(name).unwrap_or(0) + name.len();
        self.take(&["\">", ">", "</arg_key>", "[ARGS]"]);
        name
    }

    /// The text up to the first of `closings` after which `fits`, and whether there is one. Others are content.
    fn until(&mut self, closings: &[&str], fits: impl Fn(&[u8]) -> bool) -> (&'t [u8], bool) {
        let rest = self.rest();
        let closing = memchr::memchr_iter(b'<', rest).find_map(|start| {
            let end = start + length_of(&rest[start..], closings)?;
            fits(&rest[end..]).then_some(start..end)
        });
        self.at += closing.as_ref().map_or(rest.len(), |closing| closing.end);
        (
            &rest[..closing.as_ref().map_or(rest.len(), |closing| closing.start)],
            closing.is_some(),
        )
    }

    fn call(&mut self) -> Vec<ToolCall> {
        if json::looks_like_json(self.rest()) {
            let (calls, length) = json::tagged_calls(self.rest());
            self.at += length;
            return calls;
        }
        self.take(&["<function=", "<invoke name="]);
        let name = self.name();
        let mut call = ToolCall::named(name, Arguments::Fields(Vec::new()));
        if json::looks_like_json(self.rest()) {
            let length = json::value_length(self.rest());
            call.arguments = Arguments::from_text(&self.rest()[..length]);
            self.at += length;
        } else {
            let (fields, is_closed) = self.parameters();
            (call.arguments, call.is_cut) = (Arguments::Fields(fields), !is_closed);
        }
        self.take(&["</function>", "</invoke>"]);
        vec![call]
    }

    fn tagged_tool(&mut self) -> ToolCall {
        self.take(&["<"]);
        let name = self.name();
        let closing = format!("</{}>", name.to_str_lossy());
        let fits = |after: &[u8]| {
            let next = after.trim_ascii_start();
            next.is_empty()
                || next.starts_with(closing.as_bytes())
                || starts_with_any(next, FIELD_TAGS)
        };
        let (mut fields, mut is_closed) = (Vec::new(), true);
        while starts_with_any(self.rest().trim_ascii_start(), FIELD_TAGS) && self.take(&["<"]) {
            let key = self.name().to_str_lossy().into_owned();
            let value;
            (value, is_closed) = self.until(&[&format!("</{key}>")], fits);
            let own_line = value.strip_prefix(b"\n").or(value.strip_prefix(b"\r\n"));
            let value = if key == "path" {
                value.trim_ascii()
            } else {
                own_line.unwrap_or(value)
            };
            fields.push((key, Field::Text(value.to_vec())));
        }
        self.take(&[&closing]);
        ToolCall {
            is_cut: !is_closed,
            ..ToolCall::named(name, Arguments::Fields(fields))
        }
    }

    fn parameters(&mut self) -> (Vec<(String, Field)>, bool) {
        const OPENINGS: &[&str] = &["<parameter=", "<parameter name=", "<arg_key>"];
        let fits = |after: &[u8]| {
            let next = after.trim_ascii_start();
            next.is_empty()
                || starts_with_any(next, OPENINGS)
                || starts_with_any(next, &["</function>", "</invoke>", "</tool_call>"])
        };
        let (mut fields, mut is_closed) = (Vec::new(), true);
        loop {
            // Qwen's form sets a value on lines of its own.
            let is_padded = self
                .rest()
                .trim_ascii_start()
                .starts_with(OPENINGS[0].as_bytes());
            if !self.take(OPENINGS) {
                return (fields, is_closed);
            }
            let key = self.name().to_str_lossy().into_owned();
            self.take(&["<arg_value>"]);
            let mut value;
            (value, is_closed) = self.until(&["</parameter>", "</arg_value>"], fits);
            if is_padded && let Some(inner) = value.strip_prefix(b"\n") {
                value = inner.strip_suffix(b"\n").unwrap_or(inner);
            }
            fields.push((key, Field::Text(value.to_vec())));
        }
    }
}
