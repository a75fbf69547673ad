// Two threads beside one: a fit alone, and then the whole command, for three games from nothing.
import { callingThread } from "../../dist/base/pool.js";
import { openPool } from "../../dist/node/pool.js";
import { race, scratchFile, secondsOf, skycmd } from "../race.mjs";
import { microsASample, startFitter } from "../s2-fit.mjs";

const pool = openPool(2);
const [one, two] = [await startFitter(callingThread), await startFitter(pool)];
await race({
  work: "an s2 fit on two threads, a sample",
  beside: "one thread",
  unit: "µs",
  theirs: () => microsASample(one, 1024),
  ours: () => microsASample(two, 1024),
});
// What the machine gives two threads that share nothing is the most that the above could reach.
const onThread = (thread) => ({ ...pool, threads: 1, run: (_, task, input) => pool.run(thread, task, input) });
const apart = [await startFitter(onThread(0)), await startFitter(onThread(1))];
await race({
  work: "two separate fits at once, a sample",
  beside: "one thread",
  unit: "µs",
  theirs: () => microsASample(one, 1024),
  ours: async () => Math.max(...(await Promise.all(apart.map((fitter) => microsASample(fitter, 1024))))) / 2,
});
await pool.close();

const GAMES = { flappy: 300, rescue: 1000, dodge: 1000 };
const fileOf = (threads, round) => scratchFile(`${threads}-${round}.gguf`);
const train = (threads, round) => {
  const flags = `--game ${Object.keys(GAMES)} --seed ${round + 1} --threads ${threads} --out`;
  return secondsOf(() => skycmd("train", ...flags.split(" "), fileOf(threads, round)));
};
function worstSuccess([game, episodes]) {
  const flags = `--game ${game} --episodes ${episodes} --oracle-episodes 1 --seed 2026 --no-veto --json -`.split(" ");
  const rates = [0, 1, 2].map((round) => JSON.parse(skycmd("arena", fileOf(2, round), ...flags)).games[game].model);
  return `${game} ${(100 * Math.min(...rates.map(({ success_rate }) => success_rate))).toFixed(1)}%`;
}
await race({
  work: "three games on two threads",
  beside: "one thread",
  unit: "s",
  rounds: 3,
  warm: false,
  theirs: (round) => train(1, round),
  ours: (round) => train(2, round),
  note: () => `the worst seed, with no veto: ${Object.entries(GAMES).map(worstSuccess).join(", ")}`,
});
