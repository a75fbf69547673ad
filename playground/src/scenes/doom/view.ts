export interface Sprite {
  id: number;
  kind: "imp" | "zombie" | "fireball" | "health" | "medikit" | "ammo";
  x: number;
  y: number;
  state: string;
  anim: number;
}

/** Cells. x is east and y south, and turning right raises the angle, which is in radians. */
export interface View {
  width: number;
  height: number;
  /** Row by row: `.` is floor, `1` to `5` a wall, `D` a door and `X` the exit switch. */
  cells: string;
  doors: { x: number; y: number; open: number }[];
  exit: { x: number; y: number; pressed: boolean };
  player: { x: number; y: number; angle: number; health: number; ammo: number };
  sprites: Sprite[];
  waypoint: { x: number; y: number } | null;
  tick: number;
  kills: number;
  monsters: number;
  /** Ticks since the last shot, and since the last wound. */
  fire_tick: number;
  hurt_tick: number;
  dead: boolean;
}

export type Eye = Pick<View["player"], "x" | "y" | "angle">;

/** Half of the view's width, at a distance of 1. */
export const HALF_VIEW = 0.95;
