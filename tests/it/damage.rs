//! Edits that are placed rightly, and would still wreck the file.

use crate::support::{
    Folder, assert_doubts, assert_edits, assert_refuses, call, envelope, json_codes, unified, v4a,
};
use hunkit::Code::*;
use serde_json::json;

const CODE: &str =
    "def load():\n    return read()\n\ndef save(data):\n    check(data)\n    write(data)\n";

fn write(content: &str) -> String {
    call("Write", json!({"file_path": "f", "content": content}))
}

fn edit(old: &str, new: &str) -> String {
    call(
        "Edit",
        json!({"file_path": "f", "old_string": old, "new_string": new}),
    )
}

#[test]
fn a_placeholder_does_not_take_the_place_of_code() {
    let lazy = "def load():\n    return None\n\n# ... rest of the file unchanged ...\n";
    assert_doubts(CODE, &write(lazy), ElidedCode, lazy);
    let added: String = lazy.lines().map(|line| format!("+{line}\n")).collect();
    assert_refuses(
        CODE,
        &envelope(&format!("*** Delete File: f\n*** Add File: f\n{added}")),
        ElidedCode,
    );
    assert_refuses("word=otter-lamp\n", &write("word=[REDACTED]\n"), ElidedCode);
}

#[test]
fn a_comment_that_loses_nothing_is_a_comment() {
    let commented = CODE.replace("    check", "    # The order remains unchanged.\n    check");
    assert_edits(CODE, &write(&commented), &commented, &[]);
}

#[test]
fn only_true_ids_spare_a_diff() {
    let (before, after) = ("a\nload()\n", "a\n# ... rest unchanged ...\n");
    let patch = unified("@@ -1,2 +1,2 @@\n a\n-load()\n+# ... rest unchanged ...\n");
    let refusal = assert_refuses(before, &format!("diff --git a/f b/f\n{patch}"), ElidedCode);
    assert!(refusal.to_string().contains("pass `--ignore elided_code`"));
    let folder = crate::support::Folder::new(&[("f", before)]);
    assert_edits(
        before,
        &folder.run("hunkit diff f -", after).text(),
        after,
        &[],
    );
}

#[test]
fn leftovers_of_transport_are_refused() {
    for content in [
        "1→def load():\n2→    return 1\n",
        "def load():\\n    return 1\\n",
        "load()\n</content>\n",
        "lo\0ad()\n",
        "*** Begin Patch\n",
    ] {
        assert_doubts(CODE, &write(content), StrayText, content);
    }
    let fenced = call(
        "write_to_file",
        json!({"path": "g.py", "content": "```python\nx = 1\n```\n"}),
    );
    assert_refuses(CODE, &fenced, StrayText);
}

#[test]
fn old_text_that_is_cut_at_the_wrong_place_is_refused() {
    let before = "for x in xs:\n\tif x:\n\t\tsend(x)\n";
    assert_refuses(
        before,
        &edit("\tsend(x)", "\tsend(x)\n\tlog(x)"),
        IndentMismatch,
    );
    assert_edits(
        before,
        &edit("\t\tsend(x)", "\t\tsend(x)\n\t\tlog(x)"),
        &format!("{before}\t\tlog(x)\n"),
        &[],
    );
}

#[test]
fn an_overwrite_keeps_crlf_and_the_bom() {
    assert_edits(
        "\u{FEFF}a\r\nb\r\n",
        &write("a\nc\n"),
        "\u{FEFF}a\r\nc\r\n",
        &[],
    );
}

#[test]
fn utf8_never_goes_into_a_file_of_another_encoding() {
    let (folder, shift_jis) = (Folder::new(&[]), b"name = \"\x96\xbc\"\nx = 1\n");
    folder.write("f", shift_jis);
    for command in ["apply", "lint -C ."] {
        let report = folder
            .run(
                &format!("hunkit {command} --json"),
                v4a(" x = 1\n+y = \"前\"\n"),
            )
            .exits(1)
            .json();
        assert_eq!(json_codes(&report), ["invalid_encoding"]);
    }
    assert_eq!(std::fs::read(folder.root.join("f")).unwrap(), shift_jis);
}

#[test]
fn a_path_that_only_a_shell_or_a_browser_could_follow_is_refused() {
    for path in [
        "~/notes",
        "$HOME/notes",
        "https://example.com/notes",
        "a\nb",
    ] {
        assert_refuses(
            "",
            &call("Write", json!({"file_path": path, "content": "x\n"})),
            InvalidPath,
        );
    }
}
