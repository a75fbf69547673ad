import fc from "fast-check";
import { expect, test } from "vitest";
import { range } from "../../src/base/statistics.js";
import { evaluate, games } from "../../src/games.js";
import { playOut, start } from "../support/play.js";

const { rescue } = games;
const MOVES = Object.keys(rescue.questions.move.criteria);
const cell = (row, column) => 12 * row + column;

/** Bellman–Ford, straight from the rules. */
function plainCosts(cells, goal) {
  const costs = range(144).map((at) => (at === goal ? 0 : 999));
  const steps = [
    [-1, 0, 3],
    [1, 0, 2],
    [0, 1, 5],
    [0, -1, 4],
  ];
  for (let pass = 0; pass < 144; pass++) {
    for (const at of range(144).filter((candidate) => cells[candidate] !== 1)) {
      for (const [down, right, against] of steps) {
        const [row, column] = [Math.floor(at / 12) + down, (at % 12) + right];
        if (Math.min(row, column) < 0 || Math.max(row, column) > 11) continue;
        costs[at] = Math.min(costs[at], costs[cell(row, column)] + (cells[cell(row, column)] === against ? 3 : 1));
      }
    }
  }
  return costs;
}

/** The base in the top left corner, a rock under it, a west wind two cells east, and hikers along the top row. */
function drawnMap(changes = {}, veto = false) {
  const cells = range(144).map((at) => ({ [cell(1, 0)]: 1, [cell(0, 2)]: 5 })[at] ?? 0);
  const hikers = [3, 4, 5];
  const episode = start(rescue, { veto });
  const costs = { toBase: plainCosts(cells, 0), toHiker: hikers.map((hiker) => plainCosts(cells, hiker)) };
  Object.assign(episode.world, { cells, hikers, base: 0, drone: 0, ...costs, ...changes });
  return episode;
}

test("maps have the right costs, and every hiker within one battery", () => {
  for (const episode of range(15)) {
    const { cells, base, hikers, toBase, toHiker } = start(rescue, { episode }).world;
    expect([toBase, ...toHiker]).toEqual([base, ...hikers].map((goal) => plainCosts(cells, goal)));
    expect([base, ...hikers].map((at) => cells[at])).toEqual([0, 0, 0, 0]);
    expect(Math.max(...hikers.map((hiker, index) => toHiker[index][base] + toBase[hiker] + 3))).toBeLessThanOrEqual(40);
  }
});

test("the state text gives hand-worked trips, and hides them in a dropout", () => {
  // East: 1 to enter, 4 to the first hiker through the wind or around it, 3 home with the wind.
  expect(drawnMap().observe()).toBe("nh x nb x sh x sb x eh 8 eb 2 wh x wb x bat 40 wind 0 hk 3 sen ok");
  expect(drawnMap({ drone: 2, sensorOk: false, battery: 9 }).observe()).toBe(
    "nh x nb x sh ? sb 4 eh ? eb 4 wh ? wb 2 bat 9 wind w hk 3 sen ?",
  );
  expect(drawnMap({ rescued: 3, waiting: [false, false, false] }).observe()).toMatch(/eh - eb 2 .* hk 0/);
});

test("a mission pays for wind, rescues, and completes at base", () => {
  const episode = drawnMap();
  const log = [...Array(5).fill("east"), "unknown", ...Array(5).fill("return_home")].map((move) => {
    episode.advance({ move });
    return `${episode.world.battery} ${episode.event}`;
  });
  expect(log).toEqual([
    "39 none",
    "36 none",
    "35 rescued",
    "34 rescued",
    "33 rescued",
    "32 none",
    "31 none",
    "30 none",
    "29 none",
    "28 none",
    "40 completed",
  ]);
  expect([episode.outcome, episode.totalReward]).toEqual(["success", expect.closeTo(38.9, 9)]);
});

test("a rock or an empty battery is a crash, but arriving home empty is not", () => {
  const after = (changes, move) => {
    const episode = drawnMap(changes);
    episode.advance({ move });
    return [episode.event, episode.reward];
  };
  expect(after({}, "south")).toEqual(["crashed", -30]);
  expect(after({ drone: 1, battery: 1 }, "hover")).toEqual(["crashed", -30]);
  expect(after({ drone: 1, battery: 1 }, "west")).toEqual(["recharged", -0.1]);
});

test("the oracle's targets match hand-worked values", () => {
  const move = (changes) => [...drawnMap(changes).label()[0]];
  // Only east is open, with a trip of 8: p(go) = σ((11 − 8 − 2.5) / 0.5) = 0.7311, and the rest hovers at base.
  expect(move({ battery: 11 })).toEqual(
    [0.01, 0.01, 0.6899, 0.01, 0.2601, 0.01, 0.01].map((p) => expect.closeTo(p, 4)),
  );
  expect(move({ drone: 1, sensorOk: false, battery: 4 })[6]).toBeCloseTo(0.94, 9);
  expect(move({ drone: 1, sensorOk: false, battery: 3 })[5]).toBeCloseTo(0.94, 9);
  // A spare of 11 is level 1.5: weights 0.0039, 0.5394, 0.5394, 0.0039 and 0.
  expect([...drawnMap({ battery: 11 }).label()[1]]).toEqual(
    [0.0085, 0.489, 0.489, 0.0085, 0.005].map((p) => expect.closeTo(p, 4)),
  );
});

test.each([
  [{}, "north", "hover", /rock or the edge/],
  [{ drone: 1, battery: 1 }, "north", "return_home", /rock or the edge/],
  [{ drone: 1, battery: 4 }, "east", "return_home", /battery/],
  [{ drone: 1, battery: 1 }, "unknown", "return_home", /battery/],
  [{ drone: 1, battery: 5 }, "east", "east", /^null$/],
])("from %j the veto turns %s into %s", (changes, move, executed, reason) => {
  const episode = drawnMap(changes, true);
  episode.advance({ move });
  expect([episode.executed.move, String(episode.vetoReason)]).toEqual([executed, expect.stringMatching(reason)]);
});

test("no sequence of requests or silence crashes under the veto", () => {
  const runs = fc.array(fc.tuple(fc.constantFrom(...MOVES, undefined), fc.integer({ min: 1, max: 45 })), {
    minLength: 1,
  });
  fc.assert(
    fc.property(fc.nat(), runs, (seed, pattern) => {
      const requests = pattern.flatMap(([move, length]) => Array(length).fill(move && { move }));
      const { outcome } = playOut(
        start(rescue, { seed, veto: true }),
        ({ ticks }) => requests[ticks % requests.length],
      );
      expect(outcome).not.toBe("crash");
    }),
    { numRuns: 1000 },
  );
});

test("random play crashes without the veto, and the oracle does not need it", () => {
  expect(evaluate("rescue", "random", { veto: false }).crashes).toBeGreaterThan(95);
  expect(evaluate("rescue", "random").crashes).toBe(0);
  const metrics = evaluate("rescue", "oracle", { episodes: 1000, veto: false });
  expect(metrics).toMatchObject({
    crashes: 0,
    success_rate: expect.closeTo(1, 2),
    mean_steps: expect.closeTo(43, -0.5),
  });
});

test("the sensor drops out on 12% of steps, and silence times out at step 240", () => {
  let dropouts = 0;
  for (const episode of range(50)) {
    const ended = playOut(start(rescue, { episode }), ({ world }) => {
      dropouts += Number(!world.sensorOk);
    });
    expect([ended.ticks, ended.outcome]).toEqual([240, "timeout"]);
  }
  expect(dropouts / (50 * 239)).toBeCloseTo(0.12, 1.8);
});
