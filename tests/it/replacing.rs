//! SEARCH/REPLACE blocks and string replacement.

use crate::support::{Folder, assert_edits, assert_refuses, call, json_codes, v4a};
use hunkit::Code::*;
use serde_json::{Value, json};

fn edit(old: &str, new: &str) -> String {
    call(
        "Edit",
        json!({"file_path": "f", "old_string": old, "new_string": new}),
    )
}

const BLOCK: &str = "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n";

#[test]
fn an_edit_keeps_each_ending_the_bom_and_a_missing_final_newline() {
    assert_edits(
        "\u{FEFF}a\r\nb\nc\r\nd",
        &edit("a\nb\nc\nd\n", "a\nb\nx\nc\ny\n"),
        "\u{FEFF}a\r\nb\nx\r\nc\r\ny",
        &[],
    );
    assert_edits("a\r\nb\r\n", &edit("\nb", ""), "a\r\n", &[]);
    assert_edits("a\r\nb\r\n", &edit("a\r\nb\r\n", "a\nb\n"), "a\nb\n", &[]);
    assert_edits("\u{FEFF}a\n", &edit("a", "\u{FEFF}b"), "\u{FEFF}b\n", &[]);
    let insert = |line| {
        call(
            "str_replace_editor",
            json!({"command": "insert", "path": "f", "insert_line": line, "new_str": "x"}),
        )
    };
    assert_edits("\u{FEFF}a\r\nb", &insert(0), "\u{FEFF}x\r\na\r\nb", &[]);
    assert_edits("a\r\nb", &insert(2), "a\r\nb\r\nx", &[]);
    assert_refuses("a\n", &insert(2), ContextNotFound);
}

#[test]
fn matches_that_overlap_are_two() {
    assert_refuses("aaa\n", &edit("aa", "b"), AmbiguousMatch);
}

#[test]
fn the_nearest_miss_of_an_edit_is_the_line_that_differs() {
    let refusal = assert_refuses(
        "let total = sum(\n    prices,\n);\n",
        &edit("sum(\n    price,\n)", "0"),
        ContextNotFound,
    );
    assert!(
        refusal.to_string().contains("file has:  \"    prices,\""),
        "{refusal}"
    );
}

#[test]
fn counts_and_limits_see_the_real_lines_or_nothing() {
    let folder = Folder::new(&[("f", "x = val(1)\nsame\ny = val(2)\n")]);
    let all = call(
        "Edit",
        json!({"file_path": "f", "old_string": "val", "new_string": "eval", "replace_all": true}),
    );
    let write = call(
        "Write",
        json!({"file_path": "f", "content": "x = eval(1)\nsame\ny = eval(2)\n"}),
    );
    for patch in [all, write] {
        let unread = folder
            .run("hunkit lint --json --max-lines 99", &patch)
            .exits(1)
            .json();
        assert_eq!(
            (
                json_codes(&unread),
                &unread["files"][0]["added"],
                &unread["totals"]["removed"]
            ),
            (vec!["line_count_unknown"], &Value::Null, &Value::Null)
        );
        assert_eq!(
            folder.run("hunkit stat --numstat -C .", &patch).text(),
            "2\t2\tf\n"
        );
        let forbidden = folder
            .run(
                "hunkit apply --json --max-lines 4 --forbid eval\\(1",
                &patch,
            )
            .exits(1)
            .json();
        assert_eq!(json_codes(&forbidden), ["forbidden_text"]);
    }
}

#[test]
fn a_block_with_no_name_takes_the_last_one_unless_another_file_is_mentioned() {
    let second = BLOCK.replace("\na\n", "\nc\n");
    assert_edits(
        "a\nc\n",
        &format!("f\n```\n{BLOCK}```\nAnd then:\n```\n{second}```\n"),
        "b\nb\n",
        &[],
    );
    assert_refuses(
        "a\nc\n",
        &format!("f\n```\n{BLOCK}```\nNow in `g.py`, do this:\n```\n{second}```\n"),
        MissingHeader,
    );
}

#[test]
fn a_file_named_further_above_a_block_stops_it_from_taking_the_last_name() {
    let second = BLOCK.replace("\na\n", "\nc\n");
    let reply = format!("f\n```\n{BLOCK}```\n## g.py\nChange this too:\n```\n{second}```\n");
    assert_refuses("a\nc\n", &reply, MissingHeader);
}

#[test]
fn a_block_with_other_marker_words_is_not_passed_over() {
    for (opener, closer) in [("ORIGINAL", "UPDATED"), ("search", "replace")] {
        let second = format!("<<<<<<< {opener}\nc\n=======\nd\n>>>>>>> {closer}\n");
        assert_refuses("a\nc\n", &format!("f\n{BLOCK}f\n{second}"), InvalidBlock);
    }
    let conflict = "<<<<<<< HEAD\nc\n=======\nd\n>>>>>>> topic\n";
    assert_edits("a\n", &format!("{conflict}\nf\n{BLOCK}"), "b\n", &[]);
}

#[test]
fn roos_dashes_under_the_divider_are_not_written() {
    let block = |new| {
        format!(
            "f\n<<<<<<< SEARCH\n:start_line:1\n-------\na\n=======\n{new}\nb\n>>>>>>> REPLACE\n"
        )
    };
    assert_refuses("a\n", &block("-------"), InvalidBlock);
    assert_edits("a\n", &block("\\-------"), "-------\nb\n", &[]);
}

#[test]
fn new_text_under_a_wrong_name_is_not_a_deletion() {
    let with = |key: &str, value: &str| {
        call(
            "str_replace_editor",
            json!({"command": "str_replace", "path": "f", "old_str": "a", key: value}),
        )
    };
    assert_refuses("ab\n", &with("new_string", "x"), InvalidJson);
    assert_refuses("ab\n", &with("file_text", "x"), InvalidJson);
    assert_edits("a-b\n", &with("file_text", ""), "-b\n", &[]);
    assert_edits("a-b\n", &with("security_risk", "LOW"), "-b\n", &[]);
}

#[test]
fn a_call_that_cannot_be_followed_stops_the_others() {
    for (tool, input) in [
        ("Write", json!({"content": "x"})),
        ("Edit", json!({})),
        (
            "write_file",
            json!({"path": "f", "content": "x", "mode": "append"}),
        ),
        ("apply_diff", json!({"args": "<file><path>f</path></file>"})),
    ] {
        assert_refuses(
            "a\n",
            &format!("[{},{}]", edit("a", "b"), call(tool, input)),
            InvalidJson,
        );
    }
}

#[test]
fn claude_codes_fields_are_read_under_other_tools_names() {
    for tool in ["search_replace", "edit_file"] {
        let input = json!({"file_path": "f", "old_string": "a", "new_string": "b"});
        assert_edits("a\n", &call(tool, input), "b\n", &[]);
    }
}

#[test]
fn a_chat_stored_as_a_string_is_read_as_the_chat() {
    let chat = json!([
        {"role": "user", "content": v4a("-a\n+z\n")},
        {"role": "assistant", "content": v4a("-a\n+b\n")},
    ]);
    let record = json!({"messages": chat.to_string()});
    assert_edits("a\n", &record.to_string(), "b\n", &[]);
    let nested = json!({"messages": json!([record]).to_string()});
    assert_refuses("a\n", &nested.to_string(), LimitExceeded);
}

#[test]
fn a_block_in_a_list_item_loses_the_items_indentation() {
    let item: String = format!("f\n```\n{BLOCK}```\n")
        .lines()
        .map(|line| format!("   {line}\n"))
        .collect();
    assert_edits("a\n", &format!("1. Change it:\n{item}"), "b\n", &[]);
}

#[test]
fn an_indented_underline_is_never_the_divider() {
    let new = "def f():\n    \"\"\"\n    Examples\n    ========\n    \"\"\"\n";
    assert_edits(
        "a\n",
        &format!("f\n{}", BLOCK.replace("b\n", new)),
        new,
        &[],
    );
}

#[test]
fn a_near_line_number_settles_duplicates_and_one_between_them_does_not() {
    let numbered = |line: usize| {
        format!(
            "f\n{}",
            BLOCK.replace(
                "SEARCH\n",
                &format!("SEARCH\n:start_line:{line}\n-------\n")
            )
        )
    };
    assert_edits(
        "a\n2\n3\n4\n5\n6\na\n",
        &numbered(6),
        "a\n2\n3\n4\n5\n6\nb\n",
        &[],
    );
    assert_refuses("a\n2\n3\n4\n5\n6\na\n", &numbered(4), AmbiguousMatch);
}

#[test]
fn every_broken_block_is_reported_in_one_pass() {
    let reply = format!(
        "f\n{}\nf\n{}\nf\n<<<<<<< SEARCH\na\n",
        BLOCK.replace("=======\n", ""),
        BLOCK.replace("<<<<<<< SEARCH\n", "")
    );
    let report = Folder::new(&[])
        .run("hunkit lint --json --ignore wrapper_removed", reply)
        .exits(1)
        .json();
    assert_eq!(
        json_codes(&report),
        ["invalid_block", "missing_header", "truncated"]
    );
}

#[test]
fn calls_that_only_look_and_other_tools_of_the_same_name_are_no_edits() {
    let others = [
        call(
            "str_replace_editor",
            json!({"command": "view", "path": "f"}),
        ),
        call(
            "edit_file",
            json!({"path": "f", "edits": [{"oldText": "a", "newText": "z"}], "dryRun": true}),
        ),
        call("mcp__db__write", json!({"table": "t", "content": "x"})),
    ];
    assert_edits(
        "a\n",
        &format!("[{},{}]", others.join(","), edit("a", "b")),
        "b\n",
        &[],
    );
    assert_refuses(
        "a\n",
        &call(
            "str_replace_editor",
            json!({"command": "undo_edit", "path": "f"}),
        ),
        InvalidJson,
    );
    assert_edits(
        "a\n",
        &call("edit_file", json!({"path": "f", "diff": v4a("-a\n+b\n")})),
        "b\n",
        &[],
    );
}

#[test]
fn clines_tags_write_a_file_and_a_cut_off_one_is_refused() {
    let write = "<write_to_file>\n<path>f</path>\n<content>\n<content>x</content>\n<p/>\n</content>\n</write_to_file>";
    assert_edits("a\n", write, "<content>x</content>\n<p/>\n", &[]);
    assert_refuses("a\n", &write[..write.len() - 30], Truncated);
}

#[test]
fn conversion_widens_a_piece_until_it_is_unique_and_names_what_it_cannot_say() {
    let twin = "1\n2\n3\n4\nx\n5\n6\n7\n8\n";
    for to in ["blocks", "edits"] {
        let folder = Folder::new(&[("f", &format!("a\n{twin}b\n{twin}"))]);
        let converted = folder
            .run(
                &format!("hunkit convert --to {to}"),
                v4a("@@ b\n-x\n+=======\n"),
            )
            .exits(0)
            .stdout;
        folder
            .run(&format!("hunkit apply --repair --format {to}"), converted)
            .exits(0);
        assert_eq!(
            folder.read("f"),
            format!("a\n{twin}b\n{}", twin.replace('x', "======="))
        );
        let refused = folder
            .run(
                &format!("hunkit convert --to {to}"),
                v4a("*** Move to: g\n"),
            )
            .exits(1);
        assert!(
            refused.stderr.contains("cannot say a move"),
            "{}",
            refused.stderr
        );
    }
}
