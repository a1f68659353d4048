//! What adding, deleting, updating, moving and copying do to the overlay.

use super::paths::{LastName, Role};
use super::{Planner, Stop};
use crate::patch::{Dialect, FilePatch, Hunk, Mode, Operation};
use crate::plan::Step;
use crate::plan::overlay::{Held, View, not_a_file};
use crate::plan::without_files::no_change;
use crate::report::{Code, Diagnostic, FileStat};
use crate::text::path;
use crate::text::{count_lines, plural, without_bom};
use crate::tree::File;
use bstr::ByteSlice;

impl Planner<'_> {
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
                    .help(self.overlay.files, &slot.path, self.patch.format);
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
    fn create(
        &mut self,
        file: &FilePatch<'_>,
        mut held: Held,
        overwrites: bool,
    ) -> Result<(), Stop> {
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
        self.open(file, slot)?;
        match self.overlay.slots[slot].now.clone() {
            Some(occupant) if is_leaving => {
                self.set_aside.insert(slot, occupant);
            }
            Some(occupant)
                if !overwrites
                    && (!occupant.file.content.is_empty()
                        || self.patch.dialect != Dialect::Safe) =>
            {
                return Err(exists().in_file(&file.path).into());
            }
            _ => {}
        }
        if file.operation == Operation::Add {
            // New content for a path that had a file, even one just deleted, keeps that file's permissions.
            let known = &self.overlay.slots[slot];
            if let Some(Held { file: old, .. }) = known
                .now
                .as_ref()
                .filter(|_| !is_leaving)
                .or(known.deleted.as_ref())
                && !old.is_link()
                && !held.file.is_link()
            {
                held.file = File {
                    content: held.file.content,
                    mode: file.new_mode.unwrap_or(old.mode),
                    ..old.clone()
                };
            }
            held.file.content = self.review_added(file, slot, held.file.content);
            self.note_edit(slot, None);
        }
        self.overlay.slots[slot].is_overwritten = !is_leaving;
        self.overlay.set(slot, Some(held), self.section);
        Ok(())
    }

    pub(super) fn run_section(
        &mut self,
        file: &FilePatch<'_>,
        stat: &mut FileStat,
    ) -> Result<(), Stop> {
        if [file.old_mode, file.new_mode].contains(&Some(Mode::Submodule)) {
            return Err(Diagnostic::new(
                Code::UnsupportedDiff,
                "a change to a submodule cannot be applied to files",
            )
            .into());
        }
        match file.operation {
            Operation::Add => {
                let empty = Held {
                    file: File::new(Vec::new(), file.new_mode.unwrap_or(Mode::File)),
                    origin: None,
                    is_copy: false,
                };
                let new = self.edit(file, &empty, stat)?;
                self.create(file, Held { file: new, ..empty }, self.rules.add_overwrites)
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
                let new = self.edit(file, &held, stat)?;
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

    fn update(
        &mut self,
        file: &FilePatch<'_>,
        written: &[u8],
        stat: &mut FileStat,
    ) -> Result<(), Stop> {
        let last = if file.old_mode == Some(Mode::Symlink) {
            LastName::Kept
        } else {
            LastName::Followed
        };
        // Of a plain diff's two names, the one that exists is edited. If both do, it is the shorter, as in git and
        // GNU patch: `a.py` for both `diff -u a.py a.py.new` and `diff -u a.py.orig a.py`.
        let length = |name: &[u8]| {
            (
                path::names(name).count(),
                path::split(name).1.len(),
                name.len(),
            )
        };
        let written = match file.from.as_deref() {
            Some(old_name)
                if file.operation == Operation::Update
                    && self.exists(file, old_name, last)
                    && (length(old_name) <= length(written)
                        || !self.exists(file, written, last)) =>
            {
                stat.path = old_name.to_str_lossy().into_owned();
                old_name
            }
            _ => written,
        };
        let slot = self.slot(file, written, last, Role::Source)?;
        let overwrites = file.overwrites();
        let is_idle = |hunk: &Hunk<'_>| hunk.added() + hunk.removed() == 0;
        if file.runs_hunks_in_order() && !overwrites && file.hunks.iter().all(is_idle) {
            self.problems.add(no_change(file));
            stat.unchanged = true;
            return Ok(());
        }
        let is_missing = self.overlay.slots[slot].now.is_none();
        self.overlay.slots[slot].is_overwritten |= overwrites;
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
        let new = self.edit(file, &held, stat)?;
        stat.unchanged = new.is_same(&held.file) && !is_missing;
        self.problems
            .extend(stat.unchanged.then(|| no_change(file)));
        self.updates.push((self.section, slot));
        self.overlay
            .set(slot, Some(Held { file: new, ..held }), self.section);
        Ok(())
    }

    fn delete(&mut self, file: &FilePatch<'_>, stat: &mut FileStat) -> Result<(), Stop> {
        let slot = self.slot(file, &file.path, LastName::Kept, Role::Source)?;
        let held = self.take(slot, &file.path)?;
        self.overlay.slots[slot].deleted = Some(held.clone());
        if file.is_blind_delete() {
            stat.removed = Some(count_lines(&held.file.content));
            return Ok(());
        }
        let rest = self.edit(file, &held, stat)?;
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

    fn move_file(&mut self, file: &FilePatch<'_>, stat: &mut FileStat) -> Result<(), Stop> {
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
        let new = self.edit(file, &held, stat)?;
        self.create(file, Held { file: new, ..held }, self.rules.move_overwrites)
    }
}

pub(super) fn exists() -> Diagnostic {
    Diagnostic::new(Code::FileExists, "the file already exists")
        .help("update it instead, or delete it earlier in the same patch")
}
