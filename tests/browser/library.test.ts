// The package in someone else's page: a new Vite app with no settings.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { GameSession, games } from "../../dist/games.js";
import { Engine } from "../../dist/index.node.js";
import { launchChromium } from "../support/browser.mjs";
import { ROOT, workshop } from "../support/cli.js";
import { deskMessages } from "../support/desk.js";
import { tinyEncoder } from "../support/encoder.js";
import { serveFolder } from "../support/site.js";

const { path } = workshop();
let browser: Awaited<ReturnType<typeof launchChromium>>;

beforeAll(async () => {
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  for (const part of ["package.json", "dist", "models"]) {
    cpSync(join(ROOT, part), path(`node_modules/skycmd/${part}`), { recursive: true });
  }
  for (const name of Object.keys(dependencies)) {
    mkdirSync(dirname(path(`node_modules/${name}`)), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), path(`node_modules/${name}`));
  }
  browser = await launchChromium();
});
afterAll(() => browser?.close());

/** Builds an app of one script, and returns what that script leaves in `window.result`, with the build's files and those fetched. */
async function runApp(name, script, hub = (route) => route.abort()) {
  mkdirSync(path(name));
  writeFileSync(
    path(`${name}/index.html`),
    '<link rel="icon" href="data:,"><script type="module" src="/main.js"></script>',
  );
  writeFileSync(path(`${name}/main.js`), script);
  const vite = join(ROOT, "node_modules/vite/bin/vite.js");
  // The source map lists the modules, and changes nothing in the script.
  execFileSync(process.execPath, [vite, "build", "--sourcemap", "hidden"], {
    cwd: path(name),
    env: { ...process.env, NODE_ENV: "production" },
  });
  const host = await serveFolder(path(`${name}/dist`), "/");
  const page = await browser.newPage();
  const [errors, fetched] = [[], []];
  page.on("request", (request) => fetched.push(basename(request.url())));
  // No request for the hub leaves the browser, which reports each optional file that is not there.
  await page.route("https://huggingface.co/**", hub);
  page.on("console", (message) => {
    if (message.type() === "error" && !message.location().url.includes("/resolve/")) errors.push(message.text());
  });
  try {
    const failed = new Promise((_, reject) => page.on("pageerror", reject));
    await page.goto(host.url);
    const result = await (
      await Promise.race([page.waitForFunction("window.result", null, { timeout: 0 }), failed])
    ).jsonValue();
    expect(errors).toEqual([]);
    const assets = path(`${name}/dist/assets`);
    const files = new Map(readdirSync(assets).map((file) => [file, readFileSync(join(assets, file))]));
    return { result, files, fetched };
  } finally {
    await page.close();
    host.close();
  }
}

test("Engine builds and answers, loading under 80 KB, with no trainer, game or Node module", async () => {
  const state = "vy 0 dx 36 up 9 dn 7 nxt 10 alt 32";
  const { result, files, fetched } = await runApp(
    "engine",
    `import { Engine } from "skycmd";
     import url from "skycmd/models/s2-nano.gguf?url";
     const engine = await Engine.load(url);
     window.result = engine.ask("${state}", ${JSON.stringify(games.flappy.questions)});`,
  );
  const inNode = (await Engine.load("s2-nano")).ask(state, games.flappy.questions);
  expect(result.action.choice).toBe(inNode.action.choice);
  expect(result.action.probabilities.thrust).toBeCloseTo(inNode.action.probabilities.thrust, 4);
  expect(result.danger.noul).toBeCloseTo(inNode.danger.noul, 4);

  const code = [...files].filter(([file]) => !/\.(map|gguf)$/.test(file));
  const loaded = code.filter(([file]) => fetched.includes(file)).map(([, content]) => content);
  expect(loaded.reduce((bytes, content) => bytes + gzipSync(content).length, 0)).toBeLessThan(80_000);
  expect(loaded.join()).toMatch(/abstain/);
  expect(loaded.join()).not.toMatch(/word_embeddings/);
  const modules = [...files].flatMap(([file, map]) => (file.endsWith(".map") ? JSON.parse(map).sources : []));
  expect(modules).toContainEqual(expect.stringMatching(/skycmd\/dist\/kernels\//));
  expect(
    modules.filter((name) =>
      /dist\/(train|games|arena|datasets|data\/(?!numbers|dates|durations)|node|cli|server|plan)\b|browser-external/.test(
        name,
      ),
    ),
  ).toEqual([]);
  for (const [, content] of code) expect(String(content)).not.toMatch(/["'`]node:/);
});

test("a page trains with an encoder from the hub, and Node gives the same answers with that model", async () => {
  const files = tinyEncoder();
  const rows = deskMessages(90).map(({ text, desk }) => ({ text, desk }));
  const { result } = await runApp(
    "encoder",
    `import { Engine } from "skycmd";
     import { trainRows } from "skycmd/train";
     const { bytes } = await trainRows(${JSON.stringify(rows)}, { label: "desk", encoder: "acme/tiny" });
     const engine = await Engine.load(bytes, { exitThreshold: 1 });
     window.result = { bytes: [...bytes], answer: engine.ask("renew the room").desk };`,
    (route) => {
      const body = files[route.request().url().split("/acme/tiny/resolve/main/")[1]];
      return route.fulfill({ status: body ? 200 : 404, body, headers: { "access-control-allow-origin": "*" } });
    },
  );
  const engine = await Engine.load(Uint8Array.from(result.bytes), { exitThreshold: 1 });
  expect(engine.info().encoder.origin).toBe("acme/tiny");
  expect(result.answer.probabilities.loans).toBeCloseTo(engine.ask("renew the room").desk.probabilities.loans, 3);
});

/** Every tick of a few episodes, with keys from a fixed sequence. It runs in both places, so it uses only its arguments. */
function record(GameSession, games) {
  return Object.keys(games).flatMap((game) =>
    [1, 2, 2 ** 40 + 3].map((seed) => {
      const session = new GameSession(game, seed);
      const keys = session.actionKeys().filter((key) => key !== "abort");
      const ticks = [];
      for (let tick = 0, luck = 1; tick < 400 && !session.done(); tick++) {
        luck = (luck * 48271) % 2147483647;
        // The oracle's moves keep an episode going, and the keys take it off the oracle's path.
        const byKey = luck % 5 === 0;
        const { executed, veto_reason, reward } = byKey
          ? session.stepHuman(keys[luck % keys.length])
          : session.stepOracle();
        ticks.push(JSON.stringify([executed, veto_reason, reward, session.observe(), session.snapshot()]));
      }
      return ticks;
    }),
  );
}

test("a seed and the same actions give the same episode as in Node, to the last bit", async () => {
  const { result } = await runApp(
    "games",
    `import { GameSession, games } from "skycmd/games";
     window.result = JSON.stringify((${record})(GameSession, games));`,
  );
  const [inBrowser, inNode] = [JSON.parse(result), record(GameSession, games)];
  expect(inNode.flat().length).toBeGreaterThan(2000);
  expect(inBrowser.map((ticks) => ticks.length)).toEqual(inNode.map((ticks) => ticks.length));
  for (const [episode, ticks] of inNode.entries()) {
    for (const [tick, expected] of ticks.entries()) expect(inBrowser[episode][tick]).toBe(expected);
  }
});
