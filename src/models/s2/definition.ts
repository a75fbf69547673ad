import { fieldRowStarts } from "../../inputs/inputs.js";
import { optionStarts } from "../catalog.js";
import type { BoundQuestion, ModelDefinition, Sizes, TrainedQuestion } from "../model.js";
import type { NetworkShape } from "./network.js";

/** With none of its inputs in a state, it abstains. */
export interface S2Question extends TrainedQuestion {
  /** With no text and fewer of them than this, it abstains too. */
  least_inputs?: number;
}

export interface S2Bound extends BoundQuestion {
  readonly learned: S2Question;
  readonly firstOption: number;
  readonly inputs: readonly number[];
}

/** All of an s2 model but its weights. */
export interface Definition extends ModelDefinition {
  sizes: Sizes;
  questions: S2Question[];
}

export function networkShape({ sizes, inputs, questions }: Definition, capacity: number): NetworkShape {
  const denseRows = fieldRowStarts(inputs)[inputs.fields.length];
  const options = optionStarts(questions)[questions.length];
  return { ...sizes, denseRows, sparseRows: inputs.vocabulary.hashes.length, capacity, options };
}
