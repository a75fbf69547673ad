import type { Metrics } from "../../arena/metrics.js";
import { rulesOf } from "../../games/rules.js";
import type { TrainedQuestion } from "../../models/model.js";
import { mostConfidentFlip, type Prediction } from "../calibrate/temperature.js";
import type { EpisodeSource } from "./episode-source.js";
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
export async function tuneExits(source: EpisodeSource, questions: TrainedQuestion[], full: FullDepth): Promise<void> {
  const safeThresholds = (indices: number[]): number[] => {
    const surest = Math.max(
      ...indices.map((position) => mostConfidentFlip(full.predictions[position], questions[position].temperatures)),
    );
    return THRESHOLDS.filter((threshold) => threshold > surest);
  };
  for (const [index, trainingGame] of source.trainingGames.entries()) {
    const rules = rulesOf(trainingGame.game);
    const acting = rules.acts.map((position) => trainingGame.firstQuestion + position);
    // A question that does not act cannot change play.
    for (
      let position = trainingGame.firstQuestion;
      position < trainingGame.firstQuestion + rules.questions.length;
      position++
    ) {
      if (!acting.includes(position)) questions[position].exit_threshold = safeThresholds([position])[0] ?? 1;
    }
    for (const exitThreshold of safeThresholds(acting)) {
      const [played] = await source.play({ bytes: full.bytes, options: { exitThreshold } }, [trainingGame]);
      if (played.crashes > full.played[index].crashes) continue;
      if (shortfall(played, full.played[index], full.random[index]) > MAX_SHORTFALL) continue;
      for (const position of acting) questions[position].exit_threshold = exitThreshold;
      break;
    }
  }
}
