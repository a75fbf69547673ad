import { listNames } from "../../base/errors.js";
import { Field } from "../field.js";

/** Heights are metres above home. */
export type Action =
  | { action: "takeoff"; alt_m: number }
  | { action: "land" }
  | { action: "hover"; s: number }
  | { action: "goto"; lat: number; lon: number; alt_m: number }
  | { action: "move"; dx_m: number; dy_m: number; dz_m: number }
  | { action: "set_speed"; mps: number }
  | { action: "orbit"; radius_m: number; turns: number }
  | { action: "survey_grid"; w_m: number; h_m: number; spacing_m: number; alt_m: number }
  | { action: "inspect"; target_desc: string; distance_m: number }
  | { action: "take_photo" }
  | { action: "start_video" }
  | { action: "stop_video" }
  | { action: "return_home" }
  | { action: "end" }
  | { action: "abort" }
  | { action: "clarify"; question: string }
  | { action: "refuse"; reason: string };

export interface Plan {
  plan: Action[];
}

/** The actions, under `plan` or as a bare list. */
export type GivenPlan = { plan: readonly Action[] } | readonly Action[];

type Name = Action["action"];

const FIELDS: { [Tag in Name]: Exclude<keyof Extract<Action, { action: Tag }>, "action">[] } = {
  takeoff: ["alt_m"],
  land: [],
  hover: ["s"],
  goto: ["lat", "lon", "alt_m"],
  move: ["dx_m", "dy_m", "dz_m"],
  set_speed: ["mps"],
  orbit: ["radius_m", "turns"],
  survey_grid: ["w_m", "h_m", "spacing_m", "alt_m"],
  inspect: ["target_desc", "distance_m"],
  take_photo: [],
  start_video: [],
  stop_video: [],
  return_home: [],
  end: [],
  abort: [],
  clarify: ["question"],
  refuse: ["reason"],
};

const TEXT_FIELDS = ["target_desc", "question", "reason"];

const among =
  (...names: Name[]) =>
  ({ action }: Action): boolean =>
    names.includes(action);

export const isTerminal = among("end", "abort", "clarify", "refuse");
export const comesDown = among("land", "abort", "return_home");
export const needsAir = among("hover", "goto", "move", "orbit", "survey_grid", "return_home");
/** It ends where it began, so the actions after it mean the same without it. */
export const staysPut = among("hover", "orbit", "set_speed", "inspect", "take_photo", "start_video", "stop_video");

const MAX_LISTED = 200_000;

function readAction(field: Field): Action {
  const tag = field.member("action");
  if (typeof tag.value !== "string" || !Object.hasOwn(FIELDS, tag.value)) {
    tag.withCode("unknown_action").refuse(`one of ${listNames(Object.keys(FIELDS))}`);
  }
  const keys: string[] = FIELDS[tag.value as Name];
  field.withCode("unknown_field").only(["action", ...keys]);
  const action: Record<string, unknown> = { action: tag.value };
  for (const key of keys) {
    const member = field.member(key);
    // A NaN is a number here. It is a fault of one action, which the validator can repair.
    if (TEXT_FIELDS.includes(key)) action[key] = member.text();
    else action[key] = typeof member.value === "number" ? member.value : member.refuse("a number");
  }
  return action as Action;
}

/** Copies the actions of `{ plan: [...] }`, or of the bare list. */
export function readActions(value: unknown): Action[] {
  const root = new Field(value, "the plan", "bad_plan");
  const list = Array.isArray(value) ? value : root.withCode("unknown_field").only(["plan"]).member("plan").value;
  return new Field(list, "plan", "bad_plan")
    .list(0, MAX_LISTED)
    .map((item, index) => readAction(new Field(item.value, item.path, item.code, index)));
}
