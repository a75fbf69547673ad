import { groupBy } from "../../base/collections.js";
import { InputError } from "../../base/errors.js";
import type { PlacedRecord } from "../../data/open.js";
import type { Run } from "../../train/run.js";
import type { Dataset } from "../dataset.js";
import { inferInputs, kindsOf } from "../infer-inputs.js";
import { loggedRows, type PlacedRow, withoutPassingQuestions } from "./log-rows.js";
import { findQuestions } from "./questions.js";

export function recordDataset(run: Run, given: readonly PlacedRecord[]): Dataset {
  const placed = withoutPassingQuestions(given);
  const records = placed.map(({ record }) => record);
  const training = records.filter(({ split }) => split === "train");
  if (training.length === 0) throw new InputError('no record has "split": "train", so there is nothing to learn from.');
  const { questions, labelOf } = findQuestions(records);
  const sources = [...groupBy(training, ({ src }) => src).values()].map((part) => part.map(({ state }) => state));
  const inputs = inferInputs(sources, kindsOf(run.from?.definition.inputs));
  const rowOf = ({ record, place }: PlacedRecord): PlacedRow => {
    const { state, group, split, weight } = record;
    return { state, labels: [{ ...labelOf(record), weight: weight ?? 1 }], group: group ?? undefined, split, place };
  };
  const fromLogs = placed.filter(({ logged }) => logged);
  const rows = placed
    .filter(({ logged }) => !logged)
    .map(rowOf)
    .concat(loggedRows(run, fromLogs, inputs, rowOf));
  return { questions, inputs, rows, placeOf: (row) => rows[row].place };
}
