import type { Episode, EpisodeId } from "../../games/episode.js";
import type { Trace } from "../../games/fault.js";

export type CheckName =
  | "runs"
  | "members"
  | "sensors"
  | "plain_world"
  | "replays"
  | "ends"
  | "observations"
  | "oracle_answers"
  | "beats_random"
  | "proven"
  | "vetoed_oracle"
  | "look_alikes";

export interface Spot extends EpisodeId {
  step: number;
  [detail: string]: unknown;
}

export interface Finding {
  check: CheckName;
  message: string;
  /** The share of the decisions, states or episodes that show it. */
  rate?: number;
  /** One moment that shows it: a `seed`, `episode` and `step`, with what was seen and answered there. */
  example?: Spot;
  /** For `skycmd replay`. */
  trace?: Trace;
}

export interface CheckReport {
  game: string;
  /** Whether there is no error. */
  ok: boolean;
  errors: Finding[];
  warnings: Finding[];
  passed: Finding[];
}

export const spotOf = ({ id, ticks }: Episode): Spot => ({ ...id, step: ticks });

export const describeSpot = ({ seed, episode, step }: Spot): string => `seed ${seed}, episode ${episode}, step ${step}`;

/** A state or some answers, short enough for a message. */
export function abbreviate(value: unknown): string {
  const shorten = (_: string, part: unknown): unknown =>
    typeof part === "bigint" || (typeof part === "number" && !Number.isInteger(part))
      ? Number(Number(part).toPrecision(5))
      : part;
  const text = JSON.stringify(value, shorten);
  return text.length > 240 ? `${text.slice(0, 239)}…` : text;
}
