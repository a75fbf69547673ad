import { fieldRowStarts } from "../../inputs/inputs.js";
import { optionStarts } from "../catalog.js";
import type { BoundQuestion, ModelDefinition, Sizes, TrainedQuestion } from "../definition.js";
import type { Needs } from "../trials.js";
import type { NetworkShape } from "./network.js";

export interface S2Bound extends BoundQuestion {
  readonly learned: TrainedQuestion;
  readonly firstOption: number;
  readonly needs: Needs;
}

/** All of an s2 model but its weights. */
export interface Definition extends ModelDefinition {
  sizes: Sizes;
}

export function networkShape({ sizes, inputs, questions }: Definition, capacity: number): NetworkShape {
  const denseRows = fieldRowStarts(inputs)[inputs.fields.length];
  const options = optionStarts(questions)[questions.length];
  return { ...sizes, denseRows, sparseRows: inputs.vocabulary.hashes.length, capacity, options };
}
