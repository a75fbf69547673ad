import { sum } from "../../src/base/statistics.js";

/** The loss's gradient along a direction, by central differences. */
export function numericGradient(values, direction, loss, step) {
  const start = values.slice();
  const [ahead, behind] = [step, -step].map((by) => {
    values.set(start.map((value, at) => value + by * direction[at]));
    return loss();
  });
  values.set(start);
  return (ahead - behind) / (2 * step);
}

export const dot = (first, second) => sum(first.map((value, at) => value * second[at]));
