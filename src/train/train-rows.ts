import { at, InputError, listNames } from "../base/errors.js";
import { option } from "../base/option-names.js";
import { type LocatedRecord, LogReader } from "../data/log.js";
import type { DataFile } from "../data/open.js";
import { memoryTable, type Table } from "../data/table.js";
import type { CompareOptions, Dataset } from "../datasets/dataset.js";
import { recordDataset } from "../datasets/records/dataset.js";
import { readRecords } from "../datasets/records/table-records.js";
import { type RenameOptions, Renamer } from "../datasets/rename.js";
import { feedbackTable } from "../datasets/table/chosen.js";
import { asList, type Inferred, type SideTables, type TableOptions, tableDataset } from "../datasets/table/dataset.js";
import { readUnlabelled } from "../datasets/table/unlabelled.js";
import { withUntaught } from "../datasets/untaught.js";
import { stateNames } from "../inputs/inputs.js";
import { hasModelLabels } from "../inputs/label-reader.js";
import type { Questions } from "../schema/question.js";
import { type DecisionRecord, type Split, validateRecord } from "../schema/record.js";
import type { GoalOptions } from "./calibrate/goals.js";
import { type Corrections, correctionsFile, withChosenRows } from "./corrections.js";
import type { ZeroShotSummary } from "./encoder/zero-shot.js";
import type { EncoderOptions } from "./estimator.js";
import { Run, type Trained, type TrainOptions } from "./run.js";
import { type HeldOutOptions, planHeldOut } from "./supervised/held-out.js";
import type { RecordsSummary } from "./supervised/summary.js";
import { trainSupervised } from "./supervised/supervised.js";

export interface SupervisedOptions
  extends TrainOptions,
    GoalOptions,
    EncoderOptions,
    HeldOutOptions,
    CompareOptions,
    RenameOptions {}

export interface TrainRecordsOptions extends SupervisedOptions {
  /** The records to choose the fit, calibrate and measure on. The model is not fitted on them. */
  validation?: Iterable<DecisionRecord>;
}

export interface TrainRowsOptions extends SupervisedOptions, TableOptions {
  /** The rows to choose the fit, calibrate and measure on. The model is not fitted on them. */
  validation?: Iterable<object>;
  /** Rows that fit none of the labels. Every choice learns them as the option `unknown`. */
  outOfScope?: Iterable<object>;
  /** Rows for the encoder to label, so that the model's fast part learns from them too. */
  unlabelled?: Iterable<object>;
  /** Rows, or bodies of `/v1/feedback`, whose labels outrank all others for their states. They set no threshold. */
  corrections?: Corrections;
  /** Called before the fit, with what was made of the columns. The summary adds those that the fit left out. */
  onInferred?: (inferred: Inferred) => void;
}

export interface RowsSummary extends RecordsSummary {
  inferred: Inferred;
}

export const NO_GAIN = "it does not help to predict held-out rows";

function withColumnsUsed(inferred: Inferred, used: readonly string[]): Inferred {
  const dropped = inferred.inputs.filter(({ name }) => !used.includes(name));
  return {
    ...inferred,
    inputs: inferred.inputs.filter((input) => !dropped.includes(input)),
    left_out: [...inferred.left_out, ...dropped.map(({ name }) => ({ name, reason: NO_GAIN }))],
  };
}

/** The last steps before a dataset is split. */
function settle(run: Run, dataset: Dataset, renamer: Renamer, { encoder }: EncoderOptions): Dataset {
  const { from } = run;
  if (from) Object.assign(from.definition, { questions: renamer.questions(from.definition.questions) });
  renamer.finish(dataset.questions);
  return withUntaught(run, withChosenRows(dataset), encoder !== undefined);
}

async function correctionsTable(
  run: Run,
  { table, records }: DataFile,
  tables: readonly Table[],
  options: TableOptions,
): Promise<Table> {
  if (!records) return table;
  const logs = new LogReader();
  const located = await readRecords({ table, records }, logs, true);
  logs.finish(located.length);
  run.warnings.push(...logs.omissions.warnings());
  const context = { seed: run.seed, signal: run.signal, warnings: [], readsEveryField: false };
  const made = tables.length > 0 ? await tableDataset(context, tables, options) : undefined;
  return feedbackTable(table.name, located, made?.dataset);
}

export function trainTables(
  given: readonly Table[],
  sideTables: Omit<SideTables, "corrections"> & { corrections?: DataFile },
  options: Omit<TrainRowsOptions, keyof SideTables>,
): Promise<Trained<RowsSummary>> {
  return Run.perform(options, async (run) => {
    run.report("reading the rows", 0);
    const renamer = new Renamer(options);
    const named = [...asList(options.label), ...Object.keys(options.questions ?? {})];
    const renamed = (table: Table): Table => renamer.table(table, named, asList(options.multi));
    const own = given.map(renamed);
    const corrections =
      sideTables.corrections && renamed(await correctionsTable(run, sideTables.corrections, own, options));
    const isAlone = corrections !== undefined && given.length === 0;
    const tables = isAlone ? [corrections] : own;
    const beside = {
      ...sideTables,
      validation: sideTables.validation && renamed(sideTables.validation),
      corrections: isAlone ? undefined : corrections,
    };
    const { dataset, inferred } = await tableDataset(run, tables, options, beside);
    for (const row of isAlone ? dataset.rows : []) if (!row.split) row.chosen = "corrected";
    const plan = planHeldOut(run, settle(run, dataset, renamer, options), options);
    inferred.inputs = inferred.inputs.filter(({ name }) => !plan.periods.includes(name));
    inferred.left_out.push(...plan.periods.map((name) => ({ name, reason: "it only names a period" })));
    options.onInferred?.(inferred);
    const unlabelled =
      sideTables.unlabelled && (await readUnlabelled(run, sideTables.unlabelled, plan.dataset, options));
    const trained = await trainSupervised(run, plan, {
      ...options,
      unlabelled,
      selectsColumns: options.inputs === undefined,
    });
    const used = stateNames(trained.engine.runtime.model.definition.inputs);
    const measuredOn = sideTables.validation ? [sideTables.validation] : tables;
    const labelColumns = plan.dataset.questions.flatMap(({ labels }) => labels?.column ?? []);
    if (measuredOn.some((table) => hasModelLabels(table, labelColumns))) trained.summary.model_labelled = true;
    return { ...trained, summary: { ...trained.summary, inferred: withColumnsUsed(inferred, used) } };
  });
}

/** Trains one model for the label columns of a table, given as objects. */
export async function trainRows(
  rows: Iterable<object>,
  { outOfScope, validation, unlabelled, corrections, ...options }: TrainRowsOptions,
): Promise<Trained<RowsSummary>> {
  const file = await correctionsFile(corrections);
  return trainTables(
    file && Array.isArray(rows) && rows.length === 0 ? [] : [memoryTable("the rows", rows)],
    {
      corrections: file,
      outOfScope: outOfScope && memoryTable("the out-of-scope rows", outOfScope),
      unlabelled: unlabelled && memoryTable("the unlabelled rows", unlabelled),
      validation: validation && memoryTable("the validation rows", validation),
    },
    options,
  );
}

/** Makes a model of each choice from its options' names and descriptions alone. Its state is one text. */
export function trainQuestions(
  questions: Questions,
  options: TrainOptions & Pick<EncoderOptions, "encoder">,
): Promise<Trained<ZeroShotSummary>> {
  return Run.perform(options, async (run) => {
    if (options.encoder === undefined || options.from !== undefined)
      throw new InputError(
        `a model from no rows needs ${option("encoder", "english")} or another encoder, and no ${option("from")}.`,
      );
    return (await import("./encoder/zero-shot.js")).trainZeroShot(run, questions, options.encoder);
  });
}

const inSplit = (located: LocatedRecord, split: Split): LocatedRecord => ({
  ...located,
  record: { ...located.record, split },
});

/** Records that are given for validation take the place of those that are marked so, which are then trained on. */
function withValidation(records: readonly LocatedRecord[], validation: readonly LocatedRecord[]): LocatedRecord[] {
  return [
    ...records.map((located) => (located.record.split === "val" ? inSplit(located, "train") : located)),
    ...validation.map((located) => inSplit(located, "val")),
  ];
}

export function trainLocatedRecords(
  records: readonly LocatedRecord[],
  validation: readonly LocatedRecord[] | undefined,
  options: SupervisedOptions,
  renamer: Renamer,
): Promise<Trained<RecordsSummary>> {
  return Run.perform(options, (run) => {
    run.report("reading the records", 0);
    const given = recordDataset(run, validation ? withValidation(records, validation) : records);
    const dataset = settle(run, given, renamer, options);
    const plan = planHeldOut(run, { ...dataset, hasValidationRows: validation !== undefined }, options);
    if (plan.periods.length > 0)
      run.warnings.push(`the model does not read what only names a period: ${listNames(plan.periods)}.`);
    return trainSupervised(run, plan, options);
  });
}

const locate = (records: Iterable<DecisionRecord>, what: string): LocatedRecord[] =>
  Array.from(records, (record, index) => {
    const location = `${what} ${index + 1}`;
    return { location, record: at(location, () => validateRecord(record)) };
  });

/** Trains one model for every question in the records. */
export async function trainRecords(
  records: Iterable<DecisionRecord>,
  { validation, ...options }: TrainRecordsOptions = {},
): Promise<Trained<RecordsSummary>> {
  const renamer = new Renamer(options);
  const heldOut = validation && renamer.records(locate(validation, "validation record"));
  return trainLocatedRecords(renamer.records(locate(records, "record")), heldOut, options, renamer);
}
