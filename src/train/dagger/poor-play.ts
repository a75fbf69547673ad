// Says so when the finished model is far from its oracle.
import type { Metrics } from "../../arena/metrics.js";
import { percent } from "../../base/format.js";
import { argmax, mean, range } from "../../base/statistics.js";
import type { Example } from "../../datasets/dataset.js";
import { Engine } from "../../models/engine.js";
import { predict } from "../calibrate/temperature.js";
import type { Environment, EpisodeSource } from "./episode-source.js";
import type { Candidate } from "./selection.js";

const POOR = { play: 0.9, agreement: 0.5 };
const ADVICE = "The oracle may use something that observe leaves out: skycmd check looks for that.";

/** On the scale from `worst` at 0 to `best` at 1. */
const shareOf = (value: number, worst: number, best: number): number =>
  best > worst ? Math.max(0, value - worst) / (best - worst) : 1;

/** How well the model's actions agree with the oracle's, beyond always giving the commonest. */
async function agreementShare(bytes: Uint8Array, { acts }: Environment, heldOut: readonly Example[]): Promise<number> {
  const predictions = predict((await Engine.load(bytes)).runtime, heldOut)[acts[0]];
  const credit = (choose: (prediction: (typeof predictions)[number]) => number): number =>
    mean(predictions.map((prediction) => prediction.target[choose(prediction)]));
  const constant = Math.max(...range(predictions[0]?.target.length ?? 0).map((option) => credit(() => option)));
  const own = credit(({ logits }) => argmax(logits[logits.length - 1]));
  return shareOf(
    own,
    constant,
    credit(({ target }) => argmax(target)),
  );
}

const beats = (model: Metrics, random: Metrics): boolean =>
  model.score_ci95[0] > random.score_ci95[1] || model.success_ci95[0] > random.success_ci95[1];

/** An oracle on a budget has no calls left to play with, so its model is judged by random play and by held-out labels. */
export async function poorPlayWarnings(
  source: EpisodeSource,
  { bytes, played }: Candidate,
  random: readonly Metrics[],
  heldOut: readonly Example[][],
): Promise<string[]> {
  const warnings: string[] = [];
  for (const [index, environment] of source.environments.entries()) {
    const warn = (fault: string) => warnings.push(`in ${environment.name}, the model ${fault}. ${ADVICE}`);
    if (environment.budgetShare === undefined) {
      const { model, oracle } = await source.compare({ bytes }, environment);
      const share = shareOf(model.mean_score, random[index].mean_score, oracle.mean_score);
      if (share < POOR.play) warn(`gets ${percent(share)} of the way from random play's score to the oracle's`);
    } else if (!beats(played[index], random[index])) warn("plays no better than random play");
    else {
      const share = await agreementShare(bytes, environment, heldOut[index]);
      if (share < POOR.agreement)
        warn(`gets ${percent(share)} of the way from one fixed answer to the oracle's answers`);
    }
  }
  return warnings;
}
