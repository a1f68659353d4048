//! Logs, commits and data sets.

use crate::support::{Folder, json_codes, v4a};
use serde_json::{Value, json};

const COMMIT: &str = "git -c user.name=t -c user.email=t@localhost commit -qam change";

fn repository(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new(files);
    for command in ["git init -q", "git add .", COMMIT] {
        folder.run(command, "").exits(0);
    }
    folder
}

fn lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

/// In both logs `a` becomes `b`, a change to `no` is rejected, and `b` becomes `c`.
fn logs() -> [String; 2] {
    let steps = [
        ("c1", "a", "b", true),
        ("c2", "b", "no", false),
        ("c3", "b", "c", true),
    ];
    let (mut codex, mut claude) = (
        vec![json!({"type": "session_meta", "payload": {"cwd": "/srv/app"}})],
        Vec::new(),
    );
    for (id, old, new, is_ok) in steps {
        let patch = v4a(&format!("-{old}\n+{new}\n")).replace(": f", ": /srv/app/f");
        let output = if is_ok {
            "Success. Updated the following files:"
        } else {
            "patch rejected by user"
        };
        codex.push(json!({"type": "response_item", "payload": {"type": "custom_tool_call", "call_id": id, "name": "apply_patch", "input": patch}}));
        codex.push(json!({"type": "response_item", "payload": {"type": "custom_tool_call_output", "call_id": id, "output": output}}));
        let edit = json!({"type": "tool_use", "id": id, "name": "Edit", "input": {"file_path": "/srv/app/f", "old_string": old, "new_string": new}});
        let result =
            json!({"type": "tool_result", "tool_use_id": id, "is_error": !is_ok, "content": ""});
        claude.push(json!({"type": "assistant", "cwd": "/srv/app", "message": {"role": "assistant", "content": [edit]}}));
        claude.push(json!({"type": "user", "cwd": "/srv/app", "message": {"role": "user", "content": [result]}}));
    }
    [lines(&codex), lines(&claude)]
}

#[test]
fn a_log_becomes_one_diff_or_a_series_after_the_work_tree_has_moved_on() {
    for log in logs() {
        let folder = repository(&[("f", "a\n")]);
        folder.write("f", "moved on\n");
        let diff = folder
            .run("hunkit convert --to unified --rev HEAD", &log)
            .exits(0)
            .text();
        assert!(diff.ends_with("@@ -1 +1 @@\n-a\n+c\n"), "{diff}");
        let series = folder
            .run("hunkit convert --to unified --series --rev HEAD", &log)
            .exits(0)
            .stdout;
        folder.run("git checkout -q f", "").exits(0);
        folder
            .run("git -c user.name=t -c user.email=t@localhost am", series)
            .exits(0);
        assert_eq!(
            (
                folder.run("git log --format=%s", "").text(),
                folder.read("f")
            ),
            ("c3\nc1\nchange\n".into(), "c\n".into())
        );
    }
}

#[test]
fn each_call_of_a_session_is_judged_after_those_before_it() {
    for log in logs() {
        let reports = Folder::new(&[("f", "a\n")])
            .run("hunkit batch --session", log)
            .exits(0)
            .json_lines();
        let verdicts = reports
            .iter()
            .filter(|report| report["skipped"] != true)
            .map(|report| json!([report["id"], report["applies"]]));
        assert_eq!(
            Value::from_iter(verdicts),
            json!([["c1", true], ["c2", true], ["c3", true]])
        );
    }
}

#[test]
fn a_revision_is_read_from_the_folder_that_is_named() {
    let folder = repository(&[("sub/f", "a\n"), ("f", "other\n")]);
    folder.write("sub/f", "moved on\n");
    folder
        .run("hunkit lint -C sub --rev HEAD", v4a("-a\n+b\n"))
        .exits(0);
    assert!(
        folder
            .run("hunkit stat --rev nowhere", v4a("-a\n"))
            .exits(2)
            .stderr
            .contains("no commit `nowhere`")
    );
}

#[test]
fn written_hunks_have_gits_headings() {
    let file = |value: u8| {
        format!(
            "def {}():\n{}    x = {value}\n",
            "long_name_".repeat(9),
            "    pass\n".repeat(5)
        )
        .repeat(3)
        .replacen("pass", "ok", 7)
    };
    let folder = repository(&[("f", &file(1))]);
    folder.write("../new", file(2).replacen("x = 2", "x = 1", 2));
    let ours = folder.run("hunkit diff f ../new", "").text();
    folder.run("cp ../new f", "").exits(0);
    let headers = |diff: &str| {
        diff.lines()
            .filter(|line| line.starts_with("@@"))
            .map(String::from)
            .collect::<Vec<_>>()
    };
    assert!(ours.contains("@@ def long_name_"));
    assert_eq!(headers(&ours), headers(&folder.run("git diff", "").text()));
}

#[test]
fn git_takes_a_conversion_without_files_or_the_warning_says_why_not() {
    for (hunks, is_taken) in [
        ("@@\n a\n-b\n+B\n c\n@@\n c\n-d\n+D\n e\n\n", true),
        ("@@\n a\n-b\n+B\n", false),
    ] {
        let folder = Folder::new(&[("f", "top\na\nb\nc\nd\ne\nf\n")]);
        let converted = folder
            .run("hunkit convert --to unified --no-files", v4a(hunks))
            .exits(0);
        assert_eq!(converted.stderr.contains("unfit_for_git"), !is_taken);
        assert_eq!(
            folder.run("git apply", &converted.stdout).code == 0,
            is_taken,
            "{}",
            converted.text()
        );
    }
}

#[test]
fn records_are_checked_against_their_own_commits_and_name_nothing_else() {
    let (source, folder) = (
        repository(&[("f", "a\n")]),
        Folder::new(&[("repos/keep", "")]),
    );
    let first = source.run("git rev-parse HEAD", "").text();
    source.write("f", "b\n");
    source.run(COMMIT, "").exits(0);
    for place in [
        "--bare SOURCE repos/o__bare",
        "SOURCE repos/o/plain",
        "SOURCE outside",
    ] {
        folder
            .run(
                &format!(
                    "git clone -q {}",
                    place.replace("SOURCE", source.root.to_str().unwrap())
                ),
                "",
            )
            .exits(0);
    }
    let outside = folder.root.join("outside");
    let cases = [
        ("o/bare", first.trim(), ""),
        ("o/plain", first.trim(), ""),
        ("o/bare", "HEAD", "already_applied"),
        ("o/missing", "HEAD", "io_error"),
        ("o/bare", &"1".repeat(40), "io_error"),
        ("../outside", first.trim(), "io_error"),
        (outside.to_str().unwrap(), first.trim(), "io_error"),
        ("o/bare", "--help", "io_error"),
        ("o/bare", "HEAD\nHEAD", "io_error"),
        ("o/bare", first.trim(), ""),
    ];
    let records = cases.map(
        |(repo, commit, _)| json!({"repo": repo, "base_commit": commit, "patch": v4a("-a\n+b\n")}),
    );
    let reports = folder
        .run("hunkit batch --repos repos", lines(&records))
        .exits(0)
        .json_lines();
    assert_eq!(
        reports
            .iter()
            .map(|report| json_codes(report).concat())
            .collect::<Vec<_>>(),
        cases.map(|case| case.2)
    );
}

#[test]
fn swe_benchs_list_and_dict_are_read_plain_or_gzipped() {
    let (folder, good, bad) = (
        Folder::new(&[]),
        json!({"model_patch": v4a("-a\n")}),
        json!({"model_patch": null}),
    );
    let named =
        |id: &str, record: &Value| json!({"instance_id": id, "model_patch": record["model_patch"]});
    let (list, dict) = (
        json!([named("x", &good), named("y", &bad)]),
        json!({"x": good, "y": bad}),
    );
    for text in [
        format!("{list}"),
        format!("{list:#}"),
        format!("{dict}"),
        format!("\u{FEFF}{dict:#}"),
        lines(list.as_array().unwrap()),
    ] {
        for input in [folder.run("gzip", &text).stdout, text.into_bytes()] {
            let reports = folder.run("hunkit batch", input).exits(0).json_lines();
            assert_eq!(
                Value::from_iter(
                    reports
                        .iter()
                        .map(|report| json!([report["id"], report["ok"]]))
                ),
                json!([["x", true], ["y", false]])
            );
        }
    }
    folder
        .run("hunkit batch", &list.to_string()[..120])
        .exits(2);
    assert!(
        folder
            .run("hunkit batch", b"PAR1\x15\0\n\n\n")
            .exits(2)
            .stderr
            .contains("Parquet")
    );
}

#[test]
fn columns_are_kept_pointed_to_and_selected() {
    let folder = Folder::new(&[]);
    let rows = [
        json!({"model": "m", "out": [{"text": v4a("-a\n")}]}),
        json!({"out": [{"text": "no"}]}),
    ];
    let reports = folder
        .run(
            "hunkit batch --field /out/0/text --keep model",
            lines(&rows),
        )
        .json_lines();
    assert_eq!(
        [
            &reports[0]["model"],
            &reports[0]["ok"],
            &reports[1]["model"]
        ],
        [&json!("m"), &json!(true), &Value::Null]
    );
    assert!(
        reports[1]["feedback"]
            .as_str()
            .unwrap()
            .starts_with("error[no_patch]")
    );
    for (which, row) in [("ok", &rows[..1]), ("refused", &rows[1..])] {
        assert_eq!(
            folder
                .run(
                    &format!("hunkit batch --field /out/0/text --select {which}"),
                    lines(&rows)
                )
                .text(),
            lines(row)
        );
    }
    folder.run("hunkit batch --keep ok", "").exits(2);
}

#[test]
fn batch_reads_the_shapes_that_apply_does() {
    let (patch, folder) = (v4a("-a\n+b\n"), Folder::new(&[("f", "a\n")]));
    let retry = json!([{"role": "assistant", "content": v4a("-z\n")}, {"role": "user", "content": "Again."}, {"role": "assistant", "content": patch}]);
    let records = [
        json!({"type": "response.output_item.done", "item": {"type": "custom_tool_call", "call_id": "c", "name": "apply_patch", "input": patch}}),
        json!({"type": "sample", "patch": patch}),
        json!({"id": "chat", "messages": retry}),
        json!({"conversations": [{"from": "human", "value": v4a("-z\n")}, {"from": "gpt", "value": patch}]}),
    ];
    let reports = folder
        .run("hunkit batch --last -C .", lines(&records))
        .json_lines();
    assert_eq!(
        Value::from_iter(
            reports
                .iter()
                .map(|report| json!([report["id"], report["applies"]]))
        ),
        json!([["c", true], [null, true], ["chat", true], [null, true]])
    );
}
