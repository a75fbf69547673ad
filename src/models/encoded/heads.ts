// The linear layers between an encoder's vectors and a model's options.

import { toUnitLength } from "../../encoders/bert.js";
import type { EncoderConfig } from "../../encoders/definition.js";
import { readRows } from "../../encoders/tensors.js";
import type { Tokenizer } from "../../encoders/tokenizer.js";
import type { StoredTensor } from "../../gguf/read.js";
import { withoutHtml } from "../../inputs/clean-text.js";
import type { Comparison } from "../../inputs/comparisons.js";
import type { Inputs } from "../../inputs/inputs.js";
import { createMemory, floatsAt, Layout, startMachine } from "../../kernels/machine.js";
import type { Featurizer } from "../featurizer.js";

/** The next call writes over the result. */
export type Projection = (vector: Float32Array) => Float32Array;

export async function startProjection(
  weight: StoredTensor,
  bias: StoredTensor | undefined,
  wasm?: WebAssembly.Module,
): Promise<Projection> {
  const [outputs, inputs] = weight.shape;
  const layout = new Layout();
  const [plain, packed, x, biases, y] = [outputs * inputs, outputs * inputs, inputs, outputs, outputs].map((size) =>
    layout.reserve(size),
  );
  const machine = await startMachine(createMemory(layout), wasm);
  readRows(weight, 0, floatsAt(machine, plain, outputs * inputs));
  machine.kernels.pack(packed, plain, outputs, inputs);
  if (bias) readRows(bias, 0, floatsAt(machine, biases, outputs));
  const [input, output] = [floatsAt(machine, x, inputs), floatsAt(machine, y, outputs)];
  return (vector) => {
    input.set(vector);
    machine.kernels.matmulPacked(y, x, packed, 1, outputs, inputs, biases, 0);
    return output;
  };
}

/** What all of a model's texts share says nothing of the answer, and would crowd out what does. */
export const centred = (vector: Float32Array, centre: Float32Array): Float32Array =>
  toUnitLength(vector.map((value, channel) => value - centre[channel]));

/** What the encoder reads of the state that a featurizer has just read: all its texts, in the model's order. Empty if none. */
export const encoderText = ({ texts }: Featurizer): string =>
  texts
    .toSorted((first, second) => first.input - second.input)
    .map(({ given }) => withoutHtml(given))
    .join("\n");

/** The columns that a cross-encoder reads: those of the two records whole, or else of the first pair of texts. */
export function crossEncoded({ comparisons = [] }: Inputs): Comparison | undefined {
  const texts = comparisons.filter(({ kind }) => kind === "text");
  return texts.find(({ left, right }) => left.length + right.length > 2) ?? texts[0];
}

/** What it reads of the state that a featurizer has just read. */
function encoderPair({ inputs, comparisons }: Featurizer, reversed = false): [string, string] {
  const { left = [], right = [] } = crossEncoded(inputs) ?? {};
  const [first, second] = [left, right].map((side) => withoutHtml(comparisons?.textOf(side) ?? ""));
  return reversed ? [second, first] : [first, second];
}

export const encoderTokens = (
  featurizer: Featurizer,
  tokenizer: Tokenizer,
  { logits, reversed }: EncoderConfig,
): number[] =>
  logits ? tokenizer.encodePair(...encoderPair(featurizer, reversed)) : tokenizer.encode(encoderText(featurizer));
