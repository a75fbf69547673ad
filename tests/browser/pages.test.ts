import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT } from "../support/cli.js";
import { alerts, button, eventually, isInView, manualFrames, openSite, stateText, ticks } from "../support/site.js";

describe("the site", () => {
  const { visit, json, succeed, path } = openSite();
  const paper = (page) => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  const skyOf = (page) => page.locator("canvas").evaluate((canvas) => canvas.toDataURL());

  test("home has a model at play, its cost and a command that works, and leads to every page", async () => {
    const page = await visit("");
    const [npx, program, ...args] = (await page.locator(".command code").textContent()).split(" ");
    expect([npx, program]).toEqual(["npx", "skycmd"]);
    cpSync(join(ROOT, "examples"), path("examples"), { recursive: true });
    succeed(args);
    await page.getByText("s2-nano is playing").waitFor();
    await eventually(() => page.locator(".cost b").textContent()).toMatch(/^[\d,]+ µs$/);
    const first = await stateText(page);
    await eventually(() => stateText(page)).not.toBe(first);
    const shares = (await page.locator(".bars li > :last-child").allTextContents()).map(Number.parseFloat);
    expect(Math.abs(shares[0] + shares[1] - 100)).toBeLessThanOrEqual(1);

    for (const name of ["Play", "Train", "Bench"]) {
      await page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click();
      await eventually(() => page.title()).toBe(`${name} · skycmd`);
    }
    await page.goBack();
    await page.getByRole("heading", { name: "Train a pilot" }).waitFor();
    expect(await alerts(page)).toEqual([]);
  });

  test("“Take the controls” opens Rescue by hand, and a key then outlines nothing", async () => {
    const page = await visit("", { reducedMotion: "reduce" });
    await page.getByRole("link", { name: "Take the controls" }).click();
    await page.getByRole("heading", { name: "Rescue" }).waitFor();
    expect(await button(page, "You").getAttribute("aria-pressed")).toBe("true");
    expect(await page.getByLabel("Veto", { exact: true }).isChecked()).toBe(true);
    await eventually(() => page.evaluate(() => document.activeElement.tagName)).toBe("MAIN");
    await page.keyboard.press("p");
    await page.getByText("Paused").waitFor();
    expect(await page.evaluate(() => getComputedStyle(document.activeElement).outlineStyle)).toBe("none");
  });

  test("the site holds the docs, in its own theme, and their links lead to pages that it has", async () => {
    const page = await visit("", { reducedMotion: "reduce" });
    await page.getByRole("link", { name: "read the docs" }).click();
    await page.getByRole("navigation", { name: "Docs" }).getByRole("link", { name: "The playground" }).click();
    await eventually(() => page.title()).toBe("The playground · skycmd");
    await eventually(() =>
      page
        .locator("article img")
        .first()
        .evaluate((image) => image.naturalWidth),
    ).toBeGreaterThan(0);
    const light = await paper(page);
    await button(page, "Switch between light and dark").click();
    await eventually(() => paper(page)).not.toBe(light);

    const pages = await (await fetch(new URL("manual/pages.json", page.url()))).json();
    const links = pages.flatMap(({ html }) => [...html.matchAll(/href="#\/([^"?]*)(?:\?at=([^"]*))?"/g)]);
    for (const [link, path, at] of links)
      expect(pages.find((own) => own.path === path)?.html, link).toContain(at ? `id="at-${at}"` : "<h1");
    await page.evaluate(() => location.assign("#/docs/playground?at=host-it"));
    await eventually(() => isInView(page.getByRole("heading", { name: "Host it" }))).toBe(true);
  });

  test("the bench times every shipped model on each game that it learned", async () => {
    const expected = readdirSync(join(ROOT, "models"))
      .filter((file) => file.endsWith(".gguf"))
      .map((file) => file.replace(".gguf", ""))
      .flatMap((name) => Object.keys(json(`info ${name}`).training.games).map((game) => `${name} ${game}`));
    const page = await visit("bench");
    await button(page, "Run again").waitFor();
    const rows = (await page.locator("tbody tr").allInnerTexts()).map((row) => row.split("\t"));
    expect(rows.map(([model, game]) => `${model} ${game}`).sort()).toEqual(expected.sort());
    const number = (text) => Number(text.replaceAll(",", ""));
    for (const [, , median, , , perSecond] of rows)
      expect((number(median) * number(perSecond)) / 1e6).toBeCloseTo(1, 1);
    expect(await page.locator(".lane b").allTextContents()).toEqual(rows.map(([, , median]) => `${median} µs`));

    await page.route("**/*.gguf", (route) => route.fulfill({ body: "not a model" }));
    await button(page, "Run again").dblclick();
    await page.getByText(`Timed 0 of ${rows.length}; ${rows.length} failed`).waitFor();
    await eventually(() => alerts(page)).toContainEqual(expect.stringMatching(/s2-nano\.gguf: .*not a GGUF/));
  });

  test("with reduced motion, nothing moves until it is asked to", async () => {
    const page = await visit("", { reducedMotion: "reduce", before: (page) => page.addInitScript(manualFrames) });
    await page.getByText("s2-nano is paused").waitFor();
    await page.evaluate(() => showFrames(2, 20));
    await eventually(() => page.locator("canvas").getAttribute("width")).not.toBeNull();
    const picture = await skyOf(page);
    await page.evaluate(() => showFrames(30, 20));
    expect(await ticks(page)).toBe(0);
    expect(await skyOf(page)).toBe(picture);
    await button(page, "Resume").dispatchEvent("click");
    await page.getByText("s2-nano is playing").waitFor();
    await page.evaluate(() => showFrames(30, 20));
    await eventually(() => ticks(page)).toBeGreaterThan(0);
  });

  test("page and picture follow the system's scheme, and a switch is remembered", async () => {
    const page = await visit("play?paused", { colorScheme: "dark" });
    await page.getByText("Paused").waitFor();
    const [dark, night] = [await paper(page), await skyOf(page)];
    expect(dark).toBe("rgb(11, 15, 23)");
    await button(page, "Switch between light and dark").click();
    await eventually(() => skyOf(page)).not.toBe(night);
    await page.reload();
    await eventually(() => paper(page)).toBe("rgb(246, 245, 241)");
  });

  test("an unknown page says so", async () => {
    const page = await visit("nowhere", { reducedMotion: "reduce" });
    await eventually(() => alerts(page)).toEqual([expect.stringContaining("no such page")]);
  });
});

describe("a browser without SIMD", () => {
  const { visit } = openSite();

  test("every page says so, and the oracle plays", async () => {
    const NO_SIMD = "WebAssembly.validate = () => false;";
    const page = await visit("", {
      async before(page) {
        await page.addInitScript(NO_SIMD);
        await page.route("**/worker-*.js", async (route) => {
          const source = await (await fetch(route.request().url())).text();
          await route.fulfill({ contentType: "text/javascript", body: NO_SIMD + source });
        });
      },
    });
    const saysSo = () => eventually(() => alerts(page)).toContainEqual(expect.stringContaining("no WebAssembly SIMD"));
    const open = async (fragment, title) => {
      await page.evaluate((hash) => location.assign(hash), `#/${fragment}`);
      await page.getByRole("heading", { name: title, level: 1 }).waitFor();
    };
    await saysSo();
    await open("play?game=rescue", "Rescue");
    await saysSo();
    await eventually(() => ticks(page)).toBeGreaterThan(0);
    await open("train", "Train a pilot");
    await saysSo();
    await open("train?on=table", "Train on your table");
    await button(page, "Use sample tickets").click();

    await button(page, "Start training").click();
    await saysSo();
    await open("bench", "Bench");
    await saysSo();
  });
});
