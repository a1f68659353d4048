//! pi's sessions.

use crate::logs::event::{self, Done, Event, Events};
use crate::reply::outcome::text_of;
use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'j")]
struct Entry<'j> {
    r#type: String,
    cwd: Option<String>,
    version: serde_json::Value,
    message: Message<'j>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'j")]
struct Message<'j> {
    role: String,
    content: Option<&'j RawValue>,
    tool_call_id: String,
    is_error: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'j")]
struct Part<'j> {
    r#type: String,
    id: String,
    name: String,
    arguments: Option<&'j RawValue>,
}

pub(super) fn read(json: &str, events: &mut Events) -> serde_json::Result<()> {
    let Entry {
        r#type,
        cwd,
        version,
        message,
    } = serde_json::from_str(json)?;
    match (&*r#type, &*message.role, message.content) {
        ("session", ..) => events.extend(
            cwd.map(Event::Folder)
                .into_iter()
                .chain(event::newer_version(&version, 3)),
        ),
        ("branch_summary", ..) => events.push(Event::Rewind),
        (_, "assistant", Some(parts)) if parts.get().starts_with('[') => {
            let parts: Vec<Part<'_>> = serde_json::from_str(parts.get())?;
            events.extend(
                parts
                    .iter()
                    .filter(|part| part.r#type == "toolCall")
                    .map(|part| event::call(&part.id, &part.name, part.arguments)),
            );
        }
        (_, "toolResult", output) => {
            let exit_code = output
                .filter(|_| message.is_error)
                .and_then(|output| event::exit_code(&text_of(output), "Command exited with code "));
            events.push(Done::flagged(&message.tool_call_id, !message.is_error, exit_code).into());
        }
        _ => {}
    }
    Ok(())
}
