import { clamp } from "../base/statistics.js";

const WARM_UP = 50;
/** A label rarer than this is always kept, and does not set the level for the others. */
const RARE = 0.002;
const STRENGTH = 0.7;
const MIN_KEPT = 0.02;

/**
 * Thins out one question's common labels, so that a label of share f is kept in proportion to about f^0.3. The function
 * counts a state with a label, and returns the probability of keeping it.
 */
export function balancer(options: number): (label: number) => number {
  const counts = new Float64Array(options);
  let seen = 0;
  return (label) => {
    const count = ++counts[label];
    const rare = RARE * ++seen;
    if (seen < WARM_UP || count < rare) return 1;
    let rarest = count;
    for (const other of counts) if (other >= rare && other < rarest) rarest = other;
    return clamp((rarest / count) ** STRENGTH, MIN_KEPT, 1);
  };
}
