import { sum } from "../base/statistics.js";
import type { Precision } from "../gguf/precision.js";
import type { Json } from "../schema/json.js";
import type { QuestionType } from "../schema/question.js";
import type { InputKind } from "../schema/state.js";
import { canonicalForm, uniqueIds } from "./catalog.js";
import { ARCHITECTURE, FORMAT_VERSION } from "./s2/file.js";
import { stateNames } from "./s2/inputs.js";
import type { S2Model } from "./s2/model.js";

export interface QuestionInfo {
  id: string;
  source: string;
  type: QuestionType;
  /** The canonical wording, with its keys and option texts. */
  instructions: string;
  keys: string[];
  options: string[];
  /** Every wording of the instructions that the model answers. */
  wordings: string[];
  inputs: string[];
  exit_threshold: number;
  /** For each key, the probability under which an answer that picks it abstains. Above 1 it always does. */
  abstain_below: number[];
  /** For a question from a table: what its column says for each key. */
  values?: string[];
}

export interface InputInfo {
  name: string;
  kind: InputKind;
  /** The least and greatest number that the model tells apart. */
  range?: [number, number];
  categories?: string[];
}

export interface ModelInfo {
  name: string;
  arch: string;
  family: string;
  format_version: number;
  precision: Precision;
  n_params: number;
  file_bytes: number;
  hidden_size: number;
  n_blocks: number;
  questions: QuestionInfo[];
  inputs: InputInfo[];
  /** For each question, the temperature at each exit. Where two share an id, the key is `source/id`. */
  temperatures: Record<string, number[]>;
  training: Record<string, Json>;
}

export function describeModel({ definition, file, network }: S2Model, fileBytes: number): ModelInfo {
  const { name, sizes, inputs, questions, training } = definition;
  const named = new Set(stateNames(inputs));
  const fields = inputs.fields
    .filter(({ name }) => named.has(name))
    .map(({ name, knots, categories }): InputInfo => {
      if (knots.length === 0) return { name, kind: "category", categories };
      return {
        name,
        kind: "number",
        range: [knots[0], knots[knots.length - 1]],
        ...(categories.length > 0 && { categories }),
      };
    });
  const temperatures = uniqueIds(questions).map((id, place) => [id, questions[place].temperatures]);
  return structuredClone({
    name,
    arch: ARCHITECTURE,
    family: "s2",
    format_version: FORMAT_VERSION,
    precision: file.precision,
    n_params: sum(network.workspace.parameters.map(({ size }) => size)),
    file_bytes: fileBytes,
    hidden_size: sizes.width,
    n_blocks: sizes.blocks,
    questions: questions.map((question) => {
      const { id, type, instructions, keys, options } = canonicalForm(question);
      const { source, instructions: wordings, inputs, exit_threshold, abstain_below, labels } = question;
      return {
        id,
        source,
        type,
        instructions,
        keys: [...keys],
        options: [...options],
        wordings,
        inputs,
        exit_threshold,
        abstain_below,
        ...(labels && { values: labels.values }),
      };
    }),
    inputs: [
      ...fields,
      ...inputs.dates.map((name): InputInfo => ({ name, kind: "date" })),
      ...inputs.texts.map(({ name }): InputInfo => ({ name, kind: "text" })),
    ],
    temperatures: Object.fromEntries(temperatures),
    training,
  });
}
