// A command loads what it uses, on every thread.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { MAIN, ROOT, workshop } from "../support/cli.js";

const { folder, path, write } = workshop();
const DIST = `${pathToFileURL(join(ROOT, "dist"))}/`;
const LISTER = pathToFileURL(join(ROOT, "tests/support/list-modules.mjs")).href;
const PARTS = {
  games: /^games\//,
  arena: /^arena\//,
  dagger: /^train\/dagger\//,
  plan: /^plan\//,
  server: /^server\/|^node\/serve\//,
  s1: /\bs1\//,
  train: /^train\//,
  worker: /^node\/worker\.js/,
};

function modulesLoadedBy(line) {
  const list = path(write("modules.txt", ""));
  const options = { cwd: folder, env: { ...process.env, MODULE_LIST: list }, stdio: "pipe" };
  execFileSync(process.execPath, ["--import", LISTER, MAIN, ...line.split(" ")], options);
  const urls = readFileSync(list, "utf8").split("\n");
  return [...new Set(urls.filter((url) => url.startsWith(DIST)).map((url) => url.slice(DIST.length)))];
}

function partsLoadedBy(line) {
  const modules = modulesLoadedBy(line);
  expect(modules).toContain("cli/run.js");
  return Object.keys(PARTS).filter((part) => modules.some((module) => PARTS[part].test(module)));
}

const rows = Array.from({ length: 40 }, (_, size) => `${size},${size < 20 ? "small" : "large"}\n`);
write("sizes.csv", `size,kind\n${rows.join("")}`);

// The later commands use this one's model.
test("train runs from its bundle, on every thread", () => {
  const modules = modulesLoadedBy("train sizes.csv --label kind --arch s2-pico --threads 2 --out m.gguf");
  expect(modules).toEqual(["cli/main.cjs", "train-files/worker.cjs"]);
});

test.each([
  ["eval m.gguf sizes.csv", []],
  ["predict m.gguf sizes.csv", []],
  ["info m.gguf", []],
  ["info s1-pico", ["s1"]],
  ["arena --episodes 1 --max-pipes 1 --threads 1", ["games", "arena"]],
])("%s loads, of the optional parts, only %j", (line, parts) => {
  expect(partsLoadedBy(line)).toEqual(parts);
});
