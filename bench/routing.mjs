// Routing among tools, beside BM25 and beside the cosines of transformers.js. node bench/routing.mjs FOLDER
// The folder has three logs of requests that offer some tools and "none": train.jsonl, test.jsonl and test-new.jsonl.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { env, pipeline } from "@huggingface/transformers";
import bm25 from "wink-bm25-text-search";
import { formatTable } from "../dist/cli/print/output.js";
import { trainLog, trainQuestions } from "../dist/train.node.js";
import { secondsOf } from "./race.mjs";

const linesOf = (part) =>
  readFileSync(join(process.argv[2], `${part}.jsonl`), "utf8")
    .trim()
    .split("\n");
const [train, ...tests] = ["train", "test", "test-new"].map((part) => linesOf(part).map((line) => JSON.parse(line)));
const toolsOf = ({ questions }) => Object.entries(questions.tool.criteria).filter(([key]) => key !== "none");
const tools = new Map([...train, ...tests.flat()].flatMap(toolsOf));
const textOf = (key) => `${key.replace(/([a-z])([A-Z])/g, "$1 $2").replaceAll("_", " ")}: ${tools.get(key)}`;
const isRight = (request, choice) => choice === request.answers.tool.choice;

/** A peer scores the offered tools, and answers "none" under the score that is best for the training requests. */
async function withCutoff(scoresOf) {
  const bestOf = async (request) => {
    const keys = toolsOf(request).map(([key]) => key);
    const scores = await scoresOf(request.state, keys);
    const score = Math.max(...scores);
    return { request, score, key: keys[scores.indexOf(score)] };
  };
  const seen = [];
  for (const request of train.slice(0, 1000)) seen.push(await bestOf(request));
  const choose = ({ score, key }, cutoff) => (score < cutoff ? "none" : key);
  const rightAt = (cutoff) => seen.filter((best) => isRight(best.request, choose(best, cutoff))).length;
  const [{ score: cutoff }] = seen
    .map(({ score }) => ({ score, right: rightAt(score) }))
    .sort((first, second) => second.right - first.right);
  return async (request) => ({ choice: choose(await bestOf(request), cutoff), abstain: false });
}

function withBm25() {
  const index = bm25();
  index.defineConfig({ fldWeights: { text: 1 } });
  index.definePrepTasks([(text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []]);
  for (const key of tools.keys()) index.addDoc({ text: textOf(key) }, key);
  index.consolidate();
  return withCutoff((state, keys) => {
    const scores = new Map(index.search(state, tools.size));
    return keys.map((key) => scores.get(key) ?? 0);
  });
}

async function withCosines() {
  env.remoteHost = process.env.HF_ENDPOINT ?? env.remoteHost;
  const session_options = { intraOpNumThreads: 1, interOpNumThreads: 1 };
  const extract = await pipeline("feature-extraction", "Xenova/all-MiniLM-L6-v2", { dtype: "q8", session_options });
  const embed = async (text) => (await extract(text, { pooling: "mean", normalize: true })).data;
  const vectors = new Map();
  for (const key of tools.keys()) vectors.set(key, await embed(textOf(key)));
  return withCutoff(async (state, keys) => {
    const vector = await embed(state);
    return keys.map((key) => vectors.get(key).reduce((sum, value, index) => sum + value * vector[index], 0));
  });
}

/** Like the peers, it has met every tool's text before it is timed. */
function withEngine({ engine }) {
  const criteria = Object.fromEntries(tools);
  engine.ask("a request to warm up with", { tool: { ...train[0].questions.tool, criteria } });
  return ({ state, questions }) => engine.ask(state, questions).tool;
}

const routers = {
  skycmd: async () => withEngine(await trainLog(linesOf("train"))),
  "`--encoder english`": async () => withEngine(await trainLog(linesOf("train"), { encoder: "english" })),
  "the same, with no rows": async () =>
    withEngine(await trainQuestions(train[0].questions, { encoder: "english", open: true })),
  BM25: withBm25,
  "transformers.js, cosines": withCosines,
};

const percent = (part, whole) => ((100 * part.length) / whole.length).toFixed(1);
const rows = [];
for (const [name, start] of Object.entries(routers)) {
  const route = await start();
  const answers = tests.map(() => []);
  const seconds = await secondsOf(async () => {
    for (const [part, requests] of tests.entries())
      for (const request of requests) answers[part].push([request, await route(request)]);
  });
  const right = (some) => some.filter(([request, { choice }]) => isRight(request, choice));
  const figures = answers.map((all) => {
    const answered = all.filter(([, { abstain }]) => !abstain);
    return [percent(right(all), all), percent(answered, all), percent(right(answered), answered)].join(" / ");
  });
  rows.push([name, ...figures, Math.round((1e6 * seconds) / answers.flat().length).toLocaleString("en")]);
}
console.log(formatTable([["router", "known tools", "new tools", "µs"], ...rows], 1));
