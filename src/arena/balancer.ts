import { clamp } from "../base/statistics.js";

const WARM_UP = 50;
/** A label rarer than this is always kept, and does not set the level for the others. */
const RARE = 0.002;
const STRENGTH = 0.7;
const MIN_KEPT = 0.02;

/** Thins out one question's common labels, so that a label of share f is kept in proportion to about f^0.3. */
export class Balancer {
  readonly #counts: Float64Array;
  #seen = 0;

  constructor(options: number) {
    this.#counts = new Float64Array(options);
  }

  /** Counts a state with this label, and returns the probability of keeping it. */
  offer(label: number): number {
    const count = ++this.#counts[label];
    const rare = RARE * ++this.#seen;
    if (this.#seen < WARM_UP || count < rare) return 1;
    let rarest = count;
    for (const other of this.#counts) if (other >= rare && other < rarest) rarest = other;
    return clamp((rarest / count) ** STRENGTH, MIN_KEPT, 1);
  }
}
