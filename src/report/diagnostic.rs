//! Problems as data.

use super::{Code, Excuse, Repair, Unstored};
use crate::text::path::PathFault;
use crate::text::{self, printable, shown};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Harmless.
    Note,
    /// Something was repaired or guessed, or looks wrong.
    Warning,
    /// The patch is refused.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        })
    }
}

/// One problem with a patch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The stable name of the problem.
    pub code: Code,
    /// Whether it refuses the patch.
    pub severity: Severity,
    /// What is wrong. The wording may change between releases.
    pub message: String,
    /// The line of the reply, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
    /// The file concerned.
    pub path: Option<String>,
    /// The hunk within its file's section, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hunk: Option<usize>,
    /// The bytes concerned, in [`Patch::source`](crate::Patch::source).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<Range<usize>>,
    /// What to change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The place in the file that comes closest to a hunk or anchor that was not found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nearest: Option<Box<Nearest>>,
    /// The first few lines of the file at which an ambiguous hunk matches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<usize>,
    /// What was repaired, in a `repaired` warning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repair: Option<Box<Repair>>,
    /// Whether the patch could be applied, but its author may have meant something else. That is an error
    /// wherever a patch is placed or judged, unless the code is ignored.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub doubt: bool,
    /// The line of the reply, and the part of it to underline.
    #[serde(skip)]
    pub(crate) snippet: Unstored<Option<(String, Range<usize>)>>,
    #[serde(skip)]
    pub(crate) guess: Unstored<Option<Guess>>,
    #[serde(skip)]
    pub(crate) excuse: Unstored<Option<Excuse>>,
}

/// A reading that may change the meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Guess {
    /// Give each line of the span a prefix.
    Prefix,
    /// Insert End Patch at the end of the span.
    EndPatch,
    /// Let the file say which line of a block is its divider.
    Divider,
}

/// The closest thing in the file to what a patch expected.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Nearest {
    /// The line of the file at which the closest match begins, from 1.
    pub line: usize,
    /// The first line that differs, if any does.
    pub difference: Option<Difference>,
    /// The number of the first of `lines`.
    pub first_line: usize,
    /// What the file really holds there.
    pub lines: Vec<String>,
}

/// A line on which patch and file differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// The line of the file, from 1.
    pub line: usize,
    /// The patch's text.
    pub expected: String,
    /// The file's text, or `None` past its end.
    pub found: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: code.severity(),
            message: message.into(),
            line: 1,
            column: 1,
            path: None,
            hunk: None,
            span: None,
            help: None,
            nearest: None,
            candidates: Vec::new(),
            repair: None,
            doubt: false,
            snippet: Unstored(None),
            guess: Unstored(None),
            excuse: Unstored(None),
        }
    }

    pub(crate) fn at(self, span: Range<usize>) -> Self {
        Self {
            span: Some(span),
            ..self
        }
    }

    pub(crate) fn in_file(mut self, path: &[u8]) -> Self {
        self.set_path(path);
        self
    }

    pub(crate) fn set_path(&mut self, path: &[u8]) {
        // Cut, because a path is repeated in every diagnostic of its file.
        self.path = Some(String::from_utf8_lossy(&path[..path.len().min(1024)]).into_owned());
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    pub(crate) fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// It stays a warning until it is graded, so that the patch is still planned and can be accepted.
    pub(crate) fn into_doubt(self) -> Self {
        Self {
            doubt: true,
            severity: Severity::Warning,
            ..self
        }
    }

    /// Gives an error that has no advice of its own that of its code.
    pub(super) fn ensure_help(&mut self) {
        if self.is_error() && self.help.is_none() {
            self.help = Some(self.code.advice().into());
        }
    }

    pub(crate) fn guess(self, guess: Guess) -> Self {
        Self {
            guess: Unstored(Some(guess)),
            ..self
        }
    }

    pub(crate) fn unless(self, excuse: Excuse) -> Self {
        Self {
            excuse: Unstored(Some(excuse)),
            ..self
        }
    }

    /// For a part of the reply that is left out, where the excuse is likely to hold. It is a note, unless the files say otherwise.
    pub(crate) fn presuming(self, excuse: Excuse) -> Self {
        Self {
            code: Code::WrapperRemoved,
            severity: Severity::Note,
            doubt: false,
            ..self.unless(excuse)
        }
    }

    pub(crate) fn is_quotation(&self) -> bool {
        matches!(self.excuse.0, Some(Excuse::Quotation { .. }))
    }

    /// Whether it refuses the patch.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// `a.py, hunk 2: `, or as much of it as is known.
    pub(crate) fn subject(&self) -> String {
        match (
            self.path.as_ref().map(|path| printable(path.as_bytes())),
            self.hunk,
        ) {
            (Some(path), Some(hunk)) => format!("{path}, hunk {hunk}: "),
            (Some(path), None) => format!("{path}: "),
            (None, _) => String::new(),
        }
    }

    /// The evidence from the file, a line each.
    pub(crate) fn evidence(&self) -> Vec<String> {
        let Some(nearest) = &self.nearest else {
            return Vec::new();
        };
        let mut lines = Vec::new();
        if let Some(Difference {
            line,
            expected,
            found,
        }) = &nearest.difference
        {
            lines.push(format!(
                "closest match: line {}; first difference: line {line}",
                nearest.line
            ));
            lines.push(format!(
                "  patch has: {}",
                contrasted(expected, found.as_deref().unwrap_or_default())
            ));
            let found = found
                .as_ref()
                .map_or("(end of file)".into(), |found| contrasted(found, expected));
            lines.push(format!("  file has:  {found}"));
        }
        if !nearest.lines.is_empty() {
            lines.push("the file reads:".into());
            let width = (nearest.first_line + nearest.lines.len() - 1)
                .to_string()
                .len();
            let numbered = nearest.lines.iter().zip(nearest.first_line..);
            lines.extend(numbered.map(|(text, number)| format!("  {number:>width$}|{text}")));
        }
        lines
    }
}

impl PathFault {
    pub(crate) fn diagnostic(self, path: &[u8]) -> Diagnostic {
        let escape = |why: &str| Diagnostic::new(Code::PathEscapesRoot, why);
        let relative = "give the path relative to the root of the project";
        let diagnostic = match self {
            PathFault::Escapes => escape("the path leaves the root").help(relative),
            PathFault::OutsideRoot => escape("the absolute path is outside the root")
                .help(format!("{relative}; if it names the project as another machine has it, pass that folder as `--virtual-root`")),
            PathFault::EscapesByLink => escape("the path leaves the root through a symbolic link"),
            PathFault::EntersGit => escape("the path enters `.git`, which a patch may not change"),
            PathFault::Invalid(why) => Diagnostic::new(Code::InvalidPath, format!("the path `{}` {why}", shown(path))),
        };
        diagnostic.in_file(path)
    }
}

/// Quotes `text`, spelling out tabs, and characters that `other` lacks and that may look like one it has.
/// Where either has a tab, a backslash is doubled, so that `\t` can only be the tab.
fn contrasted(text: &str, other: &str) -> String {
    let mut quoted = String::from('"');
    let has_tab = text.contains('\t') || other.contains('\t');
    for character in text.chars() {
        let is_lookalike =
            !character.is_ascii() && character != '…' && !character.is_alphanumeric();
        if character == '\t'
            || (character == '\\' && has_tab)
            || (is_lookalike && !other.contains(character))
        {
            quoted.extend(character.escape_default());
        } else {
            quoted.push(character);
        }
    }
    quoted + "\""
}

/// Short plain text, fit to send to a model.
impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{}[{}]: {}{}",
            self.severity,
            self.code,
            self.subject(),
            self.message
        )?;
        if self.span.is_some() {
            write!(out, " (patch line {})", self.line)?;
        }
        for line in self.evidence() {
            write!(out, "\n  {line}")?;
        }
        self.help
            .as_ref()
            .map_or(Ok(()), |help| write!(out, "\n  fix: {help}"))
    }
}

/// Sorts diagnostics by position and gives each its line, column and snippet, in one pass over `source`.
/// `indents` lists the ranges from whose lines some indentation was removed, and how much.
pub(crate) fn position(
    diagnostics: &mut [Diagnostic],
    source: &[u8],
    indents: &[(Range<usize>, usize)],
) {
    diagnostics.sort_by_key(|diagnostic| {
        diagnostic
            .span
            .as_ref()
            .map_or(usize::MAX, |span| span.start)
    });
    let (mut offset, mut line, mut line_start, mut column) = (0, 1, 0, 1);
    for diagnostic in diagnostics {
        let Some(span) = diagnostic.span.clone() else {
            break;
        };
        let passed = &source[offset..span.start];
        if let Some(last) = memchr::memrchr(b'\n', passed) {
            line += memchr::memchr_iter(b'\n', passed).count();
            (offset, line_start, column) = (offset + last + 1, offset + last + 1, 1);
        }
        column += source[offset..span.start]
            .iter()
            .filter(|&&byte| byte & 0xC0 != 0x80)
            .count();
        offset = span.start;
        let indent = indents.get(indents.partition_point(|(range, _)| range.end <= offset));
        diagnostic.line = line;
        diagnostic.column = column
            + indent
                .filter(|(range, _)| range.contains(&offset))
                .map_or(0, |(_, by)| *by);
        diagnostic.snippet.0 = Some(snippet(source, line_start, span));
    }
}

fn snippet(source: &[u8], line_start: usize, span: Range<usize>) -> (String, Range<usize>) {
    let start = line_start.max(span.start.saturating_sub(120));
    let window = &source[..source.len().min(span.start + 200)];
    let end = span.start + text::line_at(window, span.start).0.len();
    let mut shown = printable(&source[start..span.start]).into_owned();
    let marked_from = shown.len();
    shown += &printable(&source[span.start..span.end.min(end)]);
    let marked = marked_from..shown.len();
    shown += &printable(&source[span.end.min(end)..end]);
    (shown, marked)
}
