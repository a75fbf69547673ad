import { describe, expect, test } from "vitest";
import { createRandom, pick } from "../../src/base/random.js";
import { range } from "../../src/base/statistics.js";
import { labelReader } from "../../src/inputs/label-reader.js";
import { makeSplits } from "../../src/train/supervised/splits.js";
import { deskMessages } from "../support/desk.js";
import { file, readAs, toCsv } from "../support/tables.js";

const infer = (rows, options) => readAs(options, file("t.csv", toCsv(rows)));
const questionOf = async (column, labels, options = {}) =>
  (
    await infer(
      labels.map((label, row) => ({ note: `row ${row}`, [column]: label })),
      { label: column, ...options },
    )
  ).inferred.questions[0];

describe("a label column", () => {
  test.each([
    ["desk", ["rooms", "fines", "loans"], {}, "choice", ["fines", "loans", "rooms"]],
    [
      "desk",
      ["late fee", "room: group, large", "pr\u00eat", "pre\u0302t"],
      {},
      "choice",
      ["late fee", "prêt", "room: group, large"],
    ],
    ["region", ["NA", "EU", "APAC"], {}, "choice", ["APAC", "EU", "NA"]],
    ["sex", ["male", "NA", "female"], {}, "choice", ["female", "male"]],
    ["class", [9, 10, 8], {}, "choice", ["8", "9", "10"]],
    ["class", [9, "10.0", 8], { type: "score" }, "score", ["8", "9", "10.0"]],
    ["star_rating", [5, 1, 3], {}, "score", ["1", "3", "5"]],
    ["size", ["High", "Low", "Medium"], {}, "score", ["Low", "Medium", "High"]],
    [
      "hurry",
      ["today", "can wait"],
      { levels: ["can wait", "this week", "today"] },
      "score",
      ["can wait", "this week", "today"],
    ],
    ["late", ["Yes", "no", "TRUE", "Yes"], {}, "noul", ["no", "Yes"]],
    ["label", ["ham", "spam", "ham"], {}, "choice", ["ham", "spam"]],
    ["label", ["ham", "spam", "ham"], { type: "noul" }, "noul", ["ham", "spam"]],
    ["label", ["toxic", "not toxic", "toxic"], { type: "noul" }, "noul", ["not toxic", "toxic"]],
    ["label", ["ham", "spam", "ham"], { trueValue: "Ham" }, "noul", ["spam", "ham"]],
    ["label", ["a", "b", "c"], { trueValue: "b" }, "noul", ["(any other)", "b"]],
  ])("%s of %j with %j is a %s", async (column, labels, options, type, values) => {
    expect(await questionOf(column, labels, options)).toMatchObject({ id: column, type, values });
  });

  test.each([
    [["x", "y", "z"], { type: "score" }, /not plain.*`levels`/],
    [["x", "y", "z"], { levels: ["x", "y"] }, /"z", which `levels` leaves out/],
    [["x", "y", "z"], { type: "noul" }, /`trueValue`/],
    [["x", "y"], { trueValue: "w" }, /never holds "w"/],
    [["x", "y"], { type: "yesno" }, /choice, score or noul/],
    [["x", "y"], { type: { other: "noul" } }, /"other" is not a label column/],
    [range(11), { type: "score" }, /up to 10 levels/],
    [range(256).map((code) => `c${code}`), {}, /256 different values, and few of them repeat.*`type: "choice"`/],
    [range(900).map((row) => row % 300), {}, /300 different numbers.*`type: "choice"`/],
    [range(4097).map((code) => `c${code}`), { type: "choice" }, /4097 different values, and the limit is 4096/],
  ])("mistake %# is refused", async (labels, options, message) => {
    await expect(questionOf("label", labels, options)).rejects.toThrow(message);
  });

  test("of tags gives a noul for each, and a row with none is false for all", async () => {
    const tags = ["Urgent; refund", "", '["refund", "once"]', "urgent|Urgent"];
    const { rows, inferred, warnings } = await infer(
      tags.map((cell, row) => ({ note: `row ${row}`, tags: cell })),
      { multi: "tags" },
    );
    expect(inferred.questions.map(({ id, type }) => `${id} ${type}`)).toEqual(["refund noul", "Urgent noul"]);
    expect(rows.map(([, ...labels]) => labels.join())).toEqual([
      "true,true",
      "false,false",
      "true,false",
      "false,true",
    ]);
    expect(warnings).toEqual([expect.stringMatching(/only once or in every row are left out: once/)]);
  });

  test("with a gap teaches nothing there, and a row with no label at all is counted", async () => {
    const rows = [
      ["a", "x"],
      ["", "y"],
      ["b", ""],
      ["", "n/a"],
    ].map(([first, second], row) => ({ note: `row ${row}`, first, second }));
    const read = await infer(rows, { label: ["first", "second"] });
    expect(read.rows.map(([, ...labels]) => labels)).toEqual([["a", "x"], ["y"], ["b"]]);
    expect(read.inferred.skipped).toEqual([{ reason: "no label", rows: 1, first: "t.csv: line 5" }]);
  });
});

describe("the other columns", () => {
  const rows = deskMessages(200).map(({ text, desk }, row) => ({
    "": row,
    ref: `T-${9000 + 7 * row}`,
    text,
    pages: row % 9 ? (row * 37) % 500 : "NA",
    branch: ["north", "south"][row % 2],
    zip: `0${1000 + (row % 5)}`,
    due: `2024-01-${10 + (row % 19)}`,
    country: "NO",
    desk_code: desk.length + desk.charCodeAt(0),
    clerk: `${desk} ${row % 3}`,
    desk,
  }));
  const summary = ({ inferred }) =>
    Object.fromEntries(
      [...inferred.inputs, ...inferred.left_out].map(({ name, kind, reason }) => [name, kind ?? reason]),
    );

  test("get a kind, or a reason for being left out", async () => {
    expect(summary(await infer(rows, { label: "DESK" }))).toEqual({
      text: "text",
      pages: "number",
      branch: "category",
      zip: "category",
      due: "date",
      "column 1": "it looks like an id",
      ref: "it looks like an id",
      country: "it never changes",
      desk_code: 'it is "desk" under another name',
      clerk: 'its value gives "desk" away',
    });
  });

  test("follow the options", async () => {
    const chosen = await infer(rows, { label: "desk", inputs: ["clerk", "Pages"], kinds: { pages: "category" } });
    expect(chosen.inferred.inputs).toEqual([
      { name: "clerk", kind: "category" },
      { name: "pages", kind: "category" },
    ]);
    await expect(infer(rows, { label: "desk", inputs: ["desk"] })).rejects.toThrow(/is a label/);
    await expect(infer(rows, { label: "desk", ignore: ["nope"] })).rejects.toThrow(/no column "nope".*`ignore`/);
  });

  test("keep a column that settles the label when no text could, with a warning", async () => {
    const read = await infer(rows, { label: "desk", ignore: ["text"] });
    expect([summary(read).clerk, read.warnings]).toEqual([
      "category",
      [expect.stringMatching(/"clerk" may be a leak/)],
    ]);
  });

  test("lose a label's long name, and keep a measure that happens to count up", async () => {
    const long = range(400).map((days) => ({ days, title: `the desk on floor ${days % 20}`, desk: `d${days % 20}` }));
    expect(summary(await infer(long, { label: "desk" }))).toEqual({
      days: "number",
      title: 'it is "desk" under another name',
    });
  });

  test("name a word among numbers", async () => {
    const { warnings } = await infer(rows.with(4, { ...rows[4], pages: "about 90" }), { label: "desk" });
    expect(warnings).toEqual([expect.stringMatching(/line 6: "about 90" in the column "pages" is no number/)]);
  });
});

describe("splits", () => {
  const sidesOf = ({ folds }, keyOf) =>
    folds.map(({ rows, heldOut }) => [rows, heldOut].map((part) => new Set(Array.from(part, keyOf))));
  const messages = deskMessages(120).map(({ text, desk }, row) => ({ text, desk, reader: `r${row % 30}` }));

  test("keep copies together, hold out every row once, and give each fold every label", async () => {
    const copies = messages
      .flatMap((row) => [row, { ...row, text: `${row.text.toUpperCase()}!` }])
      .sort((a, b) => a.desk.localeCompare(b.desk));
    const splits = makeSplits((await infer(copies, { label: "desk", inputs: ["text"] })).dataset, 1);
    for (const [fitted, held] of sidesOf(splits, (row) => copies[row].text.toLowerCase().replace("!", ""))) {
      expect([...held].filter((text) => fitted.has(text))).toEqual([]);
    }
    expect(splits.folds.flatMap(({ heldOut }) => [...heldOut]).sort((a, b) => a - b)).toEqual(range(240));
    expect(sidesOf(splits, (row) => copies[row].desk).map(([, held]) => held.size)).toEqual(Array(6).fill(3));
  });

  test("keep a group together", async () => {
    const splits = makeSplits((await infer(messages, { label: "desk", group: "reader" })).dataset, 1);
    for (const [fitted, held] of sidesOf(splits, (row) => messages[row].reader))
      expect([...held].filter((reader) => fitted.has(reader))).toEqual([]);
  });
});

test("an option with no rows is told apart from a label with one", async () => {
  const rows = ["loans", "loans", "fines"].map((desk, row) => ({ note: `row ${row}`, desk }));
  const criteria = { loans: null, fines: null, rooms: null };
  const { warnings } = await infer(rows, { questions: { desk: { type: "choice", instructions: "Which?", criteria } } });
  expect(warnings).toEqual([expect.stringMatching(/only one row has fines\./)]);
});

describe("tags as zeros and ones", () => {
  const MASKS = [
    [1, 0, 0],
    [0, 1, 1],
    [1, 1, 0],
    [0, 0, 1],
    [0, 0, 0],
  ];
  const read = (cells) =>
    infer(
      cells.map((tags, row) => ({ note: `row ${row}`, tags })),
      { multi: "tags" },
    );

  test.each([
    ["JSON", JSON.stringify],
    ["NumPy", (mask) => `[${mask.join(". ")}.]`],
    ["Python", (mask) => `[${mask.map((place) => (place ? "True" : "False")).join(", ")}]`],
    ["commas", String],
    ["spaces", (mask) => mask.join(" ")],
  ])("in %s make a question of each place", async (_, spell) => {
    const { inferred, rows, dataset } = await read(MASKS.map(spell));
    expect(inferred.questions.map(({ id }) => id)).toEqual(["tags.0", "tags.1", "tags.2"]);
    expect(rows.map(([, ...labels]) => labels.map((label) => Number(label === "true")))).toEqual(MASKS);
    const reader = labelReader(dataset.questions[1].labels, { isNoul: true });
    expect([...MASKS.map(spell), null].map(reader)).toEqual([0, 1, 1, 0, 0, undefined]);
    expect(() => reader([0, 2])).toThrow("Give 3 zeros and ones");
  });

  test("are told from the tags 0 and 1, and must be of one length", async () => {
    const { inferred } = await read(["[0]", "[1]", "[0, 1]", "[1]", "[0]"]);
    expect(inferred.questions.map(({ id }) => id)).toEqual(["0", "1"]);
    await expect(read(["[0, 1, 0]", "[1, 0]", "[1, 1, 0]"])).rejects.toThrow("not as many in every row");
  });

  test("a tag that every row has, or none, is no question", async () => {
    const { inferred, warnings } = await read(["[1, 0, 1]", "[1, 0, 0]", "[1, 0, 1]"]);
    expect([inferred.questions.map(({ id }) => id), warnings]).toEqual([["tags.2"], [expect.stringContaining("0, 1")]]);
    await expect(read(["a; b", "b; a", "a; b"])).rejects.toThrow("not in every row");
  });
});

describe("columns that give the label away", () => {
  const random = createRandom(5);
  const messages = deskMessages(400).map(({ text, desk }) => ({ text, size: Math.floor(9 * random()), desk }));
  const desks = [...new Set(messages.map(({ desk }) => desk))];
  const inputsWith = async (extra, options = {}) => {
    const rows = messages.map((row) => ({ ...row, ...extra(desks.indexOf(row.desk)) }));
    return (await infer(rows, { label: "desk", ...options })).inferred.inputs.map(({ name }) => name);
  };
  const oneHot = (desk) => Object.fromEntries(desks.map((name, index) => [`is_${name}`, Number(index === desk)]));
  const summed = (desk, shift = Math.floor(desks.length * random())) => ({
    floor: shift,
    wing: (desk + shift) % desks.length,
  });

  test.each([
    ["as one-hot codes", oneHot],
    ["as bits", (desk) => ({ low: desk & 1, high: desk >> 1 })],
    ["as a pair of which neither says anything alone", (desk) => summed(desk)],
    [
      "as what predict wrote",
      () => ({ Desk_probability: random(), desk_probability_fines: random(), desk_abstain: random() < 0.5 }),
    ],
    ["as what predict wrote under another id", () => ({ old_answer: pick(random, desks), old_probability: random() })],
  ])("%s are left out", async (_, extra) => expect(await inputsWith(extra)).toEqual(["size", "text"]));

  test("are left out with no text too, if they are the label in other words", async () =>
    expect(await inputsWith(oneHot, { ignore: ["text"] })).toEqual(["size"]));

  test("stay where they may be its cause, as the text tells nothing", async () => {
    const extra = (desk) => ({ ...summed(desk), text: pick(random, messages).text });
    expect(await inputsWith(extra)).toEqual(["floor", "size", "text", "wing"]);
  });

  test("are not told by a name such as a survey has", async () =>
    expect(await inputsWith(() => ({ q1_answer: pick(random, ["a", "b"]), rain_probability: random() }))).toHaveLength(
      4,
    ));
});
