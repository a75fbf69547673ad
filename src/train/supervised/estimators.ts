// The estimators that a run's options call for, one around the other.

import { InputError } from "../../base/errors.js";
import { option } from "../../base/option-names.js";
import type { Dataset } from "../../datasets/dataset.js";
import { ownerOf } from "../../inputs/inputs.js";
import type { EncoderChoice, Estimator, EstimatorOptions, Judge } from "../estimator.js";
import { withLexicon } from "../lexicon.js";
import type { Run } from "../run.js";
import { Fits } from "./fits.js";
import { Race } from "./race.js";
import { search } from "./search.js";
import type { Splits } from "./splits.js";

/** The network, s1 or s2, in the way to fit it that does best on held-out rows. */
async function networkEstimator(
  run: Run,
  dataset: Dataset,
  splits: Splits,
  selects: boolean,
  required?: string[],
): Promise<Estimator> {
  const fits = new Fits(run, dataset, splits, selects, required);
  const raceOn = (folds: Splits["folds"]): Race => new Race(dataset, { ...splits, folds }, run.seed, fits.pointStride);
  const best = await search(fits.candidates, splits.folds, fits, raceOn);
  fits.expectWinner(best);
  return (fit) => fits.model(best, fit);
}

/** The run's encoder, if it has one, and the splits that may judge a model with it. */
export async function chooseEncoder(
  run: Run,
  dataset: Dataset,
  splits: Splits,
  options: EstimatorOptions,
  judge: Judge,
): Promise<EncoderChoice> {
  const isWanted = options.encoder !== undefined || (run.startingFile?.family === "s2" && run.startingFile.encoder);
  const choice = isWanted
    ? await (await import("../encoder/load.js")).prepareEncoder(run, dataset, splits, options, judge)
    : { splits };
  const stray = options.fineTune
    ? "fineTune"
    : options.distill
      ? "distill"
      : options.unlabelled?.length && "unlabelled";
  if (stray && !choice.encoder)
    throw new InputError(`${option(stray)} needs an encoder to learn from. Add ${option("encoder", "english")}.`);
  return choice;
}

export async function chooseEstimator(
  run: Run,
  dataset: Dataset,
  { encoder, splits }: EncoderChoice,
  options: EstimatorOptions,
): Promise<Estimator> {
  const { selectsColumns = false, unlabelled = [], distill = false } = options;
  const texts = dataset.inputs.texts.map(({ name }) => ownerOf(dataset.inputs, name));
  if (encoder) {
    const readsPairs = encoder.config.logits !== undefined;
    const wrap = (await import("../encoder/estimator.js"))[readsPairs ? "withCrossEncoder" : "withEncoder"];
    const student = (...taught: [Dataset, Splits]) =>
      networkEstimator(run, ...taught, selectsColumns, readsPairs ? [] : texts);
    return withLexicon(await wrap(student, run, encoder, dataset, splits, { unlabelled, distill }), dataset, splits);
  }
  const isOpen = dataset.questions.some(({ open }) => open);
  const network = await networkEstimator(run, dataset, splits, selectsColumns, isOpen ? texts : []);
  return run.family.name === "s2" ? withLexicon(network, dataset, splits) : network;
}
