// Notices when a copy has stopped agreeing with its upstream, by CUSUM tests on the audits of its confident answers.
import { clamp } from "../base/statistics.js";

/** The rises in the odds of a disagreement that are looked for: a policy that shifted, and one that was replaced. */
const ODDS_RATIOS = [4, 25];
/** A healthy copy may miss its target by this much, as the target was itself measured on a sample. */
const SLACK = { factor: 1.2, points: 0.004 };
/** The evidence must be as unlikely as once in the audits of this many requests. */
const REQUESTS_PER_FALSE_ALARM = 1e6;
const LEAST_RATE = 0.02;
/** From this share of the evidence on, more requests are audited, so that a rarely sure copy is caught soon too. */
const SUSPICIOUS = 0.4;

/** The log of the likelihood ratio of one comparison, for odds of disagreement `ratio` times those of `allowed`. */
const evidenceOf = (agreed: boolean, allowed: number, ratio: number): number =>
  Math.log((agreed ? 1 : ratio) / (1 - allowed + ratio * allowed));

/** Watches one question of one model. */
export class DriftMonitor {
  isDrifted = false;
  readonly #threshold: number;
  #against = ODDS_RATIOS.map(() => 0);
  #recovery = 0;

  /** `rate` is the share of confident requests that are compared. */
  constructor(
    readonly target: number,
    private readonly isPromised: boolean,
    rate: number,
  ) {
    this.#threshold = Math.log(REQUESTS_PER_FALSE_ALARM * Math.max(LEAST_RATE, rate));
  }

  get isSuspicious(): boolean {
    return this.#against.some((evidence) => evidence > SUSPICIOUS * this.#threshold);
  }

  /** `probability` is that of the local answer. Returns whether `isDrifted` has changed. */
  record(agreed: boolean, probability: number): boolean {
    const expected = this.isPromised ? this.target : Math.min(this.target, probability);
    const allowed = clamp(SLACK.factor * (1 - expected) + SLACK.points, 0, 0.9);
    if (this.isDrifted) this.#recovery = Math.max(0, this.#recovery - evidenceOf(agreed, allowed, ODDS_RATIOS[0]));
    else {
      this.#against = this.#against.map((evidence, test) =>
        Math.max(0, evidence + evidenceOf(agreed, allowed, ODDS_RATIOS[test])),
      );
    }
    if (Math.max(this.#recovery, ...this.#against) < this.#threshold) return false;
    this.isDrifted = !this.isDrifted;
    this.#against.fill(0);
    this.#recovery = 0;
    return true;
  }
}
