//! Files, options and a memory: all that a harness needs to serve a model's file tools.

use super::blobs::{Blob, Blobs, Name, unusable};
use super::bookkeeping::{forget_change, remember};
use super::history;
use super::ledger::FileChange;
use super::memory::Remembered;
use super::state::{State, StateFolder};
use super::tools::{Provider, TOOLS};
use super::view::{self, Shown};
use crate::api::{Job, Options, Store};
use crate::check::policy::Policy;
use crate::convert;
use crate::patch::Patch;
use crate::pipeline;
use crate::plan::{self, Change, Guarded, Plan, Resolver, Step};
use crate::reply::call::ToolCall;
use crate::reply::tools::PATH;
use crate::reply::{self, answers};
use crate::report::{Code, Diagnostic, Refusal, Severity};
use crate::tree::{Replacement, Tree};
use serde_json::Value;
use std::cell::Cell;
use std::io;

/// The providers' own editors. OpenAI's is named `apply_patch`.
const BUILT_IN_EDITORS: &[&str] = &["str_replace_based_edit_tool", "str_replace_editor"];

/// Serves a model's file tools on some files: `view`, `edit`, `write`, `apply_patch`, `undo` and the providers' own editors.
///
/// It remembers each file as the model last saw it. If someone else changes the file, the model's next edit is merged
/// with that change or refused. Limits count the net change of all calls.
///
/// ```
/// use hunkit::{MemoryTree, Workspace};
///
/// let mut workspace = Workspace::new(MemoryTree::from_iter([("a.py", "x = 1\n")]), Default::default());
/// let response = br#"{"type": "tool_use", "id": "1", "name": "edit",
///     "input": {"file_path": "a.py", "old_string": "1", "new_string": "2"}}"#;
/// let answers = workspace.handle(response)?;
/// assert_eq!(answers[0]["content"], "M a.py\n     1\tx = 2");
/// assert!(workspace.diff()?.ends_with(b"-x = 1\n+x = 2\n"));
/// # Ok::<(), hunkit::Refusal>(())
/// ```
pub struct Workspace<S> {
    files: S,
    options: Options,
    state: State,
    blobs: Blobs,
    folder: Option<StateFolder>,
}

/// The handling of one response.
struct Turn<'t> {
    shown: Shown,
    is_cancelled: &'t dyn Fn() -> bool,
}

/// Works out a plan for a tree, and brings the state up to date with it.
type Planning<'p> = &'p dyn Fn(&dyn Tree, &mut State, &Blobs, &Options) -> Result<Plan, Refusal>;

impl<S: Store> Workspace<S> {
    /// Most harnesses want [`Options::repair`], which is off by default.
    pub fn new(files: S, options: Options) -> Self {
        let (state, blobs, folder) = Default::default();
        Self {
            files,
            options,
            state,
            blobs,
            folder,
        }
    }

    /// As [`new`](Self::new), with the memory, the originals and the undo kept in a folder that is private to the user,
    /// so that a restart loses none of them.
    pub fn with_state(
        files: S,
        options: Options,
        state: impl AsRef<std::path::Path>,
    ) -> Result<Self, Refusal> {
        let mut workspace = Self::new(files, options);
        let root = workspace.root().map_err(unusable)?;
        let place = std::path::absolute(&state).map_err(unusable)?;
        let real = place
            .ancestors()
            .find_map(|folder| folder.canonicalize().ok());
        if root
            .as_ref()
            .zip(real)
            .is_some_and(|(root, real)| real.starts_with(root))
        {
            return Err(unusable(io::Error::other(
                "it lies inside the root, where the model could change it",
            ))
            .into());
        }
        let (folder, blobs) = StateFolder::open(&place).map_err(unusable)?;
        (workspace.folder, workspace.blobs) = (Some(folder), blobs);
        let root = root.map(|root| Name::from(root.as_os_str().as_encoded_bytes()));
        workspace.in_turn(&|| false, |this, _| {
            if this.state.root.is_some() && this.state.root != root {
                return Err(unusable(io::Error::other("it belongs to another root")).into());
            }
            this.state.root = root;
            Ok(())
        })?;
        Ok(workspace)
    }

    /// Opens a folder again, since another may have taken its name, and returns its path.
    fn root(&mut self) -> io::Result<Option<std::path::PathBuf>> {
        #[cfg(not(target_family = "wasm"))]
        if let Some(tree) = self.files.as_folder() {
            *tree = crate::tree::DiskTree::open(&tree.root)?;
            return tree.root.canonicalize().map(Some);
        }
        Ok(None)
    }

    /// The files.
    pub fn files(&self) -> &S {
        &self.files
    }

    /// The files, to change them as someone other than the model.
    pub fn files_mut(&mut self) -> &mut S {
        &mut self.files
    }

    /// The entries for a request's `tools`.
    pub fn tools(&self, provider: Provider) -> Vec<Value> {
        TOOLS.iter().map(|tool| tool.definition(provider)).collect()
    }

    /// Runs each of its own calls that has no answer yet, in a response or a conversation, and returns one answer for
    /// each, in the provider's shape. A call that is refused gets an answer too. It fails only if the JSON, the root or the
    /// saved state cannot be read.
    pub fn handle(&mut self, response: &[u8]) -> Result<Vec<Value>, Refusal> {
        self.handle_unless(response, &|| false)
    }

    /// A call that is cancelled before it begins to write does not write.
    pub(crate) fn handle_unless(
        &mut self,
        response: &[u8],
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Vec<Value>, Refusal> {
        self.options.admit(Job::Serve, None, true)?;
        let calls = reply::open_calls(response, &self.options.reading())?;
        self.in_turn(is_cancelled, |this, turn| {
            Ok(calls
                .into_iter()
                .filter_map(|call| this.answer(call, turn))
                .collect())
        })
    }

    /// Runs `work` on the latest state, and then saves that with what the model has been shown.
    fn in_turn<T>(
        &mut self,
        is_cancelled: &dyn Fn() -> bool,
        work: impl FnOnce(&mut Self, &mut Turn<'_>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        self.root().map_err(|error| {
            Refusal::of(Diagnostic::new(
                Code::IoError,
                format!("cannot open the root: {error}"),
            ))
        })?;
        let mut saved = self.saved_state()?;
        if let Some((state, _lock)) = &mut saved {
            self.state = std::mem::take(state);
        }
        let mut turn = Turn {
            shown: Shown::new(),
            is_cancelled,
        };
        let result = work(self, &mut turn);
        // Each write has been announced in the state's folder. So a failure here loses only views, which is safe.
        let _ = self.end_turn(if is_cancelled() {
            Shown::new()
        } else {
            turn.shown
        });
        result
    }

    /// Another process may have moved the state on. It is kept out for as long as the lock is held.
    fn saved_state(&self) -> Step<Option<(State, std::fs::File)>> {
        let load = |folder: &StateFolder| {
            folder
                .lock()
                .and_then(|lock| Ok((folder.load(&self.files)?, lock)))
        };
        self.folder.as_ref().map(load).transpose().map_err(unusable)
    }

    fn end_turn(&mut self, shown: Shown) -> io::Result<()> {
        for (path, lines) in shown {
            let known = self
                .state
                .memory
                .get(&path, &self.blobs, self.options.encoding)
                .unwrap_or_default();
            let known =
                lines.map(|lines| known.map_or(lines.clone(), |known| known.updated_by(&lines)));
            self.state.memory.set(&path, known.as_ref(), &self.blobs)?;
        }
        self.folder
            .iter()
            .try_for_each(|folder| folder.save(&self.state))?;
        self.blobs.keep_only(self.state.blobs())
    }

    fn answer(&mut self, mut call: ToolCall, turn: &mut Turn<'_>) -> Option<Value> {
        let mut names = TOOLS
            .iter()
            .map(|tool| tool.name)
            .chain(BUILT_IN_EDITORS.iter().copied())
            .chain(self.options.edit_tools.iter().map(String::as_str));
        let is_own = names.any(|name| name == call.name)
            || call.sender.as_ref().is_some_and(answers::is_patch_call);
        let sender = call.sender.take().filter(|_| is_own)?;
        let (text, is_ok) = self.run(call, turn).map_or_else(
            |refusal| (format!("{refusal}\nThis call changed nothing."), false),
            |text| (text, true),
        );
        Some(answers::item(
            &sender,
            view::cut_to_size(text).trim_end_matches('\n'),
            is_ok,
        ))
    }

    fn run(&mut self, call: ToolCall, turn: &mut Turn<'_>) -> Result<String, Refusal> {
        let command = call
            .arguments
            .text(&["command"])
            .filter(|_| BUILT_IN_EDITORS.contains(&&*call.name));
        let plan = match command.unwrap_or(call.name.as_bytes()) {
            b"view" => {
                return Ok(view::view(
                    &call.arguments,
                    &self.files,
                    &self.options.settings(),
                    &mut turn.shown,
                )?);
            }
            b"undo" | b"undo_edit" => self.take_back(
                call.arguments.text(PATH).filter(|path| !path.is_empty()),
                turn,
            )?,
            _ => self.apply_patch(&reply::read_call(call, &self.options.reading()), turn)?,
        };
        let is_worth_telling = |problem: &&Diagnostic| {
            problem.severity == Severity::Warning || problem.code == Code::Merged
        };
        let remarks: String = plan
            .report
            .diagnostics
            .iter()
            .filter(is_worth_telling)
            .map(|problem| format!("{problem}\n"))
            .collect();
        let mut text = String::new();
        for change in plan.changes() {
            text += &change.listing();
            let room = view::MOST_BYTES_OF_LINES.saturating_sub(text.len() + remarks.len());
            text += &view::changed(change, self.options.encoding, room, &mut turn.shown);
        }
        text += &remarks;
        Ok(if text.is_empty() {
            "No file changed.".into()
        } else {
            text
        })
    }

    /// Applies the patch in a reply as one of the model's changes, for a model that edits in its text.
    pub fn apply(&mut self, reply: &[u8]) -> Result<Plan, Refusal> {
        self.options.admit(Job::Serve, None, true)?;
        let patch = crate::api::parse(reply, &self.options);
        self.in_turn(&|| false, |this, turn| this.apply_patch(&patch, turn))
    }

    fn apply_patch(&mut self, patch: &Patch<'_>, turn: &mut Turn<'_>) -> Result<Plan, Refusal> {
        self.change(turn, &|tree, state, blobs, options| {
            // The ledger does the counting, since a call may take back more than the limit.
            let policy = Policy::without_counts(&options.policy);
            let base = Remembered(&state.memory, blobs);
            let mut settings = pipeline::Settings {
                checks_syntax: true,
                policy: &policy,
                ..options.settings()
            };
            settings.planning.base = Some(&base);
            let mut plan = pipeline::plan(patch, tree, &settings)?;
            // A folder that stays needs no undo.
            plan.outcome.prunes_folders = false;
            remember(&plan, tree, state, blobs, options)
                .map_err(|problem| plan.refusal(*problem))?;
            Ok(plan)
        })
    }

    /// The state moves on only if the files do, so a refusal forgets nothing.
    fn change(&mut self, turn: &mut Turn<'_>, planning: Planning<'_>) -> Result<Plan, Refusal> {
        let next = Cell::new(None);
        let plan = self.files.change(&|tree| {
            let mut state = self.state.clone();
            let plan = planning(tree, &mut state, &self.blobs, &self.options)?;
            if (turn.is_cancelled)() {
                return Err(plan.refusal(Diagnostic::new(Code::IoError, "the call was cancelled")));
            }
            if let Some(folder) = &self.folder {
                let left = |each: &Replacement| {
                    (
                        Name(each.path.clone()),
                        each.after.as_ref().map(|file| Blob::of(file.content())),
                    )
                };
                state.written = plan.outcome.replacements.iter().map(left).collect();
                folder
                    .save(&self.state)
                    .and_then(|()| folder.announce(&state))
                    .map_err(unusable)?;
            }
            next.set(Some(state));
            Ok(plan)
        })?;
        self.state = next.take().unwrap_or_else(|| self.state.clone());
        // What an earlier answer of this turn shows, the model will read with its own change in mind.
        for FileChange {
            from,
            to,
            before,
            after,
        } in FileChange::all_of(&plan)
        {
            if let (Some(Some(lines)), Some(before), Some(after)) =
                (turn.shown.remove(&*from), before, after)
            {
                turn.shown.insert(
                    to.to_vec(),
                    Some(
                        lines
                            .after_other_change(before.content())
                            .after_own_change(after.content()),
                    ),
                );
            }
        }
        Ok(plan)
    }

    /// Takes back the last change, and keeps what someone else has changed since. Called again, it takes back the one
    /// before, as far as 1,000 calls or 64 MiB of files reach.
    pub fn undo(&mut self) -> Result<Plan, Refusal> {
        self.in_turn(&|| false, |this, turn| this.take_back(None, turn))
    }

    /// As [`undo`](Self::undo), for the last change of one file.
    pub fn undo_file(&mut self, path: impl AsRef<[u8]>) -> Result<Plan, Refusal> {
        self.in_turn(&|| false, |this, turn| {
            this.take_back(Some(path.as_ref()), turn)
        })
    }

    fn take_back(&mut self, path: Option<&[u8]>, turn: &mut Turn<'_>) -> Result<Plan, Refusal> {
        let made_folders = Cell::new(Vec::new());
        let plan = self.change(turn, &|tree, state, blobs, options| {
            let bounds = options.settings().bounds(Some(tree))?;
            let planning = plan::Settings {
                gate: bounds.gate(),
                ..options.planning()
            };
            let saved = match path
                .map(|path| Resolver::new(Some(tree), planning.virtual_root).spellings(path))
            {
                Some([written, resolved]) => state
                    .history
                    .pop(Some(&written))
                    .or_else(|_| state.history.pop(Some(&resolved)))?,
                None => state.history.pop(None)?,
            };
            let mut inverses = Vec::new();
            for made in &saved {
                let made = made.restored(blobs)?;
                let inverse =
                    history::inverse(&made, Guarded::new(tree, &planning), options.encoding)?;
                forget_change(&made, state, blobs, options)
                    .and_then(|()| state.ledger.record(&inverse, blobs, options.encoding))
                    .map_err(unusable)?;
                inverses.push(inverse);
            }
            made_folders.set(
                saved
                    .into_iter()
                    .flat_map(|change| change.made_folders)
                    .collect(),
            );
            Ok(history::plan_of(&inverses))
        })?;
        #[cfg(not(target_family = "wasm"))]
        if let Some(tree) = self.files.as_folder() {
            for folder in made_folders.take().iter().rev() {
                // One that someone has put a file in stays.
                let _ = tree.dir.remove_dir(crate::tree::disk::os_path(&folder.0));
            }
        }
        Ok(plan)
    }

    /// The git diff of every file that the model has changed, from before its first change to now. A file that may no
    /// longer be read is left out.
    pub fn diff(&self) -> Result<Vec<u8>, Refusal> {
        let saved = self.saved_state()?;
        let originals = &saved
            .as_ref()
            .map_or(&self.state, |(state, _lock)| state)
            .originals;
        if let Some(problem) = self
            .files
            .unfinished_write(&mut originals.keys().map(|path| &path.0[..]))
        {
            return Err(Refusal::of(problem));
        }
        let bounds = self.options.settings().bounds(Some(&self.files))?;
        let planning = plan::Settings {
            gate: bounds.gate(),
            ..self.options.planning()
        };
        let (files, mut changes) = (Guarded::new(&self.files, &planning), Vec::new());
        for (Name(path), before) in originals
            .iter()
            .filter(|(path, _)| files.admit(&path.0).is_ok())
        {
            let before = self.blobs.restore(before.as_ref()).map_err(unusable)?;
            changes.extend(Change::of_one_path(Replacement {
                path: path.clone(),
                before,
                after: files.file(path)?,
            }));
        }
        Ok(convert::to_unified(&changes, self.options.context, false).text)
    }
}
