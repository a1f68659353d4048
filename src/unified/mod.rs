//! Unified and git diffs: nom reads the headers, and the scan kernel the bodies.

pub(crate) mod binary;
mod header;
mod hunk;
mod names;
pub(crate) mod write;

use crate::ast::{Hunk, Patch};
use crate::diagnostic::{Code, Diagnostic};
use crate::shortcuts::Shortcuts;
use crate::text::{indentation, line_at, lines_from, shown};
use crate::v4a;
use crate::wrapper::{self, Fence};
use std::ops::Range;

/// Appends what `region` holds to `patch`. Returns the diffs that are indented, and so were not read.
pub(crate) fn read<'a>(
    source: &'a [u8],
    region: &v4a::Region,
    strip: Option<usize>,
    shortcuts: Shortcuts,
    patch: &mut Patch<'a>,
) -> Vec<(Range<usize>, usize)> {
    let mut reader = Reader {
        text: &source[..region.range.end],
        at: region.range.start,
        strip,
        shortcuts,
        commit: patch.files.last().map_or(0, |file| file.commit + 1),
        patch,
        hunks: Vec::new(),
        fence: None,
        tag: None,
        heredoc: None,
        shell: wrapper::Shell::default(),
        base: region.folder.clone(),
        folder: region.folder.clone(),
        narration: Narration::Preamble,
        body_ahead: 0,
        indented: Vec::new(),
    };
    while reader.at < reader.text.len() {
        if !reader.file() {
            reader.narration_line();
        }
    }
    reader.indented
}

/// Whether a file's header begins at `at`, given that every line is indented by `indent` bytes.
pub(crate) fn starts_file(text: &[u8], at: usize, indent: usize) -> bool {
    let rest = text.get(at + indent..).unwrap_or_default();
    rest.starts_with(b"diff --git ")
        || (rest.starts_with(b"--- ")
            && text.get(line_at(text, at).1 + indent..).is_some_and(|next| next.starts_with(b"+++ ")))
}

/// Whether the line opens a mail or a `git log` entry.
pub(crate) fn starts_commit(line: &[u8]) -> bool {
    let is_id = |id: &[u8]| id.iter().take_while(|byte| byte.is_ascii_hexdigit()).count() >= 7;
    line.strip_prefix(b"From ").or(line.strip_prefix(b"commit ")).is_some_and(is_id)
}

/// The name of a kind of diff that cannot be applied, if this line gives one away.
pub(crate) fn unsupported_kind(line: &[u8]) -> Option<&'static str> {
    if line.starts_with(b"diff --cc ") || line.starts_with(b"diff --combined ") || line.starts_with(b"@@@ -") {
        Some("combined")
    } else {
        (line == b"***************").then_some("context")
    }
}

/// Whether the line is one that diff tools print between files.
fn is_between_files(line: &[u8]) -> bool {
    ["diff ", "Index: ", "Only in ", "Binary files "].iter().any(|start| line.starts_with(start.as_bytes()))
        || starts_commit(line)
}

#[derive(Clone, Copy, PartialEq)]
enum Narration {
    Preamble,
    CommitMessage,
    AfterHunk,
}

struct Reader<'a, 'p> {
    text: &'a [u8],
    at: usize,
    strip: Option<usize>,
    shortcuts: Shortcuts,
    patch: &'p mut Patch<'a>,
    /// Those of the file being read.
    hunks: Vec<Hunk<'a>>,
    commit: usize,
    fence: Option<Fence>,
    /// The closing tag that is awaited.
    tag: Option<&'static str>,
    heredoc: Option<&'a [u8]>,
    shell: wrapper::Shell,
    /// The folder in which a script began, and the one that paths are now relative to.
    base: Vec<u8>,
    folder: Vec<u8>,
    narration: Narration,
    /// Where the last search for more body found some, so that no text is searched twice.
    body_ahead: usize,
    indented: Vec<(Range<usize>, usize)>,
}

impl<'a> Reader<'a, '_> {
    fn report(&mut self, problem: Diagnostic) {
        self.patch.diagnostics.push(problem);
    }

    fn is_enclosed(&self) -> bool {
        self.fence.is_some() || self.tag.is_some()
    }

    /// Whether the line ends the wrapper around a diff. A prompt may have supplied the opening.
    fn closes_wrapper(&self, line: &[u8]) -> bool {
        let line = line.trim_ascii_end();
        wrapper::fence(line).is_some_and(|fence| self.fence.map_or(fence.is_bare, |open| fence.closes(open)))
            || line.starts_with(b"</patch>")
            || line.starts_with(b"</diff>")
            || line == v4a::END.as_bytes()
            || self.heredoc == Some(line)
    }

    fn narration_line(&mut self) {
        let start = self.at;
        let (line, next) = line_at(self.text, start);
        self.at = next;
        let trimmed = line.trim_ascii();
        let span = start..start + line.len();
        if trimmed.is_empty() {
            return;
        }
        if starts_commit(line) {
            (self.narration, self.commit) = (Narration::CommitMessage, self.commit + 1);
        } else if let Some(kind) = unsupported_kind(line).filter(|_| self.is_foreign_diff(line, next)) {
            let problem =
                Diagnostic::new(Code::UnsupportedDiff, format!("this is a {kind} diff, which cannot be applied"));
            self.report(
                problem.at(span).help("send a unified diff against one parent, as `git diff A B` or `diff -u` writes"),
            );
            self.skip_while(|line| !line.starts_with(b"diff --git ") && !starts_commit(line));
            self.narration = Narration::CommitMessage;
        } else if self.narration == Narration::CommitMessage && !line.starts_with(b"@@ -") {
        } else if line.starts_with(b"@@") {
            let problem = Diagnostic::new(Code::MissingHeader, "this hunk has no file header directly above it");
            self.report(problem.at(span).help("put the lines `--- a/PATH` and `+++ b/PATH` above it"));
            self.skip_while(|line| matches!(line.first(), None | Some(b' ' | b'+' | b'-' | b'\\')));
        } else if line.starts_with(v4a::BEGIN.as_bytes()) || v4a::is_section_header(line) {
            let problem = Diagnostic::new(Code::WrongFormat, "the reply mixes a unified diff with V4A");
            self.report(problem.at(span).help("write the whole patch in one format"));
            self.skip_while(|line| !line.starts_with(v4a::END.as_bytes()));
        } else if line.starts_with(b"Binary files ") && line.ends_with(b" differ") {
            self.report(binary::no_data().at(span));
        } else if line.starts_with(b"--- ")
            && self.text[next..].trim_ascii_start().len() <= 4
            && self.narration == Narration::AfterHunk
        {
            self.report(Diagnostic::new(Code::Truncated, "the diff stops inside a file header").at(span));
        } else if let Some(problem) = wrapper::json_patch(line) {
            self.report(problem.at(span));
        } else if self.is_ignored_edit(line) {
            self.skip_while(wrapper::looks_changed);
            let why = format!("`{}` lies outside every hunk and was not applied", shown(line));
            self.report(Diagnostic::new(Code::IgnoredLine, why).at(span));
        } else if !is_between_files(line) && !trimmed.starts_with(b"=====") {
            self.wrapper_line(start, line);
        }
    }

    fn is_foreign_diff(&self, line: &[u8], next: usize) -> bool {
        !line.starts_with(b"*") || self.text[next..].starts_with(b"*** ")
    }

    fn is_ignored_edit(&self, line: &[u8]) -> bool {
        let is_expected_prose =
            self.narration == Narration::Preamble && self.fence.is_none() && wrapper::is_bullet(line);
        line.starts_with(b"Only in ") || (wrapper::looks_changed(line) && !is_expected_prose)
    }

    fn wrapper_line(&mut self, start: usize, line: &'a [u8]) {
        wrapper::note_removed(&mut self.patch.diagnostics, "the text around the patch");
        self.shell.read(line);
        self.folder = self.shell.folder(&self.base);
        let indent = indentation(line).len();
        let trimmed = line.trim_ascii();
        if indent > 0 && starts_file(self.text, start, indent) {
            let indent_bytes = &line[..indent];
            let is_inside = |line: &[u8]| line.starts_with(indent_bytes) || line.trim_ascii().is_empty();
            let end =
                lines_from(self.text, start).find(|(_, line)| !is_inside(line)).map_or(self.text.len(), |(at, _)| at);
            self.indented.push((start..end, indent));
            self.at = end;
        } else if let Some(fence) = wrapper::fence(trimmed) {
            self.fence = match self.fence {
                Some(open) if fence.closes(open) => None,
                Some(open) => Some(open),
                None => Some(fence),
            };
            self.commit += 1;
        } else if let Some(tag) = ["</patch>", "</diff>"].into_iter().find(|tag| opens(trimmed, tag)) {
            self.tag = Some(tag);
            // The diff may begin on the tag's own line.
            self.at = start + indent + tag.len() - 1;
        } else if self.tag.is_some_and(|tag| trimmed.starts_with(tag.as_bytes())) {
            self.tag = None;
        } else if self.heredoc == Some(trimmed) {
            self.heredoc = None;
        } else {
            self.heredoc = wrapper::heredoc_delimiter(line).or(self.heredoc);
        }
    }

    /// Passes over lines that are already accounted for, but never over a file header.
    fn skip_while(&mut self, is_skipped: impl Fn(&[u8]) -> bool) {
        let is_foreign = self.patch.diagnostics.last().is_some_and(|last| last.code == Code::UnsupportedDiff);
        let is_header = |at: usize| !is_foreign && starts_file(self.text, at, 0);
        let stop = lines_from(self.text, self.at).find(|&(at, line)| !is_skipped(line) || is_header(at));
        self.at = stop.map_or(self.text.len(), |(at, _)| at);
    }
}

fn opens(line: &[u8], closing_tag: &str) -> bool {
    line.strip_prefix(b"<").is_some_and(|rest| rest.starts_with(&closing_tag.as_bytes()[2..]))
}
