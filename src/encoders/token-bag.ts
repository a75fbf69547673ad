// What an encoder knows of a text with no forward pass: the sum of its tokens' rows.
import { fromHalf } from "../gguf/precision.js";
import type { StoredTensor } from "../gguf/read.js";
import { readRows } from "./tensors.js";

/**
 * The sum is scaled by the length that it would have if the rows were orthogonal. That takes only a number for each token, so
 * a table that was projected to a few columns, given the `squares` of the original's rows, gives the projection of its vector.
 */
export class TokenBag {
  readonly #vector: Float32Array;
  readonly #row: Float32Array;
  readonly #bytes: Int8Array;
  readonly #squares: Float32Array;

  constructor(
    private readonly table: StoredTensor,
    squares?: Float32Array,
  ) {
    const [tokens, width] = table.shape;
    [this.#vector, this.#row] = [new Float32Array(width), new Float32Array(width)];
    this.#bytes = new Int8Array(table.data.buffer, table.data.byteOffset, table.data.byteLength);
    this.#squares = squares ?? new Float32Array(tokens);
  }

  squareOf(id: number): number {
    this.#squares[id] ||= readRows(this.table, id, this.#row).reduce((total, value) => total + value * value, 1e-12);
    return this.#squares[id];
  }

  #add(id: number): void {
    const [vector, bytes, { precision, data }] = [this.#vector, this.#bytes, this.table];
    if (precision !== "q8_0") {
      const row = readRows(this.table, id, this.#row);
      for (let channel = 0; channel < row.length; channel++) vector[channel] += row[channel];
      return;
    }
    for (let channel = 0, at = (id * vector.length * 34) / 32; channel < vector.length; ) {
      const scale = fromHalf(data.getUint16(at, true));
      at += 2;
      for (const end = channel + 32; channel < end; ) vector[channel++] += scale * bytes[at++];
    }
  }

  /** The first and the last id are the same for every text. The next call writes over the vector. */
  vectorOf(ids: readonly number[]): Float32Array {
    const vector = this.#vector.fill(0);
    let squares = 1e-12;
    for (let position = 1; position < ids.length - 1; position++) {
      squares += this.squareOf(ids[position]);
      this.#add(ids[position]);
    }
    const scale = 1 / Math.sqrt(squares);
    for (let channel = 0; channel < vector.length; channel++) vector[channel] *= scale;
    return vector;
  }
}
