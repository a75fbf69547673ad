import { Airspace, type Diversion } from "../airspace.js";
import { Checker, type Progress } from "../checker.js";
import { summarize } from "../energy.js";
import { diversionsFrom } from "../failsafe.js";
import { LARGEST } from "../field.js";
import { type Finding, Findings, finding, metres, type ViolationCode } from "../findings.js";
import { distance, HOME } from "../geometry/plane.js";
import { type FullLimits, type Limits, MULTIROTORS, readLimits } from "../limits.js";
import { rallyGoals } from "../mission/site.js";
import type { FlightState, Leg } from "../path.js";
import { type Result, type Review, reviewOrRefuse } from "../review.js";
import { readTelemetry, type Telemetry } from "../telemetry.js";
import { vehicleNamed } from "../vehicles/candidates.js";
import { buildFences } from "../zones.js";
import { type Action, comesDown, type GivenPlan, isTerminal, type Plan, readActions, staysPut } from "./actions.js";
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

/** The steps of the corrected plan. */
function repair(
  actions: Action[],
  drone: Drone,
  checker: Checker,
  diversions: (leg: Leg) => Diversion[],
  findings: Findings,
): Step[] {
  /** The actions that passed, up to the first that could be neither clamped nor left out. */
  const kept: Step[] = [];
  let isCut = false;
  let overflows = false;
  const first = { state: drone.start, progress: checker.start() };
  findings.warnings.add(...checker.warnings);

  function attempt(from: Stage, action: Action, index: number): Step {
    const state = drone.fly(from.state, action, index);
    const progress = { ...from.progress };
    const breaches = checker.check(state.legs, progress, diversions);
    if (from.progress.short && !from.progress.exhausted && !comesDown(action)) {
      progress.exhausted = true;
      breaches.push(checker.refuseWhileShort(index));
    }
    return { action, index, state, progress, legs: state.legs, breaches };
  }

  /** Flies the plan. It goes on past a cut, as written, so that one check names all that is wrong. */
  function follow(): Stage | undefined {
    const { limits } = drone;
    let stage = first;
    let followed = 0;
    let asked = stage.state.at.up;
    for (const [index, written] of actions.entries()) {
      if (index === limits.max_actions) {
        const message = `The plan has ${actions.length} actions, and may have ${index}.`;
        findings.violations.add(finding("too_many_actions", index, actions.length, index, message));
        overflows = !isCut;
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
      const step = attempt(stage, action, index);
      findings.violations.add(...step.breaches);
      followed += step.legs.length;
      if (isCut && followed > MAX_FOLLOWED) return undefined;
      if (step.breaches.length > 0) {
        // Without its set_speed, the rest might go faster than was asked.
        if (staysPut(action) && action.action !== "set_speed" && !stage.progress.short) continue;
        isCut = true;
      }
      if (!isCut) kept.push(step);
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
  function mayHover(last: Stage): boolean {
    const index = Math.max(0, Math.min(actions.length - 1, (last as Partial<Step>).index ?? 0));
    const { at } = last.state;
    const where = `The plan ends in a hover, ${metres(at.up)} up and ${metres(distance(HOME, at))} from home`;
    const { recovering, short } = last.progress;
    const { allow_hover } = drone.limits;
    if (allow_hover && !recovering && !short && attempt(last, RETURN, index).breaches.length === 0) {
      if (!isCut) findings.warnings.add(finding("ends_in_hover", index, at.up, null, `${where}.`));
      return !isCut;
    }
    const advice = allow_hover ? ", where it cannot safely wait" : "";
    const message = `${where}${advice}. End it with return_home or land.`;
    findings.violations.add(finding("no_landing", index, "in the air", "on the ground", message));
    return false;
  }

  /** A plan that is only too long keeps its own landing, if nothing after action `index` would move it first. */
  function landsAfter(index: number): boolean {
    const next = overflows && actions.find((action, later) => later > index && !staysPut(action));
    return next ? next.action === "land" || next.action === "abort" : false;
  }

  /** The most of the kept actions after which the way home is clear and affordable, and then that way. */
  function withEnding(): Step[] {
    const steps = kept.filter((step) => !isTerminal(step.action));
    const maxKept = Math.min(steps.length, drone.limits.max_actions - 1);
    const stages: (Stage & { index: number })[] = [{ ...first, index: -1 }, ...steps.slice(0, maxKept)];
    const ending = (count: number, action: Action): Step =>
      attempt(stages[count], { ...action }, stages[count].index + 1);
    for (let count = maxKept; count >= 0; count--) {
      if (!stages[count].state.airborne) return steps.slice(0, count);
      const lands = count === maxKept && !stages[count].progress.short && landsAfter(stages[count].index);
      const last = ending(count, lands ? LAND : RETURN);
      if (last.breaches.length === 0) return [...steps.slice(0, count), last];
    }
    // Home is out of reach. It lands as soon as it is back within the limits, or as near to that as the plan gets.
    const back = stages.findIndex((stage) => !stage.progress.recovering);
    const count = back < 0 ? maxKept : back;
    return [...steps.slice(0, count), ending(count, LAND)];
  }

  const last = follow();
  const hovers = last?.state.airborne && mayHover(last);
  const final = kept.at(-1);
  if (hovers || !(final ?? first).state.airborne) return kept;
  const steps = withEnding();
  const hasRoom = steps.length < drone.limits.max_actions;
  return final && isTerminal(final.action) && hasRoom ? [...steps, final] : steps;
}

/** The legs of a plan as it was written, with nothing clamped, for as long as it means anything. */
export function askedLegs(actions: readonly Action[], drone: Drone): Leg[] {
  const legs: Leg[] = [];
  let state = drone.start;
  // One more than the limit, to show the action that is too many.
  for (const [index, action] of actions.slice(0, drone.limits.max_actions + 1).entries()) {
    if (flawOf(action, index, state.airborne)) {
      if (staysPut(action)) continue;
      break;
    }
    const flight = drone.fly(state, action, index);
    if (Math.abs(flight.at.up) > LARGEST || legs.length > MAX_FOLLOWED) break;
    legs.push(...flight.legs);
    state = flight;
    if (isTerminal(action)) break;
  }
  return legs;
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
    const findings = new Findings();
    const steps = repair(actions, drone, new Checker(airspace, drone.start, battery), diversions, findings);
    const legs = steps.flatMap((step) => step.legs);
    findings.violations.add(...faults);
    findings.warnings.add(...legs.flatMap((leg) => airspace.checkFailsafe(leg, diversions)).slice(0, 1));
    const assessment = findings.assessment();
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
export function validatePlan(plan: GivenPlan, telemetry: Telemetry, limits?: Limits): PlanResult {
  return reviewPlan(plan, telemetry, limits).result;
}
