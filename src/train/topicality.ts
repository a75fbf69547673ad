// How much each text feature speaks for a model's own subject: naive Bayes of its rows against general English. With few rows,
// most words are new to the lexicon, and one or two that a label happens to have would carry a message on any subject.
import type { Dataset } from "../datasets/dataset.js";
import { fieldRowStarts, type Inputs } from "../inputs/inputs.js";
import { Featurizer, Reworded } from "../models/featurizer.js";
import { BACKGROUND } from "./calibrate/background.js";
import { allFits, type Splits } from "./supervised/splits.js";

const SMOOTHING = 0.3;
/** The log-odds of a feature that the rows lack. Scores are kept above it, so that such a feature adds nothing. */
const UNKNOWN = -0.5;

/** For each of `allFits`. A fold leaves out the part of the background that it will be asked about. */
export function topicalityFitter(inputs: Inputs, { rows }: Dataset, splits: Splits): (fit: number) => Float32Array {
  const featurizer = new Featurizer(inputs);
  const first = fieldRowStarts(inputs)[inputs.fields.length];
  const featuresOf = (state: unknown): number[] => {
    const entries: number[] = [];
    if (featurizer.tryRead(state)) featurizer.forEachRow(first, Infinity, (row) => entries.push(row - first));
    return entries;
  };
  const own = rows.map(({ state }) => featuresOf(state));
  const general = BACKGROUND.map((text, index) =>
    featuresOf(new Reworded(rows[index % rows.length].state, () => text)),
  );
  return (fit) => {
    const fitted = Array.from(allFits(splits)[fit].rows, (row) => own[row]);
    const sides = [fitted, general.filter((_, index) => index % splits.folds.length !== fit)];
    const [inOwn, inGeneral] = sides.map((side, index) => {
      const counts = new Float32Array(inputs.vocabulary.hashes.length);
      const weight = Math.min(1, sides[1 - index].length / side.length);
      for (const entries of side) for (const entry of entries) counts[entry] += weight;
      return counts;
    });
    return inOwn.map(
      (count, entry) => count && Math.log((count + SMOOTHING) / (inGeneral[entry] + SMOOTHING)) - UNKNOWN,
    );
  };
}
