// What needs no compiler. tests/interop/export.test.ts runs the files.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Names, wordsOf } from "../../src/export/c/names.js";
import { roundDown, roundUp } from "../../src/export/float32.js";
import { encodeState, exportModel } from "../../src/export.js";
import { Engine } from "../../src/index.node.js";
import { hideCategory } from "../../src/inputs/categories.js";
import { trainRows } from "../../src/train.node.js";
import { ROOT, workshop } from "../support/cli.js";
import { categoryField, numberField, randomModel } from "../support/export-models.js";

const { path, refuse, succeed, write } = workshop();
const questions = [{ id: "q", keys: ["a", "b"] }];

describe("the command", () => {
  test.each([
    ["types", "nano.ts"],
    ["c", "nano.h"],
    ["onnx", "nano.onnx"],
  ])("--to %s writes what the library gives, and replaces only its own files", async (to, out) => {
    write(out, "my own work\n");
    expect(refuse(`export s2-nano --to ${to} --out ${out}`)).toContain("--force");
    succeed(`export s2-nano-doom --to ${to} --out ${out} --force`);
    succeed(`export s2-nano --to ${to} --out ${out}`);
    const { content } = exportModel(await Engine.load("s2-nano"), { to, name: "nano" });
    expect(readFileSync(path(out)).equals(Buffer.from(content))).toBe(true);
  });

  test("standard output takes the model's name, or --name", () => {
    expect(succeed("export s2-nano --to c --out -").stdout).toContain("void s2_nano_ask(");
    expect(succeed("export s2-nano --to c --out - --name drone").stdout).toContain("void drone_ask(");
  });

  test("the thresholds are those of the flags", async () => {
    const { stdout } = succeed("export s2-nano --to c --out - --abstain-below move=0.75 --exit-threshold 1");
    const headerWith = async (options) => exportModel(await Engine.load("s2-nano", options), { to: "c" }).content;
    expect(stdout === (await headerWith({ abstainBelow: { move: 0.75 }, exitThreshold: 1 }))).toBe(true);
    expect(stdout === (await headerWith({ exitThreshold: 1 }))).toBe(false);
    expect(stdout === (await headerWith({ abstainBelow: { move: 0.75 } }))).toBe(false);
  });

  test.each([
    ["s2-format-2.gguf --to c", /reads note, tags as text/],
    ["s2-format-1.gguf --to onnx", /reads note as text.*--ignore/],
    ["s2-encoder-format-2.gguf --to onnx", /reads text as text/],
    ["s1-pico --to c", /s1 model.*--arch s2-nano/],
    ["golden/s1-pico-random.gguf --to types", /lists no questions/],
    ["s2-nano --to rust", /must be one of types, c, onnx, but is "rust"/],
    ["s2-nano --to types --abstain-below 0.5", /types hold no thresholds/],
    ["s2-nano --to c --target-accuracy 0.9", /keeps no thresholds for other targets/],
    ["s2-nano", /--to/],
  ])("%s is refused", (args, message) => {
    const words = args.split(" ").map((word) => (word.endsWith(".gguf") ? join(ROOT, "tests/fixtures", word) : word));
    expect(refuse(["export", ...words, "--out", "refused"])).toMatch(message);
    expect(existsSync(path("refused"))).toBe(false);
  });

  test("a declaration file cannot hold the questions", () => {
    expect(refuse("export s2-nano --to types --out nano.d.ts")).toContain("plain .ts file");
  });
});

describe("encodeState", () => {
  const floatsOf = (engine, state) => [...encodeState(engine, state)];
  const word = (number) => Math.fround(number * 1e33);

  test("gives each field one float, in the model's order", async () => {
    const engine = await randomModel({
      questions,
      pairs: true,
      fields: [
        numberField("x"),
        numberField("near", [1, 2], { categories: ["none", "?"] }),
        categoryField("plan", ["team", "basic"]),
        categoryField("room", ["20", "3", "lobby"]),
        categoryField("paid", ["unsure", "yes", "no"]),
      ],
      formats: [{ name: "paid", kind: "category", truth: ["No", "Yes"] }],
    });
    expect(floatsOf(engine, { paid: true, room: 3, plan: "BASIC", near: "?", x: 99.5 })).toEqual([
      99.5,
      word(7002),
      1,
      3,
      1,
    ]);
    expect(floatsOf(engine, "near 1.5 plan team room lobby paid unsure")).toEqual([NaN, 1.5, 0, word(7003), 2]);
    expect(floatsOf(engine, { x: "broken", near: "new", plan: "new", room: null, paid: "no" })).toEqual([
      Infinity,
      word(7000),
      word(7000),
      NaN,
      0,
    ]);
    expect(floatsOf(engine, { x: -1e300 })[0]).toBe(-3.4028234663852886e38);
    expect(() => encodeState(engine, { y: 1 })).toThrow(/none of the model's inputs/);
  });

  test("takes dates and lists apart", async () => {
    const fields = [numberField("due:month"), categoryField("due:weekday", ["mon", "wed"]), numberField("costs:sum")];
    const engine = await randomModel({ questions, fields, dates: ["due"], lists: [{ name: "costs", positions: 0 }] });
    expect(floatsOf(engine, { due: "2024-01-31", costs: [2, 3.5] })).toEqual([1, 1, 5.5]);
  });
});

test("no export spells a hidden category, and C and ONNX warn of it", async () => {
  const owners = ["Ada Quill", "Bo Marsh"];
  const rows = Array.from({ length: 80 }, (_, row) => ({ owner: owners[row % 2], size: row % 7, late: row % 2 === 0 }));
  const { engine } = await trainRows(rows, { label: "late", inputs: ["owner", "size"], arch: "s2-pico", threads: 1 });
  expect(engine.info().inputs).toContainEqual(expect.objectContaining({ name: "owner", hidden_categories: 2 }));
  for (const to of ["types", "c", "onnx"]) {
    const { content, warnings } = exportModel(engine, { to });
    expect(Buffer.from(content).toString("latin1")).not.toMatch(/quill|marsh/i);
    expect(warnings).toEqual(to === "types" ? [] : [expect.stringMatching(/hides categories of owner.*`reveal`/)]);
  }
});

test("a number cannot be mistaken for a hidden category", async () => {
  const engine = await randomModel({ questions, fields: [categoryField("shop", ["0", "1"].map(hideCategory))] });
  expect(encodeState(engine, { shop: 1 })[0]).toBeGreaterThan(1e36);
});

test("numbers that floats cannot hold are named", async () => {
  const exported = async (knots) =>
    exportModel(await randomModel({ questions, fields: [numberField("x"), numberField("at", knots)] }), { to: "c" });
  expect((await exported([0, 1.7e9])).warnings).toEqual([]);
  expect((await exported([1.7e9, 1.7e9 + 3600])).warnings).toEqual([expect.stringContaining("too coarse for at,")]);
  for (const knots of [
    [0, 1e39],
    [-3e38, 3e38],
  ])
    await expect(exported(knots)).rejects.toThrow("numbers of at are too large");
});

test("a limit is rounded to the float on its inner side", () => {
  expect([roundDown(0.1), roundUp(0.1)]).toEqual([13421772 * 2 ** -27, 13421773 * 2 ** -27]);
  expect([roundDown(-0.1), roundUp(-0.1)]).toEqual([-13421773 * 2 ** -27, -13421772 * 2 ** -27]);
  expect([roundDown(0.5), roundUp(0.5), roundDown(1e-60), roundUp(1e-60)]).toEqual([0.5, 0.5, 0, 2 ** -149]);
  expect([roundUp(-Infinity), roundDown(Infinity)]).toEqual([-3.4028234663852886e38, 3.4028234663852886e38]);
});

describe("names in C", () => {
  test.each([
    ["Bill length (mm)", "Bill_length_mm"],
    ["größe", "gro_udf_e"],
    ["温度", "u6e29_u5ea6"],
    ["<=50K", "lt_eq_50K"],
    ["-1", "minus_1"],
    ["?", "question_mark"],
    ["", "blank"],
  ])("%j is %s", (name, words) => expect(wordsOf(name)).toBe(words));

  test("a member is no keyword or macro, and a name that needs no change keeps it", () => {
    const members = new Names("pole").members([
      "a b",
      "a_b",
      "a_b_2",
      "class",
      "NAN",
      "errno",
      "2nd",
      "pole_angle",
      "maxSpeed",
    ]);
    expect(members).toEqual(["a_b_3", "a_b", "a_b_2", "class_", "nan", "errno_", "_2nd", "pole_angle", "maxSpeed"]);
  });

  test("a constant is no macro of math.h, and no two are the same", () => {
    const names = new Names("m");
    expect(["pi_2", "a_b", "A_b"].map((words) => names.constant(words))).toEqual(["M_PI_2_", "M_A_B", "M_A_B_2"]);
  });
});
