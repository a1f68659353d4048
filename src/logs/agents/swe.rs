//! The trajectories of SWE-agent and mini-swe-agent. Their calls have no ids, so they are numbered.

use crate::logs::event::{self, Done, Event, Events};
use crate::reply::call::Arguments;
use crate::reply::outcome::{Outcome, text_of};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// Where SWE-bench's images keep the project.
const USUAL_ROOT: &str = "/testbed";

/// A step of SWE-agent's, or the `info` or a message of mini-swe-agent's.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'j")]
struct Entry<'j> {
    action: Option<String>,
    observation: Option<String>,
    state: Value,
    info: Value,
    role: String,
    content: Option<&'j RawValue>,
    extra: Extra,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Extra {
    actions: Option<Vec<Value>>,
    returncode: Option<i64>,
}

#[derive(Default)]
pub(super) struct Reader {
    calls: usize,
}

impl Reader {
    pub fn read(&mut self, json: &str, events: &mut Events) -> serde_json::Result<()> {
        let entry: Entry<'_> = serde_json::from_str(json)?;
        let state = entry
            .state
            .as_str()
            .map_or(Ok(entry.state.clone()), serde_json::from_str)
            .unwrap_or_default();
        let folder = state["working_dir"]
            .as_str()
            .or(entry.info["config"]["environment"]["cwd"].as_str())
            .filter(|folder| folder.len() > 1);
        events.extend(
            entry.info["submission"]
                .as_str()
                .and_then(as_diff)
                .map(Event::Submission),
        );
        let is_first_step = self.calls == 0 && (entry.action.is_some() || entry.info.is_object());
        events.extend(
            folder
                .or(is_first_step.then_some(USUAL_ROOT))
                .map(|folder| Event::Folder(folder.into())),
        );
        if let Some(action) = &entry.action {
            let (tool, arguments) =
                tool_of(action, state["open_file"].as_str().unwrap_or_default());
            let observation = entry.observation.unwrap_or_default();
            // A shell command has no exit code here, and prints anything.
            let outcome = if tool == "bash" {
                Outcome::Succeeded
            } else {
                Outcome::of(&observation, None)
            };
            events.push(self.call(tool, arguments));
            events.push(Done::new("", outcome).into());
            return Ok(());
        }
        let text = entry.content.map(text_of).unwrap_or_default();
        if entry.role == "assistant" {
            let listed = entry.extra.actions.map(|actions| {
                actions
                    .iter()
                    .filter_map(|action| action["command"].as_str().map(String::from))
                    .collect()
            });
            for command in listed.unwrap_or_else(|| Vec::from_iter(fenced_command(&text))) {
                events.push(self.call("bash", Arguments::of_texts([("command", &*command)])));
            }
        } else {
            let exit_code = entry
                .extra
                .returncode
                .or_else(|| event::exit_code(&text, "<returncode>"));
            events.push(
                Done::flagged("", exit_code.is_some() || entry.role == "exit", exit_code).into(),
            );
        }
        Ok(())
    }

    fn call(&mut self, tool: &str, arguments: Arguments) -> Event {
        self.calls += 1;
        event::call_with(&format!("step-{}", self.calls), tool, arguments)
    }
}

/// A submission that came through a terminal has CRLF on every line, its headers too.
fn as_diff(submission: &str) -> Option<String> {
    let diff = submission.trim_start();
    let is_from_terminal = diff.matches('\n').count() == diff.matches("\r\n").count();
    diff.starts_with("diff --git ").then(|| {
        if is_from_terminal {
            diff.replace("\r\n", "\n")
        } else {
            diff.into()
        }
    })
}

/// Before its version 2, mini-swe-agent ran the one `bash` fence of a message.
fn fenced_command(message: &str) -> Option<String> {
    let (_, rest) = message
        .split_once("```bash\n")
        .or(message.split_once("```mswea_bash_command\n"))?;
    Some(rest.split_once("\n```")?.0.into())
}

/// SWE-agent spells each call as a command: `str_replace_editor create a.py --file_text '…'`.
fn tool_of(action: &str, open_file: &str) -> (&'static str, Arguments) {
    match action.split_whitespace().next() {
        Some("str_replace_editor") => {
            let words = shlex::split(action).unwrap_or_default();
            let options = words
                .get(3..)
                .unwrap_or_default()
                .chunks_exact(2)
                .map(|pair| (pair[0].trim_start_matches('-'), &*pair[1]));
            let first = ["command", "path"]
                .into_iter()
                .zip(words.iter().skip(1).map(String::as_str));
            (
                "str_replace_editor",
                Arguments::of_texts(first.chain(options)),
            )
        }
        // These edit through a window on the open file, which the trajectory does not hold.
        Some("edit" | "insert" | "create") => {
            ("window_edit", Arguments::of_texts([("path", open_file)]))
        }
        _ => ("bash", Arguments::of_texts([("command", action)])),
    }
}
