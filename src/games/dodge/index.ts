// The state gives, in metres, the distance, the speed, the climb needed, the spare height and width, the slide to the gap
// and the room under the deck. A fifth of the episodes have a wall with under 0.5 m of clearance, and passing one is a
// failure. The oracle judges on the state's bins, since a model cannot copy a threshold that it cannot see.
import { pick } from "../../base/random.js";
import type { GameOptions } from "../game.js";
import { defineGame } from "../rules.js";
import { FRAMES_A_DECISION } from "./flight.js";
import { oracle } from "./oracle.js";
import { questions, wordings } from "./questions.js";
import { veto } from "./veto.js";
import { createWorld, decide, stateText, step, view, type World } from "./world.js";

const MANEUVERS = ["over", "around", "brake", "continue"] as const;

export const dodge = defineGame<World, typeof questions, GameOptions, "stop">({
  name: "dodge",
  version: 1,
  questions,
  wordings,
  acts: ["maneuver", "abort"],
  start: createWorld,
  observe: stateText,
  oracle,
  veto: (world, { maneuver, abort }) => veto(world, maneuver, abort),
  proven: true,
  step(world, { maneuver, abort }, _random, { due }) {
    if (due) decide(world, maneuver, abort);
    return step(world);
  },
  decideEvery: FRAMES_A_DECISION,
  locked: (world) => world.aborting,
  hold: (world) => ({ maneuver: world.maneuver, abort: world.aborting }),
  fallback: { maneuver: "brake", abort: false },
  humanKeys: {
    over: ["ArrowUp", "KeyW"],
    around: ["ArrowDown", "KeyS"],
    brake: ["ArrowLeft", "KeyA"],
    continue: ["ArrowRight", "KeyD"],
    abort: ["KeyX"],
  },
  randomAnswers: (random) => ({ maneuver: pick(random, MANEUVERS), abort: random() < 0.01 }),
  // An oracle that aborted at first sight would never show the approach to a wall.
  sampling: {
    detour: ({ abort }, random) => ({ abort: abort && random() < 0.3 }),
    maxLabels: Number.POSITIVE_INFINITY,
  },
  stats: ({ passed, violations }) => ({ score: passed, wall_violation_rate: violations }),
  view,
});
