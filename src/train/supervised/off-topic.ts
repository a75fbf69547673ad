// What a gate against other subjects does to a model's held-out answers.
import type { ScoredAnswer } from "../../eval/scored-answer.js";
import type { ModelDefinition } from "../../models/definition.js";
import type { Engine } from "../../models/engine.js";
import type { State } from "../../schema/state.js";
import { type Bag, fitTopicality } from "../calibrate/topicality.js";
import { type Splits, trainingRows } from "./splits.js";

/** By question: the held-out answers, and the row of each. */
export interface Judged {
  answers: ScoredAnswer[][];
  rows: number[][];
}

export const answeredRows = ({ answers, rows }: Judged): number[] => [
  ...new Set(answers.flatMap((own, question) => rows[question].filter((_, index) => !own[index].abstain))),
];

/** Gives the model its gate, if it has a subject to guard, and returns the `answered` rows that this stops. */
export function gateOffTopic(
  definition: ModelDefinition,
  engine: Engine,
  bagOf: (row: number) => Bag,
  splits: Splits,
  answered: readonly number[],
): Set<number> | undefined {
  const { inputs } = definition;
  const originals = (rows: Iterable<number>): number[] => [...new Set(Array.from(rows, (row) => splits.copyOf[row]))];
  // The background has no fields, and their absence is not what should stop it.
  const isAnswered = (state: State): boolean =>
    engine.runtime.answer(state).some(({ abstain }) => !abstain || abstain.code === "missing_input");
  const gate = fitTopicality(inputs, bagOf, originals(trainingRows(splits)), originals(answered), isAnswered);
  if (!gate) return undefined;
  const { lost, ...topicality } = gate;
  definition.inputs = { ...inputs, vocabulary: { ...inputs.vocabulary, topicality } };
  return new Set(answered.filter((row) => lost.has(splits.copyOf[row])));
}

/** The answers with those rows abstaining. The coverage of each target falls to match. */
export function withoutRows({ questions }: ModelDefinition, judged: Judged, lost: ReadonlySet<number>): Judged {
  const kept = 1 - lost.size / Math.max(1, answeredRows(judged).length);
  for (const point of questions.flatMap(({ target_curve = [] }) => target_curve))
    point.coverage = Number((point.coverage * kept).toFixed(4));
  const answers = judged.answers.map((own, question) =>
    own.map((answer, index) => (lost.has(judged.rows[question][index]) ? { ...answer, abstain: true } : answer)),
  );
  return { ...judged, answers };
}
