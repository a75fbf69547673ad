// The order in which a mission's items run, with its jumps followed.
import { groupBy } from "../../base/collections.js";
import { count } from "../../base/format.js";
import { type Findings, finding } from "../findings.js";
import { CMD } from "./mavlink.js";
import type { Command, MissionItem } from "./mission.js";

/** How many items loops may add. */
const MAX_REPEATED = 200_000;

interface Jump {
  /** An offset in the list. */
  target: number;
  repeats: number;
  left: number;
  /** Of an endless jump: how many counted jumps had been taken when it last ran. */
  seenAt?: number;
}

/** How an autopilot counts jumps. */
export interface JumpRule {
  /** Whether some versions start a jump afresh once it has run out. Otherwise it is passed over for good. */
  mayRestartJumps: boolean;
  maxJumps: number;
}

const isCommand = (item: MissionItem, ...commands: number[]): item is Command =>
  "command" in item && commands.includes(item.command);

function readJumps(items: readonly MissionItem[], { violations }: Findings): Map<number, Jump> {
  const jumps = new Map<number, Jump>();
  const offsets = [...items.keys()];
  if (!items.some((item) => isCommand(item, CMD.jump, CMD.jumpToTag))) return jumps;
  const byIndex = groupBy<number, number | null>(offsets, (offset) => items[offset].index);
  const byTag = groupBy(
    offsets.filter((offset) => isCommand(items[offset], CMD.tag)),
    (offset) => (items[offset] as Command).params[0],
  );
  for (const [offset, item] of items.entries()) {
    if (!isCommand(item, CMD.jump, CMD.jumpToTag)) continue;
    const [label, repeats] = item.params;
    const targets = (item.command === CMD.jump ? byIndex : byTag).get(label) ?? [];
    const name = `${item.command === CMD.jump ? "item" : "tag"} ${label}`;
    if (targets.length !== 1) {
      const message = `It jumps to ${name}, and the mission has ${targets.length === 0 ? "none" : "several"} of that number.`;
      violations.add(finding("bad_jump", item.index, label, "one item", message));
    } else if (repeats === null || !Number.isInteger(repeats) || repeats < -1) {
      const message = `It jumps ${repeats} times. That must be a whole number, or -1 for ever.`;
      violations.add(finding("bad_jump", item.index, repeats, "a whole number", message));
    } else {
      const left = repeats === -1 ? Number.POSITIVE_INFINITY : repeats;
      jumps.set(offset, { target: targets[0], repeats: left, left });
    }
  }
  return jumps;
}

export interface Sequence {
  order: MissionItem[];
  /** False where a loop was left early, so that nothing can be said of how the mission ends. */
  complete: boolean;
  /** Whether any item runs twice. */
  loops: boolean;
}

/** The work is bounded whatever the counts. */
function sequenceOf(items: readonly MissionItem[], restarts: boolean, findings: Findings): Sequence {
  const jumps = readJumps(items, findings);
  const order: MissionItem[] = [];
  const reached = new Uint8Array(items.length);
  let counted = 0;
  let complete = true;
  let repeated = 0;
  let exhausted = false;
  for (let offset = 0; offset < items.length; ) {
    const item = items[offset];
    const jump = jumps.get(offset);
    order.push(item);
    repeated += reached[offset];
    reached[offset] = 1;
    const loops = jump !== undefined && jump.target <= offset;
    if (!jump || jump.left === 0 || (loops && exhausted)) {
      if (jump && restarts) jump.left = jump.repeats;
      offset++;
    } else if (loops && jump.seenAt === counted) {
      // Nothing has changed since it was last here. What follows is still checked, as it would be with the loop mended.
      const message = `It jumps back to item ${items[jump.target].index} for ever, so the mission never ends.`;
      findings.violations.add(finding("endless", item.index, -1, "a number of repeats", message));
      jump.left = jump.repeats = 0;
      complete = false;
    } else if (loops && repeated > MAX_REPEATED) {
      const message = `The loops repeat more than ${count(MAX_REPEATED)} items, which is more than is followed.`;
      findings.violations.add(finding("too_many_steps", item.index, repeated, MAX_REPEATED, message));
      exhausted = true;
      complete = false;
    } else {
      if (Number.isFinite(jump.left--)) counted++;
      else jump.seenAt = counted;
      offset = jump.target;
    }
  }
  const missed = items.filter((_, offset) => !reached[offset]);
  if (missed.length > 0) {
    const message = `A jump passes over ${missed.length === 1 ? "this item" : `${missed.length} items from here on`}, never to be flown or checked.`;
    findings.warnings.add(finding("unreachable", missed[0].index, missed.length, null, message));
  }
  return { order, complete, loops: repeated > 0 };
}

/** Each order that a vehicle's versions may fly, the newest first. */
export function sequencesOf(items: readonly MissionItem[], rule: JumpRule, findings: Findings): Sequence[] {
  const jumps = items.filter((item) => isCommand(item, CMD.jump, CMD.jumpToTag));
  if (jumps.length > rule.maxJumps) {
    const message = `The mission has ${jumps.length} jumps, and the vehicle may keep count of only ${rule.maxJumps}.`;
    findings.violations.add(finding("bad_jump", jumps[rule.maxJumps].index, jumps.length, rule.maxJumps, message));
  }
  const plain = sequenceOf(items, false, findings);
  if (!rule.mayRestartJumps || jumps.length < 2 || !plain.complete) return [plain];
  const restarting = sequenceOf(items, true, findings);
  const isSame =
    restarting.order.length === plain.order.length &&
    restarting.order.every((item, step) => item === plain.order[step]);
  return isSame ? [plain] : [restarting, plain];
}
