//! A file's content after one section's hunks, and the checks of that result.

use super::{Planner, Stop};
use crate::damage::Placed;
use crate::formats::unified::binary;
use crate::patch::{FilePatch, Form, Hunk, Mode, Operation};
use crate::place::{self, Matcher};
use crate::plan::fits::{Fit, Grade};
use crate::plan::overlay::{Held, not_a_file};
use crate::report::{Code, Diagnostic, FileStat, Refused};
use crate::text::path::PathFault;
use crate::text::{FileLines, count_lines};
use crate::tree::File;
use crate::tree::content::Content;

const LONGEST_LINK: usize = 4000;

impl Planner<'_> {
    pub(super) fn placing(&self, file: &FilePatch<'_>) -> place::Settings {
        place::Settings {
            unidiff_zero: self.settings.unidiff_zero,
            most_bytes: self.settings.limits.file_bytes,
            most_derived_bytes: self.settings.limits.plan_bytes,
            needs_whole_lines: self.settings.needs_whole_lines,
            ..place::Settings::new(self.patch.dialect, self.settings.repair, file)
        }
    }

    /// The file after the section's hunks and mode change.
    pub(super) fn edit(
        &mut self,
        file: &FilePatch<'_>,
        held: &Held,
        stat: &mut FileStat,
    ) -> Result<File, Stop> {
        let old = &held.file;
        let is_link = |mode: Mode| mode == Mode::Symlink;
        if file
            .old_mode
            .iter()
            .chain(&file.new_mode)
            .any(|&mode| is_link(mode) != is_link(old.mode))
        {
            return Err(not_a_file(
                "the patch and the tree disagree on whether this is a symbolic link",
            )
            .into());
        }
        let content = if let Some(data) = &file.binary {
            Content::new(binary::apply(data, &old.content, &mut self.binary_budget)?)
        } else if file.operation == Operation::Add {
            Content::new(place::new_file(&file.hunks, self.placing(file)))
        } else if file.hunks.is_empty() {
            old.content.clone()
        } else {
            self.run_hunks(file, held, stat)?
        };
        let limit = self.settings.limits.file_bytes;
        if content.len() > limit {
            let why = format!("the file would be larger than the limit of {limit} bytes");
            return Err(Diagnostic::new(Code::LimitExceeded, why).into());
        }
        let mode = file
            .new_mode
            .filter(|_| file.old_mode != file.new_mode)
            .unwrap_or(old.mode);
        let is_no_path =
            || content.is_empty() || content.len() > LONGEST_LINK || content.contains(&0);
        if is_link(mode) && file.operation != Operation::Delete && is_no_path() {
            return Err(PathFault::Invalid("would be a link to no possible path")
                .diagnostic(&file.path)
                .into());
        }
        Ok(File {
            content,
            mode,
            ..old.clone()
        })
    }

    fn run_hunks(
        &mut self,
        file: &FilePatch<'_>,
        held: &Held,
        stat: &mut FileStat,
    ) -> Result<Content, Refused> {
        let (old, settings, first_problem) =
            (&held.file.content, self.placing(file), self.problems.len());
        let on_disk = held.origin.and_then(|slot| {
            self.versions.get(&slot).map_or_else(
                || Some(self.overlay.slots[slot].before.as_ref()?.content.clone()),
                |version| version.today.clone(),
            )
        });
        let is_as_on_disk = on_disk.as_ref().is_some_and(|disk| disk == old);
        let placed = place::apply_section(old, file, settings, &mut self.problems);
        if let Some(origin) = held.origin {
            let problems = &self.problems[first_problem..];
            let grade = match &placed {
                Err(_) => Grade::Misfit,
                Ok(_) if problems.iter().any(|problem| problem.doubt) => Grade::Doubtful,
                Ok(_)
                    if problems
                        .iter()
                        .any(|problem| problem.code == Code::Repaired) =>
                {
                    Grade::Repaired
                }
                Ok(placed) if placed.placements.iter().any(|place| !place.exact) => Grade::Repaired,
                Ok(_) => Grade::Exact,
            };
            let result = placed.as_ref().ok().map(|placed| placed.content.clone());
            // An overwrite quotes nothing, so it would fit any version.
            self.note_edit(
                origin,
                (!file.overwrites()).then_some(Fit { grade, result }),
            );
        }
        if let Some(disk) = &on_disk {
            place::restate(
                &mut self.problems[first_problem..],
                file,
                disk,
                is_as_on_disk,
                settings,
            );
        }
        if placed.is_err() {
            place::hint_at_repair(&mut self.problems[first_problem..], old, file, settings);
        }
        let placed = placed?;
        stat.placements = placed.placements;
        self.overlay.held_bytes += placed
            .derived
            .iter()
            .map(|(_, hunk)| hunk.body().len())
            .sum::<usize>();
        self.derived.add(self.section, placed.derived);
        let runs_in_order = file.runs_hunks_in_order();
        if runs_in_order {
            let real = || self.derived.hunks(self.section, file);
            (stat.added, stat.removed) = (
                Some(real().map(Hunk::added).sum()),
                Some(real().map(Hunk::removed).sum()),
            );
            self.check_line_insertions(file, held);
        }

        let hunks = self
            .derived
            .numbered(self.section, file)
            .map(|(number, hunk)| {
                let is_own = std::ptr::eq(hunk, &file.hunks[number]);
                let line = match hunk.stated() {
                    Some(stated) if !is_own => stated.old_start,
                    _ => stat.placements[number].line,
                };
                let counts_on_disk =
                    (is_as_on_disk || on_disk.is_none()) && (number == 0 || !runs_in_order);
                Placed {
                    hunk,
                    number,
                    line: counts_on_disk.then_some(line),
                }
            });
        let reviewed = self.review(file, [old, &placed.content], file.overwrites(), hunks);
        self.keep_review(file, reviewed);
        Ok(placed.content)
    }

    fn keep_review(&mut self, file: &FilePatch<'_>, (found, has_note): (Vec<Diagnostic>, bool)) {
        self.problems.extend(found);
        self.with_notes.extend(has_note.then(|| file.path.to_vec()));
    }

    /// Checks the content of an added file, as an overwrite if the path had content before, and returns it as the
    /// file is to hold it.
    pub(super) fn review_added(
        &mut self,
        file: &FilePatch<'_>,
        slot: usize,
        new: Content,
    ) -> Content {
        let is_exact = file.semantics.is_verbatim
            || (file.semantics.is_exact && file.hunks.iter().all(Hunk::has_true_header));
        if self.placing(file).matcher == Matcher::Compatible {
            return new;
        }
        let slot = &self.overlay.slots[slot];
        let replaced = slot
            .now
            .as_ref()
            .or(slot.deleted.as_ref())
            .map(|held| held.file.content.clone());
        let Some(old) = replaced.filter(|old| !old.is_empty()) else {
            let placed = file.hunks.iter().enumerate().map(|(number, hunk)| Placed {
                hunk,
                number,
                line: None,
            });
            let reviewed = self.review(file, [&Content::new(Vec::new()), &new], true, placed);
            self.keep_review(file, reviewed);
            return new;
        };
        let new = if is_exact {
            new
        } else {
            Content::new(place::overwritten(&old, &new))
        };
        let changes: Vec<_> = place::changed_lines(&old, &new)
            .into_iter()
            .map(|hunk| hunk.standing_for(file.span.clone()))
            .collect();
        let placed = changes.iter().map(|hunk| Placed {
            hunk,
            number: 0,
            line: hunk.stated().map(|stated| stated.old_start),
        });
        let reviewed = self.review(file, [&old, &new], true, placed);
        self.keep_review(file, reviewed);
        new
    }

    /// A model numbers lines as it last saw the file. Once an earlier call of the same turn has moved them, nothing
    /// tells whether it allowed for that.
    fn check_line_insertions(&mut self, file: &FilePatch<'_>, held: &Held) {
        let step = self.patch.turn_of(file).map_or(0, |turn| turn.step);
        let (seen_at, seen) = self
            .last_seen
            .entry(file.path.to_vec())
            .or_insert_with(|| (step, held.file.content.clone()));
        if *seen_at != step {
            (*seen_at, *seen) = (step, held.file.content.clone());
        }
        let Form::AfterLine(after) = file.hunks[0].form() else {
            return;
        };
        let (seen, now) = (FileLines::new(seen), &held.file.content);
        // The lines below the insertion are as they were, and as far from the top, unless something above moved them.
        let above = &seen.bytes()[..seen.offset(after.min(seen.len()))];
        if count_lines(now) != seen.len() && !now.starts_with(above) {
            let why = format!(
                "the call inserts after line {after}, but an earlier call of the same turn has moved the lines there"
            );
            let help = "make the insertion by old and new text, or send it once the earlier call is answered";
            self.problems.add(
                Diagnostic::new(Code::UnanchoredInsertion, why)
                    .help(help)
                    .into_doubt(),
            );
        }
    }
}
