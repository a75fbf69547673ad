// The backdrop of the two games that fly under an open sky.
import { box, type Context, noise, oval, type Point, shape } from "./paint.js";

export const HAZE = { day: "#f4f1e6", night: "#33406b" };

/** Fills the sky down to `horizon`. `drift` moves the clouds, in pixels. */
export function sky(context: Context, width: number, horizon: number, dark: boolean, drift: number): void {
  const wash = context.createLinearGradient(0, 0, 0, horizon);
  wash.addColorStop(0, dark ? "#0a1024" : "#8fcbf2");
  wash.addColorStop(0.6, dark ? "#18234a" : "#c9e6f6");
  wash.addColorStop(1, dark ? HAZE.night : HAZE.day);
  context.fillStyle = wash;
  context.fillRect(0, 0, width, horizon + 1);

  const unit = Math.max(horizon, 0.6 * width) / 512;
  if (dark) {
    for (let star = 0; star < 70; star++) {
      const size = (0.5 + noise(star + 900)) * unit;
      oval(context, star % 3 ? "#ffffff55" : "#ffffffcc", noise(star) * width, noise(star + 400) * horizon * 0.8, size);
    }
  }
  const [sunX, sunY] = [0.8 * width, 0.24 * horizon];
  oval(context, dark ? "#dfe6ff0d" : "#ffffff33", sunX, sunY, 54 * unit);
  oval(context, dark ? "#dfe6ff14" : "#ffffff55", sunX, sunY, 39 * unit);
  oval(context, dark ? "#e9edfb" : "#fff8dc", sunX, sunY, 26 * unit);

  const spacing = 240 * unit;
  const first = Math.floor(drift / spacing) - 1;
  for (let cloud = first; cloud * spacing - drift < width; cloud++) {
    const size = (0.7 + 0.6 * noise(cloud + 50)) * unit;
    const [x, y] = [(cloud + 0.4 * noise(cloud)) * spacing - drift, (0.12 + 0.42 * noise(cloud + 20)) * horizon];
    const fill = dark ? "#222e58" : "#f4fafe";
    box(context, fill, x, y, 104 * size, 22 * size, 11 * size);
    oval(context, fill, x + 38 * size, y + 1 * size, 20 * size);
    oval(context, fill, x + 66 * size, y + 4 * size, 14 * size);
  }
}

/** A range of peaks standing on `foot`, moved left by `drift`. */
export function ridge(
  context: Context,
  fill: string,
  { width, foot, rise, spacing, drift }: Record<"width" | "foot" | "rise" | "spacing" | "drift", number>,
): void {
  const points: Point[] = [[0, foot + 1]];
  for (let peak = Math.floor(drift / spacing) - 1; (peak - 1) * spacing - drift < width; peak++) {
    const tall = peak % 2 ? 0.65 + 0.35 * noise(peak + 7) : 0.25 + 0.3 * noise(peak + 7);
    points.push([(peak + 0.5 * noise(peak)) * spacing - drift, foot - rise * tall]);
  }
  shape(context, fill, ...points, [width, foot + 1]);
}
