// Fitting labelled rows: try each candidate on held-out rows, calibrate on those, then fit the best on everything.
import { InputError, show } from "../../base/errors.js";
import { yieldToEventLoop } from "../../base/pool.js";
import type { Dataset } from "../../datasets/dataset.js";
import { Evaluator } from "../../eval/evaluator.js";
import { type Evaluation, summarizeScored } from "../../eval/metrics.js";
import { optionNames } from "../../models/catalog.js";
import { Engine, runtimeOf } from "../../models/engine.js";
import { type GoalOptions, goalsFor } from "../calibrate/goals.js";
import { type Goal, rowsNeeded } from "../calibrate/thresholds.js";
import type { InitialModel } from "../family.js";
import type { Candidate } from "../fit/recipes.js";
import type { Run, Trained } from "../run.js";
import type { FoldJob } from "./fold.js";
import { OutOfFold } from "./out-of-fold.js";
import { fitBest } from "./search.js";
import { type Fold, makeSplits } from "./splits.js";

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

function goalWarnings({ questions }: Dataset, goals: readonly Goal[], trials: OutOfFold): string[] {
  const tooFew = (what: string, target: number, rows: number): string[] =>
    rows < rowsNeeded(target)
      ? [`${what} of ${target} takes at least ${rowsNeeded(target)} different rows to assure, and there are ${rows}`]
      : [];
  const warnings = questions.flatMap((question, index) => {
    const { accuracy, recalls } = goals[index];
    const lacks = [
      ...(accuracy ? tooFew("an accuracy", accuracy, trials.count(index)) : []),
      ...[...recalls].flatMap(([option, target]) =>
        tooFew(`for ${show(optionNames(question)[option])}, a recall`, target, trials.count(index, option)),
      ),
    ];
    return lacks.map((lack) => `${question.id}: ${lack}, so the model abstains. Add rows, or lower the target.`);
  });
  return warnings.length > 4
    ? [...warnings.slice(0, 3), `${warnings.length - 3} more questions lack rows in the same way.`]
    : warnings;
}

export async function trainSupervised(
  run: Run,
  dataset: Dataset,
  options: GoalOptions,
): Promise<Trained<RecordsSummary>> {
  const { pool, seed, signal, family } = run;
  const { rows, questions } = dataset;
  const goals = goalsFor(questions, options);
  const splits = makeSplits(dataset, seed);
  if (family.isSlow) splits.folds.splice(Math.ceil(ENOUGH_HELD_OUT / splits.folds[0].heldOut.length));
  const fitted = splits.everything ?? splits.folds[0].rows;
  if (fitted.length < 2) throw new InputError("there is only one row to learn from. Give some for each label.");
  const candidates = family.candidates(
    dataset,
    fitted.length,
    new Set(fitted.map((row) => splits.copyOf[row])).size,
    run.from,
  );
  const starts = new Map<Candidate["sizes"], InitialModel>(
    candidates.map(({ sizes }) => [
      sizes,
      run.begin(
        dataset.inputs,
        questions,
        Array.from(fitted, (row) => rows[row]),
        sizes,
      ),
    ]),
  );
  const startOf = ({ sizes }: Candidate): InitialModel => starts.get(sizes) as InitialModel;

  const store = family.createStore(startOf(candidates[0]).definition, pool.sharesMemory);
  store.expect(rows, dataset.locationOf);
  for (const [index, row] of rows.entries()) {
    store.add(row, () => dataset.locationOf(index));
    if (index % 4096 === 0) await yieldToEventLoop(signal);
  }
  run.warnings.push(...store.warnings());
  run.claimProgress(startOf(candidates[0]), store, [candidates, splits.folds]);
  const jobFor = (candidate: Candidate, fold: Fold): FoldJob => {
    const { definition, weights } = startOf(candidate);
    return {
      family: family.name,
      definition,
      weights,
      schedule: candidate.schedule,
      seed,
      examples: store.packed(),
      ...fold,
    };
  };

  const trials = new OutOfFold(dataset, splits, seed, questions.map(family.temperatureGroup));
  const finalFit = await fitBest(run, { candidates, splits, trials, jobFor });
  const best = trials.best();
  const { definition } = startOf(best.candidate);
  const temperatures = trials.temperatures(best);
  const thresholds = goals.map((goal, question) => trials.thresholds(best, question, goal));
  for (const [position, question] of definition.questions.entries()) {
    store.describe(question, position, true);
    question.temperatures = temperatures[position];
    question.abstain_below = thresholds[position];
  }
  const heldOut = splits.folds.reduce((count, fold) => count + fold.heldOut.length, 0);
  const crossValidated = summarizeScored(questions, trials.crossValidate(goals, thresholds), heldOut);
  const { weights, samples } = await finalFit();
  signal?.throwIfAborted();
  const epochs = Number((samples / fitted.length).toPrecision(3));
  const { targetAccuracy, minRecall } = options;
  definition.training = JSON.parse(
    JSON.stringify({
      ...run.settings(),
      rows: fitted.length,
      epochs,
      target_accuracy: targetAccuracy,
      min_recall: minRecall,
    }),
  );
  const bytes = family.write(definition, weights, run.precision);
  const engine = await Engine.load(bytes);

  const evaluator = new Evaluator(runtimeOf(family.isSlow ? await Engine.load(bytes, { truncate: true }) : engine));
  for (const row of splits.test) evaluator.add(rows[row].state, rows[row].labels, () => dataset.locationOf(row));
  const tested =
    splits.test.length > 0 && evaluator.scoredAnswers.every((scoredAnswers) => scoredAnswers.length >= 100);
  const evaluation = tested ? evaluator.evaluation() : crossValidated;
  if (splits.groupsCut)
    run.warnings.push("all rows are of one group, so it had to be split, and the figures may flatter the model.");
  if (run.from)
    run.warnings.push(
      "if the starting model was trained on some of these rows, the figures flatter the new one, and it abstains too little.",
    );
  run.report("done", 1);
  const summary: RecordsSummary = {
    ...evaluation,
    warnings: [...new Set([...run.warnings, ...evaluation.warnings, ...goalWarnings(dataset, goals, trials)])],
    seconds: run.seconds,
    trained_rows: fitted.length,
    measured_on: tested ? "test records" : splits.folds.length > 1 ? "cross-validation" : "held-out rows",
  };
  return { bytes, engine, summary };
}
