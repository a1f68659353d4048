// The entry point in a browser or a worker. It fetches the module from beside itself.

import init from "../wasm/hunkit.js";

await init({ module_or_path: new URL("../wasm/hunkit_bg.wasm", import.meta.url) });

export * from "./index.js";
