//! What the checks look at: a file, and each stretch of a hunk that changes it.

use super::sides::Sides;
use crate::outline::{Outline, Outlines, TokenKind};
use crate::patch::{Line, LineKind};
use crate::text::{has_substance, path};
use bstr::ByteSlice;
use std::cell::RefCell;

const PROSE_EXTENSIONS: &[&str] = &["md", "mdx", "markdown", "rst", "txt", "adoc", "org"];

fn has_extension(path: &[u8], any_of: &[&str]) -> bool {
    let extension = path::split(path)
        .1
        .rsplit_once_str(".")
        .map_or(&b""[..], |(_, last)| last);
    any_of
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known.as_bytes()))
}

/// The file that is changed.
pub(crate) struct Target<'t> {
    pub path: &'t [u8],
    /// Empty for a new file, and `None` if it was not read.
    pub old: Option<&'t [u8]>,
    /// Whether the new text is the whole file, given without a word about the old.
    pub is_overwritten: bool,
    /// The whole new file, if it may be parsed. It is joined from its pieces only when it is first read.
    pub whole: Option<(&'t dyn std::ops::Deref<Target = [u8]>, &'t Outlines)>,
    is_prose: bool,
    /// The answers of `had`.
    searched: RefCell<Vec<(&'static str, bool)>>,
}

impl<'t> Target<'t> {
    pub fn new(path: &'t [u8], old: Option<&'t [u8]>, is_overwritten: bool) -> Self {
        Self {
            path,
            old,
            is_overwritten,
            whole: None,
            is_prose: has_extension(path, PROSE_EXTENSIONS),
            searched: RefCell::default(),
        }
    }

    pub(super) fn sides(&self) -> Option<Sides<'t>> {
        let (new, outlines) = self.whole?;
        Some(Sides {
            path: self.path,
            old: self.old?,
            new,
            outlines,
        })
    }

    /// Whether `holds` is true of the start of each line of the new file that has this text. False with no outline.
    pub(super) fn wherever(&self, line: &[u8], holds: impl Fn(&Outline, usize) -> bool) -> bool {
        let Some((sides, new)) = self
            .sides()
            .and_then(|sides| Some((sides, sides.outlines.of_code(sides.path, sides.new)?)))
        else {
            return false;
        };
        let is_whole_line = |&at: &usize| {
            (at == 0 || sides.new[at - 1] == b'\n')
                && matches!(sides.new.get(at + line.len()), None | Some(b'\r' | b'\n'))
        };
        let mut places = sides
            .new
            .find_iter(line)
            .filter(is_whole_line)
            .take(64)
            .peekable();
        places.peek().is_some() && places.all(|at| holds(&new, at))
    }

    /// Whether a new line lies within a string or docstring that began above it.
    pub(super) fn is_in_string(&self, line: &[u8]) -> bool {
        let new = self.sides().map_or(&[][..], |sides| sides.new);
        self.wherever(line, |outline, at| {
            let is_string = |token: &crate::outline::Token| {
                token.kind == TokenKind::String
                    || (token.kind == TokenKind::Comment && !token.text(new).starts_with(b"/"))
            };
            outline
                .tokens_in(&(at..at + 1))
                .iter()
                .any(|token| token.range().start < at && is_string(token))
        })
    }

    /// Whether the old file has this text, which is then nothing strange there.
    pub(super) fn had(&self, text: &'static str) -> bool {
        let mut searched = self.searched.borrow_mut();
        if let Some(&(_, answer)) = searched.iter().find(|(earlier, _)| *earlier == text) {
            return answer;
        }
        let answer = self.old.is_some_and(|old| old.contains_str(text));
        searched.push((text, answer));
        answer
    }

    pub(super) fn has_extension(&self, any_of: &[&str]) -> bool {
        has_extension(self.path, any_of)
    }

    /// Prose may quote anything, samples of code and of patches included.
    pub(super) fn is_prose(&self) -> bool {
        self.is_prose
    }
}

/// Changed lines, with no context between them but blank lines and brackets. A diff pairs those up by chance.
pub(super) struct Stretch<'s, 'h> {
    pub lines: &'s [Line<'h>],
    /// The line of the file at which it begins, from 1.
    pub first_line: Option<usize>,
}

impl<'h> Stretch<'_, 'h> {
    /// Its lines of one kind that are not blank.
    pub fn with_text(&self, kind: LineKind) -> impl DoubleEndedIterator<Item = &Line<'h>> + Clone {
        self.lines
            .iter()
            .filter(move |line| line.kind == kind && !line.text.trim_ascii().is_empty())
    }
}

/// The stretches that add something, of a hunk that begins at `first_line`.
pub(super) fn stretches<'s, 'h>(
    lines: &'s [Line<'h>],
    mut first_line: Option<usize>,
) -> impl Iterator<Item = Stretch<'s, 'h>> {
    let parts = lines.split(|line| line.kind == LineKind::Context && has_substance(line.text));
    parts.filter_map(move |lines| {
        let old = lines
            .iter()
            .filter(|line| line.kind != LineKind::Added)
            .count();
        let stretch = Stretch { lines, first_line };
        first_line = first_line.map(|line| line + old + 1);
        (old < lines.len()).then_some(stretch)
    })
}
