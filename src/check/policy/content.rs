//! The limits on how much a patch changes, and on the text that it adds.

use super::Policy;
use crate::patch::{LineKind, Patch, count};
use crate::plan::{Assessment, Outcome};
use crate::report::{Code, Diagnostic, FileStat};
use crate::text::{plural, shown, without_bom};
use bstr::ByteSlice;
use foldhash::HashSet;
use regex::bytes::Regex;
use std::ops::Range;

impl Policy {
    /// Whether the patch's own lines already show that it is too large.
    pub(crate) fn is_exceeded_by(&self, patch: &Patch<'_>) -> bool {
        let lines = || {
            patch
                .files
                .iter()
                .flat_map(|file| [file.added(), file.removed()])
                .flatten()
                .sum::<usize>()
        };
        self.max_files_changed
            .is_some_and(|most| count::distinct_paths(&patch.files) > most)
            || self.max_lines_changed.is_some_and(|most| lines() > most)
    }

    /// Judges the counts and the added text.
    pub(crate) fn check_content(&self, patch: &Patch<'_>, assessed: &mut Assessment) {
        let Assessment {
            stats,
            diagnostics,
            derived,
            outcome,
            ..
        } = assessed;
        if self.max_files_changed.is_some() || self.max_lines_changed.is_some() {
            self.check_counts(patch, stats, outcome.as_ref(), diagnostics);
        }
        if !self.allow_tests_edit {
            diagnostics.extend(super::test_settings::check(patch, outcome.as_ref()));
        }
        if !self.reads_added_lines() {
            return;
        }
        for (section, file) in patch.files.iter().enumerate() {
            for hunk in derived.hunks(section, file) {
                for line in hunk.lines().filter(|line| line.kind == LineKind::Added) {
                    if let Some((pattern, found)) = self.forbidden_in(line.text) {
                        let why = format!(
                            "an added line matches the forbidden pattern `{}`",
                            shown(pattern.as_str().as_bytes())
                        );
                        let problem = Diagnostic::new(Code::ForbiddenText, why);
                        diagnostics.push(
                            problem
                                .at(hunk.span_within(&line, found))
                                .in_file(&file.path),
                        );
                    }
                }
            }
        }
    }

    /// Many programs end a line at a lone CR and skip a BOM, so `^` and `$` must match there too.
    fn forbidden_in(&self, line: &[u8]) -> Option<(&Regex, Range<usize>)> {
        let parts = line
            .split_str("\r")
            .map(without_bom)
            .filter(|part| part.len() < line.len());
        std::iter::once(line).chain(parts).find_map(|part| {
            let start = part.as_ptr().addr() - line.as_ptr().addr();
            self.patterns().forbid.iter().find_map(|pattern| {
                let found = pattern.find(part)?;
                Some((pattern, start + found.start()..start + found.end()))
            })
        })
    }

    fn check_counts(
        &self,
        patch: &Patch<'_>,
        stats: &[FileStat],
        outcome: Option<&Outcome>,
        problems: &mut Vec<Diagnostic>,
    ) {
        let exceeded = |code, count, noun, most| {
            Diagnostic::new(
                code,
                format!(
                    "the patch changes {}; the limit is {most}",
                    plural(count, noun)
                ),
            )
            .help("make a smaller change")
        };
        // A move may also overwrite a file, which only the plan shows.
        let changes = outcome.into_iter().flat_map(|outcome| &outcome.changes);
        let planned: HashSet<_> = changes
            .map(|change| (change.from(), change.path()))
            .collect();
        let files = count::distinct_paths(&patch.files).max(planned.len());
        if let Some(most) = self.max_files_changed.filter(|&most| files > most) {
            problems.push(exceeded(Code::MaxFilesChangedExceeded, files, "file", most));
        }
        let Some(most) = self.max_lines_changed else {
            return;
        };
        let lines = stats
            .iter()
            .flat_map(|stat| [stat.added, stat.removed])
            .flatten()
            .sum();
        if lines > most {
            problems.push(exceeded(Code::MaxLinesChangedExceeded, lines, "line", most));
        }
        for (file, _) in patch
            .files
            .iter()
            .zip(stats)
            .filter(|(_, stat)| stat.removed.is_none())
        {
            let why = match file.binary {
                Some(_) => "a binary patch has no lines to count against the limit",
                None => "the file was not read, so its lines cannot be counted against the limit",
            };
            problems.push(
                Diagnostic::new(Code::LineCountUnknown, why)
                    .at(file.span.clone())
                    .in_file(&file.path),
            );
        }
    }
}
