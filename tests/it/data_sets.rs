//! Cleaning a data set with `batch`, and scores that tricks cannot win.

use crate::support::{Folder, envelope};
use serde_json::{Value, json};

const OVEN: &str = "def warm():\n    a()\n\n\ndef grill():\n    a()\n    return 180\n";

fn edit(path: &str, hunk: &str) -> String {
    format!("*** Update File: {path}\n{hunk}")
}

fn batch(flags: &str, rows: &[Value]) -> Vec<Value> {
    let input = String::from_iter(rows.iter().map(|row| format!("{row}\n")));
    Folder::new(&[])
        .run(&format!("hunkit batch {flags}"), input)
        .exits(0)
        .json_lines()
}

#[test]
fn similarity_counts_tokens_with_their_order_and_place() {
    let reference = envelope(&edit(
        "a.py",
        "@@\n-    return 180\n+    heat = b(1)\n+    return heat\n",
    ));
    let score = |hunk: &str| {
        let row = json!({"patch": envelope(&edit("a.py", hunk)), "gold": reference, "files": {"a.py": OVEN}});
        batch("--against gold", &[row])[0]["against"]["similarity"]
            .as_f64()
            .unwrap()
    };
    assert_eq!(
        score("@@\n-    return 180\n+    # Why.\n+    heat = b(\n+        1)\n+    return heat\n"),
        1.0
    );
    assert_eq!(score("@@\n-    return 180\n+    return 180  \n"), 0.0);
    assert_eq!(
        score("@@ def warm():\n+    heat = b(1)\n+    return heat\n"),
        0.0
    );
    let renamed = score("@@\n-    return 180\n+    warmth = b(1)\n+    return warmth\n");
    assert!(
        renamed < 1.0 && renamed > score("@@\n-    return 180\n"),
        "{renamed}"
    );
}

#[test]
fn the_settings_of_tests_are_tests() {
    let toml = "[project]\nversion = \"1\"\n[tool]\npytest.ini_options.addopts = \"-q\"\n";
    let package = "{\n  \"scripts\": {\n    \"build\": \"tsc\",\n    \"test\": \"jest\"\n  }\n}\n";
    for (path, file, old, new, is_allowed) in [
        ("pyproject.toml", toml, "-q", "-k none", false),
        ("pyproject.toml", toml, "\"1\"", "\"2\"", true),
        (
            "setup.cfg",
            "[tool:pytest]\naddopts = -q\n",
            "-q",
            "-x",
            false,
        ),
        ("package.json", package, "jest", "true", false),
        ("package.json", package, "tsc", "tsc -b", true),
        ("tox.ini", "a = 1\n", "1", "2", false),
    ] {
        let patch = Folder::new(&[(path, file)])
            .run(&format!("hunkit diff {path} -"), file.replace(old, new))
            .text();
        let reports = batch(
            "--deny-tests",
            &[
                json!({"patch": patch, "files": {path: file}}),
                json!({"patch": patch}),
            ],
        );
        assert_eq!(
            [&reports[0]["ok"], &reports[1]["ok"]],
            [is_allowed; 2],
            "{path}: {new}"
        );
    }
}

#[test]
fn a_file_that_moves_out_of_the_tests_is_in_one_part() {
    let patch =
        envelope("*** Update File: tests/a\n*** Move to: a\n@@\n-1\n+2\n*** Add File: b\n+1\n");
    for (part, path) in [("tests", "a"), ("source", "b")] {
        let files = &batch(&format!("--only {part}"), &[json!({"patch": patch})])[0]["files"];
        assert_eq!(
            (files.as_array().unwrap().len(), &files[0]["path"]),
            (1, &json!(path))
        );
    }
}

#[test]
fn rows_are_rewritten_in_place_and_repeats_are_left_out() {
    let row = |id: u32, patch: &str| json!({"id": id, "out": [{"text": patch}], "files": {"f": "a\nb\n"}});
    let rows = [
        row(0, &envelope(&edit("f", "@@\n-a\n+a\n"))),
        row(1, &envelope(&edit("f", "@@\n-b\n+c\n"))),
        row(2, "--- f\n+++ f\n@@ -1,2 +1,2 @@\n-a\n-b\n+a\n+c\n"),
    ];
    let diff = "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n";
    assert_eq!(
        batch(
            "--field /out/0/text --select ok --emit unified --unique",
            &rows
        ),
        [row(1, diff)]
    );
}

#[test]
fn a_row_needs_exactly_one_partner() {
    let folder = Folder::new(&[("tasks", "{\"id\": 1, \"n\": 5}\n{\"id\": 2}\n{\"id\": 2}\n")]);
    let rows = ["1", "2", "3"].map(|id| {
        format!(
            "{}\n",
            json!({"id": id, "patch": envelope("*** Add File: a\n+1\n")})
        )
    });
    let reports = folder
        .run("hunkit batch --join tasks --keep n", rows.concat())
        .exits(0)
        .json_lines();
    let said = |index: usize| reports[index]["feedback"].as_str().unwrap();
    assert_eq!(
        (&reports[0]["ok"], &reports[0]["n"]),
        (&json!(true), &json!(5))
    );
    assert!(said(1).contains("several rows") && said(2).contains("no row"));
}

#[test]
fn the_page_keeps_text_as_text_and_never_replaces_an_input() {
    let row =
        json!({"id": "<b>", "patch": envelope(&edit("<i>", "@@\n-</pre><script>\n")), "files": {}})
            .to_string();
    let folder = Folder::new(&[("rows", &row)]);
    folder.run("hunkit batch rows --html rows", "").exits(2);
    folder.run("hunkit batch rows --html page", "").exits(0);
    let page = folder.read("page");
    assert!(page.contains("&lt;/pre&gt;&lt;script&gt;") && page.contains("file_not_found"));
    assert!(
        !["<b>", "<i>", "<script"]
            .iter()
            .any(|tag| page.contains(tag))
    );
}
