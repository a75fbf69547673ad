import { groupBy } from "../base/collections.js";
import { sum } from "../base/statistics.js";
import type { Precision } from "../gguf/precision.js";
import type { Json } from "../schema/json.js";
import type { QuestionType } from "../schema/question.js";
import { canonicalForm } from "./catalog.js";
import { ARCHITECTURE, FORMAT_VERSION } from "./s2/file.js";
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
}

export interface InputInfo {
  name: string;
  kind: "number" | "category" | "text";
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
  const fields = inputs.fields.map(({ name, knots, categories }): InputInfo => {
    if (knots.length === 0) return { name, kind: "category", categories };
    return {
      name,
      kind: "number",
      range: [knots[0], knots[knots.length - 1]],
      ...(categories.length > 0 && { categories }),
    };
  });
  const temperatures = [...groupBy(questions, ({ id }) => id).values()].flatMap((namesakes) =>
    namesakes.map(({ id, source, temperatures }) => [namesakes.length > 1 ? `${source}/${id}` : id, temperatures]),
  );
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
      const { source, instructions: wordings, inputs, exit_threshold } = question;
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
      };
    }),
    inputs: [...fields, ...inputs.texts.map((name): InputInfo => ({ name, kind: "text" }))],
    temperatures: Object.fromEntries(temperatures),
    training,
  });
}
