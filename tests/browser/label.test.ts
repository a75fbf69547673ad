// The table page, for a visitor who gives the labels or downloads an encoder.
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { Engine } from "../../dist/index.node.js";
import { deskMessages } from "../support/desk.js";
import { mockHub, tinyCrossEncoder, tinyEncoder } from "../support/encoder.js";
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
  menu,
  openSite,
  PHONE,
  pickTable,
  region,
  trainOnTable,
} from "../support/site.js";

const { visit, path } = openSite();
const HUB = "https://huggingface.co/";

test("one key labels a row, a reload loses none, and the table and the model come back with them", async () => {
  const page = await visit("train?on=table");
  await pickTable(page, "inbox.csv", INBOX);
  await startLabelling(page, TEAMS);
  const skipped = await answer(page, () => "ArrowRight");
  const mistaken = await answer(page, (number) => (teamAt(number) === "tech" ? "1" : "4"));
  await page.keyboard.press("ArrowLeft");
  await eventually(() => onOffer(page)).toBe(mistaken);
  const given = [];
  while (given.length < 24) given.push(await answer(page));
  await page.reload();

  await page.getByText("It learned from 24 rows of inbox.csv").waitFor();
  expect(await tally(page)).toMatch(/^24 labels given/);
  expect(new Set([skipped, ...given, await onOffer(page)]).size).toBe(26);
  const expected = LINES.map((line, index) =>
    index === 0 || given.includes(index + 1) ? line : line.replace(/[a-z]+$/, ""),
  );
  // A round that ends in time offers rows for doubt, which add this column.
  const rows = parse(await labelledTable(page), { columns: true });
  expect(rows.map(({ skycmd_pick, ...cells }) => cells)).toEqual(parse(expected.join("\n"), { columns: true }));
  const { questions, training } = (await Engine.load(await download(page, path("model.gguf")))).info();
  expect([questions[0].id, questions[0].keys, training.rows]).toEqual(["team", TEAMS, 24]);

  // The labels belong to the file's content, and wait for it while another file is open.
  await pickTable(page, "other.csv", "message\nhello\n");
  await pickTable(page, "renamed.csv", INBOX);
  expect(await tally(page)).toMatch(/^24 labels given/);
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Delete the labels").click();
  await button(page, "Start labelling").waitFor();
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
});

test("a file with some labels is labelled further, and the coverage of the other rows is plotted", async () => {
  const page = await visit("train?on=table", PHONE);
  const lines = LINES.map((line, index) => (index <= 220 ? line : line.replace(/[a-z]+$/, "")));
  await pickTable(page, "some.csv", lines.join("\n"));
  await button(page, "Label more rows").tap();
  await page.getByText("It learned from 220 rows").waitFor();
  for (let given = 0; given < 10; given++) {
    const number = await onOffer(page);
    expect(number).toBeGreaterThan(221);
    await page
      .locator(".keys")
      .getByRole("button", { name: teamAt(number) })
      .click();
    await page.locator(`[data-row="${number}"]`).waitFor({ state: "detached" });
  }
  await page.getByText("It learned from 230 rows").waitFor();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);

  const engine = await Engine.load(await download(page, path("model.gguf")));
  const rows = parse(await labelledTable(page), { columns: true });
  const rest = rows.filter(({ team }) => !team);
  const answered = rest.filter(({ message }) => !engine.ask(message).team.abstain);
  expect([rest.length, answered.length > 25]).toEqual([50, true]);
  expect(await region(page, "Progress").locator("figcaption b").first().textContent()).toBe(`${2 * answered.length}%`);

  // The rows that were chosen for doubt are fitted, and the figures leave them out, also after a reload.
  const unsure = rows.filter(({ skycmd_pick }) => skycmd_pick === "unsure");
  expect([unsure.length > 2, unsure.length < 8, unsure.every(({ team }) => team)]).toEqual([true, true, true]);
  await page.reload();
  await page.getByText("It learned from 230 rows").waitFor();
  await page.getByText("Full report").click();
  await page
    .frameLocator("iframe")
    .getByText(`${230 - unsure.length} rows`)
    .first()
    .waitFor();
});

test("options are checked, a renamed one keeps its rows, and two tabs share their labels", async () => {
  const page = await visit("train?on=table");
  await pickTable(page, "few.csv", "message\n=1+1\nhello there\ngood morning\n");
  for (const [options, message] of [
    [["spam"], /at least two options/],
    [["spam", "Spam"], /Two options are named/],
    [["spam", "N/A"], /read as an empty cell/],
  ]) {
    await startLabelling(page, options);
    await eventually(() => alerts(page)).toEqual([expect.stringMatching(message)]);
  }
  await startLabelling(page, ["spam", "ham"]);
  await answer(page, () => "1");

  const other = await page.context().newPage();
  await other.goto(page.url());
  await answer(other, () => "1");
  await eventually(() => tally(page)).toMatch(/^2 labels given/);
  await answer(page, () => "1");
  await page.getByText("Every row has been labelled").waitFor();
  await page.getByText("Change the options").click();
  await page.getByLabel("Option 1").fill("@junk");
  await button(page, "Save the options").click();
  expect(await labelledTable(page)).toBe("message,team\n'=1+1,'@junk\nhello there,'@junk\ngood morning,'@junk\n");
});

test("a browser that stores nothing says so, and the labels can still be downloaded", async () => {
  const refuse = () => {
    for (const name of ["localStorage", "indexedDB"])
      Object.defineProperty(window, name, {
        get() {
          throw new DOMException("denied", "SecurityError");
        },
      });
  };
  const page = await visit("train?on=table", { before: (page) => page.addInitScript(refuse) });
  await pickTable(page, "few.csv", "message\nhello there\n");
  await startLabelling(page, ["spam", "ham"]);
  await answer(page, () => "2");
  await eventually(() => alerts(page)).toContainEqual(expect.stringContaining("will not store the labels"));
  expect(await labelledTable(page)).toBe("message,team\nhello there,ham\n");
});

test("an encoder downloads once, only when asked and with its progress shown, and the model holds it", async () => {
  const files = tinyEncoder();
  // Only a large file gets a progress bar. JSON may end in any number of spaces.
  files["tokenizer.json"] = Buffer.from(String(files["tokenizer.json"]).padEnd(4_000_000));
  const hub = await mockHub(files);
  let finish;
  hub.send = (response, bytes) => {
    response.writeHead(200, { "access-control-allow-origin": "*", "content-length": bytes.length });
    response.write(bytes.subarray(0, 2_000_000));
    finish = () => response.end(bytes.subarray(2_000_000));
  };
  const asked = [];
  const route = (route) => {
    const { pathname } = new URL(route.request().url());
    const name = pathname.split("/acme/tiny/resolve/main/")[1];
    const headers = { "access-control-allow-origin": "*" };
    asked.push(pathname);
    if (!name) return route.abort();
    if (name === "tokenizer.json")
      return route.fulfill({ status: 302, headers: { ...headers, location: hub.url + pathname } });
    return route.fulfill({ status: files[name] ? 200 : 404, body: files[name], headers });
  };
  const before = (page) => page.route(`${HUB}**`, route);
  const page = await visit("train?on=table", { before, failing: true, elsewhere: [HUB, hub.url] });
  const rows = deskMessages(90).map(({ text, desk }) => `"${text}",${desk}`);
  await pickTable(page, "desk.csv", ["text,desk", ...rows].join("\n"));

  await menu(page, "Encoder").selectOption("english");
  await button(page, "Start training").click();
  await eventually(() => alerts(page)).toEqual([expect.stringContaining("has not been downloaded")]);
  expect(asked).toEqual([]);
  await button(page, "Download 91 MB").click();
  await eventually(() => alerts(page)).toContainEqual(
    expect.stringMatching(/failed \(.*\)\. Check “Encoder” and your connection/),
  );

  await menu(page, "Encoder").selectOption("other");
  await page.getByLabel("Its id on Hugging Face").fill("acme/tiny");
  await button(page, "Download the encoder").click();
  await page.getByText("2 of 4 MB").waitFor();
  // The download goes on while the labelling starts.
  await menu(page, "Column to predict").selectOption("");
  await startLabelling(page, ["loans", "rooms"]);
  await onOffer(page);
  await menu(page, "Column to predict").selectOption("desk");
  finish();
  await page.getByText("The encoder is ready").waitFor();
  const requests = asked.length;
  await trainOnTable(page);
  expect(await alerts(page)).toEqual([]);
  const bytes = await download(page, path("model.gguf"));
  const trained = await Engine.load(bytes);
  expect(trained.info().encoder.origin).toBe("acme/tiny");

  await page.getByRole("slider").fill("1");
  await page.locator(".slider").getByText("50%").waitFor();
  const retargeted = await Engine.load(await download(page, path("half.gguf")));
  expect(retargeted.info().questions[0].target_accuracy).toBe(0.5);
  expect(retargeted.ask("renew the room").desk.probabilities).toEqual(trained.ask("renew the room").desk.probabilities);

  // With no labels, the encoder picks the first rows by the options' names. A reload finds it in the browser.
  await menu(page, "Column to predict").selectOption("");
  await answer(page, () => "1");
  await page.reload();
  await page.getByText("The encoder is ready").waitFor();
  await onOffer(page);
  expect([asked.length, await alerts(page)]).toEqual([requests, []]);
});

test("a cross-encoder is offered only where texts are compared, and one trains into the model", async () => {
  const files = tinyCrossEncoder();
  const route = (route) => {
    const body = files[route.request().url().split("/acme/tiny/resolve/main/")[1]];
    return route.fulfill({ status: body ? 200 : 404, body, headers: { "access-control-allow-origin": "*" } });
  };
  const before = (page) => page.route(`${HUB}**`, route);
  const page = await visit("train?on=table&example=match", { before, failing: true, elsewhere: [HUB] });
  await button(page, "Train again").waitFor();
  const offered = () => menu(page, "Encoder").locator("[value=relevance]").count();
  expect(await offered()).toBe(1);
  await button(page, "Compare none").click();
  await eventually(offered).toBe(0);
  await button(page, "Work them out").click();

  await menu(page, "Encoder").selectOption("other");
  await page.getByLabel("Its id on Hugging Face").fill("acme/tiny");
  await button(page, "Download the encoder").click();
  await page.getByText("The encoder is ready").waitFor();
  await trainOnTable(page);
  const engine = await Engine.load(await download(page, path("model.gguf")));
  expect([engine.info().encoder.origin, await alerts(page)]).toEqual(["acme/tiny", []]);
});
