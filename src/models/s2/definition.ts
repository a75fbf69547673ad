import { fieldRowStarts } from "../../inputs/inputs.js";
import type { LearnedQuestion } from "../catalog.js";
import type { ModelDefinition, TrainedQuestion } from "../model.js";
import type { NetworkShape, Sizes } from "./network.js";

/** With none of its inputs in a state, it abstains. */
export interface S2Question extends TrainedQuestion {
  /** With no text and fewer of them than this, it abstains too. */
  least_inputs?: number;
}

/** All of an s2 model but its weights. */
export interface Definition extends ModelDefinition {
  sizes: Sizes;
  questions: S2Question[];
}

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
