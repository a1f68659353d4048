//! The tree as the sections so far have left it, and the resolving of paths within it.

use super::Change;
use super::guarded::{Entry, Guarded, Step};
use crate::patch::{Mode, Operation};
use crate::report::{Code, Diagnostic};
use crate::text::path::{self, PathFault, SharedPath};
use crate::text::shown;
use crate::tree::{self, File, Kind, Replacement};
use foldhash::{HashMap, HashMapExt};
use std::borrow::Cow;

const MOST_LINKS: usize = 40;

/// A file, and which path's original content it descends from.
#[derive(Clone)]
pub(super) struct Held {
    pub file: File,
    pub origin: Option<usize>,
    pub is_copy: bool,
}

pub(super) struct Slot {
    pub path: SharedPath,
    pub before: Option<File>,
    pub now: Option<Held>,
    /// What a section last deleted from it. Adding the path again is then an overwrite.
    pub deleted: Option<Held>,
    /// What it held when the given commit began, saved by that commit's first change to it.
    at_commit_start: Option<(usize, Option<Held>)>,
    /// Whether the tree has a folder here, which the patch must empty to put a file in its place.
    pub is_folder: bool,
    /// Whether a section has replaced all its content without quoting it.
    pub is_overwritten: bool,
    /// The size of what it was last set to.
    written_bytes: usize,
    /// The last section to change it.
    pub section: usize,
}

/// Which state of the tree a path is resolved in.
#[derive(Clone, Copy)]
pub(super) enum View<'v> {
    Now,
    /// As git sees a source: before the current commit.
    CommitStart,
    /// As git sees a destination: without what the commit is yet to remove.
    Without(&'v dyn Fn(&[u8]) -> bool),
}

pub(super) struct Overlay<'t> {
    pub files: Guarded<'t>,
    pub slots: Vec<Slot>,
    by_path: HashMap<SharedPath, usize>,
    /// The slots of the files that a disk knows by each number.
    by_identity: HashMap<(u64, u64), Vec<usize>>,
    /// The size of every file that was read, and of every one that would be written.
    pub held_bytes: usize,
    /// What the tree has at the paths above other paths.
    kinds: HashMap<Vec<u8>, Kind>,
    /// The last path asked about, which is usually about to get a slot.
    last: (Vec<u8>, Kind),
    /// The last path that was found to be no folder, so that each name below it needs no lookup.
    dead_end: Option<Vec<u8>>,
    /// How many names the paths of all slots have.
    names_seen: usize,
    pub commit: usize,
    /// The last path that each section wrote.
    pub paths: Vec<Option<SharedPath>>,
}

pub(super) fn not_a_file(why: impl Into<String>) -> Box<Diagnostic> {
    Diagnostic::new(Code::NotAFile, why).into()
}

impl<'t> Overlay<'t> {
    pub fn new(files: Guarded<'t>, sections: usize) -> Self {
        Self {
            files,
            slots: Vec::with_capacity(sections),
            by_path: HashMap::with_capacity(sections),
            by_identity: HashMap::default(),
            held_bytes: 0,
            last: (Vec::new(), Kind::Folder),
            kinds: HashMap::default(),
            dead_end: None,
            names_seen: 0,
            commit: 0,
            paths: vec![None; sections],
        }
    }

    /// What the tree has at `path`. Below anything but a real folder it has nothing.
    fn kind(&mut self, path: &[u8]) -> Step<Kind> {
        if self.last.0 == path {
            return Ok(self.last.1);
        }
        if let Some(&kind) = self.kinds.get(path) {
            return Ok(kind);
        }
        if self
            .dead_end
            .as_ref()
            .is_some_and(|end| path::below(path, end).is_some())
        {
            return Ok(Kind::Missing);
        }
        let known = path::ancestors(path)
            .rev()
            .find_map(|folder| Some((folder.len(), *self.kinds.get(folder)?)));
        let (known_length, mut kind) = known.unwrap_or((0, Kind::Folder));
        for step in path::ancestors(path)
            .chain([path])
            .filter(|step| step.len() > known_length)
        {
            if !matches!(kind, Kind::Folder | Kind::Unknown) {
                self.dead_end = Some(path::split(step).0.to_vec());
                return Ok(Kind::Missing);
            }
            if self.last.0 != step {
                self.last.1 = self.files.kind(step)?;
                step.clone_into(&mut self.last.0);
            }
            kind = self.last.1;
            if step.len() < path.len() {
                self.kinds.insert(step.to_vec(), kind);
            }
        }
        Ok(kind)
    }

    /// The slot of a resolved path, reading the file on first use.
    pub fn slot(&mut self, path: &[u8]) -> Step<usize> {
        if let Some(&slot) = self.by_path.get(path) {
            return Ok(slot);
        }
        let kind = self.kind(path)?;
        let (before, is_folder) = match self.files.entry(path, kind)? {
            Entry::File(file) => (Some(file), false),
            Entry::Folder => (None, true),
            Entry::Missing => (None, false),
        };
        if let Some(file) = &before
            && let Some(identity) = file.identity
        {
            let known = self.by_identity.entry(identity.number).or_default();
            let is_same_entry = |&&slot: &&usize| {
                tree::are_one_entry(self.files.tree, &self.slots[slot].path, path, identity)
            };
            if let Some(&slot) = known.iter().find(is_same_entry) {
                self.by_path.insert(path.into(), slot);
                return Ok(slot);
            }
            known.push(self.slots.len());
        }
        Ok(self.add_slot(path, before, is_folder))
    }

    /// A slot of its own for another spelling of a path, as in a rename that only changes letter case.
    pub fn respell(&mut self, path: &[u8]) -> usize {
        self.add_slot(path, None, false)
    }

    fn add_slot(&mut self, path: &[u8], before: Option<File>, is_folder: bool) -> usize {
        let (slot, path) = (self.slots.len(), SharedPath::from(path));
        let now = before.clone().map(|file| Held {
            file,
            origin: Some(slot),
            is_copy: false,
        });
        self.names_seen += path::names(&path).count();
        self.held_bytes += before.as_ref().map_or(0, |file| file.content.len());
        self.slots.push(Slot {
            path: path.clone(),
            before,
            now,
            deleted: None,
            at_commit_start: None,
            is_folder,
            is_overwritten: false,
            written_bytes: 0,
            section: 0,
        });
        self.by_path.insert(path, slot);
        slot
    }

    pub fn at_commit_start(&self, slot: usize) -> Option<&Held> {
        match &self.slots[slot].at_commit_start {
            Some((commit, held)) if *commit == self.commit => held.as_ref(),
            _ => self.slots[slot].now.as_ref(),
        }
    }

    pub fn set(&mut self, slot: usize, held: Option<Held>, section: usize) {
        let slot = &mut self.slots[slot];
        if slot
            .at_commit_start
            .as_ref()
            .is_none_or(|(commit, _)| *commit != self.commit)
        {
            slot.at_commit_start = Some((self.commit, slot.now.clone()));
        }
        let size = held.as_ref().map_or(0, |held| held.file.content.len());
        self.held_bytes = self.held_bytes - std::mem::replace(&mut slot.written_bytes, size) + size;
        (slot.now, slot.section) = (held, section);
        self.paths[section] = Some(slot.path.clone());
    }

    fn link_target(&mut self, path: &[u8], view: View<'_>) -> Step<Option<Vec<u8>>> {
        if !self.by_path.contains_key(path) && self.kind(path)? != Kind::Link {
            return Ok(None);
        }
        let slot = self.slot(path)?;
        let held = match view {
            View::CommitStart => self.at_commit_start(slot),
            View::Without(is_leaving) if is_leaving(path) => None,
            _ => self.slots[slot].now.as_ref(),
        };

        Ok(held
            .filter(|held| held.file.mode == Mode::Symlink)
            .map(|held| held.file.content.to_vec()))
    }

    /// Follows the links in a checked relative path, the last name's only if `follows_last`.
    pub fn resolve(&mut self, path: &[u8], follows_last: bool, view: View<'_>) -> Step<Vec<u8>> {
        let fault = |fault: PathFault| Box::new(fault.diagnostic(path));
        let mut pending: Vec<Cow<'_, [u8]>> = path::names(path).rev().map(Cow::Borrowed).collect();
        let (mut resolved, mut links) = (Vec::with_capacity(path.len()), 0);
        while let Some(name) = pending.pop() {
            match &name[..] {
                b"" | b"." => continue,
                b".." if resolved.is_empty() => return Err(fault(PathFault::EscapesByLink)),
                b".." => {
                    resolved.truncate(path::split(&resolved).0.len());
                    continue;
                }
                name => path::reserved(name).map_or(Ok(()), |reserved| Err(fault(reserved)))?,
            }
            let folder_length = resolved.len();
            resolved.extend((folder_length > 0).then_some(b'/'));
            resolved.extend_from_slice(&name);
            let target = if pending.is_empty() && !follows_last {
                None
            } else {
                self.link_target(&resolved, view)?
            };
            let Some(mut target) = target else { continue };
            links += 1;
            if links > MOST_LINKS {
                return Err(fault(PathFault::Invalid(
                    "runs into a loop of symbolic links",
                )));
            }
            resolved.truncate(folder_length);
            if path::is_absolute(&target) {
                target = self
                    .files
                    .tree
                    .relative(&target)
                    .ok_or_else(|| fault(PathFault::EscapesByLink))?;
                resolved.clear();
            }
            pending.extend(
                path::names(&target)
                    .rev()
                    .map(|name| Cow::Owned(name.to_vec())),
            );
        }
        if links > 0 {
            path::normalize(&resolved).map_err(fault)?;
        }
        Ok(resolved)
    }

    /// Whether a file can stand in `slot` once every section has run: no file above it, and none left below.
    pub fn check_room(&mut self, slot: usize) -> Step<()> {
        let path = self.slots[slot].path.clone();
        for folder in path::ancestors(&path) {
            let is_file = match self.by_path.get(folder) {
                Some(&above) => self.slots[above].now.is_some(),
                None => !matches!(
                    self.kind(folder)?,
                    Kind::Folder | Kind::Missing | Kind::Unknown
                ),
            };
            if is_file {
                return Err(not_a_file(format!(
                    "`{}` is a file, so it cannot hold this one",
                    shown(folder)
                )));
            }
        }
        if self.slots[slot].is_folder {
            // More entries than the patch could have emptied settle it, so the walk is bounded.
            let most = self.names_seen + 1;
            let inside = self.files.walk(&path, most, true)?;
            let is_removed = |path: &Vec<u8>| {
                self.by_path
                    .get(&path[..])
                    .is_some_and(|&inner| self.slots[inner].now.is_none())
            };
            if inside.is_empty() || !inside.iter().all(is_removed) {
                return Err(not_a_file("the path is a folder"));
            }
        }
        Ok(())
    }

    pub fn finish(self) -> (Vec<Change>, Vec<Replacement>) {
        let source_of = |slot: usize| {
            let held = self.slots[slot].now.as_ref()?;
            let source = held.origin.filter(|&origin| origin != slot)?;
            let is_link = |file: &File| file.mode == Mode::Symlink;
            (self.slots[source].before.as_ref().map(is_link) == Some(is_link(&held.file)))
                .then_some((source, held.is_copy))
        };
        let mut is_moved_away = vec![false; self.slots.len()];
        (0..self.slots.len())
            .filter_map(source_of)
            .for_each(|(source, is_copy)| is_moved_away[source] |= !is_copy);
        let (mut changes, mut replacements) = (
            Vec::with_capacity(self.slots.len()),
            Vec::with_capacity(self.slots.len()),
        );
        let mut in_patch_order: Vec<_> = self.slots.iter().enumerate().collect();
        in_patch_order.sort_by_key(|(_, slot)| slot.section);
        for (index, slot) in in_patch_order {
            let after = slot.now.as_ref().map(|held| held.file.clone());
            let mut own = Replacement {
                path: slot.path.clone(),
                before: slot.before.clone(),
                after,
            };
            if !Replacement::are_same(own.before.as_ref(), own.after.as_ref()) {
                replacements.push(own.clone());
            }
            own.before.take_if(|_| is_moved_away[index]);
            let arrival = source_of(index).map(|(source, is_copy)| {
                let operation = if is_copy {
                    Operation::Copy
                } else {
                    Operation::Move
                };
                Change::new(
                    operation,
                    slot.path.clone(),
                    Some(self.slots[source].path.clone()),
                    self.slots[source].before.clone(),
                    own.after.take(),
                )
            });
            changes.extend(Change::of_one_path(own).chain(arrival));
        }
        (changes, replacements)
    }
}
