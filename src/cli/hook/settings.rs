//! The hook in an agent's settings: putting it there, taking it out, and finding out whether it would run.

use crate::cli::Exit;
use crate::cli::io::{self, Trouble};
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

pub(super) struct Agent {
    pub name: &'static str,
    pub settings: &'static str,
    tools: &'static str,
    call_events: &'static [&'static str],
    turn_events: [&'static str; 2],
    /// The project's other settings, which win.
    local_settings: Option<&'static str>,
    /// A setting, and the value of it that switches all hooks off.
    switch: Option<(&'static str, bool)>,
}

#[rustfmt::skip]
pub(super) const AGENTS: [Agent; 3] = [
    Agent { name: "claude", settings: ".claude/settings.json", tools: "Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell|Monitor|mcp__.*",
        call_events: &["PreToolUse", "PostToolUse", "PostToolUseFailure"], turn_events: ["UserPromptSubmit", "Stop"],
        local_settings: Some(".claude/settings.local.json"), switch: Some(("/disableAllHooks", true)) },
    Agent { name: "codex", settings: ".codex/hooks.json", tools: "apply_patch|Bash|mcp__.*",
        call_events: &["PreToolUse", "PostToolUse"], turn_events: ["UserPromptSubmit", "Stop"], local_settings: None, switch: None },
    Agent { name: "gemini", settings: ".gemini/settings.json", tools: "replace|write_file|run_shell_command|mcp_.*",
        call_events: &["BeforeTool", "AfterTool"], turn_events: ["BeforeAgent", "AfterAgent"],
        local_settings: None, switch: Some(("/hooksConfig/enabled", false)) },
];

const TRUST: &str = "Codex ignores a hook until you trust it, and again whenever its limits change. Start `codex` here, trust the project, and accept the hooks in `/hooks`.";

fn words_of(hook: &Value) -> Option<Vec<String>> {
    let words = shlex::split(hook["command"].as_str()?)?;
    let is_ours = matches!(&words[..], [program, verb, ..] if Path::new(program).file_stem().is_some_and(|name| name == "hunkit") && verb == "hook");
    is_ours.then_some(words)
}

fn our_hooks(groups: &Value) -> impl Iterator<Item = Vec<String>> {
    groups
        .as_array()
        .into_iter()
        .flatten()
        .flat_map(|group| group["hooks"].as_array())
        .flatten()
        .filter_map(words_of)
}

fn as_input(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(as_input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, value)| (key.clone(), as_input(value)))
                .collect(),
        ),
        text => text.as_str().unwrap_or_default().into(),
    }
}

/// The file with its comments and its layout. One that is missing is empty.
fn read(path: &Path) -> Result<CstRootNode, Trouble> {
    let about = format!("cannot read {}, so it is left as it is", path.display());
    let text = match std::fs::read_to_string(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
        text => text.map_err(Trouble::about(&about))?,
    };
    CstRootNode::parse(text.trim_start_matches('\u{feff}'), &Default::default())
        .map_err(Trouble::about(about))
}

fn write(path: &Path, text: &str) -> std::io::Result<()> {
    let path = path.canonicalize().unwrap_or(path.into());
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    let permissions = std::fs::File::options()
        .append(true)
        .create(true)
        .open(&path)?
        .metadata()?
        .permissions();
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())
        .and_then(|()| file.as_file().set_permissions(permissions))?;
    file.persist(&path).map(drop).map_err(|failed| failed.error)
}

/// Takes our hooks out of a group, and the group too if they were all that it had.
fn remove_ours(group: CstNode) {
    let hooks = group
        .as_object()
        .and_then(|group| group.array_value("hooks"))
        .map(|hooks| hooks.elements())
        .unwrap_or_default();
    let (ours, others): (Vec<_>, Vec<_>) = hooks
        .into_iter()
        .partition(|hook| hook.to_serde_value().as_ref().and_then(words_of).is_some());
    if others.is_empty() && !ours.is_empty() {
        group.remove()
    } else {
        ours.into_iter().for_each(CstNode::remove)
    }
}

impl Agent {
    /// Each event, with the group that runs `command` for it.
    pub fn groups(&self, command: &str) -> impl Iterator<Item = (&'static str, Value)> {
        let hooks = json!([{"type": "command", "command": command}]);
        let (of_call, of_turn) = (
            json!({"matcher": self.tools, "hooks": hooks}),
            json!({"hooks": hooks}),
        );
        self.call_events
            .iter()
            .map(move |event| (*event, of_call.clone()))
            .chain(self.turn_events.map(|event| (event, of_turn.clone())))
    }

    /// Makes `command` hunkit's only hook in the project's settings, or with `None` leaves it no hook.
    pub fn set(&self, root: &Path, command: Option<&str>) -> Exit {
        let path = root.join(self.settings);
        let file = read(&path)?;
        let (old_text, old) = (file.to_string(), file.to_serde_value().unwrap_or_default());
        let misshapen = || {
            Trouble(format!(
                "{} does not have the shape of {}'s settings, so it is left as it is",
                path.display(),
                self.name
            ))
        };
        for (event, group) in self.groups(command.unwrap_or_default()) {
            let count = our_hooks(&old["hooks"][event]).count();
            let is_there = count == 1
                && old["hooks"][event]
                    .as_array()
                    .is_some_and(|groups| groups.contains(&group));
            if is_there || (count == 0 && command.is_none()) {
                continue;
            }
            let hooks = file
                .object_value_or_create()
                .and_then(|settings| settings.object_value_or_create("hooks"))
                .ok_or_else(misshapen)?;
            let groups = hooks.array_value_or_create(event).ok_or_else(misshapen)?;
            groups.elements().into_iter().for_each(remove_ours);
            if command.is_some() {
                groups.append(as_input(&group));
            } else if let Some(empty) = hooks.get(event).filter(|_| groups.elements().is_empty()) {
                empty.remove();
            }
        }
        if file.to_string() != old_text {
            write(&path, &file.to_string())
                .map_err(Trouble::about(format!("cannot write {}", path.display())))?;
        }
        let state = if command.is_some() {
            "is in"
        } else {
            "is not in"
        };
        let advice = if command.is_some() && self.name == "codex" {
            format!("{TRUST}\n")
        } else {
            String::new()
        };
        io::print(format!("The hook {state} {}.\n{advice}", self.settings).as_bytes()).map(|()| 0)
    }

    /// Why the hook would not run. `None` if it is not installed.
    fn faults(&self, root: &Path) -> Result<Option<Vec<String>>, Trouble> {
        let value_of =
            |path: PathBuf| read(&path).map(|file| file.to_serde_value().unwrap_or_default());
        let settings = value_of(root.join(self.settings))?;
        let installed: Vec<_> = self
            .groups("")
            .map(|(event, _)| our_hooks(&settings["hooks"][event]).next())
            .collect();
        let Some(words) = installed.iter().flatten().next() else {
            return Ok(None);
        };
        let mut faults = Vec::new();
        if installed.contains(&None) {
            faults.push(format!("it does not see what commands change; run `hunkit hook install {}` with your limits", self.name));
        }
        // The settings may be a stranger's, so the program that they name is looked for, and not run.
        let program = Path::new(&words[0]).with_extension(std::env::consts::EXE_EXTENSION);
        let folders = if program.components().count() > 1 {
            root.into()
        } else {
            std::env::var_os("PATH").unwrap_or_default()
        };
        if !std::env::split_paths(&folders).any(|folder| folder.join(&program).is_file()) {
            faults.push("`hunkit` is not found; add its folder to PATH".into());
        }
        faults.extend(
            super::check_flags(&words[1..])
                .err()
                .map(|Trouble(why)| format!("its flags do not work ({why}); install it again")),
        );
        if let Some((key, off)) = self.switch {
            let local = self.local_settings.map(|local| root.join(local));
            let paths = local
                .into_iter()
                .chain([root.join(self.settings)])
                .chain(std::env::home_dir().map(|home| home.join(self.settings)));
            let mut values = paths.filter_map(|path| {
                Some((value_of(path.clone()).ok()?.pointer(key)?.as_bool()?, path))
            });
            let switched_off = values.next().filter(|(value, _)| *value == off);
            faults.extend(switched_off.map(|(_, path)| {
                format!(
                    "all hooks are off; remove `{}` from {}",
                    key[1..].replace('/', "."),
                    path.display()
                )
            }));
        } else {
            faults.extend(match codex_hooks(root) {
                Ok(hooks) => {
                    let trusted = hooks.iter().filter(|hook| {
                        words_of(hook).is_some()
                            && matches!(hook["trustStatus"].as_str(), Some("trusted" | "managed"))
                            && hook["enabled"] != false
                    });
                    (trusted.count() < installed.iter().flatten().count()).then(|| TRUST.into())
                }
                Err(error) => Some(format!("cannot ask `codex` whether you trust it: {error}")),
            });
        }
        Ok(Some(faults))
    }
}

/// Codex's own list. How it stores trust is private to it.
fn codex_hooks(root: &Path) -> std::io::Result<Vec<Value>> {
    let mut server = Command::new("codex")
        .arg("app-server")
        .current_dir(root)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let (mut requests, answers) = server
        .stdin
        .take()
        .zip(server.stdout.take())
        .ok_or(std::io::ErrorKind::BrokenPipe)?;
    let hello = json!({"id": 0, "method": "initialize", "params": {"clientInfo": {"name": "hunkit", "version": env!("CARGO_PKG_VERSION")}}});
    let list =
        json!({"id": 1, "method": "hooks/list", "params": {"cwds": [root.to_string_lossy()]}});
    let sent = writeln!(
        requests,
        "{hello}\n{}\n{list}",
        json!({"method": "initialized"})
    );
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut messages = BufReader::new(answers)
            .lines()
            .map_while(Result::ok)
            .filter_map(|line| serde_json::from_str::<Value>(&line).ok());
        sender.send(messages.find(|message| message["id"] == 1))
    });
    let answer = receiver
        .recv_timeout(Duration::from_secs(20))
        .ok()
        .flatten();
    server.kill().and_then(|()| server.wait()).and(sent)?;
    let hooks = answer.and_then(|answer| answer["result"]["data"][0]["hooks"].as_array().cloned());
    hooks.ok_or_else(|| std::io::Error::other("it gave no list of hooks"))
}

pub(super) fn doctor(root: &Path, only: Option<&Agent>) -> Exit {
    let (mut text, mut is_sound) = (String::new(), true);
    for agent in AGENTS
        .iter()
        .filter(|agent| only.is_none_or(|only| only.name == agent.name))
    {
        let Some(faults) = agent
            .faults(root)
            .unwrap_or_else(|Trouble(why)| Some(vec![why]))
        else {
            continue;
        };
        is_sound &= faults.is_empty();
        let lines = if faults.is_empty() {
            vec!["the hook will run".into()]
        } else {
            faults
        };
        text.extend(lines.iter().map(|line| {
            format!(
                "{}: {}\n",
                agent.name,
                crate::text::printable(line.as_bytes())
            )
        }));
    }
    if text.is_empty() {
        (text, is_sound) = (
            "No hook is installed here. Run `hunkit hook install AGENT` with your limits.\n".into(),
            false,
        );
    }
    io::print(text.as_bytes()).map(|()| u8::from(!is_sound))
}
