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
}

pub(super) fn read(json: &str, events: &mut Events) -> serde_json::Result<()> {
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
        (_, "function_call" | "custom_tool_call") => events.push(event::call(
            id,
            item.name.as_deref().unwrap_or_default(),
            item.arguments,
        )),
        (_, "local_shell_call") => events.push(event::call(id, "shell", item.arguments)),
        (_, "function_call_output" | "custom_tool_call_output" | "local_shell_call_output") => {
            events.push(
                Done::new(
                    id,
                    Outcome::of_result(&Object::of(payload).unwrap_or_default()),
                )
                .into(),
            );
        }
        (_, "patch_apply_end") => {
            let changes: BTreeMap<String, Change> =
                item.changes.map_or(Ok(BTreeMap::new()), |changes| {
                    serde_json::from_str(changes.get())
                })?;
            events.push(
                Done {
                    files: changes.into_iter().map(recorded).collect(),
                    ..Done::flagged(id, item.success, None)
                }
                .into(),
            );
        }
        (_, "thread_rolled_back") => events.push(Event::Rewind),
        ("item.completed", "command_execution") => {
            events.extend(
                item.command.map(|command| {
                    event::call_with(id, "shell", Arguments::one("command", command))
                }),
            );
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
        _ => {}
    }
    Ok(())
}

fn recorded((path, change): (String, Change)) -> Recorded {
    let before = change
        .content
        .filter(|_| change.r#type == "delete")
        .map(Some);
    Recorded {
        path,
        before,
        after: None,
        diff: change.unified_diff,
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
