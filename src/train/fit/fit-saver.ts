// Moves a fit's weights and optimiser state to and from a checkpoint.
import { sum } from "../../base/statistics.js";
import { floatsAt, type Machine } from "../../kernels/machine.js";
import type { Parameter } from "../../nn/parameters.js";
import type { Checkpoint } from "./checkpoint.js";
import type { Learner } from "./learner.js";

/** Where a fit keeps its progress. Each fit of a run has its own key. */
export interface FitCheckpoint {
  checkpoint: Checkpoint;
  key: string;
}

type Region = Pick<Parameter, "value" | "size">;

const totalSize = (regions: readonly Region[]): number => sum(regions.map(({ size }) => size));

/** For a fit with no checkpoint, it does nothing. */
export class FitSaver {
  #current: FitCheckpoint | undefined;
  #previousKey: string | undefined;

  constructor(
    private readonly machine: Machine,
    private readonly learner: Learner,
  ) {}

  /** Begins a fit with whatever was saved of it, and returns the steps that had been done. */
  resume(fit: FitCheckpoint | undefined): number {
    this.#previousKey = this.#current?.key;
    this.#current = fit;
    if (!fit) return 0;
    for (const [name, regions] of this.#regions(fit.key)) {
      const saved = fit.checkpoint.array(name, totalSize(regions));
      if (saved) this.#scatter(saved, regions);
    }
    return fit.checkpoint.number(`${fit.key} steps`);
  }

  /** Saves the state if that is due. A fit's last state is always kept, for the next save. */
  async record(stepsDone: number, isLast: boolean): Promise<void> {
    if (!this.#current) return;
    const { checkpoint, key } = this.#current;
    const { isDue } = checkpoint;
    if (!isDue && !isLast) return;
    for (const [name, regions] of this.#regions(key)) checkpoint.set(name, this.#gather(regions));
    checkpoint.set(`${key} steps`, stepsDone);
    // Of an earlier fit, only the weights are wanted again.
    if (this.#previousKey !== undefined) checkpoint.set(`${this.#previousKey} optimizer`, undefined);
    if (isDue) await checkpoint.save();
  }

  #regions(key: string): [name: string, regions: readonly Region[]][] {
    return [
      [`${key} weights`, this.learner.parameters],
      [`${key} optimizer`, this.learner.optimizerState ?? []],
    ];
  }

  #gather(regions: readonly Region[]): Float32Array {
    const values = new Float32Array(totalSize(regions));
    let offset = 0;
    for (const { value, size } of regions) {
      values.set(floatsAt(this.machine, value, size), offset);
      offset += size;
    }
    return values;
  }

  #scatter(values: Float32Array, regions: readonly Region[]): void {
    let offset = 0;
    for (const { value, size } of regions) {
      floatsAt(this.machine, value, size).set(values.subarray(offset, offset + size));
      offset += size;
    }
  }
}
