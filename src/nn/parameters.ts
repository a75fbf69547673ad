import { getOrCreate } from "../base/collections.js";
import type { Kernels, Pointer } from "../kernels/kernels.js";
import type { Layout } from "../kernels/machine.js";

/** A matrix or vector of weights. Its shape lists the outermost dimension first. */
export interface Parameter {
  readonly name: string;
  readonly shape: readonly number[];
  readonly size: number;
  readonly value: Pointer;
  /** The gradient of the loss, over the first `gradientSize` values. Inference has none. */
  readonly gradient: Pointer;
  readonly gradientSize: number;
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
  fork(layout = this.layout, batch = this.batch): Workspace {
    return new Workspace(layout, batch, this.training, this.values);
  }

  parameter(name: string, shape: readonly number[], gradientSize?: number): Parameter {
    const size = shape.reduce((count, length) => count * length, 1);
    const value = getOrCreate(this.values, name, () => this.layout.reserve(size));
    const gradient = this.training ? this.layout.reserve(gradientSize ?? size) : 0;
    const parameter = { name, shape, size, value, gradient, gradientSize: gradientSize ?? size };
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
    return this.training ? this.scratch(`gradient of ${name}`, this.batch * columns) : 0;
  }

  /** Backward passes add to the gradients, so a step starts with this. */
  zeroGradients(kernels: Kernels): void {
    for (const { gradient, gradientSize } of this.parameters) kernels.clear(gradient, gradientSize);
  }

  /** A (batch, columns) matrix, where only the backward pass needs it. */
  gradients(columns: number): Pointer {
    return this.training ? this.activations(columns) : 0;
  }
}
