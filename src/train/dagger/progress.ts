// Where a run on games is, as a stage and a share of the progress bar.
import type { Metrics } from "../../arena/metrics.js";
import { percent } from "../../base/format.js";
import { sum } from "../../base/statistics.js";
import type { Run } from "../run.js";
import type { Round } from "./rounds.js";

/** The shares of the bar at which the rounds begin and end. */
const [ROUNDS_START, ROUNDS_END] = [0.0625, 0.875];
const STAGES = {
  "labelling the oracle's play": 0,
  calibrating: ROUNDS_END,
  "tuning the early exit": 0.92,
  "playing fresh episodes": 0.96,
  done: 1,
};
/** Most runs need no extra round, so these get less of the bar. */
const EXTRA_CHANCE = 0.1;

const describePlay = ({ game, success_rate, mean_score }: Metrics): string =>
  `${game} ${percent(success_rate)} (score ${mean_score.toFixed(2)})`;

export class DaggerProgress {
  readonly #efforts: number[];

  constructor(
    private readonly run: Run,
    private readonly rounds: readonly Round[],
  ) {
    this.#efforts = rounds.map(({ passes, isExtra }) => (isExtra ? passes * EXTRA_CHANCE : passes));
  }

  stage(stage: keyof typeof STAGES, note?: string): void {
    this.run.report(stage, STAGES[stage], note);
  }

  /** `share` of the round is done. */
  round(round: number, share: number, note?: string): void {
    const efforts = this.#efforts;
    const done = (sum(efforts.slice(0, round)) + share * efforts[round]) / sum(efforts);
    this.run.report(this.#nameOf(round), ROUNDS_START + (ROUNDS_END - ROUNDS_START) * done, note);
  }

  played(round: number, played: readonly Metrics[]): void {
    this.round(round, 1, `round ${round}: ${played.map(describePlay).join(", ")}`);
  }

  #nameOf(round: number): string {
    if (round === 0) return "fitting";
    if (this.rounds[round].isExtra) return `DAgger round ${round}`;
    return `DAgger round ${round} of ${this.rounds.filter(({ isExtra }) => !isExtra).length - 1}`;
  }
}
