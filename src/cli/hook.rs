//! `hunkit hook`. Every agent blocks a call when its hook exits with 2, and lets it through at any other code.

use super::Exit;
use super::flags::{Limiting, Reading};
use super::io::{self, Trouble};
use crate::agent::hook;
use crate::{Code, Options};
use serde_json::json;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The root folder [default: the agent's project folder, or else the repository around its working folder]
    #[arg(short = 'C', value_name = "DIR")]
    root: Option<PathBuf>,
    /// Print the settings that make this agent run the hook, with the other flags given here
    #[arg(long, value_name = "AGENT", value_parser = AGENTS.map(|agent| agent.name))]
    print_config: Option<String>,
    #[command(flatten)]
    limiting: Limiting,
    #[command(flatten)]
    reading: Reading,
}

struct Agent {
    name: &'static str,
    settings: &'static str,
    event: &'static str,
    tools: &'static str,
}

#[rustfmt::skip]
const AGENTS: [Agent; 3] = [
    Agent { name: "claude", settings: ".claude/settings.json", event: "PreToolUse", tools: "Edit|MultiEdit|Write|NotebookEdit|Bash" },
    Agent { name: "codex", settings: ".codex/hooks.json", event: "PreToolUse", tools: "apply_patch|Bash" },
    Agent { name: "gemini", settings: ".gemini/settings.json", event: "BeforeTool", tools: "replace|write_file|run_shell_command" },
];

#[derive(serde::Deserialize)]
struct Payload {
    cwd: Option<PathBuf>,
    #[serde(rename = "tool_name")]
    _tool_name: String,
}

pub(super) fn run(args: &Args, arguments: &[OsString]) -> Exit {
    let mut options = Options {
        overwrite: true,
        ..args.limiting.options(&args.reading)?
    };
    if let Some(agent) = AGENTS
        .iter()
        .find(|agent| Some(agent.name) == args.print_config.as_deref())
    {
        return print_config(agent, arguments);
    }
    // Only an error blocks, so parsing the result would be for nothing.
    if !options.strict && !options.raise.contains(&Code::BrokenSyntax) {
        options.ignore.push(Code::BrokenSyntax);
    }
    let payload = io::read_patch(None, &options)?;
    let Payload { cwd, .. } = serde_json::from_slice(crate::text::without_bom(&payload))
        .map_err(Trouble::about("the input is not a hook's payload"))?;
    let cwd = std::path::absolute(cwd.unwrap_or(".".into()))
        .map_err(Trouble::about("cannot find the working folder"))?;
    // Codex names no project, and may be working in a folder below it.
    let repository = || {
        cwd.ancestors()
            .find(|folder| folder.join(".git").exists())
            .unwrap_or(&cwd)
            .into()
    };
    let tree = io::open_root(
        &args
            .root
            .clone()
            .or_else(io::project_folder)
            .unwrap_or_else(repository),
    )?;
    let report = hook::judge(&payload, &tree, &options.settings())
        .map_err(|problem| Trouble(problem.message))?;
    if report.ok {
        return Ok(0);
    }
    io::eprint(&format!("hunkit blocked this call.\n{report}\n"));
    Ok(2)
}

fn print_config(agent: &Agent, arguments: &[OsString]) -> Exit {
    let (mut words, mut given) = (
        vec!["hunkit".to_owned()],
        arguments[1..]
            .iter()
            .map(|word| word.to_string_lossy().into_owned()),
    );
    while let Some(word) = given.next() {
        match &*word {
            "--print-config" => _ = given.next(),
            _ if word.starts_with("--print-config=") => {}
            // The agent runs the hook from whichever folder it is in.
            "-C" | "--policy" => words.extend(
                [word].into_iter().chain(
                    given
                        .next()
                        .and_then(|path| std::path::absolute(path).ok())
                        .map(|path| path.display().to_string()),
                ),
            ),
            _ => words.push(word),
        }
    }
    let command = shlex::try_join(words.iter().map(String::as_str))
        .map_err(Trouble::about("cannot write the command"))?;
    let settings = json!({"hooks": {agent.event: [{"matcher": agent.tools, "hooks": [{"type": "command", "command": command}]}]}});
    io::eprint(&format!("Put this in {}:\n", agent.settings));
    io::print(format!("{settings:#}\n").as_bytes()).map(|()| 0)
}
