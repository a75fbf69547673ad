import { tally } from "../base/statistics.js";
import { uniqueIds } from "../models/catalog.js";
import type { Runtime } from "../models/runtime.js";
import { vetoInPlace } from "../models/vetoed.js";
import type { RenderedQuestion } from "../schema/question.js";
import type { State } from "../schema/state.js";
import { type Asking, decideOne } from "./decide-task.js";
import { type Evaluation, summarizeScored } from "./metrics.js";
import { excerpt, type ScoredAnswer, scoreAnswer } from "./scored-answer.js";

/** A target is probabilities in the order of the options, learned or `asked`, or the text of a label that the model lacks. */
type Labels = readonly { question: number; target: ArrayLike<number> | string; asked?: RenderedQuestion }[];

/** The questions of its labels come first. */
interface Labelled extends Asking {
  state: State;
  labels: Labels;
}

/** Asks a finished model about labelled states, one at a time, and keeps only the verdicts. */
export class Evaluator {
  /** By the model's question. */
  readonly scoredAnswers: ScoredAnswer[][];
  /** The row of each scored answer, to pair it with another model's. */
  readonly rowNumbers: number[][];
  readonly warnings: string[] = [];
  readonly #vetoes = new Map<number, number>();
  #rows = 0;
  #offered = 0;

  constructor(readonly runtime: Runtime) {
    this.scoredAnswers = runtime.learned().map(() => []);
    this.rowNumbers = runtime.learned().map(() => []);
  }

  /** Nothing is asked about a state with no label. */
  asking(state: State, labels: Labels): Labelled | undefined {
    if (labels.length === 0) return undefined;
    const bound = labels.map(({ question, asked }) =>
      asked ? this.runtime.bind(asked) : this.runtime.learned()[question].bound,
    );
    // A veto sees every answer, labelled or not, as it does in use.
    const others = this.runtime.options.veto
      ? this.runtime.learned().filter(({ question }) => !bound.some(({ asked }) => asked.id === question.id))
      : [];
    return { state, labels, questions: bound.concat(others.map((other) => other.bound)) };
  }

  add(state: State, labels: Labels, location: () => string): void {
    const asking = this.asking(state, labels);
    if (asking) decideOne(this.runtime, asking);
    this.score(() => asking, location);
  }

  /** A state that `answer` fails on counts too, which keeps the rows of two models in step. A veto sees `whole`. */
  score(answer: () => Labelled | undefined, location: () => string, whole?: unknown): void {
    this.#offered++;
    const answered = answer();
    if (!answered) return;
    const { state, labels, questions: bound } = answered;
    const marks = vetoInPlace(this.runtime, whole ?? state, bound);
    this.#rows++;
    for (const [index, { question, target }] of labels.entries()) {
      const scoredAnswer = scoreAnswer(bound[index], target);
      if (!scoredAnswer.correct || this.runtime.catalog.questions[question].item)
        scoredAnswer.origin = () => ({ location: location(), text: excerpt(state) });
      if (marks?.has(bound[index])) tally(this.#vetoes, question);
      this.scoredAnswers[question].push(scoredAnswer);
      this.rowNumbers[question].push(this.#offered);
    }
  }

  evaluation(): Evaluation {
    const evaluation = summarizeScored(this.runtime.model.definition.questions, this.scoredAnswers, this.#rows);
    for (const [question, id] of uniqueIds(this.runtime.model.definition.questions).entries())
      if (this.runtime.options.veto && this.scoredAnswers[question].length > 0)
        evaluation.questions[id].vetoes = this.#vetoes.get(question) ?? 0;
    const skipped = this.#offered - this.#rows;
    const notes = skipped > 0 ? [`${skipped} rows have no label, and were skipped.`] : [];
    return { ...evaluation, warnings: [...this.warnings, ...notes, ...evaluation.warnings] };
  }
}
