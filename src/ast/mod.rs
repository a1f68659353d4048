//! The one syntax tree that every format is read into. It borrows from the input.

mod hunk;
mod json;
mod line;
mod lists;
mod reverse;

pub(crate) use hunk::{BodySyntax, Counts};
pub use hunk::{Hunk, StatedRanges};
#[cfg(feature = "cli")]
pub(crate) use json::Text;
pub use line::{Line, LineKind, Lines};
pub(crate) use lists::{reserve_ahead, take_exactly};

use crate::diagnostic::{self, Diagnostic};
use serde::Serialize;
use std::borrow::Cow;
use std::ops::Range;
use std::str::FromStr;

pub(crate) type Bytes<'a> = Cow<'a, [u8]>;

fn owned(bytes: Bytes<'_>) -> Bytes<'static> {
    Cow::Owned(bytes.into_owned())
}

/// The text given for a [`Format`] or [`Dialect`] names none.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {0}")]
pub struct UnknownName(&'static str);

/// A way of writing a patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// `*** Begin Patch`.
    V4a,
    /// Unified diff, with or without git's headers.
    Unified,
    /// The Responses API's JSON operations.
    Ops,
}

impl FromStr for Format {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        match name {
            "v4a" => Ok(Format::V4a),
            "unified" => Ok(Format::Unified),
            "ops" => Ok(Format::Ops),
            _ => Err(UnknownName("v4a, unified or ops")),
        }
    }
}

/// The rules by which V4A and operations are read and placed. Unified diffs always follow `Safe`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

/// What happens to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Operation {
    /// It is created.
    Add,
    /// It is removed.
    Delete,
    /// Its content or mode changes.
    Update,
    /// It gets a new path, and perhaps new content.
    Move,
    /// It is created from another file.
    Copy,
}

/// The kinds of file that git tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// An ordinary file.
    File,
    /// A file that may be run.
    Executable,
    /// A symbolic link, whose content is its target.
    Symlink,
    /// A git submodule. It can be parsed and counted, but not applied.
    Submodule,
}

/// A parsed reply. One with errors can be inspected and counted, but not planned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch<'a> {
    pub(crate) format: Option<Format>,
    pub(crate) dialect: Dialect,
    pub(crate) files: Vec<FilePatch<'a>>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) source: Bytes<'a>,
    /// The V4A envelopes in `source`.
    pub(crate) envelopes: Vec<Range<usize>>,
    /// Ranges of `source` that were indented in the reply, and by how much.
    pub(crate) indents: Vec<(Range<usize>, usize)>,
    pub(crate) reversed: bool,
}

impl<'a> Patch<'a> {
    pub(crate) fn new(source: &'a [u8], format: Option<Format>, dialect: Dialect) -> Self {
        Self {
            format,
            dialect,
            files: Vec::new(),
            diagnostics: Vec::new(),
            source: Cow::Borrowed(source),
            envelopes: Vec::new(),
            indents: Vec::new(),
            reversed: false,
        }
    }

    /// The format, or `None` if no patch was found.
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
        let Patch { format, dialect, diagnostics, envelopes, indents, reversed, .. } = self;
        Patch { format, dialect, files, diagnostics, source: owned(self.source), envelopes, indents, reversed }
    }

    pub(crate) fn position(&self, diagnostics: &mut [Diagnostic]) {
        diagnostic::position(diagnostics, &self.source, &self.indents);
    }
}

/// Which kind of header introduced a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Header {
    V4a,
    Plain,
    Git,
}

/// One file's section of a patch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePatch<'a> {
    pub(crate) operation: Operation,
    pub(crate) path: Bytes<'a>,
    /// The source of a move or copy; in an update, the `---` name where it differs from the `+++` name.
    pub(crate) from: Option<Bytes<'a>>,
    pub(crate) hunks: Vec<Hunk<'a>>,
    pub(crate) header: Header,
    pub(crate) span: Range<usize>,
    pub(crate) old_mode: Option<Mode>,
    pub(crate) new_mode: Option<Mode>,
    pub(crate) binary: Option<Box<Binary<'a>>>,
    /// Sections of one commit all describe the tree as it was before that commit.
    pub(crate) commit: usize,
    /// Set on the delete that undoes a copy: the file that it must equal once its hunks are undone.
    pub(crate) undoes_copy: bool,
}

/// A git binary patch. `Binary files differ` has neither block.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Binary<'a> {
    pub forward: Option<BinaryBlock<'a>>,
    pub backward: Option<BinaryBlock<'a>>,
    pub old_id: Bytes<'a>,
    pub new_id: Bytes<'a>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct BinaryBlock<'a> {
    pub is_delta: bool,
    pub inflated_size: usize,
    /// Lines of base 85.
    pub data: Bytes<'a>,
}

impl<'a> FilePatch<'a> {
    pub(crate) fn new(operation: Operation, path: Bytes<'a>, header: Header, span: Range<usize>) -> Self {
        Self {
            operation,
            path,
            from: None,
            hunks: Vec::new(),
            header,
            span,
            old_mode: None,
            new_mode: None,
            binary: None,
            commit: 0,
            undoes_copy: false,
        }
    }

    /// What the section does.
    pub fn operation(&self) -> Operation {
        self.operation
    }

    /// The path as written, less any `a/` prefix: the destination of a move or copy.
    pub fn path(&self) -> &[u8] {
        &self.path
    }

    /// The source of a move or copy.
    pub fn from(&self) -> Option<&[u8]> {
        self.from.as_deref().filter(|_| matches!(self.operation, Operation::Move | Operation::Copy))
    }

    /// The hunks. An added file's content is one hunk.
    pub fn hunks(&self) -> &[Hunk<'a>] {
        &self.hunks
    }

    /// The mode before and after, where the patch states them.
    pub fn modes(&self) -> (Option<Mode>, Option<Mode>) {
        (self.old_mode, self.new_mode)
    }

    /// The number of `+` lines, or `None` for a binary patch.
    pub fn added(&self) -> Option<usize> {
        self.binary.is_none().then(|| self.hunks.iter().map(Hunk::added).sum())
    }

    /// The number of `-` lines, or `None` for a binary patch or a delete that does not list its file.
    pub fn removed(&self) -> Option<usize> {
        (self.binary.is_none() && !self.is_blind_delete()).then(|| self.hunks.iter().map(Hunk::removed).sum())
    }

    /// Whether the section deletes a file without saying what it holds.
    pub(crate) fn is_blind_delete(&self) -> bool {
        self.operation == Operation::Delete && self.header == Header::V4a && self.hunks.is_empty()
    }

    fn into_owned(self) -> FilePatch<'static> {
        let block = |block: BinaryBlock<'_>| BinaryBlock { data: owned(block.data), ..block };
        let binary = self.binary.map(|binary| {
            Box::new(Binary {
                forward: binary.forward.map(block),
                backward: binary.backward.map(block),
                old_id: owned(binary.old_id),
                new_id: owned(binary.new_id),
            })
        });
        let hunks = self.hunks.into_iter().map(Hunk::into_owned).collect();
        FilePatch { path: owned(self.path), from: self.from.map(owned), hunks, binary, ..self }
    }
}
