// No command loses a file: not an input, not another output, and not a file that it did not write.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";
import { Command } from "commander";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { declarationOf, guardOutputs } from "../../src/cli/flags/outputs.js";
import { program } from "../../src/cli/program.js";
import { FILE_KINDS } from "../../src/node/file-kinds.js";
import { OutputGuard } from "../../src/node/output-guard.js";
import { siteOutputs, writeSite } from "../../src/node/playground.js";
import { forTerminal, writeToDescriptor } from "../../src/node/streams.js";
import { writeAtomically } from "../../src/node/write.js";
import { MAIN, ROOT, workshop } from "../support/cli.js";

const { folder, path, run, succeed, refuse, write } = workshop();
const read = (name) => fs.readFileSync(path(name), "utf8");
const shell = (line) =>
  spawnSync("sh", ["-c", `skycmd() { "$0" "$MAIN" "$@"; }; ${line}`, process.execPath], {
    cwd: folder,
    env: { ...process.env, MAIN },
    encoding: "utf8",
  });

const rows = Array.from({ length: 40 }, (_, size) => `${size},${size < 20 ? "small" : "large"}\n`);
const TABLE = `size,kind\n${rows.join("")}`;
const TRAIN = `train ${write("sizes.csv", TABLE)} --label kind --arch s2-pico --threads 1`;
const PLAN = "plan orders.json --telemetry drone.json";
for (const name of ["orders.json", "drone.json"]) fs.cpSync(`${ROOT}/examples/plans/${name}`, path(name));
write("g.mjs", "export default {};");
write("package.json", '{"name":"mine","version":"1.0.0"}\n');
beforeAll(() => void succeed(`${TRAIN} --out m.gguf --json train.json --report report.html`));

/** Runs a command's guard in this process, and not the command. */
async function guard(line) {
  const [name, ...words] = line.split(" ");
  const real = program.commands.find((command) => command.name() === name);
  const copy = new Command(name).exitOverride().action(() => {});
  for (const argument of real.registeredArguments) copy.addArgument(argument);
  for (const option of real.options) if (option.long !== "--force") copy.addOption(option);
  guardOutputs(copy);
  await copy.parseAsync(
    words.map((word) => (/^[\w/.]+\.[a-z]+$/.test(word) && !word.startsWith("/") ? `${folder}/${word}` : word)),
    { from: "user" },
  );
}

test("every flag that writes a file is declared, and its command has --force", () => {
  const writers = program.commands.flatMap((command) =>
    command.options
      .filter(({ required }) => required)
      .filter(({ long, flags, description }) => {
        const takesPath = /<(file|folder|path)>/.test(flags);
        return (
          /^--(out|json|report)$/.test(long) || (takesPath && /^(write|draw|append|save)|to write/.test(description))
        );
      })
      .map((option) => ({ command, flag: option.attributeName() })),
  );
  expect(writers.length).toBeGreaterThan(20);
  for (const { command, flag } of writers) {
    expect(Object.keys(declarationOf(command).writes), command.name()).toContain(flag);
    expect(command.helpInformation()).toContain("--force");
  }
});

describe("an input is never replaced, even with --force", () => {
  beforeAll(() => {
    fs.symlinkSync("sizes.csv", path("soft.csv"));
    fs.linkSync(path("sizes.csv"), path("hard.csv"));
    fs.mkdirSync(path("laya.d/encoder"), { recursive: true });
    write("laya.d/encoder/config.json", "{}");
  });

  test.each([
    "train --game dodge,GAME --out g.mjs",
    "train other.csv --out-of-scope sizes.csv --out sizes.csv",
    "train sizes.csv --out soft.csv",
    "train soft.csv --out hard.csv",
    "train sizes.csv --out absent/../sizes.csv",
    "train sizes.csv --from m.gguf --out n.gguf --json m.gguf",
    "eval s2-nano sizes.csv --baseline m.gguf --report m.gguf",
    "predict m.gguf sizes.csv --out m.gguf",
    "ask m.gguf --requests sizes.csv --json sizes.csv",
    "info laya.d --json laya.d/encoder/config.json",
    `convert s2-nano --out ${ROOT}models/s2-nano.gguf`,
    `bench --json ${ROOT}models/s2-nano.gguf`,
    "arena --game g.mjs --trace g.mjs",
    "check g.mjs --json g.mjs",
    "replay run.jsonl --game g.mjs --json g.mjs",
    `${PLAN} --map drone.json`,
    "serve m.gguf --log m.gguf",
  ])("%s", (line) => expect(guard(`${line.replace("GAME", path("g.mjs"))} --force`)).rejects.toThrow(/also an input/));

  test.each(["predict m.gguf - --out sizes.csv --force < sizes.csv", "predict m.gguf sizes.csv >> sizes.csv"])(
    "%s",
    (line) => {
      expect(shell(`skycmd ${line}`)).toMatchObject({ status: 2, stderr: expect.stringContaining("also an input") });
      expect(read("sizes.csv")).toBe(TABLE);
    },
  );

  test.each(["train sizes.csv --from m.gguf --out m.gguf", "convert m.gguf --out m.gguf"])("but %s works", (line) =>
    expect(guard(line)).resolves.toBeUndefined(),
  );
});

describe("two outputs never share a file, even one that does not exist yet", () => {
  beforeAll(() => {
    fs.symlinkSync("n.gguf", path("dangling.json"));
    fs.symlinkSync(".", path("here"));
  });

  test.each(["n.gguf", "dangling.json", "here/n.gguf", "n.gguf.checkpoint", "n.gguf/result.json"])(
    "%s",
    async (json) => {
      await expect(guard(`train sizes.csv --out n.gguf --json ${json} --force`)).rejects.toThrow(/writes there too/);
      expect(fs.readdirSync(folder)).not.toContain("n.gguf");
    },
  );

  test("nor does a folder's file", () => {
    expect(refuse("gen --game dodge --n 1 --out new/ --json new/dodge.jsonl")).toMatch(/--json writes there too/);
  });
});

describe("a file is replaced only by its own kind", () => {
  const kindsOf = (content) => {
    const kinds = Object.entries(FILE_KINDS).filter(([name, kind]) => name !== "checkpoint" && kind.matches(content));
    return kinds.map(([name]) => name);
  };
  const SHORT = "--episodes 1 --max-pipes 1 --game flappy --threads 1";

  test.each([
    ["", { "m.gguf": "model", "train.json": "result", "report.html": "report" }],
    ["eval m.gguf sizes.csv --json a", { a: "result" }],
    ["predict m.gguf sizes.csv --out p.csv", { "p.csv": "predictions" }],
    ["predict m.gguf sizes.csv --out p.jsonl", { "p.jsonl": "predictions" }],
    ['ask m.gguf {"size":3} --json a', { a: "result" }],
    ["ask m.gguf --requests sizes.csv --json b", { b: "result" }],
    ["info m.gguf --json a", { a: "result" }],
    ["bench --n 10 --game all --json a", { a: "result" }],
    [`arena ${SHORT} --json a --trace t`, { a: "result", t: "trace" }],
    ["replay t --json a", { a: "result" }],
    ["check flappy --episodes 1 --option max_pipes=1 --json a", { a: "result" }],
    ["gen --game flappy --n 2 --out r.jsonl --json a", { a: "result", "r.jsonl": "records" }],
    [`${PLAN} --out c.json --map map --json a`, { a: "result", "c.json": "plan", map: "map" }],
    [`${PLAN} --out c.plan`, { "c.plan": "plan" }],
    [`${PLAN} --out c.waypoints`, { "c.waypoints": "plan" }],
  ])("so it can run twice: %s", (line, files) => {
    fs.rmSync(path("a"), { force: true });
    if (line) run(line);
    for (const [name, kind] of Object.entries(files))
      expect(kindsOf(fs.readFileSync(path(name))), name).toEqual([kind]);
  });

  test.each([
    TABLE,
    '{"name":"mine","family":"Smith"}',
    '[{"text":"hello","label":"a"}]',
    '{"games":{"chess":{"file":"a.pgn"}}}',
    '{"model":"big","answers":{},"usage":{"output_tokens":9}}\n',
    '{"src":"mine","state":"a","target":[1,0]}\n',
    "<!doctype html>\n<title>Mine</title>",
    '<svg xmlns="http://www.w3.org/2000/svg"/>',
    "QGC WPL 110\n0\t1\t0\t16\t0.000000\n",
    read("orders.json"),
    '{"fileType":"Plan","groundStation":"QGroundControl"}',
  ])("a user's file is of no kind: %#", (text) => expect(kindsOf(Buffer.from(text))).toEqual([]));

  test("a log is added to though its first line is torn", () => {
    for (const text of ['{"skyc', '{"sk\n{"skycmd_log":1}\n']) expect(kindsOf(Buffer.from(text))).toEqual(["log"]);
  });

  test("a glob after --out costs no table", () => {
    expect(refuse(`train --label kind --out ${write("first.csv", TABLE)} sizes.csv`)).toMatch(/not a model.*--force/);
    expect(read("first.csv")).toBe(TABLE);
  });

  test("--force lifts that, and an empty file needs none", async () => {
    await expect(guard("info m.gguf --json package.json")).rejects.toThrow(/not a JSON result/);
    await guard("info m.gguf --json package.json --force");
    await guard(`info m.gguf --json ${write("empty.tmp", "")}`);
  });

  test("a site replaces an earlier playground, and nobody's own page", async () => {
    const page = fs.readFileSync(`${ROOT}/playground/index.html`);
    const check = async (site, name) => new OutputGuard([], false).check(await siteOutputs(site, path(name)));
    await writeSite(new Map([["index.html", page]]), path("ours"));
    await writeSite(new Map([["index.html", Buffer.from("<h1>Mine</h1>")]]), path("mine"));
    const newer = new Map([["index.html", Buffer.from(`${page}\n`)]]);
    await check(newer, "ours");
    await expect(check(newer, "mine")).rejects.toThrow(/index.html: .*not a part of the playground/);
  });
});

describe("writing", () => {
  test("/dev/stdout is appended to", () => {
    write("all.csv", "earlier\n");
    expect(shell("skycmd predict m.gguf sizes.csv --out /dev/stdout >> all.csv").status).toBe(0);
    expect(read("all.csv")).toMatch(/^earlier\nsize,kind,kind_answer(.*\n){41}$/);
  });

  test.each([
    "ulimit -f 1; skycmd predict m.gguf sizes.csv --out cut.jsonl",
    "ulimit -f 1; skycmd gen --game flappy --n 20 --out - > half.jsonl",
    "skycmd predict m.gguf sizes.csv > /dev/full",
  ])("a short write is an error: %s", (line) => {
    expect(shell(line)).toMatchObject({ status: 2, stderr: expect.stringMatching(/^skycmd: [^\n]*\n$/) });
    expect(fs.readdirSync(folder).filter((name) => name.includes("cut.jsonl"))).toEqual([]);
  });

  test.each([0o600, 0o664, 0o777])("a file keeps the mode %d", async (mode) => {
    fs.chmodSync(path(write("mode", "old")), mode);
    await writeAtomically(path("mode"), "new");
    expect([read("mode"), fs.statSync(path("mode")).mode & 0o777]).toEqual(["new", mode]);
  });

  const busy = Object.assign(new Error("busy"), { code: "EPERM" });
  function mockRename() {
    vi.spyOn(timers, "setTimeout").mockResolvedValue(undefined);
    const rename = vi.spyOn(fs.promises, "rename");
    syncBuiltinESMExports();
    return rename;
  }
  afterEach(() => {
    vi.restoreAllMocks();
    syncBuiltinESMExports();
  });

  test("a rename that fails for a moment is tried again", async () => {
    mockRename().mockRejectedValueOnce(busy).mockRejectedValueOnce(busy);
    await writeAtomically(path("held"), "new");
    expect(read("held")).toBe("new");
    expect(timers.setTimeout).toHaveBeenCalledTimes(2);
  });

  test("finished work is kept when the rename never succeeds", async () => {
    mockRename().mockRejectedValue(busy);
    const { message } = await writeAtomically(path(write("locked", "old")), "new").catch((error) => error);
    expect([read("locked"), fs.readFileSync(/kept as (.*)\. Rename/.exec(message)[1], "utf8")]).toEqual(["old", "new"]);
  });
});

describe("escape codes are shown as text", () => {
  test("on a terminal, where rows keep their tabs and line ends, and JSON its meaning", async () => {
    const shown = [];
    const write = (text, done) => done(void shown.push(text));
    const terminal = vi.spyOn(process, "stdout", "get").mockReturnValue({ isTTY: true, write });
    await writeToDescriptor(1, "a\t\x1b[2Jb\rc\r\n").finally(() => terminal.mockRestore());
    expect(shown).toEqual(["a\t\\u001b[2Jb\\u000dc\r\n"]);
    expect(forTerminal('"\x9b\u202e"')).toBe('"\\u009b\\u202e"');
  });

  test("in an error about a flag", () => expect(refuse(["info", "m.gguf", "--\x1b[2J"])).toContain("--\\u001b[2J"));
});

test("training on one game does not replace the model that plays others too", () => {
  fs.cpSync(`${ROOT}/models/s2-nano.gguf`, path("pilot.gguf"));
  const train = "train --game dodge --states 200 --rounds 0 --threads 1 --from";
  expect(refuse(`${train} pilot.gguf --out pilot.gguf`)).toMatch(/would forget .*flappy.*rescue/);
  expect(fs.readFileSync(path("pilot.gguf")).equals(fs.readFileSync(`${ROOT}/models/s2-nano.gguf`))).toBe(true);
  succeed(`${train} pilot.gguf --out dodge.gguf`);
  succeed(`${train} dodge.gguf --out dodge.gguf`);
});
