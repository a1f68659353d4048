// Against the real @openai/agents-core, with a scripted model and no network.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Agent, applyPatchTool, Runner, applyDiff as sdkApplyDiff } from "@openai/agents-core";
import { assistantMessage, ScriptedModel } from "@openai/agents-core/testing";
import { applyDiff, Editor, PatchError } from "hunkit";
import { MISTAKE } from "./support/patches.js";

/** The new text, or null for a refusal. */
function outcome(work, refusal, ...args) {
  try {
    return work(...args);
  } catch (error) {
    assert.ok(error instanceof refusal, error);
    return null;
  }
}
const asSdk = (input, diff, mode) => applyDiff(input, diff, mode, { dialect: "agents" });
const both = (...args) => [outcome(asSdk, PatchError, ...args), outcome(sdkApplyDiff, Error, ...args)];

test("applyDiff equals the SDK's on random texts and diffs", () => {
  const LINES = ["a", "b", "c", "", " a", "a ", "\u00A0a", "def f():", "*** x", "é", "🙂"];
  let state = 1;
  const below = (count) => {
    state = (state * 48271) % 2147483647;
    return state % count;
  };
  const pick = (choices) => choices[below(choices.length)];
  const some = (count, make) => Array.from({ length: count }, make);
  let applied = 0;
  for (let round = 0; round < 20_000; round += 1) {
    const ending = pick(["\n", "\n", "\r\n"]);
    const text = some(below(7), () => pick(LINES)).join(ending) + pick([ending, ""]);
    const mode = below(10) === 0 ? "create" : "default";
    const hunk = () => [
      ...some(mode === "create" ? 0 : pick([1, 1, 1, 2]), () => pick(["@@", "@@", "@@ ", `@@ ${pick(LINES)}`])),
      ...some(1 + below(3), () => pick([" ", "+", "+", "+", "-", ""]) + pick(LINES)),
      // On an empty text, End of File is one of the differences below.
      ...some(text !== "" && below(7) === 0 ? 1 : 0, () => "*** End of File"),
    ];
    const lines = some(1 + below(2), hunk).flat();
    const diff = lines.slice(below(5) === 0 ? 1 : 0).join(pick(["\n", "\n", "\r\n"])) + pick(["", "\n", "\r"]);
    const [ours, theirs] = both(text, diff, mode);
    assert.equal(ours, theirs, JSON.stringify([text, diff, mode]));
    applied += Number(ours !== null);
  }
  assert.ok(applied > 2000, `only ${applied} applied`);
});

test("applyDiff differs from the SDK's where the manual says", () => {
  assert.deepEqual(both("a\r\nb\n", "@@\n+c"), ["c\r\na\r\nb\n", "c\na\r\nb\n"]);
  assert.deepEqual(both("", "+a\n*** End of File"), ["a\n", "\na"]);
  assert.deepEqual(both("\uFEFFa\n", "-a\n+b"), [null, "b\n"]);
  assert.deepEqual(both("\x85a\n", "-a\n+b"), ["b\n", null]);
  assert.deepEqual(both("a\n", "-a\n+b\n*** End Patch\n+c"), [null, "b\n"]);
});

test("the default dialect refuses what the SDK misplaces", () => {
  const args = ["x = 1\n", "@@ def missing():\n-x = 1\n+x = 2", "default"];
  assert.equal(asSdk(...args), "x = 2\n");
  assert.throws(() => applyDiff(...args), PatchError);
});

/** What the model is told about each operation. */
async function agentRun(editor, operations) {
  const call = (operation, n) => [{ type: "apply_patch_call", callId: `c${n}`, status: "completed", operation }];
  const model = new ScriptedModel([...operations.map(call), [assistantMessage("done")]]);
  const agent = new Agent({ name: "editor", model, tools: [applyPatchTool({ editor })] });
  await new Runner({ tracingDisabled: true }).run(agent, "edit");
  return model.lastCall.request.input.filter((item) => item.type === "apply_patch_call_output");
}

function storeOf(map) {
  return {
    read: async (path) => map.get(path),
    write: async (path, content) => (content === null ? map.delete(path) : map.set(path, content)),
  };
}

test("the editor serves an agent's run, on an object, a Map and a store", async () => {
  const [object, map, stored] = [{ old: "x\n" }, new Map([["old", "x\n"]]), new Map([["old", "x\n"]])];
  for (const files of [object, map, storeOf(stored)]) {
    const told = await agentRun(new Editor(files), [
      { type: "create_file", path: "f", diff: "+one\n+two\n" },
      { type: "update_file", path: "f", diff: "@@\n one\n-too\n+2\n" },
      { type: "update_file", path: "f", diff: "@@\n one\n-two\n+2\n", moveTo: "d/g" },
      { type: "delete_file", path: "../outside" },
      { type: "delete_file", path: "old" },
    ]);
    const [created, stale, moved, outside, deleted] = told.map(({ status, output }) => `${status}: ${output}`);
    assert.deepEqual(
      [created, moved, deleted],
      ["completed: A f", "completed: R f -> d/g\n     1\tone\n     2\t2", "completed: D old"],
    );
    assert.match(stale, /^failed: .*file has: {2}"two"/s);
    assert.match(outside, /^failed: error\[path_escapes_root\]/);
    assert.doesNotMatch(stale + outside, /nothing was changed/i);
  }
  for (const documents of [object, Object.fromEntries(map), Object.fromEntries(stored)]) {
    assert.deepEqual(documents, { "d/g": "one\n2\n" });
  }
});

test("the editor repairs only when asked, and says what it repaired", async () => {
  const files = { f: MISTAKE.before };
  const operations = [{ type: "update_file", path: "f", diff: MISTAKE.diff }];
  assert.equal((await agentRun(new Editor(files), operations))[0].status, "failed");
  const [{ output }] = await agentRun(new Editor(files, { repair: true }), operations);
  assert.match(output, /^M f\n.*\nwarning\[repaired\]/s);
  assert.equal(files.f, MISTAKE.after);
});

test("operations that overlap do not lose an edit", async () => {
  const map = new Map([["f", "a\nb\n"]]);
  const editor = new Editor(storeOf(map));
  await Promise.all(["-a\n+A", "-b\n+B"].map((diff) => editor.updateFile({ type: "update_file", path: "f", diff })));
  assert.equal(map.get("f"), "A\nB\n");
});

test("a move whose write fails keeps its source", async () => {
  const map = new Map([["f", "a\n"]]);
  const write = (path, content) => (content === null ? map.delete(path) : Promise.reject(new Error("disk full")));
  const move = { type: "update_file", path: "f", diff: "-a\n+b", moveTo: "g" };
  const [told] = await agentRun(new Editor({ ...storeOf(map), write }), [move]);
  assert.deepEqual([told.status, told.output, [...map]], ["failed", "disk full", [["f", "a\n"]]]);
});
