import { servePlayground } from "./serve.js";

const { url } = await servePlayground(Number(process.env.PORT ?? 0));
console.log(`The playground is at ${url}`);
