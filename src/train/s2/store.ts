import { fieldRowStarts, type Inputs, maxFeatures } from "../../inputs/inputs.js";
import type { TrainedQuestion } from "../../models/definition.js";
import { Featurizer } from "../../models/featurizer.js";
import type { State } from "../../schema/state.js";
import { ExampleStore } from "../fit/examples.js";
import { InputSurvey } from "../fit/input-survey.js";

/** An example's own words are its features, as pairs of a table row and a weight, with those of texts last. */
export class S2Store extends ExampleStore {
  protected readonly wordsPerItem = 2;
  readonly #survey: InputSurvey;
  readonly #featurizer: Featurizer;
  readonly #features: Int32Array;
  readonly #firstTextRow: number;

  constructor(inputs: Inputs, shared: boolean) {
    super(shared);
    this.#features = new Int32Array(2 * maxFeatures(inputs));
    this.#firstTextRow = fieldRowStarts(inputs)[inputs.fields.length];
    this.#featurizer = new Featurizer(inputs, this.#features);
    this.#survey = new InputSurvey(this.#featurizer);
  }

  protected encode(state: State): Int32Array {
    this.#featurizer.read(state);
    const features = this.#features;
    const end = 2 * this.#featurizer.count;
    for (let at = 0, fieldsEnd = 0; this.#firstTextRow > 0 && at < end; at += 2) {
      if (features[at] >= this.#firstTextRow) continue;
      for (let half = 0; at > fieldsEnd && half < 2; half++)
        [features[fieldsEnd + half], features[at + half]] = [features[at + half], features[fieldsEnd + half]];
      fieldsEnd += 2;
    }
    return features.subarray(0, end);
  }

  protected note(question: number): void {
    this.#survey.note(question);
  }

  protected describeStates(question: TrainedQuestion, index: number, areTypical: boolean): void {
    this.#survey.describe(question, index, areTypical);
  }
}
