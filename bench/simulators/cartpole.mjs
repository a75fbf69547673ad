// A noul as the action, and numbers of very different scales.

import { defineGame } from "../../dist/games.js";
import { noul } from "../../dist/index.js";

export default defineGame({
  name: "cartpole",
  questions: { right: noul("Should the cart be pushed to the right?") },
  start: (random) => ({
    x: 2 * random() - 1,
    speed: random() - 0.5,
    tilt: 0.2 * random() - 0.1,
    spin: 0.5 * random() - 0.25,
    ticks: 0,
  }),
  observe: ({ x, speed, tilt, spin }) => ({ x: 5e6 + 1000 * x, speed: 1e-6 * speed, tilt, spin: 57 * spin }),
  oracle: ({ x, speed, tilt, spin }) => ({ right: 0.08 * x + 0.16 * speed + 1.6 * tilt + 0.35 * spin > 0 }),
  step(world, { right }, random) {
    const [cos, sin] = [Math.cos(world.tilt), Math.sin(world.tilt)];
    const push = ((right ? 10 : -10) + 4 * (random() - 0.5) + 0.05 * world.spin ** 2 * sin) / 1.1;
    const turning = (9.8 * sin - cos * push) / (0.5 * (4 / 3 - cos ** 2 / 11));
    world.x += 0.02 * world.speed;
    world.speed += 0.02 * (push - (turning * cos) / 22);
    world.tilt += 0.02 * world.spin;
    world.spin += 0.02 * turning;
    return { reward: 1, done: ++world.ticks >= 500 || Math.abs(world.tilt) > 0.25 || Math.abs(world.x) > 2.4 };
  },
});
