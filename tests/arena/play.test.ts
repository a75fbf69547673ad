// What holds for every game, and the session, arena and generator that run them.
import { beforeAll, describe, expect, test } from "vitest";
import { argmax, range, sum } from "../../src/base/statistics.js";
import { bench, defineGame, evaluate, GameSession, games, generate } from "../../src/games.js";
import { Engine, noul, score, validateRecord } from "../../src/index.node.js";
import thermostat from "../fixtures/thermostat.mjs";
import { oracleAnswers, start } from "../support/play.js";

let engine;
beforeAll(async () => {
  engine = await Engine.load("s2-nano");
});

const toWire = ({ t, ins, opts }) => {
  const parts = opts.map((text) => text.split(/: (.*)/s));
  const criteria =
    t === "score"
      ? parts.map(([, level]) => level)
      : Object.fromEntries(parts.map(([key, text]) => [key, text ?? null]));
  return { type: t, instructions: ins, criteria };
};

describe.each(["flappy", "rescue", "dodge"])("%s", (name) => {
  const game = games[name];

  test("a seed replays, and a reset draws a new episode", () => {
    const trace = (session) =>
      range(200)
        .map(() => session.stepOracle().state_text)
        .join();
    const [first, second] = [new GameSession(name, 3), new GameSession(name, 3)];
    const played = trace(first);
    expect(trace(second)).toBe(played);
    second.reset();
    expect(trace(second)).not.toBe(played);
    expect(trace(new GameSession(name, 4))).not.toBe(played);
  });

  test("states keep to the budget, targets sum to 1, and the world is plain data", () => {
    let episode = start(game, { veto: true });
    for (let decision = 0; decision < 3000; decision++) {
      if (episode.outcome) episode = start(game, { veto: true, episode: decision });
      expect(episode.observe()).toMatch(/^([a-z]+ (-(20|1?\d)|\d\d?|[a-z?-]{1,2})( |$)){1,12}$/);
      for (const label of episode.label()) expect(sum(label)).toBeCloseTo(1, 9);
      do episode.advance(decision % 3 === 0 ? episode.randomAnswers() : oracleAnswers(episode));
      while (!episode.due && !episode.outcome);
    }
    expect(structuredClone(episode.world)).toStrictEqual(episode.world);
  });

  test("the shipped model plays it with the veto off", () => {
    const metrics = evaluate(name, engine, { episodes: name === "flappy" ? 4 : 200, seed: 12, veto: false });
    expect(metrics.success_rate).toBeGreaterThanOrEqual(0.99);
    expect(sum(metrics.exit_counts)).toBe(metrics.decisions);
  });

  test("records are valid and varied, and the shipped model answers each wording as the canonical one", () => {
    const records = [...generate(name, { n: 2000, seed: 1 })];
    for (const record of records) validateRecord(record);
    for (const record of records.slice(0, 500)) {
      const { canonical, reworded } = engine.ask(record.state, {
        canonical: game.questions[record.id],
        reworded: toWire(record),
      });
      if (record.t === "noul") expect(reworded.noul).toBe(canonical.noul);
      else
        expect(Object.values(reworded.probabilities)).toEqual(
          record.keys.map((key) => expect.closeTo(canonical.probabilities[key], 9)),
        );
    }
    const [action, other] = Object.keys(game.questions);
    const share = (holds) => records.filter(holds).length / records.length;
    expect(share(({ id }) => id === other)).toBeCloseTo(0.3, 2);
    expect(share(({ id, ins }) => game.wordings[id].instructions.fr.includes(ins))).toBeCloseTo(0.3, 1);
    expect(new Set(records.filter(({ id }) => id === action).map(({ ins }) => ins)).size).toBe(7);
    expect(new Set(records.filter(({ id }) => id === action).map(({ keys }) => keys[0])).size).toBe(
      Object.keys(game.questions[action].criteria).length,
    );
  });
});

test("records of a model's play favour the states where it is unsure, in the training split only", () => {
  const records = [...generate("rescue", { n: 1500, seed: 1, engine })];
  const isUnsure = ({ state }) => {
    const { probabilities } = engine.ask(state, { move: games.rescue.questions.move }).move;
    const [best, next] = Object.values<number>(probabilities).sort((first, second) => second - first);
    return best - next < 0.8;
  };
  const [training, heldOut] = [true, false].map((isTraining) => {
    const part = records.filter(({ split }) => (split === "train") === isTraining);
    return part.filter(isUnsure).length / part.length;
  });
  expect(training).toBeGreaterThan(heldOut + 0.2);
});

describe("generated records", () => {
  const records = [...generate("dodge", { n: 30_000, seed: 2 })];

  test("keep each episode in one split", () => {
    const splits = new Map(records.map(({ group, split }) => [group, split]));
    expect(records.filter(({ group, split }) => splits.get(group) !== split)).toEqual([]);
    expect(new Set(splits.values())).toEqual(new Set(["train", "val", "test"]));
  });

  test("have targets that follow their shuffled options", () => {
    const walls = records.filter(({ id, state }) => id === "maneuver" && /hr -\d gw -\d/.test(state));
    expect(new Set(walls.map(({ keys, target }) => keys[argmax(target)]))).toEqual(new Set(["brake"]));
  });

  test("are balanced for training only", () => {
    const aborts = (training) => {
      const part = records.filter(({ id, split }) => id === "abort" && (split === "train") === training);
      return part.filter(({ target }) => target[1] > 0.5).length / part.length;
    };
    expect(aborts(true)).toBeGreaterThan(3 * aborts(false));
  });
});

describe("a session", () => {
  test("reports a model's frame", () => {
    const session = new GameSession("flappy", 42);
    const step = session.stepAi(engine);
    const { action, danger } = engine.ask(step.state_text, games.flappy.questions);
    expect(step).toMatchObject({
      policy: "model",
      decided: true,
      action: action.choice,
      executed: action.choice,
      vetoed: false,
      veto_reason: null,
      event: "none",
      reward: 0.01,
      done: false,
      score: 0,
      probs: Object.entries(action.probabilities).map(([key, p]) => ({ key, p })),
      secondary: { id: "danger", type: "noul", value: danger.noul, max: 1 },
      others: [],
      info: { family: "s2", n_exits: 3, max_layers: 2 },
    });
    for (let frame = 0; frame < 200; frame++) session.stepAi(engine);
    expect(session.timing().n).toBe(120);
    expect(session.snapshot()).toMatchObject({
      kind: "flappy",
      score: 1,
      done: false,
      stats: { steps: 201 },
      view: { width: 480, frame: 201 },
    });
  });

  test("on a held frame repeats the answer but reports what was really done", () => {
    const session = new GameSession("flappy", 1);
    session.setDecideEvery(2);
    const steps = range(200).map(() => session.stepOracle());
    const thrust = steps.findIndex(({ executed }) => executed === "thrust");
    expect(steps.slice(0, 4).map(({ decided }) => decided)).toEqual([true, false, true, false]);
    expect(steps[thrust + 1]).toMatchObject({
      decided: false,
      action: "thrust",
      executed: "glide",
      probs: steps[thrust].probs,
    });
  });

  test("shows a veto with its reason, and the fallback until the next decision", () => {
    const session = new GameSession("dodge", 1);
    let step;
    do step = session.stepHuman("continue");
    while (!step.vetoed);
    expect(step).toMatchObject({
      action: "continue",
      executed: "brake",
      veto_reason: expect.stringMatching(/stop in time/),
    });
    expect(session.stepHuman("continue")).toMatchObject({ executed: "brake", vetoed: false });
    expect(session.snapshot().view).toMatchObject({ action: "brake", vetoed: true, vetoed_request: "continue" });
  });

  test("keeps a key until the next due frame, and an abort for good", () => {
    const session = new GameSession("dodge", 1);
    expect(session.actionKeys()).toEqual(["over", "around", "brake", "continue", "abort"]);
    const executed = ["", "abort", "", "", "", "none", "", ...Array(6).fill("over")].map(
      (key) => session.stepHuman(key).executed,
    );
    expect(executed).toEqual([...Array(6).fill("continue"), ...Array(7).fill("abort")]);
    while (!session.done()) session.stepOracle();
    expect(session.snapshot().stats).toMatchObject({ aborted: true, safe_abort: false, success: false });
    expect(session.stepAi(engine)).toMatchObject({ decided: false, executed: "none", reward: 0, done: true });
  });

  test("binds each action to its keys, or to digits, and a key to one action", () => {
    expect(new GameSession("flappy").humanKeys()).toEqual({ thrust: ["Space", "ArrowUp", "KeyW"], glide: [] });
    expect(new GameSession(thermostat).humanKeys()).toEqual({ on: ["Digit1"], off: ["Digit2"] });
    expect(() => defineGame({ ...thermostat, humanKeys: { up: ["KeyW"] } })).toThrow(/names "up".*on, off/);
    expect(() => defineGame({ ...thermostat, humanKeys: { on: ["KeyW"], off: ["KeyW"] } })).toThrow(/twice/);
  });

  test("names an unknown key, game or option", () => {
    expect(() => new GameSession("rescue").stepHuman("jump")).toThrow(/no key "jump".*north, south/);
    expect(() => new GameSession("constructor")).toThrow(/no game "constructor".*flappy, rescue, dodge/);
    expect(() => new GameSession("flappy", 1, { pipes: 3 })).toThrow(/"pipes" is not an option.*max_pipes, shield/);
    expect(() => new GameSession("flappy", 1, { shield: "perhaps" })).toThrow(/true or false/);
  });

  test("shows the episode that the arena plays", () => {
    const session = new GameSession("rescue", 7);
    while (!session.done()) session.stepOracle();
    expect(evaluate("rescue", "oracle", { episodes: 1 }).mean_steps).toBe(session.snapshot().stats.steps);
  });
});

describe("a policy", () => {
  test("sees only text, and one line of it can fly", () => {
    const rule = { decide: (_game, _id, state) => (Number(/dn (\S+)/.exec(state)[1]) <= 4 ? [1, 0] : [0, 1]) };
    expect(evaluate("flappy", rule, { episodes: 3 })).toMatchObject({
      mean_score: 200,
      success_rate: 1,
      decisions: 3 * 21_300,
    });
  });

  test.each([[[Number.NaN, 0]], [[1]], [undefined]])("that answers %j gets an error and no move", (answer) => {
    expect(() => evaluate("flappy", { decide: () => answer })).toThrow(
      /policy \(seed 7, episode 0, step 0\): its answer to action/,
    );
  });
});

describe("a user's game", () => {
  test("scores its total reward, and counts as a success", () => {
    const [oracle, random] = ["oracle", "random"].map((player) => evaluate(thermostat, player, { episodes: 20 }));
    expect([oracle.success_rate, oracle.mean_score > 270, random.mean_score < 100, random.vetoes > 0]).toEqual([
      1,
      true,
      true,
      true,
    ]);
  });

  test("gets a score as its level and a noul as a boolean, and can tell a fresh decision from a held one", () => {
    const seen = [];
    const session = new GameSession(
      defineGame({
        name: "lamp",
        questions: { power: score("How bright?", ["off", "dim", "full"]), blink: noul("Blink?") },
        acts: ["power", "blink"],
        decideEvery: 2,
        start: () => ({}),
        observe: () => "hour 3",
        oracle: () => ({ power: 2, blink: 0.9 }),
        step: (_world, answers, _random, tick) => ({ done: seen.push({ ...answers, ...tick }) === 3 }),
      }),
    );
    session.setDecideEvery(2);
    while (!session.done()) session.stepOracle();
    expect(seen).toEqual(
      [
        [true, true],
        [false, false],
        [true, false],
      ].map(([due, fresh]) => ({ power: 2, blink: true, due, fresh })),
    );
  });

  test.each([
    [{ oracle: () => ({ heater: "warm" }) }, /oracle \(seed 7, episode 0, step 0\).*"warm".*on, off/],
    [{ oracle: () => ({ heater: [Number.NaN, 1] }) }, /oracle.*NaN/],
    [{ oracle: () => ({}) }, /heater is missing/],
    [{ veto: () => ({ answers: { heater: Number.NaN } }) }, /veto.*NaN/],
    [{ step: () => ({ reward: Number.NaN }) }, /step.*reward is NaN/],
    [{ step: (world) => world.missing.field }, /step \(seed 7, episode 0, step 0\): Cannot read/],
    [{ step: undefined }, /"step" must be a function/],
    [{ acts: ["fan"] }, /"acts".*heater/],
    [{ wordings: { heater: { synonyms: { on: ["off"] } } } }, /each may stand once/],
  ])("has mistake %# reported against its own code", (change, message) => {
    expect(() => evaluate({ ...thermostat, ...change }, "oracle")).toThrow(message);
  });

  test("that never ends times out", () => {
    expect(evaluate({ ...thermostat, maxTicks: 50 }, "oracle", { episodes: 2 })).toMatchObject({
      timeouts: 2,
      mean_steps: 50,
    });
  });

  test("is refused by a model that never learned it", () => {
    expect(() => evaluate(thermostat, engine)).toThrow(/game thermostat: questions.heater: the model never learned/);
  });
});

test("the exit threshold sets how deep a model goes", async () => {
  const depths = await Promise.all(
    [0, 1].map(async (exitThreshold) => bench(await Engine.load("s2-nano", { exitThreshold }), 95)),
  );
  expect(depths).toMatchObject([{ game: "flappy", n: 95, batch: 10, mean_layers_used: 0 }, { mean_layers_used: 2 }]);
});
