// OpenAI's POST /v1/decisions, as a route and as an upstream.
import { InputError, show } from "../../base/errors.js";
import { argmax, sum } from "../../base/statistics.js";
import { choiceConfidence, expectedLevel, scoreConfidence } from "../../schema/answer.js";
import { type ForeignResponse, REFUSAL } from "../../schema/foreign-answer.js";
import { entriesOf, isObject, parseJson, stringifyJson } from "../../schema/json.js";
import type { QuestionType, RenderedQuestion } from "../../schema/question.js";
import { BodyReader, type Members, type QuestionSet } from "../../schema/request-reader.js";
import type { Decision } from "../decider.js";
import { DecisionsQuestions, type WireQuestion, writeQuestion } from "./decisions-questions.js";
import { type Asker, creditText, dig, type Exchange, listAt, type RouteFormat, stateOfParts } from "./format.js";

/** What `input_json` may hold. */
const JSON_LIMITS = { depth: 32, values: 10_000, bytes: 256 * 1024 };

const isData = (value: unknown): boolean =>
  Array.isArray(value) ? value.length > 0 && value.every(isObject) : isObject(value);

/** Infinite where they nest too deeply. */
function countValues(value: unknown, depth = 1): number {
  const members = isObject(value) ? entriesOf(value).map(([, member]) => member) : value;
  if (!Array.isArray(members)) return 1;
  return depth > JSON_LIMITS.depth ? Infinity : 1 + sum(members.map((member) => countValues(member, depth + 1)));
}

/** Clients send fields as a text of JSON, where they know no `input_json` or the fields are past its limits. */
function fieldsOrText(text: string): unknown {
  try {
    const value = /^\s*(\[\s*)?\{/.test(text) && parseJson(text);
    return isData(value) ? value : text;
  } catch (error) {
    if (error instanceof InputError) return text;
    throw error;
  }
}

/** The state of a message's content. Its images go to `images`. */
function contentOf(content: unknown, images: string[]): unknown {
  if (typeof content === "string") return content;
  if (!Array.isArray(content)) throw new InputError(`input: a content must be a text or a list, not ${show(content)}.`);
  const parts = content.flatMap((part): unknown[] => {
    const type = dig(part, "type");
    const value = dig(
      part,
      { input_json: "data", input_image: "image_url", refusal: "refusal" }[String(type)] ?? "text",
    );
    if (typeof value !== "string" && type !== "input_json")
      throw new InputError(`input: a part of type ${show(type)} cannot be read. Send input_text or input_json.`);
    if (type !== "input_image") return [value];
    images.push(value as string);
    return [];
  });
  return stateOfParts(parts);
}

/** A lone message of the user is its content. Any other list is a chat, with a role and a content for each item. */
function stateOf(input: unknown, images: string[]): unknown {
  if (typeof input === "string") return input;
  if (!Array.isArray(input)) throw new InputError(`"input" must be a text or a list of messages, not ${show(input)}.`);
  const messages = input.map((item) => {
    const [role, name] = [dig(item, "role") ?? dig(item, "type"), dig(item, "name")];
    const given = ["content", "output", "arguments", "input"].map((key) => dig(item, key)).find((one) => one != null);
    return { role, ...(name !== undefined && { name }), content: contentOf(given, images) };
  });
  return messages.length === 1 && messages[0].role === "user" ? messages[0].content : messages;
}

function readAnswer({ id, type, keys }: RenderedQuestion, answer: unknown): unknown {
  const given = dig(answer, "type");
  if (given === "refusal") return REFUSAL;
  if (given === "predicate") return { type: "noul", noul: dig(answer, "probability") };
  if (given !== type) throw new InputError(`answers.${id}: "type" is ${show(given)}, which its question is not.`);
  // An option that is left out has no chance, which the check of the sum confirms.
  const probabilities = new Map<string, unknown>(keys.map((key) => [key, 0]));
  for (const entry of listAt(answer, "probabilities"))
    probabilities.set(String(dig(entry, "value")), dig(entry, "probability"));
  if (type === "score") return { type, score: dig(answer, "score"), probabilities };
  return { type, choice: String(dig(answer, "choice")), probabilities };
}

/** Answers come in the order of the questions, but where their names are those of the questions, the names decide. */
function readResponse(response: Members, { list }: QuestionSet): ForeignResponse {
  const given = listAt(response, "answers");
  if (given.length !== list.length) throw new InputError(`it has ${given.length} answers to ${list.length} questions.`);
  const byName = new Map(given.map((answer) => [dig(answer, "name"), answer]));
  const areNamed = list.every(({ id }) => byName.has(id));
  const answers = list.map(
    (question, index) =>
      [question.id, readAnswer(question, areNamed ? byName.get(question.id) : given[index])] as const,
  );
  const [input_tokens, output_tokens] = ["input_tokens", "output_tokens"].map((key) => dig(response, "usage", key));
  return { model: response.get("model"), answers: new Map(answers), usage: { input_tokens, output_tokens } };
}

/** The pieces of an answer that are the same for every state. */
interface Template {
  name: string;
  values: string[];
  /** What comes before each probability. */
  entries: string[];
}

const templates = new WeakMap<WireQuestion, Template>();

function templateOf(question: WireQuestion): Template {
  let template = templates.get(question);
  if (template) return template;
  const values = question.values.map((value) => JSON.stringify(value));
  const entries = values.map((value, index) => {
    const label = question.labels ? `"label":${JSON.stringify(question.labels[index])},` : "";
    return [index === 0 ? "[" : "},", '{"value":', value, ",", label, '"probability":'].join("");
  });
  template = { name: JSON.stringify(question.name), values, entries };
  templates.set(question, template);
  return template;
}

/** With no probabilities it is a refusal. `extra` is more members, each after a comma. */
function answerText(
  question: WireQuestion,
  type: QuestionType,
  p: ArrayLike<number> | undefined,
  extra: string,
): string {
  const { name, values, entries } = templateOf(question);
  if (!p) return `{"type":"refusal","name":${name}${extra}}`;
  if (type === "noul") return `{"type":"predicate","name":${name},"probability":${p[1]}${extra}}`;
  let text =
    type === "choice"
      ? `{"type":"choice","name":${name},"choice":${values[argmax(p)]},"confidence":${choiceConfidence(p)},"probabilities":`
      : `{"type":"score","name":${name},"score":${expectedLevel(p)},"confidence":${scoreConfidence(p)},"probabilities":`;
  for (let index = 0; index < entries.length; index++) text += entries[index] + p[index];
  return `${text}}]${extra}}`;
}

/** This format's clients know nothing of `abstain`, so they get a refusal and never a guess. */
function writeResponse({ set, wire }: DecisionsQuestions, { model, answers, credits, tokens }: Decision): string {
  const [input, output] = tokens;
  const texts = set.list.map(({ type }, index) => {
    const { probabilities, abstain, veto } = answers[index] ?? {};
    const marks = abstain || veto ? `,${JSON.stringify({ abstain_reason: abstain, veto }).slice(1, -1)}` : "";
    const extra = marks + creditText(credits[index]);
    return answerText(wire[index], type, abstain ? undefined : probabilities, extra);
  });
  return `{"model":${stringifyJson(model ?? "")},"answers":[${texts}],"usage":{"input_tokens":${input},"input_tokens_details":{"cached_tokens":0,"cache_write_tokens":0},"output_tokens":${output},"output_tokens_details":{"reasoning_tokens":0},"total_tokens":${input + output}}}`;
}

function exchangeOf(members: Members, questions: DecisionsQuestions): Exchange {
  const images: string[] = [];
  const given = stateOf(members.get("input"), images);
  const state = typeof given === "string" ? fieldsOrText(given) : given;
  return {
    members,
    state,
    stateText: given === state ? undefined : (given as string),
    questions: questions.set,
    model: members.get("model"),
    images: images.length > 0 ? images : undefined,
    write: (decision) => writeResponse(questions, decision),
    read: (response) => readResponse(response, questions.set),
  };
}

export function decisionsRoute(): RouteFormat {
  const reader = new BodyReader((questions, text) => new DecisionsQuestions(questions, text));
  return {
    api: "decisions",
    idHeader: "x-request-id",
    read: (text) => exchangeOf(...reader.read(text)),
    mark(response) {
      for (const answer of listAt(response, "answers")) if (answer instanceof Map) answer.set("source", "upstream");
    },
  };
}

export const askDecisions: Asker = async ({ model, state, questions, images = [] }, post) => {
  const text = typeof state === "string" ? state : stringifyJson(state);
  const isJson =
    isData(state) &&
    countValues(state) <= JSON_LIMITS.values &&
    new TextEncoder().encode(text).length <= JSON_LIMITS.bytes;
  const content = [
    isJson ? { type: "input_json", data: state } : { type: "input_text", text },
    ...images.map((image_url) => ({ type: "input_image", image_url })),
  ];
  const input = isJson || images.length > 0 ? [{ role: "user", content }] : text;
  return readResponse(await post({ model, input, questions: questions.list.map(writeQuestion) }), questions);
};
