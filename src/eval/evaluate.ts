// Scoring a finished model on labelled files.

import { groupBy } from "../base/collections.js";
import { InputError, listNames, locate, show } from "../base/errors.js";
import { option } from "../base/option-names.js";
import { oneHots } from "../base/statistics.js";
import { type LocatedRecord, LogReader } from "../data/log.js";
import type { DataFile } from "../data/open.js";
import type { Spellings } from "../data/profile.js";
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
import { recordAsQuestion } from "../datasets/records/questions.js";
import { stateReader, wantedColumns } from "../datasets/table/states.js";
import { hasModelLabels, labelReader } from "../inputs/label-reader.js";
import { type LearnedQuestion, optionNames } from "../models/catalog.js";
import type { Engine } from "../models/engine.js";
import type { Runtime } from "../models/runtime.js";
import { VetoError } from "../schema/veto.js";
import { decideRows, type ThreadOptions } from "./decide-rows.js";
import { Evaluator } from "./evaluator.js";
import { type Bounds, type Check, type Comparison, checkBounds, compareWithBaseline } from "./gates.js";
import type { Evaluation } from "./metrics.js";

export interface EvaluateRowsOptions extends Spellings, Bounds, ThreadOptions {
  /** The label column, where it has another name than in training. For a model of one question. */
  label?: string;
  /** Texts that mean no label, besides those that did in training. */
  na?: readonly string[];
  /** A model that this one must not be worse than, by more than luck. */
  baseline?: Engine;
}

export interface CheckedEvaluation extends Evaluation {
  checks: (Check | Comparison)[];
  /** Whether every check passed. */
  passed: boolean;
}

const UNSCORED = ["a question that the model cannot answer", "questions that the model cannot answer"] as const;

/** From a cell to its one-hot target, to its text if the model has no such label, or to nothing if it is empty. */
function targetReader(
  question: LearnedQuestion,
  options: { na?: readonly string[]; classNames?: readonly string[] },
): (cell: Cell) => Float32Array | string | undefined {
  const values = optionNames(question);
  const targets = oneHots(values.length);
  const read = labelReader(question.labels ?? { column: question.id, values }, {
    ...options,
    isNoul: question.type === "noul",
  });
  return (cell) => {
    const reading = read(cell);
    return typeof reading === "number" ? targets[reading] : reading;
  };
}

async function evaluateTable(evaluator: Evaluator, table: Table, options: EvaluateRowsOptions): Promise<void> {
  const { definition } = evaluator.runtime.model;
  const columns = definition.questions.map(({ id, labels }) => labels?.column ?? id);
  if (options.label !== undefined && columnOf({ columns }, options.label) < 0) {
    if (new Set(columns).size > 1)
      throw new InputError(
        `${option("label")} can only rename the column of a model that has one. This one has ${listNames(new Set(columns))}.`,
      );
    columns.fill(options.label);
  }
  const used = [...wantedColumns(definition), ...columns];
  const hasVeto = evaluator.runtime.options.veto !== undefined;
  table.expect?.(used, hasVeto);
  const states = await stateReader(table, definition, options, columns, hasVeto);
  const asked = definition.questions
    .map((learned, question) => ({
      question,
      index: columnOf(table, columns[question]),
      targetOf: targetReader(learned, { na: options.na, classNames: table.classNames?.get(columns[question]) }),
    }))
    .filter(({ index }) => index >= 0);
  if (asked.length === 0)
    throw missingColumn(
      table,
      columns[0],
      `It should hold the labels: rename it, or pass its name to ${option("label")}.`,
    );
  const lacking = new Set(columns.filter((column) => columnOf(table, column) < 0));
  if (lacking.size > 0) evaluator.warnings.push(`${table.name} has no labels for ${listNames(lacking)}.`);
  const ask = (row: Row) => {
    const labels = [];
    for (const { question, index, targetOf } of row.unlabelled ? [] : asked) {
      const target = targetOf(row.cells[index]);
      if (target !== undefined) labels.push({ question, target });
    }
    return evaluator.asking(states.read(row), labels);
  };
  const score = (row: Row, answered: () => ReturnType<typeof ask>): void => {
    const { number } = row;
    const location = (): string => locationOf(table, number);
    try {
      evaluator.score(answered, location, states.whole?.(row));
    } catch (error) {
      throw locate(location(), error);
    }
  };
  async function* usableRows(): AsyncGenerator<Row[]> {
    for await (const batch of table.rows()) {
      checkUsable(table, used);
      yield batch;
    }
  }
  for await (const _ of decideRows(evaluator.runtime, usableRows(), ask, score, options));
  evaluator.warnings.push(...states.warnings);
}

/** The records of one state, as labels and as the errors of those that give none. */
function decisionOf(runtime: Runtime, records: LocatedRecord[]) {
  const errors: unknown[] = [];
  const labels = records.flatMap(({ record }) => {
    try {
      const asked = recordAsQuestion(record);
      return { question: runtime.bind(asked).match.question, asked, target: record.target };
    } catch (error) {
      errors.push(error);
      return [];
    }
  });
  return { ...records[0], labels, errors };
}

async function evaluateRecords(
  evaluator: Evaluator,
  batches: AsyncIterable<LocatedRecord[]>,
  options: ThreadOptions,
): Promise<void> {
  const { runtime } = evaluator;
  type Decision = ReturnType<typeof decisionOf>;
  async function* decisions(): AsyncGenerator<Decision[]> {
    for await (const batch of batches) {
      // The questions of a logged request are one decision to a veto.
      const groups = runtime.options.veto
        ? groupBy(batch, ({ location }) => location).values()
        : batch.map((one) => [one]);
      yield Array.from(groups, (records) => decisionOf(runtime, records));
    }
  }
  const ask = ({ record, labels }: Decision) => evaluator.asking(record.state, labels);
  const score = ({ location, logged, labels, errors }: Decision, answered: () => ReturnType<typeof ask>): void => {
    try {
      if (labels.length > 0) evaluator.score(answered, () => location);
    } catch (error) {
      errors.push(error);
    }
    for (const error of errors) {
      if (!logged || error instanceof VetoError) throw locate(location, error);
      logged.omissions.add(UNSCORED, location, error);
    }
  };
  for await (const _ of decideRows(runtime, decisions(), ask, score, options));
}

async function scoreFiles(
  engine: Engine,
  files: readonly DataFile[],
  options: EvaluateRowsOptions,
): Promise<Evaluator> {
  const evaluator = new Evaluator(engine.runtime);
  const logs = new LogReader();
  for (const { table, records } of files)
    await (records ? evaluateRecords(evaluator, records(logs), options) : evaluateTable(evaluator, table, options));
  evaluator.warnings.push(...logs.omissions.warnings());
  if (evaluator.scoredAnswers.every(({ length }) => length === 0)) {
    throw new InputError(
      `${files.map(({ table }) => table.name).join(", ")}: no row has a label, so there is nothing to score.${logs.omissions.asCause()}`,
    );
  }
  return evaluator;
}

export async function evaluateFiles(
  engine: Engine,
  files: readonly DataFile[],
  options: EvaluateRowsOptions,
): Promise<CheckedEvaluation> {
  const { baseline } = options;
  if (baseline !== undefined && !baseline?.runtime) {
    throw new InputError(
      `${option("baseline")} must be an Engine, but is ${show(baseline)}. Load it with Engine.load.`,
    );
  }
  const evaluator = await scoreFiles(engine, files, options);
  const evaluation = evaluator.evaluation();
  const checks = checkBounds(evaluation, options);
  if (baseline) checks.push(...compareWithBaseline(evaluator, await scoreFiles(baseline, files, options)));
  const columns = engine.runtime.model.definition.questions.map(({ id, labels }) => labels?.column ?? id);
  if (files.some(({ table, isLog }) => isLog || hasModelLabels(table, [...columns, options.label ?? []].flat())))
    evaluation.model_labelled = true;
  return { ...evaluation, checks, passed: checks.every(({ passed }) => passed) };
}

/** Scores a model on rows that hold its inputs and its label columns. */
export async function evaluateRows(
  engine: Engine,
  rows: Iterable<object>,
  options: EvaluateRowsOptions = {},
): Promise<CheckedEvaluation> {
  return evaluateFiles(engine, [{ table: memoryTable("the rows", rows) }], options);
}
