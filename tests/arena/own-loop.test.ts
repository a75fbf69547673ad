// A model outside the arena: in a user's loop, in a trace, and taught by recorded play.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { range } from "../../src/base/statistics.js";
import { evaluate, GameSession, games, pilot } from "../../src/games.js";
import { Engine, validateRecord } from "../../src/index.node.js";
import { trainRecords } from "../../src/train.js";
import thermostat from "../fixtures/thermostat.mjs";
import { ROOT, workshop } from "../support/cli.js";
import { start } from "../support/play.js";

const { path, run, succeed, json, write, refuse } = workshop();
const SOURCE = readFileSync(join(ROOT, "tests/fixtures/thermostat.mjs"), "utf8");

describe("recorded play", () => {
  const game = { ...thermostat, oracle: undefined };
  let records;
  let engine;
  beforeAll(async () => {
    const session = new GameSession(game, 1);
    session.stepHuman("on");
    session.setRecording(true);
    for (const _ of range(8)) {
      while (!session.done()) session.stepHuman(session.observe().room.temp < 20 ? "on" : "off");
      session.reset();
    }
    records = session.records();
    ({ engine } = await trainRecords(records, { arch: "s2-pico" }));
  });

  test("trains a game that has no oracle", () => {
    expect(records.map(validateRecord).length).toBe(8 * 300 - 1);
    const [model, oracle] = [engine, "oracle"].map((player) => evaluate(thermostat, player, { veto: false }));
    expect(model.mean_score).toBeGreaterThan(0.98 * oracle.mean_score);
  });

  test("keeps a glide for no key, and nothing for standing still, which is no option", () => {
    const recorded = (name, keys) => {
      const session = new GameSession(name);
      session.setRecording(true);
      for (const key of keys) session.stepHuman(key);
      return session.records().map(({ keys, target }) => keys[target.indexOf(1)]);
    };
    expect(recorded("flappy", ["thrust", ""])).toEqual(["thrust", "glide"]);
    expect(recorded("doom", ["", "", "", "", "back", "back", "back", "back", "use"])).toEqual(["back", "use"]);
  });

  test("pilot applies the veto to it", () => {
    const veto = ({ temp }) => (temp < 12 ? { answers: { heater: "off" }, reason: "frozen" } : undefined);
    const flown = pilot(engine, { ...game, veto });
    expect([flown.last(), flown.act({ temp: 15 }), flown.act({ temp: 11.5 })]).toEqual([
      null,
      { heater: "on" },
      { heater: "off" },
    ]);
    engine.ask({ room: { temp: 29 } });
    expect(flown.last()).toMatchObject({
      requested: { heater: "on" },
      veto_reason: "frozen",
      probabilities: { heater: { on: expect.closeTo(1, 1) } },
    });
    expect(() => flown.act({ temp: Number.NaN })).toThrow(/^game thermostat, observe: .*NaN/);
  });
});

test("pilot flies an episode as a session does", async () => {
  const engine = await Engine.load("s2-nano");
  const [session, episode] = [new GameSession("rescue", 1), start(games.rescue)];
  const flown = pilot(engine, "rescue");
  while (!session.done()) {
    episode.advance(flown.act(episode.world));
    expect(episode.executed.move).toBe(session.stepAi(engine).executed);
  }
  expect(episode.outcome).toBe("success");
});

describe("a trace", () => {
  test("holds the arena's episodes, and replays a failure beside the oracle", () => {
    const flags = "--game flappy --episodes 3 --max-pipes 4 --decide-every 30";
    const { model } = json(`arena ${flags} --trace run.jsonl --failures`).games.flappy;
    const lines = readFileSync(path("run.jsonl"), "utf8")
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    const heads = lines.filter(({ trace }) => trace === 1);
    expect([heads.length, model.crashes, lines.length - 3]).toEqual([3, 3, model.decisions]);
    const { outcome, steps, departure, decisions } = json("replay run.jsonl");
    expect([outcome, steps, departure]).toEqual(["crash", heads[0].steps, null]);
    expect(decisions).toMatchObject(lines.slice(1, 1 + heads[0].decisions));
    expect(decisions.at(-1)).toMatchObject({ event: "crashed", oracle: { action: expect.any(String) } });
  });

  const stored = readFileSync(join(ROOT, "tests/fixtures/trace-1.jsonl"), "utf8");

  test("of format 1 still replays, and says when the game departs from it", () => {
    expect(succeed(`replay ${write("old.jsonl", stored)} --last 1`).stdout).toMatch(
      /^rescue, seed 7, episode 0.*\n\d+ +return_home +\d+\.\d% +same +completed .*Ended as success/s,
    );
    const { status, stderr } = run("replay -", stored.replace('"seed":7', '"seed":8'));
    expect([status, stderr]).toEqual([1, expect.stringMatching(/no longer plays as it did: at step 0 the state was/)]);
  });

  test.each([
    [stored.split("\n").slice(0, 5).join("\n"), /cut short/],
    [stored.replace('"trace":1', '"trace":2'), /line 1: .*format 2/],
    [stored.replace(/"answers":\{"move":"\w+"/, '"answers":{"move":"up"'), /answer to move at step 0 is "up"/],
    [stored.replace('"game":"rescue"', '"game":"./x.mjs"'), /Pass its module to --game/],
  ])("that is damaged gets one error (%#)", (text, message) => {
    expect(refuse("replay -", text)).toMatch(message);
  });

  test("comes with a module's mistake, from any thread, and leads back to it", () => {
    write("broken.mjs", SOURCE.replace("world.temp +=", "if (world.minutes === 40) world.no.field;\nworld.temp +="));
    const { status, stderr } = run("train --game broken.mjs --threads 2 --out m.gguf");
    const [, mistake, command] = /skycmd: (.*)\nTo play it again: skycmd (.*)/.exec(stderr) ?? [stderr];
    expect([status, mistake]).toEqual([
      2,
      expect.stringMatching(/step \(seed 1, episode \d+, step 40\).*broken.mjs:16:/),
    ]);
    expect(refuse(command)).toBe(`skycmd: ${mistake}`);
    rmSync(command.split(" ")[1]);
  });
});

test("check exits 1 on a fault, and 0 without one", () => {
  expect(json(`check ${write("sound.mjs", SOURCE)} --episodes 10`)).toMatchObject({ ok: true });
  const { status, stdout } = run(`check ${write("dice.mjs", SOURCE.replace("0.1 * random()", "0.1 * Math.random()"))}`);
  expect([status, stdout]).toEqual([1, expect.stringMatching(/error +The same seed played differently/)]);
});
