import type { Waiter } from "../base/pool.js";
import type { Precision } from "../gguf/precision.js";
import type { Attachment } from "../gguf/write.js";
import type { Attribution } from "../schema/answer.js";
import type { RenderedQuestion } from "../schema/question.js";
import type { ModelFacts } from "./definition.js";
import type { Featurizer } from "./featurizer.js";
import type { Exit } from "./policy.js";
import type { BoundQuestion, Findings, Scores, Substitution } from "./scores.js";

export interface RunOptions {
  /** For s1: cut the end off a state that is too long, in place of refusing it. The answer says how much. */
  truncate?: boolean;
  /** The compiled `skycmd/kernels.wasm`, for runtimes that may not compile bytes. */
  wasm?: WebAssembly.Module;
}

/** A list of logits, which a policy names in an exit's mix. */
export interface Head {
  /** The layers of its scorer that must run for it. */
  readonly layers: number;
  /** The head of an earlier scorer that it runs. */
  readonly after?: string;
  /** Adds `weight` times its logits, for the state that was read last, in the order of the asked options. */
  addLogits(into: Float64Array, bound: BoundQuestion, weight: number): void;
}

/** Turns a state and a question into logits, doubts and signals. It decides nothing. */
export interface Scorer {
  readonly heads: Readonly<Record<string, Head>>;
  /** Scorers read in their order, so the network's featurizer already holds the state. */
  read?(state: unknown): void;
  /** Amends what the scorers before it have found. */
  inspect?(found: Findings, bound: BoundQuestion): void;
  measure?(bound: BoundQuestion, exit: Exit, option: number): void;
  /** Calls `work`, and then does the slow part of what that asked for, in batches and with pauses. */
  prepare?(work: () => void, waiter?: Waiter): Promise<void> | undefined;
  /** Where it can give any text a vector of length 1, as it gives the state one for this `head`. */
  vectors?: { head: string; ofState(): Float32Array; ofText(text: string): Float32Array };
  /** The state as a vector, in which like states are near each other. */
  embedding?(): Float32Array;
  /** Adds itself to the facts of the scorers before it. */
  describe?(facts: ModelFacts): ModelFacts;
  /** Its part of the model's file. */
  attachment?(precision: Precision): Attachment;
}

/** The first scorer of a model, s1 or s2, whose family the file is of. */
export interface NetworkScorer extends Scorer {
  readonly featurizer: Featurizer;
  /** The tokens that the present state and its answers have taken. */
  readonly tokens: number;
  /** With none, every answer is taken to hang on a doubtful value. */
  substitute?(substitutions: readonly Substitution[], work: () => void): void;
  /** Where it can score a question that the file does not list: the exit for that. */
  exitFor?(asked: RenderedQuestion): Exit;
  /** A quicker way than to leave out each word, for a model whose logits are all its own. */
  explain?(scores: Scores, bound: readonly BoundQuestion[]): Attribution[][];
  facts(): ModelFacts;
  write(precision: Precision, attachments: readonly Attachment[]): Uint8Array;
}
