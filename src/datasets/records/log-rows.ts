// What it takes to fit logged traffic, which unlike other records was not made for training.

import { groupBy } from "../../base/collections.js";
import { InputError } from "../../base/errors.js";
import { count } from "../../base/format.js";
import { option } from "../../base/option-names.js";
import { createRandom } from "../../base/random.js";
import { mean, tally } from "../../base/statistics.js";
import { type LocatedRecord, UNUSABLE } from "../../data/log.js";
import type { Inputs } from "../../inputs/inputs.js";
import { Featurizer } from "../../models/featurizer.js";
import { HARD_REASONS } from "../../schema/log.js";
import type { DatasetContext, LabelledRow } from "../dataset.js";

export interface LocatedRow extends LabelledRow {
  location: string;
}

interface LoggedRow extends LocatedRow {
  reason: unknown;
  /** The number of requests that it stands for. */
  stands: number;
}

const MANY_QUESTIONS = 256;
const MIN_ASKINGS = 10;
const PASSING = ["an answer to a rare question", "answers to rare questions"] as const;
/** A fair sample that is smaller assures less than all the rows do, hard as they are. */
const MIN_FAIR_ROWS = 1000;
const HEAVIEST = 8;

/** A caller that writes its data into the instructions asks a new question each time, and would crowd out the rest. */
export function withoutPassingQuestions(located: readonly LocatedRecord[]): readonly LocatedRecord[] {
  const askings = groupBy(located, ({ record, logged }) => logged && record.id);
  if (askings.size <= MANY_QUESTIONS) return located;
  const isRare = ({ record, logged }: LocatedRecord): boolean =>
    logged !== undefined && (askings.get(record.id) as LocatedRecord[]).length < MIN_ASKINGS;
  const fault = `the log asks over ${MANY_QUESTIONS} different questions, so one must be asked ${MIN_ASKINGS} times to be learned`;
  const advice = "Put what changes from request to request in the state.";
  if (located.every(isRare)) throw new InputError(`${fault}, and none is. ${advice}`);
  const error = new InputError(`${fault}. ${advice}`);
  for (const { logged, location } of located.filter(isRare)) logged?.omissions.add(PASSING, location, error);
  return located.filter((one) => !isRare(one));
}

/**
 * A log has every request that a model abstained on, and only the audited few of the rest. All are worth fitting, but
 * thresholds and figures must come from rows like the traffic, so for those the abstained are thinned to the audits' rate.
 */
function keepSampleFair(context: DatasetContext, rows: readonly LoggedRow[]): void {
  const audits = rows.filter(({ reason }) => reason === "audit");
  const rate = audits.length === 0 ? 0 : 1 / mean(audits.map(({ stands }) => stands));
  const random = createRandom(context.seed, 4);
  const surplus = new Set(rows.filter(({ reason }) => HARD_REASONS.includes(reason) && random() >= rate));
  const fairRows = new Map<number, number>();
  for (const row of rows)
    for (const { question } of row.labels) tally(fairRows, question, Number(!surplus.has(row) && !row.chosen));
  let biased = 0;
  for (const row of surplus) {
    row.fitOnly = row.labels.every(({ question }) => (fairRows.get(question) as number) >= MIN_FAIR_ROWS);
    biased += Number(!row.fitOnly);
  }
  if (biased > 0.1 * rows.length) {
    context.warnings.push(
      `${count(biased)} of the ${count(rows.length)} requests were logged for being hard, and under ${count(MIN_FAIR_ROWS)} are a fair sample, so the figures are too low and the model abstains more than it must. Train on the earlier logs too, or raise ${option("auditRate")}.`,
    );
  }
}

/** A row for each request, with a label for each of its questions. */
export function loggedRows(
  context: DatasetContext,
  located: readonly LocatedRecord[],
  inputs: Inputs,
  rowOf: (located: LocatedRecord) => LocatedRow,
): LocatedRow[] {
  if (located.length === 0) return [];
  if (context.readsEveryField && located.some(({ logged }) => logged?.isNarrowed)) {
    throw new InputError(
      `an s1 model reads every field of a state that it is asked about, so it must train on them all. Leave out ${option("inputs")} and ${option("ignore")}, or train an s2.`,
    );
  }
  const featurizer = new Featurizer(inputs);
  // A request's questions share their state, unless they are about its items.
  const requests = [...groupBy(located, ({ location }) => location).values()].flatMap((own) => [
    ...groupBy(own, ({ record }) => (record.group === undefined ? undefined : record.state)).values(),
  ]);
  const rows = requests.flatMap((request): LoggedRow[] => {
    const [{ record, location, logged }] = request;
    try {
      featurizer.read(record.state);
    } catch (error) {
      logged?.omissions.add(UNUSABLE, location, error);
      return [];
    }
    const parts = request.map(rowOf);
    const labels = parts.flatMap((part) => part.labels);
    const reason = logged?.reason;
    const chosen = reason === "corrected" || reason === "unsure" ? reason : undefined;
    return [{ ...parts[0], labels, reason, chosen, unordered: reason === "table", stands: record.weight ?? 1 }];
  });
  keepSampleFair(context, rows);
  // At their full weight, a few audits would drown the other rows and make a worse model.
  const weights = rows.map(({ stands }) => Math.min(HEAVIEST, Math.sqrt(stands)));
  const usual = mean(weights);
  for (const [row, { labels }] of rows.entries()) for (const label of labels) label.weight &&= weights[row] / usual;
  return rows;
}
