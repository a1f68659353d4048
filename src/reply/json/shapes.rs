//! The known shapes of responses, messages, calls and log entries.

use super::{
    Read, check_depth, each, is_argument_list, looks_like_json, string, too_deep, unreadable,
};
use crate::reply::call::{Arguments, ToolCall};
use crate::reply::prose;
use crate::reply::transcript::{Outcome, Said, Transcript};
use crate::report::call::{Protocol, Sender};
use crate::report::{Code, Diagnostic};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

type Raw<'j> = Option<&'j RawValue>;

/// Every key that some known shape has.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'j")]
pub(super) struct Node<'j> {
    #[serde(rename = "type")]
    kind: Raw<'j>,
    #[serde(alias = "from")]
    role: Raw<'j>,
    method: Raw<'j>,
    cwd: Raw<'j>,
    channel: Raw<'j>,
    thought: Raw<'j>,
    // Whether it is whole.
    status: Raw<'j>,
    #[serde(alias = "stop_reason", alias = "finishReason")]
    finish_reason: Raw<'j>,
    // A call.
    id: Raw<'j>,
    #[serde(alias = "tool_call_id", alias = "tool_use_id")]
    call_id: Raw<'j>,
    #[serde(alias = "tool_name")]
    name: Raw<'j>,
    caller: Raw<'j>,
    #[serde(alias = "args")]
    arguments: Raw<'j>,
    parameters: Raw<'j>,
    #[serde(alias = "tool_input")]
    input: Raw<'j>,
    action: Raw<'j>,
    operation: Raw<'j>,
    function: Raw<'j>,
    custom: Raw<'j>,
    params: Raw<'j>,
    #[serde(alias = "functionCall")]
    function_call: Raw<'j>,
    // Its result.
    #[serde(alias = "functionResponse")]
    function_response: Raw<'j>,
    #[serde(alias = "isError")]
    is_error: Raw<'j>,
    error: Raw<'j>,
    // What holds others.
    payload: Raw<'j>,
    item: Raw<'j>,
    response: Raw<'j>,
    output: Raw<'j>,
    #[serde(alias = "candidates")]
    choices: Raw<'j>,
    message: Raw<'j>,
    #[serde(alias = "conversations", alias = "contents")]
    messages: Raw<'j>,
    #[serde(alias = "parts")]
    content: Raw<'j>,
    value: Raw<'j>,
    text: Raw<'j>,
    tool_calls: Raw<'j>,
}

fn word(raw: Raw<'_>) -> String {
    raw.and_then(string).unwrap_or_default()
}

fn is_true(raw: Raw<'_>) -> bool {
    raw.is_some_and(|raw| raw.get() == "true")
}

pub(super) fn node(raw: &RawValue) -> Read<Node<'_>> {
    if !raw.get().starts_with('{') {
        return Ok(Node::default());
    }
    serde_json::from_str(raw.get()).map_err(|error| unreadable(&error))
}

impl<'j> Node<'j> {
    /// The call that this node makes. `body` holds its name and arguments, and may be the node itself.
    pub fn call(&self, protocol: Option<Protocol>, body: &Node<'j>) -> ToolCall {
        let arguments = [body.arguments, body.input, body.parameters, body.action]
            .into_iter()
            .flatten()
            .next();
        let mut call = ToolCall::named(
            word(body.name).as_bytes(),
            arguments.map_or(Arguments::Fields(Vec::new()), Arguments::from_json),
        );
        let value = |raw: &RawValue| serde_json::from_str::<Value>(raw.get()).ok();
        let short = |raw: &&RawValue| raw.get().len() < 4096;
        let id = self
            .call_id
            .or(self.id)
            .or(body.id)
            .filter(short)
            .and_then(value)
            .unwrap_or_default();
        let can_be_answered = !id.is_null() || protocol == Some(Protocol::Gemini);
        call.id = id.as_str().map_or_else(|| id.to_string(), String::from);
        call.sender = protocol.filter(|_| can_be_answered).map(|protocol| Sender {
            protocol,
            id,
            tool: call.name.clone(),
            caller: self.caller.filter(short).and_then(value),
        });
        let status = word(self.status);
        call.is_marked_complete = status == "completed";
        call.is_cut = matches!(status.as_str(), "in_progress" | "incomplete");
        call
    }

    fn says_cut_off(&self) -> bool {
        let is_cut = |raw| {
            matches!(
                word(raw).as_str(),
                "incomplete"
                    | "length"
                    | "max_tokens"
                    | "MAX_TOKENS"
                    | "model_context_window_exceeded"
            )
        };
        is_cut(self.status) || is_cut(self.finish_reason)
    }

    fn outcome(&self) -> Outcome {
        let result = self.output.or(self.content).or(self.response);
        let text = result
            .map(|raw| string(raw).unwrap_or_else(|| raw.get().into()))
            .unwrap_or_default();
        let has_error = self
            .response
            .is_some_and(|raw| node(raw).is_ok_and(|response| response.error.is_some()));
        if word(self.status) == "failed" {
            return Outcome::Failed;
        }
        Outcome::of(&text, is_true(self.is_error) || has_error)
    }
}

struct Walker<'w, 's> {
    transcript: &'w mut Transcript<'s>,
    failure: Option<Box<Diagnostic>>,
    /// Whether the node came in an event of a stream.
    is_event: bool,
    /// Whether it came out of a string.
    is_unpacked: bool,
}

impl Walker<'_, '_> {
    fn value(&mut self, raw: &RawValue) {
        each(raw, &mut |item| match item.get().as_bytes().first() {
            Some(b'"') => prose::split_inner(word(Some(item)).as_bytes(), self.transcript),
            Some(b'[') => self.value(item),
            Some(b'{') => {
                if let Err(problem) = self.object(item) {
                    self.failure.get_or_insert(problem);
                }
            }
            _ => {}
        });
    }

    fn call(&mut self, mut call: ToolCall) {
        call.folder = self
            .transcript
            .folder
            .clone()
            .filter(|folder| Some(folder) != self.transcript.root.as_ref());
        self.transcript.push(Said::Call(call.into()));
    }

    fn object(&mut self, raw: &RawValue) -> Read {
        let this = node(raw)?;
        let kind = word(this.kind);
        let is_reasoning = kind.contains("reasoning")
            || kind.contains("thinking")
            || is_true(this.thought)
            || word(this.channel) == "analysis";
        // A Codex log repeats its items as events for the screen.
        if is_reasoning
            || matches!(
                kind.as_str(),
                "event_msg" | "compacted" | "input_text" | "input_file"
            )
        {
            return Ok(());
        }
        self.note_folder(&this, &kind)?;
        if self.is_event
            && let Some(id) = this.call_id.or(this.id).filter(|_| this.output.is_none())
        {
            self.transcript.replace_streamed(id.get().into());
        }
        if self.other_speaker(&this, &kind)? {
            return Ok(());
        }
        if let Some(call) = call_in(&this, &kind, raw)? {
            self.call(call);
        } else {
            self.holder(&this, &kind, raw);
        }
        Ok(())
    }

    fn note_folder(&mut self, this: &Node<'_>, kind: &str) -> Read {
        let cwd = match (kind, this.payload) {
            ("session_meta" | "turn_context", Some(payload)) => node(payload)?.cwd,
            ("user" | "assistant" | "system", _) => this.cwd,
            _ => None,
        };
        if let Some(folder) = cwd.and_then(string) {
            self.transcript.root.get_or_insert_with(|| folder.clone());
            self.transcript.folder = Some(folder);
        }
        Ok(())
    }

    /// Takes in a user's turn or a tool's result, and says whether the node was one. Nothing in either is an edit.
    fn other_speaker(&mut self, this: &Node<'_>, kind: &str) -> Read<bool> {
        let role = word(this.role);
        let is_result = kind.ends_with("_output")
            || kind.ends_with("tool_result")
            || matches!(role.as_str(), "tool" | "function" | "observation");
        if let Some(response) = this.function_response {
            let response = node(response)?;
            self.transcript.tool_answers(
                response.id.or(response.name).and_then(string).as_deref(),
                response.outcome(),
            );
        } else if is_result && this.function_response.is_none() && !self.results_in(this)? {
            self.transcript.tool_answers(
                this.call_id.or(this.id).and_then(string).as_deref(),
                this.outcome(),
            );
        } else if matches!(role.as_str(), "user" | "human" | "system" | "developer") {
            if !self.results_in(this)? {
                self.transcript.user_speaks();
            }
        } else {
            return Ok(is_result);
        }
        Ok(true)
    }

    /// Anthropic and Gemini send results inside a user's message. Says whether there were any.
    fn results_in(&mut self, message: &Node<'_>) -> Read<bool> {
        let mut found = Ok(false);
        let Some(content) = message.content else {
            return found;
        };
        each(content, &mut |part| {
            let Ok(part) = node(part) else { return };
            let kind = word(part.kind);
            if kind == "tool_result" || part.function_response.is_some() {
                found = self.other_speaker(&part, &kind);
            }
        });
        found
    }

    /// A response, a message, an event or a log's entry: anything that holds other nodes.
    fn holder(&mut self, this: &Node<'_>, kind: &str, raw: &RawValue) {
        let first = self.transcript.len();
        let was_event = self.is_event;
        self.is_event |= kind.starts_with("response.");
        // As a string, `output` is a tool's, and `input` may be a prompt.
        let nodes_only = |raw: &&RawValue| !raw.get().starts_with('"');
        let input = this
            .input
            .filter(|input| input.get().starts_with('[') && !is_argument_list(input));
        let is_partial =
            kind.starts_with("response.") && this.item.is_none() && this.response.is_none();
        // A table has no column type for a chat, so data sets often store its JSON as a string.
        let stored = this.messages.and_then(|raw| self.unpacked(raw));
        let messages = stored.as_deref().or(this.messages);
        let was_unpacked = self.is_unpacked;
        self.is_unpacked |= stored.is_some();
        let children = [
            this.payload,
            this.item,
            this.response,
            messages,
            input,
            this.output.filter(nodes_only),
            this.message,
            this.content,
            this.text,
            this.role.and(this.value),
            this.tool_calls,
        ];
        if let Some(choices) = this.choices {
            self.first_choice(choices);
        }
        for child in children.into_iter().flatten().filter(|_| !is_partial) {
            self.value(child);
        }
        if let Some(call) = this.function_call.and_then(|call| node(call).ok()) {
            let protocol = this.role.is_none().then_some(Protocol::Gemini);
            self.call(call.call(protocol, &call));
        }
        (self.is_event, self.is_unpacked) = (was_event, was_unpacked);
        if this.says_cut_off() {
            self.transcript.cut(first);
        }
        if this.role.is_none()
            && !is_partial
            && self.transcript.len() == first
            && Arguments::may_hold_edit(raw)
        {
            self.call(ToolCall::named(b"", Arguments::from_json(raw)));
        }
    }

    /// The list that a string holds as JSON. A string inside it is not unpacked again, which bounds the nesting.
    fn unpacked(&mut self, raw: &RawValue) -> Option<Box<RawValue>> {
        let text =
            string(raw).filter(|text| text.starts_with('[') && looks_like_json(text.as_bytes()))?;
        if self.is_unpacked
            || check_depth(text.as_bytes(), self.transcript.settings.limits.json_depth).is_err()
        {
            self.failure.get_or_insert(too_deep());
            return None;
        }
        RawValue::from_string(text).ok()
    }

    /// Choices are rival answers, so two that both edit cannot be applied together.
    fn first_choice(&mut self, choices: &RawValue) {
        let mut count = 0;
        each(choices, &mut |choice| {
            count += 1;
            if count == 1 {
                self.value(choice);
            }
        });
        if count > 1 {
            let why = format!("the response holds {count} choices, which are rival answers");
            self.failure.get_or_insert(
                Diagnostic::new(Code::InvalidJson, why)
                    .help("pass one choice")
                    .into(),
            );
        }
    }
}

/// The call that the node is, if it is one.
fn call_in(this: &Node<'_>, kind: &str, raw: &RawValue) -> Read<Option<ToolCall>> {
    let named = |protocol, name: &str| ToolCall {
        name: name.into(),
        ..this.call(Some(protocol), this)
    };
    let has_arguments = this.arguments.or(this.input).or(this.parameters).is_some();
    Ok(Some(match kind {
        "apply_patch_call" => {
            let arguments = this
                .operation
                .map_or_else(|| Arguments::from_json(raw), Arguments::of_operation);
            ToolCall {
                arguments,
                ..named(Protocol::ApplyPatch, "apply_patch")
            }
        }
        "shell_call" => named(Protocol::Shell, "shell"),
        "local_shell_call" => named(Protocol::LocalShell, "shell"),
        "custom_tool_call" => this.call(Some(Protocol::Custom), this),
        "function_call" if has_arguments => this.call(Some(Protocol::Function), this),
        "tool_use" => this.call(Some(Protocol::Anthropic), this),
        // A server has run these already.
        "mcp_call" | "mcp_tool_use" | "server_tool_use" | "mcp_approval_request" => {
            ToolCall::named(b"server", Arguments::Fields(Vec::new()))
        }
        _ if kind.ends_with("_file") && this.name.is_none() => {
            ToolCall::named(b"apply_patch", Arguments::of_operation(raw))
        }
        _ => match (this.function.or(this.custom), this.params) {
            (Some(body), _) if body.get().starts_with('{') => {
                this.call(Some(Protocol::Chat), &node(body)?)
            }
            (_, Some(params)) if word(this.method) == "tools/call" => {
                this.call(Some(Protocol::Mcp), &node(params)?)
            }
            _ if this.name.is_some() && has_arguments => this.call(None, this),
            _ => return Ok(None),
        },
    }))
}

/// Takes in each value of `json`.
pub(super) fn walk(json: &[u8], transcript: &mut Transcript<'_>) -> Read {
    let mut walker = Walker {
        transcript,
        failure: None,
        is_event: false,
        is_unpacked: false,
    };
    for value in Deserializer::from_slice(json).into_iter::<&RawValue>() {
        let value = value.map_err(|error| unreadable(&error))?;
        if is_argument_list(value) {
            walker.call(ToolCall::named(b"", Arguments::of_command(value)));
        } else {
            walker.value(value);
        }
    }
    walker.failure.map_or(Ok(()), Err)
}
