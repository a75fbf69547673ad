// Fitting labelled rows: try each candidate on held-out rows, calibrate on those, then fit the best on everything.
import { at, InputError } from "../../base/errors.js";
import { option } from "../../base/option-names.js";
import type { Dataset } from "../../datasets/dataset.js";
import { Evaluator } from "../../eval/evaluator.js";
import { type Evaluation, scoreWarnings, summarizeScored } from "../../eval/metrics.js";
import type { Precision } from "../../gguf/precision.js";
import { type Inputs, ownerOf } from "../../inputs/inputs.js";
import type { ModelDefinition } from "../../models/definition.js";
import { Engine } from "../../models/engine.js";
import type { State } from "../../schema/state.js";
import { evidenceWeight, quotaWeight } from "../calibrate/accuracy.js";
import { coverageAdvice } from "../calibrate/advice.js";
import { type GoalOptions, goalsFor } from "../calibrate/goals.js";
import { setThresholds, type Target, targetsOf } from "../calibrate/thresholds.js";
import type { Run, Trained } from "../run.js";
import { Fits } from "./fits.js";
import { type HeldOutPlan, measuredOn } from "./held-out.js";
import { answeredRows, gateOffTopic, type Judged, withoutRows } from "./off-topic.js";
import { OutOfFold } from "./race.js";
import { search } from "./search.js";
import { heldOutCount, inOrder, type Splits, trainingRows } from "./splits.js";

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
  /** What would make a better model, where nothing is wrong with this one. */
  advice?: string[];
}

/** A slow family holds out only as many folds as it takes to have this many rows. */
const ENOUGH_HELD_OUT = 500;
const MIN_TEST_ROWS = 100;
/** Where the progress bar stands once an encoder has read all the texts. */
const ENCODED_AT = 0.6;

const textColumns = (inputs: Inputs): string[] => inputs.texts.map(({ name }) => ownerOf(inputs, name));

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

export interface EncoderOptions {
  /**
   * A pretrained text encoder: `english`, `multilingual`, an id on the Hugging Face hub, in Node a folder, or a model that has
   * one. The model asks it where its fast part is unsure.
   */
  encoder?: string | Engine;
  /** Keep only the fast part that the encoder taught. */
  distill?: boolean;
}

export interface SupervisedRun extends GoalOptions, EncoderOptions {
  /** Whether the columns that say nothing of the labels may be left out. */
  selectsColumns?: boolean;
  /** States for the encoder to label. */
  unlabelled?: readonly State[];
  /** Hears each question's held-out answers, with their rows. */
  onJudged?: (judged: Judged) => void;
}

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

export async function trainSupervised(
  run: Run,
  plan: HeldOutPlan,
  options: SupervisedRun,
): Promise<Trained<RecordsSummary>> {
  const { seed, family, startingFile } = run;
  const { questions } = plan.dataset;
  const { unlabelled = [], distill = false } = options;
  const goals = goalsFor(questions, options);
  if (family.isSlow) plan.splits.folds.splice(Math.ceil(ENOUGH_HELD_OUT / plan.splits.folds[0].heldOut.length));
  const rows = trainingRows(plan.splits);
  if (rows.length < 2) throw new InputError("there is only one row to learn from. Give some for each label.");

  const hasEncoder =
    options.encoder !== undefined || (startingFile?.family === "s2" && startingFile.encoder?.exits.second);
  if (!hasEncoder && (distill || unlabelled.length > 0))
    throw new InputError(
      `${option(distill ? "distill" : "unlabelled")} needs an encoder to learn from. Add ${option("encoder", "english")}.`,
    );
  const encoders = hasEncoder ? await import("../encoder/index.js") : undefined;
  const encoder = await encoders?.loadEncoder(run, options.encoder, startingFile);
  const onEncoded = (done: number): void => run.report("encoding the texts", 0.05 + (ENCODED_AT - 0.05) * done);
  const teacher =
    encoder && (await encoders?.trainTeacher(run, encoder, plan.dataset, plan.splits, unlabelled, onEncoded));
  if (teacher) run.progressFrom = ENCODED_AT;
  const { dataset, splits } = teacher ?? plan;

  const fits = new Fits(run, dataset, splits, options.selectsColumns ?? false, teacher && textColumns(dataset.inputs));
  const heldOutOf = (folds: Splits["folds"]): OutOfFold =>
    new OutOfFold(dataset, { ...splits, folds }, seed, questions.map(family.temperatureGroup), fits.pointStride);
  const outOfFold = await search(fits.candidates, splits.folds, fits, heldOutOf);
  const best = outOfFold.best();

  const { definition, store } = await fits.finalModel(best.candidate);
  const temperatures = outOfFold.temperatures(best);
  const exits =
    teacher && (await encoders?.joinExits(run, teacher, definition, outOfFold.heldOutLogits(best), distill));
  if (exits) outOfFold.replaceAnswers(best, exits.answers);
  const answers = questions.map((_, question) => outOfFold.answers(best, question));
  for (const [index, question] of definition.questions.entries()) {
    store.describe(question, index, true);
    question.temperatures = temperatures[index];
    if (splits.order) goals[index].weight = evidenceWeight(inOrder(answers[index], outOfFold.rowsOf(index), splits));
    else goals[index].weight = quotaWeight(answers[index]);
    setThresholds(question, answers[index], goals[index]);
  }
  const thresholds = definition.questions.map(({ abstain_below }) => abstain_below);
  const heldOut = heldOutCount(splits.folds);
  let judged = {
    answers: outOfFold.crossValidate(goals, thresholds),
    rows: questions.map((_, index) => outOfFold.rowsOf(index)),
  };
  const encoded = await exits?.finish(answeredRows(judged));
  if (encoded) judged = withoutRows(definition, judged, encoded.lost);

  const { weights, samples } = await fits.fitOnAllRows(best.candidate);
  run.signal?.throwIfAborted();
  definition.training = {
    ...run.settings(),
    ...plan.training,
    rows: rows.length,
    epochs: Number((samples / trainingRows(splits).length).toPrecision(3)),
    ...(options.targetAccuracy !== undefined && { target_accuracy: options.targetAccuracy }),
    ...(options.minRecall && { min_recall: options.minRecall }),
  };
  const attachment = encoded && encoders?.attachmentOf(encoded.part);
  const write = (precision?: Precision): Uint8Array => family.write(definition, weights, precision, attachment);
  if (store.bagOf && definition.inputs.texts.length > 0 && !encoded?.part.exits.second) {
    const ungated = await Engine.load(write("f32"));
    const lost = gateOffTopic(definition, ungated, store.bagOf, splits, answeredRows(judged));
    if (lost) judged = withoutRows(definition, judged, lost);
  }
  const bytes = write(run.precision);
  const engine = await Engine.load(bytes);

  const tested = await evaluateOnTestRows(run, bytes, dataset, splits);
  const evaluation = tested ?? summarizeScored(questions, judged.answers, heldOut);
  const { advised, advice } = coverageAdvice(definition.questions, answers, goals);
  const warnings = [run.warnings, scoreWarnings(evaluation.questions, advised), advice];
  options.onJudged?.(judged);
  run.report("done", 1);
  const summary: RecordsSummary = {
    ...evaluation,
    warnings: [...new Set(warnings.flat())],
    ...(!hasEncoder && family.name === "s2" && { advice: encoderAdvice(definition, rows.length, evaluation) }),
    targets: targetsOf(definition.questions),
    seconds: run.seconds,
    trained_rows: rows.length,
    measured_on: tested ? "test records" : measuredOn(plan),
    split_reason: plan.reason,
  };
  return { bytes, engine, summary };
}
