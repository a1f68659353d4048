//! Codex's rollouts, and the output of `codex exec --json`.

use crate::logs::event::{self, Done, Event, Events, Recorded};
use crate::reply::call::Arguments;
use crate::reply::outcome::Outcome;
use crate::reply::raw::Object;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'j")]
struct Entry<'j> {
    r#type: String,
    #[serde(alias = "item")]
    payload: Option<&'j RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'j")]
struct Item<'j> {
    r#type: String,
    id: Option<String>,
    call_id: Option<String>,
    cwd: Option<String>,
    name: Option<String>,
    namespace: Option<String>,
    server: String,
    tool: String,
    #[serde(alias = "input", alias = "action")]
    arguments: Option<&'j RawValue>,
    command: Option<&'j RawValue>,
    status: Option<String>,
    success: bool,
    exit_code: Option<i64>,
    changes: Option<&'j RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Change {
    r#type: String,
    path: String,
    content: Option<String>,
    unified_diff: Option<String>,
    move_path: Option<String>,
}

/// A call that has no output yet.
struct Open {
    id: String,
    /// A script calls other tools, and each that runs gets an item in the log.
    is_script: bool,
    has_own_changes: bool,
    has_own_commands: bool,
}

#[derive(Default)]
pub(super) struct Reader {
    open: Vec<Open>,
    /// Newer releases record a patch twice.
    last_change: String,
}

impl Reader {
    fn change(
        &mut self,
        id: &str,
        item: &Item<'_>,
        is_made: bool,
        events: &mut Events,
    ) -> serde_json::Result<()> {
        if std::mem::replace(&mut self.last_change, id.into()) == id {
            return Ok(());
        }
        let changes: BTreeMap<String, Change> =
            item.changes.map_or(Ok(BTreeMap::new()), |changes| {
                serde_json::from_str(changes.get())
            })?;
        let files = changes.into_iter().map(recorded).collect();
        if self.open.iter().any(|call| call.id == id) {
            events.push(
                Done {
                    files,
                    ..Done::flagged(id, is_made, None)
                }
                .into(),
            );
        } else {
            self.open
                .iter_mut()
                .filter(|call| call.is_script)
                .for_each(|call| call.has_own_changes = true);
            events.extend(is_made.then_some(Event::Changes(files)));
        }
        Ok(())
    }

    fn completed(&mut self, item: &Item<'_>, events: &mut Events) -> serde_json::Result<()> {
        let (id, is_completed) = (
            item.id.as_deref().unwrap_or_default(),
            item.status.as_deref() == Some("completed"),
        );
        let is_of_script = self.open.iter().all(|call| call.id != id)
            && self.open.iter().any(|call| call.is_script);
        match (&*item.r#type, item.command) {
            ("FileChange", _) => return self.change(id, item, is_completed, events),
            ("CommandExecution", Some(command)) if is_of_script => {
                self.open
                    .iter_mut()
                    .filter(|call| call.is_script)
                    .for_each(|call| call.has_own_commands = true);
                let folder = item
                    .cwd
                    .as_deref()
                    .map(|folder| folder.trim_start_matches("file://"));
                let arguments = serde_json::value::to_raw_value(
                    &serde_json::json!({"command": command, "workdir": folder}),
                )?;
                events.push(event::call(id, "shell", Some(&arguments)));
            }
            ("McpToolCall", _) if is_of_script => events.push(event::call(
                id,
                &format!("mcp__{}__{}", item.server, item.tool),
                item.arguments,
            )),
            ("McpToolCall", _) => {}
            _ => return Ok(()),
        }
        events.push(Done::flagged(id, is_completed, item.exit_code).into());
        Ok(())
    }

    pub fn read(&mut self, json: &str, events: &mut Events) -> serde_json::Result<()> {
        let entry: Entry<'_> = serde_json::from_str(json)?;
        // The first rollouts had items with no entry around them.
        let payload = entry
            .payload
            .map_or_else(|| serde_json::from_str(json), Ok)?;
        if matches!(
            &*entry.r#type,
            "compacted" | "item.started" | "item.updated"
        ) {
            return Ok(());
        }
        let item: Item<'_> = serde_json::from_str(payload.get())?;
        let id = item
            .call_id
            .as_deref()
            .or(item.id.as_deref())
            .unwrap_or_default();
        let is_completed = item.status.as_deref() == Some("completed");
        match (&*entry.r#type, &*item.r#type) {
            ("session_meta" | "turn_context", _) => events.extend(item.cwd.map(Event::Folder)),
            (_, "function_call" | "custom_tool_call") => {
                let name = Vec::from_iter(
                    item.namespace
                        .as_deref()
                        .into_iter()
                        .chain(item.name.as_deref()),
                )
                .join("__");
                self.open.push(Open {
                    id: id.into(),
                    is_script: name == "exec",
                    has_own_changes: false,
                    has_own_commands: false,
                });
                events.push(event::call(id, &name, item.arguments));
            }
            (_, "item_completed") => {
                let inner = serde_json::from_str::<Entry<'_>>(payload.get())?.payload;
                // Other kinds of item use these fields' names in their own ways.
                let kind = inner
                    .map(|inner| serde_json::from_str::<Entry<'_>>(inner.get()))
                    .transpose()?
                    .unwrap_or_default()
                    .r#type;
                if let Some(inner) = inner
                    .filter(|_| matches!(&*kind, "FileChange" | "CommandExecution" | "McpToolCall"))
                {
                    self.completed(&serde_json::from_str(inner.get())?, events)?;
                }
            }
            (_, "local_shell_call") => events.push(event::call(id, "shell", item.arguments)),
            (_, "function_call_output" | "custom_tool_call_output" | "local_shell_call_output") => {
                let mut done = Done::new(
                    id,
                    Outcome::of_result(&Object::of(payload).unwrap_or_default()),
                );
                if let Some(call) = self.open.extract_if(.., |call| call.id == id).last() {
                    (done.has_own_changes, done.has_own_commands) =
                        (call.has_own_changes, call.has_own_commands);
                }
                events.push(done.into());
            }
            (_, "patch_apply_end") => self.change(id, &item, item.success, events)?,
            (_, "thread_rolled_back") => events.push(Event::Rewind),
            ("item.completed", "command_execution") => {
                events.extend(item.command.map(|command| {
                    event::call_with(id, "shell", Arguments::one("command", command))
                }));
                events.push(Done::flagged(id, is_completed, item.exit_code).into());
            }
            // It names its files, and does not say what became of them.
            ("item.completed", "file_change") => {
                let changes: Vec<Change> = item.changes.map_or(Ok(Vec::new()), |changes| {
                    serde_json::from_str(changes.get())
                })?;
                for (number, change) in changes.into_iter().enumerate() {
                    let id = format!("{id}.{number}");
                    events.push(event::call_with(
                        &id,
                        "file_update",
                        Arguments::of_texts([("path", change.path)]),
                    ));
                    events.push(Done::flagged(&id, is_completed, None).into());
                }
            }
            // These repeat what the calls say.
            (
                _,
                "patch_apply_begin"
                | "turn_diff"
                | "item_started"
                | "mcp_tool_call_begin"
                | "mcp_tool_call_end"
                | "message"
                | "user_message"
                | "agent_message"
                | "task_complete"
                | "exec_command_end"
                | "apply_patch_approval_request",
            ) => {}
            (_, kind) => events.extend(event::holds_edit(json).then(|| event::unknown_kind(kind))),
        }
        Ok(())
    }
}

fn recorded((path, change): (String, Change)) -> Recorded {
    let (is_added, is_deleted) = (change.r#type == "add", change.r#type == "delete");
    Recorded {
        path,
        before: change.content.clone().filter(|_| is_deleted).map(Some),
        after: change.content.filter(|_| is_added),
        diff: change.unified_diff,
        moved_to: change.move_path,
        is_deleted,
        ..Recorded::default()
    }
}

/// The commit at which the session began, from the first line of its log.
#[cfg(not(target_family = "wasm"))]
pub(super) fn commit(first_line: &[u8]) -> Option<String> {
    let entry: serde_json::Value = serde_json::from_slice(first_line).ok()?;
    let id = entry.get("payload").unwrap_or(&entry)["git"]["commit_hash"].as_str()?;
    id.bytes()
        .all(|byte| byte.is_ascii_hexdigit())
        .then(|| id.into())
}
