// What the two families have in common.

import type { Precision } from "../gguf/precision.js";
import type { Inputs } from "../inputs/inputs.js";
import type { AbstainReason, Attribution } from "../schema/answer.js";
import type { Json } from "../schema/json.js";
import type { LegalMask } from "../schema/legal.js";
import type { RenderedQuestion } from "../schema/question.js";
import type { LearnedQuestion, Match } from "./catalog.js";

/** What one target accuracy gives, on the rows that were held out in training. */
export interface TargetPoint {
  target_accuracy: number;
  /** Whether the count of held-out mistakes shows the target to hold. Otherwise it is estimated. */
  assured: boolean;
  coverage: number;
  /** Null if no row is answered. */
  answered_accuracy: number | null;
  abstain_below: number[];
}

export interface TrainedQuestion extends LearnedQuestion {
  /** The inputs that its training states had. */
  inputs: string[];
  /** Those that they always had. Format 1 does not say. */
  required?: string[];
  /** With no text and fewer of its inputs than this, it abstains. */
  least_inputs?: number;
  /** One for each exit. */
  temperatures: number[];
  /** τ: it is answered at the first exit whose top probability reaches this. At 1 it always takes the last. */
  exit_threshold: number;
  /** For each option, the probability under which an answer that picks it abstains. */
  abstain_below: number[];
  /** The target that those thresholds are for, and the thresholds of others, lowest first. Games have neither. */
  target_accuracy?: number;
  target_curve?: TargetPoint[];
}

/** The sizes that an architecture name stands for. */
export interface Sizes {
  width: number;
  hidden: number;
  blocks: number;
}

export interface ModelDefinition {
  name: string;
  inputs: Inputs;
  questions: TrainedQuestion[];
  /** The settings and amounts of the run that made it. */
  training: Record<string, Json>;
}

/** A question made ready for one model, and its latest answer. Each `answer` overwrites the one before. */
export interface BoundQuestion {
  /** In the order of the asked options. */
  readonly probabilities: Float64Array;
  /** The options that the next answer may take. */
  legal?: LegalMask;
  abstain: AbstainReason | undefined;
  /** Whether the state is of the kind that the question was trained on. */
  applies: boolean;
  /** The exit that answered. */
  exit: number;
  /** The tokens that were cut from the end of the state. */
  cutTokens: number;
  /** Its question is −1 where the model lists none that it is. */
  readonly match: Match;
  readonly guessed: boolean;
}

export interface RunOptions {
  /** Answer at the first exit whose top probability reaches this, in place of the model's own τ. 1 is full depth. */
  exitThreshold?: number;
  /** For s1: cut the end off a state that is too long, in place of refusing it. The answer says how much. */
  truncate?: boolean;
  /** The compiled `skycmd/kernels.wasm`, for runtimes that may not compile bytes. */
  wasm?: WebAssembly.Module;
}

/** The part of `info()` that depends on the family. */
export interface ModelFacts {
  arch: string;
  /** Null for a file from elsewhere. */
  format_version: number | null;
  precision: Precision;
  n_params: number;
  hidden_size: number;
  /** For s1: its attention heads, its tokens, and the most of them in a prompt. */
  n_heads?: number;
  vocab_size?: number;
  max_tokens?: number;
  /** Where its pretrained encoder came from. A distilled model keeps only what it learned of the encoder's tokens. */
  encoder?: { origin: string; licence: string; max_tokens: number; distilled: boolean };
  /**
   * For s2: each question's temperature at each exit, under `source/id` where two share an id.
   * For s1: one temperature under each of llama.cpp's keys, such as `choice.3_5`.
   */
  temperatures: Record<string, number[]>;
}

/** Runs on one state at a time: `read` a state, then `answer` any questions about it. */
export interface Model {
  readonly family: "s1" | "s2";
  readonly definition: ModelDefinition;
  readonly exits: number;
  readonly layers: number;
  /** The layers that have run for the present state, and the tokens that its answers have taken. */
  readonly layersUsed: number;
  readonly tokens: number;
  bind(asked: RenderedQuestion, match: Match, guessed: boolean): BoundQuestion;
  read(state: unknown): void;
  /** Puts the question's logits at one exit in its `probabilities`. */
  logits(bound: BoundQuestion, exit: number): void;
  answer(bound: BoundQuestion): void;
  /** For the state that has just been read and answered: what drove each answer. */
  explain(bound: readonly BoundQuestion[], max: number): Attribution[][];
  /**
   * Where answering these questions about the state would run an encoder, or with no questions in any case: runs it, in a
   * batch and with pauses, so that the answer is then quick. It reads the state.
   */
  prepare?(state: unknown, bound: readonly BoundQuestion[] | undefined): Promise<void> | undefined;
  embedding?(): Float32Array;
  facts(): ModelFacts;
  /** The model as a GGUF file. */
  convert(precision: Precision): Uint8Array;
}
