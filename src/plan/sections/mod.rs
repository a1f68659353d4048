//! Runs a patch's sections against the overlay.
//!
//! V4A sections run in order, each seeing the last one's result. The entries of one git commit all describe the
//! tree before it, so an entry may take a path that a later entry vacates: the file there is set aside until then.

mod editing;
mod excuses;
mod operations;
mod paths;
mod results;
mod versions;

use super::fits::{Choices, Fits};
use super::overlay::{Held, Overlay};
use super::suggest::Suggester;
use super::{Assessment, Derived, Guarded, Outcome, Settings};
use crate::outline::Outlines;
use crate::patch::{FilePatch, Operation, Patch};
use crate::place::Rules;
use crate::report::{Code, Diagnostic, Diagnostics, Excuse, Refused};
use crate::text::path::{self};
use crate::tree::content::Content;
use crate::tree::{File, Replacement, Tree};
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use operations::exists;
use std::borrow::Cow;

/// Why a section did not run to its end.
enum Stop {
    Problem(Box<Diagnostic>),
    Refused(Refused),
}

impl<T: Into<Box<Diagnostic>>> From<T> for Stop {
    fn from(problem: T) -> Self {
        Stop::Problem(problem.into())
    }
}

impl From<Refused> for Stop {
    fn from(refused: Refused) -> Self {
        Stop::Refused(refused)
    }
}

pub(super) struct Planner<'r> {
    patch: &'r Patch<'r>,
    settings: &'r Settings<'r>,
    rules: &'static Rules,
    overlay: Overlay<'r>,
    /// The paths that the current commit is yet to delete or rename.
    leaving: HashSet<Vec<u8>>,
    /// Files whose path was taken before their own entry came.
    set_aside: HashMap<usize, Held>,
    /// The undone copies of the current commit: section, source slot, and the content that must equal the source's.
    undone_copies: Vec<(usize, usize, File)>,
    binary_budget: usize,
    suggester: Suggester,
    section: usize,
    /// What the gate has against the paths touched so far. These refuse the patch, but do not stop it from applying.
    objections: Vec<Diagnostic>,
    /// The paths that the gate has judged for the current section.
    judged: Vec<Vec<u8>>,
    problems: Diagnostics,
    derived: Derived,
    /// Each edited file as the model last saw it, with the step of the conversation at which that was.
    last_seen: HashMap<Vec<u8>, (usize, Content)>,
    /// By slot, for the files that are decoded or have a base.
    versions: HashMap<usize, versions::Version>,
    choices: Choices,
    fits: Fits,
    /// Each section that updated a file, with its slot.
    updates: Vec<(usize, usize)>,
    /// The paths of the sections that put a note in the place of lines.
    with_notes: HashSet<Vec<u8>>,
    outlines: Outlines,
    needs_ids: std::cell::Cell<bool>,
    is_over_budget: bool,
    is_unfinished: bool,
}

impl<'r> Planner<'r> {
    pub fn new(
        patch: &'r Patch<'r>,
        tree: &'r dyn Tree,
        settings: &'r Settings<'r>,
        choices: Choices,
    ) -> Self {
        let limits = settings.limits;
        Self {
            patch,
            settings,
            rules: Rules::of(patch.dialect),
            overlay: Overlay::new(Guarded::new(tree, settings), patch.files.len()),
            leaving: HashSet::default(),
            set_aside: HashMap::default(),
            undone_copies: Vec::new(),
            binary_budget: limits.binary_bytes,
            suggester: Suggester::default(),
            section: 0,
            objections: Vec::new(),
            judged: Vec::new(),
            problems: Diagnostics::default(),
            derived: Derived::default(),
            last_seen: HashMap::default(),
            versions: HashMap::default(),
            choices,
            fits: Fits::new(),
            updates: Vec::new(),
            with_notes: HashSet::default(),
            outlines: Outlines::default(),
            needs_ids: (patch.reversed || patch.origin.parsed_with.0.reverse).into(),
            is_over_budget: false,
            is_unfinished: false,
        }
    }

    /// Returns how the patch fits the files that have two versions.
    pub fn run(
        mut self,
        Assessment {
            stats,
            diagnostics,
            outcome,
            derived,
            outlines,
            is_unfinished,
        }: &mut Assessment,
    ) -> Fits {
        // Once a file's section has failed, its later ones would only report the consequences.
        let errors = diagnostics.iter().filter(|problem| problem.is_error());
        let mut failed: HashSet<String> =
            errors.filter_map(|problem| problem.path.clone()).collect();
        let mut finished = 0;
        for commit in self.patch.files.chunk_by(|a, b| a.commit == b.commit) {
            self.begin_commit(commit);
            for file in commit {
                let problems_before = self.problems.len();
                let follows_failure = !failed.is_empty()
                    && file
                        .names()
                        .any(|name| failed.contains(&*name.to_str_lossy()));
                if follows_failure || self.is_over_budget {
                    self.check_names(file, false);
                } else {
                    let ran = self
                        .run_section(file, &mut stats[self.section])
                        .map_err(|stop| match stop {
                            Stop::Problem(problem) => self.problems.error(*problem),
                            Stop::Refused(refused) => refused,
                        });
                    finished += usize::from(ran.is_ok());
                    if self.problems[problems_before..]
                        .iter()
                        .any(Diagnostic::is_error)
                    {
                        self.check_names(file, true);
                    }
                    self.check_budget();
                }
                if self.problems[problems_before..]
                    .iter()
                    .any(Diagnostic::is_error)
                {
                    failed.extend(file.names().map(|name| name.to_str_lossy().into_owned()));
                }
                // The log shows that the agent's own tool made this edit, whatever its author meant.
                if self
                    .patch
                    .turn_of(file)
                    .is_some_and(|turn| turn.has_succeeded)
                {
                    let doubts = self.problems[problems_before..]
                        .iter_mut()
                        .filter(|problem| problem.doubt);
                    doubts.for_each(|doubt| doubt.excuse.0 = Some(Excuse::Logged));
                }
                self.attribute(problems_before, self.section);
                self.judged.clear();
                self.section += 1;
            }
            if !self.is_over_budget {
                self.end_commit();
            }
        }
        for slot in 0..self.overlay.slots.len() {
            if self.overlay.slots[slot].now.is_some()
                && let Err(problem) = self.overlay.check_room(slot)
            {
                self.fail(self.overlay.slots[slot].section, *problem);
            }
        }
        self.weigh_excuses(diagnostics);
        // There is a plan only if every section is accounted for.
        let is_sound = finished == self.patch.files.len()
            && !self.is_unfinished
            && !self
                .problems
                .iter()
                .chain(&*diagnostics)
                .any(Diagnostic::is_error);
        if is_sound && !self.settings.skips_outlines {
            self.review_net_changes();
        }
        let intents = if is_sound {
            self.close(stats)
        } else {
            Vec::new()
        };
        // A later section, or a merge, may have taken an update back.
        for &(section, slot) in self.updates.iter().filter(|_| is_sound) {
            let slot = &self.overlay.slots[slot];
            let now = slot.now.as_ref().map(|held| &held.file);
            stats[section].unchanged |=
                now.is_some() && Replacement::are_same(slot.before.as_ref(), now);
        }
        let mut paths = self.overlay.slots.iter().map(|slot| &slot.path[..]);
        let mut problems = match self.overlay.files.tree.unfinished_write(&mut paths) {
            Some(problem) => vec![problem],
            None => self.problems.into_vec(),
        };
        // A file that could not be read says nothing about the patch.
        self.is_unfinished |= problems
            .iter()
            .any(|problem| problem.code.is_environmental());
        diagnostics.append(&mut problems);
        (*derived, *outlines) = (self.derived, self.outlines);
        *is_unfinished = self.is_unfinished;
        if is_sound && !diagnostics.iter().any(Diagnostic::is_error) {
            let paths = std::mem::take(&mut self.overlay.paths);
            let (changes, replacements) = self.overlay.finish();
            let prunes_folders = self
                .patch
                .files
                .iter()
                .any(|file| file.semantics.prunes_folders);
            *outcome = Some(Outcome {
                changes,
                replacements,
                paths,
                needs_ids: self.needs_ids.get(),
                prunes_folders,
                intents,
            });
        }
        diagnostics.append(&mut self.objections);
        self.fits
    }

    /// Stops the planning once it holds more than the limit allows.
    fn check_budget(&mut self) {
        let limit = self.settings.limits.plan_bytes;
        if self.overlay.held_bytes > limit && !self.is_over_budget {
            (self.is_over_budget, self.is_unfinished) = (true, true);
            if !self.settings.is_refused_anyway {
                let why = format!(
                    "the patch's files, before and after, are larger together than the limit of {limit} bytes"
                );
                self.problems
                    .error(Diagnostic::new(Code::LimitExceeded, why).help("split the patch"));
            }
        }
    }

    /// Gives the problems from `start` on the section's place and path, where they have none.
    fn attribute(&mut self, start: usize, section: usize) {
        let file = &self.patch.files[section];
        for problem in &mut self.problems[start..] {
            problem.span.get_or_insert(file.span.clone());
            if problem.path.is_none() {
                problem.set_path(
                    file.from()
                        .filter(|_| problem.code != Code::NotAFile)
                        .unwrap_or(&file.path),
                );
            }
        }
    }

    fn fail(&mut self, section: usize, problem: Diagnostic) {
        self.problems.add(problem);
        self.attribute(self.problems.len() - 1, section);
    }

    fn begin_commit(&mut self, files: &[FilePatch<'_>]) {
        self.overlay.commit += 1;
        let leaving = files
            .iter()
            .filter(|file| file.semantics.reads_commit_start)
            .filter_map(|file| match file.operation {
                Operation::Delete => Some(&*file.path),
                Operation::Move => file.from(),
                _ => None,
            });
        self.leaving = leaving
            .filter_map(|path| self.relative(path).ok())
            .map(Cow::into_owned)
            .collect();
        // git sorts its entries, so a name's new spelling may come before the old. The file must be known by the old.
        let is_arriving = |file: &&FilePatch<'_>| {
            matches!(
                file.operation,
                Operation::Add | Operation::Move | Operation::Copy
            )
        };
        if !self.leaving.is_empty() {
            let arriving: HashSet<_> = files
                .iter()
                .filter(is_arriving)
                .map(|file| path::folded(&file.path))
                .collect();
            for path in self
                .leaving
                .iter()
                .filter(|path| arriving.contains(&path::folded(path)))
            {
                if self.overlay.held_bytes <= self.settings.limits.plan_bytes {
                    // Its own section reports whatever is wrong with it.
                    let _ = self.overlay.slot(path);
                }
            }
        }
    }

    fn end_commit(&mut self) {
        for (section, source, undone) in std::mem::take(&mut self.undone_copies) {
            let mut states = self
                .overlay
                .slots
                .iter()
                .filter_map(|slot| slot.now.as_ref())
                .filter(|held| held.origin == Some(source));
            let is_source = |held: &Held| held.file.content == undone.content;
            if !self.overlay.slots[source]
                .now
                .as_ref()
                .is_some_and(is_source)
                && !states.any(is_source)
            {
                self.fail(
                    section,
                    Diagnostic::new(
                        Code::ContextNotFound,
                        "undoing the copy would lose content that its source does not have",
                    ),
                );
            }
        }
        let mut unclaimed: Vec<_> = std::mem::take(&mut self.set_aside).into_keys().collect();
        unclaimed.sort_unstable();
        if !unclaimed.is_empty() && !self.problems.iter().rev().any(Diagnostic::is_error) {
            unclaimed
                .into_iter()
                .for_each(|slot| self.fail(self.overlay.slots[slot].section, exists()));
        }
    }
}
