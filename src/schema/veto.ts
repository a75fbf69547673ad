// The model proposes, and code decides: the last step of every decision, whoever gave the answers.
import { InputError, messageOf, show } from "../base/errors.js";
import { argmax } from "../base/statistics.js";
import { type AbstainReason, pairAsObject, type RawAnswer } from "./answer.js";
import { entriesOf, isObject, type JsonObject, memberOf, plainJson } from "./json.js";
import type { LegalMask } from "./legal.js";
import { answerAt, certainOf, checkAnswer, isLegal, optionIndex, type PlainAnswer } from "./plain-answer.js";
import type { Questions, RenderedQuestion } from "./question.js";

/** What a veto may know of the answers. */
export interface VetoContext<Asked extends Questions = Questions> {
  /** For each question, by option key. In a game, the answers of anyone but a model have a probability of 1. */
  readonly probabilities: Readonly<Record<keyof Asked & string, Readonly<Record<string, number>>>>;
  /** Whether the model abstained on any question. In a game, the answers are then the fallback. */
  readonly abstain: boolean;
}

/** Returns nothing to let the answers stand. A key, a level or a boolean replaces one, and null makes it abstain. */
export type Veto = (
  // biome-ignore lint/suspicious/noExplicitAny: a rule names the fields of its own states
  state: any,
  answers: Readonly<Record<string, PlainAnswer>>,
  context: VetoContext,
) => { answers: Readonly<Record<string, PlainAnswer | null | undefined>>; reason?: string } | undefined;

/** A veto threw, or returned what cannot be carried out. The request is not to blame, and gets no answer. */
export class VetoError extends InputError {}

const VETOED: AbstainReason = Object.freeze({ code: "vetoed" });

export function checkVeto(name: string, veto: unknown): Veto {
  if (typeof veto === "function") return veto as Veto;
  throw new InputError(`${name} must be a function of (state, answers), but is ${show(veto)}.`);
}

export function refuseWaiting<Result>(result: Result): Result {
  if (result instanceof Promise) {
    // Its own failure would end the process before this one is reported.
    result.catch(() => {});
    throw new InputError("it returned a promise, and cannot be async. Load what it needs beforehand.");
  }
  return result;
}

/** Checks what a veto returned, but for the answers' values. */
export function readRuling(
  result: unknown,
  isKnown: (id: string) => boolean,
): { answers: JsonObject; reason: string } | undefined {
  if (!refuseWaiting(result)) return undefined;
  const { answers, reason } = result as { answers?: unknown; reason?: unknown };
  if (!isObject(refuseWaiting(answers))) throw new InputError("to refuse, it must return { answers, reason }.");
  const stranger = entriesOf(answers as JsonObject).find(([id]) => !isKnown(id));
  if (stranger) throw new InputError(`it answers ${show(stranger[0])}, which is none of the questions.`);
  return { answers: answers as JsonObject, reason: String(reason ?? "vetoed") };
}

export function checkLegal(question: RenderedQuestion, answer: unknown, legal: LegalMask | undefined): void {
  if (!isLegal(question, answer, legal))
    throw new InputError(`its answer to ${question.id} is not legal. Have it choose among the legal options.`);
}

/** A question that an upstream refused has no answer. */
export type Proposed = Pick<RawAnswer, "probabilities" | "abstain" | "veto"> | undefined;

/** For each question, what the veto changes in its answer, if anything. `knows` tells the ids that may go unasked. */
export function runVeto(
  veto: Veto,
  state: unknown,
  questions: readonly RenderedQuestion[],
  proposals: readonly Proposed[],
  knows: (id: string) => boolean,
  legal?: readonly (LegalMask | undefined)[],
): Proposed[] {
  const ids = questions.map(({ id }) => id);
  const given = proposals.map((own, index) => own && answerAt(questions[index], argmax(own.probabilities)));
  const shares = questions.map(({ keys }, index) => proposals[index]?.probabilities ?? keys.map(() => 1 / keys.length));
  const context: VetoContext = {
    abstain: proposals.some((own) => !own || own.abstain),
    get probabilities() {
      const byKey = questions.map(({ keys }, index) => pairAsObject(keys, shares[index]));
      return pairAsObject(ids, byKey);
    },
  };
  const plain = plainJson(state);
  try {
    const result = veto(plain, pairAsObject(ids, given as PlainAnswer[]), context);
    const ruling = readRuling(result, (id) => ids.includes(id) || knows(id));
    return questions.map((question, index) => {
      const [own, answer] = [proposals[index], ruling && memberOf(ruling.answers, question.id)];
      if (!ruling || answer === undefined) return undefined;
      const mark = { reason: ruling.reason, proposed: own?.veto ? own.veto.proposed : (given[index] ?? null) };
      if (answer === null) return { probabilities: shares[index], abstain: VETOED, veto: mark };
      checkAnswer(question, answer);
      const chosen = answerAt(question, optionIndex(question, answer));
      checkLegal(question, chosen, legal?.[index]);
      if (chosen === given[index] && !own?.abstain) return undefined;
      return { probabilities: certainOf(question, chosen), abstain: undefined, veto: mark };
    });
  } catch (cause) {
    throw new VetoError(`the veto failed: ${messageOf(cause)}`, { cause });
  }
}
