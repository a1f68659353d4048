// Fails if what a browser downloads, gzipped file by file, is over the limit.

import { readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const LIMIT = 1_300_000;

let total = 0;
for (const folder of ["../dist/", "../wasm/"].map((path) => new URL(path, import.meta.url))) {
  for (const name of readdirSync(folder).filter(
    (name) => /\.(js|wasm)$/.test(name) && !["node.js", "addon.js"].includes(name),
  )) {
    total += gzipSync(readFileSync(new URL(name, folder)), { level: 9 }).length;
  }
}
console.log(`${Math.round(total / 1000)} kB gzipped; the limit is ${LIMIT / 1000} kB`);
process.exitCode = Number(total > LIMIT);
