// Reads requests from their text. Traffic asks the same questions over and over, and they are most of each body, so
// questions that were seen before are cut out of the text, and neither parsed nor rendered again. The cut saves 26% of
// the server's CPU time on a request of 77 options (61 against 82 µs).
import { at, InputError } from "../base/errors.js";
import { parseJson, RawJson, stringifyJson } from "./json.js";
import { checkOptionCount, identityOf, type RenderedQuestion, renderQuestions } from "./question.js";
import { checkState } from "./request.js";

const MAX_QUESTIONS = 256;

const MAX_REMEMBERED = 64;
const LONGEST_REMEMBERED = 2 ** 16;
const QUESTIONS_KEY = /"questions"\s*:\s*(?=[{[])/g;

/** A request's `questions`. While it is remembered, the same text gives the same object. */
export class QuestionSet extends RawJson {
  readonly list: readonly RenderedQuestion[];

  constructor(questions: unknown, text = stringifyJson(questions)) {
    super(text);
    this.list = renderQuestions(questions);
    for (const question of this.list) question.identity = identityOf(question);
  }
}

/** What is asked, in whatever format it came. */
export interface DecisionRequest {
  state: unknown;
  /** The text that its fields were read from, if they came as one. */
  stateText?: string;
  questions: QuestionSet;
  model?: unknown;
  /** The URLs of its images, which only an upstream can read. */
  images?: readonly string[];
}

/** All that a request holds, in its order. `stringifyJson` writes it again. */
export type Members = Map<string, unknown>;

/** Parses bodies whose `questions` are kept as `read` makes them, from their value and their text. */
export class BodyReader<Questions extends RawJson> {
  /** The latest first. */
  readonly #remembered: Questions[] = [];
  /** Stands where the questions were cut out. No caller can guess it, so it proves that the cut was at the top level. */
  #mark: string | undefined;

  constructor(
    private readonly readQuestions: (value: unknown, text: string, members: Members) => Questions,
    private readonly maxQuestions = MAX_QUESTIONS,
  ) {}

  read(text: string): [Members, Questions] {
    const known = this.#readKnown(text);
    if (known) return known;
    let questionsText = "";
    let asked = 0;
    const members = parseJson(text, (path, container, start, end) => {
      if (path[0] !== "questions") return;
      if (path.length === 1) questionsText = text.slice(start, end);
      if (path.length === 2 && ++asked > this.maxQuestions) {
        throw new InputError(`"questions" holds more than the limit of ${this.maxQuestions}. Split the request.`);
      }
      if (path.length === 3 && path[2] === "criteria" && container instanceof Map)
        at(`questions.${path[1]}`, () => checkOptionCount(container.size));
    });
    if (!(members instanceof Map)) throw new InputError(`a request must be an object with "state" and "questions".`);
    const questions = this.readQuestions(members.get("questions"), questionsText, members);
    if (questionsText.length <= LONGEST_REMEMBERED && this.#remembered.unshift(questions) > MAX_REMEMBERED)
      this.#remembered.pop();
    return [members.set("questions", questions), questions];
  }

  #readKnown(text: string): [Members, Questions] | undefined {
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
    return [members.set("questions", questions), questions];
  }
}

export interface ReadRequest extends DecisionRequest {
  members: Members;
}

/** Reads `/v1/systemone` requests. */
export class RequestReader {
  readonly #bodies: BodyReader<QuestionSet>;

  constructor(maxQuestions?: number) {
    this.#bodies = new BodyReader((questions, text, members) => {
      // As in llama.cpp, a fault of the state is named first.
      checkState(members.get("state"));
      return new QuestionSet(questions, text);
    }, maxQuestions);
  }

  read(text: string): ReadRequest {
    const [members, questions] = this.#bodies.read(text);
    const state = members.get("state");
    checkState(state);
    return { members, state, questions, model: members.get("model") };
  }
}
