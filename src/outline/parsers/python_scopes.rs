//! Answers what Ruff's semantic checks ask about the place of a statement. Where an answer would need to know the
//! bindings of names, it is the one that raises no error.

use ruff_python_ast::PythonVersion;
use ruff_python_parser::semantic_errors::{
    LazyImportContext, SemanticSyntaxContext, SemanticSyntaxError,
};
use ruff_text_size::TextRange;
use std::cell::OnceCell;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    Function { is_async: bool },
    Class,
    Loop,
    Generator,
}

pub(super) struct Scopes<'t> {
    text: &'t str,
    open: Vec<Scope>,
    first_error: OnceCell<SemanticSyntaxError>,
}

impl<'t> Scopes<'t> {
    pub fn new(text: &'t str) -> Self {
        Self {
            text,
            open: Vec::new(),
            first_error: OnceCell::new(),
        }
    }

    /// Returns what to give to `leave`.
    pub fn enter(&mut self, scope: Option<Scope>) -> usize {
        let depth = self.open.len();
        self.open.extend(scope);
        depth
    }

    pub fn leave(&mut self, depth: usize) {
        self.open.truncate(depth);
    }

    pub fn into_error(self) -> Option<SemanticSyntaxError> {
        self.first_error.into_inner()
    }

    /// The innermost function or class.
    fn definition(&self) -> Option<Scope> {
        self.open
            .iter()
            .copied()
            .rfind(|scope| matches!(scope, Scope::Function { .. } | Scope::Class))
    }
}

#[rustfmt::skip]
impl SemanticSyntaxContext for Scopes<'_> {
    fn source(&self) -> &str { self.text }
    fn python_version(&self) -> PythonVersion { PythonVersion::PY313 }
    fn report_semantic_error(&self, error: SemanticSyntaxError) { self.first_error.get_or_init(|| error); }

    fn in_module_scope(&self) -> bool { self.definition().is_none() }
    fn in_function_scope(&self) -> bool { matches!(self.definition(), Some(Scope::Function { .. })) }
    fn in_async_context(&self) -> bool { self.definition() == Some(Scope::Function { is_async: true }) }
    fn in_await_allowed_context(&self) -> bool { self.in_function_scope() }
    fn in_yield_allowed_context(&self) -> bool { self.in_function_scope() }
    fn in_generator_context(&self) -> bool { self.open.contains(&Scope::Generator) }
    fn in_loop_context(&self) -> bool { self.open.last() == Some(&Scope::Loop) }

    // Notebooks that are saved as `.py` use `await` at the top.
    fn in_notebook(&self) -> bool { true }
    fn future_annotations_or_stub(&self) -> bool { false }
    fn lazy_import_context(&self) -> Option<LazyImportContext> { None }
    fn global(&self, _: &str) -> Option<TextRange> { None }
    fn has_nonlocal_binding(&self, _: &str) -> bool { true }
    fn is_bound_parameter(&self, _: &str) -> bool { false }
    fn in_sync_comprehension(&self) -> bool { false }
    fn in_class_body_comprehension(&self) -> bool { false }
}
