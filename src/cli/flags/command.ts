import { Command } from "commander";
import { version } from "../../base/version.js";
import { printable } from "../../node/streams.js";

const FIRST_STEPS = [
  "train tickets.csv --label team --out router.gguf",
  'ask router.gguf "I was charged twice"',
  "play",
];

const examplesText = (lines: string[]): string =>
  `\nExample${lines.length > 1 ? "s" : ""}:\n${lines.map((line) => `  skycmd ${line}`).join("\n")}`;

const reword = (message: string): string =>
  message.replace(/^error:/, "skycmd:").replace(/too many arguments.*/, "$& Put a text that has spaces in quotes.");

export const program: Command = new Command("skycmd")
  .description("Train tiny typed-decision models on a CPU, and run them in microseconds.")
  .version(version)
  .addHelpText("after", examplesText(FIRST_STEPS))
  .configureOutput({ outputError: (message, write) => write(printable(reword(message))) })
  .exitOverride();

export const command = (name: string, description: string, ...examples: string[]): Command =>
  program
    .command(name)
    .description(description)
    .addHelpText("after", examplesText(examples.map((line) => `${name} ${line}`)));
