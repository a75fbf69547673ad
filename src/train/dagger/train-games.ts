// A run on games: its options, and the file and summary that it makes of DAgger's result.

import type { Metrics } from "../../arena/metrics.js";
import { type GameSource, toGameRef } from "../../games/builtin.js";
import type { GameOptions } from "../../games/game.js";
import { Engine } from "../../models/engine.js";
import { Run, type Trained, type TrainOptions } from "../run.js";
import { type DaggerResult, dagger } from "./dagger.js";
import { GameEpisodes } from "./game-episodes.js";
import type { DaggerContext, Draft } from "./policy.js";
import { poorPlayWarnings } from "./poor-play.js";
import { budgetLabels, type PlanOptions, planRun, reportStage } from "./rounds.js";

export interface TrainGamesOptions extends TrainOptions, PlanOptions {
  /** The games' own settings. */
  options?: GameOptions;
  /** Called before the first step and now and then after it, so that the newest weights can be watched as they play. */
  onDraft?: (draft: Draft) => void;
}

export interface GamesSummary {
  seconds: number;
  /** The states that the oracle labelled, and the examples that the fit saw, repeats included. */
  labels: number;
  samples: number;
  /** Each round's play on the selection episodes, by game. Round 0 learned from the oracle's play alone. */
  rounds: Record<string, Metrics>[];
  best_round: number;
  /** The finished model's play on fresh episodes, with the veto off. */
  games: Record<string, Metrics>;
  warnings: string[];
}

const byGame = (played: readonly Metrics[]): Record<string, Metrics> =>
  Object.fromEntries(played.map((metrics) => [metrics.game, metrics]));

async function finish(context: DaggerContext, { policy, candidates, best, random }: DaggerResult) {
  const { run, source, plan, maxLabels } = context;
  const [{ labels }, { samples }] = [source, policy.fitter];
  policy.definition.training = {
    ...run.settings(),
    games: Object.fromEntries(source.environments.map(({ game }) => [game.name, game.version ?? 1])),
    states: plan.states,
    rounds: candidates.length - 1,
    best_round: best,
    labels,
    samples,
    ...(Object.keys(maxLabels).length > 0 && { max_labels: maxLabels }),
  };
  const bytes = policy.write(candidates[best].weights);
  reportStage(run, "playing fresh episodes");
  const tested = await source.test({ bytes });
  run.warnings.push(...(await poorPlayWarnings(source, candidates[best], random)));
  reportStage(run, "done");
  const summary = {
    seconds: run.seconds,
    labels,
    samples,
    rounds: candidates.map(({ played }) => byGame(played)),
    best_round: best,
    games: byGame(tested),
    warnings: [...run.warnings, ...policy.store.warnings()],
  };
  return { bytes, engine: await Engine.load(bytes), summary };
}

/** Trains one model for the given games from nothing but their oracles: label, fit, DAgger, calibrate. */
export function trainGames(
  games: GameSource | readonly GameSource[],
  options: TrainGamesOptions = {},
): Promise<Trained<GamesSummary>> {
  return Run.perform(options, async (run) => {
    const plan = planRun(run, options);
    reportStage(run, "labelling the oracle's play");
    const source = await GameEpisodes.open(run, [games].flat().map(toGameRef), plan.playShare, options.options);
    const maxLabels = budgetLabels(run, source, plan, options);
    const context = { run, source, plan, maxLabels, onDraft: options.onDraft };
    return finish(context, await dagger(context));
  });
}
