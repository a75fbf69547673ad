import { locate } from "../base/errors.js";
import { argmax } from "../base/statistics.js";
import { columnOf, locationOf, type Row, type Table } from "../data/table.js";
import type { StateReader } from "../datasets/table/states.js";
import { optionNames, uniqueIds } from "../models/catalog.js";
import type { Runtime } from "../models/runtime.js";

/** Adds three columns for each question to a table's rows. A table that has them already gets them replaced. */
export class Labeller {
  readonly added: string[];
  /** The indices of the table's own columns that are kept. */
  readonly kept: number[];
  rows = 0;
  abstentions = 0;
  readonly #names: string[][];

  constructor(
    private readonly runtime: Runtime,
    private readonly table: Table,
    private readonly states: StateReader,
  ) {
    const { questions } = runtime.model.definition;
    this.added = uniqueIds(questions).flatMap((id) =>
      ["answer", "probability", "abstain"].map((part) => `${id}_${part}`),
    );
    this.kept = [...table.columns.keys()].filter(
      (index) => columnOf({ columns: this.added }, table.columns[index]) < 0,
    );
    this.#names = questions.map(optionNames);
  }

  /** The values of the added columns. An answer is the likeliest label, as the training table wrote it. */
  label(row: Row): (string | number | boolean)[] {
    const { model } = this.runtime;
    try {
      model.read(this.states.read(row));
      for (const { bound } of this.runtime.learned()) model.answer(bound);
    } catch (error) {
      throw locate(locationOf(this.table, row.number), error);
    }
    const values = this.runtime.learned().flatMap(({ bound }, question) => {
      const answer = argmax(bound.probabilities);
      return [this.#names[question][answer], Math.round(1e6 * bound.probabilities[answer]) / 1e6, bound.abstain];
    });
    this.rows++;
    this.abstentions += Number(values.includes(true));
    return values;
  }
}
