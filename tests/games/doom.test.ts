import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createRandom } from "../../src/base/random.js";
import { argmax, range } from "../../src/base/statistics.js";
import { headingOf, sine, wrap } from "../../src/games/doom/angles.js";
import { DRAWINGS, drawnLevel } from "../../src/games/doom/drawn-levels.js";
import { generatedLevel } from "../../src/games/doom/generated-levels.js";
import { gridOf, overlaps, UNREACHED, walkingSteps } from "../../src/games/doom/grid.js";
import { threatWeights } from "../../src/games/doom/oracle.js";
import { ACTIONS } from "../../src/games/doom/questions.js";
import { findPath, planRoute } from "../../src/games/doom/route.js";
import { worldOf } from "../../src/games/doom/world.js";
import { evaluate, GameSession, games } from "../../src/games.js";
import { expectedLevel } from "../../src/schema/answer.js";
import { playOut, start } from "../support/play.js";

const { doom } = games;
const HALL = ["111111111111", "1..........1", "1..........X", "1..........1", "111111111111"];

/** An episode in a room of the test's own, with the player at (1.5, 2.5) facing east. */
function inRoom(rows, things = [], veto = false) {
  const episode = start(doom, { veto });
  const level = {
    name: "",
    width: rows[0].length,
    cells: rows.join(""),
    start: { x: 1.5, y: 2.5, heading: 0 },
    things,
  };
  Object.assign(episode.world, worldOf(level, "easy", createRandom(1)));
  planRoute(episode.world);
  return episode;
}

const hold = (episode, action, ticks) =>
  range(ticks).map(() => {
    episode.advance({ action });
    return episode.event;
  });

const fireballAt = (x) => ({ id: 9, x, y: 2.5, dx: -0.17, dy: 0, damage: 7 });

test("its own trigonometry agrees with Math's", () => {
  const number = fc.double({ min: -720, max: 720, noNaN: true });
  fc.assert(
    fc.property(number, number, (x, y) => {
      expect(sine(x)).toBeCloseTo(Math.sin((x * Math.PI) / 180), 13);
      if (y !== 0) expect(wrap(headingOf(x, y) - (Math.atan2(y, x) * 180) / Math.PI)).toBeCloseTo(0, 8);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("every level is walled in, with doors in one-wide openings and all of it within reach", () => {
  const random = createRandom(5);
  const levels = range(60).flatMap(() => [drawnLevel(random), generatedLevel(random, [3, 5])]);
  expect(levels.map(({ name }) => name)).toEqual(expect.arrayContaining(Object.keys(DRAWINGS)));
  for (const { name, width, cells, start, things } of levels) {
    const isOpen = (cell) => ".D".includes(cells[cell]);
    const cellOf = ({ x, y }) => Math.floor(y) * width + Math.floor(x);
    const steps = walkingSteps(gridOf(width, cells), cellOf(start), isOpen, false);
    const openSides = (cell) => [-width, -1, 1, width].filter((side) => steps[cell + side] < UNREACHED);
    const isInside = (cell) => cell > width && cell < cells.length - width && (cell + 1) % width > 1;
    const faults = range(cells.length).filter(
      (cell) =>
        (isOpen(cell) && (steps[cell] === UNREACHED || !isInside(cell))) ||
        (cells[cell] === "D" && !["-1,1", `${-width},${width}`].includes(openSides(cell).join())),
    );
    expect([name, faults, cells.split("X").length - 1]).toEqual([name, [], 1]);
    expect(openSides(cells.indexOf("X"))).not.toEqual([]);
    expect(things.filter((thing) => cells[cellOf(thing)] !== ".")).toEqual([]);
  }
});

test("A* cuts no corner, and goes round a door when that is cheaper", () => {
  const pathIn = (middle) => findPath(gridOf(5, `11111${middle}11111`), 6, 8);
  // Through the door is 10 + 30, and the long way round 60.
  expect(pathIn("1.D.11.1.11...1")).toEqual([6, 7, 8]);
  expect(pathIn("1.1.11.1.11...1")).toEqual([6, 11, 16, 17, 18, 13, 8]);
  expect(findPath(gridOf(6, "1111111.DD.11....1111111"), 7, 10)).toEqual([7, 13, 14, 15, 16, 10]);
});

describe("the rules", () => {
  test("the state text gives hand-worked bins", () => {
    const episode = inRoom(HALL, [{ kind: "imp", x: 5.5, y: 3.5 }]);
    // The imp is 14° to the right and 4.1 away; the waypoint is eight cells on.
    expect(episode.observe()).toBe("ea 1 ed 4 al 0 en 1 hp 10 am 25 wf 12 wl 6 wr 6 dr 0 gb 0 gd 8 pb 0 pd 0 fd 0");
    expect(ACTIONS[argmax(episode.label()[0])]).toBe("turn_right");
  });

  test("a door stops the player until it is 95% open, and the switch ends the level", () => {
    const episode = inRoom(["111111", "1.1..1", "1.D..X", "1.1..1", "111111"]);
    hold(episode, "forward", 8);
    expect(episode.world.player.x).toBeCloseTo(1.75, 3);
    hold(episode, "use", 4);
    hold(episode, "forward", 19);
    expect(episode.world.player.x).toBeCloseTo(1.75, 3);
    hold(episode, "forward", 25);
    expect(episode.world.player.x).toBeCloseTo(1.75 + 25 * 0.11, 3);
    expect([hold(episode, "use", 1), episode.outcome, episode.reward]).toEqual([["completed"], "success", 10]);
  });

  test("a shot kills a zombie, and the next comes 18 ticks later", () => {
    const episode = inRoom(HALL, [{ kind: "zombie", x: 8.5, y: 2.5 }]);
    expect(hold(episode, "shoot", 18)[0]).toBe("kill");
    expect(episode.world.player.ammo).toBe(24);
    hold(episode, "shoot", 1);
    expect([episode.world.player.ammo, episode.stats()]).toMatchObject([23, { score: 1, max_score: 1, kill_rate: 1 }]);
  });

  test("an item is left while its stock is full", () => {
    const episode = inRoom(HALL, [{ kind: "medikit", x: 1.5, y: 2.5 }]);
    expect(hold(episode, "turn_left", 1)).toEqual(["none"]);
    episode.world.player.health = 60;
    expect([hold(episode, "turn_left", 1), episode.world.player.health]).toEqual([["pickup"], 85]);
  });

  test("a death on the tick of the exit is only a death", () => {
    const episode = inRoom(HALL);
    Object.assign(episode.world.player, { x: 10.5, health: 5 });
    episode.world.fireballs = [fireballAt(10.9)];
    hold(episode, "use", 1);
    expect(episode.stats()).toMatchObject({ crashed: true, success: false });
  });

  test("an action that changes nothing ends in a stall after 20 seconds", () => {
    expect(playOut(inRoom(HALL), () => ({ action: "use" })).stats()).toMatchObject({ stalled: true, steps: 700 });
  });

  test("no body ever enters a wall", () => {
    for (const number of range(4)) {
      const episode = start(doom, { episode: number, options: { skill: "normal" } });
      const { world } = episode;
      const inWalls = [];
      while (!episode.outcome && episode.ticks < 1500) {
        episode.advance(episode.due ? { action: episode.random() < 0.5 ? "forward" : ACTIONS[number] } : undefined);
        for (const { x, y } of [world.player, ...world.monsters]) {
          if (overlaps(world.grid, x, y, 0.25)) inWalls.push({ tick: episode.ticks, x, y });
        }
      }
      expect(inWalls).toEqual([]);
    }
  });

  test("an unknown skill is named", () => {
    expect(() => new GameSession("doom", 1, { skill: "hard" })).toThrow(/no skill "hard".*easy, normal/);
  });
});

describe("the veto", () => {
  test("never lets an empty weapon fire", () => {
    const episode = inRoom(HALL, [], true);
    episode.world.player.ammo = 0;
    hold(episode, "shoot", 1);
    expect([episode.executed.action, episode.vetoReason]).toEqual(["forward", "the weapon is empty"]);
  });

  test.each([
    [true, 100],
    [false, 93],
  ])("takes a free dodge for a silent player: with the veto %s, health is %i", (veto, health) => {
    const episode = inRoom(HALL, [], veto);
    episode.world.fireballs = [fireballAt(5)];
    for (const _ of range(40)) episode.advance();
    expect(episode.world.player.health).toBe(health);
  });
});

describe("the oracle", () => {
  test.each(["easy", "normal"])("clears %s levels with the veto off", (skill) => {
    const metrics = evaluate(doom, "oracle", { episodes: 20, veto: false, options: { skill } });
    expect([metrics.completion_rate, metrics.kill_rate > 0.7]).toEqual([1, true]);
    expect(metrics.kill_rate).toBeCloseTo(metrics.mean_score / metrics.max_score, 9);
  });

  test("shows its dodge in the state, and sees the danger", () => {
    // There is a wall on the right and one behind.
    const episode = inRoom(HALL.toSpliced(3, 1));
    episode.world.fireballs = [fireballAt(5)];
    const [action, danger] = episode.label();
    expect([episode.observe().slice(-14), ACTIONS[argmax(action)]]).toEqual(["pb 0 pd 7 fd 1", "strafe_left"]);
    expect(danger[1]).toBeGreaterThan(0.9);
  });

  test("never rates a larger pack as less of a threat", () => {
    const levels = range(9).map((imps) => {
      const { world } = inRoom(HALL, new Array(imps).fill({ kind: "imp", x: 3, y: 2.5 }));
      for (const monster of world.monsters) monster.state = "chase";
      const weights = threatWeights(world);
      return expectedLevel(weights.map((weight) => weight / weights.reduce((total, other) => total + other)));
    });
    expect(levels).toEqual(levels.toSorted());
    expect(levels.at(-1)).toBeCloseTo(4, 3);
  });
});

test("a person's key works on the tick that it is down, and no key stands still", () => {
  const session = new GameSession("doom", 3);
  const first = session.snapshot().view.player;
  expect(["", "forward", "", ""].map((key) => session.stepHuman(key).executed).join()).toBe("wait,forward,wait,wait");
  const { player, action } = session.snapshot().view;
  expect([Math.hypot(player.x - first.x, player.y - first.y), action]).toEqual([expect.closeTo(0.11, 9), null]);
  expect(session.humanKeys()).toMatchObject({ forward: ["ArrowUp", "KeyW"], use: ["KeyE"] });
});
