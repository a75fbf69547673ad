import { Airspace, type Diversion } from "../airspace.js";
import { Checker, type Progress } from "../checker.js";
import { summarize } from "../energy.js";
import { diversionsFrom } from "../failsafe.js";
import { type Finding, Findings, finding, metres, type ViolationCode } from "../findings.js";
import { distance, HOME } from "../geometry/plane.js";
import { type FullLimits, type Limits, MULTIROTORS, readLimits } from "../limits.js";
import { rallyGoals } from "../mission/site.js";
import type { FlightState, Leg } from "../path.js";
import { type Result, type Review, reviewOrRefuse } from "../review.js";
import { readTelemetry, type Telemetry } from "../telemetry.js";
import { vehicleNamed } from "../vehicles/candidates.js";
import { buildFences } from "../zones.js";
import { type Action, comesDown, isTerminal, type Plan, readActions, staysPut } from "./actions.js";
import { askedLegs } from "./asked.js";
import { clamp, targetOf } from "./clamp.js";
import { Drone, flawOf, MAX_FOLLOWED } from "./expand.js";

export type PlanResult = Result<Plan>;

/** A point in the plan. */
interface Stage {
  state: FlightState;
  progress: Progress;
}

/** An action, and the stage after it. */
interface Step extends Stage {
  action: Action;
  index: number;
  legs: readonly Leg[];
  breaches: Finding<ViolationCode>[];
}

const RETURN: Action = { action: "return_home" };
const LAND: Action = { action: "land" };

class Repair {
  readonly findings = new Findings();
  /** The actions that passed, up to the first that could be neither clamped nor left out. */
  readonly #kept: Step[] = [];
  readonly #start: Stage;
  #cut = false;
  #overflows = false;

  constructor(
    readonly actions: readonly Action[],
    readonly drone: Drone,
    readonly checker: Checker,
    readonly diversions: (leg: Leg) => Diversion[],
  ) {
    this.#start = { state: drone.start, progress: checker.start() };
    this.findings.warnings.add(...checker.warnings);
  }

  #attempt(from: Stage, action: Action, index: number): Step {
    const state = this.drone.fly(from.state, action, index);
    const progress = { ...from.progress };
    const breaches = this.checker.check(state.legs, progress, this.diversions);
    if (from.progress.short && !from.progress.exhausted && !comesDown(action)) {
      progress.exhausted = true;
      breaches.push(this.checker.refuseWhileShort(index));
    }
    return { action, index, state, progress, legs: state.legs, breaches };
  }

  /** Flies the plan. It goes on past a cut, as written, so that one check names all that is wrong. */
  #follow(): Stage | undefined {
    const { actions, findings } = this;
    const { limits } = this.drone;
    let stage = this.#start;
    let followed = 0;
    let asked = stage.state.at.up;
    for (const [index, written] of actions.entries()) {
      if (index === limits.max_actions) {
        const message = `The plan has ${actions.length} actions, and may have ${index}.`;
        findings.violations.add(finding("too_many_actions", index, actions.length, index, message));
        this.#overflows = !this.#cut;
        return undefined;
      }
      const { at, airborne } = stage.state;
      const flaw = flawOf(written, index, airborne);
      if (flaw) {
        findings.violations.add(flaw);
        if (staysPut(written)) continue;
        return undefined;
      }
      const action = clamp(written, index, { actual: at.up, asked }, airborne, limits, findings);
      const step = this.#attempt(stage, action, index);
      findings.violations.add(...step.breaches);
      followed += step.legs.length;
      if (this.#cut && followed > MAX_FOLLOWED) return undefined;
      if (step.breaches.length > 0) {
        // Without its set_speed, the rest might go faster than was asked.
        if (staysPut(action) && action.action !== "set_speed" && !stage.progress.short) continue;
        this.#cut = true;
      }
      if (!this.#cut) this.#kept.push(step);
      stage = step;
      asked = step.state.airborne ? (targetOf(written, asked) ?? asked) : step.state.at.up;
      if (action.action === "inspect") {
        const message =
          "inspect only uses the camera, and the drone stays where it is. To go nearer, use goto or move.";
        findings.warnings.add(finding("camera_only", index, null, null, message));
      }
      if (isTerminal(action) && index + 1 < actions.length) {
        const message = `Nothing may follow ${action.action}, but the plan goes on with ${actions[index + 1].action}.`;
        findings.violations.add(finding("after_terminal", index + 1, actions.length, index + 1, message));
        break;
      }
    }
    return stage;
  }

  /** Reports a plan that ends in the air, and tells whether it may. */
  #mayHover(last: Stage): boolean {
    const index = Math.max(0, Math.min(this.actions.length - 1, (last as Partial<Step>).index ?? 0));
    const { at } = last.state;
    const where = `The plan ends in a hover, ${metres(at.up)} up and ${metres(distance(HOME, at))} from home`;
    const { recovering, short } = last.progress;
    const { allow_hover } = this.drone.limits;
    if (allow_hover && !recovering && !short && this.#attempt(last, RETURN, index).breaches.length === 0) {
      if (!this.#cut) this.findings.warnings.add(finding("ends_in_hover", index, at.up, null, `${where}.`));
      return !this.#cut;
    }
    const advice = allow_hover ? ", where it cannot safely wait" : "";
    const message = `${where}${advice}. End it with return_home or land.`;
    this.findings.violations.add(finding("no_landing", index, "in the air", "on the ground", message));
    return false;
  }

  /** A plan that is only too long keeps its own landing, if nothing after action `index` would move it first. */
  #landsAfter(index: number): boolean {
    const next = this.#overflows && this.actions.find((action, later) => later > index && !staysPut(action));
    return next ? next.action === "land" || next.action === "abort" : false;
  }

  /** The most of the kept actions after which the way home is clear and affordable, and then that way. */
  #withEnding(): Step[] {
    const kept = this.#kept.filter((step) => !isTerminal(step.action));
    const maxKept = Math.min(kept.length, this.drone.limits.max_actions - 1);
    const stages: (Stage & { index: number })[] = [{ ...this.#start, index: -1 }, ...kept.slice(0, maxKept)];
    const ending = (count: number, action: Action): Step =>
      this.#attempt(stages[count], { ...action }, stages[count].index + 1);
    for (let count = maxKept; count >= 0; count--) {
      if (!stages[count].state.airborne) return kept.slice(0, count);
      const lands = count === maxKept && !stages[count].progress.short && this.#landsAfter(stages[count].index);
      const last = ending(count, lands ? LAND : RETURN);
      if (last.breaches.length === 0) return [...kept.slice(0, count), last];
    }
    // Home is out of reach. It lands as soon as it is back within the limits, or as near to that as the plan gets.
    const back = stages.findIndex((stage) => !stage.progress.recovering);
    const count = back < 0 ? maxKept : back;
    return [...kept.slice(0, count), ending(count, LAND)];
  }

  correct(): Pick<Step, "action" | "legs">[] {
    const last = this.#follow();
    const mayHover = last?.state.airborne && this.#mayHover(last);
    const final = this.#kept.at(-1);
    if (mayHover || !(final ?? this.#start).state.airborne) return this.#kept;
    const steps = this.#withEnding();
    const hasRoom = steps.length < this.drone.limits.max_actions;
    return final && isTerminal(final.action) && hasRoom ? [...steps, final] : steps;
  }
}

/** The actions hover, turn on the spot and climb straight up at a set speed. */
function checkVehicle({ vehicle }: FullLimits): Finding<"not_a_multirotor">[] {
  if (vehicle === undefined || MULTIROTORS.some((name) => name === vehicle)) return [];
  const message = `A command plan is for ${MULTIROTORS.join(" or ")}. For ${vehicle}, draw a mission in a ground station.`;
  return [finding("not_a_multirotor", null, vehicle, "a multirotor", message)];
}

export function reviewPlan(plan: unknown, telemetry: unknown, limits?: unknown): Review<Plan> {
  return reviewOrRefuse(() => {
    const drone = new Drone(readTelemetry(telemetry), readLimits(limits));
    const actions = readActions(plan);
    const { fences, faults: badFences } = buildFences(drone.limits.zones, drone.projection);
    const faults = [...badFences, ...checkVehicle(drone.limits)];
    const airspace = new Airspace(drone.limits, fences);
    const battery = Math.min(drone.telemetry.battery_pct, drone.limits.battery_pct ?? 100);
    const { vehicle } = drone.limits;
    const rally = rallyGoals(drone.limits.rally, drone.projection, drone.telemetry.home_amsl_m ?? Number.NaN);
    const rules =
      rally.length === 0 ? [] : (vehicle ? [vehicle] : MULTIROTORS).map((name) => vehicleNamed(name).returns);
    const diversions = (leg: Leg): Diversion[] =>
      rules.flatMap((rule) => diversionsFrom(leg, { rule, rally: [rally] }, drone.limits));
    const repair = new Repair(actions, drone, new Checker(airspace, drone.start, battery), diversions);
    const steps = repair.correct();
    const legs = steps.flatMap((step) => step.legs);
    repair.findings.violations.add(...faults);
    repair.findings.warnings.add(...legs.flatMap((leg) => airspace.checkFailsafe(leg, diversions)).slice(0, 1));
    const assessment = repair.findings.assessment();
    const usable = faults.length === 0;
    return {
      result: {
        ...assessment,
        corrected: usable ? { plan: steps.map((step) => step.action) } : null,
        summary: usable ? summarize(legs, drone.limits.energy) : null,
      },
      scene: () => ({
        airspace,
        projection: drone.projection,
        bounds: [],
        legs: askedLegs(actions, drone),
        corrected: usable && !assessment.ok ? legs : undefined,
        rally,
        patterns: [],
        unit: "action",
      }),
    };
  });
}

/**
 * Checks a command plan, and corrects it. `ok` is true exactly when the corrected plan is the one given.
 * It never throws: bad input is an "unchecked" verdict, with nothing corrected.
 */
export function validatePlan(
  plan: { plan: readonly Action[] } | readonly Action[],
  telemetry: Telemetry,
  limits?: Limits,
): PlanResult {
  return reviewPlan(plan, telemetry, limits).result;
}
