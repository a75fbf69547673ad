import type { Activation } from "../../kernels/kernels.js";
import { wholePanels } from "../../nn/linear.js";

/** The sizes of a ModernBERT encoder with Laya's decision head. */
export interface S1Shape {
  vocabulary: number;
  width: number;
  heads: number;
  /** The feed-forward units of each encoder layer, and of each layer of the head. */
  encoderUnits: number[];
  headUnits: number[];
  /** For each encoder layer, whether a token sees only half a `window` to each side. */
  local: boolean[];
  window: number;
  globalBase: number;
  localBase: number;
  epsilon: number;
  activation: Activation;
  /** The most tokens in a prompt. */
  context: number;
}

/** One dimension of a tensor: runs of values. In memory each run is padded with zeros, so that any size fits the kernels. */
export interface Axis {
  runs: number;
  length: number;
  padded: number;
}

const plain = (length: number): Axis => ({ runs: 1, length, padded: length });
const padded = (length: number, runs = 1): Axis => ({ runs, length, padded: wholePanels(length) });

/** RoPE pairs the two halves of a head, so each is a run of its own. */
export const paddedHeadSize = ({ width, heads }: S1Shape): number => wholePanels(width / heads);

/** Every tensor of a file, by name and in order, with its dimensions outermost first. */
export function tensorAxes(shape: S1Shape): Map<string, Axis[]> {
  const { vocabulary, width, heads, encoderUnits, headUnits } = shape;
  const stream = padded(width);
  const halves = (copies: number): Axis => ({
    runs: 2 * heads * copies,
    length: width / heads / 2,
    padded: paddedHeadSize(shape) / 2,
  });
  const tensors = new Map<string, Axis[]>();
  const add = (name: string, bias: boolean, ...axes: Axis[]): void => {
    tensors.set(`${name}.weight`, axes);
    if (bias) tensors.set(`${name}.bias`, [axes[0]]);
  };
  const addBlock = (block: number, units: number, inHead: boolean): void => {
    if (block > 0) add(`blk.${block}.attn_norm`, inHead, stream);
    add(`blk.${block}.attn_qkv`, inHead, halves(3), stream);
    add(`blk.${block}.attn_output`, inHead, stream, halves(1));
    add(`blk.${block}.ffn_norm`, inHead, stream);
    add(`blk.${block}.ffn_up`, inHead, padded(units, inHead ? 1 : 2), stream);
    add(`blk.${block}.ffn_down`, inHead, stream, padded(units));
  };
  add("token_embd", false, plain(vocabulary), stream);
  add("token_embd_norm", false, stream);
  for (const [layer, units] of encoderUnits.entries()) addBlock(layer, units, false);
  add("output_norm", false, stream);
  add("token_types", false, plain(3), stream);
  for (const [layer, units] of headUnits.entries()) addBlock(encoderUnits.length + layer, units, true);
  add("cls.norm", true, stream);
  add("cls", true, stream, stream);
  add("cls.output", true, plain(1), stream);
  return tensors;
}

export const sizesOf = (axes: readonly Axis[]): number[] => axes.map(({ runs, length }) => runs * length);

export const valueCount = (axes: readonly Axis[]): number => sizesOf(axes).reduce((count, size) => count * size, 1);

export const isPadded = (axes: readonly Axis[]): boolean => axes.some((axis) => axis.length < axis.padded);

/** Copies a tensor's values to their padded positions. */
export function spread(values: Float32Array, into: Float32Array, axes: readonly Axis[]): void {
  const [rows, columns] = axes.length === 2 ? axes : [plain(1), axes[0]];
  for (let from = 0, run = 0; from < values.length; from += columns.length, run++) {
    const row = Math.floor(run / columns.runs);
    const paddedRow = Math.floor(row / rows.length) * rows.padded + (row % rows.length);
    into.set(
      values.subarray(from, from + columns.length),
      (paddedRow * columns.runs + (run % columns.runs)) * columns.padded,
    );
  }
}
