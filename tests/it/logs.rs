//! Agents' logs, beyond the cases in `tests/cases/logs.md`.

use crate::support::{Folder, json_codes};
use hunkit::{CallOutcome, Options};
use serde_json::{Value, json};

const FILE: &str = "1\n2\n3\n4\n5\n6\n7\n8\n";

fn lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

/// One call in Claude Code's log, and its result.
fn step(id: &str, tool: &str, input: Value, is_error: bool, record: Value) -> String {
    let entry = |role: &str, part: Value| json!({"type": role, "cwd": "/srv/app", "message": {"role": role, "content": [part]}});
    let mut result = entry(
        "user",
        json!({"type": "tool_result", "tool_use_id": id, "is_error": is_error, "content": ""}),
    );
    result["toolUseResult"] = record;
    lines(&[
        entry(
            "assistant",
            json!({"type": "tool_use", "id": id, "name": tool, "input": input}),
        ),
        result,
    ])
}

fn edit(id: &str, before: &str, old: &str, new: &str, is_error: bool) -> String {
    let record = json!({"filePath": "/srv/app/f", "originalFile": before, "oldString": old, "newString": new});
    step(
        id,
        "Edit",
        json!({"file_path": "/srv/app/f", "old_string": old, "new_string": new}),
        is_error,
        record,
    )
}

fn session() -> String {
    let second = FILE.replace('8', "eight");
    let note = lines(&[json!({"type": "summary", "summary": "Numbers", "leafUuid": "u"})]);
    [
        note,
        edit("c1", FILE, "8", "eight", false),
        edit("c2", &second, "7", "no", true),
        edit("c3", &second, "7", "seven", false),
    ]
    .concat()
}

#[test]
#[cfg_attr(windows, ignore = "needs the programs of Unix")]
fn a_log_needs_no_files_for_true_line_numbers_or_a_series() {
    let diff = Folder::new(&[])
        .run("hunkit convert --to unified --no-files --strict", session())
        .exits(0)
        .text();
    assert!(
        diff.ends_with("@@ -4,5 +4,5 @@\n 4\n 5\n 6\n-7\n-8\n+seven\n+eight\n"),
        "{diff}"
    );

    let series = Folder::new(&[])
        .run("hunkit convert --to unified --no-files --series", session())
        .exits(0);
    assert_eq!(series.text().matches("Subject: ").count(), 2);
    let folder = Folder::new(&[("f", FILE)]);
    folder.run("git apply", series.stdout).exits(0);
    assert_eq!(folder.read("f"), "1\n2\n3\n4\n5\n6\nseven\neight\n");
}

#[test]
fn calls_are_data() {
    let calls = hunkit::calls(session().as_bytes(), None, &Options::default()).unwrap();
    let listed: Vec<_> = calls
        .iter()
        .map(|call| (&*call.id, &*call.tool, call.outcome, call.diff.is_empty()))
        .collect();
    assert_eq!(
        listed,
        [
            ("c1", "Edit", CallOutcome::Succeeded, false),
            ("c2", "Edit", CallOutcome::Failed, true),
            ("c3", "Edit", CallOutcome::Succeeded, false)
        ]
    );
    assert!(calls[2].diff.ends_with(b"-7\n+seven\n eight\n"));
}

#[test]
fn batch_judges_each_call_and_skips_the_other_entries() {
    let reports = Folder::new(&[])
        .run("hunkit batch", session())
        .exits(0)
        .json_lines();
    assert_eq!(
        Value::from_iter(
            reports
                .iter()
                .filter(|report| report["skipped"] != true)
                .map(|report| json!([report["id"], report["ok"]]))
        ),
        json!([["c1", true], ["c2", true], ["c3", true]])
    );
}

#[test]
fn a_file_that_the_session_removes_again_is_not_in_the_diff() {
    let write = step(
        "c4",
        "Write",
        json!({"file_path": "/srv/app/scratch", "content": "x\n"}),
        false,
        json!({"type": "create"}),
    );
    let remove = step(
        "c5",
        "Bash",
        json!({"command": "rm /srv/app/scratch"}),
        false,
        json!({}),
    );
    let diff = Folder::new(&[("f", FILE)])
        .run(
            "hunkit convert --to unified",
            [session(), write, remove].concat(),
        )
        .exits(0)
        .text();
    assert!(
        diff.contains("+seven") && !diff.contains("scratch"),
        "{diff}"
    );
}

#[test]
fn a_change_outside_the_calls_is_a_warning_in_a_diff_and_stops_a_write() {
    let folder = Folder::new(&[("f", &FILE.replace('1', "one"))]);
    assert!(
        folder
            .run("hunkit convert --to unified", session())
            .exits(0)
            .stderr
            .contains("warning[changed_outside]: f")
    );
    assert_eq!(
        json_codes(&folder.run("hunkit apply --json", session()).exits(1).json()),
        ["changed_outside"]
    );
}

#[test]
fn a_log_is_held_to_the_format_that_is_asked_for() {
    let folder = Folder::new(&[("f", FILE)]);
    folder
        .run("hunkit lint -C . --format edits", session())
        .exits(0);
    assert_eq!(
        json_codes(
            &folder
                .run("hunkit lint -C . --json --format v4a", session())
                .exits(1)
                .json()
        ),
        ["wrong_format"]
    );
}

#[test]
fn trajectories_of_swe_agent_and_its_mini_are_replayed() {
    let full = json!({"trajectory": [
        {"action": "str_replace_editor str_replace /testbed/f --old_str '8' --new_str 'eight'", "observation": "The file /testbed/f has been edited.", "state": {"working_dir": "/testbed"}},
        {"action": "str_replace_editor str_replace /testbed/f --old_str '7' --new_str 'no'", "observation": "No replacement was performed", "state": {"working_dir": "/testbed"}},
    ]});
    let command =
        "THOUGHT: write it.\n\n```bash\ncat > f <<'E'\n1\n2\n3\n4\n5\n6\n7\neight\nE\n```";
    let mini = json!({"info": {"model_stats": {}}, "messages": [
        {"role": "assistant", "content": command}, {"role": "user", "content": "<returncode>0</returncode>\n<output>\n</output>"},
    ]});
    for log in [full, mini] {
        let diff = Folder::new(&[("f", FILE)])
            .run("hunkit convert --to unified", log.to_string())
            .exits(0)
            .text();
        assert!(diff.ends_with(" 7\n-8\n+eight\n"), "{diff}");
    }
}

#[test]
fn a_newer_format_is_refused_by_its_version() {
    let pi = r#"{"type": "session", "version": 4, "cwd": "/app"}
{"type": "message", "message": {"role": "assistant", "content": [{"type": "toolCall", "id": "1", "name": "write", "arguments": {"path": "f", "content": "x\n"}}]}}
{"type": "message", "message": {"role": "toolResult", "toolCallId": "1"}}
"#;
    let copilot = r#"{"type": "session.start", "data": {"version": 4, "context": {"cwd": "/app"}}}
{"type": "tool.execution_start", "data": {"toolCallId": "1", "toolName": "create", "arguments": {"path": "/app/f", "file_text": "x\n"}}}
{"type": "tool.execution_complete", "data": {"toolCallId": "1", "success": true}}
"#;
    for log in [pi, copilot] {
        let convert = |log: &str| {
            crate::support::Folder::new(&[]).run("hunkit convert --to unified -C .", log)
        };
        assert!(convert(log).exits(1).stderr.contains("has version 4"));
        assert!(
            convert(&log.replace(": 4", ": 1"))
                .exits(0)
                .text()
                .ends_with("+x\n")
        );
    }
}
