import { argmax, softmax, sum } from "../../base/statistics.js";
import type { Precision } from "../../gguf/precision.js";
import { inputNames, maxFeatures } from "../../inputs/inputs.js";
import { createMemory, floatsAt, Layout, type Machine, startMachine } from "../../kernels/machine.js";
import { PANEL, wholePanels } from "../../nn/linear.js";
import { Workspace } from "../../nn/parameters.js";
import type { Attribution } from "../../schema/answer.js";
import type { RenderedQuestion } from "../../schema/question.js";
import { type Match, optionStarts, uniqueIds } from "../catalog.js";
import type { Model, ModelFacts, RunOptions } from "../model.js";
import { decodeTensor, overflow } from "../tensors.js";
import { type Definition, networkShape, type S2Bound } from "./definition.js";
import { explainAnswers } from "./explain.js";
import { Featurizer } from "./featurizer.js";
import { ARCHITECTURE, decodeWeights, type S2File, writeS2 } from "./file.js";
import { Network } from "./network.js";

/** Runs an s2 model. A state is encoded once, whatever the questions. */
export class S2Model implements Model {
  readonly family = "s2";
  readonly definition: Definition;
  readonly featurizer: Featurizer;
  /** The exits whose stream has been computed for the present state. */
  depth = 0;
  readonly #optionStarts: number[];
  readonly #inputIndices: Map<string, number>;

  private constructor(
    readonly file: S2File,
    readonly network: Network,
    private readonly machine: Machine,
    private readonly exitThreshold: number | undefined,
  ) {
    this.definition = file.definition;
    const { inputs, questions } = this.definition;
    const features = network.bag.features >> 2;
    this.featurizer = new Featurizer(inputs, machine.i32.subarray(features, features + 2 * maxFeatures(inputs)));
    this.#optionStarts = optionStarts(questions);
    this.#inputIndices = new Map(inputNames(inputs).map((name, index) => [name, index]));
  }

  static async start(file: S2File, { exitThreshold, wasm }: RunOptions = {}): Promise<S2Model> {
    const workspace = new Workspace(new Layout(), 1, false);
    const network = new Network(workspace, networkShape(file.definition, maxFeatures(file.definition.inputs)));
    const machine = await startMachine(createMemory(workspace.layout), wasm);
    for (const { name, value, size } of workspace.parameters)
      decodeTensor(file.tensors, name, floatsAt(machine, value, size));
    network.pack(machine.kernels);
    return new S2Model(file, network, machine, exitThreshold);
  }

  get exits(): number {
    return this.network.exits.length;
  }

  get layers(): number {
    return this.network.blocks.length;
  }

  get layersUsed(): number {
    return Math.max(0, this.depth - 1);
  }

  get tokens(): number {
    return this.featurizer.tokens;
  }

  bind(_asked: RenderedQuestion, match: Match, guessed: boolean): S2Bound {
    const learned = this.definition.questions[match.question];
    return {
      learned,
      probabilities: new Float64Array(match.options.length),
      abstain: false,
      applies: false,
      exit: 0,
      cutTokens: 0,
      match,
      firstOption: this.#optionStarts[match.question],
      inputs: learned.inputs.map((name) => this.#inputIndices.get(name) as number),
      guessed,
    };
  }

  read(state: unknown): void {
    this.depth = 0;
    this.featurizer.read(state);
    this.machine.i32[(this.network.bag.starts >> 2) + 1] = this.featurizer.count;
  }

  /** Blocks run once a state, and only when needed. */
  logits({ learned, probabilities, match, firstOption }: S2Bound, exit: number): void {
    const { network } = this;
    const { kernels, f32 } = this.machine;
    for (; this.depth <= exit; this.depth++) network.advance(kernels, this.depth, 1);
    const logits = network.logits[exit];
    const start = firstOption & -PANEL;
    const count = wholePanels(firstOption + learned.options.length - start);
    network.exits[exit].forwardPart(kernels, logits + 4 * start, network.streams[exit], 1, start, count);
    const first = (logits >> 2) + firstOption;
    for (let option = 0; option < probabilities.length; option++) {
      probabilities[option] = f32[first + match.options[option]];
      if (!Number.isFinite(probabilities[option])) throw overflow();
    }
  }

  /** Does `work` as if the state, once answered, had lacked these weights of these table rows. */
  withoutRows<Result>(rows: ReadonlyMap<number, number>, work: () => Result): Result {
    const { bag, streams, shape } = this.network;
    const stream = floatsAt(this.machine, streams[0], shape.width);
    const whole = stream.slice();
    for (const [row, weight] of rows) {
      this.machine.kernels.addScaled(streams[0], bag.table.value + 4 * row * shape.width, shape.width, -weight);
    }
    this.depth = 1;
    try {
      return work();
    } finally {
      stream.set(whole);
      this.depth = 1;
    }
  }

  answer(bound: S2Bound): void {
    const { learned, probabilities, inputs } = bound;
    bound.applies = false;
    for (let index = 0; index < inputs.length && !bound.applies; index++)
      bound.applies = this.featurizer.knows(inputs[index]);
    bound.exit = 0;
    bound.abstain = true;
    if (!bound.applies) {
      probabilities.fill(1 / probabilities.length);
      return;
    }
    const last = this.network.blocks.length;
    const threshold = this.exitThreshold ?? learned.exit_threshold;
    let top = 0;
    for (bound.exit = threshold < 1 ? 0 : last; ; bound.exit++) {
      this.logits(bound, bound.exit);
      top = softmax(probabilities, learned.temperatures[bound.exit]);
      if (top >= threshold || bound.exit === last) break;
    }
    const unsure = top < learned.abstain_below[bound.match.options[argmax(probabilities)]];
    bound.abstain = unsure || bound.guessed || this.featurizer.unfamiliar || this.#isSparse(bound);
  }

  explain(bound: readonly S2Bound[], max: number): Attribution[][] {
    return explainAnswers(this, bound, max);
  }

  facts(): ModelFacts {
    const { sizes, questions } = this.definition;
    return {
      arch: ARCHITECTURE,
      format_version: this.file.version,
      precision: this.file.precision,
      n_params: sum(this.network.workspace.parameters.map(({ size }) => size)),
      hidden_size: sizes.width,
      temperatures: Object.fromEntries(uniqueIds(questions).map((id, index) => [id, questions[index].temperatures])),
    };
  }

  convert(precision: Precision): Uint8Array {
    return writeS2(this.definition, decodeWeights(this.file), precision);
  }

  #isSparse({ learned: { least_inputs }, inputs }: S2Bound): boolean {
    if (!least_inputs || this.featurizer.texts.size > 0) return false;
    return inputs.filter((input) => this.featurizer.knows(input)).length < least_inputs;
  }
}
