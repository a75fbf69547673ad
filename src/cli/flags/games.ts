import { type Command, Option } from "commander";
import { DEFAULT_MODEL } from "../../node/models.js";
import { command } from "./command.js";
import { assignments, number } from "./parsers.js";
import { EXIT_THRESHOLD, JSON_FLAG, listens, MODEL, THREADS } from "./shared.js";

const GAMES = "all, names such as flappy,dodge, or the path of a game's module or of a simulator's Python script";
const PLAYER = `${MODEL} (default: ${DEFAULT_MODEL}, or another shipped one that plays the game)`;
const OPTION = [
  "--option <key=value>",
  "a game's own setting, such as shield=true; may be repeated",
  assignments,
] as const;
const MAX_PIPES = ["--max-pipes <n>", "short for --option max_pipes=N", number] as const;

export const trainsOnGames = (trainer: Command): Command =>
  trainer
    .optionsGroup("Games:")
    .option("--game <games>", GAMES)
    .option("--states <n>", "the states to label for each game before the first fit (default: 24000)", number)
    .option("--rounds <n>", "the number of DAgger rounds (default: 2, and up to 3 more while they are needed)", number)
    .option("--max-labels <n>", "the most calls of each game's oracle (default: no limit, unless it is slow)", number)
    .option(...OPTION);

export function addGameCommands(): void {
  command(
    "arena",
    "play games with a model, beside the oracle and random play",
    "pilot.gguf --game dodge --episodes 1000 --no-veto",
  )
    .argument("[model]", PLAYER)
    .option("--game <games>", `${GAMES}; all is those that the model learned`, "all")
    .option("--episodes <n>", "the episodes for each game (default: 100)", number)
    .option("--seed <s>", "the seed of the episodes (default: 7)", number)
    .option(...OPTION)
    .option(...MAX_PIPES)
    .option(...EXIT_THRESHOLD)
    .option("--no-veto", "turn the vetoes off")
    .option("--decide-every <n>", "ask on every n-th due tick only", number)
    .option(
      "--oracle-episodes <n>",
      "the episodes that the oracle plays (default: all, or a few if it is slow)",
      number,
    )
    .option("--dagger <n>", "write N records for each game from the model's play, in place of the table", number)
    .option("--out <folder>", "where --dagger writes")
    .option("--trace <file>", "write the model's episodes, decision by decision, for skycmd replay")
    .option("--failures", "trace only the episodes that did not succeed")
    .option(...THREADS)
    .option(...JSON_FLAG)
    .action(async (model, flags) => (await import("../commands/arena.js")).arenaCommand(model, flags));

  command(
    "gen",
    "write decision records from the oracle's play",
    "--game rescue --n 50000 --seed 1 --out records.jsonl",
  )
    .requiredOption("--game <games>", GAMES)
    .requiredOption("--n <n>", "the records for each game", number)
    .option("--seed <s>", "the seed (default: 0)", number)
    .option("--out <path>", "a .jsonl file, a folder for a file a game, or - for standard output", "data/games/")
    .option(...OPTION)
    .option(...JSON_FLAG)
    .action(async (flags) => (await import("../commands/gen.js")).genCommand(flags));

  command("check", "look for faults in a game, its oracle and its veto; exit 1 if there are any", "thermostat.mjs")
    .argument("<games>", GAMES)
    .option("--episodes <n>", "the most episodes for each way of playing (default: 100)", number)
    .option("--seed <s>", "the seed of the episodes (default: 7)", number)
    .option(...OPTION)
    .option(...JSON_FLAG)
    .action(async (games, flags) => (await import("../commands/check.js")).checkCommand(games, flags));

  command("replay", "play a traced episode again, beside what the oracle would have done", "run.jsonl --last 20")
    .argument("<trace>", "a file from arena --trace; - is standard input")
    .option("--game <game>", "which of the file's games; for a game of your own, its module")
    .option("--episode <n>", "which episode (default: the first that failed, or else the first)", number)
    .option("--last <n>", "show only the last N decisions", number)
    .option(...JSON_FLAG)
    .action(async (trace, flags) => (await import("../commands/replay.js")).replayCommand(trace, flags));

  command("bench", "time whole frames of play", "s2-nano --game rescue")
    .argument("[model]", PLAYER)
    .option("--game <games>", `${GAMES} (default: the first that the model learned)`)
    .option("--n <n>", "the decisions to time (default: 100000)", number)
    .option(...OPTION)
    .option(...EXIT_THRESHOLD)
    .option(...JSON_FLAG)
    .action(async (model, flags) => (await import("../commands/bench.js")).benchCommand(model, flags));

  const about = "serve the playground: watch a model, take the controls, train in the tab";
  listens(command("play", about, "--port 8000", "--out site"), 4747)
    .addOption(
      new Option("--out <folder>", "write it as a static site, and do not serve it").conflicts(["port", "host"]),
    )
    .action(async (flags) => (await import("../commands/play.js")).playCommand(flags));
}
