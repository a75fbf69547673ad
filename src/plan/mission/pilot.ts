// The manoeuvres that commands are made of, as legs and the room beside them. `vehicles/` says which a command means.

import { clamp } from "../../base/statistics.js";
import { finding, metres, type Value, type ViolationCode, type WarningCode } from "../findings.js";
import { between, distance, type Point } from "../geometry/plane.js";
import { DEFAULT_CRUISE, MIN_SPEED } from "../limits.js";
import { atHeight, type Bound, type Flight, type Leg, type Position, returnHeight, riseOf } from "../path.js";
import { isEarthbound, isWinged } from "./mavlink.js";
import type { Command } from "./mission.js";
import { Room } from "./room.js";
import type { Site } from "./site.js";
import { type OwnSpeed, Speed } from "./speed.js";

/** Nearer than this, two positions are one. MAVLink rounds them to about a centimetre. */
export const SAME_POSITION = 0.02;

/** A turn at 30° of bank, in m/s². Both autopilots allow 45° or more. */
const TURN_ACCELERATION = 9.81 * Math.tan(Math.PI / 6);
/** A wing steers for a point about this many seconds ahead, so it turns no tighter than that distance. */
const LOOK_AHEAD_S = 4;
const TAKEOFF_RUN_S = 5;
/** Half of the sink rate that both autopilots allow, in m/s. */
const WING_SINK = 2.5;

/** How many times its airspeed a wing covers at this height above sea level, in the standard atmosphere. */
const trueAirspeedRatio = (height: number): number => (1 - 2.25577e-5 * clamp(height, 0, 40_000)) ** -2.128;

/** An autopilot's default parameters. */
export interface Airframe {
  /** In m/s, for each way of flying that it has. */
  hoverSpeed?: number;
  wingSpeed?: number;
  /** Of a circle that gives no radius. */
  loiterRadius?: number;
  /** Whether its circles grow with the square of the ratio of true to indicated airspeed. */
  widensCircles?: boolean;
  /** Whether a position of 0, 0 means the present one. */
  zeroIsHere: boolean;
}

export class Pilot {
  readonly room = new Room();
  readonly speed: Speed;
  /** It flies on its wing now. */
  winged = false;
  /** After an item with no known end, the next leg has no known start. */
  lost = false;
  /** Some of the path is missing. */
  hasGaps = false;
  /** It has come to an item that it never gets past. */
  stuck = false;
  /** A condition holds back the orders after it, and the next position may come first and cancel them. */
  conditional = false;
  /** Its navigator between waypoints has not run since it took off, circled or the like. */
  isNavigatorIdle = false;
  widestTurn = 0;
  /** Where the last leg to a position started. */
  #before?: Position;
  /** How much higher than planned a wing may be, after a descent that was too steep for it. */
  #tooHigh = 0;

  constructor(
    readonly airframe: Airframe,
    readonly flight: Flight,
    readonly site: Site,
  ) {
    this.speed = new Speed(flight, site.findings);
    this.setMode(airframe.wingSpeed !== undefined && (flight.airborne || airframe.hoverSpeed === undefined));
  }

  report(code: ViolationCode, value: Value, limit: Value, message: string): void {
    this.site.findings.violations.add(finding(code, this.flight.index, value, limit, message));
  }

  warn(code: WarningCode, value: Value, message: string): void {
    this.site.findings.warnings.add(finding(code, this.flight.index, value, null, message));
  }

  get ownSpeed(): OwnSpeed {
    const { hoverSpeed, wingSpeed } = this.airframe;
    const { speed_mps, vehicle } = this.site.mission;
    const isMain = this.winged || wingSpeed === undefined;
    const given = isMain ? this.flight.limits.own_speed_mps : undefined;
    if (given !== undefined) return { usual: given, planned: given };
    const usual = (this.winged ? wingSpeed : hoverSpeed) as number;
    const isPlanned = speed_mps !== null && speed_mps >= MIN_SPEED && isWinged(vehicle) === this.winged;
    return { usual, planned: isPlanned ? speed_mps : this.winged ? usual : DEFAULT_CRUISE };
  }

  /** A wing holds an indicated airspeed. The ratio is that at the higher end of its last leg, or at `up` if that is higher. */
  airRatio(up = 0): number {
    const top = Math.max(this.#before?.up || 0, this.flight.at.up || 0, up || 0);
    return this.airframe.wingSpeed === undefined ? 1 : trueAirspeedRatio(this.site.elevation + top);
  }

  /** The fastest that a wing goes over the ground. */
  get groundSpeed(): number {
    return this.speed.fastest * this.airRatio();
  }

  #checkSpeed(): void {
    this.speed.check(this.winged ? this.airRatio() : 1);
  }

  get turnRadius(): number {
    const speed = Math.min(this.groundSpeed, 1000);
    return this.winged ? Math.max(LOOK_AHEAD_S * speed, speed ** 2 / TURN_ACCELERATION) : 0;
  }

  get loiterRadius(): number {
    return this.flight.limits.loiter_radius_m ?? this.airframe.loiterRadius ?? 0;
  }

  setMode(winged: boolean): void {
    this.winged = winged;
    this.speed.useOwn(this.ownSpeed);
  }

  /** A position, the present one, or nothing, with a report. */
  locationOf(item: Command): Point | undefined {
    const location = this.site.locationOf(item, this.airframe.zeroIsHere);
    return location === "here" ? this.flight.at : location;
  }

  heightOf({ index, params, frame }: Command): number {
    return this.site.heightOf(index, params[6], frame);
  }

  /** For an altitude of 0, where the vehicle takes that as "no change". */
  heightOrPresent(item: Command): number {
    if (item.params[6] !== 0 || !this.flight.airborne) return this.heightOf(item);
    this.warn("keeps_height", 0, "Its altitude of 0 is taken as ArduPilot takes it: keep the present height.");
    return this.flight.at.up;
  }

  lose(): void {
    this.lost = this.hasGaps = this.flight.airborne = true;
    this.flight.at = atHeight(this.flight.at, Number.NaN);
    this.room.forget();
  }

  /** It may fly anywhere within `radius` of a point, and goes on from there. */
  stray(cause: Bound["cause"], radius: number, center?: Point): void {
    const { index, at } = this.flight;
    if (!this.lost) this.room.stray(index, cause, at, center ?? at, radius);
  }

  /** Straight up. In the air it is a change of height. */
  climb(up: number): void {
    if (this.flight.airborne) this.flight.go("fly", atHeight(this.flight.at, up));
    else this.flight.takeOff(up);
  }

  /** A wing runs and climbs straight ahead until it is `up` high: towards a point, or else whichever way it was launched. */
  launch(up: number, towards?: Point): void {
    const { at, pace } = this.flight;
    const run = this.speed.fastest * this.airRatio(up) * (TAKEOFF_RUN_S + Math.max(0, up - at.up || 0) / pace.climb);
    const far = towards ? distance(at, towards) : 0;
    this.#checkSpeed();
    this.climb(this.flight.airborne ? Math.max(up, at.up) : up);
    if (!towards || far < this.turnRadius) this.stray("take-off", run);
    else this.stray("take-off", Math.max(run, far) / 2, between(at, towards, Math.max(run, far) / 2 / far));
  }

  #ensureAirborne(up: number): void {
    if (this.flight.airborne) return;
    if (!isEarthbound(this.site.mission.vehicle)) {
      this.warn("no_takeoff", null, "No take-off comes before it. The drone is taken to take off where it stands.");
    }
    if (this.winged) this.launch(up);
    else this.climb(up);
  }

  /** In a straight line. */
  travel(kind: "fly" | "approach" | "return", to: Position): Leg {
    const { flight, room } = this;
    if (this.lost) flight.at = to;
    this.lost = false;
    room.leadTo(to);
    this.#before = flight.at;
    const leg = flight.go(kind, to);
    const { turnRadius } = this;
    if (leg.metres > SAME_POSITION) {
      this.#checkSpeed();
      const detour = room.follow(leg, turnRadius);
      leg.seconds = Math.max(leg.seconds, (leg.metres + detour) / leg.pace.level);
      this.widestTurn = Math.max(this.widestTurn, turnRadius);
    } else if (this.winged) this.stray("turn", 0);
    if (this.winged)
      this.#tooHigh = Math.max(0, this.#tooHigh - riseOf(leg) - (WING_SINK * leg.metres) / this.groundSpeed);
    return leg;
  }

  /** To an item's position. It gives no leg where that is not known. */
  goTo(item: Command, up: number): Leg | undefined {
    const { flight } = this;
    const location = this.locationOf(item);
    if (!location) return void this.lose();
    this.#ensureAirborne(up);
    if (this.lost && distance(location, flight.at) === 0) return flight.go("fly", atHeight(location, up));
    // A climb to the return height is all that a drone which is short of charge may do before it heads home.
    const startsReturn =
      up > flight.at.up &&
      up === returnHeight(flight.at.up, flight.limits) &&
      distance(location, flight.at) <= SAME_POSITION;
    const isHere = location === flight.at;
    const leg = this.travel(startsReturn ? "return" : "fly", atHeight(location, up));
    // "Here" is still anywhere on a circle before it.
    if (!isHere) flight.spread = 0;
    return leg;
  }

  /** It goes on from this far short of the position. At 0 it stops there. */
  accept(radius: number): void {
    this.room.accept(this.flight.index, radius);
  }

  splineTo(item: Command, up: number): void {
    const before = this.#before;
    const leg = this.goTo(item, up);
    if (leg) this.room.spline(leg, before ?? leg.from);
  }

  /** On the spot, or on the circle that it has joined. */
  hold(seconds: number): void {
    if (seconds > 0 && this.flight.airborne) this.flight.hold(seconds);
  }

  /** A wing that has to wait, or to change its height, may circle where it is. */
  mayCircle(): void {
    if (this.winged && this.flight.airborne) this.stray("circle", this.circlingRoom(this.loiterRadius));
  }

  #flownRadius(radius: number, up?: number): number {
    return this.airframe.widensCircles ? radius * this.airRatio(up) ** 2 : radius;
  }

  /** A wing overshoots a circle as it joins it, and cannot hold one that is tighter than its turns. */
  circlingRoom(radius: number, up?: number, turnRadius = this.turnRadius): number {
    return turnRadius > 0 ? Math.max(this.#flownRadius(radius, up), turnRadius) + turnRadius : 0;
  }

  /** A wait of unknown length costs nothing on the ground. */
  waitUnknown(until: string): void {
    if (this.flight.airborne) this.report("unknown_wait", "unknown", "a time", `It waits in the air ${until}.`);
  }

  /** Around the present position. A wing needs up to a lap more to line up for the exit. */
  circle(radius: number, turns = 0, secondsALap = 0): void {
    const { flight } = this;
    if (this.lost) return;
    this.#checkSpeed();
    const laps = turns + Number(this.winged);
    const leg = flight.circle(this.#flownRadius(radius), laps);
    leg.seconds = Math.max(leg.seconds, laps * secondsALap, (laps * 2 * Math.PI * this.turnRadius) / leg.pace.level);
    flight.spread = leg.radius;
    if (this.winged) this.stray("circle", this.circlingRoom(radius));
    else this.room.forget();
  }

  /** A landing at home is a return, which a drone that is short of charge may still fly. */
  #approach(location: Point, up: number): void {
    const { flight } = this;
    if (this.lost || distance(location, flight.at) > SAME_POSITION) {
      this.travel(distance(location, flight.home) <= SAME_POSITION ? "return" : "approach", atHeight(location, up));
    }
  }

  /** A hovering landing. The item's altitude is the ground's, and often junk. */
  land(item: Command): void {
    const { flight } = this;
    const location = this.locationOf(item);
    if (!location) this.lose();
    else if (location !== flight.at && (flight.airborne || distance(location, flight.at) > SAME_POSITION)) {
      this.#ensureAirborne(flight.limits.min_alt_m);
      this.#approach(location, flight.at.up);
    }
    this.touchDown(this.turnRadius);
  }

  /** A wing's landing. It aims at the item's altitude, and overshoots where the slope is too steep for it. */
  glide(item: Command): void {
    const { flight } = this;
    const location = this.locationOf(item);
    if (location === flight.at && flight.airborne) {
      this.report("unknown_position", "none", "a position", "A wing cannot land on the spot. Give it a position.");
    }
    if (!location || location === flight.at) {
      this.land(item);
      return;
    }
    this.#ensureAirborne(flight.limits.min_alt_m);
    const up = Math.max(flight.at.up, this.heightOf(item));
    const glide = (this.groundSpeed * ((up || 0) + this.#tooHigh)) / WING_SINK;
    const overshoot = Math.max(0, glide - distance(flight.at, location));
    this.#approach(location, up);
    this.touchDown(this.turnRadius + overshoot);
  }

  touchDown(overshoot = 0): void {
    if (overshoot > 0 && this.flight.airborne) this.stray("landing", overshoot);
    this.room.leadTo();
    this.room.forget();
    this.flight.land();
    this.flight.spread = this.#tooHigh = 0;
  }

  /** The flight ends in the air, which only the limits can allow. */
  stayUp(code: "no_landing" | "endless", why: string): void {
    const { at, home, limits } = this.flight;
    const advice = "End it with a landing, or set allow_hover in the limits.";
    if (!limits.allow_hover) this.report(code, "in the air", "on the ground", `${why} ${advice}`);
    else if (!this.stuck) {
      this.warn("ends_in_hover", at.up || null, `${why} It stays ${metres(distance(at, home))} from home.`);
    }
    this.stuck = true;
  }
}
