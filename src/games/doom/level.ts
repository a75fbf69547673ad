import type { Point } from "./angles.js";

export type MonsterKind = "imp" | "zombie";
export type ItemKind = "health" | "medikit" | "ammo";
export type ThingKind = MonsterKind | ItemKind;

export interface Level {
  name: string;
  width: number;
  /** As a grid has them. */
  cells: string;
  start: Point & { heading: number };
  things: (Point & { kind: ThingKind })[];
}

/** Both ends are included. */
export type Span = readonly [low: number, high: number];

export const SKILLS = {
  easy: {
    ammo: 25,
    fireball: [5, 12],
    claw: [4, 10],
    rifle: [3, 8],
    imp: [50, 80],
    zombie: [55, 85],
    monsters: [3, 5],
  },
  normal: {
    ammo: 20,
    fireball: [8, 20],
    claw: [6, 16],
    rifle: [5, 12],
    imp: [35, 60],
    zombie: [40, 65],
    monsters: [5, 8],
  },
} as const;

/** A skill sets the first ammo, each attack's damage, each monster's ticks between attacks, and how many there are. */
export type Skill = keyof typeof SKILLS;
