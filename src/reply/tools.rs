//! What a tool call asks for, judged by the tool's name and its arguments.

use super::pieces::{Group, How, Piece};
use super::shell::{SavedFiles, Shell};
use super::transcript::{Outcome, Transcript};
use super::{Settings, json, outline, prose, replacements, script};
use crate::formats::edits;
use crate::formats::operations::Op;
use crate::report::call::Sender;
use crate::report::{Code, Diagnostic};
use crate::text::path;
use bstr::ByteSlice;
use serde::Deserialize;
use serde::de::{self, Deserializer as _, IgnoredAny};
use serde_json::value::RawValue;

const PATCH_TOOLS: &[&str] = &["apply_patch", "applypatch"];
const SHELL_TOOLS: &[&str] = &[
    "shell",
    "bash",
    "exec",
    "exec_command",
    "shell_command",
    "local_shell",
    "run_shell_command",
    "execute_bash",
];
const PATCH_KEYS: &[&str] = &[
    "input",
    "patch",
    "patches",
    "diff",
    "patchText",
    "patch_text",
    "arguments",
];
const COMMAND_KEYS: &[&str] = &["command", "cmd", "commands"];
const FOLDER_KEYS: &[&str] = &[
    "workdir",
    "working_directory",
    "cwd",
    "directory",
    "dir_path",
];
const PATH_KEYS: &[&str] = &[
    "path",
    "file_path",
    "filePath",
    "filename",
    "file_name",
    "file",
    "target_file",
];
/// No tool has more, and each costs memory.
const MOST_ARGUMENTS: usize = 1000;

pub(super) enum Field {
    Text(Vec<u8>),
    /// Anything but a string.
    Json(Box<RawValue>),
}

pub(super) enum Arguments {
    Text(Vec<u8>),
    Fields(Vec<(String, Field)>),
    Unreadable(Box<Diagnostic>),
}

pub(super) struct ToolCall {
    pub name: String,
    pub id: String,
    pub arguments: Arguments,
    pub sender: Option<Sender>,
    /// The session's working folder, where that is not its root.
    pub folder: Option<String>,
    pub is_cut: bool,
    pub is_marked_complete: bool,
    pub outcome: Option<Outcome>,
}

impl ToolCall {
    pub fn named(name: &[u8], arguments: Arguments) -> Self {
        let name = name.to_str_lossy().into_owned();
        Self {
            name,
            id: String::new(),
            arguments,
            sender: None,
            folder: None,
            is_cut: false,
            is_marked_complete: false,
            outcome: None,
        }
    }

    /// What its result is filed under. Gemini may give only the name.
    pub fn key(&self) -> String {
        if matches!(self.id.as_str(), "" | "null") {
            self.name.clone()
        } else {
            self.id.clone()
        }
    }

    /// The name in lower case, without a namespace such as `functions.` or `mcp__files__`.
    fn tool(&self) -> String {
        let name = self.name.rsplit(['.', ':', '/']).next().unwrap_or_default();
        name.rsplit("__").next().unwrap_or_default().to_lowercase()
    }
}

impl Field {
    fn from_json(raw: &RawValue) -> Self {
        json::string(raw).map_or_else(
            || Field::Json(raw.to_owned()),
            |text| Field::Text(text.into_bytes()),
        )
    }

    /// The string, or each string of the list.
    fn texts(&self) -> Vec<Vec<u8>> {
        let mut texts = Vec::new();
        match self {
            Field::Text(text) => texts.push(text.clone()),
            Field::Json(raw) => json::each(raw, &mut |item| {
                texts.extend(
                    json::string(item)
                        .filter(|text| !text.is_empty())
                        .map(String::into_bytes),
                )
            }),
        }
        texts
    }
}

struct FieldsVisitor;

impl<'j> de::Visitor<'j> for FieldsVisitor {
    type Value = Vec<(String, Field)>;

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("an object of arguments")
    }

    fn visit_map<M: de::MapAccess<'j>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut fields = Vec::new();
        while let Some((key, raw)) = map.next_entry::<String, &RawValue>()? {
            if fields.len() == MOST_ARGUMENTS {
                return Err(de::Error::custom(format!(
                    "a call has more than {MOST_ARGUMENTS} arguments"
                )));
            }
            if raw.get().starts_with('"') {
                // A lone surrogate is valid JSON, but no text.
                let text: String = serde_json::from_str(raw.get()).map_err(de::Error::custom)?;
                fields.push((key, Field::Text(text.into_bytes())));
            } else if raw.get() != "null" {
                fields.push((key, Field::Json(raw.to_owned())));
            }
        }
        Ok(fields)
    }
}

impl Arguments {
    pub fn from_json(raw: &RawValue) -> Self {
        if !raw.get().starts_with('"') {
            return Self::from_text(raw.get().as_bytes());
        }
        match serde_json::from_str::<String>(raw.get()) {
            Ok(text) => Self::from_text(text.as_bytes()),
            Err(error) => Arguments::Unreadable(json::unreadable(&error)),
        }
    }

    /// Arguments often come as JSON inside a string.
    pub fn from_text(text: &[u8]) -> Self {
        if !json::looks_like_json(text) {
            return Arguments::Text(text.to_vec());
        }
        let whole = serde_json::from_slice::<&RawValue>(text);
        let arguments = whole.and_then(|raw| {
            if !raw.get().starts_with('{') {
                return Ok(vec![("input".into(), Field::from_json(raw))]);
            }
            serde_json::Deserializer::from_str(raw.get()).deserialize_map(FieldsVisitor)
        });
        arguments.map_or_else(
            |error| Arguments::Unreadable(json::unreadable(&error)),
            Arguments::Fields,
        )
    }

    pub fn of_operation(raw: &RawValue) -> Self {
        Arguments::Fields(vec![("operation".into(), Field::Json(raw.to_owned()))])
    }

    pub fn of_command(raw: &RawValue) -> Self {
        Arguments::Fields(vec![("command".into(), Field::Json(raw.to_owned()))])
    }

    /// Whether an object of no known shape has a key under which a patch tool takes its patch.
    pub fn may_hold_edit(raw: &RawValue) -> bool {
        #[derive(Deserialize)]
        #[serde(field_identifier, rename_all = "snake_case")]
        enum Key {
            #[serde(
                alias = "operations",
                alias = "input",
                alias = "patch",
                alias = "patches",
                alias = "diff"
            )]
            #[serde(
                alias = "command",
                alias = "commands",
                alias = "cmd",
                alias = "arguments",
                alias = "action"
            )]
            Operation,
            #[serde(other)]
            Other,
        }
        struct HasKey;

        impl<'j> de::Visitor<'j> for HasKey {
            type Value = bool;

            fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str("an object")
            }

            fn visit_map<M: de::MapAccess<'j>>(self, mut map: M) -> Result<bool, M::Error> {
                let mut has_key = false;
                while let Some((key, IgnoredAny)) = map.next_entry()? {
                    has_key |= matches!(key, Key::Operation);
                }
                Ok(has_key)
            }
        }
        serde_json::Deserializer::from_str(raw.get())
            .deserialize_map(HasKey)
            .unwrap_or(false)
    }

    pub fn fields(&self) -> &[(String, Field)] {
        match self {
            Arguments::Fields(fields) => fields,
            Arguments::Text(_) | Arguments::Unreadable(_) => &[],
        }
    }

    fn under<'k>(&'k self, keys: &'k [&str]) -> impl Iterator<Item = (&'k str, &'k Field)> {
        self.fields()
            .iter()
            .map(|(key, field)| (key.as_str(), field))
            .filter(|(key, _)| keys.contains(key))
    }

    fn text(&self, keys: &[&str]) -> Option<Vec<u8>> {
        self.under(keys)
            .find_map(|(_, field)| field.texts().into_iter().next())
    }
}

/// What something is to hunkit. Of all that a reply holds, only the highest role is applied.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// A call that edits nothing.
    #[default]
    Other,
    /// A command that applies a patch which the reply does not hold.
    Unread,
    Text,
    /// A call to an unknown tool, one of whose arguments is a patch.
    Unknown,
    Replacement,
    Patch,
}

#[derive(Default)]
pub(super) struct Reading {
    pub role: Role,
    pub group: Group,
    pub tool: String,
    pub hint: Option<&'static str>,
}

struct Reader<'r> {
    settings: &'r Settings<'r>,
    files: &'r mut SavedFiles,
    folder: Vec<u8>,
    reading: Reading,
}

pub(super) fn read(call: &ToolCall, files: &mut SavedFiles, settings: &Settings<'_>) -> Reading {
    let (tool, arguments) = (call.tool(), &call.arguments);
    let session_folder = call.folder.as_deref().unwrap_or_default().as_bytes();
    let folder = arguments
        .text(FOLDER_KEYS)
        .map_or(session_folder.to_vec(), |inner| {
            path::join(session_folder, &inner)
        });
    let mut reader = Reader {
        settings,
        files,
        folder,
        reading: Reading::default(),
    };
    let is_patch_tool = PATCH_TOOLS.contains(&tool.as_str());
    if is_patch_tool || tool.is_empty() {
        reader.patch_tool(arguments, is_patch_tool);
    } else if edits::is_known(&tool) {
        return reader.replacement_tool(&tool, arguments);
    } else {
        reader.shell_tool(&tool, arguments);
        if reader.reading.group.pieces.is_empty() && !SHELL_TOOLS.contains(&tool.as_str()) {
            return reader.unknown_tool(arguments);
        }
    }
    let mut reading = reader.reading;
    let pieces = &mut reading.group.pieces;
    if is_patch_tool && !pieces.iter().any(Piece::is_edit) {
        pieces.push(super::no_patch(reading.hint.unwrap_or("the call holds no patch")).into());
    }
    if reading.role == Role::Other && !pieces.is_empty() {
        reading.role = if pieces.iter().any(Piece::is_edit) {
            Role::Patch
        } else {
            Role::Unread
        };
    }
    reading
}

impl Reader<'_> {
    fn push(&mut self, piece: impl Into<Piece>) {
        self.reading.group.pieces.push(piece.into());
    }

    fn patch_tool(&mut self, arguments: &Arguments, is_named: bool) {
        match arguments {
            Arguments::Text(text) => return self.patch_text(text),
            Arguments::Unreadable(problem) => return self.push(Piece::Problem(problem.clone())),
            Arguments::Fields(_) => {}
        }
        let is_operation = arguments
            .text(&["type"])
            .is_some_and(|kind| kind.ends_with(b"_file"))
            || (arguments.text(&["path"]).is_some()
                && arguments
                    .text(&["diff"])
                    .is_some_and(|diff| !outline::holds_patch(&diff)));
        if is_operation {
            return self.operation_in_fields(arguments);
        }
        for (key, field) in arguments.fields() {
            let key = key.as_str();
            match field {
                Field::Json(raw) if key.starts_with("operation") => {
                    json::each(raw, &mut |item| self.operation(item.get()))
                }
                Field::Json(raw) if PATCH_KEYS.contains(&key) || key == "action" => {
                    self.nested(raw)
                }
                Field::Text(text)
                    if PATCH_KEYS.contains(&key) || (is_named && outline::is_patch(text)) =>
                {
                    self.patch_text(text)
                }
                Field::Text(text) if COMMAND_KEYS.contains(&key) && outline::is_patch(text) => {
                    self.patch_text(text)
                }
                _ if COMMAND_KEYS.contains(&key) => self.command(key, field),
                Field::Text(text)
                    if is_named
                        && outline::holds_patch(text)
                        && self.reading.group.pieces.is_empty() =>
                {
                    self.patch_text(text)
                }
                _ => {}
            }
        }
    }

    /// A list of patches or operations, or one more object around the arguments.
    fn nested(&mut self, raw: &RawValue) {
        let settings = match self.settings.nested() {
            Ok(settings) => settings,
            Err(problem) => return self.push(Piece::Problem(problem)),
        };
        json::each(raw, &mut |item| {
            if !matches!(item.get().as_bytes().first(), Some(b'{' | b'"')) {
                return;
            }
            let mut call = ToolCall::named(b"", Arguments::from_json(item));
            call.folder = Some(self.folder.to_str_lossy().into_owned());
            let inner = read(&call, self.files, &settings);
            self.reading.group.pieces.extend(inner.group.pieces);
            self.reading.group.not_run.extend(inner.group.not_run);
        });
    }

    fn operation(&mut self, json: &str) {
        let how = How {
            folder: self.folder.clone(),
            ..How::default()
        };
        self.push(Op::from_json(json).map_or_else(Piece::Problem, |op| Piece::Operation(op, how)));
    }

    fn operation_in_fields(&mut self, arguments: &Arguments) {
        let keys = ["type", "path", "diff", "move_to", "moveTo"];
        let fields = arguments.under(&keys).map(|(key, field)| match field {
            Field::Text(text) => (key.to_owned(), text.to_str_lossy().into()),
            Field::Json(_) => (key.to_owned(), serde_json::Value::Bool(false)),
        });
        let how = How {
            folder: self.folder.clone(),
            ..How::default()
        };
        self.push(
            Op::from_value(fields.collect())
                .map_or_else(Piece::Problem, |op| Piece::Operation(op, how)),
        );
    }

    /// An argument that is meant to be a patch. It may be wrapped in all the ways that a message is.
    fn patch_text(&mut self, text: &[u8]) {
        let settings = match self.settings.nested() {
            Ok(settings) => settings,
            Err(problem) => return self.push(Piece::Problem(problem)),
        };
        let mut transcript = Transcript::new(&settings);
        prose::split_inner(text, &mut transcript);
        self.reading.hint = transcript.hint;
        let pieces = transcript.into_pieces();
        if !pieces.iter().any(Piece::is_edit) {
            return;
        }
        for mut piece in pieces {
            if let Some(how) = piece.how_mut() {
                how.folder = if how.folder.is_empty() {
                    self.folder.clone()
                } else {
                    path::join(&self.folder, &how.folder)
                };
            }
            self.push(piece);
        }
    }

    fn shell_tool(&mut self, tool: &str, arguments: &Arguments) {
        match arguments {
            Arguments::Text(code) if tool == "exec" && script::is_javascript(code) => {
                self.javascript(code)
            }
            Arguments::Text(script) if SHELL_TOOLS.contains(&tool) => {
                self.command("command", &Field::Text(script.clone()))
            }
            Arguments::Text(_) => {}
            // A broken call may have been the edit, or one of them.
            Arguments::Unreadable(problem) if SHELL_TOOLS.contains(&tool) => {
                let why = format!(
                    "the arguments of a call to `{tool}` cannot be read, so it may hold an edit"
                );
                self.reading.hint =
                    (problem.code == Code::Truncated).then_some("the only call was cut off");
                self.push(Diagnostic::new(Code::IgnoredCall, why));
            }
            Arguments::Unreadable(_) => {}
            Arguments::Fields(_) => {
                if let Some(code) = arguments
                    .text(&["code", "input"])
                    .filter(|code| tool == "exec" && script::is_javascript(code))
                {
                    self.javascript(&code);
                }
                arguments
                    .under(COMMAND_KEYS)
                    .for_each(|(key, field)| self.command(key, field));
            }
        }
    }

    fn command(&mut self, key: &str, field: &Field) {
        let texts = field.texts();
        let mut runs = Vec::new();
        if key == "commands" || matches!(field, Field::Text(_)) || texts.len() == 1 {
            runs.extend(
                texts
                    .iter()
                    .map(|script| Shell::in_folder(&self.folder).run_script(script, self.files)),
            );
        } else {
            runs.push(Shell::in_folder(&self.folder).run_words(texts, self.files));
        }
        for ran in runs {
            self.reading.hint = ran.hint.or(self.reading.hint);
            self.reading.group.pieces.extend(ran.pieces);
            self.reading.group.not_run.extend(ran.not_run);
        }
    }

    fn javascript(&mut self, code: &[u8]) {
        for call in script::tool_calls(code) {
            match call {
                script::Call::Patch(text) => self.patch_text(&text),
                script::Call::Shell { command, folder } => {
                    let inner = path::join(&self.folder, &folder);
                    let outer = std::mem::replace(&mut self.folder, inner);
                    self.folder
                        .truncate(self.folder.trim_end_with(|last| last == '/').len());
                    self.command("command", &Field::Text(command));
                    self.folder = outer;
                }
                script::Call::Other(name) => {
                    self.reading.group.not_run.push(format!("tools.{name}"))
                }
                script::Call::Unreadable(why) => self.push(super::pieces::unsupported(why)),
            }
        }
    }

    /// Some tools of these names take a patch, and some have nothing to do with files.
    fn replacement_tool(mut self, tool: &str, arguments: &Arguments) -> Reading {
        let how = How {
            folder: self.folder.clone(),
            ..How::default()
        };
        let takes_patch = arguments
            .text(PATCH_KEYS)
            .is_some_and(|text| outline::is_patch(&text));
        let Some(pieces) = replacements::read(tool, arguments, &how).filter(|_| !takes_patch)
        else {
            return self.unknown_tool(arguments);
        };
        self.reading.role = match pieces.iter().any(Piece::is_edit) {
            true => Role::Replacement,
            false if pieces.is_empty() => Role::Other,
            false => Role::Unread,
        };
        self.reading.group.pieces = pieces;
        self.reading
    }

    fn unknown_tool(mut self, arguments: &Arguments) -> Reading {
        self.reading.group = Group::default();
        let names_file = arguments.text(PATH_KEYS).is_some();
        let mut texts = Vec::new();
        if let Arguments::Text(text) = arguments {
            texts.push(text.clone());
        }
        // Beside a path, text under any other key is what the file is to hold.
        for (_, field) in arguments
            .fields()
            .iter()
            .filter(|(key, _)| !names_file || PATCH_KEYS.contains(&key.as_str()))
        {
            texts.extend(field.texts());
        }
        for text in texts.iter().filter(|text| outline::is_patch(text)) {
            self.patch_text(text);
            self.reading.role = Role::Unknown;
        }
        self.reading
    }
}
