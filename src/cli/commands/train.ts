import { realpath } from "node:fs/promises";
import { setFlagsFromString } from "node:v8";
import { InputError } from "../../base/errors.js";
import { count } from "../../base/format.js";
import { printable } from "../../node/streams.js";
import { offerTraining } from "../../node/training-platform.js";
import { writeAtomically } from "../../node/write.js";
import { withCheckpoint } from "../checkpoint-file.js";
import { flagNamed } from "../flags/parsers.js";
import type { FileFlags } from "../flags/table-options.js";
import { emit, type JsonFlag, warn } from "../print/output.js";
import type { TrainGameFlags } from "./train-games.js";

type TrainFlags = Partial<TrainGameFlags> & FileFlags & JsonFlag & { out: string };

/** Most of training's code runs for a moment, and V8 spent a third of the CPU on compiling it. Node 22 waits longer by itself. */
const COMPILE_LESS = `--max-inlined-bytecode-size-cumulative=150${process.version.startsWith("v20.") ? " --interrupt-budget=500000" : ""}`;
const GAME_FLAGS = ["states", "rounds", "maxLabels", "option"];
const SHARED_FLAGS = [
  "out",
  "game",
  "arch",
  "from",
  "seed",
  "threads",
  "name",
  "precision",
  "checkpointEvery",
  "json",
  "force",
];

async function isSameFile(...paths: string[]): Promise<boolean> {
  const [first, second] = await Promise.all(paths.map((path) => realpath(path).catch(() => undefined)));
  return first !== undefined && first === second;
}

export async function trainCommand(files: string[], flags: TrainFlags): Promise<void> {
  const { game, out } = flags;
  if ((game === undefined) === (files.length === 0 && (flags.questions ?? flags.corrections) === undefined))
    throw new InputError("give either --game, or files or --questions to learn from.");
  const stray = Object.keys(flags).find(
    (flag) => !SHARED_FLAGS.includes(flag) && GAME_FLAGS.includes(flag) === (game === undefined),
  );
  if (stray) {
    throw new InputError(
      `${flagNamed(stray)} is for training on ${game === undefined ? "games" : "files"}. Leave it out.`,
    );
  }
  offerTraining();
  if (game === undefined) setFlagsFromString(COMPILE_LESS);
  // Even a model for another job is not lost without the flag, if the new one takes its file.
  if (typeof flags.from === "string" && (await isSameFile(flags.from, out))) flags.dropLabels ??= false;
  const { bytes, summary, table } = await withCheckpoint(out, async (progress) => {
    const outcome =
      game === undefined
        ? await (await import("./train-files.js")).trainOnFiles(files, { ...flags, ...progress })
        : await (await import("./train-games.js")).trainOnGames({ ...flags, ...progress, game });
    await writeAtomically(out, outcome.bytes);
    return outcome;
  });
  // After the model, so that a report that cannot be written costs no training.
  if ("questions" in summary) await (await import("../print/report.js")).writeReport(flags, summary, out);
  const wrote = `Wrote ${printable(out)} (${count(Math.round(bytes.length / 1000))} KB) in ${summary.seconds.toFixed(1)} s.`;
  await emit({ out, file_bytes: bytes.length, ...summary }, flags, () => `${table}\n${wrote}\n`);
  warn(summary.warnings);
}
