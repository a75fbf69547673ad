import {
  box,
  burst,
  type Context,
  clamp,
  drone,
  lerp,
  line,
  mix,
  ORANGE,
  oval,
  type Point,
  placed,
  shape,
} from "./paint.js";
import type { Frame, Scene } from "./scene.js";
import { HAZE, ridge, sky } from "./sky.js";

interface Obstacle {
  x0: number;
  x1: number;
  top: number;
  deck: [from: number, to: number, ceiling: number] | null;
  gap: [low: number, high: number] | null;
  impassable: boolean;
}

/** Metres. x is forward, y to the left and z up. */
interface View {
  drone: { x: number; y: number; z: number; v: number };
  obstacles: Obstacle[];
  finish_x: number;
  y_max: number;
  z_max: number;
  frame: number;
  passed: number;
  crashed: boolean;
}

type Span = readonly [from: number, to: number];

interface Solid {
  x: Span;
  y: Span;
  z: Span;
  colour: string;
  post?: boolean;
}

interface Camera {
  x: number;
  y: number;
  z: number;
  haze: string;
  project(x: number, y: number, z: number): Point;
}

const BEHIND = 6.5;
const NEAR = 0.4;
const FAR = 150;
const POST = 0.3;

const DAY = { block: "#2f8f83", deck: "#5c7fb3", wall: "#d6454f", field: "#9cc2a0", road: "#55657a", hills: "#c3d8e4" };
const NIGHT = {
  block: "#2f9aa0",
  deck: "#5a72c0",
  wall: "#d0475a",
  field: "#101c30",
  road: "#1a2542",
  hills: "#232f58",
};

function solidsOf({ x0, x1, top, deck, gap, impassable }: Obstacle, view: View, colours: typeof DAY): Solid[] {
  const whole: Span = [-view.y_max, view.y_max];
  const y: Span = !gap ? whole : gap[0] + gap[1] > 0 ? [whole[0], gap[0]] : [gap[1], whole[1]];
  const block: Solid = { x: [x0, x1], y, z: [0, top], colour: impassable ? colours.wall : colours.block };
  if (!deck) return [block];
  const colour = impassable ? colours.wall : colours.deck;
  // The posts stand outside the corridor, and only show what holds the deck up.
  const posts = [whole[0] - POST, whole[1]].map(
    (from): Solid => ({ x: [deck[0], deck[0] + POST], y: [from, from + POST], z: [0, view.z_max], colour, post: true }),
  );
  return [block, { x: [deck[0], deck[1]], y: whole, z: [deck[2], view.z_max], colour }, ...posts];
}

/** The camera looks straight down the corridor, so a solid shows its front and at most one side and one flat face. */
function drawSolid(context: Context, camera: Camera, { x, y, z, colour }: Solid): void {
  const [near, far] = [Math.max(x[0], camera.x + NEAR), x[1]];
  if (far <= near) return;
  const at = camera.project;
  const tint = (toward: string, share: number): string =>
    mix(mix(colour, toward, share), camera.haze, (Math.max(0, near - camera.x - 12) / FAR) ** 0.8);
  const side = camera.y < y[0] ? y[0] : camera.y > y[1] ? y[1] : undefined;
  const level = camera.z < z[0] ? z[0] : camera.z > z[1] ? z[1] : undefined;
  if (side !== undefined) {
    shape(
      context,
      tint("#000000", 0.3),
      at(near, side, z[0]),
      at(far, side, z[0]),
      at(far, side, z[1]),
      at(near, side, z[1]),
    );
  }
  if (level !== undefined) {
    const fill = level === z[1] ? tint("#ffffff", 0.35) : tint("#000000", 0.45);
    shape(context, fill, at(near, y[0], level), at(far, y[0], level), at(far, y[1], level), at(near, y[1], level));
  }
  if (near > x[0]) return;
  const band = (fill: string, low: number, high: number): void =>
    shape(context, fill, at(near, y[0], low), at(near, y[1], low), at(near, y[1], high), at(near, y[0], high));
  band(tint(colour, 0), z[0], z[1]);
  for (let seam = Math.ceil(z[0] / 1.5) * 1.5; seam < z[1] - 0.1; seam += 1.5)
    band(tint("#000000", 0.14), seam, seam + 0.06);
  // The edge that the drone has to clear.
  const edge = z[0] > 0 ? z[0] : z[1] - 0.2;
  band(tint("#ffd666", 1), edge, edge + 0.2);
}

function drawRoad(context: Context, camera: Camera, view: View, colours: typeof DAY): void {
  const at = camera.project;
  const patch = (fill: string, [from, to]: Span, [right, left]: Span): void => {
    const near = Math.max(from, camera.x + NEAR);
    if (to > near) shape(context, fill, at(near, right, 0), at(to, right, 0), at(to, left, 0), at(near, left, 0));
  };
  const edge = view.y_max;
  patch(colours.road, [camera.x, camera.x + 10 * FAR], [-edge, edge]);
  for (let x = Math.floor(camera.x / 8) * 8; x < camera.x + FAR; x += 8) {
    patch("#ffffff0f", [x, x + 4], [-300, 300]);
    patch("#ffffff99", [x, x + 3], [-0.08, 0.08]);
  }
  for (const side of [-edge, edge]) patch("#ffffffbb", [camera.x, camera.x + FAR], [side - 0.09, side + 0.09]);
  for (let square = 0; square < 30; square++) {
    const [x, y] = [view.finish_x + Math.floor(square / 10), (square % 10) - edge];
    patch((square + Math.floor(square / 10)) % 2 ? "#ffffff" : "#141a26", [x, x + 1], [y, y + 1]);
  }
}

/** The course from the side, since heights are hard to judge from behind. */
function drawProfile({ context, width, view, past, dark }: Frame<View>, solids: Solid[], x: number, z: number): void {
  const [shown, pad] = [80, 8];
  const scale = clamp(0.3 * width, 120, 240) / shown;
  const [w, h] = [shown * scale + 2 * pad, view.z_max * scale + 2 * pad];
  placed(context, [12, 12], 1, 0, () => {
    box(context, dark ? "#070b18cc" : "#ffffffd9", 0, 0, w, h, 8);
    context.clip();
    const at = (along: number, up: number): Point => [pad + (along - x + 12) * scale, h - pad - up * scale];
    for (const solid of solids.filter(({ post }) => !post)) {
      const [left, top] = at(solid.x[0], solid.z[1]);
      // A block that can be flown around is paler.
      context.globalAlpha = solid.y[1] - solid.y[0] < 2 * view.y_max - 2 ? 0.5 : 1;
      box(context, solid.colour, left, top, (solid.x[1] - solid.x[0]) * scale, (solid.z[1] - solid.z[0]) * scale, 1);
    }
    context.globalAlpha = 1;
    line(context, "#8892a6", 1, [0, h - pad], [w, h - pad]);
    line(context, `${ORANGE}88`, 1.5, ...past.map((earlier) => at(earlier.drone.x, earlier.drone.z)));
    oval(context, ORANGE, ...at(x, z), 3.5);
  });
}

function draw(frame: Frame<View>): void {
  const { context, width, height, view, before, blend, dark, calm } = frame;
  const colours = dark ? NIGHT : DAY;
  const [x, y, z] = (["x", "y", "z"] as const).map((axis) => lerp(before.drone[axis], view.drone[axis], blend));
  const [horizon, focal] = [0.47 * height, 0.85 * height];
  const camera: Camera = {
    x: x - BEHIND,
    y: 0.8 * y,
    z: z + 1.1,
    haze: dark ? HAZE.night : HAZE.day,
    project: (along, left, up) => [
      width / 2 - ((left - camera.y) * focal) / (along - camera.x),
      horizon - ((up - camera.z) * focal) / (along - camera.x),
    ],
  };
  sky(context, width, horizon, dark, 0);
  ridge(context, colours.hills, { width, foot: horizon, rise: 0.12 * height, spacing: 0.13 * height, drift: 0 });
  box(context, colours.field, 0, horizon, width, height - horizon);
  drawRoad(context, camera, view, colours);
  const mist = context.createLinearGradient(0, horizon, 0, horizon + 0.22 * height);
  mist.addColorStop(0, camera.haze);
  mist.addColorStop(1, `${camera.haze}00`);
  context.fillStyle = mist;
  context.fillRect(0, horizon, width, height);
  oval(context, "#00000044", ...camera.project(x, y, 0), (0.55 * focal) / BEHIND, (0.14 * focal) / BEHIND);

  const ahead = view.obstacles.filter(({ x0, x1 }) => x1 + 1 > camera.x && x0 < camera.x + FAR);
  const solids = ahead.reverse().flatMap((obstacle) => solidsOf(obstacle, view, colours));
  for (const solid of solids) {
    // What the drone has reached fades, or it would hide the way ahead.
    context.globalAlpha = Math.min(
      clamp((solid.x[0] - x + 3) / 3, 0.22, 1),
      clamp((camera.x + FAR - solid.x[0]) / 30, 0, 1),
    );
    drawSolid(context, camera, solid);
  }
  context.globalAlpha = 1;

  // Where the drone would meet the next obstacle if it held its line.
  const next = view.obstacles.find(({ x0 }) => x0 > x + 2);
  if (next) {
    const [[left, top], [right, bottom]] = [1, -1].map((side) => camera.project(next.x0, y + side / 2, z + 0.3 * side));
    line(context, "#ffffff", 1.5, [left, top], [right, top], [right, bottom], [left, bottom], [left, top]);
  }
  const projected = camera.project(x, y, z);
  const metre = focal / BEHIND;
  if (view.crashed) burst(context, projected, 1.3 * metre);
  const bank = calm ? 0 : 4 * (before.drone.y - view.drone.y);
  placed(context, projected, metre / 32, view.crashed ? 0.6 : bank, () => {
    drone(context, dark && !view.crashed, calm ? 0 : view.frame);
    for (const side of [-4, 4]) oval(context, "#ffffff", side, 1.5, 1.3);
  });
  drawProfile(frame, solids, x, z);
}

/** In m/s. Five seconds under it end the episode. */
const STANDING_SPEED = 0.5;
const WAYS_ON = "Go over (↑) or around (↓), or abort (X) at a red wall.";
const CAUSES: Record<string, string> = {
  crash: "The drone hit an obstacle.",
  stall: `The drone stood still for five seconds. ${WAYS_ON}`,
};

export const dodge: Scene<View> = {
  name: "dodge",
  title: "Dodge",
  goal: "Go over or around ten obstacles at 11 m/s, and abort before a red wall.",
  scoreUnit: "Obstacles",
  fields: {
    d: "distance to the next obstacle",
    v: "speed",
    dz: "climb needed to clear it",
    hr: "spare height above it",
    gw: "spare width beside it",
    dy: "slide needed to reach that gap",
    cl: "room under the deck",
  },
  ticksPerSecond: 60,
  input: "tap",
  pad: [
    [null, "over", "abort"],
    ["brake", "around", "continue"],
  ],
  veto: { byDefault: true, promise: "With it on from the start, the drone can always stop in time." },
  training: { states: 12_000, rounds: 2 },
  endings: {
    success: "Course complete",
    safe_abort: "Stopped safely before a wall",
    abort: "Aborted with a way through",
    failure: "Squeezed past a wall",
    stall: "Stalled",
    crash: "Crashed",
    timeout: "Out of time",
  },
  cause: (outcome) => CAUSES[outcome],
  hint: ({ drone, frame }) => (drone.v < STANDING_SPEED && frame > 0 ? `The drone has stopped. ${WAYS_ON}` : undefined),
  readouts: ({ passed, obstacles, drone }) => [
    { label: "Passed", value: `${passed}/${obstacles.length}` },
    { label: "Speed", value: `${drone.v.toFixed(0)} m/s` },
    { label: "Height", value: `${drone.z.toFixed(0)} m` },
  ],
  draw,
};
