//! How close a patch comes to a reference patch.

use super::{Settings, assess, input};
use crate::check::likeness::Tokens;
use crate::outline::Outlines;
use crate::patch::Patch;
use crate::plan::{Assessment, Outcome, Resolver};
use crate::tree::Tree;
use serde::Serialize;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

/// The result of [`compare`](crate::compare).
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Whether both leave the same files. `None` without files, or if the reference does not apply to them.
    pub same_result: Option<bool>,
    /// The files that both change, as a share of those that either does.
    pub files_overlap: f64,
    /// From 0 to 1: how alike the tokens are that each removes and adds, in order, in the same definitions.
    pub similarity: f64,
}

/// What a patch does, whatever its format.
struct Side<'s> {
    patch: &'s Patch<'s>,
    /// If it applies.
    outcome: Option<&'s Outcome>,
    /// Each changed file's old and new text if it applies.
    texts: Vec<[Cow<'s, [u8]>; 2]>,
    /// Each changed file's or else each section's path, and that of its source.
    paths: Vec<(Vec<u8>, Option<Vec<u8>>)>,
}

impl<'s> Side<'s> {
    fn of(
        patch: &'s Patch<'s>,
        assessed: &'s Assessment,
        tree: Option<&dyn Tree>,
        settings: &Settings<'_>,
    ) -> Self {
        let outcome = assessed.certain_outcome(settings.grading);
        let changes = || outcome.iter().flat_map(|outcome| &outcome.changes);
        let mut resolver = Resolver::new(tree, settings.planning.virtual_root);
        let mut resolved = |path: &[u8]| resolver.spellings(path)[1].clone();
        let paths = match outcome {
            Some(_) => changes()
                .map(|change| (change.path().into(), change.from().map(Vec::from)))
                .collect(),
            None => patch
                .files
                .iter()
                .map(|file| (resolved(&file.path), file.from().map(&mut resolved)))
                .collect(),
        };
        let texts = changes()
            .map(|change| change.texts(settings.planning.encoding))
            .collect();
        Self {
            patch,
            outcome,
            texts,
            paths,
        }
    }

    fn all_paths(&self) -> BTreeSet<&[u8]> {
        self.paths
            .iter()
            .flat_map(|(path, from)| from.as_deref().into_iter().chain([&path[..]]))
            .collect()
    }

    fn result(&self) -> Option<BTreeMap<&[u8], impl PartialEq>> {
        let files = self.outcome?.replacements.iter();
        Some(
            files
                .map(|each| {
                    (
                        &*each.path,
                        each.after.as_ref().map(|file| (file.content(), file.mode)),
                    )
                })
                .collect(),
        )
    }

    fn tokens(&self, outlines: Option<&Outlines>, counts_comments: bool) -> Tokens<'_> {
        let mut tokens = Tokens::new(counts_comments);
        for (index, (path, _)) in self.paths.iter().enumerate() {
            match self.texts.get(index) {
                Some([old, new]) => tokens.add_file(path, [old, new], outlines),
                None => self.patch.files[index]
                    .hunks
                    .iter()
                    .for_each(|hunk| tokens.add_hunk(path, hunk)),
            }
        }
        tokens
    }
}

pub(crate) fn compare(
    patch: &Patch<'_>,
    reference: &Patch<'_>,
    tree: Option<&dyn Tree>,
    settings: &Settings<'_>,
) -> Comparison {
    let patch = &*input::prepared(patch, tree, settings);
    with_assessed(
        patch,
        &assess(patch, tree, settings),
        reference,
        tree,
        settings,
    )
}

pub(super) fn with_assessed(
    patch: &Patch<'_>,
    assessed: &Assessment,
    reference: &Patch<'_>,
    tree: Option<&dyn Tree>,
    settings: &Settings<'_>,
) -> Comparison {
    let reference = &*input::prepared(reference, tree, settings);
    let mut of_reference = assess(reference, tree, settings);
    // The reference is right by definition.
    of_reference.diagnostics.retain(|problem| !problem.doubt);
    let (ours, theirs) = (
        Side::of(patch, assessed, tree, settings),
        Side::of(reference, &of_reference, tree, settings),
    );
    let (own_paths, their_paths) = (ours.all_paths(), theirs.all_paths());
    let files_overlap = own_paths.intersection(&their_paths).count() as f64
        / own_paths.union(&their_paths).count().max(1) as f64;

    let outlines = ours.outcome.and(theirs.outcome).map(|_| &assessed.outlines);
    let code = theirs.tokens(outlines, false);
    let likeness = if code.is_empty() {
        ours.tokens(outlines, true)
            .likeness(&theirs.tokens(outlines, true))
    } else {
        ours.tokens(outlines, false).likeness(&code)
    };
    Comparison {
        same_result: theirs.result().map(|result| ours.result() == Some(result)),
        files_overlap,
        // Two renames change no token.
        similarity: likeness.unwrap_or(files_overlap),
    }
}
