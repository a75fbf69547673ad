import { InputError, locate, show } from "../base/errors.js";
import { yieldToEventLoop } from "../base/pool.js";
import { argmax } from "../base/statistics.js";
import type { Spellings } from "../data/profile.js";
import {
  columnOf,
  inBatches,
  locationOf,
  type NumberedValue,
  numbered,
  objectTable,
  type Row,
  type Table,
} from "../data/table.js";
import { type StateReader, stateReader } from "../datasets/table/states.js";
import { optionNames, uniqueIds } from "../models/catalog.js";
import type { Engine } from "../models/engine.js";
import type { Runtime } from "../models/runtime.js";
import { pairAsObject } from "../schema/answer.js";

export interface PredictRowsOptions extends Spellings {
  /** Hears each warning once, such as that no row has one of the model's inputs. */
  onWarning?: (warning: string) => void;
  signal?: AbortSignal;
}

/** For each question, `<id>_answer`, `<id>_probability` and `<id>_abstain`. */
export type Predictions = Record<`${string}_answer`, string> &
  Record<`${string}_probability`, number> &
  Record<`${string}_abstain`, boolean>;

const STREAM_BATCH = 1024;

/** Adds three columns for each question to a table's rows. A table that has them already gets them replaced. */
export class Predictor {
  readonly added: string[];
  /** The indices of the table's own columns that are kept. */
  readonly kept: number[];
  rows = 0;
  abstentions = 0;
  readonly #names: string[][];

  static async open({ runtime }: Engine, table: Table, spellings: Spellings): Promise<Predictor> {
    runtime.checkListed();
    return new Predictor(runtime, table, await stateReader(table, runtime.model.definition, spellings));
  }

  private constructor(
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

  get warnings(): readonly string[] {
    return this.states.warnings;
  }

  /** The values of the added columns. An answer is the likeliest label, as the training table wrote it. */
  predict(row: Row): (string | number | boolean)[] {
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

/** A table's rows as objects, with their cells as the file has them. */
export async function* predictTable(
  engine: Engine,
  table: Table,
  options: PredictRowsOptions,
): AsyncGenerator<Record<string, unknown> & Predictions> {
  const predictor = await Predictor.open(engine, table, options);
  for (const warning of predictor.warnings) options.onWarning?.(warning);
  const { kept, added } = predictor;
  const columns = [...kept.map((index) => table.columns[index]), ...added];
  for await (const rows of table.rows()) {
    await yieldToEventLoop(options.signal);
    for (const row of rows) {
      const cells = [...kept.map((index) => row.cells[index]), ...predictor.predict(row)];
      yield pairAsObject(columns, cells) as Predictions;
    }
  }
}

/** An array is held already, so it is one batch, and all of it shows how its numbers and dates are written. */
async function* batchesOf<Item>(rows: Iterable<Item> | AsyncIterable<Item>): AsyncGenerator<Item[]> {
  if (typeof rows !== "object" || rows === null || !(Symbol.iterator in rows || Symbol.asyncIterator in rows)) {
    throw new InputError(`the rows must be a list or a stream of objects, but are ${show(rows)}.`);
  }
  const size = Array.isArray(rows) ? rows.length : STREAM_BATCH;
  let batch: Item[] = [];
  for await (const row of rows) {
    if (batch.push(row) < size) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}

/** Yields a copy of each row with the model's answers added, as `skycmd predict` does. A stream is never held whole. */
export async function* predictRows<Input extends object>(
  engine: Engine,
  rows: Iterable<Input> | AsyncIterable<Input>,
  options: PredictRowsOptions = {},
): AsyncGenerator<Input & Predictions> {
  const warned = new Set<string>();
  let firstBatch: NumberedValue[] = [];
  let done = 0;
  for await (const batch of batchesOf(rows)) {
    // Each batch is read together with the first, so that what settled a spelling there holds for all.
    const values = [...firstBatch, ...numbered(batch, done)];
    const table = objectTable("the rows", "row", () => inBatches(values));
    const predictor = await Predictor.open(engine, table, options);
    for (const warning of predictor.warnings) {
      if (!warned.has(warning)) options.onWarning?.(warning);
      warned.add(warning);
    }
    for await (const read of table.rows()) {
      await yieldToEventLoop(options.signal);
      for (const row of read.filter(({ number }) => number > done)) {
        const predictions = pairAsObject(predictor.added, predictor.predict(row)) as Predictions;
        yield { ...batch[row.number - done - 1], ...predictions };
      }
    }
    if (done === 0) firstBatch = values;
    done += batch.length;
  }
}
