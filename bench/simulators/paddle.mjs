// One miss ends the episode, and the oracle foresees the ball's bounces off the walls.

import { defineGame } from "../../dist/games.js";
import { choice } from "../../dist/index.js";

const serve = (random) => ({ x: random(), y: 1, vx: 0.12 * random() - 0.06, vy: -0.02 - 0.02 * random() });

/** Folds a place on an open line back between the walls at 0 and 1. */
const fold = (x) => Math.abs(x - 2 * Math.round(x / 2));

export default defineGame({
  name: "paddle",
  questions: { move: choice("Where should the paddle go?", { left: null, stay: null, right: null }) },
  start: (random) => ({ ball: serve(random), paddle: 0.5, hits: 0 }),
  observe: ({ ball, paddle }) => ({ ball, paddle }),
  oracle({ ball, paddle }) {
    const gap = fold(ball.x - (ball.vx * ball.y) / ball.vy) - paddle;
    return { move: gap < -0.025 ? "left" : gap > 0.025 ? "right" : "stay" };
  },
  step(world, { move }, random) {
    const { ball } = world;
    world.paddle = Math.max(0, Math.min(1, world.paddle + { left: -0.04, stay: 0, right: 0.04 }[move]));
    const x = ball.x + ball.vx;
    world.ball = { x: fold(x), y: ball.y + ball.vy, vx: x < 0 || x > 1 ? -ball.vx : ball.vx, vy: ball.vy };
    if (world.ball.y > 0) return {};
    if (Math.abs(world.ball.x - world.paddle) > 0.09) return { done: true };
    world.ball = serve(random);
    return { reward: 1, done: ++world.hits >= 20 };
  },
});
