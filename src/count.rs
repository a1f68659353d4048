//! Counting files and lines.

use crate::ast::{FilePatch, Header, Operation, Patch};
use crate::path;
use bstr::ByteSlice;
use foldhash::{HashSet, HashSetExt};
use serde::Serialize;
use std::borrow::Cow;

/// The counts of one section.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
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
    /// The `+` lines, or `None` for a binary patch.
    pub added: Option<usize>,
    /// The `-` lines, or `None` for a binary patch or a delete whose file was not read.
    pub removed: Option<usize>,
    /// Where each hunk landed, once the patch has been planned.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub placements: Vec<Placement>,
}

/// Where a hunk landed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Placement {
    /// The line of the old file at which it begins, from 1.
    pub line: usize,
    /// Whether it matched without ignoring white space or folding punctuation.
    pub exact: bool,
}

/// The counts of a whole patch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// Distinct paths. A rename is one.
    pub files: usize,
    /// All hunks.
    pub hunks: usize,
    /// All `+` lines.
    pub added: usize,
    /// All `-` lines, or `None` if a deleted file was not read.
    pub removed: Option<usize>,
}

pub(crate) fn file_stat(file: &FilePatch<'_>) -> FileStat {
    let text = |path: &[u8]| path.to_str_lossy().into_owned();
    FileStat {
        op: file.operation,
        path: text(&file.path),
        from: file.from().map(text),
        hunks: file.hunks.len(),
        added: file.added(),
        removed: file.removed(),
        placements: Vec::new(),
    }
}

/// `stats` has one entry for each section of `patch`.
pub(crate) fn totals(patch: &Patch<'_>, stats: &[FileStat]) -> Totals {
    let text_files = || stats.iter().filter(|stat| stat.added.is_some());
    Totals {
        files: distinct_paths(&patch.files),
        hunks: stats.iter().map(|stat| stat.hunks).sum(),
        added: text_files().filter_map(|stat| stat.added).sum(),
        removed: text_files().map(|stat| stat.removed).sum(),
    }
}

fn distinct_paths(files: &[FilePatch<'_>]) -> usize {
    fn name(path: &[u8]) -> Cow<'_, [u8]> {
        path::normalize(path).unwrap_or(Cow::Borrowed(path))
    }
    if files.len() < 2 {
        return files.len();
    }
    let mut paths = HashSet::with_capacity(files.len());
    let mut overwritten = 0;
    for file in files {
        // V4A runs in order, so a file that is edited and then moved is still one file.
        let is_followed = file.header == Header::V4a && file.from().is_some_and(|from| paths.remove(&name(from)));
        overwritten += usize::from(!paths.insert(name(&file.path)) && is_followed);
    }
    paths.len() + overwritten
}

/// Appends the line that `git apply --numstat` prints for a section. An unknown count is `-`.
#[cfg(feature = "cli")]
pub(crate) fn numstat(out: &mut Vec<u8>, file: &FilePatch<'_>, removed: Option<usize>) {
    use std::io::Write;
    for count in [file.added(), removed] {
        let _ = match count {
            Some(count) => write!(out, "{count}\t"),
            None => write!(out, "-\t"),
        };
    }
    path::write_quoted(out, "", &file.path);
    out.push(b'\n');
}
