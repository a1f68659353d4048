//! The languages that tree-sitter reads. Each is a table of its grammar's names for nodes.

use super::Builder;
use crate::outline::{DefinitionKind, Outline, TokenKind};
use std::time::{Duration, Instant};
use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser};

/// Recovery from errors can take quadratic time. A sound file of the largest size takes under two seconds.
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// Each list is of nodes' kinds, with spaces between.
pub(in crate::outline) struct Grammar {
    language: fn() -> Language,
    functions: &'static str,
    holders: &'static str,
    strings: &'static str,
}

pub(in crate::outline) static GO: Grammar = Grammar {
    language: || tree_sitter_go::LANGUAGE.into(),
    functions: "function_declaration method_declaration",
    holders: "type_spec",
    strings: "interpreted_string_literal raw_string_literal rune_literal",
};

pub(in crate::outline) static RUST: Grammar = Grammar {
    language: || tree_sitter_rust::LANGUAGE.into(),
    functions: "function_item function_signature_item",
    holders: "struct_item enum_item union_item trait_item impl_item mod_item macro_definition",
    strings: "string_literal raw_string_literal char_literal",
};

pub(in crate::outline) static JAVA: Grammar = Grammar {
    language: || tree_sitter_java::LANGUAGE.into(),
    functions: "method_declaration constructor_declaration compact_constructor_declaration",
    holders: "class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration",
    strings: "string_literal character_literal",
};

pub(in crate::outline) static C: Grammar = Grammar {
    language: || tree_sitter_c::LANGUAGE.into(),
    functions: "function_definition",
    holders: "struct_specifier enum_specifier union_specifier",
    strings: "string_literal char_literal system_lib_string",
};

/// What a kind of node is to an outline.
#[derive(Clone, Copy)]
enum Part {
    Definition(DefinitionKind),
    /// One token, whatever nodes it holds.
    Whole(TokenKind),
    Other,
}

/// The node that names a definition. C's is under its declarators, and that of Rust's `impl<T> Oven<T>` under its type.
fn name_of(node: Node<'_>) -> Option<Node<'_>> {
    fn inner<'t>(node: &Node<'t>) -> Option<Node<'t>> {
        ["name", "declarator", "type"]
            .iter()
            .find_map(|field| node.child_by_field_name(field))
    }
    std::iter::successors(inner(&node), inner).last()
}

/// Go's `Oven`, in `func (o *Oven[T]) Grill()`.
fn receiver_of<'t>(node: Node<'_>, text: &'t str) -> Option<&'t str> {
    let its_type = node
        .child_by_field_name("receiver")?
        .named_child(0)?
        .child_by_field_name("type")?;
    text.get(its_type.byte_range())?
        .trim_start_matches('*')
        .split('[')
        .next()
}

fn define(builder: &mut Builder<'_>, node: Node<'_>, kind: DefinitionKind) -> Option<()> {
    let (text, body) = (builder.text, node.child_by_field_name("body"));
    // C's `struct oven *next` only uses the type.
    if body.is_none() && node.kind().ends_with("_specifier") {
        return None;
    }
    let name = name_of(node)?;
    let full = Vec::from_iter(
        receiver_of(node, text)
            .into_iter()
            .chain(text.get(name.byte_range())),
    )
    .join(".");
    builder.define(
        &full,
        kind,
        name.start_byte(),
        node.byte_range(),
        body.map_or(0..0, |body| body.byte_range()),
    );
    Some(())
}

impl Grammar {
    fn part(&self, node: Node<'_>) -> Part {
        let is_in =
            |kinds: &str| node.is_named() && kinds.split(' ').any(|kind| kind == node.kind());
        let parts = [
            (self.functions, Part::Definition(DefinitionKind::Function)),
            (self.holders, Part::Definition(DefinitionKind::Holder)),
            (self.strings, Part::Whole(TokenKind::String)),
            (
                "comment line_comment block_comment",
                Part::Whole(TokenKind::Comment),
            ),
        ];
        parts
            .into_iter()
            .find(|(kinds, _)| is_in(kinds))
            .map_or(Part::Other, |(_, part)| part)
    }

    pub fn parse(&self, text: &str) -> Option<Outline> {
        let (mut parser, language, began) = (Parser::new(), (self.language)(), Instant::now());
        parser.set_language(&language).ok()?;
        // Some grammars want a newline after the last line.
        let ended = format!("{text}\n");
        let mut rest = |offset: usize, _| ended.as_bytes().get(offset..).unwrap_or_default();
        let mut gives_up = |_: &ParseState| began.elapsed() > TIME_LIMIT;
        let tree = parser.parse_with_options(
            &mut rest,
            None,
            Some(ParseOptions::new().progress_callback(&mut gives_up)),
        )?;

        let (mut builder, mut cursor) = (Builder::new(text), tree.walk());
        let mut parts = vec![None; language.node_kind_count()];
        loop {
            let node = cursor.node();
            let bytes = node.start_byte().min(text.len())..node.end_byte().min(text.len());
            let part = parts
                .get_mut(usize::from(node.kind_id()))
                .map_or(Part::Other, |part| {
                    *part.get_or_insert_with(|| self.part(node))
                });
            let is_leaf = matches!(part, Part::Whole(_)) || node.child_count() == 0;
            if node.is_missing() {
                builder.error(bytes.clone(), format_args!("`{}` is missing", node.kind()));
            } else if node.is_error() || (is_leaf && node.has_error()) {
                builder.error(bytes.clone(), "unexpected text");
            }
            match part {
                Part::Definition(kind) => drop(define(&mut builder, node, kind)),
                Part::Whole(kind) => builder.token(kind, bytes),
                Part::Other if is_leaf => {
                    let length = text.as_bytes()[bytes.clone()].trim_ascii_end().len();
                    if length > 0 {
                        builder.token(TokenKind::Code, bytes.start..bytes.start + length);
                    }
                }
                Part::Other => {}
            }
            if !is_leaf && cursor.goto_first_child() {
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return Some(builder.outline);
                }
            }
        }
    }
}
