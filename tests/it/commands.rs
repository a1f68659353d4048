//! What all commands share, and `apply`'s and `stat`'s own flags.

use crate::support::{Folder, HUNKIT, json_codes, run, v4a};
use hunkit::internals::workload::Workload;
use serde_json::json;
use std::process::Stdio;

#[test]
fn bad_input_gets_a_clear_error_and_changes_nothing() {
    let folder = Folder::new(&[("f", "a\n")]);
    let inputs: [(&[u8], &str); 5] = [
        (b"", "the input is empty"),
        (b"\x89PNG\0\0\0\r", "binary data"),
        (b"\xFF\xFE*\0*", "UTF-16"),
        (
            b"diff --git a/f b/f\r--- a/f\r+++ b/f\r@@ -1 +0,0 @@\r-a\r",
            "CR alone",
        ),
        (b"*** Begin Patch\n*** Delete File: f\n", "stops without"),
    ];
    for command in ["apply", "convert --to unified", "stat", "lint"] {
        for (input, cause) in inputs {
            assert!(
                folder
                    .run(&format!("hunkit {command}"), input)
                    .exits(1)
                    .stderr
                    .contains(cause),
                "{command}: {cause}"
            );
        }
        let missing = folder
            .run(&format!("hunkit {command} --json nowhere.diff"), "")
            .exits(2);
        assert!(
            missing.stderr.contains("cannot read nowhere.diff")
                && json_codes(&missing.json()) == ["io_error"]
        );
    }
    assert_eq!(folder.read("f"), "a\n");
}

#[test]
fn a_dry_run_prints_the_diff_and_colours_it_on_request() {
    let folder = Folder::new(&[("f", "a\n")]);
    let patch = v4a("-a\n+\x1b[2Jb\n");
    assert!(
        folder
            .run("hunkit apply --dry-run", &patch)
            .exits(0)
            .text()
            .ends_with("@@ -1 +1 @@\n-a\n+\x1b[2Jb\n")
    );
    let forced = || {
        let mut command = folder.command(HUNKIT);
        command
            .args(["apply", "--dry-run"])
            .env("CLICOLOR_FORCE", "1");
        command
    };
    assert!(
        run(&mut forced(), &patch)
            .text()
            .contains("\x1b[32m+\\u{1b}[2Jb\x1b[0m")
    );
    assert!(
        !run(forced().env("NO_COLOR", "1"), &patch)
            .text()
            .contains("\x1b[32m")
    );
    assert_eq!(folder.read("f"), "a\n");
}

#[test]
fn reply_answers_each_kind_of_call() {
    let folder = Folder::new(&[("f", "a\n")]);
    let call = json!({"type": "apply_patch_call", "call_id": "c1", "operation": {"type": "update_file", "path": "f", "diff": "-a\n+b"}}).to_string();
    let answer = folder.run("hunkit apply --reply", &call).exits(0).json();
    assert_eq!(
        answer,
        json!({"type": "apply_patch_call_output", "call_id": "c1", "status": "completed", "output": "M f"})
    );
    let again = folder.run("hunkit apply --reply", &call).exits(1).json();
    assert!(
        again["status"] == "failed"
            && again["output"]
                .as_str()
                .unwrap()
                .starts_with("error[already_applied]")
    );
    let custom = json!({"type": "custom_tool_call", "name": "apply_patch", "call_id": "c2", "input": "no patch"});
    assert_eq!(
        folder
            .run("hunkit apply --reply", custom.to_string())
            .exits(1)
            .json()["type"],
        "custom_tool_call_output"
    );
    folder.run("hunkit apply --reply", v4a("-b\n")).exits(2);
    assert_eq!(folder.read("f"), "b\n");
}

#[test]
fn large_files_are_counted_as_git_counts_them_clean_or_not() {
    let (folder, work) = (Folder::new(&[]), Workload::new(1, 9 << 20));
    let by_git = folder
        .run("git apply --numstat", &work.unified)
        .exits(0)
        .stdout;
    let with_prose = format!("{}Thanks!\n", work.v4a);
    for patch in [&work.unified, &work.v4a, &with_prose] {
        folder.write("patch", patch);
        assert!(
            folder
                .run("hunkit stat --numstat patch", "")
                .exits(0)
                .stdout
                == by_git
        );
    }
    folder.write("patch", work.v4a.strip_suffix("*** End Patch\n").unwrap());
    assert!(
        folder
            .run("hunkit stat --numstat patch", "")
            .exits(1)
            .stderr
            .contains("truncated")
    );
}

#[test]
fn a_closed_pipe_is_quiet() {
    let folder = Folder::new(&[("patch", &Workload::new(1, 1 << 20).unified)]);
    let mut command = folder.command(HUNKIT);
    let mut child = command
        .args(["convert", "--to", "json", "patch"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_on_stdin_gets_a_hint_and_not_a_hang() {
    let terminal = std::fs::File::options()
        .read(true)
        .write(true)
        .open("/dev/ptmx")
        .unwrap();
    let output = Folder::new(&[])
        .command(HUNKIT)
        .arg("apply")
        .stdin(terminal)
        .output()
        .unwrap();
    assert!(
        output.status.code() == Some(2)
            && String::from_utf8_lossy(&output.stderr).contains("name a file")
    );
}

#[test]
fn every_command_has_help_with_an_example() {
    let folder = Folder::new(&[]);
    for command in [
        "",
        "apply",
        "convert",
        "lint",
        "stat",
        "diff",
        "batch",
        "propose",
        "fuzz",
        "fuzz generate",
        "fuzz compare",
        "fuzz replay",
        "bench",
        "grammar",
        "completions",
    ] {
        assert!(
            folder
                .run(&format!("hunkit {command} --help"), "")
                .exits(0)
                .text()
                .contains("Example:\n"),
            "{command}"
        );
    }
    assert!(
        folder
            .run("hunkit apply --help", "")
            .text()
            .starts_with("Apply all of a patch")
    );
    assert_eq!(
        folder.run("hunkit --version", "").text(),
        format!("hunkit {}\n", env!("CARGO_PKG_VERSION"))
    );
    assert!(
        folder
            .run("hunkit completions bash", "")
            .exits(0)
            .text()
            .contains("--unsafe-fixes")
    );
}

#[test]
fn bench_measures_the_users_own_patch() {
    let patch = v4a("-a\n");
    let rows = Folder::new(&[("mine", &patch)])
        .run("hunkit bench --json mine", "")
        .exits(0)
        .json();
    assert_eq!(
        (&rows[0]["name"], &rows[0]["bytes"], &rows[0]["invalid"]),
        (&json!("mine"), &json!(patch.len()), &json!(0))
    );
}
