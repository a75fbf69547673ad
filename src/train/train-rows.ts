import { at } from "../base/errors.js";
import type { LocatedRecord } from "../data/log.js";
import { memoryTable, type Table } from "../data/table.js";
import { recordDataset } from "../datasets/records/dataset.js";
import { type Inferred, type TableOptions, tableDataset } from "../datasets/table/dataset.js";
import { type DecisionRecord, validateRecord } from "../schema/record.js";
import type { GoalOptions } from "./calibrate/goals.js";
import { Run, type Trained, type TrainOptions } from "./run.js";
import { type RecordsSummary, trainSupervised } from "./supervised/supervised.js";

export interface TrainRecordsOptions extends TrainOptions, GoalOptions {}

export interface TrainRowsOptions extends TrainRecordsOptions, TableOptions {
  /** Rows that fit none of the labels. Every choice learns them as the option `unknown`. */
  outOfScope?: Iterable<object>;
  /** Called before the fit, with what was made of the columns. */
  onInferred?: (inferred: Inferred) => void;
}

export interface RowsSummary extends RecordsSummary {
  inferred: Inferred;
}

export function trainTables(
  tables: readonly Table[],
  outOfScope: Table | undefined,
  options: Omit<TrainRowsOptions, "outOfScope">,
): Promise<Trained<RowsSummary>> {
  return Run.perform(options, async (run) => {
    run.report("reading the rows", 0);
    const { dataset, inferred } = await tableDataset(run, tables, options, outOfScope);
    options.onInferred?.(inferred);
    const trained = await trainSupervised(run, dataset, options);
    return { ...trained, summary: { ...trained.summary, inferred } };
  });
}

/** Trains one model for the label columns of a table, given as objects. */
export async function trainRows(
  rows: Iterable<object>,
  { outOfScope, ...options }: TrainRowsOptions,
): Promise<Trained<RowsSummary>> {
  return trainTables(
    [memoryTable("the rows", rows)],
    outOfScope && memoryTable("the out-of-scope rows", outOfScope),
    options,
  );
}

export function trainLocatedRecords(
  records: readonly LocatedRecord[],
  options: TrainRecordsOptions,
): Promise<Trained<RecordsSummary>> {
  return Run.perform(options, (run) => {
    run.report("reading the records", 0);
    return trainSupervised(run, recordDataset(run, records), options);
  });
}

/** Trains one model for every question in the records. */
export async function trainRecords(
  records: Iterable<DecisionRecord>,
  options: TrainRecordsOptions = {},
): Promise<Trained<RecordsSummary>> {
  const located = Array.from(records, (record, index) => {
    const location = `record ${index + 1}`;
    return { location, record: at(location, () => validateRecord(record)) };
  });
  return trainLocatedRecords(located, options);
}
