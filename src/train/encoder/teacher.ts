// The encoder's own head, fitted before s2 is, so that it can label more rows for s2 to learn from.
import { argmax, mean, range } from "../../base/statistics.js";
import type { Dataset, LabelledRow } from "../../datasets/dataset.js";
import type { EncoderDefinition } from "../../encoders/definition.js";
import { optionStarts } from "../../models/catalog.js";
import { paddedOptions } from "../../models/encoded/file.js";
import { centred } from "../../models/encoded/heads.js";
import type { State } from "../../schema/state.js";
import { BACKGROUND } from "../calibrate/background.js";
import { fitLogLinear, type Prior, predictCase } from "../calibrate/log-linear.js";
import type { Run } from "../run.js";
import { withVocabularyOf } from "../select/columns.js";
import { allFits, type Splits } from "../supervised/splits.js";
import { dot, type Encoded, encodeTexts, fitHeads, headRows, meanOf, optionPhrases, textsOf } from "./features.js";
import type { Linear } from "./logistic.js";

/** Of the text's head and the names. A head is taken at its word, and names count for little, until held-out rows show otherwise. */
export const PRIORS: Prior[] = [
  { mean: 1, deviation: 0.7, min: 0 },
  { mean: 1, deviation: 1.5, min: 0 },
];
const MAX_LOGITS = 300_000;
/** A teacher's probabilities under this are left out. */
const MIN_TAUGHT = 0.02;
const ROWS_A_NAME = 10;
const NAMES_Z = 3;

export interface Teacher {
  /** With the unlabelled rows as each fit's teacher labelled them. A row's index is the same in `encoded`. */
  dataset: Dataset;
  splits: Splits;
  encoded: Encoded[];
  centre: Float32Array;
  /** For each option, its name's vector. */
  names: Float32Array[];
  /** The options whose names one of `allFits` learns as rows, since the labelled rows bear them out. */
  namesIn(fit: number): Map<number, Encoded>;
  /** The text's head, for each of those fits. */
  heads: Linear[];
}

/**
 * Whether a question's rows are nearer to their own label's name than to others, beyond chance. The rows of a label share
 * its name's luck, so each label counts once.
 */
function namesAgree(
  rows: readonly LabelledRow[],
  encoded: readonly Encoded[],
  question: number,
  names: readonly Float32Array[],
): boolean {
  const shares = names.map((): number[] => []);
  for (const [row, { labels }] of rows.entries()) {
    const label = labels.find((own) => own.question === question);
    const own = label && argmax(label.target);
    if (own === undefined || encoded[row].isEmpty || shares[own].length >= ROWS_A_NAME) continue;
    const cosines = names.map((name) => dot(name, encoded[row].vector));
    shares[own].push(cosines.filter((cosine) => cosine < cosines[own]).length / (names.length - 1));
  }
  const means = shares.filter(({ length }) => length > 0).map(mean);
  return (mean(means) - 0.5) * Math.sqrt(12 * means.length) > NAMES_Z;
}

export async function trainTeacher(
  run: Run,
  encoder: EncoderDefinition,
  dataset: Dataset,
  splits: Splits,
  unlabelled: readonly State[],
  onProgress: (done: number) => void,
): Promise<Teacher> {
  const { questions, rows } = dataset;
  const named = questions.map(optionPhrases);
  const texts = [
    textsOf(
      dataset,
      rows.map(({ state }) => state),
    ),
    textsOf(dataset, unlabelled),
    BACKGROUND,
    named.flat(),
  ];
  const { centre, lists, raw } = await encodeTexts(run, encoder, texts, onProgress);
  const [own, others, , ofNames] = lists;
  const names = named.flatMap((ofQuestion) => {
    const middle = meanOf(ofQuestion.map(raw), centre.length);
    return ofQuestion.map((text) => centred(raw(text), middle));
  });

  const [starts, options] = [optionStarts(questions), paddedOptions(questions)];
  const nameRows = new Map<number, Encoded>();
  for (const question of questions.keys()) {
    const [first, end] = starts.slice(question, question + 2);
    if (!namesAgree(rows, own, question, names.slice(first, end))) continue;
    for (let option = first; option < end; option++) nameRows.set(option, ofNames[option]);
  }
  const namesIn = (fit: number): Map<number, Encoded> => {
    const kept = new Map(nameRows);
    for (const { question, options } of splits.leftOut?.[fit - splits.folds.length]?.strangers ?? [])
      for (const option of questions[question].options.keys())
        if (!options.includes(option)) kept.delete(starts[question] + option);
    return kept;
  };
  const fits = headRows(encoder, splits);
  const heldOut = allFits(splits).map((fit) => (unlabelled.length > 0 ? Array.from(fit.heldOut) : []));
  const heads = await fitHeads(
    run,
    "text",
    dataset,
    own,
    fits.map((rows, fit) => ({
      rows,
      heldOut: [...heldOut[fit].map((row) => own[row]), ...others],
      named: namesIn(fit),
    })),
  );
  const teacher: Teacher = { dataset, splits, encoded: own, centre, names, namesIn, heads };
  if (unlabelled.length === 0) return teacher;

  const logitsFor = (fit: number, slot: number, { vector }: Encoded, question: number): Float32Array[] => [
    heads[fit].logits.subarray(slot * options + starts[question], slot * options + starts[question + 1]),
    Float32Array.from(names.slice(starts[question], starts[question + 1]), (name) => dot(name, vector)),
  ];
  const weights = questions.map(({ options }, question) => {
    const cases = heldOut.flatMap((held, fold) => {
      const labelsOf = (row: number) => rows[row].labels.filter((label) => label.question === question);
      const taught = new Set(
        Array.from(fits[fold]).flatMap((row) => labelsOf(row).map(({ target }) => argmax(target))),
      );
      return held.flatMap((row, slot) =>
        labelsOf(row)
          .filter(({ target }) => taught.has(argmax(target)))
          .map(({ target }) => ({ features: logitsFor(fold, slot, own[row], question), target, weight: 1 })),
      );
    });
    return fitLogLinear(cases.slice(0, Math.ceil(MAX_LOGITS / options.length)), PRIORS).weights;
  });
  const taught = withTaughtRows(dataset, splits, unlabelled, (fit, index, question) => {
    const features = logitsFor(fit, heldOut[fit].length + index, others[index], question);
    const probabilities = new Float64Array(features[0].length);
    predictCase({ features, target: probabilities, weight: 1 }, weights[question], probabilities);
    return probabilities;
  });
  return { ...teacher, ...taught, encoded: own.concat(...fits.map(() => others)) };
}

/** Each fit has a teacher of its own, or the held-out rows' labels would reach it through the teacher. */
export function withTaughtRows(
  dataset: Dataset,
  splits: Splits,
  unlabelled: readonly State[],
  teach: (fit: number, index: number, question: number) => Float64Array,
): { dataset: Dataset; splits: Splits } {
  if (unlabelled.length === 0) return { dataset, splits };
  const { questions, rows } = dataset;
  const fits = allFits(splits).map((fit) => fit.rows);
  const taught = fits.flatMap((_, fit) =>
    unlabelled.map((state, index): LabelledRow => {
      const labels = questions.map((_, question) => {
        const probabilities = teach(fit, index, question);
        const floor = Math.min(MIN_TAUGHT, probabilities[argmax(probabilities)]);
        const kept = Float32Array.from(probabilities, (probability) => (probability < floor ? 0 : probability));
        const total = kept.reduce((first, second) => first + second);
        return { question, weight: 1, target: kept.map((probability) => probability / total) };
      });
      return { state, labels, fitOnly: true };
    }),
  );
  const added = (fit: number): number[] =>
    range(unlabelled.length).map((index) => rows.length + fit * unlabelled.length + index);
  const widened = fits.map((fitted, fit) => Int32Array.from([...fitted, ...added(fit)]));
  return {
    dataset: {
      ...dataset,
      rows: rows.concat(taught),
      inputs: withVocabularyOf(dataset.inputs, [...rows.map(({ state }) => state), ...unlabelled]),
      locationOf: (row) => (row < rows.length ? dataset.locationOf(row) : "an unlabelled row"),
    },
    splits: {
      ...splits,
      folds: splits.folds.map((fold, fit) => ({ ...fold, rows: widened[fit] })),
      leftOut: splits.leftOut?.map((fit, index) => ({ ...fit, rows: widened[splits.folds.length + index] })),
      everything: splits.everything && widened[fits.length - 1],
      copyOf: Int32Array.from(range(rows.length + taught.length), (row) => splits.copyOf[row] ?? row),
    },
  };
}
