// Notices when a copy has stopped agreeing with its upstream, by CUSUM tests on the audits of its confident answers.
import { clamp } from "../base/statistics.js";

/** A healthy copy may miss its target by this much, as the target was itself measured on a sample. */
const SLACK = { factor: 1.2, points: 0.004 };
/** The evidence must be as unlikely as once in the audits of this many requests. */
const REQUESTS_PER_FALSE_ALARM = 2e6;
const MIN_RATE = 0.02;
/** For each test, the evidence from which more requests are audited. The first gathers it slowly, so it asks early. */
const SUSPICIOUS = [0.8, 4, 4];

/** The log of one comparison's likelihood ratio in each test: for twice the allowed error, and for 4 and 25 times the odds. */
function evidenceOf(agreed: boolean, error: number): number[] {
  const healthy = clamp(SLACK.factor * error + SLACK.points, 0, 0.9);
  const withOdds = (ratio: number): number => (ratio * healthy) / (1 - healthy + ratio * healthy);
  const between = (low: number, high: number): number => Math.log(agreed ? (1 - high) / (1 - low) : high / low);
  // At a high target the slack alone would be twice the error.
  const doubled = between(Math.min(healthy, 1.4 * error), Math.min(2 * error, withOdds(4)));
  return [doubled, between(healthy, withOdds(4)), between(healthy, withOdds(25))];
}

/** Watches one question of one model. */
export class DriftMonitor {
  isDrifted = false;
  readonly #threshold: number;
  #against = SUSPICIOUS.map(() => 0);
  #recovery = 0;

  /** `rate` is the share of confident requests that are compared. */
  constructor(
    readonly target: number,
    private readonly isPromised: boolean,
    rate: number,
  ) {
    this.#threshold = Math.log(REQUESTS_PER_FALSE_ALARM * Math.max(MIN_RATE, rate));
  }

  get isSuspicious(): boolean {
    return this.#against.some((evidence, test) => evidence > SUSPICIOUS[test]);
  }

  /** `probability` is that of the local answer. Returns whether `isDrifted` has changed. */
  record(agreed: boolean, probability: number): boolean {
    const expected = this.isPromised ? this.target : Math.min(this.target, probability);
    const steps = evidenceOf(agreed, 1 - expected);
    if (this.isDrifted) this.#recovery = Math.max(0, this.#recovery - steps[0]);
    else this.#against = this.#against.map((evidence, test) => Math.max(0, evidence + steps[test]));
    if (Math.max(this.#recovery, ...this.#against) < this.#threshold) return false;
    this.isDrifted = !this.isDrifted;
    this.#against.fill(0);
    this.#recovery = 0;
    return true;
  }
}
