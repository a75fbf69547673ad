// An s1 model as a GGUF file that llama.cpp runs too.

import { show } from "../../base/errors.js";
import { CODECS, type Precision } from "../../gguf/precision.js";
import { damaged, type GgufFile, type StoredTensor } from "../../gguf/read.js";
import { writeGguf } from "../../gguf/write.js";
import { checkMemory } from "../../kernels/machine.js";
import { formatVersionOf, OWN_KEYS } from "../file-checks.js";
import { checkTensor, decodeTensor, valuesToWrite, type Weights } from "../tensors.js";
import type { S1Definition } from "./definition.js";
import { readMetadata, writeMetadata } from "./metadata.js";
import { type Axis, type S1Shape, sizesOf, tensorAxes, valueCount } from "./shape.js";
import { firstNetwork } from "./sizing.js";

export interface S1File {
  family: "s1";
  /** The format that it was written in, or null for a file from elsewhere. */
  version: number | null;
  definition: S1Definition;
  tensors: ReadonlyMap<string, StoredTensor>;
  /** That of the encoder's matrices. */
  precision: Precision;
}

/** Refuses a model that could not run, from its sizes alone. */
export const checkFits = (shape: S1Shape): void => checkMemory(firstNetwork(shape).workspace.layout);

/** Checks everything but the weights' values, and allocates nothing for them. */
export function readS1(gguf: GgufFile): S1File {
  const version = gguf.metadata.has(OWN_KEYS.questions) ? formatVersionOf(gguf.metadata) : null;
  const definition = readMetadata(gguf.metadata);
  checkFits(definition.shape);
  const tensors = gguf.readTensors();
  const expected = tensorAxes(definition.shape);
  for (const [name, axes] of expected) checkTensor(name, tensors.get(name)?.shape, sizesOf(axes));
  const extra = [...tensors.keys()].find((name) => !expected.has(name));
  if (extra !== undefined) throw damaged(`tensor ${show(extra)} has no place in a model of its sizes`);
  const { precision } = tensors.get("blk.0.attn_qkv.weight") as StoredTensor;
  return { family: "s1", version, definition, tensors, precision };
}

export function decodeS1Weights({ definition, tensors }: S1File): Weights {
  const decode = (name: string, axes: Axis[]) => decodeTensor(tensors, name, new Float32Array(valueCount(axes)));
  return new Map(Array.from(tensorAxes(definition.shape), ([name, axes]) => [name, decode(name, axes)]));
}

/** llama.cpp needs vectors and the type table in F32. The decision head is small and touchy, so it stays there too. */
function precisionOf(name: string, sizes: number[], { encoderUnits }: S1Shape, wanted: Precision): Precision {
  const isTable = name === "token_embd.weight";
  const inEncoder = name.startsWith("blk.") && Number(name.split(".")[1]) < encoderUnits.length;
  if (sizes.length === 1 || !(isTable || inEncoder)) return "f32";
  return wanted === "q8_0" && (isTable || sizes[1] % CODECS.q8_0.blockValues !== 0) ? "f16" : wanted;
}

export function writeS1(definition: S1Definition, weights: Weights, precision: Precision): Uint8Array {
  const tensors = [...tensorAxes(definition.shape)].map(([name, axes]) => ({
    name,
    shape: sizesOf(axes),
    precision: precisionOf(name, sizesOf(axes), definition.shape, precision),
    values: valuesToWrite(weights, name, valueCount(axes)),
  }));
  return writeGguf(writeMetadata({ ...definition, composes: false }, CODECS[precision].fileType), tensors);
}
