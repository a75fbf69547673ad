// A server's traffic log as decision records. A log is written by a machine that may crash, about whatever callers
// sent, so a line that cannot be used is left out and counted, where a file of records would be refused.

import { getOrCreate } from "../base/collections.js";
import { at, InputError, listNames, show } from "../base/errors.js";
import { count } from "../base/format.js";
import { nameKey, normalize } from "../base/names.js";
import { tally } from "../base/statistics.js";
import { correctedOption } from "../schema/feedback.js";
import { readForeignAnswer } from "../schema/foreign-answer.js";
import { isObject, JsonSyntaxError, memberOf, SpelledNumber, tryParse, valueText } from "../schema/json.js";
import { LOG_KEY, LOG_VERSION } from "../schema/log.js";
import type { RenderedQuestion } from "../schema/question.js";
import { type DecisionRecord, LOG_SOURCE, validateRecord } from "../schema/record.js";
import { type ReadRequest, RequestReader } from "../schema/request-reader.js";
import { forEachField, type State } from "../schema/state.js";
import { splitLines } from "./lines.js";
import { Omissions } from "./omissions.js";

export interface LocatedRecord {
  record: DecisionRecord;
  location: string;
  /** The id that a log's request gave its question. The record's own differs for each wording. */
  askedAs?: string;
  /** Set for a record from a log, which is counted in `omissions` if it turns out to be of no use. */
  logged?: { reason: unknown; time?: number; isNarrowed: boolean; omissions: Omissions };
}

const MAX_FIELDS = 1024;
/** In one request. Another program may ask about more items at once than our server takes. */
const MAX_QUESTIONS = 4096;
const LINE_START = `{"${LOG_KEY}":`;
const RESHAPED = new RegExp(`^\\s*(\\[\\s*\\{|\\{ *[\\r\\n])\\s*"${LOG_KEY}"`);

/** Ours says so. Another program's has a state, typed questions and their answers on each line. */
export function looksLikeLog(name: string, sample: string): boolean {
  if (RESHAPED.test(sample)) {
    throw new InputError(
      `${name} is a log that was indented or made a list. Put each request on a line, as jq -c does.`,
    );
  }
  return sample.split(/[\r\n]/, 20).some((line) => {
    if (line.startsWith(LINE_START)) return true;
    const { state, questions, answers } = (tryParse(line) ?? {}) as Record<string, object>;
    const [first] = isObject(questions) ? Object.values(questions) : [];
    return state != null && isObject(answers) && isObject(first) && memberOf(first, "type") != null;
  });
}

const TORN = ["a line that is torn or damaged", "lines that are torn or damaged"] as const;
const UNSOUND = ["an answer that cannot be learned from", "answers that cannot be learned from"] as const;
export const UNUSABLE = ["a request that cannot be learned from", "requests that cannot be learned from"] as const;

export interface LogOptions {
  /** The only fields of a state to read, and those to leave out. A name stands for all that is nested under it. */
  inputs?: readonly string[];
  ignore?: readonly string[];
}

/** Ours is ISO 8601 text, and another program's may be a count. Only the order matters. */
const timeOf = (given: unknown): number | undefined => Number(given) || Date.parse(String(given)) || undefined;

function upstreamTarget(question: RenderedQuestion, answers: unknown): number[] {
  const { probabilities, abstain } = readForeignAnswer(question, answers);
  if (abstain) throw new InputError("the upstream abstained.");
  return probabilities;
}

function correctedTarget(question: RenderedQuestion, answers: unknown): number[] | undefined {
  const right = correctedOption(question, answers);
  return right === undefined ? undefined : question.keys.map((_, option) => Number(option === right));
}

type Wording = Omit<DecisionRecord, "state" | "target">;

/** Reads any number of logs, which then agree on the id of each question. */
export class LogReader {
  readonly omissions = new Omissions();
  readonly #requests = new RequestReader(MAX_QUESTIONS);
  readonly #wordings = new WeakMap<RenderedQuestion, Wording>();
  readonly #idOfQuestion = new Map<string, string>();
  readonly #ids = new Map<string, number>();
  readonly #unmatched: Set<string>;

  constructor(private readonly options: LogOptions = {}) {
    this.#unmatched = new Set([options.inputs ?? [], options.ignore ?? []].flat());
  }

  /**
   * A question is its wording and options, whatever its id, so a changed policy is never merged with the old one. Only
   * where there is no wording does the id tell questions apart. A choice under one id and wording is one question here,
   * whatever its options, since those may differ from request to request.
   */
  #wordingOf(question: RenderedQuestion): Wording {
    const known = this.#wordings.get(question);
    if (known) return known;
    const { id, type: t, instructions: ins, options, keys } = question;
    const wording: Wording = { src: LOG_SOURCE, t, ins, opts: [...options], keys: [...keys], split: "train" };
    validateRecord({ ...wording, state: "", target: options.map(() => 1 / options.length) });
    const identity = JSON.stringify([t, ins === "" && id, ins, options.map((text) => normalize(text)).sort()]);
    const names = [identity, ...(t === "choice" ? [JSON.stringify([id, ins])] : [])].map((name) => normalize(name));
    wording.id = names.map((name) => this.#idOfQuestion.get(name)).find((own) => own !== undefined) ?? this.#freeId(id);
    for (const name of names) getOrCreate(this.#idOfQuestion, name, () => wording.id);
    this.#wordings.set(question, wording);
    return wording;
  }

  #freeId(id: string): string {
    let free = id;
    while (this.#ids.has(free)) free = `${id}.${tally(this.#ids, id)}`;
    this.#ids.set(free, 1);
    return free;
  }

  #isNamed(path: string, names: readonly string[]): boolean {
    const matching = names.filter((name) => `${nameKey(path)}.`.startsWith(`${nameKey(name)}.`));
    for (const name of matching) this.#unmatched.delete(name);
    return matching.length > 0;
  }

  #stateOf({ state }: ReadRequest): State {
    if (!isObject(state) && !Array.isArray(state)) return valueText(state);
    const { inputs, ignore } = this.options;
    const kept = new Map<string, unknown>();
    const keep = (path: string, value: unknown): boolean => {
      const isWanted = !inputs || this.#isNamed(path, inputs);
      if (!(ignore && this.#isNamed(path, ignore)) && isWanted) kept.set(path, value);
      return true;
    };
    // A list stays whole, unless an option names a part of it.
    const names = [...(inputs ?? []), ...(ignore ?? [])].map(nameKey);
    const isWhole = (path: string): boolean => !names.some((name) => !path || name.startsWith(`${nameKey(path)}.`));
    forEachField(state, keep, { onList: (path, items) => isWhole(path) && keep(path, items) });
    if (kept.size > MAX_FIELDS) throw new InputError(`the state has over ${count(MAX_FIELDS)} fields.`);
    return inputs || ignore ? kept : state;
  }

  /** A request that had one chance in 50 of being logged stands for 50. */
  #weightOf({ members }: ReadRequest): number {
    const given = members.get("rate") ?? 1;
    const rate = given instanceof SpelledNumber ? given.valueOf() : given;
    if (typeof rate === "number" && rate > 0 && rate <= 1 && Number.isFinite(1 / rate)) return 1 / rate;
    throw new InputError(`"rate" is ${show(given)}, and not a share above 0.`);
  }

  #recordsOf(request: ReadRequest, location: string, corrects: boolean): LocatedRecord[] {
    const [state, weight] = [this.#stateOf(request), this.#weightOf(request)];
    const isNarrowed = typeof state !== "string" && state !== request.state;
    const time = timeOf(request.members.get("time"));
    const reason = corrects ? "corrected" : request.members.get("reason");
    const logged = { reason, time, isNarrowed, omissions: this.omissions };
    return request.questions.list.flatMap((question) => {
      try {
        return at(`answers.${question.id}`, () => {
          const target = (corrects ? correctedTarget : upstreamTarget)(question, request.members.get("answers"));
          if (!target) return [];
          return [
            { location, logged, askedAs: question.id, record: { ...this.#wordingOf(question), state, target, weight } },
          ];
        });
      } catch (error) {
        this.omissions.add(UNSOUND, location, error);
        return [];
      }
    });
  }

  #readLine(text: string, location: string, corrects: boolean): LocatedRecord[] {
    let request: ReadRequest;
    try {
      request = this.#requests.read(text);
    } catch (error) {
      const isTorn = error instanceof JsonSyntaxError;
      this.omissions.add(isTorn ? TORN : UNUSABLE, location, error);
      // Where logs were joined end to end, a whole line may follow a torn one with no break.
      const next = isTorn ? text.lastIndexOf(LINE_START) : -1;
      return next > 0 ? this.#readLine(text.slice(next), location, corrects) : [];
    }
    const version = request.members.get(LOG_KEY) ?? LOG_VERSION;
    if (Number(version) !== LOG_VERSION) {
      throw new InputError(
        `${location}: the log has format ${show(version)}, and this skycmd reads ${LOG_VERSION}. Update skycmd.`,
      );
    }
    try {
      return this.#recordsOf(request, location, corrects);
    } catch (error) {
      this.omissions.add(UNUSABLE, location, error);
      return [];
    }
  }

  /** `corrects` says that the lines are feedback, whose answers are a person's. */
  async *read(
    name: string,
    pieces: AsyncIterable<string> | Iterable<string>,
    corrects = false,
  ): AsyncGenerator<LocatedRecord[]> {
    for await (const lines of splitLines(pieces, name)) {
      yield lines.flatMap(({ text, number }) => this.#readLine(text, `${name}: line ${number}`, corrects));
    }
  }

  /** For when every file has been read, and has given this many records. */
  finish(records: number): void {
    if (records === 0) {
      throw new InputError(`the log has no answer to learn from.${this.omissions.asCause()}`);
    }
    if (this.#unmatched.size > 0) {
      throw new InputError(
        `no state in the log has a field ${listNames(this.#unmatched)}. Name a nested one as user.id.`,
      );
    }
  }
}
