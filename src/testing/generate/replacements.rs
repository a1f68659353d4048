//! Writes old and new lines as blocks or as edits, without hunkit's own writers.

use crate::patch::Format;
use serde_json::{Value, json};

/// A path, its old lines and its new ones. With no old lines, the file is new.
pub(super) type Piece = (String, Vec<String>, Vec<String>);

fn ended(lines: &[String]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

pub(super) fn write(format: Format, pieces: &[Piece]) -> String {
    if format == Format::Blocks {
        let block = |(path, old, new): &Piece| {
            let quote = if path.contains([' ', '-']) { "`" } else { "" };
            let (old, new) = (ended(old), ended(new));
            format!(
                "{quote}{path}{quote}\n````\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n````\n\n"
            )
        };
        return pieces.iter().map(block).collect();
    }
    let call = |(number, (path, old, new)): (usize, &Piece)| {
        let input = if old.is_empty() {
            json!({"command": "create", "path": path, "file_text": ended(new)})
        } else {
            json!({"command": "str_replace", "path": path, "old_str": old.join("\n"), "new_str": new.join("\n")})
        };
        json!({"type": "tool_use", "id": format!("toolu_{number}"), "name": "str_replace_based_edit_tool", "input": input})
    };
    format!(
        "{:#}\n",
        Value::from_iter(pieces.iter().enumerate().map(call))
    )
}
