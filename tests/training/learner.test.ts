import { execFileSync } from "node:child_process";
import { getPriority } from "node:os";
import { expect, test } from "vitest";
import { createRandom, pick } from "../../src/base/random.js";
import { workshop } from "../support/cli.js";
import { COLOURS, colourOf, hasInUse, order, PAINT, runUntil } from "../support/learner.js";
import { eventually, mockUpstream, serve, speaking } from "../support/server.js";

const shop = workshop();

async function start(...flags) {
  const server = await serve(["--learn", ...flags], { cwd: shop.folder });
  const status = async () => (await server.call("/status?format=json")).json;
  const paint = async (state) => (await server.ask(state, PAINT)).json.answers?.paint;
  const correct = (state, answer) =>
    server.call("/v1/feedback", {
      method: "POST",
      body: JSON.stringify({ state, questions: PAINT, answers: { paint: answer } }),
    });
  return { ...server, status, paint, correct, until: (isDone) => runUntil(status, () => paint(order()), isDone) };
}

const childrenOf = (pid) =>
  execFileSync("ps", ["-o", "pid=", "--ppid", `${pid}`], { encoding: "utf8" })
    .match(/\d+/g)
    .map(Number);
const STATE = "gate wall green roof shed";

test("workers learn, learn again after drift, and roll back", async () => {
  const mock = await mockUpstream(speaking("systemone", colourOf));
  const server = await start("workers", "--upstream", mock.url, "--workers", "2");
  await server.until(hasInUse(1));
  await eventually(async () => expect(await server.paint(STATE)).toMatchObject({ choice: "green", source: "local" }));

  mock.reply = speaking("systemone", (state) => COLOURS[(COLOURS.indexOf(colourOf(state)) + 1) % 3]);
  const { models } = await server.until(({ questions }) => questions[0].drifted);
  await eventually(async () => expect(await server.paint(STATE)).toMatchObject({ choice: "blue", source: "upstream" }));
  const after = await server.until(hasInUse(models[0].model + 1));
  await eventually(async () => expect(await server.paint(STATE)).toMatchObject({ choice: "blue", source: "local" }));
  expect((await server.call("/status")).text).not.toMatch(/gate|shed/);

  shop.succeed("rollback workers");
  await eventually(async () => expect(await server.paint(STATE)).toMatchObject({ choice: "green", source: "local" }));
  expect((await server.status()).models[0]).toMatchObject({ model: after.models[0].model, status: "rolled back" });
  expect(await server.stop()).toBe(0);
});

test("an upstream that answers at random gets nothing promoted", async () => {
  const random = createRandom(2);
  const mock = await mockUpstream(speaking("systemone", () => pick(random, COLOURS)));
  const { models } = await (await start("random", "--upstream", mock.url)).until((now) => now.models[1]);
  expect(models.map(({ status }) => status)).toEqual(["refused", "refused"]);
});

test("it goes on after a training is killed, after it is killed in a training, and in a trial", async () => {
  const flags = ["killed", "--upstream", (await mockUpstream(speaking("systemone", colourOf))).url];
  let server = await start(...flags);
  const nextTrainer = async () => {
    await server.until(({ waiting_for }) => waiting_for.includes("training"));
    return eventually(() => childrenOf(server.pid)[0]);
  };
  const first = await nextTrainer();
  await eventually(() => expect(getPriority(first)).toBeGreaterThanOrEqual(10));
  process.kill(first, "SIGKILL");
  await server.until(({ models }) => models[0]?.status === "failed");
  expect(server.output.stderr).toMatch(/model 1 could not be trained/);

  await nextTrainer();
  expect((await server.correct("an odd one", "blue")).status).toBe(200);
  await server.stop("SIGKILL");
  server = await start(...flags);
  await server.until(({ models }) => models[0].status === "on trial");
  await server.stop("SIGKILL");
  server = await start(...flags);
  expect((await server.until(hasInUse(2))).models).toMatchObject([{ model: 2 }, { status: "failed" }]);
  expect(shop.json(["ask", "killed/current.gguf", "an odd one"]).answers.paint.choice).toBe("blue");
});

test("with no upstream it learns from feedback alone", async () => {
  const server = await start("alone");
  expect((await server.ask(STATE, PAINT)).status).toBe(503);
  const teach = (state = order()) => server.correct(state, colourOf(state));
  for (let row = 0; row < 200; row++) await teach();
  await runUntil(server.status, () => teach(), hasInUse(1));
  expect(await server.paint(STATE)).toMatchObject({ choice: "green", abstain: false });
});
