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
  /** The summed loss of each part's cases. */
  losses: Float64Array;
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
  readonly #judged = new Map<Trial, ScoredAnswer[][]>();

  constructor(
    private readonly dataset: Dataset,
    { folds, copyOf }: Splits,
    seed: number,
    private readonly temperatureGroups: readonly string[],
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

  #predictions(logits: Trial["logits"], question: number, most = Number.POSITIVE_INFINITY): Prediction[] {
    const columns = wholePanels(this.#starts[this.#cases.length]);
    const [first, end] = this.#starts.slice(question, question + 2);
    return this.#cases[question].slice(0, Math.ceil(most / (end - first))).map(({ fold, slot, target, weight }) => ({
      logits: logits[fold].map((exit) => exit.subarray(slot * columns + first, slot * columns + end)),
      target,
      weight,
    }));
  }

  /** Each part's loss at the last exit, once calibrated. */
  #losses(logits: Trial["logits"]): Float64Array {
    const last = logits[0].length - 1;
    const losses = new Float64Array(PARTS);
    this.#cases.forEach((cases, question) => {
      const predictions = this.#predictions(logits, question);
      const temperature = fitTemperature(this.#predictions(logits, question, MAX_LOGITS_PER_TEMPERATURE / 4), last);
      for (const [index, { part }] of cases.entries()) losses[part] += lossAt(predictions[index], last, temperature);
    });
    return losses;
  }

  add(candidate: Candidate, folds: readonly FoldLogits[]): BestPoint {
    const logits = range(VALIDATION_POINTS).map((point) => folds.map((fold) => fold[point]));
    const losses = logits.map((atPoint) => this.#losses(atPoint));
    const best = VALIDATION_POINTS - argmax(losses.map((parts) => -sum(parts)).reverse());
    this.#trials.push({ candidate, logits: logits[VALIDATION_POINTS - 1], losses: losses[VALIDATION_POINTS - 1] });
    return { candidate, point: best, loss: sum(losses[best - 1]), losses: losses[best - 1] };
  }

  keepOnly(candidates: readonly Candidate[]): void {
    this.#trials = this.#trials.filter(({ candidate }) => candidates.includes(candidate));
  }

  /** The trial with the least loss, on all parts or on all but one. */
  best(withoutPart?: number): Trial {
    const trials = this.#trials;
    return trials[argmax(trials.map(({ losses }) => (losses[withoutPart ?? -1] ?? 0) - sum(losses)))];
  }

  /** For each question, a temperature for each exit. */
  temperatures({ logits }: Trial): number[][] {
    const predictions = this.#cases.map((_, question) =>
      this.#predictions(logits, question, MAX_LOGITS_PER_TEMPERATURE),
    );
    return fitTemperatures(predictions, this.temperatureGroups, logits[0].length);
  }

  /** For each question, in the order of its cases. */
  #scoredAnswers(trial: Trial): ScoredAnswer[][] {
    return getOrCreate(this.#judged, trial, () => {
      const temperatures = this.temperatures(trial);
      return this.#cases.map((_, question) =>
        this.#predictions(trial.logits, question).map(({ logits, target }) => {
          const probabilities = Float64Array.from(logits[logits.length - 1]);
          softmax(probabilities, temperatures[question][logits.length - 1]);
          return scoreAnswer(probabilities, target, false);
        }),
      );
    });
  }

  /** A question's held-out answers, of all parts or of all but one. */
  answers(trial: Trial, question: number, withoutPart?: number): ScoredAnswer[] {
    return this.#scoredAnswers(trial)[question].filter((_, index) => this.#cases[question][index].part !== withoutPart);
  }

  /** For each question, in the order of its answers. */
  heldOutLogits(trial: Trial): HeldOutLogits[][] {
    return this.#cases.map((cases, question) =>
      this.#predictions(trial.logits, question).map(({ logits }, index) => ({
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
      const thresholds = chosen.map(
        (trial, part) =>
          new ThresholdFinder(
            this.answers(trial, question, part),
            options.length,
            out_of_scope,
            goals[question].weight,
          ).find(goals[question]).abstain_below,
      );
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
