// Every page on a phone and on a small laptop.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.js";
import { button, isInView, LAPTOP, modelLink, openSite, PHONE, pickTable } from "../support/site.js";

const { visit } = openSite();

/** Each with what a visitor comes for, which must show without scrolling. */
const PAGES = [
  ["", ".jobs"],
  ["play?game=doom&pilot=human", ".pad"],
  ["play?game=rescue", ".transport .button"],
  ["train", ".lesson .button.primary"],
  ["train?on=table", ".picker .button.primary"],
  ...["classify", "route", "match", "rank"].map((name) => [`train?on=table&example=${name}`, ".reply"]),
  ["docs/playground", "article h1"],
  ["bench", ".page-head .button"],
];
const CONTROLS = "a[href], button:enabled, input:enabled, select:enabled, textarea, summary";

/** The controls that stick out of the window, or whose text is cut. A box that scrolls may hold wider things. */
const clipped = (page) =>
  page.locator(CONTROLS).evaluateAll((all) =>
    all
      .filter((control) => control.checkVisibility() && !control.closest(".scroll, article table"))
      .filter((control) => {
        const { left, right } = control.getBoundingClientRect();
        const isCut =
          control.matches("button, a") && control.clientWidth > 0 && control.scrollWidth > control.clientWidth + 1;
        return left < 0 || right > document.documentElement.clientWidth || isCut;
      })
      .map(({ outerHTML }) => outerHTML),
  );

/** The controls that Tab never reaches. */
async function unreached(page) {
  const count = await page.locator(`${CONTROLS}, .scroll`).count();
  await page.evaluate(() => {
    window.reached = new Set();
    addEventListener("focusin", ({ target }) => window.reached.add(target));
    document.querySelector(".brand").focus();
  });
  for (let press = 0; press < count + 5; press++) await page.keyboard.press("Tab");
  return page
    .locator(CONTROLS)
    .evaluateAll((all) =>
      all
        .filter((control) => control.checkVisibility() && !window.reached.has(control))
        .map(({ outerHTML }) => outerHTML),
    );
}

test.each([
  ["a phone", { ...PHONE, viewport: { width: 390, height: 720 }, colorScheme: "dark" }],
  ["a narrow phone", PHONE],
  ["a laptop", LAPTOP],
])("on %s every page fits, shows its main action, and works by keyboard", async (_, device) => {
  const page = await visit("", { ...device, reducedMotion: "reduce" });
  for (const [fragment, main] of PAGES) {
    const before = await page.locator("main > :last-child").elementHandle();
    await page.evaluate((hash) => location.assign(hash), `#/${fragment}`);
    if (fragment) await before.waitForElementState("hidden");
    await page.locator(main).first().waitFor();
    expect(await isInView(page.locator(main).first()), fragment).toBe(true);
    if (fragment === "bench") await page.locator("tbody tr").first().waitFor();
    expect(await page.evaluate(() => document.documentElement.scrollWidth), fragment).toBe(device.viewport.width);
    expect(await clipped(page), fragment).toEqual([]);
    expect(await unreached(page), fragment).toEqual([]);
  }

  // The examples' models stay out of the way of a visitor's own table.
  await page.evaluate(() => location.assign("#/train?on=table"));
  await pickTable(page, "mine.csv", readFileSync(join(ROOT, "tests/fixtures/page/loans-de.csv")));
  await page.evaluate(() => scrollTo(0, 0));
  expect([await isInView(button(page, "Start training")), await modelLink(page).count()]).toEqual([true, 0]);
});
