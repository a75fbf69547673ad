// An engine's veto, on the answers that `decide` has left in bound questions.
import { type Proposed, runVeto } from "../schema/veto.js";
import type { Runtime } from "./runtime.js";
import type { BoundQuestion } from "./scores.js";

/** Writes the veto's answers over the model's, and returns the mark of each that it changed. */
export function vetoInPlace(
  runtime: Runtime,
  state: unknown,
  all: readonly BoundQuestion[],
): Map<BoundQuestion, NonNullable<Proposed>["veto"]> | undefined {
  const { veto } = runtime.options;
  if (!veto) return undefined;
  // Two games may use one id. The question whose inputs are in the state gets it.
  const bound = all.filter(
    (own) => own.applies || !all.some((other) => other.applies && other.asked.id === own.asked.id),
  );
  const [questions, legal] = [bound.map(({ asked }) => asked), bound.map((own) => own.legal)];
  const marks = new Map<BoundQuestion, NonNullable<Proposed>["veto"]>();
  for (const [index, change] of runVeto(veto, state, questions, bound, runtime.hasId, legal).entries()) {
    if (!change) continue;
    const { abstain, probabilities } = change;
    bound[index].probabilities.set(probabilities);
    marks.set(Object.assign(bound[index], { abstain, certainty: 1, isStopped: abstain !== undefined }), change.veto);
  }
  return marks;
}
