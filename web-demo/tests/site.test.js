import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { DIST, serve } from "../tools/serve.js";

test("the whole site is under 2 MB gzipped", () => {
  const sizes = readdirSync(DIST).map((name) => [name, gzipSync(readFileSync(`${DIST}/${name}`)).length]);
  const total = sizes.reduce((sum, [, size]) => sum + size, 0);
  console.log(`${total} bytes: ${sizes.map((pair) => pair.join(" ")).join(", ")}`);
  assert(total < 2e6);
});

test("the site has the licences of what is in it", () => {
  const text = readFileSync(`${DIST}/licences.txt`, "utf8");
  for (const name of ["moissan", "wgpu", "wasm-bindgen", "uplot", "@codemirror/view"]) {
    assert.match(text, new RegExp(`^${name} \\d`, "m"));
  }
  assert.match(text, /Permission is hereby granted/);
});

test("the server gives only the site, and only to this machine", async (t) => {
  const { server, url } = await serve(0);
  t.after(() => server.close().closeAllConnections());
  assert.equal(server.address().address, "127.0.0.1");
  assert.equal((await fetch(`${url}engine.wasm`, { method: "HEAD" })).headers.get("content-type"), "application/wasm");
  assert.equal((await fetch(`${url}..%2fpackage.json`)).status, 404);
});
