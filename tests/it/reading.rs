//! Finding the patch in a reply, and the syntax of each format.

use crate::support::{
    Folder, apply, assert_doubts, assert_edits, assert_refuses, codes, envelope, unified, v4a,
};
use hunkit::Code::*;
use hunkit::{Options, Stream};
use serde_json::json;

fn paths(reply: &str) -> Vec<String> {
    let patch = hunkit::parse(reply.as_bytes(), &Options::default());
    assert!(patch.is_valid(), "{:?}", patch.diagnostics());
    patch
        .files()
        .iter()
        .map(|file| String::from_utf8_lossy(file.path()).into())
        .collect()
}

#[test]
fn every_wrapper_gives_the_same_edit() {
    for patch in [
        v4a("@@\n a\n-b\n+c\n"),
        unified("@@ -1,2 +1,2 @@\n a\n-b\n+c\n"),
    ] {
        let indented: String = patch.lines().map(|line| format!("   {line}\n")).collect();
        let replies = [
            format!("<patch>{patch}</patch>"),
            format!("Sure:\n\n~~~~\n{patch}~~~~\n\nDone."),
            format!("1. First\n\n   ```\n{indented}   ```\n"),
            format!("apply_patch <<'PATCH'\n{patch}PATCH\n"),
            format!("\u{FEFF}{}", patch.replace('\n', "\r\n")),
            json!({"type": "custom_tool_call", "name": "apply_patch", "input": patch}).to_string(),
            json!({"type": "function_call", "arguments": json!({"command": ["apply_patch", patch]}).to_string()})
                .to_string(),
            json!({"type": "shell_call", "action": {"commands": ["ls", format!("apply_patch <<EOF\n{patch}EOF")]}})
                .to_string(),
            format!("I will call:\n```json\n{}\n```\n", json!({"patch": patch})),
        ];
        replies
            .iter()
            .for_each(|reply| assert_edits("a\nb\n", reply, "a\nc\n", &[]));
    }
    assert_edits(
        "b\n",
        &format!("apply_patch '{}'", v4a("-b\n+c\n").trim_end()),
        "c\n",
        &[],
    );
}

#[test]
fn a_shell_calls_folder_is_followed() {
    let script = format!(
        "cd 'my dir' && apply_patch <<'EOF'\n{}EOF",
        envelope("*** Delete File: f\n")
    );
    assert_eq!(paths(&script), ["my dir/f"]);
    for command in [
        "cd sub && git apply",
        "pushd sub; patch -p1",
        "git -C sub apply",
    ] {
        assert_eq!(
            paths(&format!(
                "{command} <<'EOF'\n{}EOF\n",
                unified("@@ -1 +1 @@\n-a\n+b\n")
            )),
            ["sub/f"]
        );
    }
    let call = json!({"type": "local_shell_call", "action": {"command": ["bash", "-lc", script], "working_directory": "top"}});
    assert_eq!(paths(&call.to_string()), ["top/my dir/f"]);
    assert_eq!(
        paths(&format!(
            "Afterwards run\ncd build\nto check.\n{}",
            envelope("*** Delete File: f\n")
        )),
        ["f"]
    );
}

#[test]
fn an_operations_diff_cannot_name_another_file() {
    for diff in [
        "-a\n*** Delete File: g\n",
        "-a\n*** Move to: g\n",
        "*** Begin Patch\n-a\n",
    ] {
        assert_refuses(
            "a\n",
            &json!({"type": "update_file", "path": "f", "diff": diff}).to_string(),
            UnprefixedLine,
        );
    }
    assert_eq!(
        paths(&json!([{"type": "delete_file", "path": "f\n*** Delete File: g"}]).to_string()),
        ["f\n*** Delete File: g"]
    );
    assert_refuses(
        "",
        r#"{"type": "create_file", "path": "f", "diff": "+a"#,
        Truncated,
    );
    assert_refuses("", &"[".repeat(100_000), LimitExceeded);
}

#[test]
fn nothing_that_looks_like_a_hunk_is_dropped_in_silence() {
    let complete = unified("@@ -1 +1 @@\n-a\n+b\n");
    assert_doubts(
        "a\n",
        &format!("{complete}\nAlso:\n+c\n"),
        IgnoredLine,
        "b\n",
    );
    assert_refuses(
        "a\n",
        &format!("{complete}\n+ fixes the bug\n"),
        UnprefixedLine,
    );
    assert_refuses(
        "a\n",
        &format!("{complete}\nIn the other file:\n@@ -1 +1 @@\n-x\n+y\n"),
        MissingHeader,
    );
    assert_refuses(
        "a\n",
        &format!("{complete}\nAnd:\n{}", envelope("*** Delete File: g\n")),
        WrongFormat,
    );
    assert_refuses("a\n", &format!("{}@@\n-x\n", v4a("-a\n")), MissingHeader);
    assert_refuses(
        "a\n",
        &format!("```\n{}```\n", unified("@@ -1 +1,2 @@\n-a\n+b\nc\n")),
        UnprefixedLine,
    );
    assert_refuses("a\n", &format!("{complete}--- a/g"), Truncated);
    assert_refuses(
        "a\n",
        &format!(
            "{}```json\n{}\n```\n",
            v4a("-a\n"),
            json!({"type": "delete_file", "path": "f"})
        ),
        IgnoredCall,
    );
    assert_doubts(
        "a\n",
        &format!("{}Also:\n```diff\n b\n- c\n```\n", v4a("-a\n")),
        IgnoredLine,
        "",
    );
    assert_refuses(
        "a\n",
        &format!(
            "```\n{}```\n",
            unified("@@ -1,5 +1,5 @@\n-a\n+b\n```\n y\n```\n-z\n+Z\n")
        ),
        UnprefixedLine,
    );
    assert_doubts(
        "a\nc\n",
        &format!("```\n{complete}@@ -2,2 +2,2 @@\n c\n"),
        Truncated,
        "b\nc\n",
    );
}

#[test]
fn stray_spaces_after_a_complete_hunk_are_not_context() {
    assert_edits("a\n", &unified("@@ -1 +1 @@\n-a\n+b\n   \n \n"), "b\n", &[]);
    assert_edits(
        "a\n\n",
        &unified("@@ -1,2 +1,2 @@\n-a\n+b\n \n \n"),
        "b\n\n",
        &[],
    );
    assert_edits(
        "a\n\nc\n",
        &unified("@@ -1 +1 @@\n-a\n+b\n \n@@ -3 +3 @@\n-c\n+d\n"),
        "b\n\nd\n",
        &[HunkCountMismatch],
    );
}

#[test]
fn other_tools_headers_are_read() {
    assert_eq!(
        paths("Index: f\n====\n--- f\t(revision 3)\n+++ f\t(working copy)\n@@ -1 +1 @@\n-a\n+b\n"),
        ["f"]
    );
    assert_eq!(
        paths(
            "diff -r 12 -r 34 f\n--- a/f\tMon Jan 01\n+++ b/f\tTue Jan 02\n@@ -1 +1 @@\n-a\n+b\n"
        ),
        ["f"]
    );
    assert_eq!(
        paths(
            "--- old/a b  2020-01-02 10:00:00\n+++ new/a b  2020-01-03 10:00:00\n@@ -1 +1 @@\n-a\n+b\n"
        ),
        ["a b"]
    );
    assert_eq!(
        paths("diff --git \"a/é\\t\" \"b/é\\t\"\nnew file mode 100644\n"),
        ["é\t"]
    );
    let removal = "--- a/f\t2020-01-02 10:00:00\n+++ b/f\t1970-01-01 00:00:00\n@@ -1 +0,0 @@\n-a\n";
    assert_eq!(
        apply(&[("f", "a\n")], removal, &Options::default())
            .unwrap()
            .0,
        []
    );
}

#[test]
fn a_binary_patch_with_no_block_names_its_file() {
    let patch = hunkit::parse(
        b"diff --git a/f.bin b/f.bin\nindex 12..34\nGIT binary patch\n",
        &Options::default(),
    );
    let problem = &patch.diagnostics()[0];
    assert_eq!(
        (problem.code, problem.path.as_deref()),
        (InvalidBinary, Some("f.bin"))
    );
}

#[test]
fn a_mode_is_read_after_ids_that_a_model_shortened() {
    let diff =
        b"diff --git a/f b/f\nindex abc...def... 100755\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n";
    let options = Options::default();
    for patch in [
        hunkit::parse(diff, &options),
        hunkit::internals::parse_uncut(diff, &options),
    ] {
        assert_eq!(patch.files()[0].modes().0, Some(hunkit::Mode::Executable));
    }
}

#[test]
fn combined_and_context_diffs_are_named() {
    for (diff, name) in [
        (
            "diff --cc f\n--- a/f\n+++ b/f\n@@@ -1 -1 +1 @@@\n- a\n++b\n",
            "combined",
        ),
        (
            "*** f\n--- f\n***************\n*** 1 ****\n! a\n",
            "context",
        ),
    ] {
        assert!(
            assert_refuses("a\n", diff, UnsupportedDiff)
                .to_string()
                .contains(name)
        );
    }
}

#[test]
fn every_syntax_error_has_its_line_and_column() {
    let reply = "Steps:\n  *** Begin Patch\n  *** Add File: a\n  +1\n  two\n  *** Update File: b\n  *** End Patch\n";
    let patch = hunkit::parse(reply.as_bytes(), &Options::default());
    let found: Vec<_> = patch
        .diagnostics()
        .iter()
        .filter(|problem| problem.span.is_some())
        .map(|problem| (problem.code, problem.line, problem.column))
        .collect();
    assert_eq!(found, [(UnprefixedLine, 5, 3), (EmptyHunk, 6, 3)]);
}

#[test]
fn an_unknown_name_in_json_is_quoted_with_its_control_characters_escaped() {
    let reply = json!({"type": "\x1b[2J_file", "path": "f"}).to_string();
    let patch = hunkit::parse(reply.as_bytes(), &Options::default());
    assert_eq!(
        patch.diagnostics()[0].message,
        "the operation cannot be read: unknown variant `\\u{1b}[2J_file`, \
         expected one of `create_file`, `update_file`, `delete_file`"
    );
    let error = hunkit::Policy::from_json(br#"{"\u001b[2J": 1}"#)
        .unwrap_err()
        .to_string();
    assert!(error.starts_with("unknown field `\\u{1b}[2J`"), "{error:?}");
}

#[test]
fn a_side_that_does_not_exist_has_no_mode() {
    let modes = |rest: &str| {
        let reply = format!("diff --git a/f b/f\nindex 1111111..2222222 100755\n{rest}");
        hunkit::parse(reply.as_bytes(), &Options::default()).files()[0].modes()
    };
    let executable = Some(hunkit::Mode::Executable);
    assert_eq!(
        modes("--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+a\n"),
        (None, executable)
    );
    assert_eq!(
        modes("--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n"),
        (executable, None)
    );
}

#[test]
fn the_last_section_in_a_fence_belongs_to_that_fence() {
    let (reply, options) = (
        include_bytes!("../../fuzz/seeds/text/git-fenced"),
        Options::default(),
    );
    let fixed = hunkit::fix(&hunkit::parse(reply, &options), None, &options)
        .unwrap()
        .text;
    let commits: Vec<_> = str::from_utf8(&fixed).unwrap().split("\nFrom 0").collect();
    assert_eq!(
        commits
            .iter()
            .map(|commit| commit.matches("diff --git").count())
            .collect::<Vec<_>>(),
        [2, 1]
    );
}

#[test]
fn a_stream_counts_as_it_goes_and_cannot_be_applied_unfinished() {
    let mut stream = Stream::new(Options::default());
    stream.push(b"*** Begin Patch\n*** Delete File: old\n*** Update File: f\n@@\n");
    for count in 1..40 {
        stream.push(b"+x\n-");
        stream.push(b"y\n");
        assert_eq!(
            (
                stream.files().len(),
                stream.files()[1].added,
                stream.files()[1].removed
            ),
            (2, Some(count), Some(count))
        );
    }
    let refusal = hunkit::plan(
        &stream.finish(),
        &hunkit::MemoryTree::new(),
        &Options::default(),
    )
    .unwrap_err();
    assert_eq!(codes(refusal.report()), [Truncated]);
}

#[test]
fn a_stream_lists_no_draft_and_its_counts_end_as_the_parse_does() {
    let reply = format!(
        "<think>\n{}</think>\n{}",
        envelope("*** Add File: draft\n+x\n"),
        v4a("@@\n-a\n+b\n+c\n")
    );
    let mut stream = Stream::new(Options::default());
    for byte in reply.bytes() {
        stream.push(&[byte]);
        assert!(stream.files().iter().all(|file| file.path == "f"));
    }
    let running = stream.files().to_vec();
    assert_eq!(
        running,
        hunkit::stat(&stream.finish(), None, &Options::default()).files
    );
    assert_eq!((running[0].added, running[0].removed), (Some(2), Some(1)));
}

#[test]
fn each_models_template_gives_the_same_edit() {
    let arguments = json!({"path": "f", "old_string": "a", "new_string": "b"});
    let fields = |form: &str| {
        [("path", "f"), ("old_string", "a"), ("new_string", "b")]
            .map(|(key, value)| form.replace("KEY", key).replace("VALUE", value))
    };
    for reply in [
        format!(
            "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>edit<｜tool▁sep｜>{arguments}<｜tool▁call▁end｜><｜tool▁calls▁end｜>"
        ),
        format!(
            "<｜DSML｜function_calls>\n<｜DSML｜invoke name=\"edit\">\n{}</｜DSML｜invoke>\n</｜DSML｜function_calls>",
            fields("<｜DSML｜parameter name=\"KEY\" string=\"true\">VALUE</｜DSML｜parameter>\n")
                .concat()
        ),
        format!(
            "<|tool_calls_section_begin|><|tool_call_begin|>functions.edit:0<|tool_call_argument_begin|>{arguments}<|tool_call_end|><|tool_calls_section_end|>"
        ),
        format!(
            "<minimax:tool_call>\n<invoke name=\"edit\">\n{}</invoke>\n</minimax:tool_call>",
            fields("<parameter name=\"KEY\">VALUE</parameter>\n").concat()
        ),
        format!(
            "<|tool_call>call:edit{{{}}}<tool_call|>",
            fields("KEY:<|\"|>VALUE<|\"|>").join(",")
        ),
        format!(
            "<start_function_call>call:edit{{{}}}<end_function_call>",
            fields("KEY:<escape>VALUE<escape>").join(",")
        ),
        format!(
            "[THINK]\n{}[/THINK][TOOL_CALLS]edit[ARGS]{arguments}",
            v4a("-a\n+draft\n")
        ),
        format!(
            "<|python_tag|>{}<|eom_id|>",
            json!({"name": "edit", "parameters": arguments})
        ),
    ] {
        assert_edits("a\n", &reply, "b\n", &[]);
    }
}

#[test]
fn no_patch_names_what_it_saw() {
    let script = |command: &str| crate::support::call("bash", json!({"command": command}));
    for (reply, seen) in [
        (
            crate::support::call("get_weather", json!({"city": "Oslo"})),
            "get_weather",
        ),
        (
            script(&format!(
                "git apply --check <<'E'\n{}E",
                unified("@@ -1 +1 @@\n-a\n+b\n")
            )),
            "only checks",
        ),
        (v4a("-a\n+b\n").replace('\n', "\\n"), "escaped"),
        ("{}".into(), "JSON"),
    ] {
        let refusal = crate::support::apply(&[("f", "a\n")], &reply, &Options::default())
            .unwrap_err()
            .to_string();
        assert!(
            refusal.contains(seen) && !refusal.contains("empty"),
            "{refusal}"
        );
    }
}

#[test]
fn a_marker_on_the_first_line_of_a_patch_is_an_error_and_no_endless_loop() {
    let reply = b"Do:\n  *** Begin Patch\n  *** Begin Patch<invoke name=e\n";
    let patch = hunkit::parse(reply, &hunkit::Options::default());
    assert!(
        patch
            .diagnostics()
            .iter()
            .any(|problem| problem.code == hunkit::Code::Truncated)
    );
}

#[test]
fn options_can_be_used_inside_catch_unwind() {
    let options = hunkit::Options::default();
    let is_valid = std::panic::catch_unwind(|| hunkit::parse(b"prose", &options).is_valid());
    assert_eq!(is_valid.ok(), Some(false));
}

#[test]
fn a_diff_that_adds_an_end_marker_keeps_the_blank_context_below_it() {
    let folder = Folder::new(&[("f.md", "a\nb\n\n")]);
    folder
        .run(
            "hunkit apply",
            "--- f.md\n+++ f.md\n@@ -1,3 +1,3 @@\n a\n-b\n+*** End Patch\n \n",
        )
        .exits(0);
    assert_eq!(folder.read("f.md"), "a\n*** End Patch\n\n");
}
