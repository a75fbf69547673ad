import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { launchFirefox } from "../support/browser.mjs";
import { ROOT, workshop } from "../support/cli.js";
import { eventually, serveFolder } from "../support/site.js";

const { succeed, path, write } = workshop();

test("Firefox plays a model, trains on a table, answers, and keeps labels through a reload", async () => {
  succeed("play --out site");
  const host = await serveFolder(path("site"));
  onTestFinished(host.close);
  const browser = await launchFirefox();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(90_000);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  const textOf = (selector) => page.evaluate((own) => document.querySelector(own)?.textContent ?? "", selector);
  const press = (name) => page.locator(`button::-p-text(${name})`).click();
  const pick = async (file) => (await page.waitForSelector("input[type=file]")).uploadFile(file);

  await page.goto(`${host.url}#/play?game=flappy&veto=on`);
  await eventually(() => textOf(".model dd")).toBe("s2-nano");
  await eventually(() => textOf(".bars .top")).toMatch(/^(thrust|glide)\d+%$/);

  const tickets = join(ROOT, "examples/tickets.csv");
  await page.evaluate(() => location.assign("#/train?on=table"));
  await eventually(() => textOf("h1")).toBe("Train on your table");
  await pick(tickets);
  await press("Start training");
  await eventually(() => textOf(".reply")).toBe("billing");
  await page.locator("textarea").fill("my parcel has not arrived");
  await eventually(() => textOf(".reply")).toBe("shipping");

  await pick(path(write("inbox.csv", readFileSync(tickets, "utf8").replaceAll(/,[a-z]+$/gm, ""))));
  await page.locator('[aria-label="Option 1"]').fill("money");
  await page.locator('[aria-label="Option 2"]').fill("other");
  await press("Start labelling");
  await page.waitForSelector("[data-row]");
  await page.keyboard.press("2");
  await eventually(() => textOf(".labeller small")).toBe("1 label given, the last “other”");
  // The first table's model has not been downloaded, so Firefox asks.
  const asked = new Promise((resolve) =>
    page.once("dialog", (dialog) => dialog.accept().then(() => resolve(dialog.type()))),
  );
  await page.reload();
  expect(await asked).toBe("beforeunload");
  await eventually(() => textOf(".labeller small")).toBe("1 label given, the last “other”");
  await page.waitForSelector("[data-row]");
  await eventually(() => textOf(".given summary")).toMatch(/\w/);
  expect([errors, await textOf("[role=alert]")]).toEqual([[], ""]);
});
