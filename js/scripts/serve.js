import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import sirv from "sirv";

const NEEDED = /^\/(examples\/playground|js\/dist|js\/wasm)\/([\w-]+\.\w+)?$/;

/** Serves the playground on this machine only, and nothing else of the checkout. */
export async function servePlayground(port) {
  const files = sirv(fileURLToPath(new URL("../..", import.meta.url)), { dev: true });
  const server = createServer((request, response) =>
    NEEDED.test(request.url) ? files(request, response) : response.writeHead(404).end(),
  );
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { server, url: `http://127.0.0.1:${server.address().port}/examples/playground/` };
}
