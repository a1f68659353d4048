// jsdiff as a parser for `hunkit fuzz compare --parser` and `hunkit bench --against`. Needs `diff` on NODE_PATH.
const { readFileSync } = require("node:fs");
const { parsePatch } = require("diff");

let files = [];
try {
  files = parsePatch(readFileSync(0, "utf8"));
} catch (error) {
  // jsdiff refuses with a plain Error. Any other kind is a crash.
  if (error.constructor !== Error) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
for (const { oldFileName, newFileName, hunks } of files) {
  const count = (sign) => hunks.flatMap((hunk) => hunk.lines).filter((line) => line[0] === sign).length;
  const path = newFileName === "/dev/null" ? oldFileName : newFileName;
  console.log([count("+"), count("-"), path?.replace(/^[ab]\//, "")].join("\t"));
}
