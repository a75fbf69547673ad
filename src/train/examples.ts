import { ranked } from "../base/collections.js";
import { at, InputError, locate } from "../base/errors.js";
import { sum, tally } from "../base/statistics.js";
import { Encoder } from "../models/s2/encoder.js";
import { type Inputs, inputNames, mostFeatures } from "../models/s2/inputs.js";
import type { State } from "../schema/state.js";

export interface Label {
  /** The question's place in the model. */
  question: number;
  /** In the model's option order. */
  target: ArrayLike<number>;
  weight: number;
}

/** A state with its answers: what the trainer fits, whatever the source. */
export interface Example {
  state: State;
  labels: readonly Label[];
}

/**
 * Examples as flat arrays that any thread can read. Example i owns the words from `starts[i]` up to `starts[i + 1]`:
 * its feature count, its features as (row, weight), and then for each label
 * (question, weight, count) and `count` pairs of (option, probability). Weights and probabilities are f32.
 */
export interface PackedExamples {
  starts: Int32Array;
  words: Int32Array;
}

export const asFloats = (words: Int32Array): Float32Array =>
  new Float32Array(words.buffer, words.byteOffset, words.length);

const SIZE_SAMPLE = 500;
/** With room to grow, an index into the words still has to fit 32 bits. */
const MOST_WORDS = 1.25e9;

export class ExampleStore {
  count = 0;
  /** For each question, the inputs that its examples have had. */
  readonly #inputsOf: Set<number>[] = [];
  /** For each question, how many of its examples have had each number of inputs. */
  readonly #knownCounts: Map<number, number>[] = [];
  readonly #encoder: Encoder;
  readonly #features: Int32Array;
  #starts: Int32Array;
  #words: Int32Array;
  #floats: Float32Array;

  constructor(
    private readonly inputs: Inputs,
    private readonly shared: boolean,
  ) {
    this.#features = new Int32Array(2 * mostFeatures(inputs));
    this.#encoder = new Encoder(inputs, this.#features);
    this.#starts = this.#withRoom(new Int32Array(0), 1024);
    this.#words = this.#withRoom(new Int32Array(0), 1024);
    this.#floats = asFloats(this.#words);
  }

  #withRoom(array: Int32Array, length: number): Int32Array {
    if (length <= array.length) return array;
    const bytes = 4 * Math.ceil(1.5 * length);
    const grown = new Int32Array(this.shared ? new SharedArrayBuffer(bytes) : new ArrayBuffer(bytes));
    grown.set(array);
    return grown;
  }

  /** Makes room for many examples at once, judging by a sample of them, so that the arrays are not copied as they grow. */
  expect(examples: readonly Example[], placeOf: (index: number) => string): void {
    const stride = Math.ceil(examples.length / SIZE_SAMPLE);
    let words = 0;
    for (let index = 0; index < examples.length; index += stride) {
      at(placeOf(index), () => this.#encoder.encode(examples[index].state));
      words += stride * (1 + 2 * this.#encoder.count + 5 * examples[index].labels.length);
    }
    this.#growWords(this.#starts[this.count] + words);
  }

  #growWords(length: number): void {
    if (length <= this.#words.length) return;
    if (length > MOST_WORDS)
      throw new InputError(
        `the examples need over ${(4 * MOST_WORDS) / 1e9} GB. Train on a sample of them, or on shorter texts.`,
      );
    this.#words = this.#withRoom(this.#words, length);
    this.#floats = asFloats(this.#words);
  }

  /** `place` names the example if its state cannot be read. */
  add({ state, labels }: Example, place?: () => string): void {
    const encoder = this.#encoder;
    try {
      encoder.encode(state);
    } catch (error) {
      throw place ? locate(place(), error) : error;
    }
    let end = this.#starts[this.count];
    const most = labels.reduce((words, { target }) => words + 3 + 2 * target.length, end + 1 + 2 * encoder.count);
    this.#growWords(most);
    const [words, floats] = [this.#words, this.#floats];
    words[end++] = encoder.count;
    words.set(this.#features.subarray(0, 2 * encoder.count), end);
    end += 2 * encoder.count;
    for (const { question, target, weight } of labels) {
      const head = end;
      end += 3;
      for (let option = 0; option < target.length; option++) {
        if (target[option] === 0) continue;
        words[end++] = option;
        floats[end++] = target[option];
      }
      words[head] = question;
      floats[head + 1] = weight;
      words[head + 2] = (end - head - 3) / 2;
      this.#noteInputs(question);
    }
    this.#starts = this.#withRoom(this.#starts, this.count + 2);
    this.#starts[++this.count] = end;
  }

  #noteInputs(question: number): void {
    this.#inputsOf[question] ??= new Set();
    this.#knownCounts[question] ??= new Map();
    const total = this.inputs.fields.length + this.inputs.texts.length;
    let known = 0;
    for (let input = 0; input < total; input++) {
      if (!this.#encoder.knows(input)) continue;
      this.#inputsOf[question].add(input);
      known++;
    }
    tally(this.#knownCounts[question], known);
  }

  /** Half the inputs that a question's examples most often have, or fewer if that would leave out 2% of them. */
  leastInputsOf(question: number): number {
    const counts = this.#knownCounts[question] ?? new Map([[0, 1]]);
    const under = (least: number): number =>
      sum([...counts].map(([known, examples]) => (known < least ? examples : 0)));
    let least = Math.ceil(ranked(counts)[0] / 2);
    while (under(least) > 0.02 * under(Number.POSITIVE_INFINITY)) least--;
    return least;
  }

  inputsOf(question: number): string[] {
    return inputNames(this.inputs).filter((_, input) => this.#inputsOf[question]?.has(input));
  }

  packed(): PackedExamples {
    return { starts: this.#starts, words: this.#words };
  }
}
