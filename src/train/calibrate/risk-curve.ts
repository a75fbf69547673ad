// A smooth estimate of risk against confidence: Bayesian logistic regression of "the answer is right" on the logit of its
// probability (Platt scaling). Every held-out row informs it, so one mistake moves it little.

import { groupBy } from "../../base/collections.js";
import { clamp, mean, sigmoid } from "../../base/statistics.js";
import type { ScoredAnswer } from "../../eval/scored-answer.js";
import { binaryCase, fitLogLinear } from "./log-linear.js";

/** The prior takes probabilities at their word: an intercept of 0 and a slope of 1. */
const PRIORS = [
  { mean: 0, deviation: 1 },
  { mean: 1, deviation: 0.25 },
];
/** Past 0.999, a higher probability says little more. */
const MAX_LOGIT = 7;
const BINS_PER_LOGIT = 10;

const logitOf = (probability: number): number =>
  clamp(Math.log(probability / (1 - probability)), -MAX_LOGIT, MAX_LOGIT);

export class RiskCurve {
  readonly #intercept: number;
  readonly #slope: number;

  /** Each answer counts as `weight` independent ones. */
  constructor(
    answers: readonly ScoredAnswer[],
    readonly weight = 1,
  ) {
    const bins = groupBy(answers, ({ certainty }) => Math.round(BINS_PER_LOGIT * logitOf(certainty)));
    const cases = Array.from(bins, ([bin, rows]) =>
      binaryCase([1, bin / BINS_PER_LOGIT], mean(rows.map(({ correct }) => Number(correct))), weight * rows.length),
    );
    [this.#intercept, this.#slope] = fitLogLinear(cases, PRIORS).weights;
  }

  /** The chance that an answer of this probability is wrong. */
  riskAt(probability: number): number {
    return sigmoid(-this.#intercept - this.#slope * logitOf(probability));
  }

  /** The probability from which the risk is at most `risk`, if there is one. */
  probabilityAt(risk: number): number | undefined {
    if (this.riskAt(1) > risk) return undefined;
    if (this.riskAt(0) <= risk) return 0;
    return sigmoid((Math.log((1 - risk) / risk) - this.#intercept) / this.#slope);
  }
}
