import type { Random } from "../../base/random.js";
import { argmax, clamp, sigmoid, sum } from "../../base/statistics.js";
import { pairWriters, soften } from "../bins.js";
import { distance } from "./angles.js";
import { monstersInSight } from "./player.js";
import { ACTIONS } from "./questions.js";
import { baseRule, incomingFireball, likeliestOf, type Readings, readings, VISIBLE_RANGE } from "./readings.js";
import { tick } from "./step.js";
import { clearance, DODGES, isUnderFire } from "./veto.js";
import { copyOf, type World } from "./world.js";

const DODGE_TICKS = 16;
const DANGER = { ticks: 45, draws: 4 };
const THREAT_CENTRES = [0, 0.45, 1.1, 2, 3.2];

/** Each dodge's clearance, if the base rule would walk into a fireball and some dodge would not. */
function freeDodges(world: World, sensed: Readings): number[] | undefined {
  if (!isUnderFire(world) || clearance(world, likeliestOf(baseRule(sensed)), DODGE_TICKS) > 0) return undefined;
  const clearances = DODGES.map((dodge) => clearance(world, dodge, DODGE_TICKS));
  return clearances.some((clearance) => clearance > 0) ? clearances : undefined;
}

const WRITERS = pairWriters("ea ed al en hp am wf wl wr dr gb gd pb pd fd");

/** The readings, and `fd`: the widest free dodge, counted from 1, or 0 if none is needed or possible. */
export function stateText(world: World): string {
  const sensed = readings(world);
  const dodges = freeDodges(world, sensed);
  const values = [...Object.values(sensed), dodges ? 1 + argmax(dodges) : 0];
  return values.reduce((text: string, value, index) => text + WRITERS[index](value), "");
}

function actionWeights(world: World): number[] {
  const sensed = readings(world);
  const dodges = freeDodges(world, sensed);
  const weights = dodges ? {} : baseRule(sensed);
  if (dodges) {
    const others = dodges.filter((clearance) => clearance > 0).length - 1;
    for (const [index, clearance] of dodges.entries()) {
      if (clearance > 0) weights[DODGES[index]] = index === argmax(dodges) ? 0.85 : 0.15 / others;
    }
  }
  return ACTIONS.map((action) => weights[action] ?? 0);
}

/** The mean over several futures with the oracle's own luck, in each of which the player stands still. */
function danger(world: World, random: Random): number {
  let total = 0;
  for (let draws = 1; ; draws++) {
    const copy = copyOf(world);
    let usedLuck = false;
    const luck = (): number => {
      usedLuck = true;
      return random();
    };
    for (let ahead = 1; ahead <= DANGER.ticks; ahead++) {
      tick(copy, "wait", false, luck);
      if (copy.hurtAt !== copy.tick) continue;
      total += sigmoid(clamp((35.5 - ahead) / 3, -4, 4));
      break;
    }
    if (!usedLuck || draws === DANGER.draws) return total / draws;
  }
}

export function threatWeights(world: World): number[] {
  const { player } = world;
  const threats = monstersInSight(world, VISIBLE_RANGE).map((monster) => {
    const range = distance(player, monster);
    const nearness = range < 3 ? 1 : range < 7 ? 0.7 : 0.45;
    return monster.state === "idle" ? 0 : (monster.kind === "imp" ? 1 : 0.8) * nearness;
  });
  const fire = (incomingFireball(world)?.ticks ?? Infinity) <= 40 ? 0.8 : 0;
  const frailty = 1 + Math.max(0, 50 - player.health) / 50;
  // Past the last centre every level's weight would fade alike, and the worst threat would read as none.
  const threat = Math.min((sum(threats) + fire) * frailty, Math.max(...THREAT_CENTRES));
  return THREAT_CENTRES.map((centre) => Math.exp(-((threat - centre) ** 2) / (2 * 0.28 ** 2)));
}

export function oracle(world: World, random: Random): { action: number[]; danger: number[]; threat: number[] } {
  const harm = danger(world, random);
  return {
    action: soften(actionWeights(world), 0.01),
    danger: soften([1 - harm, harm], 0.02),
    threat: soften(threatWeights(world), 0.01),
  };
}
