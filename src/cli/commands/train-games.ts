import { InputError, listNames } from "../../base/errors.js";
import { loadGame } from "../../games/builtin.js";
import { Engine } from "../../models/engine.js";
import { gameSource, sourceName } from "../../schema/record.js";
import { type GamesSummary, type TrainGamesOptions, trainGames } from "../../train/dagger/train-games.js";
import type { Trained } from "../../train/run.js";
import { type GameFlags, gameOptions, gameRefs } from "../flags/game-options.js";
import { metricsTable } from "../print/metrics-table.js";
import { withProgress } from "../print/progress.js";
import { tracingFaults } from "../trace-files.js";

export interface TrainGameFlags extends TrainGamesOptions, GameFlags {
  game: string;
  /** False where the new model takes the file of `from`. */
  dropLabels?: boolean;
}

async function checkGamesKept(path: string, refs: readonly string[]): Promise<void> {
  const kept = (await Promise.all(refs.map(loadGame))).map(({ name }) => gameSource(name));
  const lost = (await Engine.load(path)).info().questions.filter(({ source }) => !kept.includes(source));
  if (lost.length === 0) return;
  const names = listNames(new Set(lost.map(({ source }) => sourceName(source))));
  throw new InputError(`${path} would forget what it learned from ${names}. Train on that too, or give another --out.`);
}

export async function trainOnGames(flags: TrainGameFlags): Promise<Trained<GamesSummary> & { table: string }> {
  const refs = await gameRefs(flags.game);
  if (flags.dropLabels === false) await checkGamesKept(String(flags.from), refs);
  const trained = await tracingFaults(refs, () =>
    withProgress((onProgress) => trainGames(refs, { ...flags, options: gameOptions(flags), onProgress })),
  );
  const { games, best_round } = trained.summary;
  const table = metricsTable(Object.values(games).map((metrics) => ["model", metrics]));
  return { ...trained, table: `Round ${best_round} played best. On fresh episodes, with the veto off:\n\n${table}` };
}
