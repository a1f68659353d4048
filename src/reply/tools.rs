//! The tools that hunkit knows, and the names of their fields.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ToolKind {
    /// It takes a patch, in any format.
    Patch,
    Shell,
    /// Old and new text, or a list of those.
    Replace,
    /// The whole file, whether or not it exists.
    Write,
    /// The whole of a new file.
    Create,
    /// Anthropic's text editor, whose `command` says what to do.
    TextEditor,
    /// Cline's, where the fields that are given say.
    ClineEditor,
    /// SEARCH/REPLACE blocks.
    Blocks,
}

/// Names are in lower case.
#[rustfmt::skip]
const TOOLS: &[(ToolKind, &[&str])] = &[
    // Codex and the Agents SDK; Cursor; opencode.
    (ToolKind::Patch, &["apply_patch", "applypatch", "patch"]),
    (ToolKind::Shell, &[
        "shell", "bash", "monitor", "exec", "exec_command", "shell_command", "local_shell", "run_shell_command", "execute_bash", "execute_command",
        "run_terminal_cmd", "run_in_terminal", "terminal", "execute", "powershell",
    ]),
    // Anthropic, SWE-agent and OpenHands.
    (ToolKind::TextEditor, &["str_replace_based_edit_tool", "str_replace_editor", "file_editor"]),
    // Claude Code, opencode, goose, Factory, pi and Copilot CLI; Gemini CLI; the MCP file server, Zed and Amp.
    (ToolKind::Replace, &["edit", "multiedit", "replace", "edit_file"]),
    // Cursor; Copilot; Kimi.
    (ToolKind::Replace, &["strreplace", "str_replace", "search_replace", "replace_string_in_file", "multi_replace_string_in_file", "strreplacefile"]),
    (ToolKind::Write, &["write", "write_file", "writefile", "write_to_file"]),
    // Copilot refuses a file that exists. Amp would overwrite it, which `--overwrite` allows.
    (ToolKind::Create, &["create", "create_file"]),
    // Cline and Roo.
    (ToolKind::ClineEditor, &["editor"]),
    (ToolKind::Blocks, &["replace_in_file", "apply_diff"]),
];

// The spellings of each field. A call may mix them freely.
pub(crate) const PATH: &[&str] = &[
    "path",
    "file_path",
    "filePath",
    "filepath",
    "target_file",
    "filename",
    "file_name",
    "file",
];
pub(super) const OLD: &[&str] = &[
    "old_string",
    "oldString",
    "old_str",
    "oldText",
    "old_text",
    "old",
    "before",
];
pub(super) const NEW: &[&str] = &[
    "new_string",
    "newString",
    "new_str",
    "newText",
    "new_text",
    "new",
    "after",
];
pub(super) const CONTENT: &[&str] = &["content", "contents", "file_text"];
pub(super) const LIST: &[&str] = &["edits", "edit", "replacements"];
pub(super) const ALL: &[&str] = &["replace_all", "replaceAll", "allow_multiple", "change_all"];
pub(super) const COUNT: &[&str] = &["expected_replacements"];
pub(super) const DRY_RUN: &[&str] = &["dryRun", "dry_run"];
pub(super) const PATCH: &[&str] = &[
    "input",
    "patch",
    "patches",
    "diff",
    "patchText",
    "patch_text",
    "arguments",
];
pub(super) const COMMAND: &[&str] = &["command", "cmd", "commands"];
pub(super) const FOLDER: &[&str] = &[
    "workdir",
    "working_directory",
    "cwd",
    "directory",
    "dir_path",
    "cd",
];

pub(super) fn kind(tool: &str) -> Option<ToolKind> {
    TOOLS
        .iter()
        .find(|(_, names)| names.contains(&tool))
        .map(|(kind, _)| *kind)
}

/// The tool that arguments are for, where a reply gives them with no call around them: `{path, old_str, new_str}`.
/// Data may have `old` or `before` beside a path too, so only the longer spellings count.
pub(super) fn tool_of_bare_arguments(has: impl Fn(&str) -> bool) -> Option<&'static str> {
    let has_old_text = OLD
        .iter()
        .any(|key| key.starts_with("old") && *key != "old" && has(key));
    let has_texts = has_old_text || ["edits", "file_text", "insert_line"].into_iter().any(&has);
    let tool = if has("command") {
        "str_replace_editor"
    } else {
        "edit"
    };
    (has_texts && PATH.iter().any(|key| has(key))).then_some(tool)
}

/// `start` and `line` in `start_line` or `startLine`.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (character, before) in name.chars().zip(" ".chars().chain(name.chars())) {
        spaced.extend((character.is_uppercase() && before.is_lowercase()).then_some(' '));
        spaced.push(character.to_ascii_lowercase());
    }
    spaced
        .split(|character: char| !character.is_alphanumeric())
        .map(String::from)
        .collect()
}
