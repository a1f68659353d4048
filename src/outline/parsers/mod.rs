//! Each parser's tree, turned into an outline.

mod bounds;
pub(super) mod data;
pub(super) mod grammars;
pub(super) mod python;
mod python_scopes;
pub(super) mod script;

pub(super) use bounds::within_bounds;

use super::{Definition, DefinitionKind, Fault, Outline, Token, TokenKind};
use std::ops::Range;

fn fault_at(text: &str, offset: usize, why: impl ToString) -> Fault {
    let above = &text.as_bytes()[..offset.min(text.trim_end().len())];
    Fault {
        line: Some(1 + memchr::memchr_iter(b'\n', above).count()),
        why: why.to_string(),
    }
}

/// Fills an outline while a tree is walked in the order of the text.
struct Builder<'t> {
    text: &'t str,
    /// Where the last thing that is no white space ends.
    end: usize,
    outline: Outline,
    /// The definitions that hold the last one, itself included.
    open: Vec<usize>,
}

impl<'t> Builder<'t> {
    fn new(text: &'t str) -> Self {
        Self {
            text,
            end: text.trim_end().len(),
            outline: Outline::default(),
            open: Vec::new(),
        }
    }

    fn token(&mut self, kind: TokenKind, bytes: Range<usize>) {
        self.outline.tokens.push(Token {
            kind,
            start: bytes.start as u32,
            end: bytes.end as u32,
        });
    }

    fn error(&mut self, bytes: Range<usize>, why: impl ToString) {
        self.outline.fails_at_end |= bytes.end >= self.end;
        if self.outline.error.is_none() {
            self.outline.error = Some(fault_at(self.text, bytes.start, why));
        }
    }

    fn define(
        &mut self,
        name: &str,
        kind: DefinitionKind,
        header: usize,
        range: Range<usize>,
        body: Range<usize>,
    ) {
        /// A name repeats those of its holders, so this keeps the outline linear in size.
        const LONGEST_NAME: usize = 300;
        let definitions = &mut self.outline.definitions;
        while self
            .open
            .pop_if(|last| definitions[*last].range.end <= range.start)
            .is_some()
        {}
        let holder = self
            .open
            .last()
            .map_or("", |&holder| &definitions[holder].name);
        let is_in_order = definitions
            .last()
            .is_none_or(|last| last.range.start <= range.start);
        if is_in_order && holder.len() + name.len() < LONGEST_NAME {
            let name = if holder.is_empty() {
                name.into()
            } else {
                format!("{holder}.{name}")
            };
            self.open.push(definitions.len());
            definitions.push(Definition {
                name,
                kind,
                range,
                header,
                body,
            });
        }
    }
}
