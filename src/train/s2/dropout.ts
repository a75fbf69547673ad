import type { Words } from "../fit/examples.js";

const GAP_BITS = 12;

/**
 * Leaves out features at random, and boosts the others to make up for them. It draws the gap to the next feature that
 * stays, so it spends no time on the rest, and takes no branch at random.
 */
export class Dropout {
  /** In words, at evenly spaced quantiles of the geometric distribution. */
  readonly #gaps = new Int32Array(2 ** GAP_BITS);
  readonly #boost: number;
  /** A congruential generator of its own is several times quicker than the run's. */
  #draw = 0;

  constructor(rate: number) {
    this.#boost = 1 / (1 - rate);
    for (let index = 0; rate > 0 && index < this.#gaps.length; index++)
      this.#gaps[index] = 2 * Math.floor(Math.log((index + 0.5) / this.#gaps.length) / Math.log(rate));
  }

  /** From a number in [0, 1). */
  seed(share: number): void {
    this.#draw = (share * 2 ** 32) | 0;
  }

  /** Copies the (row, weight) pairs that stay, from word `first` up to `end`, to `out` on. Returns the end of the copy. */
  copy(from: Words, first: number, end: number, to: Words, out: number): number {
    const { i32: rows, f32: weights } = from;
    const { i32, f32 } = to;
    const gaps = this.#gaps;
    const boost = this.#boost;
    let draw = this.#draw;
    for (let word = first; ; word += 2, out += 2) {
      draw = (Math.imul(draw, 747796405) + 1442695041) | 0;
      word += gaps[draw >>> (32 - GAP_BITS)];
      if (word >= end) break;
      i32[out] = rows[word];
      f32[out + 1] = weights[word + 1] * boost;
    }
    this.#draw = draw;
    return out;
  }
}
