// Runs skycmd and each peer in turn, and writes the ratios with their spread.
// npm run bench -- [RACE…] [--data FOLDER] [--out FILE]
import { fork } from "node:child_process";
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { formatTable } from "../dist/cli/print/output.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { data: { type: "string", default: "" }, out: { type: "string", default: here("results.json") } },
});
const races = readdirSync(here("races")).map((file) => file.replace(".mjs", ""));
const unknown = positionals.find((name) => !races.includes(name));
if (unknown) {
  console.error(`There is no race named ${unknown}. The races are ${races.join(", ")}.`);
  process.exit(2);
}

// Node 20 has fused multiply-add behind a flag, which the command line sets too. The peers get it as well.
const execArgv = process.versions.node.startsWith("20.") ? ["--experimental-wasm-relaxed-simd"] : [];
const results = [];
const unfinished = [];
for (const name of positionals.length > 0 ? positionals : races) {
  console.error(`running ${name}`);
  // A process for each race keeps one peer's heap and threads out of the next one's time.
  const child = fork(here(`races/${name}.mjs`), [values.data], { execArgv });
  child.on("message", (result) => results.push(result));
  const [code] = await once(child, "close");
  if (code !== 0) unfinished.push(name);
}

const figure = (value) => Number(value.toPrecision(3)).toLocaleString("en");
const rows = results.map(({ work, beside, unit, ours, theirs, ratio, lowest, highest, note }) => [
  work,
  beside,
  `${figure(ours)} ${unit}`,
  `${figure(theirs)} ${unit}`,
  figure(ratio),
  `${figure(lowest)} to ${figure(highest)}`,
  note ?? "",
]);
const machine = { cpu: cpus()[0].model, cores: cpus().length, node: process.version };
console.log(`${machine.cpu}, ${machine.cores} cores, Node ${machine.node}\n`);
console.log(formatTable([["work", "beside", "skycmd", "peer", "ratio", "spread", "note"], ...rows]));
writeFileSync(values.out, `${JSON.stringify({ machine, results, unfinished }, null, 2)}\n`);
if (unfinished.length > 0) {
  console.error(`These races did not finish: ${unfinished.join(", ")}.`);
  process.exitCode = 1;
}
