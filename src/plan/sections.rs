//! Runs a patch's sections against the overlay.
//!
//! V4A sections run in order, each seeing the last one's result. The entries of one git commit all describe the
//! tree before it, so an entry may take a path that a later entry vacates: the file there is set aside until then.

use super::overlay::{Held, Overlay, Step, View, not_a_file};
use super::suggest::Suggester;
use super::{Change, Replacement, no_change};
use crate::ast::{Dialect, FilePatch, Format, Header, Mode, Operation, Patch};
use crate::count::FileStat;
use crate::diagnostic::{Code, Diagnostic};
use crate::locate::{self, Rules, Settings};
use crate::options::Options;
use crate::path::{self, PathFault};
use crate::text::{count_lines, plural, shown, without_bom};
use crate::tree::{File, Tree};
use crate::unified::binary;
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use std::borrow::Cow;

type Outcome = Option<(Vec<Change>, Vec<Replacement>)>;

pub(super) struct Planner<'r> {
    patch: &'r Patch<'r>,
    options: &'r Options,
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
    /// The paths that the current section touches, before and after links are followed, if the policy asks.
    touched: Vec<Vec<u8>>,
    problems: Vec<Diagnostic>,
}

impl<'r> Planner<'r> {
    pub fn new(patch: &'r Patch<'r>, tree: &'r dyn Tree, options: &'r Options) -> Self {
        let limits = options.limits.capped();
        Self {
            patch,
            options,
            rules: Rules::of(if patch.format == Some(Format::Unified) { Dialect::Safe } else { patch.dialect }),
            overlay: Overlay::new(tree, limits.file_bytes, patch.files.len()),
            leaving: HashSet::default(),
            set_aside: HashMap::default(),
            undone_copies: Vec::new(),
            binary_budget: limits.binary_bytes,
            suggester: Suggester::default(),
            section: 0,
            touched: Vec::new(),
            problems: Vec::new(),
        }
    }

    /// Returns the outcome if no section failed, and the paths that each section touches.
    pub fn run(mut self, stats: &mut [FileStat], diagnostics: &mut Vec<Diagnostic>) -> (Outcome, Vec<Vec<Vec<u8>>>) {
        // Once a file's section has failed, its later ones would only report the consequences.
        let errors = diagnostics.iter().filter(|problem| problem.is_error());
        let mut failed: HashSet<Vec<u8>> =
            errors.filter_map(|problem| Some(problem.path.clone()?.into_bytes())).collect();
        let mut touched = Vec::with_capacity(stats.len());
        for commit in self.patch.files.chunk_by(|a, b| a.commit == b.commit) {
            self.begin_commit(commit);
            for file in commit {
                self.section = touched.len();
                let problems_before = self.problems.len();
                let names = || file.from.iter().chain([&file.path]);
                if !failed.is_empty() && names().any(|name| failed.contains(name.to_str_lossy().as_bytes())) {
                    self.problems.extend(
                        names()
                            .filter_map(|name| self.relative(name).err())
                            .map(|problem| *problem)
                            .collect::<Vec<_>>(),
                    );
                } else if let Err(problem) = self.run_section(file, &mut stats[touched.len()]) {
                    self.problems.push(*problem);
                }
                if self.problems[problems_before..].iter().any(Diagnostic::is_error) {
                    failed.extend(names().map(|name| name.to_str_lossy().into_owned().into_bytes()));
                }
                self.attribute(problems_before, self.section);
                touched.push(std::mem::take(&mut self.touched));
            }
            self.end_commit();
        }
        for slot in 0..self.overlay.slots.len() {
            if self.overlay.slots[slot].now.is_some()
                && let Err(problem) = self.overlay.check_room(slot)
            {
                self.fail(self.overlay.slots[slot].section, *problem);
            }
        }
        diagnostics.append(&mut self.problems);
        ((!diagnostics.iter().any(Diagnostic::is_error)).then(|| self.overlay.finish()), touched)
    }

    /// Gives the problems from `start` on the section's place and path, where they have none.
    fn attribute(&mut self, start: usize, section: usize) {
        let file = &self.patch.files[section];
        for problem in &mut self.problems[start..] {
            problem.span.get_or_insert(file.span.clone());
            if problem.path.is_none() {
                problem.set_path(file.from().filter(|_| problem.code != Code::NotAFile).unwrap_or(&file.path));
            }
        }
    }

    fn fail(&mut self, section: usize, problem: Diagnostic) {
        self.problems.push(problem);
        self.attribute(self.problems.len() - 1, section);
    }

    fn begin_commit(&mut self, files: &[FilePatch<'_>]) {
        self.overlay.commit += 1;
        let leaving = files.iter().filter(|file| file.header == Header::Git).filter_map(|file| match file.operation {
            Operation::Delete => Some(&*file.path),
            Operation::Move => file.from(),
            _ => None,
        });
        self.leaving = leaving.filter_map(|path| self.relative(path).ok()).map(Cow::into_owned).collect();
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
            if !self.overlay.slots[source].now.as_ref().is_some_and(is_source) && !states.any(is_source) {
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
            unclaimed.into_iter().for_each(|slot| self.fail(self.overlay.slots[slot].section, exists()));
        }
    }

    /// A path as written, checked and made relative to the root.
    fn relative<'w>(&self, written: &'w [u8]) -> Step<Cow<'w, [u8]>> {
        let fault = |fault: PathFault| Box::new(fault.diagnostic(written));
        let path = path::checked(written, self.options.virtual_root.as_deref()).map_err(fault)?;
        if !path::is_absolute(&path) {
            return Ok(path);
        }
        let inside = self.overlay.tree.relative(&path).ok_or_else(|| fault(PathFault::OutsideRoot))?;
        Ok(path::checked(&inside, None).map_err(fault)?.into_owned().into())
    }

    fn slot(&mut self, file: &FilePatch<'_>, written: &[u8], follows_last: bool, is_source: bool) -> Step<usize> {
        let relative = self.relative(written)?;
        let is_leaving = |path: &[u8]| self.leaving.contains(path);
        let view = match file.header {
            Header::Git if is_source => View::CommitStart,
            Header::Git => View::Without(&is_leaving),
            _ => View::Now,
        };
        let resolved = self.overlay.resolve(&relative, follows_last, view)?;
        let slot = self.overlay.slot(&resolved)?;
        if self.options.policy.judges_paths() {
            self.touched.extend([relative.into_owned(), resolved]);
        }
        Ok(slot)
    }

    fn existing(&mut self, slot: usize, written: &[u8]) -> Step<Held> {
        let slot = &self.overlay.slots[slot];
        match &slot.now {
            Some(held) => Ok(held.clone()),
            None if slot.is_folder => Err(not_a_file("the path is a folder").in_file(written).into()),
            None => {
                let help = match self.suggester.closest(self.overlay.tree, &slot.path) {
                    Some(closest) => format!("the closest path that exists is `{}`", shown(&closest)),
                    None => "give the path relative to the root; to create the file, add it instead".into(),
                };
                Err(Diagnostic::new(Code::FileNotFound, "there is no such file").in_file(written).help(help).into())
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
        let overwrites = overwrites || self.options.overwrite;
        let slot = self.slot(file, &file.path, overwrites && file.header == Header::V4a, false)?;
        let is_leaving = self.leaving.contains(&*self.overlay.slots[slot].path) && !self.set_aside.contains_key(&slot);
        match self.overlay.slots[slot].now.clone() {
            Some(occupant) if is_leaving => drop(self.set_aside.insert(slot, occupant)),
            Some(occupant) if !overwrites && (!occupant.file.content.is_empty() || !self.rules.is_careful) => {
                return Err(exists().in_file(&file.path).into());
            }
            Some(occupant)
                if file.operation == Operation::Add
                    && file.new_mode.is_none()
                    && occupant.file.mode != Mode::Symlink =>
            {
                held.file = File { content: held.file.content, ..occupant.file };
            }
            _ => {}
        }
        self.overlay.set(slot, Some(held), self.section);
        Ok(())
    }

    fn run_section(&mut self, file: &FilePatch<'_>, stat: &mut FileStat) -> Step<()> {
        if [file.old_mode, file.new_mode].contains(&Some(Mode::Submodule)) {
            return Err(
                Diagnostic::new(Code::UnsupportedDiff, "a change to a submodule cannot be applied to files").into()
            );
        }
        match file.operation {
            Operation::Add => {
                let empty = File::new(Vec::new(), file.new_mode.unwrap_or(Mode::File));
                let Some(new) = self.edit(file, &empty, stat)? else { return Ok(()) };
                self.create(file, Held { file: new, origin: None, is_copy: false }, self.rules.add_overwrites)
            }
            Operation::Delete => self.delete(file, stat),
            Operation::Update => self.update(file, &file.path, stat),
            Operation::Move => self.move_file(file, stat),
            Operation::Copy => {
                let from = file.from().unwrap_or_default();
                let source = self.slot(file, from, false, true)?;
                self.touched.clear();
                let held = match self.overlay.at_commit_start(source) {
                    Some(held) => held.clone(),
                    None => self.existing(source, from)?,
                };
                let Some(new) = self.edit(file, &held.file, stat)? else { return Ok(()) };
                self.create(file, Held { file: new, is_copy: true, ..held }, false)
            }
        }
    }

    fn update(&mut self, file: &FilePatch<'_>, written: &[u8], stat: &mut FileStat) -> Step<()> {
        let follows = file.old_mode != Some(Mode::Symlink);
        let old_name = file.from.as_deref().filter(|_| file.operation == Operation::Update);
        let by_old_name = old_name.and_then(|name| self.slot(file, name, follows, true).ok());
        let slot = match by_old_name.filter(|&slot| self.overlay.slots[slot].now.is_some()) {
            Some(slot) => slot,
            None => {
                self.touched.clear();
                self.slot(file, written, follows, true)?
            }
        };
        // Plain diffs of a new file often name it on both sides.
        let creates = file.header == Header::Plain
            && file
                .hunks
                .iter()
                .all(|hunk| hunk.counts().old() == 0 && hunk.stated().is_some_and(|stated| stated.old_start == 0));
        let held = match &self.overlay.slots[slot].now {
            None if creates => Held { file: File::new(Vec::new(), Mode::File), origin: None, is_copy: false },
            _ => self.existing(slot, written)?,
        };
        let Some(new) = self.edit(file, &held.file, stat)? else { return Ok(()) };
        if new.is_same(&held.file) {
            self.problems.push(no_change(file));
        }
        self.overlay.set(slot, Some(Held { file: new, ..held }), self.section);
        Ok(())
    }

    fn delete(&mut self, file: &FilePatch<'_>, stat: &mut FileStat) -> Step<()> {
        let slot = self.slot(file, &file.path, false, true)?;
        let held = self.take(slot, &file.path)?;
        if file.is_blind_delete() {
            stat.removed = Some(count_lines(&held.file.content));
            return Ok(());
        }
        let Some(rest) = self.edit(file, &held.file, stat)? else { return Ok(()) };
        if let Some(source) = file.from.as_deref().filter(|_| file.undoes_copy) {
            let source = self.overlay.resolve(&self.relative(source)?, false, View::Now)?;
            self.undone_copies.push((self.section, self.overlay.slot(&source)?, rest));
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
        let source = self.slot(file, from, false, true)?;
        let mut linked = None;
        if file.header == Header::V4a {
            let target = self.slot(file, from, true, true)?;
            let destination = self.relative(&file.path)?;
            if self.overlay.resolve(&destination, true, View::Now)? == *self.overlay.slots[target].path {
                return self.update(file, from, stat);
            }
            // A relative link means something else in another folder, so the move takes what it points to.
            let is_beside = path::split(&destination).0 == path::split(&self.overlay.slots[source].path).0;
            if target != source && !(is_beside && file.hunks.is_empty()) {
                linked = Some(Held { origin: None, ..self.existing(target, from)? });
            }
        }
        let taken = self.take(source, from)?;
        let held = linked.unwrap_or(taken);
        let Some(new) = self.edit(file, &held.file, stat)? else { return Ok(()) };
        self.create(file, Held { file: new, ..held }, self.rules.move_overwrites)
    }

    /// The file after the section's hunks and mode change. `None` if hunks failed, which `problems` then says.
    fn edit(&mut self, file: &FilePatch<'_>, old: &File, stat: &mut FileStat) -> Step<Option<File>> {
        let is_link = |mode: Mode| mode == Mode::Symlink;
        if file.old_mode.iter().chain(&file.new_mode).any(|&mode| is_link(mode) != is_link(old.mode)) {
            return Err(not_a_file("the patch and the tree disagree on whether this is a symbolic link"));
        }
        let extent =
            file.hunks.first().zip(file.hunks.last()).map_or(0..0, |(first, last)| first.span().start..last.span().end);
        let is_crlf_diff = self.patch.format == Some(Format::Ops) && self.patch.source[extent].contains_str("\r\n");
        let settings = Settings { rules: self.rules, unidiff_zero: self.options.unidiff_zero, is_crlf_diff };
        let mut new = if let Some(data) = &file.binary {
            old.with_content(binary::apply(data, &old.content, &mut self.binary_budget)?)
        } else if file.operation == Operation::Add {
            old.with_content(locate::new_file(&file.hunks, settings))
        } else if file.hunks.is_empty() {
            old.clone()
        } else {
            let Some((pieces, placements)) = locate::apply(&old.content, &file.hunks, settings, &mut self.problems)
            else {
                return Ok(None);
            };
            stat.placements = placements;
            File { content: old.content.edited(pieces), ..*old }
        };
        let limit = self.options.limits.capped().file_bytes;
        if new.content.len() > limit {
            return Err(Diagnostic::new(
                Code::LimitExceeded,
                format!("the file would be larger than the limit of {limit} bytes"),
            )
            .into());
        }
        new.mode = file.new_mode.filter(|_| file.old_mode != file.new_mode).unwrap_or(old.mode);
        if is_link(new.mode)
            && file.operation != Operation::Delete
            && (new.content.is_empty() || new.content.len() > 4000 || new.content.contains(&0))
        {
            return Err(PathFault::Invalid("would be a link to no possible path").diagnostic(&file.path).into());
        }
        Ok(Some(new))
    }
}

fn exists() -> Diagnostic {
    Diagnostic::new(Code::FileExists, "the file already exists")
        .help("update it instead, or delete it earlier in the same patch")
}
