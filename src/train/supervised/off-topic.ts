import type { ScoredAnswer } from "../../eval/scored-answer.js";
import type { Engine } from "../../models/engine.js";
import type { ModelDefinition } from "../../models/model.js";
import type { State } from "../../schema/state.js";
import { fitTopicality } from "../calibrate/topicality.js";
import type { HeldOutPlan } from "./held-out.js";
import { trainingRows } from "./splits.js";

/** Gives the model its gate against other subjects. Returns the held-out answers, abstaining where the gate would. */
export function gateOffTopic(
  definition: ModelDefinition,
  engine: Engine,
  { dataset, splits }: HeldOutPlan,
  answers: ScoredAnswer[][],
  rowsOf: (question: number) => number[],
): ScoredAnswer[][] {
  const { inputs, questions } = definition;
  const rows = answers.map((_, question) => rowsOf(question));
  const answered = new Set(
    answers.flatMap((own, question) => rows[question].filter((_, index) => !own[index].abstain)),
  );
  const fitted = [...new Set(trainingRows(splits).map((row) => splits.copyOf[row]))];
  const originals = [...new Set([...answered].map((row) => splits.copyOf[row]))];
  // The background has no fields, and their absence is not what should stop it.
  const isAnswered = (state: State): boolean =>
    engine.runtime.answer(state).some(({ abstain }) => !abstain || abstain.code === "missing_input");
  const gate = fitTopicality(inputs, (row) => dataset.rows[row].state, fitted, originals, isAnswered);
  if (!gate) return answers;
  const { lost, ...topicality } = gate;
  definition.inputs = { ...inputs, vocabulary: { ...inputs.vocabulary, topicality } };
  for (const point of questions.flatMap(({ target_curve = [] }) => target_curve))
    point.coverage = Number((point.coverage * (1 - lost.size / originals.length)).toFixed(4));
  return answers.map((own, question) =>
    own.map((answer, index) =>
      lost.has(splits.copyOf[rows[question][index]]) ? { ...answer, abstain: true } : answer,
    ),
  );
}
