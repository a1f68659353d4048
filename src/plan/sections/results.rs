//! Hands what the sections leave to the checks of `damage`, unless a program is known to have written them.

use super::Planner;
use crate::damage::{self, Placed, Sides, Target};
use crate::formats::unified::binary;
use crate::patch::{FilePatch, Hunk};
use crate::place;
use crate::report::{Code, Diagnostic, Excuse};
use crate::tree::content::Content;

/// Past this, a section is judged by its words alone, so that many sections on one large file take linear time.
const MOST_PARSED_BYTES: usize = 32 << 20;

/// Undo files had no ids before 0.3.0.
fn hint_at_old_undo(file: &FilePatch<'_>, problem: &mut Diagnostic) {
    let may_be_undo = file.semantics.reads_commit_start
        && file.ids().is_none()
        && file.hunks.iter().all(Hunk::has_true_header);
    if let Some(help) = problem
        .help
        .as_mut()
        .filter(|_| may_be_undo && problem.doubt)
    {
        *help += &format!(
            " (for an undo file that has no `index` lines, pass `--ignore {}`)",
            problem.code
        );
    }
}

impl Planner<'_> {
    fn is_checked(&self, file: &FilePatch<'_>) -> bool {
        self.placing(file).matcher != place::Matcher::Compatible
            && !self.patch.is_from_a_program(file)
    }

    /// Asked only of a result that is in doubt.
    fn is_proven(&self, file: &FilePatch<'_>, new: &[u8]) -> bool {
        let is_proven = binary::proves_result(file, new);
        self.needs_ids.update(|needs| needs || is_proven);
        is_proven
    }

    /// The problems with the words of one section's hunks, and whether one of them has a note in the place of lines.
    pub(super) fn review<'h>(
        &self,
        file: &FilePatch<'_>,
        [old, new]: [&Content; 2],
        is_overwritten: bool,
        hunks: impl Iterator<Item = Placed<'h>> + Clone,
    ) -> (Vec<Diagnostic>, bool) {
        let mut found = Vec::new();
        let mut target = Target::new(&file.path, Some(old), is_overwritten);
        target.whole =
            (self.outlines.parsed_bytes() < MOST_PARSED_BYTES).then_some((new, &self.outlines));
        let has_note = self.is_checked(file) && damage::review(&target, hunks, &mut found);
        // A patch with bytes that are not UTF-8 comes from a program, which knows what the file holds.
        found.retain(|problem| {
            problem.code != Code::InvalidEncoding
                || !file.semantics.is_exact
                || !super::versions::quotes_bytes(file)
        });
        if !found.is_empty() && self.is_proven(file, new) {
            found.clear();
        }
        found
            .iter_mut()
            .for_each(|problem| hint_at_old_undo(file, problem));
        (found, has_note)
    }

    /// Judges each file as its author saw it and left it.
    pub(super) fn review_net_changes(&mut self) {
        let is_about_words =
            |problem: &&Diagnostic| matches!(problem.code, Code::ElidedCode | Code::StrayText);
        let in_doubt: foldhash::HashSet<_> = self
            .problems
            .iter()
            .filter(is_about_words)
            .filter_map(|problem| problem.path.clone())
            .collect();
        for index in 0..self.overlay.slots.len() {
            let slot = &self.overlay.slots[index];
            let (Some(held), Some(file)) = (&slot.now, self.patch.files.get(slot.section)) else {
                continue;
            };
            let origin = held.origin.unwrap_or(index);
            let Some(old) = self
                .as_seen(origin)
                .filter(|_| self.is_checked(file) && !held.file.is_link())
            else {
                continue;
            };
            let (new, path) = (&held.file.content, &slot.path);
            // A file that is renamed to another language is new to that.
            let [was, is] = [&self.overlay.slots[origin].path, path]
                .map(|path| path.rsplit(|&byte| byte == b'.').next());
            let sides = || Sides {
                path,
                old,
                new,
                outlines: &self.outlines,
            };
            let is_overwritten = slot.is_overwritten && origin == index;
            let has_note = self.with_notes.contains(&*file.path);
            let found = (was == is).then(|| {
                damage::review_net(path, sides, is_overwritten, has_note, || {
                    place::changed_lines(old, new)
                })
            });
            let is_repeated = |problem: &Diagnostic| {
                problem.code == Code::ElidedCode
                    && in_doubt.contains(&*String::from_utf8_lossy(&file.path))
            };
            if let Some(mut problem) = found
                .flatten()
                .filter(|problem| !is_repeated(problem) && !self.is_proven(file, new))
            {
                if self
                    .patch
                    .turn_of(file)
                    .is_some_and(|turn| turn.has_succeeded)
                {
                    problem.excuse.0 = Some(Excuse::Logged);
                }
                hint_at_old_undo(file, &mut problem);
                self.fail(slot.section, problem.in_file(&file.path));
            }
        }
    }
}
