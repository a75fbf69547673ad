// Our matrix product beside a loop that does nothing but fused multiply-adds, with no loads at all.
import asc from "assemblyscript/asc";
import { createMemory, floatsAt, Layout, startMachine } from "../../dist/kernels/machine.js";
import { checkSame, microsEach, race } from "../race.mjs";

/** Rows, outputs and inputs. */
const SHAPES = {
  "s1-pico's feed-forward": [32, 256, 64],
  "s1-nano's feed-forward": [48, 512, 128],
  "s2's training step": [128, 128, 64],
};
const SUMS = Array.from({ length: 12 }, (_, sum) => `s${sum}`);
const LOOP = `export function spin(times: i32, x: f32): f32 {
  const a = f32x4.splat(x), b = f32x4.splat(1 - x);
  ${SUMS.map((sum, start) => `let ${sum} = f32x4.splat(${start});`).join(" ")}
  do { ${SUMS.map((sum) => `${sum} = f32x4.relaxed_madd(a, b, ${sum});`).join(" ")} } while (--times);
  return f32x4.extract_lane(${SUMS.reduce((total, sum) => `f32x4.add(${total}, ${sum})`)}, 0);
}`;
const { binary } = await asc.compileString(LOOP, { optimizeLevel: 3, enable: ["simd", "relaxed-simd"] });
const { spin } = (await WebAssembly.instantiate(binary)).instance.exports;
const CALLS = Array.from({ length: 100 });

for (const [name, [m, n, k]] of Object.entries(SHAPES)) {
  const layout = new Layout();
  const [a, weight, packed, c] = [m * k, n * k, n * k, m * n].map((count) => layout.reserve(count));
  const machine = await startMachine(createMemory(layout), "relaxed");
  const [left, right] = [floatsAt(machine, a, m * k), floatsAt(machine, weight, n * k)];
  for (const values of [left, right]) values.set(values.map(() => Math.random() - 0.5));
  machine.kernels.pack(packed, weight, n, k);
  const multiply = () => machine.kernels.matmulPacked(c, a, packed, m, n, k, 0, 0);
  multiply();
  const firstRow = Array.from({ length: n }, (_, column) =>
    left.subarray(0, k).reduce((total, value, term) => total + value * right[column * k + term], 0),
  );
  checkSame("a plain product", floatsAt(machine, c, n), firstRow, 1e-4);
  await race({
    work: `GEMM ${m} × ${n} × ${k}`,
    beside: "a WASM FMA loop",
    unit: "µs",
    note: () => name,
    ours: () => microsEach(CALLS, (calls) => calls.map(multiply)),
    theirs: () => microsEach(CALLS, (calls) => calls.map(() => spin((m * n * k) / 4 / SUMS.length, 0.5))),
  });
}
