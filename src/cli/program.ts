// Every command and flag. A command's code is only loaded when it runs, which keeps `skycmd ask` quick to start.
import { Command } from "commander";
import { version } from "../base/version.js";
import { DEFAULT_MODEL } from "../node/models.js";
import { assignments, number, numberAssignments, numberOrAssignments, repeated } from "./arguments.js";

export const program: Command = new Command("skycmd")
  .description("Train tiny typed-decision models on a CPU, and run them in microseconds.")
  .version(version)
  .configureOutput({ outputError: (message, write) => write(message.replace(/^error:/, "skycmd:")) })
  .exitOverride();

const MODEL = `a .gguf file, a URL, or a shipped name such as ${DEFAULT_MODEL}`;
const GAMES = "all, names such as flappy,dodge, or the path of a module that default-exports a game";
const JSON_FLAG = ["--json <file>", "write the result as JSON; - is standard output, in place of the table"] as const;
const OPTION = [
  "--option <key=value>",
  "a game's own setting, such as shield=true; may be repeated",
  assignments,
] as const;
const MAX_PIPES = ["--max-pipes <n>", "short for --option max_pipes=N", number] as const;
const THREADS = ["--threads <n>", "the number of threads (default: one for each core, up to 8)", number] as const;
const EXIT_THRESHOLD = [
  "--exit-threshold <t>",
  "answer at the first exit that is this sure; 1 is full depth",
  number,
] as const;

const command = (name: string, description: string, ...examples: string[]): Command =>
  program
    .command(name)
    .description(description)
    .addHelpText(
      "after",
      `\nExample${examples.length > 1 ? "s" : ""}:\n${examples.map((line) => `  skycmd ${name} ${line}`).join("\n")}`,
    );

const TABLES = "CSV, TSV, xlsx, JSON, JSONL or Parquet";
const REPORT = ["--report <file>", "write an HTML report"] as const;
const ABSTAIN_BELOW = [
  "--abstain-below <p>",
  "abstain under this probability, not the model's own; or QUESTION=P",
  numberOrAssignments,
] as const;

const readsTables = (reader: Command): Command =>
  reader
    .optionsGroup("Reading files:")
    .option("--sheet <name>", "the sheet of a workbook")
    .option("--encoding <name>", "the encoding of a text file, such as windows-1252 (default: utf-8)")
    .option("--decimal <mark>", "point or comma, where a file leaves it open")
    .option("--date-order <order>", "dmy or mdy, where a file leaves it open");

readsTables(
  command(
    "train",
    "train a model from tables, decision records or games",
    "tickets.csv --label team --out router.gguf",
    "--game all --out pilot.gguf",
  )
    .argument("[files...]", `tables (${TABLES}), or decision records`)
    .requiredOption("--out <file>", "the model file to write")
    .option("--arch <name>", "s2-pico, s2-nano or s2-micro (default: s2-nano for games, and by the data for files)")
    .option("--from <model>", "a model to go on from")
    .option("--seed <s>", "the seed (default: 1)", number)
    .option(...THREADS)
    .option("--name <name>", "the name that the model gives in responses")
    .option("--precision <type>", "f32, f16 or q8_0 (default: f16, or q8_0 for a large vocabulary)")
    .option(...JSON_FLAG)
    .optionsGroup("Tables (with several labels, write COLUMN=VALUE to set one):")
    .option("--label <columns>", "the column to predict, or several with commas between", repeated)
    .option("--multi <columns>", "a column of tags, each of which becomes a noul", repeated)
    .option("--type <type>", "choice, score or noul", repeated)
    .option("--question <text>", "the question's wording; the model then answers only that", repeated)
    .option("--levels <values>", "a score's values, lowest first", repeated)
    .option("--true <value>", "the value that makes a noul true", repeated)
    .option("--inputs <columns>", "the only columns to read", repeated)
    .option("--ignore <columns>", "columns to leave out", repeated)
    .option("--kind <column=kind>", "text, number, category or date", assignments)
    .option("--group <column>", "keep rows that share this column's value on one side of every split")
    .option("--out-of-scope <file>", "rows that fit no label, learned as the option unknown")
    .optionsGroup("Trust:")
    .option("--target-accuracy <a>", "abstain so as to be right in this share of answers (default: 0.95)", number)
    .option("--min-recall <label=r>", "abstain so as to miss at most 1 − R of a label's rows", numberAssignments)
    .option(...REPORT),
)
  .optionsGroup("Games:")
  .option("--game <games>", GAMES)
  .option("--states <n>", "the states to label for each game before the first fit (default: 24000)", number)
  .option("--rounds <n>", "the number of DAgger rounds (default: 3)", number)
  .option(...OPTION)
  .action(async (files, flags) => (await import("./train.js")).trainCommand(files, flags));

readsTables(
  command("eval", "score a model on labelled rows", "router.gguf test.csv --min accuracy=0.9 --baseline old.gguf")
    .argument("<model>", MODEL)
    .argument("<files...>", `tables (${TABLES}), or decision records`)
    .option("--label <column>", "the label column, if it has another name than in training")
    .option(
      "--min <figure=value>",
      "exit 1 if a figure, such as accuracy or team.coverage, is under this",
      numberAssignments,
    )
    .option("--max <figure=value>", "exit 1 if a figure, such as ece, is over this", numberAssignments)
    .option("--baseline <model>", "exit 1 if this model is better by more than luck")
    .option(...ABSTAIN_BELOW)
    .option(...REPORT)
    .option(...JSON_FLAG),
).action(async (model, files, flags) => (await import("./eval.js")).evalCommand(model, files, flags));

readsTables(
  command("predict", "add answer, probability and abstain columns to a table", "router.gguf new.csv --out routed.csv")
    .argument("<model>", MODEL)
    .argument("<file>", `a table (${TABLES}); - is standard input`)
    .option("--out <file>", "a .csv, .tsv or .jsonl file (default: standard output)")
    .option(...ABSTAIN_BELOW),
).action(async (model, file, flags) => (await import("./predict.js")).predictCommand(model, file, flags));

command(
  "arena",
  "play games with a model, beside the oracle and random play",
  "pilot.gguf --game dodge --episodes 1000 --no-veto",
)
  .argument("[model]", MODEL, DEFAULT_MODEL)
  .option("--game <games>", `${GAMES}; all is those that the model learned`, "all")
  .option("--episodes <n>", "the courses for each game (default: 100)", number)
  .option("--seed <s>", "the seed of the courses (default: 7)", number)
  .option(...OPTION)
  .option(...MAX_PIPES)
  .option(...EXIT_THRESHOLD)
  .option("--no-veto", "turn the reflexes off")
  .option("--decide-every <n>", "ask on every n-th due tick only", number)
  .option("--oracle-episodes <n>", "the courses that the oracle plays (default: all, or a few if it is slow)", number)
  .option("--dagger <n>", "write N records for each game from the model's play, in place of the table", number)
  .option("--out <folder>", "where --dagger writes")
  .option(...THREADS)
  .option(...JSON_FLAG)
  .action(async (model, flags) => (await import("./arena.js")).arenaCommand(model, flags));

command("gen", "write decision records from the oracle's play", "--game rescue --n 50000 --seed 1 --out records.jsonl")
  .requiredOption("--game <games>", GAMES)
  .requiredOption("--n <n>", "the records for each game", number)
  .option("--seed <s>", "the seed (default: 0)", number)
  .option("--out <path>", "a .jsonl file, a folder for a file a game, or - for standard output", "data/games/")
  .option(...OPTION)
  .option(...JSON_FLAG)
  .action(async (flags) => (await import("./gen.js")).genCommand(flags));

command(
  "ask",
  "answer a model's questions about a state, or a file of requests",
  's2-nano "vy 0 dx 36 up 9 dn 7 nxt 10 alt 32"',
  "s2-nano --requests requests.jsonl",
)
  .argument("<model>", MODEL)
  .argument("[state]", "a text, or a JSON object of fields")
  .option("--requests <file>", "a JSONL file of /v1/systemone requests; - is standard input")
  .option("--explain", "name the words and fields that drove each answer")
  .option(...ABSTAIN_BELOW)
  .option("--guess", "answer a question that the model never learned as its nearest, marked as abstaining")
  .option(...EXIT_THRESHOLD)
  .option(...JSON_FLAG)
  .action(async (model, state, flags) => (await import("./ask.js")).askCommand(model, state, flags));

command("info", "show what a model file holds", "s2-nano")
  .argument("<model>", MODEL)
  .option(...JSON_FLAG)
  .action(async (model, flags) => (await import("./info.js")).infoCommand(model, flags));

command("bench", "time whole frames of play", "s2-nano --game rescue")
  .argument("[model]", MODEL, DEFAULT_MODEL)
  .option("--game <games>", `${GAMES} (default: the first that the model learned)`)
  .option("--n <n>", "the decisions to time (default: 100000)", number)
  .option(...EXIT_THRESHOLD)
  .option(...JSON_FLAG)
  .action(async (model, flags) => (await import("./bench.js")).benchCommand(model, flags));

command("convert", "write a model at another precision", "s2-nano --type q8_0 --out small.gguf")
  .argument("<model>", MODEL)
  .requiredOption("--out <file>", "the model file to write")
  .option("--type <type>", "f32, f16 or q8_0", "f16")
  .action(async (model, flags) => (await import("./convert.js")).convertCommand(model, flags));
