// What a session reports. These shapes are also JSON, so their fields are snake_case.
import type { EpisodeStats } from "../games/stats.js";
import type { AbstainReason } from "../schema/answer.js";
import type { QuestionType } from "../schema/question.js";
import type { State } from "../schema/state.js";

export interface StepReport {
  /** What was asked for: a key, the id of an acting noul such as `abort`, or `none` before any decision. */
  action: string;
  /** What the game really did on this tick, or `none` once it is over. */
  executed: string;
  vetoed: boolean;
  /** Why the veto replaced the request on this tick. */
  veto_reason: string | null;
  /** Why the model abstained on this tick, and whether the game's fallback was asked for in its place. */
  abstain_reason: AbstainReason | null;
  fallback: boolean;
  event: string;
  reward: number;
  done: boolean;
  score: number;
}

export interface KeyProbability {
  key: string;
  p: number;
}

/** A question other than the action, as a gauge: p(true), the expected level, or a choice's top probability. */
export interface Gauge {
  id: string;
  type: QuestionType;
  value: number;
  max: number;
  probs: KeyProbability[];
}

export interface DecisionInfo {
  family: string;
  /** The exit that answered the action, from 0. */
  exit: number;
  n_exits: number;
  /** The blocks that ran for this state, their mean over the session, and the model's depth. */
  layers_used: number;
  mean_layers: number;
  max_layers: number;
  /** Whether the questions were already matched to the model, which happens on a session's first decision. */
  static_hit: boolean;
  /** The passes over the state, and whether several questions shared one. s1 makes a pass for each question. */
  forwards: number;
  state_reused: boolean;
}

/** On a tick with no decision, `action`, the probabilities, `info` and `state_text` are those of the last one. */
export interface AiStep extends StepReport {
  policy: "model" | "oracle";
  decided: boolean;
  probs: KeyProbability[];
  secondary: Gauge | null;
  others: Gauge[];
  info: DecisionInfo | null;
  /** The time of the decision and the physics together. */
  micros: number;
  state_text: State;
}

export interface Snapshot {
  kind: string;
  score: number;
  done: boolean;
  stats: EpisodeStats;
  view: unknown;
}

export interface SessionQuestion {
  id: string;
  type: QuestionType;
  instructions: string;
  keys: string[];
  options: string[];
}
