import type { Metrics } from "../../arena/metrics.js";
import type { TrainedQuestion } from "../../models/definition.js";
import { mostConfidentFlip, type Prediction } from "../calibrate/exits.js";
import type { GameEpisodes } from "./game-episodes.js";
import { shortfall } from "./selection.js";

const THRESHOLDS = [0.9, 0.93, 0.95, 0.98];
const MAX_SHORTFALL = 1e-3;

/** The calibrated model at full depth: its file, its answers on played states, and its selection play beside random. */
export interface FullDepth {
  bytes: Uint8Array;
  predictions: Prediction[][];
  played: Metrics[];
  random: Metrics[];
}

/**
 * Gives each game's actions the lowest τ at which it plays as well as at full depth. Short episodes cannot show a rare
 * crash, so τ also stays above every early answer that full depth would have overturned.
 */
export async function tuneExits(source: GameEpisodes, questions: TrainedQuestion[], full: FullDepth): Promise<void> {
  const safeThresholds = (indices: number[]): number[] => {
    const surest = Math.max(
      ...indices.map((question) => mostConfidentFlip(full.predictions[question], questions[question].exits)),
    );
    return THRESHOLDS.filter((threshold) => threshold > surest);
  };
  for (const [index, environment] of source.environments.entries()) {
    const { acts } = environment;
    // A question that does not act cannot change play.
    for (const question of environment.questions)
      if (!acts.includes(question)) questions[question].exit_threshold = safeThresholds([question])[0] ?? 1;
    // Beside a slow step, an early exit saves nothing that is worth the play to try it.
    if (environment.takesLevels || environment.playShare < 1) continue;
    for (const exitThreshold of safeThresholds(acts)) {
      const [played] = await source.play({ bytes: full.bytes, options: { exitThreshold } }, [environment]);
      if (played.crashes > full.played[index].crashes) continue;
      if (shortfall(played, full.played[index], full.random[index]) > MAX_SHORTFALL) continue;
      for (const question of acts) questions[question].exit_threshold = exitThreshold;
      break;
    }
  }
}
