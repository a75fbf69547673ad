// The state gives the vertical speed in 25 px/s and, in 8 px, the distance to the pipe, the room above and below, the step
// to the next gap, and the height. The game is easy: to thrust when `dn` is 4 or less never crashes. What it tests is the
// copying of a planner whose choices are often close to a tie.
import { wholeNumber } from "../../base/errors.js";
import { defineGame } from "../rules.js";
import { oracle } from "./oracle.js";
import { questions, wordings } from "./questions.js";
import { refuses } from "./shield.js";
import { createWorld, stateText, step, view } from "./world.js";

export const flappy = defineGame({
  name: "flappy",
  version: 1,
  questions,
  wordings,
  // Under the shield any policy reaches the cap, so it is off unless asked for.
  options: { max_pipes: 200, shield: false as boolean },
  start: (random, { max_pipes, shield }) => createWorld(random, wholeNumber("max_pipes", max_pipes, 1), shield),
  observe: stateText,
  oracle,
  oracleEpisodes: 5,
  veto(world, { action }) {
    if (!world.shield || !refuses(world, action === "thrust")) return undefined;
    return action === "thrust"
      ? { answers: { action: "glide" as const }, reason: "a thrust now would end in a crash" }
      : { answers: { action: "thrust" as const }, reason: "a glide now would end in a crash" };
  },
  step: (world, { action }, random) => step(world, action === "thrust", random),
  hold: { action: "glide" },
  humanKeys: { thrust: ["Space", "ArrowUp", "KeyW"] },
  maxTicks: Number.POSITIVE_INFINITY,
  randomAnswers: (random) => ({ action: random() < 0.25 ? "thrust" : "glide" }),
  // Short episodes cover more episodes.
  sampling: { options: { max_pipes: 12 }, keep: 0.5, maxLabels: Number.POSITIVE_INFINITY },
  stats: (world) => ({ score: world.passed }),
  view,
});
