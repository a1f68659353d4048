//! The syntax that Codex and the Agents SDK refuse although the grammar reads it.

use super::{ADD, BEGIN, DELETE, END, END_OF_FILE, MOVE, UPDATE, is_section_header};
use crate::diagnostic::{Code, Diagnostic};
use crate::text::{line_at, lines_from, previous_line, printable, shown, trim, trim_end};
use bstr::ByteSlice;
use std::ops::Range;

const NO_BEGIN: &str = "Invalid patch: The first line of the patch must be '*** Begin Patch'";
const NO_END: &str = "Invalid patch: The last line of the patch must be '*** End Patch'";

fn refuse(at: usize, line: &[u8], message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::DialectSyntax, message).at(at..at + line.len())
}

/// The path after `marker`, which Codex wants a space before.
fn header_path<'a>(line: &'a [u8], marker: &str) -> Option<&'a [u8]> {
    line.strip_prefix(marker.as_bytes())?.strip_prefix(b" ")
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Envelope,
    Add,
    Delete,
    Update(HunkState),
    Ended,
}

#[derive(Clone, Copy, PartialEq)]
enum HunkState {
    MayMove,
    NoHunk,
    NoLines,
    Lines,
    EndOfFile,
}

/// The first thing that Codex would say against the syntax, in its own words: callers match on them.
pub(crate) fn codex(source: &[u8], range: Range<usize>) -> Option<Diagnostic> {
    let text = &source[range.clone()];
    let mut first_at = range.end - text.trim_start_with(char::is_whitespace).len();
    let mut text = &source[..first_at + trim(text).len()];
    if first_at == text.len() {
        return Some(refuse(first_at, b"", NO_END));
    }
    let opens_heredoc = matches!(line_at(text, first_at).0, b"<<EOF" | b"<<'EOF'" | b"<<\"EOF\"");
    if opens_heredoc && text.ends_with(b"EOF") && lines_from(text, first_at).nth(3).is_some() {
        (first_at, text) = (line_at(text, first_at).1, &text[..previous_line(text, text.len())]);
    }
    let last_at = previous_line(text, text.len()).max(first_at);
    let (first, last) = (line_at(text, first_at).0, line_at(text, last_at).0);
    if trim(first) != BEGIN.as_bytes() {
        return Some(refuse(first_at, first, NO_BEGIN).help("remove everything above `*** Begin Patch`"));
    }
    if trim(last) != END.as_bytes() {
        return Some(refuse(last_at, last, NO_END).help("make `*** End Patch` the last line"));
    }
    let mut check = CodexCheck { within: Within::Envelope, has_environment: false, update: (0, b"") };
    for (index, (at, line)) in lines_from(text, first_at).enumerate().skip(1) {
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if let Err(message) = check.line(line, index + 1, at == last_at) {
            return Some(refuse(at, line, message));
        }
    }
    None
}

struct CodexCheck<'a> {
    within: Within,
    has_environment: bool,
    /// The line number and path of the last Update header.
    update: (usize, &'a [u8]),
}

impl<'a> CodexCheck<'a> {
    fn line(&mut self, line: &'a [u8], number: usize, is_last: bool) -> Result<(), String> {
        use HunkState::*;
        let invalid = |number: usize, why: String| Err(format!("Invalid patch hunk on line {number}: {why}"));
        let no_lines = || invalid(number, "Update hunk does not contain any lines".into());
        let unexpected = || {
            let rule = "Every line should start with ' ' (context line), '+' (added line), or '-' (removed line)";
            invalid(number, format!("Unexpected line found in update hunk: '{}'. {rule}", printable(line)))
        };
        let is_update = matches!(self.within, Within::Update(_));
        let marker = if is_update && !is_last { trim_end(line) } else { trim(line) };
        if self.within == Within::Ended {
            return if is_last || marker.is_empty() { Ok(()) } else { Err(NO_END.into()) };
        }
        let next = match () {
            _ if marker == END.as_bytes() => Some(Within::Ended),
            _ if header_path(marker, ADD).is_some() => Some(Within::Add),
            _ if header_path(marker, DELETE).is_some() => Some(Within::Delete),
            _ => header_path(marker, UPDATE).map(|_| Within::Update(MayMove)),
        };
        let is_hunk_header = marker == b"@@" || marker.starts_with(b"@@ ");
        self.within = match (self.within, next) {
            (Within::Update(MayMove | NoHunk), Some(_)) => {
                let why = format!("Update file hunk for path '{}' is empty", printable(self.update.1));
                return invalid(self.update.0, why);
            }
            (Within::Update(NoLines), Some(Within::Ended)) => return no_lines(),
            (Within::Update(NoLines), Some(_)) => return unexpected(),
            (_, Some(next)) => {
                self.update = (number, header_path(marker, UPDATE).unwrap_or_default());
                next
            }
            (Within::Update(state), None) => Within::Update(match state {
                MayMove if header_path(marker, MOVE).is_some() => NoHunk,
                NoLines if is_hunk_header => return unexpected(),
                _ if is_hunk_header => NoLines,
                EndOfFile if marker.is_empty() => EndOfFile,
                NoLines if marker == END_OF_FILE.as_bytes() => return no_lines(),
                Lines if marker == END_OF_FILE.as_bytes() => EndOfFile,
                MayMove | NoHunk if marker == END_OF_FILE.as_bytes() => state,
                _ if state != EndOfFile && matches!(line.first(), None | Some(b' ' | b'+' | b'-')) => Lines,
                Lines | EndOfFile => {
                    let why =
                        format!("Expected update hunk to start with a @@ context marker, got: '{}'", printable(line));
                    return invalid(number, why);
                }
                _ => return unexpected(),
            }),
            (Within::Add, None) if line.starts_with(b"+") => Within::Add,
            (Within::Envelope, None) if marker.starts_with(b"*** Environment ID:") => return self.environment(marker),
            _ => {
                let valid = "'*** Add File: {path}', '*** Delete File: {path}', '*** Update File: {path}'";
                let why = format!("'{}' is not a valid hunk header. Valid hunk headers: {valid}", printable(marker));
                return invalid(number, why);
            }
        };
        Ok(())
    }

    fn environment(&mut self, marker: &[u8]) -> Result<(), String> {
        if std::mem::replace(&mut self.has_environment, true) {
            Err("Invalid patch: apply_patch environment_id cannot be specified more than once".into())
        } else if marker == b"*** Environment ID:" {
            Err("Invalid patch: apply_patch environment_id cannot be empty".into())
        } else {
            Ok(())
        }
    }
}

/// The first line that the SDK would refuse, or after which it would drop the rest in silence.
/// `is_operation` marks an envelope made from JSON operations, whose diffs may be empty.
pub(crate) fn agents(source: &[u8], range: Range<usize>, is_operation: bool) -> Option<Diagnostic> {
    use HunkState::*;
    let mut within = Within::Ended;
    let mut section_is_empty = false;
    // Set once the SDK has stopped reading the section.
    let mut is_abandoned = false;
    for (at, line) in lines_from(&source[..range.end], range.start) {
        let line = line.trim_end_with(|last| last == '\r');
        let fail = |why: &str| Some(refuse(at, line, format!("the Agents SDK {why}: `{}`", shown(line))));
        if line == END.as_bytes() || is_section_header(line) {
            if within == Within::Update(NoLines) || (section_is_empty && !is_operation) {
                return fail("refuses an empty hunk or section, which ends at");
            }
            within = match () {
                _ if within == Within::Ended && at > range.start && line == END.as_bytes() => Within::Ended,
                _ if within == Within::Ended => return fail("needs `*** Begin Patch` above"),
                _ if line == END.as_bytes() => Within::Ended,
                _ if line.starts_with(ADD.as_bytes()) => Within::Add,
                _ if line.starts_with(DELETE.as_bytes()) => Within::Delete,
                _ => Within::Update(MayMove),
            };
            (section_is_empty, is_abandoned) = (matches!(within, Within::Add | Within::Update(_)), false);
            continue;
        }
        if is_abandoned {
            return fail("would silently drop everything from");
        }
        within = match within {
            Within::Ended if line == BEGIN.as_bytes() => Within::Envelope,
            Within::Add if line.starts_with(b"+") => Within::Add,
            Within::Update(MayMove) if line.starts_with(MOVE.as_bytes()) => {
                within = Within::Update(NoHunk);
                continue;
            }
            Within::Update(_) if line == b"@@" || line.starts_with(b"@@ ") => Within::Update(NoLines),
            Within::Update(NoLines | Lines) if line == END_OF_FILE.as_bytes() => Within::Update(EndOfFile),
            Within::Update(state) if state != NoLines && line.starts_with(END_OF_FILE.as_bytes()) => {
                is_abandoned = true;
                within
            }
            Within::Update(state) if state != EndOfFile && matches!(line.first(), None | Some(b' ' | b'+' | b'-')) => {
                Within::Update(Lines)
            }
            _ => return fail("refuses the line"),
        };
        section_is_empty = false;
    }
    None
}
