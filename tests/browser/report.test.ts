import { afterAll, beforeAll, expect, test } from "vitest";
import { renderReport, trainRows } from "../../dist/train.js";
import { launchChromium } from "../support/browser.mjs";

let browser: Awaited<ReturnType<typeof launchChromium>>;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

test.each([
  ["a choice", ["red", "green", "blue"], { 1366: [6], 800: [3, 3] }],
  ["yes or no", ["no", "yes"], { 1366: [4, 3], 800: [4, 3] }],
  ["a score", ["low", "medium", "high"], { 1366: [4, 3], 800: [4, 3] }],
])("the report of %s leaves no tile alone in a row, and can be read on a phone", async (_, labels, expected) => {
  const rows = Array.from({ length: 90 }, (_, row) => ({ size: (row * 37) % 91, kind: labels[row % labels.length] }));
  const page = await browser.newPage();
  await page.setContent(renderReport((await trainRows(rows, { label: "kind" })).summary));
  for (const [width, lengths] of Object.entries(expected)) {
    await page.setViewportSize({ width: Number(width), height: 657 });
    const tops = await page.locator("dl > div").evaluateAll((tiles) => tiles.map(({ offsetTop }) => offsetTop));
    expect([...new Set(tops)].map((top) => tops.filter((own) => own === top).length)).toEqual(lengths);
  }
  await page.setViewportSize({ width: 364, height: 720 });
  const boxes = await page.locator(".scroll").evaluateAll((all) => all.map((box) => box.scrollWidth - box.clientWidth));
  const lettering = await page.locator("svg > text").first().boundingBox();
  expect([new Set(boxes), lettering.height > 12]).toEqual([new Set([0]), true]);
  await page.close();
});
