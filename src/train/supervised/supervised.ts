// Training on labelled rows, from their split to the model's file.

import { InputError } from "../../base/errors.js";
import { option } from "../../base/option-names.js";
import type { Dataset } from "../../datasets/dataset.js";
import type { ScoredAnswer } from "../../eval/scored-answer.js";
import { Engine } from "../../models/engine.js";
import type { Policy } from "../../models/policy.js";
import type { Json } from "../../schema/json.js";
import { type GoalOptions, goalsFor } from "../calibrate/goals.js";
import { fitPolicies } from "../calibrate/policy.js";
import type { Goal } from "../calibrate/thresholds.js";
import type { EncoderChoice, EstimatorOptions, Uncalibrated } from "../estimator.js";
import type { Run, Trained } from "../run.js";
import { chooseEncoder, chooseEstimator } from "./estimators.js";
import { foldsNeeded, type HeldOutPlan } from "./held-out.js";
import { planLeftOut } from "./left-out.js";
import { rowsByQuestion, scoreOutOfFold } from "./out-of-fold.js";
import { finalFit, type Splits, trainingRows } from "./splits.js";
import { type RecordsSummary, summarize } from "./summary.js";

export interface SupervisedRun extends GoalOptions, EstimatorOptions {
  /** Hears each question's held-out answers, and the row of each. */
  onHeldOut?: (answers: ScoredAnswer[][], rows: number[][]) => void;
}

function splitsFor(
  { family, seed }: Run,
  { dataset, splits }: HeldOutPlan,
  goals: readonly Goal[],
  wantsAll: boolean,
): Splits {
  if (trainingRows(splits).length < 2)
    throw new InputError("there is only one row to learn from. Give some for each label.");
  if (family.name === "s1" && dataset.questions.some(({ open }) => open))
    throw new InputError(`an s1 model cannot learn a choice whose options differ. Leave out ${option("arch")}.`);
  const folds = wantsAll && !family.isSlow ? splits.folds : foldsNeeded(dataset, splits, goals, family.isSlow);
  if (family.isSlow) return { ...splits, folds };
  const guarded = [...goals.keys()].filter(
    (question) => goals[question].unknownShare > 0 || dataset.questions[question].open,
  );
  const leftOut = dataset.inputs.texts.length > 0 ? planLeftOut(dataset, splits, guarded, seed) : [];
  return { ...splits, folds, leftOut };
}

/** A trial of the steps up to the policy. */
async function heldOutLosses(
  run: Run,
  dataset: Dataset,
  choice: EncoderChoice,
  options: SupervisedRun,
): Promise<number[]> {
  const splits = { ...choice.splits, everything: undefined };
  const estimator = await chooseEstimator(run, dataset, { ...choice, splits }, options);
  const outOfFold = await scoreOutOfFold(run, estimator, dataset, splits);
  const { answers, fresh } = await fitPolicies(outOfFold, goalsFor(dataset.questions, options), run.signal);
  return [...answers, ...fresh.values()].flat().map(({ logLoss = 0 }) => logLoss);
}

function writeModel(
  run: Run,
  model: Uncalibrated,
  policies: readonly Policy[],
  training: Record<string, Json>,
): Uint8Array {
  const { definition, weights, encoder, epochs } = model;
  const questions = definition.questions.map((own, index) => ({ ...own, ...policies[index], required: own.required }));
  const settings = { ...run.settings(), ...training, epochs: Number(epochs.toPrecision(3)) };
  return run.family.write({ ...definition, questions, training: settings }, weights, run.precision, encoder);
}

export async function trainSupervised(
  run: Run,
  plan: HeldOutPlan,
  options: SupervisedRun,
): Promise<Trained<RecordsSummary>> {
  const { dataset } = plan;
  const goals = goalsFor(dataset.questions, options);

  // Split.
  const planned = splitsFor(run, plan, goals, options.onHeldOut !== undefined);
  if (options.unknownShare && !planned.leftOut?.length)
    run.warnings.push(
      `${option("unknownShare")} has no effect: it takes s2 and a choice of 3 or more labels about text.`,
    );

  // Fit each estimator out of fold. A tuned encoder is too slow for that, so it comes first, with splits of its own.
  const choice = await chooseEncoder(run, dataset, planned, options, (one) =>
    heldOutLosses(run, dataset, one, options),
  );
  const { splits } = choice;
  const estimator = await chooseEstimator(run, dataset, choice, options);
  const outOfFold = await scoreOutOfFold(run, estimator, dataset, splits);

  // Fit the policy.
  const fitted = await fitPolicies(outOfFold, goals, run.signal);
  options.onHeldOut?.(fitted.answers, rowsByQuestion(outOfFold.known, goals.length));

  // Refit on all rows.
  const model = await estimator(finalFit(splits));
  run.signal?.throwIfAborted();

  // Write.
  const bytes = writeModel(run, model, fitted.policies, {
    ...plan.training,
    rows: trainingRows(splits).length,
    ...(options.targetAccuracy !== undefined && { target_accuracy: options.targetAccuracy }),
    ...(options.unknownShare !== undefined && { unknown_share: options.unknownShare }),
    ...(options.minRecall && { min_recall: options.minRecall }),
  });
  const engine = await Engine.load(bytes);
  const summary = await summarize(run, { ...plan, splits }, engine, fitted, goals);
  run.report("done", 1);
  return { bytes, engine, summary };
}
