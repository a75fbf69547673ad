// The program, and the flags that several commands have.
import { Command } from "commander";
import { version } from "../../base/version.js";
import { DEFAULT_MODEL } from "../../node/models.js";
import { number, numberOrAssignments } from "../arguments.js";

export const program: Command = new Command("skycmd")
  .description("Train tiny typed-decision models on a CPU, and run them in microseconds.")
  .version(version)
  .configureOutput({ outputError: (message, write) => write(message.replace(/^error:/, "skycmd:")) })
  .exitOverride();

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

export const command = (name: string, description: string, ...examples: string[]): Command =>
  program
    .command(name)
    .description(description)
    .addHelpText(
      "after",
      `\nExample${examples.length > 1 ? "s" : ""}:\n${examples.map((line) => `  skycmd ${name} ${line}`).join("\n")}`,
    );

export const ABSTAIN_BELOW = [
  "--abstain-below <p>",
  "abstain under this probability, not the model's own; or QUESTION=P",
  numberOrAssignments,
] as const;
export const TRUNCATE = [
  "--truncate",
  "cut a state that is too long for an s1 model, in place of refusing it",
] as const;
