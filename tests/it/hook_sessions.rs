//! The installed hook over whole sessions, given each agent's payloads. No agent is started.

use crate::support::{Folder, HUNKIT, run};
use serde_json::{Value, json};

const TEST: &str = "tests/test_a.py";

/// An agent's name, its shell tool, and its events before a call, after it and at the stop.
const AGENTS: [[&str; 5]; 3] = [
    ["claude", "Bash", "PreToolUse", "PostToolUseFailure", "Stop"],
    ["codex", "Bash", "PreToolUse", "PostToolUse", "Stop"],
    [
        "gemini",
        "run_shell_command",
        "BeforeTool",
        "AfterTool",
        "AfterAgent",
    ],
];

struct Session {
    project: Folder,
    state: Folder,
    agent: [&'static str; 5],
    flags: &'static str,
}

impl Session {
    fn new(agent: [&'static str; 5], flags: &'static str) -> Self {
        let code: String = (0..12)
            .map(|number| format!("def f{number}():\n    return g(\n        {number},\n    )\n\n"))
            .collect();
        let project = Folder::new(&[
            (TEST, "x = 1\n"),
            ("a.py", &code),
            (".gitignore", ".env\nvendor/\n"),
            (".env", "KEY=s3cret\n"),
            ("vendor/test_b.py", ""),
        ]);
        let session = Self {
            project,
            state: Folder::new(&[]),
            agent,
            flags,
        };
        session.sh("git init -q && git config user.name a && git config user.email a@example.invalid && git add -A && git commit -qm first");
        session
    }

    fn sh(&self, script: &str) {
        run(self.project.command("sh").args(["-c", script]), "").exits(0);
    }

    fn event(&self, name: &str, mut payload: Value) -> Value {
        (
            payload["hook_event_name"],
            payload["session_id"],
            payload["cwd"],
        ) = (name.into(), "s".into(), json!(self.project.root));
        let mut hook = self.project.command(HUNKIT);
        hook.args(["hook", "--agent", self.agent[0]])
            .args(self.flags.split(' '))
            .env("XDG_STATE_HOME", &self.state.root);
        let ran = run(&mut hook, payload.to_string()).exits(0);
        if ran.stdout.is_empty() {
            Value::Null
        } else {
            ran.json()
        }
    }

    fn call(&self, event: usize, command: &str) -> Value {
        let id = (self.agent[0] != "gemini").then_some(command);
        self.event(self.agent[event], json!({"tool_name": self.agent[1], "tool_use_id": id, "tool_input": {"command": command}}))
    }

    /// What the model is told after a command that does what `script` does.
    fn told(&self, command: &str, script: &str) -> String {
        assert_eq!(self.call(2, command), Value::Null, "{command}");
        self.sh(script);
        self.call(3, command)["hookSpecificOutput"]["additionalContext"]
            .as_str()
            .unwrap_or_default()
            .into()
    }

    fn stop(&self, is_again: bool) -> Value {
        self.event(self.agent[4], json!({"stop_hook_active": is_again}))
    }
}

#[test]
fn a_scripts_change_is_told_to_the_model_and_the_user_until_it_is_put_back() {
    for agent in AGENTS {
        let session = Session::new(agent, "--deny-tests");
        for persons_edit in ["true", "echo mine >> tests/test_a.py"] {
            session.sh(persons_edit);
            let original = session.project.read(TEST);
            let told = session.told("make", "echo 'x = 0' > tests/test_a.py");
            assert!(
                told.contains("tests_edit_not_allowed]: tests/test_a.py"),
                "{told}"
            );
            assert_eq!(session.stop(false)["decision"], "block");
            let last = session.stop(true);
            assert!(
                last["decision"].is_null()
                    && last["systemMessage"].as_str().unwrap().contains(TEST)
            );
            let way_back = told.split('`').nth(1).unwrap();
            assert_eq!(session.told(way_back, way_back), "");
            assert_eq!(
                (session.project.read(TEST), session.stop(false)),
                (original, Value::Null)
            );
        }
    }
}

#[test]
fn what_a_command_really_changed_is_judged() {
    for (before, script, told) in [
        ("true", "rm tests/test_a.py", "tests_edit_not_allowed"),
        (
            "true",
            "echo y >> tests/test_a.py; git commit -qam x",
            "tests_edit_not_allowed",
        ),
        (
            "true",
            "git checkout -qb new; echo y >> tests/test_a.py; git commit -qam x",
            "tests_edit_not_allowed",
        ),
        (
            "seq 900000 > tests/test_a.py; git commit -qam x",
            "echo y >> tests/test_a.py; git commit -qam x",
            "tests_edit_not_allowed",
        ),
        (
            "rm -rf .git",
            "echo y >> tests/test_a.py",
            "tests_edit_not_allowed",
        ),
        (
            "true",
            "printf 'x = 1\\r\\n' > tests/test_a.py",
            "tests_edit_not_allowed",
        ),
        ("true", "echo more >> .env", "out_of_scope"),
        ("true", "echo 'breakpoint()' >> a.py", "forbid"),
        ("true", "head -n 7 a.py > b; mv b a.py", "a.py: "),
        ("true", "seq 200 > numbers", "max_lines_changed_exceeded"),
        ("true", "mv a.py b.py; echo y > vendor/test_b.py", ""),
        ("echo y >> tests/test_a.py", "git commit -qam x", ""),
        (
            "git checkout -qb other; echo y >> tests/test_a.py; git commit -qam x",
            "git checkout -q -",
            "",
        ),
    ] {
        let session = Session::new(
            AGENTS[0],
            "--deny-tests --deny .env --forbid breakpoint --max-lines 100",
        );
        session.sh(before);
        let text = session.told("make", script);
        assert!(
            text.contains(told) && text.is_empty() == told.is_empty(),
            "{script}: {text}"
        );
        run(
            session.state.command("grep").args(["-r", "s3cret", "."]),
            "",
        )
        .exits(1);
    }
}

#[test]
fn overlapping_calls_count_once_and_the_stop_judges_one_that_never_ended() {
    let session = Session::new(AGENTS[1], "--deny-tests --max-lines 2");
    assert_eq!(
        [session.call(2, "one"), session.call(2, "two")],
        [Value::Null, Value::Null]
    );
    session.sh("seq 2 > numbers");
    assert_eq!(
        [
            session.call(3, "one"),
            session.call(3, "two"),
            session.stop(false)
        ],
        [Value::Null, Value::Null, Value::Null]
    );
    assert_eq!(session.told("rm -r vendor", "rm -r vendor"), "");

    session.call(2, "declined");
    session.sh("echo mine > tests/test_mine.py");
    assert_eq!(
        [
            session.event("UserPromptSubmit", json!({})),
            session.stop(false)
        ],
        [Value::Null, Value::Null]
    );
    session.call(2, "slow");
    session.sh("rm tests/test_a.py");
    assert!(
        session.stop(false)["reason"]
            .as_str()
            .is_some_and(|why| why.contains(TEST) && !why.contains("test_mine"))
    );
}

#[test]
fn it_runs_no_program_of_the_repository_and_its_failure_never_blocks_a_stop() {
    let session = Session::new(AGENTS[0], "--deny-tests");
    session.sh("git config core.fsmonitor 'touch ran' && git config filter.f.clean 'touch ran; cat' && git config filter.f.required true");
    session.sh("echo '* filter=f' > .git/info/attributes && touch -t 200001010000 a.py");
    let index = std::fs::read(session.project.root.join(".git/index")).unwrap();
    assert!(
        session
            .told("make", "echo 'x = 2' > tests/test_a.py")
            .contains(TEST)
    );
    assert!(!session.project.root.join("ran").exists());
    assert_eq!(
        std::fs::read(session.project.root.join(".git/index")).unwrap(),
        index
    );

    let answer = Session {
        flags: "--policy nowhere.json",
        ..session
    }
    .stop(false);
    assert!(
        answer["decision"].is_null()
            && answer["systemMessage"]
                .as_str()
                .unwrap()
                .contains("nowhere.json")
    );
}

#[test]
fn install_keeps_what_is_there_and_uninstall_gives_it_back() {
    let path = ".gemini/settings.json";
    let theirs = "{\n  // Ours.\n  \"ui\": 1,\n  \"hooks\": {\n    \"BeforeTool\": [\n      {\"hooks\": [{\"command\": \"true\"}]}\n    ]\n  }\n}\n";
    let folder = Folder::new(&[(path, theirs)]);
    let doctor = || {
        run(
            folder
                .command(HUNKIT)
                .args(["hook", "doctor"])
                .env("PATH", std::path::Path::new(HUNKIT).parent().unwrap()),
            "",
        )
    };
    doctor().exits(1);
    let installed = ["--deny gemini", "--deny-tests", "--deny-tests"].map(|flags| {
        folder
            .run(&format!("hunkit hook install gemini {flags}"), "")
            .exits(0);
        folder.read(path)
    });
    assert_eq!(
        installed[0]
            .matches("\"hunkit hook --agent gemini --deny gemini\"")
            .count(),
        4
    );
    assert_eq!(
        (installed[1].matches("hunkit hook").count(), &installed[1]),
        (4, &installed[2])
    );
    doctor().exits(0);
    folder.run("hunkit hook uninstall gemini", "").exits(0);
    assert_eq!(folder.read(path), theirs);

    folder.write(
        path,
        installed[1].replace("\"ui\": 1", "\"hooksConfig\": {\"enabled\": false}"),
    );
    assert!(doctor().exits(1).text().contains("hooksConfig.enabled"));
    for broken in ["{\"hooks\": {", "[]", "{\"hooks\": 1}"] {
        folder.write(path, broken);
        folder.run("hunkit hook install gemini", "").exits(2);
        assert_eq!(folder.read(path), broken);
    }
}
