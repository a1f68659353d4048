//! Hunks that were given as old text and new text, and not as marked lines.

use super::{BodySyntax, FilePatch, Hunk, Line, LineKind};
use crate::text::diff::{self, Edit};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

/// How such a hunk finds its place. It sees the result of the hunk before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Search {
    /// Whole lines, in one place.
    Lines,
    /// Text that may begin and end inside a line, in one place.
    Once,
    All,
    Times(usize),
    /// The new text is the whole file, which need not exist.
    Whole,
    /// The new text goes after this many lines.
    AfterLine(usize),
    /// A block with several dividers. All its lines are held as old ones, until the file settles where they end.
    Undivided,
}

/// How a hunk finds its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HunkKind {
    /// Marked lines, as in a unified diff or V4A.
    Marked,
    /// A SEARCH/REPLACE block: whole lines that stand in one place.
    Block,
    /// Text that may begin and end inside a line, and stands in one place.
    Replace,
    /// The same, in every place where it stands.
    ReplaceAll,
    /// The new text is the whole file.
    Overwrite,
    /// The new text goes after a line that is given by its number.
    Insert,
}

impl Search {
    /// Whether only the file can tell how many lines change.
    pub fn leaves_counts_open(self) -> bool {
        matches!(
            self,
            Search::All | Search::Times(_) | Search::Whole | Search::Undivided
        )
    }
}

impl Hunk<'static> {
    /// The hunk that turns some lines into others. Those that both have are context. A line may have its ending.
    pub(crate) fn between(syntax: BodySyntax, old: &[&[u8]], new: &[&[u8]]) -> Self {
        // Blank lines that end both sides belong below the change, even where one side could use them above it.
        let pairs = old.iter().rev().zip(new.iter().rev());
        let blanks = pairs
            .take_while(|(old, new)| old == new && crate::text::is_blank(old))
            .count();
        let whole = Edit {
            old: 0..old.len() - blanks,
            new: 0..new.len() - blanks,
        };
        let (mut lines, mut at) = (Vec::with_capacity(old.len() + new.len()), 0);
        for edit in diff::between(|line| old[line], |line| new[line], whole) {
            lines.extend(old[at..edit.old.start].iter().map(Line::context));
            at = edit.old.end;
            lines.extend(old[edit.old].iter().map(Line::removed));
            lines.extend(new[edit.new].iter().map(Line::added));
        }
        lines.extend(old[at..].iter().map(Line::context));
        Self::from_lines(syntax, lines.into_iter())
    }

    /// Each text is held with one more newline, so that its last line equals the same line with more below it.
    pub(crate) fn of_texts(search: Search, old: &[u8], new: &[u8]) -> Self {
        let is_insertion = matches!(search, Search::AfterLine(_));
        let new = new
            .strip_suffix(b"\n")
            .filter(|_| is_insertion)
            .unwrap_or(new);
        let [old, new] = [old, new].map(|text| [text, b"\n"].concat());
        let [mut old, new] =
            [&old, &new].map(|text| text.lines_with_terminator().collect::<Vec<_>>());
        if is_insertion {
            old.clear();
        }
        Self::between(BodySyntax::Unified, &old, &new).with_search(search)
    }
}

impl Hunk<'_> {
    /// What kind of edit it is.
    pub fn kind(&self) -> HunkKind {
        match self.search() {
            None => HunkKind::Marked,
            Some(Search::Lines | Search::Undivided) => HunkKind::Block,
            Some(Search::Once) => HunkKind::Replace,
            Some(Search::All | Search::Times(_)) => HunkKind::ReplaceAll,
            Some(Search::Whole) => HunkKind::Overwrite,
            Some(Search::AfterLine(_)) => HunkKind::Insert,
        }
    }

    /// One of the texts given to [`of_texts`](Self::of_texts). An insertion keeps its last newline.
    pub(crate) fn text_without(&self, other_side: LineKind) -> Vec<u8> {
        let side = self.lines().filter(|line| line.kind != other_side);
        let mut text = bstr::concat(side.flat_map(|line| [line.text, line.ending.as_bytes()]));
        if !matches!(self.search(), Some(Search::AfterLine(_))) {
            text.pop();
        }
        text
    }

    /// Whether its text need not be whole lines.
    pub(crate) fn is_of_texts(&self) -> bool {
        self.search()
            .is_some_and(|search| !matches!(search, Search::Lines | Search::Undivided))
    }

    #[inline]
    pub(crate) fn has_known_counts(&self) -> bool {
        !self.search().is_some_and(Search::leaves_counts_open)
    }
}

impl FilePatch<'_> {
    /// Whether each hunk sees the result of the last.
    pub(crate) fn runs_hunks_in_order(&self) -> bool {
        self.hunks.iter().any(|hunk| hunk.search().is_some())
    }

    /// Whether reading the file may change the section's counts.
    pub(crate) fn needs_file_for_counts(&self) -> bool {
        self.is_blind_delete() || self.hunks.iter().any(Hunk::is_of_texts)
    }
}
