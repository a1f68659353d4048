//! Predicts what Codex and the Agents SDK would make of a patch.

use crate::ast::{Dialect, Format, Patch};
use crate::diagnostic::{Code, Diagnostic};
use crate::extract::calls::Piece;
use crate::ops::Op;
use crate::options::Options;
use crate::parse::Parser;
use crate::plan::{self, Replacement};
use crate::shortcuts::Shortcuts;
use crate::text::{lacks_final_newline, shown};
use crate::tree::{File, Tree};
use bstr::ByteSlice;
use std::collections::BTreeMap;

/// A warning if either would not produce `intended`.
pub(super) fn compare(
    patch: &Patch<'_>,
    tree: &dyn Tree,
    intended: &[Replacement],
    options: &Options,
) -> Option<Diagnostic> {
    if patch.reversed {
        return None;
    }
    let [codex, agents] =
        [Dialect::Codex, Dialect::Agents].map(|dialect| predict(patch, tree, intended, dialect, options));
    codex.as_ref().or(agents.as_ref())?;
    let [codex, agents] = [codex, agents].map(|verdict| verdict.unwrap_or("would produce the intended files".into()));
    Some(Diagnostic::new(Code::DialectsDisagree, format!("Codex {codex}; the Agents SDK {agents}")))
}

/// The envelopes alone, as a harness would hand them over.
fn pieces(patch: &Patch<'_>) -> Vec<Piece> {
    let text = |envelope: &std::ops::Range<usize>| patch.source[envelope.clone()].to_str_lossy().into_owned();
    let envelope = |envelope| Piece::Text { text: text(envelope), folder: Vec::new(), is_script: false };
    let operation = |(envelope, file)| Piece::Op(Op::respelled(file, &text(envelope)));
    if patch.format == Some(Format::Ops) {
        patch.envelopes.iter().zip(&patch.files).map(operation).collect()
    } else {
        patch.envelopes.iter().map(envelope).collect()
    }
}

fn predict(
    patch: &Patch<'_>,
    tree: &dyn Tree,
    intended: &[Replacement],
    dialect: Dialect,
    options: &Options,
) -> Option<String> {
    let options =
        Options { dialect, limits: options.limits, virtual_root: options.virtual_root.clone(), ..Options::default() };
    let mut reread = Parser { options: &options, shortcuts: Shortcuts::Usual }.pieces(&pieces(patch));
    for (theirs, ours) in reread.files.iter_mut().zip(&patch.files) {
        // Keep the folder that a `cd` outside the envelope gave.
        if ours.path.ends_with(&[b"/", &*theirs.path].concat()) {
            theirs.path = ours.path.to_vec().into();
            theirs.from = ours.from.as_ref().map(|from| from.to_vec().into());
        }
    }
    let assessed = plan::assess(&reread, Some(tree), &options);
    let Some((_, theirs)) = assessed.outcome else {
        let reason = assessed.diagnostics.iter().find(|problem| problem.is_error())?;
        return Some(format!("would refuse the patch ({}{})", reason.subject(), reason.message));
    };
    // For each path: what it holds afterwards, by our plan and by theirs.
    let mut paths: BTreeMap<&[u8], [Option<&File>; 2]> = BTreeMap::new();
    for (side, replacements) in [intended, &theirs].into_iter().enumerate() {
        for each in replacements {
            paths.entry(&each.path).or_insert([each.before.as_ref(); 2])[side] = each.after.as_ref();
        }
    }
    let (path, [ours, theirs]) =
        paths.into_iter().find(|(_, [ours, theirs])| !Replacement::are_same(*ours, *theirs))?;
    let path = shown(path);
    let Some((ours, theirs)) = ours.zip(theirs).map(|(ours, theirs)| (&ours.content[..], &theirs.content[..])) else {
        return Some(format!("would not leave `{path}` where intended"));
    };
    Some(match ours.lines().zip(theirs.lines()).enumerate().find(|(_, (a, b))| a != b) {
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
        None if ours.lines().count() == theirs.lines().count() => format!("would give `{path}` other line endings"),
        None => format!("would end `{path}` at another line"),
    })
}
