//! The syntax that Codex and the Agents SDK refuse although the grammar reads it.
//!
//! These are checks on the grammar's pairs: what a pair may look like, and which may follow which.

use super::grammar::Rule;
use super::{ADD, BEGIN, DELETE, END, END_OF_FILE, MOVE, UPDATE, skeleton};
#[cfg(feature = "cli")]
use crate::patch::Patch;
use crate::patch::{Dialect, Envelope};
use crate::report::{Code, Diagnostic};
use crate::text::{
    count_lines, is_blank, line_at, lines_from, previous_line, printable, shown, trim, trim_end,
};
use bstr::ByteSlice;
use std::ops::Range;

const NO_BEGIN: &str = "Invalid patch: The first line of the patch must be '*** Begin Patch'";
const NO_END: &str = "Invalid patch: The last line of the patch must be '*** End Patch'";

/// One of the grammar's pairs that is made of whole lines.
#[derive(Clone)]
pub(super) struct Pair {
    pub rule: Rule,
    pub span: Range<usize>,
}

/// A line of the source, without any CR at its end.
#[derive(Clone, Copy)]
struct Line<'a> {
    at: usize,
    text: &'a [u8],
}

impl<'a> Line<'a> {
    fn at(source: &'a [u8], at: usize) -> Self {
        Self {
            at,
            text: line_at(source, at).0.trim_end_with(|last| last == '\r'),
        }
    }

    fn refused(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Code::DialectSyntax, message).at(self.at..self.at + self.text.len())
    }
}

fn ends_section(rule: Rule) -> bool {
    matches!(
        rule,
        Rule::add_header | Rule::delete_header | Rule::update_header | Rule::end
    )
}

/// Neither tool takes an empty line in an added file.
fn first_empty_line<'a>(source: &'a [u8], pair: &Pair) -> Option<Line<'a>> {
    let mut starts = lines_from(&source[..pair.span.end], pair.span.start).map(|(at, _)| at);
    starts
        .find(|&at| skeleton::empty_line(&source[at..]).is_some())
        .map(|at| Line::at(source, at))
}

/// The first objection to one envelope's pairs. An operation's diff may be empty.
pub(super) fn envelope(
    source: &[u8],
    pairs: &[Pair],
    dialect: Dialect,
    is_operation: bool,
) -> Option<Diagnostic> {
    match dialect {
        Dialect::Safe => None,
        Dialect::Codex => codex(source, pairs),
        Dialect::Agents => agents(source, pairs, is_operation),
    }
}

/// The first objection to what stands around the `envelopes` in `whole`, which is all that the tool would be given.
pub(crate) fn frame(
    source: &[u8],
    whole: Range<usize>,
    envelopes: &[Envelope],
    dialect: Dialect,
) -> Option<Diagnostic> {
    let source = &source[..whole.end];
    match dialect {
        Dialect::Safe => None,
        Dialect::Codex => match codex_bounds(source, whole.start) {
            Ok(inner) => codex_tail(&source[..inner.end], envelopes.first()?.span.end),
            Err(problem) => Some(*problem),
        },
        Dialect::Agents => {
            let starts = std::iter::once(whole.start)
                .chain(envelopes.iter().map(|envelope| envelope.span.end));
            let ends = envelopes
                .iter()
                .map(|envelope| envelope.span.start)
                .chain([whole.end]);
            let mut outside = starts
                .zip(ends)
                .flat_map(|(start, end)| lines_from(&source[..end], start));
            let (at, _) = outside.find(|&(at, _)| {
                at == whole.start || Line::at(source, at).text != END.as_bytes()
            })?;
            Some(by_the_sdk("refuses the line", Line::at(source, at)))
        }
    }
}

/// The first thing that Codex would say against `text`, in its own words: callers match on them.
#[cfg(feature = "cli")]
pub(crate) fn codex_objection(text: &[u8]) -> Option<Diagnostic> {
    let inner = match codex_bounds(text, 0) {
        Ok(inner) => inner,
        Err(problem) => return Some(*problem),
    };
    let mut patch = Patch::new(text, None, Dialect::Codex);
    let end = super::read(&text[..inner.end], inner.start, &mut patch);
    let inside = patch
        .diagnostics
        .into_iter()
        .find(|problem| problem.code == Code::DialectSyntax);
    inside.or_else(|| codex_tail(&text[..inner.end], end))
}

/// The text without the white space and the one heredoc that Codex removes, if it begins and ends as Codex asks.
fn codex_bounds(source: &[u8], start: usize) -> Result<Range<usize>, Box<Diagnostic>> {
    let mut first_at = source.len() - source[start..].trim_start_with(char::is_whitespace).len();
    let mut text = &source[..first_at + trim(&source[first_at..]).len()];
    if first_at == text.len() {
        return Err(Line::at(text, first_at).refused(NO_END).into());
    }
    let opens_heredoc = matches!(
        line_at(text, first_at).0,
        b"<<EOF" | b"<<'EOF'" | b"<<\"EOF\""
    );
    if opens_heredoc && text.ends_with(b"EOF") && lines_from(text, first_at).nth(3).is_some() {
        (first_at, text) = (
            line_at(text, first_at).1,
            &text[..previous_line(text, text.len())],
        );
    }
    let first = Line::at(text, first_at);
    let last = Line::at(text, previous_line(text, text.len()).max(first_at));
    if trim(first.text) != BEGIN.as_bytes() {
        return Err(first
            .refused(NO_BEGIN)
            .help("remove everything above `*** Begin Patch`")
            .into());
    }
    if trim(last.text) != END.as_bytes() {
        return Err(last
            .refused(NO_END)
            .help("make `*** End Patch` the last line")
            .into());
    }
    Ok(first_at..text.len())
}

/// After its first End Patch, Codex takes only blank lines and a last End Patch.
fn codex_tail(text: &[u8], envelope_end: usize) -> Option<Diagnostic> {
    let last_at = previous_line(text, text.len());
    let mut later = lines_from(&text[..last_at], envelope_end);
    later
        .find(|(_, line)| !trim(line).is_empty())
        .map(|(at, _)| Line::at(text, at).refused(NO_END))
}

/// Whether Codex reads the pair as the grammar does. It wants a space before a path, no stars, and in an Update
/// section no indentation.
fn is_read_by_codex(rule: Rule, line: &[u8], is_in_update: bool, is_last: bool) -> bool {
    let marker = if is_in_update && !is_last {
        trim_end(line)
    } else {
        trim(line)
    };
    let has_path = |header: &str| {
        marker
            .strip_prefix(header.as_bytes())
            .is_some_and(|path| path.starts_with(b" "))
    };
    match rule {
        Rule::add_header => has_path(ADD),
        Rule::delete_header => has_path(DELETE),
        Rule::update_header => has_path(UPDATE),
        Rule::move_to => has_path(MOVE),
        Rule::end => marker == END.as_bytes(),
        Rule::end_of_file => marker == END_OF_FILE.as_bytes(),
        Rule::blank | Rule::stray | Rule::git_index => false,
        _ => true,
    }
}

fn codex(source: &[u8], pairs: &[Pair]) -> Option<Diagnostic> {
    let start = pairs.first()?.span.start;
    let invalid = |line: Line<'_>, why: String| {
        let number = count_lines(&source[start..line.at]) + 1;
        line.refused(format!("Invalid patch hunk on line {number}: {why}"))
    };
    let (mut header, mut previous) = (pairs.first()?, Rule::begin);
    for pair in pairs {
        let mut line = Line::at(source, pair.span.start);
        let is_in_update = header.rule == Rule::update_header;
        let is_last = pair.rule == Rule::end && is_blank(&source[pair.span.end..]);
        let mut rule = pair.rule;
        if !is_read_by_codex(rule, line.text, is_in_update, is_last) {
            rule = Rule::stray;
        } else if rule == Rule::added_lines
            && let Some(empty) = first_empty_line(source, pair)
        {
            (rule, line) = (Rule::stray, empty);
        } else if rule == Rule::hunk_lines && previous == Rule::end_of_file {
            let mut lines = lines_from(&source[..pair.span.end], pair.span.start);
            let Some((at, _)) = lines.find(|(_, line)| !trim_end(line).is_empty()) else {
                continue;
            };
            (rule, line) = (Rule::stray, Line::at(source, at));
        }
        let has_no_hunk = is_in_update && matches!(previous, Rule::update_header | Rule::move_to);
        match (previous, rule) {
            (_, Rule::end_of_file) if has_no_hunk => continue,
            (_, next) if has_no_hunk && ends_section(next) => {
                let header = Line::at(source, header.span.start);
                let path = trim(header.text)
                    .get(UPDATE.len() + 1..)
                    .unwrap_or_default();
                return Some(invalid(
                    header,
                    format!("Update file hunk for path '{}' is empty", printable(path)),
                ));
            }
            (Rule::hunk_header, Rule::end | Rule::end_of_file) => {
                return Some(invalid(
                    line,
                    "Update hunk does not contain any lines".into(),
                ));
            }
            (Rule::hunk_header, Rule::hunk_lines) => {}
            (Rule::hunk_header, _) => return Some(invalid(line, unexpected_in_hunk(line))),
            (_, Rule::stray) if has_no_hunk => {
                return Some(invalid(line, unexpected_in_hunk(line)));
            }
            (Rule::hunk_lines | Rule::end_of_file, Rule::stray)
            | (Rule::end_of_file, Rule::end_of_file) => {
                let why = format!(
                    "Expected update hunk to start with a @@ context marker, got: '{}'",
                    printable(line.text)
                );
                return Some(invalid(line, why));
            }
            (_, Rule::stray) => return Some(invalid(line, not_a_header(line))),
            (Rule::environment, Rule::environment) => {
                return Some(line.refused(
                    "Invalid patch: apply_patch environment_id cannot be specified more than once",
                ));
            }
            (_, Rule::environment) if trim(line.text) == b"*** Environment ID:" => {
                return Some(
                    line.refused("Invalid patch: apply_patch environment_id cannot be empty"),
                );
            }
            _ => {}
        }
        if ends_section(rule) {
            header = pair;
        }
        previous = rule;
    }
    // The grammar stops above a second Begin Patch, which to Codex is one more bad line.
    let next = Line::at(source, pairs.last()?.span.end);
    let why = match previous {
        _ if previous == Rule::end || next.at == source.len() => return None,
        Rule::update_header | Rule::move_to | Rule::hunk_header => unexpected_in_hunk(next),
        Rule::hunk_lines | Rule::end_of_file => {
            format!(
                "Expected update hunk to start with a @@ context marker, got: '{}'",
                printable(next.text)
            )
        }
        _ => not_a_header(next),
    };
    Some(invalid(next, why))
}

fn unexpected_in_hunk(line: Line<'_>) -> String {
    let rule =
        "Every line should start with ' ' (context line), '+' (added line), or '-' (removed line)";
    format!(
        "Unexpected line found in update hunk: '{}'. {rule}",
        printable(line.text)
    )
}

fn not_a_header(line: Line<'_>) -> String {
    let valid = "'*** Add File: {path}', '*** Delete File: {path}', '*** Update File: {path}'";
    format!(
        "'{}' is not a valid hunk header. Valid hunk headers: {valid}",
        printable(trim(line.text))
    )
}

fn by_the_sdk(objection: &str, line: Line<'_>) -> Diagnostic {
    line.refused(format!(
        "the Agents SDK {objection}: `{}`",
        shown(line.text)
    ))
}

/// Whether the SDK reads the pair as the grammar does. It takes no padding and no stars.
fn is_read_by_the_sdk(rule: Rule, line: &[u8]) -> bool {
    match rule {
        Rule::begin => line == BEGIN.as_bytes(),
        Rule::end => line == END.as_bytes(),
        Rule::add_header | Rule::delete_header | Rule::update_header => {
            super::is_section_header(line)
        }
        Rule::hunk_header => line == b"@@" || line.starts_with(b"@@ "),
        Rule::environment | Rule::blank | Rule::stray | Rule::git_index => false,
        _ => true,
    }
}

/// The first line that the SDK would refuse, or after which it would drop the rest in silence.
fn agents(source: &[u8], pairs: &[Pair], is_operation: bool) -> Option<Diagnostic> {
    let mut previous = Rule::begin;
    // Any End of File but one that closes a hunk, spelt exactly, makes the SDK stop reading the section.
    let mut has_stopped = false;
    for pair in pairs {
        let (rule, line) = (pair.rule, Line::at(source, pair.span.start));
        let is_empty = previous == Rule::hunk_header
            || (!is_operation
                && matches!(
                    previous,
                    Rule::add_header | Rule::update_header | Rule::move_to
                ));
        let is_exact_end_of_file = line.text == END_OF_FILE.as_bytes();
        let is_misplaced = match (previous, rule) {
            (Rule::hunk_header, Rule::end_of_file) => !is_exact_end_of_file,
            (Rule::end_of_file, Rule::hunk_lines) => true,
            _ => false,
        };
        if has_stopped && !ends_section(rule) {
            return Some(by_the_sdk("would silently drop everything from", line));
        } else if is_misplaced || !is_read_by_the_sdk(rule, line.text) {
            return Some(by_the_sdk("refuses the line", line));
        } else if is_empty && ends_section(rule) {
            return Some(by_the_sdk(
                "refuses an empty hunk or section, which ends at",
                line,
            ));
        } else if rule == Rule::added_lines
            && let Some(empty) = first_empty_line(source, pair)
        {
            return Some(by_the_sdk("refuses the line", empty));
        }
        let closes_hunk =
            is_exact_end_of_file && matches!(previous, Rule::hunk_header | Rule::hunk_lines);
        has_stopped = rule == Rule::end_of_file && !closes_hunk;
        previous = rule;
    }
    None
}
