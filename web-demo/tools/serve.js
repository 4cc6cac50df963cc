// Serves dist/ to this machine only: `node serve.js PORT`.
import { readFile, readdir } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const DIST = fileURLToPath(new URL("../dist", import.meta.url));

const TYPES = {
  ".html": "text/html; charset=utf-8",
  ".txt": "text/plain; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/** Starts a server with the site in a folder of its own, or at the root. Port 0 is any free one. */
export async function serve(port, folder = "/") {
  const server = createServer(async (request, response) => {
    const path = request.url.split("?")[0].replace(/\/$/, "/index.html");
    try {
      // A path from the request is only compared, so none can lead out of the site.
      const name = (await readdir(DIST)).find((name) => folder + name === path);
      if (!name) return response.writeHead(404).end("Not found");
      const body = await readFile(join(DIST, name));
      const type = TYPES[extname(name)] ?? "application/octet-stream";
      response.writeHead(200, { "content-type": type, "cache-control": "no-cache" }).end(body);
    } catch {
      response.writeHead(503).end("The site is not built");
    }
  });
  await new Promise((resolve, reject) => server.on("error", reject).listen(port, "127.0.0.1", resolve));
  return { server, url: `http://localhost:${server.address().port}${folder}` };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  try {
    console.log(`Open ${(await serve(Number(process.argv[2]))).url}  (Ctrl+C stops the server)`);
  } catch (error) {
    console.error(`Cannot serve: ${error.message}. Name another port: web-demo/serve 8080`);
    process.exitCode = 1;
  }
}
