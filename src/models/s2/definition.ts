import { fieldRowStarts } from "../../inputs/inputs.js";
import { optionStarts } from "../catalog.js";
import type { ModelDefinition, Sizes } from "../definition.js";
import type { NetworkShape } from "./network.js";

/** All of an s2 model but its weights. */
export interface Definition extends ModelDefinition {
  sizes: Sizes;
}

/** The name of the head that follows this many blocks. */
export const s2Head = (blocks: number): string => `s2.${blocks}`;

export function networkShape({ sizes, inputs, questions }: Definition, capacity: number): NetworkShape {
  const denseRows = fieldRowStarts(inputs)[inputs.fields.length];
  const options = optionStarts(questions)[questions.length];
  return { ...sizes, denseRows, sparseRows: inputs.vocabulary.hashes.length, capacity, options };
}
