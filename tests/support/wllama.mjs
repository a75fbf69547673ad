// wllama is llama.cpp as WebAssembly. This runs it in headless Chromium, on one thread.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { launchChromium } from "./browser.mjs";

// Flash attention would round keys and values to 16 bits.
const LOAD = { n_gpu_layers: 0, n_threads: 1, flash_attn: false, n_ctx: 2048, n_batch: 2048, n_ubatch: 2048 };

// The page imports it, because Vitest rewrites any import() in a function that we send there.
const PAGE = '<!doctype html><script type="module">import { Wllama } from "/wllama.js"; self.Wllama = Wllama</script>';

const fromWllama = (path) => readFileSync(new URL(`../../node_modules/@wllama/wllama/esm/${path}`, import.meta.url));

async function serve(files) {
  // Isolation gives the page a fine clock.
  const isolated = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" };
  const server = createServer(({ url }, response) => {
    const [type = "text/plain", body] = files.get(url) ?? [];
    response.writeHead(body ? 200 : 404, { "content-type": type, ...isolated }).end(body);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  return server;
}

async function loadInPage(options) {
  await globalThis.wllama?.exit();
  // llama.cpp's reason for refusing a file or a request is only in its log.
  globalThis.errors = [];
  const logger = { debug() {}, log() {}, warn() {}, error: (text) => globalThis.errors.push(String(text)) };
  globalThis.wllama = new globalThis.Wllama({ default: "/wllama.wasm" }, { logger });
  globalThis.wllama.setCompat(null);
  await globalThis.wllama.loadModel([await (await fetch("/model.gguf", { cache: "no-store" })).blob()], options);
  if (!globalThis.wllama.getLoadedContextInfo().success) throw new Error(globalThis.errors.join("\n"));
}

async function askInPage(lines) {
  const results = [];
  for (const line of lines) {
    const request = JSON.parse(line);
    const start = performance.now();
    const response = await globalThis.wllama.createSystemOne(request).catch((error) => ({
      error: { message: error.type === "inference_error" ? error.message : globalThis.errors.at(-1) },
    }));
    results.push({ micros: 1000 * (performance.now() - start), json: JSON.stringify(response) });
  }
  return results;
}

export async function startWllama() {
  const browser = await launchChromium();
  const files = new Map([
    ["/", ["text/html", PAGE]],
    ["/wllama.js", ["text/javascript", fromWllama("index.js")]],
    ["/wllama.wasm", ["application/wasm", fromWllama("wasm/wllama.wasm")]],
  ]);
  const server = await serve(files);
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  return {
    load(bytes) {
      files.set("/model.gguf", ["application/octet-stream", bytes]);
      return page.evaluate(loadInPage, LOAD);
    },
    /** For each request, the response as `json`, and the `micros` that it took. */
    ask: (requests) =>
      page.evaluate(
        askInPage,
        requests.map((request) => JSON.stringify(request)),
      ),
    async close() {
      await browser.close();
      server.close();
    },
  };
}
