// Training on simulators that are unlike the built-in games.
import { afterEach, describe, expect, test, vi } from "vitest";
import { runArena } from "../../src/arena/arena.js";
import { callingThread } from "../../src/base/pool.js";
import { evaluate } from "../../src/games.js";
import { choice, noul, score } from "../../src/index.js";
import { trainGames } from "../../src/train.js";
import thermostat from "../fixtures/thermostat.mjs";
import { workshop } from "../support/cli.js";

const { refuse } = workshop();

function shareOfOracle(game, engine, episodes) {
  const [model, oracle, random] = [engine, "oracle", "random"].map(
    (player) => evaluate(game, player, { veto: false, episodes }).mean_score,
  );
  return (model - random) / (oracle - random);
}

test("a score action is learned from tiny and huge numbers, a category and a text", async () => {
  const NEWS = ["all quiet, nothing to report", "the port is closed this week", "marketing plans a big sale"];
  const DAYS = { bolt: 2, paint: 4 };
  const wanted = ({ kind, news }) => DAYS[kind] + (news > 0 ? 3 : 0);
  const game = {
    name: "stock",
    questions: { order: score("How many days' worth should be ordered?", ["none", "one", "two", "three"]) },
    start: (random) => ({ days: 8 * random(), kind: random() < 0.5 ? "bolt" : "paint", news: 0, ticks: 0 }),
    observe: ({ days, kind, news }) => ({
      shelf: 1e12 + 1e9 * Math.min(days, 4),
      store: 1e-9 * Math.max(0, days - 4),
      kind,
      // Running numbers make each text new, so that it is read word by word.
      news: `${NEWS[news]} (bulletin ${Math.floor(1000 * days) % 97})`,
    }),
    oracle: (world) => ({ order: Math.max(0, Math.min(3, Math.round(wanted(world) - world.days))) }),
    step(world, { order }, random) {
      const miss = Math.abs(world.days + order - wanted(world));
      world.days = Math.max(0, world.days + order - 2 * random());
      if (random() < 0.1) world.news = Math.floor(3 * random());
      return { reward: -Math.min(miss, 3), done: ++world.ticks >= 40 };
    },
  };
  const { engine } = await trainGames(game, { states: 3000, rounds: 1, arch: "s2-pico" });
  const kinds = engine.info().inputs.map(({ kind }) => kind);
  expect(kinds).toEqual(["number", "number", "category", "text"]);
  expect(shareOfOracle(game, engine, 100)).toBeGreaterThan(0.95);
});

describe("an oracle that sees a coin before it lands", () => {
  const game = {
    name: "coin",
    questions: { heads: noul("Will it land heads?") },
    start: (random) => ({ bias: random() < 0.5 ? 0.4 : 0.9, noise: random(), luck: random() }),
    observe: ({ bias }) => ({ bias }),
    oracle: ({ bias, luck }) => ({ heads: luck < bias }),
    step: ({ bias, luck }, { heads }) => ({ reward: Number(heads === luck < bias), done: true }),
  };

  test("teaches the true odds, with extra rounds and a warning that play falls short", async () => {
    const { engine, summary } = await trainGames(game, { states: 1000, arch: "s2-pico" });
    const odds = [0.4, 0.9].map((bias) => engine.ask({ bias }).heads.noul);
    expect(odds).toEqual([expect.closeTo(0.4, 1), expect.closeTo(0.9, 1)]);
    expect(summary.rounds.length).toBe(6);
    expect(summary.warnings).toEqual([expect.stringMatching(/in coin, the model gets \d\d\.\d% of the way/)]);
  });
});

test("a game that is learned in the usual rounds gets no more", async () => {
  const game = {
    name: "echo",
    questions: { side: choice("Which side?", { left: null, right: null }) },
    start: (random) => ({ side: random() < 0.5 ? "left" : "right" }),
    observe: (world) => world,
    oracle: (world) => world,
    step: (world, { side }) => ({ reward: Number(side === world.side), done: true }),
  };
  const { summary } = await trainGames(game, { states: 1000, arch: "s2-pico" });
  expect([summary.rounds.length, summary.games.echo.mean_score, summary.warnings]).toEqual([3, 1, []]);
});

describe("a budget of labels", () => {
  const counted = (more = {}) => {
    const game = {
      ...thermostat,
      ...more,
      calls: 0,
      oracle(world) {
        game.calls++;
        return thermostat.oracle(world);
      },
    };
    return game;
  };

  test("bounds every call of the oracle, and is nearly all spent", async () => {
    const game = counted();
    const { engine } = await trainGames(game, { maxLabels: 700, states: 2000, arch: "s2-pico" });
    expect(game.calls).toBeLessThanOrEqual(700);
    expect(game.calls).toBeGreaterThan(690);
    expect(engine.info().training.max_labels).toEqual({ thermostat: 700 });
    expect(shareOfOracle(thermostat, engine, 30)).toBeGreaterThan(0.95);
  });

  test("may come from the game, and holds for any number of rounds", async () => {
    const game = counted({ sampling: { maxLabels: 100, keep: 0.1 } });
    await trainGames(game, { states: 500, rounds: 2, arch: "s2-pico" });
    expect(game.calls).toBeLessThanOrEqual(100);
  });

  test("must allow for some labels", () => {
    expect(refuse("train --game dodge --max-labels 5 --out m.gguf")).toMatch(/the most labels .*100/);
  });
});

describe("an oracle that takes 7 ms by a made-up clock", () => {
  afterEach(() => vi.restoreAllMocks());
  function slowGame() {
    let now = 0;
    vi.spyOn(performance, "now").mockImplementation(() => now);
    return {
      ...thermostat,
      oracle(world) {
        now += 7;
        return thermostat.oracle(world);
      },
    };
  }

  test("gets the labels that it can give in 14 s, and a note says so", async () => {
    const controller = new AbortController();
    const onProgress = ({ note }) => note && controller.abort(new Error(note));
    await expect(trainGames(slowGame(), { onProgress, signal: controller.signal })).rejects.toThrow(
      /thermostat is slow, so it gives at most 2,000 labels.*`maxLabels`/,
    );
  });

  test("plays the arena episodes that fit in 30 s", async () => {
    const { engine } = await trainGames(thermostat, { states: 200, rounds: 0, arch: "s2-pico" });
    const { games } = await runArena(callingThread, engine, [slowGame()], { episodes: 20 });
    // An episode of 300 decisions takes 2.1 s.
    expect([games.thermostat.model.episodes, games.thermostat.oracle.episodes]).toEqual([20, 14]);
    const unlimited = { ...slowGame(), sampling: { maxLabels: Infinity } };
    expect(
      (await runArena(callingThread, engine, [unlimited], { episodes: 20 })).games.thermostat.oracle.episodes,
    ).toBe(20);
  });
});
