// Fits a model for each fold, and pairs each held-out row with the one that never saw it.

import { argmax, range, tally } from "../../base/statistics.js";
import type { Dataset, Label } from "../../datasets/dataset.js";
import { excerpt } from "../../eval/scored-answer.js";
import { canonicalForm } from "../../models/catalog.js";
import { Reworded } from "../../models/featurizer.js";
import { startModel } from "../../models/open.js";
import { evidenceWeight, marginAfterRefit } from "../calibrate/accuracy.js";
import { BACKGROUND } from "../calibrate/background.js";
import type { OutOfFold } from "../calibrate/policy.js";
import type { Sample, SampleLabel } from "../calibrate/samples.js";
import type { Estimator } from "../estimator.js";
import type { Run } from "../run.js";
import { labelsOf } from "./columns.js";
import { labelFor, offerOf, openSamples, withNew } from "./offers.js";
import { distinctHeldOut, inOrder, type Splits } from "./splits.js";

export interface HeldOutRow extends Sample {
  row: number;
}

/** By question: the row of each of its labels among these samples. */
export function rowsByQuestion(samples: readonly HeldOutRow[], questions: number): number[][] {
  const rows = range(questions).map((): number[] => []);
  for (const { row, labels } of samples) for (const { question } of labels) rows[question].push(row);
  return rows;
}

export async function scoreOutOfFold(
  run: Run,
  estimator: Estimator,
  dataset: Dataset,
  splits: Splits,
): Promise<OutOfFold<HeldOutRow>> {
  const { rows, questions } = dataset;
  const { folds, leftOut = [] } = splits;
  const fitted = await Promise.all(range(folds.length + leftOut.length).map((fit) => estimator(fit)));
  const models = await Promise.all(
    fitted.map(({ definition, weights, encoder, vectors }) =>
      startModel(run.family.open(definition, weights, encoder), { truncate: true }, vectors),
    ),
  );
  const keyOf = ({ question, target }: Label): number => question + questions.length * argmax(target);
  // A table's rows share their labels, so few are left to look into.
  const taught = folds.map(
    (fold) => new Set(Array.from(new Set(Array.from(fold.rows).flatMap((row) => rows[row].labels)), keyOf)),
  );
  const canonical = questions.map(canonicalForm);
  const asHeldOut = (label: Label, fold: number): SampleLabel => {
    const { offer: _, ...own } = label;
    const [learned, isUntaught] = [questions[label.question], !taught[fold].has(keyOf(label))];
    if (!learned.open) return isUntaught ? { ...own, isUntaught } : own;
    const offer = offerOf(learned, canonical[label.question], label);
    return labelFor(
      learned,
      label.question,
      withNew(offer, (option) => isUntaught && option === argmax(label.target)),
    );
  };
  const known = distinctHeldOut(dataset, splits, run.seed)
    .sort((first, second) => first.fold - second.fold)
    .map(
      ({ row, fold, labels }): HeldOutRow => ({
        ...{ row, scores: models[fold], state: rows[row].state },
        origin: () => ({ location: dataset.locationOf(row), text: excerpt(rows[row].state) }),
        labels: labels.map((label) => asHeldOut(label, fold)),
      }),
    );

  const strangers = leftOut.flatMap((fit, index) =>
    fit.strangers.flatMap(({ question, options, strangers }) =>
      (questions[question].open ? [] : strangers).map((row): Sample => {
        const labels = [{ question, options, subject: labelsOf([rows[row]], question)[0], target: [], weight: 1 }];
        return { scores: models[folds.length + index], state: rows[row].state, labels };
      }),
    ),
  );
  // A text on another subject takes the place of a row's own, so that its fields are as usual.
  const labels = questions
    .map(({ options }, question) => ({
      question,
      options: range(options.length),
      target: [],
      weight: 1,
    }))
    .filter(({ question }) => !questions[question].open);
  const background = BACKGROUND.flatMap((text, index): Sample[] => {
    const fold = index % folds.length;
    const { heldOut } = folds[fold];
    const state = new Reworded(rows[heldOut[index % heldOut.length]].state, () => text);
    return fitted[fold].definition.lexicon ? [{ scores: models[fold], state, labels }] : [];
  });
  const open = range(questions.length).filter((question) => questions[question].open);
  const rowsOf = rowsByQuestion(known, questions.length);
  return {
    questions: fitted[0].definition.questions,
    exits: fitted[0].exits,
    groups: questions.map(run.family.temperatureGroup),
    known,
    leftOut: strangers,
    background,
    open: new Map(
      open.map((question) => [
        question,
        openSamples(dataset, question, known, splits, models.slice(folds.length), run.seed),
      ]),
    ),
    weigh(answers, question) {
      const counts = new Map<number, number>();
      for (const label of labelsOf(rows, question)) if (label >= 0) tally(counts, label);
      if (splits.order) return { weight: evidenceWeight(inOrder(answers, rowsOf[question], splits)) };
      return splits.everything ? { margin: marginAfterRefit([...counts.values()]) } : {};
    },
  };
}
