//! Does to the files what one call did, as the agent's own tool did it.

use super::agents::Agent;
use super::copies;
use super::event::Recorded;
use super::files::Files;
use super::paths::Paths;
use super::settings::Settings;
use super::tabs;
use crate::patch::{Dialect, FilePatch, Form, Format, Hunk, LineKind, Operation, Patch};
use crate::plan;
use crate::reply::{self, raw::Read};
use crate::report::{Code, Diagnostic, Evidence, Excuse, Severity};
use crate::text::shown;
use crate::tree::Replacement;
use bstr::ByteSlice;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct GitState {
    /// The files of which git may hold a version from within the session.
    pub recorded: BTreeSet<Vec<u8>>,
    /// For each stash: what it did, and the files that it may have changed.
    pub stashes: Vec<(Vec<Replacement>, Vec<Vec<u8>>)>,
}

pub(super) struct Replay<'r> {
    pub agent: Agent,
    pub settings: &'r Settings<'r>,
    pub files: Files<'r>,
    pub paths: Paths,
    /// The files that a call could not be replayed on. A later copy of the whole file makes up for that.
    pub failures: BTreeMap<Vec<u8>, Vec<Diagnostic>>,
    /// The first reason for each file, if any, why the calls do not tell all that happened to it.
    pub outside: BTreeMap<Option<Vec<u8>>, String>,
    /// The same for a file that has changed in a way that nothing shows. `None` stands for files that are not named.
    pub incomplete: BTreeMap<Option<Vec<u8>>, String>,
    pub evidence: BTreeMap<Vec<u8>, Evidence>,
    pub git: GitState,
    /// What each call to hunkit's own tools did.
    pub undo_steps: Vec<Vec<Replacement>>,
    /// The paths that each script outside the project writes.
    pub scripts_outside: BTreeMap<Vec<u8>, Vec<Vec<u8>>>,
    /// The paths that lie outside the project.
    pub left_out: BTreeSet<Vec<u8>>,
    /// With no tree: the edits of files that the log has not shown.
    pub unplaced: BTreeMap<Vec<u8>, Vec<Patch<'static>>>,
    /// If the log is not trusted: for each file, the first doubt of each kind that its edits would raise in a reply.
    pub doubts: BTreeMap<(Vec<u8>, Code), Diagnostic>,
}

impl Replay<'_> {
    /// The path in the project, if the user wants that file. One that is out of bounds is not even read.
    pub fn admit(&mut self, written: &[u8]) -> Option<Vec<u8>> {
        let path = self.wanted(written)?;
        if let Err(objection) = self.files.guarded().admit(&path) {
            self.failures.insert(path, vec![*objection]);
            return None;
        }
        Some(path)
    }

    /// The same, whatever the policy says.
    fn wanted(&mut self, written: &[u8]) -> Option<Vec<u8>> {
        let Some(path) = self.paths.inside(written, &self.files.now) else {
            self.left_out.insert(written.into());
            return None;
        };
        Some(path).filter(|path| (self.settings.keeps)(path))
    }

    pub fn changed_outside(&mut self, path: Option<&[u8]>, why: impl Into<String>) {
        self.outside
            .entry(path.map(Vec::from))
            .or_insert_with(|| why.into());
    }

    pub fn lose_track(&mut self, path: Option<&[u8]>, why: impl Into<String>) {
        self.incomplete
            .entry(path.map(Vec::from))
            .or_insert_with(|| why.into());
    }

    /// All of the file is known again.
    pub fn settle(&mut self, path: &[u8], evidence: Evidence) {
        self.failures.remove(path);
        self.incomplete.remove(&Some(path.into()));
        self.evidence.insert(path.into(), evidence);
    }

    pub fn evidence(&self) -> BTreeMap<String, Evidence> {
        let changed = self
            .files
            .changed()
            .into_iter()
            .chain(self.unplaced.keys().cloned());
        let known = changed.map(|path| {
            (
                *self.evidence.get(&path).unwrap_or(&Evidence::Replayed),
                path,
            )
        });
        let lost = self
            .incomplete
            .keys()
            .flatten()
            .map(|path| (Evidence::Incomplete, path.clone()));
        known
            .chain(lost)
            .map(|(evidence, path)| (path.to_str_lossy().into(), evidence))
            .collect()
    }

    /// Judges an edit as if a reply had asked for it. That has no bearing on how it is replayed.
    fn note_doubts(&mut self, file: &FilePatch<'_>, format: Option<Format>) {
        if self.settings.is_trusted {
            return;
        }
        let patch = Patch::of_file(file.clone(), format, Dialect::Safe);
        let planning = plan::Settings {
            overwrite: true,
            repair: true,
            ..self.settings.planning
        };
        let problems = plan::assess(&patch, Some(&self.files.now), &planning).diagnostics;
        for problem in problems
            .into_iter()
            .filter(|problem| problem.doubt || problem.code == Code::AmbiguousMatch)
        {
            let help = format!(
                "{}; if this input is an agent's log, pass `--log`",
                problem.help.as_deref().unwrap_or_default()
            );
            let doubt = Diagnostic {
                span: None,
                ..problem.help(help).into_doubt().unless(Excuse::Logged)
            };
            self.doubts
                .entry((file.path.to_vec(), doubt.code))
                .or_insert(doubt);
        }
    }

    /// Gives a file all of its content.
    pub fn overwrite(&mut self, path: &[u8], content: Vec<u8>) -> Read {
        if !self.settings.is_trusted {
            self.note_doubts(
                &FilePatch::of_text(path, Form::Overwrite, &content),
                Some(Format::Edits),
            );
        }
        self.files.write(path, Some(content))
    }

    /// Goes on from the log's copy of a file.
    pub fn take_copy(&mut self, path: &[u8], copy: Option<&str>) -> Read {
        let (copy, ours) = (copy.map(str::as_bytes), self.files.read(path)?);
        if !self.files.is_known(path) {
            // Nothing shows what the file held before a command that changed it, so that stays incomplete.
            // Edits that came before the first copy can be taken back from it.
            let earlier = self.unplaced.remove(path).unwrap_or_default();
            match earlier
                .iter()
                .rev()
                .try_fold(copy.map(Vec::from), |content, patch| {
                    self.before(patch, path, content)
                }) {
                Some(first) => self.files.learn(path, first, copy.map(Vec::from)),
                None => _ = self.unplaced.insert(path.into(), earlier),
            }
            return Ok(());
        }
        let was_lost = self.incomplete.contains_key(&Some(path.into()));
        let first = self
            .files
            .first(path)
            .filter(|first| !self.files.has_tree && copies::has_unseen_lines(first.content()));
        if let Some((first, ours, copy)) = first
            .zip(ours.as_ref())
            .zip(copy)
            .map(|((first, ours), copy)| (first, ours, copy))
        {
            match copies::completed(first.content(), ours.content(), copy).filter(|_| !was_lost) {
                Some(first) => self.files.learn(path, Some(first), Some(copy.into())),
                None => self.lose_track(Some(path), "the file changed outside the calls, and the log does not show all that it held before"),
            }
            return Ok(());
        }
        self.settle(path, Evidence::Recorded);
        let content = match (&ours, copy) {
            (Some(ours), Some(copy)) if ours.is_link() || ours.content() == copy => return Ok(()),
            (Some(ours), Some(copy)) => Some(copies::unmasked(ours.content(), copy)),
            (_, copy) => copy.map(Vec::from),
        };
        if content.as_deref() != ours.as_ref().map(|ours| ours.content()) {
            if !was_lost {
                self.changed_outside(
                    Some(path),
                    "the log's copy of the file differs from what the calls before it give",
                );
            }
            match content {
                Some(content) => self.overwrite(path, content)?,
                None => self.files.write(path, None)?,
            }
        }
        Ok(())
    }

    /// What a file held before `patch` made it `content`.
    fn before(
        &self,
        patch: &Patch<'static>,
        path: &[u8],
        content: Option<Vec<u8>>,
    ) -> Option<Option<Vec<u8>>> {
        let (mut undo, tree) = (
            patch.clone(),
            content
                .map(|content| (path, content))
                .into_iter()
                .collect::<crate::tree::MemoryTree>(),
        );
        undo.reverse();
        let outcome = plan::assess(&undo, Some(&tree), &self.settings.planning).outcome?;
        Some(
            outcome
                .replacements
                .first()?
                .after
                .as_ref()
                .map(|file| file.content().into()),
        )
    }

    /// Gives the sections the project's paths, and drops those that have none.
    pub fn relocate(&mut self, patch: &mut Patch<'static>) {
        patch.rename_files(|name| self.wanted(name));
    }

    /// The same, and drops those that are out of bounds.
    pub fn localise(&mut self, patch: &mut Patch<'static>) {
        patch.rename_files(|name| self.admit(name));
    }

    /// Replays one section. With `is_history`, it is known to have been applied.
    pub fn section(
        &mut self,
        call: &Patch<'static>,
        file: &FilePatch<'static>,
        recorded: Option<&Recorded>,
        is_history: bool,
    ) -> Read {
        let source = file.from().unwrap_or(file.path()).to_vec();
        let overwrites = file.operation == Operation::Add || file.overwrites();
        let is_partial = |file: &crate::tree::File| {
            !self.files.has_tree && copies::has_unseen_lines(file.content())
        };
        let is_whole =
            self.files.is_known(&source) && !self.files.first(&source).is_some_and(is_partial);
        if let Some(recorded) =
            recorded.filter(|recorded| recorded.existed && overwrites && !is_whole)
        {
            // What the file held shows only in the hunks that the tool recorded.
            let undone = self.recorded_diff(recorded, file).and_then(|diff| {
                self.before(&diff, &source, Some(recorded.after.clone()?.into()))?
            });
            let Some(copy) = undone.and_then(|copy| String::from_utf8(copy).ok()) else {
                self.lose_track(
                    Some(&source),
                    "a call overwrote the file, and the log does not show what it held",
                );
                return Ok(());
            };
            self.take_copy(&source, Some(&copy))?;
        } else if !self.files.is_known(&source)
            && !self.unplaced.contains_key(&source)
            && overwrites
        {
            // Nothing says that the file was there before.
            self.files.learn(&source, None, None);
        }
        // A diff says how a file changed, and nothing of the rest of it.
        let has_diff =
            recorded.is_some_and(|recorded| recorded.diff.is_some() || recorded.before.is_some());
        let follows_record =
            has_diff && (overwrites || self.evidence.get(&source) != Some(&Evidence::Replayed));
        let evidence = if follows_record {
            Evidence::Recorded
        } else {
            Evidence::Replayed
        };
        self.evidence.insert(file.path().into(), evidence);
        if overwrites && self.files.has_tree {
            self.settle(&source, evidence);
        }
        if self.files.is_known(&source) && is_history {
            self.note_doubts(file, call.format);
        }
        if let Some(after) = recorded
            .and_then(|recorded| recorded.after.as_ref())
            .filter(|_| self.files.is_known(&source))
        {
            let ours = self.files.read(&source)?.filter(|ours| !ours.is_link());
            self.failures.remove(&source);
            self.evidence.insert(source.clone(), Evidence::Recorded);
            if ours.is_some() || self.files.read(&source)?.is_none() {
                let content = ours.map_or_else(
                    || after.clone().into(),
                    |ours| copies::unmasked(ours.content(), after.as_bytes()),
                );
                return self.overwrite(&source, content);
            }
        }
        let mut own = Patch::of_file(file.clone(), call.format, call.dialect);
        let is_needless = |recorded: &Recorded| {
            recorded.hides_tabs && (self.files.has_tree || recorded.before.is_some())
        };
        let diff = recorded
            .filter(|recorded| !is_needless(recorded))
            .and_then(|recorded| self.recorded_diff(recorded, file));
        if !self.files.has_tree
            && !self.unplaced.contains_key(&source)
            && let Some(diff) = &diff
        {
            self.fill_in(&source, diff)?;
        }
        let is_shown = self.files.read(&source)?.is_none_or(|file| {
            self.files.has_tree || diff.is_some() || !copies::has_unseen_lines(file.content())
        });
        if !self.files.is_known(&source) {
            own.source = call.source.clone();
            self.unplaced.entry(source).or_default().push(own);
            return Ok(());
        }
        self.delete_whole_lines(&mut own.files[0], recorded)?;
        // A tool that found its place loosely is followed by its own diff, or else by repair.
        let loosely = Patch {
            dialect: Dialect::Safe,
            ..own.clone()
        };
        let mut attempts = vec![(&own, false)];
        if is_history {
            attempts.extend(
                diff.iter()
                    .map(|diff| (diff, false))
                    .chain([(&loosely, true)]),
            );
            attempts.rotate_left(usize::from(!is_whole && diff.is_some()));
        }
        let mut failure = None;
        for (patch, repair) in attempts.into_iter().filter(|_| is_shown) {
            let planning = plan::Settings {
                overwrite: is_history || self.settings.planning.overwrite,
                repair,
                ..self.settings.planning
            };
            let mut assessed = plan::assess(patch, Some(&self.files.now), &planning);
            assessed
                .diagnostics
                .retain(|problem| problem.is_error() || (problem.doubt && !is_history));
            match assessed.outcome.filter(|_| assessed.diagnostics.is_empty()) {
                Some(outcome) => {
                    self.failures
                        .retain(|path, _| !overwrites || *path != source);
                    // The tool's own diff may say more than the call did.
                    if let Some(after) = outcome
                        .replacements
                        .first()
                        .and_then(|each| each.after.as_ref())
                        .filter(|_| diff.is_some() && !self.settings.is_trusted)
                    {
                        self.note_doubts(
                            &FilePatch::of_text(&source, Form::Overwrite, after.content()),
                            Some(Format::Edits),
                        );
                    }
                    self.files.replace(&outcome.replacements);
                    return Ok(());
                }
                None => failure = failure.or(assessed.diagnostics.into_iter().next()),
            }
        }
        Err(failure
            .unwrap_or_else(|| {
                Diagnostic::new(
                    Code::ContextNotFound,
                    "the log does not show the lines that the call changed",
                )
            })
            .into())
    }

    /// The diff that the tool recorded, as the same section.
    pub fn recorded_diff(
        &self,
        recorded: &Recorded,
        file: &FilePatch<'static>,
    ) -> Option<Patch<'static>> {
        let diff = recorded
            .diff
            .as_ref()
            .filter(|_| matches!(file.operation, Operation::Update | Operation::Move))?;
        let hunks = if self.agent == Agent::Opencode {
            copies::indented_again(diff, file)?
        } else if recorded.hides_tabs {
            let own = Vec::from_iter(file.hunks.iter().flat_map(|hunk| {
                [LineKind::Added, LineKind::Removed].map(|other| hunk.text_without(other))
            }));
            let now = self.files.read(file.path()).ok()?;
            let mut known = Vec::from_iter(own.iter().map(|text| &text[..]));
            // A file that has both is judged by the call alone.
            tabs::restored(diff, &known).or_else(|| {
                known.extend(now.as_ref().map(|now| now.content()));
                tabs::restored(diff, &known)
            })?
        } else {
            diff.split("\n\nMoved to: ").next()?.into()
        };
        let text = format!("--- f\n+++ f\n{hunks}");
        let mut patch = reply::read(text.as_bytes(), &reply::Settings::default()).into_owned();
        let hunks = patch.files.pop().filter(|_| patch.is_valid())?.hunks;
        Some(Patch::of_file(
            FilePatch {
                hunks,
                ..file.clone()
            },
            Some(Format::Unified),
            Dialect::Safe,
        ))
    }

    fn fill_in(&mut self, path: &[u8], diff: &Patch<'_>) -> Read {
        let (now, first) = (self.files.read(path)?, self.files.first(path));
        let is_whole = self.files.is_known(path) && first.is_none();
        let [first, now] =
            [first, now.as_ref()].map(|file| file.map_or(&[][..], |file| file.content()));
        if let Some((first, now)) =
            copies::fill_in(first, now, &diff.files[0].hunks).filter(|_| !is_whole)
        {
            self.files.learn(path, Some(first), Some(now));
        }
        Ok(())
    }

    /// Given no new text, Claude Code also removes the newline after the old.
    ///
    /// Some releases do not, so the recorded hunks decide where there are any.
    fn delete_whole_lines(
        &self,
        file: &mut FilePatch<'static>,
        recorded: Option<&Recorded>,
    ) -> Read {
        let count =
            |diff: &String, mark| diff.lines().filter(|line| line.starts_with(mark)).count();
        let lines_lost = recorded
            .and_then(|recorded| recorded.diff.as_ref())
            .map(|diff| count(diff, '-').saturating_sub(count(diff, '+')));
        let only_deletes = |hunk: &&mut Hunk<'_>| {
            matches!(hunk.form(), Form::Once | Form::All)
                && hunk.text_without(LineKind::Removed).is_empty()
        };
        for hunk in file
            .hunks
            .iter_mut()
            .filter(|_| self.agent == Agent::Claude)
            .filter(only_deletes)
        {
            let line = [hunk.text_without(LineKind::Added), b"\n".into()].concat();
            let content = self
                .files
                .read(&file.path)?
                .map(|file| file.content().replace("\r\n", "\n"))
                .unwrap_or_default();
            let is_as_recorded = hunk.form() == Form::All
                || lines_lost.is_none_or(|lost| lost == crate::text::count_lines(&line));
            if !line.ends_with(b"\n\n") && content.contains_str(&line) && is_as_recorded {
                *hunk = Hunk::of_texts(hunk.form(), &line, b"");
            }
        }
        Ok(())
    }

    /// All that the user should know. A change outside the calls is a warning here, unless nothing shows it.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let outside = self.outside.iter().map(|(path, why)| {
            let problem = Diagnostic::new(Code::ChangedOutside, why);
            path.as_ref()
                .map_or(problem.clone(), |path| problem.in_file(path))
        });
        let incomplete = self.incomplete.iter().map(|(path, why)| {
            let help = "give the files by other means, such as `git diff`; `--exclude` leaves one out, and `--ignore changed_outside` goes on from what the log holds";
            let problem = Diagnostic::new(Code::ChangedOutside, why).help(help).into_doubt();
            path.as_ref().map_or(problem.clone(), |path| problem.in_file(path))
        });
        let left_out = self.left_out.iter().map(|path| {
            let why = format!(
                "`{}` lies outside the project, so its edits are left out",
                shown(path)
            );
            Diagnostic::new(Code::AbsolutePath, why).with_severity(Severity::Note)
        });
        self.failures
            .values()
            .flatten()
            .chain(self.doubts.values())
            .cloned()
            .chain(incomplete)
            .chain(outside)
            .chain(left_out)
            .collect()
    }
}
