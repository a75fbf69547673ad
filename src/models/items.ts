// Answers questions that are each about one item of a request.
import { getOrCreate, groupBy } from "../base/collections.js";
import type { AbstainReason } from "../schema/answer.js";
import { type ItemPlace, itemStates } from "../schema/items.js";
import type { LearnedQuestion } from "./catalog.js";
import type { BoundQuestion } from "./scores.js";

/** The questions that share a state, with that state, or with the reason why their item gives none. */
type Share = { questions: BoundQuestion[] } & ({ state: unknown } | { fault: AbstainReason });

const NOT_FOUND: AbstainReason = { code: "missing_input", input: "item", detail: "no item has that name" };
const FOUND_TWICE: AbstainReason = { code: "unreadable_value", input: "item", detail: "several items have that name" };

export function shareOut(
  learned: readonly LearnedQuestion[],
  state: unknown,
  questions: readonly BoundQuestion[],
): Share[] {
  const finders = new Map<number, ReturnType<typeof itemStates>>();
  const groups = groupBy(questions, (bound) => (bound.match.item === undefined ? undefined : bound));
  return Array.from(groups.values(), (own): Share => {
    const { question, item } = own[0].match;
    if (item === undefined) return { questions: own, state };
    const found = getOrCreate(finders, question, () => itemStates(learned[question].item as ItemPlace, state))(item);
    return typeof found === "object"
      ? { questions: own, state: found }
      : { questions: own, fault: found === 0 ? NOT_FOUND : FOUND_TWICE };
  });
}
