//! A workspace, as a harness uses it.

use hunkit::{MemoryTree, Options, Workspace};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use serde_json::{Value, json};

type Space = Workspace<MemoryTree>;

fn workspace(files: &[(&str, &str)], mut options: Value) -> Space {
    options["repair"] = true.into();
    Workspace::new(
        files.iter().copied().collect(),
        Options::from_json(options.to_string().as_bytes()).unwrap(),
    )
}

fn call(workspace: &mut Space, tool: &str, input: Value) -> Result<String, String> {
    let [answer] = &workspace
        .handle(crate::support::call(tool, input).as_bytes())
        .unwrap()[..]
    else {
        panic!("not one answer")
    };
    let text = answer["content"].as_str().unwrap().into();
    if answer["is_error"] == true {
        Err(text)
    } else {
        Ok(text)
    }
}

fn view(workspace: &mut Space, path: &str) -> Result<String, String> {
    call(workspace, "view", json!({"file_path": path}))
}

fn write(workspace: &mut Space, path: &str, content: &str) -> Result<String, String> {
    call(
        workspace,
        "write",
        json!({"file_path": path, "content": content}),
    )
}

fn edit(workspace: &mut Space, old: &str, new: &str) -> Result<String, String> {
    call(
        workspace,
        "edit",
        json!({"file_path": "f", "old_string": old, "new_string": new}),
    )
}

fn text(workspace: &Space) -> String {
    String::from_utf8(workspace.files().get("f").unwrap().into()).unwrap()
}

#[test]
fn each_of_its_own_open_calls_gets_one_answer() {
    let part = |id: &str, name: &str, input: Value| json!({"type": "tool_use", "id": id, "name": name, "input": input});
    let change = |id, old: &str, new: &str| {
        part(
            id,
            "edit",
            json!({"file_path": "f", "old_string": old, "new_string": new}),
        )
    };
    let conversation = json!([
        {"role": "assistant", "content": [change("done", "a", "twice")]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "done", "content": "M f"}]},
        {"role": "assistant", "content": [change("1", "no", "x"), part("2", "bash", json!({"command": "rm f"})), change("3", "a", "b"),
            part("4", "str_replace_based_edit_tool", json!({"command": "view", "path": "f", "view_range": [2, -1]}))]},
    ]);
    let mut space = workspace(&[("f", "a\nz\n")], json!({}));
    let answers = space.handle(conversation.to_string().as_bytes()).unwrap();
    assert_eq!(
        Value::from_iter(
            answers
                .iter()
                .map(|answer| json!([answer["tool_use_id"], answer["is_error"]]))
        ),
        json!([["1", true], ["3", false], ["4", false]])
    );
    assert_eq!(
        [&answers[1]["content"], &answers[2]["content"]],
        ["M f\n     1\tb\n     2\tz", "     2\tz"]
    );
    assert_eq!(
        space
            .handle(br#"{"role": "assistant", "content": "Done."}"#)
            .unwrap(),
        [] as [Value; 0]
    );
}

#[test]
fn an_overwrite_needs_the_whole_file_seen_and_keeps_a_persons_line() {
    let mut space = workspace(&[("f", "a\nb\nc\n")], json!({}));
    assert!(
        write(&mut space, "f", "x\n")
            .unwrap_err()
            .contains("unseen_file")
    );
    call(&mut space, "view", json!({"file_path": "f", "limit": 2})).unwrap();
    assert!(write(&mut space, "f", "x\n").is_err());
    call(&mut space, "view", json!({"file_path": "f", "offset": 3})).unwrap();
    space.files_mut().insert("f", "a\nb\nc\nmine\n");
    assert!(
        write(&mut space, "f", "A\nb\nc\n")
            .unwrap()
            .contains("note[merged]")
    );
    write(&mut space, "f", "AA\nb\nc\n").unwrap();
    assert_eq!(text(&space), "AA\nb\nc\nmine\n");
    space.files_mut().insert("f", "AA\nb\nc\nmine too\n");
    for after in ["A\nb\nc\nmine too\n", "a\nb\nc\nmine too\n"] {
        call(&mut space, "undo", json!({})).unwrap();
        assert_eq!(text(&space), after);
    }
    assert!(space.undo().is_err());
}

#[test]
fn limits_count_the_whole_conversation_and_bind_a_view() {
    let mut space = workspace(
        &[(".env", "KEY=1\n"), ("src/a", "a\n")],
        json!({"limits": {"max_files_changed": 1, "deny": [".env"]}}),
    );
    write(&mut space, "one", "1\n").unwrap();
    assert!(
        write(&mut space, "two", "2\n")
            .unwrap_err()
            .contains("max_files_changed_exceeded")
    );
    space.undo().unwrap();
    assert!(
        write(&mut space, "two.py", "x = (\n")
            .unwrap()
            .contains("broken_syntax")
    );
    assert!(view(&mut space, "src/../.env").is_err_and(|text| !text.contains("KEY")));
    assert!(view(&mut space, "../x").is_err());
    assert_eq!(
        view(&mut space, ".").unwrap(),
        "src/\ntwo.py\n(The folder has 2 names.)"
    );
    assert!(
        space
            .diff()
            .unwrap()
            .ends_with(b"+++ b/two.py\n@@ -0,0 +1 @@\n+x = (\n")
    );
}

/// The model changes only its own lines, by what it has been shown, and so never means to remove a person's.
#[test]
fn no_outside_change_is_lost_in_any_interleaving() {
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let steps = prop::collection::vec((0..8_u8, any::<prop::sample::Index>()), 4..20);
    let mut writes_after_a_change = 0;
    for _ in 0..1500 {
        let start: String = (0..12).map(|line| format!("<start {line}>\n")).collect();
        let (mut space, mut persons) = (workspace(&[("f", &start)], json!({})), Vec::new());
        // What the model takes the file to hold, and what it took it to hold before each of its changes.
        let (mut believed, mut earlier) = (start, Vec::new());
        for (number, (action, place)) in steps
            .new_tree(&mut runner)
            .unwrap()
            .current()
            .into_iter()
            .enumerate()
        {
            let own: Vec<_> = believed
                .lines()
                .filter(|line| !line.contains("person"))
                .map(String::from)
                .collect();
            let (old, new) = (place.get(&own), format!("<model {number}>"));
            let (wanted, before) = (believed.replace(old, &new), text(&space));
            match action {
                0 => {
                    believed = view(&mut space, "f")
                        .unwrap()
                        .lines()
                        .map(|line| format!("{}\n", &line[7..]))
                        .collect()
                }
                1 => {
                    _ = call(
                        &mut space,
                        "view",
                        json!({"file_path": "f", "offset": 2, "limit": 3}),
                    )
                }
                2 | 3 => {
                    let mut lines: Vec<_> = before.lines().map(String::from).collect();
                    persons.push(format!("<person {number}>"));
                    lines.insert(place.index(lines.len() + 1), format!("<person {number}>"));
                    space.files_mut().insert("f", lines.join("\n") + "\n");
                }
                4 if space.undo().is_ok() => believed = earlier.pop().unwrap(),
                4 => {}
                _ => {
                    let is_done = if action == 5 {
                        edit(&mut space, old, &new)
                    } else {
                        write(&mut space, "f", &wanted)
                    }
                    .is_ok();
                    writes_after_a_change +=
                        usize::from(is_done && action > 5 && before != believed);
                    if is_done {
                        earlier.push(std::mem::replace(&mut believed, wanted));
                    }
                }
            }
            assert!(
                persons.iter().all(|line| text(&space).contains(line)),
                "{before}\n{}",
                text(&space)
            );
        }
    }
    assert!(writes_after_a_change > 300, "{writes_after_a_change}");
}
