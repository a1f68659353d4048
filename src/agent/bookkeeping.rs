//! What a change, or its undo, does to a workspace's state.

use super::blobs::{Blobs, Name, unusable};
use super::history;
use super::ledger::FileChange;
use super::memory::Known;
use super::state::State;
use crate::api::Options;
use crate::plan::{Plan, Step};
use crate::report::{Code, Diagnostic};
use crate::tree::{File, Replacement, Tree};
use std::io;

/// Enters a plan in the state, unless it overwrites unseen lines or passes a limit.
pub(super) fn remember(
    plan: &Plan,
    tree: &dyn Tree,
    state: &mut State,
    blobs: &Blobs,
    options: &Options,
) -> Step<()> {
    let (encoding, replacements) = (options.encoding, &plan.outcome.replacements);
    let before: std::collections::BTreeMap<_, _> = replacements
        .iter()
        .map(|each| (&each.path, each.before.as_ref().map(File::content)))
        .collect();
    let mut known_now = Vec::new();
    for intent in &plan.outcome.intents {
        let today = before.get(&intent.origin).copied().flatten();
        let known = state
            .memory
            .get(&intent.origin, blobs, encoding)
            .map_err(unusable)?;
        let known =
            known.unwrap_or_else(|| Known::new(today.unwrap_or(&intent.content), false, encoding));
        let known_today = today.map(|today| known.after_other_change(today));
        // An overwrite of lines that the model was never shown would lose them unread.
        if let Some(replaced) = before
            .get(&intent.path)
            .copied()
            .flatten()
            .filter(|_| intent.is_overwrite)
        {
            let known = state
                .memory
                .get(&intent.path, blobs, encoding)
                .map_err(unusable)?;
            if !replaced.is_empty()
                && !known.is_some_and(|known| known.after_other_change(replaced).is_all_seen())
            {
                let why = "the file exists, and you have not been shown all that it holds";
                return Err(Diagnostic::new(Code::UnseenFile, why)
                    .in_file(&intent.path)
                    .into());
            }
        }
        let is_written_whole = before.get(&intent.origin) == Some(&None)
            || (intent.is_overwrite && intent.origin == intent.path);
        known_now.push(match known_today {
            _ if is_written_whole => Known::new(&intent.content, true, encoding),
            Some(today) if !intent.follows_base => today.after_own_change(&intent.content),
            _ => known.after_own_change(&intent.content),
        });
    }
    let (changes, earlier) = (FileChange::all_of(plan), state.ledger.clone());
    changes
        .iter()
        .try_for_each(|change| state.ledger.record(change, blobs, encoding))
        .map_err(unusable)?;
    if let Some(problem) = state.ledger.objection(&earlier, &options.policy) {
        return Err(problem.into());
    }
    for Replacement { path, before, .. } in replacements {
        if let std::collections::btree_map::Entry::Vacant(original) =
            state.originals.entry(Name(path.clone()))
        {
            original.insert(blobs.save(before.as_ref()).map_err(unusable)?);
        }
        state.memory.set(path, None, blobs).map_err(unusable)?;
    }
    for (intent, known) in plan.outcome.intents.iter().zip(&known_now) {
        state
            .memory
            .set(&intent.path, Some(known), blobs)
            .map_err(unusable)?;
    }
    state.history.push(&changes, tree, blobs).map_err(unusable)
}

/// Takes a change back in the model's memory, as the model will.
pub(super) fn forget_change(
    made: &FileChange,
    state: &mut State,
    blobs: &Blobs,
    options: &Options,
) -> io::Result<()> {
    let known = state.memory.get(&made.to, blobs, options.encoding)?;
    let undone = known.and_then(|known| {
        let [before, after] = [made.before.as_ref()?, made.after.as_ref()?].map(File::content);
        let content =
            history::taken_back([before, after, &known.content], options.encoding).ok()?;
        Some(known.after_own_change(&content))
    });
    state.memory.set(&made.to, None, blobs)?;
    state.memory.set(&made.from, undone.as_ref(), blobs)
}
