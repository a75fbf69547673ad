import { fieldRowStarts, type Inputs, maxFeatures } from "../../inputs/inputs.js";
import { Featurizer } from "../../models/featurizer.js";
import type { State } from "../../schema/state.js";
import { ExampleStore } from "../fit/examples.js";

/** An example's own words are its features, as pairs of a table row and a weight, with those of texts last. */
export class S2Store extends ExampleStore {
  protected readonly wordsPerItem = 2;
  readonly #features: Int32Array;
  readonly #firstTextRow: number;

  constructor(inputs: Inputs, shared: boolean) {
    const features = new Int32Array(2 * maxFeatures(inputs));
    super(new Featurizer(inputs, features), shared);
    this.#features = features;
    this.#firstTextRow = fieldRowStarts(inputs)[inputs.fields.length];
  }

  protected encode(state: State): Int32Array {
    this.featurizer.read(state);
    const features = this.#features;
    const end = 2 * this.featurizer.count;
    for (let at = 0, fieldsEnd = 0; this.#firstTextRow > 0 && at < end; at += 2) {
      if (features[at] >= this.#firstTextRow) continue;
      for (let half = 0; at > fieldsEnd && half < 2; half++)
        [features[fieldsEnd + half], features[at + half]] = [features[at + half], features[fieldsEnd + half]];
      fieldsEnd += 2;
    }
    return features.subarray(0, end);
  }
}
