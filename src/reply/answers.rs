//! The items that answer tool calls, each in its provider's shape.

use super::read::read;
use super::settings::Settings;
use crate::report::call::{self, Call, Protocol, Sender};
use crate::report::{Diagnostic, Report, Severity};
use crate::text::printable;
use serde_json::{Value, json};

/// An answer repeats this many of the problems that concern the patch as a whole.
const MOST_SHARED: usize = 5;
const MOST_COMMANDS: usize = 10;

impl Report {
    /// The items that answer the tool calls in `reply`, after it was applied with this result: one for each call
    /// that edits, in the shape of the Responses API, Chat Completions, Anthropic, Gemini or MCP.
    /// Empty if the reply has no such call.
    pub fn tool_outputs(&self, reply: &[u8]) -> Vec<Value> {
        self.answers(reply, None)
    }

    /// `remark` is added to the answer of every call that succeeded.
    pub(crate) fn answers(&self, reply: &[u8], remark: Option<&str>) -> Vec<Value> {
        // A report that was stored, or made before the patch was read, does not know the calls.
        let reread;
        let mut calls = &self.calls.0;
        if calls.is_empty() {
            reread = read(reply, &Settings::default()).calls_with_sections();
            calls = &reread;
        }
        let wanted = if self.ok {
            Severity::Warning
        } else {
            Severity::Error
        };
        let (mut own, mut shared) = (vec![Vec::new(); calls.len()], Vec::new());
        for problem in self
            .diagnostics
            .iter()
            .filter(|problem| problem.severity == wanted)
        {
            match problem
                .span
                .as_ref()
                .and_then(|span| call::at_offset(calls, span.start))
            {
                Some(index) => own[index].push(problem),
                None if shared.len() < MOST_SHARED => shared.push(problem),
                None => {}
            }
        }
        let answer = |(call, own): (&Call, Vec<&Diagnostic>)| {
            let problems: Vec<_> = own.iter().chain(&shared).map(ToString::to_string).collect();
            item(
                &call.sender,
                &self.text_for(call, problems, remark),
                self.ok && call.left_out.is_empty(),
            )
        };
        calls.iter().zip(own).map(answer).collect()
    }

    fn text_for(&self, call: &Call, problems: Vec<String>, remark: Option<&str>) -> String {
        let mut lines = Vec::new();
        if self.ok {
            let files = call
                .sections
                .iter()
                .filter_map(|&section| self.files.get(section));
            lines.extend(files.map(|file| match file.unchanged {
                true => format!("`{}` is as it was.", printable(file.path.as_bytes())),
                false => file.listing().trim_end().to_owned(),
            }));
            lines.extend(
                call.left_out
                    .iter()
                    .map(|path| format!("Not applied: `{path}` was left out by the user.")),
            );
            lines.extend(problems);
            lines.extend(remark.map(String::from));
        } else if problems.is_empty() {
            lines.push(
                "No fault was found in this call, but another call in the same reply was refused."
                    .into(),
            );
            lines.push("Nothing was changed. Send this call again with the corrected one.".into());
        } else {
            lines.extend(problems);
            lines.push("Nothing was changed.".into());
        }
        if !call.not_run.is_empty() {
            let commands: Vec<_> = call
                .not_run
                .iter()
                .take(MOST_COMMANDS)
                .map(|command| format!("`{command}`"))
                .collect();
            let more = if call.not_run.len() > MOST_COMMANDS {
                " and more"
            } else {
                ""
            };
            lines.push(format!(
                "Only the patch was read. These commands were not run: {}{more}.",
                commands.join(", ")
            ));
        }
        lines.join("\n")
    }
}

/// Whether it is a call to the Responses API's own editor.
pub(crate) fn is_patch_call(sender: &Sender) -> bool {
    sender.protocol == Protocol::ApplyPatch
}

pub(crate) fn item(sender: &Sender, text: &str, is_ok: bool) -> Value {
    let Sender {
        protocol,
        id,
        tool,
        caller,
    } = sender;
    let mut item = match protocol {
        Protocol::ApplyPatch => {
            let status = if is_ok { "completed" } else { "failed" };
            json!({"type": "apply_patch_call_output", "call_id": id, "status": status, "output": text})
        }
        Protocol::Custom => {
            json!({"type": "custom_tool_call_output", "call_id": id, "output": text})
        }
        Protocol::Function => {
            json!({"type": "function_call_output", "call_id": id, "output": text})
        }
        Protocol::Shell => {
            let (stdout, stderr) = if is_ok { (text, "") } else { ("", text) };
            let outcome = json!({"type": "exit", "exit_code": u8::from(!is_ok)});
            json!({"type": "shell_call_output", "call_id": id, "output": [{"stdout": stdout, "stderr": stderr, "outcome": outcome}]})
        }
        // The SDK's type asks for `id`, and the service for `call_id`.
        Protocol::LocalShell => {
            return json!({"type": "local_shell_call_output", "id": id, "call_id": id, "output": text});
        }
        Protocol::Chat => return json!({"role": "tool", "tool_call_id": id, "content": text}),
        Protocol::Anthropic => {
            return json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": !is_ok});
        }
        Protocol::Gemini => {
            let mut response =
                json!({"name": tool, "response": {if is_ok { "output" } else { "error" }: text}});
            if !id.is_null() {
                response["id"] = id.clone();
            }
            return json!({"functionResponse": response});
        }
        Protocol::Interactions => {
            return json!({"type": "function_result", "call_id": id, "name": tool, "result": text, "is_error": !is_ok});
        }
        Protocol::Mcp => {
            return json!({"jsonrpc": "2.0", "id": id, "result": {"resultType": "complete", "content": [{"type": "text", "text": text}], "isError": !is_ok}});
        }
    };
    if let Some(caller) = caller {
        item["caller"] = caller.clone();
    }
    item
}
