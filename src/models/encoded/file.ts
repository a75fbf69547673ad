// What an encoder adds to an s2 file. K = all questions' options, D = the encoder's width.
import { convertEncoder } from "../../encoders/convert.js";
import {
  checkConfig,
  type EncoderDefinition,
  MAX_LOGITS,
  TOKEN_TABLE,
  tensorOf,
  tensorShapes,
} from "../../encoders/definition.js";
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
  tokens: "skycmd.encoder.tokens",
  scores: "skycmd.encoder.scores",
  charsmap: "skycmd.encoder.charsmap",
};

/**
 * The tensors `head.NAME.weight` (K, D) and `head.NAME.bias` (K) of each, where the file has them. `tokens` reads the text's
 * bag of tokens. `text` and `names` read its vector less the centre, at length 1. `pair` reads a cross-encoder's logits.
 */
export const HEADS = { tokens: "tokens", text: "text", names: "names", pair: "pair" };

export const TENSORS = {
  /** Distilled: the token table projected to R columns, so that its head is (K, R), and the squares of the original's rows. */
  tokenTable: "head.tokens.table",
  tokenSquares: "head.tokens.squares",
  /** (D) */
  centre: "head.text.centre",
  /** Means of the labels' vectors, at length 1, for the vector as it is. */
  centroids: "head.text.centroids",
};

/** Its tensors are the heads' and, unless it is distilled, the encoder's own. */
export type EncoderPart = EncoderDefinition;

export const isDistilled = ({ tensors }: Pick<EncoderPart, "tensors">): boolean => tensors.has(TENSORS.tokenTable);

export const isHead = (tensorName: string): boolean => tensorName.startsWith("head.");

/** The heads' K, padded to whole blocks. */
export const paddedOptions = (questions: readonly LearnedQuestion[]): number =>
  alignUp(optionStarts(questions)[questions.length], BLOCK.values);

/** A side of a tensor, in whole blocks and at least one. */
export const paddedSide = (length: number): number => alignUp(length || 1, BLOCK.values);

/** The heads are small, and stay as they are. */
function convertPart(part: EncoderPart, precision: Precision): EncoderPart {
  const table = part.tensors.get(TENSORS.tokenTable) ?? (part.tensors.get(TOKEN_TABLE) as StoredTensor);
  if (table.precision === precision) return part;
  if (isDistilled(part))
    return { ...part, tensors: new Map(part.tensors).set(TENSORS.tokenTable, convertTensor(table, precision)) };
  const { config, tensors } = convertEncoder(part, precision);
  const heads = [...part.tensors].filter(([name]) => isHead(name));
  return { ...part, config, tensors: new Map([...tensors, ...heads]) };
}

export function attachmentOf(part: EncoderPart, precision?: Precision): Attachment {
  const { config, vocabulary, tensors } = precision ? convertPart(part, precision) : part;
  return {
    metadata: {
      [KEYS.config]: JSON.stringify(config),
      [KEYS.tokens]: JSON.stringify(vocabulary.tokens),
      [KEYS.scores]: { type: "f32", value: vocabulary.scores },
      [KEYS.charsmap]: { type: "u8", value: vocabulary.charsmap },
    },
    tensors: Array.from(tensors, ([name, { data, ...tensor }]) => ({ name, ...tensor, values: data })),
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
  const config = jsonAt(metadata, KEYS.config) as EncoderPart["config"];
  checkConfig(new FileField(config, "config"), tokens.length);
  if (config.tokenizer.type === "unigram" && !(scores.length === tokens.length && scores.every(Number.isFinite)))
    throw damaged("its tokens and their scores do not fit together");

  const [options, width] = [paddedOptions(questions), config.logits ? MAX_LOGITS : config.width];
  const inBlocks = (name: string, axis: number): number => paddedSide(stored.get(name)?.shape[axis] ?? 0);
  const columns = isDistilled({ tensors: stored }) ? inBlocks(TENSORS.tokenTable, 1) : undefined;
  const shapes = columns ? new Map<string, number[]>() : tensorShapes(config, tokens.length);
  if (columns) shapes.set(TENSORS.tokenTable, [tokens.length, columns]).set(TENSORS.tokenSquares, [tokens.length]);
  else if (!config.logits)
    shapes.set(TENSORS.centre, [width]).set(TENSORS.centroids, [inBlocks(TENSORS.centroids, 0), width]);
  for (const head of Object.values(HEADS)) {
    if (stored.has(`head.${head}.weight`)) shapes.set(`head.${head}.weight`, [options, columns ?? width]);
    if (stored.has(`head.${head}.bias`)) shapes.set(`head.${head}.bias`, [options]);
  }
  const tensors = new Map(Array.from(shapes, ([name, shape]) => [name, tensorOf(stored, name, shape)]));
  return { config, tensors, vocabulary: { tokens, scores, charsmap: Uint8Array.from(charsmap) } };
}
