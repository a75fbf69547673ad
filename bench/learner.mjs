// skycmd serve --learn, from an empty folder, before a mock that answers from a table's labels.
// node bench/learner.mjs FILE.csv... [--cases drift,random,latency] [--rate 100] [--lag N] [-- flags of serve]
// On a busy machine, --lag holds the traffic once N requests have come during one training.
// The tables have the columns text and label, as Banking77's do. They are not part of this repository.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { parse } from "csv-parse/sync";
import { percent } from "../dist/base/format.js";
import { createRandom, pick, shuffle } from "../dist/base/random.js";
import { quantile } from "../dist/base/statistics.js";
import { choice } from "../dist/index.node.js";
import { hostedText } from "../tests/support/upstreams.mjs";

const MAIN = fileURLToPath(new URL("../dist/cli/main.cjs", import.meta.url));
const cut = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
const options = { cases: "drift,random,latency", rate: "100", seed: "1", lag: "Infinity" };
const { values, positionals: files } = parseArgs({
  args: process.argv.slice(2, cut),
  allowPositionals: true,
  options: Object.fromEntries(
    Object.entries(options).map(([name, value]) => [name, { type: "string", default: value }]),
  ),
});
const random = createRandom(Number(values.seed));
const rows = shuffle(
  random,
  files.flatMap((file) => parse(readFileSync(file), { columns: true })),
);
const labelOf = new Map(rows.map((row) => [row.text, row.label]));
const labels = [...new Set(labelOf.values())].sort();
const questions = { intent: choice("What is this about?", Object.fromEntries(labels.map((label) => [label, null]))) };

/** `policy` may be replaced. Each answer that `send` gives notes whether a training was under way. */
async function start(policy) {
  const run = { policy, calls: 0, sent: 0 };
  const mock = createServer(async (request, response) => {
    run.calls++;
    response
      .setHeader("content-type", "application/json")
      .end(hostedText("systemone", run.policy, await text(request)));
  });
  await once(mock.listen(0, "127.0.0.1").unref(), "listening");
  const folder = mkdtempSync(join(tmpdir(), "skycmd-bench-"));
  const flags = [
    "--upstream",
    `http://127.0.0.1:${mock.address().port}`,
    "--learn",
    folder,
    ...process.argv.slice(cut + 1),
  ];
  const child = spawn(process.execPath, [MAIN, "serve", "--port", "0", ...flags], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  process.on("exit", () => child.kill());
  const [url] = String(await once(child.stderr, "data")).match(/http:\/\/[\d.]+:\d+/);
  child.stderr.on("data", (news) => process.stderr.write(`  at ${run.sent}: ${news}`));
  run.status = async () => (await fetch(`${url}/status?format=json`)).json();
  let [isTraining, lag] = [false, 0];
  const watch = setInterval(async () => (isTraining = /training/.test((await run.status()).waiting_for)), 250);
  const ask = async (state) => {
    const [began, body] = [performance.now(), JSON.stringify({ state, questions })];
    const { intent } = (await (await fetch(`${url}/v1/systemone`, { method: "POST", body })).json()).answers;
    const ms = performance.now() - began;
    return {
      isLocal: intent.source === "local",
      isWrong: intent.choice !== run.policy(state),
      ms,
      isTraining,
      calls: run.calls,
    };
  };
  run.send = async (count) => {
    const answers = [];
    let began = performance.now();
    for (let index = 0; index < count; index++) {
      lag = isTraining ? lag + 1 : 0;
      for (; isTraining && lag > Number(values.lag); began += 100) await sleep(100);
      await sleep(Math.max(0, began + (1000 * index) / Number(values.rate) - performance.now()));
      answers.push(await ask(rows[run.sent++ % rows.length].text));
    }
    return answers;
  };
  run.stop = async () => {
    clearInterval(watch);
    await sleep(300);
    child.stderr.removeAllListeners("data").resume();
    child.kill();
    await once(child, "exit");
    rmSync(folder, { recursive: true });
  };
  return run;
}

const localOf = (answers) => answers.filter(({ isLocal }) => isLocal);
const wrongIn = (answers) => localOf(answers).filter(({ isWrong }) => isWrong).length;

function printThousands(answers) {
  for (let first = 0; first < answers.length; first += 1000) {
    const part = answers.slice(first, first + 1000);
    const [local, calls] = [localOf(part).length, part.at(-1).calls - part[0].calls];
    const agreement = local > 0 ? percent(1 - wrongIn(part) / local) : "-";
    console.log(
      `  to ${first + part.length}: ${percent(local / part.length)} local at ${agreement}; ${calls} upstream calls`,
    );
  }
}

const cases = values.cases.split(",");
if (cases.includes("drift") || cases.includes("latency")) {
  const run = await start((state) => labelOf.get(state));
  const answers = await run.send(Math.min(10_000, rows.length));
  console.log(
    `from an empty folder: the first local answer is to request ${answers.findIndex(({ isLocal }) => isLocal) + 1}`,
  );
  printThousands(answers);
  if (cases.includes("latency")) {
    // The first local answers are slow until their code is compiled.
    const warm = localOf(answers).slice(300);
    for (const during of [false, true]) {
      const times = Float64Array.from(
        warm.filter(({ isTraining }) => isTraining === during),
        ({ ms }) => ms,
      ).sort();
      console.log(
        `${times.length} local answers ${during ? "during a" : "with no"} training: 99th percentile ${quantile(times, 0.99).toFixed(2)} ms`,
      );
    }
  }
  if (cases.includes("drift")) {
    const moved = shuffle(random, [...labels]).slice(0, Math.max(2, Math.round(labels.length / 4)));
    const swapped = new Map(moved.map((label, index) => [label, moved[(index + 1) % moved.length]]));
    run.policy = (state) => swapped.get(labelOf.get(state)) ?? labelOf.get(state);
    const after = await run.send(6000);
    console.log(`a quarter of the labels swapped: ${wrongIn(after)} wrong local answers in 6,000 requests`);
    printThousands(after);
  }
  await run.stop();
}

if (cases.includes("random")) {
  const run = await start(() => pick(random, labels));
  const local = localOf(await run.send(5000)).length;
  const statuses = (await run.status()).models.map(({ status }) => status);
  console.log(`an upstream that answers at random: ${local} local answers; the models are ${statuses.join(", ")}`);
  await run.stop();
}
