//! The known shapes of responses, conversations and calls.

mod stream;

use super::call::{Arguments, ToolCall};
use super::outcome::Outcome;
use super::raw::{self, Object, Read};
use super::settings::too_deep;
use super::tools::tool_of_bare_arguments;
use crate::report::call::{Protocol, Sender};
use crate::report::{Code, Diagnostic};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};
use stream::Joiner;

const ROLE: &[&str] = &["role", "from"];
const CALL_ID: &[&str] = &["call_id", "tool_call_id", "tool_use_id", "toolCallId", "id"];
const NAME: &[&str] = &["name", "tool_name"];
const ARGUMENTS: &[&str] = &[
    "arguments",
    "args",
    "input",
    "tool_input",
    "parameters",
    "action",
];
const RESULT_PART: &[&str] = &["functionResponse", "function_response"];
/// The keys whose values may hold messages or calls, in the order in which those were said.
#[rustfmt::skip]
const HOLDERS: &[&str] = &[
    "payload", "item", "response", "body", "result", "messages", "conversations", "contents", "input", "output", "outputs", "steps",
    "message", "content", "parts", "text", "value", "tool_calls", "toolUse",
];
/// With no tool named, these keys are those of a call to a patch tool.
const BARE_ARGUMENTS: &[&str] = &[
    "operation",
    "operations",
    "input",
    "patch",
    "patches",
    "diff",
    "command",
    "commands",
    "cmd",
    "arguments",
    "action",
];
/// Any other reason for stopping means that the response was cut off.
const NORMAL_STOPS: &[&str] = &[
    "",
    "stop",
    "end_turn",
    "stop_sequence",
    "tool_use",
    "tool_calls",
    "function_call",
    "eos",
    "eos_token",
    "complete",
];
const UNFINISHED: &[&str] = &["incomplete", "in_progress", "queued", "cancelled", "failed"];
const SERVER_CALLS: &[&str] = &[
    "mcp_call",
    "mcp_tool_use",
    "server_tool_use",
    "mcp_approval_request",
];

/// One thing that was said.
pub(super) enum Item {
    Message {
        text: String,
        is_cut: bool,
    },
    Call(ToolCall),
    /// A call that the provider has run already, somewhere else.
    ServerCall,
    UserSpeaks,
    /// With the id or name of its call, if it has one.
    Result(String, Outcome),
}

/// Reads one JSON value, or several in a row.
pub(super) fn read(json: &[u8], most_depth: usize) -> Read<Vec<Item>> {
    raw::check_depth(json, most_depth)?;
    let (mut walker, mut joiner) = (
        Walker {
            items: Vec::new(),
            most_depth,
            is_unpacked: false,
        },
        Joiner::default(),
    );
    for value in Deserializer::from_slice(json).into_iter::<&RawValue>() {
        let value = value.map_err(|error| raw::unreadable(&error))?;
        if raw::is_argument_list(value) {
            walker.items.push(Item::Call(ToolCall::named(
                "",
                Arguments::one("command", value),
            )));
            continue;
        }
        raw::each(value, &mut |item| {
            let event = Object::of(item)?;
            if joiner.is_ended_by(&event) {
                joiner
                    .finish()
                    .map_or(Ok(()), |whole| walker.value(&whole))?;
            }
            let is_event = joiner.take(&event)?;
            if !is_event || joiner.is_whole() {
                joiner
                    .finish()
                    .map_or(Ok(()), |whole| walker.value(&whole))?;
            }
            if is_event { Ok(()) } else { walker.value(item) }
        })?;
    }
    joiner
        .finish()
        .map_or(Ok(()), |whole| walker.value(&whole))?;
    Ok(walker.items)
}

struct Walker {
    items: Vec<Item>,
    most_depth: usize,
    /// Whether the value came out of a string.
    is_unpacked: bool,
}

impl Walker {
    fn value(&mut self, value: &RawValue) -> Read {
        raw::each(value, &mut |item| match item.get().as_bytes()[0] {
            b'"' => raw::text(item).map(|text| {
                self.items.push(Item::Message {
                    text,
                    is_cut: false,
                })
            }),
            b'[' => self.value(item),
            b'{' => self.object(item),
            _ => Ok(()),
        })
    }

    fn object(&mut self, value: &RawValue) -> Read {
        let this = Object::of(value)?;
        let kind = this.word(&["type"]);
        let is_reasoning = ["reasoning", "thinking", "thought"]
            .iter()
            .any(|word| kind.contains(word))
            || this.flag(&["thought"]) == Some(true)
            || this.word(&["channel"]) == "analysis";
        let has_run_elsewhere = SERVER_CALLS.contains(&&*kind)
            || this
                .inner("environment")?
                .word(&["type"])
                .starts_with("container");
        if is_reasoning
            || matches!(&*kind, "input_text" | "input_file")
            || self.other_speaker(&this, &kind)?
        {
        } else if has_run_elsewhere && kind != "shell" {
            self.items.push(Item::ServerCall);
        } else if let Some(call) = call_in(&this, &kind, value)? {
            self.items.push(Item::Call(call));
        } else {
            self.holder(&this, value)?;
        }
        Ok(())
    }

    /// Takes in a user's turn or a tool's result, and says whether the object was one. Nothing in either is an edit.
    fn other_speaker(&mut self, this: &Object<'_>, kind: &str) -> Read<bool> {
        let role = this.word(ROLE);
        let is_result = (kind.ends_with("_output") && kind != "model_output")
            || kind.ends_with("_result")
            || matches!(&*role, "tool" | "toolResult" | "function" | "observation");
        let is_user =
            matches!(&*role, "user" | "human" | "system" | "developer") || kind == "user_input";
        if let Some(result) = this.any(RESULT_PART) {
            let result = Object::of(result)?;
            self.items.push(Item::Result(
                result.word(&["id", "name"]),
                Outcome::of_result(&result),
            ));
        } else if !is_result && !is_user {
            return Ok(false);
        } else if !self.results_in(this)? {
            self.items.push(if is_result {
                Item::Result(this.word(CALL_ID), Outcome::of_result(this))
            } else {
                Item::UserSpeaks
            });
        }
        Ok(true)
    }

    /// Anthropic and Gemini send results inside a user's message. Says whether there were any.
    fn results_in(&mut self, message: &Object<'_>) -> Read<bool> {
        let before = self.items.len();
        if let Some(content) = message.any(&["content", "parts"]) {
            raw::each(content, &mut |part| {
                let part = Object::of(part)?;
                let is_result =
                    part.word(&["type"]) == "tool_result" || part.any(RESULT_PART).is_some();
                if is_result {
                    self.other_speaker(&part, "tool_result").map(drop)
                } else {
                    Ok(())
                }
            })?;
        }
        Ok(self.items.len() > before)
    }

    /// A response, a message or anything else that holds other objects.
    fn holder(&mut self, this: &Object<'_>, value: &RawValue) -> Read {
        let (first, has_role) = (self.items.len(), this.any(ROLE).is_some());
        if let Some(choices) = this.any(&["choices", "candidates"]) {
            self.only_choice(choices)?;
        }
        for (key, child) in HOLDERS
            .iter()
            .filter_map(|&key| Some((key, this.get(key)?)))
        {
            let (is_string, is_list) = (child.get().starts_with('"'), child.get().starts_with('['));
            match key {
                // As strings these are a prompt, or what a tool printed.
                "input" if !is_list || raw::is_argument_list(child) => {}
                "output" | "outputs" | "body" | "result" | "steps" if is_string => {}
                "value" if !has_role => {}
                "messages" | "conversations" | "contents" if is_string => {
                    self.stored_as_text(child)?
                }
                "parts" => self.value(&stream::joined_parts(child)?)?,
                _ => self.value(child)?,
            }
        }
        if let Some(call) = this.any(&["functionCall", "function_call"]) {
            let call = Object::of(call)?;
            self.items.push(Item::Call(call_of(
                &call,
                &call,
                (!has_role).then_some(Protocol::Gemini),
            )));
        }
        // vLLM's `stop_reason` is the text at which it stopped, beside the `finish_reason`.
        let reason = this
            .word(&[
                "finish_reason",
                "finishReason",
                "stop_reason",
                "stopReason",
                "done_reason",
            ])
            .to_lowercase();
        let is_cut =
            !NORMAL_STOPS.contains(&&*reason) || UNFINISHED.contains(&&*this.word(&["status"]));
        match self.items[first..].last_mut() {
            Some(Item::Message { is_cut: own, .. }) => *own |= is_cut,
            Some(Item::Call(call)) => call.is_cut |= is_cut && !call.is_marked_complete,
            None if !has_role && this.any(BARE_ARGUMENTS).is_some() => self
                .items
                .push(Item::Call(ToolCall::named("", Arguments::from_json(value)))),
            _ => {}
        }
        Ok(())
    }

    /// A table has no column type for a chat, so data sets often store its JSON as a string.
    fn stored_as_text(&mut self, value: &RawValue) -> Read {
        let text = raw::text(value)?;
        let Some(list) = serde_json::from_str::<&RawValue>(&text)
            .ok()
            .filter(|list| list.get().starts_with('['))
        else {
            return self.value(value);
        };
        // A string inside it is not unpacked again, which bounds the nesting.
        if std::mem::replace(&mut self.is_unpacked, true) {
            return Err(too_deep());
        }
        raw::check_depth(text.as_bytes(), self.most_depth)?;
        self.value(list)?;
        self.is_unpacked = false;
        Ok(())
    }

    fn only_choice(&mut self, choices: &RawValue) -> Read {
        let mut is_first = true;
        raw::each(choices, &mut |choice| match std::mem::take(&mut is_first) {
            true => self.value(choice),
            false => Err(Diagnostic::new(
                Code::InvalidJson,
                "the response holds several choices, which are rival answers",
            )
            .help("pass one choice")
            .into()),
        })
    }
}

/// The call that `this` makes. `body` holds its name and arguments, and may be the same object.
fn call_of(this: &Object<'_>, body: &Object<'_>, protocol: Option<Protocol>) -> ToolCall {
    let arguments = body
        .any(ARGUMENTS)
        .map_or(Arguments::Fields(Vec::new()), Arguments::from_json);
    let mut call = ToolCall::named(body.word(NAME), arguments);
    let short = |value: &RawValue| {
        serde_json::from_str::<Value>(Some(value.get()).filter(|json| json.len() < 4096)?).ok()
    };
    let id = this
        .any(CALL_ID)
        .or(body.get("id"))
        .and_then(short)
        .unwrap_or_default();
    let can_be_answered = !id.is_null() || protocol == Some(Protocol::Gemini);
    if !id.is_null() {
        call.id = id.as_str().map_or_else(|| id.to_string(), String::from);
    }
    let caller = this.get("caller").and_then(short);
    call.sender = protocol.filter(|_| can_be_answered).map(|protocol| Sender {
        protocol,
        id,
        tool: call.name.clone(),
        caller,
    });
    let status = this.word(&["status"]);
    (call.is_marked_complete, call.is_cut) = (
        status == "completed",
        matches!(&*status, "in_progress" | "incomplete"),
    );
    // A hook is told where the agent is.
    call.folder = this.word(&["cwd"]).replace('\\', "/").into_bytes();
    call
}

/// The call that the object is, if it is one.
fn call_in(this: &Object<'_>, kind: &str, value: &RawValue) -> Read<Option<ToolCall>> {
    let own = |protocol| call_of(this, this, Some(protocol));
    let named = |protocol, name: &str| ToolCall {
        name: name.into(),
        ..own(protocol)
    };
    let is_object = |value: &&RawValue| value.get().starts_with('{');
    let has_arguments = this.any(&ARGUMENTS[..5]).is_some();
    let is_from_interactions =
        !this.has("call_id") && this.get("arguments").filter(is_object).is_some();
    Ok(Some(match kind {
        "apply_patch_call" => {
            let arguments = this.get("operation").map_or_else(
                || Arguments::from_json(value),
                |operation| Arguments::one("operation", operation),
            );
            ToolCall {
                arguments,
                ..named(Protocol::ApplyPatch, "apply_patch")
            }
        }
        "shell_call" => named(Protocol::Shell, "shell"),
        "local_shell_call" => named(Protocol::LocalShell, "shell"),
        "custom_tool_call" => own(Protocol::Custom),
        "function_call" if is_from_interactions => own(Protocol::Interactions),
        "function_call" if has_arguments => own(Protocol::Function),
        "tool_use" => own(Protocol::Anthropic),
        _ if kind.ends_with("_file") && !this.has("name") => {
            ToolCall::named("apply_patch", Arguments::one("operation", value))
        }
        _ => match this.any(&["function", "custom"]).filter(is_object) {
            Some(body) => call_of(this, &Object::of(body)?, Some(Protocol::Chat)),
            None if this.word(&["method"]) == "tools/call" => {
                call_of(this, &this.inner("params")?, Some(Protocol::Mcp))
            }
            None if this.any(NAME).is_some() && has_arguments => call_of(this, this, None),
            None => match tool_of_bare_arguments(|key| this.has(key)) {
                Some(tool) => ToolCall::named(tool, Arguments::from_json(value)),
                None => return Ok(None),
            },
        },
    }))
}
