//! What every agent's log comes down to.

use crate::reply::call::{Arguments, ToolCall};
use crate::reply::outcome::Outcome;
use serde_json::value::RawValue;

pub(super) enum Event {
    /// The agent's working folder. The first one is the root.
    Folder(String),
    /// The SHA-256 of the root's path, which is all that Gemini CLI keeps.
    RootHash(String),
    Call(Box<ToolCall>),
    Result(Box<Done>),
    /// Files changed, by no call that hunkit can read.
    Changes(Vec<Recorded>),
    /// The git diff of the whole run.
    Submission(String),
    /// Files may have changed, and the log does not show how.
    Gap(String),
    /// The conversation went back to an earlier point. The files may or may not have.
    Rewind,
}

/// The result of a call.
pub(super) struct Done {
    pub id: String,
    pub outcome: Outcome,
    /// What the tool really did, where that may differ from what it was asked.
    pub arguments: Option<Arguments>,
    pub is_changed_by_user: bool,
    pub files: Vec<Recorded>,
    /// All that a shell command changed, if the agent looked.
    pub changes: Option<Vec<Recorded>>,
    /// Whether the call's patches, and its commands, are in the log as events of their own.
    pub has_own_changes: bool,
    pub has_own_commands: bool,
}

/// What a log holds of a file that a call changed.
#[derive(Default)]
pub(super) struct Recorded {
    pub path: String,
    /// `Some(None)` says that there was no such file.
    pub before: Option<Option<String>>,
    pub after: Option<String>,
    /// Hunks with true line numbers.
    pub diff: Option<String>,
    /// Whether the diff shows each leading tab as two spaces.
    pub hides_tabs: bool,
    /// Whether there was a file, though `before` may not say what it held.
    pub existed: bool,
    pub is_deleted: bool,
    pub moved_to: Option<String>,
}

/// Whether an entry has the fields of an edit, as against a text that speaks of them.
pub(super) fn holds_edit(json: &str) -> bool {
    [
        "\"old_string\":",
        "\"structuredPatch\":",
        "\"unified_diff\":",
        ":\"*** Begin Patch",
        ": \"*** Begin Patch",
    ]
    .iter()
    .any(|field| json.contains(field))
}

pub(super) fn unknown_kind(kind: &str) -> Event {
    Event::Gap(format!(
        "an entry of the kind `{}` holds an edit, and hunkit does not know that kind",
        crate::text::shown(kind.as_bytes())
    ))
}

pub(super) type Events = Vec<Event>;

pub(super) fn call(id: &str, tool: &str, arguments: Option<&RawValue>) -> Event {
    call_with(
        id,
        tool,
        arguments.map_or(Arguments::Fields(Vec::new()), Arguments::from_json),
    )
}

pub(super) fn call_with(id: &str, tool: &str, arguments: Arguments) -> Event {
    Event::Call(
        ToolCall {
            id: id.into(),
            ..ToolCall::named(tool, arguments)
        }
        .into(),
    )
}

impl Done {
    pub fn new(id: &str, outcome: Outcome) -> Self {
        Self {
            id: id.into(),
            outcome,
            arguments: None,
            is_changed_by_user: false,
            files: Vec::new(),
            changes: None,
            has_own_changes: false,
            has_own_commands: false,
        }
    }

    /// By a flag that says whether the tool ran at all, and a command's exit code.
    pub fn flagged(id: &str, has_run: bool, exit_code: Option<i64>) -> Self {
        Self::new(
            id,
            match (has_run, exit_code) {
                (_, Some(code)) if code != 0 => Outcome::SomethingFailed,
                (true, _) => Outcome::Succeeded,
                (false, _) => Outcome::Failed,
            },
        )
    }
}

impl From<Done> for Event {
    fn from(done: Done) -> Self {
        Event::Result(done.into())
    }
}

/// The number after `label` at the start of a line, as in `Exit code 1`.
pub(super) fn exit_code(output: &str, label: &str) -> Option<i64> {
    let rest = output.lines().find_map(|line| line.strip_prefix(label))?;
    rest.split(|each: char| !each.is_ascii_digit() && each != '-')
        .next()?
        .parse()
        .ok()
}

/// A newer format may keep its edits where the reader does not look.
pub(super) fn newer_version(version: &serde_json::Value, newest: u64) -> Option<Event> {
    let version = version.as_u64().filter(|&version| version > newest)?;
    Some(Event::Gap(format!(
        "the log's format has version {version}, and hunkit reads up to version {newest}"
    )))
}
