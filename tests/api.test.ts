// tests/api lists the names of each release, as scripts/list-api.mjs printed them. An addition needs no change there. A
// name that goes breaks somebody's program: take it off the list by hand, with the upgrade step in CHANGELOG.md.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/cli.js";
import { missingNames, withPublicNames } from "./support/public-names.mjs";

const FOLDER = join(ROOT, "tests/api");
const NODE_ONLY = ["startLearner", "toNodeListener", "loadSimulator"];

test("every released export, member, flag and route is still there", () =>
  withPublicNames(ROOT, (tree) => {
    const released = readdirSync(FOLDER).map((file) => readFileSync(join(FOLDER, file), "utf8"));
    expect(missingNames(tree, released.join(""))).toEqual([]);

    const never =
      "skycmd: Engine Motor\nskycmd Engine load (1): guess hunch\ncommands fly: --high\nroutes /health: GET PUT";
    expect(missingNames(tree, never)).toEqual([
      "skycmd Motor",
      "skycmd Engine load (1) hunch",
      "commands fly --high",
      "routes /health PUT",
    ]);
  }));

test("each entry point exports at run time the values that its types declare", () =>
  withPublicNames(ROOT, (tree) => {
    const top = tree.members();
    const namesIn = (key) => [...top.get(key).members().keys()].sort();
    for (const key of [...top.keys()].filter((name) => /@(?!types)/.test(name))) {
      const [entry, condition] = key.split("@");
      const expected = namesIn(`${entry}@types`).filter((name) => condition === "node" || !NODE_ONLY.includes(name));
      expect(namesIn(key), key).toEqual(expected);
    }
  }));
