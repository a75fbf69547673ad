// The teacher: the best 40-frame plan that opens with a thrust, against the best that opens with a glide.
import { clamp, sigmoid } from "../../base/statistics.js";
import { type Drone, fly, safeBand, upcoming, type World } from "./world.js";

const HORIZON = 40;
/** A thrust and the glides that must follow it. Plans that may thrust oftener put off a climb until it barely fits. */
const THRUST_PERIOD = 14;
/** More margin than this earns nothing. No flight through a gap keeps as much, so the teacher always centres. */
const MARGIN_CAP = 40;
const OFF_CENTRE_COST = 0.08;
const THRUST_COST = 0.05;
const CRASH_VALUE = -1e6;
const TEMPERATURE = 1.25;
const LOGIT_LIMIT = 3;
const DANGER_FRAMES = 30;

/** The height gained after each of the coming frames, with a thrust or not on the first and glides after it. */
function traceArc(into: Float64Array, vy: number, thrust: boolean): Float64Array {
  const drone: Drone = { frame: 0, y: 0, vy };
  while (drone.frame < HORIZON) {
    fly(drone, thrust && drone.frame === 0);
    into[drone.frame] = drone.y;
  }
  return into;
}

const frames = (): Float64Array => new Float64Array(HORIZON + 1);
const THRUST_ARC = traceArc(frames(), 0, true);
/** The most height that a plan can gain in n frames from a thrust. */
const MAX_RISE = frames().map(
  (_, n) => Math.floor(n / THRUST_PERIOD) * THRUST_ARC[THRUST_PERIOD] + THRUST_ARC[n % THRUST_PERIOD],
);

// Scratch space for one search, indexed by frames from now.
const glideArc = frames();
const middles = frames();
const rooms = frames();
/** The least margin so far along the arc being tried, for each number of thrusts. */
const marginTrails = Array.from({ length: Math.ceil(HORIZON / THRUST_PERIOD) + 1 }, frames);
const search = { best: 0, finalCentre: 0, tightFrame: 0 };

/** How far `wanted` lies outside the heights that a thrust from y can reach after n frames. */
const shortfall = (wanted: number, y: number, n: number): number =>
  Math.max(0, wanted - y - MAX_RISE[n], y + THRUST_ARC[n] - wanted);

/** No plan that thrusts from height y at this frame is worth more. This is what makes the search fast. */
function ceilingOf(frame: number, y: number, margin: number, thrusts: number): number {
  const { tightFrame, finalCentre } = search;
  const later = tightFrame > frame ? rooms[tightFrame] - shortfall(middles[tightFrame], y, tightFrame - frame) : margin;
  return Math.min(margin, later) - OFF_CENTRE_COST * shortfall(finalCentre, y, HORIZON - frame) - THRUST_COST * thrusts;
}

/** A later crash is better, then a narrower miss. A pupil that has strayed needs advice even where every plan crashes. */
const crashValue = (frame: number, margin: number): number => CRASH_VALUE + 1000 * frame + margin;

/** Follows one arc from `start`, then tries each next thrust along it, and raises `search.best`. */
function explore(arc: Float64Array, start: number, y: number, margin: number, thrusts: number): void {
  const trail = marginTrails[thrusts];
  const cost = THRUST_COST * thrusts;
  let frame = start + 1;
  for (; frame <= HORIZON; frame++) {
    const here = rooms[frame] - Math.abs(y + arc[frame - start] - middles[frame]);
    if (here < margin) {
      margin = here;
      if (here < 0) search.best = Math.max(search.best, crashValue(frame, here));
      if (here < 0 || here - cost <= search.best) break;
    }
    trail[frame] = margin;
  }
  if (frame > HORIZON) {
    const offCentre = Math.abs(y + arc[HORIZON - start] - search.finalCentre);
    search.best = Math.max(search.best, margin - OFF_CENTRE_COST * offCentre - cost);
  }
  // Late thrusts first: plans with few thrusts are cheap to search, and their values prune the rest.
  const earliest = thrusts === 0 ? 1 : start + THRUST_PERIOD;
  for (let next = Math.min(frame, HORIZON) - 1; next >= earliest; next--) {
    const height = y + arc[next - start];
    if (ceilingOf(next, height, trail[next], thrusts + 1) > search.best) {
      explore(THRUST_ARC, next, height, trail[next], thrusts + 1);
    }
  }
}

function survey({ pipes, frame, vy }: World): void {
  search.tightFrame = 0;
  for (let ahead = 1; ahead <= HORIZON; ahead++) {
    const { middle, room } = safeBand(pipes, frame + ahead);
    middles[ahead] = middle;
    rooms[ahead] = room;
    if (ahead > 1 && room < rooms[ahead - 1]) search.tightFrame = ahead;
  }
  search.finalCentre = pipes[upcoming(pipes, frame + HORIZON)].centre;
  traceArc(glideArc, vy, false);
}

/** The value of the best plan that opens this way, or `floor` if that is more. */
function bestValue(y: number, thrust: boolean, floor: number): number {
  search.best = floor;
  explore(thrust ? THRUST_ARC : glideArc, 0, y, MARGIN_CAP, Number(thrust));
  return search.best;
}

function glideCrashFrame(y: number): number {
  let frame = 1;
  while (frame <= HORIZON && Math.abs(y + glideArc[frame] - middles[frame]) <= rooms[frame]) frame++;
  return frame;
}

const softStep = (logit: number): number => sigmoid(clamp(logit, -LOGIT_LIMIT, LOGIT_LIMIT));

export function oracle(world: World): { action: number[]; danger: number[] } {
  survey(world);
  const glideValue = bestValue(world.y, false, CRASH_VALUE);
  // A thrust that is worse by more than this gives the same target, however much worse it is.
  const thrustValue = bestValue(world.y, true, glideValue - LOGIT_LIMIT * TEMPERATURE);
  const thrust = softStep((thrustValue - glideValue) / TEMPERATURE);
  // The logit is at its limit from frame 37, so looking past the horizon would change nothing.
  const danger = softStep((DANGER_FRAMES + 0.5 - glideCrashFrame(world.y)) / 2);
  return { action: [thrust, 1 - thrust], danger: [1 - danger, danger] };
}
