//! Gemini CLI's chats, whole or a line at a time, and its `stream-json` output.

use crate::logs::event::{self, Done, Event, Events, Recorded};
use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'j")]
struct Entry<'j> {
    r#type: String,
    #[serde(rename = "projectHash")]
    project_hash: Option<String>,
    #[serde(rename = "$rewindTo")]
    rewind_to: Option<&'j RawValue>,
    #[serde(rename = "toolCalls")]
    tool_calls: Option<Vec<Call<'j>>>,
    // The stream's.
    tool_name: String,
    tool_id: String,
    parameters: Option<&'j RawValue>,
    status: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'j")]
struct Call<'j> {
    id: String,
    name: String,
    args: Option<&'j RawValue>,
    status: String,
    result: serde_json::Value,
    result_display: Option<&'j RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    original_content: Option<String>,
    new_content: Option<String>,
    is_new_file: bool,
}

pub(super) fn read(json: &str, events: &mut Events) -> serde_json::Result<()> {
    let entry: Entry<'_> = serde_json::from_str(json)?;
    events.extend(entry.project_hash.map(Event::RootHash));
    events.extend(entry.rewind_to.map(|_| Event::Rewind));
    match &*entry.r#type {
        "tool_use" => events.push(event::call(
            &entry.tool_id,
            &entry.tool_name,
            entry.parameters,
        )),
        "tool_result" => {
            events.push(Done::flagged(&entry.tool_id, entry.status == "success", None).into())
        }
        _ => {}
    }
    // A message is written again as its calls end.
    let has_ended = |call: &Call<'_>| {
        entry.r#type == "gemini" && matches!(&*call.status, "success" | "error" | "cancelled")
    };
    for call in entry.tool_calls.into_iter().flatten().filter(has_ended) {
        events.push(event::call(&call.id, &call.name, call.args));
        let output = call.result[0]["functionResponse"]["response"]["output"]
            .as_str()
            .filter(|_| call.name.contains("shell"));
        let mut done = Done::flagged(
            &call.id,
            call.status == "success",
            output.and_then(|output| event::exit_code(output, "Exit Code: ")),
        );
        let file: File = call
            .result_display
            .and_then(|shown| serde_json::from_str(shown.get()).ok())
            .unwrap_or_default();
        let arguments: serde_json::Value = call.args.map_or(Ok(Default::default()), |args| {
            serde_json::from_str(args.get())
        })?;
        if let Some(path) = arguments["file_path"]
            .as_str()
            .filter(|_| file.new_content.is_some())
        {
            let before = file
                .original_content
                .filter(|copy| !copy.is_empty() && !file.is_new_file);
            done.files.push(Recorded {
                path: path.into(),
                before: Some(before),
                after: file.new_content,
                ..Recorded::default()
            });
        }
        events.push(done.into());
    }
    Ok(())
}
