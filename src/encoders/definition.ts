// A pretrained BERT sentence encoder or cross-encoder, whether it came from a model hub or from a model file.
import { damaged, type StoredTensor } from "../gguf/read.js";
import { ACTIVATIONS, type Activation } from "../kernels/kernels.js";
import type { Field } from "../schema/field.js";

export const POOLINGS = ["mean", "cls", "max"] as const;

/** A token that is cut out of a text before that is split into words. */
export interface AddedToken {
  content: string;
  id: number;
  /** Whether it is looked for after the text is normalised, and whether only between other words. */
  normalized: boolean;
  single_word: boolean;
}

export interface TokenizerConfig {
  type: "wordpiece" | "unigram";
  /** The ids of the tokens that open and close a text, and of the unknown one. */
  first: number;
  last: number;
  unknown: number;
  lowercase: boolean;
  /** These two are for WordPiece. */
  strip_accents: boolean;
  split_chinese: boolean;
  added?: AddedToken[];
}

export interface EncoderConfig {
  /** Its id on the hub, or its folder's name. */
  origin: string;
  licence: string;
  width: number;
  heads: number;
  layers: number;
  hidden: number;
  epsilon: number;
  activation: Activation;
  max_tokens: number;
  pooling: (typeof POOLINGS)[number];
  /** What stands before every text, and whether its tokens are pooled too. */
  prompt: string;
  pools_prompt: boolean;
  tokenizer: TokenizerConfig;
  /** For a cross-encoder: the logits that it gives a pair of texts, and whether the right side is read first. */
  logits?: number;
  reversed?: boolean;
  /** Whether a token that both texts of a pair have takes the type 2 or 3, in place of 0 or 1. */
  marks_shared?: boolean;
  /** What the model was calibrated for. Without it, weights of integers meet activations of 16 bits. */
  arithmetic?: "int8";
  /** If it is fine-tuned: the filters of the rows that it has seen, as a model's `seen_rows`. */
  tuned_on?: unknown;
}

export interface Vocabulary {
  tokens: readonly string[];
  /** For Unigram: each token's log probability, and SentencePiece's table of normalisation. */
  scores: ArrayLike<number>;
  charsmap: Uint8Array;
}

export interface EncoderDefinition {
  config: EncoderConfig;
  vocabulary: Vocabulary;
  /** Under the names that Hugging Face gives them. */
  tensors: ReadonlyMap<string, StoredTensor>;
}

export type EncoderWeights = Pick<EncoderDefinition, "config" | "tensors">;

export const TOKEN_TABLE = "embeddings.word_embeddings.weight";
export const POSITION_TABLE = "embeddings.position_embeddings.weight";
export const TYPE_TABLE = "embeddings.token_type_embeddings.weight";
export const EMBEDDING_NORM = "embeddings.LayerNorm";
export const POOLER = "pooler.dense";
export const CLASSIFIER = "classifier";
/** A cross-encoder's vector is its logits, and zeros up to this length. */
export const MAX_LOGITS = 32;
/** Attention costs the square of a text's length, so no text is read at more than this. */
export const MAX_TOKENS = 512;

/** The small tables and a cross-encoder's last layers cost little at full precision. */
export const KEPT_EXACT = /position_emb|token_type|^pooler|^classifier/;

export const layerName = (layer: number, part: string): string => `encoder.layer.${layer}.${part}`;

/** The tensor by which a matrix's inputs are scaled before they are rounded to 8 bits. */
export const smoothingName = (module: string): string => `${module.replace(/\.(query|key|value)$/, "")}.smoothing`;

/** The outputs and inputs of a layer's matrices. */
const linearsOf = ({ width, hidden }: EncoderConfig) =>
  ({
    "attention.self.query": [width, width],
    "attention.self.key": [width, width],
    "attention.self.value": [width, width],
    "attention.output.dense": [width, width],
    "intermediate.dense": [hidden, width],
    "output.dense": [width, hidden],
  }) as const;

export const NORMS = ["attention.output.LayerNorm", "output.LayerNorm"] as const;

export function tensorShapes(config: EncoderConfig, tokens: number): Map<string, number[]> {
  const { width, layers, max_tokens, logits } = config;
  const shapes = new Map([
    [TOKEN_TABLE, [tokens, width]],
    [POSITION_TABLE, [max_tokens, width]],
    [TYPE_TABLE, [config.marks_shared ? 4 : logits ? 2 : 1, width]],
  ]);
  const add = (name: string, shape: readonly number[]): void =>
    void shapes.set(`${name}.weight`, [...shape]).set(`${name}.bias`, [shape[0]]);
  add(EMBEDDING_NORM, [width]);
  if (logits) add(POOLER, [width, width]);
  if (logits) add(CLASSIFIER, [logits, width]);
  for (let layer = 0; layer < layers; layer++) {
    for (const [part, shape] of Object.entries(linearsOf(config))) {
      add(layerName(layer, part), shape);
      if (config.arithmetic) shapes.set(smoothingName(layerName(layer, part)), [shape[1]]);
    }
    for (const part of NORMS) add(layerName(layer, part), [width]);
  }
  return shapes;
}

export function checkConfig(config: Field, tokens: number): void {
  for (const name of ["origin", "licence", "prompt"]) config.member(name).text();
  const [width, heads] = [config.member("width").whole(32, 4096), config.member("heads").whole(1, 256)];
  if (width % 32 !== 0 || width % (16 * heads) !== 0)
    config.member("width").refuse("a multiple of 32, and of 16 for each head");
  if (config.member("hidden").whole(32, 16384) % 32 !== 0) config.member("hidden").refuse("a multiple of 32");
  config.member("layers").whole(1, 48);
  config.member("epsilon").number(0, 1);
  config.member("max_tokens").whole(8, MAX_TOKENS);
  config.member("activation").among(ACTIVATIONS);
  config.member("pooling").among(POOLINGS);
  config.member("pools_prompt").boolean();
  config.member("logits").optional()?.whole(1, MAX_LOGITS);
  for (const name of ["reversed", "marks_shared"]) config.member(name).optional()?.boolean();
  config.member("arithmetic").optional()?.among(["int8"]);
  const tokenizer = config.member("tokenizer");
  tokenizer.member("type").among(["wordpiece", "unigram"]);
  for (const name of ["first", "last", "unknown"]) tokenizer.member(name).whole(0, tokens - 1);
  for (const name of ["lowercase", "strip_accents", "split_chinese"]) tokenizer.member(name).boolean();
  for (const token of tokenizer.member("added").optional()?.list() ?? []) {
    token.member("content").text();
    token.member("id").whole(0, tokens - 1);
  }
}

export function tensorOf(
  tensors: ReadonlyMap<string, StoredTensor>,
  name: string,
  shape: readonly number[],
): StoredTensor {
  const tensor = tensors.get(name);
  if (tensor?.shape.join() === shape.join()) return tensor;
  throw damaged(tensor ? `tensor ${name} has the shape [${tensor.shape}], not [${shape}]` : `it has no tensor ${name}`);
}
