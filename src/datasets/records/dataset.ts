import { groupBy } from "../../base/collections.js";
import { at, InputError } from "../../base/errors.js";
import type { LocatedRecord } from "../../data/log.js";
import { FieldNames } from "../../inputs/field-names.js";
import { NO_INPUTS } from "../../inputs/inputs.js";
import { isGameSource } from "../../schema/record.js";
import type { State } from "../../schema/state.js";
import { withPairsFound } from "../comparisons.js";
import type { Dataset, DatasetContext } from "../dataset.js";
import { inferInputs } from "../infer-inputs.js";
import { withItemsApart } from "./items.js";
import { type LocatedRow, loggedRows, withoutPassingQuestions } from "./log-rows.js";
import { findQuestions } from "./questions.js";

export function recordDataset(context: DatasetContext, given: readonly LocatedRecord[]): Dataset {
  const names = new FieldNames({ ...(context.knownInputs ?? NO_INPUTS), pairs: false }, true);
  // An s1 model reads a question's words, and so finds the item itself.
  const items = context.readsEveryField ? undefined : withItemsApart(given);
  const located = withoutPassingQuestions(items?.located ?? given).map((one) => {
    const state = at(one.location, () => names.match(one.record.state).state as State);
    return state === one.record.state ? one : { ...one, record: { ...one.record, state } };
  });
  const records = located.map(({ record }) => record);
  const training = records.filter(({ split }) => split === "train");
  if (training.length === 0) throw new InputError('no record has "split": "train", so there is nothing to learn from.');
  const { questions, labelOf } = findQuestions(records, context.isOpen);
  for (const question of questions) {
    const item = items?.places.get(question.instructions[0]);
    if (item) question.item = item;
  }
  const sources = [...groupBy(training, ({ src }) => src).values()].map((part) => part.map(({ state }) => state));
  const simulated = training.every(({ src }) => isGameSource(src));
  const inputs = inferInputs(sources, { known: context.knownInputs, revealed: context.revealed, simulated });
  const rowOf = ({ record, location, logged }: LocatedRecord): LocatedRow => {
    const { state, group, split, weight } = record;
    const label = labelOf(record);
    const labels = [{ ...label, weight: label.weight * (weight ?? 1) }];
    return { state, labels, group: group ?? undefined, split, time: logged?.time, location };
  };
  const fromLogs = located.filter(({ logged }) => logged);
  const rows = located
    .filter(({ logged }) => !logged)
    .map(rowOf)
    .concat(loggedRows(context, fromLogs, inputs, rowOf));
  const dataset = { questions, inputs, rows, locationOf: (row: number) => rows[row].location };
  return simulated ? dataset : withPairsFound(context, dataset);
}
