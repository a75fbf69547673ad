// One set of states holds the engine, the C header and the ONNX file together.
import { execFileSync, spawnSync } from "node:child_process";
import { beforeAll, describe, expect, test } from "vitest";
import { createRandom, pick, uniform } from "../../src/base/random.js";
import { range } from "../../src/base/statistics.js";
import { encodeState, exportModel } from "../../src/export.js";
import { Engine } from "../../src/index.node.js";
import { hideCategory } from "../../src/inputs/categories.js";
import { trainGames, trainRows } from "../../src/train.node.js";
import { workshop } from "../support/cli.js";
import { categoryField, numberField, ODD_NAMES, oddModel, randomModel } from "../support/export-models.js";
import { CORTEX_M4, runC, runOnnx, STRICT } from "../support/export-runtimes.mjs";
import { differences, engineAnswers, wildStates } from "../support/export-vectors.mjs";
import { PYTHON, python } from "../support/python.js";

const { folder, path, succeed, write } = workshop();
const run = (command, ...args) => execFileSync(command, args, { cwd: folder, encoding: "utf8", stdio: "pipe" });

const BUILDS = {
  plain: ["-std=c99", "-O2"],
  native: ["-O3", "-march=native"],
  // As a microcontroller runs it, with no vectors.
  checked: ["-std=c99", "-O1", "-U__SSE2__", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
};
const DOUBTS = ["out_of_range", "missing_input", "unreadable_value"];

/** Returns the engine's answers, which must include some that do not abstain and some for each of `reasons`. */
function expectSame(engine, states, reasons, builds = ["plain"]) {
  const expected = engineAnswers(engine, states);
  const rows = states.map((state) => encodeState(engine, state));
  const [header, onnx] = ["c", "onnx"].map((to) => exportModel(engine, { to, name: "model" }).content);
  const results = builds.map((build) => [build, runC(folder, header, rows, BUILDS[build])]);
  for (const [runtime, answers] of [...results, ["onnx", runOnnx(PYTHON, folder, onnx, rows)]]) {
    const { greatest, abstentions } = differences(expected, answers);
    expect(greatest, runtime).toBeLessThan(1e-5);
    expect(abstentions, runtime).toBe(0);
  }
  const seen = [...new Set(expected.flat().map(({ reason }) => reason))];
  expect(seen).toEqual(expect.arrayContaining([undefined, ...reasons]));
  return expected.flat();
}

describe("a game's model", () => {
  test("s2-nano, with three games in one file", async () => {
    const engine = await Engine.load("s2-nano");
    const answers = expectSame(engine, wildStates(engine, 10_000), DOUBTS, ["plain", "native"]);
    // The engine answers where no known value would change its answer, and the exports do not.
    expect(answers.filter(({ isDoubtful, reason }) => isDoubtful && !reason).length).toBeGreaterThan(100);
  });

  test("two games that share their questions' ids, with answers at every exit", async () => {
    const engine = await Engine.load("s2-nano-doom", { exitThreshold: 0.9999 });
    const answered = expectSame(engine, wildStates(engine, 1000), DOUBTS).filter(({ reason }) => !reason);
    expect(new Set(answered.map(({ exit }) => exit))).toEqual(new Set([0, 1, 2]));
  });

  test("Flappy, newly trained", async () => {
    const { engine } = await trainGames("flappy", { states: 2000, rounds: 1, arch: "s2-pico", threads: 1 });
    expectSame(engine, wildStates(engine, 3000), DOUBTS);
  });
});

describe("a table's model", () => {
  const OWNERS = ["Ada Quill", "Bo Marsh", "Émile Roux", "李 🙂"];
  let [bytes, rows] = [];

  beforeAll(async () => {
    const random = createRandom(5);
    rows = range(900).map(() => {
      const [dose, pressure, debt] = [uniform(random, 1e-9, 9e-9), uniform(random, 2e5, 9e5), -uniform(random, 1, 70)];
      const [plan, owner, room] = [["basic", "pro", "team"], OWNERS, [3, 1, 20]].map((values) => pick(random, values));
      const [paid, tick, day] = [random() < 0.5, random() < 0.5, 1 + Math.floor(28 * random())];
      const [place, flags] = [room / 20 + OWNERS.indexOf(owner) / 3, Number(paid) + Number(tick) + Number(day % 7 < 2)];
      const load = dose * 2e8 + pressure / 4e5 + debt / 40 + place + flags + random();
      return {
        ...{ dose, pressure, debt: random() < 0.1 ? null : debt, plan, owner, room },
        ...{ paid: paid ? "yes" : "no", tick: tick ? "x" : "", born: `2024-02-${String(day).padStart(2, "0")}` },
        team: plan === "pro" ? "sales" : load > 4.5 ? "tech" : "billing",
        priority: load < 4 ? "low" : load < 5.5 ? "medium" : "high",
        late: load + random() > 5,
      };
    });
    const options = { label: ["team", "priority", "late"], kinds: { room: "category" }, threads: 1 };
    ({ bytes } = await trainRows(rows, { ...options, arch: "s2-pico", precision: "f32" }));
  });

  const REASONS = [...DOUBTS, "unknown_category", "low_confidence"];
  const statesOf = (engine, count) => wildStates(engine, count, { owner: OWNERS });

  test("with choice, score and noul questions", async () => {
    const engine = await Engine.load(bytes);
    const { inputs, questions } = engine.info();
    expect(questions.map(({ type }) => type)).toEqual(["choice", "score", "noul"]);
    expect(inputs.map(({ name }) => name).sort()).toEqual(Object.keys(rows[0]).slice(0, 9).sort());
    const reversed = statesOf(engine, 1000).map((state) => new Map([...state].reverse()));
    expectSame(engine, [...statesOf(engine, 10_000), ...rows, ...reversed], REASONS, ["plain", "native"]);
  });

  test.each([
    ["f16", { targetAccuracy: 0.8 }],
    ["bf16", { abstainBelow: { team: { sales: 0.999 }, late: 0.7 } }],
    ["q8_0", { exitThreshold: 0.6 }],
  ])("in %s, loaded with %j", async (precision, options) => {
    const engine = await Engine.load((await Engine.load(bytes)).convert(precision), options);
    expectSame(engine, statesOf(engine, 1000), REASONS);
  });

  test("the header finds a hidden category by its text", async () => {
    const engine = await Engine.load(bytes);
    const column = engine.runtime.model.definition.inputs.fields.findIndex(({ name }) => name === "owner");
    const texts = ["Ada Quill", "  bo   MARSH ", "émile Roux", "李 🙂", "Nobody Known", ""];
    write("desk.h", exportModel(engine, { to: "c", name: "desk" }).content);
    const prints = texts.map((text) => `printf("%.9g\\n", desk_owner_code("${text}"));`).join("\n");
    write("find.c", `#include <stdio.h>\n#include "desk.h"\nint main(void) {\n${prints}\nreturn 0; }\n`);
    run("gcc", "-std=c99", ...STRICT, "find.c", "-o", "find", "-lm");
    const codes = Float32Array.from(run("./find").trim().split("\n"), Number);
    expect([...codes]).toEqual(texts.map((owner) => encodeState(engine, { owner })[column]));
    expect(new Set(codes).size).toBe(texts.length);
  });
});

describe("a model of any shape", () => {
  const fields = [
    numberField("tenths", [0.1, 0.2, 0.30000000000000004, 0.7], { range: [0.05, 1.3] }),
    numberField("decaying", [0, 1e-300, 1e-60, 1e-20, 1]),
    numberField("huge", [-3e38, 0, 3e38]),
    numberField("clock", [1.7e9 + 0.5, 1.7e9 + 100, 1.7e9 + 130, 1.7e9 + 900]),
    numberField("constant", [4]),
    numberField("many", range(60)),
    numberField("count", [0, 1, 5], { open: true }),
    numberField("mixed", [1, 2, 9], { categories: ["?", "x"] }),
    categoryField("city", ["oslo", "lima"], { open: true }),
    categoryField("shop", range(40).map(String)),
    categoryField("empty", []),
  ];
  const names = fields.slice(0, -1).map(({ name }) => name);
  const questions = [
    { id: "all", keys: range(11).map(String), inputs: names, abstain_below: Array(11).fill(0.3) },
    { id: "few", keys: ["a", "b", "none"], inputs: names.slice(4), required: [], least_inputs: 4, out_of_scope: 2 },
    { id: "format 1", keys: ["a", "b"], inputs: names, required: undefined, exit_threshold: 1 },
    { id: "ends", keys: ["a", "b", "c"], inputs: ["many", "shop"], abstain_below: [0, 1, 2], exit_threshold: 0 },
    { id: "lone", keys: ["a"], inputs: ["tenths"] },
  ];

  test.each([
    { width: 32, hidden: 32, blocks: 0 },
    { width: 96, hidden: 32, blocks: 3 },
  ])("%j", async (sizes) => {
    const formats = [{ name: "mixed", kind: "number", gaps: ["-999", "65535", "0"] }];
    const engine = await randomModel({ fields, formats, questions, sizes });
    const reasons = [...DOUBTS, "unknown_category", "low_confidence", "out_of_scope"];
    expectSame(engine, wildStates(engine, 600), reasons, Object.keys(BUILDS));
  });

  test("a sharp one, with thresholds close to 1", async () => {
    const sure = { keys: ["a", "b", "c"], abstain_below: [0.999999, 0.9999999, 1], exit_threshold: 0.9999999 };
    const sharp = { sizes: { width: 64, hidden: 128, blocks: 2 }, gain: 40, questions: [{ id: "sure", ...sure }] };
    const engine = await randomModel({
      ...sharp,
      fields: range(8).map((index) => numberField(`f${index}`, [-1.1, 0.3, 2.7])),
    });
    const isHealthy = (state) => [...state.values()].every((value) => value !== null);
    expectSame(engine, wildStates(engine, 6000).filter(isHealthy), ["low_confidence"], ["native"]);
  });

  test("C adds in the engine's order, so large logits round alike", async () => {
    const engine = await randomModel({
      fields: fields.slice(0, 2),
      questions: [{ id: "q", keys: ["a", "b"] }],
      offset: 1000,
    });
    const states = range(500).map((step) => ({ tenths: Math.fround(0.1 + step / 1000), decaying: (step % 8) / 8 }));
    const header = exportModel(engine, { to: "c", name: "model" }).content;
    const rows = states.map((state) => encodeState(engine, state));
    expect(differences(engineAnswers(engine, states), runC(folder, header, rows, BUILDS.native)).greatest).toBeLessThan(
      1e-6,
    );
  });

  test("an infinity, or a word's code in a field of numbers, abstains", async () => {
    const even = { id: "q", keys: ["a", "b"], abstain_below: [0, 0], required: [] };
    const engine = await randomModel({ fields: [numberField("x"), numberField("y")], questions: [even] });
    const expected = engineAnswers(engine, [{ x: 1, y: 1 }, ...Array(3).fill({ x: "broken", y: 1 })]);
    expect(expected.map(([{ reason }]) => reason)).toEqual([undefined, ...Array(3).fill("unreadable_value")]);
    const rows = [1, Infinity, -Infinity, 7e36].map((x) => Float32Array.of(x, 1));
    const [header, onnx] = ["c", "onnx"].map((to) => exportModel(engine, { to, name: "model" }).content);
    for (const answers of [runC(folder, header, rows), runOnnx(PYTHON, folder, onnx, rows)])
      expect(differences(expected, answers)).toEqual({ greatest: expect.closeTo(0, 5), abstentions: 0 });
  });
});

describe("names", () => {
  const HEADERS = ["assert", "complex", "errno", "inttypes", "iso646", "signal", "stdbool", "stdio", "stdlib"];

  test("any text may be a field, a question, an option or a category", async () => {
    const engine = await oddModel();
    expectSame(engine, wildStates(engine, 100), ["out_of_range"]);
    const includes = HEADERS.map((name) => `#include <${name}.h>\n`).join("");
    const print = "for (int option = 0; option < COUNT; option++) puts(model_int_name(option));";
    write("odd.c", `${includes}#include "model.h"\nint main(void) { ${print} return 0; }\n`);
    const printed = `${ODD_NAMES.map((name) => name.toWellFormed().split("\0")[0].slice(0, 4095)).join("\n")}\n`;
    for (const compiler of ["gcc -std=c99", "gcc -std=gnu2x -D_GNU_SOURCE", "g++ -std=gnu++20 -x c++"]) {
      run(...compiler.split(" "), ...STRICT, `-DCOUNT=${ODD_NAMES.length}`, "odd.c", "-o", "odd");
      expect(run("./odd")).toBe(printed);
    }
  });

  const POLE = {
    fields: ["x", "speed", "angle", "spin"].map((name) => numberField(name)),
    questions: [
      { id: "action", keys: ["left", "right"] },
      { id: "falls", type: "noul", keys: ["false", "true"] },
      { id: "risk", type: "score", keys: ["0", "1", "2"] },
    ],
  };

  test("a program has two headers, and one of them in two files, one of which is C++", async () => {
    const engine = await randomModel(POLE);
    write("pole.gguf", engine.convert("f32"));
    succeed("export pole.gguf --to c --out pole.h");
    succeed(["export", "s2-nano", "--to", "c", "--out", "3 games.h"]);
    write(
      "main.c",
      `#include <stdio.h>
#include "pole.h"
#include "pole.h"
#include "3 games.h"
int other(void);
int main(void) {
  pole_state state = { .x = 0, .speed = 0, .angle = 0.125f, .spin = 0 };
  pole_answers answers;
  model_3_games_state frame = model_3_games_empty_state();
  model_3_games_answers flown;
  frame.vy = -12, frame.dx = -4, frame.up = 13, frame.dn = 3, frame.nxt = 4, frame.alt = 25;
  pole_ask(&state, &answers);
  model_3_games_ask(&frame, &flown);
  printf("[%d, %d, %d, %f, %f, %d, %d, %d]", answers.action.choice == POLE_ACTION_RIGHT, other(), answers.action.abstain,
    answers.falls.noul, answers.risk.score, flown.action.choice == MODEL_3_GAMES_ACTION_THRUST, flown.action.abstain, flown.move.abstain);
  return 0;
}
`,
    );
    write(
      "other.cpp",
      `#include "pole.h"
extern "C" int other() {
  const pole_state state = {0, 0, 0.125f, 0};
  pole_answers answers;
  pole_ask(&state, &answers);
  return answers.action.choice;
}
`,
    );
    run("gcc", "-std=c99", ...STRICT, "-c", "main.c");
    run("g++", "-std=c++11", ...STRICT, "other.cpp", "main.o", "-o", "both");
    const { action, falls, risk } = engine.ask({ x: 0, speed: 0, angle: 0.125, spin: 0 });
    const [choice, abstain] = [Number(action.choice === "right"), Number(action.abstain)];
    const numbers = [falls.noul, risk.score].map((value) => expect.closeTo(value, 5));
    expect(JSON.parse(run("./both"))).toEqual([choice, choice, abstain, ...numbers, 1, 0, 1]);
  });

  test("two models of one name do not compile together, and nor does a build that hides gaps", async () => {
    write("first.h", exportModel(await randomModel(POLE), { to: "c", name: "pole" }).content);
    write("second.h", exportModel(await randomModel({ ...POLE, gain: 2 }), { to: "c", name: "pole" }).content);
    const errorOf = (...flags) =>
      spawnSync("gcc", ["-fsyntax-only", ...flags], { cwd: folder, encoding: "utf8" }).stderr;
    expect(errorOf("-include", "first.h", "-x", "c", "second.h")).toContain("conflicting types");
    expect(errorOf("-Ofast", "-x", "c", "first.h")).toContain("-fno-finite-math-only");
    expect(errorOf("-Ofast", "-fno-finite-math-only", "-x", "c", "first.h")).toBe("");
  });

  test("the ONNX file has its stated inputs and outputs, and only operators that Unity lists", async () => {
    const fields = [...POLE.fields, categoryField("mode", ["calm", hideCategory("secret")])];
    write("pole.onnx", exportModel(await randomModel({ ...POLE, fields }), { to: "onnx" }).content);
    const script = `
import json, sys, onnx, onnxruntime
model, session = onnx.load(sys.argv[1]), onnxruntime.InferenceSession(sys.argv[1])
print(json.dumps({
  "opsets": [[entry.domain, entry.version] for entry in model.opset_import],
  "values": [[value.name, value.type, value.shape] for value in session.get_inputs() + session.get_outputs()[:2]],
  "fields": json.loads(session.get_modelmeta().custom_metadata_map["skycmd.fields"]),
  "operators": sorted({node.op_type for node in model.graph.node}),
}))`;
    const { operators, ...rest } = JSON.parse(python(script, path("pole.onnx")));
    expect(rest).toEqual({
      opsets: [["", 13]],
      values: [
        ["state", "tensor(float)", ["batch", 5]],
        ["action_probabilities", "tensor(float)", ["batch", 2]],
        ["action_abstain", "tensor(bool)", ["batch"]],
      ],
      fields: [
        ...POLE.fields.map(({ name }) => ({ name })),
        { name: "mode", codes: { calm: 7.001e36 }, unknown: 7e36 },
      ],
    });
    // Those of this graph that were found in the manual of Unity's Sentis.
    const listed = `Add ArgMax Cast Concat Div Gather GatherElements GatherND Gemm GreaterOrEqual IsNaN LessOrEqual MatMul
      Min Mul Not Pow ReduceMean ReduceMin ReduceSum Relu Reshape Softmax Split Sqrt Sub Transpose Where`;
    expect(operators).toEqual(listed.split(/\s+/));
  });
});

describe("the header", () => {
  const PICKY = ["-Wconversion", "-Wdouble-promotion", "-Wfloat-equal", "-Wshadow", "-Wundef", "-Wvla", "-Wcast-qual"];

  beforeAll(async () => {
    const fields = [numberField("x"), categoryField("owner", [hideCategory("a")])];
    const small = await randomModel({
      fields,
      questions: [{ id: "q", keys: ["a"] }],
      sizes: { width: 32, hidden: 32, blocks: 0 },
    });
    write("small.h", exportModel(small, { to: "c", name: "small" }).content);
    succeed("export s2-nano --to c --out nano.h");
    const calls = ["small", "nano"].map(
      (name) => `void ${name}(const ${name}_state *s, ${name}_answers *a) { ${name}_ask(s, a); }`,
    );
    write("board.c", `#include "small.h"\n#include "nano.h"\n${calls.join("\n")}\n`);
  });

  test.each([
    "gcc -std=c99 -O0",
    "gcc -std=c99 -O3 -march=native",
    "g++ -x c++ -std=c++11 -O2",
    `arm-none-eabi-gcc -std=c99 -Os -mcpu=cortex-m4 -mthumb`,
  ])("compiles clean with %s", (compiler) => {
    const [command, ...flags] = compiler.split(" ");
    const { status, stderr } = spawnSync(command, [...flags, ...STRICT, ...PICKY, "-c", "board.c"], {
      cwd: folder,
      encoding: "utf8",
    });
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  });

  test("on a Cortex-M4 it has no variable, and calls only arithmetic", () => {
    run("arm-none-eabi-gcc", "-std=c99", "-O2", ...CORTEX_M4, ...STRICT, "-c", "board.c");
    const [, data, bss] = run("arm-none-eabi-size", "board.o").match(/\d+/g).map(Number);
    expect([data, bss]).toEqual([0, 0]);
    const called = run("arm-none-eabi-nm", "--undefined-only", "--just-symbols", "board.o").trim().split("\n");
    expect(called).toContain("expf");
    // A compiler brings its own routines for doubles and for copying.
    expect(called.filter((name) => !/^(expf|sqrtf|memset|memcpy|__aeabi_\w+)$/.test(name))).toEqual([]);
  });
});
