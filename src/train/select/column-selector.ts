import { getOrCreate } from "../../base/collections.js";
import { createRandom, shuffle } from "../../base/random.js";
import { argmax, clamp, sum } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import { type Inputs, stateNames } from "../../inputs/inputs.js";
import type { Targets } from "./additive-model.js";
import { type BinnedColumn, binColumns, keepColumns, readTargets, targetCount } from "./columns.js";
import { selectColumns } from "./stepwise.js";

/** The sample has as many rows as this many products of a column and a target allow. */
const SAMPLE = { products: 2e6, minRows: 2000, maxRows: 20_000 };

/**
 * Picks the columns that some of a dataset's rows speak for. Each fold picks from its own training rows: among hundreds
 * of columns some fit any labels by chance, and would flatter the held-out rows if those had a say.
 */
export class ColumnSelector {
  /** The dataset's rows that the tests read, in random order. */
  readonly #sample: number[];
  readonly #columns: BinnedColumn[];
  readonly #targets: Targets;
  readonly #byRows = new Map<Int32Array, Inputs>();
  readonly #byColumns = new Map<string, Inputs>();

  /** `rows` are all that may be trained on. The columns in `required` always stay. */
  constructor(
    private readonly dataset: Dataset,
    rows: Int32Array,
    copyOf: Int32Array,
    required: readonly string[],
    private readonly seed: number,
  ) {
    const { inputs, questions } = dataset;
    const products = stateNames(inputs).length * sum(questions.map(targetCount));
    const size = clamp(Math.floor(SAMPLE.products / products), SAMPLE.minRows, SAMPLE.maxRows);
    this.#sample = this.#withoutRepeats(shuffle(createRandom(seed, 4), [...rows]).slice(0, size), copyOf);
    const examples = this.#sample.map((row) => dataset.rows[row]);
    this.#columns = binColumns(inputs, examples, required);
    this.#targets = readTargets(questions, examples);
  }

  /** A row that is given twice would count as twice the evidence for each of its values. */
  #withoutRepeats(rows: number[], copyOf: Int32Array): number[] {
    const copies = new Int32Array(copyOf.length);
    for (const row of rows) copies[copyOf[row]]++;
    const seen = new Set<string>();
    return rows.filter((row) => {
      if (!(copies[copyOf[row]] > 1)) return true;
      const { state, labels } = this.dataset.rows[row];
      const key = JSON.stringify([state, labels.map(({ question, target }) => [question, argmax(target)])]);
      return !seen.has(key) && seen.add(key);
    });
  }

  /** The inputs to fit these rows with. The same columns give the same object, and all of them the dataset's own. */
  inputsFor(rows: Int32Array): Inputs {
    return getOrCreate(this.#byRows, rows, () => {
      const { dataset } = this;
      const isGiven = new Uint8Array(dataset.rows.length);
      for (const row of rows) isGiven[row] = 1;
      const sampled = Int32Array.from(this.#sample.keys()).filter((index) => isGiven[this.#sample[index]]);
      const chosen = selectColumns(this.#columns, this.#targets, sampled, this.seed);
      if (chosen.size === this.#columns.length) return dataset.inputs;
      const names = this.#columns.filter((column) => chosen.has(column)).map(({ name }) => name);
      return getOrCreate(this.#byColumns, JSON.stringify(names), () =>
        keepColumns(dataset.inputs, names, dataset.rows),
      );
    });
  }
}
