//! What a tool call asks for, judged by the tool's name and its arguments.

mod edits;
mod script;
mod unknown;

use super::call::{Arguments, Field, ToolCall};
use super::finding::{Finding, How, cut_off, ignored, no_patch, unsupported};
use super::settings::Settings;
use super::shell::{Event, Ran, SavedFiles, Shell};
use super::text::{self, Passage};
use super::tools::{
    self, COMMAND, CONTENT, DRY_RUN, FOLDER, LIST, NEW, OLD, PATCH, PATH, ToolKind,
};
use super::transcript::{Said, Transcript, without_patch};
use super::{looks, raw};
use crate::formats::blocks;
use crate::formats::operations::Op;
use crate::patch::{Format, Patch};
use crate::report::{Code, Diagnostic};
use crate::text::{path, shown};
use bstr::ByteSlice;
use serde_json::value::RawValue;

#[derive(Default)]
pub(crate) struct Reading {
    pub findings: Vec<Finding<'static>>,
    /// The commands beside the patch in a shell call.
    pub not_run: Vec<String>,
}

struct Reader<'r> {
    call: &'r ToolCall,
    settings: &'r Settings<'r>,
    saved: &'r mut SavedFiles,
    folder: Vec<u8>,
    reading: Reading,
}

pub(crate) fn read(call: &ToolCall, saved: &mut SavedFiles, settings: &Settings<'_>) -> Reading {
    let arguments = &call.arguments;
    let folder = arguments
        .text(FOLDER)
        .filter(|inner| !inner.is_empty())
        .map_or_else(
            || call.folder.clone(),
            |inner| path::join(&call.folder, &inner.replace("\\", "/")),
        );
    let mut reader = Reader {
        call,
        settings,
        saved,
        folder,
        reading: Reading::default(),
    };
    match (kind_of(call, settings), arguments) {
        (None, _) => reader.push(unknown::finding(call)),
        // A broken call may have been the edit, or one of them.
        (Some(ToolKind::Shell), Arguments::Unreadable(_)) => reader.push(ignored(format!(
            "the arguments of a call to `{}` cannot be read, so it may hold an edit",
            reader.name()
        ))),
        (_, Arguments::Unreadable(problem)) => reader.push(Finding::Unreadable(problem.clone())),
        _ if edits::flag(arguments, DRY_RUN) == Ok(Some(true)) => reader.push(Finding::NotAnEdit(
            format!("the call to `{}` is a dry run", reader.name()),
        )),
        (Some(ToolKind::Patch), _) => reader.patch_tool(),
        (Some(ToolKind::Shell), _) => reader.shell_tool(),
        (Some(ToolKind::Blocks), _) => reader.blocks_tool(),
        (Some(kind), _) => reader.edit_tool(kind),
    }
    let is_patch_file = |finding: &Finding<'_>| matches!(finding, Finding::Action(action) if reader.saved.is_about_a_patch(action));
    reader
        .reading
        .findings
        .retain(|finding| !is_patch_file(finding));
    reader.reading
}

/// Some tools that usually take old and new text take a patch, and some of the same name have nothing to do with files.
fn kind_of(call: &ToolCall, settings: &Settings<'_>) -> Option<ToolKind> {
    let (tool, arguments) = (call.tool(), &call.arguments);
    let takes_patch = matches!(arguments, Arguments::Text(text) if looks::is_patch(text))
        || arguments.text(PATCH).is_some_and(looks::is_patch);
    let has_old_text = arguments.has(OLD) || arguments.has(LIST);
    if settings
        .edit_tools
        .iter()
        .any(|own| own.eq_ignore_ascii_case(&call.name) || own.eq_ignore_ascii_case(&tool))
    {
        let by_fields = [
            (has_old_text && !arguments.has(COMMAND), ToolKind::Replace),
            (
                arguments.has(COMMAND) && arguments.has(PATH),
                ToolKind::TextEditor,
            ),
            (
                arguments.has(CONTENT) && arguments.has(PATH),
                ToolKind::Write,
            ),
            (
                arguments.has(PATH)
                    && arguments
                        .text(&["diff"])
                        .is_some_and(|diff| diff.lines().any(blocks::opens)),
                ToolKind::Blocks,
            ),
        ];
        return Some(
            by_fields
                .into_iter()
                .find_map(|(fits, kind)| fits.then_some(kind))
                .unwrap_or(ToolKind::Patch),
        );
    }
    let only_new_text = arguments
        .fields()
        .all(|(key, _)| NEW.contains(&key) || key == "content")
        && !matches!(arguments, Arguments::Text(_));
    let has_text = has_old_text || arguments.has(NEW) || arguments.has(CONTENT);
    match if tool.is_empty() {
        ToolKind::Patch
    } else {
        tools::kind(&tool)?
    } {
        // An HTTP client's.
        ToolKind::Patch if tool == "patch" && !takes_patch && !arguments.has(&["patchText"]) => {
            None
        }
        kind @ (ToolKind::Patch | ToolKind::Shell) => Some(kind),
        _ if takes_patch => Some(ToolKind::Patch),
        kind @ (ToolKind::TextEditor | ToolKind::Blocks) => Some(kind),
        kind => {
            ((has_text && arguments.has(PATH)) || has_old_text || only_new_text).then_some(kind)
        }
    }
}

impl Reader<'_> {
    fn push(&mut self, finding: impl Into<Finding<'static>>) {
        self.reading.findings.push(finding.into());
    }

    fn name(&self) -> String {
        shown(self.call.name.as_bytes())
    }

    fn how(&self) -> How {
        How {
            folder: self.folder.clone(),
            ..How::default()
        }
    }

    fn passage(&self) -> Passage {
        Passage {
            is_closed: !self.call.is_cut,
            is_cut: self.call.is_cut,
            how: self.how(),
            ..Passage::default()
        }
    }

    fn unreadable(&mut self, why: &str) {
        let mut problem = Diagnostic::new(
            Code::InvalidJson,
            format!("the call to `{}` cannot be read: {why}", self.name()),
        );
        if let Some(path) = unknown::path_of(&self.call.arguments) {
            problem.set_path(&path::join(&self.folder, path));
        }
        self.push(problem.help("send the call again, with the tool's own fields and no others"));
    }

    /// For an edit that is made of fields, and so has no end of its own to show that it is whole.
    fn push_fields(&mut self, mut patch: Patch<'static>) {
        self.how().carry_out(&mut patch, 0, 0);
        patch.diagnostics.extend(self.call.is_cut.then(cut_off));
        self.push(patch);
    }

    fn edit_tool(&mut self, kind: ToolKind) {
        match edits::read(kind, &self.call.tool(), &self.call.arguments) {
            Err(_) if self.call.is_cut => self.push(cut_off()),
            Err(why) => self.unreadable(&why),
            Ok(files) if files.is_empty() => self.push(Finding::NotAnEdit(format!(
                "the call to `{}` only views a file",
                self.name()
            ))),
            Ok(mut files) => {
                let mut source = Vec::new();
                files.iter_mut().for_each(|file| file.lay_out(&mut source));
                self.push_fields(Patch {
                    files,
                    source: source.into(),
                    ..Patch::new(b"", Some(Format::Edits), self.settings.dialect)
                });
            }
        }
    }

    fn blocks_tool(&mut self) {
        let arguments = &self.call.arguments;
        let listed = arguments
            .text(&["args"])
            .map(listed_files)
            .unwrap_or_default();
        let files: Vec<_> = arguments
            .text(PATH)
            .zip(arguments.text(&["diff"]))
            .into_iter()
            .chain(listed)
            .collect();
        let has_blocks =
            |(path, diff): &(&[u8], &[u8])| !path.is_empty() && diff.lines().any(blocks::opens);
        if self.call.is_cut {
            return self.push(cut_off());
        } else if files.is_empty() || !files.iter().all(has_blocks) {
            return self.unreadable("it does not give a path with SEARCH/REPLACE blocks");
        }
        for (path, diff) in files {
            let passage = Passage {
                file: Some(path.replace("\\", "/")),
                ..self.passage()
            };
            self.push(text::given(diff, &passage, self.settings).into_owned());
        }
    }

    fn patch_tool(&mut self) {
        let (arguments, is_named) = (&self.call.arguments, !self.call.name.is_empty());
        let is_operation = arguments
            .text(&["type"])
            .is_some_and(|kind| kind.ends_with(b"_file"))
            || (arguments.has(&["path"])
                && arguments
                    .text(&["diff"])
                    .is_some_and(|diff| !looks::holds_patch(diff)));
        if let Arguments::Text(text) = arguments {
            self.patch_text(text);
        } else if is_operation {
            let value = |field: &Field| {
                if let Field::Text(text) = field {
                    text.to_str_lossy().into()
                } else {
                    serde_json::Value::Bool(false)
                }
            };
            let fields = arguments
                .under(&["type", "path", "diff", "move_to", "moveTo"])
                .map(|(key, field)| (key, value(field)));
            return self.operation(Op::from_value(fields.collect()));
        }
        for (key, field) in arguments.fields() {
            match field {
                Field::Json(list) if key.starts_with("operation") => self
                    .each(list, |reader, item| {
                        reader.operation(Op::from_json(item.get()))
                    }),
                Field::Json(list) if PATCH.contains(&key) || key == "action" => {
                    self.each(list, Self::inner_arguments)
                }
                Field::Text(text)
                    if PATCH.contains(&key)
                        || ((is_named || COMMAND.contains(&key)) && looks::is_patch(text)) =>
                {
                    self.patch_text(text)
                }
                _ if COMMAND.contains(&key) => self.command(key, field),
                Field::Text(text) if is_named && looks::holds_patch(text) && !self.has_edit() => {
                    self.patch_text(text)
                }
                _ => {}
            }
        }
        if is_named && !self.has_edit() {
            let why = match self.reading.findings.pop() {
                Some(Finding::NotAnEdit(why)) => why,
                _ => format!("the call to `{}` holds no patch", self.name()),
            };
            self.push(if self.call.is_cut {
                cut_off()
            } else {
                no_patch(&why)
            });
        }
    }

    fn has_edit(&self) -> bool {
        self.reading.findings.iter().any(Finding::is_edit)
    }

    fn each(&mut self, list: &RawValue, visit: fn(&mut Self, &RawValue)) {
        let _ = raw::each(list, &mut |item| {
            visit(self, item);
            Ok(())
        });
    }

    /// One of a list of patches, or one more object around the arguments.
    fn inner_arguments(&mut self, item: &RawValue) {
        if matches!(item.get().as_bytes()[0], b'{' | b'"') {
            self.inner_call(ToolCall::named("", Arguments::from_json(item)));
        }
    }

    fn inner_call(&mut self, mut call: ToolCall) {
        (call.folder, call.is_cut) = (self.folder.clone(), call.is_cut || self.call.is_cut);
        match self
            .settings
            .nested()
            .map(|settings| read(&call, self.saved, &settings))
        {
            Ok(mut inner) => {
                self.reading.findings.append(&mut inner.findings);
                self.reading.not_run.append(&mut inner.not_run);
            }
            Err(problem) => self.push(Finding::Unreadable(problem)),
        }
    }

    fn operation(&mut self, operation: Result<Op, Box<Diagnostic>>) {
        match operation {
            Err(problem) => self.push(Finding::Unreadable(problem)),
            Ok(operation) => {
                let mut source = Vec::new();
                let spelled = operation.spell_out(&mut source);
                let mut patch = Patch::new(&source, Some(Format::Ops), self.settings.dialect);
                operation.read(&source, spelled, &mut patch);
                self.push_fields(patch.into_owned());
            }
        }
    }

    /// An argument that is meant to be a patch. It may be wrapped in all the ways that a message is.
    fn patch_text(&mut self, text: &[u8]) {
        let settings = match self.settings.nested() {
            Ok(settings) => settings,
            Err(problem) => return self.push(Finding::Unreadable(problem)),
        };
        for entry in Transcript::of_text(text, &self.passage(), &settings).entries {
            match entry.said {
                Said::Call(call, _) => self.inner_call(*call),
                Said::Text(Finding::Edit(patch)) => self.push_patch(*patch),
                Said::Text(Finding::NotAnEdit(why)) => self.push(Finding::NotAnEdit(why)),
                Said::Text(Finding::Unreadable(problem)) => self.push(Finding::Unreadable(problem)),
                Said::Text(Finding::Action(action)) => self.push(Finding::Action(action)),
            }
        }
    }

    fn push_patch(&mut self, patch: Patch<'_>) {
        let is_broken = patch
            .diagnostics
            .iter()
            .any(|problem| problem.is_error() && problem.code != Code::WrongFormat);
        if patch.format.is_some() || is_broken {
            self.push(patch.into_owned());
        } else if self.reading.findings.is_empty() {
            self.push(Finding::NotAnEdit(without_patch(&patch.source).into()));
        }
    }

    fn shell_tool(&mut self) {
        let arguments = &self.call.arguments;
        let text = if let Arguments::Text(text) = arguments {
            Some(&text[..])
        } else {
            arguments.text(&["code", "input", "script"])
        };
        match text {
            Some(code) if self.call.tool() == "exec" && script::is_javascript(code) => {
                self.javascript(code)
            }
            Some(script) => self.command("command", &Field::Text(script.into())),
            None => {}
        }
        arguments
            .under(COMMAND)
            .for_each(|(key, field)| self.command(key, field));
        if self.reading.findings.is_empty() {
            self.push(Finding::NotAnEdit(format!(
                "the call to `{}` applies no patch",
                self.name()
            )));
        }
    }

    fn command(&mut self, key: &str, field: &Field) {
        let (texts, folder) = (field.texts(), self.folder.clone());
        let shell = || Shell::in_folder(&folder, self.settings.has_run);
        let runs: Vec<_> = match key == "commands" || texts.len() == 1 {
            true => texts
                .iter()
                .map(|script| shell().run_script(script, self.saved))
                .collect(),
            false => vec![shell().run_words(texts, self.saved)],
        };
        for Ran {
            events,
            mut not_run,
            ..
        } in runs
        {
            self.reading.not_run.append(&mut not_run);
            for event in events {
                match event {
                    Event::Found(finding) => self.push(finding),
                    Event::Apply(data, how) => {
                        self.saved.note_applied(&data);
                        let is_cut = self.call.is_cut && !data.is_closed;
                        let passage = Passage {
                            is_closed: data.is_closed,
                            is_cut,
                            how,
                            ..Passage::default()
                        };
                        let patch = text::given(data.text.bytes(b""), &passage, self.settings);
                        let is_missing = patch.format.is_none() && patch.is_valid();
                        self.push(if is_missing {
                            no_patch(without_patch(&patch.source)).into()
                        } else {
                            Finding::from(patch.into_owned())
                        });
                    }
                }
            }
        }
    }

    fn javascript(&mut self, code: &[u8]) {
        for call in script::tool_calls(code) {
            match call {
                script::Use::Patch(text) => {
                    self.inner_call(ToolCall::named("apply_patch", Arguments::Text(text)))
                }
                script::Use::Shell { command, folder } => {
                    let arguments =
                        Arguments::of_texts([("command", command), ("workdir", folder)]);
                    self.inner_call(ToolCall::named("shell", arguments));
                }
                script::Use::Other(name) => self.reading.not_run.push(format!("tools.{name}")),
                script::Use::Unreadable(why) => self.push(unsupported(why)),
            }
        }
    }
}

/// Roo's `<file><path>…</path><diff><content>…</content></diff></file>`: each content, with the path before it.
fn listed_files(mut xml: &[u8]) -> Vec<(&[u8], &[u8])> {
    let (mut files, mut path) = (Vec::new(), &b""[..]);
    while let Some((before, rest)) = xml.split_once_str("<content>") {
        let named = before
            .rsplit_once_str("<path>")
            .and_then(|(_, rest)| rest.split_once_str("</path>"));
        path = named.map_or(path, |(name, _)| name.trim_ascii());
        let closer_from = if rest.trim_ascii_start().starts_with(b"<![CDATA[") {
            rest.find("]]>").unwrap_or(0)
        } else {
            0
        };
        let length = rest[closer_from..]
            .find("</content>")
            .map_or(rest.len(), |at| closer_from + at);
        files.push((path, text::xml_text(&rest[..length])));
        xml = &rest[length..];
    }
    files
}
