// The figures of docs/export.md: a Flappy decision in C, the engine and onnxruntime, and a header's size on a Cortex-M4.
// It needs gcc, arm-none-eabi-gcc and `npm run setup:python`.
// node bench/export.mjs [MODEL…]
import { readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { encodeState, exportModel } from "../dist/export.js";
import { GameSession, games } from "../dist/games.js";
import { Engine } from "../dist/index.node.js";
import { bytesOf, CORTEX_M4, runC, runOnnx, STRICT } from "../tests/support/export-runtimes.mjs";
import { differences, engineAnswers, wildStates } from "../tests/support/export-vectors.mjs";
import { execute, median, microsEach, scratchFile } from "./race.mjs";

// The command line gives the engine fused multiply-add in the same way.
if (process.versions.node.startsWith("20.")) setFlagsFromString("--experimental-wasm-relaxed-simd");

const PYTHON = fileURLToPath(new URL("../.venv/bin/python", import.meta.url));
const FOLDER = dirname(scratchFile("model.h"));
const NATIVE = ["-O3", "-march=native"];
const ROUNDS = 7;

// Each peer prints the µs of a decision, over as many passes as fill a third of a second.
const TIME_C = `#include <stdio.h>
#include <time.h>
#include "model.h"
static model_state states[1 << 16];
model_answers answers;
int main(int count, char **words) {
  const size_t size = fread(states, sizeof *states, 1 << 16, fopen(words[count - 1], "rb"));
  void (*volatile ask)(const model_state *, model_answers *) = model_ask;
  const clock_t start = clock();
  double asked = 0;
  for (; clock() - start < CLOCKS_PER_SEC / 3; asked += size)
    for (size_t state = 0; state < size; state++) ask(&states[state], &answers);
  printf("%f", 1e6 * (clock() - start) / CLOCKS_PER_SEC / asked);
}`;

const TIME_ONNX = `
import sys, time, numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(sys.argv[1], options)
states = numpy.fromfile(sys.argv[2], numpy.float32).reshape(-1, int(sys.argv[3]), session.get_inputs()[0].shape[1])
feeds = [{"state": batch} for batch in states]
session.run(None, feeds[0])
start, asked = time.perf_counter(), 0
while time.perf_counter() - start < 1 / 3:
    for feed in feeds:
        session.run(None, feed)
    asked += states.shape[0] * states.shape[1]
print(1e6 * (time.perf_counter() - start) / asked)`;

/** The frames of the model's own play, in order. */
function flappyStates(engine) {
  const session = new GameSession("flappy", 1);
  return Array.from({ length: 4000 }, () => {
    if (session.done()) session.reset();
    const state = session.observe();
    while (!session.stepAi(engine).decided && !session.done());
    return state;
  });
}

function compare(engine, header, onnx, states) {
  const [expected, rows] = [engineAnswers(engine, states), states.map((state) => encodeState(engine, state))];
  return {
    "C, -O2": differences(expected, runC(FOLDER, header, rows)),
    [`C, ${NATIVE.join(" ")}`]: differences(expected, runC(FOLDER, header, rows, NATIVE)),
    onnxruntime: differences(expected, runOnnx(PYTHON, FOLDER, onnx, rows)),
  };
}

async function race(engine, header, onnx) {
  const states = flappyStates(engine);
  for (const [peer, { greatest, abstentions }] of Object.entries(compare(engine, header, onnx, states)))
    if (!(greatest <= 1e-5) || abstentions > 0) throw new Error(`${peer} does not give the engine's answers.`);
  const [file, source, program] = ["states", "time.c", "time"].map(scratchFile);
  writeFileSync(file, bytesOf(states.map((state) => encodeState(engine, state))));
  writeFileSync(source, TIME_C);
  execute("gcc", [...NATIVE, source, "-o", program, "-lm"]);
  const { questions } = games.flappy;
  const { runtime } = engine;
  const isFlappy = (_, index) => runtime.model.definition.questions[index].source === "game:flappy";
  const bound = runtime
    .learned()
    .filter(isFlappy)
    .map((asked) => asked.bound);
  const answer = (state) => runtime.decide(state, bound);
  const inOnnx = (batch) => Number(execute(PYTHON, ["-c", TIME_ONNX, scratchFile("model.onnx"), file, String(batch)]));
  const peers = {
    C: () => Number(execute(program, [file])),
    "engine.ask": () => microsEach(states, (all) => all.map((state) => engine.ask(state, questions))),
    "the engine inside a game, with no answer objects": () => microsEach(states, (all) => all.map(answer)),
    "onnxruntime, one state": () => inOnnx(1),
    "onnxruntime, in batches of 1,000": () => inOnnx(1000),
  };
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    rounds.push({});
    for (const [peer, time] of Object.entries(peers)) rounds[round][peer] = await time();
  }
  const figure = (of) => Number(median(rounds.map(of)).toPrecision(3));
  return Object.keys(peers).map((peer) => ({
    peer,
    µs: figure((times) => times[peer]),
    "C's share": figure((times) => times.C / times[peer]),
  }));
}

/** The bytes of `model_ask` and of its deepest chain of frames, short of the few routines of libm and libgcc. */
function onCortexM4() {
  const [source, object] = ["board.c", "board.o"].map(scratchFile);
  writeFileSync(source, '#include "model.h"\nvoid ask(const model_state *s, model_answers *a) { model_ask(s, a); }\n');
  execute("arm-none-eabi-gcc", [
    "-std=c99",
    "-O2",
    ...CORTEX_M4,
    ...STRICT,
    "-fcallgraph-info=su",
    "-c",
    source,
    "-o",
    object,
  ]);
  const [text, data, bss] = execute("arm-none-eabi-size", [object]).match(/\d+/g).map(Number);
  const graph = readFileSync(scratchFile("board.ci"), "utf8");
  const frames = new Map([...graph.matchAll(/title: "(.*?)".*\\n(\d+) bytes/g)].map(([, name, size]) => [name, +size]));
  const calls = [...graph.matchAll(/sourcename: "(.*?)" targetname: "(.*?)"/g)];
  const depth = (name) =>
    (frames.get(name) ?? 0) + Math.max(0, ...calls.flatMap(([, from, to]) => (from === name ? depth(to) : [])));
  return { flash: text + data, "static RAM": data + bss, stack: depth("ask") };
}

for (const source of process.argv.length > 2 ? process.argv.slice(2) : ["s2-nano"]) {
  const engine = await Engine.load(source);
  const [header, onnx] = ["c", "onnx"].map((to) => exportModel(engine, { to, name: "model" }).content);
  console.log(`${source}, against the engine on 10,000 states with gaps and wild values`);
  console.table(compare(engine, header, onnx, wildStates(engine, 10_000)));
  console.table({ "Cortex-M4, bytes": onCortexM4() });
  if (engine.info().questions.some(({ source }) => source === "game:flappy"))
    console.table(await race(engine, header, onnx));
}
