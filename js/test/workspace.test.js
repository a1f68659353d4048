// The workspace, folders, logs and bundling.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { build as esbuild } from "esbuild";
import * as hunkit from "hunkit";
import { build as vite } from "vite";
import { CHECKOUT, temporaryFolder } from "./support/command.js";

const BEFORE = "a = 1\nb = 2\nc = 3\n";
const envelope = (sections) => `*** Begin Patch\n${sections}*** End Patch\n`;
const call = (name, input) => ({ role: "assistant", content: [{ type: "tool_use", id: "1", name, input }] });
const EDIT = call("edit", { file_path: "f", old_string: "a = 1", new_string: "a = 9" });

test("a workspace serves any kind of files, and keeps a person's change", (context) => {
  const [folder, map, object, behind] = [temporaryFolder(context), new Map(), {}, {}];
  for (const [files, put] of [
    [folder, (text) => fs.writeFileSync(join(folder, "f"), text)],
    [map, (text) => map.set("f", text)],
    [object, (text) => Object.assign(object, { f: text })],
    [(path) => behind[path], (text) => Object.assign(behind, { f: text })],
  ]) {
    put(BEFORE);
    const workspace = new hunkit.Workspace(files, { limits: { maxFilesChanged: 1 } });
    const answer = (name, input) => workspace.handle(call(name, input))[0];
    assert.match(answer("write", { file_path: "f", content: "x\n" }).content, /unseen_file/);
    assert.match(answer("view", { file_path: "f" }).content, /3\tc = 3/);
    put(`${BEFORE}mine\n`);
    assert.match(answer("write", { file_path: "f", content: BEFORE.replace("1", "9") }).content, /unseen_file/);
    assert.equal(workspace.handle(EDIT)[0].is_error, false);
    assert.equal(answer("write", { file_path: "g", content: "x\n" }).is_error, true);
    assert.match(workspace.diff(), /-a = 1\n\+a = 9\n b = 2\n c = 3\n mine\n$/);
    assert.deepEqual([workspace.undo().ok, workspace.diff(), workspace.tools("anthropic").length], [true, "", 5]);
    assert.deepEqual(workspace.handle({ role: "assistant", content: "Done." }), []);
  }
});

test("functions take objects, their own parse, a base and a selection", () => {
  const today = { f: BEFORE.replace("3", "4") };
  const applied = hunkit.apply(hunkit.parse(EDIT), today, { base: { f: BEFORE } });
  assert.deepEqual(applied.documents, { f: "a = 9\nb = 2\nc = 4\n" });
  assert.deepEqual(hunkit.apply(applied.undo, applied.documents).documents, today);
  const both = hunkit.diff({}, { a: "1\n", b: "2\n" }).text;
  assert.deepEqual(hunkit.apply(both, {}, { include: ["*"], exclude: ["a"] }).documents, { b: "2\n" });
});

test("a folder is changed whole or not at all, and never from outside", (context) => {
  const parent = temporaryFolder(context);
  const root = join(parent, "root");
  fs.mkdirSync(root);
  fs.writeFileSync(join(root, "f"), BEFORE, { mode: 0o700 });
  fs.writeFileSync(join(parent, "secret"), "x\n");
  fs.symlinkSync("..", join(root, "up"));
  const edit = "*** Update File: f\n-a = 1\n+a = 9\n";
  for (const path of ["../secret", "up/secret", join(parent, "secret"), ".git/config"]) {
    assert.throws(() => hunkit.apply(envelope(`${edit}*** Update File: ${path}\n-x\n+y\n`), root), /path_escapes_root/);
  }
  // The disk refuses the second name only once the first file has been replaced.
  const source = fs.readFileSync(join(root, "f"), "utf8");
  assert.throws(() => hunkit.apply(envelope(`${edit}*** Add File: new/${"é".repeat(200)}\n+x\n`), root));
  assert.deepEqual([fs.readdirSync(root), fs.readFileSync(join(root, "f"), "utf8")], [["f", "up"], source]);

  const { undo } = hunkit.apply(
    envelope(`*** Update File: ${join(root, "f")}\n*** Move to: in/g\n-a = 1\n+a = 9\n`),
    root,
  );
  assert.equal(fs.statSync(join(root, "in/g")).mode & 0o777, 0o700);
  hunkit.apply(undo, root);
  assert.equal(fs.readFileSync(join(root, "f"), "utf8"), BEFORE);
});

test("a log's calls are data", () => {
  const entry = (role, content, more) =>
    JSON.stringify({ type: role, cwd: "/app", message: { role, content }, ...more });
  const result = [{ type: "tool_result", tool_use_id: "1", content: "" }];
  const record = { toolUseResult: { filePath: "/app/f", originalFile: BEFORE } };
  const log = `${entry("assistant", EDIT.content)}\n${entry("user", result, record)}\n`;
  const diff = hunkit.convert(log, "unified").text;
  assert.match(diff, /@@ -1,3 \+1,3 @@\n-a = 1\n\+a = 9\n/);
  assert.deepEqual(hunkit.calls(log), [{ id: "1", tool: "edit", outcome: "succeeded", diff }]);
  assert.ok(hunkit.series(log, { f: BEFORE }).text.includes(diff));
});

test("the package survives bundling", async (context) => {
  const project = temporaryFolder(context);
  fs.mkdirSync(join(project, "node_modules"));
  fs.symlinkSync(join(CHECKOUT, "js"), join(project, "node_modules/hunkit"));
  const entry = join(project, "main.js");
  fs.writeFileSync(entry, 'import { applyDiff } from "hunkit";\nconsole.log(applyDiff("a", "-a\\n+b"));\n');
  const out = temporaryFolder(context);
  for (const [platform, format, name] of [
    ["node", "esm", "node.mjs"],
    ["node", "cjs", "node.cjs"],
    ["browser", "esm", "web.mjs"],
  ]) {
    await esbuild({ entryPoints: [entry], bundle: true, platform, format, outfile: join(out, name) });
  }
  const rollupOptions = { input: entry, output: { entryFileNames: "vite.mjs" } };
  await vite({ root: project, logLevel: "error", build: { outDir: out, rollupOptions } });
  for (const name of ["node.mjs", "node.cjs", "web.mjs", "vite.mjs"]) {
    assert.equal(execFileSync(process.execPath, [join(out, name)], { encoding: "utf8" }).trim(), "b");
  }
});

test("a folder has the command's parsers, saved state, and any kind of base", (context) => {
  const [root, state] = [temporaryFolder(context), temporaryFolder(context)];
  fs.writeFileSync(join(root, "a.py"), "x = 1\ny = 1\nz = 2\n");
  const edit = envelope("*** Update File: a.py\n-x = 1\n+x = (\n y = 1\n z = 1\n");
  const old = "x = 1\ny = 1\nz = 1\n";
  for (const base of [{ "a.py": old }, (path) => (path === "a.py" ? old : null)]) {
    const codes = hunkit.lint(edit, root, { base }).diagnostics.map(({ code }) => code);
    assert.ok(codes.includes("merged") && codes.includes("broken_syntax"), String(codes));
  }
  new hunkit.Workspace(root, { state }).apply(envelope("*** Delete File: a.py\n"));
  new hunkit.Workspace(root, { state }).undo("a.py");
  assert.equal(fs.readFileSync(join(root, "a.py"), "utf8"), "x = 1\ny = 1\nz = 2\n");
  assert.throws(() => new hunkit.Workspace({}, { state }), /the files must be a folder/);
});
