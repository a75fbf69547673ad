import type { Kernels, Pointer } from "../kernels/kernels.js";
import type { Parameter, Workspace } from "./parameters.js";

export interface BagShape {
  width: number;
  /** The first rows of the table. Most batches touch them, so they get a gradient like any parameter. */
  denseRows: number;
  /** The rows after those. A batch touches few, so they are updated straight from its features. */
  sparseRows: number;
  /** The most features in one batch. */
  capacity: number;
}

/** y (M, D) = for each state, the weighted sum of the table rows that its features name. */
export class EmbeddingBag {
  readonly table: Parameter;
  /** Pairs of a row (i32) and a weight (f32), for the caller to fill. */
  readonly features: Pointer;
  /** (M + 1): state i has the features from starts[i] up to starts[i + 1]. */
  readonly starts: Pointer;

  constructor(
    workspace: Workspace,
    name: string,
    readonly shape: BagShape,
  ) {
    const { width, denseRows, sparseRows, capacity } = shape;
    this.table = workspace.parameter(`${name}.weight`, [denseRows + sparseRows, width], denseRows * width);
    this.features = workspace.layout.reserve(2 * capacity);
    this.starts = workspace.layout.reserve(workspace.batch + 1);
  }

  forward(kernels: Kernels, y: Pointer, states: number): void {
    kernels.bagSum(y, this.table.value, this.features, this.starts, states, this.shape.width);
  }

  /** Adds to the gradient of the dense rows. */
  backward(kernels: Kernels, dy: Pointer, states: number): void {
    const { width, denseRows } = this.shape;
    if (denseRows > 0)
      kernels.bagScatter(this.table.gradient, dy, this.features, this.starts, states, width, 0, denseRows, 1);
  }

  /** One step of plain gradient descent on the table's rows from `first` up to `end`. */
  descend(kernels: Kernels, dy: Pointer, states: number, first: number, end: number, rate: number): void {
    kernels.bagScatter(this.table.value, dy, this.features, this.starts, states, this.shape.width, first, end, -rate);
  }
}
