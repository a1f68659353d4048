//! Claude Code's sessions, and the streams of its SDK.

use crate::logs::event::{self, Done, Event, Events, Recorded};
use crate::reply::call::Arguments;
use crate::reply::outcome::text_of;
use foldhash::HashSet;
use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'j")]
struct Entry<'j> {
    r#type: String,
    cwd: Option<String>,
    uuid: Option<String>,
    parent_uuid: Option<String>,
    is_meta: Option<bool>,
    is_sidechain: Option<bool>,
    message: Option<&'j RawValue>,
    /// In a `progress` entry, it may hold an entry of a subagent.
    data: Option<&'j RawValue>,
    #[serde(alias = "tool_use_result")]
    tool_use_result: Option<&'j RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'j")]
struct Part<'j> {
    r#type: String,
    id: String,
    name: String,
    input: Option<&'j RawValue>,
    tool_use_id: String,
    is_error: Option<bool>,
    content: Option<&'j RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FileResult {
    r#type: String,
    file_path: String,
    original_file: Option<String>,
    original_file_contents: Option<String>,
    content: Option<String>,
    old_string: Option<String>,
    new_string: Option<String>,
    replace_all: bool,
    user_modified: bool,
    /// The change is held for review, and the file is as it was.
    staged: bool,
}

#[derive(Default)]
pub(super) struct Reader {
    prompts: HashSet<String>,
    /// The entries that a prompt follows. A second prompt after the same one is a rewind.
    followed: HashSet<String>,
}

impl Reader {
    pub fn read(&mut self, json: &str, events: &mut Events) -> serde_json::Result<()> {
        let mut entry: Entry<'_> = serde_json::from_str(json)?;
        events.extend(entry.cwd.take().map(Event::Folder));
        if let Some(data) = entry.data.filter(|_| entry.r#type == "progress") {
            let progress: Entry<'_> = serde_json::from_str(data.get())?;
            let Some(inner) = progress
                .message
                .filter(|_| progress.r#type == "agent_progress")
            else {
                return Ok(());
            };
            entry = Entry {
                is_sidechain: Some(true),
                ..serde_json::from_str(inner.get())?
            };
        }
        let Some(message) = entry
            .message
            .filter(|_| matches!(&*entry.r#type, "user" | "assistant"))
        else {
            return Ok(());
        };
        let content = serde_json::from_str::<Part<'_>>(message.get())?
            .content
            .filter(|content| content.get().starts_with('['));
        let parts: Vec<Part<'_>> =
            content.map_or(Ok(Vec::new()), |list| serde_json::from_str(list.get()))?;
        for part in &parts {
            match (&*entry.r#type, &*part.r#type) {
                ("assistant", "tool_use") => {
                    events.push(event::call(&part.id, &part.name, part.input))
                }
                ("user", "tool_result") => events.push(result(part, entry.tool_use_result).into()),
                _ => {}
            }
        }
        let is_prompt = entry.r#type == "user"
            && entry.is_meta != Some(true)
            && entry.is_sidechain != Some(true)
            && parts.iter().all(|part| part.r#type != "tool_result");
        if let Some((own, parent)) = entry.uuid.zip(entry.parent_uuid).filter(|_| is_prompt) {
            // `/branch` may write an entry twice.
            events.extend(
                (self.prompts.insert(own) && !self.followed.insert(parent))
                    .then_some(Event::Rewind),
            );
        }
        Ok(())
    }
}

fn result(part: &Part<'_>, details: Option<&RawValue>) -> Done {
    let file: FileResult = details
        .and_then(|details| serde_json::from_str(details.get()).ok())
        .unwrap_or_default();
    let is_error = part.is_error == Some(true);
    let exit_code = part
        .content
        .filter(|_| is_error)
        .and_then(|content| event::exit_code(&text_of(content), "Exit code "));
    let mut done = Done::flagged(&part.tool_use_id, !is_error && !file.staged, exit_code);
    if file.file_path.is_empty() {
        return done;
    }
    // The tool may have matched other quotes than it was given, or the user may have changed the new text.
    if let Some((old, new)) = file.old_string.zip(file.new_string) {
        let fields = [
            ("file_path", file.file_path.clone()),
            ("old_string", old),
            ("new_string", new),
            ("replace_all", file.replace_all.to_string()),
        ];
        done.arguments = Some(Arguments::of_texts(fields));
    }
    // For a large file the copy is left empty.
    let copy = file
        .original_file
        .or(file.original_file_contents)
        .filter(|copy| !copy.is_empty());
    let before = if file.r#type == "create" {
        Some(None)
    } else {
        copy.map(Some)
    };
    done.is_changed_by_user = file.user_modified;
    done.files.push(Recorded {
        path: file.file_path,
        before,
        after: file.content,
        diff: None,
    });
    done
}
