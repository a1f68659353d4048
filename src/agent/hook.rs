//! Judges a call that an agent is about to make with its own tools. Placing the edit is left to the agent.

use crate::check::policy::Bounds;
use crate::patch::{FilePatch, Form, Format, Hunk, Operation, Patch, Semantics};
use crate::pipeline::{self, Settings};
use crate::plan::{Access, Gate, Resolver};
use crate::reply::finding::{FileCommand, Finding};
use crate::reply::raw::Read;
use crate::reply::{self, calls};
use crate::report::{Code, Diagnostic, Report};
use crate::text::path;
use crate::tree::{Kind, Tree};
use bstr::ByteSlice;

/// No more files of a folder that a command removes or moves are judged.
const MOST_IN_FOLDER: usize = 100_000;

/// Test runners fill these folders, and clearing one changes no test.
const CACHES: [&[u8]; 2] = [b"__pycache__", b".pytest_cache"];

struct Guard<'g> {
    tree: &'g dyn Tree,
    settings: &'g Settings<'g>,
    bounds: Bounds<'g>,
    problems: Vec<Diagnostic>,
}

/// The report is `ok` unless the call is to be blocked.
pub(crate) fn judge(payload: &[u8], tree: &dyn Tree, settings: &Settings<'_>) -> Read<Report> {
    // A command behind `&&` may run, so it is judged as if it will.
    let reading = reply::Settings {
        has_run: true,
        ..settings.reading
    };
    let bounds = settings.bounds(Some(tree))?;
    let (mut guard, mut patch) = (
        Guard {
            tree,
            settings,
            bounds,
            problems: Vec::new(),
        },
        Patch::new(b"", None, reading.dialect),
    );
    for call in reply::open_calls(payload, &reading)? {
        for finding in calls::read(&call, &mut Default::default(), &reading).findings {
            match finding {
                Finding::Edit(part) => patch.append(*part),
                Finding::Command(command) => guard.command(command, &mut patch),
                Finding::Unreadable(problem) => guard.unreadable(*problem),
                Finding::NotAnEdit(_) => {}
            }
        }
    }
    for problem in std::mem::take(&mut patch.diagnostics)
        .into_iter()
        .filter(|problem| problem.is_error() || problem.code == Code::IgnoredCall)
    {
        guard.unreadable(problem);
    }
    patch.rename_files(|name| guard.inside(name));
    let mut report = pipeline::lint(&patch, Some(tree), settings);
    report
        .diagnostics
        .retain(|problem| problem.is_error() && is_ours(problem, settings));
    report.ok = report.diagnostics.is_empty();
    Ok(guard.problems.into_iter().fold(report, Report::with))
}

/// Whether a problem is about a limit or the result, and not about where the edit goes.
fn is_ours(problem: &Diagnostic, settings: &Settings<'_>) -> bool {
    let is_about_result = match problem.code {
        Code::ElidedCode
        | Code::StrayText
        | Code::InvalidEncoding
        | Code::InvalidPath
        | Code::LimitExceeded => true,
        Code::IndentMismatch | Code::MissingNewline => problem.doubt,
        Code::PathEscapesRoot => settings.policy.has_allow_list(),
        _ => false,
    };
    is_about_result
        || problem.code.is_from_policy()
        || problem.code.is_environmental()
        || problem.code == Code::BrokenSyntax
        || settings.grading.raises(problem.code)
}

impl Guard<'_> {
    /// The path relative to the root. Outside that, only `--allow` objects.
    fn inside(&mut self, written: &[u8]) -> Option<Vec<u8>> {
        let plain = path::normalize(&written.replace("\\", "/"))
            .map(|path| path.into_owned())
            .ok();
        let inside = plain.and_then(|plain| {
            if path::is_absolute(&plain) {
                self.tree
                    .relative(&plain)
                    .or_else(|| self.through_links(&plain))
            } else {
                Some(plain)
            }
        });
        match &inside {
            // Planning never looks into `.git`, but a glob may deny it.
            Some(path) if path::checked(path, None).is_err() => {
                self.problems.extend(self.bounds.out_of_bounds(path))
            }
            None if self.settings.policy.has_allow_list() && !written.starts_with(b"/dev/") => {
                self.problems.push(
                    Diagnostic::new(Code::OutOfScope, "the path is outside the project")
                        .in_file(written),
                )
            }
            _ => {}
        }
        inside
    }

    /// A link elsewhere may lead into the root.
    fn through_links(&self, absolute: &[u8]) -> Option<Vec<u8>> {
        let real = |part: &[u8]| Some((part.len(), part.to_path().ok()?.canonicalize().ok()?));
        let (length, real) = path::ancestors(absolute)
            .chain([absolute])
            .rev()
            .find_map(real)?;
        self.tree
            .relative(&[real.as_os_str().as_encoded_bytes(), &absolute[length..]].concat())
    }

    /// Judges a file, or each file of a folder, by its path alone.
    fn by_path(&mut self, written: &[u8], access: Access) {
        let Some(path) = self
            .inside(written)
            .filter(|_| self.settings.policy.judges_paths())
        else {
            return;
        };
        let spellings = Resolver::new(Some(self.tree), None).spellings(&path);
        let is_folder = matches!(self.tree.kind(&spellings[1]), Ok(Kind::Folder));
        let paths = if is_folder {
            self.tree
                .walk(&spellings[1], MOST_IN_FOLDER, false)
                .unwrap_or_default()
        } else {
            spellings.into()
        };
        let objection = |path: &Vec<u8>| {
            self.bounds
                .out_of_bounds(path)
                .or_else(|| self.bounds.objections(path, access).pop())
        };
        self.problems.extend(paths.iter().find_map(objection));
    }

    fn command(&mut self, command: FileCommand, patch: &mut Patch<'_>) {
        match command {
            FileCommand::Write {
                path,
                content,
                appends,
            } => {
                let form = if appends {
                    Form::AfterLine(0)
                } else {
                    Form::Overwrite
                };
                let mut file =
                    FilePatch::new(Operation::Update, path.into(), Semantics::ENVELOPE, 0..0);
                file.hunks
                    .push(Hunk::of_texts(form, b"", &content).standing_for(0..0));
                patch.append(Patch {
                    files: vec![file],
                    ..Patch::new(b"", Some(Format::Edits), patch.dialect)
                });
            }
            FileCommand::Copy { from, to, moves } => {
                self.by_path(&from, if moves { Access::Write } else { Access::Read });
                let into_folder = path::join(&to, path::split(&from).1);
                let is_folder = to.to_path().is_ok_and(std::path::Path::is_dir);
                self.by_path(if is_folder { &into_folder } else { &to }, Access::Write);
            }
            FileCommand::Remove(path)
                if CACHES.contains(&path::split(path.trim_end_with(|last| last == '/')).1) => {}
            FileCommand::Remove(path) | FileCommand::Change(path) => {
                self.by_path(&path, Access::Write)
            }
        }
    }

    /// An edit that cannot be read is judged by its path. With no path, nothing shows that it keeps to the limits.
    fn unreadable(&mut self, problem: Diagnostic) {
        match &problem.path {
            Some(path) => self.by_path(path.as_bytes(), Access::Write),
            None if self.settings.policy.has_limits()
                && !self.settings.grading.ignore.contains(&problem.code) =>
            {
                self.problems.push(Diagnostic {
                    span: None,
                    ..problem.with_severity(crate::report::Severity::Error)
                });
            }
            None => {}
        }
    }
}
