import type { Attribution } from "../schema/answer.js";

export function logOdds(probabilities: Float64Array, answer: number): number {
  const others = probabilities.reduce((total, p, option) => (option === answer ? total : total + p), Number.MIN_VALUE);
  return Math.log(probabilities[answer] + Number.MIN_VALUE) - Math.log(others);
}

/** The attributions with the largest effects, the strongest support first. */
export const strongest = (attributions: Attribution[], max: number): Attribution[] =>
  attributions
    .sort((first, second) => Math.abs(second.effect) - Math.abs(first.effect))
    .slice(0, max)
    .sort((first, second) => second.effect - first.effect);
