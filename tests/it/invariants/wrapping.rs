//! An envelope changes nothing about a patch, and a decoy changes nothing at all.

use super::{assert_gives, options, trees};
use hunkit::Format;
use hunkit::generate::Case;
use serde_json::{Value, json};

const DECOYS: [&str; 3] = [
    "*** Begin Patch\n*** Add File: decoy\n+x\n*** End Patch\n",
    "--- /dev/null\n+++ b/decoy\n@@ -0,0 +1 @@\n+x\n",
    "decoy\n```\n<<<<<<< SEARCH\n=======\nx\n>>>>>>> REPLACE\n```\n",
];

fn as_text(patch: &str, format: Format) -> Vec<String> {
    let mut texts = vec![patch.into(), format!("Here is the change.\n\n{patch}")];
    if format != Format::Blocks {
        let program = if format == Format::V4a {
            "apply_patch"
        } else {
            "git apply"
        };
        texts.extend([
            format!("Here:\n\n`````diff\n{patch}`````\n\nDone.\n"),
            format!("<patch>\n{patch}</patch>\n"),
            format!("```sh\n{program} <<'END_OF_PATCH'\n{patch}END_OF_PATCH\n```\n"),
        ]);
    }
    texts
}

/// The name and arguments of each kind of call that can carry the patch.
fn as_calls(patch: &str, format: Format) -> Vec<(&'static str, Value)> {
    let mut calls = vec![("apply_patch", json!({"input": patch}))];
    if format != Format::Blocks {
        let program = if format == Format::V4a {
            "apply_patch"
        } else {
            "git apply"
        };
        calls.extend([
            ("bash", json!({"command": format!("(cd elsewhere && make); {program} <<'END_OF_PATCH'\n{patch}END_OF_PATCH")})),
            ("shell", json!({"command": ["bash", "-lc", format!("cat > p.diff <<'END_OF_PATCH'\n{patch}END_OF_PATCH\n{program} < p.diff")]})),
        ]);
    }
    calls.push((
        "exec",
        json!({"code": format!("const result = await tools.apply_patch({});", json!(patch))}),
    ));
    calls
}

/// One call in each provider's shape, with a decoy wherever that shape has room for one.
fn as_replies(name: &str, arguments: &Value, decoy: &str) -> Vec<String> {
    let text = arguments.to_string();
    let check = json!({"command": format!("git apply --check <<'E'\n{decoy}E")});
    let function =
        json!({"type": "function_call", "call_id": "c", "name": name, "arguments": text});
    let failed =
        json!({"type": "custom_tool_call", "call_id": "d", "name": "apply_patch", "input": decoy});
    let failure = json!({"type": "custom_tool_call_output", "call_id": "d", "output": "apply_patch verification failed"});
    let chat = json!({"role": "assistant", "content": "Here.", "reasoning_content": decoy,
        "tool_calls": [{"id": "c", "type": "function", "function": {"name": name, "arguments": text}}]});
    let values = [
        json!({"output": [{"type": "reasoning", "summary": [{"type": "summary_text", "text": decoy}]}, function]}),
        json!({"choices": [{"finish_reason": "tool_calls", "message": chat}]}),
        json!([{"role": "user", "content": decoy}, chat, {"role": "tool", "tool_call_id": "other", "content": decoy}]),
        json!({"role": "assistant", "content": [{"type": "thinking", "thinking": decoy},
            {"type": "tool_use", "id": "d", "name": "bash", "input": check}, {"type": "tool_use", "id": "c", "name": name, "input": arguments}]}),
        json!({"candidates": [{"content": {"parts": [{"thought": true, "text": decoy}, {"functionCall": {"name": name, "args": arguments}}]}}]}),
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}),
    ];
    let log = [failed, failure, function]
        .map(|item| format!("{}\n", json!({"type": "response_item", "payload": item})));
    let mut replies: Vec<_> = values.iter().map(Value::to_string).collect();
    replies.extend([
        log.concat(),
        format!("<think>\n{decoy}</think>\n<tool_call>\n{}\n</tool_call><|im_end|>", json!({"name": name, "arguments": arguments})),
        format!("<|channel|>analysis<|message|>\n{decoy}<|end|><|start|>assistant<|channel|>commentary to=functions.{name}<|message|>{text}<|call|>"),
    ]);
    replies
}

/// In every envelope, and beside a decoy in every place that is no edit, a generated patch gives the same files.
pub fn wrapping(seed: u64) {
    let format = [Format::V4a, Format::Unified, Format::Blocks][seed as usize % 3];
    let (case, decoy) = (
        Case::from_seed_without(
            seed,
            format,
            false,
            &[
                "binary_notice",
                "submodule",
                "no_context",
                "backslash_in_name",
            ],
        ),
        DECOYS[seed as usize / 3 % 3],
    );
    let mut replies = Vec::new();
    for text in as_text(&case.patch, format) {
        replies.extend([
            format!("<think>\n{decoy}</think>\n{text}"),
            format!("A draft:\n{decoy}</think>\n{text}"),
            format!("<|im_start|>user\n{decoy}<|im_end|>\n<|im_start|>assistant\n{text}<|im_end|>\n"),
            json!({"conversations": [{"from": "human", "value": decoy}, {"from": "gpt", "value": text}]}).to_string(),
            text,
        ]);
    }
    for (name, arguments) in as_calls(&case.patch, format) {
        replies.extend(as_replies(name, &arguments, decoy));
    }
    let [before, after] = trees(&case);
    for reply in replies {
        assert_gives(reply.as_bytes(), &before, &after, &options(|_| {}));
    }
}
