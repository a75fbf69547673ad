import { getOrCreate } from "../../base/collections.js";
import { sum } from "../../base/statistics.js";
import type { Precision } from "../../gguf/precision.js";
import { respell } from "../../inputs/respell.js";
import { createMemory, floatsAt, growMachine, type Machine, startMachine } from "../../kernels/machine.js";
import type { RenderedQuestion } from "../../schema/question.js";
import type { ModelFacts } from "../definition.js";
import { Featurizer } from "../featurizer.js";
import { type Exit, exitOf } from "../policy.js";
import type { Head, NetworkScorer, RunOptions } from "../scorer.js";
import type { BoundQuestion, Findings } from "../scores.js";
import { decodeTensor, overflow } from "../tensors.js";
import { PromptTooLongError } from "../too-long.js";
import { S1_HEAD, type S1Definition, temperatureOf, unpackTokenSet } from "./definition.js";
import { decodeS1Weights, type S1File, writeS1 } from "./file.js";
import { ARCHITECTURE } from "./metadata.js";
import type { S1Network } from "./network.js";
import { type Frame, Prompter } from "./prompt.js";
import { type Axis, isPadded, spread, tensorAxes, valueCount } from "./shape.js";
import { firstNetwork, largerNetwork, longestPrompt } from "./sizing.js";

/** Two games share their numbers, which are half of a state's tokens, but not their keys. */
const FAMILIAR_SHARE = 0.7;

/** Runs an s1 network. Each question is a prompt of its own, and is read exactly as it was asked. */
export class S1Scorer implements NetworkScorer {
  readonly heads: Record<string, Head>;
  /** The network reads a state as text. This reads it beside that, to find the values that training never had. */
  readonly featurizer: Featurizer;
  tokens = 0;
  private readonly definition: S1Definition;
  readonly #prompter: Prompter;
  readonly #frames = new WeakMap<RenderedQuestion, Frame>();
  /** For each learned question, a bit for each token that its states had. */
  readonly #seenTokens: Uint8Array[];
  readonly #context: number;
  #network: S1Network;
  #isReadable = true;
  #stateTokens: number[] = [];

  private constructor(
    readonly file: S1File,
    private readonly first: S1Network,
    private machine: Machine,
    private readonly memory: WebAssembly.Memory,
    private readonly truncates: boolean,
  ) {
    this.definition = file.definition;
    this.#network = first;
    this.#context = longestPrompt(first);
    const { encoderUnits, headUnits } = this.definition.shape;
    const layers = encoderUnits.length + headUnits.length;
    this.heads = { [S1_HEAD]: { layers, addLogits: (into, bound, weight) => this.#add(into, bound, weight) } };
    this.#prompter = new Prompter(this.definition);
    this.featurizer = new Featurizer(this.definition.inputs);
    this.#seenTokens = this.definition.questions.map(({ state_tokens }) => unpackTokenSet(state_tokens));
  }

  static async start(file: S1File, { truncate = false, wasm }: RunOptions = {}): Promise<S1Scorer> {
    const { shape } = file.definition;
    const network = firstNetwork(shape);
    const memory = createMemory(network.workspace.layout, false, true);
    const machine = await startMachine(memory, wasm);
    const allAxes = tensorAxes(shape);
    for (const { name, value, size } of network.workspace.parameters) {
      const [axes, into] = [allAxes.get(name) as Axis[], floatsAt(machine, value, size)];
      if (isPadded(axes)) spread(decodeTensor(file.tensors, name, new Float32Array(valueCount(axes))), into, axes);
      else decodeTensor(file.tensors, name, into);
    }
    network.pack(machine.kernels);
    return new S1Scorer(file, network, machine, memory, truncate);
  }

  exitFor({ type, options }: RenderedQuestion): Exit {
    return exitOf(S1_HEAD, temperatureOf(this.definition.temperatures, type, options.length));
  }

  read(state: unknown): void {
    const { inputs, questions } = this.definition;
    this.#stateTokens = this.#prompter.state(respell(inputs, this.featurizer.names.match(state).state));
    this.#isReadable = this.featurizer.tryRead(questions.some(({ required }) => required) ? state : "");
    this.tokens = 0;
  }

  /** How many of the state's tokens go into the prompt. */
  #tokensKept(id: string, frame: Frame): number {
    const [around, state] = [frame.before.length + 1, this.#stateTokens.length];
    const limit = Math.min(this.#context, this.truncates ? this.definition.cutLength : Number.POSITIVE_INFINITY);
    if (around + (this.truncates ? 0 : state) <= limit) return Math.min(state, limit - around);
    const remedy =
      around > limit
        ? `The question alone takes ${around}: give it fewer options.`
        : "Shorten the state, or have it cut with the truncate option.";
    throw new PromptTooLongError(
      `questions.${id}: input (${around + state} tokens) is larger than the max context size (${limit} tokens). ${remedy}`,
      around + state,
      limit,
    );
  }

  #makeRoom(tokens: number): void {
    if (tokens <= this.#network.workspace.batch) return;
    this.#network = largerNetwork(this.first, Math.min(this.#context, 2 * tokens));
    const [start, { layout }] = [this.first.workspace.layout.bytes, this.#network.workspace];
    const end = this.memory.buffer.byteLength;
    this.machine = growMachine(this.machine, this.memory, layout);
    // Padding must be zero, and the last network left its values here.
    this.machine.f32.fill(0, start >> 2, end >>> 2);
  }

  #add(into: Float64Array, bound: BoundQuestion, weight: number): void {
    const { asked } = bound;
    const frame = getOrCreate(this.#frames, asked, () => this.#prompter.frame(asked));
    const kept = this.#tokensKept(asked.id, frame);
    this.#makeRoom(frame.before.length + kept + 1);
    this.#network.forward(this.machine, frame, this.#stateTokens, kept);
    this.tokens += frame.before.length + kept + 1;
    bound.cutTokens = this.#stateTokens.length - kept;
    const { scoreBiases } = this.definition;
    for (let option = 0; option < into.length; option++) {
      const bias = frame.type === "score" ? (scoreBiases.get(`${into.length}.${option}`) ?? 0) : 0;
      into[option] += weight * (this.machine.f32[(this.#network.logits >> 2) + option] + bias);
      if (!Number.isFinite(into[option])) throw overflow();
    }
  }

  /** Any state can be scored, and its tokens say whether it is of the question's kind. */
  inspect(found: Findings, { match }: BoundQuestion): void {
    const seen = this.#seenTokens[match.question];
    let known = 0;
    if (seen) for (const id of this.#stateTokens) known += (seen[id >> 3] >> (id & 7)) & 1;
    found.applies = !seen || known > FAMILIAR_SHARE * this.#stateTokens.length;
    found.blank = undefined;
    if (!found.applies) found.fault = { code: "unfamiliar_text" };
    else if (seen && !this.#isReadable) found.fault = { code: "unreadable_value" };
  }

  facts(): ModelFacts {
    const { shape, temperatures } = this.definition;
    return {
      arch: ARCHITECTURE,
      format_version: this.file.version,
      precision: this.file.precision,
      n_params: sum([...tensorAxes(shape).values()].map(valueCount)),
      hidden_size: shape.width,
      n_heads: shape.heads,
      vocab_size: shape.vocabulary,
      max_tokens: this.#context,
      temperatures: Object.fromEntries([...temperatures].map(([bucket, value]) => [bucket, [value]])),
    };
  }

  write(precision: Precision): Uint8Array {
    return writeS1(this.definition, decodeS1Weights(this.file), precision);
  }
}
