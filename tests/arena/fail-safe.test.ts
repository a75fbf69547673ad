import { describe, expect, test } from "vitest";
import { replay, traceEpisodes } from "../../src/arena/traces.js";
import { bench, checkGame, defineGame, evaluate, GameSession, generate, pilot } from "../../src/games.js";
import { choice, Engine, noul, score } from "../../src/index.node.js";
import { trainGames } from "../../src/train.js";

const QUICK = { states: 3000, rounds: 1, threads: 1, arch: "s2-pico" };

/** A tank to keep at its mark. The valve may also `seal`, which is no option of the model's. */
const tank = defineGame({
  name: "tank",
  questions: { valve: choice("Valve?", { fill: null, drain: null }) },
  start: (random) => ({ level: 10 * random(), mark: 2 + 6 * random(), ticks: 0 }),
  observe: ({ level, mark }) => ({ level, mark }),
  oracle: ({ level, mark }) => ({ valve: level < mark ? "fill" : "drain" }),
  step(world, { valve }) {
    world.level += { fill: 0.3, drain: -0.3, seal: 0 }[valve];
    return { reward: Number(Math.abs(world.level - world.mark) < 0.5), done: ++world.ticks >= 30 };
  },
});
const { engine } = await trainGames(tank, QUICK);
const safe = { ...tank, fallback: { valve: "seal" } };

describe("a pilot", () => {
  const BROKEN = [
    [
      { level: null, mark: 5 },
      { code: "missing_input", input: "level" },
    ],
    [{ mark: 5 }, { code: "missing_input", input: "level" }],
    [
      { level: 65535, mark: 5 },
      { code: "out_of_range", input: "level" },
    ],
    [
      { level: Number.NaN, mark: 5 },
      { code: "unreadable_value", detail: expect.stringContaining('"level" is NaN') },
    ],
    [{}, { code: "missing_input", input: "level" }],
    [null, { code: "unreadable_value" }],
  ];

  test.each(BROKEN)("in %j runs the fallback, then hold, and with neither throws", (world, reason) => {
    const games = [safe, { ...tank, hold: () => ({ valve: "seal" }) }, { ...safe, hold: { valve: "drain" } }];
    for (const flown of games.map((game) => pilot(engine, game))) {
      expect([flown.act({ level: 1, mark: 5 }), flown.last().fallback]).toEqual([{ valve: "fill" }, false]);
      expect(flown.act(world)).toEqual({ valve: "seal" });
      expect(flown.last()).toMatchObject({ abstain: true, fallback: true, abstain_reason: reason });
      expect(flown.act({ level: 9, mark: 5 })).toEqual({ valve: "drain" });
    }
    const bare = pilot(engine, tank);
    bare.act({ level: 1, mark: 5 });
    expect(() => bare.act(world)).toThrow(/^game tank/);
  });

  test("puts the fallback through the veto, which sees the probabilities", () => {
    const seen = [];
    const veto = (_, { valve }, { probabilities, abstain }) => {
      seen.push([valve, abstain, probabilities.valve.fill]);
      return abstain ? { answers: { valve: "drain" }, reason: "blind" } : undefined;
    };
    const flown = pilot(engine, { ...safe, veto });
    flown.act({ level: 1, mark: 5 });
    expect([flown.act({ level: Number.NaN }), flown.last().veto_reason]).toEqual([{ valve: "drain" }, "blind"]);
    expect(seen).toEqual([
      ["fill", false, engine.ask({ level: 1, mark: 5 }).valve.probabilities.fill],
      ["seal", true, 0.5],
    ]);
  });

  test("names a field that was renamed, and does not take it for a dead sensor", async () => {
    const renamed = { ...safe, observe: ({ level, mark }) => ({ depth: level, mark }) };
    const flown = pilot(engine, renamed);
    for (const _ of [1, 2]) expect(() => flown.act({ level: 1, mark: 5 })).toThrow(/lacks level.*has depth/);
    expect(() => evaluate(renamed, engine)).toThrow(/lacks level/);
    expect(pilot(engine, { ...safe, observe: (world) => world }).act({ level: 1, mark: 5, ticks: 0 })).toEqual({
      valve: "fill",
    });
  });
});

describe("when a sensor dies in play", () => {
  const dying = (game, reading) => ({
    ...game,
    observe: ({ level, mark, ticks }) => ({ level: ticks < 20 ? level : reading, mark }),
  });

  test.each([null, 65535, Number.NaN])("as %s, the arena and a session count it, and its trace replays", (reading) => {
    const game = dying(safe, reading);
    expect(evaluate(game, engine, { episodes: 3 })).toMatchObject({ decisions: 90, abstentions: 30, fallbacks: 30 });
    const session = new GameSession(game);
    const steps = Array.from({ length: 21 }, () => session.stepAi(engine));
    expect(steps.slice(19)).toMatchObject([
      { abstain_reason: null, fallback: false },
      { executed: "seal", abstain_reason: { code: expect.any(String) }, fallback: true },
    ]);
    const [trace] = traceEpisodes(game, engine, { episodes: 1 });
    expect(endOf(replay(game, JSON.parse(JSON.stringify(trace))))).toMatchObject({ departure: null, steps: 30 });
  });

  test("with no fallback, the arena plays the guess and says how often", () => {
    expect(evaluate(dying(tank, null), engine, { episodes: 3 })).toMatchObject({ abstentions: 30, fallbacks: 0 });
  });
});

function endOf(playing) {
  for (;;) {
    const { done, value } = playing.next();
    if (done) return value;
  }
}

test("a veto that goes by the probabilities replays exactly", () => {
  const veto = (_, { valve }, { probabilities }) =>
    probabilities.valve[valve] < 0.99 ? { answers: { valve: "seal" }, reason: "unsure" } : undefined;
  const game = { ...tank, veto };
  const [trace] = traceEpisodes(game, engine, { episodes: 1 });
  expect(trace.decisions.some(({ veto_reason }) => veto_reason)).toBe(true);
  expect(endOf(replay(game, JSON.parse(JSON.stringify(trace)))).departure).toBeNull();
  expect(evaluate(game, "oracle").vetoes).toBe(0);
});

describe("legal moves", () => {
  // The best door is rarely open, and the state does not say which are. Only a loss among the legal ones learns the order.
  const doors = defineGame({
    name: "doors",
    questions: { door: choice("Door?", { gold: null, silver: null, tin: null }) },
    start: (random) => ({ open: ["tin"], noise: random(), turns: 0 }),
    observe: ({ noise }) => ({ noise }),
    legal: ({ open }) => ({ door: open }),
    oracle: ({ open }) => ({ door: open[0] }),
    step(world, { door }, random) {
      if (!world.open.includes(door)) throw new Error(`${door} is shut`);
      const reward = Number(door === world.open[0]);
      world.open = [random() < 0.1 && "gold", random() < 0.2 && "silver", "tin"].filter(Boolean);
      world.noise = random();
      return { reward, done: ++world.turns >= 20 };
    },
  });

  test("limit training, play, records, people and pilots", async () => {
    const { engine } = await trainGames(doors, QUICK);
    expect(evaluate(doors, engine).mean_score).toBe(20);
    for (const player of ["random", { decide: () => [1, 0, 0] }]) expect(evaluate(doors, player).vetoes).toBe(0);
    expect([...generate(doors, { n: 50, engine })]).toHaveLength(50);
    expect(new GameSession(doors).stepHuman("gold")).toMatchObject({
      executed: "tin",
      veto_reason: expect.stringContaining("legal"),
    });
    const flown = pilot(engine, { ...doors, fallback: { door: "gold" } });
    expect(flown.act({ open: ["tin", "silver"], noise: 0.5 })).toEqual({ door: "silver" });
    expect(flown.last().probabilities.door.gold).toBe(0);
    expect(flown.act({ open: ["tin"], noise: Number.NaN })).toEqual({ door: "tin" });
    expect(engine.ask({ noise: 0.5 }).door.choice).toBe("gold");
  });

  test.each([
    [{ oracle: () => ({ door: "gold" }) }, /oracle.*not legal. Only these are: tin/],
    [{ legal: () => ["tin"] }, /legal.*Give an object/],
    [{ legal: () => ({ door: [] }) }, /at least one/],
    [{ legal: () => ({ door: ["lead"] }) }, /"lead" is no option of door/],
    [{ veto: () => ({ answers: { door: "gold" } }) }, /veto.*not legal/],
  ])("name a game's mistake (%#)", (change, message) => {
    expect(() => evaluate({ ...doors, ...change }, "oracle")).toThrow(message);
  });

  test.each(["s2-nano", "s1-pico"])("share the probabilities of %s among them, for one call", async (name) => {
    const engine = await Engine.load(name, { exitThreshold: 1 });
    const { questions } = (await import("../../src/games.js")).games.rescue;
    const state = new GameSession("rescue").observe();
    const all = engine.ask(state, questions);
    const [first, second] = ["hover", "west"].map((key) => all.move.probabilities[key]);
    const { move, risk } = engine.ask(state, questions, { legal: { move: ["hover", "west"] } });
    expect(move.probabilities).toMatchObject({ north: 0, hover: expect.closeTo(first / (first + second), 9) });
    expect([risk, engine.ask(state, questions)]).toEqual([all.risk, all]);
    expect(() => engine.ask(state, questions, { legal: { moves: ["west"] } })).toThrow(/"moves".*move, risk/);
  });
});

test("a throttle is continuous: the oracle gives a level between two, and the game gets the expected one", async () => {
  class Cruise {
    #random;
    constructor(random) {
      this.#random = random;
      this.turns = 0;
      this.change();
    }
    change() {
      this.slope = this.#random();
    }
    get wanted() {
      return 4 * this.slope;
    }
  }
  const cruise = defineGame({
    name: "cruise",
    questions: { throttle: score("Throttle?", ["0", "25", "50", "75", "100"]) },
    continuous: ["throttle"],
    fallback: { throttle: 0.5 },
    start: (random) => new Cruise(random),
    observe: ({ slope }) => ({ slope }),
    oracle: ({ wanted }) => ({ throttle: wanted }),
    step(world, { throttle }) {
      const reward = -Math.abs(throttle - world.wanted) / 20;
      world.change();
      return { reward, done: ++world.turns >= 20 };
    },
  });
  const { engine } = await trainGames(cruise, { ...QUICK, states: 6000 });
  // Whole levels are off by a quarter on average.
  expect(evaluate({ ...cruise, continuous: [] }, "oracle").mean_score).toBeCloseTo(-0.25, 1);
  expect(evaluate(cruise, "oracle").mean_score).toBeCloseTo(0, 9);
  expect(evaluate(cruise, engine).mean_score).toBeGreaterThan(-0.05);
  expect(pilot(engine, cruise).act({ slope: null })).toEqual({ throttle: 0.5 });
  expect(checkGame(cruise, { episodes: 8 })).toMatchObject({ ok: true, warnings: [] });
  expect(new GameSession(cruise).snapshot().view).toEqual({ slope: expect.any(Number) });
  expect(() => defineGame({ ...tank, continuous: ["valve"] })).toThrow("ids of scores");
});

test("poor play is warned of with an oracle on a budget, and with a fixed number of rounds", async () => {
  const coin = defineGame({
    name: "coin",
    questions: { heads: noul("Heads?") },
    start: (random) => ({ coin: random() < 0.5, noise: random() }),
    observe: ({ noise }) => ({ noise }),
    oracle: ({ coin }) => ({ heads: coin }),
    step: ({ coin }, { heads }) => ({ reward: Number(heads === coin), done: true }),
  });
  const warningsOf = async (game, options) => (await trainGames(game, { ...QUICK, ...options })).summary.warnings;
  for (const options of [{}, { maxLabels: 1000 }])
    expect(await warningsOf(coin, options)).toEqual([expect.stringContaining("random play")]);
  const halfSeen = { ...coin, observe: ({ coin, noise }) => ({ hint: noise < 0.5 ? Number(coin) : 0.5 }) };
  expect(await warningsOf(halfSeen, { maxLabels: 2000 })).toEqual([expect.stringMatching(/gets \d+.\d% of the way/)]);
  expect(await warningsOf(tank, { maxLabels: 1000 })).toEqual([]);
});

test("the figures of depth and passes are those of the model's family", async () => {
  const [s1, s2] = await Promise.all(["s1-pico", "s2-nano"].map((name) => Engine.load(name)));
  expect(evaluate("rescue", s1, { episodes: 1 }).mean_layers_used).toBe(3);
  expect([bench(s1, 20), bench(s2, 20)]).toMatchObject([
    { forwards_per_decision: 2, state_reuse_rate: 0 },
    { forwards_per_decision: 1, state_reuse_rate: 1 },
  ]);
});
