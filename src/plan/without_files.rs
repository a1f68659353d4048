//! What can be said of a patch's sections without their files.

use super::{Access, Settings};
use crate::damage::{self, Placed, Target};
use crate::patch::{Dialect, FilePatch, Hunk, LineKind, Operation, Patch};
use crate::report::{Code, Diagnostic};
use crate::text::path;

pub(super) fn check(
    patch: &Patch<'_>,
    has_root: bool,
    settings: &Settings<'_>,
    problems: &mut Vec<Diagnostic>,
) {
    // A header that could not be read has no path, and has an error already.
    let is_valid = patch.is_valid();
    for file in patch
        .files
        .iter()
        .filter(|file| is_valid || !file.path.is_empty())
    {
        for (written, access) in accesses(file) {
            let found = check_path(written, access, has_root, settings);
            problems.extend(
                found
                    .into_iter()
                    .map(|problem| problem.at(file.span.clone())),
            );
        }
        if patch.dialect == Dialect::Safe && !patch.is_from_a_program(file) && !is_spared(file) {
            review_own_lines(file, problems);
        }
        let is_plain_update = file.operation == Operation::Update && file.old_mode == file.new_mode;
        if is_plain_update && !file.hunks.is_empty() && file.hunks.iter().all(changes_nothing) {
            problems.push(no_change(file));
        }
    }
}

/// Without the file, nothing shows that a diff's ids are made up, so one with ids and true headers is spared.
fn is_spared(file: &FilePatch<'_>) -> bool {
    file.ids().is_some() && file.hunks.iter().all(Hunk::has_true_header)
}

/// Whether a section would be refused if it were written again without its ids, as a commit that adds a placeholder would.
pub(crate) fn needs_ids(file: &FilePatch<'_>) -> bool {
    let mut problems = Vec::new();
    if is_spared(file) {
        review_own_lines(file, &mut problems);
    }
    !problems.is_empty()
}

fn review_own_lines(file: &FilePatch<'_>, problems: &mut Vec<Diagnostic>) {
    let is_whole = file.operation == Operation::Add || file.overwrites();
    let placed = file.hunks.iter().enumerate().map(|(number, hunk)| Placed {
        hunk,
        number,
        line: None,
    });
    damage::review(&Target::new(&file.path, None, is_whole), placed, problems);
}

/// Each path that a section names, and how it is used.
pub(crate) fn accesses<'f>(file: &'f FilePatch<'_>) -> impl Iterator<Item = (&'f [u8], Access)> {
    let is_copied = file.operation == Operation::Copy || file.undoes_copy;
    let source_access = if is_copied {
        Access::Read
    } else {
        Access::Write
    };
    let source = file.from.as_deref().filter(|from| **from != *file.path);
    source
        .map(|from| (from, source_access))
        .into_iter()
        .chain([(file.path(), Access::Write)])
}

fn check_path(
    written: &[u8],
    access: Access,
    has_root: bool,
    settings: &Settings<'_>,
) -> Vec<Diagnostic> {
    let path = match path::checked(written, settings.virtual_root) {
        Ok(path) => path,
        Err(fault) => return vec![fault.diagnostic(written)],
    };
    let mut problems = Vec::new();
    if let Some(gate) = settings.gate {
        problems.extend(
            gate.objections(&path, access)
                .into_iter()
                .chain(gate.out_of_bounds(&path)),
        );
    }
    if path::is_absolute(&path) && !has_root {
        let problem = Diagnostic::new(
            Code::AbsolutePath,
            "the path is absolute, and may lie outside the project",
        );
        problems.insert(
            0,
            problem
                .in_file(written)
                .help("give the path relative to the root of the project"),
        );
    }
    problems
}

fn changes_nothing(hunk: &Hunk<'_>) -> bool {
    let side = |other| {
        hunk.lines()
            .filter(move |line| line.kind != other)
            .map(|line| (line.text, line.ending))
    };
    hunk.has_known_counts()
        && hunk.added() == hunk.removed()
        && side(LineKind::Added).eq(side(LineKind::Removed))
}

pub(super) fn no_change(file: &FilePatch<'_>) -> Diagnostic {
    Diagnostic::new(Code::NoChange, "this section changes nothing")
        .at(file.span.clone())
        .in_file(&file.path)
}
