//! The net effect of a patch on one file.

use crate::patch::{Mode, Operation};
use crate::text::FileLines;
use crate::text::diff::{self, Edit};
use crate::text::encoding::Encoding;
use crate::text::path::SharedPath;
use crate::tree::{File, Replacement};
use bstr::BStr;
use std::fmt;
use std::sync::OnceLock;

/// What becomes of one file.
#[derive(Clone)]
pub struct Change {
    pub(crate) operation: Operation,
    pub(crate) path: SharedPath,
    pub(crate) from: Option<SharedPath>,
    pub(crate) old: Option<File>,
    pub(crate) new: Option<File>,
    /// Kept, since a row of a data set needs it for both its id and its diff.
    edits: OnceLock<Vec<Edit>>,
}

impl Change {
    pub(crate) fn new(
        operation: Operation,
        path: SharedPath,
        from: Option<SharedPath>,
        old: Option<File>,
        new: Option<File>,
    ) -> Self {
        Self {
            operation,
            path,
            from,
            old,
            new,
            edits: OnceLock::new(),
        }
    }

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
        (
            self.old.as_ref().map(|file| file.mode),
            self.new.as_ref().map(|file| file.mode),
        )
    }

    /// The content before and after, decoded. A side that has no file is empty.
    pub(crate) fn texts(&self, named: Option<Encoding>) -> [std::borrow::Cow<'_, [u8]>; 2] {
        [self.old_content(), self.new_content()]
            .map(|content| Encoding::readable(content.unwrap_or_default(), named))
    }

    /// The lines before and after, and which of them differ. A line's ending counts.
    pub(crate) fn compared(&self) -> ([FileLines<'_>; 2], &[Edit]) {
        let [old, new] = [self.old_content(), self.new_content()]
            .map(|content| FileLines::new(content.unwrap_or_default()));
        let edits = self.edits.get_or_init(|| diff::of_lines(&old, &new));
        ([old, new], edits)
    }

    /// A line such as `M src/a.py`.
    pub(crate) fn listing(&self) -> String {
        self.operation.listing(self.from(), self.path())
    }

    pub(crate) fn inverse(&self) -> Change {
        let swapped = Change::new(
            self.operation,
            self.path.clone(),
            self.from.clone(),
            self.new.clone(),
            self.old.clone(),
        );
        match (self.operation, &self.from) {
            (Operation::Move, Some(from)) => Change {
                path: from.clone(),
                from: Some(self.path.clone()),
                ..swapped
            },
            (Operation::Add | Operation::Copy, _) => Change {
                operation: Operation::Delete,
                from: None,
                new: None,
                ..swapped
            },
            (Operation::Delete, _) => Change {
                operation: Operation::Add,
                ..swapped
            },
            (Operation::Update | Operation::Move, _) => swapped,
        }
    }

    /// A replacement as changes that involve no other path. Git says a change of type as a delete and an add.
    pub(crate) fn of_one_path(
        Replacement {
            path,
            before,
            after,
        }: Replacement,
    ) -> impl Iterator<Item = Change> {
        let change = |operation, old, new| Change::new(operation, path.clone(), None, old, new);
        let changes = match (before, after) {
            (Some(old), Some(new)) if old.is_same(&new) => [None, None],
            (Some(old), Some(new)) if old.is_link() == new.is_link() => {
                [Some(change(Operation::Update, Some(old), Some(new))), None]
            }
            (old, new) => [
                old.map(|old| change(Operation::Delete, Some(old), None)),
                new.map(|new| change(Operation::Add, None, Some(new))),
            ],
        };
        changes.into_iter().flatten()
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Change")
            .field("operation", &self.operation)
            .field("path", &BStr::new(self.path()))
            .field("from", &self.from().map(BStr::new))
            .field("old", &self.old)
            .field("new", &self.new)
            .finish()
    }
}
