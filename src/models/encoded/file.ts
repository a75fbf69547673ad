// What an encoder adds to an s2 file. K = all questions' options, D = the encoder's width.
import { checkConfig, type EncoderDefinition, tensorOf, tensorShapes } from "../../encoders/definition.js";
import { BLOCK, convertTensor } from "../../encoders/tensors.js";
import { alignUp } from "../../gguf/format.js";
import type { Precision } from "../../gguf/precision.js";
import { damaged, type Metadata, type StoredTensor } from "../../gguf/read.js";
import type { Attachment } from "../../gguf/write.js";
import { type LearnedQuestion, optionStarts } from "../catalog.js";
import type { ModelDefinition } from "../definition.js";
import { FileField, jsonAt, OWN_KEYS } from "../file-checks.js";

const KEYS = {
  config: OWN_KEYS.encoder,
  exits: "skycmd.encoder.exits",
  tokens: "skycmd.encoder.tokens",
  scores: "skycmd.encoder.scores",
  charsmap: "skycmd.encoder.charsmap",
};

/** What s2's logits and the token head's count for, in an exit's logits. */
export type Mix = [s2: number, tokens: number];

export interface Exits {
  /** By question. A distilled model has no second exit. */
  first: Mix[];
  second?: Mix[];
  /** A text whose cosine with every centroid is under this is about another subject. */
  on_topic_from?: number;
}

export const HEADS = {
  /** (K, D) and (K), over the text's bag of tokens. */
  tokenWeight: "head.tokens.weight",
  tokenBias: "head.tokens.bias",
  /** Distilled: the token table projected to R columns, so that the weight is (K, R), and the squares of the original's rows. */
  tokenTable: "head.tokens.table",
  tokenSquares: "head.tokens.squares",
  /** (K, D) and (K), over the text's vector less `centre` (D), at length 1. */
  textWeight: "head.text.weight",
  textBias: "head.text.bias",
  centre: "head.text.centre",
  /** Means of the labels' vectors, at length 1, for the vector as it is. */
  centroids: "head.text.centroids",
};

/** Its tensors are the heads' and, unless it is distilled, the encoder's own. */
export interface EncoderPart extends EncoderDefinition {
  exits: Exits;
}

/** The heads' K, padded to whole blocks. */
export const paddedOptions = (questions: readonly LearnedQuestion[]): number =>
  alignUp(optionStarts(questions)[questions.length], BLOCK.values);

/** A side of a tensor, in whole blocks and at least one. */
export const paddedSide = (length: number): number => alignUp(length || 1, BLOCK.values);

export const isQuantizable = (name: string): boolean =>
  !/position_emb|token_type|^head\.(text|tokens\.weight)/.test(name);

export function attachmentOf({ config, vocabulary, tensors, exits }: EncoderPart, precision?: Precision): Attachment {
  return {
    metadata: {
      [KEYS.config]: JSON.stringify(config),
      [KEYS.exits]: JSON.stringify(exits),
      [KEYS.tokens]: JSON.stringify(vocabulary.tokens),
      [KEYS.scores]: { type: "f32", value: vocabulary.scores },
      [KEYS.charsmap]: { type: "u8", value: vocabulary.charsmap },
    },
    tensors: Array.from(tensors, ([name, stored]) => {
      const isKept = !precision || precision === stored.precision || !isQuantizable(name);
      const { data, ...tensor } = isKept ? stored : convertTensor(stored, precision);
      return { name, ...tensor, values: data };
    }),
  };
}

export function readEncoderPart(
  metadata: Metadata,
  stored: ReadonlyMap<string, StoredTensor>,
  { questions }: ModelDefinition,
): EncoderPart {
  const [tokens, scores, charsmap] = [
    jsonAt(metadata, KEYS.tokens),
    metadata.get(KEYS.scores),
    metadata.get(KEYS.charsmap),
  ];
  if (!Array.isArray(tokens) || !tokens.every((token) => typeof token === "string"))
    throw damaged("its tokens are no texts");
  if (!(scores instanceof Float64Array && charsmap instanceof Float64Array))
    throw damaged("its tokenizer has no tables");
  const part = { config: jsonAt(metadata, KEYS.config), exits: jsonAt(metadata, KEYS.exits) } as EncoderPart;
  const fields = new FileField(part);
  checkConfig(fields.member("config"), tokens.length);
  const { config, exits } = part;
  if (config.tokenizer.type === "unigram" && !(scores.length === tokens.length && scores.every(Number.isFinite)))
    throw damaged("its tokens and their scores do not fit together");
  for (const exit of [fields.member("exits").member("first"), fields.member("exits").member("second").optional()])
    for (const mix of exit?.list(questions.length, questions.length) ?? [])
      for (const weight of mix.list(2, 2)) weight.number(-1e3, 1e3);
  fields.member("exits").member("on_topic_from").optional()?.number();

  const [options, { width }] = [paddedOptions(questions), config];
  const inBlocks = (name: string, axis: number): number => paddedSide(stored.get(name)?.shape[axis] ?? 0);
  const columns = exits.second ? width : inBlocks(HEADS.tokenTable, 1);
  const shapes = exits.second
    ? tensorShapes(config, tokens.length)
    : new Map([
        [HEADS.tokenTable, [tokens.length, columns]],
        [HEADS.tokenSquares, [tokens.length]],
      ]);
  shapes.set(HEADS.tokenWeight, [options, columns]).set(HEADS.tokenBias, [options]);
  if (exits.second) {
    shapes.set(HEADS.textWeight, [options, width]).set(HEADS.textBias, [options]);
    shapes.set(HEADS.centre, [width]).set(HEADS.centroids, [inBlocks(HEADS.centroids, 0), width]);
  }
  const tensors = new Map(Array.from(shapes, ([name, shape]) => [name, tensorOf(stored, name, shape)]));
  return { config, exits, tensors, vocabulary: { tokens, scores, charsmap: Uint8Array.from(charsmap) } };
}
