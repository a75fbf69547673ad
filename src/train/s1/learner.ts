import { InputError } from "../../base/errors.js";
import { option } from "../../base/option-names.js";
import type { Random } from "../../base/random.js";
import { range, sum } from "../../base/statistics.js";
import type { Pointer } from "../../kernels/kernels.js";
import { floatsAt, type Layout, MAX_MEMORY_BYTES, type Machine } from "../../kernels/machine.js";
import type { PromptRules } from "../../models/s1/definition.js";
import { S1Network, workspaceFor } from "../../models/s1/network.js";
import type { Frame } from "../../models/s1/prompt.js";
import type { S1Shape } from "../../models/s1/shape.js";
import { AdamW } from "../../nn/adamw.js";
import { wholePanels } from "../../nn/linear.js";
import { Muon } from "../../nn/muon.js";
import type { Parameter } from "../../nn/parameters.js";
import { MAX_PROMPT_OPTIONS } from "../../schema/question.js";
import { BARRIER_WORDS } from "../fit/barrier.js";
import { type PackedExamples, viewsOf } from "../fit/examples.js";
import {
  type Learner,
  type LearnerPlan,
  type LearningRates,
  maskIllegal,
  partitionByCost,
  unpackTarget,
} from "../fit/learner.js";
import { canonicalFrame, drawFrame, MAX_TRAINED_TOKENS, type TokenWordings } from "./wordings.js";

export interface S1Plan extends LearnerPlan {
  shape: S1Shape;
  rules: PromptRules;
  wordings: TokenWordings[];
  fillers: number[];
}

const isBlockMatrix = ({ shape, name }: Parameter): boolean => shape.length === 2 && /^(blk\.|cls\.weight)/.test(name);

/** Muon's cost grows with a matrix's shorter side. */
const costOf = (parameter: Parameter): number =>
  parameter.size * (isBlockMatrix(parameter) ? Math.min(...parameter.shape) : 1);

const tokensOf = ({ starts, words }: PackedExamples, example: number): Int32Array =>
  words.subarray(starts[example] + 1, starts[example] + 1 + words[starts[example]]);

/** Where each of an example's labels starts. */
function labelsOf({ starts, words }: PackedExamples, example: number): number[] {
  const labels: number[] = [];
  const start = starts[example];
  for (let word = start + 1 + words[start]; word < starts[example + 1]; word += 3 + 2 * words[word + 2])
    labels.push(word);
  return labels;
}

/** Each label is a prompt of its own, so a visit to an example learns one of them. */
export class S1Learner implements Learner {
  readonly layout: Layout;
  readonly barrier: Pointer;
  readonly networks: S1Network[];
  readonly parameters: readonly Parameter[];
  readonly optimizerState: Pick<Parameter, "value" | "size">[] = [];
  readonly #targets: Pointer[]; // (options) for each thread
  readonly #updates: { index: number; optimizer: AdamW | Muon }[][];
  readonly #canonical = new Float32Array(MAX_PROMPT_OPTIONS);

  constructor(readonly plan: S1Plan) {
    const workspace = workspaceFor(plan.shape.context, true);
    const { layout } = workspace;
    this.layout = layout;
    this.networks = range(plan.threads).map(() => new S1Network(workspace.fork(), plan.shape));
    this.parameters = this.networks[0].workspace.parameters;
    this.#targets = this.networks.map(() => layout.reserve(MAX_PROMPT_OPTIONS));
    this.barrier = layout.reserve(BARRIER_WORDS);
    this.#updates = partitionByCost(this.parameters, plan.threads, costOf).map((parameters, thread) =>
      parameters.map((parameter) => {
        const { value, size } = parameter;
        const optimizer = isBlockMatrix(parameter)
          ? new Muon(layout, this.networks[thread].workspace, parameter, plan.weightDecay)
          : new AdamW(layout, value, size, 0);
        this.optimizerState.push(...optimizer.state.map((pointer) => ({ value: pointer, size })));
        return { index: this.parameters.indexOf(parameter), optimizer };
      }),
    );
  }

  /** False if the question leaves no room for a state. */
  #forward(machine: Machine, network: S1Network, frame: Frame, state: ArrayLike<number>): boolean {
    const room = this.plan.shape.context - frame.before.length - 1;
    if (room >= 0) network.forward(machine, frame, state, Math.min(room, state.length));
    return room >= 0;
  }

  predictLogits(machine: Machine, examples: PackedExamples, rows: Int32Array): Float32Array[] {
    const { words } = examples;
    const { rules, wordings, optionStarts } = this.plan;
    const [network] = this.networks;
    const columns = wholePanels(optionStarts[wordings.length]);
    const logits = new Float32Array(rows.length * columns);
    const frames = wordings.map((wording) => canonicalFrame(rules, wording));
    network.pack(machine.kernels);
    rows.forEach((example, row) => {
      const state = tokensOf(examples, example);
      for (const label of labelsOf(examples, example)) {
        const frame = frames[words[label]];
        this.#forward(machine, network, frame, state);
        const found = floatsAt(machine, network.logits, frame.markers.length);
        logits.set(found, row * columns + optionStarts[words[label]]);
      }
    });
    return [logits];
  }

  #drawLabel(examples: PackedExamples, example: number, random: Random): number {
    const labels = labelsOf(examples, example);
    const turns = labels.map((label) => this.plan.turns?.[examples.words[label]] ?? 1);
    let left = random() * sum(turns);
    return labels.find((_, index) => {
      left -= turns[index];
      return left < 0;
    }) as number;
  }

  backward(machine: Machine, thread: number, examples: PackedExamples, step: Int32Array, random: Random): number {
    const { kernels, f32 } = machine;
    const { starts, words } = examples;
    const packed = viewsOf(words);
    const { rules, wordings, fillers, threads, featureDropout, labelSmoothing, levelSmoothing } = this.plan;
    const network = this.networks[thread];
    const target = this.#targets[thread];
    network.pack(kernels);
    network.workspace.zeroGradients(kernels);
    let loss = 0;
    // Prompts differ much in length, and threads with equal work wait least for one another.
    for (const example of partitionByCost([...step], threads, (one) => starts[one + 1] - starts[one])[thread]) {
      const label = this.#drawLabel(examples, example, random);
      const { frame, order } = drawFrame(rules, wordings[words[label]], fillers, random);
      const state = tokensOf(examples, example);
      const kept = featureDropout > 0 ? state.filter(() => random() >= featureDropout) : state;
      if (!this.#forward(machine, network, frame, kept)) continue;
      const spill = frame.type === "score" ? levelSmoothing : 0;
      unpackTarget(this.#canonical, 0, packed, label, order.length, labelSmoothing, spill);
      for (const [index, option] of order.entries()) f32[(target >> 2) + index] = this.#canonical[option];
      maskIllegal(f32, network.logits >> 2, packed, label, order);
      const weight = packed.f32[label + 1] / step.length;
      loss += kernels.softmaxLoss(network.dLogits, network.logits, target, order.length, weight);
      network.backward(machine);
    }
    return loss;
  }

  update({ kernels }: Machine, thread: number, learningRates: LearningRates, step: number): void {
    for (const { index, optimizer } of this.#updates[thread]) {
      const [{ gradient, size }, ...others] = this.networks.map(({ workspace }) => workspace.parameters[index]);
      for (const other of others) kernels.addScaled(gradient, other.gradient, size, 1);
      optimizer.update(kernels, gradient, optimizer instanceof Muon ? learningRates.other : learningRates.dense, step);
    }
  }
}

/** Each thread has its own gradients and activations, so fewer threads may fit where more do not. */
export function checkTrainable(shape: S1Shape, threads: number): void {
  const trained = { ...shape, context: Math.min(shape.context, MAX_TRAINED_TOKENS) };
  const bytesOn = (count: number): number =>
    new S1Learner({ shape: trained, threads: count, weightDecay: 0 } as S1Plan).layout.bytes;
  if (bytesOn(threads) <= MAX_MEMORY_BYTES) return;
  const maxThreads = range(threads).findLast((count) => count > 0 && bytesOn(count) <= MAX_MEMORY_BYTES);
  throw new InputError(
    `training this model needs ${Math.ceil(bytesOn(maxThreads ? threads : 1) / 2 ** 20)} MiB of WASM memory, and the limit is 2048. ${maxThreads ? `Set ${option("threads", String(maxThreads))}.` : "Go on from a smaller one."}`,
  );
}
