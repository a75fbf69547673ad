// Early exit and abstention with no branch or loop, which Unity lacks. Every state takes every exit, and the trials run
// on a second batch, which is empty where nothing is in doubt.
// B = states, F = fields, Q = questions, K = the most options of one, N = pairs of a state and a question, T = trials.
import { range } from "../../base/statistics.js";
import { type ExportedQuestion, NEVER, type PortableModel } from "../portable.js";
import type { Graph } from "./graph.js";
import { Network, padded } from "./network.js";
import type { Reading } from "./reading.js";
import { trialStreams } from "./trials.js";

interface Classified {
  probabilities: string; // (B, Q, K)
  exits: string; // (B, Q, 1)
}

/** Each (B, Q, F): the fields that each question doubts. */
type Doubts = Record<"given" | "novel" | "missing", string>;

export class Answerer {
  readonly #network: Network;
  readonly #maxRisks: string; // (Q, K)

  constructor(
    private readonly graph: Graph,
    private readonly model: PortableModel,
  ) {
    this.#network = new Network(graph, model);
    this.#maxRisks = this.#perQuestion(({ maxRisks }) => padded(maxRisks, this.#network.options, NEVER));
  }

  /** A row for each question. */
  #perQuestion(row: (question: ExportedQuestion) => number[]): string {
    const rows = this.model.questions.map(row);
    return this.graph.floats(rows.flat(), [rows.length, rows[0].length]);
  }

  /** 1 for each option but the likeliest, along the third axis. */
  #others(probabilities: string): string {
    const { graph } = this;
    const top = graph.op("ArgMax", [probabilities], { axis: 2 });
    return graph.toFloat(graph.op("Not", [graph.op("Equal", [top, graph.integers(range(this.#network.options))])]));
  }

  #risk(probabilities: string, others: string): string {
    return this.graph.total(this.graph.op("Mul", [probabilities, others]), 2);
  }

  /** Whether the risk of the option that `others` leaves out is within its limit. A NaN is not. */
  #isSure(probabilities: string, others: string, maxRisks: string): string {
    const { op } = this.graph;
    const limit = this.graph.total(op("Mul", [maxRisks, op("Sub", [1, others])]), 2);
    return op("LessOrEqual", [this.#risk(probabilities, others), limit]);
  }

  /** Each answer at the first exit that is sure enough. */
  #classify(weights: string): Classified {
    const { op } = this.graph;
    const { questions, blocks } = this.model;
    const streams = this.#network.streams(weights);
    let probabilities = this.#network.probabilitiesAt(streams[blocks.length], blocks.length);
    let exits = op("Add", [op("Mul", [this.graph.total(probabilities, 2), 0]), blocks.length]);
    for (const exit of questions.some(({ exitRisk }) => exitRisk !== NEVER) ? range(blocks.length).reverse() : []) {
      const early = this.#network.probabilitiesAt(streams[exit], exit);
      const limit = this.#perQuestion(({ exitRisk }) => [exitRisk]);
      const stops = op("LessOrEqual", [this.#risk(early, this.#others(early)), limit]);
      probabilities = op("Where", [stops, early, probabilities]);
      exits = op("Where", [stops, exit, exits]);
    }
    return { probabilities, exits };
  }

  /** For the pairs (N, 2): their probabilities (N, 1, K), and whether they hold with any known values (N, 1, 1). */
  #retry(pairs: string, weights: string, first: Classified, doubts: Doubts): { settled: string; holds: string } {
    const { graph, model } = this;
    const { op } = graph;
    const [states, questions] = [0, 1].map((column) => graph.column(pairs, column));
    const positions = op("Add", [op("Mul", [states, graph.integers([model.questions.length])]), questions]);
    const rowsOf = (matrix: string, indices: string): string => graph.unsqueeze(op("Gather", [matrix, indices]), 1);
    const ofPairs = (values: string): string => rowsOf(op("Flatten", [values], { axis: 2 }), positions);

    const [given, missing] = [ofPairs(doubts.given), ofPairs(doubts.missing)];
    const { streams, shares } = trialStreams(graph, model, this.#network.table, rowsOf(weights, states), {
      given,
      missing,
    });
    const tried = this.#network.probabilitiesOf(streams, questions, ofPairs(first.exits));
    const mean = graph.total(op("Mul", [tried, shares]), 1);

    const lacking = graph.total(op("Add", [ofPairs(doubts.novel), missing]), 2);
    const takesMean = this.#perQuestion(({ answersWithMean }) => [Number(answersWithMean)]);
    const isReplaced = op("Greater", [op("Mul", [lacking, rowsOf(takesMean, questions)]), 0]);
    const settled = op("Where", [isReplaced, mean, ofPairs(first.probabilities)]);
    const others = this.#others(settled);
    const changes = op("Mul", [op("Mul", [this.#others(tried), op("Sub", [1, others])]), shares]);
    const isSteady = op("LessOrEqual", [graph.total(changes, 1, 2), 0]);
    return { settled, holds: op("And", [isSteady, this.#isSure(mean, others, rowsOf(this.#maxRisks, questions))]) };
  }

  /** The probabilities (B, Q, K), and whether each answer abstains (B, Q). */
  answer(reading: Reading): { probabilities: string; abstains: string } {
    const { graph } = this;
    const { op } = graph;
    const [inputs, required] = (["inputs", "required"] as const).map((kind) =>
      this.#perQuestion((question) => this.model.fields.map((_, field) => Number(question[kind].includes(field)))),
    );
    const among = (flags: string, mask: string): string => op("Mul", [graph.unsqueeze(flags, 1), mask]);
    const known = graph.total(among(reading.known, inputs), 2);
    const applies = op("Greater", [known, 0]);
    const isReadable = op("And", [applies, op("LessOrEqual", [graph.total(among(reading.unreadable, inputs), 2), 0])]);
    const [novel, missing] = [among(reading.novel, inputs), among(reading.gap, required)];
    const given = op("Add", [among(reading.far, inputs), novel]);
    const isDoubted = op("And", [isReadable, op("Greater", [graph.total(op("Add", [given, missing]), 2), 0])]);

    const first = this.#classify(reading.weights);
    const pairs = op("Transpose", [op("NonZero", [graph.squeeze(isDoubted, 2)])], { perm: [1, 0] });
    const { settled, holds } = this.#retry(pairs, reading.weights, first, { given, novel, missing });
    const putBack = (all: string, some: string): string => op("ScatterND", [all, pairs, graph.squeeze(some, 1)]);

    const even = this.#perQuestion(({ options: { length } }) =>
      padded(Array(length).fill(1 / length), this.#network.options, 0),
    );
    const probabilities = op("Where", [applies, putBack(first.probabilities, settled), even]);
    const isSound = op("Greater", [putBack(graph.toFloat(isReadable), graph.toFloat(holds)), 0]);
    const isFull = op("GreaterOrEqual", [known, this.#perQuestion(({ leastInputs }) => [leastInputs])]);
    const isSure = this.#isSure(probabilities, this.#others(probabilities), this.#maxRisks);
    return {
      probabilities,
      abstains: graph.squeeze(op("Not", [op("And", [op("And", [isSound, isFull]), isSure])]), 2),
    };
  }
}
