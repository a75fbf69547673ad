import { softmax, sum, tally } from "../../base/statistics.js";
import type { Precision } from "../../gguf/precision.js";
import { fieldRowStarts, maxFeatures } from "../../inputs/inputs.js";
import { createMemory, floatsAt, Layout, type Machine, startMachine } from "../../kernels/machine.js";
import { PANEL, wholePanels } from "../../nn/linear.js";
import { Workspace } from "../../nn/parameters.js";
import type { Attribution } from "../../schema/answer.js";
import { maskLogits } from "../../schema/legal.js";
import type { RenderedQuestion } from "../../schema/question.js";
import { type Match, optionStarts, uniqueIds } from "../catalog.js";
import type { Model, ModelFacts, RunOptions } from "../definition.js";
import { Featurizer } from "../featurizer.js";
import { decodeTensor, overflow } from "../tensors.js";
import { Abstainer, type Substitution } from "../trials.js";
import { type Definition, networkShape, type S2Bound } from "./definition.js";
import { explainAnswers } from "./explain.js";
import { ARCHITECTURE, decodeWeights, type S2File, writeS2 } from "./file.js";
import { Network } from "./network.js";

export interface S2Parts {
  file: S2File;
  network: Network;
  machine: Machine;
  exitThreshold: number | undefined;
}

/** Runs an s2 model. A state is encoded once, whatever the questions. */
export class S2Model implements Model {
  readonly family = "s2";
  readonly definition: Definition;
  readonly featurizer: Featurizer;
  /** The exits whose stream has been computed for the present state. */
  depth = 0;
  layersUsed = 0;
  readonly #optionStarts: number[];
  readonly #fieldStarts: number[];
  readonly #abstainer: Abstainer<S2Bound>;

  readonly file: S2File;
  readonly network: Network;
  protected readonly exitThreshold: number | undefined;
  private readonly machine: Machine;

  protected constructor({ file, network, machine, exitThreshold }: S2Parts) {
    [this.file, this.network, this.machine, this.exitThreshold] = [file, network, machine, exitThreshold];
    this.definition = file.definition;
    const { inputs, questions } = this.definition;
    const features = network.bag.features >> 2;
    this.featurizer = new Featurizer(inputs, machine.i32.subarray(features, features + 2 * maxFeatures(inputs)));
    this.#optionStarts = optionStarts(questions);
    this.#fieldStarts = fieldRowStarts(inputs);
    this.#abstainer = new Abstainer(this.featurizer, (bound, substitutions) => this.#retry(bound, substitutions));
  }

  static async start(file: S2File, options: RunOptions = {}): Promise<S2Model> {
    return new S2Model(await S2Model.partsOf(file, options));
  }

  protected static async partsOf(file: S2File, { exitThreshold, wasm }: RunOptions): Promise<S2Parts> {
    const workspace = new Workspace(new Layout(), 1, false);
    const network = new Network(workspace, networkShape(file.definition, maxFeatures(file.definition.inputs)));
    const machine = await startMachine(createMemory(workspace.layout), wasm);
    for (const { name, value, size } of workspace.parameters)
      decodeTensor(file.tensors, name, floatsAt(machine, value, size));
    network.pack(machine.kernels);
    return { file, network, machine, exitThreshold };
  }

  get exits(): number {
    return this.network.exits.length;
  }

  get layers(): number {
    return this.network.blocks.length;
  }

  get tokens(): number {
    return this.featurizer.tokens;
  }

  bind(_asked: RenderedQuestion, match: Match, guessed: boolean): S2Bound {
    const learned = this.definition.questions[match.question];
    return {
      learned,
      probabilities: new Float64Array(match.options.length),
      abstain: undefined,
      applies: false,
      exit: 0,
      cutTokens: 0,
      match,
      firstOption: this.#optionStarts[match.question],
      needs: this.#abstainer.needsOf(learned),
      guessed,
    };
  }

  read(state: unknown): void {
    this.depth = 0;
    this.layersUsed = 0;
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

  #retry(bound: S2Bound, substitutions: readonly Substitution[]): Float64Array {
    const starts = this.#fieldStarts;
    const removed = new Map<number, number>();
    for (const [field, value] of substitutions) {
      this.featurizer.forEachRow(starts[field], starts[field + 1], (row, weight) => removed.set(row, weight));
      tally(removed, starts[field] + value, -1);
    }
    const scratch = { ...bound, probabilities: new Float64Array(bound.probabilities.length) };
    this.withoutRows(removed, () => this.probabilitiesAt(scratch));
    return scratch.probabilities;
  }

  /** Sets the question's calibrated probabilities at its `exit`, and returns the greatest. */
  protected probabilitiesAt(bound: S2Bound): number {
    this.logits(bound, bound.exit);
    return softmax(maskLogits(bound.probabilities, bound.legal), bound.learned.temperatures[bound.exit]);
  }

  /** Goes on to the first exit that is sure enough. */
  protected classify(bound: S2Bound): void {
    const last = this.network.blocks.length;
    const threshold = this.exitThreshold ?? bound.learned.exit_threshold;
    bound.exit = threshold < 1 ? 0 : last;
    while (this.probabilitiesAt(bound) < threshold && bound.exit < last) bound.exit++;
    this.layersUsed = Math.max(this.layersUsed, bound.exit);
  }

  protected applies({ needs: { inputs } }: S2Bound): boolean {
    for (let index = 0; index < inputs.length; index++) if (this.featurizer.knows(inputs[index])) return true;
    return false;
  }

  /** The input of a text that is unlike those of training, or −1. */
  protected strangeText(_bound: S2Bound): number {
    return this.featurizer.strangeText;
  }

  answer(bound: S2Bound): void {
    bound.applies = this.applies(bound);
    if (bound.applies) this.classify(bound);
    else {
      bound.exit = 0;
      softmax(maskLogits(bound.probabilities.fill(0), bound.legal), 1);
    }
    bound.abstain = this.#abstainer.reason(bound, bound.learned, this.strangeText(bound));
  }

  /** The present state as a vector, in which like states are near each other. */
  embedding(): Float32Array {
    this.network.advance(this.machine.kernels, 0, 1);
    this.depth = 1;
    return floatsAt(this.machine, this.network.streams[0], this.network.shape.width).slice();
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
}
