// The order of imports that docs/architecture.md describes.
import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/cli.js";

const ROWS = [
  "base",
  "schema",
  "kernels gguf plan",
  "nn games data",
  "inputs",
  "encoders",
  "models",
  "datasets export",
  "eval arena server",
  "train",
  "labelling learner",
  "workbench",
  "node",
  "cli",
];
const NODE_PACKAGES = ["@hono/node-server", "cli-progress", "commander", "undici"];
const { dependencies, imports } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

function sourcesIn(folder) {
  const paths = readdirSync(join(ROOT, folder), { recursive: true }).map((path) => path.replaceAll("\\", "/"));
  return new Map(
    paths
      .filter((path) => /\.c?tsx?$/.test(path))
      .map((path) => [path, readFileSync(join(ROOT, folder, path), "utf8")]),
  );
}

const importsOf = (text) =>
  [...text.matchAll(/(?:^(?:import|export) [^;"]* from |^import |\b(?:import|require)\(\s*)"([^"]+)"/gm)].map(
    ([, name]) => name,
  );
const resolve = (path, name) => posix.join(posix.dirname(path), name).replace(/\.js$/, "");
const folderOf = (path) => (path.includes("/") ? path.split("/")[0] : undefined);
const rowOf = (path) => ROWS.findIndex((row) => row.split(" ").includes(folderOf(path)));
const gameOf = (path) => /^games\/([^/]+)\//.exec(path)?.[1];
const isForNode = (path) => /^(node|cli)\/|\.node(\.ts)?$/.test(path);

function mayImport(path, name) {
  if (isBuiltin(name)) return name.startsWith("node:") && rowOf(path) >= ROWS.indexOf("node");
  if (name in imports) return true;
  // The build copies it into this module.
  if (name === "jsonc-parser") return path === "schema/jsonc.ts";
  if (!name.startsWith(".")) {
    const [library] = /^(@[^/]+\/)?[^/]+/.exec(name);
    return library in dependencies && (isForNode(path) || !NODE_PACKAGES.includes(library));
  }
  const target = resolve(path, name);
  if (isForNode(target) && !isForNode(path)) return false;
  if (gameOf(target) && gameOf(target) !== gameOf(path)) return path === "games/builtin.ts";
  if (folderOf(target) === folderOf(path)) return true;
  // The entry points stand between `node` and `cli`, and the build writes two bundles from `cli`.
  if ([undefined, "ask", "train-files"].includes(folderOf(target))) return folderOf(path) === "cli";
  return rowOf(target) >= 0 && rowOf(target) < (folderOf(path) ? rowOf(path) : ROWS.indexOf("cli"));
}

/** Imports of types count too, and so do those that load on demand. */
function findCycle(sources) {
  const finished = new Set();
  const visit = (path, trail) => {
    if (trail.includes(path)) return [...trail.slice(trail.indexOf(path)), path];
    if (finished.has(path) || !sources.has(path)) return undefined;
    for (const name of importsOf(sources.get(path)).filter((own) => own.startsWith("."))) {
      const cycle = visit(`${resolve(path, name)}.ts`, [...trail, path]);
      if (cycle) return cycle;
    }
    finished.add(path);
  };
  return [...sources.keys()].map((path) => visit(path, [])).find(Boolean);
}

const SOURCES = sourcesIn("src");
const faultsOf = (sources, isAllowed) =>
  [...sources].flatMap(([path, text]) =>
    importsOf(text).flatMap((name) => (isAllowed(path, name) ? [] : [`${path} imports ${name}`])),
  );

test("every folder has a row, and imports only from the rows above it", () => {
  expect(new Set([...SOURCES.keys()].map(folderOf))).toEqual(new Set([undefined, ...ROWS.join(" ").split(" ")]));
  expect(faultsOf(SOURCES, mayImport)).toEqual([]);
});

test.each([
  ["a later row", "schema/a.ts", 'import type { Engine } from "../models/engine.js";'],
  ["its own row", "arena/a.ts", 'export * from "../server/handler.js";'],
  ["an entry point", "train/a.ts", 'await import("../index.js");'],
  ["Node", "data/a.ts", 'import "node:fs";'],
  ["Node by a bare name", "node/a.ts", 'const fs = require("fs");'],
  ["a library for Node", "server/a.ts", 'import { serve } from "@hono/node-server";'],
  ["a library that users do not get", "cli/a.ts", 'import { build } from "vite";'],
  ["Node's folder into a browser's entry point", "index.ts", 'import "./node/models.js";'],
  ["Node's entry point into a browser's", "train.ts", 'import "./index.node.js";'],
  ["the command line into an entry point", "index.node.ts", 'import "./cli/run.js";'],
  ["one game into shared code", "arena/a.ts", 'import "../games/flappy/world.js";'],
  ["one game into another", "games/doom/a.ts", 'import "../flappy/world.js";'],
])("importing %s is a fault", (_, path, text) => {
  expect(faultsOf([[path, text]], mayImport)).toHaveLength(1);
});

test("no modules import each other in a circle", () => {
  expect(findCycle(SOURCES)).toBeUndefined();
  const pair = { "a.ts": 'import type { B } from "./b.js";', "b.ts": 'export * from "./a.js";' };
  expect(findCycle(new Map(Object.entries(pair)))).toEqual(["a.ts", "b.ts", "a.ts"]);
  pair["b.ts"] = 'const load = async () => (await import("./a.js")).run();';
  expect(findCycle(new Map(Object.entries(pair)))).toEqual(["a.ts", "b.ts", "a.ts"]);
});

test("only code for Node uses its globals", () => {
  const usesNode = ([path, text]) =>
    !isForNode(path) && /(?<![\w.#])(process\.[a-z]|Buffer\.[a-z]|__dirname)/.test(text);
  expect([...SOURCES].filter(usesNode).map(([path]) => path)).toEqual([]);
});

test("one other file asks for a module of Node's as it runs", () => {
  const asking = [...SOURCES].filter(([path, text]) => !isForNode(path) && text.includes("getBuiltinModule"));
  expect(asking.map(([path]) => path)).toEqual(["server/zstd.ts"]);
});

test("the playground reaches skycmd only through its entry points", () => {
  const sources = sourcesIn("playground/src");
  expect(sources.size).toBeGreaterThan(0);
  expect(faultsOf(sources, (path, name) => !/^\.\.\/\.\.\/(src|dist)\//.test(resolve(path, name)))).toEqual([]);
});
