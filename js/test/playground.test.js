// The page in headless Chromium. CHROMIUM names the browser, and SCREENSHOT a file for a picture of the page.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { servePlayground } from "../scripts/serve.js";
import { SLIP, update } from "./support/patches.js";

let browser;
let site;

before(async () => {
  site = await servePlayground(0);
  const executablePath = process.env.CHROMIUM || execSync("command -v chromium", { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
});

after(async () => {
  site?.server.close();
  await browser?.close();
});

/** Opens the page, and fails the test if it logs an error or asks another host for anything. */
function pageTest(name, work) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 860 } });
    const troubles = [];
    page.on("pageerror", (error) => troubles.push(error.message));
    page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
    page.on("request", (request) => request.url().startsWith(new URL(site.url).origin) || troubles.push(request.url()));
    await page.goto(site.url);
    await page.locator("#verdict.good").waitFor();
    await work(page, (selector) => page.textContent(selector));
    await page.close();
    assert.deepEqual(troubles, []);
  });
}

pageTest("the example applies, and is converted to the chosen format", async (page, text) => {
  assert.equal(await text("#verdict"), "Applies: +1 −1");
  assert.match(await text("#result"), /@@ -5,4 \+5,4 @@.*- {4}return 180\n\+ {4}return 240\n$/s);
  assert.match(await text("#conversion"), /"update_file"/);
  await page.selectOption("#format", "v4a");
  assert.match(await text("#conversion"), /^\*\*\* Begin Patch\n\*\*\* Update File: oven.py\n/);
});

pageTest("a diagnostic appears on its line as it is typed", async (page, text) => {
  await page.fill("#file", "a\n");
  await page.fill("#reply", `Here:\n${update("f", "-a\n+b\n")}`);
  assert.equal(await text("#verdict"), "Applies: +1 −1");
  for (const key of ["Control+End", "ArrowUp", "ArrowUp", "?"]) {
    await page.press("#reply", key);
  }
  assert.equal(await text("#verdict"), "Refused");
  assert.match(await text('.line[data-number="5"] .error'), /^error\[unprefixed_line\]/);
  assert.match(await text("#result"), /patch line 5/);
});

pageTest("a diagnostic from inside JSON is put on no line of the reply", async (page, text) => {
  await page.fill("#reply", `${JSON.stringify({ type: "update_file", path: "f", diff: "-a\n?b\n+c" }, null, 1)}\n`);
  assert.match(await text("#listing > .error"), /unprefixed_line/);
  assert.equal(await page.locator(".line .diagnostic").count(), 0);
});

pageTest("repair mends a slip", async (page, text) => {
  await page.fill("#file", SLIP.before);
  await page.fill("#reply", `The grill should run hotter:\n\n\`\`\`\n${update("oven.py", SLIP.diff)}\`\`\`\n`);
  assert.equal(await text("#verdict"), "Refused");
  await page.check("#repair");
  assert.match(await text(".line .warning"), /^warning\[repaired\]/);
  assert.match(await text("#result"), /\+ {4}heat = 240/);
  if (process.env.SCREENSHOT) {
    await page.screenshot({ path: process.env.SCREENSHOT });
  }
});

pageTest("a typed path names the file", async (page, text) => {
  await page.fill("#path", "src/oven.py");
  assert.match(await text("#result"), /closest path that exists is `src\/oven.py`/);
});

pageTest("pasted markup stays text", async (page, text) => {
  const markup = "<b>bold</b><img src=x>&amp;";
  await page.fill("#file", `${markup}\n`);
  for (const removed of [markup, `${markup}!`]) {
    await page.fill("#reply", `${markup}\n${update("<b>f", `-${removed}\n+${markup}${markup}\n`)}`);
    assert.ok((await text("#listing")).includes(markup));
    assert.ok((await text("#result")).includes(markup));
    assert.equal(await page.locator("b, img").count(), 0);
  }
});
