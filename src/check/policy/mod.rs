//! What a patch may change.

mod kinds;
mod selection;

pub use selection::Selection;

use crate::patch::{LineKind, Patch, count};
use crate::plan::{Access, Assessment, Gate};
use crate::report::{Code, Diagnostic, FileStat};
use crate::text::path;
use crate::text::{plural, printable, shown, without_bom};
use bstr::ByteSlice;
use globset::{GlobBuilder, GlobMatcher};
use regex::bytes::Regex;
use serde::Deserialize;
use std::ops::Range;
use std::sync::Arc;
use unicode_normalization::UnicodeNormalization;

/// A policy could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PolicyError(String);

impl PolicyError {
    fn bad_glob(pattern: &str, error: &globset::Error) -> Self {
        Self(format!(
            "bad glob `{}`: {}",
            shown(pattern.as_bytes()),
            error.kind()
        ))
    }
}

/// Limits on what a patch may change. The default allows everything.
///
/// ```
/// let policy = hunkit::Policy::from_json(br#"{"max_lines_changed": 30, "deny": ["*.pem"]}"#)?;
/// assert_eq!(policy.max_lines_changed, Some(30));
/// # Ok::<(), hunkit::PolicyError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Policy {
    /// The most distinct paths. A rename is one.
    pub max_files_changed: Option<usize>,
    /// The most `+` and `-` lines.
    pub max_lines_changed: Option<usize>,
    /// Whether tests may be touched.
    pub allow_tests_edit: bool,
    /// Whether manifests and lock files may be touched.
    pub allow_deps_edit: bool,
    /// Shared, so that a policy is cheap to copy for each record of a batch.
    patterns: Option<Arc<Patterns>>,
}

#[derive(Clone, Debug, Default)]
struct Patterns {
    allow: Vec<Glob>,
    deny: Vec<Glob>,
    tests: Vec<Glob>,
    deps: Vec<Glob>,
    forbid: Vec<Regex>,
}

static NO_PATTERNS: Patterns = Patterns {
    allow: vec![],
    deny: vec![],
    tests: vec![],
    deps: vec![],
    forbid: vec![],
};

/// The JSON form. A key that is absent changes nothing.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default, expecting = "a policy object")]
pub(crate) struct PolicyFile {
    pub max_files_changed: Option<usize>,
    pub max_lines_changed: Option<usize>,
    pub allow_tests_edit: Option<bool>,
    pub allow_deps_edit: Option<bool>,
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    pub forbid: Vec<String>,
    pub test_globs: Vec<String>,
    pub deps_globs: Vec<String>,
}

#[derive(Clone, Debug)]
struct Glob {
    matcher: GlobMatcher,
    /// Whether a match on a folder takes in all below it.
    covers_folders: bool,
    /// Whether other spellings of a name match, which some file systems take for the same.
    folds: bool,
}

impl Glob {
    /// A glob that forbids is read broadly, and one that permits narrowly.
    fn new(pattern: &str, forbids: bool) -> Result<Self, PolicyError> {
        let is_literal = !pattern.contains(['*', '?', '[', '{']);
        let at_any_depth = !pattern.trim_end_matches('/').contains('/') && (forbids || !is_literal);
        let relative = pattern.trim_start_matches("./").trim_matches('/');
        let full = if at_any_depth {
            format!("**/{relative}")
        } else {
            relative.into()
        };
        let full = if forbids {
            folded(full.as_bytes())
        } else {
            full
        };
        let glob = GlobBuilder::new(&full)
            .literal_separator(true)
            .case_insensitive(forbids)
            .build();
        let glob = glob.map_err(|error| PolicyError::bad_glob(pattern, &error))?;
        Ok(Self {
            matcher: glob.compile_matcher(),
            covers_folders: forbids || is_literal || pattern.ends_with('/'),
            folds: forbids,
        })
    }

    fn matches(&self, path: &[u8]) -> bool {
        let respelled = self.folds.then(|| folded(path));
        let path = respelled.as_ref().map_or(path, String::as_bytes);
        let is_match = |path: &[u8]| self.matcher.is_match(path.to_path_lossy());
        is_match(path) || (self.covers_folders && path::ancestors(path).any(is_match))
    }
}

/// ASCII is left to the glob, whose classes and trailing dots must stay as they are.
fn folded(path: &[u8]) -> String {
    let name = |name: &[u8]| {
        if name.is_ascii() {
            name.to_str_lossy().into_owned()
        } else {
            path::folded(name).nfc().collect()
        }
    };
    path::names(path).map(name).collect::<Vec<_>>().join("/")
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            max_files_changed: None,
            max_lines_changed: None,
            allow_tests_edit: true,
            allow_deps_edit: true,
            patterns: None,
        }
    }
}

impl Policy {
    /// Reads a policy file. Its keys are this type's fields, the glob lists `allow`, `deny`, `test_globs` and
    /// `deps_globs`, and `forbid`, a list of regular expressions. An unknown key is an error.
    pub fn from_json(json: &[u8]) -> Result<Self, PolicyError> {
        let decoded =
            crate::text::decode::from_utf16(json).map_err(|why| PolicyError(why.into()))?;
        let json = without_bom(decoded.as_deref().unwrap_or(json));
        if !json.trim_ascii_start().starts_with(b"{") {
            return Err(PolicyError("a policy must be a JSON object".into()));
        }
        let text = json
            .to_str()
            .map_err(|_| PolicyError("a policy must be UTF-8 or UTF-16 text".into()))?;
        let unreadable =
            |error: serde_json::Error| PolicyError(printable(error.to_string().as_bytes()).into());
        Self::default().with(&serde_json::from_str(text).map_err(unreadable)?)
    }

    /// Adds a glob to those of which every path must match one.
    ///
    /// ```
    /// let policy = hunkit::Policy::default().allow("src/**")?.deny("*.pem")?.forbid("TODO")?;
    /// # Ok::<(), hunkit::PolicyError>(())
    /// ```
    pub fn allow(self, glob: &str) -> Result<Self, PolicyError> {
        self.with(&PolicyFile {
            allow: vec![glob.into()],
            ..PolicyFile::default()
        })
    }

    /// Refuses the paths that match a glob.
    pub fn deny(self, glob: &str) -> Result<Self, PolicyError> {
        self.with(&PolicyFile {
            deny: vec![glob.into()],
            ..PolicyFile::default()
        })
    }

    /// Refuses the added lines that match a regular expression.
    pub fn forbid(self, pattern: &str) -> Result<Self, PolicyError> {
        self.with(&PolicyFile {
            forbid: vec![pattern.into()],
            ..PolicyFile::default()
        })
    }

    /// Counts the paths that match a glob as tests.
    pub fn test_glob(self, glob: &str) -> Result<Self, PolicyError> {
        self.with(&PolicyFile {
            test_globs: vec![glob.into()],
            ..PolicyFile::default()
        })
    }

    /// Counts the paths that match a glob as dependency files.
    pub fn deps_glob(self, glob: &str) -> Result<Self, PolicyError> {
        self.with(&PolicyFile {
            deps_globs: vec![glob.into()],
            ..PolicyFile::default()
        })
    }

    /// This policy with `file`'s values in place of its own, and `file`'s lists added to its own.
    pub(crate) fn with(mut self, file: &PolicyFile) -> Result<Self, PolicyError> {
        self.max_files_changed = file.max_files_changed.or(self.max_files_changed);
        self.max_lines_changed = file.max_lines_changed.or(self.max_lines_changed);
        self.allow_tests_edit = file.allow_tests_edit.unwrap_or(self.allow_tests_edit);
        self.allow_deps_edit = file.allow_deps_edit.unwrap_or(self.allow_deps_edit);
        if [
            &file.allow,
            &file.deny,
            &file.forbid,
            &file.test_globs,
            &file.deps_globs,
        ]
        .iter()
        .all(|list| list.is_empty())
        {
            return Ok(self);
        }
        let Patterns {
            allow,
            deny,
            tests,
            deps,
            forbid,
        } = Arc::make_mut(self.patterns.get_or_insert_default());
        for (globs, patterns, forbids) in [
            (allow, &file.allow, false),
            (deny, &file.deny, true),
            (tests, &file.test_globs, true),
            (deps, &file.deps_globs, true),
        ] {
            for pattern in patterns {
                globs.push(Glob::new(pattern, forbids)?);
            }
        }
        for pattern in &file.forbid {
            forbid.push(
                Regex::new(pattern)
                    .map_err(|error| PolicyError(format!("bad pattern: {error}")))?,
            );
        }
        Ok(self)
    }

    fn patterns(&self) -> &Patterns {
        self.patterns.as_deref().unwrap_or(&NO_PATTERNS)
    }

    pub(crate) fn judges_paths(&self) -> bool {
        !self.allow_tests_edit || !self.allow_deps_edit || self.patterns.is_some()
    }

    /// Whether the patch's own lines already show that it is too large.
    pub(crate) fn is_exceeded_by(&self, patch: &Patch<'_>) -> bool {
        let lines = || {
            patch
                .files
                .iter()
                .flat_map(|file| [file.added(), file.removed()])
                .flatten()
                .sum::<usize>()
        };
        self.max_files_changed
            .is_some_and(|most| count::distinct_paths(&patch.files) > most)
            || self.max_lines_changed.is_some_and(|most| lines() > most)
    }

    /// Judges the counts and the added text.
    pub(crate) fn check_content(&self, patch: &Patch<'_>, assessed: &mut Assessment) {
        let Assessment {
            stats,
            diagnostics,
            derived,
            ..
        } = assessed;
        if self.max_files_changed.is_some() || self.max_lines_changed.is_some() {
            self.check_counts(patch, stats, diagnostics);
        }
        if self.patterns().forbid.is_empty() {
            return;
        }
        for (section, file) in patch.files.iter().enumerate() {
            for hunk in derived.hunks(section, file) {
                for line in hunk.lines().filter(|line| line.kind == LineKind::Added) {
                    if let Some((pattern, found)) = self.forbidden_in(line.text) {
                        let why = format!(
                            "an added line matches the forbidden pattern `{}`",
                            shown(pattern.as_str().as_bytes())
                        );
                        let problem = Diagnostic::new(Code::ForbiddenText, why);
                        diagnostics.push(
                            problem
                                .at(hunk.span_within(&line, found))
                                .in_file(&file.path),
                        );
                    }
                }
            }
        }
    }

    /// Many programs end a line at a lone CR and skip a BOM, so `^` and `$` must match there too.
    fn forbidden_in(&self, line: &[u8]) -> Option<(&Regex, Range<usize>)> {
        let parts = line
            .split_str("\r")
            .map(without_bom)
            .filter(|part| part.len() < line.len());
        std::iter::once(line).chain(parts).find_map(|part| {
            let start = part.as_ptr().addr() - line.as_ptr().addr();
            self.patterns().forbid.iter().find_map(|pattern| {
                let found = pattern.find(part)?;
                Some((pattern, start + found.start()..start + found.end()))
            })
        })
    }

    fn check_counts(&self, patch: &Patch<'_>, stats: &[FileStat], problems: &mut Vec<Diagnostic>) {
        let exceeded = |code, count, noun, most| {
            Diagnostic::new(
                code,
                format!(
                    "the patch changes {}; the limit is {most}",
                    plural(count, noun)
                ),
            )
            .help("make a smaller change")
        };
        let files = count::distinct_paths(&patch.files);
        if let Some(most) = self.max_files_changed.filter(|&most| files > most) {
            problems.push(exceeded(Code::MaxFilesChangedExceeded, files, "file", most));
        }
        let Some(most) = self.max_lines_changed else {
            return;
        };
        let lines = stats
            .iter()
            .flat_map(|stat| [stat.added, stat.removed])
            .flatten()
            .sum();
        if lines > most {
            problems.push(exceeded(Code::MaxLinesChangedExceeded, lines, "line", most));
        }
        for (file, _) in patch
            .files
            .iter()
            .zip(stats)
            .filter(|(_, stat)| stat.removed.is_none())
        {
            let why = match file.binary {
                Some(_) => "a binary patch has no lines to count against the limit",
                None => "the file was not read, so its lines cannot be counted against the limit",
            };
            problems.push(
                Diagnostic::new(Code::LineCountUnknown, why)
                    .at(file.span.clone())
                    .in_file(&file.path),
            );
        }
    }
}

fn matches_any(globs: &[Glob], path: &[u8]) -> bool {
    globs.iter().any(|glob| glob.matches(path))
}

fn objection(code: Code, why: &str, path: &[u8]) -> Diagnostic {
    Diagnostic::new(code, why)
        .in_file(path)
        .help("leave this file out of the patch")
}

impl Gate for Policy {
    fn objections(&self, path: &[u8], access: Access) -> Vec<Diagnostic> {
        let (patterns, mut problems) = (self.patterns(), Vec::new());
        if access == Access::Read {
            return problems;
        }
        if !self.allow_tests_edit && (kinds::is_test(path) || matches_any(&patterns.tests, path)) {
            problems.push(objection(
                Code::TestsEditNotAllowed,
                "tests may not be changed",
                path,
            ));
        }
        if !self.allow_deps_edit
            && (kinds::is_dependency_file(path) || matches_any(&patterns.deps, path))
        {
            problems.push(objection(
                Code::DepsEditNotAllowed,
                "dependency files may not be changed",
                path,
            ));
        }
        problems
    }

    fn out_of_bounds(&self, path: &[u8], access: Access) -> Option<Diagnostic> {
        let Patterns { allow, deny, .. } = self.patterns();
        if matches_any(deny, path) {
            Some(objection(Code::OutOfScope, "the path is denied", path))
        } else if access == Access::Write && !allow.is_empty() && !matches_any(allow, path) {
            Some(objection(
                Code::OutOfScope,
                "the path is not among those allowed",
                path,
            ))
        } else {
            None
        }
    }
}
