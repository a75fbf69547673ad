export type Verdict = "safe" | "unsafe" | "unchecked";

const UNSAFE = [
  "altitude",
  "speed",
  "geofence",
  "inclusion_zone",
  "exclusion_zone",
  "energy",
  "low_battery",
  "outside_limits",
  "on_ground",
  "in_air",
  "no_landing",
  "too_many_actions",
  "after_terminal",
  "non_finite",
  "out_of_range",
  "negative_duration",
  "endless",
  "termination",
] as const;

export type BadInputCode =
  "bad_plan" | "bad_mission" | "bad_telemetry" | "bad_limits" | "unknown_action" | "unknown_field";

export type ViolationCode =
  | (typeof UNSAFE)[number]
  | BadInputCode
  | "unknown_vehicle"
  | "unknown_command"
  | "unknown_parameter"
  | "unknown_height"
  | "unknown_home"
  | "unknown_position"
  | "unknown_radius"
  | "unknown_speed"
  | "unknown_wait"
  | "assumed_speed"
  | "return_height"
  | "failsafe_return"
  | "no_path"
  | "bad_jump"
  | "too_many_steps"
  | "bad_fence"
  | "not_an_aircraft"
  | "not_a_multirotor"
  | "empty";

export type WarningCode =
  | "low_battery"
  | "outside_limits"
  | "no_takeoff"
  | "unknown_battery"
  | "ends_in_hover"
  | "camera_only"
  | "adjusted"
  | "failsafe_return"
  | "other_vehicle"
  | "refused"
  | "curved_leg"
  | "keeps_height"
  | "home_moved"
  | "fence_disabled"
  | "unreachable"
  | "winged";

type AnyCode = ViolationCode | WarningCode;

export interface Finding<Code extends string = AnyCode> {
  code: Code;
  /** A plan's action, from 0, or a mission's item, by its row index or `doJumpId`. Null where it is about the whole. */
  index: number | null;
  message: string;
  /** What was found. */
  value: number | string | null;
  /** What is allowed. */
  limit: number | string | null;
  /** The zone that it is about, such as "exclusion circle 1". */
  zone?: string;
}

export type Warning = Finding<WarningCode>;

export interface Violation extends Finding<ViolationCode> {
  /** Whether a rule is broken, or could not be checked. */
  verdict: "unsafe" | "unchecked";
}

export type Value = Finding["value"];

export function finding<Code extends AnyCode>(
  code: Code,
  index: number | null,
  value: Value,
  limit: Value,
  message: string,
): Finding<Code> {
  return { code, index, message, value, limit };
}

/** For a message, with as many digits as it takes for a value not to read as its limit. */
export function rounded(value: number, limit = 0): number {
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toFixed(digits));
    if (Math.sign(short - limit) === Math.sign(value - limit)) return short;
  }
  return limit;
}

export const metres = (value: number, limit?: number): string => `${rounded(value, limit)} m`;

const isUnsafe = ({ code }: Finding): boolean => (UNSAFE as readonly string[]).includes(code);

function excess({ value, limit }: Finding): number {
  return typeof value === "number" && typeof limit === "number" ? Math.abs(value - limit) : 0;
}

/** Keeps the worst finding of each kind for each item, however many legs it has or how often it is flown. */
class Worst<Code extends AnyCode> {
  readonly #kept = new Map<string, Finding<Code>>();
  hasUnsafe = false;

  get size(): number {
    return this.#kept.size;
  }

  add(...findings: Finding<Code>[]): void {
    for (const found of findings) {
      const key = `${found.index} ${found.code} ${found.zone}`;
      const earlier = this.#kept.get(key);
      if (!earlier || excess(found) > excess(earlier)) this.#kept.set(key, found);
      this.hasUnsafe ||= isUnsafe(found);
    }
  }

  list(): Finding<Code>[] {
    return [...this.#kept.values()].sort((a, b) => (a.index ?? -1) - (b.index ?? -1));
  }
}

export interface Assessment {
  ok: boolean;
  verdict: Verdict;
  violations: Violation[];
  warnings: Warning[];
}

export class Findings {
  readonly violations = new Worst<ViolationCode>();
  readonly warnings = new Worst<WarningCode>();

  constructor(earlier?: Findings) {
    for (const found of earlier?.violations.list() ?? []) this.violations.add(found);
    for (const found of earlier?.warnings.list() ?? []) this.warnings.add(found);
  }

  /** A broken rule outweighs an unchecked one: no further knowledge could make it safe. */
  assessment(): Assessment {
    const verdictOf = (found: Finding): Violation["verdict"] => (isUnsafe(found) ? "unsafe" : "unchecked");
    const violations = this.violations.list().map((found) => ({ ...found, verdict: verdictOf(found) }));
    const ok = violations.length === 0;
    const verdict = ok ? "safe" : this.violations.hasUnsafe ? "unsafe" : "unchecked";
    return { ok, verdict, violations, warnings: this.warnings.list() };
  }
}
