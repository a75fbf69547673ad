import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createRandom } from "../../../src/base/random.js";
import { range, sum } from "../../../src/base/statistics.js";
import { ACTIVATIONS, attentionScratch } from "../../../src/kernels/kernels.js";
import { createMemory, floatsAt, Layout, startMachine } from "../../../src/kernels/machine.js";
import { Muon } from "../../../src/nn/muon.js";
import { Workspace } from "../../../src/nn/parameters.js";
import { uncalibrated } from "../../../src/train/family.js";
import { s1 } from "../../../src/train/s1/family.js";
import { dot, numericGradient } from "../../support/gradients.js";
import { randomS1 } from "../../support/s1.js";

const question = (type, keys) =>
  uncalibrated(
    {
      id: type,
      source: "test",
      type,
      instructions: ["Which way?"],
      options: keys.map((key) => ({ keys: [key], descriptions: ["go"] })),
    },
    ["s1"],
  );
const QUESTIONS = [
  question("choice", ["up", "down", "left"]),
  question("noul", ["false", "true"]),
  question("score", ["0", "1"]),
];
const EXAMPLES = [
  { state: "vy 0 dx 36 and the drone is low", labels: [{ question: 0, target: [0.2, 0.8, 0], weight: 1 }] },
  { state: { wind: 3 }, labels: [{ question: 1, target: [1, 0], weight: 2 }] },
  { state: "", labels: [{ question: 2, target: [0, 1], weight: 1 }] },
  { state: "up up up", labels: [{ question: 0, target: [0, 0, 1], weight: 1 }] },
];
const RECIPE = { weightDecay: 0, featureDropout: 0, fieldDropout: 0, labelSmoothing: 0.1, levelSmoothing: 0.1 };

async function setUp(build, threads, activation = "gelu") {
  const shape = {
    width: 32,
    heads: 2,
    encoderUnits: [16, 32],
    headUnits: [32, 16],
    window: 8,
    context: 64,
    activation,
  };
  const { definition, weights } = randomS1(shape, { questions: QUESTIONS });
  // Half the hidden units are well on and half well off: a difference across ReLU's kink measures no gradient.
  for (const block of [2, 3]) {
    const biases = weights.get(`blk.${block}.ffn_up.bias`);
    biases.set(biases.map((_, unit) => (unit % 2 ? 5 : -5)));
  }
  const store = s1.createStore(definition, false);
  for (const example of EXAMPLES) store.add(example);
  const learner = s1.createLearner(s1.plan(definition, { ...RECIPE, batch: EXAMPLES.length / threads }, threads));
  const machine = await startMachine(createMemory(learner.layout), build);
  for (const { name, value, size } of learner.parameters) floatsAt(machine, value, size).set(weights.get(name));
  const step = Int32Array.from(EXAMPLES.keys());
  // The same draw every time, which shuffles a choice.
  const loss = () =>
    sum(range(threads).map((thread) => learner.backward(machine, thread, store.packed(), step, () => 0.6)));
  return { learner, machine, loss };
}

describe.each(["simd128", "relaxed"])("with the %s kernels", (build) => {
  test.each(ACTIVATIONS)("every parameter's gradient matches finite differences, with %s", async (activation) => {
    const { learner, machine, loss } = await setUp(build, 1, activation);
    const random = createRandom(3);
    expect(learner.parameters).toHaveLength(45);
    for (const { name, value, gradient, size } of learner.parameters) {
      loss();
      const claimed = floatsAt(machine, gradient, size).slice();
      const length = Math.sqrt(dot(claimed, claimed));
      // The last bias is added to every logit, and so changes nothing.
      if (name === "cls.output.bias") expect(length).toBeLessThan(1e-6);
      else expect(length, name).toBeGreaterThan(1e-3);
      const along = claimed.map((part) => part / (length || 1));
      for (const direction of [along, claimed.map(() => (3 * (random() - 0.5)) / Math.sqrt(size))]) {
        const measured = numericGradient(floatsAt(machine, value, size), direction, loss, 2e-2);
        expect(Math.abs(measured - dot(claimed, direction)), name).toBeLessThan(0.005 * length + 3e-5);
      }
    }
  });

  test("two threads take the step that one does", async () => {
    const [alone, paired] = await Promise.all(
      [1, 2].map(async (threads) => {
        const { learner, machine, loss } = await setUp(build, threads);
        const before = loss();
        for (const thread of range(threads)) learner.update(machine, thread, { dense: 0.001, other: 0.005 }, 1);
        return [before, loss()];
      }),
    );
    expect(alone[1]).toBeLessThan(0.98 * alone[0]);
    expect(paired).toEqual(alone.map((value) => expect.closeTo(value, 3)));
  });

  test.each([
    [32, 16],
    [16, 48],
  ])("Muon evens out the singular values of a %i × %i gradient", async (rows, columns) => {
    const workspace = new Workspace(new Layout(), 1, true);
    const weight = workspace.parameter("weight", [rows, columns]);
    const muon = new Muon(workspace.layout, workspace, weight, 0);
    const machine = await startMachine(createMemory(workspace.layout), build);
    // One value in each row and column, so they are the singular values: from 1 to 16, with both signs.
    const places = range(16).map((row) => row * columns + ((5 * row) % 16));
    for (const [row, place] of places.entries())
      floatsAt(machine, weight.gradient, weight.size)[place] = (row + 1) * (-1) ** row;
    muon.update(machine.kernels, weight.gradient, 1);
    const step = floatsAt(machine, weight.value, weight.size).map(
      (value) => value / Math.sqrt(Math.max(1, rows / columns)),
    );
    expect(step.filter((value) => value !== 0)).toHaveLength(16);
    for (const [row, place] of places.entries()) expect(Math.abs(-step[place] * (-1) ** row - 0.92)).toBeLessThan(0.3);
  });

  test("the activations are within 1e-6 of their definitions", async () => {
    const machine = await startMachine(createMemory({ bytes: 2 ** 16 }), build);
    const values = [...range(1596).map((step) => Math.fround(step / 100 - 8)), -1e12, -100, 100, 1e12];
    // Simpson's rule over the bell curve.
    const normalShare = (x) =>
      0.5 +
      (x / 1200 / Math.sqrt(2 * Math.PI)) *
        sum(range(401).map((at) => (at % 400 ? 2 + 2 * (at % 2) : 1) * Math.exp(-0.5 * ((x * at) / 400) ** 2)));
    const gates = [
      (x) => (Math.abs(x) > 9 ? Number(x > 0) : normalShare(x)),
      (x) => 0.5 * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3))),
      (x) => 1 / (1 + Math.exp(-x)),
    ];
    machine.f32.set(values, 16);
    gates.forEach((gate, kind) => {
      machine.kernels.activate(16384, 64, 1, values.length, kind, false);
      const errors = values.map((x, at) => Math.abs(machine.f32[4096 + at] - x * gate(x)) / Math.max(1, Math.abs(x)));
      expect(Math.max(...errors), ACTIVATIONS[kind]).toBeLessThan(1e-6);
    });
  });

  test("attention and its gradients match a plain twin, across blocks of queries and windows", async () => {
    const machine = await startMachine(createMemory({ bytes: 2 ** 21 }), build);
    const [heads, size, scale] = [2, 16, 0.4];
    const plain = ([q, k, v], m, n, reach) =>
      range(m * heads).flatMap((unit) => {
        const [row, head] = [Math.floor(unit / heads), unit % heads];
        const part = (matrix, at) => matrix.slice((at * heads + head) * size, (at * heads + head + 1) * size);
        const seen = range(n).filter((key) => Math.abs(key - row) <= reach);
        const weights = seen.map((key) => Math.exp(scale * dot(part(q, row), part(k, key))));
        const total = sum(weights);
        return range(size).map(
          (channel) => sum(seen.map((key, at) => weights[at] * v[(key * heads + head) * size + channel])) / total,
        );
      });
    const random = createRandom(6);
    const noise = (rows) => range(rows * heads * size).map(() => Math.fround(2 * random() - 1));
    const check = (n, fewer, window) => {
      const [m, reach] = fewer ? [Math.min(n, fewer), n] : [n, window];
      // A kernel that let what lies past its operands count would give NaN.
      machine.f32.fill(Number.NaN);
      const layout = new Layout();
      const inputs = [m, n, n, m].map(noise);
      const [q, k, v, dy, y, ...gradients] = range(8).map(() => layout.reserve((n + 3) * heads * size));
      for (const [at, pointer] of [q, k, v, dy].entries()) machine.f32.set(inputs[at], pointer >> 2);
      const sizes = [layout.reserve(attentionScratch(n, size)), m, n, heads, size, scale, reach];
      machine.kernels.attend(y, q, k, v, ...sizes);
      const errors = plain(inputs, m, n, reach).map((value, at) => Math.abs(value - machine.f32[(y >> 2) + at]));
      expect(Math.max(...errors)).toBeLessThan(2e-6);
      machine.kernels.attendBackward(...gradients, dy, q, k, v, ...sizes);
      const directions = [m, n, n].map(noise);
      const lossAt = (by) =>
        dot(
          plain(
            directions.map((way, part) => way.map((step, at) => inputs[part][at] + by * step)),
            m,
            n,
            reach,
          ),
          inputs[3],
        );
      const claimed = sum(directions.map((way, part) => dot(way, floatsAt(machine, gradients[part], way.length))));
      expect(claimed).toBeCloseTo((lossAt(1e-5) - lossAt(-1e-5)) / 2e-5, 3);
    };
    check(275, 0, 21);
    check(140, 0, 140);
    fc.assert(fc.property(fc.integer({ min: 1, max: 40 }), fc.nat(3), fc.nat(20), check), { numRuns: 25 });
  });
});
