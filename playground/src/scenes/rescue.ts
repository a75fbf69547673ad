import {
  ALARM,
  box,
  burst,
  type Context,
  lerp,
  line,
  noise,
  ORANGE,
  oval,
  type Point,
  placed,
  ring,
  shape,
  TURN,
} from "./paint.js";
import type { Frame, Scene } from "./scene.js";

type Cell = [row: number, column: number];

interface View {
  n: number;
  /** 0 is open ground, 1 a rock, and 2 to 5 a wind toward north, south, east and west. */
  cells: number[];
  drone: Cell;
  base: Cell;
  hikers: [row: number, column: number, rescued: boolean][];
  battery: number;
  battery_max: number;
  sensor_ok: boolean;
  rescued: number;
  steps: number;
  crashed: boolean;
}

const ROCK = 1;
const WIND_ANGLES: Record<number, number> = { 2: -TURN / 4, 3: TURN / 4, 4: 0, 5: TURN / 2 };

const DAY = {
  forest: "#7fae86",
  trees: ["#4f8b6b", "#5f9a74", "#3f7a61"],
  grass: ["#dcebc4", "#d4e5ba"],
  wind: "#c2e2ef",
  gust: "#3d8fc0",
  rock: ["#9aa3ad", "#727d8b", "#c3cad1"],
  ink: "#1b2536",
  pad: "#ffffff",
};
const NIGHT: typeof DAY = {
  forest: "#0c1a22",
  trees: ["#15333a", "#193d41", "#112a32"],
  grass: ["#203d3f", "#1d383b"],
  wind: "#214a68",
  gust: "#7cc4f0",
  rock: ["#68778c", "#475468", "#8d9bb0"],
  ink: "#e8edf6",
  pad: "#0f1c28",
};

const centre = ([row, column]: readonly [number, number, ...unknown[]]): Point => [column + 0.5, row + 0.5];

/** Pines all around the map, out to `reach` cells on each side. */
function drawForest(context: Context, colours: typeof DAY, side: number, [reachX, reachY]: Point): void {
  for (let row = -Math.ceil(reachY) - 1; row < side + reachY + 1; row++) {
    for (let column = -Math.ceil(reachX) - 1; column < side + reachX + 1; column++) {
      const key = 97 * row + column;
      if ((row >= 0 && row < side && column >= 0 && column < side) || noise(key) < 0.2) continue;
      const position: Point = [column + 0.2 + 0.6 * noise(key + 5000), row + 0.3 + 0.6 * noise(key + 9000)];
      placed(context, position, 0.75 + 0.5 * noise(key + 300), 0, () => {
        const fill = colours.trees[Math.floor(3 * noise(key + 700))];
        shape(context, fill, [0, -0.62], [0.27, -0.08], [-0.27, -0.08]);
        shape(context, fill, [0, -0.35], [0.38, 0.3], [-0.38, 0.3]);
      });
    }
  }
}

function drawCell(context: Context, colours: typeof DAY, code: number, key: number, phase: number): void {
  if (code === ROCK) {
    const [face, shade, lit] = colours.rock;
    const peak: Point = [0.2 * noise(key) - 0.14, -0.36];
    oval(context, "#00000022", 0.03, 0.31, 0.44, 0.11);
    shape(context, face, [-0.41, 0.32], [-0.33, -0.08], peak, [0.3, -0.16], [0.42, 0.32]);
    shape(context, shade, peak, [0.3, -0.16], [0.42, 0.32], [0.05, 0.32], [0.1, -0.02]);
    shape(context, lit, [-0.33, -0.08], peak, [0.1, -0.02]);
  } else if (code in WIND_ANGLES) {
    box(context, colours.wind, -0.47, -0.47, 0.94, 0.94, 0.14);
    context.rotate(WIND_ANGLES[code]);
    for (const lead of [0.25, 0.75]) {
      const along = (phase + lead) % 1;
      const x = 0.6 * along - 0.3;
      context.globalAlpha = Math.sin(Math.PI * along);
      line(context, colours.gust, 0.065, [x - 0.07, -0.16], [x + 0.07, 0], [x - 0.07, 0.16]);
    }
  }
}

function drawHiker(context: Context, colours: typeof DAY, rescued: boolean, seen: boolean, phase: number): void {
  if (rescued) {
    oval(context, "#2f9e6b", 0, 0, 0.24);
    line(context, "#ffffff", 0.065, [-0.11, 0.01], [-0.03, 0.09], [0.12, -0.08]);
    return;
  }
  if (seen) {
    context.globalAlpha = 0.7 * (1 - phase);
    ring(context, "#e9a400", 0.05, 0, 0, 0.42 + 0.3 * phase);
  }
  context.globalAlpha = seen ? 1 : 0.4;
  oval(context, "#ffc53d", 0, 0, 0.4);
  ring(context, colours.pad, 0.05, 0, 0, 0.4);
  oval(context, DAY.ink, 0, -0.17, 0.08);
  line(context, DAY.ink, 0.07, [-0.19, -0.17], [-0.08, -0.02], [0.08, -0.02], [0.19, -0.17]);
  line(context, DAY.ink, 0.08, [-0.09, 0.26], [-0.02, 0], [0.02, 0], [0.09, 0.26]);
}

function drawDrone(context: Context, colours: typeof DAY, spin: number): void {
  for (let arm = 0; arm < 4; arm++) {
    context.rotate(TURN / 4);
    line(context, colours.ink, 0.08, [0, 0], [0.27, 0.27]);
    oval(context, `${colours.pad}bb`, 0.27, 0.27, 0.18);
    ring(context, colours.ink, 0.035, 0.27, 0.27, 0.18);
    const [dx, dy] = [0.12 * Math.cos(spin + arm), 0.12 * Math.sin(spin + arm)];
    line(context, colours.ink, 0.045, [0.27 - dx, 0.27 - dy], [0.27 + dx, 0.27 + dy]);
  }
  box(context, ORANGE, -0.19, -0.19, 0.38, 0.38, 0.14);
  oval(context, "#ffffff", 0, 0, 0.06);
}

function draw({ context, width, height, view, before, blend, past, dark, calm }: Frame<View>): void {
  const colours = dark ? NIGHT : DAY;
  const { n } = view;
  const cell = Math.min(width, height) / (n + 0.8);
  const margin: Point = [(width / cell - n) / 2, (height / cell - n) / 2];
  const time = calm ? 0 : lerp(before.steps, view.steps, blend);
  box(context, colours.forest, 0, 0, width, height);
  context.scale(cell, cell);
  context.translate(...margin);
  drawForest(context, colours, n, margin);
  box(context, colours.grass[0], -0.1, -0.1, n + 0.2, n + 0.2, 0.3);
  view.cells.forEach((code, position) => {
    const [row, column] = [Math.floor(position / n), position % n];
    if ((row + column) % 2) box(context, colours.grass[1], column, row, 1, 1, 0.1);
    if (code) placed(context, centre([row, column]), 1, 0, () => drawCell(context, colours, code, position, time / 6));
  });

  const [from, to] = [centre(before.drone), centre(view.drone)];
  const here: Point = [lerp(from[0], to[0], blend), lerp(from[1], to[1], blend)];
  context.setLineDash([0.001, 0.25]);
  line(context, ORANGE, 0.1, ...past.slice(0, -1).map(({ drone }) => centre(drone)), here);
  context.setLineDash([]);
  placed(context, centre(view.base), 1, 0, () => {
    oval(context, colours.pad, 0, 0, 0.46);
    ring(context, colours.ink, 0.05, 0, 0, 0.38);
    line(context, colours.ink, 0.07, [-0.12, -0.17], [-0.12, 0.17], [-0.12, 0], [0.12, 0], [0.12, -0.17], [0.12, 0.17]);
  });
  // A hiker is still waiting until the drone has arrived.
  for (const hiker of (blend < 1 ? before : view).hikers) {
    placed(context, centre(hiker), 1, 0, () => drawHiker(context, colours, hiker[2], view.sensor_ok, (time / 8) % 1));
  }
  if (view.crashed) burst(context, here, 0.95);
  else oval(context, "#00000026", here[0] + 0.08, here[1] + 0.2, 0.42, 0.34);
  placed(context, here, 1.1, 0, () => drawDrone(context, view.crashed ? DAY : colours, 4 * time));
  if (view.sensor_ok) return;
  placed(context, [here[0] + 0.45, here[1] - 0.45], cell ** -1, 0, () => {
    oval(context, ALARM, 0, 0, 0.24 * cell);
    context.fillStyle = "#ffffff";
    context.font = `700 ${0.36 * cell}px Geist, sans-serif`;
    context.textAlign = "center";
    context.fillText("?", 0, 0.13 * cell);
  });
}

export const rescue: Scene<View> = {
  name: "rescue",
  title: "Rescue",
  goal: "Fetch three hikers and get home, on a small battery, against the wind.",
  scoreUnit: "Hikers",
  fields: {
    "nh sh eh wh": "battery to fetch a hiker and get home, by direction; x is blocked",
    "nb sb eb wb": "battery to get home, by direction",
    bat: "battery left",
    wind: "wind on this cell",
    hk: "hikers left",
    sen: "whether the hiker sensor works",
  },
  ticksPerSecond: 5,
  input: "turn",
  pad: [
    ["hover", "north", "return_home"],
    ["west", "south", "east"],
  ],
  veto: { byDefault: true, promise: "With it on from the start, the battery always covers the way home." },
  training: { states: 16_000, rounds: 2 },
  endings: { success: "Everyone is home", crash: "Crashed", timeout: "Out of time" },
  cause(outcome, view, before) {
    if (outcome !== "crash") return undefined;
    // A move that is blocked changes nothing.
    const isBlocked = view.battery === before.battery && String(view.drone) === String(before.drone);
    return isBlocked ? "The drone flew into a rock or the map's edge." : "The battery ran out.";
  },
  isAtTop: ({ drone: [row], n }) => row < n / 3,
  readouts: (view) => [
    { label: "Hikers", value: `${view.rescued}/${view.hikers.length}` },
    { label: "Battery", value: String(view.battery), level: view.battery / view.battery_max },
    { label: "Sensor", value: view.sensor_ok ? "ok" : "out" },
  ],
  draw,
};
