import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createRandom } from "../../src/base/random.js";
import { range } from "../../src/base/statistics.js";
import { oracle } from "../../src/games/flappy/oracle.js";
import { BAND_HEIGHT, FLOOR_CLEARANCE } from "../../src/games/flappy/shield.js";
import { DRONE, FRAMES_A_SECOND, fly, GAP_CENTRE, HEIGHT, PIPE, SCROLL } from "../../src/games/flappy/world.js";
import { evaluate, games } from "../../src/games.js";
import { oracleAnswers, playOut, start } from "../support/play.js";

const { flappy } = games;

/** The rules again, as plainly as they can be written. */
function plainMargin(pipes, frame, y) {
  const around = pipes.filter(({ x }) => x - (frame * 130) / 60 < 134 && x - (frame * 130) / 60 + 64 > 106);
  return Math.min(y - 10, 502 - y, ...around.flatMap(({ centre }) => [y - 10 - (centre - 75), centre + 75 - (y + 10)]));
}

/** Every plan, with no pruning. */
function plainValue(world, thrust, { y, vy } = world, depth = 1, least = 40, thrusts = 0, glides = 13) {
  const speed = Math.max((thrust ? 320 : vy) - 15, -380);
  const next = { y: y + speed / 60, vy: speed };
  const margin = Math.min(least, plainMargin(world.pipes, world.frame + depth, next.y));
  if (margin < 0) return -1e6 + 1000 * depth + margin;
  if (depth === 40) {
    const { centre } = world.pipes.find(({ x }) => x - ((world.frame + 40) * 130) / 60 + 64 > 106);
    return margin - 0.08 * Math.abs(next.y - centre) - 0.05 * (thrusts + thrust);
  }
  const rested = thrust ? 0 : glides + 1;
  return Math.max(
    ...(rested >= 13 ? [0, 1] : [0]).map((then) =>
      plainValue(world, then, next, depth + 1, margin, thrusts + thrust, rested),
    ),
  );
}

test("a thrust and a glide move the drone by hand-worked amounts", () => {
  const episode = start(flappy);
  episode.world.pipes[0].centre = 262;
  episode.world.pipes[1].centre = 342;
  expect(episode.observe()).toBe("vy 0 dx 36 up 9 dn 7 nxt 10 alt 32");
  episode.advance({ action: "thrust" });
  expect(episode.world).toMatchObject({ vy: 305, y: expect.closeTo(256 + 305 / 60, 9) });
  episode.advance();
  expect(episode.world).toMatchObject({ vy: 290, y: expect.closeTo(256 + 595 / 60, 9) });
  expect([episode.reward, episode.executed]).toEqual([0.01, { action: "glide" }]);
});

test("negative halves round away from zero", () => {
  const episode = start(flappy);
  Object.assign(episode.world, { vy: -62.5 });
  expect(episode.observe()).toMatch(/^vy -3 /);
});

test("gliding hits the ground on frame 52", () => {
  // 25 frames fall 81.25 px; the other 164.75 take 26.01 frames at 380 px/s.
  const episode = playOut(start(flappy), () => undefined);
  expect([episode.ticks, episode.outcome, episode.event, episode.reward]).toEqual([52, "crash", "crashed", -1]);
});

test("the oracle passes 200 pipes in 21,300 frames, on gaps within their bounds", () => {
  const centres = new Set([256]);
  const episode = playOut(start(flappy), (running) => {
    for (const { centre } of running.world.pipes) centres.add(centre);
    return oracleAnswers(running);
  });
  expect(episode.stats()).toMatchObject({ score: 200, steps: 21_300, success: true });
  expect(episode.totalReward).toBeCloseTo(200 + 213, 6);
  const list = [...centres];
  expect(list.every((centre, at) => centre >= 115 && centre <= 397 && !(Math.abs(centre - list[at - 1]) > 150))).toBe(
    true,
  );
});

test("the pruned search gives the targets of a full enumeration", () => {
  const random = createRandom(1);
  const soft = (logit) => 1 / (1 + Math.exp(-Math.max(-3, Math.min(3, logit))));
  let checked = 0;
  for (let number = 0; checked < 400; number++) {
    playOut(start(flappy, { episode: number, options: { max_pipes: 4 } }), (episode) => {
      const { world } = episode;
      if (random() < 0.08) {
        const glider = { ...world };
        const crash =
          range(60).find(() => fly(glider, false) ?? plainMargin(world.pipes, glider.frame, glider.y) < 0) ?? 59;
        const labels = oracle(world);
        expect(labels.action[0]).toBeCloseTo(soft((plainValue(world, 1) - plainValue(world, 0)) / 1.25), 8);
        expect(labels.danger[1]).toBeCloseTo(soft((30.5 - (crash + 1)) / 2), 8);
        checked++;
      }
      return random() < 0.2 ? episode.randomAnswers() : oracleAnswers(episode);
    });
  }
});

describe("the shield", () => {
  test("rests on inequalities that hold", () => {
    const framesUntil = (vy, thrust, reached) => {
      const drone = { frame: 0, y: 0, vy };
      while (!reached(drone)) fly(drone, thrust);
      return drone;
    };
    const rise = framesUntil(320, false, ({ vy }) => vy - 15 <= 0);
    const longestFall = 380 / FRAMES_A_SECOND;
    const between = (PIPE.spacing - PIPE.width - 2 * DRONE.halfWidth) / (SCROLL / FRAMES_A_SECOND);
    expect(rise.y + longestFall).toBeLessThan(BAND_HEIGHT);
    expect(FLOOR_CLEARANCE + BAND_HEIGHT).toBeLessThan(2 * (PIPE.halfGap - DRONE.halfHeight));
    expect(framesUntil(0, true, ({ y }) => y >= GAP_CENTRE.longestJump).frame).toBeLessThan(between - 1);
    expect(rise.frame + framesUntil(0, false, ({ y }) => y <= -GAP_CENTRE.longestJump).frame).toBeLessThan(between - 1);
    expect(GAP_CENTRE.lowest - PIPE.halfGap).toBeGreaterThan(0);
    expect(GAP_CENTRE.highest + PIPE.halfGap).toBeLessThan(HEIGHT);
  });

  test("lets no sequence of requests or silence crash, even where every gap jumps as far as it can", () => {
    const extreme = {
      ...flappy,
      step: (world, answers, random) => flappy.step(world, answers, () => Math.round(random())),
    };
    const runs = fc.array(fc.tuple(fc.constantFrom("thrust", "glide", undefined), fc.integer({ min: 1, max: 70 })), {
      minLength: 1,
    });
    fc.assert(
      fc.property(fc.constantFrom(flappy, extreme), fc.nat(), runs, (game, seed, pattern) => {
        const requests = pattern.flatMap(([action, length]) => Array(length).fill(action && { action }));
        const episode = start(game, { seed, veto: true, options: { shield: true, max_pipes: 25 } });
        expect(playOut(episode, ({ ticks }) => requests[ticks % requests.length]).outcome).toBe("success");
      }),
      { numRuns: 200 },
    );
  });

  test("is off unless asked for, and leaves the oracle alone", () => {
    expect(evaluate("flappy", "random", { episodes: 30 })).toMatchObject({ crashes: 30, vetoes: 0 });
    expect(evaluate("flappy", "oracle", { episodes: 3, options: { shield: true, max_pipes: 30 } })).toMatchObject({
      success_rate: 1,
      vetoes: 0,
    });
  });
});
