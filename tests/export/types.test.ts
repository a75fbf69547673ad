// The modules go through the real compiler, which must take each right line and refuse each wrong one.
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { createRandom, pick } from "../../src/base/random.js";
import { exportModel } from "../../src/export.js";
import { choice, Engine, noul } from "../../src/index.node.js";
import { trainLog, trainRecords, trainRows } from "../../src/train.node.js";
import { ROOT, workshop } from "../support/cli.js";
import { record } from "../support/desk.js";

const { folder, path, write } = workshop();
const QUICK = { arch: "s2-pico", threads: 1 };
const random = createRandom(1);
const many = (make) => Array.from({ length: 120 }, make);
const fixture = (name) => Engine.load(join(ROOT, `tests/fixtures/${name}.gguf`));
const fromStates = async (id, question, labelled) =>
  (
    await trainRecords(
      labelled.map(([state, key]) => record(id, question, state, key)),
      QUICK,
    )
  ).engine;

const ODD = ["__proto__", "30", 'a"b\\c', "*/ $ `", "line\u2028end"];
const ORDER = '{ user: { plan: "Pay As You Go", vip: true }, at: [1, 2], items: [{ price: 2, tags: ["a"] }] }';

/** For each model: lines that must compile and run, and lines that must not compile. */
const CASES = {
  table: {
    async engine() {
      const rows = many(() => {
        const [amount, plan] = [Math.round(100 * random()), pick(random, ["Basic", "PRO"])];
        const team = amount < 30 ? "billing" : plan === "PRO" ? "sales" : "tech";
        return {
          "Amount.Due": amount,
          plan,
          team,
          late: amount > 50,
          priority: ["low", "medium", "high"][Math.floor(amount / 34)],
        };
      });
      return (await trainRows(rows, { label: ["team", "late", "priority"], ...QUICK })).engine;
    },
    right: [
      'const team: "billing" | "sales" | "tech" = engine.ask({ "Amount.Due": 5, plan: "PRO" }, questions).team.choice; same(team, "billing")',
      'const some: "billing" | "tech" = engine.ask({ "Amount.Due": 5, plan: "pro" }, { team: choice("", { billing: null, tech: null }) }).team.choice; same(some, "billing")',
      'same(engine.ask({ Amount: { Due: 90 }, plan: "Basic" }).late.noul > 0.5, true)',
      'same(engine.ask({ "Amount.Due": 90, plan: null }, { priority: questions.priority }).priority.score > 1, true)',
      'engine.explain({ "Amount.Due": 5, plan: "pro" }, questions).team.explanation.length',
      'engine.ask({ "Amount.Due": 5, plan: "pro" }, { team: choice("", { billing: null, sales: null, tech: null }) })',
      'const state: State = { "Amount.Due": 5, plan: "pro" }; plain.ask(state, questions).team.probabilities.tech',
      'same(engine.ask({ "Amount.Due": 5, plan: "pro" }, questions, { legal: { team: ["tech"] } }).team.choice, "tech")',
      'same(engine.ask({ "Amount.Due": 5, plan: "pro" }, undefined, { legal: { team: ["tech"] } }).team.choice, "tech")',
      "const whole: Engine = engine; whole.info()",
    ],
    wrong: [
      'engine.ask({ "Amount.Due": 5, plan: "pro", paln: "pro" }, questions)',
      'const state = { "Amount.Due": 5, paln: "pro" as const }; engine.ask(state, questions)',
      'engine.ask({ Amount: { Dew: 5 }, plan: "pro" })',
      'engine.ask({ "Amount.Due": "five", plan: "pro" })',
      'engine.ask({ "Amount.Due": 5, plan: "por" })',
      'engine.ask("a text", questions)',
      'engine.ask({ "Amount.Due": 5, plan: "pro" }, questions).team.choice === "biling"',
      'engine.ask({ "Amount.Due": 5, plan: "pro" }).team.probabilities.teck',
      'engine.ask({ "Amount.Due": 5, plan: "pro" }).teem',
      'engine.ask({ "Amount.Due": 5, plan: "pro" }, { teem: questions.team })',
      'engine.ask({ "Amount.Due": 5, plan: "pro" }, { team: choice("", { biling: null, sales: null, tech: null }) })',
      'engine.ask({ "Amount.Due": 5, plan: "pro" }, questions, { legal: { team: ["teck"] } })',
      'engine.ask({ "Amount.Due": 5, plan: "pro" }, undefined, { legal: { teem: ["tech"] } })',
      'engine.explain({ "Amount.Due": 5, paln: "pro" })',
      'plain.ask({ "Amount.Due": 5, paln: "pro" } satisfies State, questions)',
      'plain.ask({}, questions).team.choice === "biling"',
    ],
  },
  nested: {
    engine: () =>
      fromStates(
        "big",
        noul("Is it big?", { true: "it is" }),
        many(() => {
          const user = { plan: pick(random, ["Pay As You Go", "Team"]), vip: random() < 0.5 };
          const items = many(() => ({ price: Math.round(9 * random()), tags: ["a", "b"] })).slice(0, 1 + 3 * random());
          const at = [random(), random()];
          const size = items.length + 2 * (at[0] + at[1] + Number(user.vip) + Number(user.plan === "Team"));
          return [{ user, at, items }, size > 6];
        }),
      ),
    right: [`engine.ask(${ORDER}, questions).big.noul`, `engine.ask({ ...${ORDER}, at: Float32Array.of(1, 2) })`],
    wrong: [
      `engine.ask(${ORDER.replace("vip", "vap")})`,
      `engine.ask(${ORDER.replace("price", "prise")})`,
      `engine.ask(${ORDER.replace("[1, 2]", '["a"]')})`,
      `engine.ask(${ORDER}).big.choice`,
    ],
  },
  chat: {
    async engine() {
      const lines = many((_, row) => {
        const message = { role: "user", content: `${row % 2 ? "go away you fool" : "thank you so much"} ${row}` };
        const [state, rude] = [many(() => message).slice(0, 1 + (row % 3)), { type: "noul", noul: row % 2 }];
        return JSON.stringify({
          skycmd_log: 1,
          reason: "abstained",
          rate: 1,
          state,
          questions: { rude: noul("Is it rude?") },
          answers: { rude },
        });
      });
      return (await trainLog(lines, QUICK)).engine;
    },
    right: ['same(engine.ask([{ role: "user", content: "go away you fool" }], questions).rude.noul > 0.5, true)'],
    wrong: ['engine.ask([{ role: "user", contnet: "hello" }])'],
  },
  odd: {
    engine: () =>
      fromStates(
        "__proto__",
        choice("*/ Which? \n", Object.fromEntries(ODD.map((key) => [key, `${key}!`]))),
        many((_, row) => [{ "Many<*/\n": row % ODD.length }, ODD[row % ODD.length]]),
      ),
    right: ODD.map(
      (key, index) =>
        `same(engine.ask({ "Many<*/\\n": ${index} }, questions)["__proto__"].choice === ${JSON.stringify(key).replace("\u2028", "\\u2028")}, true)`,
    ),
    wrong: ['engine.ask({ "Many<*/\\n": 1 }, questions)["__proto__"].choice === "31"'],
  },
  dated: {
    engine: () => fixture("s2-format-2"),
    right: [
      'engine.ask({ member: "m-1", paid: true, weight: 2, due: new Date(0), tags: ["a"], note: "torn" }, questions)',
      'engine.ask({ member: null, paid: "No", weight: null, due: "2024-01-31", tags: [], note: null }, questions)',
    ],
    wrong: ["engine.ask({ member: null, paid: null, weight: null, due: true, tags: [], note: null })"],
  },
  old: {
    engine: () => fixture("s2-format-1"),
    right: ['engine.ask({ kind: "Book" }, questions)'],
    wrong: ['engine.ask({ kind: "book", dais: 3 })'],
  },
  encoder: {
    engine: () => fixture("s2-encoder-format-2"),
    right: ['engine.ask("renew my loan", questions)', 'engine.ask({ text: "renew my loan" })'],
    wrong: ['engine.ask({ txet: "renew my loan" })'],
  },
  games: {
    engine: () => Engine.load("s2-nano-doom"),
    right: [
      'const action: "thrust" | "glide" = engine.ask({ vy: -12, dx: -4, up: 13, dn: 3, nxt: 4, alt: 25 }, questionsOf.flappy).action.choice; same(action, "thrust")',
      'engine.ask("vy -12 dn 3", questions)["doom/action"].probabilities.shoot',
      'engine.ask("vy -12 dn 3").action.choice === "shoot"',
    ],
    wrong: [
      "engine.ask({ vy: -12, dx: -4, up: 13, down: 3, nxt: 4, alt: 25 }, questionsOf.flappy)",
      'engine.ask("vy 1", questionsOf.flappy).action.choice === "shoot"',
    ],
  },
  s1: {
    engine: () => Engine.load("s1-pico"),
    right: [
      'same(engine.ask(toText({ vy: -12, dx: -4, up: 13, dn: 3, nxt: 4, alt: 25 }), questionsOf.flappy).action.choice, "thrust")',
    ],
    wrong: [
      "engine.ask({ vy: -12, dx: -4, up: 13, dn: 3, nxt: 4, alt: 25 })",
      "toText({ vy: -12, dx: -4, up: 13, down: 3, nxt: 4, alt: 25 })",
    ],
  },
};

const engines = new Map();
let errors;

/** Each line is on a line of its own, from the fourth. */
function program(name, lines) {
  const names = ["type State", "questions", "questionsOf", "toText"].filter((word) =>
    lines.some((line) => new RegExp(`\\b${word.replace("type ", "")}\\b`).test(line)),
  );
  return `import { choice, type Engine } from "skycmd";
import { typed, ${names} } from "./${name}.mjs";
export function run(plain: Engine, same: (a: unknown, b: unknown) => void) { const engine = typed(plain); void [choice, same];
${lines.map((line) => `{ ${line}; }`).join("\n")}
}`;
}

beforeAll(async () => {
  mkdirSync(path("node_modules"));
  symlinkSync(ROOT, path("node_modules/skycmd"), "junction");
  for (const [name, { engine, right, wrong }] of Object.entries(CASES)) {
    engines.set(name, await engine());
    write(`${name}.mts`, exportModel(engines.get(name), { to: "types" }).content);
    write(`${name}-right.mts`, program(name, right));
    write(`${name}-wrong.mts`, program(name, wrong));
  }
  const strict = ["strict", "noUnusedLocals", "exactOptionalPropertyTypes", "verbatimModuleSyntax", "declaration"];
  const options = { ...Object.fromEntries(strict.map((flag) => [flag, true])), erasableSyntaxOnly: true };
  write("tsconfig.json", JSON.stringify({ compilerOptions: { ...options, module: "nodenext", types: [] } }));
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  errors = spawnSync(process.execPath, [tsc, "--pretty", "false"], { cwd: folder, encoding: "utf8" }).stdout.split(
    "\n",
  );
});

test("nothing fails to compile but the wrong lines", () => {
  expect(errors.filter((line) => /^\S/.test(line) && !line.includes("-wrong.mts("))).toEqual([]);
});

test.each(Object.entries(CASES))("%s: each wrong line is refused", (name, { wrong }) => {
  const isRefused = (index) => errors.some((line) => line.startsWith(`${name}-wrong.mts(${index + 4},`));
  expect(wrong.filter((_, index) => !isRefused(index))).toEqual([]);
});

test.each(Object.keys(CASES))("%s: the right lines run, and the model knows the questions", async (name) => {
  const engine = engines.get(name);
  const { run } = await import(pathToFileURL(path(`${name}-right.mjs`)).href);
  run(engine, (actual, expected) => expect(actual).toBe(expected));
  const { questions } = await import(pathToFileURL(path(`${name}.mjs`)).href);
  expect(Object.keys(engine.ask("", questions))).toHaveLength(engine.info().questions.length);
});

test("a hidden category stays hidden", () => {
  expect(engines.get("dated").info().inputs[0]).toMatchObject({ name: "member", categories: [] });
  expect(readFileSync(path("dated.mts"), "utf8")).toMatch(/member\??: number \| \(string & \{\}\) \| null;/);
});
