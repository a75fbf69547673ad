// The flags that several commands have.
import type { Command } from "commander";
import { DEFAULT_MODEL } from "../../node/models.js";
import { number, numberOrAssignments } from "./parsers.js";

export const MODEL = `a .gguf file, a Laya folder, a URL, or a shipped name such as ${DEFAULT_MODEL}`;
export const JSON_FLAG = [
  "--json <file>",
  "write the result as JSON; - is standard output, in place of the table",
] as const;
export const THREADS = [
  "--threads <n>",
  "the number of threads (default: one for each core, up to 8)",
  number,
] as const;
export const EXIT_THRESHOLD = [
  "--exit-threshold <t>",
  "answer at the first exit that is this sure; 1 is full depth",
  number,
] as const;

export const UPSTREAM_API = [
  "--upstream-api <api>",
  "what it speaks: systemone (the default), decisions, or chat for any OpenAI-compatible server",
] as const;

const ABSTAIN_BELOW = [
  "--abstain-below <p>",
  "abstain under this probability, not the model's own; or QUESTION=P",
  numberOrAssignments,
] as const;
export const SHORTLIST = ["--shortlist", "list the few options of each choice that hold the right one"] as const;
const TRUNCATE = ["--truncate", "cut a state that is too long for an s1 model, in place of refusing it"] as const;

/** The options of `Engine.load`. */
export const answers = (asker: Command): Command =>
  asker
    .optionsGroup("Answering:")
    .option("--target-accuracy <a>", "abstain so as to be right in this share, not that of training", number)
    .option(...ABSTAIN_BELOW)
    .option(...EXIT_THRESHOLD)
    .option(...TRUNCATE);

export const VETO = ["--veto <file>", "a module whose default export has the last word on every answer"] as const;

export const listens = (server: Command, port: number): Command =>
  server
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--port <n>", "the port; 0 is any free one", number, port);
