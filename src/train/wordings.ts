// Whether two wordings in a log are one question. Their states differ, so a model of one is asked about those of the other.

import { groupBy } from "../base/collections.js";
import { InputError, show } from "../base/errors.js";
import { normalize } from "../base/names.js";
import { rateInterval } from "../base/statistics.js";
import type { LocatedRecord } from "../data/log.js";
import { Omissions } from "../data/omissions.js";
import { recordDataset } from "../datasets/records/dataset.js";
import { mostConfidentFirst, type ScoredAnswer, scoreAnswer } from "../eval/scored-answer.js";
import { HARD_REASONS } from "../schema/log.js";
import { mistakesIn } from "./calibrate/accuracy.js";
import { Run, type TrainOptions } from "./run.js";
import { planHeldOut } from "./supervised/held-out.js";
import { trainSupervised } from "./supervised/supervised.js";

/** The rows of a wording that are needed, and the latest that are used. Each trial is one quick training. */
const ROWS = { min: 30, max: 3000 };
const MAX_TRIALS = 6;
/** How much more often the model's surer half of answers may be wrong for the other wording. */
const TOLERANCE = 0.05;
/** Agreeing on the commonest answer is no evidence: two rare things are both mostly absent. */
const MIN_UNCOMMON = 8;

const OUTCOMES = {
  agree: "get the same answers, so they are one question",
  differ: "get different answers, so they stay apart",
  unknown: "stay apart until the log shows that their answers agree",
};

type Verdict = keyof typeof OUTCOMES;

const errorRate = (answers: readonly ScoredAnswer[], z: number) => rateInterval(mistakesIn(answers), answers.length, z);

/** `own` are a model's held-out answers to the wording that it learned, and `other` its answers to the other one. */
export function compareAnswers(own: readonly ScoredAnswer[], other: readonly ScoredAnswer[]): Verdict {
  const exceeds = (is: (answer: ScoredAnswer) => boolean, z: number, margin: number): boolean =>
    mistakesIn(other.filter(is)) >= 3 && errorRate(other.filter(is), z)[0] > errorRate(own.filter(is), 1)[1] + margin;
  const median = mostConfidentFirst(own)[own.length >> 1].probability;
  const isSure = ({ probability }: ScoredAnswer): boolean => probability >= Math.min(median, 0.9);
  // A change to one label of many hardly moves the whole.
  const labels = [...groupBy(own, ({ label }) => label)].sort((first, second) => second[1].length - first[1].length);
  const hasMoved = labels.some(([label]) =>
    (["label", "answer"] as const).some((side) => exceeds((one) => one[side] === label, 3, 0.1)),
  );
  if (hasMoved || exceeds(() => true, 2, 0.02) || exceeds(isSure, 2, 0.01)) return "differ";
  const sure = other.filter(isSure);
  const [usual, highest] = [errorRate(own.filter(isSure), 0)[0], errorRate(sure, 1.3)[1]];
  const uncommon = sure.filter(({ correct, label }) => correct && label !== labels[0][0]).length;
  // A model that guesses is as wrong for any wording.
  return usual < 0.25 && highest <= usual + TOLERANCE && uncommon >= MIN_UNCOMMON ? "agree" : "unknown";
}

/** Rows that were logged for being hard would look like disagreement, and a person's are not the upstream's. */
const fairRows = (wording: readonly LocatedRecord[]): LocatedRecord[] =>
  wording
    .filter(({ logged, askedAs }) => askedAs && ![...HARD_REASONS, "corrected"].includes(logged?.reason))
    .slice(-ROWS.max);

function trial(anchor: LocatedRecord[], others: LocatedRecord[][], options: TrainOptions): Promise<Verdict[]> {
  const { seed, threads, signal } = options;
  return Run.perform({ seed, threads, signal }, async (run) => {
    const omissions = new Omissions();
    const dataset = recordDataset(
      run,
      anchor.map((one) => ({ ...one, logged: one.logged && { ...one.logged, omissions } })),
    );
    const heldOut: ScoredAnswer[][] = [];
    const plan = planHeldOut(run, dataset, { split: "random" });
    const { engine } = await trainSupervised(run, plan, { unknownShare: 0, onHeldOut: (all) => heldOut.push(...all) });
    const [{ bound }] = engine.runtime.learned();
    const keys = dataset.questions[0].options.map(({ keys }) => keys[0]);
    const answerTo = ({ record }: LocatedRecord): ScoredAnswer[] => {
      try {
        engine.runtime.decide(record.state, [bound]);
      } catch (error) {
        if (error instanceof InputError) return [];
        throw error;
      }
      const names = (record.keys as string[]).map((key) => normalize(key));
      return [
        scoreAnswer(
          bound,
          keys.map((key) => record.target[names.indexOf(key)]),
        ),
      ];
    };
    return others.map((rows) => compareAnswers(heldOut[0], rows.flatMap(answerTo)));
  });
}

const sorted = (texts: readonly string[] = []): string[] => texts.map((text) => normalize(text)).sort();

/**
 * Gives the records of wordings that agree the id and the options' set of the earliest. Only wordings are compared that were asked
 * under one id, with the same keys. Returns what became of each, in sentences.
 */
export async function joinWordings(located: readonly LocatedRecord[], options: TrainOptions): Promise<string[]> {
  // The records of one wording share their list of options, which spares sorting it for each.
  const lists = [...groupBy(located, ({ record }) => record.opts).values()].filter(([{ askedAs }]) => askedAs);
  const wordings = groupBy(lists, ([{ record }]) => JSON.stringify([record.id, sorted(record.opts)]));
  const rivals = groupBy(
    Array.from(wordings.values(), (own) => own.flat()),
    ([{ record, askedAs }]) => JSON.stringify([askedAs, record.t, sorted(record.keys)]),
  );
  // Where the options differ from request to request, the choice is open, and is one question already.
  const keySets = groupBy(rivals.values(), ([[{ askedAs }]]) => askedAs);
  const notes: string[] = [];
  let trials = 0;
  for (const group of [...keySets.values()].filter(({ length }) => length <= MAX_TRIALS).flat()) {
    let left = group.map((all) => ({ all, rows: fairRows(all) })).filter(({ rows }) => rows.length >= ROWS.min);
    while (left.length > 1 && trials++ < MAX_TRIALS) {
      options.onProgress?.({ stage: "comparing wordings", fraction: 0 });
      const [anchor, ...others] = left.toSorted((first, second) => second.rows.length - first.rows.length);
      const verdicts = await trial(
        anchor.rows,
        others.map(({ rows }) => rows),
        options,
      );
      for (const [index, { all }] of others.entries())
        notes.push(
          `The wordings of ${show(all[0].askedAs)} at ${anchor.all[0].location} and ${all[0].location} ${OUTCOMES[verdicts[index]]}.`,
        );
      const joined = left.filter((one) => one === anchor || verdicts[others.indexOf(one)] === "agree");
      const { id, opts } = joined[0].all[0].record;
      for (const { record } of joined.flatMap(({ all }) => all)) Object.assign(record, { id, joinedTo: opts });
      left = left.filter((one) => !joined.includes(one));
    }
  }
  return notes;
}
