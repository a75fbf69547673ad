import { InputError, show } from "../base/errors.js";
import type { LocatedRecord } from "../data/log.js";
import { type LogOptions, LogReader } from "../data/log.js";
import type { Trained } from "./run.js";
import type { RecordsSummary } from "./supervised/summary.js";
import { type SupervisedOptions, trainLocatedRecords } from "./train-rows.js";

type Lines = Iterable<string> | AsyncIterable<string>;

export interface TrainLogOptions extends SupervisedOptions, LogOptions {
  /** The lines of a log to choose the fit, calibrate and measure on. The model is not fitted on them. */
  validation?: Lines;
}

/** Trains on records, of which `logs` may have read some, and warns of what it left out. */
export async function trainWithLogs(
  records: readonly LocatedRecord[],
  validation: readonly LocatedRecord[] | undefined,
  logs: LogReader,
  options: SupervisedOptions & LogOptions,
): Promise<Trained<RecordsSummary>> {
  logs.finish(records.length);
  const trained = await trainLocatedRecords(records, validation, options);
  trained.summary.warnings.unshift(...logs.omissions.warnings());
  if ((validation ?? records).some(({ logged }) => logged)) trained.summary.model_labelled = true;
  return trained;
}

async function readLog(logs: LogReader, name: string, lines: Lines): Promise<LocatedRecord[]> {
  async function* pieces(): AsyncGenerator<string> {
    for await (const line of typeof lines === "string" ? [lines] : lines) {
      if (typeof line !== "string") throw new InputError(`a line of a log must be text, but this is ${show(line)}.`);
      yield `${line}\n`;
    }
  }
  const batches: LocatedRecord[][] = [];
  for await (const batch of logs.read(name, pieces())) batches.push(batch);
  return batches.flat();
}

/** Trains one model for every question in a server's log, given as its lines. */
export async function trainLog(
  lines: Lines,
  { validation, ...options }: TrainLogOptions = {},
): Promise<Trained<RecordsSummary>> {
  const logs = new LogReader(options);
  const records = await readLog(logs, "the log", lines);
  const heldOut = validation === undefined ? undefined : await readLog(logs, "the validation log", validation);
  return trainWithLogs(records, heldOut, logs, options);
}
