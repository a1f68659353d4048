//! An agent's log is history: it says what happened, so it is replayed as the agent's own tools did it.
//!
//! ```text
//! entries ──> agents/ ──> events ──> session ──> replay ──> one git diff
//! ```
//!
//! That diff is then planned, judged and converted like any other patch.

mod actions;
mod agents;
mod copies;
mod entries;
mod event;
mod files;
mod git;
mod paths;
mod records;
mod replay;
mod section;
mod session;
mod settings;
mod tabs;

pub(crate) use agents::Source;
pub use session::{CallOutcome, LoggedCall};
pub(crate) use settings::{Seen, Settings};

use crate::patch::{Dialect, Format, Patch};
use crate::reply;
use crate::report::{Code, Diagnostic};
use crate::tree::Tree;
use session::Session;
use std::io::BufRead;

pub(crate) struct Replayed {
    /// All that the session changed.
    pub patch: Patch<'static>,
    pub calls: Vec<LoggedCall>,
    /// Whether some edits are only the calls' own lines, because the log does not show their files.
    pub has_unplaced: bool,
}

impl Replayed {
    pub fn refused(problem: Diagnostic) -> Self {
        Self {
            patch: Patch::refused(problem),
            calls: Vec::new(),
            has_unplaced: false,
        }
    }
}

/// The diff that the run itself ended with takes the place of the replay.
fn submitted(diff: &str, settings: &Settings<'_>) -> Patch<'static> {
    let reading = reply::Settings {
        limits: settings.reading.limits,
        reverse: settings.reading.reverse,
        ..reply::Settings::default()
    };
    let mut patch = reply::read(diff.as_bytes(), &reading).into_owned();
    patch.retain_files(|file| (settings.keeps)(file.path()));
    (patch.origin.has_true_lines, patch.origin.is_replayed) = (true, settings.is_trusted);
    let path =
        |file: &crate::patch::FilePatch<'_>| String::from_utf8_lossy(file.path()).into_owned();
    patch.origin.evidence = patch
        .files
        .iter()
        .map(|file| (path(file), crate::report::Evidence::Recorded))
        .collect();
    patch
}

pub(crate) fn replay(
    log: &mut dyn BufRead,
    source: Source,
    tree: Option<&dyn Tree>,
    settings: &Settings<'_>,
) -> Replayed {
    if let agents::Agent::Unread(name) = source.agent {
        let problem = Diagnostic::new(
            Code::NoPatch,
            format!("this is a log of {name}, which hunkit does not read"),
        );
        return Replayed::refused(
            problem
                .help("give the diff that the run ended with, or one message that holds an edit"),
        );
    }
    let (mut session, mut read, mut events) = (
        Session::new(source.agent, tree, settings),
        source.agent.reader(),
        Vec::new(),
    );
    let mut visit = |entry: usize, json: &str| {
        if let Err(error) = read(json, &mut events) {
            session.replay.lose_track(
                None,
                format!(
                    "entry {entry} of the log is cut off or cannot be read, and may hold an edit: {}",
                    crate::text::shown(error.to_string().as_bytes())
                ),
            );
        }
        events
            .drain(..)
            .for_each(|event| session.take(entry, event));
    };
    let outcome = match source.is_one_value {
        true => entries::of_one_value(log, &mut visit),
        false => entries::by_line(log, settings.reading.limits.patch_bytes, &mut visit),
    };
    if let Err(problem) = outcome {
        return Replayed::refused(*problem);
    }
    session.finish();
    let Session {
        replay,
        calls,
        has_edit,
        submission,
        ..
    } = session;
    if let Some(diff) = submission.filter(|_| !settings.lists_calls && !settings.reading.last) {
        return Replayed {
            patch: submitted(&diff, settings),
            calls,
            has_unplaced: false,
        };
    }
    let (diff, mut problems) = (
        replay.files.net_diff(settings.context),
        replay.diagnostics(),
    );
    let mut patch = Patch::new(b"", Some(Format::Unified), Dialect::Safe);
    if !diff.is_empty() {
        patch = reply::read(
            &diff,
            &reply::Settings {
                limits: settings.reading.limits,
                ..reply::Settings::default()
            },
        )
        .into_owned();
    }
    let has_unplaced = !replay.unplaced.is_empty();
    (patch.origin.has_true_lines, patch.origin.is_replayed) = (!has_unplaced, true);
    patch.format = patch.format.filter(|_| !diff.is_empty() || !has_unplaced);
    patch.origin.evidence = replay.evidence();
    replay
        .unplaced
        .into_values()
        .flatten()
        .for_each(|own| patch.append(own));
    if !has_edit
        && !problems
            .iter()
            .any(|problem| problem.is_error() || problem.doubt)
    {
        let why =
            problems
                .first()
                .map_or("the log shows no edit that succeeded".into(), |problem| {
                    format!(
                        "the log shows no edit that can be replayed; {}",
                        problem.message
                    )
                });
        problems.push(Diagnostic::new(Code::NoPatch, why).help(
            "if the project lies elsewhere than the log says, pass its folder as `--virtual-root`",
        ));
    } else if patch.files.is_empty() {
        problems.push(Diagnostic::new(
            Code::NoChange,
            "the session ends with every file as it was given; if the files are from after the session, use `--rev` or `--no-files`"));
    }
    patch.diagnostics.append(&mut problems);
    if settings.reading.reverse {
        patch.reverse();
    }
    Replayed {
        patch,
        calls,
        has_unplaced,
    }
}
