// The playground as a plain static host serves it: under a base path, with no special headers.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import express from "express";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { launchChromium } from "./browser.mjs";
import { workshop } from "./cli.js";

const BASE = "/skycmd/";

export async function serveFolder(folder, base = BASE) {
  const server = express().use(base, express.static(folder)).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}${base}`, close: () => void server.close() };
}

/** Replaces the display, so that a test hands out the frames itself with `showFrames(count, milliseconds)`. */
export function manualFrames() {
  const waiting = new Map();
  let [now, latest] = [0, 0];
  window.requestAnimationFrame = (callback) => waiting.set(++latest, callback) && latest;
  window.cancelAnimationFrame = (request) => waiting.delete(request);
  window.showFrames = (count, milliseconds) => {
    for (let frame = 0; frame < count; frame++) {
      now += milliseconds;
      const due = [...waiting.values()];
      waiting.clear();
      for (const callback of due) callback(now);
    }
  };
}

export const PHONE = { viewport: { width: 360, height: 720 }, hasTouch: true, isMobile: true };
export const LAPTOP = { viewport: { width: 1366, height: 657 } };

/** After each test, its pages must have logged no error, and sent no request but a GET to the site. */
export function openSite(browserArgs = []) {
  const shop = workshop();
  let host: Awaited<ReturnType<typeof serveFolder>>;
  let browser: Awaited<ReturnType<typeof launchChromium>>;
  const problems = [];
  beforeAll(async () => {
    shop.succeed("play --out site");
    [host, browser] = await Promise.all([serveFolder(shop.path("site")), launchChromium(browserArgs)]);
  });
  afterEach(async () => {
    for (const context of browser.contexts()) {
      // A route that is still answering would reject once its page has closed.
      for (const page of context.pages()) await page.unrouteAll({ behavior: "ignoreErrors" });
      await context.close();
    }
    expect(problems.splice(0)).toEqual([]);
  });
  afterAll(async () => {
    await browser?.close();
    host?.close();
  });

  /**
   * `before` prepares the page. `failing` allows the browser's own line about a download that a test makes fail.
   * `elsewhere` has the starts of other URLs that the page may get, which the test has to answer.
   */
  async function visit(fragment, { before = (_page) => {}, failing = false, elsewhere = [], ...options } = {}) {
    const context = await browser.newContext({ viewport: { width: 1000, height: 760 }, ...options });
    context.setDefaultTimeout(90_000);
    context.on("weberror", (error) => problems.push(error.error().message));
    context.on("console", (message) => {
      const allowed = failing && message.text().startsWith("Failed to load resource");
      if (message.type() === "error" && !allowed) problems.push(message.text());
    });
    context.on("request", (request) => {
      const own = [host.url, "blob:", ...elsewhere].some((start) => request.url().startsWith(start));
      if (!own || request.method() !== "GET") problems.push(`${request.method()} ${request.url()}`);
    });
    const page = await context.newPage();
    await before(page);
    await page.goto(`${host.url}#/${fragment}`);
    return page;
  }
  return { ...shop, visit };
}

export const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 25 });

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const region = (page, name) => page.getByRole("region", { name, exact: true });
export const alerts = (page) => page.getByRole("alert").allInnerTexts();
export const figures = (page, name) => region(page, name).locator("dd").allTextContents();
export const ticks = async (page) => Number((await page.locator(".ticks dd").textContent()).replaceAll(",", ""));
export const stateText = async (page) => (await page.locator(".state").textContent()).trim();

export const pickFile = (page, name, content, input = page.locator("input[type=file]").first()) =>
  input.setInputFiles({ name, mimeType: "", buffer: Buffer.from(content) });

/** Picks a table, and waits until it has taken the place of the one before. */
export async function pickTable(page, name, content) {
  await pickFile(page, name, content);
  await page.getByRole("heading", { name, exact: true }).waitFor();
  await menu(page, "Column to predict").waitFor();
}

export async function dropFile(page, name, content, onto = page.locator("body")) {
  await page.locator("input[type=file]").first().waitFor({ state: "attached" });
  await onto.evaluate(
    async (element, [name, base64]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name));
      for (const type of ["dragover", "drop"]) {
        element.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true }));
      }
    },
    [name, Buffer.from(content).toString("base64")],
  );
}

/** Saves the file that `start` makes the page download. By default that is the model. */
export async function download(page, path, start = () => modelLink(page).click()) {
  const [file] = await Promise.all([page.waitForEvent("download"), start()]);
  await file.saveAs(path);
  return readFileSync(path);
}

/** It has no address, and so is no link, while its file is being written. */
export const modelLink = (page) => page.getByRole("link", { name: "Download the model" });
export const menu = (page, name) => page.getByRole("combobox", { name, exact: true });
export const notes = (page) => page.getByRole("note").allInnerTexts();

export const isInView = (locator) =>
  locator.evaluate((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight && bottom > top;
  });

/** Starts training on the table that has just been picked, and waits for its model. */
export async function trainOnTable(page) {
  await button(page, "Start training").click();
  await button(page, "Train again").waitFor();
}
