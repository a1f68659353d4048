//! A file's outline: what a parser sees in it, in one shape for every language.
//!
//! Without the feature `syntax` there is no language, and so no file has an outline.
#![cfg_attr(not(feature = "syntax"), expect(dead_code))]

mod cache;
mod language;
#[cfg(feature = "syntax")]
mod parsers;

pub(crate) use cache::Outlines;
pub(crate) use language::{Language, Role};

use std::ops::Range;

/// A thread with a stack of this size parses most files on it. On a smaller one, each parse maps a stack of its own.
/// The memory is only reserved.
pub const ROOMY_STACK: usize = 64 << 20;

/// Positions are bytes of the file.
#[derive(Default)]
pub(crate) struct Outline {
    /// The first reason why the file does not parse. With one, the lists below may be partial or empty.
    pub error: Option<Fault>,
    /// Whether some error reaches the last token.
    pub fails_at_end: bool,
    /// What a strict reader objects to, though a lenient one does not: `return` outside a function, a comment in JSON.
    pub lapse: Option<Fault>,
    /// In order, with the comments. A data file has none.
    pub tokens: Vec<Token>,
    /// In the order in which they begin.
    pub definitions: Vec<Definition>,
}

#[derive(Clone)]
pub(crate) struct Fault {
    /// From 1.
    pub line: Option<usize>,
    pub why: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TokenKind {
    /// A name, keyword, number or mark.
    Code,
    /// A string, or the literal part of a template.
    String,
    /// Docstrings too.
    Comment,
    /// White space that has a meaning, as Python's has.
    Newline,
    Indent,
    Dedent,
}

#[derive(Clone, Copy)]
pub(crate) struct Token {
    pub kind: TokenKind,
    pub start: u32,
    pub end: u32,
}

impl Token {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Equal for tokens that mean the same, however deep the indentation.
    pub fn text(self, file: &[u8]) -> &[u8] {
        match self.kind {
            TokenKind::Code | TokenKind::String | TokenKind::Comment => &file[self.range()],
            TokenKind::Newline => b"\n",
            TokenKind::Indent => b"\n>",
            TokenKind::Dedent => b"\n<",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DefinitionKind {
    Function,
    /// A function that needs no body, as in a protocol.
    Stub,
    /// A class, type or module.
    Holder,
}

pub(crate) struct Definition {
    /// With the names of what holds it: `Oven.grill`.
    pub name: String,
    pub kind: DefinitionKind,
    pub range: Range<usize>,
    /// Where its own name stands, which is below any decorators.
    pub header: usize,
    /// What follows the header. Empty if nothing does.
    pub body: Range<usize>,
}

impl Definition {
    pub fn own_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }
}

impl Outline {
    /// The tokens that overlap these bytes.
    pub fn tokens_in(&self, bytes: &Range<usize>) -> &[Token] {
        let first = self
            .tokens
            .partition_point(|token| token.range().end <= bytes.start);
        let rest = &self.tokens[first..];
        &rest[..rest.partition_point(|token| token.range().start < bytes.end)]
    }

    /// The definitions that begin within these bytes.
    pub fn definitions_in(&self, bytes: &Range<usize>) -> &[Definition] {
        let before = |end: usize| {
            self.definitions
                .partition_point(|each| each.range.start < end)
        };
        &self.definitions[before(bytes.start)..before(bytes.end)]
    }

    /// The innermost definition that holds all these bytes.
    pub fn holder(&self, bytes: &Range<usize>) -> Option<&Definition> {
        let mut above = self.definitions_in(&(0..bytes.start + 1)).iter().rev();
        above.find(|each| bytes.end <= each.range.end)
    }

    /// Each token, with the name of the innermost definition that holds it, or else an empty one.
    pub fn tokens_by_definition(&self) -> impl Iterator<Item = (&str, Token)> {
        let (mut waiting, mut open) = (self.definitions.iter().peekable(), Vec::new());
        let mut last_owner = "";
        self.tokens.iter().filter_map(move |&token| {
            let at = token.range().start;
            while let Some(next) = waiting.next_if(|next| next.range.start <= at) {
                open.push(next);
            }
            while open.pop_if(|last| last.range.end <= at).is_some() {}
            let owner = open.last().map_or("", |last| &last.name);
            match token.kind {
                TokenKind::Newline | TokenKind::Indent => Some((last_owner, token)),
                // Those after a definition's last line depend on what follows it, and are left out.
                TokenKind::Dedent => (owner == last_owner).then_some((owner, token)),
                TokenKind::Comment => Some((owner, token)),
                TokenKind::Code | TokenKind::String => {
                    last_owner = owner;
                    Some((owner, token))
                }
            }
        })
    }

    /// `None` if the parser gave up, and left no tokens.
    pub fn do_brackets_pair(&self, file: &[u8]) -> Option<bool> {
        self.tokens.first()?;
        let mut open = Vec::new();
        for token in self
            .tokens
            .iter()
            .filter(|token| token.kind == TokenKind::Code)
        {
            match *token.text(file) {
                [b'('] => open.push(b')'),
                [b'['] => open.push(b']'),
                [b'{'] => open.push(b'}'),
                [closer @ (b')' | b']' | b'}')] if open.pop() != Some(closer) => {
                    return Some(false);
                }
                _ => {}
            }
        }
        Some(open.is_empty())
    }
}
