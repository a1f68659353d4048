// Builds wasm/ and addon/ with Cargo and dist/ with tsc, and fetches the package's README and licence from the checkout.

import { execFileSync, execSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

const TARGET = "wasm32-unknown-unknown";
const MODULE = "wasm/hunkit_bg.wasm";
process.chdir(fileURLToPath(new URL("..", import.meta.url)));
// `npm pack` prints the tarball's name on standard output, and scripts read it there.
const shown = { stdio: ["ignore", process.stderr, process.stderr] };
// The folder is named outright, so that CARGO_TARGET_DIR cannot move the module.
const cargo = (verb, ...rest) => execFileSync("cargo", [verb, "--locked", "--target-dir", "target", ...rest], shown);
const tool = (path, ...rest) => execFileSync(process.execPath, [`node_modules/${path}`, ...rest], shown);

if (!existsSync("node_modules/typescript")) {
  execSync("npm ci --include=dev --no-dry-run", shown);
}
const targetFolder = execFileSync("rustc", ["--print", "target-libdir", "--target", TARGET], { encoding: "utf8" });
if (!existsSync(targetFolder.trim())) {
  execFileSync("rustup", ["target", "add", TARGET], shown);
}

for (const folder of ["wasm", "dist"]) {
  rmSync(folder, { recursive: true, force: true });
}
cargo("build", "--release", "--target", TARGET);
cargo("run", "--package", "hunkit-bindgen", `target/${TARGET}/release/hunkit_wasm.wasm`, "wasm");
// Functions with like names have like code, which gzip finds when they are neighbours.
tool("binaryen/bin/wasm-opt", MODULE, "--reorder-functions-by-name", "--strip-debug", "--output", MODULE);
// Bundlers carry code along, but not files, so the module travels as text. Gzipped first, that costs almost no bytes.
const packed = gzipSync(readFileSync(MODULE), { level: 9 }).toString("base64");
writeFileSync("wasm/packed.js", `export default "${packed}";\n`);
writeFileSync("wasm/packed.d.ts", "declare const packed: string;\nexport default packed;\n");
for (const file of [MODULE, `${MODULE}.d.ts`]) {
  rmSync(file);
}
await import("./addon.js");
tool("typescript/bin/tsc", "--strict");

copyFileSync("../LICENSE", "LICENSE");
// Links to the other pages would lead nowhere in the package.
const manual = ["javascript.md", "reference/javascript-api.md"]
  .map((page) => readFileSync(`../docs/${page}`, "utf8"))
  .join("\n");
writeFileSync("README.md", manual.replaceAll(/\[([^\]]+)\]\((?!https?:|#)[^)]+\)/g, "$1"));
