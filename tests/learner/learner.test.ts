import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { experimental_decide as decide } from "ai";
import { expect, onTestFinished, test } from "vitest";
import { decisionModel } from "../../src/ai-sdk.js";
import { games } from "../../src/games.js";
import { createHandler, startLearner } from "../../src/server.node.js";
import { ROOT, workshop } from "../support/cli.js";
import { colourOf, hasInUse, order, PAINT, runUntil } from "../support/learner.js";
import { clientOf, eventually, logLine, mockUpstream, serve } from "../support/server.js";

const shop = workshop();
const linesOf = (path) => readFileSync(shop.path(path), "utf8").split("\n").filter(Boolean);
const feedback = (client, body, headers = {}) =>
  client.call("/v1/feedback", { method: "POST", body: JSON.stringify(body), headers });
const GOOD = { state: "a red door", questions: PAINT, answers: { paint: "red" } };

async function open(name, options = {}) {
  const learner = await startLearner(shop.path(name), options);
  onTestFinished(learner.close);
  return learner;
}

test("behind the AI SDK, a learner goes from an empty folder to local answers", async () => {
  const learner = await open("sdk");
  const doDecide = async ({ state }) => ({
    answers: { paint: { type: "choice", choice: colourOf(state[0].text) } },
    usage: { inputTokens: 7, outputTokens: 3 },
    warnings: [],
  });
  const model = decisionModel(learner.engines, { fallback: { doDecide }, onLog: learner.onLog, auditRate: 0 });
  const ask = (state = order()) => decide({ model, state, questions: PAINT });
  const { models } = await runUntil(learner.status, () => ask(), hasInUse(1));
  expect(models).toMatchObject([{ model: 1, reason: expect.stringMatching(/later requests.*agreed with 100\.0%/) }]);
  expect(await ask("gate wall green roof shed")).toMatchObject({
    answers: { paint: { choice: "green" } },
    providerMetadata: { skycmd: { source: "local" } },
  });
  const [{ local, requests, forwarded, tokens_saved }] = (await learner.status()).questions;
  expect({ forwarded, tokens_saved }).toEqual({ forwarded: { unlearned: requests - local }, tokens_saved: 10 * local });

  await learner.close();
  expect(readFileSync(shop.path("sdk/current.gguf"))).toEqual(readFileSync(shop.path("sdk/models/1.gguf")));
  for (const name of ["", ...readdirSync(shop.path("sdk"), { recursive: true })])
    expect(statSync(shop.path(`sdk/${name}`)).mode & 0o077, name).toBe(0);
  expect((await (await open("sdk")).status()).questions).toMatchObject([{ local, requests }]);
});

test("feedback and the status need the key, and bad feedback is refused", async () => {
  const learner = await open("keyed");
  const client = clientOf(createHandler({ engines: learner.engines, apiKey: "k" }));
  const key = { authorization: "Bearer k" };
  const password = { authorization: `Basic ${btoa("anyone:k")}` };
  for (const headers of [{}, password]) expect((await feedback(client, GOOD, headers)).status).toBe(401);
  expect((await client.call("/status")).headers.get("www-authenticate")).toMatch(/^Basic/);
  expect((await client.call("/status", { headers: { authorization: `Basic ${btoa("k:x")}` } })).status).toBe(401);
  for (const [changes, message] of [
    [{ answers: { paint: "pink" } }, /answers.paint: "pink" is no option/],
    [{ answers: { paint: "red", other: true } }, /"other", which is none/],
    [{ answers: {} }, /is empty/],
    [{ answers: undefined }, /"answers" is missing/],
    [{ state: null }, /"state"/],
  ])
    expect((await feedback(client, { ...GOOD, ...changes }, key)).json.error).toMatchObject({
      code: 400,
      message: expect.stringMatching(message),
    });
  expect((await feedback(client, { ...GOOD, answers: { paint: { type: "choice", choice: "red" } } }, key)).status).toBe(
    200,
  );
  await learner.correct({
    state: { n: 1 },
    questions: { ok: { type: "boolean", instructions: "?" } },
    answers: { ok: true },
  });
  expect(linesOf("keyed/corrections.jsonl").map((line) => JSON.parse(line))).toMatchObject([
    GOOD,
    { questions: { ok: { type: "noul" } } },
  ]);
  expect((await client.ask("x", PAINT, key)).json.error).toMatchObject({
    code: 503,
    message: expect.stringMatching(/no model/),
  });
  expect((await client.call("/status", { headers: password })).text).toMatch(/Waiting for 8 more corrections/);
});

test("a stored folder of format 1 opens with its history and its trial", async () => {
  mkdirSync(shop.path("stored/models"), { recursive: true });
  copyFileSync(join(ROOT, "tests/fixtures/learner-1.json"), shop.path("stored/learner.json"));
  for (const name of ["1", "2.candidate"])
    copyFileSync(join(ROOT, "models/s2-nano.gguf"), shop.path(`stored/models/${name}.gguf`));
  expect(await (await open("stored")).status()).toMatchObject({
    waiting_for: expect.stringMatching(/test model 2 on: it has had 40 /),
    questions: [{ id: "paint", local: 300, agreement: 0.96, drifted: false }],
    models: [{ status: "on trial" }, { status: "in use" }],
  });
});

test("the log is bounded by size and by age", async () => {
  mkdirSync(shop.path("bounded/log"), { recursive: true });
  const [old, recent] = [3, 1].map((days) => shop.write(`bounded/log/${Date.now() - days * 864e5}.jsonl`, "{}\n"));
  const learner = await open("bounded", { keepDays: 2, keepMb: 0.1 });
  await eventually(() => expect([old, recent].map((name) => existsSync(shop.path(name)))).toEqual([false, true]));
  for (let line = 0; line < 150; line++) await learner.onLog(logLine(`${line} ${"x".repeat(2000)}`, PAINT));
  const held = () =>
    readdirSync(shop.path("bounded/log"))
      .flatMap((name) => linesOf(`bounded/log/${name}`))
      .join("\n");
  await eventually(() => expect(held().length).toBeLessThanOrEqual(100_000));
  expect(held().length).toBeGreaterThan(70_000);
  expect(held()).toContain('"149 x');
});

test("a folder has one owner, is no other folder, and goes back a model while it serves", async () => {
  expect(shop.refuse(["serve", "--learn", shop.folder, "--port", "0"])).toMatch(/Give a new or empty folder/);
  expect(shop.refuse("serve s2-nano --learn other --port 0")).toMatch(/Leave out the others/);
  expect(shop.refuse("rollback nowhere")).toMatch(/no promoted model/);
  mkdirSync(shop.path("owned/models"), { recursive: true });
  for (const [model, name] of [
    [2, "s2-nano"],
    [10, "s2-nano-doom"],
  ])
    copyFileSync(join(ROOT, `models/${name}.gguf`), shop.path(`owned/models/${model}.gguf`));
  // The id of a process that is running, but that began at another time than the one that left this claim.
  shop.write(`owned/learner.json.skycmd-lock-${process.ppid}-1`, "");
  const learner = await open("owned");
  await expect(startLearner(shop.path("owned"))).rejects.toThrow(/a learner there already/);
  expect(shop.refuse("serve --learn owned --port 0")).toMatch(/another run is writing it/);
  const names = (own) => own.engines().map((engine) => engine.info().name);
  expect(names(learner)).toEqual(["s2-nano-doom"]);
  shop.succeed("rollback owned");
  await eventually(() => expect(names(learner)).toEqual(["s2-nano"]));
  expect(shop.refuse("rollback owned")).toMatch(/no earlier model/);
  await learner.close();
  expect(readFileSync(shop.path("owned/current.gguf")).equals(readFileSync(join(ROOT, "models/s2-nano.gguf")))).toBe(
    true,
  );

  writeFileSync(shop.path("owned/models/11.gguf"), "GGUF");
  writeFileSync(shop.path("owned/learner.json"), "{");
  const warnings = [];
  expect(names(await open("owned", { onWarning: (warning) => warnings.push(warning) }))).toEqual(["s2-nano"]);
  expect(warnings).toEqual([expect.stringMatching(/damaged/), expect.stringMatching(/11.gguf.*An earlier model/)]);
});

test("on a full disk the answers go on, and no correction that was taken is lost", async () => {
  const flags = ["--learn", "full", "--upstream", (await mockUpstream()).url];
  const prefix = ["sh", "-c", 'trap "" XFSZ; ulimit -f 2; exec "$@"', "sh"];
  const server = await serve(flags, { cwd: shop.folder, prefix });
  const taken = [];
  for (let index = 0; index < 15; index++) {
    const { status } = await feedback(server, { ...GOOD, state: `note ${index}` });
    expect([200, 503]).toContain(status);
    if (status === 200) taken.push(`note ${index}`);
    expect((await server.ask(order(), PAINT)).status).toBe(200);
  }
  expect(taken.length).toBeGreaterThan(0);
  expect(server.output.stderr).toMatch(/a correction was refused/);
  expect(server.output.stderr).toMatch(/the log is losing lines/);
  await server.stop("SIGKILL");

  await (await open("full", { onWarning() {} })).correct({ ...GOOD, state: "after" });
  const whole = linesOf("full/corrections.jsonl").filter((line) => line.endsWith('"red"}}'));
  expect(whole.map((line) => JSON.parse(line).state)).toEqual([...taken, "after"]);
});

test("a learner starts on a disk that is full already, serves its model and keeps its folder to itself", async () => {
  mkdirSync(shop.path("stuffed/models"), { recursive: true });
  copyFileSync(join(ROOT, "models/s2-nano.gguf"), shop.path("stuffed/models/1.gguf"));
  const prefix = ["sh", "-c", 'trap "" XFSZ; ulimit -f 0; exec "$@"', "sh"];
  const server = await serve(["--learn", "stuffed"], { cwd: shop.folder, prefix });
  const { json } = await server.ask("vy -12 dx -4 up 13 dn 3 nxt 4 alt 25", games.flappy.questions);
  expect(json.answers.action.choice).toBe("thrust");
  expect((await feedback(server, GOOD)).status).toBe(503);
  expect(shop.refuse("serve --learn stuffed --port 0")).toMatch(/another run is writing it/);
});
