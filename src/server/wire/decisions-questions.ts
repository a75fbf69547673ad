// The questions of /v1/decisions, to and from ours. Both directions follow the AI SDK's OpenAI provider, so a question
// is the same to a model whichever way it came in.
import { at, InputError, show } from "../../base/errors.js";
import { RawJson } from "../../schema/json.js";
import { checkOptionCount, type RenderedQuestion } from "../../schema/question.js";
import { QuestionSet } from "../../schema/request-reader.js";
import { dig, listAt } from "./format.js";

/** What an answer repeats of its question. */
export interface WireQuestion {
  name: string | null;
  /** A choice's values, which may be booleans, or a score's levels. */
  values: (string | boolean | number)[];
  labels?: string[];
}

const criteriaHeading = (key: string): string => `Criteria for ${key}:\n`;

function textAt(value: unknown, key: string): string | undefined {
  const text = dig(value, key) ?? undefined;
  if (text === undefined || typeof text === "string") return text;
  throw new InputError(`"${key}" must be a text, but is ${show(text)}.`);
}

function instructionsOf(question: unknown): string {
  if (!Array.isArray(dig(question, "instructions"))) return textAt(question, "instructions") ?? "";
  const texts = listAt(question, "instructions").map((part) => textAt(part, "text"));
  if (texts.includes(undefined)) throw new InputError(`"instructions" has an image, and a model here reads only text.`);
  return texts.join("\n");
}

/** Takes the descriptions of true and false off the end of the instructions. */
function readPredicate(text: string): object {
  let instructions = `\n\n${text}`;
  const criteria: Record<string, string> = {};
  for (const key of ["false", "true"]) {
    const heading = `\n\n${criteriaHeading(key)}`;
    const start = instructions.lastIndexOf(heading);
    if (start < 0) continue;
    criteria[key] = instructions.slice(start + heading.length);
    instructions = instructions.slice(0, start);
  }
  return { type: "noul", instructions: instructions.slice(2), criteria: Object.keys(criteria)[0] && criteria };
}

function readChoices(question: unknown): [Map<string, unknown>, WireQuestion["values"]] {
  const choices = listAt(question, "choices");
  if (choices.length === 0) throw new InputError(`"choices" must be a list of objects, each with a "value".`);
  checkOptionCount(choices.length);
  const criteria = new Map<string, unknown>();
  const values = choices.map((choice) => {
    const value = dig(choice, "value");
    if (typeof value !== "string" && typeof value !== "boolean")
      throw new InputError(`a choice's "value" must be a text or a boolean, but is ${show(value)}.`);
    if (criteria.has(String(value))) throw new InputError(`"choices" has ${show(String(value))} twice. Keep one.`);
    criteria.set(String(value), textAt(choice, "description") ?? null);
    return value;
  });
  return [criteria, values];
}

function readQuestion(question: unknown): [ours: object, wire: WireQuestion] {
  const [type, instructions] = [dig(question, "type"), instructionsOf(question)];
  const name = textAt(question, "name") ?? null;
  if (type === "predicate") return [readPredicate(instructions), { name, values: [] }];
  if (type === "choice") {
    const [criteria, values] = readChoices(question);
    return [
      { type, instructions, criteria },
      { name, values },
    ];
  }
  if (type !== "score") throw new InputError(`"type" must be one of: predicate, choice, score. It is ${show(type)}.`);
  const levels = listAt(question, "levels");
  const labels = levels.map((level, index) => textAt(level, "label") ?? String(index));
  const criteria = levels.map((level, index) => {
    // A label that is only the level's number says nothing.
    const texts = [labels[index] === String(index) ? undefined : labels[index], textAt(level, "description")];
    return texts.filter(Boolean).join(": ") || null;
  });
  return [
    { type, instructions, criteria },
    { name, values: [...levels.keys()], labels },
  ];
}

export class DecisionsQuestions extends RawJson {
  readonly set: QuestionSet;
  readonly wire: WireQuestion[] = [];

  constructor(questions: unknown, text: string) {
    super(text);
    if (!Array.isArray(questions) || questions.length === 0)
      throw new InputError(`"questions" must be a non-empty list.`);
    const ours = new Map<string, object>();
    for (const [index, given] of questions.entries()) {
      const [question, wire] = at(`questions[${index}]`, () => readQuestion(given));
      // A name may be left out, or repeated.
      let id = wire.name ?? `question_${index + 1}`;
      while (ours.has(id)) id += `_${index + 1}`;
      ours.set(id, question);
      this.wire.push(wire);
    }
    this.set = new QuestionSet(ours);
  }
}

export function writeQuestion({ id: name, type, instructions, keys, descriptions, legend }: RenderedQuestion): object {
  const described = (index: number): string | undefined =>
    legend?.[index] === null ? undefined : (descriptions[index] ?? undefined);
  if (type === "choice")
    return {
      type,
      name,
      instructions,
      choices: keys.map((value, index) => ({ value, description: described(index) })),
    };
  if (type === "score")
    return { type, name, instructions, levels: keys.map((label, index) => ({ label, description: described(index) })) };
  const criteria = [1, 0].map((index) => described(index) && criteriaHeading(keys[index]) + described(index));
  return { type: "predicate", name, instructions: [instructions, ...criteria].filter(Boolean).join("\n\n") };
}
