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
    structured_patch: Vec<ShownHunk>,
    bash_edit_diff: Option<ShellChanges>,
    background_task_id: Option<String>,
    agent_id: Option<String>,
    tool_stats: serde_json::Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ShownHunk {
    old_start: usize,
    old_lines: usize,
    new_start: usize,
    new_lines: usize,
    lines: Vec<String>,
}

/// What Claude Code found changed after a shell command.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ShellChanges {
    files: Vec<ShellChange>,
    /// Also those that have no hunks here.
    changed_files: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ShellChange {
    file_path: String,
    hunks: Vec<ShownHunk>,
    created: bool,
    deleted: bool,
}

fn as_diff(hunks: &[ShownHunk]) -> Option<String> {
    let text = |hunk: &ShownHunk| {
        format!(
            "@@ -{},{} +{},{} @@\n{}\n",
            hunk.old_start,
            hunk.old_lines,
            hunk.new_start,
            hunk.new_lines,
            hunk.lines.join("\n")
        )
    };
    (!hunks.is_empty()).then(|| hunks.iter().map(text).collect())
}

impl ShellChanges {
    fn into_records(self) -> Vec<Recorded> {
        let unshown = self
            .changed_files
            .iter()
            .filter(|path| !self.files.iter().any(|file| file.file_path == **path));
        let record = |file: &ShellChange| {
            // The hunk of a file that comes or goes is the whole file.
            let lines = || file.hunks.iter().flat_map(|hunk| &hunk.lines);
            let mut whole = String::from_iter(
                lines()
                    .filter_map(|line| line.strip_prefix(['+', '-']))
                    .map(|text| format!("{text}\n")),
            );
            whole.truncate(
                whole
                    .len()
                    .saturating_sub(usize::from(lines().any(|line| line.starts_with('\\')))),
            );
            let whole = Some(whole).filter(|_| !file.hunks.is_empty());
            Recorded {
                path: file.file_path.clone(),
                before: if file.created {
                    Some(None)
                } else {
                    whole.clone().filter(|_| file.deleted).map(Some)
                },
                after: whole.filter(|_| file.created),
                diff: as_diff(&file.hunks).filter(|_| !file.created),
                is_deleted: file.deleted,
                ..Recorded::default()
            }
        };
        self.files
            .iter()
            .map(record)
            .chain(unshown.map(|path| Recorded {
                path: path.clone(),
                ..Recorded::default()
            }))
            .collect()
    }
}

#[derive(Default)]
pub(super) struct Reader {
    prompts: HashSet<String>,
    /// The entries that a prompt follows. A second prompt after the same one is a rewind.
    followed: HashSet<String>,
    has_subagents: bool,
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
        self.has_subagents |= entry.is_sidechain == Some(true);
        let Some(message) = entry
            .message
            .filter(|_| matches!(&*entry.r#type, "user" | "assistant"))
        else {
            // These repeat what the calls say.
            let is_known = entry.r#type.starts_with("api-request")
                || matches!(
                    &*entry.r#type,
                    "call-started"
                        | "progress"
                        | "attachment"
                        | "system"
                        | "result"
                        | "stream_event"
                        | "control_request"
                        | "control_response"
                );
            events.extend(
                (!is_known && event::holds_edit(json)).then(|| event::unknown_kind(&entry.r#type)),
            );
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
                ("user", "tool_result") => {
                    let details: FileResult = entry
                        .tool_use_result
                        .and_then(|details| serde_json::from_str(details.get()).ok())
                        .unwrap_or_default();
                    let has_edited = details.agent_id.is_some()
                        && details.tool_stats["editFileCount"].as_u64() > Some(0);
                    let why = "a subagent edited files, and its log is not here; name the session's file, so that its `subagents` folder is found";
                    events.extend(
                        (has_edited && !self.has_subagents).then(|| Event::Gap(why.into())),
                    );
                    events.push(result(part, details).into())
                }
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

fn result(part: &Part<'_>, file: FileResult) -> Done {
    let is_error = part.is_error == Some(true);
    let exit_code = part
        .content
        .filter(|_| is_error)
        .and_then(|content| event::exit_code(&text_of(content), "Exit code "));
    // A command that is still running may yet fail.
    let exit_code = exit_code.or(file.background_task_id.map(|_| -1));
    let mut done = Done::flagged(&part.tool_use_id, !is_error && !file.staged, exit_code);
    done.changes = file.bash_edit_diff.map(ShellChanges::into_records);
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
        diff: as_diff(&file.structured_patch),
        hides_tabs: true,
        existed: file.r#type == "update",
        ..Recorded::default()
    });
    done
}
