// An encoder's weights in another precision.
import type { Precision } from "../gguf/precision.js";
import type { StoredTensor } from "../gguf/read.js";
import { type EncoderConfig, type EncoderDefinition, KEPT_EXACT, smoothingName, tensorShapes } from "./definition.js";
import { convertTensor, makeTensor, readRows, valuesOf } from "./tensors.js";

/** The largest weight that can meet activations of 8 bits. */
const MAX_NARROW_WEIGHT = 63;

function scaleColumns(weight: StoredTensor, factors: Float32Array, precision: Precision, top?: number): StoredTensor {
  const fill = (row: number, into: Float32Array): void => {
    readRows(weight, row, into);
    for (let input = 0; input < into.length; input++) into[input] *= factors[input];
  };
  return makeTensor(weight.shape, precision, fill, top);
}

/** With `smoothings`, by their tensors' names, it is for activations of 8 bits, and must not be so already. */
export function convertEncoder(
  given: EncoderDefinition,
  precision: Precision,
  smoothings?: ReadonlyMap<string, StoredTensor>,
): EncoderDefinition {
  const config: EncoderConfig = { ...given.config, arithmetic: smoothings && "int8" };
  const convert = (name: string, shape: number[]): StoredTensor => {
    const tensor = given.tensors.get(name) as StoredTensor;
    const smoothing = smoothingName(name.replace(/\.weight$/, ""));
    const [from, to] = [given.tensors.get(smoothing), smoothings?.get(smoothing)];
    if (to)
      return scaleColumns(
        tensor,
        valuesOf(to).map((scale) => 1 / scale),
        precision,
        MAX_NARROW_WEIGHT,
      );
    if (from) return scaleColumns(tensor, valuesOf(from), precision);
    return convertTensor(tensor, KEPT_EXACT.test(name) ? "f32" : precision, shape);
  };
  const shapes = tensorShapes(config, given.vocabulary.tokens.length);
  const tensors = new Map(Array.from(shapes, ([name, shape]) => [name, smoothings?.get(name) ?? convert(name, shape)]));
  return { ...given, config, tensors };
}
