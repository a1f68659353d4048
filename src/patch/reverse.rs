//! Turns a patch into the one that undoes it.

use super::{BodySyntax, Counts, FilePatch, Form, Hunk, LineKind, Operation, Patch};
use crate::report::{Code, Diagnostic};
use std::mem::swap;

impl Patch<'_> {
    /// Turns the patch into the one that undoes it. If it does not hold all that is needed, such as the lines of a
    /// file that it deletes, it gains the error `not_reversible`.
    pub fn reverse(&mut self) {
        (self.reversed, self.origin.log) = (!self.reversed, None);
        self.reverse_from(0);
        self.position_own();
    }

    /// Reverses the sections from number `first` on.
    pub(crate) fn reverse_from(&mut self, first: usize) {
        self.envelopes.clear();
        self.files[first..].reverse();
        for file in &mut self.files[first..] {
            if let Some(missing) = file.missing_for_reversal() {
                let problem =
                    Diagnostic::new(Code::NotReversible, format!("cannot be undone: {missing}"));
                self.diagnostics
                    .push(problem.at(file.span.clone()).in_file(&file.path));
            }
            file.reverse();
        }
    }
}

impl FilePatch<'_> {
    fn missing_for_reversal(&self) -> Option<&'static str> {
        let is_unplaced = |hunk: &Hunk<'_>| {
            hunk.counts().new_side() == 0 && hunk.stated().is_none() && !hunk.end_of_file
        };
        let is_one_way = |hunk: &Hunk<'_>| match hunk.form() {
            Form::Marked => false,
            Form::Block => hunk.counts().new_side() == 0,
            Form::Once | Form::Times(_) => hunk.text_without(LineKind::Removed).is_empty(),
            Form::All | Form::Undivided | Form::Overwrite | Form::AfterLine(_) => true,
        };
        let deletes_but_keeps_lines = self.operation == Operation::Delete
            && !self.undoes_copy
            && self.hunks.iter().any(|hunk| hunk.counts().new_side() > 0);
        if self.is_blind_delete() {
            Some("the patch does not hold the deleted content")
        } else if deletes_but_keeps_lines {
            Some("a deleted file has lines that do not begin with `-`")
        } else if self
            .binary
            .as_ref()
            .is_some_and(|binary| binary.forward.is_some() && binary.backward.is_none())
        {
            Some("the binary patch has no reverse block")
        } else if self.hunks.iter().any(is_one_way) {
            Some("an edit does not say where its result is, or what was there before")
        } else if self.operation != Operation::Delete && self.hunks.iter().any(is_unplaced) {
            Some("a hunk of only `-` lines does not say where they were")
        } else {
            None
        }
    }

    fn reverse(&mut self) {
        swap(&mut self.old_mode, &mut self.new_mode);
        match self.operation {
            Operation::Add => {
                self.operation = Operation::Delete;
                if !self.semantics.is_exact && self.hunks.is_empty() {
                    // The empty hunk says that the file to delete must be empty.
                    self.hunks.push(Hunk::read(
                        BodySyntax::V4aAdd,
                        b"".into(),
                        self.span.start,
                        0,
                        Counts::default(),
                    ));
                }
            }
            Operation::Delete if self.undoes_copy => {
                (self.operation, self.undoes_copy) = (Operation::Copy, false)
            }
            Operation::Delete => self.operation = Operation::Add,
            Operation::Copy => (self.operation, self.undoes_copy) = (Operation::Delete, true),
            Operation::Move => self
                .from
                .iter_mut()
                .for_each(|from| swap(from, &mut self.path)),
            Operation::Update => {}
        }
        if let Some((old, new)) = self.ids() {
            self.ids = format!("{new}..{old}").into_bytes().into();
        }
        if let Some(binary) = &mut self.binary {
            swap(&mut binary.forward, &mut binary.backward);
            swap(&mut binary.old_id, &mut binary.new_id);
        }
        if self.runs_hunks_in_order() {
            self.hunks.reverse();
            self.hunks.iter_mut().for_each(|hunk| hunk.set_stated(None));
        }
        self.hunks.iter_mut().for_each(Hunk::reverse);
    }
}
