//! The files of a log as it is replayed, and how well each is known.

use super::agents::Agent;
use super::copies;
use super::files::Files;
use super::paths::Paths;
use super::settings::Settings;
use crate::patch::{Dialect, FilePatch, Form, Format, Patch};
use crate::plan;
use crate::reply::raw::Read;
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
    pub fn note_doubts(&mut self, file: &FilePatch<'_>, format: Option<Format>) {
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
    pub fn before(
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
