// Times hunkit and its peers in one run, strings in and strings out. A ratio above 1 means that hunkit is faster.

import assert from "node:assert/strict";
import { cpus } from "node:os";
import { applyDiff as sdkApplyDiff } from "@openai/agents-core";
import { applyPatch } from "diff";
import { apply, applyDiff, diff } from "hunkit";
import { Bench } from "tinybench";

const ROUNDS = 5;
const SIZES = [
  { lines: 20, hunks: 1 },
  { lines: 200, hunks: 3 },
  { lines: 2000, hunks: 10 },
  { lines: 20000, hunks: 50 },
];
const REMARKS = {
  ASCII: () => "add the next item",
  "1% other": (line) => (line % 100 === 7 ? "café → 次の項目" : "add the next item"),
  "all other": () => "次の項目を加える ✓",
};

function workload({ lines, hunks }, remark) {
  const line = (n) => `${"  ".repeat(1 + (n % 3))}const total${n} = sum(items[${n % 17}], ${n * 7}); // ${remark(n)}\n`;
  const before = Array.from({ length: lines }, (_, n) => line(n));
  const after = [...before];
  for (let hunk = 0; hunk < hunks; hunk += 1) {
    const at = Math.floor(((hunk + 0.5) * lines) / hunks);
    after[at] = `${before[at].replace("sum", "product")}  check(total${at});\n`;
  }
  const [text, wanted] = [before.join(""), after.join("")];
  const written = (format) => diff({ f: text }, { f: wanted }, format).text;
  // An operation's diff is V4A without the first two lines and the last.
  const body = `${written("v4a").split("\n").slice(2, -2).join("\n")}\n`;
  return { text, wanted, body, unified: written("unified") };
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** The two take turns, so that a busy spell on the machine falls on both. */
function compare(wanted, ours, theirs) {
  assert.equal(ours(), wanted);
  assert.equal(theirs(), wanted);
  const rounds = Array.from({ length: ROUNDS }, () => {
    const bench = new Bench({ time: 100, warmupTime: 50, iterations: 16, throws: true });
    const tasks = bench.add("ours", ours).add("theirs", theirs).runSync();
    return tasks.map((task) => task.result.latency.p50);
  });
  const ratio = median(rounds.map(([our, their]) => their / our));
  return `${ratio.toFixed(2)} (${Math.round(1000 * median(rounds.map(([our]) => our)))} µs)`;
}

console.log(`Node ${process.versions.node}, ${cpus()[0].model}\n`);
console.log("| Text | Lines | Hunks | `applyDiff` to the SDK's | `apply` to jsdiff's `applyPatch` |");
console.log("|---|--:|--:|--:|--:|");
for (const [name, remark] of Object.entries(REMARKS)) {
  for (const size of SIZES) {
    const { text, wanted, body, unified } = workload(size, remark);
    const v4a = compare(
      wanted,
      () => applyDiff(text, body),
      () => sdkApplyDiff(text, body),
    );
    const git = compare(
      wanted,
      () => apply(unified, { f: text }).documents.f,
      () => applyPatch(text, unified),
    );
    console.log(`| ${name} | ${size.lines} | ${size.hunks} | ${v4a} | ${git} |`);
  }
}
