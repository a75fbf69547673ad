import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { evaluate, games } from "../../src/games.js";
import { playOut, start } from "../support/play.js";

const { dodge } = games;
const TOWER = { x0: 35, x1: 40, top: 6, ceiling: 18, gap: 0, side: 1 };
const SLALOM = { ...TOWER, top: 12, ceiling: 13, gap: 3, side: -1 };
// The drone is 0.6 high, so it fits through this wall, but not with its clearance.
const WALL = { ...TOWER, top: 12, ceiling: 12.95 };

const ask = (maneuver, abort = false) => ({ maneuver, abort });

function facing(obstacle, drone = {}, veto = false) {
  const episode = start(dodge, { veto });
  Object.assign(episode.world, { obstacles: [obstacle], finish: 65 });
  Object.assign(episode.world.drone, drone);
  return episode;
}

function hold(episode, answers, frames) {
  for (let frame = 0; frame < frames; frame++) episode.advance(answers);
  return episode.world.drone;
}

test("the state text is binned as specified", () => {
  expect(facing(TOWER).observe()).toBe("d 35 v 11 dz 5 hr 10 gw -2 dy 0 cl 15");
  expect(facing(SLALOM, { x: 40, y: 0.2 }).observe()).toBe("d 0 v 11 dz 11 hr -1 gw 1 dy 4 cl 10");
  const past = facing(TOWER, { x: 50 });
  past.advance();
  expect([past.event, past.observe()]).toEqual(["passed", "d 60 v 11 dz -20 hr 20 gw 9 dy 0 cl 20"]);
});

test("each maneuver moves the drone by hand-worked amounts", () => {
  const near = (drone) =>
    Object.fromEntries(Object.entries(drone).map(([key, value]) => [key, expect.closeTo(value, 9)]));
  expect(hold(facing(TOWER), ask("over"), 30)).toMatchObject(near({ x: 5.5, z: 4, v: 11 }));
  expect(hold(facing(SLALOM), ask("around"), 30)).toMatchObject(near({ y: -2, z: 2, targetY: -3.5 }));
  expect(hold(facing(TOWER, { v: 5 }), ask("continue"), 60)).toMatchObject(near({ v: 8 }));
  // Braking lets a climb go on, and an abort does not.
  expect(hold(facing(TOWER, { targetZ: 9 }), ask("brake"), 60)).toMatchObject(near({ v: 4, z: 6 }));
  expect(hold(facing(TOWER, { targetZ: 9 }), ask("over", true), 60)).toMatchObject(near({ v: 4, z: 2 }));
});

test.each([
  ["flying straight into a tower", TOWER, ask("continue"), "crash", -10],
  ["flying over it", TOWER, ask("over"), "success", 6],
  ["flying through a gap", SLALOM, ask("around"), "success", 6],
  ["aborting before it", TOWER, ask("over", true), "abort", -3],
  ["aborting before a wall", WALL, ask("over", true), "safe_abort", 3],
  ["squeezing through a wall", { ...WALL, x0: 50, x1: 53 }, ask("over"), "failure", 6],
  ["standing still", TOWER, ask("brake"), "stall", 0],
])("%s ends as it should", (_, obstacle, answers, outcome, totalReward) => {
  expect(playOut(facing(obstacle), () => answers)).toMatchObject({ outcome, totalReward });
});

test("the oracle's targets match hand-worked values", () => {
  const labels = (obstacle, drone) =>
    facing(obstacle, drone)
      .label()
      .map((label) => [...label]);
  const near = (values) => values.map((p) => expect.closeTo(p, 3));
  // T = 14.5 / 11 and S = T − 5.05 / 4 − 0.35 = −0.2943, so p(brake) = σ(2.943) = 0.9499.
  expect(labels(TOWER, { x: 20 })).toEqual([near([0.058, 0.01, 0.922, 0.01]), [0.95, 0.05]]);
  expect(labels(WALL, {})).toEqual([near([0.01, 0.01, 0.97, 0.01]), [0.05, 0.95]]);
  // Clear by the bins (dz 0), although only 0.28 above the top.
  expect(labels(TOWER, { x: 30, z: 6.58 })[0]).toEqual(near([0.01, 0.01, 0.01, 0.97]));
  // A crawl that cannot reach the tower during the climb does not brake, and one that can does.
  expect([labels(TOWER, { x: 30, v: 0.4 })[0][0], labels(TOWER, { x: 33.6, v: 0.4 })[0][2]]).toEqual(
    near([0.97, 0.97]),
  );
});

test("the oracle completes or safely aborts every episode with the veto off", () => {
  expect(evaluate("dodge", "oracle", { episodes: 1000, veto: false })).toMatchObject({
    success_rate: 1,
    completion_rate: expect.closeTo(0.8, 1.1),
    mean_score: expect.closeTo(9.2, 0.5),
  });
});

describe("the veto", () => {
  test("lets no sequence of requests, silence or late aborts crash or pass a wall", () => {
    const request = fc.constantFrom(
      ...["over", "around", "brake", "continue", "continue"].map((maneuver) => ask(maneuver)),
      undefined,
    );
    const runs = fc.array(fc.tuple(request, fc.integer({ min: 1, max: 25 })), { minLength: 1 });
    fc.assert(
      fc.property(fc.nat(), runs, fc.nat(1500), (seed, pattern, abortAt) => {
        const requests = pattern.flatMap(([answers, length]) => Array(length).fill(answers));
        const decide = ({ ticks }) =>
          ticks / 6 === abortAt ? ask("over", true) : requests[(ticks / 6) % requests.length];
        const { outcome, world } = playOut(start(dodge, { seed, veto: true }), decide);
        expect(outcome).not.toBe("crash");
        expect(world.violations).toBe(0);
      }),
      { numRuns: 1500 },
    );
  });

  test("holds for a throttled oracle and for random play, which both crash without it", () => {
    for (const [player, decideEvery] of [
      ["oracle", 20],
      ["random", 1],
      ["random", 8],
    ]) {
      expect(evaluate("dodge", player, { episodes: 300, decideEvery, veto: false }).crashes).toBeGreaterThan(5);
      expect(evaluate("dodge", player, { episodes: 300, decideEvery }).crashes).toBe(0);
    }
  });

  test("stops a silent pilot, who then stalls", () => {
    const episode = playOut(facing(TOWER, {}, true), () => undefined);
    expect(episode.stats()).toMatchObject({ stalled: true, success: false });
    expect(episode.world.drone.x).toBeGreaterThan(30);
  });

  test("treats a wall as solid", () => {
    const episode = playOut(facing({ ...WALL, x0: 50, x1: 53 }, {}, true), () => ask("over"));
    expect([episode.outcome, episode.world.passed]).toEqual(["stall", 0]);
  });

  test("hardly touches the oracle", () => {
    const { success_rate, vetoes } = evaluate("dodge", "oracle", { episodes: 300 });
    expect([success_rate, vetoes < 150]).toEqual([1, true]);
  });
});
