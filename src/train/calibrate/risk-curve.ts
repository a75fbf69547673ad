// A smooth estimate of risk against confidence: Bayesian logistic regression of "the answer is right" on the logit of its
// probability (Platt scaling, with a Laplace approximation). Every held-out row informs it, so one mistake moves it little.

import { groupBy } from "../../base/collections.js";
import { clamp, mean, sigmoid, Z_ONE_SIDED_95 } from "../../base/statistics.js";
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
  readonly #covariance: { intercept: number; both: number; slope: number };

  /** Each answer counts as `weight` independent ones. */
  constructor(
    answers: readonly ScoredAnswer[],
    readonly weight = 1,
  ) {
    const bins = groupBy(answers, ({ certainty }) => Math.round(BINS_PER_LOGIT * logitOf(certainty)));
    const cases = Array.from(bins, ([bin, rows]) =>
      binaryCase([1, bin / BINS_PER_LOGIT], mean(rows.map(({ correct }) => Number(correct))), weight * rows.length),
    );
    const { weights, hessian } = fitLogLinear(cases, PRIORS);
    const [[first, both], [, second]] = hessian;
    const determinant = first * second - both ** 2;
    [this.#intercept, this.#slope] = weights;
    this.#covariance = { intercept: second / determinant, both: -both / determinant, slope: first / determinant };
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

  /** For the first answer, the first two and so on: a one-sided 95% bound on their mean risk, by the delta method. */
  meanRiskBounds(answers: readonly ScoredAnswer[]): number[] {
    const { intercept, both, slope } = this.#covariance;
    let mistakes = 0;
    let dIntercept = 0;
    let dSlope = 0;
    return answers.map(({ certainty: probability }, index) => {
      const risk = this.riskAt(probability);
      mistakes += risk;
      dIntercept += risk * (1 - risk);
      dSlope += risk * (1 - risk) * logitOf(probability);
      const deviation = Math.sqrt(intercept * dIntercept ** 2 + 2 * both * dIntercept * dSlope + slope * dSlope ** 2);
      return (mistakes * Math.exp((Z_ONE_SIDED_95 * deviation) / mistakes)) / (index + 1);
    });
  }
}
