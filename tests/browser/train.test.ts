import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.js";
import {
  alerts,
  button,
  download,
  dropFile,
  eventually,
  figures,
  modelLink,
  openSite,
  PHONE,
  pickTable,
  region,
} from "../support/site.js";

const { visit, path, json } = openSite();

const open = (page, name) => page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click();
const asksBeforeLeaving = (page) =>
  page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));

/** Every job but a table's first reading waits until the test calls `resumeJobs()`. */
function holdJobs() {
  const post = Worker.prototype.postMessage;
  const resumed = new Promise((resolve) => Object.assign(window, { resumeJobs: resolve }));
  Worker.prototype.postMessage = function (job) {
    if (job.name === "peekTable") post.call(this, job);
    else resumed.then(() => post.call(this, job));
  };
}

test("a pilot goes from crashing to 200 pipes, flies in the arena and on the Play page, and is kept", async () => {
  const page = await visit("train", PHONE);
  await page.getByText("Flight 2 · Untrained").waitFor();
  await page.evaluate(() => {
    window.captions = new Set();
    const word = document.querySelector(".word");
    new MutationObserver(() => captions.add(word.textContent.split(" · ")[1])).observe(word, {
      characterData: true,
      subtree: true,
    });
  });
  await button(page, "Start training").dblclick();
  await button(page, "Train again").waitFor();
  expect(await asksBeforeLeaving(page)).toBe(true);
  const file = await download(page, path("pilot.gguf"));
  expect(await asksBeforeLeaving(page)).toBe(false);
  expect((await figures(page, "Results"))[0]).toMatch(/^\d+ of 20$/);

  const captions = await page.evaluate(() => [...window.captions]);
  expect(captions.filter((caption) => caption.startsWith("Weights after")).length).toBeGreaterThan(5);
  expect(captions.at(-1)).toBe("The finished model");
  const curve = await page.locator(".curve .line").first().getAttribute("d");
  const heights = curve.split("L").map((point) => 100 - Number.parseFloat(point.split(" ")[1]));
  expect(heights[0]).toBeLessThan(10);
  expect(Math.max(...heights)).toBe(100);
  expect(heights.length).toBeGreaterThan(20);

  expect(json("info pilot.gguf").training.threads).toBe(1);
  const { model } = json("arena pilot.gguf --game flappy --episodes 10 --oracle-episodes 0 --seed 99").games.flappy;
  expect([model.mean_score, model.crashes]).toEqual([200, 0]);

  // Neither the docs nor another file of its name takes the pilot's place.
  await open(page, "Docs");
  await page.locator("article").waitFor();
  await open(page, "Play");
  await dropFile(page, "flappy-pilot.gguf", readFileSync(join(ROOT, "models/s2-nano.gguf")));
  await eventually(() => page.getByLabel("Model", { exact: true }).inputValue()).toBe("flappy-pilot (2).gguf");
  await open(page, "Train");
  await page.getByRole("link", { name: "Fly it" }).click();
  await eventually(() => region(page, "Model info").locator("dd").first().textContent()).toBe("flappy-pilot");
  await page.goBack();
  await button(page, "Train again").click();
  await button(page, "Cancel").click();
  await page.getByText("Cancelled.").waitFor();
  expect((await download(page, path("again.gguf"))).equals(file)).toBe(true);
});

test("cancelling a run ends its worker, and an early Cancel still leaves a model to watch", async () => {
  const page = await visit("train", { reducedMotion: "reduce", before: (page) => page.addInitScript(holdJobs) });
  await button(page, "Start training").click();
  await button(page, "Cancel").click();
  await page.getByText("Cancelled.").waitFor();
  await page.evaluate(() => resumeJobs());
  await page.getByText("Untrained").waitFor();
  await eventually(() => page.workers().length).toBe(0);
  expect([await modelLink(page).count(), await asksBeforeLeaving(page)]).toEqual([0, false]);
});

test("a run goes on when its game, table or page is left, and the other pages lead back to it", async () => {
  const page = await visit("train", { reducedMotion: "reduce", before: (page) => page.addInitScript(holdJobs) });
  const left = (text) => page.locator(".left-run", { hasText: text }).getByRole("link");
  await button(page, "Start training").click();
  await button(page, "Dodge").click();
  await left("Training a pilot for Flappy is under way").waitFor();
  await page.getByRole("link", { name: "Your table" }).click();
  await button(page, "Use sample tickets").click();
  await button(page, "Start training").click();
  await pickTable(page, "other.csv", "message\nhello\n");
  await left("Training a pilot for Flappy is under way").click();
  await button(page, "Cancel").click();
  await open(page, "Docs");
  await left("Training on tickets.csv is under way").waitFor();
  expect(await asksBeforeLeaving(page)).toBe(true);

  await page.evaluate(() => resumeJobs());
  await left("Training on tickets.csv has finished").click();
  await page.getByText("It learned from 280 rows of tickets.csv").waitFor();
  await button(page, "Train again").waitFor();
  expect(await page.locator(".left-run").count()).toBe(0);
});

test("a worker that fails to download gets a plain message", async () => {
  const before = (page) => page.route("**/worker-*.js", (route) => route.fulfill({ status: 404 }));
  const page = await visit("train", { before, failing: true });
  await eventually(() => alerts(page)).toEqual([expect.stringMatching(/download failed.*try again/)]);
});
