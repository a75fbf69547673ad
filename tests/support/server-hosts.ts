// The installed package's handler in other hosts, by the very programs that docs/server.md shows.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { games } from "../../src/games.js";
import { Engine, noul } from "../../src/index.node.js";
import { ROOT } from "./cli.js";
import { clientOf, mockUpstream, zstdFrame } from "./server.js";

const FRAME = JSON.stringify({ state: "vy 1 dx 9 up 9 dn 7 nxt 10 alt 32", questions: games.flappy.questions });
const PAGE = readFileSync(join(ROOT, "docs/server.md"), "utf8");
const shown = (file) => PAGE.split(`file=${file}\n`)[1].split("```")[0];

/** Starts a program that prints its port last on a line. */
async function start(cwd, command, args, env = {}) {
  const child = spawn(command, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [line] = await Promise.race([once(child.stdout, "data"), once(child, "exit")]);
  expect(child.exitCode).toBeNull();
  return clientOf(`http://127.0.0.1:${String(line).match(/(\d+)\D*$/)[1]}`);
}

async function expectAnswers(host, bodies) {
  const { action } = (await Engine.load("s2-nano")).systemOne(JSON.parse(FRAME)).answers;
  for (const [encoding, body] of Object.entries(bodies)) {
    const { json } = await host.post(body, { "content-encoding": encoding, "content-type": "application/json" });
    expect(json.answers?.action, JSON.stringify(json)).toMatchObject({
      choice: action.choice,
      confidence: expect.closeTo(action.confidence, 4),
    });
  }
  expect((await host.post("{}")).json.error.code).toBe(400);
  expect((await host.call("/v1/models")).json.models[0].name).toBe("s2-nano");
}

const PLAIN = { identity: FRAME, gzip: gzipSync(FRAME) };

/** `app` is a folder where the package is installed. */
export function testServerHosts(app) {
  test.each([
    ["alone", "", { ...PLAIN, zstd: zstdFrame(FRAME) }],
    ["behind a body parser", ".use(express.json())", PLAIN],
  ])("the handler answers in an Express app, %s", async (_, parser, bodies) => {
    const express = JSON.stringify(import.meta.resolve("express"));
    const program = shown("app.mjs").replace('"express"', express).replace("express()", `express()${parser}`);
    writeFileSync(join(app, "host.mjs"), program);
    const host = await start(app, process.execPath, ["host.mjs"], { PORT: "0" });
    await expectAnswers(host, bodies);
    expect((await host.call("/")).text).toBe("your own page");
  });

  test.each([
    ["[]", 415],
    ['["nodejs_compat"]', 200],
  ])("the handler answers and forwards in workerd, with the flags %s", async (flags, zstdStatus) => {
    writeFileSync(join(app, "worker.ts"), shown("worker.ts"));
    await build({
      root: app,
      configFile: false,
      logLevel: "error",
      ssr: { target: "webworker", noExternal: true, resolve: { conditions: ["workerd", "worker"] } },
      build: {
        ssr: "worker.ts",
        outDir: "edge",
        rolldownOptions: { external: /\.(wasm|gguf)$/, output: { entryFileNames: "worker.js", codeSplitting: false } },
      },
    });
    const mock = await mockUpstream();
    // Whatever the worker fetches goes to the mock.
    const config = `using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (
        services = [(name = "main", worker = .worker), (name = "mock", external = (address = "${new URL(mock.url).host}", http = ()))],
        sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")]);
      const worker :Workerd.Worker = (
        modules = [
          (name = "worker.js", esModule = embed "edge/worker.js"),
          (name = "skycmd/kernels.wasm", wasm = embed "node_modules/skycmd/dist/kernels.wasm"),
          (name = "skycmd/models/s2-nano.gguf", data = embed "node_modules/skycmd/models/s2-nano.gguf")],
        bindings = [(name = "UPSTREAM", text = "${mock.url}")],
        globalOutbound = "mock", compatibilityDate = "2025-09-01", compatibilityFlags = ${flags});`;
    writeFileSync(join(app, "edge.capnp"), config);
    const workerd = createRequire(import.meta.url)("workerd").default;
    const host = await start(app, workerd, ["serve", "edge.capnp", "--control-fd", "1"]);
    await expectAnswers(host, PLAIN);
    expect((await host.post(zstdFrame(FRAME), { "content-encoding": "zstd" })).status).toBe(zstdStatus);
    expect((await host.ask("x", { spam: noul("Spam?") })).json.answers.spam).toMatchObject({
      noul: 0.8,
      source: "upstream",
    });
  });
}
