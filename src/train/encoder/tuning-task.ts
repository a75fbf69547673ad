// One thread's part in a step of fine-tuning. K = all questions' options, D = the encoder's outputs.
import type { Task } from "../../base/pool.js";
import { runToEnd } from "../../base/pool.js";
import { argmax, range, sum } from "../../base/statistics.js";
import { Bert } from "../../encoders/bert.js";
import type { EncoderConfig } from "../../encoders/definition.js";
import { type KernelBuild, Layout, type Machine, startMachine } from "../../kernels/machine.js";
import { AdamW } from "../../nn/adamw.js";
import { Linear } from "../../nn/linear.js";
import { Workspace } from "../../nn/parameters.js";
import { crossEntropy } from "./logistic.js";

/** All that the layout of the memory depends on, so that each thread can work it out. */
export interface TuningPlan {
  config: EncoderConfig;
  unpooled: number;
  /** Each question's first option, and last their number. K is that, padded. */
  starts: number[];
  options: number;
  /** The most tokens in one pass. */
  tokens: number;
  threads: number;
}

/** Texts that go through the encoder together: their embeddings, and each one's targets (K), times its weight. */
export interface TuningPass {
  lengths: number[];
  embeddings: Float32Array;
  targets: Float32Array[];
}

/** A step's phases, in order. One is over on every thread before the next begins. */
export type Phase =
  | { name: "gradients"; passes: TuningPass[] }
  | { name: "sum" }
  | { name: "update"; scale: number; rate: number; step: number };

export interface TuningJob {
  plan: TuningPlan;
  memory: WebAssembly.Memory;
  build: KernelBuild;
  thread: number;
  phase: Phase;
}

const WEIGHT_DECAY = 0.01;

/** The threads share the weights. Each has its own gradients, and updates its own part of the parameters. */
export function layOut({ config, unpooled, options, tokens, threads }: TuningPlan) {
  // Attention reads keys four at a time.
  const first = new Workspace(new Layout(), tokens + 4, true);
  const replicas = range(threads).map((thread) => {
    const workspace = thread === 0 ? first : first.fork();
    const bert = new Bert(workspace, config, unpooled);
    const head = new Linear(workspace, "head", bert.outputs, options);
    return { workspace, bert, head, logits: workspace.activations(options), target: workspace.layout.reserve(options) };
  });
  const room = new Array<number>(threads).fill(0);
  const updates = first.parameters.map(({ value, size, shape }, index) => {
    const thread = argmax(room);
    room[thread] -= size;
    const optimizer = new AdamW(first.layout, value, size, shape.length > 1 ? WEIGHT_DECAY : 0);
    return {
      thread,
      size,
      optimizer,
      gradients: replicas.map(({ workspace }) => workspace.parameters[index].gradient),
    };
  });
  return { layout: first.layout, replicas, updates };
}

type Replica = ReturnType<typeof layOut>["replicas"][number];

/** Sets the replica's gradients, and returns the cross-entropy. */
function findGradients(machine: Machine, replica: Replica, starts: readonly number[], passes: TuningPass[]): number {
  const [{ kernels }, { workspace, bert, head, logits, target }] = [machine, replica];
  workspace.zeroGradients(kernels);
  for (const layer of [bert, head]) layer.pack(kernels);
  let loss = 0;
  for (const { lengths, embeddings, targets } of passes) {
    machine.f32.set(embeddings, bert.input >> 2);
    runToEnd(bert.forward(machine, lengths));
    head.forward(kernels, logits, bert.output, lengths.length);
    for (const [text, own] of targets.entries()) {
      machine.f32.set(own, target >> 2);
      loss += crossEntropy(kernels, logits + 4 * text * head.outputs, target, starts);
    }
    head.backward(kernels, bert.dOutput, logits, bert.output, lengths.length);
    bert.backward(machine);
  }
  return loss;
}

/** It returns the loss, then the squared length of its part of the gradient, and then 0. */
export const tuningTask: Task<TuningJob, number> = {
  name: "tuning",
  async run({ plan, memory, build, thread, phase }) {
    const [machine, { replicas, updates }] = [await startMachine(memory, build), layOut(plan)];
    if (phase.name === "gradients") return findGradients(machine, replicas[thread], plan.starts, phase.passes);
    const { kernels } = machine;
    const results = updates.map(({ thread: owner, size, optimizer, gradients: [total, ...others] }) => {
      if (owner !== thread) return 0;
      if (phase.name === "sum") {
        for (const other of others) kernels.addScaled(total, other, size, 1);
        return kernels.dot(total, total, size);
      }
      kernels.setScaled(total, total, size, phase.scale);
      optimizer.update(kernels, total, phase.rate, phase.step);
      return 0;
    });
    return sum(results);
  },
};
