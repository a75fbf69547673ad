// The examples themselves run in tests/package.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { program } from "../src/cli/program.js";
import { ROOT } from "./support/cli.js";
import { PAGES, readPage } from "./support/docs.js";

const prose = (page) => readPage(page).replace(/^ *```.*?^ *```/gms, "");
const anchorsOf = (page) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("the README lists every page", () => {
  const listed = [...readPage("README.md").matchAll(/^\| \[.*?\]\((.*?)\)/gm)].map(([, page]) => page);
  expect(listed.sort()).toEqual(PAGES.slice(1).sort());
});

test.each(PAGES)("the links and commands in %s exist", (page) => {
  const faults = [];
  for (const [link, file, anchor] of prose(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)) {
    const target = file ? posix.join(posix.dirname(page), file) : page;
    if (!existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor))) faults.push(link);
  }
  for (const [path] of readPage(page).matchAll(
    /\b(bench|examples|scripts|src|tests)\/[\w/.-]+\.(mjs|ts|csv|plan)\b/g,
  )) {
    if (!existsSync(join(ROOT, path))) faults.push(path);
  }
  for (const [line, name, rest] of readPage(page).matchAll(/(?:npx |`)skycmd ([a-z]+)([^`\n|#]*)/g)) {
    const known = program.commands
      .find((command) => command.name() === name)
      ?.options.flatMap(({ long, short }) => [long, short]);
    if (!known || (rest.match(/(?<= )--[a-z-]+/g) ?? []).some((flag) => !known.includes(flag))) faults.push(line);
  }
  expect(faults).toEqual([]);
});

test.each(PAGES)("every block in %s names a language that the tests know", (page) => {
  const languages = [...readPage(page).matchAll(/^ *```(\w*).*?^ *```/gms)].map(([, language]) => language);
  expect(languages.filter((name) => !/^(sh|js|ts|console|text|json|python|c)$/.test(name))).toEqual([]);
});

test("the reference names every command, and every export that is no type", async () => {
  const page = readPage("docs/reference.md");
  const entries = await Promise.all(
    ["index", "train", "games.node", "server.node", "plan", "ai-sdk", "export"].map(
      (name) => import(`../src/${name}.ts`),
    ),
  );
  const names = [...program.commands.map((command) => command.name()), ...entries.flatMap(Object.keys)];
  expect(names.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
