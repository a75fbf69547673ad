import type { Json } from "../../schema/json.js";
import type { LearnedQuestion } from "../catalog.js";
import { fieldRowStarts, type Inputs } from "./inputs.js";
import type { NetworkShape, Sizes } from "./network.js";

export interface S2Question extends LearnedQuestion {
  /** The inputs that its training states had. With none of them in a state, it abstains. */
  inputs: string[];
  /** With no text and fewer of them than this, it abstains too. */
  least_inputs?: number;
  /** One for each exit. */
  temperatures: number[];
  /** τ: it is answered at the first exit whose top probability reaches this. At 1 it always takes the last. */
  exit_threshold: number;
  /** For each option, the probability under which an answer that picks it abstains. */
  abstain_below: number[];
}

/** All of a model but its weights. */
export interface Definition {
  name: string;
  sizes: Sizes;
  inputs: Inputs;
  questions: S2Question[];
  /** The settings and amounts of the run that made it. */
  training: Record<string, Json>;
}

/** Tensors by name. */
export type Weights = ReadonlyMap<string, Float32Array>;

/** The first row of each question's options in an exit's weight, and last the number of options. */
export function optionStarts(questions: readonly LearnedQuestion[]): number[] {
  const starts = [0];
  for (const { options } of questions) starts.push(starts[starts.length - 1] + options.length);
  return starts;
}

export function networkShape({ sizes, inputs, questions }: Definition, capacity: number): NetworkShape {
  const denseRows = fieldRowStarts(inputs)[inputs.fields.length];
  const options = optionStarts(questions)[questions.length];
  return { ...sizes, denseRows, sparseRows: inputs.vocabulary.hashes.length, capacity, options };
}
