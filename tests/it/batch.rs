//! `hunkit batch`.

use crate::support::{Folder, HUNKIT, json_codes, unified, v4a};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

#[test]
fn reports_keep_the_order_of_many_records() {
    let records: Vec<_> = (0..9000)
        .map(|id| json!({"id": id, "patch": v4a(&"+some added line\n".repeat(1 + id % 40))}))
        .collect();
    let reports = Folder::new(&[])
        .run("hunkit batch --jobs 3", lines(&records))
        .exits(0)
        .json_lines();
    assert_eq!(reports.len(), 9000);
    assert!(
        reports
            .iter()
            .enumerate()
            .all(|(id, report)| report["id"] == id
                && report["line"] == id + 1
                && report["totals"]["added"] == 1 + id % 40)
    );
}

#[test]
fn input_with_no_record_gets_a_warning() {
    let ran = Folder::new(&[]).run("hunkit batch", "\n").exits(0);
    assert_eq!(ran.stderr, "hunkit: warning: the input holds no row\n");
}

#[test]
fn a_bad_record_gets_its_own_error() {
    let good = json!({"patch": v4a("+a\n")});
    let input = format!(
        "\u{FEFF}{good}\r\n{{oops\n[1]\n\n{{\"id\": 1}}\n{}\n{}\n{good}",
        json!({"patch": "", "constraints": {"max": 1}}),
        json!({"patch": "x".repeat(400)})
    );
    let ran = Folder::new(&[])
        .run(
            "hunkit batch --max-patch-bytes 100 --max-file-bytes 100",
            input,
        )
        .exits(0);
    assert!(
        ran.stderr
            .starts_with("hunkit: warning: 5 of 7 rows could not be used; line 2: "),
        "{}",
        ran.stderr
    );
    let reports = ran.json_lines();
    let codes: Vec<_> = reports
        .iter()
        .map(|report| json_codes(report).join(","))
        .collect();
    assert_eq!(
        codes,
        [
            "",
            "invalid_json",
            "invalid_json",
            "no_patch",
            "invalid_json",
            "limit_exceeded",
            ""
        ]
    );
}

#[test]
fn records_bring_their_own_files_and_constraints() {
    let patch = unified("@@ -7,9 +7,9 @@\n-a\n+b\n c\n");
    let records = [
        json!({"instance_id": "x", "model_patch": patch, "patch": "the reference answer", "files": {"f": "a\nc\n"}}),
        json!({"patch": patch, "files": {"f": "z\n"}}),
        json!({"patch": patch, "files": {"f": "a\nc\n"}, "constraints": {"max_lines_changed": 1}}),
        json!({"model_patch": null}),
    ];
    let ran = Folder::new(&[])
        .run("hunkit batch --emit v4a --summary", lines(&records))
        .exits(0);
    let reports = ran.json_lines();
    assert_eq!(
        (&reports[0]["id"], &reports[0]["patch"]),
        (&json!("x"), &json!(v4a("@@\n-a\n+b\n c\n")))
    );
    let verdicts: Vec<_> = reports
        .iter()
        .map(|report| json!([report["ok"], report["applies"]]))
        .collect();
    assert_eq!(
        json!(verdicts),
        json!([[true, true], [false, false], [false, true], [false, null]])
    );
    let summary = ran.stderr.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(summary.starts_with("4 rows valid 75.0% (3 of 4) apply 66.7% (2 of 3) pass the limits 50.0% (2 of 4) ok 25.0% (1 of 4) hunk_count_mismatch 3 █"), "{summary}");
}

#[test]
fn codex_logs_are_read_and_other_entries_skipped() {
    let shell = |script: String| json!({"command": ["bash", "-lc", script]}).to_string();
    let log = [
        json!({"type": "session_meta", "payload": {"instructions": v4a("+an example\n")}}),
        json!({"type": "response_item", "payload": {"type": "custom_tool_call", "name": "apply_patch", "call_id": "c1", "input": v4a("+a\n")}}),
        json!({"type": "response_item", "payload": {"type": "function_call", "name": "shell", "arguments": shell("ls".into())}}),
        json!({"type": "function_call", "name": "shell", "call_id": "c2", "arguments": shell(format!("apply_patch <<EOF\n{}EOF", v4a("-b\n")))}),
    ];
    let reports = Folder::new(&[])
        .run("hunkit batch", lines(&log))
        .exits(0)
        .json_lines();
    let seen: Vec<_> = reports
        .iter()
        .map(|report| json!([report["skipped"], report["id"], report["ok"]]))
        .collect();
    assert_eq!(
        json!(seen),
        json!([
            [true, null, null],
            [null, "c1", true],
            [true, null, null],
            [null, "c2", true]
        ])
    );
}

#[test]
fn a_program_can_wait_for_each_report() {
    let folder = Folder::new(&[]);
    let mut child = folder
        .command(HUNKIT)
        .args(["batch", "--field", "reply"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut reports) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()).lines(),
    );
    for id in 0..50 {
        input
            .write_all(lines(&[json!({"id": id, "reply": v4a("+a\n")})]).as_bytes())
            .unwrap();
        assert_eq!(
            serde_json::from_str::<Value>(&reports.next().unwrap().unwrap()).unwrap()["id"],
            id
        );
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}
