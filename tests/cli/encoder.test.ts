import { readFileSync, rmSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { workshop } from "../support/cli.js";
import { DESK, deskMessages } from "../support/desk.js";
import { saveFolder } from "../support/encoder.js";
import { toCsv } from "../support/tables.js";

const { path, write, succeed, json, refuse } = workshop();
const MESSAGES = deskMessages(300);
const read = (name) => parse(readFileSync(path(name)), { columns: true });
write("questions.json", JSON.stringify({ desk: DESK.desk }));
write("inbox.csv", toCsv(MESSAGES.map(({ text }, ticket) => ({ ticket, message: text }))));
write("labelled.csv", toCsv(MESSAGES.slice(0, 120).map(({ text, desk }) => ({ message: text, desk }))));
saveFolder(path("tiny"));

test("from no labels: the options' names, then rows that were picked and filled in", () => {
  const first = succeed("train --questions questions.json --encoder tiny --out desk.gguf");
  expect(first.stderr).toMatch(/nothing was measured/);
  for (const round of ["one.csv", "two.csv"]) {
    succeed(`pick desk.gguf inbox.csv --count 40 --out ${round}`);
    const picked = read(round);
    expect([picked.length, Object.keys(picked[0]), picked[0].desk]).toEqual([
      40,
      ["ticket", "message", "skycmd_pick", "desk_guess", "desk"],
      "",
    ]);
    write(round, toCsv(picked.map((row) => ({ ...row, desk: MESSAGES[row.ticket].desk }))));
    const files = round === "one.csv" ? round : "one.csv two.csv";
    const { inferred } = json(`train ${files} --questions questions.json --encoder tiny --out desk.gguf`);
    expect(inferred.inputs.map(({ name }) => name)).toEqual(["message"]);
  }
  const tickets = [...read("one.csv"), ...read("two.csv")].map(({ ticket }) => ticket);
  expect(new Set(tickets).size).toBe(80);
  expect(json("eval desk.gguf labelled.csv").questions.desk.accuracy).toBeGreaterThan(0.9);
  // The labels that were typed into it must not be lost.
  expect(refuse("pick desk.gguf inbox.csv --out two.csv")).toMatch(/two\.csv.*--force/);
});

test("the file stands alone, and names its encoder and licence", () => {
  saveFolder(path("gone"));
  succeed("train labelled.csv --label desk --encoder gone --unlabelled inbox.csv --out whole.gguf");
  succeed("train labelled.csv --label desk --encoder gone --unlabelled inbox.csv --distill --out small.gguf");
  rmSync(path("gone"), { recursive: true });
  expect(succeed("info whole.gguf").stdout).toMatch(/encoder +gone, licence cc0-1\.0/);
  expect(succeed("info small.gguf").stdout).toMatch(/encoder +distilled from gone/);
  for (const model of ["whole.gguf", "small.gguf"])
    expect(succeed(["ask", model, "is a study room free", "--exit-threshold", "1"]).stdout).toMatch(/^desk +rooms/);
});

test("pick --suspects lists the rows whose label looks wrong", () => {
  const rows = MESSAGES.map(({ text, desk }, row) => ({
    message: text,
    desk: row === 7 ? (desk === "loans" ? "fines" : "loans") : desk,
  }));
  succeed(`train ${write("slip.csv", toCsv(rows))} --label desk --out slip.gguf`);
  succeed("pick slip.gguf slip.csv --suspects --out suspects.csv");
  expect(read("suspects.csv")).toMatchObject([{ ...rows[7], desk_guess: MESSAGES[7].desk }]);
  expect(refuse("pick slip.gguf inbox.csv --suspects")).toMatch(/inbox\.csv has no column "desk"/);
});

test.each([
  ["train --questions questions.json --out x.gguf", /needs --encoder english/],
  ["train --questions questions.json --encoder tiny --distill --out x.gguf", /--distill needs labelled rows/],
  ["train labelled.csv --label desk --distill --out x.gguf", /--distill needs an encoder/],
  ["train inbox.csv --questions questions.json --encoder tiny --out x.gguf", /no column "desk"/],
  ["train --game flappy --encoder tiny --out x.gguf", /--encoder is for training on files/],
  ["train labelled.csv --label desk --encoder tiny --unlabelled inbox.csv --out inbox.csv --force", /inbox\.csv/],
  ["train labelled.csv --label desk --encoder tiny --out tiny/model.safetensors", /model\.safetensors/],
  ["pick s2-nano inbox.csv --count 0", /count/],
])("%s is refused", (args, message) => {
  expect(refuse(args)).toMatch(message);
});
