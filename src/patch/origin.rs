//! Where a patch came from. It is no part of the syntax tree, and is not stored with it. It travels beside that only
//! because `parse` and `plan` are two calls.

use super::{Bytes, Dialect, FilePatch, Format, Patch};
use crate::report::call::Call;
use crate::report::{Evidence, FileStat, Operation, Unstored};

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Origin<'a> {
    /// The tool calls that await an answer.
    pub calls: Vec<Call>,
    /// Where each call or message begins in the source, if that was laid out from several.
    pub turns: Vec<Turn>,
    /// The log that it was replayed from. With files at hand, it is replayed again.
    pub log: Option<Bytes<'a>>,
    /// Whether hunkit made it from the files that a log holds, so that its line numbers are no estimates.
    pub has_true_lines: bool,
    /// Whether it is the net change of a log, each of whose calls has been checked.
    pub is_replayed: bool,
    /// For a log, by path.
    pub evidence: std::collections::BTreeMap<String, Evidence>,
    pub parsed_with: Unstored<ParsedWith>,
}

impl Patch<'_> {
    /// A file that is incomplete gets an entry even if it has no section.
    pub(super) fn add_evidence(&self, files: &mut Vec<FileStat>) {
        let mut unlisted = self.origin.evidence.clone();
        for file in files
            .iter_mut()
            .filter(|_| !self.origin.evidence.is_empty())
        {
            file.evidence = self.origin.evidence.get(&file.path).copied();
            unlisted.remove(&file.path);
        }
        for (path, evidence) in unlisted
            .into_iter()
            .filter(|(_, evidence)| *evidence == Evidence::Incomplete)
        {
            let nothing = FilePatch::new(
                Operation::Update,
                path.as_bytes().into(),
                Default::default(),
                0..0,
            );
            files.push(FileStat {
                evidence: Some(evidence),
                unchanged: true,
                ..super::count::file_stat(&nothing)
            });
        }
    }
    /// Whether the section's result is no model's doing, and is spared the checks for a model's mistakes.
    pub(crate) fn is_from_a_program(&self, file: &FilePatch<'_>) -> bool {
        file.semantics.is_verbatim
            || self.reversed
            || self.origin.parsed_with.0.reverse
            || self.origin.is_replayed
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Turn {
    pub start: usize,
    pub id: Option<String>,
    /// How many times the user or a tool had spoken before it.
    pub step: usize,
    /// Whether a log records that it was carried out.
    pub has_succeeded: bool,
}

/// The options that only parsing can honour.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ParsedWith {
    pub format: Option<Format>,
    pub dialect: Dialect,
    pub strip: Option<usize>,
    pub reverse: bool,
    pub last: bool,
    pub only_unanswered: bool,
    pub allows_empty: bool,
    pub has_edit_tools: bool,
}
