// A dataset's texts as an encoder sees them, and the heads that are fitted on them.

import { getOrCreate } from "../../base/collections.js";
import { mapTasks, yieldToEventLoop } from "../../base/pool.js";
import { createRandom, uniform } from "../../base/random.js";
import { argmax, mean } from "../../base/statistics.js";
import type { Dataset, Example } from "../../datasets/dataset.js";
import { type EncoderDefinition, TOKEN_TABLE } from "../../encoders/definition.js";
import { makeTensor, storeValues } from "../../encoders/tensors.js";
import { TokenBag } from "../../encoders/token-bag.js";
import { Tokenizer } from "../../encoders/tokenizer.js";
import type { Precision } from "../../gguf/precision.js";
import type { StoredTensor } from "../../gguf/read.js";
import { NO_INPUTS } from "../../inputs/inputs.js";
import { type LearnedQuestion, optionNames, optionStarts } from "../../models/catalog.js";
import { HEADS, paddedOptions, paddedSide, TENSORS } from "../../models/encoded/file.js";
import { centred, encoderText, encoderTokens } from "../../models/encoded/heads.js";
import { Featurizer } from "../../models/featurizer.js";
import { phraseOf } from "../../models/open-choice.js";
import type { Run } from "../run.js";
import { allFits, type Splits } from "../supervised/splits.js";
import { encodeAll } from "./encode.js";
import { type Linear, logisticTask } from "./logistic.js";

const STRENGTH = { text: 30, tokens: 30 };
/** A linear head learns little from more. */
const MAX_HEAD_ROWS = 40_000;
/** The weights of an option with fewer rows would be nearly their vectors, so those get noise of this share of their length. */
export const MIN_HIDDEN_ROWS = 3;
const BLUR = 0.5;
const BALANCE = { options: 8, rows: 20 };

/** One text. `vector` is centred, and 0 for a state with no text. */
export interface Encoded {
  vector: Float32Array;
  uncentred: Float32Array;
  tokens: Float32Array;
  isEmpty: boolean;
}

export interface HeadFit {
  rows: ArrayLike<number>;
  heldOut: readonly Encoded[];
  /** One more row for some of all the options. */
  named: ReadonlyMap<number, Encoded>;
}

/** Each option as a text. A tag's true is the tag. */
export function optionPhrases(question: LearnedQuestion): string[] {
  return optionNames(question).map((name, option) => {
    const own = question.type === "noul" && question.labels?.tag ? (option === 1 ? question.labels.tag : "") : name;
    return phraseOf(own, question.options[option].descriptions[0]);
  });
}

export function meanOf(vectors: readonly Float32Array[], width: number): Float32Array {
  const mean = new Float32Array(width);
  for (const vector of vectors)
    for (let channel = 0; channel < width; channel++) mean[channel] += vector[channel] / vectors.length;
  return mean;
}

export function dot(first: Float32Array, second: Float32Array): number {
  let total = 0;
  for (let channel = 0; channel < first.length; channel++) total += first[channel] * second[channel];
  return total;
}

const readerOf = (inputs: Dataset["inputs"]): Featurizer =>
  new Featurizer({ ...inputs, vocabulary: NO_INPUTS.vocabulary });

export function textsOf({ inputs }: Pick<Dataset, "inputs">, states: readonly unknown[]): string[] {
  const featurizer = readerOf(inputs);
  return states.map((state) => (featurizer.tryRead(state) ? encoderText(featurizer) : ""));
}

/** What an encoder reads of each state. */
export function tokensOf(
  encoder: EncoderDefinition,
  inputs: Dataset["inputs"],
  states: readonly unknown[],
): number[][] {
  const [tokenizer, featurizer] = [new Tokenizer(encoder), readerOf(inputs)];
  return states.map((state) =>
    featurizer.tryRead(state) ? encoderTokens(featurizer, tokenizer, encoder.config) : tokenizer.encode(""),
  );
}

/** An output that a head reads as it is. */
export const asEncoded = (vector: Float32Array): Encoded => ({
  vector,
  uncentred: vector,
  tokens: vector,
  isEmpty: false,
});

/** Each text of each list, with the same text encoded once. The first list gives the centre. */
export async function encodeTexts(
  run: Run,
  encoder: EncoderDefinition,
  lists: readonly (readonly string[])[],
  onProgress: (done: number) => void,
): Promise<{
  centre: Float32Array;
  lists: Encoded[][];
  raw: (text: string) => Float32Array;
}> {
  const [tokenizer, bag] = [new Tokenizer(encoder), new TokenBag(encoder.tensors.get(TOKEN_TABLE) as StoredTensor)];
  const indices = new Map<string, number>();
  const ids: number[][] = [];
  for (const text of lists.flat()) getOrCreate(indices, text, () => ids.push(tokenizer.encode(text)) - 1);
  const vectors = await encodeAll(run, encoder, ids, onProgress);
  await yieldToEventLoop(run.signal);
  const raw = (text: string): Float32Array => vectors[indices.get(text) as number];
  const { width } = encoder.config;
  const centre = meanOf([...new Set(lists[0])].filter(Boolean).map(raw), width);
  const encoded = Array.from(indices, ([text, index]) => ({
    vector: text ? centred(vectors[index], centre) : new Float32Array(width),
    uncentred: vectors[index],
    tokens: bag.vectorOf(ids[index]).slice(),
    isEmpty: text === "",
  }));
  return {
    centre,
    raw,
    lists: lists.map((texts) => texts.map((text) => encoded[indices.get(text) as number])),
  };
}

/** The vector with noise added. Its own bits are the seed, so only one who has the vector can draw that noise again. */
function blurred(vector: Float32Array): Float32Array {
  const random = createRandom(0, ...new Uint32Array(vector.slice(0, 8).buffer));
  const reach = BLUR * Math.sqrt((3 * dot(vector, vector)) / vector.length);
  return vector.map((value) => value + uniform(random, -reach, reach));
}

/** A few rows for each of many options say little of how common each is, so the options are weighted to nearly equal sizes. */
function classWeights(sizes: readonly number[]): number[] {
  const typical = mean(sizes.filter(Boolean));
  const power = sizes.length < BALANCE.options ? 0 : BALANCE.rows / (BALANCE.rows + typical);
  return sizes.map((size) => (size > 0 ? (typical / size) ** power : 1));
}

/**
 * The rows of each fit's head on an encoder's outputs. A tuned encoder separates its own rows far better than the held-out ones,
 * so a head that had those too would be softer than the one that was calibrated.
 */
export function headRows({ config }: EncoderDefinition, splits: Splits): Int32Array[] {
  const barred = new Set(config.tuned_on && splits.folds.length === 1 ? splits.folds[0].heldOut : []);
  return allFits(splits).map(({ rows }) => rows.filter((row) => !barred.has(row)));
}

/** A head for each fit, with its logits for that fit's held-out texts. */
export function fitHeads(
  run: Run,
  kind: keyof typeof STRENGTH,
  { questions, rows }: { questions: readonly LearnedQuestion[]; rows: readonly Example[] },
  encoded: readonly Encoded[],
  fits: readonly HeadFit[],
): Promise<(Linear & { logits: Float32Array })[]> {
  const [starts, options, width] = [optionStarts(questions), paddedOptions(questions), encoded[0].vector.length];
  const featuresOf = (text: Encoded): Float32Array => (kind === "text" ? text.vector : text.tokens);
  const stack = (vectors: readonly Float32Array[]): Float32Array => {
    const matrix = new Float32Array(vectors.length * width);
    for (const [row, vector] of vectors.entries()) matrix.set(vector, row * width);
    return matrix;
  };
  const optionsOf = (row: number): number[] =>
    rows[row].labels.map(({ question, target }) => starts[question] + argmax(target));
  const jobs = fits.map((fit) => {
    const { named } = fit;
    const own = Array.from(fit.rows).filter((_, index) => index % Math.ceil(fit.rows.length / MAX_HEAD_ROWS) === 0);
    const counts = new Int32Array(options);
    for (const option of own.flatMap(optionsOf)) counts[option]++;
    const sizes = Array.from(counts, (count, option) => count + Number(named.has(option)));
    const weights = questions.flatMap((_, question) =>
      classWeights(sizes.slice(starts[question], starts[question + 1])),
    );
    const targets = new Float32Array((own.length + named.size) * options);
    for (const [slot, row] of own.entries()) {
      for (const { question, target, weight } of rows[row].labels)
        for (let option = starts[question]; option < starts[question + 1]; option++)
          targets[slot * options + option] += weight * weights[option] * target[option - starts[question]];
    }
    for (const [slot, option] of [...named.keys()].entries())
      targets[(own.length + slot) * options + option] = weights[option];
    const isExposed = (row: number): boolean => optionsOf(row).some((option) => counts[option] < MIN_HIDDEN_ROWS);
    return {
      features: stack([
        ...own.map((row) => (isExposed(row) ? blurred(featuresOf(encoded[row])) : featuresOf(encoded[row]))),
        ...Array.from(named.values(), featuresOf),
      ]),
      targets,
      width,
      starts,
      strength: STRENGTH[kind],
      heldOut: stack(fit.heldOut.map(featuresOf)),
    };
  });
  return mapTasks(run.pool, logisticTask, jobs, { signal: run.signal });
}

export const headTensors = (head: string, { weight, bias }: Linear): [string, StoredTensor][] => [
  [`head.${head}.weight`, storeValues([bias.length, weight.length / bias.length], weight)],
  [`head.${head}.bias`, storeValues([bias.length], bias)],
];

/** The tensors that hold vectors of the encoder's: the options' names, the centre and the centroids. */
export function vectorTensors(
  questions: readonly LearnedQuestion[],
  names: readonly Float32Array[],
  centre: Float32Array,
  centroids: readonly Float32Array[],
): [string, StoredTensor][] {
  const matrix = (rows: readonly Float32Array[], length: number, precision: Precision): StoredTensor =>
    makeTensor([length, centre.length], precision, (row, into) => (rows[row] ? into.set(rows[row]) : into.fill(0)));
  return [
    [`head.${HEADS.names}.weight`, matrix(names, paddedOptions(questions), "f32")],
    [TENSORS.centre, storeValues([centre.length], centre)],
    [TENSORS.centroids, matrix(centroids, paddedSide(centroids.length), "q8_0")],
  ];
}
