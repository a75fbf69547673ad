// Has a hosted model label a table's rows. No state is asked about twice.

import { allOf } from "../base/collections.js";
import { InputError, wholeNumber } from "../base/errors.js";
import { count } from "../base/format.js";
import { option } from "../base/option-names.js";
import { cellText } from "../data/profile.js";
import {
  type Cell,
  checkUsable,
  columnOf,
  listOfRows,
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
import { readUpstream, type UpstreamOptions } from "../server/options.js";
import { Upstream } from "../server/upstream.js";
import type { Progress } from "../train/run.js";
import { askAll, type Job } from "./ask-all.js";
import { type PatientAsk, patiently } from "./retries.js";

export interface Label {
  /** Null for a refusal. */
  label: string | null;
  /** The model's name. A person's label has none. */
  by: string | null;
}

/** A model's answer to one question about one state, which are both given as hashes. */
export interface SavedLabel extends Label {
  state: string;
  id: string;
  question: string;
}

/** A row to label. */
export interface Subject {
  /** Its cells are under the input's columns. */
  row: Row;
  location: string;
  /** The hash of its cells, whichever of them are sent. */
  key: string;
  /** What its answers may be saved under. New ones go under the first, which is "" if it has nothing to send. */
  hashes: string[];
  /** For each question, the label that it has already. */
  own: (Label | undefined)[];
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

export const NO_LABEL: Label = { label: null, by: null };

const TIMEOUT_MS = 60_000;
const MAX_CONCURRENCY = 256;

async function hashOf(text: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return btoa(String.fromCharCode(...new Uint8Array(digest, 0, 15)));
}

/** A score's level goes by its description, where that names it. */
function labelOf({ type, keys, legend = [] }: RenderedQuestion, pick: number): string {
  const areNames = legend.every((level) => typeof level === "string" && level) && new Set(legend).size === keys.length;
  return type === "score" && areNames ? (legend[pick] as string) : keys[pick];
}

const keyOf = ({ state, id, question }: Omit<SavedLabel, keyof Label>): string => `${state} ${question} ${id}`;

export function labelIn(table: Table, { cells }: Row, id: string): Label {
  const [label = null, by = null] = [id, labelledBy(id)].map((name) => cellText(cells[columnOf(table, name)]));
  return { label, by };
}

export class Labeller {
  readonly ids: string[];
  readonly added: string[];
  /** The columns that the upstream sees, and those that a row is known by. */
  inputs: string[] = [];
  keyColumns: string[] = [];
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
  /** Where and why this run got its first refusal. */
  #refusal: string | undefined;
  #refused = 0;

  private constructor(
    readonly table: Table,
    private readonly options: LabelOptions,
  ) {
    this.#questions = new QuestionSet(options.questions);
    this.#upstream = new Upstream(
      readUpstream({ ...options, upstreamTimeoutMs: options.upstreamTimeoutMs ?? TIMEOUT_MS }),
    );
    this.ids = this.#questions.list.map(({ id }) => id);
    this.added = [...this.ids, ...this.ids.map(labelledBy)];
    for (const saved of options.saved ?? []) this.#saved.set(keyOf(saved), saved);
  }

  static async open(table: Table, options: LabelOptions): Promise<Labeller> {
    const labeller = new Labeller(table, options);
    labeller.#hashes = await Promise.all(labeller.#questions.list.map((question) => hashOf(identityOf(question))));
    await labeller.#chooseInputs();
    return labeller;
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
    const taken = [...this.added, ...this.ids.map((id) => `${id}_guess`)];
    const without = (names: string[], columns: string[]) => names.filter((name) => columnOf({ columns }, name) < 0);
    this.keyColumns = without(table.columns, taken);
    this.inputs = without(inputs.length > 0 ? inputs : table.columns, [...taken, ...ignored]);
    if (this.inputs.length === 0)
      throw new InputError(`${table.name} has no column to send. Give it one that is not named as a question is.`);
  }

  #cellsOf({ cells }: Row, columns: readonly string[]): Cell[] {
    return columns.map((name) => cells[columnOf(this.table, name)]);
  }

  /** The `'` that guards a formula in our own output is no part of a cell. */
  async #hashOf(row: Row, columns: readonly string[]): Promise<string> {
    const texts = this.#cellsOf(row, columns).map((cell) => cellText(cell)?.replace(/^'/, ""));
    return row.role || texts.every((text) => text === undefined) ? "" : hashOf(JSON.stringify(texts));
  }

  async subjectOf(row: Row): Promise<Subject> {
    const { table, inputs, keyColumns } = this;
    const state = await this.#hashOf(row, inputs);
    const key = String(keyColumns) === String(inputs) ? state : await this.#hashOf(row, keyColumns);
    const own = this.ids.map((id) => labelIn(table, row, id)).map((one) => (one.label === null ? undefined : one));
    return { row, location: locationOf(table, row.number), key, hashes: [state, key + state], own };
  }

  async *subjects(batches = this.table.rows()): AsyncGenerator<Subject[]> {
    for await (const rows of batches) {
      checkUsable(this.table, this.inputs);
      yield await Promise.all(rows.map((row) => this.subjectOf(row)));
    }
  }

  #stateOf(row: Row): unknown {
    const values = this.#cellsOf(row, this.inputs).map((cell) =>
      typeof cell === "string" || cell instanceof Date ? (cellText(cell) ?? null) : (cell ?? null),
    );
    return values.length === 1 && typeof values[0] === "string"
      ? values[0]
      : new Map(this.inputs.map((name, index) => [name, values[index]]));
  }

  isOption(index: number, label: string | null): boolean {
    return this.#questions.list[index].keys.includes(label as string);
  }

  /** For each question: the row's own label, or else a saved answer to the question as it is worded now. */
  labelsOf({ hashes, own }: Pick<Subject, "hashes" | "own">): (Label | undefined)[] {
    return this.ids.map(
      (id, index) =>
        own[index] ??
        hashes.map((state) => this.#saved.get(keyOf({ state, id, question: this.#hashes[index] }))).find(Boolean),
    );
  }

  /** An answer that was paid for before stays as it is. */
  async #save({ hashes }: Subject, labels: (string | null)[], model: unknown): Promise<void> {
    const by = String(model || this.options.upstreamModel || "a model");
    const earlier = this.labelsOf({ hashes, own: [] });
    const saved = this.ids
      .map((id, index) => ({ state: hashes[0], id, question: this.#hashes[index], label: labels[index] ?? null, by }))
      .filter((_, index) => !earlier[index]);
    for (const label of saved) this.#saved.set(keyOf(label), label);
    await this.options.onLabels?.(saved);
  }

  #jobFor(subject: Subject, ask: PatientAsk): Job {
    const { summary } = this;
    const questions = this.#questions;
    return {
      location: subject.location,
      ask: async () => {
        const response = await ask({ state: this.#stateOf(subject.row), questions });
        if (!response) return false;
        const [input, output] = tokensOf(response.usage);
        summary.requests++;
        summary.input_tokens += input;
        summary.output_tokens += output;
        const labels = response.checked.map((answer, index) =>
          answer && !answer.abstain ? labelOf(questions.list[index], answer.pick) : null,
        );
        await this.#save(subject, labels, response.model);
        return true;
      },
      refuse: (reason) => {
        this.#refusal ??= reason;
        return this.#save(subject, [], undefined);
      },
    };
  }

  /** A failure that would strike every row ends the run, and is kept in `summary.stopped`. */
  async ask(batches: AsyncIterable<Subject[]> | Subject[][] = this.subjects()): Promise<void> {
    const { concurrency = 8, maxRows = Number.MAX_SAFE_INTEGER, onProgress, signal } = this.options;
    wholeNumber(option("concurrency"), concurrency, 1, MAX_CONCURRENCY);
    wholeNumber(option("maxRows"), maxRows, 0);
    const [jobs, stop] = [new Map<string, Job>(), new AbortController()];
    let done = 0;
    const report = (note?: string) =>
      onProgress?.({ stage: `labelling ${count(jobs.size)} rows`, fraction: done / (jobs.size || 1), note });
    const ask = patiently(this.#upstream, AbortSignal.any([stop.signal, signal ?? []].flat()), report);
    // Every row is read first, so that a fault in the file costs nothing.
    for await (const subjects of batches) {
      for (const subject of subjects) {
        const [hash] = subject.hashes;
        if (jobs.size < maxRows && hash && !jobs.has(hash) && this.labelsOf(subject).includes(undefined))
          jobs.set(hash, this.#jobFor(subject, ask));
      }
    }
    report();
    const stopped = await askAll([...jobs.values()], concurrency, stop, () => {
      done++;
      report();
    });
    if (stopped) this.summary.stopped = stopped;
  }

  /** Adds a row of the output to the summary. */
  count(labels: readonly (Label | undefined)[]): void {
    this.summary.rows++;
    if (labels.every((one) => one?.label != null)) this.summary.labelled++;
    if (labels.some((one) => one?.label === null)) this.#refused++;
  }

  resetCounts(): void {
    [this.summary.rows, this.summary.labelled, this.#refused] = [0, 0, 0];
  }

  /** Of the rows that were counted. */
  get refusals(): string | undefined {
    const first = this.#refusal ? ` The first is ${this.#refusal}` : "";
    return this.#refused > 0 ? `the model refused to label ${count(this.#refused)} rows.${first}` : undefined;
  }

  /** Every row of the table's file, with the values of the added columns. */
  async *rows(onRow?: (key: string, labels: Label[]) => void): AsyncGenerator<PredictedRow[]> {
    for await (const subjects of this.subjects(this.table.allRows?.())) {
      yield subjects.map((subject) => {
        const { row, key } = subject;
        const given = row.role === "header" || row.role === "title" ? [] : this.labelsOf(subject);
        const labels = given.map((one) => (one?.label == null ? NO_LABEL : one));
        if (!row.role) {
          this.count(given);
          onRow?.(key, labels);
        }
        return { row, values: [...labels.map(({ label }) => label), ...labels.map(({ by }) => by)] };
      });
    }
  }
}

/** Copies of the rows, each with `<id>` and `<id>_labelled_by` for every question. A row keeps a label that it has. */
export async function labelRows<Input extends object>(
  rows: Iterable<Input>,
  options: LabelOptions,
): Promise<{ rows: (Input & Record<string, unknown>)[]; summary: LabelSummary }> {
  const given = [...listOfRows("the rows", rows)];
  const labeller = await Labeller.open(memoryTable("the rows", given), options);
  await labeller.ask();
  const labelled = (await allOf(labeller.rows())).map(({ row, values }) => ({
    ...given[row.number - 1],
    ...pairAsObject(labeller.added, values),
  }));
  if (labeller.refusals) labeller.summary.warnings.push(labeller.refusals);
  return { rows: labelled, summary: labeller.summary };
}
