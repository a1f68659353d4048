//! What a report counts, and the names that it uses.

use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// The text given for a [`Format`] or [`Dialect`](crate::Dialect) names none.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {0}")]
pub struct UnknownName(pub(crate) &'static str);

/// A way of writing a patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// `*** Begin Patch`.
    V4a,
    /// Unified diff, with or without git's headers.
    Unified,
    /// The Responses API's JSON operations.
    Ops,
    /// SEARCH/REPLACE blocks.
    Blocks,
    /// Tool calls that replace a string, or write a file.
    Edits,
}

impl FromStr for Format {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        match name {
            "v4a" => Ok(Format::V4a),
            "unified" => Ok(Format::Unified),
            "ops" => Ok(Format::Ops),
            "blocks" => Ok(Format::Blocks),
            "edits" => Ok(Format::Edits),
            _ => Err(UnknownName("v4a, unified, ops, blocks or edits")),
        }
    }
}

impl Format {
    /// Whether Codex and the Agents SDK read it, each by rules of its own.
    pub(crate) fn has_dialects(self) -> bool {
        match self {
            Format::V4a | Format::Ops => true,
            Format::Unified | Format::Blocks | Format::Edits => false,
        }
    }

    /// Whether `-p` applies to its paths.
    pub(crate) fn has_prefixes(self) -> bool {
        match self {
            Format::Unified => true,
            Format::V4a | Format::Ops | Format::Blocks | Format::Edits => false,
        }
    }

    /// How a sentence names it.
    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Format::V4a => "V4A",
            Format::Unified => "a unified diff",
            Format::Ops => "JSON operations",
            Format::Blocks => "SEARCH/REPLACE blocks",
            Format::Edits => "string replacements",
        }
    }
}

/// What happens to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

/// The counts of one section.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FileStat {
    /// What the section does.
    pub op: Operation,
    /// The path as the patch gives it; the destination of a move or copy.
    pub path: String,
    /// The source of a move or copy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The number of hunks.
    pub hunks: usize,
    /// The `+` lines, or `None` for a binary patch, or an edit whose file must be read to tell.
    pub added: Option<usize>,
    /// The `-` lines, or `None` likewise and for a delete whose file was not read.
    pub removed: Option<usize>,
    /// Where each hunk landed, once the patch has been planned.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub placements: Vec<Placement>,
    /// Whether planning found that the section is an update which leaves its file as it was.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unchanged: bool,
    /// From [`lint`](crate::lint) with files and the feature `syntax`: what the patch changes in this file, all told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// With `effect`: the definitions that changed. A file with several sections has them in its last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbols: Option<Vec<Symbol>>,
    /// For a file of an agent's log: how its change is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
}

/// How a log shows a file's change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Evidence {
    /// The log holds the result.
    Recorded,
    /// It is made from the calls alone.
    Replayed,
    /// A command that is known to write has touched the file, and nothing shows how.
    Incomplete,
}

/// What a patch changes in a file. The greater change comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effect {
    /// Nothing.
    None,
    /// Only white space that has no meaning.
    Whitespace,
    /// Comments or docstrings, and perhaps white space.
    Comments,
    /// Anything else, such as the inside of a string, a file's name, or text in no known language.
    Code,
}

/// A definition that a patch changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Symbol {
    /// With the names of what holds it, as in `Oven.grill`.
    pub name: String,
    /// What happens to it.
    pub change: SymbolChange,
}

/// What happens to a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SymbolChange {
    /// It is new.
    Added,
    /// It is gone.
    Removed,
    /// Its own code or comments change. A class does not change with its methods.
    Modified,
}

/// Where a hunk landed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Placement {
    /// The line of the old file at which it begins, from 1.
    pub line: usize,
    /// Whether it matched without ignoring white space or folding punctuation.
    pub exact: bool,
}

/// The counts of a whole patch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Totals {
    /// Distinct paths. A rename is one.
    pub files: usize,
    /// All hunks.
    pub hunks: usize,
    /// The `+` lines of the sections that have a count.
    pub added: usize,
    /// All `-` lines, or `None` if some count is unknown because its file was not read.
    pub removed: Option<usize>,
}

impl Totals {
    pub(crate) fn of(files: usize, stats: &[FileStat]) -> Self {
        let text_files = || stats.iter().filter(|stat| stat.added.is_some());
        Totals {
            files,
            hunks: stats.iter().map(|stat| stat.hunks).sum(),
            added: text_files().filter_map(|stat| stat.added).sum(),
            removed: text_files().map(|stat| stat.removed).sum(),
        }
    }
}
