// The network's layers and calibrated exits. D = width, H = hidden units, Q = questions, K = the most options of one.
// Sums run in the order of src/kernels/assembly, as far as a graph can say: a sharp model magnifies any other rounding.
import { range } from "../../base/statistics.js";
import { type ExportedQuestion, NORM_EPSILON, type PortableModel, transposed } from "../portable.js";
import { type Graph, TYPE } from "./graph.js";

/** The logit of an option that only pads a question to K. */
const PADDING = -1e30;
/** The kernels keep this many partial sums. */
const LANES = 4;

export const padded = (values: ArrayLike<number>, size: number, padding: number): number[] =>
  range(size).map((index) => values[index] ?? padding);

type Head = ExportedQuestion["heads"][number];

/** A stream is (B, D) or (N, T, D), and `axis` is its last. */
export class Network {
  readonly options: number;
  readonly table: string; // (R, D)
  readonly #blocks: { gain: string; up: string[]; upBias: string; down: string; downBias: string }[];
  readonly #laneSums: string[];

  constructor(
    private readonly graph: Graph,
    private readonly model: PortableModel,
  ) {
    const { width, hidden, table, blocks, questions } = model;
    this.options = Math.max(...questions.map(({ options }) => options.length));
    this.table = graph.floats(table, [table.length / width, width]);
    this.#blocks = blocks.map(({ gain, up, down }) => ({
      gain: graph.floats(gain),
      up: this.#halves(up.weight).map((half) => graph.floats(half, [width / 2, hidden])),
      upBias: graph.floats(up.bias),
      down: graph.floats(transposed(down.weight, hidden), [hidden, width]),
      downBias: graph.floats(down.bias),
    }));
    const fold = (from: number, to: number): string =>
      graph.floats(
        range(from * to).map((index) => Number(Math.floor(index / to) % to === index % to)),
        [from, to],
      );
    this.#laneSums = blocks.length > 0 ? [fold(width, LANES), fold(LANES, 2), fold(2, 1)] : [];
  }

  /** (outputs, D) → the weights of the even channels and of the odd, each (D / 2, outputs). */
  #halves(weight: ArrayLike<number>): Float32Array[] {
    const all = Float32Array.from(weight);
    return [0, 1].map((parity) =>
      transposed(
        all.filter((_, index) => index % 2 === parity),
        this.model.width / 2,
      ),
    );
  }

  #linear(x: string, axis: number, halves: readonly string[], bias: string): string {
    const { graph } = this;
    const products = halves.map((half, parity) =>
      graph.op("MatMul", [graph.slice(x, axis, parity, this.model.width, 2), half]),
    );
    return graph.op("Add", [graph.op("Add", products), bias]);
  }

  /** The trials' roundings average out, so they take the short way. */
  #mean(x: string, axis: number, folds = this.#laneSums): string {
    const { op } = this.graph;
    if (axis > 1) return op("ReduceMean", [x], { axes: [axis] });
    return op("Div", [folds.reduce((sums, fold) => op("MatMul", [sums, fold]), x), this.model.width]);
  }

  /** A product of matrices rounds each square together with its sum, as the engine does. */
  #meanSquare(x: string, axis: number): string {
    const { graph } = this;
    const { op } = graph;
    if (axis > 1) return this.#mean(op("Mul", [x, x]), axis);
    const lanes = op("Reshape", [x, graph.integers([-1, this.model.width / LANES, LANES])]);
    const products = op("MatMul", [op("Transpose", [lanes], { perm: [0, 2, 1] }), lanes]);
    const diagonal = graph.slice(op("Flatten", [products]), 1, 0, LANES * LANES, LANES + 1);
    return this.#mean(diagonal, axis, this.#laneSums.slice(1));
  }

  /** down(relu(up(norm(x)))) */
  #residual(x: string, axis: number, block: number): string {
    const { op } = this.graph;
    const { gain, up, upBias, down, downBias } = this.#blocks[block];
    const centred = op("Sub", [x, this.#mean(x, axis)]);
    const scale = op("Reciprocal", [op("Sqrt", [op("Add", [this.#meanSquare(centred, axis), NORM_EPSILON])])]);
    const hidden = op("Relu", [this.#linear(op("Mul", [op("Mul", [centred, scale]), gain]), axis, up, upBias)]);
    return op("Add", [op("MatMul", [hidden, down]), downBias]);
  }

  /** Over the third axis. The greatest logit is taken off first, since dividing a large one would round it. */
  #softmax(logits: string, temperatures: string): string {
    const { op } = this.graph;
    const shifted = op("Sub", [logits, op("ReduceMax", [logits], { axes: [2] })]);
    return op("Softmax", [op("Div", [shifted, temperatures])], { axis: 2 });
  }

  #vectors({ weight }: Head): number[] {
    return padded(weight, this.options * this.model.width, 0);
  }

  #biases(heads: readonly Head[]): number[] {
    return heads.flatMap(({ bias }) => padded(bias, this.options, PADDING));
  }

  /** The stream (B, D) at each exit, from the rows' weights (B, R). */
  streams(weights: string): string[] {
    const { op } = this.graph;
    const streams = [op("MatMul", [weights, this.table])];
    for (const block of this.#blocks.keys())
      streams.push(op("Add", [this.#residual(streams[block], 1, block), streams[block]]));
    return streams;
  }

  /** Every question's probabilities (B, Q, K), from the stream at this exit. */
  probabilitiesAt(stream: string, exit: number): string {
    const { graph, options } = this;
    const heads = this.model.questions.map((question) => question.heads[exit]);
    const shape = [this.model.width / 2, heads.length * options];
    const halves = this.#halves(heads.flatMap((head) => this.#vectors(head))).map((half) => graph.floats(half, shape));
    const logits = this.#linear(stream, 1, halves, graph.floats(this.#biases(heads)));
    const temperatures = heads.map(({ temperature }) => temperature);
    const byQuestion = graph.op("Reshape", [logits, graph.integers([-1, heads.length, options])]);
    return this.#softmax(byQuestion, graph.floats(temperatures, [heads.length, 1]));
  }

  /** The probabilities (N, T, K) of streams (N, T, D), where each of N has its own question (N) and exit (N, 1, 1). */
  probabilitiesOf(streams: string, questions: string, exits: string): string {
    const { graph, options } = this;
    const { op } = graph;
    let stream = streams;
    for (const block of this.#blocks.keys()) {
      const isRun = graph.toFloat(op("Greater", [exits, block]));
      stream = op("Add", [op("Mul", [this.#residual(stream, 2, block), isRun]), stream]);
    }
    const heads = this.model.questions.flatMap((question) => question.heads);
    const firstHeads = op("Mul", [questions, graph.integers([this.#blocks.length + 1])]);
    const indices = op("Add", [firstHeads, op("Cast", [graph.squeeze(exits, 1, 2)], { to: TYPE.int64 })]);
    const own = (values: number[], ...shape: number[]): string =>
      op("Gather", [graph.floats(values, [heads.length, ...shape]), indices]);
    const split = heads.map((head) => this.#halves(this.#vectors(head)));
    const halves = [0, 1].map((parity) => split.flatMap((pair) => [...pair[parity]]));
    const weights = halves.map((half) => own(half, this.model.width / 2, options));
    const temperatures = heads.map(({ temperature }) => temperature);
    return this.#softmax(
      this.#linear(stream, 2, weights, own(this.#biases(heads), 1, options)),
      own(temperatures, 1, 1),
    );
  }
}
