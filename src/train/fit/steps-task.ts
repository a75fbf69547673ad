import type { Task } from "../../base/pool.js";
import { createRandom } from "../../base/random.js";
import { type KernelBuild, startMachine } from "../../kernels/machine.js";
import { loadFamily } from "../families.js";
import { BARRIER_WORDS, barrierOver } from "./barrier.js";
import type { PackedExamples } from "./examples.js";
import type { LearnerPlan, LearningRates } from "./learner.js";

export interface StepsJob {
  plan: LearnerPlan;
  memory: WebAssembly.Memory;
  build: KernelBuild;
  thread: number;
  examples: PackedExamples;
  /** The examples of one step after another. */
  order: Int32Array;
  /** One for each step. */
  learningRates: LearningRates[];
  stepsBefore: number;
  seed: number;
}

/** One thread's part in a run of steps. All threads must run it at once. It returns its part of the mean loss. */
export const stepsTask: Task<StepsJob, number> = {
  name: "steps",
  async run({ plan, memory, build, thread, examples, order, learningRates, stepsBefore, seed }) {
    const learner = (await loadFamily(plan.family)).createLearner(plan);
    const barrier = barrierOver(new Int32Array(memory.buffer, learner.barrier, BARRIER_WORDS), plan.threads);
    try {
      const machine = await startMachine(memory, build);
      const random = createRandom(seed, stepsBefore, thread);
      const size = plan.threads * plan.batch;
      let loss = 0;
      for (let step = 0; step < learningRates.length; step++) {
        loss += learner.backward(machine, thread, examples, order.subarray(step * size, (step + 1) * size), random);
        if (!barrier.meet()) break;
        learner.update(machine, thread, learningRates[step], stepsBefore + step + 1);
        if (!barrier.meet()) break;
      }
      return loss / learningRates.length;
    } catch (error) {
      if (plan.threads > 1) barrier.breakUp();
      throw error;
    }
  },
};
