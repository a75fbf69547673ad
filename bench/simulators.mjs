// Trains each simulator with no flag but --out, and scores it with the veto off.
// node bench/simulators.mjs [MODULE…]
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const skycmd = (...args) =>
  JSON.parse(execFileSync(process.execPath, [here("../dist/cli/main.cjs"), ...args, "--json", "-"], { stdio: "pipe" }));

const all = [
  ...["crane", "cache"].map((name) => here(`../examples/${name}.mjs`)),
  ...readdirSync(here("simulators")).map((name) => here(`simulators/${name}`)),
];
const folder = mkdtempSync(join(tmpdir(), "skycmd-"));
const model = join(folder, "model.gguf");
for (const game of process.argv.length > 2 ? process.argv.slice(2) : all) {
  const { seconds, labels, rounds } = skycmd("train", "--game", game, "--out", model);
  const play = (...flags) => Object.values(skycmd("arena", model, "--game", game, "--no-veto", ...flags).games)[0];
  // All three play the same episodes: 300, or as many as the oracle has time for.
  let played = play("--episodes", "300");
  const { episodes } = played.oracle;
  if (episodes < 300)
    played = { ...play("--episodes", `${episodes}`, "--oracle-episodes", "0"), oracle: played.oracle };
  const [ours, oracle, random] = [played.model, played.oracle, played.random].map(({ mean_score }) => mean_score);
  const figures = [
    `${seconds.toFixed(1)} s`,
    `${labels} labels`,
    `${rounds.length - 1} rounds`,
    `${episodes} episodes`,
    `score ${ours.toFixed(2)} (oracle ${oracle.toFixed(2)}, random ${random.toFixed(2)})`,
    `${((100 * (ours - random)) / (oracle - random)).toFixed(1)}% of the way`,
    `${played.model.median_us.toFixed(1)} µs (oracle ${played.oracle.median_us.toFixed(1)})`,
  ];
  console.log(`${played.model.game}: ${figures.join(", ")}`);
}
rmSync(folder, { recursive: true });
