//! What a change does to a file: whether it touches code, and which definitions.

use crate::outline::{Outline, Outlines, TokenKind};
use crate::plan::{Change, Outcome};
use crate::report::{Effect, FileStat, Symbol, SymbolChange};
use crate::text::encoding::Encoding;
use crate::text::{is_binary, without_bom};
use bstr::ByteSlice;
use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use std::hash::{BuildHasher, Hash, Hasher};

/// A text that parses.
#[derive(Clone, Copy)]
struct Parsed<'p>(&'p Outline, &'p [u8]);

impl<'p> Parsed<'p> {
    fn code(self) -> impl Iterator<Item = &'p [u8]> {
        self.0
            .tokens
            .iter()
            .filter(|token| token.kind != TokenKind::Comment)
            .map(move |token| token.text(self.1))
    }

    /// Word by word, so that the spaces within a comment do not count.
    fn comments(self) -> impl Iterator<Item = &'p [u8]> {
        self.0
            .tokens
            .iter()
            .filter(|token| token.kind == TokenKind::Comment)
            .flat_map(move |token| token.text(self.1).fields())
    }

    /// A hash of each definition's own tokens, without those of the definitions that it holds.
    fn fingerprints(self) -> HashMap<&'p str, u64> {
        let mut hashers = HashMap::default();
        let mut tokens = self
            .0
            .tokens_by_definition()
            .filter(|(name, _)| !name.is_empty())
            .peekable();
        while let Some(&(name, _)) = tokens.peek() {
            let hasher = hashers
                .entry(name)
                .or_insert_with(|| FixedState::default().build_hasher());
            while let Some((_, token)) = tokens.next_if(|&(owner, _)| std::ptr::eq(owner, name)) {
                match token.kind {
                    TokenKind::Comment => token
                        .text(self.1)
                        .fields()
                        .for_each(|word| word.hash(hasher)),
                    _ => token.text(self.1).hash(hasher),
                }
            }
        }
        hashers
            .into_iter()
            .map(|(name, hasher)| (name, hasher.finish()))
            .collect()
    }
}

fn symbols(old: Parsed<'_>, new: Parsed<'_>) -> Vec<Symbol> {
    let (was, is, mut seen) = (old.fingerprints(), new.fingerprints(), HashSet::default());
    let names = new
        .0
        .definitions
        .iter()
        .chain(&old.0.definitions)
        .map(|each| &*each.name);
    let symbol = |name: &str| {
        let change = match (was.get(name), is.get(name)) {
            (before, after) if before == after => return None,
            (None, _) => SymbolChange::Added,
            (_, None) => SymbolChange::Removed,
            _ => SymbolChange::Modified,
        };
        Some(Symbol {
            name: name.into(),
            change,
        })
    };
    names
        .filter(|name| seen.insert(*name))
        .filter_map(symbol)
        .collect()
}

fn describe(
    change: &Change,
    outlines: &Outlines,
    encoding: Option<Encoding>,
) -> (Effect, Vec<Symbol>) {
    let [old, new] = change.texts(encoding);
    let before = outlines.of_code(change.from().unwrap_or(change.path()), &old);
    let after = before
        .as_ref()
        .and_then(|_| outlines.of_code(change.path(), &new));
    let (effect, symbols) = match (&before, &after) {
        (Some(before), Some(after)) => {
            let (old, new) = (Parsed(before, &old), Parsed(after, &new));
            let effect = if !old.code().eq(new.code()) {
                Effect::Code
            } else if old.comments().eq(new.comments()) {
                Effect::Whitespace
            } else {
                Effect::Comments
            };
            (
                effect,
                if effect == Effect::Whitespace {
                    Vec::new()
                } else {
                    symbols(old, new)
                },
            )
        }
        (Some(_), None) => (Effect::Code, Vec::new()),
        (None, _) => {
            let [mut old_marks, new_marks] = [&old, &new].map(|text| {
                without_bom(text)
                    .iter()
                    .filter(|byte| !byte.is_ascii_whitespace())
            });
            let is_whitespace = (&mut old_marks).eq(new_marks) && !is_binary(&old);
            (
                if is_whitespace {
                    Effect::Whitespace
                } else {
                    Effect::Code
                },
                Vec::new(),
            )
        }
    };
    // A file's name and mode matter, and so does an empty `__init__.py`.
    let changes_more = change.from().is_some()
        || matches!(change.modes(), (Some(old), Some(new)) if old != new)
        || (old.is_empty() && new.is_empty());
    (if changes_more { Effect::Code } else { effect }, symbols)
}

/// Gives each section the effect of its file's net change. The symbols go to the file's last section alone.
pub(crate) fn add(
    stats: &mut [FileStat],
    outcome: &Outcome,
    outlines: &Outlines,
    encoding: Option<Encoding>,
) {
    let mut described: HashMap<_, _> = outcome
        .changes
        .iter()
        .map(|change| (change.path(), describe(change, outlines, encoding)))
        .collect();
    let moved: HashMap<_, _> = outcome
        .changes
        .iter()
        .filter_map(|change| Some((change.from()?, change.path())))
        .collect();
    for (stat, path) in stats.iter_mut().zip(&outcome.paths).rev() {
        let path = path.as_deref().filter(|_| !stat.unchanged);
        let path = path.and_then(|path| {
            if described.contains_key(path) {
                Some(path)
            } else {
                moved.get(path).copied()
            }
        });
        (stat.effect, stat.symbols) = match path.and_then(|path| described.get_mut(path)) {
            Some((effect, symbols)) => (Some(*effect), Some(std::mem::take(symbols))),
            None => (Some(Effect::None), Some(Vec::new())),
        };
    }
}
