import { locate } from "../base/errors.js";
import type { Runtime } from "../models/runtime.js";
import type { State } from "../schema/state.js";
import { type Evaluation, summarizeJudgements } from "./metrics.js";
import { excerpt, type Judgement, judge } from "./scored-answer.js";

/** Asks a finished model about labelled states, one at a time, and keeps only the verdicts. */
export class Examiner {
  /** By the model's question. */
  readonly judgements: Judgement[][];
  /** The row of each judgement, to pair it with another model's. */
  readonly rowNumbers: number[][];
  readonly warnings: string[] = [];
  #rows = 0;
  #offered = 0;

  constructor(readonly runtime: Runtime) {
    this.judgements = runtime.learned().map(() => []);
    this.rowNumbers = runtime.learned().map(() => []);
  }

  /** A target is probabilities in the model's option order, or the text of a label that the model lacks. */
  add(
    state: State,
    labels: readonly { question: number; target: ArrayLike<number> | string }[],
    place: () => string,
  ): void {
    this.#offered++;
    if (labels.length === 0) return;
    const { model } = this.runtime;
    try {
      model.read(state);
      for (const { question } of labels) model.answer(this.runtime.learned()[question].bound);
    } catch (error) {
      throw locate(place(), error);
    }
    this.#rows++;
    for (const { question, target } of labels) {
      const { bound } = this.runtime.learned()[question];
      const judgement = judge(bound.probabilities, target, bound.abstain);
      if (!judgement.correct) judgement.origin = () => ({ place: place(), text: excerpt(state) });
      this.judgements[question].push(judgement);
      this.rowNumbers[question].push(this.#offered);
    }
  }

  evaluation(): Evaluation {
    const evaluation = summarizeJudgements(this.runtime.model.definition.questions, this.judgements, this.#rows);
    const skipped = this.#offered - this.#rows;
    const notes = skipped > 0 ? [`${skipped} rows have no label, and were skipped.`] : [];
    return { ...evaluation, warnings: [...this.warnings, ...notes, ...evaluation.warnings] };
  }
}
