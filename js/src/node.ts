// The entry point in Node. Loading is synchronous, so `require` works too.

import { readFileSync } from "node:fs";
import { initSync } from "../wasm/hunkit.js";

initSync({ module: readFileSync(new URL("../wasm/hunkit_bg.wasm", import.meta.url)) });

export * from "./index.js";
