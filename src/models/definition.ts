// What the files of both families say of a model, besides its weights.

import type { Precision } from "../gguf/precision.js";
import type { Inputs } from "../inputs/inputs.js";
import type { Json } from "../schema/json.js";
import type { LearnedQuestion } from "./catalog.js";
import type { Policy } from "./policy.js";

export interface TrainedQuestion extends LearnedQuestion, Policy {
  /** The inputs that its training states had. */
  inputs: string[];
  /** With no text and fewer of its inputs than this, it abstains. */
  least_inputs?: number;
}

/** The sizes that an architecture name stands for. */
export interface Sizes {
  width: number;
  hidden: number;
  blocks: number;
}

/** How many rows had a word: by the hash of the word paired with a key, such as an option's index among all questions'. */
export interface Lexicon {
  hashes: Int32Array;
  counts: Float32Array;
}

export interface ModelDefinition {
  name: string;
  inputs: Inputs;
  questions: TrainedQuestion[];
  /** Only s2 has one, for its texts. */
  lexicon?: Lexicon;
  /** The settings and amounts of the run that made it. */
  training: Record<string, Json>;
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
  encoder?: { origin: string; licence: string; max_tokens: number; distilled: boolean; tuned: boolean };
  /**
   * For s2: each question's temperature at each exit, under `source/id` where two share an id.
   * For s1: one temperature under each of llama.cpp's keys, such as `choice.3_5`.
   */
  temperatures: Record<string, number[]>;
}
