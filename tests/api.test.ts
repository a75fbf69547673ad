// tests/api lists all that the built package promises. Add to it with `npx vitest run --project unit api -u`. A line that
// changes or goes breaks somebody's program.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { ROOT } from "./support/cli.js";
import { readDeclarations } from "./support/declarations.js";

const built = (file) => import(pathToFileURL(join(ROOT, file)).href);
const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const { program } = await built("dist/cli/program.js");
const NODE_ONLY = ["toNodeListener"];

const section = (title, lines) => `## ${title}\n\n${lines.join("\n")}\n`;

test("the entry points export what is listed, in their types and at run time", async () => {
  const entries = Object.entries(manifest.exports).filter(([, conditions]) => conditions.types);
  const { exports, unnamed } = readDeclarations(
    ROOT,
    entries.map(([, { types }]) => join(ROOT, types)),
  );
  for (const [place, [, { types, ...conditions }]] of entries.entries()) {
    const values = exports[place].flatMap(({ name, isValue }) => (isValue ? [name] : []));
    for (const [condition, file] of Object.entries(conditions)) {
      const expected = values.filter((name) => condition === "node" || !NODE_ONLY.includes(name));
      expect(Object.keys(await built(file)).sort(), file).toEqual(expected);
    }
  }
  const texts = (declarations) => declarations.map(({ text }) => text);
  const paths = Object.keys(manifest.exports).flatMap((path) =>
    path === "./models/*"
      ? readdirSync(join(ROOT, "models"))
          .sort()
          .map((name) => `./models/${name}`)
      : [path],
  );
  const list = [
    section(
      "Paths",
      paths.map((path) => `skycmd${path.slice(1)}`),
    ),
    ...entries.map(([path], place) => section(`skycmd${path.slice(1)}`, texts(exports[place]))),
    section("Shapes that those mention. Their names are not exported, and may change", texts(unnamed)),
  ];
  await expect(list.join("\n")).toMatchFileSnapshot("api/library.txt");
});

test("the commands take the flags that are listed", async () => {
  const list = program.commands.map((command) =>
    section(
      `skycmd ${command.name()} ${command.usage()}`,
      command.options.map(({ flags, mandatory, defaultValue }) =>
        [flags, mandatory && "(required)", defaultValue !== undefined && `= ${defaultValue}`].filter(Boolean).join(" "),
      ),
    ),
  );
  await expect(list.join("\n")).toMatchFileSnapshot("api/commands.txt");
});

test("the server has the routes that are listed", async () => {
  const [{ createHandler, PATHS }, { Engine }] = [
    await built("dist/server/handler.js"),
    await built("dist/index.node.js"),
  ];
  const handler = createHandler({ engines: [await Engine.load("s2-nano")] });
  let list = "";
  for (const path of PATHS) {
    for (const method of ["GET", "POST", "PUT", "PATCH", "DELETE"]) {
      if ((await handler(new Request(`http://127.0.0.1${path}`, { method }))).status !== 404)
        list += `${method} ${path}\n`;
    }
  }
  await expect(list).toMatchFileSnapshot("api/routes.txt");
});
