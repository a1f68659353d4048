//! What one session of an agent has really changed in one work tree, and which of that breaks a rule.

use super::before::is_ours;
use super::snapshot::{Camera, Difference, Snapshot, Version};
use crate::agent::blobs::{Blob, Blobs, Name};
use crate::agent::ledger::{FileChange, Ledger};
use crate::agent::state::StateFolder;
use crate::check::policy::Policy;
use crate::patch::{FilePatch, Form, Format, Patch};
use crate::pipeline::{self, Settings};
use crate::plan::{Access, Gate};
use crate::report::{Code, Diagnostic, Report};
use crate::text::{is_binary, plural, printable};
use crate::tree::{DiskTree, MemoryTree};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
const MOST_SESSIONS: usize = 50;
const MOST_FILES_TOLD: usize = 20;
const FILE_NAME: &str = "session.json";

#[derive(Serialize, Deserialize)]
struct Violation {
    /// The file before it broke a rule.
    original: Option<Version>,
    message: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Watch {
    root: PathBuf,
    /// The calls that have begun and not ended, each with whether it is a patch in a shell.
    running: BTreeMap<String, bool>,
    /// Changes since this are the agent's, if a call is running.
    last: Snapshot,
    ledger: Ledger,
    violations: BTreeMap<Name, Violation>,
    /// The reason for which the stop was last blocked.
    blocked_for: String,
}

pub(crate) struct Session<'s> {
    watch: Watch,
    tree: &'s DiskTree,
    settings: &'s Settings<'s>,
    policy: Policy,
    folder: StateFolder,
    blobs: Blobs,
    _lock: std::fs::File,
}

fn sessions_folder() -> io::Result<PathBuf> {
    let named = std::env::var_os("XDG_STATE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute());
    let states = named.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    Ok(states
        .ok_or_else(|| io::Error::other("there is no home folder"))?
        .join("hunkit/hook"))
}

fn hashed(name: &[u8]) -> String {
    Blob::of(name).name()[..24].into()
}

/// The work trees in which a session has made calls.
pub(crate) fn roots_of(session: &str) -> io::Result<Vec<PathBuf>> {
    let folders = std::fs::read_dir(sessions_folder()?.join(hashed(session.as_bytes())))
        .into_iter()
        .flatten();
    let watches = folders.filter_map(|folder| {
        folder
            .and_then(|folder| StateFolder(folder.path()).read::<Watch>(FILE_NAME))
            .transpose()
    });
    watches.map(|watch| Ok(watch?.root)).collect()
}

pub(crate) fn forget_old_sessions() -> io::Result<()> {
    let age = |session: &Path| {
        let roots = std::fs::read_dir(session).ok()?.flatten();
        roots
            .filter_map(|root| root.metadata().ok()?.modified().ok()?.elapsed().ok())
            .min()
    };
    let sessions = std::fs::read_dir(sessions_folder()?)?.flatten();
    let mut sessions: Vec<_> = sessions
        .filter_map(|session| Some((age(&session.path())?, session.path())))
        .collect();
    sessions.sort();
    let mut old = sessions
        .iter()
        .enumerate()
        .filter(|(rank, (age, _))| *rank >= MOST_SESSIONS || *age > KEPT_FOR);
    old.try_for_each(|(_, (_, path))| std::fs::remove_dir_all(path))
}

/// Each file's paths and versions, before and after. A new file with the content of one that is gone was moved, which
/// costs no lines.
fn with_moves(
    differences: &[Difference],
) -> Vec<(&Name, &Name, Option<&Version>, Option<&Version>)> {
    let (mut gone, mut files) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (path, before, after) in differences {
        if let (Some(before), None) = (before, after) {
            gone.entry(&before.hash).or_default().push((path, before));
        }
    }
    for (path, before, after) in differences.iter().filter(|(.., after)| after.is_some()) {
        let source = after
            .as_ref()
            .filter(|_| before.is_none())
            .and_then(|new| gone.get_mut(&new.hash)?.pop());
        let (from, before) = source.map_or((path, before.as_ref()), |(from, before)| {
            (from, Some(before))
        });
        files.push((from, path, before, after.as_ref()));
    }
    files.extend(
        gone.into_values()
            .flatten()
            .map(|(path, before)| (path, path, Some(before), None)),
    );
    files
}

impl<'s> Session<'s> {
    /// Other calls of the session wait until it is dropped.
    pub fn open(id: &str, tree: &'s DiskTree, settings: &'s Settings<'s>) -> io::Result<Self> {
        let place = sessions_folder()?.join(hashed(id.as_bytes())).join(hashed(
            tree.root.canonicalize()?.as_os_str().as_encoded_bytes(),
        ));
        let (folder, blobs) = StateFolder::open(&place)?;
        let _lock = folder.lock()?;
        // A damaged file is told of once, and then the session starts afresh.
        let watch = folder
            .read(FILE_NAME)
            .inspect_err(|_| _ = std::fs::remove_file(place.join(FILE_NAME)))?;
        let watch = watch.unwrap_or(Watch {
            root: tree.root.clone(),
            ..Watch::default()
        });
        let policy = settings
            .bounds(Some(tree))
            .map_err(|problem| io::Error::other(problem.message))?
            .policy
            .without_counts();
        Ok(Self {
            watch,
            tree,
            settings,
            policy,
            folder,
            blobs,
            _lock,
        })
    }

    fn camera(&self) -> Camera<'_> {
        Camera {
            tree: self.tree,
            policy: &self.policy,
            blobs: &self.blobs,
        }
    }

    fn save(&self) -> io::Result<()> {
        self.folder.write(FILE_NAME, &self.watch)?;
        let originals = self
            .watch
            .violations
            .values()
            .flat_map(|violation| &violation.original)
            .map(|version| &version.hash);
        self.blobs.keep_only(
            originals
                .chain(self.watch.last.blobs())
                .chain(self.watch.ledger.blobs()),
        )
    }

    /// Leaves out of a call's report what may be the way back: any change to a file that breaks a rule, and the size of a
    /// change to a file that is counted already. Both are judged afterwards.
    pub fn excuse(&self, report: &mut Report) {
        let is_counted = report
            .files
            .iter()
            .any(|file| self.watch.ledger.holds(file.path.as_bytes()));
        report.diagnostics.retain(|problem| match problem.code {
            Code::MaxFilesChangedExceeded | Code::MaxLinesChangedExceeded => !is_counted,
            _ => !problem
                .path
                .as_ref()
                .is_some_and(|path| self.watch.violations.contains_key(&path.as_bytes().into())),
        });
        report.ok = report.diagnostics.is_empty();
    }

    pub fn begin_call(&mut self, call: String, is_patch_in_shell: bool) -> io::Result<()> {
        if self.watch.running.is_empty() {
            self.watch.last = self.camera().take(&self.watch.last)?;
        }
        // Codex shows such a patch again as a call of its own, and reports the end of that one alone.
        self.watch.running.retain(|_, is_patch| !*is_patch);
        self.watch.running.insert(call, is_patch_in_shell);
        self.save()
    }

    /// What the model must be told, which may be nothing.
    pub fn end_call(&mut self, call: &str) -> io::Result<String> {
        if self.watch.running.is_empty() {
            return Ok(String::new());
        }
        let earlier = self.watch.ledger.clone();
        let changed = self.look()?;
        self.watch.running.remove(call);
        self.save().map(|()| self.message(&changed, &earlier))
    }

    /// A person has written a prompt. A call that has not ended was declined or interrupted, and what follows is not its work.
    pub fn begin_turn(&mut self) -> io::Result<()> {
        self.watch.running.clear();
        self.save()
    }

    /// All that stands, and whether the stop is yet to be blocked for it.
    pub fn stop(&mut self) -> io::Result<(String, bool)> {
        if !self.watch.running.is_empty() {
            self.look()?;
            self.watch.running.clear();
        } else if !self.watch.violations.is_empty() {
            self.watch.last = self.camera().take(&self.watch.last)?;
        }
        // A person may have put a file back.
        let paths: BTreeSet<_> = self.watch.violations.keys().cloned().collect();
        for (path, now) in paths
            .iter()
            .zip(self.camera().versions(&self.watch.last, &paths)?)
        {
            self.judge(path, None, now.as_ref())?;
        }
        let message = self.message(&paths, &Ledger::default());
        let is_new = std::mem::replace(&mut self.watch.blocked_for, message.clone()) != message;
        self.save().map(|()| (message, is_new))
    }

    /// Judges what has changed since the last look, and returns those paths.
    fn look(&mut self) -> io::Result<BTreeSet<Name>> {
        let now = self.camera().take(&self.watch.last)?;
        let differences = self.camera().differences(&self.watch.last, &now)?;
        self.watch.last = now;
        for (from, to, before, after) in with_moves(&differences) {
            let [before, after] = Version::files([before, after], &self.blobs)?;
            let change = FileChange {
                from: from.0.clone(),
                to: to.0.clone(),
                before,
                after,
            };
            self.watch
                .ledger
                .record(&change, &self.blobs, self.settings.planning.encoding)?;
        }
        for (path, before, after) in &differences {
            self.judge(path, before.clone(), after.as_ref())?;
        }
        Ok(differences.into_iter().map(|(path, ..)| path).collect())
    }

    /// A file that breaks a rule is judged against what it held before it did, so that putting it back clears it.
    fn judge(
        &mut self,
        path: &Name,
        before: Option<Version>,
        after: Option<&Version>,
    ) -> io::Result<()> {
        let original = self
            .watch
            .violations
            .remove(path)
            .map_or(before, |violation| violation.original);
        if Version::are_same(original.as_ref(), after) {
            return Ok(());
        }
        let by_path = self
            .policy
            .out_of_bounds(&path.0)
            .or_else(|| self.policy.objections(&path.0, Access::Write).pop());
        let problems = match by_path {
            Some(problem) => vec![problem],
            None => self.judge_content(&path.0, original.as_ref(), after)?,
        };
        let problems = problems
            .into_iter()
            .filter(|problem| !self.settings.grading.ignore.contains(&problem.code));
        let message: String = problems
            .take(3)
            .map(|problem| {
                format!(
                    "{}\n",
                    Diagnostic {
                        span: None,
                        help: None,
                        ..problem
                    }
                )
            })
            .collect();
        if !message.is_empty() {
            let message = format!(
                "{message}  fix: {}\n",
                self.way_back(&path.0, original.as_ref())
            );
            self.watch
                .violations
                .insert(path.clone(), Violation { original, message });
        }
        Ok(())
    }

    fn judge_content(
        &self,
        path: &[u8],
        before: Option<&Version>,
        after: Option<&Version>,
    ) -> io::Result<Vec<Diagnostic>> {
        let Some(after) =
            after.filter(|after| after.has_copy && before.is_none_or(|before| before.has_copy))
        else {
            return Ok(Vec::new());
        };
        let [before, Some(after)] = Version::files([before, Some(after)], &self.blobs)? else {
            return Ok(Vec::new());
        };
        let text = crate::text::encoding::Encoding::readable(
            after.content(),
            self.settings.planning.encoding,
        );
        if after.is_link() || is_binary(&text) {
            return Ok(Vec::new());
        }
        let tree: MemoryTree = before.iter().map(|file| (path, file.content())).collect();
        let patch = Patch::of_file(
            FilePatch::of_text(path, Form::Overwrite, &text),
            Some(Format::Edits),
            self.settings.reading.dialect,
        );
        let settings = Settings {
            policy: &self.policy,
            ..*self.settings
        };
        let mut problems = pipeline::lint(&patch, Some(&tree), &settings).diagnostics;
        problems.retain(|problem| {
            (problem.is_error() || problem.code == Code::BrokenSyntax)
                && is_ours(problem, &settings)
        });
        Ok(problems)
    }

    /// No way writes to `.git`, which a sandbox may keep read-only.
    fn way_back(&self, path: &[u8], original: Option<&Version>) -> String {
        let quoted = |word: &[u8]| {
            printable(
                shlex::try_quote(&word.to_str_lossy())
                    .unwrap_or_default()
                    .as_bytes(),
            )
            .into_owned()
        };
        let target = quoted(&[b"./", path].concat());
        let command = match original {
            None => format!("rm {target}"),
            Some(Version {
                commit: Some(commit),
                ..
            }) => format!(
                "git show {}:{target} > {target}",
                &commit[..commit.len().min(12)]
            ),
            Some(Version {
                has_copy: true,
                hash,
                ..
            }) => {
                format!(
                    "cat {} > {target}",
                    quoted(
                        self.folder
                            .0
                            .join("blobs")
                            .join(hash.name())
                            .as_os_str()
                            .as_encoded_bytes()
                    )
                )
            }
            Some(_) => {
                return "hunkit has no copy of this file; put it back if you can, and tell the user"
                    .into();
            }
        };
        format!("to put the file back, run `{command}` in the project's root")
    }

    /// The violations among `paths`, and a limit that is passed by more than in `earlier`.
    fn message(&self, paths: &BTreeSet<Name>, earlier: &Ledger) -> String {
        let standing: Vec<_> = paths
            .iter()
            .filter_map(|path| self.watch.violations.get(path))
            .collect();
        let mut message: String = standing
            .iter()
            .take(MOST_FILES_TOLD)
            .map(|violation| &*violation.message)
            .collect();
        if standing.len() > MOST_FILES_TOLD {
            message += &format!(
                "There are {} more.\n",
                plural(standing.len() - MOST_FILES_TOLD, "such file")
            );
        }
        if let Some(problem) = self.watch.ledger.objection(earlier, self.settings.policy) {
            let paths: Vec<_> = self
                .watch
                .ledger
                .paths()
                .take(MOST_FILES_TOLD)
                .map(printable)
                .collect();
            message += &format!(
                "{}\n",
                problem.help(format!(
                    "take back some of the changes to {}",
                    paths.join(", ")
                ))
            );
        }
        message
    }
}
