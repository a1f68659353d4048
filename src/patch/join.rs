//! Putting one reply's patches together.

use super::{Format, Patch};
use crate::report::{Code, Diagnostic};
use std::ops::Range;

impl<'a> Patch<'a> {
    /// Adds a later patch, with its source after this one's.
    pub(crate) fn append(&mut self, mut later: Patch<'a>) {
        let (source, commit) = (
            self.source.to_mut(),
            self.files.last().map_or(0, |last| last.commit + 1),
        );
        source.extend(
            source
                .last()
                .is_some_and(|&last| last != b'\n')
                .then_some(b'\n'),
        );
        let by = source.len();
        source.extend_from_slice(&later.source);
        source.extend((source.len() == by || !source.ends_with(b"\n")).then_some(b'\n'));
        let shift = |span: &mut Range<usize>| *span = span.start + by..span.end + by;
        for file in &mut later.files {
            shift(&mut file.span);
            file.commit += commit;
            file.hunks.iter_mut().for_each(|hunk| hunk.shift(by));
        }
        later
            .diagnostics
            .retain(|problem| problem.code != Code::WrapperRemoved || problem.excuse.0.is_some());
        later
            .diagnostics
            .iter_mut()
            .for_each(|problem| shift(problem.span.get_or_insert(0..0)));
        later.indents.iter_mut().for_each(|(range, _)| shift(range));
        for envelope in &mut later.envelopes {
            envelope
                .diff
                .iter_mut()
                .chain([&mut envelope.span])
                .for_each(shift);
        }
        self.files.append(&mut later.files);
        self.diagnostics.append(&mut later.diagnostics);
        self.envelopes.append(&mut later.envelopes);
        self.indents.append(&mut later.indents);
        self.format = match (self.format, later.format) {
            (Some(earlier), Some(next)) if earlier != next => {
                Some(self.format_of_both(earlier, next))
            }
            (earlier, next) => earlier.or(next),
        };
    }

    /// Operations carry V4A's hunks, and edits can say what blocks do. Any other mix goes by its first format.
    fn format_of_both(&mut self, earlier: Format, next: Format) -> Format {
        match (earlier, next) {
            (Format::V4a | Format::Ops, Format::V4a | Format::Ops) => Format::V4a,
            (Format::Blocks | Format::Edits, Format::Blocks | Format::Edits) => Format::Edits,
            _ => {
                self.other_format = Some(next);
                earlier
            }
        }
    }

    /// Drops all that has been read so far.
    pub(crate) fn forget_edits(&mut self) {
        self.format = None;
        self.files.clear();
        self.envelopes.clear();
        self.diagnostics.clear();
    }

    /// Notes, once, that `what` was taken off the patch.
    pub(crate) fn note_removed(&mut self, what: &str) {
        // The note goes first, so that looking for it stays cheap however many problems there are.
        let is_noted = self
            .diagnostics
            .first()
            .is_some_and(|first| first.code == Code::WrapperRemoved);
        if self.format.is_some() && !is_noted {
            self.diagnostics.insert(
                0,
                Diagnostic::new(Code::WrapperRemoved, format!("removed {what}")),
            );
        }
    }
}
