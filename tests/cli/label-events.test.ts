// Whatever is edited, reworded, killed or run twice: no edit is lost, nothing is paid for twice, and origins stay true.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MAIN, workshop } from "../support/cli.js";
import { mockUpstream, speaking } from "../support/server.js";

const { folder, path, write } = workshop();
const TEAMS = ["billing", "delivery", "login"];
const IDS = ["team", "upset"];

const numberOf = (text) => Number(/ticket (\d+)/.exec(text)[1]);
const ticket = (n) => [`00${n}`, `2026-01-${10 + (n % 9)}`, `${n % 3}.50`, `ticket ${n}, "café"`];
const answerTo = (n, id, wording) => (id === "team" ? TEAMS[(n + wording) % 3] : n % 2 === 0);
const csvOf = (rows, separator = ",", end = "\n") =>
  rows.map((cells) => cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(separator) + end).join("");

/** One job, as its user sees it. The output is `header` and `rows`, each of which is an object by the first names. */
class Job {
  inputs = [0, 1, 2, 3, 4, 5, 6, 7];
  wording = 0;
  flags = [];
  /** What the person made of a cell, and the rows that they deleted. */
  theirs = new Map();
  deleted = new Set();
  paid = new Set();
  paidTwice = [];
  names = {};
  style = [",", "\n"];
  columns = ["ref", "day", "amount", "message", ...IDS, ...IDS.map((id) => `${id}_labelled_by`)];
  rows = [];
  isEdited = false;

  constructor(
    readonly mock,
    readonly out,
  ) {}

  load() {
    const [header, ...rows] = parse(readFileSync(path(this.out)), { bom: true, delimiter: this.style[0] });
    expect(header).toEqual(this.columns.map((name) => this.names[name] ?? name));
    return rows.map((cells) => Object.fromEntries(this.columns.map((name, index) => [name, cells[index]])));
  }

  edit([kind, pick]) {
    this.isEdited = true;
    const row = this.rows[pick % this.rows.length];
    const id = IDS[pick % 2];
    const set = (label) => {
      row[id] = label;
      this.theirs.set(`${numberOf(row.message)} ${id}`, label);
    };
    const isTheirs = this.theirs.has(`${numberOf(row.message)} ${id}`);
    const others = (id === "team" ? TEAMS : ["true", "false"]).filter((label) => label !== row[id].toLowerCase());
    const n = 100 + this.rows.length + this.deleted.size;
    ({
      correct: () => isTheirs || set(others[pick % others.length]),
      clear: () => isTheirs || (row[id] && set("")),
      clearBoth: () => {
        if (isTheirs || !row[id]) return;
        set("");
        row[`${id}_labelled_by`] = "";
      },
      retype: () => {
        if (numberOf(row.message) < 100) row.message += " (mended)";
      },
      delete: () =>
        this.rows.length > 3 && this.deleted.add(numberOf(this.rows.splice(this.rows.indexOf(row), 1)[0].message)),
      add: () =>
        this.rows.splice(pick % 3, 0, {
          ...Object.fromEntries(this.columns.map((name) => [name, ""])),
          message: `ticket ${n}`,
        }),
      sort: () => this.rows.sort((a, b) => a.team.localeCompare(b.team)).reverse(),
      addColumn: () => {
        this.columns.splice(pick % 9, 0, `note${this.columns.length}`);
        for (const one of this.rows) one[`note${this.columns.length - 1}`] = "=1+1";
      },
      moveColumns: () => this.columns.reverse(),
      rename: () => (this.names[["ref", "day", "amount", "message"][pick % 4]] = `renamed ${pick % 4}`),
      spreadsheet: () => {
        this.style = [";", "\r\n"];
        for (const one of this.rows) {
          one.ref = one.ref.replace(/^0+(?=\d)/, "");
          one.day = one.day.split("-").reverse().join(".");
          one.amount = one.amount.replace(".50", ",5");
          one.upset = one.upset.toUpperCase();
        }
      },
    })[kind]();
    const lines = [
      this.columns.map((name) => this.names[name] ?? name),
      ...this.rows.map((one) => this.columns.map((name) => one[name])),
    ];
    write(this.out, (this.style[0] === ";" ? "\ufeff" : "") + csvOf(lines, ...this.style));
  }

  start(...flags) {
    const args = ["label", "in.csv", "--questions", "q.json", "--upstream", this.mock.url, "--out", this.out];
    const child = spawn(process.execPath, [MAIN, ...args, "--concurrency", "1", ...this.flags, ...flags], {
      cwd: folder,
      stdio: "ignore",
    });
    return Object.assign(
      once(child, "close").then(([status]) => status),
      { child },
    );
  }

  /** `meanwhile` happens while the second request waits. If it gives true, that request gets no answer. */
  async run(flags = [], meanwhile = undefined) {
    write("in.csv", csvOf([["ref", "day", "amount", "message"], ...this.inputs.map(ticket)]));
    const team = {
      type: "choice",
      instructions: `Team ${this.wording}?`,
      criteria: Object.fromEntries(TEAMS.map((name) => [name, null])),
    };
    write("q.json", JSON.stringify({ team, upset: { type: "noul", instructions: "Upset?" } }));
    let requests = 0;
    this.mock.reply = async (response, body) => {
      if (++requests === 2 && (await meanwhile?.(running.child))) return;
      const asked = `${numberOf(body)} ${this.wording} ${this.flags}`;
      if (this.paid.has(asked)) this.paidTwice.push(asked);
      this.paid.add(asked);
      speaking("systemone", (_, id) => answerTo(numberOf(body), id, this.wording))(response, body);
    };
    const running = this.start(...flags);
    const status = await running;
    expect(this.paidTwice).toEqual([]);
    if (status === null) return;
    expect(status).toBe(0);
    this.check(flags.length === 0);
  }

  check(isComplete) {
    const rows = this.load();
    // Until it is edited, it follows the input.
    if (!this.isEdited) this.rows = [];
    const own = (row) => this.columns.filter((name) => !/^(team|upset)/.test(name)).map((name) => row[name]);
    expect(rows.slice(0, this.rows.length).map(own)).toEqual(this.rows.map(own));
    const known = new Set([...this.rows.map(({ message }) => numberOf(message)), ...this.deleted]);
    expect(rows.slice(this.rows.length).map(({ message }) => numberOf(message))).toEqual(
      this.inputs.filter((n) => !known.has(n)),
    );
    for (const row of rows) {
      for (const id of IDS) {
        const [n, label, by] = [numberOf(row.message), row[id].toLowerCase(), row[`${id}_labelled_by`]];
        const theirs = this.theirs.get(`${n} ${id}`);
        if (theirs === undefined && (label || isComplete))
          expect([n, label, by]).toEqual([n, String(answerTo(n, id, this.wording)), "hosted"]);
        else expect([n, label, label && by]).toEqual([n, theirs ?? "", ""]);
      }
    }
    this.rows = rows;
  }
}

const EDITS = "correct correct clear clearBoth retype delete add sort addColumn moveColumns rename spreadsheet".split(
  " ",
);
const edit = fc.tuple(fc.constantFrom(...EDITS), fc.nat(50));
const step = fc.record({
  before: fc.array(edit, { maxLength: 4, size: "max" }),
  change: fc.constantFrom("none", "reword", "reword", "flags", "grow"),
  run: fc.constantFrom("whole", "part", "killed", "twice", "edited"),
  during: edit,
});

test("no sequence of edits, rewordings, kills and double runs loses an edit, a payment or an origin", async () => {
  const mock = await mockUpstream();
  let jobs = 0;
  const holds = async (steps) => {
    const job = new Job(mock, `out-${jobs++}.csv`);
    await job.run(["--max-rows", "4"]);
    for (const { before, change, run, during } of steps) {
      for (const one of before) job.edit(one);
      if (change === "reword") job.wording = (job.wording + 1) % 3;
      if (change === "flags") job.flags = job.flags.length > 0 ? [] : ["--ignore", "ref"];
      if (change === "grow") job.inputs.unshift(job.inputs.length);
      const meanwhile = {
        killed: (child) => child.kill("SIGKILL"),
        twice: async () => void expect(await job.start()).toBe(2),
        edited: () => job.edit(during),
      }[run];
      await job.run(run === "part" || run === "edited" ? ["--max-rows", "3"] : [], meanwhile);
    }
    await job.run();
    expect(readdirSync(path(".")).filter((name) => name.includes("skycmd-lock"))).toEqual([]);
  };
  const runs = { seed: Number(process.env.SEED ?? 24), numRuns: Number(process.env.RUNS ?? 6), endOnFailure: true };
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 5 }), holds), runs);
});
