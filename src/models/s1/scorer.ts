import { softmax, sum } from "../../base/statistics.js";
import type { Precision } from "../../gguf/precision.js";
import { respell } from "../../inputs/respell.js";
import { createGrowingMemory, floatsAt, growMachine, type Machine, startMachine } from "../../kernels/machine.js";
import type { Attribution } from "../../schema/answer.js";
import { maskLogits } from "../../schema/legal.js";
import type { RenderedQuestion } from "../../schema/question.js";
import type { Match } from "../catalog.js";
import type { BoundQuestion, Model, ModelFacts, RunOptions } from "../definition.js";
import { Featurizer } from "../featurizer.js";
import { explainByLeavingOut } from "../leave-out.js";
import { decodeTensor, overflow } from "../tensors.js";
import { PromptTooLongError } from "../too-long.js";
import { Abstainer, type Needs, UNKNOWN_QUESTION } from "../trials.js";
import { type S1Definition, type S1Question, temperatureOf, unpackTokenSet } from "./definition.js";
import { decodeS1Weights, type S1File, writeS1 } from "./file.js";
import { ARCHITECTURE } from "./metadata.js";
import type { S1Network } from "./network.js";
import { type Frame, Prompter } from "./prompt.js";
import { type Axis, isPadded, spread, tensorAxes, valueCount } from "./shape.js";
import { firstNetwork, largerNetwork, longestPrompt } from "./sizing.js";

export interface S1Bound extends BoundQuestion {
  readonly id: string;
  readonly frame: Frame;
  readonly temperature: number;
  /** Absent for a question that the file does not list. */
  readonly learned: S1Question | undefined;
  readonly stateTokens: Uint8Array | undefined;
  readonly needs: Needs;
}

/** Two games share their numbers, which are half of a state's tokens, but not their keys. */
const FAMILIAR_SHARE = 0.7;

/** Runs an s1 model. Each question is a prompt of its own, and is read exactly as it was asked. */
export class S1Model implements Model {
  readonly family = "s1";
  readonly exits = 1;
  readonly definition: S1Definition;
  readonly layers: number;
  readonly layersUsed: number;
  tokens = 0;
  readonly #prompter: Prompter;
  /** The network reads a state as text. This reads it beside that, to find the values that training never had. */
  readonly #featurizer: Featurizer;
  readonly #abstainer: Abstainer<S1Bound>;
  readonly #context: number;
  #network: S1Network;
  #isReadable = true;
  #state: unknown;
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
    this.layers = encoderUnits.length + headUnits.length;
    this.layersUsed = this.layers;
    this.#prompter = new Prompter(this.definition);
    this.#featurizer = new Featurizer(this.definition.inputs);
    this.#abstainer = new Abstainer(this.#featurizer);
  }

  static async start(file: S1File, { truncate = false, wasm }: RunOptions = {}): Promise<S1Model> {
    const { shape } = file.definition;
    const network = firstNetwork(shape);
    const memory = createGrowingMemory(network.workspace.layout);
    const machine = await startMachine(memory, wasm);
    const allAxes = tensorAxes(shape);
    for (const { name, value, size } of network.workspace.parameters) {
      const [axes, into] = [allAxes.get(name) as Axis[], floatsAt(machine, value, size)];
      if (isPadded(axes)) spread(decodeTensor(file.tensors, name, new Float32Array(valueCount(axes))), into, axes);
      else decodeTensor(file.tensors, name, into);
    }
    network.pack(machine.kernels);
    return new S1Model(file, network, machine, memory, truncate);
  }

  bind(asked: RenderedQuestion, match: Match, guessed: boolean): S1Bound {
    const learned = guessed ? undefined : this.definition.questions[match.question];
    return {
      id: asked.id,
      frame: this.#prompter.frame(asked),
      temperature: temperatureOf(this.definition.temperatures, asked.type, asked.options.length),
      learned,
      stateTokens: learned && unpackTokenSet(learned.state_tokens),
      probabilities: new Float64Array(asked.options.length),
      needs: this.#abstainer.needsOf(learned),
      abstain: undefined,
      applies: true,
      exit: 0,
      cutTokens: 0,
      match,
      guessed,
    };
  }

  read(state: unknown): void {
    const { inputs, questions } = this.definition;
    this.#stateTokens = this.#prompter.state(respell(inputs, this.#featurizer.names.match(state).state));
    this.#isReadable = this.#featurizer.tryRead(questions.some(({ required }) => required) ? state : "");
    this.#state = state;
    this.tokens = 0;
  }

  /** How many of the state's tokens go into the prompt. */
  #tokensKept({ id, frame }: S1Bound): number {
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

  logits(bound: S1Bound): void {
    const { frame, probabilities } = bound;
    const kept = this.#tokensKept(bound);
    this.#makeRoom(frame.before.length + kept + 1);
    this.#network.forward(this.machine, frame, this.#stateTokens, kept);
    this.tokens += frame.before.length + kept + 1;
    bound.cutTokens = this.#stateTokens.length - kept;
    const { scoreBiases } = this.definition;
    for (let option = 0; option < probabilities.length; option++) {
      probabilities[option] = this.machine.f32[(this.#network.logits >> 2) + option];
      if (!Number.isFinite(probabilities[option])) throw overflow();
      if (frame.type === "score") probabilities[option] += scoreBiases.get(`${probabilities.length}.${option}`) ?? 0;
    }
  }

  answer(bound: S1Bound): void {
    const { probabilities, learned, stateTokens } = bound;
    this.logits(bound);
    softmax(maskLogits(probabilities, bound.legal), bound.temperature);
    if (stateTokens) {
      let known = 0;
      for (const id of this.#stateTokens) known += (stateTokens[id >> 3] >> (id & 7)) & 1;
      bound.applies = known > FAMILIAR_SHARE * this.#stateTokens.length;
    }
    if (!learned) bound.abstain = bound.guessed ? UNKNOWN_QUESTION : undefined;
    else if (!bound.applies) bound.abstain = { code: "unfamiliar_text" };
    else bound.abstain = this.#isReadable ? this.#abstainer.reason(bound, learned) : { code: "unreadable_value" };
  }

  explain(bound: readonly S1Bound[], max: number): Attribution[][] {
    const [state, { tokens }] = [this.#state, this];
    try {
      return explainByLeavingOut(this, state, bound, max);
    } finally {
      this.read(state);
      this.tokens = tokens;
    }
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

  convert(precision: Precision): Uint8Array {
    return writeS1(this.definition, decodeS1Weights(this.file), precision);
  }
}
