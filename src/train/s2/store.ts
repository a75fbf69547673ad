import { ranked } from "../../base/collections.js";
import { sum, tally } from "../../base/statistics.js";
import { fieldRowStarts, type Inputs, inputNames, maxFeatures } from "../../inputs/inputs.js";
import type { S2Question } from "../../models/s2/definition.js";
import { Featurizer } from "../../models/s2/featurizer.js";
import type { State } from "../../schema/state.js";
import { ExampleStore } from "../fit/examples.js";

/** An example's own words are its features, as pairs of a table row and a weight, with those of texts last. */
export class S2Store extends ExampleStore {
  protected readonly wordsPerItem = 2;
  /** For each question, the inputs that its examples have had. */
  readonly #inputsOf: Set<number>[] = [];
  /** For each question, how many of its examples have had each number of inputs. */
  readonly #knownCounts: Map<number, number>[] = [];
  readonly #featurizer: Featurizer;
  readonly #features: Int32Array;
  readonly #firstTextRow: number;

  constructor(
    private readonly inputs: Inputs,
    shared: boolean,
  ) {
    super(shared);
    this.#features = new Int32Array(2 * maxFeatures(inputs));
    this.#firstTextRow = fieldRowStarts(inputs)[inputs.fields.length];
    this.#featurizer = new Featurizer(inputs, this.#features);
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
    this.#inputsOf[question] ??= new Set();
    this.#knownCounts[question] ??= new Map();
    const total = this.inputs.fields.length + this.inputs.texts.length;
    let known = 0;
    for (let input = 0; input < total; input++) {
      if (!this.#featurizer.knows(input)) continue;
      this.#inputsOf[question].add(input);
      known++;
    }
    tally(this.#knownCounts[question], known);
  }

  /** Half the inputs that a question's examples most often have, or fewer if that would leave out 2% of them. */
  #leastInputsOf(question: number): number {
    const counts = this.#knownCounts[question] ?? new Map([[0, 1]]);
    const under = (least: number): number =>
      sum([...counts].map(([known, examples]) => (known < least ? examples : 0)));
    let least = Math.ceil(ranked(counts)[0] / 2);
    while (under(least) > 0.02 * under(Number.POSITIVE_INFINITY)) least--;
    return least;
  }

  describe(question: S2Question, index: number, areTypical: boolean): void {
    question.inputs = inputNames(this.inputs).filter((_, input) => this.#inputsOf[index]?.has(input));
    if (areTypical) question.least_inputs = this.#leastInputsOf(index);
  }
}
