// A best effort: an empty weapon never fires, and a free dodge is taken. Rifles and claws cannot be ruled out.
import { distance } from "./angles.js";
import { moveFireballs } from "./monsters.js";
import { moveDoors, walk } from "./player.js";
import type { Action } from "./questions.js";
import { baseRule, likeliestOf, readings } from "./readings.js";
import { copyOf, NO_TICK, type World } from "./world.js";

export const DODGES = ["strafe_left", "strafe_right", "back", "forward"] as const;
const ALARM_RANGE = 3.72;
const VETO_TICKS = 12;

export const isUnderFire = ({ player, fireballs }: World): boolean =>
  fireballs.some((fireball) => distance(player, fireball) <= ALARM_RANGE);

/** The least distance from any fireball while an action is held and the monsters stand still, or 0 for a hit. */
export function clearance(world: World, action: Action, ticks: number): number {
  const copy = { ...copyOf(world), hurtAt: NO_TICK };
  let min = Infinity;
  for (let tick = 0; tick < ticks; tick++) {
    moveDoors(copy);
    walk(copy, action);
    moveFireballs(copy);
    if (copy.hurtAt !== NO_TICK) return 0;
    for (const fireball of copy.fireballs) min = Math.min(min, distance(copy.player, fireball));
  }
  return min;
}

export function veto(world: World, request: Action) {
  const isEmpty = request === "shoot" && world.player.ammo === 0;
  const action = isEmpty ? likeliestOf(baseRule(readings(world))) : request;
  if (isUnderFire(world) && clearance(world, action, VETO_TICKS) === 0) {
    const dodge = DODGES.find((other) => other !== action && clearance(world, other, VETO_TICKS) > 0);
    if (dodge) return { answers: { action: dodge }, reason: "a fireball would hit" };
  }
  return isEmpty ? { answers: { action }, reason: "the weapon is empty" } : undefined;
}
