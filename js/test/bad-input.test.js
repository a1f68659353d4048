// Bad input throws a clear error, and the module works afterwards.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { apply, applyDiff, convert, diff, Editor, lint, PatchError, parse, Stream } from "hunkit";
import { update } from "./support/patches.js";

const EDIT = update("f", "-a\n+b\n");
const assertWorks = () => assert.deepEqual(apply(EDIT, { f: "a\n" }).changes, { f: "b\n" });

const MISTAKES = [
  [() => parse(), /reply must be a string or a Uint8Array, not Undefined/],
  [() => lint(new Uint16Array(2)), /not Uint16Array/],
  [() => apply(EDIT), /files must be an object, a Map, a function or, under Node, a folder, not Undefined/],
  [() => apply(EDIT, ["f"]), /not Array/],
  [() => apply(EDIT, { f: 7 }), /content of "f" must be a string or a Uint8Array, not Number/],
  [() => apply(EDIT, async () => "a\n"), /not Promise/],
  [() => apply(EDIT, new Map([[1, "a\n"]])), /keys of files must be strings/],
  [() => apply(EDIT, { f: "a\n\uD800" }), /lone surrogate/],
  [() => applyDiff("a\n\uD800", "-a"), /lone surrogate/],
  [() => applyDiff(null, "-a"), /input must be a string/],
  [() => applyDiff("a", 1), /diff must be a string/],
  [() => applyDiff("a", "-a", "delete"), /mode must be/],
  [() => convert(EDIT), /format must be a string/],
  [() => convert(EDIT, "svn"), /bad format: expected v4a/],
  [() => diff(() => "", {}), /callback cannot list/],
  [() => parse(EDIT, { virtual_root: "/" }), /virtual_root: there is no such option; names are in camel case/],
  [() => parse(EDIT, "strict"), /expected an object, not String/],
  [() => parse(EDIT, { strip: -1 }), /strip: invalid value/],
  [() => parse(EDIT, { dialect: "git" }), /dialect: expected safe, codex or agents/],
  [() => parse(EDIT, { ignore: ["nope"] }), /no code `nope`/],
  [() => apply(EDIT, {}, { modes: { f: "755" } }), /modes: unknown variant `755`/],
  [() => parse(EDIT, { limits: { maxLines: 1 } }), /unknown field `maxLines`/],
  [() => parse(EDIT, { limits: { maxLinesChanged: Number.NaN } }), /maxLinesChanged: NaN is not allowed/],
  [() => parse(EDIT, { limits: new Map([["maxLinesChanged", 1]]) }), /a Map is not allowed/],
  [() => parse(EDIT, { limits: { forbid: ["("] } }), /limits: bad pattern/],
  [() => parse(EDIT, { limits: { deny: ["["] } }), /limits: bad glob/],
  [() => new Stream({ nope: 1 }), /nope: there is no such option/],
  [() => new Stream().push(1), /chunk must be/],
  [() => new Editor({}, { nope: 1 }), /nope: there is no such option/],
];
for (const [mistake, message] of MISTAKES) {
  test(String(mistake), () => {
    assert.throws(mistake, { name: "TypeError", message });
    assertWorks();
  });
}

test("a folder that is missing is named", () => {
  for (const work of [() => apply(EDIT, "nowhere"), () => new Editor("nowhere")]) {
    assert.throws(work, { code: "ENOENT", message: /nowhere/ });
  }
});

test("a callback's own exception comes out as it is", () => {
  const thrown = new RangeError("the database is down");
  const fail = () => {
    throw thrown;
  };
  for (const work of [apply, lint]) {
    assert.throws(
      () => work(EDIT, fail),
      (error) => error === thrown,
    );
  }
  assertWorks();
});

test("replies that are no patch are refused", () => {
  const huge = "--- a/f\n+++ b/f\n@@ -99999999999,4294967295 +4294967295,4294967295 @@\n-x\n+y\n";
  const badPath = Buffer.from("*** Begin Patch\n*** Add File: \xff\n+a\n*** End Patch\n", "latin1");
  for (const reply of ["", "\0", "\uD800", "[".repeat(100_000), EDIT.slice(0, -9), huge, badPath]) {
    assert.throws(() => apply(reply, { f: "a\n" }), PatchError);
  }
  assertWorks();
});

test("after running out of memory, the module starts afresh", () => {
  const script = `
    import { applyDiff } from "hunkit";
    try { applyDiff("a\\n".repeat(20e6), "-a"); } catch (error) { console.log(String(error)); }
    console.log(applyDiff("b\\n" + "a\\n".repeat(1e6 - 1), "-b").length);`;
  const flags = ["--wasm-max-mem-pages=1000", "--input-type=module", "--eval", script];
  const printed = execFileSync(process.execPath, flags, { encoding: "utf8", cwd: new URL(".", import.meta.url) });
  assert.equal(printed, "RangeError: hunkit could not finish, most likely for lack of memory\n1999998\n");
});
