import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { beforeAll, describe, expect, test } from "vitest";
import { workshop } from "../support/cli.js";
import { deskMessages, deskRecords } from "../support/desk.js";
import { toCsv } from "../support/tables.js";

const { path, run, succeed, json, write, refuse } = workshop();
const table = (count, seed) =>
  deskMessages(count, seed).map(({ text, desk, hurry, upset }) => ({
    desk,
    text,
    hurry: ["can wait", "this week", "today"][hurry],
    mood: upset ? "cross" : "calm",
  }));
const TRAIN = write("train.csv", toCsv(table(300, 1)));
const TEST = write("test.csv", toCsv(table(150, 2)));
const FLAGS = [
  "--label",
  "desk,hurry",
  "--label",
  "mood",
  "--levels",
  "hurry=can wait,this week,today",
  "--true",
  "mood=cross",
];
const bytesOf = (name) => readFileSync(path(name));

let trained;
beforeAll(() => {
  trained = succeed(["train", TRAIN, ...FLAGS, "--out", "desk.gguf", "--report", "train.html"]);
});

test("train says what it inferred, and ends with the figures and a report", () => {
  expect(trained.stderr).toMatch(
    /input +text +text\nquestion +desk +choice, 3 options.*\nquestion +hurry +score, levels "can wait".*\nquestion +mood +noul, true is cross/,
  );
  expect(trained.stdout).toMatch(
    /accuracy +95% interval +majority +macro F1 +calibration error +log loss +AUC +coverage .* mean error\ndesk +\d+ +100.0%/,
  );
  expect(String(bytesOf("train.html"))).toMatch(/Reliability.*Accuracy against coverage.*Most confused.*mislabelled/s);
});

test("a byte-order mark, another name, an encoding or a pipe change nothing in the model", () => {
  const text = String(bytesOf(TRAIN));
  write("marked.csv", `\ufeff${text.replace("desk", '"desk"')}`);
  write("wide.txt", Buffer.from(`\ufeff${text}`, "utf16le"));
  succeed(["train", "marked.csv", ...FLAGS, "--out", "marked.gguf"]);
  succeed(["train", "wide.txt", ...FLAGS, "--out", "wide.gguf"]);
  succeed(["train", "-", ...FLAGS, "--encoding", "utf-16le", "--out", "piped.gguf"], Buffer.from(text, "utf16le"));
  for (const name of ["marked.gguf", "wide.gguf", "piped.gguf"])
    expect(Buffer.compare(bytesOf(name), bytesOf("desk.gguf")), name).toBe(0);
});

describe("eval", () => {
  test("gives the figures as JSON, and counts an unseen label as a miss", () => {
    expect(json(`eval desk.gguf ${TEST}`)).toMatchObject({
      rows: 150,
      questions: {
        desk: { accuracy: 1, macro_f1: 1 },
        hurry: { mean_error: expect.closeTo(0, 0) },
        mood: { answered_accuracy: 1 },
      },
    });
    write("new.csv", "Text;Desk\nI want to book a room;Rooms\nI lost my coat;lost property\nno label here;\n");
    expect(json("eval desk.gguf new.csv")).toMatchObject({
      rows: 2,
      questions: { desk: { accuracy: 0.5, unseen_labels: 1 } },
    });
  });

  test("is a gate on figures", () => {
    expect(run(`eval desk.gguf ${TEST} --min accuracy=0.9 --max desk.ece=0.2`).status).toBe(0);
    const failed = run(`eval desk.gguf ${TEST} --min desk.coverage=0.5 --abstain-below desk=1`);
    expect([failed.status, failed.stdout]).toEqual([1, expect.stringMatching(/FAILED +desk +coverage ≥ 0.5: it is 0/)]);
  });

  test("is a gate against the model that it would replace", () => {
    write(
      "poor.csv",
      toCsv(table(300, 1).map((row) => (row.text.includes("borrow") ? { ...row, desk: "rooms" } : row))),
    );
    succeed(["train", "poor.csv", ...FLAGS, "--out", "poor.gguf"]);
    const statusOf = (model, baseline) => run(`eval ${model}.gguf ${TEST} --baseline ${baseline}.gguf`).status;
    expect([statusOf("poor", "desk"), statusOf("desk", "poor"), statusOf("desk", "desk")]).toEqual([1, 0, 0]);
  });

  test("scores decision records", () => {
    write(
      "records.jsonl",
      deskRecords(50)
        .map((record) => JSON.stringify(record))
        .join("\n"),
    );
    expect(refuse("eval desk.gguf records.jsonl")).toMatch(
      /records.jsonl: line 3: questions.upset: the model never learned/,
    );
    succeed("gen --game dodge --n 300 --out dodge.jsonl");
    expect(json("eval s2-nano dodge.jsonl").questions.abort).toMatchObject({ rows: 90, accuracy: 1 });
  });
});

describe("predict", () => {
  test("keeps the table, adds three columns a question, and is safe in a spreadsheet", () => {
    write(
      "inbox.csv",
      toCsv([
        { ref: "=1+1", sum: -3, text: "I want to book a room, it is urgent, I am furious" },
        { ref: "b", sum: 2, text: "qzv wlorp" },
      ]),
    );
    succeed("predict desk.gguf inbox.csv --out routed.csv");
    const [first, second] = parse(bytesOf("routed.csv"), { columns: true });
    expect(first).toMatchObject({
      ref: "'=1+1",
      sum: "-3",
      desk_answer: "rooms",
      desk_abstain: "false",
      hurry_answer: "today",
      mood_answer: "cross",
    });
    expect(Number(first.desk_probability)).toBeCloseTo(
      json(["ask", "desk.gguf", first.text]).answers.desk.probabilities.rooms,
      5,
    );
    expect(second.desk_abstain).toBe("true");
    expect(succeed("predict desk.gguf routed.csv").stdout).toBe(String(bytesOf("routed.csv")));
  });

  test("answers a row alike after a long one", () => {
    const lastRow = (rows) =>
      succeed("predict desk.gguf -", toCsv(rows.map((text) => ({ text }))))
        .stdout.split("\n")
        .at(-2);
    expect(lastRow(["book a room ".repeat(200), "pay the fine"])).toBe(lastRow(["pay the fine"]));
  });

  /** The output, with each row's added cells as a star. */
  const withoutAnswers = (text) =>
    text.replace(/(?<=[,;\t])(desk_answer|rooms|loans|fines|(?=(,,|;;)true))[^\r\n]*/g, "*");

  test("gives back every row and cell, in the input's own style", () => {
    const lines = ["ref;sum;text", '007;1,50;"renew my loan" ', ";;", "", " +44 20 7946 0958 ;-3,20 €;=A1", "Total;2;"];
    const [header, ...rows] = lines.map((line) => (line ? `${line.replace("=", "'=")};*` : ""));
    const input = `\ufeffExport\r\n${lines.join("\r\n")}\r\n`;
    for (const encoding of ["utf8", "utf16le"]) {
      succeed(`predict desk.gguf ${write("styled.csv", Buffer.from(input, encoding))} --out styled-out.csv`);
      const output = bytesOf("styled-out.csv").toString(encoding);
      expect(withoutAnswers(output)).toBe(`\ufeffExport\r\n${[header, ...rows].join("\r\n")}\r\n`);
      expect(output).not.toMatch(/0\.\d/);
    }
  });

  test("keeps a JSON list's numbers as written, and adds every probability on request", () => {
    write("long.json", '[{"id":1234567890123456789,"price":19.90,"note":"=1","text":"renew my loan"}]');
    expect(succeed("predict desk.gguf long.json").stdout).toMatch(/^\[\n\{"id":1234567890123456789,"price":19.90,/);
    succeed("predict desk.gguf long.json --out long.csv --probabilities --no-escape-formulas");
    const [row] = parse(bytesOf("long.csv"), { columns: true });
    expect(row).toMatchObject({ id: "1234567890123456789", price: "19.90", note: "=1" });
    expect(row[`desk_probability_${row.desk_answer}`]).toBe(row.desk_probability);
  });

  test("keeps a line of JSON as it was", () => {
    const line = '{"id":12345678901234567890,"meta":{"a":[1]},"text":"please renew my loan"';
    const start = `${line},"desk_answer":"loans",`;
    expect(succeed("predict desk.gguf -", `${line}}\n`).stdout.slice(0, start.length)).toBe(start);
  });
});

test("ask explains, in the table's own words", () => {
  expect(succeed(["ask", "desk.gguf", "refund the penalty, I am furious", "--explain"]).stdout).toMatch(
    /mood +cross +cross \d+.*\n +because +"furious" \+/,
  );
});

test.each([
  [`train ${TRAIN} --out m.gguf`, /say which column to predict.*desk, text, hurry, mood/],
  [`train ${TRAIN} --label desk --target-accuracy 95 --out m.gguf`, /target accuracy must be a number from 0 to 1/],
  [`train ${TRAIN} --label desk --rounds 2 --out m.gguf`, /--rounds is for training on games/],
  ["train --game all --label desk --out m.gguf", /--label is for training on files/],
  [`train ${TRAIN} --label desk --out m.gguf --report ${TRAIN}`, /also an input/],
  [`train ${write("old.xls", "")} --label desk --out m.gguf`, /save it as CSV/],
  [`eval desk.gguf ${write("bare.csv", "text\nhello\n")}`, /bare.csv has no column "desk"/],
  [`eval desk.gguf ${TEST} --min speed=1`, /cannot check "speed"/],
  [`eval desk.gguf ${TEST} --min accuracy=90`, /write 0.9/],
  [`predict desk.gguf ${write("other.csv", "a,b\n1,2\n")}`, /other.csv has no column "text". Its columns are a, b/],
  [`predict desk.gguf ${TEST} --out ${TEST}`, /also an input/],
])("%s gets one error and exit 2", (command, message) => expect(refuse(command)).toMatch(message));
