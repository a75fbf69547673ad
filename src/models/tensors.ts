// Weights on their way into and out of a file.
import { InputError } from "../base/errors.js";
import { CODECS } from "../gguf/precision.js";
import { damaged, type StoredTensor } from "../gguf/read.js";

/** Tensors by name. */
export type Weights = ReadonlyMap<string, Float32Array>;

function allFinite(values: Float32Array): boolean {
  let total = 0;
  for (let index = 0; index < values.length; index++) total += values[index];
  return Number.isFinite(total);
}

/** Some writers leave out an outer dimension of 1. */
export function checkTensor(name: string, found: readonly number[] | undefined, shape: readonly number[]): void {
  if (!found) throw damaged(`tensor ${name} is missing`);
  const spell = (sizes: readonly number[]): string => sizes.join(" × ");
  const [first, second] = [found, shape].map((sizes) => spell(sizes).replace(/^(1 × )+/, ""));
  if (first !== second) throw damaged(`tensor ${name} is ${spell(found) || "one number"}, not ${spell(shape)}`);
}

export function decodeTensor(
  tensors: ReadonlyMap<string, StoredTensor>,
  name: string,
  into: Float32Array,
): Float32Array {
  const { precision, data } = tensors.get(name) as StoredTensor;
  CODECS[precision].decode(data, into);
  if (!allFinite(into)) throw damaged(`tensor ${name} holds a value that is not a finite number`);
  return into;
}

export function valuesToWrite(weights: Weights, name: string, size: number): Float32Array {
  const values = weights.get(name);
  if (values?.length !== size) throw new Error(`no weights of the right size for ${name}`);
  if (!allFinite(values)) throw new InputError(`training diverged: ${name} is not finite. Try another seed.`);
  return values;
}

export const overflow = (): InputError =>
  new InputError("the model's weights overflow on this state. The file may be damaged: train it again.");
