import { box, type Context, clamp, ORANGE, oval, placed, ring, shape } from "../paint.js";
import { type Eye, HALF_VIEW, type Sprite, type View } from "./view.js";

const CELLS: Record<string, string> = { ".": "#ffffff38", D: "#ffc53d", X: "#5dffa0" };
const MARKS: Record<Sprite["kind"], [colour: string, radius: number]> = {
  imp: ["#ff5d5d", 0.48],
  zombie: ["#ff5d5d", 0.48],
  fireball: ["#ffb02e", 0.3],
  health: ["#8fe3ff", 0.26],
  medikit: ["#8fe3ff", 0.26],
  ammo: ["#8fe3ff", 0.26],
};

/** The whole level from above, in the top right corner of a canvas that is `width` wide. */
export function drawMap(context: Context, width: number, view: View, eye: Eye): void {
  const cell = Math.round(clamp(0.27 * width, 110, 220) / view.width);
  placed(context, [width - 12 - (view.width + 1) * cell, 12 + cell], cell, 0, () => {
    box(context, "#070b14eb", -1, -1, view.width + 2, view.height + 2, 8 / cell);
    for (const [code, colour] of Object.entries(CELLS)) {
      context.fillStyle = colour;
      context.beginPath();
      for (let index = view.cells.indexOf(code); index >= 0; index = view.cells.indexOf(code, index + 1)) {
        context.rect(index % view.width, Math.floor(index / view.width), 1, 1);
      }
      context.fill();
    }
    for (const { kind, x, y, state } of view.sprites) {
      const [colour, radius] = MARKS[kind];
      oval(context, state === "dead" ? "#00000088" : colour, x, y, radius);
    }
    if (view.waypoint) ring(context, "#ffffffcc", 0.18, view.waypoint.x, view.waypoint.y, 0.42);
    placed(context, [eye.x, eye.y], 1, eye.angle, () => {
      shape(context, `${ORANGE}44`, [0, 0], [2.6, -2.6 * HALF_VIEW], [2.6, 2.6 * HALF_VIEW]);
      shape(context, "#ffffff", [0.9, 0], [-0.6, -0.65], [-0.25, 0], [-0.6, 0.65]);
    });
  });
}
