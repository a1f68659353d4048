//! A file before and after a change, and whether the change breaks its syntax.

use crate::outline::{Fault, Language, Outline, Outlines, Role};
use crate::report::{Code, Diagnostic, Nearest};
use crate::text::{FileLines, shown};
use std::rc::Rc;

/// A file before and after, as UTF-8 where it can be.
#[derive(Clone, Copy)]
pub(crate) struct Sides<'s> {
    pub path: &'s [u8],
    /// Empty for a new file.
    pub old: &'s [u8],
    pub new: &'s [u8],
    pub outlines: &'s Outlines,
}

impl Sides<'_> {
    /// `None` unless the old file is code that parses.
    pub(crate) fn old_code(&self) -> Option<Rc<Outline>> {
        self.outlines.of_code(self.path, self.old)
    }

    pub(crate) fn new_outline(&self) -> Option<Rc<Outline>> {
        self.outlines.of(self.path, self.new)
    }

    /// What is wrong with the new file and was not with the old.
    pub(crate) fn broken_syntax(&self) -> Option<Diagnostic> {
        let language = Language::of(self.path)?;
        // Most patches break nothing, so the old file is seldom parsed.
        let new = self
            .new_outline()
            .filter(|new| new.error.is_some() || new.lapse.is_some())?;
        let had_lapse = if self.old.trim_ascii().is_empty() {
            (language.role != Role::Preprocessed).then_some(false)?
        } else {
            self.outlines
                .of(self.path, self.old)
                .filter(|old| old.error.is_none())?
                .lapse
                .is_some()
        };
        let fault = new
            .lapse
            .as_ref()
            .filter(|_| !had_lapse)
            .or(new.error.as_ref())?;
        Some(broken(
            &format!("is not valid {}", language.name),
            fault,
            self.new,
        ))
    }
}

pub(crate) fn broken(what: &str, Fault { line, why }: &Fault, new: &[u8]) -> Diagnostic {
    let file = FileLines::new(new);
    let line = line.map(|line| line.clamp(1, file.len().max(1)));
    let place = line
        .map(|line| format!(" at line {line}"))
        .unwrap_or_default();
    let nearest = line.map(|line| {
        let first = line.saturating_sub(3);
        let lines = (first..file.len().min(line + 1))
            .map(|line| shown(file.text(line)))
            .collect();
        Nearest {
            line,
            difference: None,
            first_line: first + 1,
            lines,
        }
        .into()
    });
    let problem = Diagnostic::new(
        Code::BrokenSyntax,
        format!(
            "after the patch, the file {what}{place}: {}",
            shown(why.as_bytes())
        ),
    );
    Diagnostic {
        nearest,
        ..problem.help("correct the edit so that the file parses")
    }
}
