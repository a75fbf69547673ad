import { InputError } from "../base/errors.js";
import { readRecords } from "../data/records.js";
import { withFile } from "../node/file-errors.js";
import { readText } from "../node/read.js";
import { checkWritable, writeAtomically } from "../node/write.js";
import type { DecisionRecord } from "../schema/record.js";
import type { Trained } from "../train/run.js";
import {
  type GamesSummary,
  type RecordsSummary,
  type TrainGamesOptions,
  trainGames,
  trainRecords,
} from "../train.node.js";
import { type GameFlags, gameOptions, gameRefs } from "./game-flags.js";
import { metricsTable } from "./metrics-table.js";
import { checkJsonFlag, count, emit, formatTable, type JsonFlag, note, percent, printable } from "./output.js";
import { withProgress } from "./progress.js";

interface TrainFlags extends TrainGamesOptions, GameFlags, JsonFlag {
  out: string;
}

function formatGames({ games, best_round }: GamesSummary): string {
  const table = metricsTable(Object.values(games).map((metrics) => ["model", metrics]));
  return `Round ${best_round} played best. On fresh courses, with the reflex off:\n\n${table}`;
}

function formatRecords({ questions }: RecordsSummary): string {
  const rows = questions.map(({ id, source, rows, accuracy }) => [
    id,
    source,
    count(rows),
    rows > 0 ? percent(accuracy) : "-",
  ]);
  return formatTable([["question", "source", "test records", "accuracy"], ...rows], 2);
}

async function save<Summary extends GamesSummary | RecordsSummary>(
  { bytes, summary }: Trained<Summary>,
  flags: TrainFlags,
  format: (summary: Summary) => string,
): Promise<void> {
  await writeAtomically(flags.out, bytes);
  for (const warning of summary.warnings) note(`warning: ${warning}`);
  const wrote = `Wrote ${printable(flags.out)} (${count(Math.round(bytes.length / 1000))} KB) in ${summary.seconds.toFixed(1)} s.`;
  await emit({ out: flags.out, file_bytes: bytes.length, ...summary }, flags, () => `${format(summary)}\n${wrote}\n`);
}

export async function trainCommand(files: string[], flags: TrainFlags): Promise<void> {
  if ((flags.game === undefined) === (files.length === 0))
    throw new InputError("give either --game, or files to learn from.");
  await checkWritable(flags.out, files);
  await checkJsonFlag(flags, [...files, flags.out]);
  if (flags.game !== undefined) {
    const refs = await gameRefs(flags.game);
    const trained = await withProgress((onProgress) =>
      trainGames(refs, { ...flags, options: gameOptions(flags), onProgress }),
    );
    return save(trained, flags, formatGames);
  }
  const stray = (["states", "rounds", "option"] as const).find((flag) => flags[flag] !== undefined);
  if (stray) throw new InputError(`--${stray} is for training on games. Leave it out, or give --game.`);
  const parts: DecisionRecord[][] = [];
  for (const file of files) parts.push(await withFile(file, () => readRecords(readText(file))));
  await save(
    await withProgress((onProgress) => trainRecords(parts.flat(), { ...flags, onProgress })),
    flags,
    formatRecords,
  );
}
