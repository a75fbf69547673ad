// Where a request came from, as the veto and the reports see it.
import { type AbstainReason, pairAsObject } from "../schema/answer.js";
import { certainOf } from "../schema/plain-answer.js";
import type { VetoContext } from "../schema/veto.js";
import type { TracedDecision } from "./fault.js";
import type { Answers } from "./game.js";
import type { Rules } from "./rules.js";

/** What a model made of one state. */
export interface Proposal {
  /** Its own, or the game's fallback. */
  answers: Answers;
  /** By the question's index in the game. The model writes its next answer over them. */
  probabilities: readonly (ArrayLike<number> | undefined)[];
  abstain: AbstainReason | undefined;
  isFallback: boolean;
}

/** For each acting question, by option key. A request of anyone but a model is certain. */
export function probabilitiesByKey(
  { questions, acts }: Rules,
  answers: Answers,
  probabilities: Proposal["probabilities"] = [],
): Record<string, Record<string, number>> {
  const byKey = acts.map((index) => {
    const question = questions[index];
    return pairAsObject(question.keys, probabilities[index] ?? certainOf(question, answers[question.id]));
  });
  return pairAsObject(
    acts.map((index) => questions[index].id),
    byKey,
  );
}

export function tracedProposal(
  { questions, acts, vetoSeesProbabilities }: Rules,
  { probabilities, abstain }: Proposal,
): Pick<TracedDecision, "probabilities" | "abstain_reason"> {
  const written = (p: number): number => (vetoSeesProbabilities ? p : Math.round(1e4 * p) / 1e4);
  const ids = acts.map((index) => questions[index].id);
  const lists = acts.map((index) => Array.from(probabilities[index] ?? [], written));
  return { probabilities: pairAsObject(ids, lists), abstain_reason: abstain };
}

/** The reverse of `tracedProposal`. */
export const proposalIn = (
  { questions }: Rules,
  { answers, probabilities, abstain_reason }: TracedDecision,
): Proposal => ({
  answers,
  probabilities: questions.map(({ id }) => probabilities?.[id]),
  abstain: abstain_reason,
  isFallback: false,
});

/** Most vetoes never look at the probabilities, so they are only made on demand. */
export class RequestContext implements VetoContext {
  readonly abstain: boolean;

  constructor(
    private readonly rules: Rules,
    private readonly answers: Answers,
    private readonly proposal: Proposal | undefined,
  ) {
    this.abstain = proposal?.abstain !== undefined;
  }

  get probabilities(): VetoContext["probabilities"] {
    return probabilitiesByKey(this.rules, this.answers, this.proposal?.probabilities);
  }
}
