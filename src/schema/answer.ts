import { argmax } from "../base/statistics.js";
import type { Json } from "./json.js";
import type { ChoiceQuestion, Question, Questions, RenderedQuestion, ScoreQuestion } from "./question.js";

export const ABSTAIN_CODES = [
  "low_confidence",
  "out_of_range",
  "unknown_category",
  "missing_input",
  "unreadable_value",
  "unfamiliar_text",
  "mixed_text",
  "negated",
  "out_of_scope",
  "not_offered",
  "unknown_question",
  "upstream_failed",
  "vetoed",
] as const;

export interface AbstainReason {
  readonly code: (typeof ABSTAIN_CODES)[number];
  /** The input at fault, where there is one. */
  readonly input?: string;
  /** For a value that cannot be read, why not. */
  readonly detail?: string;
}

/** Such as `out_of_range: amount`. */
export const reasonText = ({ code, input, detail }: AbstainReason): string =>
  `${code}${input === undefined ? "" : `: ${input}`}${detail ? ` (${detail})` : ""}`;

/** Our own fields, which follow the standard ones. */
type Marks = {
  abstain: boolean;
  /** Only where `abstain` is true. */
  abstain_reason?: AbstainReason;
  /** Set where the `truncate` option cut the state: the number of its tokens that the model did not read. */
  truncated_tokens?: number;
  /** Only where a veto changed the answer. `proposed` is null if an upstream had refused the question. */
  veto?: { reason: string; proposed: string | number | boolean | null };
};

export type ChoiceAnswer<Key extends string = string> = Marks & {
  type: "choice";
  choice: Key;
  probabilities: Record<Key, number>;
  /** Where it was asked for: the few options that hold the right one as often as the target says, the likeliest first. */
  shortlist?: Key[];
  /** The top probability's lead over a uniform guess, from 0 to 1. It is not the chance of being right. */
  confidence: number;
};

export type ScoreAnswer = Marks & {
  type: "score";
  /** The expected level. */
  score: number;
  legend: Record<string, Json>;
  probabilities: Record<string, number>;
  /** How tightly the probabilities gather around the likeliest level, from 0 to 1. */
  confidence: number;
};

export type NoulAnswer = Marks & {
  type: "noul";
  /** The probability that the statement holds. */
  noul: number;
};

export type Answer = ChoiceAnswer | ScoreAnswer | NoulAnswer;

type OwnFields = Omit<ChoiceAnswer, keyof NoulAnswer> & Omit<ScoreAnswer, keyof NoulAnswer> & Pick<NoulAnswer, "noul">;

/**
 * An answer whose type only the model knows, so the fields of all three may be read. They are index signatures, since
 * properties would stop `"noul" in answer` from narrowing. An `Answer` fits them as long as it is no interface.
 */
export type AnyAnswer = Answer & { [Name in keyof OwnFields as `${Name}${string}`]-?: OwnFields[Name] };

export type AnswerTo<Asked extends Question> =
  Asked extends ChoiceQuestion<infer Key> ? ChoiceAnswer<Key> : Asked extends ScoreQuestion ? ScoreAnswer : NoulAnswer;

export type AnswersTo<Asked extends Questions> = { -readonly [Id in keyof Asked]: AnswerTo<Asked[Id]> };

export interface Attribution {
  /** The input's name. */
  input: string;
  /** For a text, the word. */
  word?: string;
  /** For a pair of columns, named `left ~ right`: the rarest words or the values that both have, and that only one has. */
  agreed?: string[];
  differed?: string[];
  /** How far the answer's log-odds fall without it. Below 0, it spoke against the answer. */
  effect: number;
}

/** An answer, with the words and fields that drove it: the strongest support first, the strongest objection last. */
export type Explained<Given> = Given & { explanation: Attribution[] };

/** Does what `pairAsObject` does, for one question's keys. */
export type Pairer = (values: ArrayLike<number>) => Record<string, number>;

/** An answer before it takes the shape of an object or of JSON text. */
export interface RawAnswer {
  question: RenderedQuestion;
  /** In option order. */
  probabilities: ArrayLike<number>;
  abstain: AbstainReason | undefined;
  truncatedTokens?: number;
  veto?: Marks["veto"];
  pairer?: Pairer;
  shortlist?: number[];
  explanation?: Attribution[];
}

export function choiceConfidence(probabilities: ArrayLike<number>, top = argmax(probabilities)): number {
  const uniform = 1 / probabilities.length;
  return uniform === 1 ? 1 : Math.max(0, (probabilities[top] - uniform) / (1 - uniform));
}

export function scoreConfidence(probabilities: ArrayLike<number>): number {
  const levels = probabilities.length;
  const mode = argmax(probabilities);
  let spread = 0;
  let uniformSpread = 0;
  for (let level = 0; level < levels; level++) {
    spread += probabilities[level] * Math.abs(level - mode);
    uniformSpread += Math.abs(level - (levels - 1) / 2) / levels;
  }
  return Math.max(0, 1 - spread / uniformSpread);
}

export function expectedLevel(probabilities: ArrayLike<number>): number {
  let level = 0;
  for (let index = 1; index < probabilities.length; index++) level += index * probabilities[index];
  return level;
}

const MANY_KEYS = 128;

export function pairAsObject<Value>(keys: readonly string[], values: ArrayLike<Value>): Record<string, Value> {
  // An object with no prototype starts as the hash table that one of so many keys would slowly turn into.
  if (keys.length >= MANY_KEYS) {
    const table: Record<string, Value> = Object.create(null);
    for (let index = 0; index < keys.length; index++) table[keys[index]] = values[index];
    return Object.setPrototypeOf(table, Object.prototype);
  }
  const object: Record<string, Value> = {};
  for (let index = 0; index < keys.length; index++) {
    const value = values[index];
    // Assigning to __proto__ would set the prototype instead.
    if (keys[index] !== "__proto__") object[keys[index]] = value;
    else Object.defineProperty(object, "__proto__", { value, enumerable: true, writable: true, configurable: true });
  }
  return object;
}

function marked<Standard extends Marks>(
  answer: Standard,
  { question, abstain, truncatedTokens, veto, shortlist, explanation }: RawAnswer,
): Standard {
  if (abstain) answer.abstain_reason = abstain;
  if (truncatedTokens) answer.truncated_tokens = truncatedTokens;
  if (veto) answer.veto = veto;
  if (shortlist) Object.assign(answer, { shortlist: shortlist.map((option) => question.keys[option]) });
  return explanation ? Object.assign(answer, { explanation }) : answer;
}

export const marksOf = (raw: RawAnswer): Marks => marked({ abstain: raw.abstain !== undefined }, raw);

export function toAnswer(raw: RawAnswer): Answer {
  const { type, keys, legend = [] } = raw.question;
  const p = raw.probabilities;
  const abstain = raw.abstain !== undefined;
  if (type === "noul") return marked({ type, noul: p[1], abstain }, raw);
  const probabilities = raw.pairer?.(p) ?? pairAsObject(keys, p);
  if (type === "choice") {
    const top = argmax(p);
    return marked({ type, choice: keys[top], probabilities, confidence: choiceConfidence(p, top), abstain }, raw);
  }
  const levels = pairAsObject(keys, legend as readonly Json[]);
  return marked(
    { type, score: expectedLevel(p), legend: levels, probabilities, confidence: scoreConfidence(p), abstain },
    raw,
  );
}

/** By question id. */
export const toAnswers = (raws: readonly RawAnswer[]): Record<string, Answer> =>
  pairAsObject(
    raws.map(({ question }) => question.id),
    raws.map(toAnswer),
  );
