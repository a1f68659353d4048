//! What surrounds a patch in a reply: fences, tags, heredocs and shell commands. Nothing here is ever run.

use crate::diagnostic::{Code, Diagnostic};
use crate::path;
use bstr::ByteSlice;

/// A Markdown fence line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fence {
    mark: u8,
    length: usize,
    /// Whether nothing follows the marks. Only such a line can close a fence.
    pub is_bare: bool,
}

pub(crate) fn fence(line: &[u8]) -> Option<Fence> {
    let mark = *line.first().filter(|mark| matches!(mark, b'`' | b'~'))?;
    let length = line.iter().take_while(|&&byte| byte == mark).count();
    let info = line[length..].trim_ascii();
    (length >= 3 && !info.contains(&b'`')).then_some(Fence { mark, length, is_bare: info.is_empty() })
}

impl Fence {
    pub fn closes(self, open: Fence) -> bool {
        self.is_bare && self.mark == open.mark && self.length >= open.length
    }
}

/// The word that ends the heredoc which this line opens.
pub(crate) fn heredoc_delimiter(line: &[u8]) -> Option<&[u8]> {
    let after = line.split_once_str("<<")?.1.trim_start_with(|first| matches!(first, '-' | ' ' | '\'' | '"' | '\\'));
    let length = after.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    (length > 0).then(|| &after[..length])
}

/// Whether a line of prose begins as a changed line does, and is not just a rule such as `---`.
pub(crate) fn looks_changed(line: &[u8]) -> bool {
    matches!(line.first(), Some(b'+' | b'-')) && line.iter().any(|byte| !matches!(byte, b'-' | b' '))
}

/// Whether a `+` or `-` line may be an item of a Markdown list.
pub(crate) fn is_bullet(line: &[u8]) -> bool {
    matches!(line, [b'+' | b'-', b' ', next, ..] if *next != b' ')
}

/// The error for a line of prose that is JSON carrying a further patch.
pub(crate) fn json_patch(line: &[u8]) -> Option<Diagnostic> {
    let is_operation = || {
        line.contains_str("\"type\"")
            && ["\"create_file\"", "\"update_file\"", "\"delete_file\""].iter().any(|kind| line.contains_str(kind))
    };
    let carries = line.contains(&b'"')
        && (is_operation() || line.contains_str("*** Begin Patch\\n") || line.contains_str("\\n+++ "));
    carries.then(|| {
        Diagnostic::new(Code::WrongFormat, "the reply mixes a plain patch with one inside JSON")
            .help("write the whole patch in one form")
    })
}

/// Notes, once, that `what` was taken off.
pub(crate) fn note_removed(diagnostics: &mut Vec<Diagnostic>, what: &str) {
    // The note goes first, so that looking for it stays cheap however many problems there are.
    if diagnostics.first().is_none_or(|first| first.code != Code::WrapperRemoved) {
        diagnostics.insert(0, Diagnostic::new(Code::WrapperRemoved, format!("removed {what}")));
    }
}

/// Follows the `cd` commands of a script, to learn which folder its patch is relative to.
#[derive(Default)]
pub(crate) struct Shell {
    folder: Vec<u8>,
    /// A `cd` in narration means nothing unless a command then takes the patch.
    is_applying: bool,
}

impl Shell {
    pub fn read(&mut self, line: &[u8]) {
        if fence(line.trim_ascii_start()).is_some() {
            *self = Shell::default();
        }
        if line.trim_ascii().is_empty() {
            return;
        }
        self.is_applying = line.contains_str("<<");
        for command in line.split_str("&&").flat_map(|part| part.split_str(";")) {
            let command = command.trim_ascii_start();
            let command = command.strip_prefix(b"$ ").or(command.strip_prefix(b"(")).unwrap_or(command);
            let is_move = ["cd ", "pushd ", "git -C "].iter().any(|start| command.starts_with(start.as_bytes()));
            let words = is_move.then(|| shlex::bytes::split(command)).flatten().unwrap_or_default();
            let folder = match &words[..] {
                [_, folder] => folder,
                [git, _, folder, ..] if git == b"git" && self.is_applying => folder,
                _ => continue,
            };
            if self.folder.len() < 4096 {
                self.folder = path::join(&self.folder, folder);
            }
        }
    }

    /// The folder of the patch that begins now, given the folder in which the script began.
    pub fn folder(&self, start: &[u8]) -> Vec<u8> {
        if self.is_applying && !self.folder.is_empty() { path::join(start, &self.folder) } else { start.to_vec() }
    }
}
