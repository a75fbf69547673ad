// Small drawing tools that the scenes share.

export type Context = CanvasRenderingContext2D;
export type Point = readonly [x: number, y: number];

export const TURN = 2 * Math.PI;
export const ORANGE = "#f2591d";
export const ALARM = "#e5303f";

export const lerp = (from: number, to: number, share: number): number => from + (to - from) * share;
export const clamp = (value: number, min: number, max: number): number => Math.min(max, Math.max(min, value));

/** A fixed number in [0, 1) for each whole number, so that scenery needs no memory. */
export function noise(seed: number): number {
  const mixed = Math.imul(seed ^ 0x9e3779b9, 0x85ebca6b);
  const again = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return ((again ^ (again >>> 16)) >>> 0) / 2 ** 32;
}

/** Between two colours written as #rrggbb. */
export function mix(from: string, to: string, share: number): string {
  const channel = (at: number): string => {
    const [first, second] = [from, to].map((colour) => Number.parseInt(colour.slice(at, at + 2), 16));
    return Math.round(lerp(first, second, clamp(share, 0, 1)))
      .toString(16)
      .padStart(2, "0");
  };
  return `#${channel(1)}${channel(3)}${channel(5)}`;
}

export function box(context: Context, fill: string, x: number, y: number, w: number, h: number, radius = 0): void {
  context.fillStyle = fill;
  context.beginPath();
  context.roundRect(x, y, w, h, radius);
  context.fill();
}

export function oval(context: Context, fill: string, x: number, y: number, rx: number, ry = rx): void {
  context.fillStyle = fill;
  context.beginPath();
  context.ellipse(x, y, rx, ry, 0, 0, TURN);
  context.fill();
}

export function ring(context: Context, stroke: string, thickness: number, x: number, y: number, radius: number): void {
  context.strokeStyle = stroke;
  context.lineWidth = thickness;
  context.beginPath();
  context.arc(x, y, radius, 0, TURN);
  context.stroke();
}

function trace(context: Context, points: readonly Point[]): void {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
}

export function shape(context: Context, fill: string, ...points: Point[]): void {
  context.fillStyle = fill;
  trace(context, points);
  context.fill();
}

export function line(context: Context, stroke: string, thickness: number, ...points: Point[]): void {
  context.strokeStyle = stroke;
  context.lineWidth = thickness;
  context.lineCap = context.lineJoin = "round";
  trace(context, points);
  context.stroke();
}

/** Draws around a new origin, and puts the context back afterwards. */
export function placed(context: Context, [x, y]: Point, scale: number, angle: number, draw: () => void): void {
  context.save();
  context.translate(x, y);
  context.rotate(angle);
  context.scale(scale, scale);
  draw();
  context.restore();
}

export function burst(context: Context, [x, y]: Point, radius: number): void {
  const star = (size: number): Point[] =>
    Array.from({ length: 18 }, (_, corner) => {
      const reach = size * (corner % 2 ? 0.5 : 0.8 + 0.3 * noise(corner));
      return [x + reach * Math.cos((corner * TURN) / 18), y + reach * Math.sin((corner * TURN) / 18)];
    });
  shape(context, ALARM, ...star(radius));
  shape(context, "#ffc53d", ...star(0.68 * radius));
}

/** The drone from the side or from behind, 40 units wide, around the origin. `spin` turns the rotors. */
export function drone(context: Context, dark: boolean, spin: number): void {
  const frame = dark ? "#e8edf6" : "#1b2536";
  for (const side of [-1, 1]) {
    line(context, frame, 2.2, [side * 6, -1], [side * 12.5, -3], [side * 12.5, -8]);
    line(context, frame, 1.6, [side * 4, 4], [side * 6.5, 9.5], [side * 9, 9.5]);
    oval(context, `${frame}33`, side * 12.5, -8.6, 8.5, 1.9);
    oval(context, frame, side * 12.5, -8.6, 3 + 5 * Math.abs(Math.sin(spin + side)), 0.9);
  }
  box(context, ORANGE, -9, -5, 18, 11, 5.5);
  box(context, "#ffffff55", -6, -3.6, 9, 2, 1);
}
