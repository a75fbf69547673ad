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
  expect(now[0]).toMatchObject({ desk: other, desk_labelled_by: "" });
  expect(now.slice(1)).toEqual(rest.map((row) => ({ ...row, upset: String(row.upset !== "true") })));

  write("few-out.csv", toCsv([...now, { ...first, text: "a row of my own" }]));
  expect(await start(mock, "few.csv", "few-out.csv")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("would be lost"),
  });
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
    expect.stringMatching(/line 3: .*no option.*refused to label 1 rows.*10 of 12/s),
  ]);
  expect(rowsOf("gaps.csv").map(({ desk }) => desk)).toEqual(
    MESSAGES.slice(0, 12).map(({ desk }, row) => (row === 1 || row === 2 ? "" : desk)),
  );
  await start(mock, "few.csv", "gaps.csv");
  expect(mock.seen).toHaveLength(3 + 12 + 1);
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
