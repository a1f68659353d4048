//! `hunkit hook`: each agent's events, and the answers that it understands.

mod settings;

use super::Exit;
use super::flags::{Limiting, Reading};
use super::io::{self, Trouble};
use crate::agent::hook::{self, Session};
use crate::{Code, Options};
use serde_json::{Value, json};
use settings::{AGENTS, Agent};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Action {
    /// Put the hook in the project's settings for an agent, with the limits given here
    Install,
    /// Take it out again
    Uninstall,
    /// Say whether the project's hooks would run, and exit with 1 if not
    Doctor,
}

#[derive(clap::Args)]
pub(super) struct Args {
    /// With none, judge the event on standard input
    #[arg(requires_ifs = [("install", "of_agent"), ("uninstall", "of_agent")])]
    action: Option<Action>,
    /// The agent whose settings are meant
    #[arg(value_name = "AGENT", value_parser = AGENTS.map(|agent| agent.name))]
    of_agent: Option<String>,
    /// The root folder [default: the agent's project folder, or else the repository around its working folder]
    #[arg(short = 'C', value_name = "DIR")]
    root: Option<PathBuf>,
    /// Follow this agent's whole session, and answer it in JSON. `install` adds this flag
    #[arg(long, value_name = "AGENT", value_parser = AGENTS.map(|agent| agent.name), conflicts_with_all = ["action", "print_config"])]
    agent: Option<String>,
    /// Print the settings that `install` would add
    #[arg(long, value_name = "AGENT", value_parser = AGENTS.map(|agent| agent.name), conflicts_with = "action")]
    print_config: Option<String>,
    #[command(flatten)]
    limiting: Limiting,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Payload {
    hook_event_name: String,
    session_id: String,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    tool_input: Value,
    stop_hook_active: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Event {
    Prompt,
    BeforeCall,
    AfterCall,
    Stop,
}

impl Payload {
    fn event(&self) -> Event {
        match &*self.hook_event_name {
            "UserPromptSubmit" | "BeforeAgent" => Event::Prompt,
            "PostToolUse" | "PostToolUseFailure" | "AfterTool" => Event::AfterCall,
            "Stop" | "SubagentStop" | "AfterAgent" => Event::Stop,
            _ => Event::BeforeCall,
        }
    }

    /// Gemini's calls have no id.
    fn call(&self) -> String {
        let of_input = || {
            format!(
                "{:x}",
                xxhash_rust::xxh3::xxh3_64(self.tool_input.to_string().as_bytes())
            )
        };
        self.tool_use_id.clone().unwrap_or_else(of_input)
    }
}

fn agent_named(name: &Option<String>) -> Option<&'static Agent> {
    AGENTS
        .iter()
        .find(|agent| Some(agent.name) == name.as_deref())
}

impl Args {
    fn options(&self) -> Result<Options, Trouble> {
        Ok(Options {
            overwrite: true,
            ..self.limiting.options(&self.reading)?
        })
    }

    fn root_of(&self, payload: &Payload) -> Result<PathBuf, Trouble> {
        let cwd = payload
            .cwd
            .clone()
            .filter(|cwd| !cwd.as_os_str().is_empty())
            .or_else(io::project_folder);
        let cwd = std::path::absolute(cwd.unwrap_or(".".into()))
            .map_err(Trouble::about("cannot find the working folder"))?;
        // Codex names no project, and may be working in a folder below it.
        let repository = || {
            cwd.ancestors()
                .find(|folder| folder.join(".git").exists())
                .unwrap_or(&cwd)
                .into()
        };
        let project = self
            .root
            .clone()
            .or_else(io::project_folder)
            .unwrap_or_else(repository);
        let place = cwd.join(payload.tool_input["file_path"].as_str().unwrap_or_default());
        Ok(linked_work_tree(&project, &place).unwrap_or(project))
    }
}

/// Another work tree of the project's repository, if `place` is in one.
fn linked_work_tree(project: &Path, place: &Path) -> Option<PathBuf> {
    let top = place
        .ancestors()
        .find(|folder| folder.join(".git").exists())?;
    let link = std::fs::read_to_string(top.join(".git")).ok()?;
    let git_folder = top
        .join(link.strip_prefix("gitdir: ")?.trim_end())
        .canonicalize()
        .ok()?;
    git_folder
        .starts_with(project.join(".git/worktrees").canonicalize().ok()?)
        .then(|| top.canonicalize().ok())?
}

/// Whether the words of an installed command, from `hook` on, can be used.
fn check_flags(words: &[String]) -> Result<(), Trouble> {
    let matches =
        <Args as clap::Args>::augment_args(clap::Command::new("hook")).try_get_matches_from(words);
    let args =
        matches.and_then(|matches| <Args as clap::FromArgMatches>::from_arg_matches(&matches));
    args.map_err(|error| Trouble(error.kind().to_string()))?
        .options()
        .map(drop)
}

pub(super) fn run(args: &Args, arguments: &[OsString]) -> Exit {
    if let Some(agent) = agent_named(&args.print_config) {
        let groups = agent
            .groups(&command(args, agent, arguments)?)
            .map(|(event, group)| (event.into(), json!([group])))
            .collect();
        io::eprint(&format!("Put this in {}:\n", agent.settings));
        return io::print(format!("{:#}\n", json!({"hooks": Value::Object(groups)})).as_bytes())
            .map(|()| 0);
    }
    if let Some(action) = args.action {
        let root = io::open_root(&args.root_of(&Payload::default())?)?.root;
        return match (action, agent_named(&args.of_agent)) {
            (Action::Install, Some(agent)) => {
                agent.set(&root, Some(&command(args, agent, arguments)?))
            }
            (Action::Uninstall, Some(agent)) => agent.set(&root, None),
            (_, agent) => settings::doctor(&root, agent),
        };
    }
    let json = io::read_patch(None, &args.options().unwrap_or_default())?;
    let payload: Payload = serde_json::from_slice(crate::text::without_bom(&json))
        .map_err(Trouble::about("the input is not a hook's payload"))?;
    let Some(agent) = agent_named(&args.agent) else {
        // Every agent blocks a call when its hook exits with 2.
        let reason = before_call(args, &payload, &json)?.err();
        return Ok(reason.map_or(0, |reason| {
            io::eprint(&reason);
            2
        }));
    };
    let event = &payload.hook_event_name;
    let failure = |Trouble(why)| {
        format!("hunkit's hook failed, so changes may go unchecked: {why}. Tell the user.")
    };
    let answer = match payload.event() {
        Event::BeforeCall => {
            match before_call(args, &payload, &json).unwrap_or_else(|Trouble(why)| {
                Err(format!(
                    "hunkit cannot judge this call: {why}. Stop, and tell the user."
                ))
            }) {
                Ok(trouble) => trouble.map(|trouble| json!({"systemMessage": failure(trouble)})),
                Err(reason) if agent.name == "gemini" => {
                    Some(json!({"decision": "deny", "reason": reason}))
                }
                Err(reason) => Some(
                    json!({"hookSpecificOutput": {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason}}),
                ),
            }
        }
        Event::AfterCall => {
            let told = after_call(args, &payload).unwrap_or_else(|trouble| Some(failure(trouble)));
            told.map(|text| json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}))
        }
        // A failure never blocks the stop, since the agent could do nothing but stop again.
        Event::Prompt | Event::Stop => between_turns(args, &payload)
            .unwrap_or_else(|trouble| Some(json!({"systemMessage": failure(trouble)}))),
    };
    answer
        .map_or(Ok(()), |answer| io::print(format!("{answer}\n").as_bytes()))
        .map(|()| 0)
}

fn cannot_watch(error: std::io::Error) -> Trouble {
    Trouble::about("cannot follow the session")(error)
}

/// The inner error is the reason to block the call. One that may run can still have trouble being watched.
fn before_call(
    args: &Args,
    payload: &Payload,
    json: &[u8],
) -> Result<Result<Option<Trouble>, String>, Trouble> {
    let tool = payload.tool_name.as_deref().ok_or(Trouble(
        "the input is not a hook's payload: it has no `tool_name`".into(),
    ))?;
    let (mut options, tree) = (args.options()?, io::open_root(&args.root_of(payload)?)?);
    // Only an error blocks, so parsing the result would be for nothing.
    if !options.strict && !options.raise.contains(&Code::BrokenSyntax) {
        options.ignore.push(Code::BrokenSyntax);
    }
    let settings = options.settings();
    let mut report =
        hook::judge(json, &tree, &settings).map_err(|problem| Trouble(problem.message))?;
    let is_patch_in_shell =
        tool == "Bash" && !report.files.is_empty() && report.format == Some(crate::Format::V4a);
    let watched = args.agent.as_ref().map(|_| {
        let mut session = Session::open(&payload.session_id, &tree, &settings)?;
        session.excuse(&mut report);
        if report.ok {
            session.begin_call(payload.call(), is_patch_in_shell)
        } else {
            Ok(())
        }
    });
    Ok(if report.ok {
        Ok(watched.and_then(Result::err).map(cannot_watch))
    } else {
        Err(format!("hunkit blocked this call.\n{report}\n"))
    })
}

fn after_call(args: &Args, payload: &Payload) -> Result<Option<String>, Trouble> {
    let mut told = String::new();
    // The call may have left the work tree in which it began.
    in_each_tree(args, payload, |session| {
        session
            .end_call(&payload.call())
            .map(|message| told += &message)
    })?;
    Ok((!told.is_empty())
        .then(|| format!("hunkit looked at what this call changed. Nothing was reverted.\n{told}")))
}

fn in_each_tree(
    args: &Args,
    payload: &Payload,
    mut work: impl FnMut(&mut Session<'_>) -> std::io::Result<()>,
) -> Result<(), Trouble> {
    let options = args.options()?;
    for root in hook::roots_of(&payload.session_id)
        .map_err(cannot_watch)?
        .iter()
        .filter(|root| root.exists())
    {
        let (tree, settings) = (io::open_root(root)?, options.settings());
        Session::open(&payload.session_id, &tree, &settings)
            .and_then(|mut session| work(&mut session))
            .map_err(cannot_watch)?;
    }
    Ok(())
}

fn between_turns(args: &Args, payload: &Payload) -> Result<Option<Value>, Trouble> {
    if payload.event() == Event::Prompt {
        return in_each_tree(args, payload, |session| session.begin_turn()).map(|()| None);
    }
    let (mut standing, mut is_new) = (String::new(), false);
    in_each_tree(args, payload, |session| {
        let (message, is_first_time) = session.stop()?;
        is_new |= is_first_time && !message.is_empty();
        standing += &message;
        Ok(())
    })?;
    // What cannot be removed now is tried again at the next stop.
    let _ = hook::forget_old_sessions();
    let for_user = format!("hunkit: the agent has left changes that break your rules.\n{standing}");
    Ok(match is_new && !payload.stop_hook_active {
        true => Some(
            json!({"decision": "block", "reason": format!("hunkit: mend these before you stop, or tell the user why not.\n{standing}")}),
        ),
        false => (!standing.is_empty()).then(|| json!({"systemMessage": for_user})),
    })
}

/// The command that the agent is to run: the flags that were given, for that agent.
fn command(args: &Args, agent: &Agent, arguments: &[OsString]) -> Result<String, Trouble> {
    args.options()?;
    let mut words: Vec<String> = ["hunkit", "hook", "--agent", agent.name]
        .map(String::from)
        .into();
    let mut given = arguments
        .iter()
        .skip_while(|word| *word != "hook")
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned());
    let mut positional = args
        .action
        .map(|_| vec![agent.name, "install"])
        .unwrap_or_default();
    let flags = <Args as clap::Args>::augment_args(clap::Command::new("hook"));
    let takes_value = |word: &str| {
        flags.get_arguments().any(|flag| {
            flag.get_long()
                .is_some_and(|long| word.strip_prefix("--") == Some(long))
                && flag.get_action().takes_values()
        })
    };
    while let Some(word) = given.next() {
        let (flag, value) = match word.split_once('=').filter(|_| word.starts_with("--")) {
            Some((flag, value)) => (flag, Some(value.to_owned())),
            None if word == "-C" || takes_value(&word) => (&*word, given.next()),
            None => (&*word, None),
        };
        match flag {
            "--print-config" => {}
            // Settings that lie in the project need not name it, and so can be shared.
            "-C" if args.action.is_some() => {}
            // The agent runs the hook from whichever folder it is in.
            "-C" | "--policy" => words.extend([
                flag.into(),
                std::path::absolute(value.unwrap_or_default())
                    .map_err(Trouble::about("cannot find the path"))?
                    .display()
                    .to_string(),
            ]),
            _ if positional.pop_if(|next| *next == flag).is_some() => {}
            _ if word.contains('=') => words.push(word),
            _ => words.extend([word].into_iter().chain(value)),
        }
    }
    shlex::try_join(words.iter().map(String::as_str))
        .map_err(Trouble::about("cannot write the command"))
}
