// parse-diff as a parser for `hunkit fuzz compare --parser`. It does not mark binary files, so pass `--skip binary`.
const parseDiff = require("parse-diff");

require("./serve.cjs")((patch) =>
  parseDiff(patch).map(({ from, to, additions, deletions }) => ({
    added: additions,
    removed: deletions,
    path: to === "/dev/null" ? from : to,
  })),
);
