//! What becomes of each thing in a reply that looks like an edit.

use super::action::Action;
use crate::patch::{Format, Operation, Patch};
use crate::report::{Code, Diagnostic};
use crate::text::path;
use std::borrow::Cow;

pub(crate) enum Finding<'a> {
    /// It may have errors of its own.
    Edit(Box<Patch<'a>>),
    /// With the reason, which is given if the reply holds no edit at all.
    NotAnEdit(String),
    Unreadable(Box<Diagnostic>),
    /// A log replays it. A reply cannot ask for it.
    Action(Action),
}

impl<'a> From<Patch<'a>> for Finding<'a> {
    fn from(patch: Patch<'a>) -> Self {
        Finding::Edit(patch.into())
    }
}

impl From<Diagnostic> for Finding<'_> {
    fn from(problem: Diagnostic) -> Self {
        Finding::Unreadable(problem.into())
    }
}

impl Finding<'_> {
    /// Whether it asks for a change, readable or not.
    pub fn is_edit(&self) -> bool {
        match self {
            Finding::Edit(patch) => patch.format.is_some() || !patch.is_valid(),
            Finding::Unreadable(_) => true,
            Finding::NotAnEdit(_) | Finding::Action(_) => false,
        }
    }
}

/// How a call or a command asks for a patch to be applied.
#[derive(Clone, Default)]
pub(crate) struct How {
    /// What paths are relative to.
    pub folder: Vec<u8>,
    pub strip: Option<usize>,
    pub is_reversed: bool,
    /// The file to patch, whatever the header says.
    pub target: Option<Vec<u8>>,
}

impl How {
    /// Takes its folder as lying in `outer`.
    pub fn enter(&mut self, outer: &[u8]) {
        self.folder = if self.folder.is_empty() {
            outer.to_vec()
        } else {
            path::join(outer, &self.folder)
        };
    }

    pub fn is_plain(&self) -> bool {
        self.folder.is_empty() && !self.is_reversed && self.target.is_none()
    }

    /// Applies to the sections from `first_file` on, and to the paths in the diagnostics from `first_problem` on.
    pub fn carry_out(&self, patch: &mut Patch<'_>, first_file: usize, first_problem: usize) {
        let files = patch.files.get_mut(first_file..).unwrap_or_default();
        match (&self.target, &mut *files) {
            (None, _) | (_, []) => {}
            (Some(target), [file]) if file.operation == Operation::Update => {
                (file.from, file.path) = (None, target.clone().into())
            }
            (Some(_), [file, ..]) => {
                let problem =
                    unsupported("`patch` is given one file to change, and a diff that does more");
                patch.diagnostics.push(problem.at(file.span.clone()));
            }
        }
        if !self.folder.is_empty() {
            for name in files
                .iter_mut()
                .flat_map(|file| file.names_mut())
                .filter(|name| !name.is_empty())
            {
                *name = Cow::Owned(path::join(&self.folder, name));
            }
        }
        for problem in patch
            .diagnostics
            .iter_mut()
            .skip(first_problem)
            .filter(|problem| problem.path.is_some() && !problem.is_quotation())
        {
            let at = problem.span.as_ref().map_or(0, |span| span.start);
            if let Some(file) = files[..files.partition_point(|file| file.span.start <= at)].last()
            {
                problem.set_path(&file.path);
            }
        }
        if self.is_reversed {
            patch.reverse_from(first_file.min(patch.files.len()));
        }
    }
}

pub(super) fn cut_off() -> Diagnostic {
    Diagnostic::new(
        Code::Truncated,
        "the response was cut off, and nothing shows that this edit is whole",
    )
    .help("send the edit again, in smaller parts if it is long")
}

pub(super) fn unsupported(why: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::UnsupportedScript, why)
        .help("send the patch as literal text, straight to `apply_patch`")
}

pub(super) fn ignored(why: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::IgnoredCall, why).into_doubt()
}

pub(super) fn no_patch(why: &str) -> Diagnostic {
    Diagnostic::new(Code::NoPatch, why)
        .help("send a `*** Begin Patch` envelope, a unified diff with `---`, `+++` and `@@` lines, or SEARCH/REPLACE blocks")
}

/// In text, formats do not mix: a second one is more likely a quotation or a mistake than a second edit.
pub(super) fn mixed(earlier: Format, later: Format) -> Diagnostic {
    let why = format!(
        "the reply mixes {} with {}",
        earlier.phrase(),
        later.phrase()
    );
    Diagnostic::new(Code::WrongFormat, why).help("write the whole patch in one format")
}
