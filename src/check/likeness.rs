//! How alike two changes are, by the tokens that each removes and adds in each definition.

use crate::outline::{Language, Outline, Outlines, TokenKind};
use crate::patch::{Hunk, LineKind};
use crate::place::changed_lines;
use crate::text::diff;
use crate::text::{FileLines, starts_with_any, trim};
use bstr::ByteSlice;
use std::collections::{BTreeMap, BTreeSet};

/// Of the overlap of the changed definitions, and the likeness of the removed and of the added tokens. Removing the
/// right lines is easy, so it earns little.
const WEIGHTS: [f64; 3] = [0.1, 0.2, 0.7];

type RemovedAndAdded<'t> = [Vec<&'t [u8]>; 2];

/// The tokens that a patch removes and adds, by file and definition.
#[derive(Default)]
pub(crate) struct Tokens<'t> {
    changed: BTreeMap<(&'t [u8], String), RemovedAndAdded<'t>>,
    counts_comments: bool,
}

/// Words and single marks, for text that has no outline.
fn pieces(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    line.chunk_by(move |a, b| is_word(a) && is_word(b))
        .filter(|piece| !piece[0].is_ascii_whitespace())
}

impl<'t> Tokens<'t> {
    pub fn new(counts_comments: bool) -> Self {
        Self {
            counts_comments,
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.changed.is_empty()
    }

    fn add(&mut self, path: &'t [u8], definition: &str, [old, new]: &[Vec<&'t [u8]>; 2]) {
        for edit in if old == new {
            Vec::new()
        } else {
            diff::of_slices(old, new)
        } {
            let [removed, added] = self.changed.entry((path, definition.into())).or_default();
            removed.extend(&old[edit.old]);
            added.extend(&new[edit.new]);
        }
    }

    /// `lines` are the old and the new lines of one stretch.
    fn add_lines(&mut self, path: &'t [u8], definition: &str, lines: [Vec<&'t [u8]>; 2]) {
        let marker = match Language::of(path)
            .filter(|language| language.is_code() && !self.counts_comments)
        {
            Some(language) if language.name == "Python" => &["#"][..],
            Some(_) => &["//", "/*", "* ", "*/"],
            None => &[],
        };
        let code = |lines: Vec<&'t [u8]>| {
            lines
                .into_iter()
                .filter(|line| !starts_with_any(trim(line), marker))
                .flat_map(pieces)
                .collect()
        };
        self.add(path, definition, &lines.map(code));
    }

    /// A patch's own lines, for when it cannot be applied.
    pub fn add_hunk(&mut self, path: &'t [u8], hunk: &'t Hunk<'t>) {
        let side = |kind| {
            hunk.lines()
                .filter(|line| line.kind == kind)
                .map(|line| line.text)
                .collect()
        };
        self.add_lines(path, "", [side(LineKind::Removed), side(LineKind::Added)]);
    }

    /// Without `outlines`, the tokens are those that [`add_hunk`](Self::add_hunk) would find.
    pub fn add_file(&mut self, path: &'t [u8], texts: [&'t [u8]; 2], outlines: Option<&Outlines>) {
        let [old, new] = texts.map(|text| outlines?.of_code(path, text));
        let (Some(old), Some(new)) = (&old, &new) else {
            return self.add_stretches(path, texts, old.as_deref());
        };
        let mut by_definition: BTreeMap<&str, [Vec<&[u8]>; 2]> = BTreeMap::new();
        for (side, outline) in [old, new].into_iter().enumerate() {
            for (name, token) in outline.tokens_by_definition() {
                let (tokens, text) = (
                    &mut by_definition.entry(name).or_default()[side],
                    token.text(texts[side]),
                );
                match token.kind {
                    TokenKind::Comment if self.counts_comments => {
                        tokens.extend(text.fields_with(char::is_whitespace))
                    }
                    TokenKind::Comment => {}
                    _ => tokens.push(text),
                }
            }
        }
        by_definition
            .iter()
            .for_each(|(name, sides)| self.add(path, name, sides));
    }

    /// A result that does not parse still has a place in the old file.
    fn add_stretches(&mut self, path: &'t [u8], texts: [&'t [u8]; 2], outline: Option<&Outline>) {
        /// Each looks through the definitions.
        const MOST_PLACED: usize = 1000;
        let ([old, new], mut growth) = (texts.map(FileLines::new), 0);
        for (number, hunk) in changed_lines(texts[0], texts[1]).iter().enumerate() {
            let first = hunk
                .stated()
                .map_or(0, |stated| stated.old_start.saturating_sub(1));
            let (was, is) = (hunk.counts().old(), hunk.counts().new_side());
            let first_new = first.saturating_add_signed(growth);
            growth += is as isize - was as isize;
            let at = old.offset(first);
            let holder = outline
                .filter(|_| number < MOST_PLACED)
                .and_then(|outline| outline.holder(&(at..at)));
            let lines = [
                (first..first + was).map(|line| old.text(line)).collect(),
                (first_new..first_new + is)
                    .map(|line| new.text(line))
                    .collect(),
            ];
            self.add_lines(path, holder.map_or("", |holder| &holder.name), lines);
        }
    }

    /// From 0 to 1. `None` if neither changes a token.
    pub fn likeness(&self, other: &Self) -> Option<f64> {
        let [ours, theirs] = [self, other].map(|tokens| BTreeSet::from_iter(tokens.changed.keys()));
        let of_side = |side: usize| {
            let shared = ours.intersection(&theirs).map(|key| {
                let (own, their) = (&self.changed[key][side], &other.changed[key][side]);
                own.len()
                    - diff::of_slices(own, their)
                        .iter()
                        .map(|edit| edit.old.len())
                        .sum::<usize>()
            });
            let all = self
                .changed
                .values()
                .chain(other.changed.values())
                .map(|sides| sides[side].len());
            (2 * shared.sum::<usize>(), all.sum::<usize>())
        };
        let shares = [
            (
                ours.intersection(&theirs).count(),
                ours.union(&theirs).count(),
            ),
            of_side(0),
            of_side(1),
        ];
        // A term that neither patch has is left out.
        let terms = shares
            .iter()
            .zip(WEIGHTS)
            .filter(|((_, whole), _)| *whole > 0);
        let (sum, weight) = terms.fold((0.0, 0.0), |(sum, all), (&(part, whole), weight)| {
            (sum + weight * (part as f64 / whole as f64), all + weight)
        });
        // Rounded, so that 0.1 and 0.2 make 0.3.
        (weight > 0.0).then(|| (sum / weight * 1e6).round() / 1e6)
    }
}
