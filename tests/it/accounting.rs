//! For any mix of edits in any envelope, success means that every one of them is in the files.

use hunkit::{MemoryTree, Options};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use serde_json::{Value, json};

const OLD: &str = "soak = 10\nrinse = 4\n";
/// Namesakes, so that one edit can be mistaken for another's echo.
const PATHS: [&str; 4] = ["wash.py", "north/wash.py", "south/wash.py", "dry.py"];
const WAYS: usize = 22;
const ENVELOPES: usize = 6;

enum Part {
    Text(String),
    Call(&'static str, Value),
}

/// One way to change the file at `path`, and what that is to hold afterwards.
fn edit(way: usize, path: &str, value: u8) -> (Part, Option<String>) {
    let (line, new) = (
        format!("soak = {value}"),
        format!("soak = {value}\nrinse = 4\n"),
    );
    let hunk = format!("-soak = 10\n+{line}\n rinse = 4\n");
    let v4a = format!("*** Begin Patch\n*** Update File: {path}\n@@\n{hunk}*** End Patch\n");
    let diff = format!("--- a/{path}\n+++ b/{path}\n@@ -1,2 +1,2 @@\n{hunk}");
    let block = format!("<<<<<<< SEARCH\nsoak = 10\n=======\n{line}\n>>>>>>> REPLACE\n");
    let shell = |command: String| Part::Call("bash", json!({"command": command}));
    let texts = json!({"path": path, "old_str": "soak = 10", "new_str": line});
    let touching = json!([{"oldText": "soak = 10", "newText": line}, {"oldText": "\nrinse = 4\n", "newText": "\n"}]);
    let part = match way {
        0 => Part::Text(v4a),
        1 => Part::Text(format!("```diff\n{diff}```\n")),
        2 => Part::Text(format!("{path}\n```\n{block}```\n")),
        3 => Part::Text(format!("{path}\n```python\n{new}```\n")),
        4 => Part::Text(format!("Now create `{path}`:\n```python\n{new}```\n")),
        5 => Part::Text(format!("```sh\napply_patch <<'EOF'\n{v4a}EOF\n```\n")),
        6 => Part::Text(format!("```sh\ncat > {path} <<'EOF'\n{new}EOF\n```\n")),
        7 => Part::Text(format!("{texts}\n")),
        8 => Part::Call("apply_patch", json!({"input": v4a})),
        9 => Part::Call("str_replace", texts),
        10 => Part::Call("Write", json!({"file_path": path, "content": new})),
        11 => Part::Call("replace_in_file", json!({"path": path, "diff": block})),
        12 => Part::Call(
            "splice",
            json!({"path": path, "input": format!("1:9c|{line}")}),
        ),
        13 => shell(format!("git apply <<'EOF'\n{diff}EOF\n")),
        14 => shell(format!(
            "cat > fix.diff <<'EOF'\n{diff}EOF\npatch -p1 < fix.diff && rm fix.diff"
        )),
        15 => shell(format!("{{ echo {line}; echo rinse = 4; }} > {path}")),
        16 => shell(format!("sed -i 's/10/{value}/' {path}")),
        17 => shell(format!("echo {path} | xargs sed -i -e s/10/{value}/")),
        18 => shell(format!("python make.py {value} | tee {path}")),
        19 => {
            return (
                Part::Call("edit", json!({"path": path, "edits": touching})),
                Some(format!("{line}\n")),
            );
        }
        20 => return (shell(format!("git rm -q {path}")), None),
        _ => {
            return (
                Part::Text(format!(
                    "*** Begin Patch\n*** Delete File: {path}\n*** End Patch\n"
                )),
                None,
            );
        }
    };
    (part, Some(new))
}

fn reply(envelope: usize, parts: &[Part]) -> String {
    let each = |text: fn(&str) -> Value, call: fn(String, &str, &Value) -> Value| -> Vec<Value> {
        let item = |(number, part): (usize, &Part)| match part {
            Part::Text(said) => text(said),
            Part::Call(name, input) => call(format!("c{number}"), name, input),
        };
        parts.iter().enumerate().map(item).collect()
    };
    let anthropic = each(
        |text| json!({"type": "text", "text": text}),
        |id, name, input| json!({"type": "tool_use", "id": id, "name": name, "input": input}),
    );
    let tagged = each(
        |text| text.into(),
        |_, name, input| {
            format!(
                "<tool_call>{}</tool_call>\n",
                json!({"name": name, "arguments": input})
            )
            .into()
        },
    );
    let text = tagged
        .iter()
        .map(|part| part.as_str().unwrap())
        .collect::<Vec<_>>()
        .join("\n");
    match envelope {
        0 => json!({"role": "assistant", "content": anthropic}).to_string(),
        1 => json!({"output": each(
            |text| json!({"type": "message", "role": "assistant", "content": text}),
            |id, name, input| json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()}),
        )})
        .to_string(),
        2 => json!({"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": each(
            |text| json!({"text": format!("\n{text}")}),
            |_, name, input| json!({"functionCall": {"name": name, "args": input}}),
        )}}]})
        .to_string(),
        3 => json!([{"role": "user", "content": "Go."}, {"role": "assistant", "content": text}]).to_string(),
        4 => {
            let piece = |bytes: &[u8]| format!("{}\n", json!({"role": "assistant", "delta": true, "content": str::from_utf8(bytes).unwrap()}));
            text.as_bytes().chunks(23).map(piece).collect()
        }
        _ => format!("Here you are.\n\n{text}"),
    }
}

#[test]
fn success_means_that_every_edit_is_in_the_files() {
    let edits = prop::collection::vec((0..WAYS, 20..22_u8), 1..=PATHS.len());
    let inputs = (edits, Just(PATHS.to_vec()).prop_shuffle(), 0..ENVELOPES);
    let (mut runner, mut applied) = (proptest::test_runner::TestRunner::deterministic(), 0);
    for _ in 0..6000 {
        let (edits, paths, envelope) = inputs.new_tree(&mut runner).unwrap().current();
        let edits = edits
            .iter()
            .zip(&paths)
            .map(|(&(way, value), path)| edit(way, path, value));
        let (parts, wanted): (Vec<_>, Vec<_>) = edits.unzip();
        let (reply, mut files) = (
            reply(envelope, &parts),
            MemoryTree::from_iter(PATHS.map(|path| (path, OLD))),
        );
        let is_applied = hunkit::apply(reply.as_bytes(), &mut files, &Options::default()).is_ok();
        for (path, wanted) in paths.iter().zip(&wanted) {
            let wanted = if is_applied {
                wanted.as_deref()
            } else {
                Some(OLD)
            };
            assert_eq!(
                files.get(path),
                wanted.map(str::as_bytes),
                "{path} after:\n{reply}"
            );
        }
        applied += usize::from(is_applied && parts.len() > 1);
    }
    assert!(applied > 200, "only {applied} mixed replies applied");
}
