// Has a hosted model label a table's rows. No state is asked about twice.
import { InputError, show, wholeNumber } from "../base/errors.js";
import { count } from "../base/format.js";
import { option } from "../base/option-names.js";
import { range } from "../base/statistics.js";
import { cellText } from "../data/profile.js";
import {
  type Cell,
  checkUsable,
  columnOf,
  locationOf,
  memoryTable,
  missingColumn,
  type Row,
  type Table,
} from "../data/table.js";
import { asList } from "../datasets/table/dataset.js";
import type { PredictedRow } from "../eval/predict.js";
import { labelledBy } from "../inputs/label-reader.js";
import { pairAsObject } from "../schema/answer.js";
import { tokensOf } from "../schema/foreign-answer.js";
import { identityOf, type Questions, type RenderedQuestion } from "../schema/question.js";
import { QuestionSet } from "../schema/request-reader.js";
import { HttpError, isCallersFault, UnsoundResponse } from "../server/errors.js";
import { readUpstream, type UpstreamOptions } from "../server/options.js";
import { Upstream } from "../server/upstream.js";
import type { Progress } from "../train/run.js";
import { PatientUpstream } from "./retries.js";

/** A model's answer to one question about one state, which are both given as hashes. */
export interface SavedLabel {
  state: string;
  id: string;
  question: string;
  /** Null for a refusal. */
  label: string | null;
  /** The model's name. A person's label has none. */
  by: string | null;
}

export interface LabelOptions extends UpstreamOptions {
  questions: Questions;
  upstream: string | URL;
  /** The only columns to send, and those to hold back. */
  inputs?: string | readonly string[];
  ignore?: string | readonly string[];
  /** The most requests under way at once. The default is 8. */
  concurrency?: number;
  /** The most rows to ask about. */
  maxRows?: number;
  /** What `onLabels` was given in earlier runs. Those rows are not asked about again. */
  saved?: Iterable<SavedLabel>;
  onLabels?: (labels: SavedLabel[]) => unknown;
  onProgress?: (progress: Progress) => void;
  /** Ends the asking. The requests under way finish, and the rows so far keep their labels. */
  signal?: AbortSignal;
}

export interface LabelSummary {
  rows: number;
  /** The rows that have every label. */
  labelled: number;
  requests: number;
  input_tokens: number;
  output_tokens: number;
  /** Why the run ended early, if it did. */
  stopped?: string;
  warnings: string[];
}

const TIMEOUT_MS = 60_000;
const MAX_CONCURRENCY = 256;
/** So many failures in a row are no accident of the rows. */
const MAX_FAILURES = 10;

async function hashOf(text: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return btoa(String.fromCharCode(...new Uint8Array(digest, 0, 15)));
}

/** A score's level goes by its description, where that names it. */
function labelOf({ type, keys, legend = [] }: RenderedQuestion, pick: number): string {
  const areNames = legend.every((level) => typeof level === "string" && level) && new Set(legend).size === keys.length;
  return type === "score" && areNames ? (legend[pick] as string) : keys[pick];
}

const keyOf = ({ state, id }: Pick<SavedLabel, "state" | "id">): string => `${state} ${id}`;

export class Labeller {
  readonly added: string[];
  readonly summary: LabelSummary = {
    rows: 0,
    labelled: 0,
    requests: 0,
    input_tokens: 0,
    output_tokens: 0,
    warnings: [],
  };
  readonly #questions: QuestionSet;
  readonly #upstream: Upstream;
  readonly #saved = new Map<string, SavedLabel>();
  #hashes: string[] = [];
  #inputs: string[] = [];
  /** The states that lack a label, by their hash. Only as many as may be asked about are held. */
  readonly #waiting = new Map<string, { state: unknown; location: string }>();
  readonly #states = new Set<string>();

  private constructor(
    private readonly table: Table,
    private readonly options: LabelOptions,
  ) {
    this.#questions = new QuestionSet(options.questions);
    this.#upstream = new Upstream(
      readUpstream({ ...options, upstreamTimeoutMs: options.upstreamTimeoutMs ?? TIMEOUT_MS }),
    );
    const ids = this.#questions.list.map(({ id }) => id);
    this.added = [...ids, ...ids.map(labelledBy)];
    for (const saved of options.saved ?? []) this.#saved.set(keyOf(saved), saved);
  }

  static async open(table: Table, options: LabelOptions): Promise<Labeller> {
    const labeller = new Labeller(table, options);
    labeller.#hashes = await Promise.all(labeller.#questions.list.map((question) => hashOf(identityOf(question))));
    await labeller.#chooseInputs();
    for await (const [row, state] of labeller.#hashedRows(table)) if (!row.role) labeller.#states.add(state);
    return labeller;
  }

  /** The columns that the upstream sees. */
  get inputs(): readonly string[] {
    return this.#inputs;
  }

  async #chooseInputs(): Promise<void> {
    const { table, options } = this;
    // Rows of objects bring their names as they are read.
    for await (const _ of table.hasHeader ? [] : table.rows());
    const [inputs, ignored] = (["inputs", "ignore"] as const).map((name) =>
      asList(options[name]).map((column) => {
        if (columnOf(table, column) < 0) throw missingColumn(table, column, `Pass one of them to ${option(name)}.`);
        return table.columns[columnOf(table, column)];
      }),
    );
    const guesses = this.#questions.list.map(({ id }) => `${id}_guess`);
    const taken = { columns: [...this.added, ...guesses, ...ignored] };
    this.#inputs = (inputs.length > 0 ? inputs : table.columns).filter((name) => columnOf(taken, name) < 0);
    if (this.#inputs.length === 0)
      throw new InputError(`${table.name} has no column to send. Give it one that is not named as a question is.`);
  }

  #cellsOf(table: Table, { cells }: Row, columns: readonly string[]): Cell[] {
    return columns.map((name) => cells[columnOf(table, name)]);
  }

  /** A row with no input has the hash "". The `'` that guards a formula in our own output is no part of a cell. */
  async #hashOf(table: Table, row: Row): Promise<string> {
    const texts = this.#cellsOf(table, row, this.#inputs).map((cell) => cellText(cell)?.replace(/^'/, ""));
    return row.role || texts.every((text) => text === undefined) ? "" : hashOf(JSON.stringify(texts));
  }

  async *#hashedRows(table: Table): AsyncGenerator<[Row, string]> {
    for await (const rows of table.rows()) {
      checkUsable(table, this.#inputs);
      yield* await Promise.all(rows.map(async (row): Promise<[Row, string]> => [row, await this.#hashOf(table, row)]));
    }
  }

  #stateOf(row: Row): unknown {
    const values = this.#cellsOf(this.table, row, this.#inputs).map((cell) =>
      typeof cell === "string" || cell instanceof Date ? (cellText(cell) ?? null) : (cell ?? null),
    );
    return values.length === 1 && typeof values[0] === "string"
      ? values[0]
      : new Map(this.#inputs.map((name, index) => [name, values[index]]));
  }

  /** For each question: the row's own label, or else a saved answer to the question as it is worded now. */
  #labelsOf(table: Table, row: Row, state: string): (Pick<SavedLabel, "label" | "by"> | undefined)[] {
    return this.#questions.list.map(({ id }, index) => {
      const [label, by = null] = this.#cellsOf(table, row, [id, labelledBy(id)]).map((cell) => cellText(cell));
      const saved = this.#saved.get(keyOf({ state, id }));
      return label !== undefined ? { label, by } : saved?.question === this.#hashes[index] ? saved : undefined;
    });
  }

  /**
   * Takes over the labels in an earlier output, among them a person's corrections. Returns the first row whose label
   * would be lost, as it is of no row here and was not saved.
   */
  async adopt(earlier: Table): Promise<Row | undefined> {
    const paid = new Map(this.#saved);
    let orphan: Row | undefined;
    for await (const [row, state] of this.#hashedRows(earlier)) {
      for (const [index, { id }] of this.#questions.list.entries()) {
        const [written, by = null] = this.#cellsOf(earlier, row, [id, labelledBy(id)]).map((cell) => cellText(cell));
        const saved = paid.get(keyOf({ state, id }));
        if (written === undefined || written.replace(/^'/, "") === saved?.label?.replace(/^'/, "").trim()) continue;
        if (!this.#states.has(state)) orphan ??= row;
        // A model's label that was not saved under this state was given for other inputs.
        else if (saved || by === null || paid.size === 0)
          this.#saved.set(keyOf({ state, id }), {
            state,
            id,
            question: this.#hashes[index],
            label: written,
            by: saved ? null : by,
          });
      }
    }
    return orphan;
  }

  async #findWaiting(): Promise<void> {
    const { maxRows = Number.MAX_SAFE_INTEGER } = this.options;
    wholeNumber(option("maxRows"), maxRows, 0);
    for await (const [row, state] of this.#hashedRows(this.table)) {
      if (this.#waiting.size >= maxRows) return;
      if (state && !this.#waiting.has(state) && this.#labelsOf(this.table, row, state).includes(undefined))
        this.#waiting.set(state, { state: this.#stateOf(row), location: locationOf(this.table, row.number) });
    }
  }

  async #askAbout(upstream: PatientUpstream, hash: string, state: unknown): Promise<void> {
    const response = await upstream.ask({ state, questions: this.#questions });
    if (!response) return;
    const [input, output] = tokensOf(response.usage);
    this.summary.requests++;
    this.summary.input_tokens += input;
    this.summary.output_tokens += output;
    const by = String(response.model || this.options.upstreamModel || "a model");
    const labels = this.#questions.list.flatMap((question, index): SavedLabel[] => {
      const [answer, { id }] = [response.checked[index], question];
      if (this.#saved.get(keyOf({ state: hash, id }))?.question === this.#hashes[index]) return [];
      const label = answer && !answer.abstain ? labelOf(question, answer.pick) : null;
      return [{ state: hash, id, question: this.#hashes[index], label, by }];
    });
    for (const label of labels) this.#saved.set(keyOf(label), label);
    await this.options.onLabels?.(labels);
  }

  /** A failure that would strike every row ends the run, and is kept in `summary.stopped`. */
  async ask(): Promise<void> {
    const { concurrency = 8, onProgress, signal } = this.options;
    wholeNumber(option("concurrency"), concurrency, 1, MAX_CONCURRENCY);
    await this.#findWaiting();
    const stop = new AbortController();
    const [queue, total] = [this.#waiting.entries(), this.#waiting.size];
    const failures: string[] = [];
    let [done, inARow] = [0, 0];
    const report = (note?: string) =>
      onProgress?.({ stage: `labelling ${count(total)} rows`, fraction: done / (total || 1), note });
    const end = (reason: string): void => {
      this.summary.stopped ??= reason;
      stop.abort();
    };
    const upstream = new PatientUpstream(
      this.#upstream,
      signal ? AbortSignal.any([signal, stop.signal]) : stop.signal,
      (wait, error) => {
        if (wait >= 2000) report(`Waiting ${Math.round(wait / 1000)} s, as ${error.message}`);
      },
    );
    const work = async (): Promise<void> => {
      for (const [hash, { state, location }] of queue) {
        if (stop.signal.aborted || signal?.aborted) return;
        try {
          await this.#askAbout(upstream, hash, state);
          inARow = 0;
        } catch (error) {
          if (!(error instanceof HttpError || error instanceof InputError)) throw error;
          if (!(isCallersFault(error) || error instanceof UnsoundResponse)) end(error.message);
          else if (failures.push(`${location}: ${error.message}`) && ++inARow >= MAX_FAILURES)
            end(`${MAX_FAILURES} rows in a row got no label. ${failures.at(-1)}`);
        }
        done++;
        report();
      }
    };
    report();
    await Promise.all(range(concurrency).map(() => work().catch((error) => Promise.reject(stop.abort() ?? error))));
    if (failures.length > 0 && !this.summary.stopped) {
      if (this.summary.requests === 0) end(failures[0]);
      else
        this.summary.warnings.push(
          `${count(failures.length)} rows got no label, and the next run asks again. The first is ${failures[0]}`,
        );
    }
  }

  /** Every row of the table's file, with the values of the added columns. */
  async *rows(): AsyncGenerator<PredictedRow[]> {
    const { table, summary } = this;
    let refused = 0;
    for await (const rows of table.allRows?.() ?? table.rows()) {
      const hashes = await Promise.all(rows.map((row) => this.#hashOf(table, row)));
      yield rows.map((row, index) => {
        const labels = row.role === "header" || row.role === "title" ? [] : this.#labelsOf(table, row, hashes[index]);
        if (!row.role) summary.rows++;
        if (!row.role && labels.every((one) => one?.label != null)) summary.labelled++;
        if (labels.some((one) => one?.label === null)) refused++;
        const values = [labels.map((one) => one?.label), labels.map((one) => (one?.label == null ? null : one.by))];
        return { row, values: values.flat().map((value) => value ?? null) };
      });
    }
    if (refused > 0) summary.warnings.push(`the model refused to label ${count(refused)} rows.`);
  }
}

/** Copies of the rows, each with `<id>` and `<id>_labelled_by` for every question. A row keeps a label that it has. */
export async function labelRows<Input extends object>(
  rows: Iterable<Input>,
  options: LabelOptions,
): Promise<{ rows: (Input & Record<string, unknown>)[]; summary: LabelSummary }> {
  if (typeof rows !== "object" || typeof rows?.[Symbol.iterator] !== "function")
    throw new InputError(`the rows must be a list of objects, but are ${show(rows)}.`);
  const given = [...rows];
  const labeller = await Labeller.open(memoryTable("the rows", given), options);
  await labeller.ask();
  const labelled: (Input & Record<string, unknown>)[] = [];
  for await (const batch of labeller.rows())
    for (const { row, values } of batch)
      labelled.push({ ...given[row.number - 1], ...pairAsObject(labeller.added, values) });
  return { rows: labelled, summary: labeller.summary };
}
