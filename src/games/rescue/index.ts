// For each direction, the state gives the battery that it takes to fetch a hiker and fly home (`h`), and to fly home (`b`).
// `x` is blocked, `-` means that no hiker is left, and `?` is a dropout of the sensor, whose right answer is `unknown`.
// About one map in 1,500 times out even for the oracle, because waiting out dropouts costs battery.
import { defineGame } from "../rules.js";
import { HIKERS } from "./map.js";
import { oracle } from "./oracle.js";
import { questions, wordings } from "./questions.js";
import { veto } from "./veto.js";
import { createWorld, stateText, step, view } from "./world.js";

export const rescue = defineGame({
  name: "rescue",
  version: 1,
  questions,
  wordings,
  start: createWorld,
  observe: stateText,
  oracle,
  veto: (world, { move }) => veto(world, move),
  proven: true,
  step: (world, { move }, random) => step(world, move, random),
  hold: { move: "hover" },
  humanKeys: {
    north: ["ArrowUp", "KeyW"],
    south: ["ArrowDown", "KeyS"],
    east: ["ArrowRight", "KeyD"],
    west: ["ArrowLeft", "KeyA"],
    hover: ["Space"],
    return_home: ["KeyH"],
  },
  sampling: { maxLabels: Number.POSITIVE_INFINITY },
  stats: ({ rescued }) => ({ score: rescued, rescue_rate: rescued / HIKERS }),
  view,
});
