import { createRandom, uniform } from "../../base/random.js";
import { clamp, quantile } from "../../base/statistics.js";
import { fieldRowStarts } from "../../inputs/inputs.js";
import { Layout } from "../../kernels/machine.js";
import { type Definition, networkShape } from "../../models/s2/definition.js";
import { Network } from "../../models/s2/network.js";
import type { Weights } from "../../models/tensors.js";
import { Workspace } from "../../nn/parameters.js";

/** Small, so that options grow toward what they share with one another, and not along random lines. */
const EXIT_SPREAD = 0.3;
const Z_LIMIT = 3;
const FIELD_SPREAD = 0.3;

/** The knots' z-scores, by their median and middle spread, so that one wild value cannot flatten the rest. */
export function zScores(knots: readonly number[]): number[] {
  const centre = quantile(knots, 0.5) / 2;
  const spread = quantile(knots, 0.85) / 4 - quantile(knots, 0.15) / 4;
  return knots.map((knot) => clamp((knot / 2 - centre) / spread || 0, -Z_LIMIT, Z_LIMIT));
}

/** Random weights. A number starts as a straight line in a direction of its own, and text rows start at 0. */
export function initialWeights(definition: Definition, seed: number, fieldSpread = FIELD_SPREAD): Weights {
  const { width } = definition.sizes;
  const network = new Network(new Workspace(new Layout(), 1, false), networkShape(definition, 0));
  const weights = new Map(network.workspace.parameters.map(({ name, size }) => [name, new Float32Array(size)]));
  const valuesOf = ({ name }: { name: string }): Float32Array => weights.get(name) as Float32Array;
  const random = createRandom(seed, 0);
  const scatter = (values: Float32Array, deviation: number): Float32Array => {
    for (let index = 0; index < values.length; index++)
      values[index] = Math.sqrt(3) * uniform(random, -deviation, deviation);
    return values;
  };

  const table = valuesOf(network.bag.table);
  const starts = fieldRowStarts(definition.inputs);
  definition.inputs.fields.forEach(({ knots }, field) => {
    const rows = scatter(table.subarray(starts[field] * width, starts[field + 1] * width), fieldSpread);
    const base = scatter(new Float32Array(width), fieldSpread);
    const direction = scatter(new Float32Array(width), fieldSpread);
    for (const [knot, zScore] of zScores(knots).entries())
      for (let channel = 0; channel < width; channel++)
        rows[knot * width + channel] = base[channel] + zScore * direction[channel];
  });
  for (const { norm, up, down } of network.blocks) {
    valuesOf(norm.gain).fill(1);
    scatter(valuesOf(up.weight), 1 / Math.sqrt(up.inputs));
    scatter(valuesOf(down.weight), 0.5 / Math.sqrt(down.inputs));
  }
  const { options } = network.shape;
  for (const { weight } of network.exits)
    scatter(valuesOf(weight).subarray(0, options * width), EXIT_SPREAD / Math.sqrt(width));
  return weights;
}
