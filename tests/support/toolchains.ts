// One small app, built by each toolchain with no setting.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { ROOT } from "./cli.js";

const TOOLS = ["esbuild@0", "jest@30", "next@15", "react@19", "react-dom@19"];

const IMPORTS = `
import { readFileSync } from "node:fs";
import { Engine, InputError } from "skycmd";
import { GameSession } from "skycmd/games";
import { validatePlan } from "skycmd/plan";
import { createHandler } from "skycmd/server";
import { openTable, trainRows } from "skycmd/train";
import required from "./required.cjs";
`;
const REQUIRES = IMPORTS.replace(/import (.*) from (.*);/g, "const $1 = require($2);");

const MAIN = `
async function main() {
  const path = process.env.MODEL;
  const play = (engine) => new GameSession("rescue", 1).stepAi(engine).policy;
  const rows = Array.from({ length: 40 }, (_, size) => ({ size, kind: size < 20 ? "small" : "large" }));
  const { engine, summary } = await trainRows(rows, { label: "kind", arch: "s2-pico", threads: 2 });
  const body = JSON.stringify({ state: { size: 2 }, questions: { kind: { type: "choice", instructions: "kind", criteria: { small: null, large: null } } } });
  const request = new Request("http://127.0.0.1/v1/systemone", { method: "POST", headers: { "content-type": "application/json" }, body });
  const served = await (await createHandler({ engines: [engine] })(request)).json();
  return {
    byPath: play(await Engine.load(path)),
    byBytes: play(await Engine.load(readFileSync(path))),
    byName: await Engine.load("s1-pico").then((loaded) => loaded.info().name, (error) => error instanceof InputError && error.message),
    trained: engine.ask({ size: 38 }).kind.choice,
    served: served.answers?.kind.choice ?? served,
    table: (await openTable(new File(["a,b\\n1,2\\n"], "t.csv"))).columns,
    plan: validatePlan([], {}).verdict,
    oneCopy: engine instanceof required.Engine && InputError === required.InputError,
    threads: engine.info().training.threads,
    warnings: summary.warnings.filter((warning) => warning.includes("thread")),
  };
}
`;

const FILES = {
  "required.cjs": 'const { Engine, InputError } = require("skycmd");\nmodule.exports = { Engine, InputError };',
  "main.mjs": `${IMPORTS}${MAIN}main().then((result) => console.log(JSON.stringify(result)));`,
  "main.test.js": `${REQUIRES}${MAIN}test("main", async () => process.stdout.write(JSON.stringify(await main())), 60000);`,
  // Next.js runs a static route's handler as it builds, and saves the response.
  "app/answer/route.js": `${IMPORTS.replace("./", "../../")}${MAIN}
export const dynamic = "force-static";
export const GET = async () => Response.json(await main());`,
};

const INSTALLED = {
  byPath: "model",
  byBytes: "model",
  byName: "s1-pico",
  trained: "large",
  served: "small",
  table: ["a", "b"],
  plan: "unchecked",
  oneCopy: true,
  threads: 2,
  warnings: [],
};
const ALONE = {
  ...INSTALLED,
  byName: expect.stringContaining("A bundle holds no shipped model"),
  threads: 1,
  warnings: [expect.stringContaining("training ran on one thread")],
};

/** `installed` is a folder that will have the package installed, and `elsewhere` one with no node_modules above it. */
export function testToolchains(installed, elsewhere) {
  const app = join(installed, "toolchains");
  const env = {
    ...process.env,
    NODE_ENV: undefined,
    NEXT_TELEMETRY_DISABLED: "1",
    MODEL: join(ROOT, "models/s2-nano.gguf"),
    PATH: `${join(installed, "node_modules/.bin")}:${join(ROOT, "node_modules/.bin")}:${process.env.PATH}`,
  };
  const run = (cwd, line) => execFileSync("bash", ["-ec", line], { cwd, env, encoding: "utf8", stdio: "pipe" });

  describe("with no setting", () => {
    beforeAll(() => {
      run(installed, `npm install --no-audit --no-fund --ignore-scripts --prefer-offline ${TOOLS.join(" ")}`);
      for (const [name, text] of Object.entries({ ...FILES, "package.json": "{}" })) {
        mkdirSync(dirname(join(app, name)), { recursive: true });
        writeFileSync(join(app, name), text);
      }
    });

    test.each([
      ["esbuild, as CommonJS", "esbuild main.mjs --bundle --platform=node --outfile=a/main.cjs", "a/main.cjs"],
      ["esbuild, as ESM", "esbuild main.mjs --bundle --platform=node --format=esm --outfile=b/main.mjs", "b/main.mjs"],
      ["rolldown", "rolldown main.mjs --platform node --format cjs --dir c", "c/main.js"],
    ])("%s makes a bundle that runs beside node_modules, and alone", (_, build, bundle) => {
      run(app, build);
      expect(JSON.parse(run(app, `node ${bundle}`))).toEqual(INSTALLED);
      cpSync(join(app, dirname(bundle)), join(elsewhere, dirname(bundle)), { recursive: true });
      expect(JSON.parse(run(elsewhere, `node ${bundle}`))).toEqual(ALONE);
    });

    test.each([
      ["Vite", "vite build --ssr main.mjs --outDir d >&2; node d/main.mjs"],
      ["Jest", "jest"],
      ["Next.js with webpack", "next build >&2; cat .next/server/app/answer.body"],
      ["Next.js with Turbopack", "rm -rf .next; next build --turbopack >&2; cat .next/server/app/answer.body"],
    ])("%s runs the app", (_, line) => {
      expect(JSON.parse(run(app, line))).toEqual(INSTALLED);
    });
  });
}
