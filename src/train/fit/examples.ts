import { at, InputError, locate } from "../../base/errors.js";
import type { Example } from "../../datasets/dataset.js";
import type { Machine } from "../../kernels/machine.js";
import type { TrainedQuestion } from "../../models/definition.js";
import type { Featurizer } from "../../models/featurizer.js";
import type { State } from "../../schema/state.js";
import { InputSurvey } from "./input-survey.js";

/**
 * Examples as flat arrays that any thread can read. Example i owns the words from `starts[i]` up to `starts[i + 1]`:
 * a count, its state as that many items of its family's kind, and then for each label
 * (question, weight, count) and `count` pairs of (option, probability). Weights and probabilities are f32. An option
 * that was not legal has `ILLEGAL` as its probability.
 */
export interface PackedExamples {
  starts: Int32Array;
  words: Int32Array;
}

/** Two views of the same bytes. */
export type Words = Pick<Machine, "i32" | "f32">;

export const viewsOf = (i32: Int32Array): Words => ({
  i32,
  f32: new Float32Array(i32.buffer, i32.byteOffset, i32.length),
});

export const ILLEGAL = -1;

const SIZE_SAMPLE = 500;
/** With room to grow, an index into the words still has to fit 32 bits. */
const MAX_WORDS = 1.25e9;

export abstract class ExampleStore {
  count = 0;
  protected abstract readonly wordsPerItem: number;
  readonly #survey: InputSurvey;
  readonly #withLegal = new Set<number>();
  #starts: Int32Array;
  #words: Int32Array;
  #floats: Float32Array;

  /** `encode` has the `featurizer` read each state. */
  constructor(
    protected readonly featurizer: Featurizer,
    private readonly shared: boolean,
  ) {
    this.#survey = new InputSurvey(featurizer);
    this.#starts = this.#withRoom(new Int32Array(0), 1024);
    this.#words = this.#withRoom(new Int32Array(0), 1024);
    this.#floats = viewsOf(this.#words).f32;
  }

  /** A state's words. They may be overwritten by the next call. */
  protected abstract encode(state: State): ArrayLike<number>;

  /** The state that was last encoded has a label for this question. */
  protected note(question: number, _isFirst: boolean): void {
    this.#survey.note(question);
  }

  /** Tells each question what its examples were like. `areTypical` says that states with far fewer inputs are strange. */
  describe(questions: readonly TrainedQuestion[], areTypical: boolean): void {
    for (const [index, question] of questions.entries()) {
      this.#survey.describe(question, index, areTypical);
      if (this.#withLegal.has(index)) question.legal_only = true;
    }
  }

  warnings(): string[] {
    return [];
  }

  #withRoom(array: Int32Array, length: number): Int32Array {
    if (length <= array.length) return array;
    const bytes = 4 * Math.ceil(1.5 * length);
    const grown = new Int32Array(this.shared ? new SharedArrayBuffer(bytes) : new ArrayBuffer(bytes));
    grown.set(array);
    return grown;
  }

  /** Makes room for many examples at once, judging by a sample of them, so that the arrays are not copied as they grow. */
  expect(examples: readonly Example[], locationOf: (index: number) => string): void {
    const stride = Math.ceil(examples.length / SIZE_SAMPLE);
    let words = 0;
    for (let index = 0; index < examples.length; index += stride) {
      const { length } = at(locationOf(index), () => this.encode(examples[index].state));
      words += stride * (1 + length + 5 * examples[index].labels.length);
    }
    this.#growWords(this.#starts[this.count] + words);
  }

  #growWords(length: number): void {
    if (length <= this.#words.length) return;
    if (length > MAX_WORDS)
      throw new InputError(
        `the examples need over ${(4 * MAX_WORDS) / 1e9} GB. Train on a sample of them, or on shorter texts.`,
      );
    this.#words = this.#withRoom(this.#words, length);
    this.#floats = viewsOf(this.#words).f32;
  }

  /** `location` names the example if its state cannot be read. One that is never fitted shows nothing of what is usual. */
  add({ state, labels }: Example, location?: () => string, isFitted = true): void {
    let own: ArrayLike<number>;
    try {
      own = this.encode(state);
    } catch (error) {
      throw location ? locate(location(), error) : error;
    }
    let end = this.#starts[this.count];
    const max = labels.reduce((words, { target }) => words + 3 + 2 * target.length, end + 1 + own.length);
    this.#growWords(max);
    const [words, floats] = [this.#words, this.#floats];
    words[end++] = own.length / this.wordsPerItem;
    words.set(own, end);
    end += own.length;
    for (const { question, target, weight, legal } of labels) {
      if (legal) this.#withLegal.add(question);
      const head = end;
      end += 3;
      for (let option = 0; option < target.length; option++) {
        const share = legal?.[option] === 0 ? ILLEGAL : target[option];
        if (share === 0) continue;
        words[end++] = option;
        floats[end++] = share;
      }
      words[head] = question;
      floats[head + 1] = weight;
      words[head + 2] = (end - head - 3) / 2;
      if (isFitted) this.note(question, question === labels[0].question);
    }
    this.#starts = this.#withRoom(this.#starts, this.count + 2);
    this.#starts[++this.count] = end;
  }

  /** The words in use, for telling one run's examples from another's. */
  contents(): Int32Array {
    return this.#words.subarray(0, this.#starts[this.count]);
  }

  packed(): PackedExamples {
    return { starts: this.#starts, words: this.#words };
  }
}
