// An encoder with random weights knows no language, but it does tell which words two texts share.
import { beforeAll, expect, test, vi } from "vitest";
import { createRandom, pick } from "../../../src/base/random.js";
import { mean, range } from "../../../src/base/statistics.js";
import { valuesOf } from "../../../src/encoders/tensors.js";
import { choice, Engine, InputError, noul } from "../../../src/index.node.js";
import { centred } from "../../../src/models/encoded/heads.js";
import { readModelFile } from "../../../src/models/open.js";
import { createHandler } from "../../../src/server.node.js";
import {
  evaluateRows,
  pickRows,
  predictRows,
  trainQuestions,
  trainRecords,
  trainRows,
} from "../../../src/train.node.js";
import { workshop } from "../../support/cli.js";
import { DESK, deskMessages, deskRecords } from "../../support/desk.js";
import { saveFolder } from "../../support/encoder.js";
import { clientOf, SURE } from "../../support/server.js";

const { path } = workshop();
const OPTIONS = { label: "desk", encoder: saveFolder(path("tiny")), threads: 1 };
const rowsOf = (count, seed) => deskMessages(count, seed).map(({ text, desk }) => ({ text, desk }));
const [ROWS, FRESH] = [rowsOf(150, 1), rowsOf(200, 2)];
const accuracyOf = (engine) => mean(FRESH.map(({ text, desk }) => Number(engine.ask(text).desk.choice === desk)));
const runsEncoder = (engine, text) => {
  engine.ask(text);
  return engine.runtime.model.layersUsed === engine.runtime.model.layers;
};
let trained;

beforeAll(async () => {
  trained = await trainRows(ROWS, OPTIONS);
});

test("the first exit answers plain texts, and the encoder runs only for the rest", async () => {
  const { engine, bytes } = trained;
  expect(accuracyOf(engine)).toBeGreaterThan(0.97);
  expect(mean(FRESH.map(({ text }) => Number(runsEncoder(engine, text))))).toBeLessThan(0.5);
  expect(runsEncoder(engine, "qzv xxk wlorp")).toBe(true);
  expect(engine.ask("qzv xxk wlorp").desk.abstain).toBe(true);
  const deep = await Engine.load(bytes, { exitThreshold: 1 });
  expect(runsEncoder(deep, SURE)).toBe(true);
  expect(accuracyOf(deep)).toBeGreaterThan(0.95);
  expect(engine.info().encoder).toEqual({
    origin: "tiny",
    licence: "cc0-1.0",
    max_tokens: 48,
    distilled: false,
    tuned: false,
  });
});

test("batches in predict, eval and the server give the answers that ask gives", async () => {
  const [engine, plain] = await Promise.all(range(2).map(() => Engine.load(trained.bytes, { exitThreshold: 1 })));
  const rows = [...rowsOf(700, 3), { text: "", desk: "loans" }];
  const expected = rows.map(({ text }) => plain.ask({ text }).desk);
  const predicted = [];
  for await (const row of predictRows(
    engine,
    rows.map(({ text }) => ({ text })),
  ))
    predicted.push(row);
  expect(predicted).toMatchObject(
    expected.map(({ choice, abstain }, row) => ({
      text: rows[row].text,
      desk_abstain: abstain,
      ...(rows[row].text && { desk_answer: choice }),
    })),
  );
  const { accuracy } = (await evaluateRows(engine, rows.slice(0, 700))).questions.desk;
  expect(accuracy).toBeCloseTo(mean(range(700).map((row) => Number(expected[row].choice === rows[row].desk))), 4);

  const server = clientOf(createHandler({ engines: [await Engine.load(trained.bytes, { exitThreshold: 1 })] }));
  const replies = await Promise.all(rows.slice(0, 40).map(({ text }) => server.ask(text, { desk: DESK.desk })));
  for (const [row, { json }] of replies.entries())
    expect(json.answers.desk.probabilities.loans).toBeCloseTo(expected[row].probabilities.loans, 3);
});

test("in the server, a fast answer does not wait for the encoder's, and reads its state once", async () => {
  const server = clientOf(createHandler({ engines: [trained.engine] }));
  const order = [];
  const fast = FRESH.find(({ text }) => !runsEncoder(trained.engine, text)).text;
  const texts = [...range(20).map((index) => `qzv ${"xxk ".repeat(index)}`), fast];
  await Promise.all(texts.map((text) => server.ask(text, { desk: DESK.desk }).then(() => order.push(text))));
  expect(order[0]).toBe(fast);
  const read = vi.spyOn(trained.engine.runtime.model, "read");
  await server.ask(fast, { desk: DESK.desk });
  expect(read).toHaveBeenCalledOnce();
  read.mockRestore();
});

test("no tensor of the file holds a row's vector, even where a label has one row", async () => {
  const rows = [...ROWS.slice(0, 40), { text: "my atlas is awful", desk: "lone" }];
  const { engine, bytes } = await trainRows(rows, OPTIONS);
  const { tensors } = (await readModelFile(bytes)).encoder;
  const stored = [...tensors].filter(([name, { shape }]) => name.startsWith("head.") && shape.at(-1) === 64);
  expect(stored).toHaveLength(5);
  const zero = new Float32Array(64);
  const directions = stored.flatMap(([, tensor]) => {
    const values = valuesOf(tensor);
    return range(values.length / 64).map((row) => centred(values.subarray(64 * row, 64 * row + 64), zero));
  });
  for (const { text } of rows) {
    const vector = engine.runtime.model.embedding(text);
    const cosines = directions.map((own) => own.reduce((total, value, at) => total + value * vector[at], 0));
    expect(Math.max(...cosines), text).toBeLessThan(0.9);
  }
});

test("fields beside the text still count, and are still guarded", async () => {
  const random = createRandom(6);
  const rows = rowsOf(400, 4).map(({ text, desk }) => {
    const owed = Math.round(100 * random());
    return { text, owed, desk: owed > 70 ? "manager" : desk };
  });
  const { engine } = await trainRows(rows, OPTIONS);
  expect([10, 95].map((owed) => engine.ask({ text: SURE, owed }).desk.choice)).toEqual(["loans", "manager"]);
  expect(engine.ask({ text: SURE, owed: 1e5 }).desk.abstain_reason).toEqual({ code: "out_of_range", input: "owed" });
});

test("records with a choice, a score and a noul are learned together", async () => {
  const { engine } = await trainRecords(deskRecords(200), { encoder: OPTIONS.encoder, threads: 1 });
  const { desk, hurry, upset } = engine.ask("I want to book a room, it is urgent, I am furious", DESK);
  expect([desk.choice, Math.round(hurry.score), upset.noul > 0.5]).toEqual(["rooms", 2, true]);
});

test("a distilled model learns from unlabelled rows, and leaves the encoder's layers out", async () => {
  const unlabelled = rowsOf(300, 5).map(({ text }) => ({ text }));
  const { engine, bytes, summary } = await trainRows(ROWS.slice(0, 90), { ...OPTIONS, unlabelled, distill: true });
  expect([summary.trained_rows, engine.info().encoder.distilled]).toEqual([90, true]);
  expect(Buffer.from(bytes).includes("encoder.layer")).toBe(false);
  expect(Buffer.from(trained.bytes).includes("encoder.layer")).toBe(true);
  expect(accuracyOf(engine)).toBeGreaterThan(0.93);
  await expect(trainRows(ROWS, { ...OPTIONS, encoder: engine })).rejects.toThrow(/no whole encoder/);
});

test("labels that no text explains get no answers, though unlabelled rows repeat the labelled ones", async () => {
  const random = createRandom(7);
  const rows = ROWS.map(({ text }) => ({ text, desk: pick(random, ["A", "B", "3"]) }));
  const unlabelled = rows.map(({ text }) => ({ text }));
  const { desk } = (await trainRows(rows, { ...OPTIONS, unlabelled })).summary.questions;
  expect(desk.accuracy).toBeLessThan(0.5);
  expect(desk.coverage).toBe(0);
});

test("names that mislead do no harm", async () => {
  const swapped = choice("Which desk?", { loans: "book a room", fines: "renew my loan", rooms: "late fee" });
  const { bytes } = await trainRows(ROWS, { ...OPTIONS, questions: { desk: swapped } });
  expect(accuracyOf(await Engine.load(bytes, { exitThreshold: 1 }))).toBeGreaterThan(0.95);
});

test("where the rows bear the names out, an option with no rows is learned from its name", async () => {
  const things = "atlas novel dictionary biography cookbook comic map room fee penalty screen club".split(" ");
  const questions = { thing: choice("Which thing?", Object.fromEntries(things.map((thing) => [thing, null]))) };
  const rows = things
    .slice(1)
    .flatMap((thing) =>
      ["my %", "the % please", "a % for me"].map((form) => ({ text: form.replace("%", thing), thing })),
    );
  const { engine } = await trainRows(rows, { ...OPTIONS, label: "thing", questions });
  expect(engine.ask("the atlas").thing.choice).toBe("atlas");
});

test("a model from no rows answers a clear case, abstains on others, and says that nothing was measured", async () => {
  const desk = choice("Which desk?", { loan: "renew borrow", fee: "pay fine penalty", room: "quiet study meeting" });
  const { engine, summary } = await trainQuestions({ desk, upset: noul("Upset?") }, { encoder: OPTIONS.encoder });
  expect(engine.ask("pay the fine penalty fee", { desk }).desk).toMatchObject({ choice: "fee", abstain: false });
  for (const text of ["have a nice day", "", "renew borrow loan pay fine fee"])
    expect(engine.ask(text).desk.abstain, text).toBe(true);
  expect(summary.warnings).toEqual([
    expect.stringMatching(/nothing was measured/),
    expect.stringMatching(/upset.*left out/),
  ]);
});

test("a converted model answers as before, and a model lends its encoder to the next", async () => {
  const { engine } = trained;
  const wide = await Engine.load(engine.convert("f32"), { exitThreshold: 1 });
  const deep = await Engine.load(trained.bytes, { exitThreshold: 1 });
  for (const { text } of FRESH.slice(0, 20))
    expect(wide.ask(text).desk.probabilities.loans).toBeCloseTo(deep.ask(text).desk.probabilities.loans, 2);
  expect((await trainRows(ROWS, { ...OPTIONS, encoder: engine })).bytes).toEqual(trained.bytes);
  const next = await trainRows(rowsOf(200, 8), { label: "desk", from: engine, threads: 1 });
  expect(next.engine.info().encoder.origin).toBe("tiny");
  expect(accuracyOf(next.engine)).toBeGreaterThan(0.97);
});

test("an explanation names the words that matter, at either exit", async () => {
  for (const exitThreshold of [0, 1]) {
    const engine = await Engine.load(trained.bytes, { exitThreshold });
    const { desk } = engine.explain("I want to book a room, thank you");
    expect(JSON.stringify(desk.explanation.slice(0, 2))).toMatch(/room|book/);
  }
});

test("a file that is damaged anywhere in its header is refused, or still answers", async () => {
  const random = createRandom(9);
  const from = Buffer.from(trained.bytes).indexOf("skycmd.encoder");
  for (const _ of range(150)) {
    const bytes = trained.bytes.slice();
    bytes[from + Math.floor((random() < 0.5 ? 600 : 5000) * random())] = pick(random, [0, 45, 48, 57, 255]);
    const outcome = await Engine.load(bytes, { exitThreshold: 1 })
      .then((engine) => engine.ask(SURE).desk.confidence)
      .catch((error) => error);
    expect(outcome instanceof InputError || Number.isFinite(outcome), String(outcome?.stack)).toBe(true);
  }
});

test.each([
  [/needs an encoder/, ROWS, { encoder: undefined, distill: true }],
  [/needs an encoder/, ROWS, { encoder: undefined, unlabelled: FRESH }],
  [/s1 model cannot have an encoder/, ROWS, { arch: "s1-pico" }],
  [/these rows have none/, range(40).map((size) => ({ size, desk: size > 20 ? "a" : "b" })), {}],
  [/must be a name or a loaded model/, ROWS, { encoder: true }],
  [/"rooms", which is no option/, ROWS, { questions: { desk: choice("Which?", { loans: null, fines: null }) } }],
])("training is refused with %s", async (message, rows, options) => {
  await expect(trainRows(rows, { ...OPTIONS, ...options })).rejects.toThrow(message);
});

test.each([
  ["with an encoder", OPTIONS],
  ["with none", { label: "desk", threads: 1 }],
])("pick offers unsure rows once each, and finds every planted mistake, %s", async (_, options) => {
  const { engine } = await trainRows(ROWS, options);
  const mixed = ["renew the room", "a fee for the room", "borrow the fine", "pay to reserve a loan"];
  const pool = [...FRESH.map(({ text }) => text), ...mixed, ...mixed].map((text, id) => ({ id, text }));
  const picked = await pickRows(engine, pool, { count: 8 });
  expect(new Set(picked.map(({ text }) => text)).size).toBe(8);
  for (const row of picked)
    expect(row).toMatchObject({ ...pool[row.id], desk_guess: engine.ask(row.text).desk.choice, desk: null });
  expect(picked.map((row) => row.skycmd_pick).sort()).toEqual(["random", ...Array(7).fill("unsure")]);
  const sureness = (rows) => mean(rows.map(({ text }) => engine.ask(text).desk.confidence));
  expect(sureness(picked)).toBeLessThan(sureness(pool) - 0.03);

  const planted = [3, 50, 77, 120, 181];
  const rows = FRESH.map(({ text, desk }, id) => ({
    id,
    text,
    desk: planted.includes(id) ? (desk === "loans" ? "rooms" : "loans") : desk,
  }));
  const suspects = await pickRows((await trainRows(rows, options)).engine, rows, { suspects: true, threads: 1 });
  expect(suspects.map(({ id }) => id).sort((first, second) => first - second)).toEqual(planted);
  for (const { id, desk_guess } of suspects) expect(desk_guess).toBe(FRESH[id].desk);
});
