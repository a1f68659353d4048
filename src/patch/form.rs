//! The forms that a hunk can have, and those that were given as old text and new text.

use super::{BodySyntax, FilePatch, Hunk, Line, LineKind};
use crate::text::diff;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

/// How a hunk finds its place. In every form but the first, it sees the result of the hunk before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Form {
    /// Lines with a space, `+` or `-` before them. All such hunks of a section see the same old file.
    #[default]
    Marked,
    /// Whole lines, in one place.
    #[serde(rename = "lines")]
    Block,
    /// Text that may begin and end inside a line, in one place.
    Once,
    All,
    Times(usize),
    /// The new text is the whole file, which need not exist.
    #[serde(rename = "whole")]
    Overwrite,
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

impl Hunk<'static> {
    /// The hunk that turns some lines into others. Those that both have are context. A line may have its ending.
    pub(crate) fn between(syntax: BodySyntax, old: &[&[u8]], new: &[&[u8]]) -> Self {
        // Blank lines that end both sides belong below the change, even where one side could use them above it.
        let pairs = old.iter().rev().zip(new.iter().rev());
        let blanks = pairs
            .take_while(|(old, new)| old == new && crate::text::is_blank(old))
            .count();
        let (mut lines, mut at) = (Vec::with_capacity(old.len() + new.len()), 0);
        for edit in diff::of_slices(&old[..old.len() - blanks], &new[..new.len() - blanks]) {
            lines.extend(old[at..edit.old.start].iter().map(Line::context));
            at = edit.old.end;
            lines.extend(old[edit.old].iter().map(Line::removed));
            lines.extend(new[edit.new].iter().map(Line::added));
        }
        lines.extend(old[at..].iter().map(Line::context));
        Self::from_lines(syntax, lines.into_iter())
    }

    /// Each text is held with one more newline, so that its last line equals the same line with more below it.
    pub(crate) fn of_texts(form: Form, old: &[u8], new: &[u8]) -> Self {
        let is_insertion = matches!(form, Form::AfterLine(_));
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
        Self::between(BodySyntax::Unified, &old, &new).with_form(form)
    }
}

impl Hunk<'_> {
    /// What kind of edit it is.
    pub fn kind(&self) -> HunkKind {
        match self.form() {
            Form::Marked => HunkKind::Marked,
            Form::Block | Form::Undivided => HunkKind::Block,
            Form::Once => HunkKind::Replace,
            Form::All | Form::Times(_) => HunkKind::ReplaceAll,
            Form::Overwrite => HunkKind::Overwrite,
            Form::AfterLine(_) => HunkKind::Insert,
        }
    }

    /// One of the texts given to [`of_texts`](Self::of_texts). An insertion keeps its last newline.
    pub(crate) fn text_without(&self, other_side: LineKind) -> Vec<u8> {
        let side = self.lines().filter(|line| line.kind != other_side);
        let mut text = bstr::concat(side.flat_map(|line| [line.text, line.ending.as_bytes()]));
        if !matches!(self.form(), Form::AfterLine(_)) {
            text.pop();
        }
        text
    }

    /// Whether its text need not be whole lines.
    pub(crate) fn is_of_texts(&self) -> bool {
        !matches!(self.form(), Form::Marked | Form::Block | Form::Undivided)
    }

    /// Whether its own lines tell how many change, with no look at the file.
    #[inline]
    pub(crate) fn has_known_counts(&self) -> bool {
        !matches!(
            self.form(),
            Form::All | Form::Times(_) | Form::Overwrite | Form::Undivided
        )
    }
}

impl FilePatch<'_> {
    /// Whether each hunk sees the result of the last.
    pub(crate) fn runs_hunks_in_order(&self) -> bool {
        self.hunks.iter().any(|hunk| hunk.form() != Form::Marked)
    }

    /// Whether it gives the file's whole content, with no word about what was there.
    pub(crate) fn overwrites(&self) -> bool {
        self.hunks
            .first()
            .is_some_and(|hunk| hunk.form() == Form::Overwrite)
    }

    /// Whether reading the file may change the section's counts.
    pub(crate) fn needs_file_for_counts(&self) -> bool {
        self.is_blind_delete() || self.hunks.iter().any(Hunk::is_of_texts)
    }
}
