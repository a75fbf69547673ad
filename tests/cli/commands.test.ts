import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { program } from "../../src/cli/program.js";
import { games } from "../../src/games.js";
import { MAIN, ROOT, workshop } from "../support/cli.js";

const { folder, path, run, succeed, json, write, refuse } = workshop();
const THERMOSTAT = write("thermostat.mjs", readFileSync(join(ROOT, "tests/fixtures/thermostat.mjs")));
const FLAPPY = "vy -12 dx -4 up 13 dn 3 nxt 4 alt 25";
const lines = (name) => readFileSync(path(name), "utf8").trimEnd().split("\n");
const withoutTimes = (result) => JSON.stringify(result, (key, value) => (key.endsWith("_us") ? undefined : value));

describe("arena", () => {
  test("plays the shipped model beside the oracle and random play, alike on any number of threads", () => {
    const [alone, paired] = [1, 2].map((threads) => json(`arena --episodes 12 --max-pipes 5 --threads ${threads}`));
    expect(withoutTimes(paired)).toBe(withoutTimes(alone));
    expect(alone).toMatchObject({ model: "s2-nano", episodes: 12, seed: 7 });
    expect(alone.games).toMatchObject({
      flappy: { model: { mean_score: 5, success_rate: 1 }, oracle: { episodes: 5 }, random: { crashes: 12 } },
      rescue: { model: { rescue_rate: 1 }, oracle: { episodes: 12 }, random: { crashes: 0 } },
      dodge: { model: { success_rate: 1 }, random: { crashes: 0, success_rate: 0 } },
    });
  });

  test("with no model, takes the shipped one that learned the game", () => {
    expect(json("arena --game Doom --episodes 1 --threads 1").model).toBe("s2-nano-doom");
    expect(json("bench --game dodge --n 10").name).toBe("s2-nano");
  });

  test("prints a table, and takes the veto off or the shield on", () => {
    expect(succeed("arena --game Rescue --episodes 9 --no-veto").stdout).toMatch(/veto off.*random +9 +0\.\d\d .* 9 /s);
    expect(
      json("arena --game flappy,dodge --episodes 3 --max-pipes 3 --option shield=true").games.flappy.random,
    ).toMatchObject({ crashes: 0, mean_score: 3 });
  });

  test("--dagger writes labelled states of the model's own play", () => {
    succeed("arena --game flappy,rescue --dagger 50 --out round");
    expect(readdirSync(path("round")).map((name) => [name, lines(`round/${name}`).length])).toEqual([
      ["flappy.jsonl", 50],
      ["rescue.jsonl", 50],
    ]);
  });
});

describe("gen and train", () => {
  test("gen repeats for one seed, and prints the balance", () => {
    const [first, again, other] = [1, 1, 2].map((seed) => succeed(`gen --game rescue --n 200 --seed ${seed} --out -`));
    expect(again.stdout).toBe(first.stdout);
    expect(other.stdout).not.toBe(first.stdout);
    expect(first.stderr).toMatch(/move \(140\): north \d+\.\d%.*unknown/);
  });

  test("a model trained on gen's records plays", () => {
    succeed(`gen --game ${THERMOSTAT} --n 1200 --seed 1 --out records.jsonl`);
    succeed("train records.jsonl --arch s2-pico --threads 1 --out cloned.gguf");
    const { model, oracle } = json(`arena cloned.gguf --game ${THERMOSTAT} --no-veto`).games.thermostat;
    expect(model.mean_score).toBeGreaterThan(0.95 * oracle.mean_score);
  });

  test("a module trains on threads, to the same file each time", () => {
    for (const out of ["a.gguf", "deep/b.gguf"])
      succeed(`train --game ${THERMOSTAT} --states 1500 --rounds 1 --arch s2-pico --threads 2 --out ${out}`);
    expect(Buffer.compare(readFileSync(path("a.gguf")), readFileSync(path("deep/b.gguf")))).toBe(0);
    const { model, oracle } = json(`arena a.gguf --game ${THERMOSTAT} --no-veto`).games.thermostat;
    expect(model.mean_score).toBeGreaterThan(0.99 * oracle.mean_score);
  });

  test.each(["train --game all", "gen --game rescue --n 100000000"])(
    "Ctrl-C during %s leaves the old file and no other",
    async (command) => {
      write("kept.jsonl", "old");
      const before = readdirSync(folder);
      const child = spawn(process.execPath, [MAIN, ...command.split(" "), "--force", "--out", "kept.jsonl"], {
        cwd: folder,
      });
      if (command.startsWith("train")) await once(child.stderr, "data");
      else await expect.poll(() => readdirSync(folder).length, { timeout: 60_000 }).toBe(before.length + 1);
      child.kill("SIGINT");
      expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
      expect([readdirSync(folder), lines("kept.jsonl")]).toEqual([before, ["old"]]);
    },
  );
});

test("a request with only a state asks every learned question", () => {
  const state = "vy 0 dx 36 up 9 dn 7 nxt 10 alt 32";
  const { stdout } = succeed("ask s2-nano --requests -", JSON.stringify({ state }));
  expect(JSON.parse(stdout)).toEqual(json(["ask", "s2-nano", state]));
});

test("stored records still open, with or without their optional fields", () => {
  expect(json(["eval", "s2-nano", join(ROOT, "tests/fixtures/records-1.jsonl")]).rows).toBe(6);
});

describe("ask", () => {
  test("shows the questions that the state is about", () => {
    expect(succeed(["ask", "s2-nano", FLAPPY]).stdout).toMatch(
      /^action +thrust +thrust \d+\.\d%, glide .*\ndanger +true +true 9\d\.\d%\n$/,
    );
    expect(json(["ask", "s2-nano", '{"vy":-12,"dx":-4,"up":13,"dn":3,"nxt":4,"alt":25}'])).toEqual(
      json(["ask", "s2-nano", FLAPPY]),
    );
  });

  test("answers a file of requests line for line, past a bad one", () => {
    const request = JSON.stringify({ state: FLAPPY, questions: games.flappy.questions });
    const { status, stdout, stderr } = run("ask s2-nano --requests -", `\ufeff${request}\r\n{"state":1}\n\n${request}`);
    const [first, second, third] = stdout
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect([status, first.answers.action.choice, second.error.code, third]).toEqual([2, "thrust", 400, first]);
    expect(stderr).toMatch(/line 2: the state's key "1" has no value/);
  });
});

test("info, convert and bench describe a model", () => {
  succeed("convert s2-nano --type Q8_0 --out small.gguf");
  expect(json("info small.gguf")).toMatchObject({
    name: "s2-nano",
    precision: "q8_0",
    file_bytes: readFileSync(path("small.gguf")).length,
  });
  expect(succeed("info s2-nano").stdout).toMatch(/maneuver +choice +Which maneuver.*vy +a number from -15 to 12/s);
  succeed("bench small.gguf --n 50 --json bench.json");
  expect(JSON.parse(lines("bench.json")[0])).toMatchObject({ game: "flappy", n: 50, batch: 10, family: "s2" });
});

test("every command's help has an example", () => {
  const commands = [...succeed("--help").stdout.matchAll(/^ {2}(?!help|skycmd)([a-z]+) /gm)].map(([, name]) => name);
  expect(commands).toContain("train");
  for (const name of commands) {
    let help = "";
    const command = program.commands.find((one) => one.name() === name);
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help).toMatch(new RegExp(`Examples?:\n  skycmd ${name} `));
  }
});

test.each(["convert s2-nano --out -", "train --game dodge --out -", "arena --trace -", "play --out -"])(
  "%s is refused, and writes no file of that name",
  (line) => {
    expect(refuse(line)).toMatch(/cannot be standard output/);
    expect(readdirSync(folder)).not.toContain("-");
  },
);

describe("bad input gets one error and exit 2", () => {
  const record = JSON.stringify({
    src: "s",
    t: "choice",
    ins: "?",
    opts: ["a", "b"],
    state: "x 1",
    target: [1, 0],
    split: "train",
  });
  write("cut.gguf", readFileSync(join(ROOT, "models/s2-nano.gguf")).subarray(0, 90_000));
  truncateSync(path(write("huge.gguf", "GGUF")), 2 ** 33);
  write("bad.jsonl", `${record}\n\n${record.replace("[1,0]", "[1,1]")}\n`);
  write("headed.jsonl", `{"about":"records"}\n${record}\n`);
  write("torn.jsonl", `${record}\n${record.slice(0, 40)}`);
  write("latin.jsonl", Buffer.from(record.replace("?", "é"), "latin1"));

  test.each([
    ["info cut.gguf", /cut.gguf: the model file is cut short/],
    ["info huge.gguf", /huge.gguf: .*1024 MiB/],
    ["info bad.jsonl", /not a GGUF file/],
    ["info s2-nona", /no such file.*shipped models are: .*s2-nano/],
    ["info .", /this folder has no .*Laya folder/],
    ["train bad.jsonl --out m.gguf", /bad.jsonl: line 3: "target" sums to 2/],
    ["train headed.jsonl --out m.gguf", /headed.jsonl: line 1: "src" must be/],
    ["train torn.jsonl --out m.gguf", /torn.jsonl: line 2: not valid JSON/],
    ["train latin.jsonl --out m.gguf", /latin.jsonl: .*not UTF-8/],
    ["train bad.jsonl --out bad.jsonl", /also an input/],
    ["train --out m.gguf", /either --game, or files/],
    ["train --game all --out .", /this is a folder/],
    ["train --game all --out m.gguf --arch s9", /no architecture "s9"/],
    ["train --game all --out m.gguf --threads 0", /threads must be a whole number/],
    [
      `train --game ${THERMOSTAT} --option fault=oracle --out m.gguf`,
      /thermostat, oracle \(seed 1, episode \d+, step 5\).*NaN/,
    ],
    [`gen --game ${THERMOSTAT} --option fault=oracle --n 99 --out m.gguf`, /oracle .*NaN/],
    ["arena --game flapy", /no game "flapy".*flappy, rescue, dodge/],
    ["arena --game missing.mjs", /missing.mjs: there is no such file/],
    ["arena --option sheild=true", /"sheild" is not an option/],
    ["arena --episodes 0", /episodes must be a whole number/],
    ["arena --episodes many", /Give a number/],
    ["arena --exit-threshold 2", /from 0 to 1/],
    ["arena --dagger 5", /go together/],
    ["ask s2-nano", /either a state/],
    ["ask s2-nano {vy:1}", /the state: not valid JSON/],
    ["aerna", /unknown command/],
  ])("%s", (command, message) => {
    expect(refuse(command)).toMatch(message);
    expect(readdirSync(folder).filter((name) => name.includes("m.gguf"))).toEqual([]);
  });
});
