// Turns a function into a parser for `hunkit fuzz compare --parser`. With the argument `--worker`, it is a worker.
const { readFileSync } = require("node:fs");
const { createInterface } = require("node:readline");

/** `parse` gives `{ added, removed, path, isBinary }` for each file. A plain Error is a refusal, and any other a crash. */
module.exports = async function serve(parse) {
  const row = ({ added, removed, path = "", isBinary }) =>
    `${isBinary ? "-\t-" : `${added}\t${removed}`}\t${path.includes("\n") ? JSON.stringify(path) : path}\n`;
  const answer = (patch) => {
    try {
      return { exit: 0, stdout: parse(patch).map(row).join("") };
    } catch (error) {
      if (error.constructor !== Error) throw error;
      return { exit: 1, stdout: "", stderr: `${error.message}\n` };
    }
  };
  if (!process.argv.includes("--worker")) {
    const { exit, stdout, stderr = "" } = answer(readFileSync(0, "utf8"));
    process.stdout.write(stdout);
    process.stderr.write(stderr);
    process.exitCode = exit;
    return;
  }
  for await (const line of createInterface({ input: process.stdin })) {
    const { patch, patch_base64: bytes } = JSON.parse(line);
    console.log(JSON.stringify(answer(patch ?? Buffer.from(bytes, "base64").toString())));
  }
};
