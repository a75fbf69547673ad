// The estimator of a cross-encoder's head. It gives a model two exits: s2 on the pair's figures, and then both together.
import { groupBy } from "../../base/collections.js";
import { argmax, softmax, sum } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import { sampleOf } from "../../datasets/table/suspect-columns.js";
import type { EncoderDefinition } from "../../encoders/definition.js";
import { Encoder } from "../../encoders/encoder.js";
import { optionStarts } from "../../models/catalog.js";
import { HEADS, paddedOptions } from "../../models/encoded/file.js";
import { Vectors } from "../../models/encoded/vectors.js";
import type { State } from "../../schema/state.js";
import type { Estimator } from "../estimator.js";
import type { Run } from "../run.js";
import { type Splits, trainingRows } from "../supervised/splits.js";
import { ENCODED_AT, encodeAll, vectorsOf } from "./encode.js";
import { asEncoded, fitHeads, headRows, headTensors, tokensOf } from "./features.js";
import { withTaughtRows } from "./teacher.js";

/** The rows on which both orders of the two texts are tried. */
const TRIAL_ROWS = 200;
/** Of the network and the cross-encoder. */
const PRIORS = [0.3, 0.8].map((mean) => ({ mean, deviation: 0.5, min: 0 }));

/** A question's probabilities, from the logits that a head gave its held-out row `slot`. */
function probabilitiesIn({ questions }: Dataset, logits: Float32Array, slot: number, question: number): Float64Array {
  const first = slot * paddedOptions(questions) + optionStarts(questions)[question];
  const own = Float64Array.from(logits.subarray(first, first + questions[question].options.length));
  softmax(own, 1);
  return own;
}

/** A cross-encoder was trained with the query first, and a table does not say which side that is. Its `fitted` rows show it. */
export async function inBetterOrder(
  run: Run,
  given: EncoderDefinition,
  dataset: Dataset,
  fitted: ArrayLike<number>,
): Promise<EncoderDefinition> {
  if (!given.config.logits || given.config.tuned_on) return given;
  const labelled = Array.from(fitted, (row) => dataset.rows[row]);
  const byLabel = [...groupBy(labelled, ({ labels }) => argmax(labels[0].target)).values()];
  const trial = byLabel.flatMap((own) => sampleOf(own, TRIAL_ROWS / byLabel.length));
  const lossWith = async (encoder: EncoderDefinition): Promise<number> => {
    const ids = tokensOf(
      encoder,
      dataset.inputs,
      trial.map(({ state }) => state),
    );
    const encoded = (await encodeAll(run, encoder, ids)).map(asEncoded);
    const fit = { rows: [...trial.keys()], heldOut: encoded, named: new Map() };
    const [{ logits }] = await fitHeads(run, "text", { ...dataset, rows: trial }, encoded, [fit]);
    const chances = trial.flatMap(({ labels }, slot) =>
      labels.map(({ question, target }) => probabilitiesIn(dataset, logits, slot, question)[argmax(target)]),
    );
    return -sum(chances.map(Math.log));
  };
  const [usual, reversed] = [false, true].map((reversed) => ({ ...given, config: { ...given.config, reversed } }));
  return (await lossWith(reversed)) < (await lossWith(usual)) ? reversed : usual;
}

/** `student` makes the network's estimator, for the rows together with those that the encoder has labelled. */
export async function withCrossEncoder(
  student: (dataset: Dataset, splits: Splits) => Promise<Estimator>,
  run: Run,
  given: EncoderDefinition,
  dataset: Dataset,
  splits: Splits,
  { unlabelled, distill }: { unlabelled: readonly State[]; distill: boolean },
): Promise<Estimator> {
  const { inputs, rows } = dataset;
  const encoder = await inBetterOrder(run, given, dataset, trainingRows(splits));
  const ids = tokensOf(encoder, inputs, [...rows.map(({ state }) => state), ...unlabelled]);
  const onDone = (done: number): void => run.report("encoding the pairs", 0.05 + (ENCODED_AT - 0.05) * done);
  const encoded = (await encodeAll(run, encoder, ids, onDone)).map(asEncoded);
  run.advance(ENCODED_AT);
  const fits = headRows(encoder, splits).map((fitted) => ({
    rows: fitted,
    heldOut: encoded.slice(rows.length),
    named: new Map(),
  }));
  const heads = await fitHeads(run, "text", dataset, encoded, fits);
  const taught = withTaughtRows(dataset, splits, unlabelled, (fit, index, question) =>
    probabilitiesIn(dataset, heads[fit].logits, index, question),
  );
  const network = await student(taught.dataset, taught.splits);
  if (distill) return network;

  const vectors = new Vectors(await Encoder.start(encoder), vectorsOf(encoder));
  return async (fit) => {
    const model = await network(fit);
    const fast = model.exits[model.exits.length - 1];
    const exits = [fast, { heads: [...fast.heads, HEADS.pair], priors: PRIORS, encoder: true, ranks: true }];
    const tensors = new Map([...encoder.tensors, ...headTensors(HEADS.pair, heads[fit])]);
    return { ...model, exits, encoder: { ...encoder, tensors }, vectors };
  };
}
