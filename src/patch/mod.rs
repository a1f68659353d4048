//! The one syntax tree that every format is read into. It borrows from the input.

mod build;
pub(crate) mod count;
mod file;
mod form;
mod hunk;
mod join;
mod json;
mod line;
mod lists;
mod origin;
mod reverse;
mod select;

pub(crate) use crate::report::{Format, Operation};
pub(crate) use file::{Binary, BinaryBlock, Semantics};
pub use file::{FilePatch, Mode};
pub(crate) use form::Form;
pub use form::HunkKind;
pub(crate) use hunk::{BodySyntax, Counts};
pub use hunk::{Hunk, StatedRanges};
pub(crate) use json::Stored;
#[cfg(feature = "cli")]
pub(crate) use json::Text;
#[cfg(not(target_family = "wasm"))]
pub(crate) use json::stored_bytes;
pub use line::{Line, LineKind, Lines};
pub(crate) use lists::{reserve_ahead, reserve_usual, take_exactly};
pub(crate) use origin::{Origin, ParsedWith, Turn};

use crate::report::call::Call;
use crate::report::{self, Diagnostic, FileStat, Grading, Report, Totals, UnknownName, Unstored};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

pub(crate) type Bytes<'a> = Cow<'a, [u8]>;

fn owned(bytes: Bytes<'_>) -> Bytes<'static> {
    Cow::Owned(bytes.into_owned())
}

/// The rules by which V4A and operations are read and placed. Unified diffs always follow `Safe`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Dialect {
    /// An edit lands where its author meant it, or the patch is refused.
    #[default]
    Safe,
    /// The same bytes as Codex's `apply_patch`.
    Codex,
    /// The same bytes as the Agents SDK's `apply_diff`.
    Agents,
}

impl FromStr for Dialect {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        match name {
            "safe" => Ok(Dialect::Safe),
            "codex" => Ok(Dialect::Codex),
            "agents" => Ok(Dialect::Agents),
            _ => Err(UnknownName("safe, codex or agents")),
        }
    }
}

/// Where a V4A envelope lies in the source, so that it can be read again by another dialect's rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Envelope {
    pub span: Range<usize>,
    /// If the envelope spells out an operation, where its `diff` lies.
    pub diff: Option<Range<usize>>,
}

/// A parsed reply. One with errors can be inspected and counted, but not planned.
#[derive(Clone, PartialEq, Eq)]
pub struct Patch<'a> {
    pub(crate) format: Option<Format>,
    /// Set if its calls are of several formats.
    pub(crate) other_format: Option<Format>,
    pub(crate) dialect: Dialect,
    pub(crate) files: Vec<FilePatch<'a>>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) source: Bytes<'a>,
    /// Empty once the sections no longer are what the source says.
    pub(crate) envelopes: Vec<Envelope>,
    /// Ranges of `source` that were indented in the reply, and by how much.
    pub(crate) indents: Vec<(Range<usize>, usize)>,
    pub(crate) reversed: bool,
    pub(crate) origin: Origin<'a>,
}

impl<'a> Patch<'a> {
    pub(crate) fn new(source: &'a [u8], format: Option<Format>, dialect: Dialect) -> Self {
        Self {
            format,
            other_format: None,
            dialect,
            files: Vec::new(),
            diagnostics: Vec::new(),
            source: Cow::Borrowed(source),
            envelopes: Vec::new(),
            indents: Vec::new(),
            reversed: false,
            origin: Origin::default(),
        }
    }

    /// A section by itself, with no source to point into.
    pub(crate) fn of_file(file: FilePatch<'a>, format: Option<Format>, dialect: Dialect) -> Self {
        Self {
            files: vec![file],
            ..Self::new(b"", format, dialect)
        }
    }

    pub(crate) fn refused(problem: Diagnostic) -> Self {
        Self {
            diagnostics: vec![problem],
            ..Self::new(b"", None, Dialect::Safe)
        }
    }

    /// The format, or `None` if no patch was found. For calls of several formats, the first.
    pub fn format(&self) -> Option<Format> {
        self.format
    }

    /// The sections, in order. A path may occur in several.
    pub fn files(&self) -> &[FilePatch<'a>] {
        &self.files
    }

    /// Every problem that parsing found.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether parsing found no error.
    pub fn is_valid(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The text that spans refer to: the input itself, unless it had to be decoded, dedented or taken out of JSON.
    pub fn source(&self) -> &[u8] {
        &self.source
    }

    /// Copies what the patch borrows, so that it can outlive its input.
    pub fn into_owned(self) -> Patch<'static> {
        let files = self.files.into_iter().map(FilePatch::into_owned).collect();
        Patch {
            files,
            source: owned(self.source),
            origin: Origin {
                log: self.origin.log.map(owned),
                ..self.origin
            },
            ..self
        }
    }

    /// The call or message that a section came from.
    pub(crate) fn turn_of(&self, file: &FilePatch<'_>) -> Option<&Turn> {
        self.origin.turns[..self
            .origin
            .turns
            .partition_point(|turn| turn.start <= file.span.start)]
            .last()
    }

    pub(crate) fn position(&self, diagnostics: &mut [Diagnostic]) {
        report::position(diagnostics, &self.source, &self.indents);
    }

    /// Gives the patch's own diagnostics their lines and columns.
    pub(crate) fn position_own(&mut self) {
        report::position(&mut self.diagnostics, &self.source, &self.indents);
    }

    /// `files` has one entry for each section, and `diagnostics` must include the patch's own.
    pub(crate) fn report(
        &self,
        mut files: Vec<FileStat>,
        mut diagnostics: Vec<Diagnostic>,
        grading: Grading<'_>,
    ) -> Report {
        grading.grade(&mut diagnostics);
        self.position(&mut diagnostics);
        let mut totals = Totals::of(count::distinct_paths(&self.files), &files);
        let is_uncounted = |(file, stat): (&FilePatch<'_>, &FileStat)| {
            stat.added.is_none() && file.binary.is_none()
        };
        if self.files.iter().zip(&files).any(is_uncounted) {
            totals.removed = None;
        }
        self.add_evidence(&mut files);
        Report {
            calls: Unstored(self.calls_with_sections()),
            ..Report::new(self.format, files, totals, diagnostics)
        }
    }

    pub(crate) fn calls_with_sections(&self) -> Vec<Call> {
        let mut calls = self.origin.calls.clone();
        for (section, file) in self.files.iter().enumerate() {
            if let Some(call) = report::call::at_offset(&calls, file.span.start) {
                calls[call].sections.push(section);
            }
        }
        calls
    }
}

impl fmt::Debug for Patch<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Patch")
            .field("format", &self.format)
            .field("dialect", &self.dialect)
            .field("files", &self.files)
            .field("diagnostics", &self.diagnostics)
            .finish()
    }
}
