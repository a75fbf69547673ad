import { getOrCreate } from "../base/collections.js";
import type { Kernels, Pointer } from "../kernels/kernels.js";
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
  readonly #shared = new Map<string, Pointer>();

  constructor(
    readonly layout: Layout,
    /** The most rows in one pass: states, or tokens. */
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

  /** Room that every layer which asks for this name and size uses in its turn. */
  scratch(name: string, count: number): Pointer {
    return getOrCreate(this.#shared, `${name} ${count}`, () => this.layout.reserve(count));
  }

  /** A (batch, columns) matrix that the backward pass reads. Without one, all layers share it. */
  kept(name: string, columns: number): Pointer {
    return this.training ? this.activations(columns) : this.scratch(name, this.batch * columns);
  }

  /** A (batch, columns) matrix that only the backward pass needs, and only while it is in one layer. */
  passing(name: string, columns: number): Pointer {
    return this.training ? this.scratch(`slope of ${name}`, this.batch * columns) : 0;
  }

  /** Backward passes add to the slopes, so a step starts with this. */
  clearSlopes(kernels: Kernels): void {
    for (const { slope, slopeSize } of this.parameters) kernels.clear(slope, slopeSize);
  }

  /** A (batch, columns) matrix, where only the backward pass needs it. */
  slopes(columns: number): Pointer {
    return this.training ? this.activations(columns) : 0;
  }
}
