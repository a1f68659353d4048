// The entry point in Node. Loading is synchronous, so `require` works too.

import { gunzipSync } from "node:zlib";
import { initSync } from "../wasm/hunkit.js";
import packed from "../wasm/packed.js";
import { applyDiff, folders } from "./addon.js";
import { platform } from "./folders.js";

initSync({ module: gunzipSync(Buffer.from(packed, "base64")) });
platform.folders = folders;
platform.applyDiff = applyDiff;

export * from "./index.js";
