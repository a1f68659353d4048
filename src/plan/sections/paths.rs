//! From a path as a section writes it to the overlay's slot, past the gate.

use super::Planner;
use crate::patch::FilePatch;
use crate::plan::overlay::View;
use crate::plan::without_files::accesses;
use crate::plan::{Access, Step, resolve};
use std::borrow::Cow;

/// What becomes of a path's last name if that is a link.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LastName {
    Followed,
    Kept,
}

/// What a path is to its section.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Source,
    /// The source of a copy.
    Original,
    Destination,
}

impl Planner<'_> {
    /// All that can be checked of a section that is not run, or not to its end.
    pub(super) fn check_names(&mut self, file: &FilePatch<'_>, has_failed: bool) {
        for (name, access) in accesses(file) {
            match self.relative(name) {
                Ok(path) => {
                    let judged = self.judge(file, &path, access);
                    self.problems.extend(judged.err().map(|problem| *problem));
                }
                Err(_) if has_failed => {}
                Err(problem) => self.problems.add(*problem),
            }
        }
    }

    /// A path that is out of bounds stops its section, so that no message can quote the file.
    pub(super) fn judge(&mut self, file: &FilePatch<'_>, path: &[u8], access: Access) -> Step<()> {
        let Some(gate) = self.settings.gate else {
            return Ok(());
        };
        if !self.judged.iter().any(|judged| judged == path) {
            self.judged.push(path.to_vec());
            let objections = gate.objections(path, access).into_iter();
            self.objections
                .extend(objections.map(|problem| problem.at(file.span.clone())));
            if let Some(problem) = gate.out_of_bounds(path) {
                self.is_unfinished = true;
                return Err(problem.into());
            }
        }
        Ok(())
    }

    /// A path as written, checked and made relative to the root.
    pub(super) fn relative<'w>(&self, written: &'w [u8]) -> Step<Cow<'w, [u8]>> {
        resolve::relative(written, self.overlay.files.tree, self.settings.virtual_root)
    }

    /// The path, with its links followed, that a section means by `written`.
    pub(super) fn resolve(
        &mut self,
        file: &FilePatch<'_>,
        written: &[u8],
        last: LastName,
        role: Role,
    ) -> Step<Vec<u8>> {
        let relative = self.relative(written)?;
        let is_leaving = |path: &[u8]| self.leaving.contains(path);
        let view = match role {
            _ if !file.semantics.reads_commit_start => View::Now,
            Role::Source | Role::Original => View::CommitStart,
            Role::Destination => View::Without(&is_leaving),
        };
        self.overlay
            .resolve(&relative, last == LastName::Followed, view)
    }

    /// The resolved path for `written`, which the gate judges before and after links are followed.
    pub(super) fn admit(
        &mut self,
        file: &FilePatch<'_>,
        written: &[u8],
        last: LastName,
        role: Role,
    ) -> Step<Vec<u8>> {
        let access = if role == Role::Original {
            Access::Read
        } else {
            Access::Write
        };
        if self.settings.gate.is_some() {
            self.judge(file, &self.relative(written)?, access)?;
        }
        let resolved = self.resolve(file, written, last, role)?;
        self.judge(file, &resolved, access)?;
        Ok(resolved)
    }

    pub(super) fn slot(
        &mut self,
        file: &FilePatch<'_>,
        written: &[u8],
        last: LastName,
        role: Role,
    ) -> Step<usize> {
        let resolved = self.admit(file, written, last, role)?;
        let slot = self.overlay.slot(&resolved)?;
        self.open(file, slot).map(|()| slot)
    }
}
