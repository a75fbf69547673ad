// The labels that a visitor gives are never lost, hidden, or given by accident.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { Engine } from "../../dist/index.node.js";
import { ROOT } from "../support/cli.js";
import {
  answer,
  INBOX,
  LINES,
  labelledTable,
  onOffer,
  startLabelling,
  TEAMS,
  tally,
  teamAt,
} from "../support/labelling.js";
import {
  alerts,
  button,
  download,
  eventually,
  isInView,
  menu,
  modelLink,
  openSite,
  pickFile,
  pickTable,
  region,
} from "../support/site.js";

const { visit, path } = openSite();
const FEW = "message\nfirst one\nsecond one\nthird one\n";
const TALL = { viewport: { width: 1200, height: 1400 } };

const modelOf = async (page) => (await Engine.load(await download(page, path("model.gguf")))).info();
const learnedFrom = (page, rows) => page.getByText(`It learned from ${rows} rows`).waitFor();
const listed = (page) =>
  region(page, "Labelled rows")
    .locator("li")
    .evaluateAll((all) =>
      all.map((item) => `${item.querySelector("summary").textContent}: ${item.querySelector(":checked").text}`),
    );

/** The tickets, of which the first rows have their team, and a number for each. */
async function labelFurther(options = {}) {
  const page = await visit("train?on=table", options);
  const lines = LINES.map((line, index) => (index <= 60 ? line : line.replace(/[a-z]+$/, "")));
  const items = (index) => (index === 0 ? "items" : 10 * TEAMS.indexOf(teamAt(index + 1)) + (index % 23));
  await pickTable(page, "some.csv", lines.map((line, index) => `${items(index)},${line}`).join("\n"));
  await button(page, "Label more rows").click();
  await learnedFrom(page, 60);
  return page;
}

test("keys that are typed in a field, or while the row is out of sight, label nothing", async () => {
  const page = await labelFurther(TALL);
  await answer(page);
  const row = await onOffer(page);
  for (const field of [
    page.getByRole("textbox", { name: "message" }),
    page.locator(".ask input"),
    page.getByRole("searchbox"),
  ]) {
    await field.fill("");
    for (const key of ["1", "3", "ArrowLeft", "2", "ArrowRight", "4"]) await page.keyboard.press(key);
    expect(await field.inputValue()).toBe("1234");
  }
  await page.locator(".ask input").focus();
  await page.locator(".ask input").evaluate((field) => field.remove());
  await page.keyboard.press("1");
  await region(page, "Columns").focus();
  await page.keyboard.press("ArrowLeft");

  await page.setViewportSize({ width: 390, height: 500 });
  await modelLink(page).focus();
  await page.locator("footer").scrollIntoViewIfNeeded();
  await page.keyboard.press("1");
  await eventually(() => isInView(page.locator("[data-row]"))).toBe(true);
  expect([await tally(page), await onOffer(page)]).toEqual([expect.stringMatching(/^1 label given/), row]);
});

test("a label that is undone, changed or deleted leaves the model at once", async () => {
  const page = await labelFurther(TALL);
  const [first, second] = [await answer(page), await answer(page)];
  await button(page, "Train now").click();
  await learnedFrom(page, 62);
  // The page is read in the very task that draws the undo, before any round could have ended.
  const offered = await button(page, "← Undo").evaluate(async (undo) => {
    undo.click();
    await new Promise((drawn) =>
      new MutationObserver(drawn).observe(document.body, { subtree: true, childList: true }),
    );
    return document.querySelectorAll("a[download]").length;
  });
  expect([offered, await onOffer(page)]).toEqual([0, second]);
  await learnedFrom(page, 61);
  const before = await download(page, path("before.gguf"));
  expect((await Engine.load(before)).info().training.rows).toBe(61);

  await menu(page, `Label of row ${first}`).selectOption(TEAMS.find((team) => team !== teamAt(first)));
  expect((await download(page, path("after.gguf"))).equals(before)).toBe(false);
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Delete the labels").click();
  await button(page, "Start labelling").waitFor();
  expect(await modelLink(page).count()).toBe(0);
});

test("after a reload the labels are listed, any can be changed, and every step can be undone", async () => {
  const page = await visit("train?on=table");
  await pickTable(page, "few.csv", FEW);
  await startLabelling(page, ["spam", "ham"]);
  const [first, second] = [await answer(page, () => "1"), await answer(page, () => "1")];
  const textAt = (number) => FEW.split("\n")[number - 1];
  await page.reload();
  await eventually(() => listed(page)).toEqual([`${textAt(second)}: spam`, `${textAt(first)}: spam`]);
  await menu(page, `Label of row ${first}`).selectOption("ham");
  expect(await labelledTable(page)).toContain(`${textAt(first)},ham\n`);
  await menu(page, "Show only").selectOption("ham");
  await eventually(() => listed(page)).toEqual([`${textAt(first)}: ham`]);

  await page.reload();
  await button(page, "← Undo").click();
  await eventually(() => listed(page)).toEqual([`${textAt(second)}: spam`, `${textAt(first)}: spam`]);
  await page.keyboard.press("ArrowLeft");
  await eventually(() => onOffer(page)).toBe(second);
  expect(await listed(page)).toEqual([`${textAt(first)}: spam`]);
});

test("a skipped row comes back when the others run out, or when it is asked for", async () => {
  const page = await visit("train?on=table");
  await pickTable(page, "few.csv", FEW);
  await startLabelling(page, ["spam", "ham"]);
  const skipped = await answer(page, () => "ArrowRight");
  await answer(page, () => "1");
  await answer(page, () => "2");
  expect(await answer(page, () => "ArrowRight")).toBe(skipped);
  await page.getByText("Every row has been labelled or skipped").waitFor();
  await button(page, "Show skipped").click();
  expect(await answer(page, () => "2")).toBe(skipped);
  expect(await tally(page)).toMatch(/^3 labels given/);
});

test("a double click, a double tap or a held Enter labels one row", async () => {
  const page = await visit("train?on=table");
  await pickTable(page, "inbox.csv", INBOX);
  await startLabelling(page, TEAMS);
  const option = page.locator(".keys button").first();
  await option.dblclick();
  await eventually(() => tally(page)).toMatch(/^1 label given/);
  // Safari counts each tap as a first click.
  await option.evaluate((own) => {
    for (const value of [1000, 1150]) {
      const lift = new PointerEvent("pointerup", { pointerType: "touch", bubbles: true });
      own.dispatchEvent(Object.defineProperty(lift, "timeStamp", { value }));
      own.dispatchEvent(new MouseEvent("click", { detail: 1, bubbles: true }));
    }
  });
  await eventually(() => tally(page)).toMatch(/^2 labels given/);
  await option.focus();
  for (let repeats = 0; repeats < 3; repeats++) await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  expect((await labelledTable(page)).match(/,account$/gm)).toHaveLength(3);
});

test("the labels stay in sight whichever column is chosen, and the target belongs to its table", async () => {
  const page = await labelFurther(TALL);
  const target = () => page.locator(".slider b").textContent();
  await answer(page);
  await menu(page, "Column to predict").selectOption("items");
  await page.getByText("You have given 1 label for “team”").waitFor();
  await menu(page, "Column to predict").selectOption("team");
  await eventually(() => listed(page)).toHaveLength(1);

  await page.getByRole("slider").fill("1");
  await eventually(target).toBe("50%");
  await page.reload();
  await eventually(target).toBe("50%");
  expect((await modelOf(page)).questions[0].target_accuracy).toBe(0.5);

  await pickTable(page, "tickets.csv", LINES.join("\n"));
  await button(page, "Start training").click();
  await learnedFrom(page, 280);
  expect([await target(), (await modelOf(page)).questions[0].target_accuracy]).toEqual(["95%", 0.95]);

  // A table with labels is still at hand after another has been labelled.
  await pickTable(page, "few.csv", FEW);
  await startLabelling(page, ["spam", "ham"]);
  await answer(page, () => "1");
  await page.reload();
  await page.getByRole("heading", { name: "few.csv" }).waitFor();
  await button(page, "some.csv 1 label").click();
  await eventually(target).toBe("50%");
});

test("with the connection gone, labels are given, trained on and downloaded, and a file is answered", async () => {
  const page = await labelFurther();
  await page.context().setOffline(true);
  const number = await answer(page);
  await button(page, "Train now").click();
  await learnedFrom(page, 61);
  // By name, as a row that was offered for doubt adds a column.
  const labelled = parse(await labelledTable(page), { columns: true });
  expect(labelled[number - 2]).toMatchObject(parse(LINES.join("\n"), { columns: true })[number - 2]);
  const answers = await download(page, path("a.csv"), () =>
    pickFile(page, "new.jsonl", '{"items":3,"message":"hello"}\n', page.getByLabel("Answer a file")),
  );
  expect([String(answers), await alerts(page)]).toEqual([expect.stringContaining("team_answer"), []]);
});

test("the saved labels of version 1 open, with their table", async () => {
  const saved = JSON.parse(readFileSync(join(ROOT, "tests/fixtures/page/labels-1.json"), "utf8"));
  const page = await visit("play?paused");
  await page.evaluate(async ({ localStorage: entries, source }) => {
    Object.assign(localStorage, entries);
    const opening = indexedDB.open("skycmd");
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    await new Promise((resolve) => opening.addEventListener("success", resolve));
    const writing = opening.result.transaction("files", "readwrite");
    writing.objectStore("files").put({ ...source, file: new File([source.file.text], source.file.name) }, "source");
    await new Promise((resolve) => writing.addEventListener("complete", resolve));
    location.assign("#/train?on=table");
  }, saved);
  await eventually(() => listed(page)).toEqual([
    "send me an invoice: billing",
    "my parcel is late: shipping",
    "track my order: Skipped",
    "where is my refund: billing",
  ]);
  expect(await labelledTable(page)).toBe(
    saved.source.file.text.replace("late,", "late,shipping").replace(/(refund|invoice),/g, "$1,billing"),
  );
  await button(page, "← Undo").click();
  await eventually(() => onOffer(page)).toBe(6);
});
