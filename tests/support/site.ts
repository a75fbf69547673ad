// The playground as a plain static host serves it: under a base path, with no special headers.
import { once } from "node:events";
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

export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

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

  /** `before` prepares the page. `failing` allows the browser's own line about a download that a test makes fail. */
  async function visit(fragment, { before = (_page) => {}, failing = false, ...options } = {}) {
    const context = await browser.newContext({ viewport: { width: 1000, height: 760 }, ...options });
    context.setDefaultTimeout(90_000);
    context.on("weberror", (error) => problems.push(error.error().message));
    context.on("console", (message) => {
      const allowed = failing && message.text().startsWith("Failed to load resource");
      if (message.type() === "error" && !allowed) problems.push(message.text());
    });
    context.on("request", (request) => {
      const own = request.url().startsWith(host.url) || request.url().startsWith("blob:");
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

export const pickFile = (page, name, content) =>
  page.locator("input[type=file]").setInputFiles({ name, mimeType: "", buffer: Buffer.from(content) });

export async function dropFile(page, name, content) {
  await page.locator("input[type=file]").waitFor({ state: "attached" });
  await page.evaluate(
    async ([name, base64]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name));
      for (const type of ["dragover", "drop"]) {
        document.body.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true }));
      }
    },
    [name, Buffer.from(content).toString("base64")],
  );
}

export async function download(page, path) {
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Download" }).click(),
  ]);
  await file.saveAs(path);
}
