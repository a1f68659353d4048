// gitdiff-parser as a parser for `hunkit fuzz compare --parser`.
const { parse } = require("gitdiff-parser");

require("./serve.cjs")((patch) =>
  parse(patch).map(({ type, oldPath, newPath, hunks, isBinary }) => {
    const count = (kind) => hunks.flatMap((hunk) => hunk.changes).filter((change) => change.type === kind).length;
    return { added: count("insert"), removed: count("delete"), path: type === "delete" ? oldPath : newPath, isBinary };
  }),
);
