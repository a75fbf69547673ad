// Every texture and sprite, drawn by code on a square of 64 pixels when it is first needed.
import { box, type Context, line, mix, noise, oval, shape } from "../paint.js";
import type { Sprite } from "./view.js";

export const SIDE = 64;

/** Pixels as a canvas stores them, one 32-bit word each. */
export type Bitmap = Uint32Array;

const drawn = new Map<string, Bitmap>();

function bitmap(key: string, draw: (context: Context) => void): Bitmap {
  let pixels = drawn.get(key);
  if (pixels) return pixels;
  const canvas = Object.assign(document.createElement("canvas"), { width: SIDE, height: SIDE });
  const context = canvas.getContext("2d", { willReadFrequently: true }) as Context;
  draw(context);
  pixels = new Uint32Array(context.getImageData(0, 0, SIDE, SIDE).data.buffer);
  drawn.set(key, pixels);
  return pixels;
}

/** Bevelled blocks. `stagger` shifts every second row, as in brickwork. */
function masonry(context: Context, colour: string, w: number, h: number, stagger: number): void {
  box(context, mix(colour, "#000000", 0.55), 0, 0, SIDE, SIDE);
  for (let y = 0; y < SIDE; y += h) {
    for (let x = (y / h) % 2 ? -stagger : 0; x < SIDE; x += w) {
      const face = mix(colour, "#000000", 0.22 * noise(((x + SIDE) % SIDE) + SIDE * y));
      box(context, mix(face, "#ffffff", 0.16), x, y, w - 1, h - 1);
      box(context, face, x + 1, y + 1, w - 2, h - 2);
    }
  }
  for (let speck = 0; speck < 260; speck++) {
    const [x, y] = [speck, speck + 999].map((key) => Math.floor(SIDE * noise(key)));
    box(context, speck % 2 ? "#00000018" : "#ffffff10", x, y, 1, 1);
  }
}

function panels(context: Context, colour: string, light: string): void {
  masonry(context, colour, 32, 64, 0);
  for (const x of [6, 38]) {
    box(context, "#00000066", x, 12, 19, 5);
    box(context, light, x + 1, 13, 17, 3);
    for (let y = 36; y < 54; y += 4) box(context, "#00000055", x, y, 19, 2);
  }
}

function exitSwitch(context: Context, pressed: boolean): void {
  masonry(context, "#59657a", 64, 64, 0);
  box(context, "#0c2a1a", 8, 6, 48, 17, 2);
  context.fillStyle = "#5dffa0";
  context.font = "bold 15px sans-serif";
  context.textAlign = "center";
  context.fillText("EXIT", 32, 20);
  box(context, "#1b2130", 22, 28, 20, 28, 2);
  box(context, "#0a0d14", 30, 32, 4, 20);
  box(context, pressed ? "#5dffa0" : "#ff4b4b", 25, pressed ? 46 : 32, 14, 6, 2);
}

const SURFACES: Record<string, (context: Context) => void> = {
  1: (context) => masonry(context, "#8d93a3", 32, 16, 16),
  2: (context) => masonry(context, "#b5603f", 16, 8, 8),
  3: (context) => panels(context, "#3f8a86", "#a5fff0"),
  4: (context) => masonry(context, "#c0a06a", 32, 32, 0),
  5: (context) => panels(context, "#5f6ca8", "#ffd98a"),
  D(context) {
    masonry(context, "#8793a6", 64, 64, 0);
    box(context, "#5d687b", 8, 7, 48, 30, 3);
    box(context, "#9be8ff", 22, 13, 20, 8, 2);
    box(context, "#ffc53d", 0, 44, SIDE, 12);
    for (let x = -8; x < SIDE; x += 16) shape(context, "#1b2130", [x, 56], [x + 8, 56], [x + 16, 44], [x + 8, 44]);
  },
  X: (context) => exitSwitch(context, false),
  pressed: (context) => exitSwitch(context, true),
  floor: (context) => masonry(context, "#5c5a60", 32, 32, 0),
  ceiling: (context) => masonry(context, "#2f3547", 64, 64, 0),
  lamp(context) {
    SURFACES.ceiling(context);
    box(context, "#6c7388", 19, 19, 26, 26, 3);
    box(context, "#fff6d8", 22, 22, 20, 20, 2);
  },
};

/** By a cell's code, or as `pressed`, `floor`, `ceiling` or `lamp`. */
export const surface = (name: string): Bitmap => bitmap(name, SURFACES[name] ?? SURFACES[1]);

type Pose = "stand" | "stride" | "attack" | "pain" | "dead";

function flame(context: Context, x: number, y: number, radius: number): void {
  oval(context, "#e8401c", x, y, radius);
  oval(context, "#ffa52e", x, y, 0.72 * radius);
  oval(context, "#fff4c2", x, y, 0.4 * radius);
}

function legs(context: Context, colour: string, boots: string, pose: Pose): void {
  for (const side of [-1, 1]) {
    const foot = pose === "stride" && side < 0 ? 57 : 61;
    line(context, colour, 6, [32 + 4 * side, 42], [32 + 7 * side, 51], [32 + 6 * side, foot]);
    box(context, boots, 28 + 7 * side, foot - 1, 8, 4, 1);
  }
}

function imp(context: Context, pose: Pose): void {
  const skin = pose === "pain" ? "#ffb59e" : "#b8432f";
  const shade = mix(skin, "#000000", 0.35);
  legs(context, shade, "#2a1210", pose);
  for (const side of [-1, 1]) {
    const hand = pose === "attack" ? 17 : 43;
    line(context, shade, 5, [32 + 9 * side, 28], [32 + 16 * side, 33], [32 + 17 * side, hand]);
    oval(context, "#f1e3c4", 32 + 17 * side, hand, 2.5, 3.5);
    shape(context, "#f1e3c4", [32 + 3 * side, 13], [32 + 12 * side, 3], [32 + 8 * side, 17]);
  }
  shape(context, skin, [20, 25], [44, 25], [38, 46], [26, 46]);
  for (const y of [32, 36, 40]) line(context, shade, 1, [28, y], [36, y]);
  oval(context, shade, 32, 20, 9, 9);
  oval(context, skin, 32, 19, 8.5, 8);
  for (const side of [-1, 1]) shape(context, "#ffe94d", [32 + side, 19], [32 + 7 * side, 15], [32 + 5 * side, 20]);
  box(context, "#2a1210", 28, 22, 8, 3);
  for (const x of [29, 34]) box(context, "#ffffff", x, 22, 1, 2);
  if (pose === "attack") flame(context, 49, 11, 7);
}

function zombie(context: Context, pose: Pose): void {
  const [skin, cloth] = pose === "pain" ? ["#ffffff", "#cfdcb8"] : ["#a5c48c", "#5b6b45"];
  legs(context, "#3e4636", "#1a1c1a", pose);
  box(context, cloth, 22, 23, 20, 22, 4);
  box(context, "#2b2a22", 22, 41, 20, 3);
  oval(context, skin, 32, 17, 6.5, 7.5);
  box(context, "#3e4636", 24, 7, 16, 7, 3);
  for (const x of [28, 34]) box(context, "#ff3b30", x, 16, 2, 2);
  box(context, "#2a1210", 30, 21, 5, 1);
  for (const side of [-1, 1])
    line(context, mix(cloth, "#000000", 0.25), 5, [32 + 10 * side, 26], [32 + 13 * side, 35], [32 + 5 * side, 36]);
  if (pose === "attack") flame(context, 32, 31, 8);
  else line(context, "#1c2029", 4, [20, 39], [49, 29]);
  for (const x of [27, 38]) oval(context, skin, x, 36, 2.5);
}

function remains(context: Context, colour: string): void {
  oval(context, "#43161a", 32, 61, 22, 3);
  oval(context, mix(colour, "#000000", 0.3), 34, 58, 14, 4.5);
  oval(context, colour, 19, 57, 5.5, 5);
}

function aidKit(context: Context, half: number): void {
  const [top, middle] = [SIDE - 1.4 * half, SIDE - 0.7 * half];
  box(context, "#8f9bad", 32 - half / 2, top - 2, half, 4, 1);
  box(context, "#f2f5f9", 32 - half, top, 2 * half, 1.4 * half, 2);
  box(context, "#1fa463", 30, middle - 0.45 * half, 4, 0.9 * half);
  box(context, "#1fa463", 32 - 0.45 * half, middle - 2, 0.9 * half, 4);
}

const FIGURES: Record<Sprite["kind"], (context: Context, pose: Pose) => void> = {
  imp: (context, pose) => (pose === "dead" ? remains(context, "#b8432f") : imp(context, pose)),
  zombie: (context, pose) => (pose === "dead" ? remains(context, "#7d9468") : zombie(context, pose)),
  fireball: (context) => flame(context, 32, 30, 9),
  health: (context) => aidKit(context, 8),
  medikit: (context) => aidKit(context, 12),
  ammo(context) {
    for (let x = 25; x < 39; x += 4) box(context, "#ffc53d", x, 48, 3, 9, 1.5);
    box(context, "#55623a", 22, 54, 20, 10, 1);
    box(context, "#ffc53d", 27, 58, 10, 2);
  },
};

export function figure({ kind, state, anim }: Sprite): Bitmap {
  const walking = state === "chase" && Math.floor(anim / 6) % 2 === 1;
  const pose = state === "attack" || state === "pain" || state === "dead" ? state : walking ? "stride" : "stand";
  return bitmap(`${kind} ${pose}`, (context) => FIGURES[kind](context, pose));
}
