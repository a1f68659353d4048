// parse-git-diff as a parser for `hunkit fuzz compare --parser`.
const parse = require("parse-git-diff").default;

require("./serve.cjs")((patch) =>
  parse(patch).files.map(({ path, pathAfter, chunks }) => {
    const count = (kind) => chunks.flatMap((chunk) => chunk.changes ?? []).filter((line) => line.type === kind).length;
    const isBinary = chunks.some((chunk) => chunk.type === "BinaryFilesChunk");
    return { added: count("AddedLine"), removed: count("DeletedLine"), path: pathAfter ?? path, isBinary };
  }),
);
