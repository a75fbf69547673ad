import { runToEnd } from "../../base/pool.js";
import { ACTIVATIONS, type Kernels, type Pointer } from "../../kernels/kernels.js";
import { Layout, type Machine } from "../../kernels/machine.js";
import { LayerNorm } from "../../nn/layer-norm.js";
import { Linear, wholePanels } from "../../nn/linear.js";
import { type Parameter, Workspace } from "../../nn/parameters.js";
import { TransformerBlock } from "../../nn/transformer-block.js";
import { MAX_PROMPT_OPTIONS, type QuestionType } from "../../schema/question.js";
import type { Frame } from "./prompt.js";
import { paddedHeadSize, type S1Shape } from "./shape.js";
import { TokenProjections } from "./token-projections.js";

export const QUESTION_TYPES: readonly QuestionType[] = ["choice", "score", "noul"];
const EXACT_GELU = ACTIVATIONS.indexOf("gelu");

/** Attention reads keys four rows at a time, so there is room for a few more than a prompt can have. */
export const workspaceFor = (tokens: number, training: boolean): Workspace =>
  new Workspace(new Layout(), wholePanels(tokens), training);

/** N = tokens, M = options, D = width. It takes one prompt at a time, whose matrices then stay in the cache. */
export class S1Network {
  readonly logits: Pointer; // (M)
  readonly dLogits: Pointer; // (M), for the caller to fill
  readonly #width: number;
  readonly #table: Parameter;
  readonly #tableNorm: LayerNorm;
  readonly #encoder: TransformerBlock[];
  readonly #projections: TokenProjections | undefined;
  readonly #outputNorm: LayerNorm;
  readonly #types: Parameter;
  readonly #head: TransformerBlock[];
  readonly #scorerNorm: LayerNorm;
  readonly #scorer: Linear;
  readonly #readout: Parameter;
  readonly #readoutBias: Parameter;
  /** A RoPE table for each base. */
  readonly #angles = new Map<number, Pointer>();
  readonly #ids: Pointer; // (N), i32
  readonly #markers: Pointer; // (M), i32
  /** (N, D): the table's rows, the encoder's input and the head's. (M, D): the scorer's three steps. */
  readonly #stages: Record<"rows" | "embedded" | "typed" | "normed" | "raised" | "hidden", Pointer>;
  readonly #dStream: Pointer; // (N, D)
  readonly #dSpare: Pointer; // (N, D)
  #tokens = 0;
  #options = 0;
  #type = 0;
  #anglesFilled = 0;

  constructor(
    readonly workspace: Workspace,
    readonly shape: S1Shape,
  ) {
    const { heads, encoderUnits, headUnits, local, epsilon } = shape;
    const width = wholePanels(shape.width);
    const headSize = paddedHeadSize(shape);
    const norm = { epsilon, used: shape.width };
    const sizes = { width, heads, headSize, scale: 1 / Math.sqrt(shape.width / heads), reach: shape.context };
    this.#width = width;
    this.#ids = workspace.activations(1);
    this.#markers = workspace.layout.reserve(MAX_PROMPT_OPTIONS);
    this.#table = workspace.parameter("token_embd.weight", [shape.vocabulary, width]);
    this.#tableNorm = new LayerNorm(workspace, "token_embd_norm", width, norm);
    this.#encoder = encoderUnits.map((units, layer) => {
      const base = local[layer] ? shape.localBase : shape.globalBase;
      this.#angles.set(base, workspace.scratch(`angles ${base}`, workspace.batch * headSize));
      return new TransformerBlock(workspace, `blk.${layer}`, {
        ...sizes,
        ...(local[layer] && { reach: Math.floor(shape.window / 2) }),
        units: wholePanels(units),
        activation: shape.activation,
        isGated: true,
        bias: false,
        norm,
        hasNorm: layer > 0,
        angles: this.#angles.get(base) as Pointer,
        markers: 0,
      });
    });
    const [{ attention }] = this.#encoder;
    if (!workspace.training && shape.vocabulary * attention.qkv.outputs <= TokenProjections.MAX_VALUES) {
      this.#projections = new TokenProjections(workspace.layout, attention.qkv, this.#ids, shape.vocabulary);
      attention.shortcut = this.#projections;
    }
    this.#outputNorm = new LayerNorm(workspace, "output_norm", width, norm);
    this.#types = workspace.parameter("token_types.weight", [QUESTION_TYPES.length, width]);
    this.#head = headUnits.map(
      (units, layer) =>
        new TransformerBlock(workspace, `blk.${encoderUnits.length + layer}`, {
          ...sizes,
          units: wholePanels(units),
          bias: true,
          norm: { ...norm, bias: true },
          hasNorm: true,
          angles: 0,
          markers: layer === headUnits.length - 1 ? this.#markers : 0,
        }),
    );
    this.#scorerNorm = new LayerNorm(workspace, "cls.norm", width, { ...norm, bias: true });
    this.#scorer = new Linear(workspace, "cls", width, width);
    this.#readout = workspace.parameter("cls.output.weight", [1, width]);
    this.#readoutBias = workspace.parameter("cls.output.bias", [1]);
    this.#stages = {
      rows: workspace.kept("middle", width),
      embedded: workspace.kept("stream", width),
      typed: workspace.kept("stream", width),
      normed: workspace.kept("normed", width),
      raised: workspace.kept("middle", width),
      hidden: workspace.kept("stream", width),
    };
    this.logits = workspace.layout.reserve(MAX_PROMPT_OPTIONS);
    this.dLogits = workspace.layout.reserve(MAX_PROMPT_OPTIONS);
    this.#dStream = workspace.gradients(width);
    this.#dSpare = workspace.gradients(width);
  }

  /** Must follow every change of the weights. */
  pack(kernels: Kernels): void {
    for (const block of [...this.#encoder, ...this.#head]) block.pack(kernels);
    this.#scorer.pack(kernels);
  }

  #fillAngles(f32: Float32Array, tokens: number): void {
    const [half, paddedHalf] = [this.shape.width / this.shape.heads / 2, paddedHeadSize(this.shape) / 2];
    for (const [base, table] of this.#angles) {
      for (let channel = 0; channel < half; channel++) {
        const turn = base ** (-channel / half);
        for (let position = this.#anglesFilled; position < tokens; position++) {
          const at = (table >> 2) + 2 * position * paddedHalf + channel;
          f32[at] = Math.cos(position * turn);
          f32[at + paddedHalf] = Math.sin(position * turn);
        }
      }
    }
    this.#anglesFilled = tokens;
  }

  /** The prompt is the frame around the first `count` tokens of the state. It must fit the context. */
  forward(machine: Machine, frame: Frame, state: ArrayLike<number>, count: number): void {
    const { kernels, f32, i32 } = machine;
    const { type, before, markers, last } = frame;
    const { rows, embedded, typed, normed, raised, hidden } = this.#stages;
    const width = this.#width;
    const [tokens, options] = [before.length + count + 1, markers.length];
    [this.#tokens, this.#options, this.#type] = [tokens, options, QUESTION_TYPES.indexOf(type)];
    const ids = this.#ids >> 2;
    i32.set(before, ids);
    for (let index = 0; index < count; index++) i32[ids + before.length + index] = state[index];
    i32[ids + tokens - 1] = last;
    i32.set(markers, this.#markers >> 2);
    if (tokens > this.#anglesFilled) this.#fillAngles(f32, tokens);

    const prompt = { lengths: [tokens], tokens, marked: options };
    const pass = (blocks: TransformerBlock[], input: Pointer): Pointer =>
      blocks.reduce((x, block) => {
        runToEnd(block.forward(kernels, x, prompt));
        return block.output;
      }, input);
    kernels.gatherRows(rows, this.#table.value, this.#ids, tokens, width);
    this.#tableNorm.forward(kernels, embedded, rows, tokens);
    this.#projections?.learn(machine, embedded, tokens);
    // The type's vector is added to every row, as a bias would be.
    const typeVector = this.#types.value + 4 * this.#type * width;
    this.#outputNorm.forward(kernels, typed, pass(this.#encoder, embedded), tokens, typeVector);
    this.#scorerNorm.forward(kernels, normed, pass(this.#head, typed), options);
    this.#scorer.forward(kernels, raised, normed, options);
    kernels.activate(hidden, raised, options, width, EXACT_GELU, false);
    for (let option = 0; option < options; option++) {
      const logit = kernels.dot(hidden + 4 * option * width, this.#readout.value, width);
      f32[(this.logits >> 2) + option] = logit + f32[this.#readoutBias.value >> 2];
    }
  }

  /** dLogits of the latest prompt → additions to every parameter's gradient. */
  backward({ kernels, f32 }: Machine): void {
    const { rows, embedded, typed, normed, raised, hidden } = this.#stages;
    const [width, tokens, options] = [this.#width, this.#tokens, this.#options];
    const prompt = { lengths: [tokens], tokens, marked: options };
    const [dStream, dSpare] = [this.#dStream, this.#dSpare];
    for (let option = 0; option < options; option++) {
      const gradient = f32[(this.dLogits >> 2) + option];
      f32[this.#readoutBias.gradient >> 2] += gradient;
      kernels.addScaled(this.#readout.gradient, hidden + 4 * option * width, width, gradient);
      kernels.setScaled(dSpare + 4 * option * width, this.#readout.value, width, gradient);
    }
    kernels.activateBackward(dStream, dSpare, raised, options, width, EXACT_GELU, false);
    this.#scorer.backward(kernels, dSpare, dStream, normed, options);

    /** From the gradient in `dSpare` at a norm's output, through it and the blocks before it, to the same at their input. */
    const pass = (norm: LayerNorm, count: number, blocks: TransformerBlock[], input: Pointer): void => {
      kernels.clear(dStream, count * width);
      norm.backward(kernels, dStream, dSpare, blocks.at(-1)?.output ?? input, count);
      for (let layer = blocks.length - 1; layer >= 0; layer--) {
        blocks[layer].backward(kernels, dStream, layer > 0 ? blocks[layer - 1].output : input, prompt);
      }
      kernels.setScaled(dSpare, dStream, tokens * width, 1);
    };
    pass(this.#scorerNorm, options, this.#head, typed);
    kernels.addRows(this.#types.gradient + 4 * this.#type * width, dSpare, tokens, width);
    pass(this.#outputNorm, tokens, this.#encoder, embedded);
    pass(this.#tableNorm, tokens, [], rows);
    kernels.scatterRows(this.#table.gradient, dSpare, this.#ids, tokens, width);
  }
}
