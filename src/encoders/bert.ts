// BERT, from the blocks that s1 has too. T = the texts of a pass, N = their tokens, D = width.
import { range, sum } from "../base/statistics.js";
import type { Kernels, Pointer } from "../kernels/kernels.js";
import { floatsAt, type Machine } from "../kernels/machine.js";
import { LayerNorm } from "../nn/layer-norm.js";
import { Linear } from "../nn/linear.js";
import type { Workspace } from "../nn/parameters.js";
import type { InputBits } from "../nn/quantized.js";
import { TransformerBlock } from "../nn/transformer-block.js";
import { CLASSIFIER, EMBEDDING_NORM, type EncoderConfig, layerName, MAX_LOGITS, NORMS, POOLER } from "./definition.js";

/** The outputs of a layer that one of Hugging Face's modules has. */
export interface Module {
  name: string;
  layer: Linear | LayerNorm;
  first: number;
}

export function toUnitLength(vector: Float32Array): Float32Array {
  let squares = 1e-24;
  for (let index = 0; index < vector.length; index++) squares += vector[index] ** 2;
  const scale = 1 / Math.sqrt(squares);
  for (let index = 0; index < vector.length; index++) vector[index] *= scale;
  return vector;
}

export class Bert {
  /** (N, D), for the caller to fill with the embeddings. */
  readonly input: Pointer;
  /** (T, outputs): each text's vector at length 1, or a cross-encoder's logits. The caller fills the gradient at it. */
  readonly output: Pointer;
  readonly dOutput: Pointer;
  readonly outputs: number;
  readonly modules: Module[];
  readonly #blocks: TransformerBlock[];
  readonly #norm: LayerNorm;
  readonly #head: [pooler: Linear, classifier: Linear] | undefined;
  readonly #firsts: Pointer; // (T), i32: each text's first row
  readonly #normed: Pointer; // (N, D), or (T, D) where only first tokens are pooled
  readonly #pooled: Pointer; // (T, D)
  readonly #squashed: Pointer; // (T, D)
  readonly #dStream: Pointer; // (N, D)
  readonly #dSpare: Pointer; // (N, D)
  #lengths: readonly number[] = [];

  /** `unpooled` counts the leading tokens that pooling leaves out. With `bits`, the blocks' products are of integers. */
  constructor(
    readonly workspace: Workspace,
    private readonly config: EncoderConfig,
    private readonly unpooled: number,
    bits?: InputBits,
  ) {
    const { width, heads, layers, epsilon, activation, pooling, logits } = config;
    const [headSize, norm] = [width / heads, { bias: true, epsilon }];
    const shape = { width, heads, headSize, scale: headSize ** -0.5, reach: config.max_tokens, angles: 0, bias: true };
    const options = { units: config.hidden, activation, norm, hasNorm: true, isPostNorm: true, bits };
    this.#firsts = workspace.activations(1);
    this.#blocks = range(layers).map((layer) => {
      const markers = pooling === "cls" && layer === layers - 1 ? this.#firsts : 0;
      return new TransformerBlock(workspace, `blk.${layer}`, { ...shape, ...options, markers });
    });
    this.#norm = new LayerNorm(workspace, "output_norm", width, norm);
    this.outputs = logits ? MAX_LOGITS : width;
    this.#head = logits
      ? [new Linear(workspace, POOLER, width, width), new Linear(workspace, CLASSIFIER, width, MAX_LOGITS)]
      : undefined;
    this.input = workspace.kept("stream", width);
    this.#normed = workspace.kept("normed", width);
    [this.#pooled, this.#squashed] = [workspace.activations(width), logits ? workspace.activations(width) : 0];
    [this.output, this.dOutput] = [workspace.activations(this.outputs), workspace.gradients(this.outputs)];
    [this.#dStream, this.#dSpare] = [workspace.gradients(width), workspace.gradients(width)];

    // A block begins with the norm that Hugging Face counts to the layer before.
    const norms = [...this.#blocks.map(({ norm }) => norm as LayerNorm), this.#norm];
    const moduleOf = (name: string, layer: Module["layer"], first = 0): Module => ({ name, layer, first });
    this.modules = [
      moduleOf(EMBEDDING_NORM, norms[0]),
      ...this.#blocks.flatMap(({ attention, feedForward }, layer) => [
        ...["query", "key", "value"].map((part, index) =>
          moduleOf(layerName(layer, `attention.self.${part}`), attention.qkv, index * width),
        ),
        moduleOf(layerName(layer, "attention.output.dense"), attention.output),
        moduleOf(layerName(layer, NORMS[0]), feedForward.norm),
        moduleOf(layerName(layer, "intermediate.dense"), feedForward.up),
        moduleOf(layerName(layer, "output.dense"), feedForward.down),
        moduleOf(layerName(layer, NORMS[1]), norms[layer + 1]),
      ]),
      ...(this.#head ?? []).map((layer, index) => moduleOf([POOLER, CLASSIFIER][index], layer)),
    ];
  }

  /** Must follow every change of the weights. */
  pack(kernels: Kernels): void {
    for (const layer of [...this.#blocks, ...(this.#head ?? [])]) layer.pack(kernels);
  }

  /** For each text, the first of the last block's rows that it pools, and their number. */
  #pooledRows(): [first: number, count: number][] {
    let end = 0;
    return this.#lengths.map((length, text) => {
      end += length;
      const count = Math.max(1, length - this.unpooled);
      return this.config.pooling === "cls" ? [text, 1] : [end - count, count];
    });
  }

  /** The texts follow each other in `input`. It yields after each product of up to `stride` rows. */
  *forward(machine: Machine, lengths: readonly number[], stride?: number): Generator<void> {
    const { kernels, f32, i32 } = machine;
    const { width, pooling } = this.config;
    const [texts, tokens] = [lengths.length, sum(lengths)];
    this.#lengths = lengths;
    for (let text = 0, row = 0; text < texts; row += lengths[text++]) i32[(this.#firsts >> 2) + text] = row;
    let x = this.input;
    for (const block of this.#blocks) {
      yield* block.forward(kernels, x, { lengths, tokens, marked: texts }, stride);
      x = block.output;
    }
    this.#norm.forward(kernels, this.#normed, x, pooling === "cls" ? texts : tokens);

    for (const [text, [first, count]] of this.#pooledRows().entries()) {
      const [pooled, rows] = [this.#pooled + 4 * text * width, this.#normed + 4 * first * width];
      kernels.setScaled(pooled, rows, width, pooling === "max" ? 1 : 1 / count);
      for (let row = rows + 4 * width; row < rows + 4 * count * width; row += 4 * width) {
        if (pooling !== "max") kernels.addScaled(pooled, row, width, 1 / count);
        else
          for (let at = 0; at < width; at++)
            f32[(pooled >> 2) + at] = Math.max(f32[(pooled >> 2) + at], f32[(row >> 2) + at]);
      }
      if (!this.#head)
        kernels.setScaled(this.output + 4 * text * width, pooled, width, this.#inverseLength(kernels, text));
    }
    if (!this.#head) return;
    this.#head[0].forward(kernels, this.#squashed, this.#pooled, texts);
    const squashed = floatsAt(machine, this.#squashed, texts * width);
    squashed.set(squashed.map(Math.tanh));
    this.#head[1].forward(kernels, this.output, this.#squashed, texts);
  }

  #inverseLength(kernels: Kernels, text: number): number {
    const pooled = this.#pooled + 4 * text * this.config.width;
    return (kernels.dot(pooled, pooled, this.config.width) + 1e-24) ** -0.5;
  }

  /** dOutput of the latest pass → additions to every parameter's gradient. */
  backward({ kernels, f32 }: Machine): void {
    const { width, pooling } = this.config;
    const [lengths, dStream, dSpare] = [this.#lengths, this.#dStream, this.#dSpare];
    const [texts, tokens] = [lengths.length, sum(lengths)];
    // The stream's room holds the gradient at the pooled vectors for now.
    if (this.#head) {
      this.#head[1].backward(kernels, dSpare, this.dOutput, this.#squashed, texts);
      for (let at = 0; at < texts * width; at++) f32[(dSpare >> 2) + at] *= 1 - f32[(this.#squashed >> 2) + at] ** 2;
      this.#head[0].backward(kernels, dStream, dSpare, this.#pooled, texts);
    }
    kernels.clear(dSpare, tokens * width);
    for (const [text, [first, count]] of this.#pooledRows().entries()) {
      const [dPooled, pooled, y, dy] = [dStream, this.#pooled, this.output, this.dOutput].map(
        (at) => at + 4 * text * width,
      );
      if (!this.#head) {
        const scale = this.#inverseLength(kernels, text);
        kernels.setScaled(dPooled, dy, width, scale);
        kernels.addScaled(dPooled, y, width, -scale * kernels.dot(y, dy, width));
      }
      for (let row = 4 * first * width; row < 4 * (first + count) * width; row += 4 * width) {
        if (pooling !== "max") kernels.setScaled(dSpare + row, dPooled, width, 1 / count);
        else
          for (let at = 0; at < width; at++)
            if (f32[((this.#normed + row) >> 2) + at] === f32[(pooled >> 2) + at])
              f32[((dSpare + row) >> 2) + at] = f32[(dPooled >> 2) + at];
      }
    }
    const inputs = [this.input, ...this.#blocks.map(({ output }) => output)];
    kernels.clear(dStream, tokens * width);
    this.#norm.backward(kernels, dStream, dSpare, inputs[this.#blocks.length], pooling === "cls" ? texts : tokens);
    for (let layer = this.#blocks.length - 1; layer >= 0; layer--)
      this.#blocks[layer].backward(kernels, dStream, inputs[layer], { lengths, tokens, marked: texts });
  }
}
