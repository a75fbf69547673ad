import type { Task } from "../../base/pool.js";
import { createRandom } from "../../base/random.js";
import { type KernelBuild, startMachine } from "../../kernels/machine.js";
import { FAMILIES } from "../families.js";
import { Barrier } from "./barrier.js";
import type { PackedExamples } from "./examples.js";
import type { LearnerPlan, Rates } from "./learner.js";

export interface StepsJob {
  plan: LearnerPlan;
  memory: WebAssembly.Memory;
  build: KernelBuild;
  lane: number;
  examples: PackedExamples;
  /** The examples of one step after another. */
  order: Int32Array;
  /** One for each step. */
  rates: Rates[];
  stepsBefore: number;
  seed: number;
}

/** One lane's part in a run of steps. All lanes must run it at once. It returns its part of the mean loss. */
export const stepsTask: Task<StepsJob, number> = {
  name: "steps",
  async run({ plan, memory, build, lane, examples, order, rates, stepsBefore, seed }) {
    const learner = FAMILIES[plan.family].createLearner(plan);
    const barrier = new Barrier(new Int32Array(memory.buffer, learner.barrier, Barrier.WORDS), plan.lanes);
    try {
      const machine = await startMachine(memory, build);
      const random = createRandom(seed, stepsBefore, lane);
      const size = plan.lanes * plan.batch;
      let loss = 0;
      for (let step = 0; step < rates.length; step++) {
        loss += learner.findSlopes(machine, lane, examples, order.subarray(step * size, (step + 1) * size), random);
        if (!barrier.meet()) break;
        learner.update(machine, lane, rates[step], stepsBefore + step + 1);
        if (!barrier.meet()) break;
      }
      return loss / rates.length;
    } catch (error) {
      if (plan.lanes > 1) barrier.breakUp();
      throw error;
    }
  },
};
