import type { Random } from "../../base/random.js";
import { range } from "../../base/statistics.js";
import type { Pointer } from "../../kernels/kernels.js";
import { floatsAt, Layout, type Machine } from "../../kernels/machine.js";
import { Network, type NetworkShape } from "../../models/s2/network.js";
import { AdamW } from "../../nn/adamw.js";
import { Muon } from "../../nn/muon.js";
import { type Parameter, Workspace } from "../../nn/parameters.js";
import { Ramps } from "../../nn/ramps.js";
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
import { Dropout } from "./dropout.js";

export interface FieldRows {
  firstRow: number;
  /** One for each knot. */
  zScores: number[];
  categories: number;
}

export interface S2Plan extends LearnerPlan {
  shape: NetworkShape;
  fields: FieldRows[];
  /** For each question, whether it is a score. */
  ordered: boolean[];
}

/** A run of weights that one thread updates. */
interface Update {
  /** Where each thread leaves its gradient. */
  gradients: Pointer[];
  size: number;
  optimizer: Pick<AdamW, "update">;
  ramps?: Ramps;
}

/** Each exit counts half as much as the next, so the shallow ones do not hold the deep ones back. */
const EXIT_WEIGHT_RATIO = 0.5;
/** Muon's learning rate and weight decay, as multiples of AdamW's. */
const MUON = { rate: 2, decay: 1.5 };
const KEEP_ALL = [new Dropout(0), new Dropout(0)];

export class S2Learner implements Learner {
  readonly parameters: readonly Parameter[];
  readonly layout = new Layout();
  readonly networks: Network[];
  readonly ramps: Ramps[];
  readonly barrier: Pointer;
  readonly #targets: Pointer[]; // (columns) for each thread
  readonly #updates: Update[][];
  readonly #exitWeights: number[];
  readonly #dropouts: [fields: Dropout, texts: Dropout];

  constructor(readonly plan: S2Plan) {
    const workspace = new Workspace(this.layout, plan.batch, true);
    this.networks = range(plan.threads).map(() => new Network(workspace.fork(), plan.shape));
    this.#targets = this.networks.map(({ columns }) => this.layout.reserve(columns));
    this.barrier = this.layout.reserve(BARRIER_WORDS);
    const { exitWeightRatio = EXIT_WEIGHT_RATIO } = plan;
    this.#exitWeights = range(plan.shape.blocks + 1).map((exit) => exitWeightRatio ** (plan.shape.blocks - exit));
    this.#dropouts = [new Dropout(plan.fieldDropout), new Dropout(plan.featureDropout)];
    this.parameters = this.networks[0].workspace.parameters;
    const updates = this.#listUpdates();
    this.ramps = updates.flatMap(({ ramps }) => ramps ?? []);
    this.#updates = partitionByCost(updates, plan.threads, ({ size }) => size);
  }

  begin(machine: Machine): void {
    for (const ramps of this.ramps) ramps.begin(machine);
  }

  #optimizerOf(parameter: Parameter): Update["optimizer"] {
    const { layout, plan } = this;
    const { name, value, size, shape } = parameter;
    if (shape.length === 1) return new AdamW(layout, value, size, 0);
    if (!plan.muon || !name.startsWith("blk.")) return new AdamW(layout, value, size, plan.weightDecay);
    // Any thread may come to update it, so it shares its scratch memory with no other.
    const muon = new Muon(layout, new Workspace(layout, 0, true), parameter, MUON.decay * plan.weightDecay);
    return { update: (kernels, gradient, rate) => muon.update(kernels, gradient, MUON.rate * rate) };
  }

  #listUpdates(): Update[] {
    const { layout, networks, plan } = this;
    const { width } = plan.shape;
    const gradientsOf = (parameter: number, offset: number): Pointer[] =>
      networks.map(({ workspace }) => workspace.parameters[parameter].gradient + offset);
    return networks[0].workspace.parameters.flatMap((parameter, index): Update[] => {
      const { value, size } = parameter;
      if (parameter !== networks[0].bag.table) {
        return [{ gradients: gradientsOf(index, 0), size, optimizer: this.#optimizerOf(parameter) }];
      }
      return plan.fields.flatMap(({ firstRow, zScores, categories }) => {
        const [knots, offset] = [zScores.length, 4 * firstRow * width];
        const run = (start: number, rows: number, ramps?: Ramps): Update => {
          const [weights, size] = ramps ? [ramps.coefficients, ramps.size] : [value + start, rows * width];
          const optimizer = new AdamW(layout, weights, size, plan.weightDecay);
          return { gradients: gradientsOf(index, start), size: rows * width, optimizer, ramps };
        };
        const updates = knots > 0 ? [run(offset, knots, new Ramps(layout, value + offset, zScores, width))] : [];
        return categories > 0 ? [...updates, run(offset + 4 * knots * width, categories)] : updates;
      });
    });
  }

  #loadFeatures(machine: Machine, network: Network, examples: PackedExamples, batch: Int32Array, random?: Random) {
    const { bag } = network;
    const { starts, words } = examples;
    const from = viewsOf(words);
    const [fields, texts] = random ? this.#dropouts : KEEP_ALL;
    if (random) for (const dropout of this.#dropouts) dropout.seed(random());
    const { denseRows, sparseRows } = bag.shape;
    const first = bag.features >> 2;
    let out = first;
    // A read of each cache line lets memory fetch them side by side. The dropout's own reads would wait for each in turn.
    let touched = 0;
    for (let state = 0; random && state < batch.length; state++)
      for (let word = starts[batch[state]], end = starts[batch[state] + 1]; word < end; word += 16)
        touched ^= words[word];
    machine.i32[first] = touched;
    for (let state = 0; state < batch.length; state++) {
      const start = starts[batch[state]] + 1;
      const end = start + 2 * words[start - 1];
      let firstText = sparseRows === 0 ? end : start;
      while (firstText < end && words[firstText] < denseRows) firstText += 2;
      out = fields.copy(from, start, firstText, machine, out);
      out = texts.copy(from, firstText, end, machine, out);
      machine.i32[(bag.starts >> 2) + state + 1] = (out - first) / 2;
    }
  }

  predictLogits(machine: Machine, examples: PackedExamples, rows: Int32Array): Float32Array[] {
    const [network] = this.networks;
    const logits = network.exits.map(() => new Float32Array(rows.length * network.columns));
    network.pack(machine.kernels);
    for (let first = 0; first < rows.length; first += this.plan.batch) {
      const batch = rows.subarray(first, first + this.plan.batch);
      this.#loadFeatures(machine, network, examples, batch);
      network.forward(machine.kernels, batch.length);
      for (const [exit, pointer] of network.logits.entries()) {
        logits[exit].set(floatsAt(machine, pointer, batch.length * network.columns), first * network.columns);
      }
    }
    return logits;
  }

  backward(machine: Machine, thread: number, examples: PackedExamples, step: Int32Array, random: Random): number {
    const batch = step.subarray(thread * this.plan.batch, (thread + 1) * this.plan.batch);
    const { kernels, f32 } = machine;
    const { optionStarts, labelSmoothing, levelSmoothing, ordered, threads } = this.plan;
    const network = this.networks[thread];
    const { columns, logits, dLogits } = network;
    this.#loadFeatures(machine, network, examples, batch, random);
    network.pack(kernels);
    network.forward(kernels, batch.length);

    const { starts, words } = examples;
    const packed = viewsOf(words);
    const target = this.#targets[thread];
    for (const gradients of dLogits) f32.fill(0, gradients >> 2, (gradients >> 2) + batch.length * columns);
    let loss = 0;
    for (let state = 0; state < batch.length; state++) {
      const start = starts[batch[state]];
      for (let word = start + 1 + 2 * words[start]; word < starts[batch[state] + 1]; ) {
        const firstOption = optionStarts[words[word]];
        const options = optionStarts[words[word] + 1] - firstOption;
        const weight = packed.f32[word + 1] / (threads * batch.length);
        const spill = ordered[words[word]] ? levelSmoothing : 0;
        unpackTarget(f32, target >> 2, packed, word, options, labelSmoothing, spill);
        const index = 4 * (state * columns + firstOption);
        for (let exit = 0; exit < logits.length; exit++) {
          maskIllegal(f32, (logits[exit] + index) >> 2, packed, word);
          const share = weight * this.#exitWeights[exit];
          loss += kernels.softmaxLoss(dLogits[exit] + index, logits[exit] + index, target, options, share);
        }
        word += 3 + 2 * words[word + 2];
      }
    }
    network.backward(machine, batch.length);
    return loss;
  }

  update({ kernels }: Machine, thread: number, learningRates: LearningRates, step: number): void {
    const { shape, threads, batch } = this.plan;
    for (const { gradients, size, optimizer, ramps } of this.#updates[thread]) {
      for (let other = 1; other < threads; other++) kernels.addScaled(gradients[0], gradients[other], size, 1);
      ramps?.backward(kernels, gradients[0]);
      optimizer.update(kernels, ramps?.gradient ?? gradients[0], learningRates.dense, step);
      ramps?.forward(kernels);
    }
    if (shape.sparseRows === 0) return;
    const [first, end] = [thread, thread + 1].map(
      (part) => shape.denseRows + Math.floor((shape.sparseRows * part) / threads),
    );
    for (const { bag, dStream } of this.networks) bag.descend(kernels, dStream, batch, first, end, learningRates.other);
  }
}
