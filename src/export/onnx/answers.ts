// Early exit and abstention with no branch, which Unity lacks: every state takes every exit. One state's time goes by
// the count of operators more than by their work, so all questions and exits share each one.
// B = states, Q = questions, E = exits, K = the most options of one question.
import { range, sum } from "../../base/statistics.js";
import { type ExportedQuestion, type Layer, type PortableModel, UNMET_LIMIT } from "../portable.js";
import { type Graph, padded, TYPE } from "./graph.js";
import { linear, logitsAt, streamsFrom } from "./network.js";
import { readStates } from "./reading.js";

/** A question's values that need no network. No risk is over 1, so a limit of 2 always holds and one of −1 never. */
const COLUMNS = ["evenLogit", "paddingLogit", "evenLimit", "earlyLimit", "lastLimit", "soundLimit"] as const;

/** From the flags of each field (known, gap, doubtful) to the question's `COLUMNS`. */
function rulesOf({ inputs, required, minInputs, exitRisk }: ExportedQuestion, fields: number): Layer {
  const weights = (known: number, doubt: number): number[] =>
    range(fields).flatMap((field) =>
      inputs.includes(field) ? [known, required.includes(field) ? doubt : 0, doubt] : [0, 0, 0],
    );
  const none = weights(0, 0);
  return {
    // One doubt outweighs every known field.
    weight: Float32Array.from([none, none, weights(-3, 0), none, none, weights(3, -3 * fields)].flat()),
    bias: Float32Array.of(0, -1e30, 2, exitRisk, 2, 2 - 3 * minInputs),
  };
}

/** The probabilities (B, Q, K), and whether each answer abstains (B, Q, 1). */
export function answerStates(graph: Graph, state: string, model: PortableModel, size: number): [string, string] {
  const { op } = graph;
  const { questions, fields } = model;
  const { stream, flags } = readStates(graph, state, model);
  const logits = streamsFrom(graph, stream, model).map((own, exit) => logitsAt(graph, own, exit, model));
  const rules = linear(graph, flags, ...questions.map((question) => rulesOf(question, fields.length)));
  const values = op("Concat", [...logits, rules], { axis: 1 });

  const counts = questions.map(({ options }) => options.length);
  const [exits, total] = [range(logits.length), sum(counts)];
  const column = (question: number, name: (typeof COLUMNS)[number]): number =>
    exits.length * total + question * COLUMNS.length + COLUMNS.indexOf(name);
  const take = (shape: number[], indices: (question: number) => number[]): string =>
    op("Gather", [values, graph.indices(range(counts.length).flatMap(indices), [counts.length, ...shape])], {
      axis: 1,
    });
  const others = graph.matrix(range(size).map((row) => range(size).map((option) => Number(row !== option))));
  const risksOf = (probabilities: string): string => op("MatMul", [probabilities, others]);

  // Before the exits comes one of even odds, where a question that knows none of its fields stops.
  const exitLogits = take([exits.length + 1, size], (question) => {
    const own = range(counts[question]).map((option) => sum(counts.slice(0, question)) + option);
    const rows = [
      own.map(() => column(question, "evenLogit")),
      ...exits.map((exit) => own.map((option) => exit * total + option)),
    ];
    return rows.flatMap((row) => padded(row, size, column(question, "paddingLogit")));
  });
  const exitLimits = take([exits.length + 1], (question) => [
    column(question, "evenLimit"),
    ...exits.map((exit) => column(question, exit + 1 < exits.length ? "earlyLimit" : "lastLimit")),
  ]);
  const atExits = op("Softmax", [exitLogits], { axis: 3 }); // (B, Q, 1 + E, K)
  const stops = op("LessOrEqual", [op("ReduceMin", [risksOf(atExits)], { axes: [3], keepdims: 0 }), exitLimits]);
  const firstStop = op("ArgMax", [op("Cast", [stops], { to: TYPE.float })], { axis: 2 });
  const probabilities = op("GatherND", [atExits, firstStop], { batch_dims: 2 });

  const maxRisks = graph.matrix(questions.map((question) => padded(question.maxRisks, size, UNMET_LIMIT)));
  const limits = op("Min", [take([1], (question) => [column(question, "soundLimit")]), maxRisks]);
  const top = op("ArgMax", [probabilities], { axis: 2 });
  // Put this way round, a NaN from weights that overflow is not sure.
  const isSure = op("GatherElements", [op("LessOrEqual", [risksOf(probabilities), limits]), top], { axis: 2 });
  return [probabilities, op("Not", [isSure])];
}
