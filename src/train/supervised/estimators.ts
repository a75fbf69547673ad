// The estimators that a run's options call for, one around the other.
import { InputError } from "../../base/errors.js";
import { option } from "../../base/option-names.js";
import type { Dataset } from "../../datasets/dataset.js";
import { ownerOf } from "../../inputs/inputs.js";
import type { Engine } from "../../models/engine.js";
import type { State } from "../../schema/state.js";
import type { Estimator } from "../estimator.js";
import { withLexicon } from "../lexicon.js";
import type { Run } from "../run.js";
import { Fits } from "./fits.js";
import { Race } from "./race.js";
import { search } from "./search.js";
import type { Splits } from "./splits.js";

export interface EncoderOptions {
  /**
   * A pretrained text encoder: `english`, `multilingual`, `relevance` for pairs, an id on the Hugging Face hub, in Node a folder, or a model that has
   * one. The model asks it where its fast part is unsure.
   */
  encoder?: string | Engine;
  /** Keep only the fast part that the encoder taught. */
  distill?: boolean;
}

export interface EstimatorOptions extends EncoderOptions {
  /** Whether the columns that say nothing of the labels may be left out. */
  selectsColumns?: boolean;
  /** States for the encoder to label. */
  unlabelled?: readonly State[];
}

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

export async function chooseEstimator(
  run: Run,
  dataset: Dataset,
  splits: Splits,
  options: EstimatorOptions,
): Promise<Estimator> {
  const { selectsColumns = false, unlabelled = [], distill = false } = options;
  const from = run.startingFile?.family === "s2" ? run.startingFile.encoder : undefined;
  const encoders = options.encoder !== undefined || from ? await import("../encoder/estimator.js") : undefined;
  const encoder = await encoders?.loadEncoder(run, options.encoder, run.startingFile);
  const texts = dataset.inputs.texts.map(({ name }) => ownerOf(dataset.inputs, name));
  if (encoders && encoder) {
    const readsPairs = encoder.config.logits !== undefined;
    const wrap = readsPairs ? encoders.withCrossEncoder : encoders.withEncoder;
    const student = (...taught: [Dataset, Splits]) =>
      networkEstimator(run, ...taught, selectsColumns, readsPairs ? [] : texts);
    return withLexicon(await wrap(student, run, encoder, dataset, splits, { unlabelled, distill }), dataset, splits);
  }
  if (distill || unlabelled.length > 0) {
    throw new InputError(
      `${option(distill ? "distill" : "unlabelled")} needs an encoder to learn from. Add ${option("encoder", "english")}.`,
    );
  }
  const isOpen = dataset.questions.some(({ open }) => open);
  const network = await networkEstimator(run, dataset, splits, selectsColumns, isOpen ? texts : []);
  return run.family.name === "s2" ? withLexicon(network, dataset, splits) : network;
}
