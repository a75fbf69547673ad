import { describe, expect, test } from "vitest";
import { createRandom } from "../../../src/base/random.js";
import { range, sum } from "../../../src/base/statistics.js";
import { inferInputs } from "../../../src/datasets/infer-inputs.js";
import { Engine } from "../../../src/index.js";
import { createMemory, floatsAt, Layout, startMachine } from "../../../src/kernels/machine.js";
import { optionStarts } from "../../../src/models/catalog.js";
import { networkShape } from "../../../src/models/s2/definition.js";
import { writeS2 } from "../../../src/models/s2/file.js";
import { AdamW } from "../../../src/nn/adamw.js";
import { Ramps } from "../../../src/nn/ramps.js";
import { startFresh } from "../../../src/train/s2/initialize.js";
import { S2Learner } from "../../../src/train/s2/learner.js";
import { S2Store } from "../../../src/train/s2/store.js";
import { dot, numericGradient } from "../../support/gradients.js";

const question = (id, keys) => ({
  id,
  source: "test",
  type: "choice",
  instructions: [id],
  options: keys.map((key) => ({ keys: [key], descriptions: [null] })),
});
const EXAMPLES = [
  { state: { x: 1, kind: "a", note: "the cat sat down" }, labels: [{ question: 0, target: [0.2, 0.8, 0], weight: 1 }] },
  {
    state: { x: 2.5, kind: "b", note: "a dog ran off" },
    labels: [
      { question: 1, target: [1, 0], weight: 2 },
      { question: 0, target: [0, 0, 1], weight: 1 },
    ],
  },
  { state: { x: 7, note: "the dog sat still" }, labels: [{ question: 1, target: [0.5, 0.5], weight: 1 }] },
  { state: { x: 4, kind: "a", note: "no cat is here" }, labels: [{ question: 0, target: [1, 0, 0], weight: 1 }] },
];

async function setUp(build, threads) {
  const inputs = inferInputs([EXAMPLES.slice(0, 3).map(({ state }) => state)]);
  const { definition, weights } = startFresh(
    "test",
    { width: 32, hidden: 32, blocks: 2 },
    inputs,
    [question("p", ["a", "b", "c"]), question("q", ["a", "b"])],
    1,
  );
  const random = createRandom(2);
  for (const values of weights.values()) values.set(values.map((value) => value + 0.2 * (random() - 0.5)));
  // Half the hidden units are well on and half well off: a difference across ReLU's kink measures no gradient.
  for (const block of [0, 1]) weights.get(`blk.${block}.ffn_up.bias`).set(range(32).map((unit) => (unit % 2 ? 3 : -3)));
  const store = new S2Store(inputs, false);
  for (const example of EXAMPLES) store.add(example);
  store.describe(definition.questions, false);
  const batch = EXAMPLES.length / threads;
  const learner = new S2Learner({
    shape: networkShape(definition, 1000),
    threads,
    batch,
    fields: [
      { firstRow: 0, zScores: [-1, 0, 2], categories: 0 },
      { firstRow: 3, zScores: [], categories: 2 },
    ],
    optionStarts: optionStarts(definition.questions),
    weightDecay: 0,
    featureDropout: 0,
    fieldDropout: 0,
    labelSmoothing: 0.1,
    levelSmoothing: 0.15,
    ordered: [true, false],
  });
  const machine = await startMachine(createMemory(learner.layout), build);
  const [network] = learner.networks;
  for (const { name, value, size } of network.workspace.parameters)
    floatsAt(machine, value, size).set(weights.get(name));
  for (const ramps of learner.ramps) ramps.begin(machine);
  const loss = () =>
    sum(
      range(threads).map((thread) =>
        learner.backward(machine, thread, store.packed(), Int32Array.from(EXAMPLES.keys()), random),
      ),
    );
  return { definition, weights, learner, machine, network, loss };
}

describe.each(["simd128", "relaxed"])("with the %s kernels", (build) => {
  test("every parameter's gradient matches finite differences", async () => {
    const { machine, network, loss } = await setUp(build, 1);
    const random = createRandom(3);
    expect(network.workspace.parameters).toHaveLength(17);
    for (const { name, value, gradient, gradientSize } of network.workspace.parameters) {
      loss();
      const claimed = floatsAt(machine, gradient, gradientSize).slice();
      const size = Math.sqrt(dot(claimed, claimed));
      expect(size, name).toBeGreaterThan(0.01);
      // Along the gradient a wrong scale shows, and across it a wrong direction.
      for (const direction of [
        claimed.map((part) => part / size),
        claimed.map(() => (3 * (random() - 0.5)) / Math.sqrt(gradientSize)),
      ]) {
        const measured = numericGradient(floatsAt(machine, value, gradientSize), direction, loss, 2e-3);
        expect(Math.abs(measured - dot(claimed, direction)), name).toBeLessThan(0.003 * size + 2e-4);
      }
    }
  });

  test("descent on the text rows follows the measured gradient", async () => {
    const { machine, network, loss } = await setUp(build, 1);
    const { denseRows, sparseRows, width } = network.shape;
    const rows = floatsAt(machine, network.bag.table.value + 4 * denseRows * width, sparseRows * width);
    const before = rows.slice();
    loss();
    network.bag.descend(machine.kernels, network.dStream, EXAMPLES.length, denseRows, denseRows + sparseRows, 1);
    const claimed = before.map((value, at) => value - rows[at]);
    rows.set(before);
    expect(numericGradient(rows, claimed, loss, 2e-3) / dot(claimed, claimed)).toBeCloseTo(1, 2);
  });

  test("the ramps' gradient matches finite differences, and one ramp lifts every row beyond it", async () => {
    const layout = new Layout();
    const [rows, dRows] = [layout.reserve(64), layout.reserve(64)];
    const ramps = new Ramps(layout, rows, [-1, 0, 0.5, 2], 16);
    const machine = await startMachine(createMemory(layout), build);
    const random = createRandom(4);
    ramps.begin(machine);
    const coefficients = floatsAt(machine, ramps.coefficients, ramps.size);
    coefficients[2 * 16] = 2;
    ramps.forward(machine.kernels);
    expect(range(4).map((knot) => floatsAt(machine, rows, 64)[16 * knot])).toEqual([-1, 0, 0, 0]);

    const upstream = floatsAt(machine, dRows, 64);
    upstream.set(upstream.map(random));
    ramps.backward(machine.kernels, dRows);
    const direction = coefficients.map(random);
    const loss = () => {
      ramps.forward(machine.kernels);
      return dot(floatsAt(machine, rows, 64), upstream);
    };
    expect(numericGradient(coefficients, direction, loss, 0.1)).toBeCloseTo(
      dot(floatsAt(machine, ramps.gradient, ramps.size), direction),
      2,
    );
  });

  test("AdamW's first step has the size of its rate, after the decay", async () => {
    const layout = new Layout();
    const [weights, gradient] = [layout.reserve(4), layout.reserve(4)];
    const optimizer = new AdamW(layout, weights, 4, 0.5);
    const machine = await startMachine(createMemory(layout), build);
    machine.f32.set([1, 1, 1, 2], weights >> 2);
    machine.f32.set([3, -0.001, 0, 0], gradient >> 2);
    optimizer.update(machine.kernels, gradient, 0.1, 1);
    expect([...floatsAt(machine, weights, 4)]).toEqual(
      [0.85, 1.05, 0.95, 1.9].map((value) => expect.closeTo(value, 4)),
    );
  });

  test("two threads take the step that one does", async () => {
    const [alone, paired] = await Promise.all(
      [1, 2].map(async (threads) => {
        const { learner, machine, loss } = await setUp(build, threads);
        const before = loss();
        for (const thread of range(threads)) learner.update(machine, thread, { dense: 0.002, other: 0.05 }, 1);
        return [before, loss()];
      }),
    );
    expect(alone[1]).toBeLessThan(0.98 * alone[0]);
    expect(paired).toEqual(alone.map((value) => expect.closeTo(value, 3)));
  });
});

test("the trainer's forward pass agrees with the engine's", async () => {
  const { definition, weights, machine, network, loss } = await setUp("simd128", 1);
  loss();
  const engine = await Engine.load(writeS2(definition, weights, "f32"));
  for (const [row, { state }] of EXAMPLES.entries()) {
    const [a, b] = floatsAt(machine, network.logits[2] + 4 * (row * network.columns + 3), 2);
    expect(engine.ask(state).q.probabilities.a).toBeCloseTo(1 / (1 + Math.exp(b - a)), 6);
  }
});
