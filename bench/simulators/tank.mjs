// A text of pairs, long episodes, and a target to be held within a 600th of its range.

import { defineGame } from "../../dist/games.js";
import { choice } from "../../dist/index.js";

const drawPressure = (random) => 1e5 + 9e5 * random();

export default defineGame({
  name: "tank",
  questions: { valve: choice("What should the valve do?", { fill: null, hold: null, drain: null }) },
  start: (random) => ({ pressure: drawPressure(random), target: drawPressure(random), flow: 0, ticks: 0 }),
  observe: ({ pressure, target, flow }) =>
    `pressure ${pressure.toFixed(1)} target ${target.toFixed(1)} flow ${flow.toFixed(2)}`,
  oracle({ pressure, target, flow }) {
    const lack = target - pressure - (flow * Math.abs(flow)) / 200 - 2 * flow;
    return { valve: lack > 300 ? "fill" : lack < -300 ? "drain" : "hold" };
  },
  step(world, { valve }, random) {
    world.flow = 0.98 * world.flow + { fill: 100, hold: 0, drain: -100 }[valve] + 40 * (random() - 0.5);
    world.pressure += world.flow;
    if (++world.ticks % 1000 === 0) world.target = drawPressure(random);
    return { reward: Number(Math.abs(world.pressure - world.target) < 1500), done: world.ticks >= 3000 };
  },
});
