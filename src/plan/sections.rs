//! Runs a patch's sections against the overlay.
//!
//! V4A sections run in order, each seeing the last one's result. The entries of one git commit all describe the
//! tree before it, so an entry may take a path that a later entry vacates: the file there is set aside until then.

use super::overlay::{Held, Overlay, Step, View, not_a_file};
use super::suggest::Suggester;
use super::without_files::{accesses, no_change};
use super::{Access, Assessment, Derived, Outcome, Settings};
use crate::formats::unified::binary;
use crate::patch::{FilePatch, Hunk, Mode, Operation, Patch, Search};
use crate::place::{self, Rules};
use crate::report::{Code, Diagnostic, FileStat};
use crate::text::path::{self, PathFault};
use crate::text::{count_lines, plural, without_bom};
use crate::tree::{File, Tree};
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use std::borrow::Cow;

/// What becomes of a path's last name if that is a link.
#[derive(Clone, Copy, PartialEq)]
enum LastName {
    Followed,
    Kept,
}

/// What a path is to its section.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Source,
    /// The source of a copy.
    Original,
    Destination,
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
    problems: Vec<Diagnostic>,
    derived: Derived,
    is_over_budget: bool,
    is_unfinished: bool,
}

impl<'r> Planner<'r> {
    pub fn new(patch: &'r Patch<'r>, tree: &'r dyn Tree, settings: &'r Settings<'r>) -> Self {
        let limits = settings.limits;
        Self {
            patch,
            settings,
            rules: Rules::of(patch.dialect),
            overlay: Overlay::new(tree, limits.file_bytes, patch.files.len()),
            leaving: HashSet::default(),
            set_aside: HashMap::default(),
            undone_copies: Vec::new(),
            binary_budget: limits.binary_bytes,
            suggester: Suggester::default(),
            section: 0,
            objections: Vec::new(),
            judged: Vec::new(),
            problems: Vec::new(),
            derived: Derived::default(),
            is_over_budget: false,
            is_unfinished: false,
        }
    }

    pub fn run(
        mut self,
        Assessment {
            stats,
            diagnostics,
            outcome,
            derived,
            is_unfinished,
        }: &mut Assessment,
    ) {
        // Once a file's section has failed, its later ones would only report the consequences.
        let errors = diagnostics.iter().filter(|problem| problem.is_error());
        let mut failed: HashSet<String> =
            errors.filter_map(|problem| problem.path.clone()).collect();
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
                    let ran = self.run_section(file, &mut stats[self.section]);
                    self.problems.extend(ran.err().map(|problem| *problem));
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
        diagnostics.append(&mut self.problems);
        *derived = self.derived;
        *is_unfinished = self.is_unfinished;
        if !self.is_unfinished && !diagnostics.iter().any(Diagnostic::is_error) {
            let (changes, replacements) = self.overlay.finish();
            let prunes_folders = self
                .patch
                .files
                .iter()
                .any(|file| file.semantics.prunes_folders);
            *outcome = Some(Outcome {
                changes,
                replacements,
                prunes_folders,
            });
        }
        diagnostics.append(&mut self.objections);
    }

    /// All that can be checked of a section that is not run, or not to its end.
    fn check_names(&mut self, file: &FilePatch<'_>, has_failed: bool) {
        for (name, access) in accesses(file) {
            match self.relative(name) {
                Ok(path) => {
                    let judged = self.judge(file, &path, access);
                    self.problems.extend(judged.err().map(|problem| *problem));
                }
                Err(_) if has_failed => {}
                Err(problem) => self.problems.push(*problem),
            }
        }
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
                    .push(Diagnostic::new(Code::LimitExceeded, why).help("split the patch"));
            }
        }
    }

    /// A path that is out of bounds stops its section, so that no message can quote the file.
    fn judge(&mut self, file: &FilePatch<'_>, path: &[u8], access: Access) -> Step<()> {
        let Some(gate) = self.settings.gate else {
            return Ok(());
        };
        if !self.judged.iter().any(|judged| judged == path) {
            self.judged.push(path.to_vec());
            let objections = gate.objections(path, access).into_iter();
            self.objections
                .extend(objections.map(|problem| problem.at(file.span.clone())));
            if let Some(problem) = gate.out_of_bounds(path, access) {
                self.is_unfinished = true;
                return Err(problem.into());
            }
        }
        Ok(())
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
        self.problems.push(problem);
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

    /// A path as written, checked and made relative to the root.
    fn relative<'w>(&self, written: &'w [u8]) -> Step<Cow<'w, [u8]>> {
        let fault = |fault: PathFault| Box::new(fault.diagnostic(written));
        let path = path::checked(written, self.settings.virtual_root).map_err(fault)?;
        if !path::is_absolute(&path) {
            return Ok(path);
        }
        let inside = self
            .overlay
            .tree
            .relative(&path)
            .ok_or_else(|| fault(PathFault::OutsideRoot))?;
        Ok(path::checked(&inside, None)
            .map_err(fault)?
            .into_owned()
            .into())
    }

    /// The path, with its links followed, that a section means by `written`.
    fn resolve(
        &mut self,
        file: &FilePatch<'_>,
        written: &[u8],
        last: LastName,
        role: Role,
    ) -> Step<Vec<u8>> {
        let relative = self.relative(written)?;
        let is_leaving = |path: &[u8]| self.leaving.contains(path);
        let view = match role {
            _ if !file.semantics.reads_commit_start => View::Now,
            Role::Source | Role::Original => View::CommitStart,
            Role::Destination => View::Without(&is_leaving),
        };
        self.overlay
            .resolve(&relative, last == LastName::Followed, view)
    }

    /// The resolved path for `written`, which the gate judges before and after links are followed.
    fn admit(
        &mut self,
        file: &FilePatch<'_>,
        written: &[u8],
        last: LastName,
        role: Role,
    ) -> Step<Vec<u8>> {
        let access = if role == Role::Original {
            Access::Read
        } else {
            Access::Write
        };
        if self.settings.gate.is_some() {
            self.judge(file, &self.relative(written)?, access)?;
        }
        let resolved = self.resolve(file, written, last, role)?;
        self.judge(file, &resolved, access)?;
        Ok(resolved)
    }

    fn slot(
        &mut self,
        file: &FilePatch<'_>,
        written: &[u8],
        last: LastName,
        role: Role,
    ) -> Step<usize> {
        let resolved = self.admit(file, written, last, role)?;
        self.overlay.slot(&resolved)
    }

    fn existing(&mut self, slot: usize, written: &[u8]) -> Step<Held> {
        let slot = &self.overlay.slots[slot];
        match &slot.now {
            Some(held) => Ok(held.clone()),
            None if slot.is_folder => {
                Err(not_a_file("the path is a folder").in_file(written).into())
            }
            None => {
                let help = self
                    .suggester
                    .help(self.overlay.tree, &slot.path, self.patch.format);
                Err(Diagnostic::new(Code::FileNotFound, "there is no such file")
                    .in_file(written)
                    .help(help)
                    .into())
            }
        }
    }

    /// Takes the file out of a slot, or the one that was set aside from it.
    fn take(&mut self, slot: usize, written: &[u8]) -> Step<Held> {
        self.leaving.remove(&*self.overlay.slots[slot].path);
        if let Some(held) = self.set_aside.remove(&slot) {
            return Ok(held);
        }
        let held = self.existing(slot, written)?;
        self.overlay.set(slot, None, self.section);
        Ok(held)
    }

    /// Puts a file at the section's path, where there should be none yet.
    fn create(&mut self, file: &FilePatch<'_>, mut held: Held, overwrites: bool) -> Step<()> {
        let overwrites = overwrites || self.settings.overwrite;
        let last = if overwrites && file.semantics.follows_links {
            LastName::Followed
        } else {
            LastName::Kept
        };
        let resolved = self.admit(file, &file.path, last, Role::Destination)?;
        let mut slot = self.overlay.slot(&resolved)?;
        let known = &self.overlay.slots[slot];
        let mut is_leaving =
            self.leaving.contains(&*known.path) && !self.set_aside.contains_key(&slot);
        if *known.path != *resolved && (known.now.is_none() || is_leaving) {
            (slot, is_leaving) = (self.overlay.respell(&resolved), false);
        }
        match self.overlay.slots[slot].now.clone() {
            Some(occupant) if is_leaving => {
                self.set_aside.insert(slot, occupant);
            }
            Some(occupant)
                if !overwrites && (!occupant.file.content.is_empty() || !self.rules.is_careful) =>
            {
                return Err(exists().in_file(&file.path).into());
            }
            Some(occupant)
                if file.operation == Operation::Add
                    && file.new_mode.is_none()
                    && occupant.file.mode != Mode::Symlink =>
            {
                held.file = File {
                    content: held.file.content,
                    ..occupant.file
                };
            }
            _ => {}
        }
        self.overlay.set(slot, Some(held), self.section);
        Ok(())
    }

    fn run_section(&mut self, file: &FilePatch<'_>, stat: &mut FileStat) -> Step<()> {
        if [file.old_mode, file.new_mode].contains(&Some(Mode::Submodule)) {
            return Err(Diagnostic::new(
                Code::UnsupportedDiff,
                "a change to a submodule cannot be applied to files",
            )
            .into());
        }
        match file.operation {
            Operation::Add => {
                let empty = File::new(Vec::new(), file.new_mode.unwrap_or(Mode::File));
                let Some(new) = self.edit(file, &empty, stat)? else {
                    return Ok(());
                };
                self.create(
                    file,
                    Held {
                        file: new,
                        origin: None,
                        is_copy: false,
                    },
                    self.rules.add_overwrites,
                )
            }
            Operation::Delete => self.delete(file, stat),
            Operation::Update => self.update(file, &file.path, stat),
            Operation::Move => self.move_file(file, stat),
            Operation::Copy => {
                let from = file.from().unwrap_or_default();
                let source = self.slot(file, from, LastName::Kept, Role::Original)?;
                let held = match self.overlay.at_commit_start(source) {
                    Some(held) => held.clone(),
                    None => self.existing(source, from)?,
                };
                let Some(new) = self.edit(file, &held.file, stat)? else {
                    return Ok(());
                };
                self.create(
                    file,
                    Held {
                        file: new,
                        is_copy: true,
                        ..held
                    },
                    false,
                )
            }
        }
    }

    fn exists(&mut self, file: &FilePatch<'_>, written: &[u8], last: LastName) -> bool {
        let slot = self
            .resolve(file, written, last, Role::Source)
            .and_then(|path| self.overlay.slot(&path));
        slot.is_ok_and(|slot| self.overlay.slots[slot].now.is_some())
    }

    fn update(&mut self, file: &FilePatch<'_>, written: &[u8], stat: &mut FileStat) -> Step<()> {
        let last = if file.old_mode == Some(Mode::Symlink) {
            LastName::Kept
        } else {
            LastName::Followed
        };
        // Of a plain diff's two names, the old is edited if it exists, as by `diff -u a.py a.py.new`.
        let written = match file.from.as_deref() {
            Some(old_name)
                if file.operation == Operation::Update && self.exists(file, old_name, last) =>
            {
                stat.path = old_name.to_str_lossy().into_owned();
                old_name
            }
            _ => written,
        };
        let slot = self.slot(file, written, last, Role::Source)?;
        let overwrites = file.hunks.first().and_then(Hunk::search) == Some(Search::Whole);
        let is_idle = |hunk: &Hunk<'_>| hunk.added() + hunk.removed() == 0;
        if file.runs_hunks_in_order() && !overwrites && file.hunks.iter().all(is_idle) {
            self.problems.push(no_change(file));
            return Ok(());
        }
        let is_missing = self.overlay.slots[slot].now.is_none();
        if overwrites && is_missing {
            stat.op = Operation::Add;
        }
        // Plain diffs of a new file often name it on both sides.
        let creates = file.semantics.may_create
            && file.hunks.iter().all(|hunk| {
                hunk.counts().old() == 0
                    && hunk.stated().is_some_and(|stated| stated.old_start == 0)
            });
        let held = match &self.overlay.slots[slot].now {
            None if creates || overwrites => Held {
                file: File::new(Vec::new(), Mode::File),
                origin: None,
                is_copy: false,
            },
            _ => self.existing(slot, written)?,
        };
        let Some(new) = self.edit(file, &held.file, stat)? else {
            return Ok(());
        };
        if new.is_same(&held.file) && !is_missing {
            self.problems.push(no_change(file));
        }
        self.overlay
            .set(slot, Some(Held { file: new, ..held }), self.section);
        Ok(())
    }

    fn delete(&mut self, file: &FilePatch<'_>, stat: &mut FileStat) -> Step<()> {
        let slot = self.slot(file, &file.path, LastName::Kept, Role::Source)?;
        let held = self.take(slot, &file.path)?;
        if file.is_blind_delete() {
            stat.removed = Some(count_lines(&held.file.content));
            return Ok(());
        }
        let Some(rest) = self.edit(file, &held.file, stat)? else {
            return Ok(());
        };
        if let Some(source) = file.from.as_deref().filter(|_| file.undoes_copy) {
            let source = self
                .overlay
                .resolve(&self.relative(source)?, false, View::Now)?;
            self.undone_copies
                .push((self.section, self.overlay.slot(&source)?, rest));
        } else if !without_bom(&rest.content).is_empty() {
            let why = format!(
                "the delete does not list the whole file: {} would be lost",
                plural(count_lines(&rest.content), "more line")
            );
            return Err(Diagnostic::new(Code::ContextNotFound, why)
                .help("list every line of the file with `-`")
                .into());
        }
        Ok(())
    }

    fn move_file(&mut self, file: &FilePatch<'_>, stat: &mut FileStat) -> Step<()> {
        let from = file.from().unwrap_or_default();
        let source = self.slot(file, from, LastName::Kept, Role::Source)?;
        let mut linked = None;
        if file.semantics.follows_links {
            let target = self.slot(file, from, LastName::Followed, Role::Source)?;
            let destination = self.relative(&file.path)?;
            if self.overlay.resolve(&destination, true, View::Now)?
                == *self.overlay.slots[target].path
            {
                return self.update(file, from, stat);
            }
            // A relative link means something else in another folder, so the move takes what it points to.
            let is_beside =
                path::split(&destination).0 == path::split(&self.overlay.slots[source].path).0;
            if target != source && !(is_beside && file.hunks.is_empty()) {
                linked = Some(Held {
                    origin: None,
                    ..self.existing(target, from)?
                });
            }
        }
        let taken = self.take(source, from)?;
        let held = linked.unwrap_or(taken);
        let Some(new) = self.edit(file, &held.file, stat)? else {
            return Ok(());
        };
        self.create(file, Held { file: new, ..held }, self.rules.move_overwrites)
    }

    /// The file after the section's hunks and mode change. `None` if hunks failed, which `problems` then says.
    fn edit(
        &mut self,
        file: &FilePatch<'_>,
        old: &File,
        stat: &mut FileStat,
    ) -> Step<Option<File>> {
        let is_link = |mode: Mode| mode == Mode::Symlink;
        if file
            .old_mode
            .iter()
            .chain(&file.new_mode)
            .any(|&mode| is_link(mode) != is_link(old.mode))
        {
            return Err(not_a_file(
                "the patch and the tree disagree on whether this is a symbolic link",
            ));
        }
        let settings = place::Settings {
            unidiff_zero: self.settings.unidiff_zero,
            repair: self.settings.repair,
            ..place::Settings::new(self.patch.dialect, file)
        };
        let mut new = if let Some(data) = &file.binary {
            old.with_content(binary::apply(data, &old.content, &mut self.binary_budget)?)
        } else if file.operation == Operation::Add {
            old.with_content(place::new_file(&file.hunks, settings))
        } else if file.hunks.is_empty() {
            old.clone()
        } else if file.runs_hunks_in_order() {
            let limit = self.settings.limits.file_bytes;
            let Some(rewritten) = place::apply_in_order(
                &old.content,
                &file.hunks,
                settings,
                limit,
                &mut self.problems,
            ) else {
                return Ok(None);
            };
            stat.placements = rewritten.placements;
            self.derived.add(self.section, rewritten.derived);
            let real = || self.derived.hunks(self.section, file);
            (stat.added, stat.removed) = (
                Some(real().map(Hunk::added).sum()),
                Some(real().map(Hunk::removed).sum()),
            );
            old.with_content(rewritten.content)
        } else {
            let Some(place::Applied {
                pieces,
                placements,
                mended,
            }) = place::apply(&old.content, &file.hunks, settings, &mut self.problems)
            else {
                return Ok(None);
            };
            stat.placements = placements;
            self.derived.add(self.section, mended);
            File {
                content: old.content.edited(pieces),
                ..*old
            }
        };
        let limit = self.settings.limits.file_bytes;
        if new.content.len() > limit {
            return Err(Diagnostic::new(
                Code::LimitExceeded,
                format!("the file would be larger than the limit of {limit} bytes"),
            )
            .into());
        }
        new.mode = file
            .new_mode
            .filter(|_| file.old_mode != file.new_mode)
            .unwrap_or(old.mode);
        if is_link(new.mode)
            && file.operation != Operation::Delete
            && (new.content.is_empty() || new.content.len() > 4000 || new.content.contains(&0))
        {
            return Err(PathFault::Invalid("would be a link to no possible path")
                .diagnostic(&file.path)
                .into());
        }
        Ok(Some(new))
    }
}

fn exists() -> Diagnostic {
    Diagnostic::new(Code::FileExists, "the file already exists")
        .help("update it instead, or delete it earlier in the same patch")
}
