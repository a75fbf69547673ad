// Times requests with wllama (llama.cpp as WebAssembly) in headless Chromium, on one thread.
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const LOAD = { n_gpu_layers: 0, n_threads: 1, flash_attn: false, n_ctx: 2048, n_batch: 2048, n_ubatch: 2048 };
const OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];

function findChromium() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const found = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!found) throw new Error("Install Chromium, or set CHROMIUM to its path.");
  return found;
}

async function serve(modelPath) {
  const fromWllama = (path) => readFileSync(new URL(`../../node_modules/@wllama/wllama/esm/${path}`, import.meta.url));
  const files = new Map([
    ["/", ["text/html", "<!doctype html>"]],
    ["/wllama.js", ["text/javascript", fromWllama("index.js")]],
    ["/wllama.wasm", ["application/wasm", fromWllama("wasm/wllama.wasm")]],
    ["/model.gguf", ["application/octet-stream", readFileSync(modelPath)]],
  ]);
  // Isolation gives the page a fine clock.
  const isolated = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" };
  const server = createServer(({ url }, response) => {
    const [type = "text/plain", body] = files.get(url) ?? [];
    response.writeHead(body ? 200 : 404, { "content-type": type, ...isolated }).end(body);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  return server;
}

/** Calls `work` with a function from requests to the microseconds that each took. */
export async function withWllama(modelPath, work) {
  const server = await serve(modelPath);
  const browser = await chromium.launch({ executablePath: findChromium(), args: OFFLINE });
  try {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    await page.evaluate(async (options) => {
      const { Wllama, LoggerWithoutDebug } = await import("/wllama.js");
      globalThis.wllama = new Wllama({ default: "/wllama.wasm" }, { logger: LoggerWithoutDebug });
      globalThis.wllama.setCompat(null);
      await globalThis.wllama.loadModel([await (await fetch("/model.gguf")).blob()], options);
    }, LOAD);
    const timeInPage = async (requests) => {
      const micros = [];
      for (const request of requests) {
        const start = performance.now();
        await globalThis.wllama.createSystemOne(request);
        micros.push(1000 * (performance.now() - start));
      }
      return micros;
    };
    return await work((requests) => page.evaluate(timeInPage, requests));
  } finally {
    await browser.close();
    server.close();
  }
}
