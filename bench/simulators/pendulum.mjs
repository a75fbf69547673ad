// A score as the action, and a search of about a millisecond as the oracle.

import { defineGame } from "../../dist/games.js";
import { score } from "../../dist/index.js";

const TORQUES = [-2, -1, 0, 1, 2];

function after({ angle, spin }, torque) {
  const next = Math.max(-8, Math.min(8, spin + 0.05 * (15 * Math.sin(angle) + 3 * torque)));
  return { angle: angle + 0.05 * next, spin: next };
}

const unrest = ({ angle, spin }) => (angle - 2 * Math.PI * Math.round(angle / (2 * Math.PI))) ** 2 + 0.1 * spin ** 2;

function cost(pendulum, torque, depth) {
  let [next, total] = [pendulum, 0];
  for (let tick = 0; tick < (depth === 0 ? 2 : 5); tick++) {
    next = after(next, torque);
    total += unrest(next) + 0.001 * torque ** 2;
  }
  return depth === 6 ? total : total + Math.min(...[-2, 0, 2].map((later) => cost(next, later, depth + 1)));
}

export default defineGame({
  name: "pendulum",
  questions: { torque: score("What torque swings it upright?", ["hard left", "left", "none", "right", "hard right"]) },
  start: (random) => ({ angle: Math.PI * (2 * random() - 1), spin: 2 * random() - 1, ticks: 0 }),
  observe: ({ angle, spin }) => ({ cos: Math.cos(angle), sin: Math.sin(angle), spin }),
  oracle(world) {
    const costs = TORQUES.map((torque) => cost(world, torque, 0));
    return { torque: costs.indexOf(Math.min(...costs)) };
  },
  step(world, { torque }) {
    Object.assign(world, after(world, TORQUES[torque]));
    return { reward: -unrest(world), done: ++world.ticks >= 200 };
  },
});
