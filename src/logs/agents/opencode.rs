//! opencode's exports.

use crate::logs::event::{self, Done, Event, Events, Recorded};
use serde::Deserialize;
use serde_json::value::RawValue;

/// The export's `info`, or one of its messages.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'j")]
struct Entry<'j> {
    info: Info,
    parts: Vec<Part<'j>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    directory: Option<String>,
    role: String,
    revert: Option<serde::de::IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'j")]
struct Part<'j> {
    tool: String,
    #[serde(rename = "callID")]
    call_id: String,
    state: State<'j>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'j")]
struct State<'j> {
    status: String,
    input: Option<&'j RawValue>,
    metadata: Option<&'j RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    exit: Option<i64>,
    filepath: String,
    exists: Option<bool>,
    diff: Option<String>,
    filediff: Option<File>,
    files: Vec<File>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    #[serde(alias = "filePath")]
    file: String,
    r#type: String,
    before: Option<String>,
    after: Option<String>,
    #[serde(alias = "diff")]
    patch: Option<String>,
}

pub(super) fn read(json: &str, events: &mut Events) -> serde_json::Result<()> {
    let entry: Entry<'_> = serde_json::from_str(json)?;
    events.extend(entry.info.directory.map(Event::Folder));
    events.extend(entry.info.revert.map(|_| Event::Rewind));
    for Part {
        tool,
        call_id,
        state,
    } in entry
        .parts
        .iter()
        .filter(|part| entry.info.role != "user" && !part.tool.is_empty())
    {
        events.push(event::call(call_id, tool, state.input));
        // Each tool has metadata of its own kind.
        let metadata: Metadata = state
            .metadata
            .and_then(|metadata| serde_json::from_str(metadata.get()).ok())
            .unwrap_or_default();
        let edited = metadata.filediff.map(|file| File {
            patch: file.patch.or(metadata.diff),
            ..file
        });
        let mut files: Vec<_> = metadata
            .files
            .into_iter()
            .chain(edited)
            .map(recorded)
            .collect();
        files.extend(metadata.exists.map(|existed| Recorded {
            path: metadata.filepath,
            before: (!existed).then_some(None),
            existed,
            ..Recorded::default()
        }));
        events.push(
            Done {
                files,
                ..Done::flagged(call_id, state.status == "completed", metadata.exit)
            }
            .into(),
        );
    }
    Ok(())
}

fn recorded(file: File) -> Recorded {
    let before = if file.r#type == "add" {
        Some(None)
    } else {
        file.before.filter(|copy| !copy.is_empty()).map(Some)
    };
    let is_in_place = matches!(&*file.r#type, "" | "add" | "update");
    Recorded {
        path: file.file,
        before,
        after: file.after.filter(|_| is_in_place),
        diff: file.patch,
        ..Recorded::default()
    }
}
