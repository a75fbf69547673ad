// The estimator of a cross-encoder's head. It gives a model two exits: s2 on the pair's figures, and then both together.
import { getOrCreate, groupBy } from "../../base/collections.js";
import { InputError } from "../../base/errors.js";
import { option } from "../../base/option-names.js";
import { argmax, softmax, sum } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import { sampleOf } from "../../datasets/table/suspect-columns.js";
import type { EncoderDefinition } from "../../encoders/definition.js";
import { Encoder } from "../../encoders/encoder.js";
import { NO_INPUTS } from "../../inputs/inputs.js";
import { optionStarts } from "../../models/catalog.js";
import { HEADS, paddedOptions } from "../../models/encoded/file.js";
import { encoderPair } from "../../models/encoded/heads.js";
import { keyOf, Vectors } from "../../models/encoded/vectors.js";
import { Featurizer } from "../../models/featurizer.js";
import type { State } from "../../schema/state.js";
import type { Estimator } from "../estimator.js";
import type { Run } from "../run.js";
import { allFits, type Splits } from "../supervised/splits.js";
import { ENCODED_AT, encodeAll } from "./encode.js";
import { type Encoded, fitHeads, headTensors } from "./features.js";
import { withTaughtRows } from "./teacher.js";

/** The rows on which both orders of the two texts are tried. */
const TRIAL_ROWS = 200;
/** Of the network and the cross-encoder. */
const PRIORS = [0.3, 0.8].map((mean) => ({ mean, deviation: 0.5, min: 0 }));

/** `student` makes the network's estimator, for the rows together with those that the encoder has labelled. */
export async function withCrossEncoder(
  student: (dataset: Dataset, splits: Splits) => Promise<Estimator>,
  run: Run,
  given: EncoderDefinition,
  dataset: Dataset,
  splits: Splits,
  { unlabelled, distill }: { unlabelled: readonly State[]; distill: boolean },
): Promise<Estimator> {
  const { inputs, questions, rows } = dataset;
  if (!inputs.comparisons?.some(({ kind }) => kind === "text")) {
    const [left = "query", right = "passage"] = inputs.texts.map(({ name }) => name);
    throw new InputError(
      `a cross-encoder reads two texts together, and none are compared. Name them with ${option("compare")}, such as ${left}:${right}.`,
    );
  }
  if (distill && unlabelled.length === 0)
    throw new InputError(`a cross-encoder teaches only through more pairs. Give some with ${option("unlabelled")}.`);
  const started = await Encoder.start(given);
  const featurizer = new Featurizer({ ...inputs, vocabulary: NO_INPUTS.vocabulary });
  const known = new Map<string, Float32Array>();
  const encode = async (states: readonly State[], reversed: boolean, isAll = false): Promise<Encoded[]> => {
    const wanted = new Map<string, number[]>();
    const keys = states.map((state) => {
      featurizer.tryRead(state);
      const ids = started.tokenizer.encodePair(...encoderPair(featurizer, reversed));
      return known.has(keyOf(ids)) ? keyOf(ids) : keyOf(getOrCreate(wanted, keyOf(ids), () => ids));
    });
    const onDone = (done: number): void =>
      run.report("encoding the pairs", 0.05 + (isAll ? ENCODED_AT - 0.05 : 0) * done);
    const vectors = wanted.size > 0 ? await encodeAll(run, given, 0, [...wanted.values()], onDone) : [];
    for (const [index, key] of [...wanted.keys()].entries()) known.set(key, vectors[index]);
    const all = keys.map((key) => known.get(key) as Float32Array);
    return all.map((vector) => ({ vector, uncentred: vector, tokens: vector, isEmpty: false }));
  };
  const [starts, options] = [optionStarts(questions), paddedOptions(questions)];
  const probabilitiesIn = (logits: Float32Array, slot: number, question: number): Float64Array => {
    const own = Float64Array.from(
      logits.subarray(slot * options + starts[question], slot * options + starts[question + 1]),
    );
    softmax(own, 1);
    return own;
  };

  // It was trained with the query first, and a table does not say which side that is. Each label has its share of the trial.
  const labelled = rows.filter(({ split }) => split !== "val" && split !== "test");
  const byLabel = [...groupBy(labelled, ({ labels }) => argmax(labels[0].target)).values()];
  const trial = byLabel.flatMap((own) => sampleOf(own, TRIAL_ROWS / byLabel.length));
  const lossWith = async (reversed: boolean): Promise<number> => {
    const encoded = await encode(
      trial.map(({ state }) => state),
      reversed,
    );
    const fit = { rows: [...trial.keys()], heldOut: encoded, named: new Map() };
    const [{ logits }] = await fitHeads(run, "text", { questions, rows: trial }, encoded, [fit]);
    const chances = trial.flatMap(({ labels }, slot) =>
      labels.map(({ question, target }) => probabilitiesIn(logits, slot, question)[argmax(target)]),
    );
    return -sum(chances.map(Math.log));
  };
  const reversed = (await lossWith(true)) < (await lossWith(false));

  const encoded = await encode([...rows.map(({ state }) => state), ...unlabelled], reversed, true);
  run.progressFrom = ENCODED_AT;
  const fits = allFits(splits).map((fit) => ({
    rows: fit.rows,
    heldOut: encoded.slice(rows.length),
    named: new Map(),
  }));
  const heads = await fitHeads(run, "text", dataset, encoded, fits);
  const taught = withTaughtRows(dataset, splits, unlabelled, (fit, index, question) =>
    probabilitiesIn(heads[fit].logits, index, question),
  );
  const network = await student(taught.dataset, taught.splits);
  if (distill) return network;

  const vectors = new Vectors(started, known);
  return async (fit) => {
    const model = await network(fit);
    const fast = model.exits[model.exits.length - 1];
    const exits = [fast, { heads: [...fast.heads, HEADS.pair], priors: PRIORS, encoder: true, ranks: true }];
    const tensors = new Map([...given.tensors, ...headTensors(HEADS.pair, heads[fit])]);
    return { ...model, exits, encoder: { ...given, config: { ...given.config, reversed }, tensors }, vectors };
  };
}
