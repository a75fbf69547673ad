// The table page, with a file that has its labels.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parquetWriteBuffer } from "hyparquet-writer";
import { expect, test } from "vitest";
import writeXlsx from "write-excel-file/node";
import { Engine } from "../../dist/index.node.js";
import { ROOT } from "../support/cli.js";
import { startLabelling } from "../support/labelling.js";
import {
  alerts,
  button,
  download,
  dropFile,
  eventually,
  isInView,
  LAPTOP,
  menu,
  notes,
  openSite,
  PHONE,
  pickFile,
  pickTable,
  region,
  trainOnTable,
} from "../support/site.js";

const { visit, path, json } = openSite();
const TICKETS = readFileSync(join(ROOT, "examples/tickets.csv"), "utf8");

const pickFixture = (page, name) => pickTable(page, name, readFileSync(join(ROOT, "tests/fixtures/page", name)));
const reply = (page) => page.locator(".reply").textContent();
const tick = (page, name) => page.getByRole("checkbox", { name, exact: true });
const samples = (page) => page.locator(".sample").allTextContents();
const modelOf = async (page) => Engine.load(await download(page, path("model.gguf")));

test("a dropped CSV gives a model that answers as you type, says why it abstains, and answers alike in the CLI", async () => {
  const page = await visit("train?on=table", PHONE);
  await dropFile(page, "desk.csv", TICKETS);
  await page.getByText("280 rows, 2 columns").waitFor();
  await button(page, "Start training").dblclick();
  await button(page, "Train again").waitFor();
  expect(await isInView(page.locator(".headline"))).toBe(true);
  expect(await notes(page)).toEqual([]);
  await page.getByText("Full report").click();
  await page.frameLocator("iframe").getByText("Report on desk.csv").waitFor();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);

  const field = page.getByRole("textbox", { name: "message" });
  await field.fill("ψψψ ωωω");
  await page.getByText("The model abstains because this is unlike the texts").waitFor();
  expect(await reply(page)).toBe("No answer");
  const message = "my parcel has not arrived";
  await field.fill(message);
  await download(page, path("desk.gguf"));
  const { team } = json(["ask", "desk.gguf", message]).answers;
  expect(team.choice).toBe("shipping");
  const top = region(page, "Answer").getByRole("listitem").first();
  expect(await top.textContent()).toBe(`shipping${(100 * team.probabilities.shipping).toFixed(0)}%`);

  const input = page.getByLabel("Answer a file");
  const answers = await download(page, path("a.csv"), () =>
    pickFile(page, "new.csv", `ref,message\n=1,${message}\n`, input),
  );
  expect(String(answers)).toMatch(
    /^ref,message,team_answer,.*\n'=1,my parcel has not arrived,shipping,[\d.]+,false,,shipping\n$/,
  );
  await pickFile(page, "my mail.csv", "Id,Body\n1,hello\n", input);
  await eventually(() => alerts(page)).toEqual([
    expect.stringMatching(/^my mail\.csv has no column "message".*give that name to the column that holds it/),
  ]);
});

test("a file that is dropped on “Answer a file” is answered, and a workbook's sheet is asked for", async () => {
  const page = await visit("train?on=table");
  await button(page, "Use sample tickets").click();
  await trainOnTable(page);
  const sheets = [
    { sheet: "Labelled", data: [["message", "team"], ...Array(5).fill(["I was charged twice", "billing"])] },
    { sheet: "New", data: [["message"], ["my parcel has not arrived"]] },
  ];
  const downloads = [];
  page.on("download", (file) => downloads.push(file.suggestedFilename()));
  await dropFile(page, "book.xlsx", await writeXlsx(sheets).toBuffer(), page.getByText("Answer a file"));
  const answers = await download(page, path("a.csv"), () => menu(page, "Sheet to answer").selectOption("New"));
  expect(String(answers)).toMatch(/message,team_answer,.*\nmy parcel has not arrived,shipping,.*\n$/);
  expect([downloads, await region(page, "File").locator("h2").textContent()]).toEqual([
    ["book-New-answers.csv"],
    "tickets.csv",
  ]);
});

test("a file with no header keeps its first row, as the page works out or is told", async () => {
  const page = await visit("train?on=table");
  await pickTable(page, "bare.csv", TICKETS.replace(/.*\n/, ""));
  await page.getByText("280 rows, 2 columns").waitFor();
  await trainOnTable(page);
  await page.getByText("It learned from 280 rows").waitFor();

  // Nothing tells the first of these from a column's name.
  const words = "refund\nparcel\npassword\n";
  await pickFile(page, "words.csv", words, page.getByLabel("Answer a file"));
  const box = (name) => region(page, name).getByLabel("First row is a header");
  await box("The model's file").waitFor();
  const answered = page.waitForEvent("download", async (file) =>
    readFileSync(await file.path(), "utf8").startsWith("column 1,"),
  );
  await box("The model's file").uncheck();
  expect(readFileSync(await (await answered).path(), "utf8")).toMatch(/\nrefund,.*\nparcel,.*\npassword,/);

  await pickTable(page, "words.csv", words);
  await box("File").uncheck();
  await page.getByText("3 rows, 1 column").waitFor();
  await startLabelling(page, ["money", "other"]);
  await pickTable(page, "other.csv", "message\nhello\n");
  await pickTable(page, "again.csv", words);
  await page.getByText("3 rows, 1 column").waitFor();
});

test("a wrong kind says what is wrong and can be taken back, and a left-out column can be ticked again and again", async () => {
  const page = await visit("train?on=table");
  const lines = TICKETS.trim()
    .split("\n")
    .map((line, row) => `${row ? `T-${row},${["red", "blue", "green"][row % 3]}` : "ref,colour"},${line}`);
  await pickTable(page, "refs.csv", lines.join("\n"));
  await menu(page, "Kind of colour").selectOption("Date");
  await page.getByText("Left out because none of its values is a date").waitFor();
  await menu(page, "Kind of colour").selectOption("Work it out");
  await eventually(() => menu(page, "Kind of colour").inputValue()).toBe("category");
  for (const isTicked of [true, false, true]) await tick(page, "ref").setChecked(isTicked);
  await trainOnTable(page);
  expect((await modelOf(page)).info().inputs.map(({ name }) => name)).toContain("ref");
});

test("the target that is set on the curve is the one in the file, and a model outlasts any change", async () => {
  const page = await visit("train?on=table");
  await button(page, "Use sample tickets").click();
  await trainOnTable(page);
  const [trained] = (await modelOf(page)).info().questions;
  const index = trained.target_curve.findIndex(({ target_accuracy }) => target_accuracy === 0.98);
  const point = trained.target_curve[index];
  await page.getByRole("slider").fill(String(index));
  await eventually(() => page.locator(".headline dd").first().textContent()).toBe(
    `${(100 * point.coverage).toFixed(0)}%`,
  );
  expect((await modelOf(page)).info().questions[0]).toMatchObject({
    target_accuracy: 0.98,
    abstain_below: point.abstain_below,
  });

  const plot = page.locator(".tradeoff svg");
  await plot.click({ position: { x: (await plot.boundingBox()).width - 1, y: 40 } });
  await eventually(async () => Number(await page.getByRole("slider").inputValue())).toBeLessThan(index);

  await menu(page, "Column to predict").selectOption("message");
  await page.getByRole("link", { name: "A pilot" }).click();
  await page.getByRole("link", { name: "Your table" }).click();
  await page.getByText("This model predicts “team”. It learned from 280 rows of tickets.csv.").waitFor();
  expect(await notes(page)).toContainEqual(expect.stringContaining("have changed since this model was trained"));
  expect((await modelOf(page)).info().questions[0].id).toBe("team");
});

test("the form shows the file's columns in order and as written, and reads its numbers as training did", async () => {
  const page = await visit("train?on=table");
  await pickFixture(page, "loans-de.csv");
  await trainOnTable(page);
  expect(await page.getByLabel("income", { exact: true }).last().inputValue()).toBe("82.500");
  expect(await reply(page)).toBe("yes");

  // A column that was left out for not helping is read once it is ticked.
  await tick(page, "region").check();
  expect(await tick(page, "debt").isChecked()).toBe(false);
  await tick(page, "debt").check();
  await trainOnTable(page);
  expect(await page.locator(".ask .field > bdi").allTextContents()).toEqual(["income", "debt", "region"]);
  expect(await page.locator(".ask option").evaluateAll((all) => all.map(({ value }) => value))).toContain("Süd");
});

test("a column can be left out or given another kind, and a leak names the control for that", async () => {
  const rows = Array.from({ length: 240 }, (_, row) => {
    const [load, zip] = [(row * 37) % 101, [10115, 20095, 80331][row % 3]];
    const isHeavy = load > 50 !== (zip === 20095);
    return [isHeavy ? "truck" : "van", load, zip, `${isHeavy ? "A" : "B"}${row % 4}`, 2007 + (row % 3)].join(";");
  });
  const page = await visit("train?on=table");
  await pickTable(page, "loads.csv", ["vehicle;load;zip;driver;year", ...rows].join("\r\n"));
  expect(await menu(page, "Column to predict").inputValue()).toBe("vehicle");
  await eventually(() => notes(page)).toEqual([
    expect.stringMatching(/"driver" may be a leak.*unticking it under “Columns”/),
  ]);
  expect(await menu(page, "Kind of load").inputValue()).toBe("number");
  await tick(page, "driver").uncheck();
  await tick(page, "year").uncheck();
  await menu(page, "Kind of zip").selectOption("Text");
  await eventually(() => notes(page)).toEqual([]);
  await trainOnTable(page);
  expect((await modelOf(page)).info().inputs).toMatchObject([
    { name: "load", kind: "number" },
    { name: "zip", kind: "text" },
  ]);
});

test("with few rows, the figure and the dot are the point of the model's own curve, at any target", async () => {
  const page = await visit("train?on=table");
  await pickTable(page, "few.csv", TICKETS.split("\n").slice(0, 61).join("\n"));
  await trainOnTable(page);
  const expectPoint = async () => {
    const [{ target_curve: curve }] = (await modelOf(page)).info().questions;
    const index = curve.findIndex(({ target_accuracy }) => target_accuracy === 0.7);
    await page.getByRole("slider").fill(String(index));
    await eventually(() => page.locator(".headline dd").first().textContent()).toBe(
      `${(100 * curve[index].coverage).toFixed(0)}%`,
    );
    const [dots, chosen] = await page.locator(".dots").evaluateAll((all) => all.map((path) => path.getAttribute("d")));
    expect([chosen.length > 0, dots]).toEqual([true, expect.stringContaining(chosen)]);
  };
  await expectPoint();
  await button(page, "Train again").click();
  await page.getByText("Train again to renew it").waitFor({ state: "detached" });
  await expectPoint();
});

test("the rows that a model is measured on can be chosen, and so can the column that tells their time", async () => {
  const rows = Array.from(
    { length: 120 },
    (_, row) => `${(row * 49) % 120},${(row * 37) % 101},${(row * 37) % 101 > 50 ? "truck" : "van"}`,
  );
  const page = await visit("train?on=table");
  await pickTable(page, "loads.csv", ["batch,load,vehicle", ...rows].join("\n"));
  await page.getByText("More settings").click();
  await menu(page, "Time column").selectOption("batch");
  await eventually(() => menu(page, "Rows to measure on").inputValue()).toBe("time");
  await trainOnTable(page);
  await page.getByText('measured on later rows than it was trained on, by "batch"').waitFor();
  await menu(page, "Rows to measure on").selectOption("Random rows");
  await trainOnTable(page);
  await page.getByText("Rows were held out at random").waitFor();
  expect([await menu(page, "Time column").inputValue(), await alerts(page)]).toEqual(["", []]);
});

test("a model that expects no other subjects answers more, and gives a shortlist where it is unsure", async () => {
  const page = await visit("train?on=table", LAPTOP);
  await pickTable(page, "tickets.csv", TICKETS);
  await trainOnTable(page);
  const coverage = async () => Number.parseInt(await page.locator(".headline dd").first().textContent(), 10);
  const guarded = await coverage();
  await page.getByText("More settings").click();
  await menu(page, "Other subjects").selectOption("None");
  await trainOnTable(page);
  await eventually(coverage).toBeGreaterThan(guarded + 5);
  await page.getByPlaceholder("Type a text").fill("the app charged my account");
  await eventually(() => page.locator(".shortlist .tag").count()).toBeGreaterThan(1);
});

test("a model that never answers gets one notice, beside the button", async () => {
  const page = await visit("train?on=table", LAPTOP);
  await pickFixture(page, "t30.csv");
  await trainOnTable(page);
  expect(await notes(page)).toEqual([
    expect.stringMatching(/^This model never answers\. From 30 rows.*“Target accuracy”/),
  ]);
  expect([await isInView(region(page, "Training").getByRole("note")), await alerts(page)]).toEqual([true, []]);
});

test("on a phone, each error is in view with the control that mends it", async () => {
  const page = await visit("train?on=table", PHONE);
  const isShown = async (message) => {
    await eventually(() => alerts(page)).toEqual([expect.stringMatching(message)]);
    await eventually(() => isInView(page.getByRole("alert"))).toBe(true);
  };
  await pickTable(page, "one.csv", TICKETS.replaceAll(/,(account|shipping|tech)$/gm, ",billing"));
  await isShown(/^The label column.*billing/);
  await button(page, "Start training").click();
  await button(page, "Start training").waitFor();
  await isShown(/billing/);

  await pickFixture(page, "tickets-week.csv");
  await isShown(/“Date order: Day first” or “Date order: Month first”/);
  expect(await isInView(menu(page, "Date order"))).toBe(true);
  await menu(page, "Date order").selectOption("Month first");
  await trainOnTable(page);
  expect(await alerts(page)).toEqual([]);
});

test("a column of tags is learned once its kind is set as the message says", async () => {
  const rows = TICKETS.trim()
    .split("\n")
    .slice(1)
    .map((line) => {
      const [, message, team] = /(.*),(\w+)$/.exec(line);
      return JSON.stringify({ message, tags: team === "billing" ? ["billing", "money"] : [team] });
    });
  const page = await visit("train?on=table");
  await pickTable(page, "tags.jsonl", rows.join("\n"));
  await eventually(() => alerts(page)).toEqual([expect.stringContaining("“Kind of answer: Several tags”")]);
  await menu(page, "Kind of answer").selectOption("Several tags");
  await trainOnTable(page);
  expect((await reply(page)).split(", ").sort()).toEqual(["billing", "money"]);

  await page.getByText("Full report").click();
  const report = page.frameLocator("iframe");
  await report.getByRole("link", { name: "tech" }).click();
  await eventually(() => page.evaluate(() => scrollY > document.querySelector("iframe").offsetTop)).toBe(true);
  expect(await report.locator("h1").textContent()).toBe("Report on tags.jsonl");
  expect(await report.locator("body").textContent()).not.toContain("noul");
  await button(page, "Switch between light and dark").click();
  await eventually(() => report.locator("body").evaluate((body) => getComputedStyle(body).backgroundColor)).toBe(
    "rgb(20, 24, 31)",
  );
});

test("a workbook opens at the sheet with its data and offers the others, and Parquet opens too", async () => {
  const page = await visit("train?on=table");
  const sheets = [
    {
      sheet: "About",
      data: [
        ["note", "state"],
        ["draft", "a"],
        ["draft", "a"],
      ],
    },
    {
      sheet: "Menu",
      data: [
        ["dish", "kind"],
        ["thé", "hot"],
        ["eau", "cold"],
        ["café", "hot"],
        ["jus", "cold"],
      ],
    },
  ];
  await pickTable(page, "a.xlsx", await writeXlsx(sheets).toBuffer());
  expect([await menu(page, "Sheet").inputValue(), await samples(page)]).toEqual(["Menu", ["thé · eau · café · jus"]]);
  await menu(page, "Sheet").selectOption("About");
  await eventually(() => samples(page)).toEqual(["draft"]);
  await pickTable(page, "a.parquet", parquetWriteBuffer({ columnData: [{ name: "price", data: [2.5] }] }));
  expect(await samples(page)).toEqual(["2.5"]);
});

test("HTML in a file's name, header, cells and labels stays text", async () => {
  const [header, label, cell] = ["<u>team</u>", "<img src=x onerror=document.title=1>", "</td><script>x()</script><u>"];
  const csv = TICKETS.replace("team", header)
    .replaceAll(/,billing$/gm, `,${label}`)
    .replace("I was charged twice", `${cell} I was charged twice`);
  const page = await visit("train?on=table");
  await pickTable(page, "<u>desk.csv", csv);
  await trainOnTable(page);
  await page.getByText("Full report").click();
  const report = page.frameLocator("iframe");
  await report.getByText("Report on <u>desk.csv").waitFor();
  expect(await report.locator("body").textContent()).toContain(label);
  const shown = await page.locator("main").textContent();
  for (const text of [header, label, cell]) expect(shown).toContain(text);
  for (const part of [page.locator("main"), report.locator("body")]) {
    expect(await part.locator("u, img, script").count()).toBe(0);
  }
});

test("a file that is no table gets a plain message, and the next file opens", async () => {
  const page = await visit("train?on=table");
  for (const [name, content, message] of [
    ["empty.csv", "", /^empty\.csv.* (is empty|no rows)/],
    ["header.csv", "message,team\n", /^header\.csv has no rows/],
    ["cut.csv", 'message,team\nhello,tech\n"I was char', /^cut\.csv.*line 3.*quote/],
    ["cut.xlsx", "PK\x03\x04 and no more", /^cut\.xlsx/],
    ["cut.parquet", "PAR1 and no more", /^cut\.parquet/],
    ["model.gguf", readFileSync(join(ROOT, "models/s2-nano.gguf")), /^model\.gguf/],
    ["latin.csv", Buffer.from("message\ncafé\nthé\n", "latin1"), /^latin\.csv: this is not UTF-8.*“Encoding”/],
  ]) {
    await pickFile(page, name, content);
    await eventually(() => alerts(page)).toEqual([expect.stringMatching(message)]);
  }
  await menu(page, "Encoding").selectOption("windows-1252");
  await eventually(() => samples(page)).toEqual(["café · thé"]);
  expect(await alerts(page)).toEqual([]);
});
