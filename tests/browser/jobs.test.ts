// Routing, matching and ranking on the table page, from its examples and from a visitor's files.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { choice, Engine } from "../../dist/index.node.js";
import { ROOT } from "../support/cli.js";
import {
  alerts,
  button,
  download,
  eventually,
  LAPTOP,
  menu,
  notes,
  openSite,
  pickFile,
  pickTable,
  region,
  trainOnTable,
} from "../support/site.js";

const { visit, path } = openSite();
const example = (name) => readFileSync(join(ROOT, "examples", name), "utf8");
const CALLS = parse(example("tool-calls.csv"), { columns: true });
const TOOLS = JSON.parse(example("tools.json")).tool.criteria;

const says = (page, text) => eventually(() => page.locator(".reply").textContent()).toBe(text);
const field = (page, name) => page.locator(".ask").getByLabel(name, { exact: true });
const modelOf = async (page) => Engine.load(await download(page, path("model.gguf")));
const pairsOn = (page) =>
  page
    .locator(".compared")
    .evaluateAll((rows) =>
      rows.map((row) => [...row.querySelectorAll("select")].map(({ value }) => value).join(" ~ ")),
    );

async function answered(page, name, text) {
  const saved = await download(page, path("a.csv"), () => pickFile(page, name, text, page.getByLabel("Answer a file")));
  return parse(saved, { columns: true, bom: true });
}

/** Each call with its own tool and four others, which differ from row to row. */
const OFFERS = CALLS.map(({ request, tool }, row) => {
  const others = Object.keys(TOOLS).filter((name) => name !== tool);
  const names = [tool, ...[0, 1, 2, 3].map((step) => others[(row + step * (1 + (row % 7))) % others.length])].sort();
  return { request, tool, options: Object.fromEntries(names.map((name) => [name, TOOLS[name]])) };
});

test("each job on the home page leads to a model to try, or to its guide", async () => {
  const page = await visit("", { ...LAPTOP, reducedMotion: "reduce" });
  for (const [job, title, answer] of [
    ["Classify", "Classify a message", "billing"],
    ["Route", "Route among tools", "weather"],
    ["Match and rank", "Match two records", "yes"],
    ["Replace a paid model", /paid model/],
    ["Copy a controller", "Train a pilot"],
    ["Check a flight", /flight/],
  ]) {
    await page.getByRole("navigation", { name: "Jobs" }).getByRole("heading", { name: job }).click();
    await page.getByRole("heading", { name: title, level: 1 }).waitFor();
    if (answer) await says(page, answer);
    if (answer) await page.getByText("model-labelled rows").waitFor();
    expect([await alerts(page), await notes(page)], job).toEqual([[], []]);
    await page.goBack();
  }
});

test("the router takes a tool that it never saw, in the form, in an answered file and in its download", async () => {
  const page = await visit("train?on=table&example=route");
  await says(page, "weather");
  expect(await page.locator(".shortlist .tag").allTextContents()).toEqual(["weather"]);
  await page.getByRole("checkbox", { name: "weather" }).uncheck();
  await says(page, "No answer");
  await field(page, "request").fill("zxcv qwerty");
  await page.getByText("unlike the texts").waitFor();
  expect(await page.locator(".shortlist").count()).toBe(0);

  await field(page, "request").fill("tell me a joke");
  await says(page, "No answer");
  await field(page, "New option 1").fill("comedy");
  await field(page, "Description 1").fill("Can tell a joke");
  await says(page, "comedy");
  const rows = await answered(page, "new.csv", "request\ntell me a joke\nset an alarm for six\nwill it rain today\n");
  expect(rows).toMatchObject([
    { tool_answer: "comedy", tool_abstain: "false", tool_shortlist: "comedy" },
    { tool_answer: "timer", tool_abstain: "false", tool_shortlist: "timer" },
    { tool_abstain: "true", tool_shortlist: expect.not.stringContaining("weather") },
  ]);
  const tool = choice("Which?", { music: TOOLS.music, comedy: "Can tell a joke" });
  expect((await modelOf(page)).ask("tell me a joke", { tool }).tool).toMatchObject({
    choice: "comedy",
    abstain: false,
  });

  await button(page, "A new tool").click();
  await says(page, "taxi");
  await pickTable(page, "mine.csv", example("tickets.csv"));
  await page.getByRole("heading", { name: "Train on your table" }).waitFor();
});

test("a visitor's table is opened to new options, with descriptions that are typed or read", async () => {
  const page = await visit("train?on=table");
  await pickTable(page, "calls.csv", example("tool-calls.csv"));
  await menu(page, "Options").selectOption("May be new ones");
  await page.getByText("Descriptions: 0 of 12").click();
  const input = page.getByLabel("Read them from JSON");
  await pickFile(page, "other.json", '{"cats": "Small"}', input);
  await eventually(() => alerts(page)).toEqual([expect.stringMatching(/^other\.json: it describes none/)]);
  await pickFile(page, "tools.json", example("tools.json"), input);
  await page.getByText("Descriptions: 12 of 12").waitFor();
  await region(page, "Descriptions").getByLabel("music").fill("Plays songs");
  await page.keyboard.press("Tab");
  await trainOnTable(page);
  const [question] = (await modelOf(page)).info().questions;
  expect(question).toMatchObject({
    open: true,
    options: expect.arrayContaining(["music: Plays songs", `timer: ${TOOLS.timer}`]),
  });
});

test.each([
  [
    "names",
    "rows.csv",
    (rows) => [
      "request,offered,tool",
      ...rows.map(({ request, tool = "", options }) => `"${request}",${Object.keys(options).join("; ")},${tool}`),
    ],
  ],
  [
    "an object",
    "rows.jsonl",
    (rows) => rows.map(({ options, ...row }) => JSON.stringify({ offered: options, ...row })),
  ],
  [
    "a list of tools",
    "rows.jsonl",
    (rows) =>
      rows.map(({ options, ...row }) =>
        JSON.stringify({
          offered: Object.entries(options).map(([name, description]) => ({ name, description })),
          ...row,
        }),
      ),
  ],
])(
  "rows that carry their own options as %s train an open choice, and are answered among those",
  async (_, name, linesOf) => {
    const page = await visit("train?on=table");
    await pickTable(page, name, linesOf(OFFERS).join("\n"));
    await menu(page, "Column to predict").selectOption("tool");
    expect(await menu(page, "Options").inputValue()).toBe("in:offered");
    await trainOnTable(page);
    const { inputs, questions } = (await modelOf(page)).info();
    expect([inputs, questions]).toMatchObject([[{ name: "request" }], [{ open: true, instructions: "Which tool?" }]]);

    const { music, timer } = TOOLS;
    const asked = [
      { request: "play some jazz", options: { music, timer } },
      { request: "call a taxi", options: { music, taxi: "Calls a taxi" } },
    ];
    expect(await answered(page, name, linesOf(asked).join("\n"))).toMatchObject([
      { tool_answer: "music" },
      { tool_answer: "taxi" },
    ]);
    await page.getByText("Each row was offered its own options").waitFor();

    await pickTable(page, `bad-${name}`, linesOf([...OFFERS, { ...asked[0], tool: "email" }]).join("\n"));
    await menu(page, "Column to predict").selectOption("tool");
    await button(page, "Start training").click();
    await eventually(() => alerts(page)).toEqual([
      expect.stringMatching(/row 54\d has the label “email”, which is not among/),
    ]);
  },
);

test("a log whose options differ trains with no setting, even with a torn line, and answers its callers", async () => {
  const wording = "Which tool should handle this?";
  const lines = OFFERS.map(({ request, tool, options }) => {
    const probabilities = Object.fromEntries(Object.keys(options).map((key) => [key, Number(key === tool)]));
    const answers = { tool: { type: "choice", choice: tool, confidence: 1, probabilities } };
    return JSON.stringify({ state: request, questions: { tool: choice(wording, options) }, answers });
  });
  const page = await visit("train?on=table");
  await pickFile(page, "traffic.jsonl", lines.toSpliced(30, 0, '{"state": "cut sh').join("\n"));
  await page.getByText(`${OFFERS.length} requests`).waitFor();
  await trainOnTable(page);
  await says(page, OFFERS[0].tool);
  expect(await notes(page)).toEqual([expect.stringMatching(/torn.*line 31/)]);
  const tool = choice(wording, { music: TOOLS.music, taxi: "Calls a taxi" });
  expect((await modelOf(page)).ask("call a taxi", { tool }).tool.choice).toBe("taxi");
});

test("the compared columns are shown and can be changed, and an answer says what agreed", async () => {
  const page = await visit("train?on=table", LAPTOP);
  await pickTable(page, "products.csv", example("products.csv"));
  const found = ["product ~ offer", "list_price ~ offer_price"];
  await eventually(() => pairsOn(page)).toEqual(found);
  await button(page, "Compare none").click();
  await trainOnTable(page);
  expect([await pairsOn(page), await button(page, "Rank several").count()]).toEqual([[], 0]);

  await button(page, "Add a pair").click();
  await menu(page, "Second column of pair 1").selectOption("offer");
  await button(page, "Add a pair").click();
  expect(await pairsOn(page)).toEqual(found);
  await button(page, "Remove pair 2").click();
  await trainOnTable(page);
  await field(page, "product").fill("Norvik KT-450 kettle");
  await field(page, "offer").fill("KT450 white");
  await eventually(() => page.locator(".reasons").textContent()).toMatch(
    /product ~ offer.*agreed: KT.*differed:.*Norvik/,
  );
  expect(await page.locator(".reasons").textContent()).not.toContain("~ offer_price");

  await page.getByRole("checkbox", { name: "offer", exact: true }).uncheck();
  expect(await pairsOn(page)).toEqual([]);
  await page.getByRole("checkbox", { name: "offer", exact: true }).check();
  await button(page, "Work them out").click();
  await eventually(() => pairsOn(page)).toEqual(found);
  expect(await alerts(page)).toEqual([]);
});

test("items are ranked for one query, in the order of the downloaded model's probabilities", async () => {
  const page = await visit("train?on=table&example=rank");
  await says(page, "Walking boots in brown leather");
  const query = "steel garden fork";
  const passages = ["A plastic fork", "Silk pyjamas", "Garden gloves", "Fork for the garden, in stainless steel"];
  await field(page, "query").fill(query);
  await says(page, "Nothing fits");
  for (const [index, passage] of passages.entries()) await field(page, `passage ${index + 1}`).fill(passage);
  await says(page, passages[3]);
  const engine = await modelOf(page);
  const chanceOf = (passage) => engine.ask({ query, passage }).relevant.noul;
  expect(await page.locator(".ranking bdi").allTextContents()).toEqual(
    passages.toSorted((one, other) => chanceOf(other) - chanceOf(one)),
  );

  // A record of several fields is one item, and the list starts from the table's own.
  await page.getByRole("link", { name: "Match", exact: true }).click();
  await says(page, "yes");
  await button(page, "Rank several").click();
  await field(page, "offer 5").fill("NORVIK KT450 kettle 1.7 l");
  await field(page, "offer_price 5").fill("44");
  await says(page, "NORVIK KT450 kettle 1.7 l · 44");
});

test("a log that asks about each item of a list ranks those items", async () => {
  const rows = parse(example("passages.csv"), { columns: true });
  const lines = rows.slice(0, 400).flatMap(({ query }, index) => {
    const own = index % 4 === 0 ? rows.slice(index, index + 4) : [];
    const each = (make) =>
      Object.fromEntries(own.map((row, item) => [`p${item}`, { type: "noul", ...make(row, item) }]));
    const questions = each((_, item) => ({ instructions: `Does passages[${item}] answer the query?` }));
    const answers = each(({ relevant }) => ({ noul: Number(relevant === "yes") }));
    const state = { query, passages: own.map(({ passage }) => passage) };
    return own.length > 0 ? JSON.stringify({ state, questions, answers }) : [];
  });
  const page = await visit("train?on=table");
  await pickFile(page, "searches.jsonl", lines.join("\n"));
  await trainOnTable(page);
  await button(page, "Rank several").click();
  await field(page, "query").fill("steel garden fork");
  await field(page, "item 5").fill("A garden fork in steel");
  await says(page, "A garden fork in steel");
});
