// What each mission command means, as legs. Where autopilots differ, the path covers each of their ways.
import { show } from "../../base/errors.js";
import { checkSpeed } from "../checker.js";
import { LARGEST } from "../field.js";
import { type Finding, finding, metres, type ViolationCode, type WarningCode } from "../findings.js";
import { distance } from "../geometry/plane.js";
import { MIN_SPEED } from "../limits.js";
import { atHeight, type Flight, type Leg, type Pace, type Position } from "../path.js";
import type { Curve } from "./curves.js";
import { CMD, FIRMWARE, HARMLESS, isEarthbound, isMultirotor, isWinged } from "./mavlink.js";
import type { Command, MissionItem } from "./mission.js";
import type { Site } from "./site.js";

/** Nearer than this, two positions are one. */
const SAME_PLACE = 0.01;

const SPEED_TYPES: (keyof Pace)[] = ["level", "level", "climb", "descent"];

/** MAVLink counts parameters from 1. */
const param = (item: Command, number: number): number =>
  Math.max(-LARGEST, Math.min(LARGEST, item.params[number - 1] ?? 0));

type Value = Finding["value"];

export class Pilot {
  /** After an item with no known end, the next leg has no known start. */
  lost = false;
  /** Some of the path is missing. */
  hasGaps = false;
  /** It will never get past an item. */
  stuck = false;
  winged: boolean;
  /** A wait in the air of unknown length. */
  readonly waits: Finding<"unknown_wait">[] = [];
  readonly curves = new Map<Leg, Curve>();
  readonly rally: Position[];
  readonly #usualPace: Pace;
  /** Where a vehicle is that climbed straight up, and did not go to the take-off's position. */
  #aboveLaunch?: Position;

  constructor(
    readonly flight: Flight,
    readonly site: Site,
  ) {
    this.#usualPace = flight.pace;
    this.winged = isWinged(site.mission.vehicle);
    this.rally = site.mission.rally.map(({ position, alt_m, frame }) =>
      atHeight(site.projection.toPoint(position), site.convert(alt_m, frame)),
    );
  }

  #report(code: ViolationCode, value: Value, limit: Value, message: string): void {
    this.site.findings.violations.add(finding(code, this.flight.index, value, limit, message));
  }

  #warn(code: WarningCode, value: Value, message: string): void {
    this.site.findings.warnings.add(finding(code, this.flight.index, value, null, message));
  }

  #ensureAirborne(up: number): void {
    const { flight } = this;
    if (flight.airborne) return;
    if (!isEarthbound(this.site.mission.vehicle) && !this.lost) {
      this.#warn("no_takeoff", null, "No take-off comes before it. The drone is taken to climb straight up first.");
    }
    flight.takeOff(up);
  }

  #travel(kind: "fly" | "approach" | "return", to: Position): void {
    const { flight } = this;
    const moves = this.lost || kind === "fly" || distance(flight.at, to) > SAME_PLACE;
    if (this.lost) flight.at = to;
    else if (this.#aboveLaunch) flight.mayGo(kind === "return" ? "approach" : kind, this.#aboveLaunch, to);
    this.lost = false;
    this.#aboveLaunch = undefined;
    if (moves) flight.go(kind, to);
    flight.spread = 0;
  }

  #heightOf(item: Command): number {
    const { flight, site } = this;
    if (item.params[6] !== 0 || !flight.airborne || site.mission.firmware !== FIRMWARE.ardupilot || this.winged) {
      return site.heightOf(item.index, item.params[6], item.frame);
    }
    this.#warn(
      "keeps_height",
      0,
      "Its altitude of 0 is taken as ArduPilot's multirotors take it: keep the present height.",
    );
    return flight.at.up;
  }

  #climb(up: number): void {
    this.#ensureAirborne(up);
    if (this.#aboveLaunch) this.#aboveLaunch = atHeight(this.#aboveLaunch, up);
    this.flight.go("fly", atHeight(this.flight.at, up));
  }

  #goTo(item: Command): void {
    const place = this.site.placeOf(item);
    const up = place ? this.#heightOf(item) : Number.NaN;
    if (place === "here") this.#climb(up);
    else if (place) {
      this.#ensureAirborne(up);
      this.#travel("fly", atHeight(place, up));
    } else this.#lose();
  }

  /** Returns the legs that curve. */
  #curveTo(item: Command, curve: Curve): Leg[] {
    const first = this.flight.legs.length;
    this.#goTo(item);
    const legs = this.flight.legs.slice(first).filter(({ kind }) => kind === "fly");
    for (const leg of legs) this.curves.set(leg, curve);
    return legs;
  }

  #arcTo(item: Command): void {
    const degrees = Math.abs(param(item, 1));
    if (degrees >= 360) this.#report("no_path", degrees, "under 360", `An arc of ${degrees}° has no known size.`);
    if (degrees < 1e-6 || degrees >= 360) return void this.#goTo(item);
    const angle = (degrees * Math.PI) / 180;
    for (const leg of this.#curveTo(item, angle)) {
      leg.metres *= angle / 2 / Math.sin(angle / 2);
      leg.seconds = Math.max(leg.seconds, leg.metres / leg.pace.level);
    }
  }

  #lose(): void {
    this.lost = true;
    this.hasGaps = true;
    this.flight.airborne = true;
    this.flight.at = atHeight(this.flight.at, Number.NaN);
  }

  #takeOff(item: Command): void {
    const { flight, site } = this;
    const place = site.placeOf(item);
    if (!place) return void this.#lose();
    const up = site.heightOf(item.index, item.params[6], item.frame);
    if (flight.airborne) this.#climb(up);
    else flight.takeOff(up);
    if (place === "here" || distance(place, flight.at) <= SAME_PLACE) return;
    const above = this.lost ? undefined : flight.at;
    this.#travel("fly", atHeight(place, up));
    if (site.mission.firmware !== FIRMWARE.px4) this.#aboveLaunch = above;
  }

  /** Its altitude is the ground's, and often junk. The vehicle flies level, then descends. */
  #land(item: Command): void {
    const { flight, site } = this;
    const place = site.placeOf(item);
    if (!place) this.#lose();
    else if (place !== "here" && (flight.airborne || distance(place, flight.at) > SAME_PLACE)) {
      this.#ensureAirborne(flight.limits.min_alt_m);
      if (item.command === CMD.vtolLand && param(item, 3) > 0) {
        this.#travel("fly", atHeight(place, site.heightOf(item.index, param(item, 3), item.frame)));
      } else this.#travel("approach", atHeight(place, flight.at.up));
    }
    flight.land();
  }

  /** A vehicle may be set to return to a rally point that is nearer than home. ArduPilot climbs to that point's height. */
  #mayRally(): void {
    const { at, home } = this.flight;
    const nearer = this.rally.filter((point) => distance(at, point) < distance(at, home));
    if (nearer.length === 0 || this.lost) return;
    const nearest = nearer.reduce((best, point) => (distance(at, point) < distance(at, best) ? point : best));
    this.flight.mayGo("return", at, atHeight(nearest, Math.max(nearest.up, at.up)));
    if (Number.isNaN(nearest.up)) {
      const message = "The height above home of the nearest rally point is unknown.";
      this.#report("unknown_height", "a rally point", "a height above home", message);
    }
  }

  #returnToLaunch(): void {
    const { flight, site } = this;
    if (!flight.airborne && distance(flight.at, flight.home) <= SAME_PLACE) return;
    this.#ensureAirborne(flight.limits.min_alt_m);
    if (site.homeIsKnown) {
      flight.climbToReturn();
      this.#mayRally();
      this.#travel("return", atHeight(flight.home, flight.at.up));
    } else this.lost = true;
    flight.land();
  }

  #hold(seconds: number): void {
    if (seconds > 0 && this.flight.airborne) this.flight.hold(seconds);
  }

  #circle(item: Command): void {
    const { flight, site } = this;
    const { command } = item;
    this.#goTo(item);
    const mustCircle = command === CMD.loiterTurns || this.winged;
    const holdsStill = command === CMD.loiterTime && isMultirotor(site.mission.vehicle);
    const written = holdsStill ? 0 : Math.abs(param(item, command === CMD.loiterToHeight ? 2 : 3));
    // ArduPilot's planes write 1 or -1 for the direction alone.
    const isGiven = written > (this.winged ? 1 : 0);
    const radius = isGiven || !mustCircle ? written : flight.limits.loiter_radius_m;
    if (radius === undefined) {
      const message =
        "Its circle has the vehicle's own radius, which the file does not hold. Give loiter_radius_m in the limits.";
      this.#report("unknown_radius", written, "a radius", message);
    } else if (radius > 0 && !this.lost) {
      flight.circle(radius, command === CMD.loiterTurns ? Math.abs(param(item, 1)) : 0);
      flight.spread += radius;
      if (this.#aboveLaunch) flight.mayGo("circle", this.#aboveLaunch, this.#aboveLaunch).radius = radius;
    }
    if (command === CMD.loiterTime) this.#hold(param(item, 1));
    if (command === CMD.loiterForever) {
      this.#report("endless", "for ever", "a time or turns", "It loiters without end, until the battery gives out.");
      this.stuck = true;
    }
  }

  #changeSpeed(item: Command): void {
    const { flight } = this;
    const [kind, speed, throttle] = [param(item, 1), item.params[1] ?? -1, param(item, 3)];
    const type = SPEED_TYPES[kind] ?? "level";
    // Some files have the speed in the first parameter too. The limit is the same for every type.
    if (!(kind in SPEED_TYPES) && kind !== speed) {
      this.#report("unknown_speed", kind, "type 0 to 3", `Its type of speed, ${kind}, is not known.`);
      if (speed <= 0) return;
    }
    if (speed === -2) flight.setPace({ [type]: this.#usualPace[type] });
    else if (speed <= 0 && throttle > 0) {
      this.#report("unknown_speed", speed, "a speed", `It sets the throttle to ${throttle}%, and no speed.`);
    } else if (speed === 0) {
      this.#report("unknown_speed", speed, "a speed", "It sets a speed of 0, which a vehicle may ignore or obey.");
    } else if (speed !== -1) {
      this.site.findings.violations.add(...checkSpeed(item.index, speed, flight.limits));
      if (speed >= MIN_SPEED) flight.setPace({ [type]: speed });
    }
  }

  #setHome(item: Command): void {
    const { flight, site } = this;
    const place = param(item, 1) > 0 ? "here" : site.placeOf(item);
    if (!place) return;
    const home = place === "here" ? flight.at : atHeight(place, site.convert(param(item, 7), item.frame));
    const moved = distance(home, flight.home);
    flight.home = home;
    if (!(Math.abs(home.up) <= 1)) site.relativeIsLost = true;
    if (moved <= SAME_PLACE) return;
    this.#warn(
      "home_moved",
      moved,
      `It moves home by ${metres(moved)}. Returns go there; the radius stays where it was.`,
    );
  }

  #waitUnknown(message: string): void {
    if (this.flight.airborne) this.waits.push(finding("unknown_wait", this.flight.index, null, "a time", message));
  }

  #run(item: Command): void {
    const { flight, site } = this;
    const { command } = item;
    switch (command) {
      case CMD.waypoint:
        this.#goTo(item);
        this.#hold(param(item, 1));
        break;
      case CMD.spline:
        this.#curveTo(item, "spline");
        this.#hold(param(item, 1));
        break;
      case CMD.arc:
        this.#arcTo(item);
        break;
      case CMD.loiterForever:
      case CMD.loiterTurns:
      case CMD.loiterTime:
      case CMD.loiterToHeight:
        this.#circle(item);
        break;
      case CMD.takeoff:
      case CMD.vtolTakeoff:
        this.#takeOff(item);
        break;
      case CMD.land:
      case CMD.vtolLand:
        this.#land(item);
        break;
      case CMD.returnToLaunch:
        this.#returnToLaunch();
        break;
      case CMD.placePayload: {
        this.#goTo(item);
        const { up } = flight.at;
        flight.land();
        flight.takeOff(up);
        break;
      }
      case CMD.changeHeight:
        this.#climb(site.heightOf(item.index, item.params[6], item.frame));
        break;
      case CMD.changeAltitude:
        this.#climb(site.heightOf(item.index, item.params[0], param(item, 2)));
        break;
      case CMD.delay:
      case CMD.conditionDelay:
        if (command === CMD.delay && param(item, 1) < 0) this.#waitUnknown("It waits in the air until a time of day.");
        else this.#hold(param(item, 1));
        break;
      case CMD.changeSpeed:
        this.#changeSpeed(item);
        break;
      case CMD.setHome:
        this.#setHome(item);
        break;
      case CMD.terminate:
        if (param(item, 1) > 0.5) this.#report("termination", param(item, 1), 0.5, "It stops the motors in flight.");
        break;
      case CMD.parachute:
        if (param(item, 1) >= 2) this.#report("termination", param(item, 1), 1, "It releases the parachute.");
        break;
      case CMD.enableFence:
        if (param(item, 1) !== 1)
          this.#warn("fence_disabled", param(item, 1), "It turns the vehicle's own fence, or its floor, off.");
        break;
      case CMD.transition:
        break;
      default:
        if (HARMLESS.has(command)) break;
        this.#report(
          "unknown_command",
          command,
          "a known command",
          `What command ${command} does to the path is not known.`,
        );
    }
  }

  fly(item: MissionItem): void {
    this.flight.index = item.index;
    if ("pattern" in item) {
      this.#report(
        "no_path",
        item.pattern,
        "a stored path",
        `The file does not hold the path of this ${show(item.pattern)}.`,
      );
      this.#lose();
      return;
    }
    if ([CMD.vtolTakeoff, CMD.vtolLand, CMD.transition].some((command) => command === item.command)) this.winged = true;
    this.#run(item);
    // ArduPilot goes on regardless.
    if (!item.autocontinue && this.site.mission.firmware !== FIRMWARE.ardupilot) {
      this.#waitUnknown("It waits in the air until the operator lets it go on.");
    }
  }
}
