//! Predicts what Codex and the Agents SDK would make of a patch.

use crate::formats;
use crate::patch::{Dialect, Patch};
use crate::plan::{self, Outcome, Settings};
use crate::report::{Code, Diagnostic};
use crate::text::{lacks_final_newline, shown};
use crate::tree::{File, Replacement, Tree};
use bstr::ByteSlice;
use std::collections::BTreeMap;

/// A warning if either would not produce `intended`.
pub(crate) fn compare(
    patch: &Patch<'_>,
    tree: &dyn Tree,
    intended: &[Replacement],
    settings: &Settings<'_>,
) -> Option<Diagnostic> {
    if patch.envelopes.is_empty() {
        return None;
    }
    let settings = Settings {
        gate: settings.gate,
        limits: settings.limits,
        virtual_root: settings.virtual_root,
        ..Settings::default()
    };
    let [codex, agents] = [Dialect::Codex, Dialect::Agents]
        .map(|dialect| predict(patch, tree, intended, dialect, &settings));
    codex.as_ref().or(agents.as_ref())?;
    let [codex, agents] =
        [codex, agents].map(|verdict| verdict.unwrap_or("would produce the intended files".into()));
    Some(Diagnostic::new(
        Code::DialectsDisagree,
        format!("Codex {codex}; the Agents SDK {agents}"),
    ))
}

fn predict(
    patch: &Patch<'_>,
    tree: &dyn Tree,
    intended: &[Replacement],
    dialect: Dialect,
    settings: &Settings<'_>,
) -> Option<String> {
    let assessed = plan::assess(&formats::reread(patch, dialect), Some(tree), settings);
    let Some(Outcome {
        replacements: theirs,
        ..
    }) = assessed.outcome
    else {
        let reason = assessed
            .diagnostics
            .iter()
            .find(|problem| problem.is_error())?;
        return Some(format!(
            "would refuse the patch ({}{})",
            reason.subject(),
            reason.message
        ));
    };
    // For each path: what it holds afterwards, by our plan and by theirs.
    let mut paths: BTreeMap<&[u8], [Option<&File>; 2]> = BTreeMap::new();
    for (side, replacements) in [intended, &theirs].into_iter().enumerate() {
        for each in replacements {
            paths.entry(&each.path).or_insert([each.before.as_ref(); 2])[side] =
                each.after.as_ref();
        }
    }
    let (path, [ours, theirs]) = paths
        .into_iter()
        .find(|(_, [ours, theirs])| !Replacement::are_same(*ours, *theirs))?;
    let path = shown(path);
    let Some((ours, theirs)) = ours
        .zip(theirs)
        .map(|(ours, theirs)| (&ours.content[..], &theirs.content[..]))
    else {
        return Some(format!("would not leave `{path}` where intended"));
    };
    Some(
        match ours
            .lines()
            .zip(theirs.lines())
            .enumerate()
            .find(|(_, (a, b))| a != b)
        {
            Some((index, (ours, theirs))) => format!(
                "would give `{path}` the line `{}` in place of `{}` at line {}",
                shown(theirs),
                shown(ours),
                index + 1
            ),
            None if lacks_final_newline(theirs) && !lacks_final_newline(ours) => {
                format!("would leave `{path}` without a final newline")
            }
            None if lacks_final_newline(ours) && !lacks_final_newline(theirs) => {
                format!("would add a final newline to `{path}`")
            }
            None if ours.lines().count() == theirs.lines().count() => {
                format!("would give `{path}` other line endings")
            }
            None => format!("would end `{path}` at another line"),
        },
    )
}
