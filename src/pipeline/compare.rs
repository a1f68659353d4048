//! How close a patch comes to a reference patch.

use super::{Settings, assess, input};
use crate::patch::{Hunk, LineKind, Patch};
use crate::place::changed_lines;
use crate::plan::Resolver;
use crate::report::Grading;
use crate::text::trim_end;
use crate::tree::{File, Tree};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// The result of [`compare`](crate::compare).
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Whether both leave the same files. `None` without files, or if the reference does not apply to them.
    pub same_result: Option<bool>,
    /// The files that both change, as a share of those that either does.
    pub files_overlap: f64,
    /// Twice the added and removed lines that both have, as a share of those of the two together. Blank lines and
    /// white space at the ends of lines do not count.
    pub similarity: f64,
}

/// What a patch does, whatever its format.
#[derive(Default)]
struct Effect {
    /// If it applies.
    result: Option<BTreeMap<Vec<u8>, Option<File>>>,
    paths: BTreeSet<Vec<u8>>,
    /// How often it adds or removes each line of each file.
    lines: BTreeMap<(Vec<u8>, bool, Vec<u8>), usize>,
}

impl Effect {
    fn of(patch: &Patch<'_>, tree: Option<&dyn Tree>, settings: &Settings<'_>) -> Self {
        let (patch, mut effect) = (&*input::prepared(patch, tree, settings), Self::default());
        let assessed = assess(patch, tree, settings);
        let is_in_doubt = assessed
            .diagnostics
            .iter()
            .any(|problem| Grading::is_open_doubt(settings.grading, problem));
        if let Some(outcome) = assessed.outcome.filter(|_| !is_in_doubt) {
            for change in &outcome.changes {
                effect.paths.extend(change.from().map(Vec::from));
                effect.add(
                    change.path(),
                    &changed_lines(
                        change.old_content().unwrap_or_default(),
                        change.new_content().unwrap_or_default(),
                    ),
                );
            }
            effect.result = Some(
                outcome
                    .replacements
                    .into_iter()
                    .map(|each| {
                        (
                            each.path.to_vec(),
                            each.after.map(|file| File::new(file.content(), file.mode)),
                        )
                    })
                    .collect(),
            );
            return effect;
        }
        let mut resolver = Resolver::new(tree, settings.planning.virtual_root);
        for file in &patch.files {
            let [_, path] = resolver.spellings(&file.path);
            effect
                .paths
                .extend(file.from().map(|from| resolver.spellings(from)[1].clone()));
            effect.add(&path, &file.hunks);
        }
        effect
    }

    fn add(&mut self, path: &[u8], hunks: &[Hunk<'_>]) {
        self.paths.insert(path.into());
        for line in hunks
            .iter()
            .flat_map(Hunk::lines)
            .filter(|line| line.kind != LineKind::Context && !trim_end(line.text).is_empty())
        {
            *self
                .lines
                .entry((
                    path.into(),
                    line.kind == LineKind::Added,
                    trim_end(line.text).into(),
                ))
                .or_default() += 1;
        }
    }
}

pub(crate) fn compare(
    patch: &Patch<'_>,
    reference: &Patch<'_>,
    tree: Option<&dyn Tree>,
    settings: &Settings<'_>,
) -> Comparison {
    let [ours, theirs] = [patch, reference].map(|patch| Effect::of(patch, tree, settings));
    let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
    let files_overlap = share(
        ours.paths.intersection(&theirs.paths).count(),
        ours.paths.union(&theirs.paths).count(),
    );
    let common: usize = ours
        .lines
        .iter()
        .map(|(line, &count)| count.min(*theirs.lines.get(line).unwrap_or(&0)))
        .sum();
    let all: usize = ours.lines.values().chain(theirs.lines.values()).sum();
    Comparison {
        same_result: theirs
            .result
            .is_some()
            .then(|| ours.result == theirs.result),
        files_overlap,
        // Two renames change no line.
        similarity: if all == 0 {
            files_overlap
        } else {
            share(2 * common, all)
        },
    }
}
