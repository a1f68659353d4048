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
fn an_overwrite_needs_every_line_of_todays_file_seen() {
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
            .unwrap_err()
            .contains("unseen_file")
    );
    call(&mut space, "view", json!({"file_path": "f", "offset": 4})).unwrap();
    write(&mut space, "f", "A\nb\nc\nmine\n").unwrap();
    write(&mut space, "f", "AA\nb\nc\nmine\n").unwrap();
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
    let mut edits_after_a_change = 0;
    for _ in 0..600 {
        let start: String = (0..12).map(|line| format!("<start {line}>\n")).collect();
        let (mut space, mut persons) = (workspace(&[("f", &start)], json!({})), Vec::new());
        // What the model takes the file to hold, and what it took it to hold before each of its changes.
        let (mut believed, mut earlier, mut shown) = (start, Vec::new(), Vec::<String>::new());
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
            let (mut wanted, before) = (believed.replace(old, &new), text(&space));
            let known = shown
                .iter()
                .filter(|line| action > 5 && !believed.contains(*line));
            wanted.extend(
                known
                    .collect::<std::collections::BTreeSet<_>>()
                    .into_iter()
                    .map(|line| format!("{line}\n")),
            );
            match action {
                0 => {
                    believed = view(&mut space, "f")
                        .unwrap()
                        .lines()
                        .map(|line| format!("{}\n", &line[7..]))
                        .collect();
                    shown.clone_from(&persons);
                }
                1 => {
                    let part = call(
                        &mut space,
                        "view",
                        json!({"file_path": "f", "offset": 2, "limit": 3}),
                    )
                    .unwrap();
                    shown.extend(
                        part.lines()
                            .filter(|line| line.contains("<person"))
                            .map(|line| line[7..].to_owned()),
                    );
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
                    let answer = if action == 5 {
                        edit(&mut space, old, &new)
                    } else {
                        write(&mut space, "f", &wanted)
                    };
                    shown.extend(
                        persons
                            .iter()
                            .filter(|line| {
                                answer.as_ref().is_ok_and(|answer| answer.contains(*line))
                            })
                            .cloned(),
                    );
                    let is_done = answer.is_ok();
                    edits_after_a_change += usize::from(is_done && !persons.is_empty());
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
    assert!(edits_after_a_change > 300, "{edits_after_a_change}");
}

#[test]
fn an_edit_goes_to_the_version_that_it_fits() {
    let twins = "[a]\nsize = 1\n[b]\nsize = 1\n";
    for (viewed, today, old, new, result) in [
        (
            "say('hi')\n",
            "say(\"hi\")\n",
            "say(\"hi\")",
            "say(1)",
            Some("say(1)\n"),
        ),
        (
            twins,
            "[a]\nsize = 2\n[b]\nsize = 1\n",
            "size = 1",
            "size = 3",
            Some("[a]\nsize = 2\n[b]\nsize = 3\n"),
        ),
        ("a\nb\nc\n", "c\na\nb\nc\n", "c", "C", Some("c\na\nb\nC\n")),
        (
            "retry(job)\n",
            "# retry(job)\n",
            "retry(job)",
            "retry(job)\nlog(job)",
            None,
        ),
        (
            "port = 80\n",
            "port = 8080\n",
            "port = 80",
            "port = 443",
            None,
        ),
    ] {
        let mut space = workspace(&[("f", viewed)], json!({}));
        view(&mut space, "f").unwrap();
        space.files_mut().insert("f", today);
        let answer = edit(&mut space, old, new);
        assert_eq!(text(&space), result.unwrap_or(today));
        if result.is_none() {
            assert!(answer.as_ref().unwrap_err().contains("merge_conflict"));
            assert_eq!(edit(&mut space, old, new), answer);
        }
    }
}

#[test]
fn a_view_stops_below_what_clients_cut_and_names_the_next_offset() {
    let mut space = workspace(
        &[("f", &format!("{}\n", "x".repeat(92)).repeat(300))],
        json!({}),
    );
    let page = view(&mut space, "f").unwrap();
    assert!(
        page.len() < 20_000
            && page.ends_with("[Showing lines 1-198 of 300. Use offset=199 to continue.]")
    );
    assert!(
        write(&mut space, "f", "y\n")
            .unwrap_err()
            .contains("unseen_file")
    );
    call(&mut space, "view", json!({"file_path": "f", "offset": 199})).unwrap();
    write(&mut space, "f", "y\n").unwrap();
}

#[test]
fn limits_count_the_net_change_without_a_persons_lines() {
    let mut space = workspace(
        &[("f", "n = 0\na\nb\n")],
        json!({"limits": {"max_lines_changed": 2}}),
    );
    for step in 0..5 {
        edit(
            &mut space,
            &format!("n = {step}"),
            &format!("n = {}", step + 1),
        )
        .unwrap();
        let grown = text(&space) + "mine\n";
        space.files_mut().insert("f", grown);
    }
    assert!(
        edit(&mut space, "a\n", "A\n")
            .unwrap_err()
            .contains("max_lines_changed_exceeded")
    );
    edit(&mut space, "n = 5", "n = 0").unwrap();
    edit(&mut space, "a\n", "A\n").unwrap();
}

#[test]
#[cfg(unix)]
fn saved_state_undoes_after_a_restart_and_obeys_a_later_deny() {
    use crate::support::{Folder, envelope};
    use std::os::unix::fs::PermissionsExt;

    let (project, saved) = (
        Folder::new(&[("key", "k\n"), ("a", "1\n")]),
        Folder::new(&[]),
    );
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    std::fs::set_permissions(project.root.join("key"), PermissionsExt::from_mode(0o600)).unwrap();
    let open = |options: &[u8]| {
        let files = hunkit::DiskTree::open(&project.root).unwrap();
        hunkit::Workspace::with_state(
            files,
            hunkit::Options::from_json(options).unwrap(),
            &saved.root,
        )
    };
    for sections in [
        "*** Delete File: key\n",
        "*** Update File: a\n*** Move to: far/away/a\n",
    ] {
        open(b"{}")
            .unwrap()
            .apply(envelope(sections).as_bytes())
            .unwrap();
    }
    assert_eq!(mode(&saved.root), 0o700);
    let mut denied = open(br#"{"limits": {"deny": ["key"]}}"#).unwrap();
    assert!(
        denied
            .undo_file("key")
            .unwrap_err()
            .to_string()
            .contains("out_of_scope")
    );
    assert!(
        !String::from_utf8(denied.diff().unwrap())
            .unwrap()
            .contains("key")
    );

    open(b"{}").unwrap().undo_file("key").unwrap();
    assert_eq!(
        (project.read("key"), mode(&project.root.join("key"))),
        ("k\n".into(), 0o600)
    );
    project.write("far/away/a", "1\nmine\n");
    open(b"{}").unwrap().undo().unwrap();
    assert_eq!(
        (project.read("a"), project.root.join("far").exists()),
        ("1\nmine\n".into(), false)
    );

    saved.write("state.json", r#"{"version": 2, "state": {}}"#);
    assert!(open(b"{}").err().unwrap().to_string().contains("version 2"));
}

/// The files are written between `next.json` and `state.json`, and a kill may come on either side of that.
#[test]
fn a_kill_leaves_the_state_that_the_files_bear_out() {
    for (content, can_undo) in [("2\n", true), ("1\n", false)] {
        let saved = crate::support::Folder::new(&[]);
        let open = |content| {
            Space::with_state(
                hunkit::MemoryTree::from_iter([("f", content)]),
                Default::default(),
                &saved.root,
            )
            .unwrap()
        };
        let mut space = open("1\n");
        let before = saved.read("state.json");
        edit(&mut space, "1", "2").unwrap();
        saved.write("next.json", saved.read("state.json"));
        saved.write("state.json", before);
        let mut space = open(content);
        assert_eq!(
            (space.undo().is_ok(), text(&space)),
            (can_undo, "1\n".into())
        );
    }
}

#[cfg(unix)]
#[test]
fn a_state_of_version_1_keeps_its_diff_and_its_undo() {
    use crate::support::{Folder, project};

    let (root, saved) = (
        Folder::new(&[("oven.py", "heat = 240\nfan = 1\ntimer = 5\n")]),
        Folder::new(&[("hunkit.lock", "")]),
    );
    let stored = project("tests/data/state-version-1");
    for blob in std::fs::read_dir(stored.join("blobs"))
        .unwrap()
        .map(Result::unwrap)
    {
        saved.write(
            &format!("blobs/{}", blob.file_name().display()),
            std::fs::read(blob.path()).unwrap(),
        );
    }
    let state = std::fs::read_to_string(stored.join("state.json")).unwrap();
    saved.write(
        "state.json",
        state.replace("ROOT", root.root.canonicalize().unwrap().to_str().unwrap()),
    );
    let files = hunkit::DiskTree::open(&root.root).unwrap();
    let mut workspace =
        hunkit::Workspace::with_state(files, hunkit::Options::default(), &saved.root).unwrap();
    assert!(
        workspace
            .diff()
            .unwrap()
            .ends_with(b"-heat = 180\n+heat = 240\n fan = 1\n timer = 5\n")
    );
    workspace.undo().unwrap();
    assert_eq!(root.read("oven.py"), "heat = 180\nfan = 1\ntimer = 5\n");
}
