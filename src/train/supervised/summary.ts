// How a trained model does on rows that it was not fitted on.
import { at } from "../../base/errors.js";
import { option } from "../../base/option-names.js";
import type { Dataset } from "../../datasets/dataset.js";
import { Evaluator } from "../../eval/evaluator.js";
import { type Evaluation, optionScores, scoreWarnings, summarizeScored } from "../../eval/metrics.js";
import type { Comparison } from "../../inputs/comparisons.js";
import { uniqueIds } from "../../models/catalog.js";
import type { ModelDefinition } from "../../models/definition.js";
import { Engine } from "../../models/engine.js";
import { coverageAdvice } from "../calibrate/advice.js";
import type { FittedPolicies } from "../calibrate/policy.js";
import { type Goal, type Target, targetOf } from "../calibrate/thresholds.js";
import type { Run } from "../run.js";
import { type HeldOutPlan, measuredOn } from "./held-out.js";
import { heldOutCount, trainingRows } from "./splits.js";

/** How a model does on rows that it did not train on. */
export interface RecordsSummary extends Evaluation {
  seconds: number;
  /** The rows that the final model was fitted on. */
  trained_rows: number;
  /** Which rows the figures come from. No model that was fitted on a row, or on a near copy of it, scores it. */
  measured_on: "cross-validation" | "held-out rows" | "later rows" | "validation rows" | "test records";
  /** Why those rows were held out, in sentences. */
  split_reason: string;
  /** The inputs that the model compares, if any. */
  compared?: Comparison[];
  /** For each question: its target accuracy, and what other targets would give. */
  targets: Record<string, Target>;
  /** What would make a better model, where nothing is wrong with this one. */
  advice?: string[];
}

const MIN_TEST_ROWS = 100;
const MAX_COPIES = 0.05;
/** With fewer rows than this for each option, an encoder gains several points. */
const FEW_ROWS_AN_OPTION = 40;

function encoderAdvice(
  { inputs, questions }: ModelDefinition,
  rows: number,
  { questions: scores }: Evaluation,
): string[] {
  const hasFew = rows < FEW_ROWS_AN_OPTION * Math.max(...questions.map(({ options }) => options.length));
  if (inputs.texts.length === 0 || !hasFew || Object.values(scores).every(({ coverage }) => coverage >= 0.9)) return [];
  return [
    `With this few rows, ${option("encoder", "english")} or ${option("encoder", "multilingual")} would answer more. It downloads a pretrained encoder once.`,
  ];
}

/** The finished model's figures on these rows, if each question has `min` of them. */
function evaluateOn(engine: Engine, dataset: Dataset, rows: Iterable<number>, min: number): Evaluation | undefined {
  const evaluator = new Evaluator(engine.runtime);
  for (const row of rows) {
    const location = (): string => dataset.locationOf(row);
    const { state, labels } = dataset.rows[row];
    at(location(), () =>
      evaluator.add(
        state,
        labels.map((label) => ({ ...label, ...label.offer })),
        location,
      ),
    );
  }
  return evaluator.scoredAnswers.every(({ length }) => length >= min) ? evaluator.evaluation() : undefined;
}

/** All that were given, as `eval` would count them, unless enough are copies of training's rows to flatter the model. */
function validationRows({ dataset, splits }: HeldOutPlan): Iterable<number> {
  const all = [...dataset.rows.keys()].filter((row) => dataset.rows[row].split === "val");
  const [{ heldOut }] = splits.folds;
  return heldOut.length >= (1 - MAX_COPIES) * all.length ? all : heldOut;
}

/** `answers` are those of the held-out rows. Where there are rows that the model itself never saw, it is asked about those. */
export async function summarize(
  run: Run,
  plan: HeldOutPlan,
  engine: Engine,
  { answers, fresh }: Pick<FittedPolicies, "answers" | "fresh">,
  goals: readonly Goal[],
): Promise<RecordsSummary> {
  const { dataset, splits } = plan;
  const { definition } = engine.runtime.model;
  const judge = run.family.isSlow ? await Engine.load(engine.runtime.bytes, { truncate: true }) : engine;
  const tested = evaluateOn(judge, dataset, splits.test, MIN_TEST_ROWS);
  const evaluation =
    tested ??
    (splits.everything ? undefined : evaluateOn(judge, dataset, validationRows(plan), 0)) ??
    summarizeScored(dataset.questions, answers, heldOutCount(splits.folds));
  for (const [question, own] of fresh) {
    const { options } = evaluation.questions[uniqueIds(definition.questions)[question]] ?? {};
    if (options && options.new.rows < own.length) options.new = optionScores(own);
  }
  const targets = definition.questions.map((question, index) => targetOf(question, answers[index], goals[index]));
  const { advised, advice } = coverageAdvice(definition.questions, answers, goals, targets);
  const rows = trainingRows(splits).length;
  const isPlain = run.family.name === "s2" && !engine.runtime.model.facts().encoder;
  return {
    ...evaluation,
    warnings: [...new Set([run.warnings, scoreWarnings(evaluation.questions, advised), advice].flat())],
    ...(isPlain && { advice: encoderAdvice(definition, rows, evaluation) }),
    targets: Object.fromEntries(uniqueIds(definition.questions).map((id, index) => [id, targets[index]])),
    seconds: run.seconds,
    trained_rows: rows,
    measured_on: tested ? "test records" : measuredOn(plan),
    split_reason: plan.reason,
    ...(definition.inputs.comparisons && { compared: definition.inputs.comparisons }),
  };
}
