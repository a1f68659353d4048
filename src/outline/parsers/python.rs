//! Python, by Ruff.

use super::python_scopes::{Scope, Scopes};
use super::{Builder, fault_at};
use crate::outline::{DefinitionKind, Outline, TokenKind};
use ruff_python_ast::token::TokenKind as Kind;
use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, walk_expr, walk_stmt};
use ruff_python_ast::{Expr, Identifier, PySourceType, Stmt};
use ruff_python_parser::semantic_errors::SemanticSyntaxChecker;
use ruff_text_size::Ranged;
use std::ops::Range;

struct Walk<'t> {
    builder: Builder<'t>,
    checker: SemanticSyntaxChecker,
    scopes: Scopes<'t>,
    /// Strings that stand alone as statements, in order.
    docstrings: Vec<Range<usize>>,
    is_in_protocol: bool,
}

impl Walk<'_> {
    fn define(&mut self, statement: &Stmt, name: &Identifier, kind: DefinitionKind, body: &[Stmt]) {
        let range: Range<usize> = statement.range().into();
        let body = body.first().map_or(range.end, |first| first.start().into())..range.end;
        self.builder
            .define(name.as_str(), kind, name.start().into(), range, body);
    }

    fn mentions(&self, node: &impl Ranged, words: &[&str]) -> bool {
        words
            .iter()
            .any(|word| self.builder.text[node.range()].contains(word))
    }
}

impl<'a> SourceOrderVisitor<'a> for Walk<'_> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.checker.visit_stmt(statement, &self.scopes);
        let was_in_protocol = self.is_in_protocol;
        let scope = match statement {
            Stmt::FunctionDef(it) => {
                let is_stub = was_in_protocol
                    || it
                        .decorator_list
                        .iter()
                        .any(|each| self.mentions(each, &["abstract", "overload"]));
                let kind = if is_stub {
                    DefinitionKind::Stub
                } else {
                    DefinitionKind::Function
                };
                self.define(statement, &it.name, kind, &it.body);
                Some(Scope::Function {
                    is_async: it.is_async,
                })
            }
            Stmt::ClassDef(it) => {
                self.is_in_protocol = it
                    .bases()
                    .iter()
                    .any(|base| self.mentions(base, &["Protocol"]));
                self.define(statement, &it.name, DefinitionKind::Holder, &it.body);
                Some(Scope::Class)
            }
            Stmt::For(_) | Stmt::While(_) => Some(Scope::Loop),
            Stmt::Expr(it) if it.value.is_string_literal_expr() => {
                self.docstrings.push(it.range().into());
                None
            }
            _ => None,
        };
        let depth = self.scopes.enter(scope);
        walk_stmt(self, statement);
        self.scopes.leave(depth);
        self.is_in_protocol = was_in_protocol;
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.checker.visit_expr(expression, &self.scopes);
        let depth = self.scopes.enter(match expression {
            Expr::Lambda(_) => Some(Scope::Function { is_async: false }),
            Expr::Generator(_) => Some(Scope::Generator),
            _ => None,
        });
        walk_expr(self, expression);
        self.scopes.leave(depth);
    }
}

pub(in crate::outline) fn parse(text: &str) -> Option<Outline> {
    let parsed = ruff_python_parser::parse_unchecked_source(text, PySourceType::Python);
    let mut walk = Walk {
        builder: Builder::new(text),
        checker: SemanticSyntaxChecker::new(),
        scopes: Scopes::new(text),
        docstrings: Vec::new(),
        is_in_protocol: false,
    };
    walk.visit_body(parsed.suite());
    let Walk {
        mut builder,
        scopes,
        docstrings,
        ..
    } = walk;
    for error in parsed.errors() {
        builder.error(error.location.into(), &error.error);
    }
    let lapse = scopes.into_error().filter(|_| parsed.errors().is_empty());
    builder.outline.lapse = lapse.map(|error| fault_at(text, error.range.start().into(), &error));

    let mut docstrings = docstrings.into_iter().peekable();
    builder.outline.tokens.reserve(parsed.tokens().len());
    for token in parsed.tokens() {
        let bytes: Range<usize> = token.range().into();
        let kind = match token.kind() {
            Kind::NonLogicalNewline | Kind::EndOfFile => continue,
            // The end of a docstring's line is no more code than the docstring is.
            Kind::Newline if docstrings.next_if(|next| next.end <= bytes.start).is_some() => {
                continue;
            }
            Kind::Newline => TokenKind::Newline,
            Kind::Indent => TokenKind::Indent,
            Kind::Dedent => TokenKind::Dedent,
            Kind::Comment => TokenKind::Comment,
            _ if docstrings
                .peek()
                .is_some_and(|next| next.contains(&bytes.start)) =>
            {
                TokenKind::Comment
            }
            Kind::String | Kind::FStringMiddle | Kind::TStringMiddle => TokenKind::String,
            _ => TokenKind::Code,
        };
        builder.token(kind, bytes);
    }
    Some(builder.outline)
}
