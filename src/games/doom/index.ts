// An original grid shooter. Nothing in it comes from the commercial game.
// The state gives the bearing and distance of the nearest enemy (`ea`, `ed`), the waypoint (`gb`, `gd`) and a fireball (`pb`,
// `pd`); whether the aim is on (`al`), the enemies in sight, health, ammo, the room to three walls, and a door in reach.
// The waypoint and the dodge are given, so a model learns to steer and to choose, and not to find its way. `danger` depends
// on hidden cooldowns, so no model can match it exactly.
import { InputError, listNames, show } from "../../base/errors.js";
import { defineGame } from "../rules.js";
import { SKILLS, type Skill } from "./level.js";
import { oracle, stateText } from "./oracle.js";
import { questions, wordings } from "./questions.js";
import { planRoute } from "./route.js";
import { step } from "./step.js";
import { veto } from "./veto.js";
import { view } from "./view.js";
import { createWorld, type World } from "./world.js";

function skillNamed(name: string): Skill {
  if (Object.hasOwn(SKILLS, name.toLowerCase())) return name.toLowerCase() as Skill;
  throw new InputError(`there is no skill ${show(name)}. Use one of: ${listNames(Object.keys(SKILLS))}.`);
}

export const doom = defineGame<World, typeof questions, { skill: string }, "wait">({
  name: "doom",
  version: 1,
  questions,
  wordings,
  options: { skill: "easy" },
  start(random, { skill }) {
    const world = createWorld(random, skillNamed(skill));
    planRoute(world);
    return world;
  },
  observe: stateText,
  oracle,
  veto: (world, { action }) => veto(world, action),
  step(world, { action }, random, { due }) {
    const result = step(world, action, due, random);
    planRoute(world);
    return result;
  },
  decideEvery: 4,
  hold: ({ action }) => ({ action }),
  fallback: { action: "wait" },
  humanKeys: {
    forward: ["ArrowUp", "KeyW"],
    turn_left: ["ArrowLeft"],
    turn_right: ["ArrowRight"],
    strafe_left: ["KeyA"],
    strafe_right: ["KeyD"],
    shoot: ["Space", "KeyF"],
    use: ["KeyE"],
    back: ["ArrowDown", "KeyS"],
  },
  humanIdle: { action: "wait" },
  sampling: { keep: 0.6, maxLabels: Number.POSITIVE_INFINITY },
  stats: ({ kills, monsters }) => ({ score: kills, max_score: monsters.length, kill_rate: [kills, monsters.length] }),
  view,
});
