// Fitting labelled rows: try each candidate on held-out rows, calibrate on those, then fit the best on everything.
import { at, InputError } from "../../base/errors.js";
import { sum } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import { Evaluator } from "../../eval/evaluator.js";
import { type Evaluation, scoreWarnings, summarizeScored } from "../../eval/metrics.js";
import { Engine } from "../../models/engine.js";
import { evidenceWeight } from "../calibrate/accuracy.js";
import { coverageAdvice } from "../calibrate/advice.js";
import { type GoalOptions, goalsFor } from "../calibrate/goals.js";
import { setThresholds, type Target, targetsOf } from "../calibrate/thresholds.js";
import type { Run, Trained } from "../run.js";
import { Fits } from "./fits.js";
import { type HeldOutPlan, measuredOn } from "./held-out.js";
import { gateOffTopic } from "./off-topic.js";
import { OutOfFold } from "./out-of-fold.js";
import { search } from "./search.js";
import { inOrder, type Splits, trainingRows } from "./splits.js";

/** How a model does on rows that it did not train on. */
export interface RecordsSummary extends Evaluation {
  seconds: number;
  /** The rows that the final model was fitted on. */
  trained_rows: number;
  /** Which rows the figures come from. No model that was fitted on a row, or on a near copy of it, scores it. */
  measured_on: "cross-validation" | "held-out rows" | "later rows" | "validation rows" | "test records";
  /** Why those rows were held out, in sentences. */
  split_reason: string;
  /** For each question: its target accuracy, and what other targets would give. */
  targets: Record<string, Target>;
}

/** A slow family holds out only as many folds as it takes to have this many rows. */
const ENOUGH_HELD_OUT = 500;
const MIN_TEST_ROWS = 100;

/** The figures of the source's own test rows, if it has enough of them. */
async function evaluateOnTestRows(
  run: Run,
  bytes: Uint8Array,
  dataset: Dataset,
  { test }: Splits,
): Promise<Evaluation | undefined> {
  if (test.length === 0) return undefined;
  const evaluator = new Evaluator((await Engine.load(bytes, { truncate: run.family.isSlow })).runtime);
  for (const row of test) {
    const location = (): string => dataset.locationOf(row);
    at(location(), () => evaluator.add(dataset.rows[row].state, dataset.rows[row].labels, location));
  }
  return evaluator.scoredAnswers.every(({ length }) => length >= MIN_TEST_ROWS) ? evaluator.evaluation() : undefined;
}

export async function trainSupervised(
  run: Run,
  plan: HeldOutPlan,
  options: GoalOptions,
  selectsColumns = false,
): Promise<Trained<RecordsSummary>> {
  const { seed, family } = run;
  const { dataset, splits } = plan;
  const { questions } = dataset;
  const goals = goalsFor(questions, options);

  if (family.isSlow) splits.folds.splice(Math.ceil(ENOUGH_HELD_OUT / splits.folds[0].heldOut.length));
  const rows = trainingRows(splits);
  if (rows.length < 2) throw new InputError("there is only one row to learn from. Give some for each label.");

  const fits = new Fits(run, dataset, splits, selectsColumns);
  const heldOutOf = (folds: Splits["folds"]): OutOfFold =>
    new OutOfFold(dataset, { ...splits, folds }, seed, questions.map(family.temperatureGroup));
  const outOfFold = await search(fits.candidates, splits.folds, fits, heldOutOf);
  const best = outOfFold.best();

  const { definition, store } = await fits.finalModel(best.candidate);
  const temperatures = outOfFold.temperatures(best);
  const answers = questions.map((_, question) => outOfFold.answers(best, question));
  for (const [index, question] of definition.questions.entries()) {
    store.describe(question, index, true);
    question.temperatures = temperatures[index];
    if (splits.order) goals[index].weight = evidenceWeight(inOrder(answers[index], outOfFold.rowsOf(index), splits));
    setThresholds(question, answers[index], goals[index]);
  }
  const thresholds = definition.questions.map(({ abstain_below }) => abstain_below);
  const heldOut = sum(splits.folds.map((fold) => fold.heldOut.length));
  const judged = outOfFold.crossValidate(goals, thresholds);

  const { weights, samples } = await fits.fitOnAllRows(best.candidate);
  run.signal?.throwIfAborted();
  definition.training = {
    ...run.settings(),
    ...plan.training,
    rows: rows.length,
    epochs: Number((samples / rows.length).toPrecision(3)),
    ...(options.targetAccuracy !== undefined && { target_accuracy: options.targetAccuracy }),
    ...(options.minRecall && { min_recall: options.minRecall }),
  };
  let bytes = family.write(definition, weights, run.precision);
  let engine = await Engine.load(bytes);
  const onTopic = gateOffTopic(definition, engine, plan, judged, (question) => outOfFold.rowsOf(question));
  if (onTopic !== judged) {
    bytes = family.write(definition, weights, run.precision);
    engine = await Engine.load(bytes);
  }

  const tested = await evaluateOnTestRows(run, bytes, dataset, splits);
  const evaluation = tested ?? summarizeScored(questions, onTopic, heldOut);
  const { advised, advice } = coverageAdvice(definition.questions, answers, goals);
  const warnings = [run.warnings, scoreWarnings(evaluation.questions, advised), advice];
  run.report("done", 1);
  const summary: RecordsSummary = {
    ...evaluation,
    warnings: [...new Set(warnings.flat())],
    targets: targetsOf(definition.questions),
    seconds: run.seconds,
    trained_rows: rows.length,
    measured_on: tested ? "test records" : measuredOn(plan),
    split_reason: plan.reason,
  };
  return { bytes, engine, summary };
}
