import { getOrCreate } from "../base/collections.js";
import type { Pointer } from "../kernels/kernels.js";
import type { Layout } from "../kernels/machine.js";

/** A matrix or vector of weights. Its shape lists the outermost dimension first. */
export interface Parameter {
  readonly name: string;
  readonly shape: readonly number[];
  readonly size: number;
  readonly value: Pointer;
  /** The slope of the loss, over the first `slopeSize` values. Inference has none. */
  readonly slope: Pointer;
  readonly slopeSize: number;
}

/** Where one copy of a network gets its memory. Copies for several threads share their weights and nothing else. */
export class Workspace {
  readonly parameters: Parameter[] = [];

  constructor(
    readonly layout: Layout,
    /** The most states in one pass. */
    readonly batch: number,
    readonly training: boolean,
    private readonly values = new Map<string, Pointer>(),
  ) {}

  /** Another workspace over the same weights. */
  fork(): Workspace {
    return new Workspace(this.layout, this.batch, this.training, this.values);
  }

  parameter(name: string, shape: readonly number[], slopeSize?: number): Parameter {
    const size = shape.reduce((count, length) => count * length, 1);
    const value = getOrCreate(this.values, name, () => this.layout.reserve(size));
    const slope = this.training ? this.layout.reserve(slopeSize ?? size) : 0;
    const parameter = { name, shape, size, value, slope, slopeSize: slopeSize ?? size };
    this.parameters.push(parameter);
    return parameter;
  }

  /** A (batch, columns) matrix. */
  activations(columns: number): Pointer {
    return this.layout.reserve(this.batch * columns);
  }

  /** The same, where only the backward pass needs it. */
  slopes(columns: number): Pointer {
    return this.training ? this.activations(columns) : 0;
  }
}
