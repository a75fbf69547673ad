// A gantry crane has to bring a swinging load to rest over a mark. The oracle tries every plan for the next 2.4 s.
import { choice } from "skycmd";
import { defineGame } from "skycmd/games";

const PUSH = { left: -2, coast: 0, right: 2 }; // m/s²
const RAIL = 5; // metres to either end
const ROPE = 2;
const TICK = 0.1;

/** The crane a tick later. `sway` is the load's offset from the trolley. */
function after({ x, speed, sway, swaySpeed, mark }, push) {
  const [newSpeed, newSwaySpeed] = [speed + TICK * push, swaySpeed - TICK * ((9.8 / ROPE) * sway + push)];
  return { x: x + TICK * newSpeed, speed: newSpeed, sway: sway + TICK * newSwaySpeed, swaySpeed: newSwaySpeed, mark };
}

const unrest = ({ x, speed, sway, swaySpeed, mark }) =>
  (x - mark) ** 2 + 0.3 * speed ** 2 + 4 * sway ** 2 + 0.8 * swaySpeed ** 2;

/** The least unrest of any plan that opens with this push. Later moves are held for longer. */
function cost(crane, push, [ticks, ...later] = [1, 1, 2, 2, 3, 3, 4, 4, 4]) {
  let [next, total] = [crane, 0];
  for (let tick = 0; tick < ticks; tick++) {
    next = after(next, push);
    total += unrest(next);
  }
  return later.length === 0 ? total : total + Math.min(...Object.values(PUSH).map((move) => cost(next, move, later)));
}

/** Where the trolley would come to rest if it braked from now on, with a tick to spare. */
const reach = ({ x, speed }) => x + (speed * Math.abs(speed)) / (2 * PUSH.right) + TICK * speed;

export default defineGame({
  name: "crane",
  questions: { motor: choice("How should the trolley be driven?", { left: null, coast: null, right: null }) },
  start: (random) => ({
    crane: { x: 8 * random() - 4, speed: 0, sway: 0.6 * random() - 0.3, swaySpeed: 0, mark: 6 * random() - 3 },
    ticks: 0,
  }),
  observe: ({ crane: { x, mark, speed, sway, swaySpeed } }) => ({ toMark: mark - x, speed, sway, swaySpeed }),
  oracle({ crane }) {
    const costs = Object.values(PUSH).map((push) => cost(crane, push));
    return { motor: Object.keys(PUSH)[costs.indexOf(Math.min(...costs))] };
  },
  veto({ crane }, { motor }) {
    const stop = reach(after(crane, PUSH[motor]));
    if (Math.abs(stop) < RAIL - 0.2) return undefined;
    return { answers: { motor: stop > 0 ? "left" : "right" }, reason: "the trolley could not stop on the rail" };
  },
  proven: true,
  fallback: { motor: "coast" },
  step(world, { motor }, random) {
    const crane = after(world.crane, PUSH[motor]);
    crane.swaySpeed += 0.04 * (random() - 0.5); // wind
    world.crane = crane;
    if (Math.abs(crane.x) > RAIL) return { outcome: "crash" };
    const isOverMark = Math.abs(crane.x + crane.sway - crane.mark) < 0.25;
    return { reward: isOverMark ? 1 : 0, done: ++world.ticks >= 80 };
  },
});
