// BERT's forward pass. M = the tokens of all the texts in a batch, D = width, F = hidden units.
import { range, sum } from "../base/statistics.js";
import { damaged, type StoredTensor } from "../gguf/read.js";
import { ACTIVATIONS, attentionScratch, type Pointer } from "../kernels/kernels.js";
import { createMemory, floatsAt, type KernelBuild, Layout, type Machine, startMachine } from "../kernels/machine.js";
import {
  CLASSIFIER,
  EMBEDDING_NORM,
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

type Weights = Pick<EncoderDefinition, "config" | "tensors">;

interface Linear {
  name: string;
  outputs: number;
  inputs: number;
  packed: Pointer;
  scales: Pointer;
  bias: Pointer;
}

interface Norm {
  name: string;
  gain: Pointer;
  bias: Pointer;
}

/** A batch's activations. A pass that pauses has its own, so that another may run meanwhile. */
type Activations = Record<"x" | "q" | "k" | "v" | "wide" | "integers" | "rowScales" | "stats", Pointer>;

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

export class EncoderNetwork {
  readonly #isQuantized: boolean;
  readonly #layout = new Layout();
  readonly #layers: { linears: Linear[]; norms: Norm[] }[];
  readonly #embeddingNorm: Norm;
  readonly #activations: Activations[];
  readonly #scratch: Pointer;
  /** (max_tokens, D) for each token type: each position's row, with the type's added. */
  readonly #positions: Float32Array[];
  /** A cross-encoder's pooler and classifier, each with its weight and bias. */
  readonly #classifier: Float32Array[][];
  #machine!: Machine;

  /** `unpooled` counts a text's leading tokens that are left out of its vector. */
  private constructor(
    private readonly weights: Weights,
    private readonly unpooled: number,
  ) {
    const { config, tensors } = weights;
    const { width, hidden, heads, max_tokens } = config;
    const layout = this.#layout;
    this.#isQuantized = tensors.get(layerName(0, "output.dense.weight"))?.precision === "q8_0";
    const norm = (name: string): Norm => ({ name, gain: layout.reserve(width), bias: layout.reserve(width) });
    this.#embeddingNorm = norm(EMBEDDING_NORM);
    this.#layers = range(config.layers).map((layer) => ({
      linears: Object.entries(linearsOf(config)).map(([part, [outputs, inputs]]) => ({
        name: layerName(layer, part),
        outputs,
        inputs,
        packed: layout.reserve((outputs * inputs) / (this.#isQuantized ? 4 : 1)),
        scales: layout.reserve(outputs),
        bias: layout.reserve(outputs),
      })),
      norms: NORMS.map((part) => norm(layerName(layer, part))),
    }));
    // Attention reads keys four at a time.
    const rows = Math.max(BATCH_TOKENS, max_tokens) + 4;
    const [narrow, widest] = [() => layout.reserve(rows * width), Math.max(width, hidden)];
    this.#activations = range(2).map(() => ({
      ...{ x: narrow(), q: narrow(), k: narrow(), v: narrow(), wide: layout.reserve(rows * widest) },
      ...{
        integers: layout.reserve((rows * widest) / 2),
        rowScales: layout.reserve(rows),
        stats: layout.reserve(2 * rows),
      },
    }));
    this.#scratch = layout.reserve(
      Math.max(attentionScratch(max_tokens, width / heads), this.#isQuantized ? 0 : width * widest),
    );
    const [positions, types] = [POSITION_TABLE, TYPE_TABLE].map((name) => valuesOf(this.#tensor(name)));
    this.#positions = range(types.length / width).map((type) =>
      positions.map((value, index) => value + types[type * width + (index % width)]),
    );
    this.#classifier = (config.logits ? [POOLER, CLASSIFIER] : []).map((name) =>
      ["weight", "bias"].map((part) => valuesOf(this.#tensor(`${name}.${part}`))),
    );
  }

  static async start(
    weights: Weights,
    promptLength: number,
    code?: KernelBuild | WebAssembly.Module,
  ): Promise<EncoderNetwork> {
    const network = new EncoderNetwork(
      weights,
      weights.config.pools_prompt || promptLength === 0 ? 0 : 1 + promptLength,
    );
    network.#machine = await startMachine(createMemory(network.#layout), code);
    network.#load();
    return network;
  }

  #tensor(name: string): StoredTensor {
    return this.weights.tensors.get(name) as StoredTensor;
  }

  #load(): void {
    const machine = this.#machine;
    const copy = (name: string, to: Pointer, count: number) =>
      readRows(this.#tensor(name), 0, floatsAt(machine, to, count));
    for (const { name, gain, bias } of [this.#embeddingNorm, ...this.#layers.flatMap(({ norms }) => norms)]) {
      copy(`${name}.weight`, gain, this.weights.config.width);
      copy(`${name}.bias`, bias, this.weights.config.width);
    }
    for (const { name, outputs, inputs, packed, scales, bias } of this.#layers.flatMap(({ linears }) => linears)) {
      copy(`${name}.bias`, bias, outputs);
      if (this.#isQuantized) {
        const weight = this.#tensor(`${name}.weight`);
        const pairs = new Int16Array(machine.f32.buffer, packed, (outputs * inputs) / 2);
        if (weight.precision !== "q8_0" || !packQuantized(weight, pairs, floatsAt(machine, scales, outputs)))
          throw damaged(`tensor ${name}.weight does not have one scale for each row`);
      } else {
        copy(`${name}.weight`, this.#scratch, outputs * inputs);
        machine.kernels.pack(packed, this.#scratch, outputs, inputs);
      }
    }
  }

  /** y (M, N) = x · weightᵀ + bias + addend, for each of `linears`, which read the same x. */
  *#project(
    own: Activations,
    x: Pointer,
    m: number,
    linears: readonly [Linear, Pointer][],
    addend = 0,
  ): Generator<void> {
    const { kernels } = this.#machine;
    const k = linears[0][0].inputs;
    for (let first = 0; first < m; first += ROWS_PER_STEP) {
      const [rows, from] = [Math.min(ROWS_PER_STEP, m - first), x + 4 * first * k];
      if (this.#isQuantized) kernels.quantizeRows(own.integers, own.rowScales, from, rows, k);
      for (const [{ packed, scales, bias, outputs: n }, y] of linears) {
        const [to, extra] = [y + 4 * first * n, addend && addend + 4 * first * n];
        if (this.#isQuantized)
          kernels.matmulQuantized(to, own.integers, own.rowScales, packed, scales, rows, n, k, bias, extra);
        else kernels.matmulPacked(to, from, packed, rows, n, k, bias, extra);
      }
      yield;
    }
  }

  #pool(x: Pointer, tokens: number): Float32Array {
    const { width, pooling } = this.weights.config;
    const rows = floatsAt(this.#machine, x, tokens * width);
    const first = pooling === "cls" ? 0 : Math.min(this.unpooled, tokens - 1);
    const vector = rows.slice(first * width, (first + 1) * width);
    for (let token = first + 1; pooling !== "cls" && token < tokens; token++) {
      for (let channel = 0; channel < width; channel++) {
        const value = rows[token * width + channel];
        vector[channel] = pooling === "max" ? Math.max(vector[channel], value) : vector[channel] + value;
      }
    }
    if (this.#classifier.length === 0) return toUnitLength(vector);
    const [pooler, classifier] = this.#classifier;
    const logits = new Float32Array(MAX_LOGITS);
    logits.set(linear(classifier, linear(pooler, vector).map(Math.tanh)));
    return logits;
  }

  /** A vector of length 1 for each text of a batch, or the logits of each pair. It yields after every step, of well under a millisecond. */
  *forward(batch: readonly number[][], pauses: boolean): Generator<void, Float32Array[]> {
    const { width, hidden, heads, epsilon, activation, tokenizer } = this.weights.config;
    const { kernels } = this.#machine;
    const own = this.#activations[Number(pauses)];
    const { x, q, k, v, wide } = own;
    const m = sum(batch.map(({ length }) => length));
    const starts = batch.map((_, text) => 4 * width * sum(batch.slice(0, text).map(({ length }) => length)));
    const normalize = ({ gain, bias }: Norm): void =>
      kernels.layerNorm(x, own.stats, x, gain, bias, m, width, width, epsilon);

    const table = this.#tensor(TOKEN_TABLE);
    for (const [text, ids] of batch.entries()) {
      const rows = floatsAt(this.#machine, x + starts[text], ids.length * width);
      for (const [place, id] of ids.entries()) readRows(table, id, rows.subarray(place * width, (place + 1) * width));
      // The second text of a pair follows the token that closes the first.
      const [first, second = first] = this.#positions;
      const end = (ids.indexOf(tokenizer.last) + 1) * width;
      for (let index = 0; index < rows.length; index++) rows[index] += (index < end ? first : second)[index];
    }
    normalize(this.#embeddingNorm);

    const size = width / heads;
    for (const { linears, norms } of this.#layers) {
      const [query, key, value, output, up, down] = linears;
      yield* this.#project(own, x, m, [
        [query, q],
        [key, k],
        [value, v],
      ]);
      for (const [text, { length: n }] of batch.entries()) {
        const at = starts[text];
        kernels.attend(wide + at, q + at, k + at, v + at, this.#scratch, n, n, heads, size, size ** -0.5, n);
      }
      yield* this.#project(own, wide, m, [[output, x]], x);
      normalize(norms[0]);
      yield* this.#project(own, x, m, [[up, wide]]);
      kernels.activate(wide, wide, m, hidden, ACTIVATIONS.indexOf(activation), false);
      yield* this.#project(own, wide, m, [[down, x]], x);
      normalize(norms[1]);
    }
    return batch.map(({ length }, text) => this.#pool(x + starts[text], length));
  }

  encode(texts: readonly number[][]): Float32Array[] {
    return inBatches(texts).flatMap((batch) => {
      const pass = this.forward(batch, false);
      for (;;) {
        const step = pass.next();
        if (step.done) return step.value;
      }
    });
  }
}
