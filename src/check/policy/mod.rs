//! What a patch may change.

mod bounds;
mod content;
mod glob;
mod kinds;
mod selection;
mod test_settings;

pub(crate) use bounds::Bounds;
pub use glob::PolicyError;
pub(crate) use glob::Root;
pub use selection::{Part, Selection};

use crate::plan::{Access, Gate};
use crate::report::{Code, Diagnostic};
use crate::text::{printable, without_bom};
use bstr::ByteSlice;
use glob::{Glob, Purpose};
use regex::bytes::Regex;
use serde::Deserialize;
use std::borrow::Cow;
use std::sync::Arc;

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
    #[serde(deserialize_with = "list_or_null")]
    pub allow: Vec<String>,
    #[serde(deserialize_with = "list_or_null")]
    pub deny: Vec<String>,
    #[serde(deserialize_with = "list_or_null")]
    pub forbid: Vec<String>,
    #[serde(deserialize_with = "list_or_null")]
    pub test_globs: Vec<String>,
    #[serde(deserialize_with = "list_or_null")]
    pub deps_globs: Vec<String>,
}

fn list_or_null<'j, D: serde::Deserializer<'j>>(json: D) -> Result<Vec<String>, D::Error> {
    Option::deserialize(json).map(Option::unwrap_or_default)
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
        for (globs, patterns, purpose) in [
            (allow, &file.allow, Purpose::Permit),
            (deny, &file.deny, Purpose::Forbid),
            (tests, &file.test_globs, Purpose::Forbid),
            (deps, &file.deps_globs, Purpose::Forbid),
        ] {
            for pattern in patterns {
                globs.push(Glob::new(pattern, purpose)?);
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

    /// The part of it that says which files may be read at all.
    pub(crate) fn on_reading(&self) -> Self {
        let Patterns { allow, deny, .. } = self.patterns().clone();
        let patterns = Patterns {
            allow,
            deny,
            ..Patterns::default()
        };
        Self {
            patterns: self.patterns.as_ref().map(|_| patterns.into()),
            ..Self::default()
        }
    }

    /// The part of it that judges one call, where a session's ledger does the counting.
    pub(crate) fn without_counts(&self) -> Self {
        Self {
            max_files_changed: None,
            max_lines_changed: None,
            ..self.clone()
        }
    }

    fn patterns(&self) -> &Patterns {
        self.patterns.as_deref().unwrap_or(&NO_PATTERNS)
    }

    pub(crate) fn judges_paths(&self) -> bool {
        !self.allow_tests_edit || !self.allow_deps_edit || self.patterns.is_some()
    }

    pub(crate) fn has_limits(&self) -> bool {
        self.judges_paths() || self.max_files_changed.or(self.max_lines_changed).is_some()
    }

    #[cfg(feature = "cli")]
    pub(crate) fn has_allow_list(&self) -> bool {
        !self.patterns().allow.is_empty()
    }

    #[cfg(feature = "cli")]
    pub(crate) fn hides_files(&self) -> bool {
        self.has_allow_list() || !self.patterns().deny.is_empty()
    }

    pub(crate) fn denies(&self, path: &[u8]) -> bool {
        matches_any(&self.patterns().deny, path)
    }

    /// Whether a deny glob is about this folder, as `build/key` is about `build`. `*.pem` is about none in particular.
    #[cfg(feature = "cli")]
    pub(crate) fn names_folder(&self, folder: &[u8]) -> bool {
        let is_about_it =
            |glob: &Glob| glob.may_match_below(folder) && !glob.may_match_below(b"\0");
        self.denies(folder) || self.patterns().deny.iter().any(is_about_it)
    }

    pub(crate) fn reads_added_lines(&self) -> bool {
        !self.patterns().forbid.is_empty()
    }

    /// This policy with its absolute globs read against `root`.
    pub(crate) fn settled(&self, root: Root<'_>) -> Result<Cow<'_, Self>, PolicyError> {
        let Patterns {
            allow,
            deny,
            tests,
            deps,
            ..
        } = self.patterns();
        if ![allow, deny, tests, deps]
            .into_iter()
            .flatten()
            .any(Glob::is_absolute)
        {
            return Ok(Cow::Borrowed(self));
        }
        let mut policy = self.clone();
        let Patterns {
            allow,
            deny,
            tests,
            deps,
            ..
        } = Arc::make_mut(policy.patterns.get_or_insert_default());
        [allow, deny, tests, deps]
            .into_iter()
            .flatten()
            .try_for_each(|glob| glob.settle(root))?;
        Ok(Cow::Owned(policy))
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

    fn out_of_bounds(&self, path: &[u8]) -> Option<Diagnostic> {
        let allow = &self.patterns().allow;
        if self.denies(path) {
            Some(objection(Code::OutOfScope, "the path is denied", path))
        } else if !allow.is_empty() && !matches_any(allow, path) {
            Some(objection(
                Code::OutOfScope,
                "the path is not among those allowed",
                path,
            ))
        } else {
            None
        }
    }

    /// A folder that is not allowed itself may hold files that are.
    fn hides_folder(&self, path: &[u8]) -> bool {
        let allow = &self.patterns().allow;
        self.denies(path)
            || (!allow.is_empty() && !allow.iter().any(|glob| glob.may_match_below(path)))
    }
}
