//! Edits that were written against an older file.

use crate::support::{Folder, apply, call, json_codes, v4a};
use hunkit::{Base, Code, MemoryTree, Options};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use serde_json::json;

const BASE: &str = "a\nb\nc\nd\ne\nf\ng\n";
const EDIT: &str = "@@\n b\n c\n-d\n+D\n e\n f\n";
const COMMIT: &str = "git -c user.name=t -c user.email=t@localhost commit -qm change";

fn based(base: &str) -> Options {
    let mut options = Options::default();
    options.base = Some(Base::new(MemoryTree::from_iter([("f", base)])));
    options
}

fn merged(base: &str, today: &str, patch: &str) -> Result<String, hunkit::Refusal> {
    apply(&[("f", today)], patch, &based(base))
        .map(|(files, _)| files.into_iter().map(|(_, text)| text).collect())
}

#[test]
fn a_change_elsewhere_is_kept_in_todays_endings() {
    let today = BASE.replace('b', "B");
    assert_eq!(
        merged(BASE, &today, &v4a(EDIT)).unwrap(),
        "a\nB\nc\nD\ne\nf\ng\n"
    );
    let saved = |text: &str| format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    assert_eq!(
        merged(BASE, &saved(&today), &v4a(EDIT)).unwrap(),
        saved("a\nB\nc\nD\ne\nf\ng\n")
    );
    let write = call(
        "Write",
        json!({"file_path": "f", "content": BASE.replace('g', "G")}),
    );
    assert_eq!(
        merged(BASE, &today, &write).unwrap(),
        "a\nB\nc\nd\ne\nf\nG\n"
    );
}

#[test]
fn a_conflict_shows_todays_lines() {
    for patch in [v4a(EDIT), crate::support::envelope("*** Delete File: f\n")] {
        let refusal = merged(BASE, &BASE.replace('d', "theirs"), &patch).unwrap_err();
        assert_eq!(refusal.report().diagnostics[0].code, Code::MergeConflict);
        assert_eq!(
            refusal.to_string().contains("4|theirs"),
            patch == v4a(EDIT),
            "{refusal}"
        );
    }
    assert_eq!(
        apply(&[], &v4a(EDIT), &based(BASE))
            .unwrap_err()
            .report()
            .diagnostics[0]
            .code,
        Code::MergeConflict
    );
}

#[test]
fn a_duplicate_does_not_stand_in_for_a_target_that_is_gone() {
    let (base, today) = (
        "def a():\n    x = 1\n    go(x)\n\ndef b():\n    x = 1\n    go(x)\n",
        "def b():\n    x = 1\n    go(x)\n",
    );
    assert!(
        merged(
            base,
            today,
            &v4a("@@ def a():\n     x = 1\n-    go(x)\n+    stop(x)\n")
        )
        .is_err()
    );
    // With no anchor it does not fit the base, so it was written for today's file.
    assert_eq!(
        merged(
            base,
            today,
            &v4a("@@\n     x = 1\n-    go(x)\n+    stop(x)\n")
        )
        .unwrap(),
        "def b():\n    x = 1\n    stop(x)\n"
    );
}

#[test]
fn an_edit_that_was_written_for_todays_file_still_applies() {
    assert_eq!(
        merged(BASE, "new\n", &v4a("-new\n+newer\n")).unwrap(),
        "newer\n"
    );
}

#[test]
fn limits_count_what_the_merge_really_changes() {
    let mut options = based(BASE);
    options.policy.max_lines_changed = Some(2);
    let patch = v4a("@@\n-a\n+A\n@@\n-g\n+G\n");
    assert!(apply(&[("f", BASE)], &patch, &options).is_err());
    assert_eq!(
        apply(&[("f", &BASE.replace('a', "A"))], &patch, &options)
            .unwrap()
            .0[0]
            .1,
        "A\nb\nc\nd\ne\nf\nG\n"
    );
}

#[test]
#[cfg_attr(windows, ignore = "needs the programs of Unix")]
fn the_base_is_a_folder_a_commit_a_blob_or_part_of_a_record() {
    let folder = Folder::new(&[("f", BASE), ("../old/f", BASE)]);
    for command in ["git init -q", "git add f", COMMIT] {
        folder.run(command, "").exits(0);
    }
    folder.write("f", BASE.replace('d', "D"));
    let (diff, today) = (folder.run("git diff", "").text(), BASE.replace('b', "B"));
    for flag in ["--base ../old", "--base-rev HEAD", "--3way"] {
        folder.write("f", &today);
        folder.run("hunkit lint -C .", &diff).exits(1);
        folder.run(&format!("hunkit lint {flag}"), &diff).exits(0);
        assert!(
            folder
                .run(&format!("hunkit convert --to unified {flag}"), &diff)
                .exits(0)
                .text()
                .contains(" B\n c\n-d\n+D\n")
        );
        folder.run(&format!("hunkit apply {flag}"), &diff).exits(0);
        assert_eq!(folder.read("f"), today.replace('d', "D"));
    }
    let stored = folder.run("hunkit convert --to json", &diff).json();
    assert!(diff.contains(&format!(
        "index {}..",
        stored["files"][0]["ids"][0].as_str().unwrap()
    )));
    let record = json!({"patch": diff, "files": {"f": today}, "base_files": {"f": BASE}});
    assert_eq!(
        json_codes(&folder.run("hunkit batch", record.to_string()).json()),
        ["merged"]
    );
}

#[test]
fn an_equal_base_changes_nothing_and_the_other_sides_lines_are_never_lost() {
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let changes = || prop::collection::vec((0..30_usize, 0..3_usize, 0..3_usize), 1..4);
    let inputs = (
        prop::collection::vec(0..20_u8, 30),
        changes(),
        changes(),
        0..5_usize,
    );
    let changed = |base: &[String], changes: &[(usize, usize, usize)], who: &str| {
        let mut lines = base.to_vec();
        for (number, &(at, removed, added)) in changes.iter().enumerate() {
            let at = at.min(lines.len());
            lines.splice(
                at..lines.len().min(at + removed),
                (0..added).map(|line| format!("{who} {number} {line}\n")),
            );
        }
        lines.concat()
    };
    let is_merged = |_: &usize| {
        let (base, ours, theirs, format) = inputs.new_tree(&mut runner).unwrap().current();
        let lines: Vec<_> = base.iter().map(|line| format!("line {line}\n")).collect();
        let (base, edited, today) = (
            lines.concat(),
            changed(&lines, &ours, "ours"),
            changed(&lines, &theirs, "theirs"),
        );
        let [old, new] = [&base, &edited].map(|text| MemoryTree::from_iter([("f", text.as_str())]));
        let Ok(patch) = hunkit::diff(
            &old,
            &new,
            crate::invariants::FORMATS[format],
            &Options::default(),
        ) else {
            return false;
        };
        let patch = String::from_utf8(patch.text).unwrap();
        assert_eq!(
            apply(&[("f", &base)], &patch, &based(&base)),
            apply(&[("f", &base)], &patch, &Options::default())
        );
        let Ok(result) = merged(&base, &today, &patch) else {
            return false;
        };
        let mut new_lines = today
            .lines()
            .chain(edited.lines())
            .filter(|line| !line.starts_with("line"));
        assert!(
            new_lines.all(|line| result.contains(line)),
            "{base}\n{today}\n{patch}"
        );
        true
    };
    assert!((0..3000).filter(is_merged).count() > 1000);
}
