// The server against a mock of a hosted model, and against a bare node:http echo.
// Run npm install --ignore-scripts in this folder first.
// node bench/server.mjs DATA_FOLDER [copy] [speed] [soak] [stall]
// DATA_FOLDER holds banking77/train.csv and test.csv, which are not part of this repository.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import autocannon from "autocannon";
import { parse } from "csv-parse/sync";
import { percent } from "../dist/base/format.js";
import { quantile, range } from "../dist/base/statistics.js";
import { games } from "../dist/games.js";
import { choice } from "../dist/index.node.js";

const TARGET_ACCURACY = process.env.TARGET_ACCURACY ?? "0.988";
const SEEDS = [1, 2, 3, 4, 5];
const CONNECTIONS = 32;
const ROUNDS = 3;
const SECONDS = 3;

const [folder, ...chosen] = process.argv.slice(2);
const wants = (part) => chosen.length === 0 || chosen.includes(part);
const MAIN = fileURLToPath(new URL("../dist/cli/main.cjs", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "skycmd-bench-"));
const [LOG, MODEL] = ["traffic.jsonl", "copy.gguf"].map((name) => join(scratch, name));
const children = [];
process.on("exit", () => {
  for (const child of children) child.kill();
  rmSync(scratch, { recursive: true });
});

const [train, test] = ["train", "test"].map((part) =>
  parse(readFileSync(join(folder, "banking77", `${part}.csv`)), { columns: true }),
);
const labelOf = new Map([...train, ...test].map((row) => [row.text, row.label]));
const labels = [...new Set(labelOf.values())].sort();
const intent = choice("What does the customer want?", Object.fromEntries(labels.map((label) => [label, null])));
const bodyOf = (state, questions) => JSON.stringify({ state, questions, model: "jev-latest" });

async function startMock() {
  const mock = createServer(async (request, response) => {
    const label = labelOf.get(JSON.parse(await text(request)).state);
    const probabilities = Object.fromEntries(labels.map((key) => [key, Number(key === label)]));
    const answers = { intent: { type: "choice", choice: label, probabilities, confidence: 1 } };
    response.end(JSON.stringify({ model: "mock", answers, usage: { input_tokens: 1, output_tokens: 1 } }));
  });
  await once(mock.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${mock.address().port}`;
}

async function start(...args) {
  const child = spawn(process.execPath, args, { stdio: ["ignore", "ignore", "pipe"] });
  children.push(child);
  const [url] = String(await once(child.stderr, "data")).match(/http:\/\/[\d.]+:\d+/);
  return { url: `${url}/v1/systemone`, pid: child.pid, stop: () => child.kill() && once(child, "exit") };
}

const serve = (...args) => start(MAIN, "serve", "--port", "0", ...args);

async function replay({ url, stop }, rows) {
  const answers = [];
  // One at a time, so that the log, and with it the model, is the same in every run.
  for (const row of rows) {
    const response = await fetch(url, { method: "POST", body: bodyOf(row.text, { intent }) });
    answers.push((await response.json()).answers.intent);
  }
  await stop();
  return answers;
}

function distil(seed) {
  const flags = ["--target-accuracy", TARGET_ACCURACY, "--seed", seed, "--out", MODEL, "--json", "-"];
  return JSON.parse(execFileSync(process.execPath, [MAIN, "train", LOG, ...flags], { stdio: "pipe" }));
}

const upstream = await startMock();
await replay(await serve("--upstream", upstream, "--log", LOG), train);
for (const seed of wants("copy") ? SEEDS : SEEDS.slice(0, 1)) {
  const { seconds } = distil(seed);
  if (!wants("copy")) break;
  const answers = await replay(await serve(MODEL, "--upstream", upstream), test);
  const local = answers.filter(({ source }) => source === "local").length;
  const wrong = answers.filter((answer, place) => answer.choice !== test[place].label).length;
  console.log(
    `copy, seed ${seed}, target ${TARGET_ACCURACY}: ${percent(local / test.length)} local; agreement ${percent(1 - wrong / test.length)} of all, ${percent(1 - wrong / local)} of the local; fitted in ${seconds.toFixed(1)} s`,
  );
}

const ECHO = `
const server = require("node:http").createServer((request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk)).on("end", () => {
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify(JSON.parse(Buffer.concat(chunks))));
  });
}).listen(0, "127.0.0.1", () => console.error("http://127.0.0.1:" + server.address().port));`;

const LOADS = {
  "Flappy, 2 questions, a text": {
    model: "s2-nano",
    bodies: range(64).map((vy) =>
      bodyOf(`vy ${(vy % 20) - 10} dx ${vy % 36} up 9 dn 7 nxt 10 alt 32`, games.flappy.questions),
    ),
  },
  "Rescue, 2 questions, 12 JSON fields": {
    model: "s2-nano",
    bodies: range(64).map((n) => {
      const state = { nh: 14, nb: 4, sh: "x", sb: "x", eh: 9, eb: 3, wh: 14, wb: 2, bat: n, wind: 0, hk: 3, sen: "ok" };
      return bodyOf(state, games.rescue.questions);
    }),
  },
  "Banking77, 77 options": { model: MODEL, bodies: range(64).map((row) => bodyOf(test[48 * row].text, { intent })) },
};

async function load({ url }, bodies, extent) {
  const headers = { "content-type": "application/json" };
  const requests = bodies.map((body) => ({ method: "POST", headers, body }));
  const result = await autocannon({ url, requests, connections: CONNECTIONS, ...extent });
  return { rate: result["2xx"] / result.duration, errors: result.errors + result.non2xx };
}

const median = (values) =>
  quantile(
    values.toSorted((first, second) => first - second),
    0.5,
  );

for (const [name, { model, bodies }] of wants("speed") ? Object.entries(LOADS) : []) {
  const servers = [await start("-e", ECHO), await serve(model)];
  const runs = servers.map(() => []);
  for (const server of servers) await load(server, bodies, { duration: 1 });
  for (const _ of range(ROUNDS)) {
    for (const [place, server] of servers.entries())
      runs[place].push(await load(server, bodies, { duration: SECONDS }));
  }
  const [echo, ours] = runs.map((own) => Math.round(median(own.map(({ rate }) => rate))));
  const errors = runs.flat().reduce((total, run) => total + run.errors, 0);
  console.log(`${name}: ${ours} requests/s, echo ${echo}, ratio ${(ours / echo).toFixed(2)}, ${errors} errors`);
  for (const server of servers) await server.stop();
}

if (wants("soak")) {
  const server = await serve("s2-nano");
  const megabytes = [];
  let errors = 0;
  for (const _ of range(10)) {
    errors += (await load(server, Object.values(LOADS)[0].bodies, { amount: 100_000 })).errors;
    megabytes.push(Math.round(execFileSync("ps", ["-o", "rss=", "-p", server.pid]) / 1024));
  }
  console.log(`soak: resident MB after each 100,000 requests: ${megabytes.join(", ")}; ${errors} errors`);
  await server.stop();
}

if (wants("stall")) {
  const server = await serve(MODEL);
  const ask = async (state) => (await fetch(server.url, { method: "POST", body: bodyOf(state, { intent }) })).text();
  const huge = train
    .map((row) => row.text)
    .join(" ")
    .repeat(2)
    .slice(0, 1e6);
  let sending = true;
  const senders = range(4).map(async () => {
    while (sending) await ask(huge);
  });
  const waits = [];
  for (const row of test.slice(0, 50)) {
    const began = performance.now();
    await ask(row.text);
    waits.push(performance.now() - began);
  }
  sending = false;
  await Promise.all(senders);
  const [usual, worst] = [median(waits), Math.max(...waits)].map(Math.round);
  console.log(`stall: beside 4 callers who send 1 MB states, a request takes ${usual} ms, and at most ${worst} ms`);
  await server.stop();
}
