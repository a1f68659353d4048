// The page in headless Chromium. CHROMIUM names the browser, and SCREENSHOT a file for a picture of the page.

import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { servePlayground } from "../scripts/serve.js";
import { temporaryFolder } from "./support/command.js";
import { envelope, MISTAKE, update } from "./support/patches.js";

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
  test(name, async (context) => {
    const page = await browser.newPage({
      viewport: { width: 1280, height: 860 },
      permissions: ["clipboard-read", "clipboard-write"],
    });
    const troubles = [];
    page.on("pageerror", (error) => troubles.push(error.message));
    page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
    page.on("request", (request) => request.url().startsWith(new URL(site.url).origin) || troubles.push(request.url()));
    await page.goto(site.url);
    await page.locator("#verdict.good").waitFor();
    const text = async (selector) => {
      await page.locator('#verdict[aria-busy="false"]').waitFor();
      return page.textContent(selector);
    };
    await work(page, text, context);
    await page.close();
    assert.deepEqual(troubles, []);
  });
}

async function open(page, selector, files) {
  const given = Object.entries(files).map(([name, text]) => ({
    name,
    mimeType: "text/plain",
    buffer: Buffer.from(text),
  }));
  await page.setInputFiles(selector, given);
  await page.waitForTimeout(200);
}

pageTest("the example applies with no warning, and only a diff is coloured as one", async (page, text) => {
  assert.equal(await text("#verdict"), "Applies: +1 −1");
  assert.match(await text("#edited"), /Edited file: oven.py.*return 240\n$/s);
  await page.fill("#file", "- a\n");
  await page.fill("#reply", update("oven.py", "-- a\n+- b\n"));
  await page.selectOption("#format", "blocks");
  assert.match(await text("#conversion"), /SEARCH\n- a\n/);
  assert.deepEqual([await page.locator("#conversion .removed").count(), await text("#result .removed")], [0, "-- a\n"]);
  await page.fill("#reply", "");
  assert.match(await text("#verdict"), /^Paste/);
});

pageTest("git applies the copied diff, and a download has the file's own bytes", async (page, text, context) => {
  const [folder, files] = [temporaryFolder(context), { "a.txt": "one\r\ntwo\r\n", "b.txt": "x\n" }];
  await open(page, "#open-files", files);
  const sections =
    "*** Update File: /app/a.txt\n-two\n+2\n*** Update File: /app/b.txt\n-x\n+y\n*** Add File: /app/c\n+z\n";
  await page.fill("#reply", envelope(sections));
  assert.match(await text("#edited"), /Edited file: a.txt.*Edited file: b.txt.*New file: c/s);
  await page.click("#result button:text('Copy')");
  await page.locator("button:text('Copied')").waitFor();
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, name), content);
  }
  const input = await page.evaluate(() => navigator.clipboard.readText());
  execFileSync("git", ["apply", "--whitespace=nowarn"], { cwd: folder, input });
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#edited button:text('Download')")]);
  for (const file of [join(folder, "a.txt"), await download.path()]) {
    assert.equal(readFileSync(file, "utf8"), "one\r\n2\r\n");
  }
});

pageTest("a log needs no files", async (page, text) => {
  const entry = (role, part, more) =>
    JSON.stringify({ type: role, cwd: "/app", message: { role, content: [part] }, ...more });
  const input = { file_path: "/app/f", old_string: "b", new_string: "B" };
  const record = { toolUseResult: { filePath: "/app/f", originalFile: "a\nb\n" } };
  const call = entry("assistant", { type: "tool_use", id: "1", name: "Edit", input });
  await open(page, "#open-reply", {
    log: `${call}\n${entry("user", { type: "tool_result", tool_use_id: "1" }, record)}\n`,
  });
  assert.match(await text("#result"), / a\n-b\n\+B\n$/);
});

pageTest("a diagnostic stands under its line, unless it is from inside JSON", async (page, text) => {
  await page.fill("#reply", `Here:\n${update("oven.py", "-a\n?+b\n")}`);
  assert.match(await text('.line[data-number="5"] .error'), /^error\[unprefixed_line\]/);
  await page.fill("#reply", `${JSON.stringify({ type: "update_file", path: "f", diff: "-a\n?b\n+c" }, null, 1)}\n`);
  assert.match(await text("#listing > .error"), /unprefixed_line/);
});

pageTest("the verdict counts repairs, and no message names a flag", async (page, text) => {
  await page.fill("#file", MISTAKE.before);
  await page.fill("#reply", update("oven.py", MISTAKE.diff));
  assert.equal(await text("#verdict"), "Refused, 1 error");
  assert.match(await text("#result"), /“Repair mistakes” would have placed/);
  await page.check("#repair");
  assert.match(await text("#verdict"), /^Applies: .*, 1 repair$/);
  if (process.env.SCREENSHOT) {
    await page.screenshot({ path: process.env.SCREENSHOT });
  }
  await page.selectOption("#format", "blocks");
  for (const reply of [envelope("*** Delete File: oven.py\n"), "--- a/oven.py\n+++ b/oven.py\n@@ -1,0 +2 @@\n+x\n"]) {
    await page.fill("#reply", reply);
    assert.doesNotMatch(await text("section"), /`--[a-z]/);
  }
});

pageTest("a long reply is judged apart from the page, and a phone shows the verdict first", async (page, text) => {
  await page.setViewportSize({ width: 360, height: 640 });
  await open(page, "#open-reply", { reply: envelope(`*** Add File: long\n${"+line\n".repeat(5000)}`) });
  assert.equal(await text("#verdict"), "Applies: +5000 −0, 1 warning");
  assert.ok(page.workers().length === 1 && (await page.locator("section div").count()) < 1500);
  assert.ok((await page.locator("#verdict").boundingBox()).y < 300);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 360));
});

pageTest("pasted markup stays text", async (page, text) => {
  const markup = "<b>bold</b><img src=x>&amp;";
  await page.fill("#path", "<b>f");
  await page.fill("#file", `${markup}\n`);
  for (const removed of [markup, `${markup}!`]) {
    await page.fill("#reply", `${markup}\n${update("<b>f", `-${removed}\n+${markup}${markup}\n`)}`);
    assert.ok((await text("#result")).includes(markup));
    assert.equal(await page.locator("b, img").count(), 0);
  }
});

const SESSION = readFileSync(new URL("../../examples/session.jsonl", import.meta.url), "utf8");

/** Drops files or folders of the disk on the page's heading, as the desktop would. */
async function drop(page, files) {
  const session = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", {
      type,
      x: 40,
      y: 30,
      data: { items: [], files, dragOperationsMask: 1 },
    });
  }
}

pageTest(
  "a log uses its own copies unless its files are given, wherever it is dropped",
  async (page, text, context) => {
    const folder = temporaryFolder(context);
    writeFileSync(join(folder, "log"), SESSION);
    await drop(page, [join(folder, "log")]);
    await page.locator("#evidence .code").waitFor();
    assert.match(await text("#evidence"), /its own copies.*oven.py: re/s);
    assert.match(await text("#result"), /-> int:\n- {4}return 180\n\+ {4}return 60\n/);
    assert.doesNotMatch(await text("#result"), /Keeps plates/);
    await open(page, "#open-files", { "other.py": "x\n" });
    assert.match(await text("#evidence"), /its own copies/);
    await open(page, "#open-files", {
      "oven.py": readFileSync(new URL("../../examples/oven/oven.py", import.meta.url)),
    });
    assert.match(await text("#evidence"), /your files/);
  },
);

pageTest("a dropped folder gives its files, and all that are edited can be seen", async (page, text, context) => {
  const [folder, names] = [temporaryFolder(context), Array.from({ length: 21 }, (_, number) => `src/f${number}`)];
  mkdirSync(join(folder, "src"));
  for (const name of names) {
    writeFileSync(join(folder, name), "a\n");
  }
  await drop(page, [folder]);
  await page.locator("#files option:text('src/f20')").waitFor({ state: "attached" });
  await page.fill("#reply", envelope(names.map((name) => `*** Update File: ${name}\n-a\n+b\n`).join("")));
  assert.equal(await text("#verdict"), "Applies: +21 −21");
  await page.click("#edited button:text('Show more')");
  assert.equal(await page.locator("#edited h2").count(), 21);
});

pageTest("a file can be opened again, and another of its name overwrites nothing", async (page, text) => {
  await open(page, "#open-files", { f: "one\n" });
  await page.fill("#file", "typed\n");
  await open(page, "#open-files", { f: "one\n" });
  assert.deepEqual([await page.inputValue("#file"), await page.inputValue("#open-files")], ["one\n", ""]);
  await open(page, "#open-files", { f: "two\n" });
  assert.match(await text("#notice"), /kept as “f \(earlier\)”/);
  await page.selectOption("#files", "f (earlier)");
  assert.equal(await page.inputValue("#file"), "one\n");
});

pageTest(
  "a message names its file and the Path, and a phone downloads by the format's extension",
  async (page, text) => {
    await page.setViewportSize({ width: 360, height: 640 });
    await page.fill("#path", "stove.txt");
    assert.match(await text("#listing"), /file_not_found\]: oven.py: .*Path is “stove.txt”/s);
    await page.fill("#path", "oven.py");
    assert.equal(await text("#verdict"), "Applies: +1 −1");
    const button = page.locator("#conversion button:text('Download')");
    assert.ok((await button.boundingBox()).height >= 44);
    const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
    assert.equal(download.suggestedFilename(), "change.json");
  },
);
