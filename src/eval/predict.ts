import { InputError, locate, show } from "../base/errors.js";
import { argmax } from "../base/statistics.js";
import type { Spellings } from "../data/profile.js";
import {
  type Cell,
  checkUsable,
  columnOf,
  locationOf,
  numbered,
  objectTable,
  type Row,
  type Table,
} from "../data/table.js";
import { type StateReader, stateReader, wantedColumns } from "../datasets/table/states.js";
import { optionNames, uniqueIds } from "../models/catalog.js";
import { shortlistOf } from "../models/decide.js";
import type { Engine } from "../models/engine.js";
import type { Runtime } from "../models/runtime.js";
import type { BoundQuestion } from "../models/scores.js";
import { vetoInPlace } from "../models/vetoed.js";
import { pairAsObject, type RawAnswer, reasonText } from "../schema/answer.js";
import type { RenderedQuestion } from "../schema/question.js";
import { decideRows, type ThreadOptions } from "./decide-rows.js";
import type { Asking } from "./decide-task.js";

export interface PredictRowsOptions extends Spellings, ThreadOptions {
  /** Adds `<id>_probability_<option>` for every option. */
  probabilities?: boolean;
  /** Adds `<id>_shortlist` for each choice: the few labels that hold the right one, with `; ` between. */
  shortlist?: boolean;
  /** Hears each warning once, such as that no row has one of the model's inputs. */
  onWarning?: (warning: string) => void;
}

/** For each question, `<id>_answer`, `<id>_probability`, `<id>_abstain` and `<id>_abstain_reason`. A noul has `<id>_probability_true` too. */
export type Predictions = Record<`${string}_${"answer" | "shortlist"}`, string> &
  Record<`${string}_probability`, number> &
  Record<`${string}_abstain`, boolean> &
  Record<`${string}_${"abstain" | "veto"}_reason`, string | null> &
  Record<`${string}_probability_${string}`, number>;

const STREAM_BATCH = 1024;

interface AddedColumn {
  name: string;
  question: number;
  value(bound: BoundQuestion, veto: RawAnswer["veto"]): Cell;
  /** For a row that is no data, such as a blank one or a total. */
  unasked?: Cell;
}

const rounded = (probability: number): number => Math.round(1e6 * probability) / 1e6;

/** An answer is the likeliest label, as the training table wrote it. */
function addedColumns(
  { model, options }: Runtime,
  { probabilities: everyOption, shortlist }: PredictRowsOptions,
  isReworded: boolean,
): AddedColumn[] {
  const { questions } = model.definition;
  const all = uniqueIds(questions).flatMap((id, question) => {
    const isNoul = questions[question].type === "noul";
    const names = optionNames(questions[question]);
    const namesIn = ({ asked }: BoundQuestion) => (isReworded && questions[question].open ? asked.keys : names);
    const byOption = (isNoul ? ["false", "true"] : names).map((name, option) => ({
      name: `${id}_probability_${name}`,
      value: ({ probabilities }: BoundQuestion) => rounded(probabilities[option]),
    }));
    const columns: Omit<AddedColumn, "question">[] = [
      { name: `${id}_answer`, value: (bound) => namesIn(bound)[argmax(bound.probabilities)] },
      { name: `${id}_probability`, value: ({ probabilities }) => rounded(probabilities[argmax(probabilities)]) },
      { name: `${id}_abstain`, value: ({ abstain }) => abstain !== undefined, unasked: true },
      ...(everyOption ? byOption : isNoul ? byOption.slice(1) : []),
      { name: `${id}_abstain_reason`, value: ({ abstain }) => (abstain ? reasonText(abstain) : null) },
    ];
    const listed = (bound: BoundQuestion): string[] =>
      shortlistOf(bound, bound.probabilities).map((own) => namesIn(bound)[own]);
    if (shortlist && questions[question].type === "choice")
      columns.push({ name: `${id}_shortlist`, value: (bound) => listed(bound).join("; ") });
    if (options.veto) columns.push({ name: `${id}_veto_reason`, value: (_, veto) => veto?.reason ?? null });
    return columns.map((column, index) => ({ ...column, question, isFirst: index < 3 }));
  });
  // Every question's answer comes before any detail.
  return [...all.filter(({ isFirst }) => isFirst), ...all.filter(({ isFirst }) => !isFirst)];
}

export interface PredictedRow {
  row: Row;
  /** Of the added columns. */
  values: Cell[];
}

/** Each batch of a pipe has a reader of its own. */
interface ReadableRow {
  row: Row;
  states: StateReader;
}

const readable = (rows: Row[], states: StateReader): ReadableRow[] => rows.map((row) => ({ row, states }));

/** Answers a model's questions for each row of a table. */
export class Predictor {
  readonly added: string[];
  readonly warnings = new Set<string>();
  rows = 0;
  abstentions = 0;
  readonly #runtime: Runtime;
  readonly #bound: BoundQuestion[];
  readonly #columns: AddedColumn[];
  readonly #hasVeto: boolean;

  constructor(
    engine: Engine,
    private readonly options: PredictRowsOptions,
    /** Gives an open choice the options of a row. */
    private readonly reword?: (question: RenderedQuestion, row: Row) => RenderedQuestion,
  ) {
    const { runtime } = engine;
    this.#bound = runtime.learned().map(({ bound }) => bound);
    this.#runtime = runtime;
    this.#hasVeto = runtime.options.veto !== undefined;
    this.#columns = addedColumns(runtime, options, reword !== undefined);
    this.added = this.#columns.map(({ name }) => name);
  }

  /** Every row of the table's file, in batches. There is at least one batch, and by then the table's columns are known. */
  async *predict(table: Table): AsyncGenerator<PredictedRow[]> {
    const { reword } = this;
    const questionsOf = (row: Row): BoundQuestion[] =>
      reword
        ? this.#bound.map((own) => (own.policy.open ? this.#runtime.bind(reword(own.asked, row)) : own))
        : this.#bound;
    const ask = ({ row, states }: ReadableRow) =>
      row.role && row.role !== "summary" ? undefined : { state: states.read(row), questions: questionsOf(row) };
    const take = (item: ReadableRow, answered: () => Asking | undefined): PredictedRow => {
      const { row } = item;
      try {
        return { row, values: row.role ? this.#passOver(item, answered) : this.#answer(item, answered) };
      } catch (error) {
        throw locate(locationOf(table, row.number), error);
      }
    };
    yield* decideRows(this.#runtime, this.#read(table), ask, take, this.options);
    yield [];
  }

  async *#read(table: Table): AsyncGenerator<ReadableRow[]> {
    const used = wantedColumns(this.#runtime.model.definition);
    table.expect?.(used, this.#hasVeto);
    let states = table.once ? undefined : await this.#statesOf(table);
    const first: Row[] = [];
    let waiting: Row[] = [];
    for await (const batch of table.allRows?.() ?? table.rows()) {
      checkUsable(table, used);
      waiting = waiting.concat(batch);
      const data = table.once ? batch.filter(({ role }) => !role) : [];
      if (data.length > 0) {
        // A pipe's batch is read together with its first rows, so that what settled a spelling there holds for all.
        states = await this.#statesOf(holding(table, first.concat(data)));
        first.push(...data.slice(0, STREAM_BATCH - first.length));
      }
      if (states) yield readable(waiting.splice(0), states);
    }
    if (!states && table.hasHeader) states = await this.#statesOf(holding(table, []));
    if (states) yield readable(waiting, states);
  }

  async #statesOf(table: Table): Promise<StateReader> {
    const states = await stateReader(table, this.#runtime.model.definition, this.options, [], this.#hasVeto);
    for (const warning of states.warnings) {
      if (!this.warnings.has(warning)) this.options.onWarning?.(warning);
      this.warnings.add(warning);
    }
    return states;
  }

  #values({ row, states }: ReadableRow, answered: () => Asking | undefined): Cell[] {
    const { questions } = answered() as Asking;
    const marks = vetoInPlace(this.#runtime, states.whole?.(row), questions);
    return this.#columns.map(({ question, value }) => value(questions[question], marks?.get(questions[question])));
  }

  #answer(item: ReadableRow, answered: () => Asking | undefined): Cell[] {
    const values = this.#values(item, answered);
    this.rows++;
    this.abstentions += Number(values.includes(true));
    return values;
  }

  /** What looks like a total or a row of units may be data after all, so it gets a guess if it can be read. */
  #passOver(item: ReadableRow, answered: () => Asking | undefined): Cell[] {
    let guess: Cell[] = [];
    try {
      if (item.row.role === "summary") guess = this.#values(item, answered);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
    return this.#columns.map(({ unasked }, index) => unasked ?? guess[index]);
  }
}

const holding = (table: Table, rows: Row[]): Table => ({
  ...table,
  async *rows() {
    yield rows;
  },
});

/** A table's rows as objects, with their cells as the file has them. */
export async function* predictTable(
  engine: Engine,
  table: Table,
  options: PredictRowsOptions,
): AsyncGenerator<Record<string, unknown> & Predictions> {
  const predictor = new Predictor(engine, options);
  const { added } = predictor;
  for await (const batch of predictor.predict(table)) {
    const kept = [...table.columns.keys()].filter((index) => columnOf({ columns: added }, table.columns[index]) < 0);
    const columns = [...kept.map((index) => table.columns[index]), ...added];
    for (const { row, values } of batch) {
      if (row.role && row.role !== "summary") continue;
      yield pairAsObject(columns, [...kept.map((index) => row.cells[index]), ...values]) as Predictions;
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
  const predictor = new Predictor(engine, options);
  // The rows that have been read and not yet answered, the oldest first.
  const batches: Input[][] = [];
  let [read, done] = [0, 0];
  const table = objectTable("the rows", "row", async function* () {
    for await (const batch of batchesOf(rows)) {
      batches.push(batch);
      yield [...numbered(batch, read)];
      read += batch.length;
    }
  });
  for await (const predicted of predictor.predict({ ...table, once: true, datesAreInstants: true })) {
    for (const { row, values } of predicted) {
      if (row.number > done + batches[0].length) done += batches.splice(0, 1)[0].length;
      yield { ...batches[0][row.number - 1 - done], ...(pairAsObject(predictor.added, values) as Predictions) };
    }
  }
}
