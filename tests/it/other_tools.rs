//! Diffs made by real svn, hg and GNU diff give the right tree, or are refused.

use crate::support::{Entry, Folder};
use std::collections::BTreeMap;
use std::path::PathBuf;

const BEFORE: &[(&str, &str)] = &[
    ("a.txt", "one\ntwo\n"),
    ("b.txt", "bee\n"),
    ("empty", ""),
    ("data.bin", "a\0b"),
    ("d/c.txt", "sea\n"),
];

/// A change as a shell script, in which `$ADD`, `$MOVE`, `$COPY` and `$REMOVE` are the tool's, and whether
/// every tool's diff of it must apply.
const CHANGES: &[(&str, bool)] = &[
    ("true", true),
    ("echo new > d/n.txt; $ADD d/n.txt", true),
    ("printf bare > b.txt", true),
    ("$REMOVE b.txt", true),
    ("$MOVE b.txt moved.txt", false),
    ("$MOVE b.txt moved.txt; echo more >> moved.txt", false),
    ("$COPY b.txt copy.txt", false),
    ("printf 'c\\0d' > data.bin", false),
    ("printf 'c\\0d' > new.bin; $ADD new.bin", false),
    ("$REMOVE data.bin", false),
    (
        "$REMOVE b.txt; mkdir b.txt; echo in > b.txt/in; $ADD b.txt/in",
        false,
    ),
];
/// Plain GNU diff and hg say nothing at all of an empty file, nor svn of its removal, so there is nothing to refuse.
const EMPTY_FILES: &[(&str, bool)] = &[(": > blank; $ADD blank", false), ("$REMOVE empty", false)];

fn files(folder: &Folder) -> BTreeMap<PathBuf, Entry> {
    let mut entries = folder.entries();
    entries.retain(|path, _| {
        path.is_relative() && !path.starts_with(".svn") && !path.starts_with(".hg")
    });
    entries
}

fn check(setup: &str, diff: &str, flags: &str, changes: &[(&str, bool)]) {
    for (change, must_apply) in changes {
        let (made, target) = (Folder::new(BEFORE), Folder::new(BEFORE));
        let script = format!("set -e\n{{ {setup}\necho three >> a.txt; {change}\n}} >&2\n{diff}");
        let patch = made.run("sh", script).exits(0).stdout;
        let ran = target.run(&format!("hunkit apply {flags}"), &patch);
        let wanted = if ran.code == 0 || *must_apply {
            files(&made)
        } else {
            files(&Folder::new(BEFORE))
        };
        assert_eq!(
            files(&target),
            wanted,
            "{change}\n{}{}",
            String::from_utf8_lossy(&patch),
            ran.stderr
        );
    }
}

fn has(tool: &str) -> bool {
    let is_there = std::process::Command::new(tool)
        .arg("--version")
        .output()
        .is_ok();
    assert!(
        is_there || std::env::var_os("CI").is_none(),
        "{tool} is missing"
    );
    is_there
}

#[test]
fn svn() {
    let setup = "svnadmin create ../repo; svn checkout \"file://${PWD%/*}/repo\" .; svn add *; svn commit -m first; svn update
        ADD='svn add' MOVE='svn move' COPY='svn copy' REMOVE='svn remove'";
    if has("svn") {
        let properties = [("svn propset svn:keywords Id a.txt b.txt", true)];
        let replaces_a_file = CHANGES.len() - 1;
        check(
            setup,
            "svn diff",
            "",
            &[&CHANGES[..replaces_a_file], &EMPTY_FILES[..1], &properties].concat(),
        );
        check(
            setup,
            "svn diff --show-copies-as-adds",
            "",
            &[("$MOVE b.txt moved.txt", true)],
        );
    }
}

#[test]
fn hg() {
    let setup = "export HGRCPATH=; hg init; hg commit --addremove --user t --message first
        ADD='hg add' MOVE='hg move' COPY='hg copy' REMOVE='hg remove'";
    if has("hg") {
        check(setup, "hg diff", "", &CHANGES[..8]);
        check(
            setup,
            "hg diff --git",
            "",
            &[&CHANGES[4..], EMPTY_FILES].concat(),
        );
    }
}

#[test]
fn gnu_diff() {
    let setup = "cp -r . ../old; ADD=true MOVE=mv COPY=cp REMOVE=rm";
    check(setup, "cd ..; diff -ruN old root || true", "-p 1", CHANGES);
}
