//! The JSON of providers and of session logs, read by its known shapes into a transcript.
//!
//! Values stay unparsed until a shape asks for them, so memory does not grow with what is of no interest.

use super::tools::{Arguments, ToolCall};
use super::transcript::{Outcome, Said, Transcript};
use super::{Settings, prose};
use crate::patch::{Patch, Stored};
use crate::report::call::{Protocol, Sender};
use crate::report::{Code, Diagnostic};
use crate::text::shown;
use bstr::ByteSlice;
use serde::Deserialize;
use serde::de::{self, Deserializer as _, IgnoredAny};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

type Raw<'j> = Option<&'j RawValue>;
type Read<T = ()> = Result<T, Box<Diagnostic>>;

/// Every key that some known shape has.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'j")]
struct Node<'j> {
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

pub(super) fn string(raw: &RawValue) -> Option<String> {
    serde_json::from_str(raw.get()).ok()
}

fn word(raw: Raw<'_>) -> String {
    raw.and_then(string).unwrap_or_default()
}

fn is_true(raw: Raw<'_>) -> bool {
    raw.is_some_and(|raw| raw.get() == "true")
}

fn node(raw: &RawValue) -> Read<Node<'_>> {
    if !raw.get().starts_with('{') {
        return Ok(Node::default());
    }
    serde_json::from_str(raw.get()).map_err(|error| unreadable(&error))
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
    let mut walker = Walker {
        transcript,
        failure: None,
        is_event: false,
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
pub(crate) fn logged_call(line: &[u8], settings: &Settings<'_>) -> Option<Option<Value>> {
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

impl<'j> Node<'j> {
    /// The call that this node makes. `body` holds its name and arguments, and may be the node itself.
    fn call(&self, protocol: Option<Protocol>, body: &Node<'j>) -> ToolCall {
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
        let children = [
            this.payload,
            this.item,
            this.response,
            this.messages,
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
        self.is_event = was_event;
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
