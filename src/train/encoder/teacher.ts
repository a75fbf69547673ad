// The encoder's own head, fitted before s2 is, so that it can label more rows for s2 to learn from.
import { InputError } from "../../base/errors.js";
import { option } from "../../base/option-names.js";
import { argmax, mean, range } from "../../base/statistics.js";
import type { Dataset, Label, LabelledRow } from "../../datasets/dataset.js";
import type { EncoderDefinition } from "../../encoders/definition.js";
import { optionStarts } from "../../models/catalog.js";
import { paddedOptions } from "../../models/encoded/file.js";
import { centred } from "../../models/encoded/heads.js";
import type { State } from "../../schema/state.js";
import { BACKGROUND } from "../calibrate/background.js";
import type { Run } from "../run.js";
import { withVocabularyOf } from "../select/columns.js";
import type { Splits } from "../supervised/splits.js";
import { dot, type Encoded, encodeTexts, fitHeads, meanOf, optionTexts, textsOf } from "./features.js";
import type { Linear } from "./logistic.js";
import { fitMix, mixed, type Prior } from "./mix.js";

/** A head is taken at its word, and names count for little, until held-out rows show otherwise. */
export const PRIORS = { text: { mean: 1, deviation: 0.7 }, names: { mean: 1, deviation: 5 } } satisfies Record<
  string,
  Prior
>;
/** A teacher's probabilities under this are left out. */
const MIN_TAUGHT = 0.02;
const ROWS_A_NAME = 10;
const NAMES_Z = 3;

export interface Teacher {
  encoder: EncoderDefinition;
  /** With the unlabelled rows as each fit's teacher labelled them. A row's index is the same in `encoded`. */
  dataset: Dataset;
  splits: Splits;
  encoded: Encoded[];
  /** The number of rows that had labels of their own, which come first. */
  labelled: number;
  background: Encoded[];
  centre: Float32Array;
  /** For each option, its name's vector. */
  names: Float32Array[];
  /** The options whose names are learned as rows, since the labelled rows bear them out. */
  nameRows: Map<number, Encoded>;
  /** The head that the model keeps. */
  head: Linear;
  /** The rows of each fold's fit and then of the final one, if that is another. */
  fits: Int32Array[];
  /** The logits of the text head and of the names, for a held-out row of a fold. */
  logitsOf(fold: number, slot: number, row: number, question: number): Float32Array[];
  /** Whether that fold was fitted on any row of this label. If not, its answer says nothing of the final model's. */
  knows(fold: number, label: Label): boolean;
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
  if (dataset.inputs.texts.length === 0)
    throw new InputError(`an encoder reads texts, and these rows have none. Leave out ${option("encoder")}.`);
  const named = questions.map(optionTexts);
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
  const [own, others, background, ofNames] = lists;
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
  const fits = [...splits.folds.map((fold) => fold.rows), ...(splits.everything ? [splits.everything] : [])];
  const heldOut = fits.map((_, fit) => Array.from(splits.folds[fit]?.heldOut ?? []));
  const heads = await fitHeads(
    run,
    "text",
    dataset,
    own,
    fits.map((fitted, fit) => ({ rows: fitted, heldOut: [...heldOut[fit].map((row) => own[row]), ...others] })),
    nameRows,
  );
  const logitsFor = (fit: number, slot: number, { vector }: Encoded, question: number): Float32Array[] => [
    heads[fit].logits.subarray(slot * options + starts[question], slot * options + starts[question + 1]),
    Float32Array.from(names.slice(starts[question], starts[question + 1]), (name) => dot(name, vector)),
  ];
  const labelKey = ({ question, target }: Label): number => starts[question] + argmax(target);
  const seen = fits.map((fitted) => new Set(Array.from(fitted).flatMap((row) => rows[row].labels.map(labelKey))));
  const knows = (fold: number, label: Label): boolean => seen[fold].has(labelKey(label));
  const teacher: Teacher = {
    ...{
      encoder,
      dataset,
      splits,
      encoded: own,
      labelled: rows.length,
      background,
      centre,
      names,
      nameRows,
      fits,
      knows,
      head: heads[heads.length - 1],
    },
    logitsOf: (fold, slot, row, question) => logitsFor(fold, slot, own[row], question),
  };
  if (unlabelled.length === 0) return teacher;

  const weights = questions.map((_, question) => {
    const cases = heldOut.flatMap((held, fold) =>
      held.flatMap((row, slot) =>
        rows[row].labels
          .filter((label) => label.question === question && knows(fold, label))
          .map(({ target }) => ({ logits: teacher.logitsOf(fold, slot, row, question), target })),
      ),
    );
    return fitMix(cases, [PRIORS.text, PRIORS.names]);
  });
  // Each fit has a teacher of its own, or the held-out rows' labels would reach it through the teacher.
  const taught = fits.flatMap((_, fit) =>
    unlabelled.map((state, index): LabelledRow => {
      const labels = weights.map((mix, question) => {
        const probabilities = mixed(
          { logits: logitsFor(fit, heldOut[fit].length + index, others[index], question) },
          mix,
        );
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
    ...teacher,
    fits: widened,
    encoded: own.concat(...fits.map(() => others)),
    dataset: {
      ...dataset,
      rows: rows.concat(taught),
      inputs: withVocabularyOf(dataset.inputs, [...rows.map(({ state }) => state), ...unlabelled]),
      locationOf: (row) => (row < rows.length ? dataset.locationOf(row) : "an unlabelled row"),
    },
    splits: {
      ...splits,
      folds: splits.folds.map((fold, fit) => ({ ...fold, rows: widened[fit] })),
      everything: splits.everything && widened[fits.length - 1],
      copyOf: Int32Array.from(range(rows.length + taught.length), (row) => splits.copyOf[row] ?? row),
    },
  };
}
