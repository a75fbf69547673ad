// The part of `decide` for a text of several parts. They must not disagree, and those that say nothing, such as a
// signature, must not drown the rest.
import { argmax } from "../base/statistics.js";
import { type BoundQuestion, copyOf, isDefault, type Parts } from "./scores.js";

/** Answers the questions about a state as one whole. */
type Answer = (state: unknown, questions: readonly BoundQuestion[]) => void;

/** What a part says by itself. */
interface Vote {
  line: number;
  isQuoted: boolean;
  option: number;
  certainty: number;
  isNegated: boolean;
}

/** The reasons to abstain that padding can cause. */
const IN_DOUBT = new Set(["low_confidence", "unfamiliar_text", "negated", "out_of_scope", "not_offered"]);
/** A part says nothing if its certainty is this far under the level at which it would count against an answer. */
const SILENT_BY = 0.2;
/** Past this, a text is not looked through, and counts as mixed. */
const MAX_PARTS = 256;
/** Past this, parts are not worth an encoder's time. */
const MAX_ENCODED_PARTS = 12;

function votesOf(answer: Answer, { lines, stateWith }: Parts, questions: readonly BoundQuestion[]): Vote[][] {
  const parts = lines.flatMap((own, line) => own.parts.map((text) => ({ line, text, isQuoted: own.isQuoted })));
  if (parts.length > MAX_PARTS)
    return questions.map(() => [{ line: lines.length, isQuoted: false, option: -1, certainty: 1, isNegated: false }]);
  const scratch = questions.map((bound) => {
    const isQuick = bound.policy.exits.at(-1)?.encoder && (bound.policy.has_parts || parts.length > MAX_ENCODED_PARTS);
    return copyOf(bound, isQuick ? { exit_threshold: 0 } : undefined);
  });
  const votes = questions.map((): Vote[] => []);
  for (const { line, text, isQuoted } of parts) {
    answer(stateWith(text, true), scratch);
    for (const [index, { probabilities, certainty, signals, match, policy }] of scratch.entries()) {
      const option = argmax(probabilities);
      if (option === match.none || match.options[option] === (policy.is_tag ? 0 : policy.out_of_scope)) continue;
      votes[index].push({
        line,
        isQuoted,
        option,
        certainty,
        isNegated: signals.negated >= (policy.negated_from ?? Infinity),
      });
    }
  }
  return votes;
}

/** The certainty of the surest part that says something else than the answer, or negates it. */
function dissentFrom({ probabilities, certainty }: BoundQuestion, votes: readonly Vote[]): number {
  const answer = argmax(probabilities);
  const isAgainst = ({ option, isNegated }: Vote): boolean => (option === answer) === isNegated;
  // However unsure a reply is, the mail that it quotes does not speak for it.
  const reply = votes.filter(({ isQuoted }) => !isQuoted);
  const restsOnQuote = reply.length > 0 && reply.length < votes.length && reply.every(isAgainst);
  return Math.max(restsOnQuote ? certainty : 0, ...votes.filter(isAgainst).map((vote) => vote.certainty));
}

/**
 * Answers again without the lines of courtesy and, if the whole is in doubt, without the last lines that say nothing.
 * Returns how surely the lines that were left out said something else.
 */
function answerWithoutPadding(
  answer: Answer,
  { lines, stateWith }: Parts,
  bound: BoundQuestion,
  votes: readonly Vote[],
): number {
  const { probabilities, policy, certainty, abstain } = bound;
  const level = policy.mixed_from as number;
  const isInDoubt = (abstain && abstain.code !== "negated") || dissentFrom(bound, votes) >= level;
  const last =
    (isInDoubt ? votes.findLast((vote) => vote.certainty >= level - SILENT_BY)?.line : undefined) ?? lines.length;
  const kept = lines.filter(({ parts }, line) => parts.length > 0 && line <= last);
  if (kept.length === 0 || kept.length === lines.length) return 0;
  const whole = argmax(probabilities);
  answer(stateWith(kept.map(({ text }) => text).join("\n"), false), [bound]);
  // Leaving text out must never be what gets a message the default answer.
  const top = argmax(probabilities);
  return top !== whole && isDefault(bound, top) ? certainty : 0;
}

/** For questions that have just been answered about the whole state. */
export function weighParts(answer: Answer, parts: Parts, all: readonly BoundQuestion[]): void {
  const questions = all.filter(
    ({ policy, abstain }) => policy.mixed_from !== undefined && (!abstain || IN_DOUBT.has(abstain.code)),
  );
  if (questions.length === 0) return;
  for (const [index, votes] of votesOf(answer, parts, questions).entries()) {
    const bound = questions[index];
    const padding = answerWithoutPadding(answer, parts, bound, votes);
    bound.signals.dissent = Math.max(padding, dissentFrom(bound, votes));
    if (bound.signals.dissent < (bound.policy.mixed_from as number) || bound.abstain?.code === "negated") continue;
    bound.isStopped = true;
    bound.abstain = { code: "mixed_text", ...(parts.input && { input: parts.input }) };
  }
}
