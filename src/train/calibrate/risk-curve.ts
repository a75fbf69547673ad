// A smooth estimate of risk against confidence: Bayesian logistic regression of "the answer is right" on the logit of its
// probability (Platt scaling, with a Laplace approximation). Every held-out row informs it, so one mistake moves it little.
import { groupBy } from "../../base/collections.js";
import { clamp, sigmoid, Z_ONE_SIDED_95 } from "../../base/statistics.js";
import type { ScoredAnswer } from "../../eval/scored-answer.js";

/** The prior takes probabilities at their word: an intercept of 0 and a slope of 1, with these deviations. */
const PRIOR_DEVIATION = { intercept: 1, slope: 0.25 };
/** Past 0.999, a higher probability says little more. */
const MAX_LOGIT = 7;
const BINS_PER_LOGIT = 10;
const MAX_ROUNDS = 50;

const logitOf = (probability: number): number =>
  clamp(Math.log(probability / (1 - probability)), -MAX_LOGIT, MAX_LOGIT);

interface Bin {
  logit: number;
  rows: number;
  hits: number;
}

export class RiskCurve {
  #intercept = 0;
  #slope = 1;
  #covariance = { intercept: 0, both: 0, slope: 0 };

  /** Each answer counts as `weight` independent ones. */
  constructor(
    answers: readonly ScoredAnswer[],
    readonly weight = 1,
  ) {
    const groups = groupBy(answers, ({ probability }) => Math.round(BINS_PER_LOGIT * logitOf(probability)));
    const bins = Array.from(groups, ([bin, rows]) => ({
      logit: bin / BINS_PER_LOGIT,
      rows: weight * rows.length,
      hits: weight * rows.filter(({ correct }) => correct).length,
    }));
    for (let round = 0; round < MAX_ROUNDS; round++) if (this.#newtonStep(bins) < 1e-4) break;
  }

  /** Moves towards the most probable curve, and returns the length of the step. */
  #newtonStep(bins: readonly Bin[]): number {
    const hessian = { intercept: PRIOR_DEVIATION.intercept ** -2, both: 0, slope: PRIOR_DEVIATION.slope ** -2 };
    const gradient = { intercept: -this.#intercept * hessian.intercept, slope: (1 - this.#slope) * hessian.slope };
    for (const { logit, rows, hits } of bins) {
      const right = sigmoid(this.#intercept + this.#slope * logit);
      const variance = rows * right * (1 - right);
      gradient.intercept += hits - rows * right;
      gradient.slope += (hits - rows * right) * logit;
      hessian.intercept += variance;
      hessian.both += variance * logit;
      hessian.slope += variance * logit ** 2;
    }
    const determinant = hessian.intercept * hessian.slope - hessian.both ** 2;
    const covariance = {
      intercept: hessian.slope / determinant,
      both: -hessian.both / determinant,
      slope: hessian.intercept / determinant,
    };
    const dIntercept = covariance.intercept * gradient.intercept + covariance.both * gradient.slope;
    const dSlope = covariance.both * gradient.intercept + covariance.slope * gradient.slope;
    // A full step overshoots where the curve is nearly flat, so no logit may move by more than 2.
    const length = Math.abs(dIntercept) + MAX_LOGIT * Math.abs(dSlope);
    const damping = Math.min(1, 2 / length);
    this.#intercept += damping * dIntercept;
    this.#slope += damping * dSlope;
    this.#covariance = covariance;
    return length;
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
    return answers.map(({ probability }, index) => {
      const risk = this.riskAt(probability);
      mistakes += risk;
      dIntercept += risk * (1 - risk);
      dSlope += risk * (1 - risk) * logitOf(probability);
      const deviation = Math.sqrt(intercept * dIntercept ** 2 + 2 * both * dIntercept * dSlope + slope * dSlope ** 2);
      return (mistakes * Math.exp((Z_ONE_SIDED_95 * deviation) / mistakes)) / (index + 1);
    });
  }
}
