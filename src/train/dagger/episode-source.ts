// All that DAgger needs of a simulator, wherever it runs: labelled states, and the results of play.
import type { Metrics } from "../../arena/metrics.js";
import type { PortableModel } from "../../arena/rollout.js";
import type { Example } from "../../datasets/dataset.js";
import type { LearnedQuestion } from "../../models/catalog.js";
import type { State } from "../../schema/state.js";

/** One of the simulators that a model learns. */
export interface Environment {
  name: string;
  version: number;
  /** Its questions, and those of them that act, as indices into the source's questions. */
  questions: number[];
  acts: number[];
  /** Its own limit on the calls of its oracle. */
  maxLabels?: number;
  /** The scores of the whole episodes that its oracle played while it labelled. */
  demonstrated: number[];
  /** Under 1 where its steps are slow. */
  playShare: number;
  /** Whether it takes a score's expected level, which an early exit would blur. */
  takesLevels: boolean;
  /** The share of the usual labels that its oracle gives. The trainer sets it where their number is limited. */
  budgetShare?: number;
}

/** A model and the oracle on the same episodes. */
export interface Comparison {
  model: Metrics;
  oracle: Metrics;
}

/** Lists come back with an item for each environment that was asked for, by default all. Play has the veto off. */
export interface EpisodeSource {
  readonly environments: readonly Environment[];
  readonly questions: LearnedQuestion[];
  /** The states labelled and kept so far. */
  readonly labels: number;
  /** `count` fresh labelled states, or the budget's share of them. Without a model, the oracle plays. */
  collect(
    count: number,
    purpose: "training" | "calibration",
    model?: PortableModel,
    environments?: readonly Environment[],
  ): Promise<Example[][]>;
  /** States that cost no label. On a label budget, the few episodes may not show every range and category. */
  explore(environment: Environment, count: number): Promise<State[]>;
  /** Plays the selection episodes. They are the same every time, so results compare. */
  play(player: PortableModel | "random", environments?: readonly Environment[]): Promise<Metrics[]>;
  /** Plays the first selection episodes, which the oracle plays too. */
  compare(model: PortableModel, environment: Environment): Promise<Comparison>;
  /** Plays whole episodes that had no part in training or selection. */
  test(model: PortableModel): Promise<Metrics[]>;
  /** About how many labels the oracle gives in a second, on all threads together. */
  labelsPerSecond(environment: Environment): Promise<number>;
}
