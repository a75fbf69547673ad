import { expect, test } from "vitest";
import { createRandom } from "../../../src/base/random.js";
import { toUnitLength } from "../../../src/encoders/bert.js";
import { floatsAt } from "../../../src/kernels/machine.js";
import { dot } from "../../../src/train/encoder/features.js";
import { tinyCrossEncoder, tinyEncoder, VARIANTS } from "../../support/encoder.js";
import { startTuner } from "../../support/tuning.js";

const gradientsOf = ({ machine, network }) =>
  network.replicas[0].workspace.parameters.map(({ gradient, size }) => floatsAt(machine, gradient, size).slice());

test.each([
  ["mean pooling", tinyEncoder(), 0.01],
  ["first-token pooling", tinyEncoder(VARIANTS.cls), 0.01],
  // A step may change which token is the largest.
  ["max pooling", tinyEncoder(VARIANTS.max), 0.05],
  ["a prompt that is not pooled", tinyEncoder(VARIANTS["prompt left out"]), 0.01],
  ["a cross-encoder", tinyCrossEncoder(3), 0.01],
])("with %s, every parameter's gradient matches finite differences", async (_, files, bound) => {
  const { tuner, batch } = await startTuner(files);
  const random = createRandom(1);
  await tuner.findGradients(batch);
  const gradients = gradientsOf(tuner);
  expect(gradients.length).toBeGreaterThan(27);
  for (const [index, weights] of tuner.regions.weights.entries()) {
    // Along the gradient, a wrong size shows. Across it, a missing part does.
    const [along, across] = [gradients[index].slice(), weights.map(() => random() - 0.5)].map(toUnitLength);
    const direction = along.map((value, at) => value + across[at]);
    const [saved, slope] = [weights.slice(), dot(gradients[index], direction)];
    const step = Math.min(0.01, 0.02 / Math.abs(slope));
    const lossAt = async (distance) => {
      weights.set(saved.map((value, at) => value + distance * direction[at]));
      return (await tuner.findGradients(batch)).loss;
    };
    const measured = ((await lossAt(step)) - (await lossAt(-step))) / (2 * step);
    weights.set(saved);
    const { name } = tuner.network.replicas[0].workspace.parameters[index];
    expect(Math.abs(measured / slope - 1), name).toBeLessThan(bound);
  }
});

test("three threads find the gradient that one does", async () => {
  const [alone, shared] = [await startTuner(tinyEncoder()), await startTuner(tinyEncoder(), 3)];
  const [one, three] = [await alone.tuner.findGradients(alone.batch), await shared.tuner.findGradients(shared.batch)];
  expect(three.loss).toBeCloseTo(one.loss, 4);
  expect(three.length / one.length).toBeCloseTo(1, 4);
  const others = gradientsOf(shared.tuner);
  for (const [index, gradient] of gradientsOf(alone.tuner).entries())
    expect(dot(toUnitLength(gradient), toUnitLength(others[index]))).toBeGreaterThan(0.9999);
});
