import { type GamesSummary, type TrainGamesOptions, trainGames } from "../../train/dagger/train-games.js";
import type { Trained } from "../../train/run.js";
import { type GameFlags, gameOptions, gameRefs } from "../flags/game-options.js";
import { metricsTable } from "../print/metrics-table.js";
import { withProgress } from "../print/progress.js";
import { tracingFaults } from "../trace-files.js";

export interface TrainGameFlags extends TrainGamesOptions, GameFlags {
  game: string;
}

export async function trainOnGames(flags: TrainGameFlags): Promise<Trained<GamesSummary> & { table: string }> {
  const refs = await gameRefs(flags.game);
  const trained = await tracingFaults(refs, () =>
    withProgress((onProgress) => trainGames(refs, { ...flags, options: gameOptions(flags), onProgress })),
  );
  const { games, best_round } = trained.summary;
  const table = metricsTable(Object.values(games).map((metrics) => ["model", metrics]));
  return { ...trained, table: `Round ${best_round} played best. On fresh episodes, with the veto off:\n\n${table}` };
}
