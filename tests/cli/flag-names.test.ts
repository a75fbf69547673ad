import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { nameAsFlag } from "../../src/cli/flags/parsers.js";
import { program } from "../../src/cli/program.js";
import { ROOT } from "../support/cli.js";

const read = (...path) => readFileSync(join(ROOT, ...path), "utf8");

test("every option that a message names is both an option of the library and a flag", () => {
  const sources = readdirSync(join(ROOT, "src"), { recursive: true }).filter((path) => path.endsWith(".ts"));
  const calls = sources.flatMap((path) => [...read("src", path).matchAll(/(?<![.\w])option\("([^"]+)"/g)]);
  // The gates pass their two names in a variable.
  const names = [...new Set(calls.map(([, name]) => name)), "min", "max"];
  expect(names).toContain("trueValue");
  const flags = program.commands.flatMap(({ options }) => options.map(({ long }) => long));
  const library = sources.filter((path) => !path.startsWith("cli")).map((path) => read("src", path));
  const shapes = library.join("").match(/^export interface \w*(Options|Spellings|Bounds|Limits)\b.*?^}/gms);
  const options = [...shapes.join("").matchAll(/(\w+)\?:/g)].map(([, name]) => name);
  expect(names.filter((name) => !flags.includes(nameAsFlag(name)))).toEqual([]);
  expect(names.filter((name) => !options.includes(name))).toEqual([]);
});

test("a flag is shown with its value", () => {
  expect(nameAsFlag("dateOrder", "dmy")).toBe("--date-order dmy");
});
