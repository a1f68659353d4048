//! No function accepts an option and ignores it.

use crate::support::{Folder, codes, unified};
use hunkit::{Code, Format, MemoryTree, Options, Workspace};
use serde_json::{Value, json};

fn options(named: Value) -> Options {
    Options::from_json(named.to_string().as_bytes()).unwrap()
}

fn files(content: &str) -> MemoryTree {
    MemoryTree::from_iter([("f", content)])
}

#[test]
fn planning_refuses_what_only_parsing_or_writing_can_honour() {
    let text = unified("@@ -1 +1 @@\n-a\n+b\n");
    let patch = hunkit::parse(text.as_bytes(), &Options::default());
    for named in [
        json!({"reverse": true}),
        json!({"format": "v4a"}),
        json!({"strip": 0}),
        json!({"dialect": "codex"}),
        json!({"lossy": true}),
    ] {
        let refusal = hunkit::plan(&patch, &files("a\n"), &options(named.clone())).unwrap_err();
        assert_eq!(codes(refusal.report()), [Code::InvalidOption], "{named}");
    }
    assert!(
        hunkit::plan(
            &patch,
            &files("a\n"),
            &options(json!({"format": "unified"}))
        )
        .is_ok()
    );
    let without_files = hunkit::lint(&patch, None, &options(json!({"check": ["*=true"]})));
    assert_eq!(codes(&without_files), [Code::InvalidOption]);
}

#[test]
fn stat_judges_limits_and_diff_selects_and_reverses() {
    let (text, denying) = (
        unified("@@ -1 +1 @@\n-a\n+b\n"),
        options(json!({"limits": {"deny": ["f"]}})),
    );
    let report = hunkit::stat(&hunkit::parse(text.as_bytes(), &denying), None, &denying);
    assert_eq!(
        (codes(&report), report.totals.added),
        (vec![Code::OutOfScope], 1)
    );

    let diff = |options| hunkit::diff(&files("a\n"), &files("b\n"), Format::Unified, &options);
    assert!(
        diff(options(json!({"reverse": true})))
            .unwrap()
            .text
            .ends_with(b"-b\n+a\n")
    );
    assert_eq!(diff(options(json!({"exclude": ["f"]}))).unwrap().text, b"");
    assert_eq!(
        codes(diff(denying).unwrap_err().report()),
        [Code::InvalidOption]
    );
}

#[test]
fn a_workspace_repairs_only_if_asked() {
    let patch = crate::support::v4a("@@\n first line\n\n-second line\n+new line\n");
    for repair in [false, true] {
        let mut workspace = Workspace::new(
            files("first line\nsecond line\n"),
            options(json!({"repair": repair})),
        );
        assert_eq!(workspace.apply(patch.as_bytes()).is_ok(), repair);
    }
}

#[test]
fn a_field_that_no_row_has_is_a_usage_error() {
    let patch = unified("@@ -1 +1 @@\n-a\n+b\n");
    let rows = format!(
        "{}\n{}\n",
        json!({"patch": patch}),
        json!({"patch": patch, "gold": patch})
    );
    for flag in ["--against", "--keep", "--field"] {
        let folder = Folder::new(&[]);
        folder
            .run(&format!("hunkit batch {flag} gold"), &rows)
            .exits(0);
        let ran = folder
            .run(&format!("hunkit batch {flag} glod"), &rows)
            .exits(2);
        assert!(
            ran.stderr.contains("no row has the field `glod`"),
            "{}",
            ran.stderr
        );
    }
}
