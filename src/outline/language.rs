//! The languages, and the files that each is for.

use super::Outline;
#[cfg(feature = "syntax")]
use super::parsers::{data, grammars, python, script};
use crate::text::path;
use bstr::ByteSlice;

/// What hunkit may conclude from a parse.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// Code in which a file must define or import each function that it calls.
    Module,
    /// Code in which a function can move to another file with no import.
    Package,
    /// As `Package`, but the grammar fails on most real files, so a new one is not judged.
    Preprocessed,
    /// Data that nobody breaks on purpose, even for a step.
    Data,
    /// Data that is often a template, so breaking it only warns.
    Templated,
}

pub(crate) struct Language {
    pub name: &'static str,
    pub role: Role,
    /// With the dot, or whole names' ends. The first row that fits is taken.
    endings: &'static [&'static str],
    /// `None` if the parser cannot tell.
    parse: fn(&str) -> Option<Outline>,
}

#[cfg(feature = "syntax")]
const fn row(
    name: &'static str,
    role: Role,
    endings: &'static [&'static str],
    parse: fn(&str) -> Option<Outline>,
) -> Language {
    Language {
        name,
        role,
        endings,
        parse,
    }
}

#[cfg(feature = "syntax")]
#[rustfmt::skip]
static LANGUAGES: &[Language] = &[
    row("Python", Role::Module, &[".py", ".pyi", ".pyw"], python::parse),
    row("JavaScript", Role::Module, &[".js", ".mjs", ".cjs", ".jsx"], script::javascript),
    row("TypeScript", Role::Module, &[".d.ts", ".d.mts", ".d.cts"], script::declarations),
    row("TypeScript", Role::Module, &[".ts", ".mts", ".cts"], script::typescript),
    row("TSX", Role::Module, &[".tsx"], script::tsx),
    row("Go", Role::Package, &[".go"], |text| grammars::GO.parse(text)),
    row("Rust", Role::Module, &[".rs"], |text| grammars::RUST.parse(text)),
    row("Java", Role::Package, &[".java"], |text| grammars::JAVA.parse(text)),
    row("C", Role::Preprocessed, &[".c"], |text| grammars::C.parse(text)),
    row("JSON", Role::Data, &[".json", ".ipynb", ".geojson", ".webmanifest"], data::json),
    row("JSON", Role::Data, &[".jsonc", ".code-workspace"], data::json_with_comments),
    row("TOML", Role::Data, &[".toml"], data::toml),
    row("YAML", Role::Templated, &[".yaml", ".yml"], data::yaml),
];

#[cfg(not(feature = "syntax"))]
static LANGUAGES: &[Language] = &[];

/// A `.json` file with one of these in its path is read by a program that allows comments.
#[rustfmt::skip]
const COMMENTED: &[&str] = &[
    "tsconfig", "jsconfig", ".vscode/", ".zed/", "devcontainer", "eslintrc", "babelrc", "tslint", "deno.json", "turbo.json",
    "appsettings", "pyrightconfig", "api-extractor", "typedoc", "language-configuration", "rush.json", "launchSettings",
];

impl Language {
    pub fn of(path: &[u8]) -> Option<&'static Self> {
        let allows_comments =
            path.ends_with(b".json") && COMMENTED.iter().any(|part| path.contains_str(part));
        let name = if allows_comments {
            b".jsonc"
        } else {
            path::split(path).1
        };
        let fits = |ending: &&str| {
            name[name.len().saturating_sub(ending.len())..].eq_ignore_ascii_case(ending.as_bytes())
        };
        LANGUAGES
            .iter()
            .find(|language| language.endings.iter().any(fits))
    }

    pub fn is_code(&self) -> bool {
        matches!(self.role, Role::Module | Role::Package | Role::Preprocessed)
    }

    /// `None` past the limits of size and nesting.
    pub(super) fn outline(&self, content: &[u8]) -> Option<Outline> {
        #[cfg(feature = "syntax")]
        return super::parsers::within_bounds(content, self.is_code(), self.parse);
        #[cfg(not(feature = "syntax"))]
        (self.parse)(content.to_str().ok()?)
    }
}
