import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { range } from "../../../src/base/statistics.js";
import { evaluate, games } from "../../../src/games.js";
import { Engine } from "../../../src/models/engine.js";
import { tuneExits } from "../../../src/train/dagger/exit-tuning.js";
import { bestRound } from "../../../src/train/dagger/selection.js";
import { trainGames } from "../../../src/train.js";
import thermostat from "../../fixtures/thermostat.mjs";

const QUICK = { states: 2000, rounds: 1, arch: "s2-pico" };

describe("a game whose oracle is one if", () => {
  const progress = [];
  let trained;
  beforeAll(async () => {
    trained = await trainGames(thermostat, { ...QUICK, onProgress: ({ fraction }) => progress.push(fraction) });
  });

  test("trains to its oracle's level", () => {
    const [model, oracle] = [trained.engine, "oracle"].map(
      (player) => evaluate(thermostat, player, { veto: false }).mean_score,
    );
    expect(model).toBeGreaterThan(0.99 * oracle);
    expect(trained.engine.ask({ room: { temp: 12 } }).heater.choice).toBe("on");
    expect(trained.engine.info()).toMatchObject({
      inputs: [{ name: "room.temp", kind: "number" }],
      training: { seed: 1, rounds: 1 },
    });
  });

  test("leaves early where its first exit reaches the trained threshold, and still answers by the rule", async () => {
    const { exit_threshold } = trained.engine.runtime.model.definition.questions[0];
    expect(exit_threshold).toBeGreaterThanOrEqual(0.9);
    expect(exit_threshold).toBeLessThan(1);
    const [first, full] = await Promise.all(
      [0, 1].map((exitThreshold) => Engine.load(trained.bytes, { exitThreshold })),
    );
    const answerOf = (engine, temp) => engine.ask({ room: { temp } }).heater;
    const sure = range(200)
      .map((step) => 10.05 + step / 10)
      .filter((temp) => Math.max(...Object.values<number>(answerOf(first, temp).probabilities)) > exit_threshold);
    expect(sure.length).toBeGreaterThan(150);
    for (const temp of sure) {
      expect(answerOf(trained.engine, temp).probabilities).toEqual(answerOf(first, temp).probabilities);
      expect(answerOf(trained.engine, temp).choice, `at ${temp}`).toBe(temp < 20 ? "on" : "off");
    }
    const [early, deep] = [trained.engine, full].map((engine) => evaluate(thermostat, engine, { episodes: 10 }));
    expect(early.mean_layers_used).toBeLessThan(0.5 * deep.mean_layers_used);
    expect(early.mean_score).toBeGreaterThan(0.999 * deep.mean_score);
  });

  test("reports progress from 0 to 1, and every round", () => {
    expect(progress).toEqual(progress.toSorted((first, second) => first - second));
    expect([progress[0], progress.at(-1), trained.summary.rounds.length]).toEqual([0, 1, 2]);
  });

  test("gives one file for one seed, and another for another", async () => {
    expect(Buffer.compare((await trainGames(thermostat, QUICK)).bytes, trained.bytes)).toBe(0);
    const other = await trainGames(thermostat, { ...QUICK, seed: 2 });
    expect(Buffer.compare(other.bytes.subarray(-2000), trained.bytes.subarray(-2000))).not.toBe(0);
  });

  test("stops when told to", async () => {
    const controller = new AbortController();
    const onProgress = ({ stage }) => stage === "fitting" && controller.abort();
    await expect(trainGames(thermostat, { ...QUICK, signal: controller.signal, onProgress })).rejects.toThrow(
      /aborted/,
    );
  });

  test("names the step of a NaN in a state", async () => {
    await expect(trainGames(thermostat, { ...QUICK, options: { fault: "state" } })).rejects.toThrow(
      /observe \(seed 1, episode \d+, step 7\).*"room.temp" is NaN/,
    );
  });
});

test("going on from a model keeps its skill, adds a game, and says what it drops", async () => {
  const from = readFileSync(new URL("../../../models/s2-nano.gguf", import.meta.url));
  const { engine, summary } = await trainGames([games.rescue, thermostat], { from, states: 1500, rounds: 0 });
  // From nothing, so few states rescue nobody.
  expect(summary.games.rescue.rescue_rate).toBeGreaterThan(0.9);
  expect(engine.ask({ room: { temp: 27 } }).heater.choice).toBe("off");
  expect(engine.info().questions.map(({ id }) => id)).toEqual(["move", "risk", "heater"]);
  expect(summary.warnings).toEqual([expect.stringMatching(/drops action, danger, maneuver, abort/)]);
});

test("the best round is the one whose worst game is best, and the later of two equals", () => {
  const round = (...rates) => rates.map((rate) => ({ success_rate: rate, mean_score: rate }));
  const quick = [{ playShare: 1 }, { playShare: 1 }];
  expect(bestRound([round(0.9, 0.9), round(1, 0.7), round(0.85, 0.85)], round(0, 0), quick)).toBe(0);
  expect(bestRound([round(1, 1), round(1, 1), round(0.9, 1)], round(0, 0), quick)).toBe(1);
  const scored = (mean_score) => [{ success_rate: 1, mean_score }];
  expect(bestRound([scored(-50), scored(-10), scored(-20)], scored(-100), quick)).toBe(1);
});

test.each([
  ["the lowest that is above every overturned answer", 0.92, 0, 0.93],
  ["higher where play crashes", 0.92, 0.95, 0.98],
  ["1 where none is safe", 0.99, 0, 1],
])("the exit threshold is %s", async (_, overturned, crashesUpTo, expected) => {
  const metrics = (mean_score, crashes = 0) => [{ success_rate: 1, mean_score, crashes }];
  const source = {
    environments: [{ questions: [0], acts: [0] }],
    play: async ({ options }) => metrics(10, Number(options.exitThreshold <= crashesUpTo)),
  };
  const logits = [Float64Array.of(Math.log(overturned / (1 - overturned)), 0), Float64Array.of(0, 1)];
  const question = { exits: [{ temperature: 1 }, { temperature: 1 }], exit_threshold: 1 };
  await tuneExits(source, [question], {
    predictions: [[{ features: logits }]],
    played: metrics(10),
    random: metrics(0),
  });
  expect(question.exit_threshold).toBe(expected);
});
