//! The net effect of a patch on one file.

use crate::ast::{Mode, Operation};
use crate::path::SharedPath;
use crate::tree::File;

/// What becomes of one file.
#[derive(Clone, Debug)]
pub struct Change {
    pub(crate) operation: Operation,
    pub(crate) path: SharedPath,
    pub(crate) from: Option<SharedPath>,
    pub(crate) old: Option<File>,
    pub(crate) new: Option<File>,
}

impl Change {
    /// What happens to the file.
    pub fn operation(&self) -> Operation {
        self.operation
    }

    /// The path relative to the root, with links resolved: the destination of a move or copy.
    pub fn path(&self) -> &[u8] {
        &self.path
    }

    /// The source of a move or copy.
    pub fn from(&self) -> Option<&[u8]> {
        self.from.as_deref()
    }

    /// The content before, or `None` for an added file.
    pub fn old_content(&self) -> Option<&[u8]> {
        self.old.as_ref().map(|file| &file.content[..])
    }

    /// The content after, or `None` for a deleted file.
    pub fn new_content(&self) -> Option<&[u8]> {
        self.new.as_ref().map(|file| &file.content[..])
    }

    /// The mode before and after.
    pub fn modes(&self) -> (Option<Mode>, Option<Mode>) {
        (self.old.as_ref().map(|file| file.mode), self.new.as_ref().map(|file| file.mode))
    }
}

/// What one path holds before and after.
#[derive(Clone, Debug)]
pub(crate) struct Replacement {
    pub path: SharedPath,
    pub before: Option<File>,
    pub after: Option<File>,
}

impl Replacement {
    pub fn are_same(a: Option<&File>, b: Option<&File>) -> bool {
        a.zip(b).map_or(a.is_none() && b.is_none(), |(a, b)| a.is_same(b))
    }

    /// As changes that involve no other path. Git says a change of type as a delete and an add.
    pub fn into_changes(self) -> impl Iterator<Item = Change> {
        let Replacement { path, before, after } = self;
        let is_link = |file: &File| file.mode == Mode::Symlink;
        let change = |operation, old, new| Change { operation, path: path.clone(), from: None, old, new };
        match (before, after) {
            (Some(old), Some(new)) if old.is_same(&new) => [None, None],
            (Some(old), Some(new)) if is_link(&old) == is_link(&new) => {
                [Some(change(Operation::Update, Some(old), Some(new))), None]
            }
            (old, new) => [
                old.map(|old| change(Operation::Delete, Some(old), None)),
                new.map(|new| change(Operation::Add, None, Some(new))),
            ],
        }
        .into_iter()
        .flatten()
    }
}
