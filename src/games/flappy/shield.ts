// The opt-in veto. It allows a move only if thrusting just above the gap's floor would still reach a band of 61 px there.
// A frame's fall and a thrust fit in that band, the band fits in the gap, and the largest change of gap takes at most 58 of
// the 63 frames between pipes. A test holds these inequalities.
import { DRONE, type Drone, fly, margin, PIPE, type Pipe, upcoming, type World } from "./world.js";

/** The fallback's floor lies this far above the lowest safe height in the gap. */
export const FLOOR_CLEARANCE = 4;
/** The fallback's bounces stay within this of its floor. */
export const BAND_HEIGHT = 61;
const MAX_FRAMES = 200;

const floorOf = (pipes: readonly Pipe[], { frame }: Drone): number =>
  pipes[upcoming(pipes, frame)].centre - PIPE.halfGap + DRONE.halfHeight + FLOOR_CLEARANCE;

const copy = ({ frame, y, vy }: Drone): Drone => ({ frame, y, vy });

/** The fallback thrusts exactly when one more glide would take it under the floor. */
function fallbackThrusts(pipes: readonly Pipe[], drone: Drone): boolean {
  const glided = copy(drone);
  fly(glided, false);
  return glided.y < floorOf(pipes, drone);
}

function inBand(pipes: readonly Pipe[], drone: Drone): boolean {
  const floor = floorOf(pipes, drone);
  if (drone.y < floor) return false;
  const rising = copy(drone);
  for (; rising.y <= floor + BAND_HEIGHT; fly(rising, false)) if (rising.vy <= 0) return true;
  return false;
}

function recoverable(world: World, thrust: boolean): boolean {
  const { pipes } = world;
  const drone = copy(world);
  fly(drone, thrust);
  while (margin(pipes, drone) >= 0 && drone.frame - world.frame < MAX_FRAMES) {
    if (inBand(pipes, drone)) return true;
    fly(drone, fallbackThrusts(pipes, drone));
  }
  return false;
}

/** Whether the request has to give way to the other input, which is then the fallback's. */
export const refuses = (world: World, thrust: boolean): boolean =>
  thrust !== fallbackThrusts(world.pipes, world) && !recoverable(world, thrust);
