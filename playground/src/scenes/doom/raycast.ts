// The first-person picture: one ray for each column of a small bitmap.
import { type Bitmap, figure, SIDE, surface } from "./art.js";
import { type Eye, HALF_VIEW, type View } from "./view.js";

export interface Screen {
  pixels: Bitmap;
  width: number;
  height: number;
}

/** Of 256, at a distance in cells. */
const lightAt = (distance: number): number => Math.min(256, 300 / (1 + 0.11 * distance + 0.008 * distance ** 2)) | 0;

/** Red and blue are scaled in one product, and green in another. */
const dim = (pixel: number, light: number): number =>
  0xff000000 | ((((pixel & 0xff00ff) * light) >>> 8) & 0xff00ff) | ((((pixel & 0xff00) * light) >>> 8) & 0xff00);

interface Hit {
  /** Along the line of sight, so that a flat wall stays flat. */
  distance: number;
  code: string;
  /** Across the cell's face, from 0 to 1. */
  across: number;
  facesEastWest: boolean;
}

function castRay({ cells, width, height, doors }: View, eye: Eye, dx: number, dy: number): Hit {
  let [column, row] = [Math.floor(eye.x), Math.floor(eye.y)];
  const [strideX, strideY] = [Math.abs(1 / dx), Math.abs(1 / dy)];
  let nextX = (dx < 0 ? eye.x - column : column + 1 - eye.x) * strideX;
  let nextY = (dy < 0 ? eye.y - row : row + 1 - eye.y) * strideY;
  for (;;) {
    const facesEastWest = nextX < nextY;
    const distance = facesEastWest ? nextX : nextY;
    if (facesEastWest) {
      nextX += strideX;
      column += Math.sign(dx);
    } else {
      nextY += strideY;
      row += Math.sign(dy);
    }
    const code = column >= 0 && column < width && row >= 0 && row < height ? cells[row * width + column] : "1";
    if (code === ".") continue;
    const along = (facesEastWest ? eye.y + distance * dy : eye.x + distance * dx) % 1;
    let across = (facesEastWest ? dx < 0 : dy > 0) ? 1 - along : along;
    if (code === "D") {
      // A door parts in the middle, and its halves slide into the walls.
      const half = (doors.find(({ x, y }) => x === column && y === row)?.open ?? 0) / 2;
      if (Math.abs(across - 0.5) < half) continue;
      across += across < 0.5 ? half : -half;
    }
    return { distance, code, across, facesEastWest };
  }
}

function drawFloorAndCeiling({ pixels, width, height }: Screen, eye: Eye, focal: number): void {
  const [floor, ceiling, lamp] = ["floor", "ceiling", "lamp"].map(surface);
  const [cos, sin] = [Math.cos(eye.angle), Math.sin(eye.angle)];
  for (let row = height / 2; row < height; row++) {
    const distance = (0.5 * focal) / (row + 0.5 - height / 2);
    const light = lightAt(distance);
    const [stepX, stepY] = [(-sin * distance) / focal, (cos * distance) / focal];
    let x = eye.x + cos * distance - (stepX * width) / 2;
    let y = eye.y + sin * distance - (stepY * width) / 2;
    for (let column = 0; column < width; column++, x += stepX, y += stepY) {
      const texel = ((y * SIDE) & (SIDE - 1)) * SIDE + ((x * SIDE) & (SIDE - 1));
      pixels[row * width + column] = dim(floor[texel], light);
      pixels[(height - 1 - row) * width + column] = dim((x & y & 1 ? lamp : ceiling)[texel], light);
    }
  }
}

/** One column of a bitmap, stretched to `size` pixels around the horizon. */
function drawStrip(screen: Screen, column: number, bitmap: Bitmap, across: number, size: number, light: number): void {
  const { pixels, width, height } = screen;
  const top = (height - size) / 2;
  const u = Math.min(SIDE - 1, Math.floor(across * SIDE));
  for (let row = Math.max(0, Math.ceil(top)), end = Math.min(height, top + size); row < end; row++) {
    const pixel = bitmap[((((row - top) * SIDE) / size) | 0) * SIDE + u];
    if (pixel >>> 31) pixels[row * width + column] = dim(pixel, light);
  }
}

export function raycast(screen: Screen, view: View, eye: Eye): void {
  const { width } = screen;
  const focal = width / 2 / HALF_VIEW;
  const [cos, sin] = [Math.cos(eye.angle), Math.sin(eye.angle)];
  drawFloorAndCeiling(screen, eye, focal);

  const depths = new Float32Array(width);
  for (let column = 0; column < width; column++) {
    const aside = (column + 0.5 - width / 2) / focal;
    const { distance, code, across, facesEastWest } = castRay(view, eye, cos - sin * aside, sin + cos * aside);
    const texture = surface(code === "X" && view.exit.pressed ? "pressed" : code);
    depths[column] = distance;
    drawStrip(screen, column, texture, across, focal / distance, (lightAt(distance) * (facesEastWest ? 1 : 0.78)) | 0);
  }

  const sprites = view.sprites.map((sprite) => {
    const [dx, dy] = [sprite.x - eye.x, sprite.y - eye.y];
    return { sprite, distance: dx * cos + dy * sin, aside: dy * cos - dx * sin };
  });
  for (const { sprite, distance, aside } of sprites.sort((first, second) => second.distance - first.distance)) {
    if (distance < 0.2) break;
    const size = focal / distance;
    const left = width / 2 + (aside - 0.5) * size;
    const light = sprite.kind === "fireball" ? 256 : lightAt(0.5 * distance);
    const bitmap = figure(sprite);
    for (let column = Math.max(0, Math.ceil(left)); column < Math.min(width, left + size); column++) {
      if (distance < depths[column]) drawStrip(screen, column, bitmap, (column - left) / size, size, light);
    }
  }
}
