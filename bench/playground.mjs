// What the playground's own pages report in headless Chromium: a decision's cost in play, the bench, and training.
// Usage: node bench/playground.mjs [play] [bench] [train] [GAME…]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { evaluate, games } from "../dist/games.js";
import { Engine } from "../dist/index.node.js";
import { launchChromium } from "../tests/support/browser.mjs";

const asked = (names) => {
  const given = names.filter((name) => process.argv.includes(name));
  return given.length > 0 ? given : names;
};

const PARTS = {
  async play(visit) {
    for (const game of asked(Object.keys(games))) {
      // Rescue decides only some 30 times in a visit, so one visit says little.
      const visits = [];
      for (const seed of [7, 8, 9]) {
        const page = await visit(`play?game=${game}&seed=${seed}`);
        await page.waitForTimeout(8000);
        visits.push(await page.getByRole("region", { name: "Timing" }).locator("dd").first().textContent());
        await page.close();
      }
      console.log(`${game}, in three visits of 8 s: ${visits.join(", ")}`);
    }
  },
  async bench(visit) {
    const page = await visit("bench");
    await page.getByRole("button", { name: "Run again" }).waitFor();
    console.log((await page.getByRole("row").allInnerTexts()).join("\n"));
    await page.close();
  },
  async train(visit) {
    for (const game of asked(Object.keys(games))) {
      const page = await visit("train");
      await page.getByRole("button", { name: game }).click();
      await page.getByText("Untrained").waitFor();
      const start = performance.now();
      await page.getByRole("button", { name: "Start training" }).click();
      const link = page.getByRole("link", { name: "Download the model" });
      await link.waitFor();
      const seconds = (performance.now() - start) / 1000;
      const [download] = await Promise.all([page.waitForEvent("download"), link.click()]);
      const engine = await Engine.load(readFileSync(await download.path()));
      await page.close();
      const { success_rate } = evaluate(game, engine, { episodes: 100, seed: 2026, veto: false });
      console.log(`${game}: from click to file in ${seconds.toFixed(1)} s; success on 100 episodes ${success_rate}`);
    }
  },
};

const main = fileURLToPath(new URL("../dist/cli/main.cjs", import.meta.url));
const server = spawn(process.execPath, [main, "play", "--port", "0"]);
const [url] = /http\S+/.exec(await once(server.stdout, "data"));
const browser = await launchChromium();
async function visit(fragment) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(120_000);
  await page.goto(`${url}#/${fragment}`);
  return page;
}
try {
  for (const part of asked(Object.keys(PARTS))) await PARTS[part](visit);
} finally {
  await browser.close();
  server.kill();
}
