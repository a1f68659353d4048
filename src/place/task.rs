//! One hunk to place, and the settings that bear on it.

use super::earlier::Earlier;
use super::rules::Rules;
use crate::patch::{Dialect, FilePatch, Hunk};
use std::cell::OnceCell;

/// How a hunk's place is chosen.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Matcher {
    /// Each match is weighed against its rivals.
    Safe { repair: bool },
    /// The first match is taken, as by the tool that the dialect mirrors.
    Compatible,
}

/// What placing needs to know beyond the file and the hunks.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub rules: &'static Rules,
    pub unidiff_zero: bool,
    pub matcher: Matcher,
    /// How large a replacement of many matches may make the file.
    pub most_bytes: usize,
    /// How much the lines that edits change may take together.
    pub most_derived_bytes: usize,
    /// Whether those lines are needed whole, however long they are.
    pub needs_whole_lines: bool,
    /// Whether an operation's diff has CRLF, which the SDK follows when the file has no ending of its own.
    pub is_crlf_diff: bool,
}

impl Settings {
    pub fn new(dialect: Dialect, repair: bool, file: &FilePatch<'_>) -> Self {
        Self {
            rules: Rules::of(dialect),
            unidiff_zero: false,
            most_bytes: usize::MAX,
            most_derived_bytes: usize::MAX,
            needs_whole_lines: false,
            matcher: match dialect {
                Dialect::Safe => Matcher::Safe { repair },
                Dialect::Codex | Dialect::Agents => Matcher::Compatible,
            },
            is_crlf_diff: file.semantics.prefers_crlf,
        }
    }

    pub fn repairs(self) -> bool {
        self.matcher == Matcher::Safe { repair: true }
    }

    pub(super) fn with_repair(self, repair: bool) -> Self {
        Self {
            matcher: Matcher::Safe { repair },
            ..self
        }
    }
}

/// One hunk to place, and what bears on it.
#[derive(Clone, Copy)]
pub struct Task<'t, 'p> {
    pub hunk: &'p Hunk<'p>,
    pub earlier: &'t Earlier,
    pub settings: Settings,
    /// All the hunks of the section, and which of them this is.
    pub hunks: &'p [Hunk<'p>],
    pub number: usize,
    /// How low each hunk can stand with the rest in order below it. Worked out for the first tie.
    pub ceilings: &'t OnceCell<Vec<usize>>,
}

impl Task<'_, '_> {
    /// The line, from 0, at which the hunk says that it begins.
    pub fn stated_line(&self) -> Option<usize> {
        let stated = self.hunk.stated()?;
        (!self.hunk.end_of_file).then(|| stated.old_start.saturating_sub(1))
    }

    /// The stated line, moved as far as the last hunk was.
    pub fn expected_line(&self) -> Option<usize> {
        Some(
            self.stated_line()?
                .saturating_add_signed(self.earlier.offset),
        )
    }
}
