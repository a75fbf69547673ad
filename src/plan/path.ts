// The one kind of path that plans and missions both expand into.
import type { Disc } from "./geometry/hull.js";
import { distance, HOME, type Point } from "./geometry/plane.js";
import type { FullLimits } from "./limits.js";

export interface Position extends Point {
  /** Metres above home, or NaN where that is not known. */
  up: number;
}

/** Metres a second. */
export interface Pace {
  level: number;
  climb: number;
  descent: number;
}

/** An approach is the level flight to a landing. A "speed" leg goes nowhere, but changes the cost of the way home. */
export type LegKind = "takeoff" | "fly" | "approach" | "return" | "land" | "hold" | "circle" | "speed";

export interface Leg {
  /** Of its action or item. */
  index: number;
  kind: LegKind;
  from: Position;
  to: Position;
  /** Of a circle around `to`. Vehicles join a circle in different ways, so all of its disc counts as flown. */
  radius: number;
  /** The leg may start anywhere this near to `from`, as it does after a circle. */
  spread: number;
  /** Over the ground. */
  metres: number;
  seconds: number;
  pace: Pace;
  /** Where a return would go after this leg. */
  home: Point;
  /** Another way that the vehicle may take. It must be clear too, but costs no energy. */
  alternative: boolean;
  /** What a message calls it, if not by its kind. */
  name?: string;
}

/** The room for a part of the path that the vehicle shapes itself: the convex hull of some discs. */
export interface Bound {
  index: number;
  /** The index of the leg that it lies along. */
  leg: number;
  cause: "corner" | "turn" | "curve" | "circle" | "take-off" | "transition" | "landing";
  /** The first two are at the ends of that leg. */
  discs: Disc[];
  /** Any that it may reach beyond those of the ends. */
  heights: readonly number[];
}

export interface FlightState {
  at: Position;
  airborne: boolean;
  pace: Pace;
  home: Point;
}

export function startState({ energy }: FullLimits, at: Position = { ...HOME, up: 0 }, airborne = false): FlightState {
  const pace = { level: energy.cruise_mps, climb: energy.climb_mps, descent: energy.descent_mps };
  return { at, airborne, pace, home: HOME };
}

export const atHeight = ({ east, north }: Point, up: number): Position => ({ east, north, up });

/** An unknown height counts as no change. */
export const riseOf = ({ from, to }: Pick<Leg, "from" | "to">): number => to.up - from.up || 0;

export const verticalSeconds = (rise: number, pace: Pace): number =>
  rise > 0 ? rise / pace.climb : -rise / pace.descent;

export const returnHeight = (up: number, limits: FullLimits): number =>
  Math.max(up, limits.min_alt_m, limits.return_alt_m ?? 0);

/** Turns orders into legs. */
export class Flight implements FlightState {
  at: Position;
  airborne: boolean;
  pace: Pace;
  home: Point;
  /** The action or item that the next legs belong to. */
  index = 0;
  /** For the next leg that goes somewhere. */
  spread = 0;
  readonly legs: Leg[] = [];

  constructor(
    readonly limits: FullLimits,
    state: FlightState,
  ) {
    this.at = state.at;
    this.airborne = state.airborne;
    this.pace = state.pace;
    this.home = state.home;
  }

  #add(kind: LegKind, to: Position, alternative: boolean): Leg {
    const { index, pace, home, at: from } = this;
    const metres = distance(from, to);
    const seconds = Math.max(metres / pace.level, verticalSeconds(riseOf({ from, to }), pace));
    const spread = metres > 0 ? this.spread : 0;
    const leg = { index, kind, from, to, radius: 0, spread, metres, seconds, pace, home, alternative };
    this.legs.push(leg);
    return leg;
  }

  /** In a straight line. */
  go(kind: LegKind, to: Position): Leg {
    const leg = this.#add(kind, to, false);
    if (leg.metres > 0) this.spread = 0;
    this.at = to;
    return leg;
  }

  mayGo(kind: LegKind, to: Position): Leg {
    return this.#add(kind, to, true);
  }

  takeOff(up: number): void {
    this.go("takeoff", atHeight(this.at, up));
    this.airborne = true;
  }

  hold(seconds: number): void {
    this.go("hold", this.at).seconds = seconds;
  }

  /** Out from here, around, and back. After another circle, "here" is anywhere on that one. */
  circle(radius: number, turns: number): Leg {
    const metres = radius * (2 + 2 * Math.PI * turns);
    const leg = this.go("circle", this.at);
    return Object.assign(leg, { radius: radius + this.spread, metres, seconds: metres / this.pace.level });
  }

  setPace(change: Partial<Pace>): void {
    this.pace = { ...this.pace, ...change };
    if (this.airborne) this.go("speed", this.at);
  }

  /** The ground is taken to be level with home, unless the vehicle is already lower. */
  land(): void {
    if (this.airborne) this.go("land", atHeight(this.at, Math.min(this.at.up || 0, 0)));
    this.airborne = false;
  }

  returnHome(): void {
    const up = returnHeight(this.at.up, this.limits);
    if (up > this.at.up) this.go("return", atHeight(this.at, up));
    this.go("return", atHeight(this.home, this.at.up));
    this.land();
  }
}
