// The package as a new user gets it, outside the checkout.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { publint } from "publint";
import { formatMessage } from "publint/utils";
import { beforeAll, describe, expect, test } from "vitest";
import { ROOT, workshop } from "../support/cli.js";
import { PAGES, readPage } from "../support/docs.js";
import { testServerHosts } from "../support/server-hosts.js";
import { testToolchains } from "../support/toolchains.js";

const { path } = workshop();
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });

const TYPED = `
import { type Answer, type ChoiceAnswer, choice, Engine } from "skycmd";
import { decisionModel } from "skycmd/ai-sdk";
import { defineGame, evaluate } from "skycmd/games";
import { validatePlan } from "skycmd/plan";
import { createHandler } from "skycmd/server";
import { trainGames } from "skycmd/train";

const game = defineGame({
  name: "tank",
  questions: { valve: choice("Open the valve?", { open: null, shut: null }) },
  start: (random) => ({ level: 10 * random(), ticks: 0 }),
  observe: (world) => ({ level: world.level }),
  oracle: (world) => ({ valve: world.level > 5 ? "open" : "shut" }),
  legal: (world) => ({ valve: world.level < 0 ? ["shut"] : ["open", "shut"] }),
  fallback: { valve: "open" },
  veto: (world, { valve }, { probabilities }) => (probabilities.valve.shut > 0 && valve === "shut" && world.level > 9 ? { answers: { valve: "open" }, reason: "full" } : undefined),
  step(world, { valve }) {
    // @ts-expect-error: it is no key
    if (valve === "ajar") return {};
    world.level += valve === "open" ? -1 : 1;
    return { reward: 1, done: ++world.ticks > 9 };
  },
});

export function untyped(engine: Engine, other: Answer): [string, number, number, number] {
  const answers = engine.ask("");
  const { team } = answers;
  // @ts-expect-error: no answer has it
  team.choise;
  // @ts-expect-error: a choice is a text
  team.choice.toFixed();
  // @ts-expect-error: a typed question has only its own fields
  engine.ask("", game.questions).valve.noul;
  // What a program had to do before it could read a field.
  const narrowed: ChoiceAnswer | undefined = team.type === "choice" ? team : undefined;
  const value: string | number = "choice" in team ? team.choice : "score" in team ? team.score : team.noul;
  const plain: Record<string, Answer> = answers;
  answers.team = other;
  return [team.choice, team.noul, engine.explain("").team.score, team.probabilities.billing];
}

export async function main(): Promise<"open" | "shut"> {
  const engine: Engine = (await trainGames(game)).engine;
  evaluate(game, engine).success_rate.toFixed();
  (await createHandler({ engines: [engine] })(new Request("http://127.0.0.1/health"))).status.toFixed();
  // @ts-expect-error: a plan needs the whole telemetry
  validatePlan([], {});
  decisionModel(engine).modelId.trim();
  // @ts-expect-error: it is no key
  engine.ask({ level: 1 }, game.questions, { legal: { valve: ["ajar"] } });
  // @ts-expect-error: it was not asked
  engine.ask({ level: 1 }, game.questions).other;
  return engine.ask({ level: 1 }, game.questions).valve.choice;
}
`;

// A repository of the working tree, so that uncommitted work is tested too.
const repository = path("repository");
beforeAll(() => {
  const files = run(ROOT, "git", "ls-files", "--cached", "--others", "--exclude-standard", "-z").split("\0");
  const deleted = run(ROOT, "git", "ls-files", "--deleted", "-z").split("\0");
  for (const file of files.filter((name) => name && !deleted.includes(name)))
    cpSync(join(ROOT, file), join(repository, file));
  run(repository, "git", "init", "--quiet");
  run(repository, "git", "add", ".");
  run(
    repository,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.invalid",
    "commit",
    "--quiet",
    "-m",
    "test",
  );
});

let packed;
function tarballPath() {
  packed ??= run(ROOT, "npm", "pack", "--silent", "--pack-destination", path(".")).trim().split("\n").at(-1);
  return path(packed);
}

describe.each([
  ["a tarball", tarballPath],
  ["a git URL", () => `git+${pathToFileURL(repository)}`],
])("installed from %s", (name, source) => {
  const app = path(name);
  const skycmd = (line) => run(app, "npx", "--no", "skycmd", ...line.split(" "));
  beforeAll(() => {
    mkdirSync(app);
    writeFileSync(join(app, "package.json"), "{}");
    run(app, "npm", "install", "--no-audit", "--no-fund", source());
  });

  test("it plays, and trains on threads", () => {
    expect(JSON.parse(skycmd("arena --episodes 3 --max-pipes 3 --json -")).games.flappy.model.success_rate).toBe(1);
    skycmd("train --game dodge --states 500 --rounds 0 --threads 2 --out pilot.gguf");
    expect(JSON.parse(skycmd("info pilot.gguf --json -")).training.threads).toBe(2);
  });

  test.each([
    ["module", "await import"],
    ["commonjs", "require"],
  ])("every entry point loads as %s", (type, load) => {
    const program = `(async () => {
      const [{ Engine }, { GameSession }, { trainGames }] = [${load}("skycmd"), ${load}("skycmd/games"), ${load}("skycmd/train")];
      const [{ validatePlan }, { createHandler }] = [${load}("skycmd/plan"), ${load}("skycmd/server")];
      const { status } = await createHandler({ engines: [await Engine.load("s1-pico")] })(new Request("http://127.0.0.1/health"));
      const { policy } = new GameSession("rescue", 1).stepAi(await Engine.load("s2-nano"));
      const { engine } = await trainGames("dodge", { states: 200, rounds: 0, threads: 2, arch: "s2-pico" });
      console.log(policy, engine instanceof Engine, engine.info().training.threads, status, validatePlan([], {}).verdict);
    })()`;
    expect(run(app, process.execPath, `--input-type=${type}`, "-e", program)).toBe("model true 2 200 unchecked\n");
  });

  test("its types hold for import and for require", () => {
    for (const file of ["typed.mts", "typed.cts"]) writeFileSync(join(app, file), TYPED);
    const tsc = join(ROOT, "node_modules/.bin/tsc");
    expect(run(app, tsc, "--noEmit", "--strict", "--module", "nodenext", "typed.mts", "typed.cts")).toBe("");
  });
});

test("the AI SDK's types take the model, and the model takes the SDK's", () => {
  const app = path("a tarball");
  const from = (name) => JSON.stringify(join(ROOT, "node_modules", name, "dist/index.js"));
  const program = `import { experimental_decide } from ${from("ai")};
    import { openai } from ${from("@ai-sdk/openai")};
    import { decisionModel } from "skycmd/ai-sdk";
    const model = decisionModel(undefined, { fallback: openai.decisionModel("any"), onLog: (line) => line.length });
    const { answers } = await experimental_decide({ model, state: "", questions: { ok: { type: "boolean", instructions: "?" } } });
    answers.ok.probability.toFixed();`;
  writeFileSync(join(app, "sdk.mts"), program);
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"];
  expect(run(app, join(ROOT, "node_modules/.bin/tsc"), ...flags, "sdk.mts")).toBe("");
});

testServerHosts(path("a tarball"));
testToolchains(path("a tarball"), path("elsewhere"));

test("publint finds nothing to mend in the tarball", async () => {
  const tarball = new Uint8Array(readFileSync(tarballPath())).buffer;
  const { messages, pkg } = await publint({ pack: { tarball }, strict: true });
  expect(messages.map((message) => formatMessage(message, pkg, { color: false }))).toEqual([]);
});

// The other tests stand for the command that needs the checkout.
const NOT_RUN = /^npm ci\b/;
const blocksOf = (page) => [...readPage(page).matchAll(/^ *```(sh|js|ts)(?: file=(\S+))?\n(.*?)^ *```/gms)];

function runExamples(folder, blocks) {
  for (const [, language, file, code] of blocks) {
    if (file) writeFileSync(join(folder, file), code);
    else if (language === "sh") {
      const lines = code.split("\n").filter((line) => !NOT_RUN.test(line));
      run(folder, "bash", "-ec", lines.join("\n"));
    } else if (language === "js") {
      const promised = [...code.matchAll(/^console\.log.*; \/\/ (.*)$/gm)].map(([, output]) => output);
      expect(run(folder, process.execPath, "--input-type=module", "-e", code).split("\n")).toEqual(
        expect.arrayContaining(promised),
      );
    }
  }
}

/** The compiler's errors, with each program saved as TypeScript beside the packages that the docs name. */
function compile(folder, programs) {
  mkdirSync(join(folder, "node_modules"));
  for (const name of ["@ai-sdk", "@types", "ai", "express", "vite"])
    symlinkSync(join(ROOT, "node_modules", name), join(folder, "node_modules", name), "junction");
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  for (const [file, code] of programs) writeFileSync(join(folder, file), code);
  const flags = "--noEmit --strict --skipLibCheck --module nodenext --types node,vite/client --pretty false".split(" ");
  const tsc = join(ROOT, "node_modules/.bin/tsc");
  const { stdout } = spawnSync(tsc, [...flags, ...programs.map(([file]) => file)], { cwd: folder, encoding: "utf8" });
  return stdout.match(/^\S.*/gm) ?? [];
}

// Only a compiler that is strict, and has found the package's types, refuses this.
const CANARY = 'import { Engine } from "skycmd";\n(await Engine.load("")).ask("").team.abstain_reason.code;';

test.each(PAGES.filter((page) => blocksOf(page).length > 0))("the examples in %s run, and compile strictly", (page) => {
  // A folder to each page, so that none leans on what another wrote.
  const folder = join(path("a tarball"), basename(page, ".md"));
  cpSync(join(folder, "../node_modules/skycmd/examples"), join(folder, "examples"), { recursive: true });
  runExamples(folder, blocksOf(page));
  const programs = blocksOf(page).flatMap(([, language, file, code], index) =>
    language === "sh" ? [] : [[file?.replace(/js$/, "ts") ?? `block-${index + 1}.ts`, code]],
  );
  expect(compile(folder, [...programs, ["canary.ts", CANARY]])).toEqual([
    expect.stringMatching(/^canary\.ts.*possibly 'undefined'/),
  ]);
});
