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
  labels: Label[];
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

export class ExampleStore {
  count = 0;
  /** For each question, the inputs that its examples have had. */
  readonly #inputsOf: Set<number>[] = [];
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

  add({ state, labels }: Example): void {
    const encoder = this.#encoder;
    encoder.encode(state);
    let end = this.#starts[this.count];
    const most = labels.reduce((words, { target }) => words + 3 + 2 * target.length, end + 1 + 2 * encoder.count);
    if (most > this.#words.length) {
      this.#words = this.#withRoom(this.#words, most);
      this.#floats = asFloats(this.#words);
    }
    const [words, floats] = [this.#words, this.#floats];
    words[end++] = encoder.count;
    for (let word = 0; word < 2 * encoder.count; word++) words[end++] = this.#features[word];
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
    const total = this.inputs.fields.length + this.inputs.texts.length;
    for (let input = 0; input < total; input++) if (this.#encoder.knows(input)) this.#inputsOf[question].add(input);
  }

  inputsOf(question: number): string[] {
    return inputNames(this.inputs).filter((_, input) => this.#inputsOf[question]?.has(input));
  }

  packed(): PackedExamples {
    return { starts: this.#starts, words: this.#words };
  }
}
