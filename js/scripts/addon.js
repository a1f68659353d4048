// Builds this platform's native module into addon/. Those of other platforms stay, so that one package can hold them all.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync } from "node:fs";

const checkout = new URL("../..", import.meta.url);
const profile = process.env.HUNKIT_PROFILE ?? "release";
const library = { darwin: "libhunkit_node.dylib", win32: "hunkit_node.dll" }[process.platform] ?? "libhunkit_node.so";
const flags = ["--locked", "--target-dir", "target", "--package", "hunkit-node", "--profile", profile];
execFileSync("cargo", ["rustc", ...flags, "--", "-C", "strip=symbols"], { stdio: ["ignore", 2, 2], cwd: checkout });
mkdirSync(new URL("js/addon", checkout), { recursive: true });
copyFileSync(
  new URL(`target/${profile === "dev" ? "debug" : profile}/${library}`, checkout),
  new URL(`js/addon/${process.platform}-${process.arch}.node`, checkout),
);
