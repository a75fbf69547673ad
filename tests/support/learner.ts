// Traffic that a copy learns in a second: a colour among other words decides the answer.
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { createRandom, pick } from "../../src/base/random.js";
import { choice } from "../../src/index.js";

export const COLOURS = ["red", "green", "blue"];
export const PAINT = { paint: choice("Which paint?", { red: null, green: null, blue: null }) };
const WORDS = "door wall fence chair roof boat shed gate desk shelf floor stair bench frame table sign".split(" ");

const random = createRandom(1);
export const order = () => [WORDS, WORDS, COLOURS, WORDS, WORDS].map((words) => pick(random, words)).join(" ");
export const colourOf = (state) => state.split(" ")[2];

/** Takes steps until `isDone` holds of the status. While a training runs it waits, so that the counts are a fast machine's. */
export async function runUntil(status, step, isDone) {
  for (let round = 0; round < 400; ) {
    const now = await status();
    if (isDone(now)) return now;
    if (now.waiting_for.includes("training")) await sleep(50);
    else await Promise.all(Array.from({ length: 20 }, step)).then(() => round++);
  }
  expect.fail(JSON.stringify(await status()));
}

export const hasInUse = (least) => (status) =>
  status.models.some((own) => own.status === "in use" && own.model >= least);
