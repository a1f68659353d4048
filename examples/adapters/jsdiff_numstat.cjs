// jsdiff as a parser for `hunkit fuzz compare --parser` and `hunkit bench --against`. Needs `diff` on NODE_PATH.
const { parsePatch } = require("diff");

require("./serve.cjs")((patch) =>
  parsePatch(patch).map(({ oldFileName, newFileName, hunks, isBinary }) => {
    const count = (sign) => hunks.flatMap((hunk) => hunk.lines).filter((line) => line[0] === sign).length;
    const path = newFileName === "/dev/null" ? oldFileName : newFileName;
    return { added: count("+"), removed: count("-"), path: path?.replace(/^[abiw]\//, ""), isBinary };
  }),
);
