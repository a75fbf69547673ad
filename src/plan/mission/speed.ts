// A vehicle's level speed, as a range. The slowest sets the time and the battery, and the fastest the limit and the turns.
import { checkSpeed } from "../checker.js";
import { type Findings, finding, rounded } from "../findings.js";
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
  /** The fastest but for what the ground station assumed, which is a speed over the ground. */
  #indicated = 0;
  #reported = false;
  #cap = Number.POSITIVE_INFINITY;

  constructor(
    readonly flight: Flight,
    readonly findings: Findings,
  ) {}

  #take(slowest: number, fastest: number, isSure: boolean, indicated = fastest): void {
    this.#indicated = isSure ? indicated : Math.max(indicated, this.#indicated);
    const level = Math.min(slowest, isSure ? this.#cap : this.flight.pace.level);
    this.fastest = isSure ? fastest : Math.max(fastest, this.fastest);
    if (level !== this.flight.pace.level) this.flight.setPace({ level });
  }

  /** Where it is not sure, the vehicle may as well keep the speed that it has. */
  useOwn(own: OwnSpeed, isSure = true): void {
    this.#take(Math.min(own.usual, own.planned), Math.max(own.usual, own.planned), isSure, own.usual);
    this.#own = own;
  }

  /** From here on it may be as slow as this, whatever is set. */
  cap(speed: number): void {
    this.#cap = speed;
    this.#take(speed, 0, false);
  }

  /** The vehicle keeps its speed between `min` and `max`, whatever is asked. */
  set(speed: number, isSure = true, min = MIN_SPEED, max = speed): void {
    const { index, limits } = this.flight;
    const fastest = speed < MIN_SPEED ? speed : Math.max(speed, min);
    this.findings.violations.add(...checkSpeed(index, fastest, limits));
    if (speed < MIN_SPEED) return;
    this.asked = speed;
    this.#take(Math.min(fastest, Math.max(max, min)), fastest, isSure);
    if (isSure) this.#own = undefined;
  }

  /** For a leg that goes somewhere, at `airRatio` times its airspeed. A speed that a command set was checked at that command. */
  check(airRatio: number): void {
    const { index, limits } = this.flight;
    const max = limits.max_speed_mps;
    const report = (code: "speed" | "assumed_speed", speed: number, what: string, advice: string): void => {
      if (speed <= max || this.#reported) return;
      const message = `${what} ${rounded(speed, max)} m/s, over the limit of ${max} m/s. ${advice}`;
      this.findings.violations.add(finding(code, index, speed, max, message));
      this.#reported = true;
    };
    const setting = "Give the vehicle's setting as energy.cruise_mps in the limits.";
    const lost = this.asked === undefined ? "" : "The speed that was set may not hold here. ";
    report("speed", this.#own?.usual ?? 0, "It is flown at the vehicle's own", `${lost}${setting}`);
    const thinAir = "In the thin air here, its airspeed takes it over the ground at";
    if (this.#indicated <= max) report("speed", this.#indicated * airRatio, thinAir, "Set a lower airspeed.");
    report("assumed_speed", this.#own?.planned ?? 0, "The file assumes that it is flown at", setting);
  }
}
