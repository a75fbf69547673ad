import { box, burst, type Context, clamp, drone, lerp, line, ORANGE, oval, placed } from "./paint.js";
import type { Frame, Scene } from "./scene.js";
import { ridge, sky } from "./sky.js";

interface Pipe {
  x: number;
  w: number;
  gap_top: number;
  gap_bottom: number;
}

/** Pixels, with y up from the ground. */
interface View {
  height: number;
  drone: { x: number; y: number; w: number; h: number; vy: number };
  pipes: Pipe[];
  pipes_passed: number;
  frame: number;
  alive: boolean;
}

const GROUND = 28;
/** Pipes exist only along this much of the course. On a wider picture they fade in and out at its ends. */
const COURSE = 840;
const FADE = 64;
const SCROLL_A_TICK = 130 / 60;

const DAY = { far: "#c3d8e4", near: "#a3c9c4", pipe: "#2f8f83", lit: "#52b3a3", cap: "#1f6b64", ground: "#27514f" };
const NIGHT = { far: "#27335e", near: "#1b2749", pipe: "#2a7f86", lit: "#46aeb0", cap: "#1c5a66", ground: "#0d1528" };

function drawPipe(context: Context, colours: typeof DAY, x: number, pipe: Pipe, sceneHeight: number): void {
  const [top, bottom] = [sceneHeight - pipe.gap_top, sceneHeight - pipe.gap_bottom];
  for (const [from, to, cap] of [
    [0, top - 4, top - 20],
    [bottom + 4, sceneHeight, bottom],
  ]) {
    box(context, colours.pipe, x + 3, from, pipe.w - 6, to - from);
    box(context, colours.lit, x + 10, from, 7, to - from);
    box(context, "#00000022", x + pipe.w - 17, from, 14, to - from);
    box(context, colours.cap, x, cap, pipe.w, 20, 4);
    box(context, "#ffd666", x + 8, cap + 8, pipe.w - 16, 4, 2);
  }
}

function draw({ context, width, height, view, before, blend, past, dark, calm }: Frame<View>): void {
  const colours = dark ? NIGHT : DAY;
  const scale = height / (view.height + GROUND);
  const span = width / scale;
  const tick = lerp(before.frame, view.frame, blend);
  const travelled = tick * SCROLL_A_TICK;
  const lag = view.frame * SCROLL_A_TICK - travelled;
  const drift = calm ? 0 : travelled;
  const foot = view.height;
  context.scale(scale, scale);
  sky(context, span, foot, dark, 0.08 * drift);
  ridge(context, colours.far, { width: span, foot, rise: 170, spacing: 105, drift: 0.15 * drift });
  ridge(context, colours.near, { width: span, foot, rise: 85, spacing: 70, drift: 0.35 * drift + 5000 });
  box(context, colours.ground, 0, foot, span, GROUND);
  box(context, colours.lit, 0, foot, span, 3);
  for (let dash = -(drift % 56); dash < span; dash += 56) box(context, "#ffffff22", dash, foot + 14, 26, 3, 1.5);
  const margin = Math.max(0, span - COURSE) / 2;
  context.translate(margin, 0);

  const { x } = view.drone;
  const y = foot - lerp(before.drone.y, view.drone.y, blend);
  // The gap that the state text measures.
  const next = view.pipes.find((pipe) => pipe.x + pipe.w > x - view.drone.w / 2);
  if (next && next.x > x) {
    context.setLineDash([1, 8]);
    for (const edge of [next.gap_top, next.gap_bottom]) {
      line(context, dark ? "#ffffff55" : "#1b253655", 1.8, [next.x + lag, foot - edge], [x, foot - edge]);
    }
    context.setLineDash([]);
  }
  for (const pipe of view.pipes) {
    const left = pipe.x + lag;
    if (margin > 0) context.globalAlpha = clamp(Math.min(left + pipe.w, COURSE - left) / FADE, 0, 1);
    drawPipe(context, colours, left, pipe, foot);
  }

  for (const earlier of past) {
    const age = tick - earlier.frame;
    if (earlier.frame % 3 !== 0 || age < 5) continue;
    context.globalAlpha = clamp(0.8 - age / 60, 0, 1);
    oval(context, ORANGE, x - age * SCROLL_A_TICK, foot - earlier.drone.y, 2.4);
  }
  context.globalAlpha = 1;
  if (!view.alive) burst(context, [x + 4, y], 36);
  const tilt = clamp(-lerp(before.drone.vy, view.drone.vy, blend) / 1400, -0.25, 0.3);
  placed(context, [x, y], 1.15, view.alive ? tilt : 0.7, () => {
    drone(context, dark && view.alive, calm ? 0 : tick);
    oval(context, "#ffffff", 4.5, 1, 3);
    oval(context, "#1b2536", 5.3, 1, 1.6);
  });
}

export const flappy: Scene<View> = {
  name: "flappy",
  title: "Flappy",
  goal: "Thrust or glide, sixty times a second, through 200 gaps.",
  scoreUnit: "Pipes",
  fields: {
    vy: "vertical speed",
    dx: "distance to the next pipe",
    "up dn": "room above and below, in its gap",
    nxt: "step up to the gap after it",
    alt: "height",
  },
  ticksPerSecond: 60,
  input: "tap",
  pad: [["thrust"]],
  // The shield is this game's veto. While the veto is off it changes nothing.
  options: { shield: true },
  veto: { byDefault: false, promise: "With it on from the start, no pilot can crash." },
  training: { states: 6000, rounds: 2, trial: { max_pipes: 20 } },
  endings: { success: "All 200 pipes", crash: "Crashed" },
  cause(outcome, { drone, height }) {
    if (outcome !== "crash") return undefined;
    if (drone.y < drone.h / 2) return "The drone hit the ground.";
    return drone.y > height - drone.h / 2 ? "The drone hit the ceiling." : "The drone hit a pipe.";
  },
  readouts: (view) => [{ label: "Pipes", value: String(view.pipes_passed) }],
  draw,
};
