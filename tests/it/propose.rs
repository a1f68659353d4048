//! `hunkit propose`, against stand-in providers.

use crate::support::{Entry, Folder, HUNKIT, Ran, run, unified, v4a};
use serde_json::{Value, json};

const RUN: &str = "repo/.pf_manifest/teacher/9e646bc6593dec11";

fn setup() -> Folder {
    let snippet = json!({"kind": "failure", "start_line": 1, "end_line": 2, "text": "a\nb\n"});
    let bundle = json!({"repo_dir": "repo", "context_id": "ctx", "files": [{"path": "f", "snippets": [snippet], "diff_hunks": [{"hunk": "@@ earlier"}]}]});
    Folder::new(&[
        ("bundle.json", &bundle.to_string()),
        ("repo/f", "a\nb\n"),
        ("repo/tests/t.py", "a\n"),
        ("repo/setup.py", "a\n"),
    ])
}

fn request() -> Value {
    json!({"context_bundle_path": "bundle.json", "constraints": {}, "model_id": "teacher-model", "attempt": 1})
}

fn propose(folder: &Folder, flags: &[&str], variables: &[(&str, &str)], request: &Value) -> Ran {
    run(
        folder
            .command(HUNKIT)
            .arg("propose")
            .args(flags)
            .envs(variables.iter().copied()),
        request.to_string(),
    )
}

fn errors_for(reply: &str, request: &Value, flags: &[&str]) -> Value {
    let folder = setup();
    folder.write("reply", reply);
    let response = propose(
        &folder,
        &[&["--provider-command", "cat reply"], flags].concat(),
        &[],
        request,
    )
    .exits(0)
    .json();
    assert_eq!(
        response["is_valid_diff"],
        !folder
            .read(response["patch_text_path"].as_str().unwrap())
            .is_empty()
    );
    response["validation_errors"].clone()
}

#[test]
fn a_python_providers_messy_reply_becomes_a_diff_that_git_takes() {
    let folder = setup();
    let reply = format!(
        "Here:\n```diff\n{}```\n",
        unified("@@ -4,7 +4,7 @@\n-b\n+c\n")
    )
    .replace('\n', "\r\n");
    let checks = "assert 'at most 30 line' in prompt and '@@ earlier' in prompt and (model_id, attempt, context['key']) == ('teacher-model', 1, 7)";
    folder.write("teacher.py", format!("def generate(prompt, model_id, attempt, context):\n    print('noise')\n    {checks}\n    return {reply:?}\n"));
    let response = propose(
        &folder,
        &[],
        &[
            ("TEACHER_PROVIDER", "teacher"),
            ("TEACHER_PROVIDER_META", r#"{"key": 7}"#),
        ],
        &request(),
    )
    .exits(0)
    .json();
    let path = folder.root.join(RUN).join("patch.diff");
    assert_eq!(
        response,
        json!({"patch_text_path": path, "is_valid_diff": true, "validation_errors": [], "attempt": 1})
    );
    assert_eq!(
        (
            folder.read(&format!("{RUN}/raw.txt")),
            folder.read("repo/f")
        ),
        (reply, "a\nb\n".into())
    );
    let meta: Value = serde_json::from_str(&folder.read(&format!("{RUN}/meta.json"))).unwrap();
    assert_eq!(
        (
            &meta["provider"],
            &meta["provider_meta"],
            meta["prompt_hash"].as_str().unwrap().len()
        ),
        (&json!("teacher"), &json!({"key": 7}), 64)
    );
    assert!(
        meta["normalization_notes"]
            .to_string()
            .contains("hunk_count_mismatch")
    );
    folder
        .run(&format!("git -C repo apply {}", path.display()), "")
        .exits(0);
    assert_eq!(folder.read("repo/f"), "a\nc\n");
}

#[test]
fn errors_come_in_their_fixed_order() {
    let rows = [
        ("I give up.".into(), "not_unified_diff"),
        (v4a("-a\n"), "not_unified_diff"),
        (
            unified("@@ -1,2 +1,2 @@\n-a\n"),
            "diff_parse_error:truncated",
        ),
        (unified("@@\n-z\n b\n"), "invalid_hunk_header"),
        (unified("@@ -1 +1 @@\n-z\n+y\n"), "diff_applycheck_failed"),
    ];
    rows.iter()
        .for_each(|(reply, error)| assert_eq!(errors_for(reply, &request(), &[]), json!([error])));
    assert_eq!(
        errors_for(&v4a("-a\n"), &request(), &["--accept-v4a"]),
        json!([])
    );
    let wide: String = ["setup.py", "tests/t.py"]
        .map(|path| format!("--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-a\n+b\n"))
        .concat();
    let mut strict = request();
    strict["constraints"]["max_lines_changed"] = 3.into();
    let all = json!([
        "max_files_changed_exceeded",
        "max_lines_changed_exceeded",
        "tests_edit_not_allowed",
        "deps_edit_not_allowed"
    ]);
    assert_eq!(errors_for(&wide, &strict, &[]), all);
}

#[test]
fn the_run_id_escapes_as_python_does() {
    let (folder, mut request) = (setup(), request());
    request["model_id"] = "mod\u{e8}le \u{7f}😀".into();
    let key = "dict(attempt=1, context_id='ctx', model_id='mod\\xe8le \\x7f\\U0001f600', constraints=dict(max_files_changed=1, max_lines_changed=30, allow_tests_edit=False, allow_deps_edit=False))";
    let script = format!(
        "import hashlib, json\nprint(hashlib.sha256(json.dumps({key}, sort_keys=True, separators=(',', ':')).encode()).hexdigest()[:16], end='')"
    );
    let response = propose(&folder, &["--provider-command", "true"], &[], &request)
        .exits(0)
        .json();
    assert!(
        response["patch_text_path"]
            .as_str()
            .unwrap()
            .ends_with(&format!(
                "/{}/patch.diff",
                folder.run("python3", script).exits(0).text()
            ))
    );
}

#[test]
fn trouble_with_the_provider_or_request_is_exit_2() {
    let folder = setup();
    let complaint = |flags: &[&str], variables: &[(&str, &str)]| {
        propose(&folder, flags, variables, &request())
            .exits(2)
            .stderr
    };
    assert!(complaint(&[], &[]).contains("no provider"));
    assert!(
        complaint(&[], &[("TEACHER_PROVIDER", "absent:run")]).contains("No module named 'absent'")
    );
    assert!(complaint(&[], &[("TEACHER_PROVIDER", "codex")]).contains("needs `repo_dir`"));
    assert!(
        complaint(
            &["--provider-command", "sleep 600"],
            &[("TEACHER_PROVIDER_META", r#"{"timeout_s": 0.1}"#)]
        )
        .contains("timed out")
    );
    assert!(
        propose(&folder, &[], &[], &json!({"extra": 1}))
            .exits(2)
            .stderr
            .contains("unknown field `extra`")
    );
    assert!(!folder.root.join("repo/.pf_manifest").exists());
}

#[test]
fn the_codex_cli_is_run_read_only() {
    let folder = setup();
    let event = json!({"type": "item.completed", "item": {"type": "agent_message", "text": unified("@@ -1 +1 @@\n-a\n+A\n")}});
    folder.write(
        "events",
        format!("{{\"type\": \"turn.started\"}}\n{event}\n"),
    );
    folder.put(
        "bin/codex",
        &Entry::Executable(
            b"#!/bin/sh\necho \"$@\" > ../arguments\ncat > ../prompt\ncat ../events\n".into(),
        ),
    );
    let path = format!(
        "{}/bin:{}",
        folder.root.display(),
        std::env::var("PATH").unwrap()
    );
    let variables = [
        ("PATH", &*path),
        (
            "TEACHER_PROVIDER",
            "teacher_providers.codex_cli_provider:generate",
        ),
        (
            "TEACHER_PROVIDER_META",
            r#"{"repo_dir": "repo", "use_json": true}"#,
        ),
    ];
    assert_eq!(
        propose(&folder, &[], &variables, &request())
            .exits(0)
            .json()["is_valid_diff"],
        true
    );
    assert_eq!(
        folder.read("arguments"),
        "exec --sandbox read-only --skip-git-repo-check --color never --json --model teacher-model -\n"
    );
    assert!(folder.read("prompt").contains("minimal unified diff"));
}
