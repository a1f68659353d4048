// Every case in tests/cases goes through the package and through the command, and the two must agree.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { apply, convert, diff, fix, lint, PatchError, parse, stat } from "hunkit";
import { allCases } from "./support/cases.js";
import { command, formats, readTree, temporaryFolder, writeTree } from "./support/command.js";
import { fromFlags } from "./support/flags.js";
import { envelope, MISTAKE, update } from "./support/patches.js";

const FORMATS = formats();

function asBytes({ documents, modes }) {
  const entries = Object.entries(documents).map(([path, content]) => [path, Buffer.from(content)]);
  return { documents: Object.fromEntries(entries), modes };
}

/** Without what only one of the two adds to a report. */
function common({ feedback: _feedback, source: _source, patch: _patch, ...report }) {
  // Only a parser can name the definitions that would be lost.
  const unnamed = ({ message, ...problem }) => ({ ...problem, message: message.replace(/take the place of .*/s, "") });
  return {
    ...report,
    diagnostics: report.diagnostics.map(unnamed),
    files: report.files.map(({ effect: _effect, symbols: _symbols, ...file }) => file),
  };
}

function outcome(work) {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof PatchError)) {
      throw error;
    }
    return { report: error.report };
  }
}

function compare(context, { reply, tree, args: given }) {
  const args = [...given, "--ignore", "broken_syntax"];
  const { options: flags, reading } = fromFlags(args);
  const options = { ...flags, modes: tree.modes };
  const unlimited = { ...options, limits: undefined };
  const folder = join(temporaryFolder(context), "root");
  mkdirSync(folder);
  writeTree(folder, tree);
  const run = (...words) => command(folder, words, reply);
  const sameRewrite = (work, theirs) => {
    const ours = outcome(work);
    assert.deepEqual(common(ours.report), common(theirs));
    if (theirs.ok) {
      assert.deepEqual(Buffer.from(ours.bytes), Buffer.from(theirs.patch.bytes ?? theirs.patch));
    }
  };

  const { strict: _s, ignore: _i, error: _e, overwrite: _o, unidiffZero: _u, modes: _m, ...parsing } = unlimited;
  assert.deepEqual(
    parse(reply, { ...parsing, log: true }),
    JSON.parse(run("convert", "--to", "json", "--no-files", ...reading).patch),
  );
  assert.deepEqual(common(stat(reply, tree.documents, unlimited)), common(run("stat", "-C", ".", ...reading)));
  assert.deepEqual(common(lint(reply, null, flags)), common(run("lint", ...args)));
  assert.deepEqual(common(lint(reply, tree.documents, options)), common(run("lint", "-C", ".", ...args)));
  sameRewrite(() => fix(reply, tree.documents, options), run("lint", "--fix", "-C", ".", ...args));
  for (const to of FORMATS) {
    sameRewrite(() => convert(reply, to, tree.documents, unlimited), run("convert", "--to", to, ...reading));
  }

  const applied = outcome(() => apply(reply, tree.documents, options));
  assert.deepEqual(common(applied.report), common(run("apply", "--undo", "../undo.diff", ...args)));
  assert.deepEqual(asBytes(applied.report.ok ? applied : tree), readTree(folder));
  if (applied.report.ok) {
    assert.deepEqual(Buffer.from(applied.undo), readFileSync(join(folder, "../undo.diff")));
  }
}

// The package has no parsers for other languages, and no legacy encodings.
// It takes a log as text, so there is no folder beside that.
const cases = allCases().filter(
  ({ suite, name }) => !["results", "structure"].includes(suite) && name !== "subagents-folder",
);
assert.ok(cases.length > 500);
for (const each of cases) {
  test(`${each.suite}: ${each.name}`, (context) => compare(context, each));
}

// The case files leave some flags out. Each of these changes its case's result.
const UNIFIED = "```diff\n--- a/d/f\n+++ b/d/f\n@@ -1,9 +1,9 @@\n-a\n+b\n```\n";
const BINARY = diff({}, { new: new Uint8Array(40) }).text;
const FLAGS = [
  [["-p", "2"], UNIFIED],
  [["--ignore", "hunk_count_mismatch"], UNIFIED],
  [["--error=hunk_count_mismatch"], UNIFIED],
  [["--max-patch-bytes", "5"], UNIFIED],
  [["--max-file-bytes", "1"], UNIFIED],
  [["--max-plan-bytes", "1"], UNIFIED],
  [["--max-binary-bytes", "5"], BINARY],
  [["--max-json-depth", "1"], '[{"type": "delete_file", "path": "f"}]'],
  [["--unidiff-zero"], "--- a/f\n+++ b/f\n@@ -0,0 +1 @@\n+b\n"],
  [["--overwrite"], envelope("*** Add File: f\n+b\n")],
  [["--dialect", "agents"], update("f", "@@\n+b\n")],
  [["--virtual-root", "/mnt/data"], update("/mnt/data/f", "-a\n+b\n")],
  [["--last"], `${update("f", "-a\n+b\n")}Or rather:\n${update("f", "-a\n+c\n")}`],
  [["--repair"], update("mistake.py", MISTAKE.diff)],
];
for (const [args, patch] of FLAGS) {
  test(args.join(" "), (context) => {
    const before = { f: "a\n", "d/f": "a\n", "mistake.py": MISTAKE.before };
    assert.notDeepEqual(lint(patch, before, fromFlags(args).options), lint(patch, before));
    compare(context, { reply: patch, tree: { documents: before, modes: {} }, args });
  });
}

test("a flag that has no option is not passed over", () => {
  assert.throws(() => fromFlags(["--strict", "--new"]), /no option is known for --new/);
});
