import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parquetWriteBuffer } from "hyparquet-writer";
import { expect, test } from "vitest";
import writeXlsx from "write-excel-file/node";
import { ROOT } from "../support/cli.js";
import { alerts, button, download, dropFile, eventually, openSite, PHONE, pickFile, region } from "../support/site.js";

const { visit, path, json } = openSite();
const TICKETS = readFileSync(join(ROOT, "examples/tickets.csv"), "utf8");

async function trainOnTable(page) {
  await page.getByRole("table").waitFor();
  await button(page, "Start training").click();
  await page.getByRole("link", { name: "Download" }).waitFor();
}

test("a pilot goes from crashing to 200 pipes, and its file flies in the arena and on the Play page", async () => {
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
  await button(page, "Start training").click();
  await download(page, path("pilot.gguf"));

  const captions = await page.evaluate(() => [...window.captions]);
  expect(captions.filter((caption) => caption.startsWith("Weights after")).length).toBeGreaterThan(5);
  expect(captions.at(-1)).toBe("The finished model");
  const curve = await page.locator(".curve .line").first().getAttribute("d");
  const heights = curve.split("L").map((point) => 100 - Number(point.split(" ")[1]));
  expect(heights[0]).toBeLessThan(10);
  expect(Math.max(...heights)).toBe(100);
  expect(heights.length).toBeGreaterThan(20);

  expect(json("info pilot.gguf").training.threads).toBe(1);
  const { model } = json("arena pilot.gguf --game flappy --episodes 10 --oracle-episodes 0 --seed 99").games.flappy;
  expect([model.mean_score, model.crashes]).toEqual([200, 0]);

  await page.getByRole("link", { name: "Fly it" }).click();
  await eventually(() => region(page, "Model info").locator("dd").first().textContent()).toBe("flappy-pilot");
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
  expect(await page.getByRole("link", { name: "Download" }).count()).toBe(0);

  await button(page, "Start training").click();
  await eventually(() => page.workers().length).toBe(1);
  await page.getByRole("link", { name: "Your table" }).click();
  await eventually(() => page.workers().length).toBe(0);

  const rows = Array.from({ length: 30_000 }, (_, row) => `order ${row} of batch ${row % 97} is late,desk ${row % 7}`);
  await pickFile(page, "many.csv", ["message,team", ...rows].join("\n"));
  await page.getByRole("table").waitFor();
  await button(page, "Start training").click();
  await button(page, "Cancel").click();
  await page.getByText("Cancelled.").waitFor();
  await eventually(() => page.workers().length).toBe(0);
});

test("a dropped CSV gives a report, answers as you type, and a file that answers alike in the CLI", async () => {
  const page = await visit("train?on=table", PHONE);
  await dropFile(page, "desk.csv", TICKETS);
  await page.getByText("280 rows, 2 columns").waitFor();
  expect(await page.getByLabel("Label").inputValue()).toBe("team");
  await trainOnTable(page);
  await page.frameLocator("iframe").getByText("Report on desk.csv").waitFor();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);

  const message = "my parcel has not arrived";
  await page.getByRole("textbox", { name: "message" }).fill(message);
  await download(page, path("desk.gguf"));
  const { team } = json(["ask", "desk.gguf", message]).answers;
  expect(team.choice).toBe("shipping");
  const top = region(page, "Answer").getByRole("listitem").first();
  expect(await top.textContent()).toBe(`shipping${(100 * team.probabilities.shipping).toFixed(0)}%`);
});

test("a label that is picked by hand is learned from numbers and categories", async () => {
  const rows = Array.from({ length: 240 }, (_, row) => {
    const load = (row * 37) % 101;
    return `${load > 50 ? "yes" : "no"};${load};${["north", "south"][row % 2]}`;
  });
  const page = await visit("train?on=table");
  await pickFile(page, "loads.csv", ["overloaded;load;depot", ...rows].join("\r\n"));
  await page.getByLabel("Label").selectOption("overloaded");
  await trainOnTable(page);
  for (const [load, answer] of [
    ["95", "yes"],
    ["5", "no"],
  ]) {
    await page.getByLabel("load", { exact: true }).fill(load);
    await eventually(() => page.locator(".reply").textContent()).toBe(answer);
  }
});

test("a workbook and a Parquet file open in the tab", async () => {
  const page = await visit("train?on=table");
  for (const [name, cell, content] of [
    [
      "a.xlsx",
      "thé",
      await writeXlsx([
        ["dish", "price"],
        ["thé", 2.5],
      ]).toBuffer(),
    ],
    [
      "a.parquet",
      "café",
      parquetWriteBuffer({
        columnData: [
          { name: "dish", data: ["café"] },
          { name: "price", data: [2.5] },
        ],
      }),
    ],
  ]) {
    await pickFile(page, name, content);
    await eventually(() => page.getByRole("cell").allTextContents()).toEqual([cell, "2.5"]);
  }
});

test("HTML in a file's name, header, cells and labels stays text", async () => {
  const [header, label, cell] = ["<u>team</u>", "<img src=x onerror=document.title=1>", "</td><script>x()</script><u>"];
  const csv = TICKETS.replace("team", header)
    .replaceAll(/,billing$/gm, `,${label}`)
    .replace("I was charged twice", `${cell} I was charged twice`);
  const page = await visit("train?on=table");
  await pickFile(page, "<u>desk.csv", csv);
  await trainOnTable(page);
  const report = page.frameLocator("iframe");
  await report.getByText("Report on <u>desk.csv").waitFor();
  expect(await report.locator("body").textContent()).toContain(label);
  expect(await page.locator(".reply").textContent()).toBe(label);
  const preview = await page.getByRole("table").textContent();
  for (const text of [header, label, cell]) expect(preview).toContain(text);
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
    ["latin.csv", Buffer.from("message,team\ncafé,food\nthé,food\n", "latin1"), /^latin\.csv: this is not UTF-8/],
  ]) {
    await pickFile(page, name, content);
    await eventually(() => alerts(page)).toEqual([expect.stringMatching(message)]);
  }
  await page.getByLabel("Encoding").selectOption("windows-1252");
  await page.getByRole("cell", { name: "café" }).waitFor();
  expect(await alerts(page)).toEqual([]);
  await button(page, "Start training").click();
  await eventually(() => alerts(page)).toEqual([expect.stringMatching(/team|rows/)]);
});

test("a worker that fails to download gets a plain message", async () => {
  const before = (page) => page.route("**/worker-*.js", (route) => route.fulfill({ status: 404 }));
  const page = await visit("train", { before, failing: true });
  await eventually(() => alerts(page)).toEqual([expect.stringMatching(/download failed.*Reload the page/)]);
});

test("a message names the control that mends its fault", async () => {
  const page = await visit("train?on=table");
  const rows = Array.from(
    { length: 60 },
    (_, row) => `0${1 + (row % 9)}/0${1 + (row % 7)}/2024,${row},${row < 30 ? "a" : "b"}`,
  );
  await pickFile(page, "days.csv", ["day,sum,team", ...rows].join("\n"));
  await page.getByRole("table").waitFor();
  await button(page, "Start training").click();
  await eventually(() => alerts(page)).toEqual([expect.stringContaining("“Date order: Day first”")]);
  await page.getByText("Settings", { exact: true }).click();
  await page.getByLabel("Date order").selectOption("Day first");
  await page.getByLabel("Target accuracy").fill("0.9");
  await trainOnTable(page);
  expect(await alerts(page)).toEqual([]);
});
