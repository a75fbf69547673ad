// A model's questions and state as a TypeScript module. It imports only types, so it adds nothing to a bundle.
import { groupBy } from "../../base/collections.js";
import { type Inputs, inputNames, PLAIN_TEXT } from "../../inputs/inputs.js";
import { canonicalForm } from "../../models/catalog.js";
import type { TrainedQuestion } from "../../models/definition.js";
import type { Model } from "../../models/model.js";
import { sourceName } from "../../schema/record.js";
import { EXPORT_MARK } from "../mark.js";
import { distinctNames, exportedIds, quoted, quotedInComment } from "../text.js";
import { HELPERS, indent, propertyName, stateTypes } from "./state.js";

type Entry = readonly [key: string, code: string];

const literal = (text: string | null): string => (text === null ? "null" : quoted(text));

/** A plain `__proto__` would set the object's prototype. */
const object = (entries: readonly Entry[]): string =>
  `{${entries.map(([key, code]) => `\n  ${key === "__proto__" ? '["__proto__"]' : propertyName(key)}: ${indent(code)},`).join("")}\n}`;

const objectType = (entries: readonly Entry[]): string =>
  `{${entries.map(([key, code]) => `\n  ${propertyName(key)}: ${indent(code)};`).join("")}\n}`;

function questionCode(question: TrainedQuestion): string {
  const { type, instructions, keys, descriptions } = canonicalForm(question);
  const criteria =
    type === "score"
      ? `[${descriptions.map(literal).join(", ")}]`
      : object(keys.map((key, index) => [key, literal(descriptions[index])]));
  const isPlain = type === "noul" && descriptions.every((description) => description === null);
  const entries: Entry[] = [
    ["type", quoted(type)],
    ["instructions", quoted(instructions)],
    ["criteria", criteria],
  ];
  return object(isPlain ? entries.slice(0, 2) : entries);
}

function questionType({ type, options, open }: TrainedQuestion): string {
  if (type !== "choice") return type === "score" ? "skycmd.ScoreQuestion" : "skycmd.NoulQuestion";
  if (open) return "skycmd.ChoiceQuestion";
  return `skycmd.ChoiceQuestion<${options.map(({ keys }) => quoted(keys[0])).join(" | ")}>`;
}

/** The forms of the states that these questions are about. A field is required if training always had it. */
function formsOf(inputs: Inputs, questions: readonly TrainedQuestion[], isOnly: boolean): string[] {
  const names = inputNames(inputs);
  const own = names.filter((name) => questions.some((question) => question.inputs.includes(name)));
  // An s1 file of format 1 does not say which inputs are whose.
  const used = isOnly || own.length === 0 ? names : own;
  const required = used.filter((name) => questions.every((question) => question.required?.includes(name)));
  return stateTypes(inputs, used, required, inputs.pairs);
}

function stateCode({ family, definition: { inputs } }: Model, sources: readonly TrainedQuestion[][]): string {
  const forms = new Set(sources.flatMap((questions) => formsOf(inputs, questions, sources.length === 1)));
  const takesText = inputs.pairs || inputs.texts.length === 1 || inputs.texts.some(({ name }) => name === PLAIN_TEXT);
  // An s1 model would read an object as JSON text, which is not what it was trained on.
  const states = inputs.pairs && family === "s1" ? "string" : takesText ? "Fields | string" : "Fields";
  const toText = `

/** Fields as a text of keys and values, in the order given. */
export const toText = (fields: Fields): string =>
  Object.entries(fields)
    .filter(([, value]) => value !== null && value !== undefined)
    .map(([key, value]) => \`\${key} \${value}\`)
    .join(" ");`;
  return `/** The model's inputs. \`null\` is a gap. */
export type Fields = ${[...forms].join(" | ")};

export type State = ${states};${inputs.pairs ? toText : ""}`;
}

export function typesModule(model: Model): string {
  const { name, questions } = model.definition;
  const ids = exportedIds(questions);
  const idOf = new Map(questions.map((question, index) => [question, ids[index]]));
  const sources = [...groupBy(questions, ({ source }) => source).values()];
  const sourceNames = distinctNames(sources.map(([{ source }]) => sourceName(source)));
  const namesakes = [...groupBy(questions, ({ id }) => id)];
  const typesById = (alike: readonly TrainedQuestion[]): string => [...new Set(alike.map(questionType))].join(" | ");
  const own = namesakes.map(([id, alike]): Entry => [id, typesById(alike)]);
  const qualified = questions.flatMap((question, index): Entry[] =>
    own.some(([id]) => id === ids[index]) ? [] : [[ids[index], questionType(question)]],
  );
  const bySource = sources.map((asked, index): Entry => {
    const entries = new Map(asked.map((question) => [question.id, `questions[${quoted(idOf.get(question) ?? "")}]`]));
    return [sourceNames[index], object([...entries])];
  });
  const state = stateCode(model, sources);
  const parts = [
    `/* ${EXPORT_MARK} from the model ${quotedInComment(name)}. Export it again after each training. */`,
    'import type * as skycmd from "skycmd";',
    `export const questions = ${object(questions.map((question, index) => [ids[index], questionCode(question)]))} as const;`,
    sources.length > 1 &&
      `/** The questions of each game, or other source. */\nexport const questionsOf = ${object(bySource)} as const;`,
    state,
    `type Learned = ${objectType(own)};`,
    `type Askable = Learned${qualified.length > 0 ? ` & ${objectType(qualified)}` : ""};`,
    `/** A choice may leave options out. */
type Some<Own, Asked> = Own extends skycmd.ChoiceQuestion<infer Key>
  ? Asked extends skycmd.ChoiceQuestion<infer Given> ? ([Given] extends [Key] ? Asked : never) : never
  : Own;

type Checked<Asked> = { [Id in keyof Asked]: Id extends keyof Askable ? Some<Askable[Id], Asked[Id]> : never };

export type Answers = skycmd.AnswersTo<Learned>;

type Explained<Given> = { [Id in keyof Given]: skycmd.Explained<Given[Id]> };

/** An engine that takes only this model's fields, questions and options. */
export interface TypedEngine extends skycmd.Engine {
  ask(state: State, questions?: undefined, options?: skycmd.AskOptions<Learned>): Answers;
  ask<const Asked extends skycmd.Questions & Checked<Asked>>(
    state: State,
    questions: Asked,
    options?: skycmd.AskOptions<NoInfer<Asked>>,
  ): skycmd.AnswersTo<Asked>;
  explain(state: State, questions?: undefined, options?: skycmd.AskOptions<Learned>): Explained<Answers>;
  explain<const Asked extends skycmd.Questions & Checked<Asked>>(
    state: State,
    questions: Asked,
    options?: skycmd.AskOptions<NoInfer<Asked>>,
  ): Explained<skycmd.AnswersTo<Asked>>;
}

export const typed = (engine: skycmd.Engine): TypedEngine => engine as TypedEngine;`,
    // A type that is not used is an error under `noUnusedLocals`. A name in quotes is no use of one.
    ...Object.entries(HELPERS).map(
      ([helper, code]) => state.replace(/"(\\.|[^"\\])*"/g, "").includes(`${helper}<`) && code,
    ),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
