//! Does to the files what one call did, as the agent's own tool did it.

use super::agents::Agent;
use super::copies;
use super::event::Recorded;
use super::files::Files;
use super::paths::Paths;
use super::settings::Settings;
use crate::patch::{Dialect, FilePatch, Form, Format, Hunk, LineKind, Operation, Patch};
use crate::plan;
use crate::reply::{self, raw::Read};
use crate::report::{Code, Diagnostic, Excuse, Severity};
use crate::text::shown;
use bstr::ByteSlice;
use std::collections::{BTreeMap, BTreeSet};

pub(super) struct Replay<'r> {
    pub agent: Agent,
    pub settings: &'r Settings<'r>,
    pub files: Files<'r>,
    pub paths: Paths,
    /// The files that a call could not be replayed on. A later copy of the whole file makes up for that.
    pub failures: BTreeMap<Vec<u8>, Vec<Diagnostic>>,
    /// The first reason for each file, if any, why the calls do not tell all that happened to it.
    pub outside: BTreeMap<Option<Vec<u8>>, String>,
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
        self.failures.remove(path);
        let content = match (&ours, copy) {
            (Some(ours), Some(copy)) if ours.is_link() || ours.content() == copy => return Ok(()),
            (Some(ours), Some(copy)) => Some(copies::unmasked(ours.content(), copy)),
            (_, copy) => copy.map(Vec::from),
        };
        if content.as_deref() != ours.as_ref().map(|ours| ours.content()) {
            self.changed_outside(
                Some(path),
                "the log's copy of the file differs from what the calls before it give",
            );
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
        if !self.files.is_known(&source) && !self.unplaced.contains_key(&source) && overwrites {
            // Nothing says that the file was there before.
            self.files.learn(&source, None, None);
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
            if ours.is_some() || self.files.read(&source)?.is_none() {
                let content = ours.map_or_else(
                    || after.clone().into(),
                    |ours| copies::unmasked(ours.content(), after.as_bytes()),
                );
                return self.overwrite(&source, content);
            }
        }
        let mut own = Patch::of_file(file.clone(), call.format, call.dialect);
        let diff = recorded.and_then(|recorded| self.recorded_diff(recorded, file));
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
        self.delete_whole_lines(&mut own.files[0])?;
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
            attempts.rotate_left(usize::from(!self.files.has_tree && diff.is_some()));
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
    fn recorded_diff(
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
    fn delete_whole_lines(&self, file: &mut FilePatch<'static>) -> Read {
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
            if !line.ends_with(b"\n\n") && content.contains_str(&line) {
                *hunk = Hunk::of_texts(hunk.form(), &line, b"");
            }
        }
        Ok(())
    }

    /// All that the user should know. Changes outside the calls are warnings here.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let outside = self.outside.iter().map(|(path, why)| {
            let problem = Diagnostic::new(Code::ChangedOutside, why);
            path.as_ref()
                .map_or(problem.clone(), |path| problem.in_file(path))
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
            .chain(outside)
            .chain(left_out)
            .collect()
    }
}
