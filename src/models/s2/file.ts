// An s2 model as a GGUF file. docs/model.md describes the format.
import { InputError, show } from "../../base/errors.js";
import { CODECS, type Precision } from "../../gguf/precision.js";
import { damaged, type Metadata, readGguf, type StoredTensor } from "../../gguf/read.js";
import { type MetadataValue, writeGguf } from "../../gguf/write.js";
import { Layout } from "../../kernels/machine.js";
import { type Parameter, Workspace } from "../../nn/parameters.js";
import { type Definition, networkShape, type Weights } from "./definition.js";
import { checkDefinition } from "./definition-check.js";
import { Network } from "./network.js";

export const ARCHITECTURE = "skycmd-s2bag";
export const FORMAT_VERSION = 1;

const KEYS = {
  version: "skycmd.format_version",
  width: `${ARCHITECTURE}.embedding_length`,
  hidden: `${ARCHITECTURE}.feed_forward_length`,
  blocks: `${ARCHITECTURE}.block_count`,
  inputs: "skycmd.inputs",
  questions: "skycmd.questions",
  training: "skycmd.training",
  hashes: "skycmd.text.hashes",
  weights: "skycmd.text.weights",
  unknownWeight: "skycmd.text.unknown_weight",
};

export interface S2File {
  definition: Definition;
  tensors: ReadonlyMap<string, StoredTensor>;
  /** That of the embedding table, which is most of the file. */
  precision: Precision;
}

const parametersOf = (definition: Definition): Parameter[] =>
  new Network(new Workspace(new Layout(), 1, false), networkShape(definition, 0)).workspace.parameters;

export function writeS2(definition: Definition, weights: Weights, precision: Precision): Uint8Array {
  const { name, sizes, inputs, questions, training } = definition;
  const { vocabulary, ...named } = inputs;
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
  };
  const tensors = parametersOf(definition).map(({ name, shape, size }) => {
    const values = weights.get(name);
    if (values?.length !== size) throw new Error(`no weights of the right size for ${name}`);
    if (!allFinite(values)) throw new InputError(`training diverged: ${name} is not finite. Try another seed.`);
    return { name, shape, values, precision: shape.length === 1 ? "f32" : precision } as const;
  });
  return writeGguf(metadata, tensors);
}

function allFinite(values: Float32Array): boolean {
  let total = 0;
  for (let index = 0; index < values.length; index++) total += values[index];
  return Number.isFinite(total);
}

function checkKind(metadata: Metadata): void {
  const architecture = metadata.get("general.architecture");
  if (architecture !== ARCHITECTURE) {
    throw new InputError(
      `this GGUF file's architecture is ${show(architecture)}, and skycmd runs "${ARCHITECTURE}". Give a model that skycmd train wrote.`,
    );
  }
  const version = metadata.get(KEYS.version);
  if (version === FORMAT_VERSION) return;
  if (typeof version !== "number" || version < FORMAT_VERSION) throw damaged(`its format version is ${show(version)}`);
  throw new InputError(
    `the model has format version ${version}, and this skycmd reads up to ${FORMAT_VERSION}. Update skycmd.`,
  );
}

function readDefinition(metadata: Metadata): Definition {
  const json = (key: string): unknown => {
    try {
      return JSON.parse(metadata.get(key) as string);
    } catch {
      throw damaged(`${key} is not JSON`);
    }
  };
  const numbers = (key: string): Float64Array => {
    const value = metadata.get(key);
    if (!(value instanceof Float64Array)) throw damaged(`${key} is not a list of numbers`);
    return value;
  };
  const vocabulary = {
    hashes: new Int32Array(numbers(KEYS.hashes)),
    weights: new Float32Array(numbers(KEYS.weights)),
    unknownWeight: metadata.get(KEYS.unknownWeight),
  };
  return checkDefinition({
    name: metadata.get("general.name"),
    sizes: { width: metadata.get(KEYS.width), hidden: metadata.get(KEYS.hidden), blocks: metadata.get(KEYS.blocks) },
    inputs: { ...(json(KEYS.inputs) as object), vocabulary },
    questions: json(KEYS.questions),
    training: json(KEYS.training),
  });
}

/** Checks everything but the weights' values, and allocates nothing for them. */
export function readS2(bytes: Uint8Array): S2File {
  const { metadata, tensors } = readGguf(bytes, checkKind);
  const definition = readDefinition(metadata);
  const parameters = parametersOf(definition);
  for (const { name, shape } of parameters) {
    const found = tensors.get(name)?.shape;
    if (!found) throw damaged(`tensor ${name} is missing`);
    if (found.join() !== shape.join())
      throw damaged(`tensor ${name} is ${found.join(" × ")}, not ${shape.join(" × ")}`);
  }
  return { definition, tensors, precision: (tensors.get(parameters[0].name) as StoredTensor).precision };
}

export function decodeTensor({ tensors }: S2File, name: string, into: Float32Array): Float32Array {
  const { precision, data } = tensors.get(name) as StoredTensor;
  CODECS[precision].decode(data, into);
  if (!allFinite(into)) throw damaged(`tensor ${name} holds a value that is not a finite number`);
  return into;
}

export const decodeWeights = (file: S2File): Weights =>
  new Map(
    parametersOf(file.definition).map(({ name, size }) => [name, decodeTensor(file, name, new Float32Array(size))]),
  );
