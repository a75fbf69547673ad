// Says so when the finished model is far from its oracle.
import type { Metrics } from "../../arena/metrics.js";
import { percent } from "../../base/format.js";
import { mean, meanInterval } from "../../base/statistics.js";
import type { GameEpisodes } from "./game-episodes.js";
import type { Candidate } from "./selection.js";

const POOR_SHARE = 0.9;
const MIN_DEMONSTRATIONS = 3;
const ADVICE = "The oracle may use something that observe leaves out: skycmd check looks for that.";

/** On the scale from random play's score at 0 to the oracle's at 1. */
const shareOf = (score: number, random: Metrics, oracle: number): number =>
  oracle > random.mean_score ? Math.max(0, score - random.mean_score) / (oracle - random.mean_score) : 1;

const beats = (model: Metrics, random: Metrics): boolean =>
  model.score_ci95[0] > random.score_ci95[1] || model.success_ci95[0] > random.success_ci95[1];

/** An oracle on a budget has no calls left to play with. Its first episodes, with their random moves, stand in for it. */
export async function poorPlayWarnings(
  source: GameEpisodes,
  { bytes, played }: Candidate,
  random: readonly Metrics[],
): Promise<string[]> {
  const warnings: string[] = [];
  for (const [index, environment] of source.environments.entries()) {
    const warn = (fault: string) => warnings.push(`in ${environment.game.name}, the model ${fault}. ${ADVICE}`);
    /** The model's score is held against `bar`, and the warning gives its share of the oracle's `score`. */
    const compare = ({ mean_score }: Metrics, score: number, bar = score): void => {
      if (!(shareOf(mean_score, random[index], bar) < POOR_SHARE)) return;
      const share = percent(shareOf(mean_score, random[index], score));
      warn(`gets ${share} of the way from random play's score to the oracle's`);
    };
    const { budgetShare, demonstrated } = environment;
    if (budgetShare === undefined) {
      const { model, oracle } = await source.compare({ bytes }, environment);
      compare(model, oracle.mean_score);
    } else if (!beats(played[index], random[index])) warn("plays no better than random play");
    else if (demonstrated.length >= MIN_DEMONSTRATIONS)
      compare(played[index], mean(demonstrated), meanInterval(demonstrated)[0]);
  }
  return warnings;
}
