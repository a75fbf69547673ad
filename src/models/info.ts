import { isHidden } from "../inputs/categories.js";
import { type Inputs, kindsOf, stateNames } from "../inputs/inputs.js";
import type { Json } from "../schema/json.js";
import type { QuestionType } from "../schema/question.js";
import type { InputKind } from "../schema/state.js";
import { canonicalForm, takesAnyOption } from "./catalog.js";
import type { ModelFacts } from "./definition.js";
import type { Model } from "./model.js";
import type { TargetPoint } from "./policy.js";

export interface QuestionInfo {
  id: string;
  source: string;
  type: QuestionType;
  /** The canonical wording, with its keys and option texts. */
  instructions: string;
  keys: string[];
  options: string[];
  /** Whether it takes options that it never saw. */
  open?: true;
  /** Every wording of the instructions that the model answers. */
  wordings: string[];
  inputs: string[];
  exit_threshold: number;
  /** For each key, the probability under which an answer that picks it abstains. Above 1 it always does. An open choice ends with the one for requests that have a new option. */
  abstain_below: number[];
  /** For a question from labelled rows: the target of those thresholds, and all that `targetAccuracy` can choose. */
  target_accuracy?: number;
  target_curve?: TargetPoint[];
  /** For a question from a table: what its column says for each key. */
  values?: string[];
}

export interface InputInfo {
  name: string;
  kind: InputKind;
  /** The least and greatest number that the model tells apart. */
  range?: [number, number];
  /** Those that the file holds as text, and the number that it holds only as hashes. */
  categories?: string[];
  hidden_categories?: number;
  /** How training wrote its values, where it showed that. */
  unit?: string;
  decimal?: "point" | "comma";
  date_order?: "dmy" | "mdy";
  has_time?: boolean;
}

export interface ModelInfo extends ModelFacts {
  name: string;
  family: string;
  file_bytes: number;
  n_blocks: number;
  /** Empty for an s1 file from elsewhere, which answers any question. */
  questions: QuestionInfo[];
  inputs: InputInfo[];
  training: Record<string, Json>;
}

function describeInputs(inputs: Inputs): InputInfo[] {
  const kinds = kindsOf(inputs);
  const fields = new Map(inputs.fields.map((field) => [field.name, field]));
  const formats = new Map(inputs.formats.map((format) => [format.name, format]));
  const described = stateNames(inputs).map((name): InputInfo => {
    const kind = kinds.get(name) as InputKind;
    const { knots = [], categories = [] } = fields.get(name) ?? {};
    const { unit, decimal, order, has_time } = formats.get(name) ?? {};
    const readable = categories.filter((category) => !isHidden(category));
    return {
      name,
      kind,
      ...(knots.length > 0 && { range: [knots[0], knots[knots.length - 1]] }),
      ...((kind === "category" || readable.length > 0) && { categories: readable }),
      ...(readable.length < categories.length && { hidden_categories: categories.length - readable.length }),
      ...(unit && { unit }),
      ...(decimal === "comma" && { decimal }),
      ...(order && { date_order: order }),
      ...(has_time && { has_time }),
    };
  });
  const rank = ({ kind }: InputInfo): number => ["date", "list", "text"].indexOf(kind);
  return described.sort((first, second) => rank(first) - rank(second));
}

export function describeModel(model: Model, fileBytes: number): ModelInfo {
  const { name, inputs, questions } = model.definition;
  const { seen_rows: _, ...training } = model.definition.training;
  const { temperatures, ...facts } = model.facts();
  return structuredClone({
    name,
    family: model.family,
    ...facts,
    file_bytes: fileBytes,
    n_blocks: model.layers,
    questions: questions.map((question) => {
      const { id, type, instructions, keys, options } = canonicalForm(question);
      const { source, instructions: wordings, inputs, exit_threshold, abstain_below, labels } = question;
      const { target_accuracy, target_curve } = question;
      return {
        id,
        source,
        type,
        instructions,
        keys: [...keys],
        options: [...options],
        ...(takesAnyOption(question) && { open: true }),
        wordings,
        inputs,
        exit_threshold,
        abstain_below,
        ...(target_curve && { target_accuracy, target_curve }),
        ...(labels && { values: labels.values }),
      };
    }),
    inputs: describeInputs(inputs),
    temperatures,
    training,
  });
}
