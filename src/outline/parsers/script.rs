//! JavaScript and TypeScript, by oxc.

use super::{Builder, bounds};
use crate::outline::{DefinitionKind, Outline, TokenKind};
use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::{BindingIdentifier, Expression, Function, PropertyKey};
use oxc_ast_visit::Visit;
use oxc_parser::config::TokensParserConfig;
use oxc_parser::{Kind, ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType, Span};
use std::ops::Range;

/// Many projects keep JSX in `.js` files.
pub(in crate::outline) fn javascript(text: &str) -> Option<Outline> {
    parse(text, SourceType::jsx())
}

pub(in crate::outline) fn typescript(text: &str) -> Option<Outline> {
    parse(text, SourceType::ts())
}

pub(in crate::outline) fn declarations(text: &str) -> Option<Outline> {
    parse(text, SourceType::d_ts())
}

pub(in crate::outline) fn tsx(text: &str) -> Option<Outline> {
    parse(text, SourceType::tsx())
}

fn bytes(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

fn parse(text: &str, kind: SourceType) -> Option<Outline> {
    if kind.is_typescript() && bounds::has_nested_guesses(text) {
        return None;
    }
    let (arena, mut builder) = (Allocator::default(), Builder::new(text));
    // CommonJS allows `return` at the top.
    let options = ParseOptions {
        allow_return_outside_function: true,
        ..ParseOptions::default()
    };
    let parsed = Parser::new(&arena, text, kind.with_unambiguous(true))
        .with_options(options)
        .with_config(TokensParserConfig)
        .parse();
    if parsed.is_flow_language {
        return None;
    }
    for error in parsed.diagnostics.iter() {
        let places = error
            .labels
            .iter()
            .map(|label| label.offset() as usize..(label.offset() + label.len()) as usize);
        builder.error(
            places.max_by_key(|place| place.end).unwrap_or(0..0),
            &error.message,
        );
    }
    if parsed.panicked {
        return Some(builder.outline);
    }
    let mut last = Kind::Eof;
    for token in &parsed.tokens {
        let at = bytes(token.span());
        // A line break after `return` ends the statement.
        if last == Kind::Return && token.is_on_new_line() && token.kind() != Kind::RCurly {
            builder.token(TokenKind::Newline, at.start..at.start);
        }
        last = token.kind();
        match last {
            Kind::Str
            | Kind::RegExp
            | Kind::NoSubstitutionTemplate
            | Kind::TemplateHead
            | Kind::TemplateMiddle
            | Kind::TemplateTail => builder.token(TokenKind::String, at),
            // JSX folds white space, so its text is taken word by word.
            Kind::JSXText => {
                for word in text[at].split_ascii_whitespace() {
                    let start = word.as_ptr().addr() - text.as_ptr().addr();
                    builder.token(TokenKind::String, start..start + word.len());
                }
            }
            _ => builder.token(TokenKind::Code, at),
        }
    }
    for comment in &parsed.program.comments {
        builder.token(TokenKind::Comment, bytes(comment.span));
    }
    builder.outline.tokens.sort_by_key(|token| token.start);
    builder.visit_program(&parsed.program);
    Some(builder.outline)
}

/// The kind of a definition, and its body.
type Shape = (DefinitionKind, Span);

fn function(function: &Function<'_>) -> Shape {
    (
        DefinitionKind::Function,
        function
            .body
            .as_ref()
            .map_or(Span::default(), |body| body.span),
    )
}

/// What a name becomes by being given this value, as in `const grill = () => {}`.
fn value(value: &Expression<'_>) -> Option<Shape> {
    match value.get_inner_expression() {
        Expression::FunctionExpression(inner) => Some(function(inner)),
        Expression::ArrowFunctionExpression(arrow) => {
            Some((DefinitionKind::Function, arrow.body.span()))
        }
        Expression::ClassExpression(class) => Some((DefinitionKind::Holder, class.body.span)),
        _ => None,
    }
}

/// Where a definition's name stands, and its shape.
fn definition(node: AstKind<'_>) -> Option<(Span, Shape)> {
    let holder = |id: &BindingIdentifier<'_>, body: Span| (id.span, (DefinitionKind::Holder, body));
    let key = PropertyKey::span;
    Some(match node {
        // The signatures of overloads stand above the function, and are not it.
        AstKind::Function(it) if it.is_declaration() && (it.body.is_some() || it.declare) => {
            (it.id.as_ref()?.span, function(it))
        }
        AstKind::Class(it) if it.is_declaration() => holder(it.id.as_ref()?, it.body.span),
        AstKind::MethodDefinition(it) if it.value.body.is_some() || it.r#type.is_abstract() => {
            (key(&it.key), function(&it.value))
        }
        AstKind::PropertyDefinition(it) => (key(&it.key), value(it.value.as_ref()?)?),
        AstKind::ObjectProperty(it) => (key(&it.key), value(&it.value)?),
        AstKind::VariableDeclarator(it) => (
            it.id.get_binding_identifier()?.span,
            value(it.init.as_ref()?)?,
        ),
        AstKind::AssignmentExpression(it) => (it.left.span(), value(&it.right)?),
        AstKind::TSInterfaceDeclaration(it) => holder(&it.id, it.body.span),
        AstKind::TSEnumDeclaration(it) => holder(&it.id, it.body.span),
        AstKind::TSTypeAliasDeclaration(it) => holder(&it.id, it.type_annotation.span()),
        AstKind::TSNamespaceDeclaration(it) => holder(&it.id, it.body.span()),
        _ => return None,
    })
}

impl<'a> Visit<'a> for Builder<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        if let Some((name, (kind, body))) = definition(node) {
            let text = name
                .source_text(self.text)
                .trim_matches(['"', '\''])
                .replace(".prototype.", ".");
            self.define(
                &text,
                kind,
                name.start as usize,
                bytes(node.span()),
                bytes(body),
            );
        }
    }
}
