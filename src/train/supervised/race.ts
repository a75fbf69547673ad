// What the held-out rows say of each way to fit, and the choice among those ways.
import { getOrCreate } from "../../base/collections.js";
import { createRandom, shuffle } from "../../base/random.js";
import { argmax, range, softmax, sum } from "../../base/statistics.js";
import type { Dataset, Label } from "../../datasets/dataset.js";
import { excerpt, type ScoredAnswer, scoreAnswer } from "../../eval/scored-answer.js";
import { optionStarts } from "../../models/catalog.js";
import { wholePanels } from "../../nn/linear.js";
import { fitTemperature, fitTemperatures, lossAt, type Prediction } from "../calibrate/temperature.js";
import { type Goal, ThresholdFinder } from "../calibrate/thresholds.js";
import { type Candidate, VALIDATION_POINTS } from "../fit/recipes.js";
import type { FoldLogits } from "./fold.js";
import type { Splits } from "./splits.js";

/** One label of a held-out row. */
export interface Case extends Label {
  row: number;
  fold: number;
  /** Its index among its fold's held-out rows. */
  slot: number;
  part: number;
}

/** A case with the logits that the last exit gave it. */
export interface HeldOutLogits extends Case {
  logits: ArrayLike<number>;
}

/** One candidate, fitted to its end. */
export interface Trial {
  candidate: Candidate;
  /** By fold, then by exit. */
  logits: Float32Array[][];
  /** The summed loss of each part's cases, once it has been needed. */
  losses?: Float64Array;
}

/** Where along a fit the held-out loss was least. */
export interface BestPoint {
  candidate: Candidate;
  /** From 1. */
  point: number;
  loss: number;
  /** That loss, by part. */
  losses: Float64Array;
}

/** The cases are dealt into parts. A part is reported under the choices that the other parts make. */
const PARTS = 20;
/** One number needs no more logits than this to be fitted well. */
const MAX_LOGITS_PER_TEMPERATURE = 300_000;

export class OutOfFold {
  #trials: Trial[] = [];
  /** By question. */
  readonly #cases: Case[][];
  readonly #starts: number[];
  readonly #temperatures = new Map<Trial, number[][]>();
  readonly #judged = new Map<Trial, ScoredAnswer[][]>();

  constructor(
    private readonly dataset: Dataset,
    { folds, copyOf }: Splits,
    seed: number,
    private readonly temperatureGroups: readonly string[],
    private readonly pointStride = 1,
  ) {
    this.#starts = optionStarts(dataset.questions);
    this.#cases = dataset.questions.map(() => []);
    const held = folds.flatMap(({ heldOut }, fold) => Array.from(heldOut, (row, slot) => ({ row, fold, slot })));
    // Copies are one piece of evidence, so one of them, at random, stands for all.
    const seen = dataset.questions.map(() => new Set<number>());
    for (const { row, fold, slot } of shuffle(createRandom(seed, 3), held)) {
      if (dataset.rows[row].fitOnly) continue;
      for (const { question, target, weight } of dataset.rows[row].labels) {
        if (seen[question].has(copyOf[row])) continue;
        seen[question].add(copyOf[row]);
        this.#cases[question].push({
          question,
          target,
          weight,
          row,
          fold,
          slot,
          part: this.#cases[question].length % PARTS,
        });
      }
    }
  }

  /** Of one question's `cases`, or of as many as have `most` logits. */
  #predictions(logits: Trial["logits"], cases: readonly Case[], most = Number.POSITIVE_INFINITY): Prediction[] {
    const columns = wholePanels(this.#starts[this.#cases.length]);
    const question = cases[0]?.question ?? 0;
    const [first, end] = this.#starts.slice(question, question + 2);
    return cases.slice(0, Math.ceil(most / (end - first))).map(({ fold, slot, target, weight }) => ({
      logits: logits[fold].map((exit) => exit.subarray(slot * columns + first, slot * columns + end)),
      target,
      weight,
    }));
  }

  /** Each part's loss at the last exit, once calibrated. */
  #losses(logits: Trial["logits"], byQuestion: readonly Case[][]): Float64Array {
    const last = logits[0].length - 1;
    const losses = new Float64Array(PARTS);
    for (const cases of byQuestion) {
      const predictions = this.#predictions(logits, cases);
      const temperature = fitTemperature(this.#predictions(logits, cases, MAX_LOGITS_PER_TEMPERATURE / 10), last);
      for (const [index, { part }] of cases.entries()) losses[part] += lossAt(predictions[index], last, temperature);
    }
    return losses;
  }

  add(candidate: Candidate, folds: readonly FoldLogits[]): BestPoint {
    const stride = this.pointStride;
    const logits = range(VALIDATION_POINTS).map((point) => folds.map((fold) => fold[point]));
    const last = VALIDATION_POINTS - 1;
    const sampled = this.#cases.map((cases) => cases.filter(({ slot }) => slot % stride === 0));
    const early = sampled.map((cases) => cases.map((own) => ({ ...own, slot: own.slot / stride })));
    const losses = logits.map((atPoint, point) => this.#losses(atPoint, point < last ? early : sampled));
    const best = VALIDATION_POINTS - argmax(losses.map((parts) => -sum(parts)).reverse());
    this.#trials.push({ candidate, logits: logits[last], losses: stride === 1 ? losses[last] : undefined });
    return { candidate, point: best, loss: sum(losses[best - 1]), losses: losses[best - 1] };
  }

  keepOnly(candidates: readonly Candidate[]): void {
    this.#trials = this.#trials.filter(({ candidate }) => candidates.includes(candidate));
  }

  /** The trial with the least loss, on all parts or on all but one. */
  best(withoutPart?: number): Trial {
    const trials = this.#trials;
    if (trials.length === 1) return trials[0];
    const merits = trials.map((trial) => {
      trial.losses ??= this.#losses(trial.logits, this.#cases);
      return (trial.losses[withoutPart ?? -1] ?? 0) - sum(trial.losses);
    });
    return trials[argmax(merits)];
  }

  /** For each question, a temperature for each exit. */
  temperatures(trial: Trial): number[][] {
    return getOrCreate(this.#temperatures, trial, () => this.#fitTemperatures(trial));
  }

  #fitTemperatures({ logits }: Trial): number[][] {
    const predictions = this.#cases.map((cases) => this.#predictions(logits, cases, MAX_LOGITS_PER_TEMPERATURE));
    return fitTemperatures(predictions, this.temperatureGroups, logits[0].length);
  }

  /** For each question, in the order of its cases. */
  #scoredAnswers(trial: Trial): ScoredAnswer[][] {
    return getOrCreate(this.#judged, trial, () => {
      const temperatures = this.temperatures(trial);
      return this.#cases.map((cases, question) => {
        const probabilities = new Float64Array(this.#starts[question + 1] - this.#starts[question]);
        return this.#predictions(trial.logits, cases).map(({ logits, target }) => {
          probabilities.set(logits[logits.length - 1]);
          softmax(probabilities, temperatures[question][logits.length - 1]);
          return scoreAnswer(probabilities, target, false);
        });
      });
    });
  }

  /** A question's held-out answers. */
  answers(trial: Trial, question: number): ScoredAnswer[] {
    return this.#scoredAnswers(trial)[question];
  }

  /** For each question, in the order of its answers. */
  heldOutLogits(trial: Trial): HeldOutLogits[][] {
    return this.#cases.map((cases) =>
      this.#predictions(trial.logits, cases).map(({ logits }, index) => ({
        ...cases[index],
        logits: logits[logits.length - 1],
      })),
    );
  }

  /** Makes this trial the only one, with the answers of a larger model that it is a part of. */
  replaceAnswers(trial: Trial, answers: ScoredAnswer[][]): void {
    this.#trials = [trial];
    this.#judged.set(trial, answers);
  }

  /** The row of each of a question's answers. */
  rowsOf(question: number): number[] {
    return this.#cases[question].map(({ row }) => row);
  }

  /** Every case, judged under a fit and thresholds that it had no say in. `finalThresholds` only rules out false hope. */
  crossValidate(goals: readonly Goal[], finalThresholds: readonly number[][]): ScoredAnswer[][] {
    const { rows, locationOf } = this.dataset;
    const chosen = range(PARTS).map((part) => this.best(part));
    return this.#cases.map((cases, question) => {
      const { options, out_of_scope } = this.dataset.questions[question];
      // Sorted once, so that no finder has more to do than to check the order.
      const orders = new Map<Trial, number[]>();
      const thresholds = chosen.map((trial, part) => {
        const all = this.answers(trial, question);
        const order = getOrCreate(orders, trial, () =>
          range(all.length).sort((first, second) => all[second].probability - all[first].probability),
        );
        const others = order.filter((index) => cases[index].part !== part).map((index) => all[index]);
        const goal = goals[question];
        return new ThresholdFinder(others, options.length, out_of_scope, goal.weight).find(goal).abstain_below;
      });
      return cases.map(({ row, part }, index) => {
        const scoredAnswer = this.#scoredAnswers(chosen[part])[question][index];
        const { answer, probability } = scoredAnswer;
        const abstain = probability < thresholds[part][answer] || finalThresholds[question][answer] > 1;
        return {
          ...scoredAnswer,
          abstain,
          origin: () => ({ location: locationOf(row), text: excerpt(rows[row].state) }),
        };
      });
    });
  }
}
