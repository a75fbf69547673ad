// A whole Flappy frame with s2-nano, beside wllama's answer to the same questions with s1-pico.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { GameSession, games } from "../dist/games.js";
import { startWllama } from "../tests/support/wllama.mjs";

const ROUNDS = 5;
const median = (values) => values.toSorted((first, second) => first - second)[values.length >> 1];

const session = new GameSession("flappy", 1);
const requests = Array.from({ length: 30 }, () => ({
  state: session.stepOracle().state_text,
  questions: games.flappy.questions,
}));
const command = [fileURLToPath(new URL("../dist/cli/main.js", import.meta.url)), "bench", "--json", "-"];

const wllama = await startWllama();
try {
  await wllama.load(readFileSync(new URL("../models/s1-pico.gguf", import.meta.url)));
  const time = async (all) => (await wllama.ask(all)).map(({ micros }) => micros);
  await time(requests);
  const rounds = [];
  // In turn, so that a change in the machine's load reaches both.
  while (rounds.length < ROUNDS) {
    const wllama_us = median(await time(requests));
    const skycmd_us = JSON.parse(execFileSync(process.execPath, command)).median_us;
    rounds.push({
      wllama_us: Math.round(wllama_us),
      skycmd_us: Number(skycmd_us.toFixed(2)),
      ratio: Math.round(wllama_us / skycmd_us),
    });
  }
  console.table(rounds);
  console.log(`median ratio ${median(rounds.map(({ ratio }) => ratio))}`);
} finally {
  await wllama.close();
}
