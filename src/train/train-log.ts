import { InputError, show } from "../base/errors.js";
import type { LocatedRecord } from "../data/log.js";
import { type LogOptions, LogReader } from "../data/log.js";
import type { Trained } from "./run.js";
import type { RecordsSummary } from "./supervised/supervised.js";
import { type TrainRecordsOptions, trainLocatedRecords } from "./train-rows.js";

export interface TrainLogOptions extends TrainRecordsOptions, LogOptions {}

/** Trains on records, of which `logs` may have read some, and warns of what it left out. */
export async function trainWithLogs(
  records: readonly LocatedRecord[],
  logs: LogReader,
  options: TrainRecordsOptions,
): Promise<Trained<RecordsSummary>> {
  logs.finish(records.length);
  const trained = await trainLocatedRecords(records, options);
  trained.summary.warnings.unshift(...logs.omissions.warnings());
  return trained;
}

/** Trains one model for every question in a server's log, given as its lines. */
export async function trainLog(
  lines: Iterable<string> | AsyncIterable<string>,
  options: TrainLogOptions = {},
): Promise<Trained<RecordsSummary>> {
  async function* pieces(): AsyncGenerator<string> {
    for await (const line of typeof lines === "string" ? [lines] : lines) {
      if (typeof line !== "string") throw new InputError(`a line of a log must be text, but this is ${show(line)}.`);
      yield `${line}\n`;
    }
  }
  const logs = new LogReader(options);
  const batches: LocatedRecord[][] = [];
  for await (const batch of logs.read("the log", pieces())) batches.push(batch);
  return trainWithLogs(batches.flat(), logs, options);
}
