//! Choosing a patch's files by glob.

use super::glob::{Glob, PolicyError, Purpose, Root};
use crate::patch::Patch;
use crate::plan::{self, Access};
use crate::text::path;
use std::borrow::Cow;

/// Which files to keep, as for `git apply --include` and `--exclude`: the first glob that matches decides, and `*`
/// crosses folders. A glob that matches a folder covers all below it. A path that matches none is kept unless there is a glob to include.
///
/// ```
/// let selection = hunkit::Selection::default().exclude("*.lock")?.include("src/*")?;
/// assert!(selection.keeps(b"src/a/b.rs") && !selection.keeps(b"src/a.lock") && !selection.keeps(b"README"));
/// # Ok::<(), hunkit::PolicyError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Selection {
    rules: Vec<Rule>,
    part: Option<Part>,
    /// What the policy adds to the tests.
    test_globs: Vec<Glob>,
}

/// One of the two parts of a patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The files that a policy takes for tests.
    Tests,
    /// All others.
    Source,
}

impl std::str::FromStr for Part {
    type Err = crate::report::UnknownName;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "tests" => Ok(Part::Tests),
            "source" => Ok(Part::Source),
            _ => Err(crate::report::UnknownName("tests or source")),
        }
    }
}

#[derive(Clone, Debug)]
struct Rule {
    glob: Glob,
    keeps: bool,
}

impl Selection {
    /// Keeps the paths that match.
    pub fn include(mut self, glob: &str) -> Result<Self, PolicyError> {
        self.rules.push(Rule {
            glob: Glob::new(glob, Purpose::Select)?,
            keeps: true,
        });
        Ok(self)
    }

    /// Leaves out the paths that match.
    pub fn exclude(mut self, glob: &str) -> Result<Self, PolicyError> {
        self.rules.push(Rule {
            glob: Glob::new(glob, Purpose::Select)?,
            keeps: false,
        });
        Ok(self)
    }

    /// Keeps only the tests, or only the rest. A file that moves to or from the tests is among them.
    pub fn only(self, part: Part) -> Self {
        Self {
            part: Some(part),
            ..self
        }
    }

    fn is_in_part<'p>(&self, mut paths: impl Iterator<Item = &'p [u8]>) -> bool {
        let is_test =
            |path| super::kinds::is_test(path) || super::matches_any(&self.test_globs, path);
        self.part
            .is_none_or(|part| paths.any(is_test) == (part == Part::Tests))
    }

    /// Whether to keep this path, which is relative to the root. [`Options::selection`](crate::Options::selection)
    /// also judges absolute paths, and where links lead.
    pub fn keeps(&self, path: &[u8]) -> bool {
        self.globs_keep(path) && self.is_in_part([path].into_iter())
    }

    fn globs_keep(&self, path: &[u8]) -> bool {
        self.verdict(path)
            .unwrap_or_else(|| !self.rules.iter().any(|rule| rule.keeps))
    }

    fn verdict(&self, path: &[u8]) -> Option<bool> {
        let path = path::normalize(path).unwrap_or(path.into());
        self.rules
            .iter()
            .find(|rule| rule.glob.matches(&path))
            .map(|rule| rule.keeps)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rules.is_empty() && self.part.is_none()
    }

    pub(crate) fn excludes(&self, path: &[u8]) -> bool {
        self.verdict(path) == Some(false)
    }

    /// This selection with its absolute globs read against `root`.
    pub(crate) fn settled(
        &self,
        root: Root<'_>,
        policy: &super::Policy,
    ) -> Result<Cow<'_, Self>, PolicyError> {
        let mut settled = Cow::Borrowed(self);
        if self.part.is_some() {
            settled.to_mut().test_globs = policy.settled(root)?.patterns().tests.clone();
        }
        if self.rules.iter().any(|rule| rule.glob.is_absolute()) {
            settled
                .to_mut()
                .rules
                .iter_mut()
                .try_for_each(|rule| rule.glob.settle(root))?;
        }
        Ok(settled)
    }

    /// The sections that change no excluded file under any spelling, and that write to a file which is kept.
    pub(crate) fn of<'p, 'a>(
        &self,
        patch: &'p Patch<'a>,
        root: Root<'_>,
        policy: &super::Policy,
    ) -> Cow<'p, Patch<'a>> {
        let mut patch = Cow::Borrowed(patch);
        // A bad glob is reported when the patch is planned.
        if let Some(settled) = self.settled(root, policy).ok().filter(|_| !self.is_empty()) {
            let mut resolver = plan::Resolver::new(root.tree, root.virtual_root);
            patch.to_mut().retain_files(|file| {
                let changed = plan::accesses(file).filter(|(_, access)| *access == Access::Write);
                let spellings: Vec<_> = changed
                    .flat_map(|(name, _)| resolver.spellings(name))
                    .collect();
                !spellings.iter().any(|path| settled.excludes(path))
                    && spellings
                        .last()
                        .is_some_and(|path| settled.globs_keep(path))
                    && settled.is_in_part(
                        spellings
                            .iter()
                            .map(|path| &path[..])
                            .filter(|path| !path::is_absolute(path)),
                    )
            });
        }
        patch
    }
}
