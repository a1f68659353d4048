//! Copilot CLI's events.

use crate::logs::event::{self, Done, Event, Events};
use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'j")]
struct Entry<'j> {
    r#type: String,
    data: Data<'j>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'j")]
struct Data<'j> {
    context: serde_json::Value,
    version: serde_json::Value,
    tool_call_id: String,
    tool_name: String,
    arguments: Option<&'j RawValue>,
    success: bool,
    result: serde_json::Value,
}

pub(super) fn read(json: &str, events: &mut Events) -> serde_json::Result<()> {
    let Entry { r#type, data } = serde_json::from_str(json)?;
    match &*r#type {
        "session.start" => events.extend(
            ["gitRoot", "cwd"]
                .iter()
                .filter_map(|key| Some(Event::Folder(data.context[key].as_str()?.into())))
                .chain(event::newer_version(&data.version, 1)),
        ),
        "tool.execution_start" => events.push(event::call(
            &data.tool_call_id,
            &data.tool_name,
            data.arguments,
        )),
        "tool.execution_complete" => {
            let last_line = data.result["content"]
                .as_str()
                .and_then(|output| output.lines().last())
                .filter(|line| line.starts_with('<'));
            let exit_code = last_line.and_then(|line| match line.split_once("with exit code ") {
                Some((_, code)) => event::exit_code(code, ""),
                // A command that is still running may yet fail.
                None => {
                    (line.contains("background") || line.contains("still running")).then_some(-1)
                }
            });
            events.push(Done::flagged(&data.tool_call_id, data.success, exit_code).into());
        }
        _ => {}
    }
    Ok(())
}
