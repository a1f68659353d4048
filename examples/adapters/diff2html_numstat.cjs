// diff2html as a parser for `hunkit fuzz compare --parser`.
const { parse } = require("diff2html");

require("./serve.cjs")((patch) =>
  parse(patch).map(({ oldName, newName, addedLines, deletedLines, isBinary }) => ({
    added: addedLines,
    removed: deletedLines,
    path: newName === "/dev/null" ? oldName : newName,
    isBinary,
  })),
);
