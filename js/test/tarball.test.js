// The packed tarball, installed outside the checkout.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CHECKOUT, temporaryFolder } from "./support/command.js";

const PACKAGE = join(CHECKOUT, "js");

test("the tarball installs, type-checks and applies a patch", (context) => {
  const project = temporaryFolder(context);
  const run = (program, args, cwd = project) => execFileSync(program, args, { cwd, encoding: "utf8" });
  // The build that the other tests are using must stay in place.
  const packed = run("npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", project], PACKAGE);
  writeFileSync(join(project, "package.json"), '{"type": "module"}');
  run("npm", ["install", "--offline", "--no-audit", "--no-fund", `./${packed.trim()}`]);
  mkdirSync(join(project, "node_modules/@openai"));
  symlinkSync(join(PACKAGE, "node_modules/@openai/agents-core"), join(project, "node_modules/@openai/agents-core"));

  copyFileSync(join(PACKAGE, "test/support/consumer.ts"), join(project, "consumer.ts"));
  const tsc = [join(PACKAGE, "node_modules/typescript/bin/tsc"), "--strict", "--module", "nodenext"];
  run(process.execPath, [...tsc, "--noEmit", "node_modules/hunkit/dist/index.d.ts"]);
  run(process.execPath, [...tsc, "--skipLibCheck", "consumer.ts"]);
  assert.deepEqual(JSON.parse(run(process.execPath, ["consumer.js"])), {
    documents: { "a.py": "x = 2\n" },
    undone: { "a.py": "x = 1\n" },
    refusal: "max_lines_changed_exceeded",
    tool: "apply_patch",
  });
});
