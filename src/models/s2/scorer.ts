import { sum, tally } from "../../base/statistics.js";
import type { Precision } from "../../gguf/precision.js";
import type { Attachment } from "../../gguf/write.js";
import { fieldRowStarts, maxFeatures } from "../../inputs/inputs.js";
import { MAX_SUMMED_FEATURES, type WordRows } from "../../inputs/text-bag.js";
import { maxWords } from "../../inputs/word-records.js";
import type { Pointer } from "../../kernels/kernels.js";
import { createMemory, floatsAt, Layout, type Machine, startMachine } from "../../kernels/machine.js";
import { PANEL, wholePanels } from "../../nn/linear.js";
import { Workspace } from "../../nn/parameters.js";
import type { Attribution } from "../../schema/answer.js";
import { optionStarts, uniqueIds } from "../catalog.js";
import type { ModelFacts } from "../definition.js";
import { Featurizer } from "../featurizer.js";
import type { Head, NetworkScorer, RunOptions } from "../scorer.js";
import type { BoundQuestion, Scores, Substitution } from "../scores.js";
import { decodeTensor, overflow } from "../tensors.js";
import { networkShape, s2Head } from "./definition.js";
import { explainAnswers } from "./explain.js";
import { ARCHITECTURE, decodeWeights, type S2File, writeS2 } from "./file.js";
import { Network } from "./network.js";

/** Runs an s2 network, which has a head before and after each block. A state is encoded once, whatever the questions. */
export class S2Scorer implements NetworkScorer {
  readonly heads: Record<string, Head> = {};
  readonly featurizer: Featurizer;
  /** The exits whose stream has been computed for the present state. */
  #depth = 0;
  #state: unknown;
  readonly #optionStarts: number[];
  readonly #fieldStarts: number[];

  private constructor(
    readonly file: S2File,
    private readonly network: Network,
    private readonly machine: Machine,
    spare: Pointer,
  ) {
    const { inputs, questions } = file.definition;
    const { table, features, shape } = network.bag;
    const rowAt = (row: number): Pointer => table.value + 4 * row * shape.width;
    const wordRows: WordRows = {
      first: Math.ceil((spare - table.value) / (4 * shape.width)),
      add: (target, row, weight) => machine.kernels.addScaled(rowAt(target), rowAt(row), shape.width, weight),
    };
    const output = machine.i32.subarray(features >> 2, (features >> 2) + 2 * shape.capacity);
    this.featurizer = new Featurizer(inputs, output, wordRows);
    if (questions.some(({ item }) => item)) this.featurizer.keptTexts = new Map();
    this.#optionStarts = optionStarts(questions);
    this.#fieldStarts = fieldRowStarts(inputs);
    for (const layers of network.exits.keys())
      this.heads[s2Head(layers)] = {
        layers,
        addLogits: (into, bound, weight) => this.#add(into, bound, layers, weight),
      };
  }

  static async start(file: S2File, { wasm }: RunOptions = {}): Promise<S2Scorer> {
    const workspace = new Workspace(new Layout(), 1, false);
    const { inputs, sizes } = file.definition;
    const capacity = maxFeatures(inputs) + inputs.texts.length * MAX_SUMMED_FEATURES;
    const network = new Network(workspace, networkShape(file.definition, capacity));
    // For the sums of words, at a whole number of rows from the table. Only the part that they fill takes up memory.
    const spare = workspace.layout.reserve((maxWords(inputs.vocabulary) + 1) * sizes.width);
    const machine = await startMachine(createMemory(workspace.layout), wasm);
    for (const { name, value, size } of workspace.parameters)
      decodeTensor(file.tensors, name, floatsAt(machine, value, size));
    network.pack(machine.kernels);
    return new S2Scorer(file, network, machine, spare);
  }

  get tokens(): number {
    return this.featurizer.tokens;
  }

  read(state: unknown): void {
    this.#depth = 0;
    this.#state = state;
    this.featurizer.read(state);
    this.machine.i32[(this.network.bag.starts >> 2) + 1] = this.featurizer.count;
  }

  /** Blocks run once a state, and only when needed. */
  #advanceTo(exit: number): void {
    for (; this.#depth <= exit; this.#depth++) this.network.advance(this.machine.kernels, this.#depth, 1);
  }

  #add(into: Float64Array, { match }: BoundQuestion, exit: number, weight: number): void {
    const { network } = this;
    const { kernels, f32 } = this.machine;
    this.#advanceTo(exit);
    const logits = network.logits[exit];
    const firstOption = this.#optionStarts[match.question];
    const start = firstOption & -PANEL;
    const count = wholePanels(this.#optionStarts[match.question + 1] - start);
    network.exits[exit].forwardPart(kernels, logits + 4 * start, network.streams[exit], 1, start, count);
    const first = (logits >> 2) + firstOption;
    const { options } = match;
    let total = 0;
    for (let option = 0; option < into.length; option++) {
      const logit = into[option] + weight * f32[first + options[option]];
      into[option] = logit;
      total += logit;
    }
    if (!Number.isFinite(total)) throw overflow();
  }

  measure({ signals }: BoundQuestion): void {
    signals.topicality = this.featurizer.topicality;
  }

  /** Does `work` as if the state had lacked these weights of these table rows. */
  withoutRows<Result>(rows: ReadonlyMap<number, number>, work: () => Result): Result {
    const { bag, streams, shape } = this.network;
    this.#advanceTo(0);
    const stream = floatsAt(this.machine, streams[0], shape.width);
    const whole = stream.slice();
    for (const [row, weight] of rows) {
      this.machine.kernels.addScaled(streams[0], bag.table.value + 4 * row * shape.width, shape.width, -weight);
    }
    this.#depth = 1;
    try {
      return work();
    } finally {
      stream.set(whole);
      this.#depth = 1;
    }
  }

  substitute(substitutions: readonly Substitution[], work: () => void): void {
    const starts = this.#fieldStarts;
    const removed = new Map<number, number>();
    for (const [field, value] of substitutions) {
      this.featurizer.forEachRow(starts[field], starts[field + 1], (row, weight) => removed.set(row, weight));
      tally(removed, starts[field] + value, -1);
    }
    this.withoutRows(removed, work);
  }

  embedding(): Float32Array {
    this.#advanceTo(0);
    return floatsAt(this.machine, this.network.streams[0], this.network.shape.width).slice();
  }

  explain(scores: Scores, bound: readonly BoundQuestion[]): Attribution[][] {
    // An explanation shares out each feature, so the state is read again with none of them summed.
    this.featurizer.sumsWords = false;
    this.featurizer.keptTexts?.clear();
    this.read(this.#state);
    this.featurizer.keptTexts?.clear();
    this.featurizer.sumsWords = true;
    return explainAnswers(this, scores, bound);
  }

  facts(): ModelFacts {
    const { sizes, questions } = this.file.definition;
    const temperatures = questions.map(({ exits }) => exits.map(({ temperature }) => temperature));
    return {
      arch: ARCHITECTURE,
      format_version: this.file.version,
      precision: this.file.precision,
      n_params: sum(this.network.workspace.parameters.map(({ size }) => size)),
      hidden_size: sizes.width,
      temperatures: Object.fromEntries(uniqueIds(questions).map((id, index) => [id, temperatures[index]])),
    };
  }

  write(precision: Precision, attachments: readonly Attachment[]): Uint8Array {
    return writeS2(this.file.definition, decodeWeights(this.file), precision, attachments);
  }
}
