// The examples and the shipped models, through the command line and on worker threads.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { evaluate } from "../../src/games.js";
import { ROOT, workshop } from "../support/cli.js";

const { succeed, json } = workshop();
const shareOf = ({ model, oracle, random }) =>
  (model.mean_score - random.mean_score) / (oracle.mean_score - random.mean_score);

test("the crane learns its search from a few labels, and its veto holds", () => {
  const game = join(ROOT, "examples/crane.mjs");
  const { labels } = json(["train", "--game", game, "--max-labels", "2000", "--states", "6000", "--out", "crane.gguf"]);
  const { crane } = json(["arena", "crane.gguf", "--game", game, "--episodes", "12", "--no-veto"]).games;
  expect(labels).toBeLessThanOrEqual(2000);
  expect(shareOf(crane)).toBeGreaterThan(0.95);
  expect(crane.model.crashes).toBe(0);
  const guarded = json(["arena", "crane.gguf", "--game", game, "--oracle-episodes", "0"]).games.crane;
  expect(crane.random.crashes).toBeGreaterThan(0);
  expect(guarded.random.crashes).toBe(0);
});

test("the cache beats LRU, though it cannot see the future as its oracle does", async () => {
  const game = join(ROOT, "examples/cache.mjs");
  succeed(["train", "--game", game, "--states", "4000", "--rounds", "1", "--out", "cache.gguf"]);
  const { model, oracle } = json(["arena", "cache.gguf", "--game", game]).games.cache;
  const lru = evaluate((await import(pathToFileURL(game).href)).default, { decide: () => [0, 1] });
  expect(model.mean_score).toBeGreaterThan(1.3 * lru.mean_score);
  expect(model.mean_score).toBeLessThan(oracle.mean_score);
  expect(succeed(["check", game, "--episodes", "20"]).stdout).toMatch(/warning.*The oracle goes by world.requests/);
});

test("s2-nano-doom plays all four games, and s2-nano its three", () => {
  const play = (model) => json(`arena ${model} --episodes 20 --max-pipes 10 --no-veto`).games;
  const games = play("s2-nano-doom");
  expect(Object.keys(games)).toEqual(["flappy", "rescue", "dodge", "doom"]);
  for (const { model } of Object.values(games)) expect(model.success_rate).toBeGreaterThanOrEqual(0.95);
  expect(games.doom.model.kill_rate).toBeGreaterThan(0.95 * games.doom.oracle.kill_rate);
  expect(Object.keys(play("s2-nano"))).toEqual(["flappy", "rescue", "dodge"]);
});

test("connect four never gets an illegal move, which its step would throw on, and stays under its teacher", () => {
  const game = join(ROOT, "examples/connect-four.mjs");
  succeed(["train", "--game", game, "--states", "2000", "--rounds", "1", "--out", "four.gguf"]);
  const { model, oracle, random } = json(["arena", "four.gguf", "--game", game, "--episodes", "200"]).games[
    "connect-four"
  ];
  expect([model.vetoes, random.vetoes]).toEqual([0, 0]);
  expect(model.success_rate).toBeGreaterThan(random.success_rate + 0.1);
  expect(oracle.success_rate).toBeGreaterThan(model.success_rate + 0.1);
});
