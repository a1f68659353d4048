//! Works out the steps that turn the old tree into the new one, and checks that the old one is still there.

use super::journal::{Action, Fingerprint, Step};
use super::{DiskTree, Written, failed};
use crate::text::path;
use crate::tree::{File, Kind, Replacement, Tree, changed_since_read};
use foldhash::HashSet;
use std::io::{self, Read};

const CHUNK: usize = 64 << 10;

/// A step, and the file that it puts in place.
pub(super) type Planned<'r> = (Step, Option<&'r File>);

struct Planner<'r> {
    tree: &'r DiskTree,
    /// The folders that exist, and those that the steps make.
    existing: HashSet<&'r [u8]>,
    made: HashSet<&'r [u8]>,
}

/// Removals come first, so that a new file finds its place free, also where two spellings are one name.
pub(super) fn between<'r>(
    tree: &'r DiskTree,
    replacements: &'r [Replacement],
    fingerprint: fn(&File) -> Fingerprint,
) -> Written<Vec<Planned<'r>>> {
    let mut planner = Planner {
        tree,
        existing: HashSet::default(),
        made: HashSet::default(),
    };
    let (mut removals, mut arrivals) = (Vec::new(), Vec::new());
    let mut emptied = HashSet::default();
    for Replacement {
        path,
        before,
        after,
    } in replacements
    {
        let Some(file) = after else { continue };
        let depth = planner.existing_depth(path).map_err(failed(path))?;
        for folder in path::ancestors(path).skip(depth) {
            if planner.made.insert(folder) {
                arrivals.push((step(folder, depth, Action::MakeFolder), None));
            }
        }
        let new = fingerprint(file);
        let action = match before {
            Some(old) => Action::Replace {
                old: fingerprint(old),
                new,
            },
            None => Action::Create { new },
        };
        let has_parent = depth == path::ancestors(path).count();
        if before.is_none() && has_parent && tree.kind(path).map_err(failed(path))? == Kind::Folder
        {
            emptied.insert(&path[..]);
            let folders = tree.folders_within(path).map_err(failed(path))?;
            let innermost_first = folders.iter().rev();
            arrivals.extend(
                innermost_first.map(|folder| (step(folder, depth, Action::RemoveFolder), None)),
            );
        }
        arrivals.push((step(path, depth, action), Some(file)));
    }
    for Replacement {
        path,
        before,
        after,
    } in replacements
    {
        if let (Some(old), None) = (before, after) {
            let depth = path::ancestors(path)
                .take_while(|folder| !emptied.contains(folder))
                .count();
            removals.push((
                step(
                    path,
                    depth,
                    Action::Remove {
                        old: fingerprint(old),
                    },
                ),
                None,
            ));
        }
    }
    removals.append(&mut arrivals);
    Ok(removals)
}

fn step(path: &[u8], depth: usize, action: Action) -> Step {
    Step {
        path: path.to_vec(),
        depth,
        action,
    }
}

impl<'r> Planner<'r> {
    /// How many of the folders above `path` exist.
    fn existing_depth(&mut self, path: &'r [u8]) -> io::Result<usize> {
        let mut depth = 0;
        for folder in path::ancestors(path) {
            if !self.existing.contains(folder) {
                if self.made.contains(folder) || self.tree.kind(folder)? != Kind::Folder {
                    break;
                }
                self.existing.insert(folder);
            }
            depth += 1;
        }
        Ok(depth)
    }
}

/// Checks that each old file is as the plan read it. That a new file's place is free is checked as it is put there.
pub(super) fn verify(tree: &DiskTree, replacements: &[Replacement]) -> Written<()> {
    let mut planner = Planner {
        tree,
        existing: HashSet::default(),
        made: HashSet::default(),
    };
    let mut buffer = Vec::new();
    for Replacement { path, before, .. } in replacements {
        let Some(before) = before else { continue };
        let depth = planner.existing_depth(path).map_err(failed(path))?;
        let is_reachable = depth == path::ancestors(path).count();
        if !(is_reachable && holds(tree, path, before, &mut buffer).map_err(failed(path))?) {
            return Err(changed_since_read(path).into());
        }
    }
    Ok(())
}

/// Compares content, because timestamps are too coarse to show a quick edit.
fn holds(tree: &DiskTree, path: &[u8], expected: &File, buffer: &mut Vec<u8>) -> io::Result<bool> {
    match tree.kind(path)? {
        Kind::File => {}
        Kind::Link => {
            return Ok(tree
                .read(path, usize::MAX)?
                .is_some_and(|link| link.is_same(expected)));
        }
        _ => return Ok(false),
    }
    let (mut file, metadata) = tree.open_file(path)?;
    let is_as_long = metadata.len() == expected.content.len() as u64;
    if !is_as_long || DiskTree::describe(&metadata).0 != expected.mode {
        return Ok(false);
    }
    buffer.resize(buffer.len().max(expected.content.len().min(CHUNK)), 0);
    for chunk in expected.content.chunks(CHUNK) {
        file.read_exact(&mut buffer[..chunk.len()])?;
        if buffer[..chunk.len()] != *chunk {
            return Ok(false);
        }
    }
    Ok(true)
}
