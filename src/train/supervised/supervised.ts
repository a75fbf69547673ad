// Fitting labelled rows: try each candidate on held-out rows, calibrate on those, then fit the best on everything.
import { at, InputError, show } from "../../base/errors.js";
import { sum } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import { Evaluator } from "../../eval/evaluator.js";
import { type Evaluation, summarizeScored } from "../../eval/metrics.js";
import { optionNames } from "../../models/catalog.js";
import { Engine } from "../../models/engine.js";
import { type GoalOptions, goalsFor } from "../calibrate/goals.js";
import { type Goal, rowsNeeded } from "../calibrate/thresholds.js";
import type { Run, Trained } from "../run.js";
import { Fits } from "./fits.js";
import { OutOfFold } from "./out-of-fold.js";
import { search } from "./search.js";
import { makeSplits, type Splits, trainingRows } from "./splits.js";

/** How a model does on rows that it did not train on. */
export interface RecordsSummary extends Evaluation {
  seconds: number;
  /** The rows that the final model was fitted on. */
  trained_rows: number;
  /** Where the figures come from: models fitted without each row in turn or without a share of them, or the test records. */
  measured_on: "cross-validation" | "held-out rows" | "test records";
}

/** A slow family holds out only as many folds as it takes to have this many rows. */
const ENOUGH_HELD_OUT = 500;
const MIN_TEST_ROWS = 100;

function goalWarnings({ questions }: Dataset, goals: readonly Goal[], outOfFold: OutOfFold): string[] {
  const tooFew = (what: string, target: number, rows: number): string[] =>
    rows < rowsNeeded(target)
      ? [`${what} of ${target} takes at least ${rowsNeeded(target)} different rows to assure, and there are ${rows}`]
      : [];
  const warnings = questions.flatMap((question, index) => {
    const { accuracy, recalls } = goals[index];
    const lacks = [
      ...(accuracy ? tooFew("an accuracy", accuracy, outOfFold.count(index)) : []),
      ...[...recalls].flatMap(([option, target]) =>
        tooFew(`for ${show(optionNames(question)[option])}, a recall`, target, outOfFold.count(index, option)),
      ),
    ];
    return lacks.map((lack) => `${question.id}: ${lack}, so the model abstains. Add rows, or lower the target.`);
  });
  return warnings.length > 4
    ? [...warnings.slice(0, 3), `${warnings.length - 3} more questions lack rows in the same way.`]
    : warnings;
}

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

function splitWarnings(run: Run, { groupsCut }: Splits): string[] {
  return [
    groupsCut && "all rows are of one group, so it had to be split, and the figures may flatter the model.",
    run.from !== undefined &&
      "if the starting model was trained on some of these rows, the figures flatter the new one, and it abstains too little.",
  ].filter((warning) => warning !== false);
}

export async function trainSupervised(
  run: Run,
  dataset: Dataset,
  options: GoalOptions,
): Promise<Trained<RecordsSummary>> {
  const { seed, family } = run;
  const { questions } = dataset;
  const goals = goalsFor(questions, options);

  const splits = makeSplits(dataset, seed);
  if (family.isSlow) splits.folds.splice(Math.ceil(ENOUGH_HELD_OUT / splits.folds[0].heldOut.length));
  const rows = trainingRows(splits);
  if (rows.length < 2) throw new InputError("there is only one row to learn from. Give some for each label.");

  const distinct = new Set(rows.map((row) => splits.copyOf[row])).size;
  const candidates = family.candidates(dataset, rows.length, distinct, run.from);
  const fits = await Fits.prepare(run, dataset, splits, candidates);
  const outOfFold = new OutOfFold(dataset, splits, seed, questions.map(family.temperatureGroup));
  await search(candidates, fits.crossValidate, outOfFold);
  const best = outOfFold.best();

  const definition = fits.definitionOf(best.candidate);
  const temperatures = outOfFold.temperatures(best);
  const thresholds = goals.map((goal, question) => outOfFold.thresholds(best, question, goal));
  for (const [index, question] of definition.questions.entries()) {
    fits.store.describe(question, index, true);
    question.temperatures = temperatures[index];
    question.abstain_below = thresholds[index];
  }
  const heldOut = sum(splits.folds.map((fold) => fold.heldOut.length));
  const crossValidated = summarizeScored(questions, outOfFold.crossValidate(goals, thresholds), heldOut);

  const { weights, samples } = await fits.fitOnAllRows(best.candidate);
  run.signal?.throwIfAborted();
  definition.training = {
    ...run.settings(),
    rows: rows.length,
    epochs: Number((samples / rows.length).toPrecision(3)),
    ...(options.targetAccuracy !== undefined && { target_accuracy: options.targetAccuracy }),
    ...(options.minRecall && { min_recall: options.minRecall }),
  };
  const bytes = family.write(definition, weights, run.precision);
  const engine = await Engine.load(bytes);

  const tested = await evaluateOnTestRows(run, bytes, dataset, splits);
  const evaluation = tested ?? crossValidated;
  const warnings = [
    run.warnings,
    splitWarnings(run, splits),
    evaluation.warnings,
    goalWarnings(dataset, goals, outOfFold),
  ];
  run.report("done", 1);
  const summary: RecordsSummary = {
    ...evaluation,
    warnings: [...new Set(warnings.flat())],
    seconds: run.seconds,
    trained_rows: rows.length,
    measured_on: tested ? "test records" : splits.folds.length > 1 ? "cross-validation" : "held-out rows",
  };
  return { bytes, engine, summary };
}
