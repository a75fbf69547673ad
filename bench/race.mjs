// What every race shares. A cost is a time, so less is better.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const MAIN = fileURLToPath(new URL("../dist/cli/main.cjs", import.meta.url));

const scratch = mkdtempSync(join(tmpdir(), "skycmd-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
export const scratchFile = (name) => join(scratch, name);

export const median = (values) => values.toSorted((first, second) => first - second)[values.length >> 1];

export async function secondsOf(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

// Node reads extra certificates as it starts, which would be most of a short process's time on both sides.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
export const execute = (command, args) =>
  execFileSync(command, args, { env, stdio: "pipe", encoding: "utf8", maxBuffer: 2 ** 28 });
export const skycmd = (...args) => execute(process.execPath, [MAIN, ...args]);

/** The µs that `work` takes for one of the items, over as many passes as fill a third of a second. */
export async function microsEach(items, work) {
  let [seconds, count] = [0, 0];
  for (; seconds < 1 / 3; count += items.length) seconds += await secondsOf(() => work(items));
  return (1e6 * seconds) / count;
}

/** Refuses to time a peer that computes something else. */
export function checkSame(what, ours, theirs, tolerance) {
  const gap = Math.max(...Array.from(ours, (value, index) => Math.abs(value - theirs[index])));
  if (ours.length !== theirs.length || !(gap <= tolerance)) throw new Error(`${what} differs from skycmd by ${gap}.`);
}

/** Takes the two costs in turn, so that a change in the machine's load reaches both. Above a ratio of 1, ours is less. */
export async function race({ ours, theirs, rounds = 7, warm = true, ...labels }) {
  const costs = [];
  for (let round = warm ? -1 : 0; round < rounds; round++) {
    const pair = { theirs: await theirs(round), ours: await ours(round) };
    if (round >= 0) costs.push(pair);
  }
  const ratios = costs.map((pair) => pair.theirs / pair.ours);
  const result = {
    ...labels,
    note: labels.note?.(),
    ours: median(costs.map((pair) => pair.ours)),
    theirs: median(costs.map((pair) => pair.theirs)),
    ratio: median(ratios),
    lowest: Math.min(...ratios),
    highest: Math.max(...ratios),
  };
  await new Promise((sent) => (process.send ? process.send(result, sent) : sent(console.log(result))));
}
