import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";

test("the guide runs from top to bottom", () => {
  const page = readFileSync(new URL("../../docs/javascript.md", import.meta.url), "utf8");
  const blocks = Array.from(page.matchAll(/```js\n(.*?)```/gs), ([, code]) => code);
  assert(blocks.length >= 4);
  execFileSync(process.execPath, ["--input-type=module"], {
    input: blocks.join("\n"),
    cwd: new URL("..", import.meta.url),
  });
});
