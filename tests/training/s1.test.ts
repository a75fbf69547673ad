import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createRandom } from "../../src/base/random.js";
import { mean, range } from "../../src/base/statistics.js";
import { evaluate } from "../../src/games.js";
import { choice, Engine, UnknownQuestionError } from "../../src/index.node.js";
import { trainGames, trainRecords, trainRows } from "../../src/train.js";
import thermostat from "../fixtures/thermostat.mjs";
import { MAIN, ROOT, workshop } from "../support/cli.js";
import { DESK, deskMessages, record } from "../support/desk.js";
import { randomS1 } from "../support/s1.js";

const { folder, path, write, succeed, refuse } = workshop();
const FOREIGN = join(ROOT, "tests/fixtures/golden/s1-pico-random.gguf");

/** With validation rows of their own, which saves the folds. */
const deskRecords = (count) =>
  deskMessages(count + 120).map(({ text, desk }, row) =>
    record("desk", DESK.desk, text, desk, { split: row < count ? "train" : "val" }),
  );
const accuracyOf = (engine, question) =>
  mean(deskMessages(200, 2).map(({ text, desk }) => Number(engine.ask(text, { desk: question }).desk.choice === desk)));

test("records teach it a question in any order of options, and no other question", async () => {
  const { engine } = await trainRecords(deskRecords(60), { arch: "s1-pico" });
  const reversed = choice(DESK.desk.instructions, Object.fromEntries(Object.entries(DESK.desk.criteria).reverse()));
  expect(engine.info()).toMatchObject({ family: "s1", n_params: 202_305 });
  expect(accuracyOf(engine, DESK.desk)).toBeGreaterThan(0.9);
  expect(accuracyOf(engine, reversed)).toBeGreaterThan(0.9);
  expect(engine.ask("私の本はどこですか").desk.abstain).toBe(true);
  expect(() => engine.ask("a room, please", { upset: DESK.upset })).toThrow(UnknownQuestionError);
});

test("a table's numbers teach it a threshold", async () => {
  const random = createRandom(4);
  const rows = range(40).map(() => Math.floor(40 * random()));
  const { engine, summary } = await trainRows(
    rows.map((depth) => ({ depth, gate: depth >= 20 ? "open" : "shut" })),
    { label: "gate", arch: "s1-pico", kinds: { depth: "number" }, threads: 1 },
  );
  const ends = [Math.min(...rows), Math.max(...rows)];
  expect(ends.map((depth) => engine.ask({ depth }).gate.choice)).toEqual(["shut", "open"]);
  expect(summary.questions.gate.accuracy).toBeGreaterThan(0.7);
});

test("a game teaches it to play, through DAgger and calibration", async () => {
  const { engine, summary } = await trainGames(thermostat, { arch: "s1-pico", states: 1500, rounds: 1 });
  const [model, oracle] = [engine, "oracle"].map((player) =>
    evaluate(thermostat, player, { episodes: 3, veto: false }),
  );
  expect(summary.rounds).toHaveLength(2);
  expect(model.mean_score).toBeGreaterThan(0.8 * oracle.mean_score);
  expect(engine.info().temperatures["choice.2"]).not.toEqual([1]);
});

test("it goes on from a file made elsewhere, with that file's tokenizer", async () => {
  const before = await Engine.load(FOREIGN);
  const { engine } = await trainRecords(deskRecords(30), { from: before, threads: 1 });
  const request = { state: "is a study room free", questions: { desk: DESK.desk } };
  expect(engine.systemOne(request).usage).toEqual(before.systemOne(request).usage);
  expect(accuracyOf(engine, DESK.desk)).toBeGreaterThan(accuracyOf(before, DESK.desk) + 0.15);
});

describe("a run that is killed", () => {
  const game = join(ROOT, "tests/fixtures/thermostat.mjs");
  // Saving and resuming do not depend on the model's size.
  const tiny = write("tiny.gguf", randomS1({ width: 16, heads: 1, encoderUnits: [16], headUnits: [16] }).bytes);
  const command = (out) => `train --game ${game} --from ${tiny} --states 600 --rounds 1 --threads 1 --out ${out}`;

  test("goes on from its saved progress, and ends with the same file", async () => {
    succeed(command("whole.gguf"));
    const args = [MAIN, ...command("cut.gguf").split(" "), "--checkpoint-every", "0"];
    const child = spawn(process.execPath, args, { cwd: folder, stdio: "ignore" });
    await expect.poll(() => readdirSync(folder), { interval: 5, timeout: 60_000 }).toContain("cut.gguf.checkpoint");
    child.kill("SIGKILL");
    await once(child, "exit");
    expect(readdirSync(folder)).not.toContain("cut.gguf");

    expect(refuse(`${command("cut.gguf")} --seed 2`)).toMatch(/cut.gguf.checkpoint: .*other data, settings/);
    expect(succeed(command("cut.gguf")).stderr).toContain("going on from cut.gguf.checkpoint");
    expect(readFileSync(path("cut.gguf")).compare(readFileSync(path("whole.gguf")))).toBe(0);
    expect(readdirSync(folder)).not.toContain("cut.gguf.checkpoint");
  });

  test("keeps a file of that name which it cannot read", () => {
    write("other.gguf.checkpoint", "my notes");
    expect(refuse(command("other.gguf"))).toMatch(/cannot be read.*delete it/);
    expect(readFileSync(path("other.gguf.checkpoint"), "utf8")).toBe("my notes");
  });
});
