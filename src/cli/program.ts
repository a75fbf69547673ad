// Every command and flag. A command's code is only loaded when it runs, which keeps `skycmd ask` quick to start.
import { Command } from "commander";
import { version } from "../base/version.js";
import { DEFAULT_MODEL } from "../node/models.js";
import { assignments, number } from "./arguments.js";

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

command(
  "train",
  "train a model from games or from decision records",
  "--game all --out pilot.gguf",
  "records.jsonl --out model.gguf",
)
  .argument("[files...]", "JSONL files of decision records")
  .requiredOption("--out <file>", "the model file to write")
  .option("--game <games>", GAMES)
  .option("--arch <name>", "s2-pico, s2-nano or s2-micro (default: s2-nano)")
  .option("--from <model>", "a model to go on from")
  .option("--seed <s>", "the seed (default: 1)", number)
  .option(...THREADS)
  .option("--name <name>", "the name that the model gives in responses (default: its architecture's)")
  .option("--precision <type>", "f32, f16 or q8_0 (default: f16)")
  .option("--states <n>", "games: the states to label for each game before the first fit", number)
  .option("--rounds <n>", "games: the number of DAgger rounds", number)
  .option(...OPTION)
  .option(...JSON_FLAG)
  .action(async (files, flags) => (await import("./train.js")).trainCommand(files, flags));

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
