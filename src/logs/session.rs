//! Replays each call that succeeded, once its result has come.

use super::agents::Agent;
use super::event::{Done, Event};
use super::files::Files;
use super::paths::Paths;
use super::replay::Replay;
use super::settings::{Seen, Settings};
use crate::patch::{Dialect, Patch};
use crate::reply::call::ToolCall;
use crate::reply::finding::Finding;
use crate::reply::outcome::Outcome;
use crate::reply::pairing::Waiting;
use crate::reply::shell::SavedFiles;
use crate::reply::{self, calls};
use crate::report::{Diagnostic, Severity};
use crate::text::{path, shown};
use crate::tree::Tree;
use foldhash::HashSet;
use serde::Serialize;
use std::hash::BuildHasher;

/// A call that has waited for its result through so many others will get none.
const MOST_WAITING: usize = 256;

/// How a call in a log ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallOutcome {
    /// The tool made the change.
    Succeeded,
    /// The tool or the user refused it. A shell call may still have changed files before it failed.
    Failed,
    /// The log has no result for it.
    Unknown,
}

/// One call in a log that edits files, or tried to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoggedCall {
    /// The agent's id for it.
    pub id: String,
    /// The name of the tool.
    pub tool: String,
    /// How it ended.
    pub outcome: CallOutcome,
    /// The git diff of what it did, and of anything else that the log shows to have changed since the call before.
    pub diff: Vec<u8>,
}

pub(super) struct Session<'s> {
    pub replay: Replay<'s>,
    tree: Option<&'s dyn Tree>,
    /// Each with its entry's number.
    waiting: Waiting<(usize, ToolCall)>,
    /// The entry of the latest call that has a result.
    last_answered: usize,
    /// The hashes of the ids so far. A log may hold an entry twice.
    seen: HashSet<u64>,
    saved: SavedFiles,
    /// Under `--last`: whether the next edit begins a new step.
    has_heard_back: bool,
    pub calls: Vec<LoggedCall>,
    pub has_edit: bool,
    pub submission: Option<String>,
}

fn fresh<'s>(
    agent: Agent,
    tree: Option<&'s dyn Tree>,
    paths: Paths,
    settings: &'s Settings<'s>,
) -> Replay<'s> {
    let (failures, outside, left_out, unplaced, doubts) = Default::default();
    let (incomplete, evidence, git, undo_steps, scripts_outside) = Default::default();
    Replay {
        agent,
        settings,
        incomplete,
        evidence,
        git,
        undo_steps,
        scripts_outside,
        files: Files::new(tree, settings.planning),
        paths,
        failures,
        outside,
        left_out,
        unplaced,
        doubts,
    }
}

impl<'s> Session<'s> {
    pub fn new(agent: Agent, tree: Option<&'s dyn Tree>, settings: &'s Settings<'s>) -> Self {
        let paths = Paths {
            root: settings.planning.virtual_root.map(String::from),
            ..Paths::default()
        };
        let (waiting, seen, saved, calls) = Default::default();
        Self {
            replay: fresh(agent, tree, paths, settings),
            tree,
            waiting,
            last_answered: 0,
            seen,
            saved,
            has_heard_back: false,
            calls,
            has_edit: false,
            submission: None,
        }
    }

    pub fn take(&mut self, entry: usize, event: Event) {
        let paths = &mut self.replay.paths;
        match event {
            Event::Folder(folder) => {
                paths.root.get_or_insert_with(|| folder.clone());
                paths.folder = folder.replace('\\', "/");
            }
            Event::RootHash(hash) => paths.root_hash = Some(hash),
            Event::Rewind => {
                let why =
                    "the session was rewound, and the log does not say whether its files were too";
                if entry == 1 {
                    self.replay.lose_track(None, why);
                }
                self.replay
                    .files
                    .changed()
                    .iter()
                    .for_each(|path| self.replay.lose_track(Some(path), why));
            }
            Event::Gap(why) => self.replay.lose_track(None, why),
            Event::Submission(diff) => self.submission = Some(diff),
            Event::Changes(records) => {
                records
                    .iter()
                    .for_each(|record| self.replay.follow(record, "a patch"));
                self.has_edit |= self.replay.files.has_changes();
                self.list(
                    format!("change-{entry}"),
                    "apply_patch".into(),
                    Some(Outcome::Succeeded),
                );
            }
            Event::Call(mut call)
                if call.id.is_empty()
                    || self.seen.insert(self.seen.hasher().hash_one(&call.id)) =>
            {
                call.folder = paths.folder.clone().into();
                self.waiting.add(*call, |call| (entry, call));
                if self.waiting.len() > MOST_WAITING {
                    self.give_up_on_first();
                }
            }
            Event::Call(_) => {}
            Event::Result(done) => {
                if let Some((entry, call)) = self.waiting.answer(&done.id) {
                    self.run(entry, call, Some(*done));
                    self.last_answered = self.last_answered.max(entry);
                }
            }
        }
    }

    pub fn finish(&mut self) {
        while self.waiting.len() > 0 {
            self.give_up_on_first();
        }
    }

    fn give_up_on_first(&mut self) {
        if let Some((entry, call)) = self.waiting.pop_first() {
            self.run(entry, call, None);
        }
    }

    fn run(&mut self, entry: usize, mut call: ToolCall, mut done: Option<Done>) {
        let (settings, outcome) = (self.replay.settings, done.as_ref().map(|done| done.outcome));
        if let Some(arguments) = done.as_mut().and_then(|done| done.arguments.take()) {
            call.arguments = arguments;
        }
        let is_by_codex =
            outcome.is_some() && matches!(self.replay.agent, Agent::Codex | Agent::Opencode);
        let dialect = if is_by_codex && settings.observer.is_none() {
            Dialect::Codex
        } else {
            settings.reading.dialect
        };
        let reading = reply::Settings {
            dialect,
            has_run: outcome == Some(Outcome::Succeeded),
            last: false,
            repair: false,
            ..settings.reading
        };
        let calls::Reading {
            mut findings,
            not_run,
        } = calls::read(&call, &mut self.saved, &reading);
        let (has_own_changes, has_own_commands) = done.as_ref().map_or((false, false), |done| {
            (done.has_own_changes, done.has_own_commands)
        });
        findings.retain(|finding| match finding {
            Finding::NotAnEdit(_) => false,
            Finding::Edit(_) => !has_own_changes,
            Finding::Action(_) => !has_own_commands,
            Finding::Unreadable(_) => !has_own_changes && !has_own_commands,
        });
        let is_hunkits = call.name.contains("hunkit");
        let changes = done.as_mut().and_then(|done| done.changes.take());
        if is_hunkits && call.tool() == "undo" && outcome == Some(Outcome::Succeeded) {
            let path = call
                .arguments
                .text(reply::tools::PATH)
                .filter(|path| !path.is_empty());
            let path = path.and_then(|path| self.replay.admit(&path::join(&call.folder, path)));
            if let Err(problem) = self.replay.undo(path.as_deref()) {
                self.replay
                    .failures
                    .entry(Vec::new())
                    .or_default()
                    .push(*problem);
            }
            return self.list(call.id, call.name, outcome);
        }
        let is_new_step = std::mem::replace(&mut self.has_heard_back, self.waiting.len() == 0);
        // `git add` and `python a.py` matter to the replay, and are no edits.
        let is_edit = |finding: &Finding<'_>| !matches!(finding, Finding::Action(action) if action.changed().is_empty());
        let is_edit = findings.iter().any(is_edit)
            || changes.as_ref().is_some_and(|changes| !changes.is_empty());
        self.has_heard_back |= is_new_step && !is_edit;
        if settings.reading.last && is_edit && is_new_step && outcome != Some(Outcome::Failed) {
            self.replay = fresh(
                self.replay.agent,
                self.tree,
                std::mem::take(&mut self.replay.paths),
                settings,
            );
        }
        self.observe(entry, &call, &mut findings);
        // Only the calls at the end of a log can be waiting still.
        let is_lost = outcome.is_none() && entry < self.last_answered;
        let has_run = match outcome {
            Some(Outcome::SomethingFailed) => !not_run.is_empty(),
            other => other != Some(Outcome::Failed),
        };
        let gaps_before = changes.as_ref().map(|_| self.replay.incomplete.clone());
        for finding in findings.into_iter().filter(|_| has_run) {
            self.finding(entry, &call, finding, done.as_ref(), is_lost);
        }
        if let Some((changes, gaps_before)) = changes.zip(gaps_before) {
            // The agent's own record takes the place of whatever the command left unknown.
            let gaps = std::mem::replace(&mut self.replay.incomplete, gaps_before.clone());
            self.replay
                .incomplete
                .retain(|path, _| gaps.contains_key(path));
            for record in &changes {
                let path = self
                    .replay
                    .paths
                    .inside(record.path.as_bytes(), &self.replay.files.now)
                    .unwrap_or_default();
                if !self.replay.files.recent.contains_key(&path[..]) {
                    self.replay.follow(
                        record,
                        &format!(
                            "the command `{}`",
                            shown(call.arguments.text(&["command"]).unwrap_or_default())
                        ),
                    );
                } else if let Some(why) = gaps.get(&Some(path.clone())) {
                    self.replay.lose_track(Some(&path), why);
                }
            }
            self.has_edit |= self.replay.files.has_changes();
        }
        if is_hunkits {
            self.replay.keep_for_undo(&self.replay.files.recent.clone());
        }
        if is_edit {
            self.list(call.id, call.name, outcome);
        }
    }

    /// Ends a call, and keeps it with its diff if that is wanted.
    fn list(&mut self, id: String, tool: String, outcome: Option<Outcome>) {
        let settings = self.replay.settings;
        let diff = self
            .replay
            .files
            .take_recent_diff(settings.lists_calls.then_some(settings.context));
        let outcome = match outcome {
            Some(Outcome::Succeeded) => CallOutcome::Succeeded,
            Some(Outcome::Failed | Outcome::SomethingFailed) => CallOutcome::Failed,
            None => CallOutcome::Unknown,
        };
        self.calls
            .extend(settings.lists_calls.then_some(LoggedCall {
                id,
                tool,
                outcome,
                diff,
            }));
    }

    fn observe(&mut self, entry: usize, call: &ToolCall, findings: &mut [Finding<'static>]) {
        let Some(observer) = self.replay.settings.observer else {
            return;
        };
        let mut patch = Patch::new(b"", None, self.replay.settings.reading.dialect);
        for finding in findings {
            match finding {
                Finding::Edit(part) => patch.append((**part).clone()),
                Finding::Unreadable(problem) => patch.diagnostics.push((**problem).clone()),
                Finding::NotAnEdit(_) | Finding::Action(_) => {}
            }
        }
        self.replay.relocate(&mut patch);
        if !patch.files.is_empty() || !patch.diagnostics.is_empty() {
            observer(Seen {
                entry,
                id: &call.id,
                patch: &patch,
                files: &self.replay.files.now,
            });
        }
    }

    fn finding(
        &mut self,
        entry: usize,
        call: &ToolCall,
        finding: Finding<'static>,
        done: Option<&Done>,
        is_lost: bool,
    ) {
        let (replay, id) = (&mut self.replay, shown(call.key().as_bytes()));
        let mut patch = match finding {
            Finding::Edit(patch) if patch.is_valid() => *patch,
            Finding::Edit(patch) => {
                return self.unreadable(
                    call,
                    patch.diagnostics.iter().find(|problem| problem.is_error()),
                );
            }
            Finding::Unreadable(problem) => return self.unreadable(call, Some(&problem)),
            Finding::Action(action) if done.is_some() => {
                if let Err(problem) = replay.act(&action) {
                    replay
                        .failures
                        .entry(Vec::new())
                        .or_default()
                        .push(*problem);
                }
                self.has_edit |= replay.files.has_changes();
                return;
            }
            Finding::Action(_) | Finding::NotAnEdit(_) => return,
        };
        if !patch.format.is_some_and(|format| format.has_dialects()) {
            patch.dialect = Dialect::Safe;
        }
        if let Some(problem) = replay
            .settings
            .reading
            .format
            .and_then(|wanted| reply::wrong_format(wanted, patch.format))
        {
            replay
                .failures
                .entry(Vec::new())
                .or_insert_with(|| vec![problem]);
        }
        for file in patch
            .files
            .iter()
            .filter(|file| file.overwrites() || file.operation == crate::patch::Operation::Add)
        {
            file.hunks.iter().for_each(|hunk| {
                replay.note_script(
                    file.path(),
                    &hunk.text_without(crate::patch::LineKind::Removed),
                )
            });
        }
        replay.localise(&mut patch);
        self.has_edit |= !patch.files.is_empty();
        for file in &patch.files {
            let source = file.from().unwrap_or(file.path());
            if is_lost {
                replay.lose_track(
                    Some(source),
                    format!("the log has no result for the call `{id}`, so it is left out"),
                );
                continue;
            }
            if done.is_some_and(|done| done.is_changed_by_user) {
                replay.changed_outside(
                    Some(source),
                    format!("the user changed the edit `{id}` before accepting it"),
                );
            }
            let mut is_this = |path: &str| {
                replay
                    .paths
                    .inside(
                        &path::join(&call.folder, path.as_bytes()),
                        &replay.files.now,
                    )
                    .is_some_and(|path| path == source)
            };
            // Of several sections for one file, the record cannot say which it is about.
            let is_only_section = patch
                .files
                .iter()
                .filter(|other| other.path == file.path)
                .take(2)
                .count()
                == 1;
            let recorded = done
                .filter(|_| is_only_section)
                .and_then(|done| done.files.iter().find(|recorded| is_this(&recorded.path)));
            let copied = recorded
                .and_then(|recorded| recorded.before.as_ref())
                .map_or(Ok(()), |copy| replay.take_copy(source, copy.as_deref()));
            match (
                copied.and_then(|()| replay.section(&patch, file, recorded, done.is_some())),
                done,
            ) {
                // The patch may be what failed.
                (Ok(()), _)
                | (
                    _,
                    Some(Done {
                        outcome: Outcome::SomethingFailed,
                        ..
                    }),
                ) => {}
                (Err(problem), _) => {
                    let message =
                        format!("the call `{id}` cannot be replayed: {}", problem.message);
                    let help = "name the files as they were when the session began, as with `--rev`, or leave this one out with `--exclude`";
                    let problem = Diagnostic {
                        message,
                        span: None,
                        line: entry,
                        severity: Severity::Error,
                        doubt: false,
                        ..*problem
                    };
                    replay
                        .failures
                        .entry(source.into())
                        .or_insert_with(|| vec![problem.in_file(source).help(help)]);
                }
            }
        }
    }

    fn unreadable(&mut self, call: &ToolCall, problem: Option<&Diagnostic>) {
        let why = format!(
            "the call `{}` cannot be replayed: {}",
            shown(call.key().as_bytes()),
            problem.map_or("", |problem| &problem.message)
        );
        match problem
            .and_then(|problem| problem.path.as_ref())
            .map(|path| self.replay.admit(path.as_bytes()))
        {
            Some(None) => {}
            path => self.replay.lose_track(path.flatten().as_deref(), why),
        }
    }
}
