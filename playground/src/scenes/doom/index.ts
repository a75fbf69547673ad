import { box, burst, type Context, lerp, line, ORANGE, oval, placed, shape, TURN } from "../paint.js";
import type { Frame, Scene } from "../scene.js";
import { drawMap } from "./map.js";
import { raycast, type Screen } from "./raycast.js";
import type { Eye, View } from "./view.js";

const COLUMNS = 480;

let film: (Screen & { context: Context; image: ImageData }) | undefined;

/** The small canvas that is drawn on and then enlarged. It has an even number of rows, to mirror at the horizon. */
function filmFor(aspect: number): NonNullable<typeof film> {
  const height = 2 * Math.round(COLUMNS / aspect / 2);
  if (film?.height !== height) {
    const canvas = Object.assign(document.createElement("canvas"), { width: COLUMNS, height });
    const image = new ImageData(COLUMNS, height);
    const context = canvas.getContext("2d") as Context;
    film = { context, image, pixels: new Uint32Array(image.data.buffer), width: COLUMNS, height };
  }
  return film;
}

function drawWeapon(context: Context, firing: boolean): void {
  if (firing) burst(context, [0, -70], 22);
  oval(context, "#3a2f2a", 0, 2, 34, 24);
  shape(context, "#171b24", [-23, 12], [-10, -58], [10, -58], [23, 12]);
  shape(context, "#4b5568", [-15, 12], [-7, -60], [7, -60], [15, 12]);
  shape(context, "#7a869c", [-4, 12], [-2, -60], [2, -60], [4, 12]);
  shape(context, ORANGE, [-18, -20], [-16, -30], [16, -30], [18, -20]);
  box(context, "#171b24", -1.5, -66, 3, 7);
}

function draw({ context, width, height, view, before, blend, calm }: Frame<View>): void {
  const turned = view.player.angle - before.player.angle;
  const eye: Eye = {
    x: lerp(before.player.x, view.player.x, blend),
    y: lerp(before.player.y, view.player.y, blend),
    angle: before.player.angle + blend * (turned - TURN * Math.round(turned / TURN)),
  };
  const sprites = view.sprites.map((sprite) => {
    const earlier = before.sprites.find(({ id }) => id === sprite.id) ?? sprite;
    return { ...sprite, x: lerp(earlier.x, sprite.x, blend), y: lerp(earlier.y, sprite.y, blend) };
  });
  const screen = filmFor(width / height);
  raycast(screen, { ...view, sprites }, eye);
  screen.context.putImageData(screen.image, 0, 0);
  if (!view.dead) {
    const sway = calm ? 0 : 3 * Math.sin(2.2 * (eye.x + eye.y));
    const recoil = calm ? 0 : Math.max(0, 10 - 1.5 * view.fire_tick);
    placed(screen.context, [COLUMNS / 2 + sway, screen.height + recoil], 0.85, 0, () =>
      drawWeapon(screen.context, view.fire_tick < 3),
    );
  }
  context.imageSmoothingEnabled = false;
  context.drawImage(screen.context.canvas, 0, 0, width, height);

  const wound = view.dead ? 1 : calm ? 0 : 1 - view.hurt_tick / 10;
  if (wound > 0) box(context, `rgb(220 30 40 / ${0.3 * wound})`, 0, 0, width, height);
  for (let arm = 0; arm < 4; arm++) {
    placed(context, [width / 2, height / 2], 1, (arm * TURN) / 4, () =>
      line(context, "#ffffffcc", 1.5, [4, 0], [9, 0]),
    );
  }
  drawMap(context, width, { ...view, sprites }, eye);
}

export const doom: Scene<View> = {
  name: "doom",
  title: "Doom",
  goal: "Fight through the rooms, open the doors and press the exit switch.",
  scoreUnit: "Kills",
  fields: {
    "ea ed": "bearing and distance of an enemy",
    "al en": "aim is on it; enemies in sight",
    "hp am": "health and ammo",
    "wf wl wr": "room ahead, left and right",
    dr: "a door or the switch is in reach",
    "gb gd": "bearing and distance of the waypoint",
    "pb pd": "bearing and distance of a fireball",
    fd: "the best free dodge",
  },
  ticksPerSecond: 35,
  input: "hold",
  pad: [
    ["turn_left", "forward", "turn_right", "shoot"],
    ["strafe_left", "back", "strafe_right", "use"],
  ],
  veto: { byDefault: true, promise: "It sidesteps a fireball where it can, and never fires an empty weapon." },
  training: { states: 12_000, rounds: 2 },
  endings: { success: "Level complete", crash: "Killed", timeout: "Out of time", stall: "Stuck" },
  cause: (outcome) => (outcome === "crash" ? "The monsters took the last of the health." : undefined),
  readouts: ({ player, kills, monsters }) => [
    { label: "Health", value: String(player.health), level: player.health / 100 },
    { label: "Ammo", value: String(player.ammo) },
    { label: "Kills", value: `${kills}/${monsters}` },
  ],
  draw,
};
