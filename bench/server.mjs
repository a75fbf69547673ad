// The server against a mock of a hosted model, and against a bare node:http echo.
// Run npm install --ignore-scripts in this folder first.
// node bench/server.mjs DATA_FOLDER [copy] [speed] [sdk] [soak] [stall] [flood]
// DATA_FOLDER holds banking77/train.csv and test.csv, which are not part of this repository.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { createOpenAI } from "@ai-sdk/openai";
import { experimental_decide as decide } from "ai";
import autocannon from "autocannon";
import { parse } from "csv-parse/sync";
import OpenAI from "openai";
import { TypeSafeClient } from "typesafe-sdk-0.7";
import { decisionModel } from "../dist/ai-sdk.js";
import { percent } from "../dist/base/format.js";
import { quantile, range } from "../dist/base/statistics.js";
import { games } from "../dist/games.js";
import { choice, Engine } from "../dist/index.node.js";
import { renderQuestions } from "../dist/schema/question.js";
import { writeQuestion } from "../dist/server/wire/decisions-questions.js";
import { hostedText } from "../tests/support/upstreams.mjs";

const TARGET_ACCURACY = process.env.TARGET_ACCURACY ?? "0.985";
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

const decisionsBodyOf = (state, questions) => {
  const input = typeof state === "string" ? state : [{ role: "user", content: [{ type: "input_json", data: state }] }];
  return JSON.stringify({ model: "any", input, questions: renderQuestions(questions).map(writeQuestion) });
};

async function startMock(api, delay = 0) {
  const mock = createServer(async (request, response) => {
    const reply = hostedText(api, (state) => labelOf.get(state), await text(request));
    if (delay > 0) await new Promise((resume) => setTimeout(resume, delay));
    response.setHeader("content-type", "application/json").end(reply);
  });
  await once(mock.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${mock.address().port}/v1`;
}

async function start(...args) {
  const child = spawn(process.execPath, args, { stdio: ["ignore", "ignore", "pipe"] });
  children.push(child);
  const [url] = String(await once(child.stderr, "data")).match(/http:\/\/[\d.]+:\d+/);
  return { base: url, url: `${url}/v1/systemone`, pid: child.pid, stop: () => child.kill() && once(child, "exit") };
}

const serve = (...args) => start(MAIN, "serve", "--port", "0", ...args);

const behindServer = async (api, models, clientOf) => {
  const server = await serve(...models, "--upstream", await startMock(api), "--upstream-api", api, "--log", LOG);
  return { ask: clientOf(server.base), stop: server.stop };
};

/** Each starts with these models, and gives a function from a text to its label and the source of that. */
const WAYS = {
  async "the AI SDK, with an OpenAI model as its fallback"([path]) {
    const fallback = createOpenAI({ baseURL: await startMock("decisions"), apiKey: "any" }).decisionModel("any");
    const onLog = (line) => appendFileSync(LOG, `${line}\n`);
    const model = decisionModel(path && (await Engine.load(path)), { fallback, onLog: path ? undefined : onLog });
    const ask = async (state) => {
      const { answers, providerMetadata } = await decide({ model, state, questions: { intent } });
      return { ...answers.intent, ...providerMetadata.skycmd };
    };
    return { ask, stop() {} };
  },
  "/v1/decisions, before the same API": (models) =>
    behindServer("decisions", models, (base) => {
      const client = new OpenAI({ baseURL: `${base}/v1`, apiKey: "any" });
      return async (state) =>
        (await client.decisions.create(JSON.parse(decisionsBodyOf(state, { intent })))).answers[0];
    }),
  "/v1/systemone, before a chat model": (models) =>
    behindServer("chat", models, (baseURL) => {
      const client = new TypeSafeClient({ baseURL, apiKey: "any" });
      return async (state) => (await client.systemOne({ state, questions: { intent } })).answers.intent;
    }),
};

async function replay({ ask, stop }, rows) {
  const answers = [];
  // One at a time, so that the log, and with it the model, is the same in every run.
  for (const row of rows) answers.push(await ask(row.text));
  await stop();
  return answers;
}

for (const [name, open] of Object.entries(WAYS)) {
  rmSync(LOG, { force: true });
  await replay(await open([]), train);
  const flags = ["--target-accuracy", TARGET_ACCURACY, "--seed", process.env.SEED ?? "1", "--out", MODEL];
  execFileSync(process.execPath, [MAIN, "train", LOG, ...flags], { stdio: "pipe" });
  if (!wants("copy")) break;
  const answers = await replay(await open([MODEL]), test);
  const local = answers.filter(({ source }) => source === "local").length;
  const wrong = answers.filter((answer, index) => answer.choice !== test[index].label).length;
  console.log(
    `${name}: ${percent(local / test.length)} local; agreement ${percent(1 - wrong / test.length)} of all, ${percent(1 - wrong / local)} of the local`,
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
    questions: games.flappy.questions,
    states: range(64).map((vy) => `vy ${(vy % 20) - 10} dx ${vy % 36} up 9 dn 7 nxt 10 alt 32`),
  },
  "Rescue, 2 questions, 12 JSON fields": {
    model: "s2-nano",
    questions: games.rescue.questions,
    states: range(64).map((bat) => ({
      nh: 14,
      nb: 4,
      sh: "x",
      sb: "x",
      eh: 9,
      eb: 3,
      wh: 14,
      wb: 2,
      bat,
      wind: 0,
      hk: 3,
      sen: "ok",
    })),
  },
  "Banking77, 77 options": { model: MODEL, questions: { intent }, states: range(64).map((row) => test[48 * row].text) },
};

async function load({ url }, { states, questions }, extent) {
  const bodies = states.map((state) => (url.endsWith("decisions") ? decisionsBodyOf : bodyOf)(state, questions));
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

for (const [name, requests] of wants("speed") ? Object.entries(LOADS) : []) {
  // A threshold of 0 keeps every answer whole, where /v1/decisions would send a short refusal.
  const flags = [requests.model, "--abstain-below", "0"];
  const servers = { echo: await start("-e", ECHO), systemone: await serve(...flags), decisions: await serve(...flags) };
  servers.decisions.url = `${servers.decisions.base}/v1/decisions`;
  if (process.env.OTHER_MAIN) servers.other = await start(process.env.OTHER_MAIN, "serve", "--port", "0", ...flags);
  const runs = new Map(Object.values(servers).map((server) => [server, []]));
  for (const server of runs.keys()) await load(server, requests, { duration: 1 });
  for (const _ of range(ROUNDS))
    for (const [server, own] of runs) own.push(await load(server, requests, { duration: SECONDS }));
  const rates = Object.entries(servers).map(
    ([key, server]) => `${key} ${Math.round(median(runs.get(server).map(({ rate }) => rate)))}`,
  );
  const errors = [...runs.values()].flat().reduce((total, run) => total + run.errors, 0);
  console.log(`${name}, requests a second: ${rates.join(", ")}; ${errors} errors`);
  for (const server of runs.keys()) await server.stop();
}

if (wants("sdk")) {
  const engine = await Engine.load(MODEL, { abstainBelow: 0 });
  const model = decisionModel(engine);
  const askers = {
    engine: (state) => engine.ask(state, { intent }),
    model: (text) => model.doDecide({ state: [{ type: "text", text }], questions: { intent } }),
  };
  const micros = { engine: [], model: [] };
  for (const _ of range(9)) {
    for (const [name, ask] of Object.entries(askers)) {
      const began = performance.now();
      for (const row of test) await ask(row.text);
      micros[name].push((1000 * (performance.now() - began)) / test.length);
    }
  }
  const [plain, wrapped] = Object.values(micros).map((own) => median(own).toFixed(1));
  console.log(`sdk: engine.ask takes ${plain} µs, and the AI SDK model ${wrapped} µs`);
}

if (wants("flood")) {
  const server = await serve("--upstream", await startMock("systemone", 3000));
  const waits = {};
  const body = bodyOf(test[0].text, { intent });
  const flood = autocannon({ url: server.url, method: "POST", body, connections: 2000, amount: 2000, timeout: 60 });
  flood.on("response", (_client, status, _bytes, milliseconds) => {
    waits[status] = [...(waits[status] ?? []), milliseconds];
  });
  await flood;
  const parts = Object.entries(waits).map(
    ([status, own]) => `${own.length} got ${status} within ${Math.round(Math.max(...own))} ms`,
  );
  console.log(`flood: of 2,000 requests at once, before an upstream that takes 3 s, ${parts.join(", and ")}`);
  await server.stop();
}

if (wants("soak")) {
  const server = await serve("s2-nano");
  const megabytes = [];
  let errors = 0;
  for (const _ of range(10)) {
    errors += (await load(server, Object.values(LOADS)[0], { amount: 100_000 })).errors;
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
