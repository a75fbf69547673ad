// BERT's forward pass. M = the tokens of all the texts in a batch, D = width, F = hidden units.

import { range, sum } from "../base/statistics.js";
import { damaged, type StoredTensor } from "../gguf/read.js";
import { ACTIVATIONS, attentionScratch, type Pointer } from "../kernels/kernels.js";
import { createMemory, floatsAt, type KernelBuild, Layout, startMachine } from "../kernels/machine.js";
import {
  CLASSIFIER,
  EMBEDDING_NORM,
  type EncoderConfig,
  type EncoderDefinition,
  layerName,
  linearsOf,
  MAX_LOGITS,
  NORMS,
  POOLER,
  POSITION_TABLE,
  TOKEN_TABLE,
  TYPE_TABLE,
} from "./definition.js";
import { packQuantized, readRows, valuesOf } from "./tensors.js";

/** More tokens at once would push the activations out of the cache. */
export const BATCH_TOKENS = 64;
/** The most of a matrix product that is done between two pauses. */
const ROWS_PER_STEP = 32;

export function toUnitLength(vector: Float32Array): Float32Array {
  let squares = 1e-24;
  for (let index = 0; index < vector.length; index++) squares += vector[index] ** 2;
  const scale = 1 / Math.sqrt(squares);
  for (let index = 0; index < vector.length; index++) vector[index] *= scale;
  return vector;
}

function linear([weight, bias]: readonly Float32Array[], x: Float32Array): Float32Array {
  return bias.map((total, output) => {
    for (let input = 0; input < x.length; input++) total += weight[output * x.length + input] * x[input];
    return total;
  });
}

/** The texts in order, in batches of a few tokens. */
export function inBatches(texts: readonly number[][]): number[][][] {
  const batches: number[][][] = [];
  let room = 0;
  for (const ids of texts) {
    if (ids.length > room) {
      batches.push([]);
      room = BATCH_TOKENS;
    }
    batches[batches.length - 1].push(ids);
    room -= ids.length;
  }
  return batches;
}

export interface EncoderNetwork {
  /** A vector of length 1 for each text of a batch, or the logits of each pair. It yields after every step, of well under a millisecond. */
  forward(batch: readonly number[][], pauses: boolean): Generator<void, Float32Array[]>;
  encode(texts: readonly number[][]): Float32Array[];
}

function layOut(config: EncoderConfig, isQuantized: boolean) {
  const { width, hidden, heads, max_tokens } = config;
  const layout = new Layout();
  const norm = (name: string) => ({ name, gain: layout.reserve(width), bias: layout.reserve(width) });
  const embeddingNorm = norm(EMBEDDING_NORM);
  const layers = range(config.layers).map((layer) => ({
    linears: Object.entries(linearsOf(config)).map(([part, [outputs, inputs]]) => ({
      name: layerName(layer, part),
      outputs,
      inputs,
      packed: layout.reserve((outputs * inputs) / (isQuantized ? 4 : 1)),
      scales: layout.reserve(outputs),
      bias: layout.reserve(outputs),
    })),
    norms: NORMS.map((part) => norm(layerName(layer, part))),
  }));
  // Attention reads keys four at a time.
  const rows = Math.max(BATCH_TOKENS, max_tokens) + 4;
  const [columns, widest] = [(count: number) => layout.reserve(rows * count), Math.max(width, hidden)];
  // A pass that pauses has its own activations, so that another may run meanwhile.
  const activations = range(2).map(() => {
    const [x, q, k, v, wide] = [width, width, width, width, widest].map(columns);
    return { x, q, k, v, wide, integers: columns(widest / 2), rowScales: columns(1), stats: columns(2) };
  });
  const scratch = layout.reserve(
    Math.max(attentionScratch(max_tokens, width / heads), isQuantized ? 0 : width * widest),
  );
  return { layout, embeddingNorm, layers, activations, scratch };
}

/** Of rows (tokens, D). `unpooled` counts the leading tokens that are left out. */
function pool(rows: Float32Array, { width, pooling }: EncoderConfig, unpooled: number): Float32Array {
  const tokens = rows.length / width;
  const first = pooling === "cls" ? 0 : Math.min(unpooled, tokens - 1);
  const vector = rows.slice(first * width, (first + 1) * width);
  for (let token = first + 1; pooling !== "cls" && token < tokens; token++) {
    for (let channel = 0; channel < width; channel++) {
      const value = rows[token * width + channel];
      vector[channel] = pooling === "max" ? Math.max(vector[channel], value) : vector[channel] + value;
    }
  }
  return vector;
}

export async function startNetwork(
  { config, tensors }: Pick<EncoderDefinition, "config" | "tensors">,
  promptLength: number,
  code?: KernelBuild | WebAssembly.Module,
): Promise<EncoderNetwork> {
  const { width, hidden, heads, epsilon, activation } = config;
  const tensor = (name: string) => tensors.get(name) as StoredTensor;
  const isQuantized = tensors.get(layerName(0, "output.dense.weight"))?.precision === "q8_0";
  const unpooled = config.pools_prompt || promptLength === 0 ? 0 : 1 + promptLength;
  const { layout, embeddingNorm, layers, activations, scratch } = layOut(config, isQuantized);
  const machine = await startMachine(createMemory(layout), code);
  const { kernels } = machine;
  const table = tensor(TOKEN_TABLE);
  const [positionRows, types] = [POSITION_TABLE, TYPE_TABLE].map((name) => valuesOf(tensor(name)));
  // (max_tokens, D) for each token type: each position's row, with the type's added.
  const [positions, secondPositions = positions] = range(types.length / width).map((type) =>
    positionRows.map((value, index) => value + types[type * width + (index % width)]),
  );
  const [pooler, classifier] = (config.logits ? [POOLER, CLASSIFIER] : []).map((name) =>
    ["weight", "bias"].map((part) => valuesOf(tensor(`${name}.${part}`))),
  );

  function outputOf(pooled: Float32Array): Float32Array {
    if (!classifier) return toUnitLength(pooled);
    const logits = new Float32Array(MAX_LOGITS);
    logits.set(linear(classifier, linear(pooler, pooled).map(Math.tanh)));
    return logits;
  }

  const copy = (name: string, to: Pointer, count: number) => readRows(tensor(name), 0, floatsAt(machine, to, count));
  for (const { name, gain, bias } of [embeddingNorm, ...layers.flatMap(({ norms }) => norms)]) {
    copy(`${name}.weight`, gain, width);
    copy(`${name}.bias`, bias, width);
  }
  const allLinears = layers.flatMap(({ linears }) => linears);
  for (const { name, outputs, inputs, packed, scales, bias } of allLinears) {
    copy(`${name}.bias`, bias, outputs);
    if (isQuantized) {
      const weight = tensor(`${name}.weight`);
      const pairs = new Int16Array(machine.f32.buffer, packed, (outputs * inputs) / 2);
      if (weight.precision !== "q8_0" || !packQuantized(weight, pairs, floatsAt(machine, scales, outputs)))
        throw damaged(`tensor ${name}.weight does not have one scale for each row`);
    } else {
      copy(`${name}.weight`, scratch, outputs * inputs);
      kernels.pack(packed, scratch, outputs, inputs);
    }
  }

  function* forward(batch: readonly number[][], pauses: boolean): Generator<void, Float32Array[]> {
    const { x, q, k, v, wide, integers, rowScales, stats } = activations[Number(pauses)];
    const m = sum(batch.map(({ length }) => length));
    const starts = batch.map((_, text) => 4 * width * sum(batch.slice(0, text).map(({ length }) => length)));
    const rowsOf = (text: number): Float32Array => floatsAt(machine, x + starts[text], batch[text].length * width);
    const normalize = ({ gain, bias }: typeof embeddingNorm): void =>
      kernels.layerNorm(x, stats, x, gain, bias, m, width, width, epsilon);

    /** Each of `targets` (M, N) = source · weightᵀ + bias + addend, by its own one of `linears`. */
    function* project(source: Pointer, linears: typeof allLinears, targets: Pointer[], addend = 0): Generator<void> {
      const { inputs } = linears[0];
      for (let first = 0; first < m; first += ROWS_PER_STEP) {
        const [rows, from] = [Math.min(ROWS_PER_STEP, m - first), source + 4 * first * inputs];
        if (isQuantized) kernels.quantizeRows(integers, rowScales, from, rows, inputs);
        for (const [index, { packed, scales, bias, outputs: n }] of linears.entries()) {
          const [to, extra] = [targets[index] + 4 * first * n, addend && addend + 4 * first * n];
          if (isQuantized)
            kernels.matmulQuantized(to, integers, rowScales, packed, scales, rows, n, inputs, bias, extra);
          else kernels.matmulPacked(to, from, packed, rows, n, inputs, bias, extra);
        }
        yield;
      }
    }

    for (const [text, ids] of batch.entries()) {
      const rows = rowsOf(text);
      for (const [token, id] of ids.entries()) readRows(table, id, rows.subarray(token * width, (token + 1) * width));
      // The second text of a pair follows the token that closes the first.
      const end = (ids.indexOf(config.tokenizer.last) + 1) * width;
      for (let index = 0; index < rows.length; index++)
        rows[index] += (index < end ? positions : secondPositions)[index];
    }
    normalize(embeddingNorm);
    const size = width / heads;
    for (const { linears, norms } of layers) {
      const [query, key, value, output, up, down] = linears;
      yield* project(x, [query, key, value], [q, k, v]);
      for (const [text, { length: n }] of batch.entries()) {
        const at = starts[text];
        kernels.attend(wide + at, q + at, k + at, v + at, scratch, n, n, heads, size, size ** -0.5, n);
      }
      yield* project(wide, [output], [x], x);
      normalize(norms[0]);
      yield* project(x, [up], [wide]);
      kernels.activate(wide, wide, m, hidden, ACTIVATIONS.indexOf(activation), false);
      yield* project(wide, [down], [x], x);
      normalize(norms[1]);
    }
    return batch.map((_, text) => outputOf(pool(rowsOf(text), config, unpooled)));
  }

  function encodeBatch(batch: number[][]): Float32Array[] {
    for (const pass = forward(batch, false); ; ) {
      const step = pass.next();
      if (step.done) return step.value;
    }
  }
  return { forward, encode: (texts) => inBatches(texts).flatMap(encodeBatch) };
}
