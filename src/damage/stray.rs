//! Leftovers of transport: text that a viewer, an escape or a call's own syntax put into the new lines.

use super::stand_ins::is_comment;
use super::stretch::{Stretch, Target};
use crate::patch::{Line, LineKind};
use crate::report::{Code, Diagnostic};
use crate::text::{has_substance, numbered_line, shown, starts_with_any, trim};
use bstr::ByteSlice;
use foldhash::HashSet;
use std::cell::LazyCell;

/// Each closing marker of a call or a patch, and what opens it.
const CLOSERS: &[(&str, &str)] = &[
    ("</content>", "<content"),
    ("</invoke>", "<invoke"),
    ("</parameter>", "<parameter"),
    ("</function>", "<function"),
    ("</function_calls>", "<function_calls"),
    ("</tool_call>", "<tool_call"),
    ("</arg_value>", "<arg_value"),
    ("</write_to_file>", "<write_to_file"),
    ("</replace_in_file>", "<replace_in_file"),
    ("</file_text>", "<file_text"),
    ("</new_string>", "<new_string"),
    ("</new_str>", "<new_str"),
    ("*** End Patch", "*** Begin Patch"),
    (">>>>>>> REPLACE", "<<<<<<< SEARCH"),
];
const PATCH_STARTS: &[&str] = &[
    "*** Begin Patch",
    "*** Update File: ",
    "<<<<<<< SEARCH",
    "diff --git ",
    "--- a/",
    "@@ -",
];
const PATCH_EXTENSIONS: &[&str] = &[
    "patch", "diff", "v4a", "rej", "mbox", "snap", "out", "expected",
];
const TABLE_EXTENSIONS: &[&str] = &[
    "tsv", "csv", "psv", "dat", "tab", "tbl", "log", "stderr", "snap",
];

/// The new lines of one stretch, beside the old.
struct Change<'c, 'h> {
    target: &'c Target<'c>,
    stretch: &'c Stretch<'c, 'h>,
    /// Whether the stretch removes a line with this text, white space at its ends aside.
    removes: &'c dyn Fn(&[u8]) -> bool,
}

type Check = for<'c, 'h> fn(&Change<'c, 'h>) -> Option<Line<'h>>;

/// Each check, what it finds, and what to do about that.
const CHECKS: &[(Check, &str, &str)] = &[
    (
        nul,
        "a NUL, which would make the file binary",
        "write it as an escape, such as `\\0`",
    ),
    (
        line_numbers,
        "a viewer's line number",
        "leave the numbers out: they are not part of the file",
    ),
    (
        escaped_newlines,
        "`\\n` in place of a line break",
        "escape the text once only, so that it has real line breaks",
    ),
    (
        closing_marker,
        "the closing marker of a call or a patch",
        "end the text before that marker",
    ),
    (
        patch_as_content,
        "the marks of a patch",
        "give the text as the file is to hold it, or send the patch as a patch",
    ),
    (
        fence,
        "a Markdown fence around the whole file",
        "give the content without the fence",
    ),
];

pub(super) fn find<'h>(
    target: &Target<'_>,
    stretch: &Stretch<'_, 'h>,
) -> Option<(Line<'h>, Diagnostic)> {
    let removed: LazyCell<HashSet<_>, _> = LazyCell::new(|| {
        stretch
            .with_text(LineKind::Removed)
            .map(|line| trim(line.text))
            .collect()
    });
    let removes = |text: &[u8]| has_substance(text) && removed.contains(trim(text));
    let change = Change {
        target,
        stretch,
        removes: &removes,
    };
    CHECKS.iter().find_map(|(check, what, help)| {
        let line = check(&change)?;
        let why = format!("the new text has {what}: `{}`", shown(line.text));
        Some((
            line,
            Diagnostic::new(Code::StrayText, why)
                .help(*help)
                .into_doubt(),
        ))
    })
}

impl<'h> Change<'_, 'h> {
    fn added(&self) -> impl DoubleEndedIterator<Item = Line<'h>> + Clone {
        self.stretch.with_text(LineKind::Added).copied()
    }

    fn is_whole_file(&self) -> bool {
        self.target.is_overwritten && self.stretch.first_line.is_none_or(|line| line == 1)
    }
}

fn nul<'h>(change: &Change<'_, 'h>) -> Option<Line<'h>> {
    change
        .added()
        .find(|line| line.text.find_byte(0).is_some())
        .filter(|_| !change.target.had("\0"))
}

/// Every new line has the next number. That is also how a table or `1: "one",` looks, so outside code, and after a
/// colon, some old line must stand behind its number.
fn line_numbers<'h>(change: &Change<'_, 'h>) -> Option<Line<'h>> {
    let first = change.added().next()?;
    let (_, separator, _) = numbered_line(first.text)?;
    let rows: Vec<_> = change
        .added()
        .map(|line| numbered_line(line.text))
        .collect::<Option<_>>()?;
    let is_counting = rows
        .windows(2)
        .all(|pair| pair[0].0.checked_add(1) == Some(pair[1].0));
    let had_numbers = change
        .stretch
        .lines
        .iter()
        .any(|line| line.kind != LineKind::Added && numbered_line(line.text).is_some());
    let is_code = !change.target.is_prose()
        && !change.target.has_extension(TABLE_EXTENSIONS)
        && change.target.path.contains(&b'.');
    let replaces_or_creates = change.target.is_overwritten
        || change.stretch.with_text(LineKind::Removed).next().is_some();
    let is_unlike_data = separator == "→" || (is_code && separator != ":" && replaces_or_creates);
    let quotes_old_line = || rows.iter().any(|(.., text)| (change.removes)(text));
    (is_counting && !had_numbers && ((rows.len() > 1 && is_unlike_data) || quotes_old_line()))
        .then_some(first)
}

/// `if x:\n    send(x)` as one line. Inside quotes or a comment, `\n` is meant.
fn escaped_newlines<'h>(change: &Change<'_, 'h>) -> Option<Line<'h>> {
    let mut added = change.added();
    let line = added
        .next()
        .filter(|line| added.next().is_none() && line.text.find_byte(b'\\').is_some())?;
    let (head, rest) = line.text.split_once_str("\\n")?;
    let is_open = |quote: &u8| head.iter().filter(|&byte| byte == quote).count() % 2 == 1;
    let had_escape = || {
        change
            .stretch
            .with_text(LineKind::Removed)
            .any(|old| old.text.contains_str("\\n"))
    };
    let is_indented = || {
        rest.split_str("\\n")
            .any(|piece| starts_with_any(piece, &["  ", "\\t", "\t"]))
    };
    let is_whole_text = change.is_whole_file() && rest.ends_with(b"\\n");
    let quotes_old_line = || line.text.split_str("\\n").any(change.removes);
    let is_meant = b"\"'`".iter().any(is_open) || (is_comment(head) && !change.is_whole_file());
    (!is_meant && !had_escape() && (is_whole_text || is_indented() || quotes_old_line()))
        .then_some(line)
}

/// The last new line ends in a marker that nothing opened.
fn closing_marker<'h>(change: &Change<'_, 'h>) -> Option<Line<'h>> {
    let last = change.added().next_back()?;
    let &(closer, opener) = CLOSERS
        .iter()
        .find(|(closer, _)| last.text.trim_ascii_end().ends_with(closer.as_bytes()))?;
    let is_opened = change.added().any(|line| line.text.contains_str(opener))
        || change.target.had(opener)
        || change.target.had(closer);
    let is_known = change.target.old.is_some() || change.target.is_overwritten;
    // Prose may quote a patch's marker. What leaks from a call is its tags.
    let may_be_quoted = change.target.is_prose() && !closer.starts_with('<');
    (!is_opened && is_known && !may_be_quoted).then_some(last)
}

/// A source file that would become a patch, or `-old` and `+new` where only `new` was meant.
fn patch_as_content<'h>(change: &Change<'_, 'h>) -> Option<Line<'h>> {
    let (target, first) = (change.target, change.added().next()?);
    let replaces_content = target
        .old
        .is_some_and(|old| !old.is_empty() && !starts_with_any(old, PATCH_STARTS));
    let may_hold_patch = || target.has_extension(PATCH_EXTENSIONS) || target.had("\n@@");
    if change.is_whole_file()
        && replaces_content
        && starts_with_any(first.text, PATCH_STARTS)
        && !may_hold_patch()
    {
        return Some(first);
    }
    let has_mark = |mark: u8| move |line: &Line<'_>| line.text.first() == Some(&mark);
    let plus = change.added().find(has_mark(b'+'))?;
    let removes_old_line = change
        .added()
        .filter(has_mark(b'-'))
        .any(|line| (change.removes)(&line.text[1..]));
    let is_all_plus = || {
        change.is_whole_file()
            && change.added().count() > 1
            && change.added().all(|line| has_mark(b'+')(&line))
    };
    let is_source = || {
        !target.is_prose()
            && !target.has_extension(TABLE_EXTENSIONS)
            && target.path.contains(&b'.')
            && !target.had("\n+")
    };
    ((removes_old_line || (is_all_plus() && is_source())) && !may_hold_patch()).then_some(plus)
}

fn fence<'h>(change: &Change<'_, 'h>) -> Option<Line<'h>> {
    let (target, first) = (change.target, change.added().next()?);
    let may_be_markdown = || target.is_prose() || !target.path.contains(&b'.') || target.had("```");
    (first.text.starts_with(b"```") && change.is_whole_file() && !may_be_markdown())
        .then_some(first)
}
