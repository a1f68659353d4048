//! `convert` and `diff`.

use crate::support::{Folder, envelope, json_codes, unified, v4a};
use serde_json::json;

#[test]
fn v4a_context_is_widened_until_codex_picks_the_right_duplicate() {
    let block = "1\n2\n3\n4\nx\n5\n6\n7\n8\n";
    let folder = Folder::new(&[("f", &format!("{block}{block}{block}"))]);
    let converted = folder
        .run(
            "hunkit convert --to v4a",
            unified("@@ -14 +14 @@\n-x\n+y\n"),
        )
        .exits(0)
        .stdout;
    folder
        .run("hunkit apply --dialect codex", converted)
        .exits(0);
    assert_eq!(
        folder.read("f"),
        format!("{block}{}{block}", block.replace('x', "y"))
    );
}

#[test]
fn what_v4a_cannot_say_is_named_and_lossy_leaves_it_out() {
    let edit = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n";
    let rows = [
        (
            format!("diff --git a/f b/f\nold mode 100644\nnew mode 100755\n{edit}"),
            "a file mode",
        ),
        (
            format!("{edit}\\ No newline at end of file\n"),
            "a change of final newline",
        ),
        (edit.replace("+b\n", "+b\r\n"), "a change of line endings"),
        (
            format!(
                "{edit}diff --git a/g b/g\nnew file mode 100644\nindex 0000000..1f2a4f5\n--- /dev/null\n+++ b/g\n@@ -0,0 +1 @@\n+\0\n"
            ),
            "a binary file",
        ),
    ];
    for (diff, what) in rows {
        let folder = Folder::new(&[("f", "a\n")]);
        let refused = folder.run("hunkit convert --to v4a", &diff).exits(1);
        assert!(
            refused.stdout.is_empty() && refused.stderr.contains(&format!("V4A cannot say {what}")),
            "{}",
            refused.stderr
        );
        let lossy = folder
            .run("hunkit convert --to v4a --lossy", &diff)
            .exits(0);
        assert!(lossy.stderr.starts_with("warning[unrepresentable]"));
        assert_eq!(lossy.text(), v4a("@@\n-a\n+b\n"));
    }
}

#[test]
fn without_files_the_counts_are_right_and_git_can_place_the_hunks() {
    let folder = Folder::new(&[]);
    let converted = folder
        .run(
            "hunkit convert --to unified --no-files",
            v4a("@@ def f():\n b\n-c\n+C\n+D\n d\n"),
        )
        .exits(0);
    assert!(converted.stderr.contains("warning[estimated_lines]"));
    assert!(
        converted
            .text()
            .ends_with("@@ -2,3 +2,4 @@ def f():\n b\n-c\n+C\n+D\n d\n")
    );
    folder.write("f", "top\n\ndef f():\nb\nc\nd\ne\n");
    folder.run("git apply", converted.stdout).exits(0);
    assert_eq!(folder.read("f"), "top\n\ndef f():\nb\nC\nD\nd\ne\n");
}

#[test]
fn operations_are_written_for_the_dialect_that_will_read_them() {
    let folder = Folder::new(&[("f", "a\n")]);
    let diff = "diff --git a/f b/g\nrename from f\nrename to g\n";
    let ops = |flags: &str| {
        folder
            .run(&format!("hunkit convert --to ops {flags}"), diff)
            .exits(0)
            .json()
    };
    assert_eq!(
        ops(""),
        json!([{"type": "delete_file", "path": "f"}, {"type": "create_file", "path": "g", "diff": "+a\n"}])
    );
    assert_eq!(ops("--dialect agents")[1]["diff"], "+a\n+\n");
}

#[test]
fn the_syntax_tree_is_json() {
    let tree = Folder::new(&[])
        .run(
            "hunkit convert --to json",
            b"--- a/f\n+++ b/f\n@@ -3,9 +3 @@ head\n-\xE9\n+b\n c\n",
        )
        .exits(0)
        .json();
    let hunk = &tree["files"][0]["hunks"][0];
    assert_eq!(
        (
            &hunk["stated"]["old_count"],
            &hunk["removed"],
            &hunk["heading"]
        ),
        (&json!(9), &json!(1), &json!("head"))
    );
    assert_eq!(
        hunk["lines"][0],
        json!({"kind": "removed", "text": {"bytes": [0xE9]}, "ending": "lf"})
    );
}

#[test]
fn a_whole_file_becomes_a_patch_that_can_be_limited() {
    let folder = Folder::new(&[("src/f", "a\nb\nc\n")]);
    let diff = folder
        .run("hunkit diff ./src/f - -U 0", "a\nB\nc\n")
        .exits(0)
        .text();
    assert_eq!(
        diff,
        "diff --git a/src/f b/src/f\nindex de98044..7be73ce 100644\n--- a/src/f\n+++ b/src/f\n@@ -2 +2 @@ a\n-b\n+B\n"
    );
    assert_eq!(
        json_codes(
            &folder
                .run("hunkit lint --json --max-lines 1", diff)
                .exits(1)
                .json()
        ),
        ["max_lines_changed_exceeded"]
    );
}

#[test]
fn two_folders_become_a_patch() {
    let folder = Folder::new(&[
        ("old/gone", "x\n"),
        ("old/same", "s\n"),
        ("old/.git/a", "1"),
        ("new/same", "s\n"),
        ("new/d/fresh", "y\n"),
    ]);
    assert_eq!(
        folder
            .run("hunkit diff old new --to v4a", "")
            .exits(0)
            .text(),
        envelope("*** Add File: d/fresh\n+y\n*** Delete File: gone\n")
    );
    assert!(
        folder
            .run("hunkit diff old missing", "")
            .exits(2)
            .stderr
            .contains("two files or two folders")
    );
}

#[test]
fn what_would_be_read_back_otherwise_is_not_written() {
    let folder = Folder::new(&[(" d/f", "a\n"), ("d/f", "a\n")]);
    let in_folder =
        "cd ' d' && apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: f\n*** End Patch\nEOF\n";
    let latin1 = b"*** Begin Patch\n*** Add File: n\n+caf\xE9\n*** End Patch\n";
    let cases: [(_, &[u8], _); 5] = [
        ("lint --fix", in_folder.as_bytes(), "this file name"),
        ("lint --fix -C .", in_folder.as_bytes(), "this file name"),
        (
            "convert --to v4a --no-files",
            in_folder.as_bytes(),
            "this file name",
        ),
        (
            "convert --to v4a --no-files",
            br#"{"type": "delete_file", "path": " d/f"}"#,
            "this file name",
        ),
        (
            "convert --to ops --no-files",
            latin1,
            "lines that are not UTF-8",
        ),
    ];
    for (command, patch, what) in cases {
        let ran = folder.run(&format!("hunkit {command}"), patch).exits(1);
        assert!(
            ran.stdout.is_empty() && ran.stderr.contains(&format!("cannot say {what}")),
            "{}",
            ran.stderr
        );
    }
    assert_eq!(
        folder.run("hunkit lint --fix", latin1).exits(0).stdout,
        latin1
    );
}

#[test]
fn fixing_keeps_both_readings_of_a_prefix_on_both_sides() {
    let patch = "--- b/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n";
    for path in ["f", "b/f"] {
        let folder = Folder::new(&[(path, "a\n")]);
        let fixed = folder.run("hunkit lint --fix", patch).exits(0).stdout;
        folder.run("hunkit apply", fixed).exits(0);
        assert_eq!(folder.read(path), "b\n");
    }
}

#[test]
fn a_delete_that_keeps_lines_is_not_reversed_into_an_add() {
    let patch = "--- a/f\n+++ /dev/null\n@@ -1,2 +0,1 @@\n-a\n b\n";
    let report = Folder::new(&[])
        .run("hunkit lint -R --json", patch)
        .exits(1)
        .json();
    assert_eq!(json_codes(&report), ["not_reversible"]);
}

#[test]
fn binary_data_that_stops_inside_a_crlf_is_written_with_plain_endings() {
    let lines = "diff --git a/f b/f\nGIT binary patch\nliteral 0\nHcmV?d00001";
    let fixed = Folder::new(&[])
        .run("hunkit lint --fix", lines.replace('\n', "\r\n") + "\r")
        .exits(0)
        .text();
    assert_eq!(fixed, format!("{lines}\n\n"));
}

#[test]
fn v4a_context_is_widened_past_one_empty_line() {
    let folder = Folder::new(&[("f", "a\nb\n\n")]);
    let diff = unified("@@ -2,2 +2,3 @@\n b\n \n+c\n");
    let converted = folder
        .run("hunkit convert --to v4a -U 1", diff)
        .exits(0)
        .stdout;
    folder.run("hunkit apply", converted).exits(0);
    assert_eq!(folder.read("f"), "a\nb\n\nc\n");
}

#[test]
fn a_new_file_named_like_a_word_survives_conversion_to_blocks() {
    let folder = Folder::new(&[]);
    let patch = envelope("*** Add File: Readme\n+x\n");
    let converted = folder
        .run("hunkit convert --to blocks", patch)
        .exits(0)
        .stdout;
    folder.run("hunkit apply", converted).exits(0);
    assert_eq!(folder.read("Readme"), "x\n");
}

#[test]
fn a_name_that_only_git_may_give_is_not_written_in_another_format() {
    for name in ["line\\nbreak", "~/notes", "padded "] {
        let diff = format!(
            "diff --git \"a/{name}\" \"b/{name}\"\nnew file mode 100644\n--- /dev/null\n+++ \"b/{name}\"\n@@ -0,0 +1 @@\n+x\n"
        );
        for (format, files) in ["v4a", "ops", "blocks", "edits"]
            .into_iter()
            .flat_map(|format| [(format, "-C ."), (format, "--no-files")])
        {
            let refused = Folder::new(&[])
                .run(&format!("hunkit convert --to {format} {files}"), &diff)
                .exits(1);
            assert!(
                refused.stderr.contains("cannot say this file name"),
                "{name} {format} {files}: {}",
                refused.stderr
            );
        }
    }
}

#[test]
fn a_commit_that_its_ids_spare_keeps_them_when_it_is_written_again() {
    let diff = "diff --git a/f b/f\nindex 1a2b3c4..5d6e7f8 100644\n--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-one\n+o\0ne\n two\n";
    for command in [
        "hunkit lint --fix",
        "hunkit convert --to unified --no-files",
    ] {
        assert_eq!(Folder::new(&[]).run(command, diff).exits(0).text(), diff);
    }
}
