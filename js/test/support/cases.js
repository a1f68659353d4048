// Reads the pages in tests/cases, whose README has the format.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "./command.js";

const FOLDER = join(CHECKOUT, "tests/cases");
const PART =
  /^## (?<name>.+)$|^(?<label>\w+) `(?<quoted>.*)`(?<kind>.*):\n\n(?<marks>`{3,})\w*\n(?<text>(?:[^\n]*\n)*?)\k<marks>$/gm;
const MODES = { ", executable": "executable", ", a link": "symlink" };

function bytesOf(pictured) {
  const pieces = pictured.replace(/∎\n$/, "").split(/(‹..›|[␀-␠])/);
  const byteOf = (piece) => (piece.length > 1 ? Number.parseInt(piece.slice(1, 3), 16) : piece.charCodeAt(0) - 0x2400);
  return Buffer.concat(pieces.map((piece, index) => Buffer.from(index % 2 ? [byteOf(piece)] : piece)));
}

/** A string where the bytes are one, as users would give it. */
function content(pictured) {
  const bytes = bytesOf(pictured);
  return Buffer.from(bytes.toString()).equals(bytes) ? bytes.toString() : bytes;
}

function casesOf(suite) {
  const cases = [];
  for (const { groups } of readFileSync(join(FOLDER, `${suite}.md`), "utf8").matchAll(PART)) {
    const last = cases.at(-1);
    if (groups.name) {
      cases.push({ suite, name: groups.name, tree: { documents: {}, modes: {} } });
    } else if (groups.label === "Run") {
      const words = groups.quoted.match(/'[^']*'|\S+/g).map((word) => word.replace(/^'|'$/g, ""));
      last.args = words.slice(words[2] === "-C" ? 4 : 2);
      last.reply = content(groups.text);
    } else if (groups.label === "Before") {
      const path = content(groups.quoted);
      last.tree.documents[path] = content(groups.text);
      if (groups.kind) {
        last.tree.modes[path] = MODES[groups.kind];
      }
    }
  }
  return cases;
}

/** Each case's suite, name, flags, reply and files. */
export function allCases() {
  const pages = readdirSync(FOLDER).filter((name) => name.endsWith(".md") && name !== "README.md");
  return pages.flatMap((page) => casesOf(page.slice(0, -".md".length)));
}
