//! Every problem with a patch in one pass, and the repairs that can be made.

mod content;
mod dialects;
mod fix;

pub use fix::fix;

use crate::ast::{Format, Patch};
use crate::options::Options;
use crate::plan;
use crate::report::Report;
use crate::tree::Tree;

/// Checks a patch's text and judges it by the policy; with a tree, also whether and how it would apply.
///
/// ```
/// let mut options = hunkit::Options::default();
/// options.policy.max_lines_changed = Some(2);
/// // The header claims one line; the body, which is what would be applied, has three.
/// let patch = hunkit::parse(b"--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n+c\n", &options);
/// let report = hunkit::lint(&patch, None, &options);
/// assert!(!report.ok);
/// assert_eq!(report.totals.added, 2);
/// ```
pub fn lint(patch: &Patch<'_>, tree: Option<&dyn Tree>, options: &Options) -> Report {
    check(patch, tree, options).0
}

/// Also says whether the patch applies, whatever the policy thinks of it.
pub(crate) fn check(patch: &Patch<'_>, tree: Option<&dyn Tree>, options: &Options) -> (Report, bool) {
    let mut assessed = plan::assess(patch, tree, options);
    let changes = assessed.outcome.as_ref().map(|(changes, _)| &changes[..]);
    content::check(patch, changes, &mut assessed.diagnostics);
    if let (Some(tree), Some((_, intended))) =
        (tree.filter(|_| patch.format != Some(Format::Unified)), &assessed.outcome)
    {
        assessed.diagnostics.extend(dialects::compare(patch, tree, intended, options));
    }
    (Report::new(patch, assessed.stats, assessed.diagnostics, options), assessed.outcome.is_some())
}
