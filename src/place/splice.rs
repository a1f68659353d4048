//! Makes the new content from the old and the placed hunks. Untouched lines are copied byte for byte.

use super::index::Level;
use super::outcome::Match;
use super::rules::{Endings, FinalNewline};
use super::task::Settings;
use crate::patch::{Hunk, LineKind};
use crate::text::{Ending, FileLines, lacks_final_newline, without_bom};
use crate::tree::content::Pieces;
use bstr::ByteSlice;
use std::ops::Range;

struct Edit {
    replaced: Range<usize>,
    /// Within `Splice::added`.
    added: Range<usize>,
}

pub(super) struct Splice<'f> {
    file: &'f FileLines<'f>,
    /// The ending of every new line, in the dialects that have just one.
    fixed_ending: Option<Ending>,
    inherits_endings: bool,
    has_final_newline: bool,
    edits: Vec<Edit>,
    /// Each new line, as a range of `text`.
    added: Vec<(Range<usize>, Ending)>,
    text: Vec<u8>,
}

fn fixed_ending(content: &[u8], settings: Settings) -> Option<Ending> {
    let first = content.find_byte(b'\n');
    let is_crlf = match settings.rules.endings {
        Endings::Nearby => return None,
        Endings::First => first.is_some_and(|at| content[..at].ends_with(b"\r")),
        Endings::AnyCrlf if first.is_none() => settings.is_crlf_diff,
        Endings::AnyCrlf => content.find_byte(b'\r').is_some() && content.contains_str("\r\n"),
    };
    Some(if is_crlf { Ending::Crlf } else { Ending::Lf })
}

/// The content of a file that `hunks` add.
pub(crate) fn new_file(hunks: &[Hunk<'_>], settings: Settings) -> Vec<u8> {
    let fixed = fixed_ending(b"", settings);
    let mut content = Vec::with_capacity(hunks.iter().map(|hunk| hunk.body().len()).sum());
    let mut lines = hunks.iter().flat_map(Hunk::lines).peekable();
    while let Some(line) = lines.next() {
        let ending = match fixed.unwrap_or(line.ending) {
            Ending::None if lines.peek().is_some() => Ending::Lf,
            _ if lines.peek().is_none()
                && settings.rules.final_newline == FinalNewline::Separator =>
            {
                Ending::None
            }
            ending => ending,
        };
        content.extend_from_slice(line.text);
        content.extend_from_slice(ending.as_bytes());
    }
    content
}

impl<'f> Splice<'f> {
    pub fn new(file: &'f FileLines<'f>, hunks: &[Hunk<'_>], settings: Settings) -> Self {
        let has_final_newline = match settings.rules.final_newline {
            FinalNewline::Kept => !lacks_final_newline(file.bytes()),
            FinalNewline::Always => true,
            FinalNewline::Separator => false,
        };
        Self {
            file,
            fixed_ending: fixed_ending(file.bytes(), settings),
            inherits_endings: settings.rules.endings == Endings::AnyCrlf,
            has_final_newline,
            edits: Vec::with_capacity(hunks.len()),
            added: Vec::with_capacity(hunks.iter().map(Hunk::added).sum()),
            text: Vec::with_capacity(hunks.iter().map(|hunk| hunk.body().len()).sum::<usize>() / 2),
        }
    }

    /// The ending for new lines in place of `replaced`: that of the first line replaced, or else of a neighbour.
    fn ending_at(&self, replaced: &Range<usize>) -> Ending {
        let first = if replaced.is_empty() {
            replaced.start.saturating_sub(1)
        } else {
            replaced.start
        };
        let nearby = [first, first.saturating_sub(1)]
            .into_iter()
            .filter(|&line| line < self.file.len());
        let mut endings = self
            .fixed_ending
            .into_iter()
            .chain(nearby.map(|line| self.file.ending(line)));
        endings
            .find(|&ending| ending != Ending::None)
            .unwrap_or(Ending::Lf)
    }

    pub fn add(&mut self, hunk: &Hunk<'_>, found: &Match<'_>) {
        let Match {
            at, level, shape, ..
        } = found;
        let same_endings = || {
            shape
                .without(LineKind::Added)
                .zip(*at..)
                .all(|(line, number)| line.ending == self.file.ending(number))
        };
        let is_obeyed = hunk.is_exact()
            && *level == Level::Exact
            && (!shape.old.is_empty() || self.file.len() == 0)
            && same_endings();
        for (replaced, run) in shape.edits(*at) {
            let (nearby, start) = (self.ending_at(&replaced), self.added.len());
            let ending = |own| {
                if (is_obeyed && own != Ending::None)
                    || (shape.old.is_empty() && own == Ending::Crlf)
                {
                    own
                } else {
                    nearby
                }
            };
            let mut inherited = replaced
                .clone()
                .filter(|_| self.inherits_endings)
                .map(|line| self.file.ending(line));
            for line in run.iter().filter(|line| line.kind == LineKind::Added) {
                let inherited = inherited.next().filter(|&ending| ending != Ending::None);
                let start = self.text.len();
                self.text.extend_from_slice(line.text);
                self.added.push((
                    start..self.text.len(),
                    inherited.unwrap_or(ending(line.ending)),
                ));
            }
            self.edits.push(Edit {
                replaced,
                added: start..self.added.len(),
            });
        }
        let (old_is_marked, new_is_marked) = shape.markers();
        if old_is_marked != new_is_marked && at + shape.old.len() == self.file.len() {
            self.has_final_newline = old_is_marked;
        }
    }

    /// `bom` is the length of what comes before the first line.
    pub fn finish(mut self, bom: usize) -> Pieces {
        self.edits
            .sort_by_key(|edit| (edit.replaced.start, !edit.replaced.is_empty()));
        let file = self.file;
        let added_bytes = self
            .added
            .iter()
            .map(|(text, ending)| text.len() + ending.as_bytes().len())
            .sum();
        let mut out = Pieces::with_capacity(2 * self.edits.len() + 1, added_bytes);
        out.keep(0..bom);
        // Every line is written with an ending, and the last is taken back if the file is to have none.
        let mut last_ending = Ending::None;
        let mut copied = 0;
        let end = Edit {
            replaced: file.len()..file.len(),
            added: 0..0,
        };
        for edit in self.edits.iter().chain([&end]) {
            if edit.replaced.start > copied {
                out.keep(bom + file.offset(copied)..bom + file.offset(edit.replaced.start));
                last_ending = file.ending(edit.replaced.start - 1);
                if last_ending == Ending::None {
                    let following = self.added[edit.added.clone()]
                        .first()
                        .map(|(_, ending)| *ending);
                    last_ending = self
                        .fixed_ending
                        .or(following)
                        .unwrap_or_else(|| self.ending_at(&end.replaced));
                    out.add(last_ending.as_bytes());
                }
            }
            for (text, ending) in &self.added[edit.added.clone()] {
                let text = &self.text[text.clone()];
                out.add(if bom > 0 && out.len() == bom {
                    without_bom(text)
                } else {
                    text
                });
                out.add(ending.as_bytes());
                last_ending = *ending;
            }
            copied = copied.max(edit.replaced.end);
        }
        if !self.has_final_newline {
            out.shorten(last_ending.as_bytes().len());
        }
        out
    }
}
