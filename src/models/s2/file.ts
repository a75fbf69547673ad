// An s2 model as a GGUF file. docs/model.md describes the format.

import { CODECS, type Precision } from "../../gguf/precision.js";
import { damaged, type GgufFile, type Metadata, type StoredTensor } from "../../gguf/read.js";
import { type Attachment, type MetadataValue, writeGguf } from "../../gguf/write.js";
import { Layout } from "../../kernels/machine.js";
import { type Parameter, Workspace } from "../../nn/parameters.js";
import type { EncoderPart } from "../encoded/file.js";
import { checkS2Definition, FORMAT_VERSION, formatVersionOf, inputsAt, jsonAt, OWN_KEYS } from "../file-checks.js";
import { withExits } from "../migrate.js";
import { checkTensor, decodeTensor, valuesToWrite, type Weights } from "../tensors.js";
import { type Definition, networkShape } from "./definition.js";
import { Network } from "./network.js";

export const ARCHITECTURE = "skycmd-s2bag";

const KEYS = {
  ...OWN_KEYS,
  width: `${ARCHITECTURE}.embedding_length`,
  hidden: `${ARCHITECTURE}.feed_forward_length`,
  blocks: `${ARCHITECTURE}.block_count`,
  hashes: "skycmd.text.hashes",
  weights: "skycmd.text.weights",
  unknownWeight: "skycmd.text.unknown_weight",
  topicScores: "skycmd.text.topicality",
  rarityHashes: "skycmd.rarities.hashes",
  rarityWeights: "skycmd.rarities.weights",
  lexiconHashes: "skycmd.lexicon.hashes",
  lexiconCounts: "skycmd.lexicon.counts",
};

export interface S2File {
  family: "s2";
  /** The format that it was written in. */
  version: number;
  definition: Definition;
  tensors: ReadonlyMap<string, StoredTensor>;
  /** That of the embedding table, which is most of the file. */
  precision: Precision;
  encoder?: EncoderPart;
}

const parametersOf = (definition: Definition): Parameter[] =>
  new Network(new Workspace(new Layout(), 1, false), networkShape(definition, 0)).workspace.parameters;

export function writeS2(
  definition: Definition,
  weights: Weights,
  precision: Precision,
  attachments: readonly Attachment[] = [],
): Uint8Array {
  const { name, sizes, inputs, questions, training, lexicon } = definition;
  const { vocabulary, rarities, ...named } = inputs;
  const u32 = (value: number): MetadataValue => ({ type: "u32", value });
  const metadata: Record<string, MetadataValue> = {
    "general.architecture": ARCHITECTURE,
    "general.name": name,
    "general.file_type": u32(CODECS[precision].fileType),
    [KEYS.version]: u32(FORMAT_VERSION),
    [KEYS.width]: u32(sizes.width),
    [KEYS.hidden]: u32(sizes.hidden),
    [KEYS.blocks]: u32(sizes.blocks),
    [KEYS.inputs]: JSON.stringify(named),
    [KEYS.questions]: JSON.stringify(questions),
    [KEYS.training]: JSON.stringify(training),
    [KEYS.hashes]: { type: "i32", value: vocabulary.hashes },
    [KEYS.weights]: { type: "f32", value: vocabulary.weights },
    [KEYS.unknownWeight]: { type: "f32", value: vocabulary.unknownWeight },
    ...(vocabulary.topicality && { [KEYS.topicScores]: { type: "f32", value: vocabulary.topicality } }),
    ...(rarities && {
      [KEYS.rarityHashes]: { type: "i32", value: rarities.hashes },
      [KEYS.rarityWeights]: { type: "f32", value: rarities.weights },
    }),
    ...(lexicon && {
      [KEYS.lexiconHashes]: { type: "i32", value: lexicon.hashes },
      [KEYS.lexiconCounts]: { type: "f32", value: lexicon.counts },
    }),
  };
  const tensors = parametersOf(definition).map(({ name, shape, size }) => {
    const values = valuesToWrite(weights, name, size);
    return { name, shape, values, precision: shape.length === 1 ? "f32" : precision } as const;
  });
  for (const attachment of attachments) Object.assign(metadata, attachment.metadata);
  return writeGguf(metadata, [...tensors, ...attachments.flatMap((attachment) => attachment.tensors)]);
}

function readDefinition(metadata: Metadata, version: number): Definition {
  const numbers = (key: string): Float64Array => {
    const value = metadata.get(key);
    if (!(value instanceof Float64Array)) throw damaged(`${key} is not a list of numbers`);
    return value;
  };
  const vocabulary = {
    hashes: new Int32Array(numbers(KEYS.hashes)),
    weights: new Float32Array(numbers(KEYS.weights)),
    unknownWeight: metadata.get(KEYS.unknownWeight),
    ...(metadata.has(KEYS.topicScores) && { topicality: new Float32Array(numbers(KEYS.topicScores)) }),
  };
  const rarities = metadata.has(KEYS.rarityHashes)
    ? { hashes: new Int32Array(numbers(KEYS.rarityHashes)), weights: new Float32Array(numbers(KEYS.rarityWeights)) }
    : undefined;
  const questions = jsonAt(metadata, KEYS.questions);
  return checkS2Definition({
    name: metadata.get("general.name"),
    sizes: { width: metadata.get(KEYS.width), hidden: metadata.get(KEYS.hidden), blocks: metadata.get(KEYS.blocks) },
    inputs: { ...inputsAt(metadata), vocabulary, rarities },
    questions: version < 3 ? withExits(questions, metadata) : questions,
    ...(metadata.has(KEYS.lexiconHashes) && {
      lexicon: {
        hashes: new Int32Array(numbers(KEYS.lexiconHashes)),
        counts: new Float32Array(numbers(KEYS.lexiconCounts)),
      },
    }),
    training: jsonAt(metadata, KEYS.training),
  });
}

/** Checks everything but the weights' values, and allocates nothing for them. */
export function readS2(gguf: GgufFile): S2File {
  const version = formatVersionOf(gguf.metadata);
  const tensors = gguf.readTensors();
  const definition = readDefinition(gguf.metadata, version);
  const parameters = parametersOf(definition);
  for (const { name, shape } of parameters) checkTensor(name, tensors.get(name)?.shape, shape);
  return {
    family: "s2",
    version,
    definition,
    tensors,
    precision: (tensors.get(parameters[0].name) as StoredTensor).precision,
  };
}

export const decodeWeights = ({ definition, tensors }: S2File): Weights =>
  new Map(
    parametersOf(definition).map(({ name, size }) => [name, decodeTensor(tensors, name, new Float32Array(size))]),
  );
