//! Choosing a patch's files by glob.

use super::PolicyError;
use crate::text::path;
use bstr::ByteSlice;
use globset::{Glob, GlobMatcher};

/// Which files to keep, as for `git apply --include` and `--exclude`: the first glob that matches decides, and `*`
/// crosses folders. A path that matches none is kept unless there is a glob to include.
///
/// ```
/// let selection = hunkit::Selection::default().exclude("*.lock")?.include("src/*")?;
/// assert!(selection.keeps(b"src/a/b.rs") && !selection.keeps(b"src/a.lock") && !selection.keeps(b"README"));
/// # Ok::<(), hunkit::PolicyError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Selection {
    rules: Vec<Rule>,
}

#[derive(Clone, Debug)]
struct Rule {
    glob: GlobMatcher,
    keeps: bool,
}

impl Selection {
    /// Keeps the paths that match.
    pub fn include(mut self, glob: &str) -> Result<Self, PolicyError> {
        self.rules.push(Rule {
            glob: matcher(glob)?,
            keeps: true,
        });
        Ok(self)
    }

    /// Leaves out the paths that match.
    pub fn exclude(mut self, glob: &str) -> Result<Self, PolicyError> {
        self.rules.push(Rule {
            glob: matcher(glob)?,
            keeps: false,
        });
        Ok(self)
    }

    /// Whether to keep the section with this path. Pass it to [`Patch::retain_files`](crate::Patch::retain_files).
    pub fn keeps(&self, path: &[u8]) -> bool {
        let path = path::normalize(path).unwrap_or(path.into());
        match self
            .rules
            .iter()
            .find(|rule| rule.glob.is_match(path.to_path_lossy()))
        {
            Some(rule) => rule.keeps,
            None => !self.rules.iter().any(|rule| rule.keeps),
        }
    }
}

fn matcher(pattern: &str) -> Result<GlobMatcher, PolicyError> {
    let glob = Glob::new(pattern.trim_start_matches("./"))
        .map_err(|error| PolicyError::bad_glob(pattern, &error))?;
    Ok(glob.compile_matcher())
}
