// Each kernel of each build against a plain twin in double precision.
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { createRandom } from "../../src/base/random.js";
import { range, sum } from "../../src/base/statistics.js";
import { makeTensor, valuesOf } from "../../src/encoders/tensors.js";
import { createMemory, floatsAt, Layout, startMachine } from "../../src/kernels/machine.js";

const product = (m, n, k, a, b) =>
  range(m * n).map((at) => sum(range(k).map((term) => a(Math.floor(at / n), term) * b(term, at % n))));

function plainNorm(row, gain) {
  const mean = sum(row) / row.length;
  const deviation = Math.sqrt(sum(row.map((x) => (x - mean) ** 2)) / row.length + 1e-5);
  return row.map((x, at) => ((x - mean) / deviation) * gain[at]);
}

function expectNear(actual, expected, bound) {
  expect(actual.length).toBe(expected.length);
  expect(Math.max(...expected.map((value, at) => Math.abs(value - actual[at])))).toBeLessThan(bound);
}

describe.each([
  ["simd128", false],
  ["relaxed", false],
  ["simd128", true],
  ["relaxed", true],
])("%s kernels (shared memory: %s)", (build, shared) => {
  let machine;
  let kernels;
  let layout;
  const random = createRandom(5);
  const noise = (count) => range(count).map(() => Math.fround(2 * random() - 1));
  const put = (values, view = machine.f32) => {
    const pointer = layout.reserve(values.length);
    view.set(values, pointer >> 2);
    return pointer;
  };
  const get = (pointer, count) => [...floatsAt(machine, pointer, count)];
  const fresh = () => {
    layout = new Layout();
    // A kernel that read past its operands, or added to stale output, would give NaN.
    machine.f32.fill(Number.NaN);
  };

  beforeAll(async () => {
    machine = await startMachine(createMemory({ bytes: 2 ** 20 }, shared), build);
    kernels = machine.kernels;
  });

  test("the three matrix products, at any number of rows and terms", () => {
    const sizes = [
      fc.integer({ min: 1, max: 7 }),
      fc.constantFrom(16, 32, 48),
      fc.integer({ min: 1, max: 21 }),
      fc.boolean(),
    ];
    fc.assert(
      fc.property(...sizes, (m, n, k, extras) => {
        fresh();
        const [a, b, addend, bias] = [noise(4 * m * k), noise(4 * k * n), noise(m * n), noise(n)];
        const [pa, pb, pAddend, pBias] = [put(a), put(b), extras ? put(addend) : 0, extras ? put(bias) : 0];
        const [c, packed] = [layout.reserve(m * n + 1), layout.reserve(4 * k * n)];
        const plus = (values, extra) => values.map((value, at) => value + (extras ? extra(at) : 0));

        kernels.matmul(c, pa, pb, m, n, k, pAddend);
        expectNear(
          get(c, m * n),
          plus(
            product(
              m,
              n,
              k,
              (i, t) => a[i * k + t],
              (t, j) => b[t * n + j],
            ),
            (at) => addend[at],
          ),
          3e-6,
        );
        kernels.matmulTransposed(c, pa, pb, m, n, k, 0);
        expectNear(
          get(c, m * n),
          product(
            m,
            n,
            k,
            (i, t) => a[t * m + i],
            (t, j) => b[t * n + j],
          ),
          3e-6,
        );
        kernels.pack(packed, pb, n, 4 * k);
        kernels.matmulPacked(c, pa, packed, m, n, 4 * k, pBias, pAddend);
        const expected = product(
          m,
          n,
          4 * k,
          (i, t) => a[4 * i * k + t],
          (t, j) => b[4 * j * k + t],
        );
        expectNear(
          get(c, m * n),
          plus(expected, (at) => addend[at] + bias[at % n]),
          1e-5,
        );
        expect(get(c, m * n + 1).at(-1)).toBeNaN();
      }),
      { numRuns: 40 },
    );
  });

  /** Of a (m, k) and a stored weight (n, k). Nothing if the weight is refused. */
  function integerProduct(bits, a, weight, smoothing, bias, addend) {
    const [n, k] = weight.shape;
    const m = a.length / k;
    const [blocks, packed, scales, integers, stats, c] = [n * k, n * k, n, m * k, 2 * m, m * n].map((size) =>
      layout.reserve(size),
    );
    new Uint8Array(machine.f32.buffer).set(new Uint8Array(weight.data.buffer), blocks);
    kernels.probeByteDot(layout.reserve(256));
    if (!kernels.packQuantized(packed, scales, blocks, n, k, bits)) return undefined;
    kernels.quantizeRows(integers, stats, put(a), put(smoothing), m, k, bits);
    kernels.matmulQuantized(c, integers, stats, packed, scales, m, n, k, put(bias), put(addend), bits);
    return get(c, m * n);
  }
  const stored = (n, k, values, top) =>
    makeTensor([n, k], "q8_0", (row, into) => into.set(values.slice(row * k, (row + 1) * k)), top);
  const sizes = [fc.integer({ min: 1, max: 12 }), fc.constantFrom(8, 24), fc.constantFrom(32, 96, 1536), fc.boolean()];

  test("the product of 16-bit inputs is within its rounding of the exact one, and cannot overflow", () => {
    fc.assert(
      fc.property(...sizes, (m, n, k, isExtreme) => {
        fresh();
        const draw = (count) => (isExtreme ? new Array(count).fill(1) : noise(count));
        const [a, addend, bias, weight] = [draw(m * k), noise(m * n), noise(n), stored(n, k, draw(n * k))];
        const b = valuesOf(weight);
        const exact = product(
          m,
          n,
          k,
          (i, t) => a[i * k + t],
          (t, j) => b[j * k + t],
        );
        expectNear(
          integerProduct(16, a, weight, new Array(k).fill(1), bias, addend),
          exact.map((value, at) => value + addend[at] + bias[at % n]),
          k < 100 ? 3e-4 : 0.1,
        );
      }),
      { numRuns: 25 },
    );
  });

  test("the product of 8-bit inputs is exact for integers that span their range, whichever dot the build has", () => {
    fc.assert(
      fc.property(...sizes, (m, n, k, isExtreme) => {
        fresh();
        const draw = (rows, top) =>
          noise(rows * k).map((value, at) =>
            isExtreme || at % k === 0 ? (at % (2 * k) < k ? top : -top) : Math.round(top * value),
          );
        const [a, b, smoothing] = [draw(m, 127), draw(n, 63), range(k).map((at) => 2 ** (at % 3))];
        const unsmoothed = a.map((value, at) => value / smoothing[at % k]);
        const exact = product(
          m,
          n,
          k,
          (i, t) => a[i * k + t],
          (t, j) => b[j * k + t],
        );
        expect(integerProduct(8, unsmoothed, stored(n, k, b, 63), smoothing, range(n), range(m * n))).toEqual(
          exact.map((value, at) => value + at + (at % n)),
        );
      }),
      { numRuns: 25 },
    );
  });

  test("weights of 8 bits are refused for inputs of 8 bits", () => {
    fresh();
    expect(integerProduct(8, noise(32), stored(8, 32, noise(256)), noise(32), noise(8), noise(8))).toBeUndefined();
  });

  test("layer norm, and its backward against the twin's gradients", () => {
    fresh();
    const [x, gain, dy, before] = [noise(32).map((value) => value + 3), noise(16), noise(32), noise(32)];
    const plain = (xs, gains) => [...plainNorm(xs.slice(0, 16), gains), ...plainNorm(xs.slice(16), gains)];
    const [px, pGain, y, stats, dx, dGain] = [
      put(x),
      put(gain),
      layout.reserve(32),
      layout.reserve(4),
      put(before),
      layout.reserve(16),
    ];
    kernels.layerNorm(y, stats, px, pGain, 0, 2, 16, 16, 1e-5);
    expectNear(get(y, 32), plain(x, gain), 3e-6);

    kernels.clear(dGain, 16);
    kernels.layerNormBackward(dx, dGain, put(dy), stats, px, pGain, 2, 16);
    const loss = (xs, gains) => sum(plain(xs, gains).map((value, at) => value * dy[at]));
    const gradients = (values, lossOf) =>
      values.map((value, at) => (lossOf(values.with(at, value + 1e-6)) - lossOf(values.with(at, value - 1e-6))) / 2e-6);
    expectNear(
      get(dx, 32),
      gradients(x, (xs) => loss(xs, gain)).map((gradient, at) => gradient + before[at]),
      1e-5,
    );
    expectNear(
      get(dGain, 16),
      gradients(gain, (gains) => loss(x, gains)),
      1e-5,
    );
  });

  test("the element-wise kernels", () => {
    fresh();
    const [x, dy] = [put([-1, 0, 2, Number.NaN]), put([5, 6, 7, 8])];
    kernels.relu(x, 4);
    expect(get(x, 4)).toEqual([0, 0, 2, Number.NaN]);
    kernels.reluBackward(dy, x, 4);
    expect(get(dy, 4)).toEqual([0, 0, 7, 0]);
    kernels.addScaled(dy, put([1, 2, 3, 4]), 4, -2);
    expect(get(dy, 4)).toEqual([-2, -4, 1, -8]);
    kernels.addRows(dy, put([1, 2, 3, 4, 10, 20, 30, 40]), 2, 4);
    expect(get(dy, 4)).toEqual([9, 18, 34, 36]);
  });

  test("a bag sums its rows, and scatters back to those in range", () => {
    fresh();
    const table = noise(3 * 32);
    const bags = [
      [
        [2, 0.5],
        [0, -1],
        [2, 2],
      ],
      [],
      [[1, 3]],
    ];
    const features = layout.reserve(8);
    for (const [at, [row, weight]] of bags.flat().entries()) {
      machine.i32[(features >> 2) + 2 * at] = row;
      machine.f32[(features >> 2) + 2 * at + 1] = weight;
    }
    const [pTable, starts, y] = [put(table), put([0, 3, 3, 4], machine.i32), layout.reserve(96)];
    const weightOf = (state, row) => sum(bags[state].map(([named, weight]) => (named === row ? weight : 0)));
    kernels.bagSum(y, pTable, features, starts, 3, 32);
    expectNear(
      get(y, 96),
      product(3, 32, 3, weightOf, (row, d) => table[row * 32 + d]),
      1e-6,
    );

    const dy = noise(96);
    kernels.bagScatter(pTable, put(dy), features, starts, 3, 32, 1, 3, -0.5);
    const change = product(
      3,
      32,
      3,
      (row, state) => (row >= 1 ? weightOf(state, row) : 0),
      (state, d) => dy[state * 32 + d],
    );
    expectNear(
      get(pTable, 96),
      table.map((value, at) => value - 0.5 * change[at]),
      1e-6,
    );
  });

  test.each([16, 32, 48])("a rectified row's product with %i outputs", (n) => {
    fresh();
    const [k, packed, c] = [20, layout.reserve(20 * n), layout.reserve(n)];
    const [a, weight, bias, addend] = [noise(k), noise(n * k), noise(n), noise(n)];
    kernels.pack(packed, put(weight), n, k);
    kernels.matmulRectified(c, put(a), packed, n, k, put(bias), put(addend), layout.reserve(2 * k));
    const plain = product(
      1,
      n,
      k,
      (_, term) => Math.max(0, a[term]),
      (term, column) => weight[column * k + term],
    );
    expectNear(
      get(c, n),
      plain.map((value, at) => value + bias[at] + addend[at]),
      2e-6,
    );
  });

  test("the loss and its gradient match Math.exp and Math.log, and leave their neighbours alone", () => {
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 255 }), fc.constantFrom(0.1, 3, 30, 1000), (n, spread) => {
        fresh();
        const logits = noise(n).map((value) => Math.fround(spread * value));
        const [weights, mass] = [noise(n).map(Math.abs), [1, 0.25, 0][n % 3]];
        const target = weights.map((weight) => (mass * weight) / sum(weights));
        const gradients = put(Array(n + 5).fill(9));
        const loss = kernels.softmaxLoss(gradients + 4, put(logits), put(target), n, 2);
        const top = Math.max(...logits);
        const logTotal = top + Math.log(sum(logits.map((logit) => Math.exp(logit - top))));
        const expected = 2 * sum(target.map((p, at) => p * (logTotal - logits[at])));
        expect(Math.abs(loss - expected)).toBeLessThan(2e-6 * (1 + expected));
        expectNear(
          get(gradients, n + 5),
          [9, ...logits.map((logit, at) => 2 * (mass * Math.exp(logit - logTotal) - target[at])), 9, 9, 9, 9],
          2e-6,
        );
      }),
      { numRuns: 60 },
    );
  });

  test("the exponential is within 5e-7 of Math.exp, relatively", () => {
    fresh();
    for (let x = -25; x < 0; x += 0.0625) {
      const [gradients, logits, target] = [64, 128, 192];
      machine.f32.set([0, x], logits >> 2);
      machine.f32.set([1, 0], target >> 2);
      kernels.softmaxLoss(gradients, logits, target, 2, 1);
      expect(Math.abs(get(gradients, 2)[1] * (1 + Math.exp(-x)) - 1)).toBeLessThan(5e-7);
    }
  });

  test("a logit that is NaN or infinite makes the loss NaN, so that training notices", () => {
    fresh();
    for (const bad of [Number.NaN, Number.POSITIVE_INFINITY]) {
      expect(kernels.softmaxLoss(layout.reserve(4), put([0, bad, 1]), put([1, 0, 0]), 3, 1)).toBeNaN();
    }
  });

  test("an Adam step", () => {
    fresh();
    const [w, g, m, v] = [noise(8), noise(8), noise(8), noise(8).map(Math.abs)];
    const [pw, pm, pv] = [put(w), put(m), put(v)];
    kernels.adamStep(pw, put(g), pm, pv, 8, 0.1, 0.9, 0.99, 0.01, 0.95);
    const first = m.map((value, at) => 0.9 * value + 0.1 * g[at]);
    const second = v.map((value, at) => 0.99 * value + 0.01 * g[at] ** 2);
    expectNear([...get(pm, 8), ...get(pv, 8)], [...first, ...second], 2e-7);
    expectNear(
      get(pw, 8),
      w.map((value, at) => 0.95 * value - (0.1 * first[at]) / (Math.sqrt(second[at]) + 0.01)),
      1e-6,
    );
  });
});
