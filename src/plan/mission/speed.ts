// A vehicle's level speed, as a range. The slowest sets the time and the battery, and the fastest the limit and the turns.
import { checkSpeed } from "../checker.js";
import { type Findings, finding } from "../findings.js";
import { MIN_SPEED } from "../limits.js";
import type { Flight } from "../path.js";

/** The speed that a vehicle flies until a command sets one, in m/s. */
export interface OwnSpeed {
  /** The autopilot's default, or the limits' `cruise_mps`. */
  usual: number;
  /** What the ground station assumed. */
  planned: number;
}

export class Speed {
  fastest = 0;
  /** The last that a command set. */
  asked?: number;
  /** Set while the vehicle may be at its own speed. */
  #own?: OwnSpeed;
  #reported = false;
  #cap = Number.POSITIVE_INFINITY;

  constructor(
    readonly flight: Flight,
    readonly findings: Findings,
  ) {}

  #take(slowest: number, fastest: number, isSure: boolean): void {
    const level = Math.min(slowest, isSure ? this.#cap : this.flight.pace.level);
    this.fastest = isSure ? fastest : Math.max(fastest, this.fastest);
    if (level !== this.flight.pace.level) this.flight.setPace({ level });
  }

  /** Where it is not sure, the vehicle may as well keep the speed that it has. */
  useOwn(own: OwnSpeed, isSure = true): void {
    this.#take(Math.min(own.usual, own.planned), Math.max(own.usual, own.planned), isSure);
    this.#own = own;
  }

  /** From here on it may be as slow as this, whatever is set. */
  cap(speed: number): void {
    this.#cap = speed;
    this.#take(speed, 0, false);
  }

  /** The vehicle keeps its speed between `least` and `most`, whatever is asked. */
  set(speed: number, isSure = true, least = MIN_SPEED, most = speed): void {
    const { index, limits } = this.flight;
    const fastest = speed < MIN_SPEED ? speed : Math.max(speed, least);
    this.findings.violations.add(...checkSpeed(index, fastest, limits));
    if (speed < MIN_SPEED) return;
    this.asked = speed;
    this.#take(Math.min(fastest, Math.max(most, least)), fastest, isSure);
    if (isSure) this.#own = undefined;
  }

  /** For a leg that goes somewhere. A speed that a command set was checked at that command. */
  check(): void {
    const { index, limits } = this.flight;
    const most = limits.max_speed_mps;
    if (!this.#own || this.#reported) return;
    const { usual, planned } = this.#own;
    if (Math.max(usual, planned) <= most) return;
    const [code, speed, what] =
      usual > most
        ? (["speed", usual, "It is flown at the vehicle's own"] as const)
        : (["assumed_speed", planned, "The file assumes that it is flown at"] as const);
    const message = `${what} ${speed} m/s, over the limit of ${most} m/s. Give the vehicle's setting as energy.cruise_mps in the limits.`;
    this.findings.violations.add(finding(code, index, speed, most, message));
    this.#reported = true;
  }
}
