// Reads requests from their text. Traffic asks the same questions over and over, and they are most of each body, so
// questions that were seen before are cut out of the text, and neither parsed nor rendered again.
import { at, InputError } from "../base/errors.js";
import { parseJson, RawJson } from "./json.js";
import { checkOptionCount, identityOf, type RenderedQuestion } from "./question.js";
import { checkState, readRequest } from "./request.js";

const MAX_QUESTIONS = 256;

const MAX_REMEMBERED = 64;
const LONGEST_REMEMBERED = 2 ** 16;
const QUESTIONS_KEY = /"questions"\s*:\s*(?=\{)/g;

/** A request's `questions`. While it is remembered, the same text gives the same object. */
export class QuestionSet extends RawJson {
  constructor(
    text: string,
    readonly list: readonly RenderedQuestion[],
  ) {
    super(text);
  }
}

export interface ReadRequest {
  /** All that the request holds, in its order. `stringifyJson` writes it again. */
  members: Map<string, unknown>;
  state: unknown;
  questions: QuestionSet;
}

function readWhole(text: string): ReadRequest {
  let questionsText = "";
  let asked = 0;
  const parsed = parseJson(text, (path, object, start, end) => {
    if (path[0] !== "questions") return;
    if (path.length === 1) questionsText = text.slice(start, end);
    if (path.length === 2 && ++asked > MAX_QUESTIONS) {
      throw new InputError(`"questions" holds more than the limit of ${MAX_QUESTIONS}. Split the request.`);
    }
    if (path.length === 3 && path[2] === "criteria") at(`questions.${path[1]}`, () => checkOptionCount(object.size));
  });
  const { state, questions: list } = readRequest(parsed);
  for (const question of list) question.identity = identityOf(question);
  const questions = new QuestionSet(questionsText, list);
  return { members: (parsed as Map<string, unknown>).set("questions", questions), state, questions };
}

export class RequestReader {
  /** The latest first. */
  readonly #remembered: QuestionSet[] = [];
  /** Stands where the questions were cut out. No caller can guess it, so it proves that the cut was at the top level. */
  #mark: string | undefined;

  read(text: string): ReadRequest {
    const known = this.#readKnown(text);
    if (known) return known;
    const request = readWhole(text);
    if (request.questions.text.length <= LONGEST_REMEMBERED) {
      if (this.#remembered.unshift(request.questions) > MAX_REMEMBERED) this.#remembered.pop();
    }
    return request;
  }

  #readKnown(text: string): ReadRequest | undefined {
    QUESTIONS_KEY.lastIndex = 0;
    if (!QUESTIONS_KEY.test(text)) return undefined;
    const start = QUESTIONS_KEY.lastIndex;
    const remembered = this.#remembered;
    const index = remembered.findIndex((set) => text.slice(start, start + set.text.length) === set.text);
    if (index < 0) return undefined;
    const questions = remembered[index];
    if (index > 0) remembered.unshift(...remembered.splice(index, 1));

    this.#mark ??= Math.random().toString(36).slice(2);
    let members: unknown;
    try {
      members = parseJson(`${text.slice(0, start)}"${this.#mark}"${text.slice(start + questions.text.length)}`);
    } catch {
      // Only the whole text can say where the fault is.
      return undefined;
    }
    if (!(members instanceof Map) || members.get("questions") !== this.#mark) return undefined;
    const state = members.get("state");
    checkState(state);
    return { members: members.set("questions", questions), state, questions };
  }
}
