import type { Command } from "commander";
import { command } from "./command.js";
import { trainsOnGames } from "./games.js";
import { assignments, columnPairs, number, numberAssignments, repeated } from "./parsers.js";
import { answers, JSON_FLAG, MODEL, SHORTLIST, THREADS, UPSTREAM_API, VETO } from "./shared.js";

const TABLES = "CSV, TSV, xlsx, JSON, JSONL or Parquet";
const REPORT = ["--report <file>", "write an HTML report"] as const;

const readsTables = (reader: Command): Command =>
  reader
    .optionsGroup("Reading files:")
    .option("--sheet <name>", "the sheet of a workbook")
    .option("--encoding <name>", "the encoding of a text file, such as windows-1252 (default: utf-8)")
    .option(
      "--na <texts>",
      "the texts that are gaps, in place of NA, N/A, null and the like",
      (text, earlier: string[] = []) => [...earlier, ...text.split(",")],
    )
    .option("--decimal <mark>", "point or comma, where a file leaves it open")
    .option("--date-order <order>", "dmy or mdy, where a file leaves it open");

export function addTrainingCommands(): void {
  const train = readsTables(
    command(
      "train",
      "train a model from tables, decision records, a server's log or games",
      "tickets.csv --label team --out router.gguf",
      "few.csv --label team --encoder english --out router.gguf",
      "--game all --out pilot.gguf",
      "traffic.jsonl --target-accuracy 0.985 --out copy.gguf",
    )
      .argument("[files...]", `tables (${TABLES}), decision records, or logs of skycmd serve`)
      .requiredOption("--out <file>", "the model file to write")
      .option(
        "--arch <name>",
        "s2-pico, s2-nano, s2-micro, or for llama.cpp s1-pico, s1-nano, s1-micro (default: an s2)",
      )
      .option("--from <model>", "a model to go on from")
      .option("--drop-labels", "let it forget the labels of that model which the new rows lack")
      .option("--corrections <file>", "a table, or lines of /v1/feedback, whose labels outrank all others")
      .option("--rename <old=new>", "rename a label, or merge it into another", assignments)
      .option("--seed <s>", "the seed (default: 1)", number)
      .option(...THREADS)
      .option("--name <name>", "the name that the model gives in responses")
      .option("--precision <type>", "f32, f16, bf16 or q8_0 (default: f16, or q8_0 for a large s2 vocabulary)")
      .option(
        "--checkpoint-every <seconds>",
        "how often s1 and --fine-tune save their progress, from which the same command resumes (default: 20)",
        number,
      )
      .option(
        "--reveal <inputs>",
        "inputs whose values the model file may hold as text (default: none that is personal)",
        repeated,
      )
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
      .option("--kind <column=kind>", "text, number, category, date or list", assignments)
      .option("--compare <pairs>", "the columns to compare, as a:b,c:d, or none (default: those worth it)", columnPairs)
      .option("--group <column>", "keep rows that share this column's value on one side of every split")
      .option("--out-of-scope <file>", "rows that fit no label, learned as the option unknown")
      .option("--questions <file>", "a request's questions as JSON. Each id is a label column")
      .option("--open", "let each choice take options that it never saw, by their names and descriptions")
      .optionsGroup("A pretrained encoder, for few rows or none:")
      .option(
        "--encoder <name>",
        "english, multilingual, relevance (for pairs), an id on the Hugging Face hub, or a folder. It is downloaded once",
      )
      .option("--fine-tune", "train the encoder's layers too, which takes minutes and helps most on tone and on pairs")
      .option("--unlabelled <file>", "rows for the encoder to label, so that the fast exit learns from them too")
      .option("--distill", "keep only the fast exit")
      .optionsGroup("Trust:")
      .option("--validation <file>", "the rows to choose the fit, calibrate and measure on (default: held out for you)")
      .option("--split <kind>", "random, or time to measure on later rows (default: time if the labels depend on it)")
      .option("--time <column>", "the dates or numbers that say which rows are later; implies --split time")
      .option("--target-accuracy <a>", "abstain so as to be right in this share of answers (default: 0.95)", number)
      .option(
        "--unknown-share <s>",
        "the share of messages on subjects that the rows lack, with which that must hold (default: 0.05, less for higher targets)",
        number,
      )
      .option("--min-recall <label=r>", "abstain so as to miss at most 1 − R of a label's rows", numberAssignments)
      .option(...REPORT),
  );
  trainsOnGames(train).action(async (files, flags) =>
    (await import("../commands/train.js")).trainCommand(files, flags),
  );

  const scorer = readsTables(
    command("eval", "score a model on labelled rows", "router.gguf test.csv --min accuracy=0.9 --baseline old.gguf")
      .argument("<model>", MODEL)
      .argument("<files...>", `tables (${TABLES}), decision records, or logs of skycmd serve`)
      .option("--label <column>", "the label column, if it has another name than in training")
      .option(
        "--min <figure=value>",
        "exit 1 if a figure, such as accuracy, team.coverage or billing.recall, is under this",
        numberAssignments,
      )
      .option("--max <figure=value>", "exit 1 if a figure, such as ece, is over this", numberAssignments)
      .option("--baseline <model>", "exit 1 if this model is more accurate, or answers more, beyond luck")
      .option(...REPORT)
      .option(...JSON_FLAG),
  );
  answers(scorer)
    .option(...THREADS)
    .option(...VETO)
    .action(async (model, files, flags) => (await import("../commands/eval.js")).evalCommand(model, files, flags));

  const labeller = readsTables(
    command("predict", "add answer, probability and abstain columns to a table", "router.gguf new.csv --out routed.csv")
      .argument("<model>", MODEL)
      .argument("<file>", `a table (${TABLES}); - is standard input`)
      .option("--out <file>", "a .csv, .tsv, .json or .jsonl file (default: standard output)")
      .option("--probabilities", "add a column with the probability of each option")
      .option(...SHORTLIST)
      .option("--no-escape-formulas", "do not put ' before a cell that a spreadsheet would run"),
  );
  answers(labeller)
    .option(...THREADS)
    .option(...VETO)
    .action(async (model, file, flags) => (await import("../commands/predict.js")).predictCommand(model, file, flags));

  readsTables(
    command(
      "pick",
      "choose the rows to label next, or the labels to check",
      "router.gguf inbox.csv --count 50 --out next.csv",
    )
      .argument("<model>", MODEL)
      .argument("<file>", `a table (${TABLES}); - is standard input`)
      .option("--count <n>", "the most rows to give (default: 50, or every suspect)", number)
      .option("--suspects", "of a labelled table or a log, give the rows whose label looks wrong")
      .option("--out <file>", "a .csv, .tsv, .json or .jsonl file (default: standard output)")
      .option("--seed <s>", "the seed (default: 1)", number)
      .option(...THREADS)
      .option("--no-escape-formulas", "do not put ' before a cell that a spreadsheet would run"),
  ).action(async (model, file, flags) => (await import("../commands/pick.js")).pickCommand(model, file, flags));

  readsTables(
    command(
      "label",
      "have a hosted model label a table. Its key comes from SKYCMD_UPSTREAM_KEY",
      "inbox.csv --questions questions.json --upstream http://127.0.0.1:8080/v1 --upstream-api chat --out labelled.csv",
    )
      .argument("<file>", `a table (${TABLES})`)
      .requiredOption("--questions <file>", "a request's questions as JSON. Each id becomes a column")
      .requiredOption("--upstream <url>", "the base URL of the model")
      .option(...UPSTREAM_API)
      .option("--upstream-model <name>", "the model to ask for")
      .option("--upstream-timeout <seconds>", "how long to wait for an answer (default: 60)", number)
      .requiredOption("--out <file>", "a .csv, .tsv, .json or .jsonl file. The same command goes on where it stopped")
      .option("--max-rows <n>", "the most rows to ask about in this run", number)
      .option("--retry-refused", "ask again about the rows that got no answer")
      .option("--concurrency <n>", "the most requests under way at once (default: 8)", number)
      .option("--inputs <columns>", "the only columns to send", repeated)
      .option("--ignore <columns>", "columns to hold back", repeated)
      .option("--no-escape-formulas", "do not put ' before a cell that a spreadsheet would run"),
  ).action(async (file, flags) => (await import("../commands/label.js")).labelCommand(file, flags));
}
