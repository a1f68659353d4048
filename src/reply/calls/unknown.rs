//! A call to a tool that is not in the table is never applied. If it looks like an edit, it must not vanish either.

use crate::reply::call::{Arguments, ToolCall};
use crate::reply::finding::{Finding, ignored};
use crate::reply::looks;
use crate::reply::tools::{self, COMMAND, CONTENT, LIST, NEW, OLD, PATCH, PATH};
use crate::text::shown;

#[rustfmt::skip]
const EDITING: &[&str] = &[
    "edit", "editor", "write", "create", "save", "replace", "modify", "update", "patch", "insert", "append", "delete", "remove", "rm",
    "unlink", "move", "rename",
];
const OTHER_PATHS: &[&str] = &[
    "notebook_path",
    "relative_path",
    "source",
    "old_path",
    "TargetFile",
    "paths",
];
/// What is done to these is no edit of a file.
const NOT_FILES: &[&str] = &[
    "directory",
    "dir",
    "folder",
    "comment",
    "review",
    "issue",
    "memory",
    "todo",
    "screenshot",
    "image",
    "message",
];

pub(super) fn path_of(arguments: &Arguments) -> Option<&[u8]> {
    arguments.text(PATH).or(arguments.text(OTHER_PATHS))
}

pub(super) fn finding(call: &ToolCall) -> Finding<'static> {
    let (name, arguments) = (shown(call.name.trim().as_bytes()), &call.arguments);
    if !looks_like_edit(call) {
        return Finding::NotAnEdit(format!("the call to `{name}` edits nothing"));
    }
    let problem = ignored(format!("the call to `{name}` looks like an edit, but hunkit does not know that tool, or those fields"))
        .help("make the change with a patch, or by old and new text; `--edit-tool NAME` declares a tool of your own");
    match path_of(arguments) {
        Some(path) => problem
            .in_file(&crate::text::path::join(&call.folder, path))
            .into(),
        None => problem.into(),
    }
}

fn looks_like_edit(call: &ToolCall) -> bool {
    let (words, arguments) = (tools::words(&call.name), &call.arguments);
    let has_word = |list: &[&str]| words.iter().any(|word| list.contains(&&**word));
    let has_patch = |keys: &[&str]| {
        arguments
            .under(keys)
            .flat_map(|(_, field)| field.texts())
            .any(|text| looks::holds_patch(&text))
    };
    let has_path = (arguments.has(PATH) || arguments.has(OTHER_PATHS)) && !has_word(NOT_FILES);
    let has_text = arguments.has(CONTENT)
        || arguments.has(LIST)
        || arguments.has(&["diff", "patch", "input"])
        || arguments.has(&["search"]) && arguments.has(&["replace"]);
    // Such a tool may name its file inside a text of its own format, as `edit` does with `[a.py#4F2A]`.
    let is_named_like_an_editor = has_word(&["edit", "editor", "multiedit"])
        || (has_word(EDITING) && (has_word(&["file", "files"]) || arguments.has(&["input"])));
    match arguments {
        _ if is_named_like_an_editor && !has_word(NOT_FILES) => true,
        Arguments::Text(text) => looks::holds_patch(text),
        Arguments::Unreadable(_) => true,
        // A field that was never closed has taken in the rest of the reply.
        Arguments::Fields(_)
            if call.is_cut
                && arguments
                    .fields()
                    .any(|(_, field)| looks::holds_patch(field.bytes())) =>
        {
            true
        }
        Arguments::Fields(_) => {
            let has_both_texts = arguments.has(OLD) && arguments.has(NEW);
            let lists_files = has_word(EDITING)
                && !has_word(NOT_FILES)
                && arguments.has(&["files", "edits", "changes", "replacements"]);
            has_patch(PATCH)
                || has_patch(COMMAND)
                || lists_files
                || (has_path && (has_text || has_both_texts || has_word(EDITING)))
        }
    }
}
