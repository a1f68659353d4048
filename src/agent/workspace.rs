//! Files, options and a memory: all that a harness needs to serve a model's file tools.

use super::memory::{MOST_BYTES, Memory, Seen};
use super::tools::{Provider, TOOLS};
use super::view;
use crate::api::{Job, Options, Store};
use crate::convert;
use crate::patch::Patch;
use crate::pipeline;
use crate::plan::{self, Change, Guarded, Plan};
use crate::reply::call::ToolCall;
use crate::reply::{self, answers};
use crate::report::{Code, Diagnostic, Refusal, Severity};
use crate::text::path::SharedPath;
use crate::text::plural;
use crate::tree::{File, MemoryTree, Replacement};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// The providers' own editors. OpenAI's is named `apply_patch`.
const BUILT_IN_EDITORS: &[&str] = &["str_replace_based_edit_tool", "str_replace_editor"];

/// How much has been changed.
#[derive(Clone, Default)]
struct Spent {
    paths: BTreeSet<SharedPath>,
    lines: usize,
}

/// One change, with what it takes to go back.
struct Step {
    plan: Plan,
    seen_before: Vec<(SharedPath, Option<Seen>)>,
    /// What it added to the total.
    spent: Spent,
    bytes: usize,
}

/// Serves a model's file tools on some files: `view`, `edit`, `write`, `apply_patch`, `undo` and the providers' own editors.
///
/// It remembers each file as the model last saw it, up to 64 MiB in all. If someone else changes the file, the
/// model's next edit is merged with that change or refused. Limits count all calls together.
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
    memory: Memory,
    spent: Spent,
    /// The latest changes, as many as fit in the budget.
    steps: VecDeque<Step>,
    /// Each file that was changed, as it was before the first change.
    originals: BTreeMap<SharedPath, Option<File>>,
}

impl<S: Store> Workspace<S> {
    /// Most harnesses want [`Options::repair`], which is off by default.
    pub fn new(files: S, options: Options) -> Self {
        let (memory, spent, steps, originals) = Default::default();
        Self {
            files,
            options,
            memory,
            spent,
            steps,
            originals,
        }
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
    /// each, in the provider's shape. A call that is refused gets an answer too. It fails only for JSON that cannot be read.
    pub fn handle(&mut self, response: &[u8]) -> Result<Vec<Value>, Refusal> {
        self.options.admit(Job::Serve, None, true)?;
        let calls = reply::open_calls(response, &self.options.reading())?;
        let mut answers = Vec::new();
        for mut call in calls {
            let mut names = TOOLS
                .iter()
                .map(|tool| tool.name)
                .chain(BUILT_IN_EDITORS.iter().copied())
                .chain(self.options.edit_tools.iter().map(String::as_str));
            let is_own = names.any(|name| name == call.name)
                || call.sender.as_ref().is_some_and(answers::is_patch_call);
            if let Some(sender) = call.sender.take().filter(|_| is_own) {
                let (text, is_ok) = self.run(call).map_or_else(
                    |refusal| (format!("{refusal}\nThis call changed nothing."), false),
                    |text| (text, true),
                );
                answers.push(answers::item(&sender, text.trim_end(), is_ok));
            }
        }
        Ok(answers)
    }

    fn run(&mut self, call: ToolCall) -> Result<String, Refusal> {
        let command = call
            .arguments
            .text(&["command"])
            .filter(|_| BUILT_IN_EDITORS.contains(&&*call.name));
        let plan = match command.unwrap_or(call.name.as_bytes()) {
            b"view" => {
                return view::view(
                    &call.arguments,
                    &self.files,
                    &self.options.settings(),
                    &mut self.memory,
                )
                .map_err(Refusal::from);
            }
            b"undo" | b"undo_edit" => self.undo()?,
            _ => self.apply_patch(&reply::read_call(call, &self.options.reading()))?,
        };
        let of_file =
            |change: &Change| change.listing() + &view::changed(change, self.options.encoding);
        let is_worth_telling = |problem: &&Diagnostic| {
            problem.severity == Severity::Warning || problem.code == Code::Merged
        };
        let remarks = plan
            .report
            .diagnostics
            .iter()
            .filter(is_worth_telling)
            .map(|problem| format!("{problem}\n"));
        let text: String = plan.changes().iter().map(of_file).chain(remarks).collect();
        Ok(if text.is_empty() {
            "No file changed.".into()
        } else {
            text
        })
    }

    /// Applies the patch in a reply as one of the model's changes, for a model that edits in its text.
    pub fn apply(&mut self, reply: &[u8]) -> Result<Plan, Refusal> {
        self.options.admit(Job::Serve, None, true)?;
        self.apply_patch(&crate::api::parse(reply, &self.options))
    }

    fn apply_patch(&mut self, patch: &Patch<'_>) -> Result<Plan, Refusal> {
        let mut settings = pipeline::Settings {
            checks_syntax: true,
            ..self.options.settings()
        };
        settings.planning.base = Some(&self.memory);
        let planned = self.files.change(&|tree| {
            let plan = pipeline::plan(patch, tree, &settings)?;
            let objection =
                unseen(&plan, &self.memory).or_else(|| self.spent.objection(&plan, &self.options));
            objection.map_or(Ok(plan.clone()), |problem| Err(plan.refusal(problem)))
        });
        let plan = planned.inspect_err(|refusal| self.forget_conflicts(refusal))?;
        self.remember(&plan);
        Ok(plan)
    }

    /// The model has been told that its version of these files is out of date. It must view one again to overwrite it.
    fn forget_conflicts(&mut self, refusal: &Refusal) {
        let mut resolver =
            crate::plan::Resolver::new(Some(&self.files), self.options.virtual_root.as_deref());
        for problem in refusal
            .report()
            .diagnostics
            .iter()
            .filter(|problem| problem.code == Code::MergeConflict)
        {
            self.memory.set(
                &resolver.spellings(problem.path.as_deref().unwrap_or_default().as_bytes())[1],
                None,
            );
        }
    }

    fn remember(&mut self, plan: &Plan) {
        let (replacements, intents) = (&plan.outcome.replacements, &plan.outcome.intents);
        let paths = replacements
            .iter()
            .map(|each| &each.path)
            .chain(intents.iter().map(|each| &each.path));
        let seen_before: Vec<_> = paths
            .map(|path| (path.clone(), self.memory.get(path).cloned()))
            .collect();
        let is_whole = |intent: &crate::plan::Intent| {
            intent.is_overwrite || (intent.follows_base && self.memory.knows_all_of(&intent.origin))
        };
        let seen: Vec<_> = intents
            .iter()
            .map(|intent| (&intent.path, Seen::new(&intent.content, is_whole(intent))))
            .collect();
        for Replacement { path, before, .. } in replacements {
            self.originals
                .entry(path.clone())
                .or_insert_with(|| before.clone());
            self.memory.set(path, None);
        }
        seen.into_iter()
            .for_each(|(path, seen)| self.memory.set(path, Some(seen)));
        if replacements.is_empty() {
            return;
        }
        let spent = self.spent.added_by(plan);
        self.spent.paths.extend(spent.paths.iter().cloned());
        self.spent.lines += spent.lines;
        let files = replacements
            .iter()
            .flat_map(|each| each.before.iter().chain(&each.after))
            .map(|file| file.content.len());
        let bytes = files
            .chain(seen_before.iter().flat_map(|(_, seen)| seen).map(Seen::len))
            .sum();
        self.steps.push_back(Step {
            plan: plan.clone(),
            seen_before,
            spent,
            bytes,
        });
        let mut held: usize = self.steps.iter().map(|step| step.bytes).sum();
        while held > MOST_BYTES && self.steps.len() > 1 {
            held -= self.steps.pop_front().map_or(0, |step| step.bytes);
        }
    }

    /// Takes back the last change, and keeps what someone else has changed since. Called again, it takes back the one
    /// before, as far as 64 MiB of files reach.
    pub fn undo(&mut self) -> Result<Plan, Refusal> {
        let nothing = || {
            Refusal::of(
                Diagnostic::new(Code::NoPatch, "there is no change to undo")
                    .help("edit the file instead"),
            )
        };
        let step = self.steps.back().ok_or_else(nothing)?;
        let after: MemoryTree = step
            .plan
            .outcome
            .replacements
            .iter()
            .filter_map(|each| Some((&each.path[..], each.after.as_ref()?.content())))
            .collect();
        let (options, diff) = (
            Options {
                limits: self.options.limits,
                policy: self.options.policy.on_reading(),
                ..Options::default()
            },
            step.plan.undo(),
        );
        let mut settings = options.settings();
        settings.planning.base = Some(&after);
        let plan = self
            .files
            .change(&|tree| pipeline::plan(&crate::api::parse(&diff, &options), tree, &settings))?;
        if let Some(Step {
            seen_before, spent, ..
        }) = self.steps.pop_back()
        {
            seen_before
                .into_iter()
                .for_each(|(path, seen)| self.memory.set(&path, seen));
            self.spent.paths.retain(|path| !spent.paths.contains(path));
            self.spent.lines -= spent.lines;
        }
        Ok(plan)
    }

    /// The git diff of every file that the model has changed, from before its first change to now.
    pub fn diff(&self) -> Result<Vec<u8>, Refusal> {
        let mut changes = Vec::new();
        let bounds = self.options.settings().bounds(Some(&self.files))?;
        let planning = plan::Settings {
            gate: bounds.gate(),
            ..self.options.planning()
        };
        for (path, before) in &self.originals {
            let after = Guarded::new(&self.files, &planning).file(path)?;
            changes.extend(Change::of_one_path(Replacement {
                path: path.clone(),
                before: before.clone(),
                after,
            }));
        }
        Ok(convert::to_unified(&changes, self.options.context, false).text)
    }
}

/// An overwrite of content that the model was never shown would lose it unread.
fn unseen(plan: &Plan, memory: &Memory) -> Option<Diagnostic> {
    let had_content = |each: &&Replacement| {
        each.before
            .as_ref()
            .is_some_and(|file| !file.content.is_empty())
    };
    let replaced: BTreeSet<_> = plan
        .outcome
        .replacements
        .iter()
        .filter(had_content)
        .map(|each| &each.path)
        .collect();
    let mut overwrites = plan
        .outcome
        .intents
        .iter()
        .filter(|intent| intent.is_overwrite && replaced.contains(&intent.path));
    let intent =
        overwrites.find(|intent| !(intent.follows_base && memory.knows_all_of(&intent.path)))?;
    Some(
        Diagnostic::new(
            Code::UnseenFile,
            "the file exists, and you have not been shown all that it holds",
        )
        .in_file(&intent.path),
    )
}

impl Spent {
    fn added_by(&self, plan: &Plan) -> Spent {
        let paths = plan
            .changes()
            .iter()
            .map(|change| change.path.clone())
            .filter(|path| !self.paths.contains(path))
            .collect();
        Spent {
            paths,
            lines: plan
                .report
                .files
                .iter()
                .flat_map(|file| [file.added, file.removed])
                .flatten()
                .sum(),
        }
    }

    fn objection(&self, plan: &Plan, options: &Options) -> Option<Diagnostic> {
        let more = self.added_by(plan);
        let counts = [
            (
                Code::MaxFilesChangedExceeded,
                "file",
                self.paths.len() + more.paths.len(),
                options.policy.max_files_changed,
            ),
            (
                Code::MaxLinesChangedExceeded,
                "line",
                self.lines + more.lines,
                options.policy.max_lines_changed,
            ),
        ];
        counts.into_iter().find_map(|(code, noun, count, most)| {
            let why = format!(
                "with the calls before it, this one changes {}; the limit is {}",
                plural(count, noun),
                most.filter(|&most| count > most)?
            );
            Some(Diagnostic::new(code, why).help("make a smaller change, or undo an earlier one"))
        })
    }
}
