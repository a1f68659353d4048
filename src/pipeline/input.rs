//! The first step: a log is replayed, and the files that the user does not want are left out.

use super::Settings;
use crate::logs::{self, Replayed, Source};
use crate::patch::Patch;
use crate::reply;
use crate::text::decode;
use crate::tree::Tree;
use std::borrow::Cow;
use std::io::BufRead;

/// The patch in a reply or a log. A log's is made of what it holds itself.
#[inline]
pub(crate) fn read<'a>(input: &'a [u8], settings: &Settings<'_>) -> Patch<'a> {
    let mut patch = match as_log(input, settings) {
        None => reply::read(input, &settings.reading),
        Some((log, source)) => {
            let mut patch: Patch<'a> = replay(&mut &log[..], source, None, settings, false).patch;
            patch.origin.log = Some(log);
            patch
        }
    };
    patch.origin.parsed_with.0 = settings.reading.parsed_with();
    patch
}

/// Answers are owed only to a response, so with `only_unanswered` nothing is a log.
#[inline]
pub(crate) fn as_log<'a>(
    input: &'a [u8],
    settings: &Settings<'_>,
) -> Option<(Cow<'a, [u8]>, Source)> {
    let may_be_log = !matches!(input.first(), Some(b'*' | b'd' | b'-'))
        && !settings.reading.only_unanswered
        && input.len() <= settings.reading.limits.patch_bytes;
    let log = decode::from_utf16(may_be_log.then_some(input)?)
        .ok()?
        .map_or(Cow::Borrowed(input), Cow::Owned);
    Source::of(&log).map(|source| (log, source))
}

pub(crate) fn replay(
    log: &mut dyn BufRead,
    source: Source,
    tree: Option<&dyn Tree>,
    settings: &Settings<'_>,
    lists_calls: bool,
) -> Replayed {
    replay_watching(log, source, tree, settings, lists_calls, None)
}

/// As [`replay`]. `observer` is shown each call before it is replayed.
pub(super) fn replay_watching(
    log: &mut dyn BufRead,
    source: Source,
    tree: Option<&dyn Tree>,
    settings: &Settings<'_>,
    lists_calls: bool,
    observer: Option<&dyn Fn(logs::Seen<'_>)>,
) -> Replayed {
    // The other limits are judged on the net change.
    let policy = settings.policy.on_reading();
    let bounds = match (Settings {
        policy: &policy,
        ..*settings
    })
    .bounds(tree)
    {
        Ok(bounds) => bounds,
        Err(problem) => return Replayed::refused(*problem),
    };
    let replaying = logs::Settings {
        reading: settings.reading,
        planning: crate::plan::Settings {
            gate: bounds.gate(),
            base: None,
            ..settings.planning
        },
        context: settings.writing.context,
        keeps: &|path| bounds.selection.keeps(path),
        lists_calls,
        is_trusted: settings.grading.trusts_logs,
        observer,
    };
    let mut replayed = logs::replay(log, source, tree, &replaying);
    replayed.patch.origin.parsed_with.0 = settings.reading.parsed_with();
    replayed
}

/// The patch as it is to be judged against `tree`.
pub(crate) fn prepared<'p, 'a>(
    patch: &'p Patch<'a>,
    tree: Option<&dyn Tree>,
    settings: &Settings<'_>,
) -> Cow<'p, Patch<'a>> {
    match patch
        .origin
        .log
        .as_deref()
        .filter(|_| tree.is_some())
        .and_then(|log| Some((log, Source::of(log)?)))
    {
        Some((mut log, source)) => {
            Cow::Owned(replay(&mut log, source, tree, settings, false).patch)
        }
        None => settings
            .selection
            .of(patch, settings.root(tree), settings.policy),
    }
}
