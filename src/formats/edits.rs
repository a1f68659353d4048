//! Writes sections as the calls of tools that edit by old and new text.

use super::blocks;
use crate::patch::{FilePatch, Form, Hunk, LineKind, Operation};
use bstr::ByteSlice;
use serde_json::{Value, json};

const TEXT_EDITOR: &str = "str_replace_based_edit_tool";

/// The text editor's call where that can say the edit, and otherwise that of a tool which can.
fn call(path: &str, hunk: &Hunk<'_>) -> (&'static str, Value) {
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    let (old, new) = (
        text(hunk.text_without(LineKind::Added)),
        text(hunk.text_without(LineKind::Removed)),
    );
    match hunk.form() {
        Form::Once => (
            TEXT_EDITOR,
            json!({"command": "str_replace", "path": path, "old_str": old, "new_str": new}),
        ),
        Form::AfterLine(line) => (
            TEXT_EDITOR,
            json!({"command": "insert", "path": path, "insert_line": line, "insert_text": new}),
        ),
        Form::All => (
            "Edit",
            json!({"file_path": path, "old_string": old, "new_string": new, "replace_all": true}),
        ),
        Form::Times(count) => (
            "replace",
            json!({"file_path": path, "old_string": old, "new_string": new, "expected_replacements": count}),
        ),
        Form::Overwrite => ("Write", json!({"file_path": path, "content": new})),
        Form::Marked | Form::Block | Form::Undivided => {
            let mut block = Vec::new();
            blocks::write_block(&mut block, std::slice::from_ref(hunk));
            ("apply_diff", json!({"path": path, "diff": text(block)}))
        }
    }
}

/// A JSON list of Anthropic's `tool_use` blocks. Every text must be UTF-8, and every section add or update a file.
pub(crate) fn write(files: &[FilePatch<'_>]) -> Vec<u8> {
    let mut calls = Vec::new();
    for file in files {
        let path = file.path.to_str_lossy();
        if file.operation == Operation::Add {
            let lines = file.hunks.iter().flat_map(Hunk::lines);
            let content = bstr::concat(lines.flat_map(|line| [line.text, line.ending.as_bytes()]));
            calls.push((
                TEXT_EDITOR,
                json!({"command": "create", "path": path, "file_text": content.to_str_lossy()}),
            ));
        } else {
            calls.extend(file.hunks.iter().map(|hunk| call(&path, hunk)));
        }
    }
    let numbered = calls.into_iter().zip(1..).map(|((name, input), number)| {
        json!({"type": "tool_use", "id": format!("edit_{number}"), "name": name, "input": input})
    });
    format!("{:#}\n", Value::from_iter(numbered)).into_bytes()
}
