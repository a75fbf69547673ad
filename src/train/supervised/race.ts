// The held-out loss of each way to fit, as it goes along.
import { argmax, range, sum } from "../../base/statistics.js";
import type { Dataset, Label } from "../../datasets/dataset.js";
import { optionStarts } from "../../models/catalog.js";
import { wholePanels } from "../../nn/linear.js";
import { fitTemperature } from "../calibrate/exits.js";
import { predictCase } from "../calibrate/log-linear.js";
import { type Candidate, VALIDATION_POINTS } from "../fit/recipes.js";
import type { FoldLogits } from "./fold.js";
import { distinctHeldOut, type Splits } from "./splits.js";

/** One label of a held-out row, with the index of its logits among its fold's. */
interface HeldOutLabel extends Label {
  fold: number;
  slot: number;
  part: number;
}

export interface RaceResult {
  candidate: Candidate;
  /** Where along the fit the held-out loss was least, from 1. */
  point: number;
  loss: number;
  /** That loss, by part. */
  losses: Float64Array;
  /** The loss at the fit's end. */
  lastLoss: number;
}

/** The labels are dealt into parts, whose spread says how much of a lead is luck. */
const PARTS = 20;
/** A temperature that only ranks fits needs no more logits than this. */
const MAX_LOGITS = 30_000;

export class Race {
  /** By question. */
  readonly #labels: HeldOutLabel[][];
  readonly #starts: number[];

  /** The fits predict one in `pointStride` of their held-out rows. */
  constructor(dataset: Dataset, splits: Splits, seed: number, pointStride = 1) {
    this.#starts = optionStarts(dataset.questions);
    this.#labels = dataset.questions.map(() => []);
    for (const { row, fold, slot, labels } of distinctHeldOut(dataset, splits, seed)) {
      for (const label of slot % pointStride === 0 ? labels : []) {
        const own = this.#labels[label.question];
        // The rows of one query share their luck.
        const unit = (dataset.sharedSides && (dataset.rows[row].group as number | undefined)) ?? own.length;
        own.push({ ...label, fold, slot: slot / pointStride, part: unit % PARTS });
      }
    }
  }

  /** Each part's loss, once calibrated. `logits` are by fold. */
  #losses(logits: readonly Float32Array[]): Float64Array {
    const columns = wholePanels(this.#starts[this.#labels.length]);
    const losses = new Float64Array(PARTS);
    for (const [question, labels] of this.#labels.entries()) {
      const [first, end] = this.#starts.slice(question, question + 2);
      const cases = labels.map(({ fold, slot, target, weight }) => {
        const features = [logits[fold].subarray(slot * columns + first, slot * columns + end)];
        return { features, target, weight };
      });
      const sharpness = Float64Array.of(1 / fitTemperature(cases.slice(0, Math.ceil(MAX_LOGITS / (end - first)))));
      const scratch = new Float64Array(end - first);
      for (const [index, { part }] of labels.entries()) losses[part] += predictCase(cases[index], sharpness, scratch);
    }
    return losses;
  }

  score(candidate: Candidate, folds: readonly FoldLogits[]): RaceResult {
    const losses = range(VALIDATION_POINTS).map((point) => this.#losses(folds.map((fold) => fold[point])));
    const totals = losses.map(sum);
    const point = VALIDATION_POINTS - argmax(totals.map((loss) => -loss).reverse());
    return {
      candidate,
      point,
      loss: totals[point - 1],
      losses: losses[point - 1],
      lastLoss: totals[VALIDATION_POINTS - 1],
    };
  }
}
