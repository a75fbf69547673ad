import { expect, test } from "vitest";
import {
  alerts,
  button,
  download,
  eventually,
  figures,
  modelLink,
  openSite,
  PHONE,
  pickTable,
  region,
} from "../support/site.js";

const { visit, path, json } = openSite();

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
  const file = await download(page, path("pilot.gguf"));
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

  await page.getByRole("link", { name: "Fly it" }).click();
  await eventually(() => region(page, "Model info").locator("dd").first().textContent()).toBe("flappy-pilot");
  await page.goBack();
  await button(page, "Train again").click();
  await button(page, "Cancel").click();
  await page.getByText("Cancelled.").waitFor();
  expect((await download(page, path("again.gguf"))).equals(file)).toBe(true);
});

test("cancelling a run, or leaving its page, ends its worker", async () => {
  const page = await visit("train", { reducedMotion: "reduce" });
  await page.getByText("Untrained").waitFor();
  await button(page, "Start training").click();
  await page.getByText("Weights after").waitFor();
  expect(page.workers()).toHaveLength(1);
  await button(page, "Cancel").click();
  await page.getByText("Cancelled.").waitFor();
  await eventually(() => page.workers().length).toBe(0);
  expect(await modelLink(page).count()).toBe(0);

  await button(page, "Start training").click();
  await eventually(() => page.workers().length).toBe(1);
  await page.getByRole("link", { name: "Your table" }).click();
  await eventually(() => page.workers().length).toBe(0);

  const rows = Array.from({ length: 30_000 }, (_, row) => `order ${row} of batch ${row % 97} is late,desk ${row % 7}`);
  await pickTable(page, "many.csv", ["message,team", ...rows].join("\n"));
  await page.getByText("One of several: desk 0").waitFor();
  await button(page, "Start training").click();
  await button(page, "Cancel").click();
  await page.getByText("Cancelled.").waitFor();
  await eventually(() => page.workers().length).toBe(0);
});

test("a worker that fails to download gets a plain message", async () => {
  const before = (page) => page.route("**/worker-*.js", (route) => route.fulfill({ status: 404 }));
  const page = await visit("train", { before, failing: true });
  await eventually(() => alerts(page)).toEqual([expect.stringMatching(/download failed.*Reload the page/)]);
});
