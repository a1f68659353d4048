//! Follows what an agent recorded of its files, where no call shows the change.

use super::event::Recorded;
use super::replay::Replay;
use crate::patch::{Dialect, FilePatch, Format, Operation, Patch, Semantics};
use crate::reply::raw::Read;
use crate::report::Evidence;

impl Replay<'_> {
    /// `cause` names the call, for a message.
    pub fn follow(&mut self, record: &Recorded, cause: &str) {
        let Some(path) = self.admit(record.path.as_bytes()) else {
            return;
        };
        if !matches!(self.try_to_follow(record, &path), Ok(true)) {
            self.lose_track(
                Some(&path),
                format!("{cause} changed the file, and the log does not show how"),
            );
        }
    }

    fn try_to_follow(&mut self, record: &Recorded, path: &[u8]) -> Read<bool> {
        if let Some(copy) = record
            .before
            .as_ref()
            .filter(|copy| copy.is_some() || !self.files.is_known(path))
        {
            self.take_copy(path, copy.as_deref())?;
        }
        if record.is_deleted && self.files.is_known(path) {
            self.settle(path, Evidence::Recorded);
            return self.files.write(path, None).map(|()| true);
        } else if let Some(after) = &record.after {
            self.overwrite(path, after.clone().into())?;
            self.settle(path, Evidence::Recorded);
            return Ok(true);
        }
        let mut file = FilePatch::new(
            Operation::Update,
            path.to_vec().into(),
            Semantics::EXACT,
            0..0,
        );
        if let Some(to) = record
            .moved_to
            .as_ref()
            .and_then(|to| self.admit(to.as_bytes()))
        {
            (file.operation, file.from, file.path) =
                (Operation::Move, Some(path.to_vec().into()), to.into());
        }
        let is_bare_move = file.operation == Operation::Move
            && !record.diff.as_ref().is_some_and(|diff| diff.contains("@@"));
        let patch = if is_bare_move {
            Some(Patch::of_file(file, Some(Format::Unified), Dialect::Safe))
        } else {
            self.recorded_diff(record, &file)
        };
        let Some(patch) = patch.filter(|_| !record.is_deleted) else {
            return Ok(false);
        };
        self.section(&patch, &patch.files[0], Some(record), true)
            .map(|()| true)
    }
}
