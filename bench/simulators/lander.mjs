// One reward at the end, for hitting a pad of 8 m whose place, like the lander's, is given on a range of 2 km.

import { defineGame } from "../../dist/games.js";
import { choice } from "../../dist/index.js";

const SIDE_THRUST = { left: -2, right: 2 };

export default defineGame({
  name: "lander",
  questions: { engine: choice("Which engine should fire?", { off: null, main: null, left: null, right: null }) },
  start(random) {
    const pad = 2000 * random() - 1000;
    const [x, height] = [pad + 300 * random() - 150, 300 + 400 * random()];
    return { x, pad, height, vx: 10 * random() - 5, vy: -10 * random(), mass: 800 + 700 * random(), ticks: 0 };
  },
  observe: ({ ticks, ...shown }) => shown,
  oracle({ x, pad, height, vx, vy, mass }) {
    const away = Math.abs(pad - x);
    if (vy < -0.8 * Math.sqrt((6000 / mass - 1.6) * Math.max(0, height - away)) - 0.7) return { engine: "main" };
    const wanted = Math.sign(pad - x) * Math.min(0.3 * away, Math.sqrt(away));
    return { engine: vx < wanted - 0.4 ? "right" : vx > wanted + 0.4 ? "left" : "off" };
  },
  step(world, { engine }, random) {
    world.vy += 0.2 * ((engine === "main" ? 6000 / world.mass : 0) - 1.6);
    world.vx += 0.2 * ((SIDE_THRUST[engine] ?? 0) + random() - 0.5);
    world.x += 0.2 * world.vx;
    world.height += 0.2 * world.vy;
    if (world.height > 0) return { done: ++world.ticks > 600 };
    return {
      reward: Number(world.vy > -2 && Math.abs(world.vx) < 1.5 && Math.abs(world.x - world.pad) < 4),
      done: true,
    };
  },
});
