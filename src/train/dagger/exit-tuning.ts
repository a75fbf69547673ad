import type { Metrics } from "../../arena/metrics.js";
import { rulesOf } from "../../games/rules.js";
import type { S2Question } from "../../models/s2/definition.js";
import { type Prediction, surestFlip } from "../calibrate/temperature.js";
import type { School } from "./episode-source.js";
import { shortfall } from "./selection.js";

const THRESHOLDS = [0.9, 0.93, 0.95, 0.98];
const MOST_SHORTFALL = 1e-3;

/** The calibrated model at full depth: its file, its answers on played states, and its selection play beside random. */
export interface FullDepth {
  bytes: Uint8Array;
  predictions: Prediction[][];
  played: Metrics[];
  random: Metrics[];
}

/**
 * Gives each game's actions the lowest τ at which it plays as well as at full depth. Short courses cannot show a rare
 * crash, so τ also stays above every early answer that full depth would have overturned.
 */
export async function tuneExits(school: School, questions: S2Question[], full: FullDepth): Promise<void> {
  const safeThresholds = (places: number[]): number[] => {
    const surest = Math.max(
      ...places.map((place) => surestFlip(full.predictions[place], questions[place].temperatures)),
    );
    return THRESHOLDS.filter((threshold) => threshold > surest);
  };
  for (const [index, subject] of school.subjects.entries()) {
    const rules = rulesOf(subject.game);
    const acting = rules.acts.map((place) => subject.firstQuestion + place);
    // A question that does not act cannot change play.
    for (let place = subject.firstQuestion; place < subject.firstQuestion + rules.questions.length; place++) {
      if (!acting.includes(place)) questions[place].exit_threshold = safeThresholds([place])[0] ?? 1;
    }
    for (const exitThreshold of safeThresholds(acting)) {
      const [played] = await school.play({ bytes: full.bytes, options: { exitThreshold } }, [subject]);
      if (played.crashes > full.played[index].crashes) continue;
      if (shortfall(played, full.played[index], full.random[index]) > MOST_SHORTFALL) continue;
      for (const place of acting) questions[place].exit_threshold = exitThreshold;
      break;
    }
  }
}
