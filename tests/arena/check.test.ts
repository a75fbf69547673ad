import { describe, expect, test } from "vitest";
import { checkGame } from "../../src/games.js";
import thermostat from "../fixtures/thermostat.mjs";

const check = (change) => checkGame({ ...thermostat, fallback: { heater: "off" }, ...change }, { episodes: 8 });
const names = (findings) => findings.map((finding) => finding.check);

/** The room burns above 30°, and heating adds at most 0.6° a step. */
const burning = (limit) => ({
  proven: true,
  start: (random) => ({ temp: 10 + 15 * random(), minutes: 0 }),
  veto: ({ temp }) => (temp > limit ? { answers: { heater: "off" }, reason: "too hot" } : undefined),
  step(world, answers, random) {
    const result = thermostat.step(world, answers, random);
    return world.temp > 30 ? { outcome: "crash" } : { ...result, done: world.minutes >= 100 };
  },
});

test("a sound game passes with no warning, although its play crowds along the oracle's threshold", () => {
  const report = check(burning(29.4));
  expect(report).toMatchObject({ game: "thermostat", ok: true, errors: [], warnings: [] });
  expect(names(report.passed).sort().join(" ")).toBe(
    "beats_random ends look_alikes observations oracle_answers plain_world proven replays sensors vetoed_oracle",
  );
});

test.each(["flappy", "rescue", "dodge", "doom"])("%s passes", (name) => {
  const { errors, warnings } = checkGame(name, { episodes: 1, options: name === "flappy" ? { max_pipes: 1 } : {} });
  expect([errors, names(warnings).includes("look_alikes")]).toEqual([[], false]);
});

class Room {
  temp = 15;
  minutes = 0;
}
const shared = { temp: 15, minutes: 0 };
const stepWith = (more) => (world, answers, random) => ({ ...thermostat.step(world, answers, random), ...more(world) });

test.each([
  ["replays", { start: () => ({ temp: 10 + 20 * Math.random(), minutes: 0 }) }, /step 0, start differed in world.temp/],
  ["replays", { step: (world, answers) => thermostat.step(world, answers, Math.random) }, /world.temp.*Math.random/],
  ["replays", { oracle: () => ({ heater: Math.random() < 0.5 ? "on" : "off" }) }, /oracle differed/],
  ["replays", { start: () => shared }, /keep all state in the world/],
  [
    "plain_world",
    { start: () => new Room(), oracle: (world) => ({ heater: world.temp++ < 20 ? "on" : "off" }) },
    /Calling oracle changes the play/,
  ],
  ["plain_world", { oracle: (world) => ({ heater: world.temp++ < 20 ? "on" : "off" }) }, /oracle changes world.temp/],
  ["ends", { step: () => ({ reward: 0 }) }, /did not end.*maxTicks/],
  ["observations", { observe: ({ minutes }) => ({ rate: 1 / (250 - minutes) }) }, /step 250.*"rate" is Infinity/],
  ["observations", { observe: ({ minutes }) => `t ${minutes} root ${Math.sqrt(9 - minutes)}` }, /step 10.*root NaN/],
  ["observations", { observe: (world) => ({ temp: world.tmep }) }, /see nothing.*temp had no value/],
  ["oracle_answers", { oracle: () => ({ heater: "warm" }) }, /"warm".*on, off/],
  ["oracle_answers", { oracle: async () => ({ heater: "on" }) }, /cannot be async/],
  ["beats_random", { oracle: ({ temp }) => ({ heater: temp < 20 ? "off" : "on" }) }, /does not clearly beat/],
  ["beats_random", { step: stepWith(() => ({ reward: 1 })) }, /does not clearly beat/],
  ["proven", burning(29.5), /claims to be proven, but .* crashed/],
  ["proven", { proven: true, veto: undefined }, /has no veto/],
  ["runs", { step: stepWith((world) => world.minutes === 99 && world.no.field) }, /step 98\).*check.test.ts:\d+/],
  ["runs", { veto: () => ({ heater: "off" }) }, /veto.*\{ answers, reason \}/],
])("an error of %s is found (%#)", (name, change, message) => {
  expect(check(change)).toMatchObject({
    ok: false,
    errors: [{ check: name, message: expect.stringMatching(message) }],
  });
});

test("a world that is no plain data gets every check", () => {
  const plain = names(check({}).passed);
  for (const start of [() => new Room(), (random) => ({ temp: 15, minutes: 0, random })])
    expect(names(check({ start }).passed)).toEqual(plain);
});

test.each([
  ["members", { mask: () => [1, 0], fallBack: {} }, /mean nothing to skycmd: mask, fallBack/],
  ["members", { sampling: { max_labels: 5 } }, /sampling.max_labels/],
  ["sensors", { fallback: undefined }, /no fallback/],
  ["sensors", { veto: ({ temp }) => void temp.toFixed() }, /world.temp at null.*veto/],
  ["sensors", { fallback: ({ temp }) => ({ heater: temp < 100 ? "off" : 7 }) }, /world.temp at NaN.*fallback/],
])("a warning of %s is given (%#)", (name, change, message) => {
  expect(check(change).warnings).toMatchObject([{ check: name, message: expect.stringMatching(message) }]);
});

describe("a warning", () => {
  const warningOf = (change) => {
    const { ok, warnings } = check(change);
    expect([ok, warnings.length]).toEqual([true, 1]);
    return warnings[0];
  };

  test("gives the rate and an example of vetoes against the oracle", () => {
    const veto = ({ minutes }) => (minutes % 10 === 0 ? { answers: { heater: "fan" }, reason: "airing" } : undefined);
    expect(warningOf({ veto })).toMatchObject({
      check: "vetoed_oracle",
      rate: 0.1,
      example: { seed: 7, episode: 0, step: 0, executed: { heater: "fan" }, reason: "airing" },
    });
  });

  test("finds a threshold inside a bin", () => {
    const { check, rate, example } = warningOf({ observe: ({ temp }) => `temp ${Math.round(temp / 4)}` });
    expect([check, example.state, example.other.state]).toEqual(["look_alikes", "temp 5", "temp 5"]);
    expect([example.oracle.heater, example.other.oracle.heater].sort()).toEqual(["off", "on"]);
    expect(rate).toBeGreaterThan(0.3);
  });

  test("names what the oracle sees and the model does not, though no two states are equal", () => {
    const { message, example } = warningOf({
      start: (random) => ({ temp: 10 + 20 * random(), minutes: 0, wish: { temp: 19.5 + random() }, noise: random() }),
      observe: ({ temp, noise }) => ({ temp, noise }),
      oracle: ({ temp, wish }) => ({ heater: temp < wish.temp ? "on" : "off" }),
    });
    expect([message, example.identical]).toEqual([expect.stringMatching(/goes by world.wish,/), false]);
  });

  test.each([
    [{ observe: ({ temp, humidity }) => ({ temp, humidity }) }, /never gave humidity a value/],
    [{ proven: true }, /Nothing crashed even with the veto off/],
    [{ oracle: undefined }, /recorded play/],
  ])("says what else deserves a look (%#)", (change, message) => {
    expect(warningOf(change).message).toMatch(message);
  });
});
