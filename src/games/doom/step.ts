import type { Random } from "../../base/random.js";
import type { StepResult } from "../game.js";
import { distance } from "./angles.js";
import { moveFireballs, moveMonsters } from "./monsters.js";
import { moveDoors, pickUp, shoot, use, walk } from "./player.js";
import type { Action } from "./questions.js";
import { TICKS_A_SECOND, type World } from "./world.js";

const TICK_LIMIT = 150 * TICKS_A_SECOND;
/** A policy with no memory repeats a useless action for ever. A person who stands still is not stuck. */
const STALL = { ticks: 20 * TICKS_A_SECOND, distance: 1 };
const OUTCOMES = { died: "crash", completed: "success", stalled: "stall", timeout: "timeout" } as const;

/** The rules of one tick, without its score. `use` works only on the tick of a decision. */
export function tick(world: World, action: Action, due: boolean, random: Random): void {
  world.tick++;
  world.action = action;
  moveDoors(world);
  world.player.cooldown = Math.max(0, world.player.cooldown - 1);
  if (action === "shoot") shoot(world, random);
  else if (action === "use" && due) use(world);
  else walk(world, action);
  pickUp(world);
  moveMonsters(world, random);
  moveFireballs(world);
}

export function step(world: World, action: Action, due: boolean, random: Random): StepResult {
  const { player, progress } = world;
  const before = { kills: world.kills, items: world.items.length, health: player.health };
  tick(world, action, due, random);
  const kills = world.kills - before.kills;
  const items = before.items - world.items.length;
  const lost = Math.max(0, before.health - player.health);

  if (kills > 0 || distance(progress, player) > STALL.distance) world.progress = { x: player.x, y: player.y, ticks: 0 };
  else if (action !== "wait") progress.ticks++;
  // A death on the tick of the exit is a death and no more.
  if (player.health === 0) world.ending = "died";
  else if (world.tick >= TICK_LIMIT) world.ending ??= "timeout";
  else if (world.progress.ticks >= STALL.ticks) world.ending ??= "stalled";

  const { ending } = world;
  const reward = kills + 0.2 * items - 0.01 * lost + (ending === "died" ? -10 : ending === "completed" ? 10 : 0);
  const event = ending ?? (kills > 0 ? "kill" : world.hurtAt === world.tick ? "hurt" : items > 0 ? "pickup" : "none");
  return { reward, event, outcome: ending ? OUTCOMES[ending] : undefined };
}
