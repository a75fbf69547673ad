// An encoder's weights in memory, and its passes over texts. N = a text's tokens, D = width.

import { runToEnd } from "../base/pool.js";
import { range } from "../base/statistics.js";
import { damaged, type StoredTensor } from "../gguf/read.js";
import type { Pointer } from "../kernels/kernels.js";
import { createMemory, floatsAt, type KernelBuild, Layout, type Machine, startMachine } from "../kernels/machine.js";
import { Linear } from "../nn/linear.js";
import { type Parameter, Workspace } from "../nn/parameters.js";
import { Bert, type Module } from "./bert.js";
import {
  type EncoderWeights,
  layerName,
  POSITION_TABLE,
  smoothingName,
  TOKEN_TABLE,
  TYPE_TABLE,
} from "./definition.js";
import { readRows, valuesOf } from "./tensors.js";

/** More tokens at once would push the activations out of the cache. */
export const BATCH_TOKENS = 64;
/** The most of a matrix product that is done between two pauses. */
const ROWS_PER_STEP = 32;

/** The texts in order, in batches of a few tokens. */
export function inBatches(texts: readonly number[][], tokens = BATCH_TOKENS): number[][][] {
  const batches: number[][][] = [];
  let room = 0;
  for (const ids of texts) {
    if (ids.length > room) {
      batches.push([]);
      room = tokens;
    }
    batches[batches.length - 1].push(ids);
    room -= ids.length;
  }
  return batches;
}

/** Gives a function that writes the rows (N, D) that BERT reads for each text, one text after the other. */
export function embedder({
  config,
  tensors,
}: EncoderWeights): (texts: readonly number[][], into: Float32Array) => void {
  const { width } = config;
  const table = tensors.get(TOKEN_TABLE) as StoredTensor;
  const [positionRows, types] = [POSITION_TABLE, TYPE_TABLE].map((name) => valuesOf(tensors.get(name) as StoredTensor));
  // (max_tokens, D) for each token type: each position's row, with the type's added.
  const positions = range(types.length / width).map((type) =>
    positionRows.map((value, index) => value + types[type * width + (index % width)]),
  );
  return (texts, into) => {
    let start = 0;
    for (const ids of texts) {
      // The second text of a pair follows the token that closes the first.
      const end = ids.indexOf(config.tokenizer.last);
      for (let token = 0; token < ids.length; token++, start += width) {
        const row = readRows(table, ids[token], into.subarray(start, start + width));
        const isSecond = config.logits !== undefined && token > end;
        const isShared = config.marks_shared && ids.indexOf(ids[token]) < end && ids.includes(ids[token], end);
        const added = positions[Number(isSecond) + (isShared ? 2 : 0)];
        for (let channel = 0; channel < width; channel++) row[channel] += added[token * width + channel];
      }
    }
  };
}

/** Where a module's weight and bias lie, as floats. */
export function pointersOf({ layer, first }: Module): Record<"weight" | "bias", Pointer> {
  const weight = layer instanceof Linear ? layer.weight.value + 4 * first * layer.inputs : layer.gain.value;
  return { weight, bias: (layer.bias as Parameter).value + 4 * first };
}

/** `spare` has room for the largest matrix of integers. */
export function loadWeights(
  machine: Machine,
  { modules }: Bert,
  { tensors }: EncoderWeights,
  spare: Pointer = 0,
): void {
  const copy = (tensor: StoredTensor, to: Pointer): Float32Array =>
    readRows(tensor, 0, floatsAt(machine, to, tensor.shape[0] * (tensor.shape[1] ?? 1)));
  for (const module of modules) {
    const { name, layer, first } = module;
    const [weight, pointers] = [tensors.get(`${name}.weight`) as StoredTensor, pointersOf(module)];
    copy(tensors.get(`${name}.bias`) as StoredTensor, pointers.bias);
    if (!(layer instanceof Linear && layer.quantized)) {
      copy(weight, pointers.weight);
      continue;
    }
    const [{ data, shape, precision }, { scales, smoothing, bits }] = [weight, layer.quantized];
    const stored = tensors.get(smoothingName(name));
    if (stored) copy(stored, smoothing);
    else floatsAt(machine, smoothing, layer.inputs).fill(1);
    const refusal = `tensor ${name}.weight does not have one scale for each row, and integers that suit its arithmetic`;
    if (precision !== "q8_0") throw damaged(refusal);
    new Uint8Array(machine.f32.buffer, spare).set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
    const packed = layer.weight.value + first * layer.inputs;
    if (!machine.kernels.packQuantized(packed, scales + 4 * first, spare, shape[0], shape[1], bits))
      throw damaged(refusal);
  }
}

/** The leading tokens that pooling leaves out. */
export const unpooledIn = ({ config }: EncoderWeights, promptLength: number): number =>
  config.pools_prompt || promptLength === 0 ? 0 : 1 + promptLength;

export interface EncoderNetwork {
  /** A vector of length 1 for each text of a batch, or the logits of each pair. It yields after every step, of about a millisecond. */
  forward(batch: readonly number[][], pauses: boolean): Generator<void, Float32Array[]>;
  encode(texts: readonly number[][]): Float32Array[];
  /** From now on, `encode` shows what each linear layer reads. */
  observe(onInput: (name: string, rows: Float32Array, width: number) => void): void;
}

export async function startNetwork(
  weights: EncoderWeights,
  promptLength: number,
  code?: KernelBuild | WebAssembly.Module,
): Promise<EncoderNetwork> {
  const { config, tensors } = weights;
  const isQuantized = tensors.get(layerName(0, "output.dense.weight"))?.precision === "q8_0";
  const bits = config.arithmetic === "int8" ? 8 : isQuantized ? 16 : undefined;
  // Attention reads keys four at a time.
  const workspace = new Workspace(new Layout(), Math.max(BATCH_TOKENS, config.max_tokens) + 4, false);
  // A pass that pauses has its own activations, so that another may run meanwhile.
  const berts = [workspace, workspace.fork()].map(
    (own) => new Bert(own, config, unpooledIn(weights, promptLength), bits),
  );
  const spare = workspace.layout.reserve((config.width * Math.max(config.width, config.hidden)) / 2);
  const machine = await startMachine(createMemory(workspace.layout), code);
  machine.kernels.probeByteDot(spare);
  loadWeights(machine, berts[0], weights, spare);
  berts[0].pack(machine.kernels);
  const embed = embedder(weights);

  function* forward(batch: readonly number[][], pauses: boolean): Generator<void, Float32Array[]> {
    const bert = berts[Number(pauses)];
    embed(batch, machine.f32.subarray(bert.input >> 2));
    yield* bert.forward(
      machine,
      batch.map(({ length }) => length),
      ROWS_PER_STEP,
    );
    return batch.map((_, text) => floatsAt(machine, bert.output + 4 * text * bert.outputs, bert.outputs).slice());
  }

  return {
    forward,
    encode: (texts) => inBatches(texts).flatMap((batch) => runToEnd(forward(batch, false))),
    observe(onInput) {
      for (const { name, layer, first } of berts[0].modules)
        if (layer instanceof Linear && first === 0)
          layer.onInput = (x, rows) => onInput(name, floatsAt(machine, x, rows * layer.inputs), layer.inputs);
    },
  };
}
