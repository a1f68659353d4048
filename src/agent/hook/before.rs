//! Judges a call that an agent is about to make with its own tools. Placing the edit is left to the agent.

use crate::check::policy::Bounds;
use crate::patch::{FilePatch, Form, Format, Patch};
use crate::pipeline::{self, Settings};
use crate::plan::{Access, Gate, Resolver};
use crate::reply::action::{Action, Effect, Target};
use crate::reply::finding::Finding;
use crate::reply::raw::Read;
use crate::reply::{self, calls};
use crate::report::{Code, Diagnostic, Report};
use crate::text::path;
use crate::tree::{DiskTree, Kind, Tree};
use bstr::ByteSlice;

/// No more files of a folder that a command removes or moves are judged.
const MOST_IN_FOLDER: usize = 100_000;
const MOST_TOLD: usize = 10;

struct Guard<'g> {
    tree: &'g DiskTree,
    settings: &'g Settings<'g>,
    bounds: Bounds<'g>,
    problems: Vec<Diagnostic>,
}

/// The report is `ok` unless the call is to be blocked.
pub(crate) fn judge(payload: &[u8], tree: &DiskTree, settings: &Settings<'_>) -> Read<Report> {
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
                Finding::Action(action) => guard.action(action, &mut patch),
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
pub(super) fn is_ours(problem: &Diagnostic, settings: &Settings<'_>) -> bool {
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
            std::collections::BTreeSet::from(spellings)
                .into_iter()
                .collect()
        };
        let objection = |path: &Vec<u8>| {
            self.bounds
                .out_of_bounds(path)
                .or_else(|| self.bounds.objections(path, access).pop())
        };
        // Each file has its own error, so that one which is being put back excuses no other.
        self.problems
            .extend(paths.iter().filter_map(objection).take(MOST_TOLD));
    }

    fn action(&mut self, action: Action, patch: &mut Patch<'_>) {
        // Which files a pattern or a variable means is not known before the call.
        let Target::Path(path) = &action.target else {
            return;
        };
        let mut write = |form, text| {
            patch.append(Patch::of_file(
                FilePatch::of_text(path, form, text),
                Some(Format::Edits),
                patch.dialect,
            ))
        };
        let name = path::split(path.trim_end_with(|last| last == '/')).1;
        match &action.effect {
            Effect::Write(text) => write(Form::Overwrite, text),
            Effect::Append(text) => write(Form::AfterLine(0), text),
            Effect::Git(_) | Effect::Run { .. } => {}
            Effect::Remove if self.is_disposable(path, name) => {}
            Effect::Remove | Effect::Revert | Effect::Unknown => self.by_path(path, Access::Write),
            Effect::MoveTo(to) => {
                self.by_path(path, Access::Write);
                self.arrival(name, to);
            }
            Effect::CopyTo(to) => {
                self.by_path(path, Access::Read);
                self.arrival(name, to);
            }
        }
    }

    /// What git ignores or a tool fills, such as `node_modules`, holds none of the project's tests or manifests.
    fn is_disposable(&self, written: &[u8], name: &[u8]) -> bool {
        let inside = self
            .tree
            .relative(written)
            .or_else(|| Some(path::checked(written, None).ok()?.into_owned()));
        let Some(path) =
            inside.filter(|path| !path::is_absolute(path) && self.settings.policy.judges_paths())
        else {
            return false;
        };
        let is_ignored = || {
            super::snapshot::CACHES.contains(&name)
                || super::git::is_ignored(&self.tree.root, &path)
        };
        !self.bounds.policy.names_folder(&path) && is_ignored()
    }

    /// A file of this `name` goes to a path, or into a folder.
    fn arrival(&mut self, name: &[u8], destination: &Target) {
        let Target::Path(to) = destination else {
            return;
        };
        let is_folder = crate::plan::look_up(to, self.tree, &Default::default())
            .is_ok_and(|(_, file)| file.is_none());
        self.by_path(
            &if is_folder {
                path::join(to, name)
            } else {
                to.clone()
            },
            Access::Write,
        );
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
