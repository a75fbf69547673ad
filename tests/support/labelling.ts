// The labelling page, on the sample tickets with their teams taken off.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./cli.js";
import { button, region } from "./site.js";

export const LINES = readFileSync(join(ROOT, "examples/tickets.csv"), "utf8").trim().split("\n");
export const INBOX = `${LINES.map((line) => line.replace(/,[a-z]+$/, "")).join("\n")}\n`;
export const TEAMS = ["account", "billing", "shipping", "tech"];

export const teamAt = (number) => LINES[number - 1].split(",").at(-1);
export const onOffer = async (page) => Number(await page.locator("[data-row]").getAttribute("data-row"));
export const tally = (page) => region(page, "Labelling").getByRole("status").textContent();

export async function startLabelling(page, options) {
  await page.getByLabel("New column").fill("team");
  for (const [index, name] of options.entries()) await page.getByLabel(`Option ${index + 1}`).fill(name);
  await button(page, "Start labelling").click();
}

const keyOf = (page, option) => page.locator(".keys button", { hasText: option }).locator("kbd").textContent();

/** Presses a key for the row on offer, and returns that row's line. */
export async function answer(page, keyFor = (number) => keyOf(page, teamAt(number))) {
  const number = await onOffer(page);
  // No key acts on a row that is out of sight.
  await region(page, "Labelling").evaluate((card) => card.scrollIntoView({ block: "nearest" }));
  await page.keyboard.press(await keyFor(number));
  await page.locator(`[data-row="${number}"]`).waitFor({ state: "detached" });
  return number;
}

export async function labelledTable(page) {
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    button(page, "Download the labelled table").click(),
  ]);
  return readFileSync(await file.path(), "utf8");
}
