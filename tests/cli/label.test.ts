import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { labelRows } from "../../src/train.js";
import { MAIN, ROOT, workshop } from "../support/cli.js";
import { DESK, deskMessages } from "../support/desk.js";
import { deskPolicy, eventually, mockUpstream, speaking } from "../support/server.js";
import { toCsv } from "../support/tables.js";
import { completion } from "../support/upstreams.mjs";

const { folder, path, write, succeed } = workshop();
const KEY = "upstream-secret-0123456789";
const MESSAGES = [...new Map(deskMessages(220).map((message) => [message.text, message])).values()].slice(0, 200);
write("questions.json", JSON.stringify(DESK));
write("inbox.csv", toCsv([...MESSAGES, MESSAGES[0]].map(({ text }, id) => ({ id, text }))));
write("few.csv", toCsv(MESSAGES.slice(0, 12).map(({ text }, id) => ({ id, text }))));

function start({ url }, file, out, ...flags) {
  const upstream = ["--upstream", `${url}/v1`, "--upstream-api", "chat"];
  const args = [
    MAIN,
    "label",
    file,
    "--questions",
    "questions.json",
    "--ignore",
    "id",
    ...upstream,
    "--out",
    out,
    ...flags,
  ];
  const child = spawn(process.execPath, args, { cwd: folder, env: { SKYCMD_UPSTREAM_KEY: KEY } });
  const ended = Promise.all([once(child, "close"), text(child.stderr)]).then(([[status], stderr]) => ({
    status,
    stderr,
  }));
  return Object.assign(ended, { child });
}

const rowsOf = (name) => parse(readFileSync(path(name)), { columns: true });

test("it labels a table in two runs, pays once for each state, and its figures are called agreement", async () => {
  let [open, most] = [0, 0];
  const mock = await mockUpstream((response, body) => {
    most = Math.max(most, ++open);
    setTimeout(() => speaking("chat")(response, body) && open--, 3);
  });
  expect(await start(mock, "inbox.csv", "all.csv", "--max-rows", "50", "--concurrency", "3")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("51 of 201 rows have labels. This run made 50 requests, of 550 input"),
  });
  expect([most, rowsOf("all.csv")[50].desk]).toEqual([3, ""]);
  for (const _ of [1, 2])
    expect([(await start(mock, "inbox.csv", "all.csv")).status, mock.seen.length]).toEqual([0, 200]);
  expect(rowsOf("all.csv")).toMatchObject(
    [...MESSAGES, MESSAGES[0]].map(({ text, desk, hurry, upset }, id) => ({
      ...{ id: String(id), text, desk, hurry: DESK.hurry.criteria[hurry], upset: String(upset) },
      desk_labelled_by: "hosted",
    })),
  );
  const trained = succeed("train all.csv --questions questions.json --out desk.gguf --threads 1 --report report.html");
  for (const output of [trained.stdout, succeed("eval desk.gguf all.csv").stdout]) {
    expect(output).toMatch(/rows +agreement/);
    expect(output).not.toMatch(/ accuracy/);
  }
  expect(readFileSync(path("report.html"), "utf8")).toContain("<dt>Agreement");
});

test("a killed run goes on, a corrected label stays, and a reworded question is asked again", async () => {
  const mock = await mockUpstream((...pair) => mock.seen.length <= 5 && speaking("chat")(...pair));
  const killed = start(mock, "few.csv", "few-out.csv", "--concurrency", "1");
  await eventually(() => expect(mock.seen).toHaveLength(6));
  killed.child.kill("SIGKILL");
  await killed;
  mock.reply = speaking("chat");
  await start(mock, "few.csv", "few-out.csv");
  expect(mock.seen).toHaveLength(13);

  const [first, ...rest] = rowsOf("few-out.csv");
  const other = first.desk === "loans" ? "fines" : "loans";
  write("few-out.csv", toCsv([...rest, { ...first, desk: other }]));
  write("reworded.json", JSON.stringify({ ...DESK, upset: { ...DESK.upset, instructions: "Is the reader calm?" } }));
  mock.reply = speaking("chat", (state, id, options) =>
    id === "upset" ? !deskPolicy(state, id, options) : options[0],
  );
  await start(mock, "few.csv", "few-out.csv", "--questions", "reworded.json");
  const now = rowsOf("few-out.csv");
  expect(now.at(-1)).toMatchObject({ desk: other, desk_labelled_by: "" });
  expect(now.slice(0, -1)).toEqual(rest.map((row) => ({ ...row, upset: String(row.upset !== "true") })));

  // The first wording's answers are still there.
  await start(mock, "few.csv", "few-out.csv");
  expect([rowsOf("few-out.csv").slice(0, -1), mock.seen.length]).toEqual([rest, 25]);
});

test("answers that were saved in the first format are not paid for again", async () => {
  const mock = await mockUpstream(speaking("chat"));
  copyFileSync(join(ROOT, "tests/fixtures/label-1.answers"), path("saved.csv.answers"));
  const questions = ["--questions", join(ROOT, "examples/questions.json")];
  await start(
    mock,
    write("one.csv", "id,message\n1,I was charged twice for the same order\n"),
    "saved.csv",
    ...questions,
  );
  expect([rowsOf("saved.csv")[0].team, mock.seen]).toEqual(["account", []]);
});

test.each([1, 2])(
  "an output with saved answers of version %i keeps its correction, and costs nothing",
  async (version) => {
    const mock = await mockUpstream(speaking("chat"));
    const out = `version-${version}.csv`;
    for (const ending of ["", ".answers"])
      copyFileSync(join(ROOT, `tests/fixtures/labelled-${version}.csv${ending}`), path(out + ending));
    const input = write("three.csv", "id,text\n1,renew my loan\n2,pay my fine\n3,book a room\n4,lost card\n");
    const desks = () => rowsOf(out).map((row) => [row.id, row.desk, row.desk_labelled_by]);
    const questions = (instructions) => [
      "--questions",
      write("desk.json", JSON.stringify({ desk: { ...DESK.desk, instructions } })),
    ];
    await start(mock, input, out, ...questions("Which desk?"));
    const corrected = ["2", "fines", ""];
    expect([desks(), mock.seen]).toEqual([[["1", "loans", "old"], corrected, ["4", "loans", "old"]], []]);
    await start(mock, input, out, ...questions("Whose is it?"));
    expect(desks()).toEqual([["1", "rooms", "hosted"], corrected, ["4", "rooms", "hosted"]]);
  },
);

test.each([
  ["csv", (text) => `Checked on Monday\n\n${text.replace("0,", "0,  ").replace(/^2,.*\n/m, "")}Total,12\n`],
  ["jsonl", (text) => text.replace('{"id":"0",', '{ "id": "0", "seen": {"by": 1.50},').replace(/^{"id":"2".*\n/m, "")],
  ["json", (text) => JSON.stringify({ note: "mine", rows: JSON.parse(text).toSpliced(2, 1) }, null, 2)],
])("an edited .%s keeps its text, and gains labels and the input's new rows", async (kind, edit) => {
  const mock = await mockUpstream(speaking("chat"));
  const rows = MESSAGES.slice(0, 5).map(({ text }, id) => ({ id, text }));
  const [out, read] = [`edited.${kind}`, () => readFileSync(path(out), "utf8")];
  await start(mock, write("growing.csv", toCsv(rows.slice(0, 4))), out, "--max-rows", "3");
  write(out, edit(read()));
  const before = read();
  const { stderr } = await start(mock, write("growing.csv", toCsv(rows)), out);
  expect([stderr, mock.seen.length]).toEqual([expect.stringMatching(/1 deleted rows.*4 of 4 rows/s), 5]);
  expect(read().startsWith(before.slice(0, before.indexOf(MESSAGES[1].text)))).toBe(true);
  expect(read().endsWith(before.slice(kind === "jsonl" ? -1 : -6))).toBe(true);
  expect(rows.map(({ text }) => read().includes(text))).toEqual([true, true, false, true, true]);
  expect((await start(mock, "growing.csv", out)).stderr).toMatch(/4 of 4 rows.* 0 requests/);
});

test("a row of one text is still known after that text is mended", async () => {
  const mock = await mockUpstream(speaking("chat"));
  const input = write("texts.csv", "id,text\n,plese renew my loan\n,how do I pay a fien\n");
  await start(mock, input, "texts-out.csv");
  const [first, second] = rowsOf("texts-out.csv");
  write("texts-out.csv", toCsv([{ ...second, text: "How do I pay a fine?", desk: "fines" }, first]));
  await start(mock, input, "texts-out.csv");
  expect(rowsOf("texts-out.csv").map((row) => [row.desk, row.desk_labelled_by, row.hurry_labelled_by])).toEqual([
    ["fines", "", "hosted"],
    ["rooms", "hosted", "hosted"],
  ]);
});

test("labels that a spreadsheet saved over come back, and a label's column that has gone does not", async () => {
  const mock = await mockUpstream(speaking("chat"));
  await start(mock, "inbox.csv", "open.csv", "--max-rows", "5");
  const [first, ...rest] = rowsOf("open.csv");
  await start(mock, "inbox.csv", "open.csv", "--max-rows", "20");
  write("open.csv", toCsv([{ ...first, desk: "cafe" }, ...rest]));
  expect((await start(mock, "inbox.csv", "open.csv", "--max-rows", "0")).stderr).toContain("26 of 201");
  expect(rowsOf("open.csv")[0]).toMatchObject({ desk: "cafe", desk_labelled_by: "" });

  const renamed = readFileSync(path("open.csv"), "utf8").replace("desk,", "team,");
  expect(await start(mock, "inbox.csv", write("open.csv", renamed))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('has lost its column "desk"'),
  });
  expect([readFileSync(path("open.csv"), "utf8"), mock.seen.length]).toEqual([renamed, 25]);
});

test("it waits out a 429, and gives no label for a refusal or a reply that is no option", async () => {
  const mock = await mockUpstream((response, body) => {
    if (mock.seen.length <= 3) response.writeHead(429, { "retry-after-ms": "20" }).end("{}");
    else if (body.includes(MESSAGES[1].text)) response.end(JSON.stringify(completion('{"desk":"cafe"}')));
    else
      speaking("chat", (state, ...rest) => (state === MESSAGES[2].text ? undefined : deskPolicy(state, ...rest)))(
        response,
        body,
      );
  });
  const { status, stderr } = await start(mock, "few.csv", "gaps.csv");
  expect([status, stderr]).toEqual([
    0,
    expect.stringMatching(/refused to label 2 rows.*line 3: .*no option.*10 of 12/s),
  ]);
  expect(rowsOf("gaps.csv").map(({ desk }) => desk)).toEqual(
    MESSAGES.slice(0, 12).map(({ desk }, row) => (row === 1 || row === 2 ? "" : desk)),
  );
  await start(mock, "few.csv", "gaps.csv");
  expect(mock.seen).toHaveLength(3 + 12);
  mock.reply = speaking("chat");
  const again = await start(mock, "few.csv", "gaps.csv", "--retry-refused");
  expect([again.stderr, mock.seen.length]).toEqual([expect.stringContaining("12 of 12"), 3 + 12 + 2]);
});

test("a wrong key stops it at once and is not shown, and no other file is replaced", async () => {
  const mock = await mockUpstream((response) => response.writeHead(401).end(`{"error":{"message":"bad key ${KEY}"}}`));
  const { status, stderr } = await start(mock, "inbox.csv", "never.csv", "--concurrency", "2");
  expect([status, mock.seen.length, existsSync(path("never.csv"))]).toEqual([2, 2, false]);
  expect(stderr).toContain("skycmd: the upstream answered 401. bad key [key]");
  for (const out of ["inbox.csv", "few.csv"]) expect((await start(mock, "inbox.csv", out)).status).toBe(2);
  expect(mock.seen).toHaveLength(2);
});

test("the library sends several columns as fields, and keeps a label that a row has", async () => {
  const mock = await mockUpstream(speaking("decisions"));
  const given = [
    { text: "a", days: 3 },
    { text: "b", days: 4, desk: "fines" },
  ];
  const { rows } = await labelRows(given, {
    questions: { desk: DESK.desk },
    upstream: `${mock.url}/v1`,
    upstreamApi: "decisions",
  });
  expect(rows).toEqual([
    { ...given[0], desk: "rooms", desk_labelled_by: "hosted" },
    { ...given[1], desk_labelled_by: null },
  ]);
  expect(mock.seen.map(({ body }) => JSON.parse(body).input[0].content)).toEqual([
    [{ type: "input_json", data: given[0] }],
  ]);
});
