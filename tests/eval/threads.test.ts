import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test, vi } from "vitest";
import { platform } from "../../src/base/platform.js";
import { range } from "../../src/base/statistics.js";
import { Engine } from "../../src/index.node.js";
import { evaluateRows, pickRows, predictRows } from "../../src/train.node.js";
import { deskMessages } from "../support/desk.js";

const ROWS = deskMessages(1500).map(({ text, desk }, id) => ({ id, text: id % 7 ? text : `qzv ${id}`, desk }));

/** Makes the calling thread slow until a worker has answered, and counts the rows that workers get. */
async function withWorkers(file, options, fails = false) {
  const engine = await Engine.load(`tests/fixtures/${file}.gguf`, options);
  const seen = { rows: 0, workers: 0 };
  const { openPool } = platform;
  const opened = vi.spyOn(platform, "openPool").mockImplementation((threads) => {
    const pool = openPool(threads);
    const run = async (thread, task, input) => {
      const output = await pool.run(thread, task, input);
      seen.workers += Number("bytes" in input);
      seen.rows += output?.starts.filter((start) => start >= 0).length ?? 0;
      if (fails && output) throw new Error("out of memory");
      return output;
    };
    return { ...pool, run };
  });
  onTestFinished(() => opened.mockRestore());
  const decide = engine.runtime.decide.bind(engine.runtime);
  const slowly = () =>
    vi.spyOn(engine.runtime, "decide").mockImplementation((...given) => {
      if (seen.rows === 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
      decide(...given);
    });
  return { engine, seen, slowly };
}

async function predicted(engine, rows, threads, into = []) {
  for await (const row of predictRows(engine, rows, { threads, probabilities: true, shortlist: true })) into.push(row);
  return into;
}

test.each([
  ["predict", "s2-format-3", { abstainBelow: 0.99 }, predicted],
  ["predict", "s2-encoder-format-3", { exitThreshold: 1 }, predicted],
  ["eval", "s2-format-3", {}, (engine, rows, threads) => evaluateRows(engine, rows, { threads })],
  ["pick", "s2-encoder-format-3", {}, (engine, rows, threads) => pickRows(engine, rows, { threads })],
])("%s with %s gives on two threads what it gives on one", async (_, file, options, run) => {
  const { engine, seen, slowly } = await withWorkers(file, options);
  const alone = await run(engine, ROWS, 1);
  expect(seen.workers).toBe(0);
  slowly();
  expect(await run(engine, ROWS, 2)).toEqual(alone);
  expect(seen.rows).toBeGreaterThan(0);
});

test("a few rows start no worker, and one that fails loses no row", async () => {
  const { engine, seen, slowly } = await withWorkers("s2-format-3", {}, true);
  await predicted(engine, ROWS.slice(0, 8), 2);
  expect(seen.workers).toBe(0);
  const alone = await predicted(engine, ROWS, 1);
  slowly();
  expect(await predicted(engine, ROWS, 2)).toEqual(alone);
  expect(seen.rows).toBeGreaterThan(0);
});

test("an error names its row, and follows every row before it", async () => {
  const refuses = ({ id }) => {
    if (id === 1400) throw new Error("no");
  };
  const { engine, slowly } = await withWorkers("s2-format-3", { veto: refuses });
  slowly();
  const rows = [];
  await expect(predicted(engine, ROWS, 2, rows)).rejects.toThrow(/row 1401/);
  expect(rows.map(({ id }) => id)).toEqual(range(1400));
});

test("a row that cannot be read follows the rows before it too", async () => {
  const rows = [];
  const { engine } = await withWorkers("s2-format-3", {});
  await expect(predicted(engine, [...ROWS.slice(0, 3), "no row"], 1, rows)).rejects.toThrow(/row 4/);
  expect(rows.length).toBe(3);
});

test("an endless stream is read only a little ahead, and a stalled one holds back no answer", async () => {
  const { engine, seen, slowly } = await withWorkers("s2-format-3", {});
  slowly();
  let [read, taken] = [0, 0];
  async function* stream() {
    for (; read < 60 * 1024; read++) yield ROWS[read % ROWS.length];
    await new Promise(() => {});
  }
  for await (const _ of predictRows(engine, stream(), { threads: 2 })) {
    if (read - ++taken > 16 * 1024) throw new Error(`${read} rows are read, and ${taken} taken`);
    if (taken === 60 * 1024) break;
  }
  expect(seen.rows).toBeGreaterThan(0);
});

test("a program outlives the closing of a worker that is still at work", () => {
  const program = `
    const { openPool } = await import("./dist/node/pool.js");
    const pool = openPool(2);
    pool.run(0, { name: "steps" }, {}).catch(() => {});
    await pool.close();
    console.log("closed");`;
  expect(execFileSync(process.execPath, ["--input-type=module", "-e", program], { encoding: "utf8" })).toBe("closed\n");
});
