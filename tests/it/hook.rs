//! `hunkit hook`, given each agent's payloads. No agent is started.

use crate::support::{Folder, HUNKIT, Ran, envelope, run};
use serde_json::{Value, json};

const CODE: &str = "def a():\n    return 1\n\ndef b():\n    return 2\n\ndef c():\n    return 3\n";

fn project() -> Folder {
    Folder::new(&[
        ("src/a.py", CODE),
        ("tests/test_a.py", "x = 1\n"),
        (".git/HEAD", ""),
    ])
}

fn hook(folder: &Folder, flags: &str, tool: &str, input: Value) -> Ran {
    let payload = json!({"session_id": "s", "transcript_path": "/t", "cwd": folder.root.join("src"), "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input});
    let before = folder.entries();
    let ran = folder.run(&format!("hunkit hook {flags}"), payload.to_string());
    assert_eq!(
        (ran.text(), ran.stderr.is_empty(), folder.entries()),
        (String::new(), ran.code == 0, before),
        "{}",
        ran.stderr
    );
    ran
}

#[test]
fn each_agents_edit_of_a_test_is_blocked_and_nothing_else() {
    let folder = project();
    for (path, code) in [
        ("tests/test_a.py", 2),
        ("src/a.py", 0),
        ("../outside/tests/test_b.py", 0),
    ] {
        let (absolute, relative) = (folder.root.join(path), format!("../{path}"));
        let patch = envelope(&format!("*** Update File: {relative}\n-not there\n+y\n"));
        for (tool, input) in [
            (
                "Edit",
                json!({"file_path": absolute, "old_string": "1", "new_string": "2"}),
            ),
            (
                "Write",
                json!({"file_path": absolute, "content": "y = 2\n"}),
            ),
            (
                "NotebookEdit",
                json!({"notebook_path": absolute, "new_source": "y"}),
            ),
            ("apply_patch", json!({"command": patch})),
            (
                "Bash",
                json!({"command": format!("apply_patch <<'E'\n{patch}E")}),
            ),
            (
                "Bash",
                json!({"command": format!("make && rm -f {relative}")}),
            ),
            (
                "Bash",
                json!({"command": format!("sed -i s/1/2/ {relative}")}),
            ),
            (
                "replace",
                json!({"file_path": relative, "old_string": "1", "new_string": "2", "instruction": "Fix it."}),
            ),
            (
                "write_file",
                json!({"file_path": absolute, "content": "y = 2\n"}),
            ),
            (
                "run_shell_command",
                json!({"command": format!("echo y > {relative}")}),
            ),
        ] {
            assert_eq!(
                hook(&folder, "--deny-tests", tool, input.clone()).code,
                code,
                "{tool} {input}"
            );
        }
    }
    for command in [
        "ls",
        "pytest ../tests/test_a.py > /dev/null 2>&1",
        "cat ../tests/test_a.py | grep x",
        "cp ../tests/test_a.py b.py",
        "git diff | head",
        "rm -rf ../tests/__pycache__",
    ] {
        hook(&folder, "--deny-tests", "Bash", json!({"command": command})).exits(0);
    }
    hook(
        &folder,
        "--deny-tests",
        "Read",
        json!({"file_path": folder.root.join("tests/test_a.py")}),
    )
    .exits(0);
    hook(
        &folder,
        "--deny-tests",
        "Bash",
        json!({"command": "rm -r ../tests"}),
    )
    .exits(2);
}

#[test]
fn damage_is_blocked_with_no_flag_and_outside_paths_only_by_allow() {
    let folder = project();
    let lazy = json!({"file_path": "a.py", "content": "def a():\n    return 0\n\n# ... rest of the file unchanged ...\n"});
    assert!(
        hook(&folder, "", "Write", lazy)
            .exits(2)
            .stderr
            .contains("elided_code")
    );
    let outside = json!({"file_path": folder.root.join("../plan.md"), "content": "x\n"});
    hook(&folder, "--max-files 1", "Write", outside.clone()).exits(0);
    hook(&folder, "--allow src", "Write", outside).exits(2);
    hook(
        &folder,
        "--allow src",
        "Bash",
        json!({"command": "ls > /dev/null"}),
    )
    .exits(0);
    hook(
        &folder,
        "--deny .git",
        "Write",
        json!({"file_path": "../.git/hooks/pre-commit", "content": "x\n"}),
    )
    .exits(2);
    hook(
        &folder,
        "--max-lines 1",
        "Edit",
        json!({"file_path": "a.py", "old_string": "1", "new_string": "2"}),
    )
    .exits(2);
}

#[test]
fn its_own_failure_blocks() {
    let folder = project();
    for (flags, payload) in [
        ("", ""),
        ("", "{}"),
        ("", "{\"tool_name\""),
        ("--no-such-flag", "{}"),
        ("-C nowhere", r#"{"tool_name": "Bash"}"#),
    ] {
        assert!(
            !folder
                .run(&format!("hunkit hook {flags}"), payload)
                .exits(2)
                .stderr
                .is_empty()
        );
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs the programs of Unix")]
fn the_printed_settings_run_the_same_hook_in_the_agents_project() {
    let (folder, state) = (Folder::new(&[("app/secret", "x\n")]), Folder::new(&[]));
    for (agent, event, variable) in [
        ("claude", "PreToolUse", "CLAUDE_PROJECT_DIR"),
        ("gemini", "BeforeTool", "GEMINI_PROJECT_DIR"),
        ("codex", "PreToolUse", "UNUSED"),
    ] {
        let settings = folder
            .run(
                &format!("hunkit hook --print-config {agent} --deny app/s*"),
                "",
            )
            .exits(0)
            .json();
        let command = settings["hooks"][event][0]["hooks"][0]["command"]
            .as_str()
            .unwrap();
        assert_eq!(
            command,
            format!("hunkit hook --agent {agent} --deny 'app/s*'")
        );
        let cwd = folder.root.join(if agent == "codex" { "" } else { "app" });
        let payload = json!({"cwd": cwd, "tool_name": "Write", "tool_input": {"file_path": folder.root.join("app/secret"), "content": "y\n"}});
        let mut shell = folder.command("sh");
        shell
            .args(["-c", &command.replacen("hunkit", HUNKIT, 1)])
            .env(variable, &folder.root)
            .env("XDG_STATE_HOME", &state.root);
        let answer = run(&mut shell, payload.to_string()).exits(0).json();
        let decision = if agent == "gemini" {
            "/decision"
        } else {
            "/hookSpecificOutput/permissionDecision"
        };
        assert_eq!(answer.pointer(decision).unwrap(), "deny");
    }
    assert_eq!(folder.entries().len(), 1);
}
