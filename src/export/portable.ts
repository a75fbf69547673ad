// An s2 model as plain tables, for the writers of C and ONNX.
// F = fields, R = table rows, D = width, H = hidden units, K = a question's options.
import { InputError } from "../base/errors.js";
import { option } from "../base/option-names.js";
import { range } from "../base/statistics.js";
import { optionNames, optionStarts } from "../models/catalog.js";
import type { Runtime } from "../models/runtime.js";
import { decodeWeights, type S2File } from "../models/s2/file.js";
import { S2Scorer } from "../models/s2/scorer.js";
import type { QuestionType } from "../schema/question.js";
import { type ExportedField, exportedFields } from "./fields.js";
import { exportedIds } from "./text.js";

/** That of `LayerNorm` in a residual block. */
export const NORM_EPSILON = 1e-5;

export interface Layer {
  weight: Float32Array; // (outputs, inputs)
  bias: Float32Array; // (outputs)
}

export interface ExportedQuestion {
  id: string;
  type: QuestionType;
  options: string[];
  /** The fields that it reads, in order, and those of them that training always had. */
  inputs: number[];
  required: number[];
  /** It abstains if it knows fewer of its fields than this. */
  minInputs: number;
  heads: (Layer & { temperature: number })[]; // (K, D) at each exit
  /** An exit before the last answers if its risk is at most this. */
  exitRisk: number;
  /** For each option, the risk above which an answer that picks it abstains. */
  maxRisks: number[];
}

export interface PortableModel {
  name: string;
  width: number;
  hidden: number;
  fields: ExportedField[];
  table: Float32Array; // (R, D)
  blocks: { gain: Float32Array; up: Layer; down: Layer }[];
  questions: ExportedQuestion[];
}

/** A limit that no risk is within. */
export const UNMET_LIMIT = -1;

/**
 * An answer's risk is the sum of the other options' probabilities. Thresholds lie close to 1, where a float is too coarse
 * to tell on which side a probability falls. The engine's doubles round a risk under 2^−53 to none.
 */
const riskAt = (threshold: number): number => (threshold > 1 ? UNMET_LIMIT : Math.max(1 - threshold, 2 ** -53));

export function s2Of({ model }: Runtime): S2File {
  if (model.network instanceof S2Scorer) return model.network.file;
  throw new InputError(
    `this is an s1 model, which reads its whole state as text, and C and ONNX take only numbers and categories. Train an s2 model, as with ${option("arch", "s2-nano")}.`,
  );
}

export function portableModel(runtime: Runtime): PortableModel {
  const model = s2Of(runtime);
  const { name, inputs, questions } = model.definition;
  const fields = exportedFields(inputs);
  const { width, hidden, blocks } = model.definition.sizes;
  const weights = decodeWeights(model);
  const tensor = (key: string): Float32Array => weights.get(key) as Float32Array;
  const layer = (key: string): Layer => ({ weight: tensor(`${key}.weight`), bias: tensor(`${key}.bias`) });
  const indices = (names: readonly string[] = []): number[] =>
    range(fields.length).filter((index) => names.includes(fields[index].name));
  const hasRows = (field: number): boolean => fields[field].knots.length + fields[field].categories.length > 0;
  const [ids, starts] = [exportedIds(questions), optionStarts(questions)];
  const exported = questions.map((question, index): ExportedQuestion => {
    const [first, end] = starts.slice(index);
    const exitThreshold = runtime.options.exitThreshold ?? question.exit_threshold;
    return {
      id: ids[index],
      type: question.type,
      options: question.type === "score" ? optionNames(question) : question.options.map(({ keys }) => keys[0]),
      inputs: indices(question.inputs),
      required: indices(question.required).filter(hasRows),
      minInputs: Math.max(1, question.least_inputs ?? 0),
      heads: question.exits.map(({ temperature }, exit) => {
        const { weight, bias } = layer(`exit.${exit}`);
        return { weight: weight.subarray(first * width, end * width), bias: bias.subarray(first, end), temperature };
      }),
      exitRisk: exitThreshold < 1 ? riskAt(exitThreshold) : UNMET_LIMIT,
      maxRisks: question.abstain_below.map((threshold, key) =>
        key === question.out_of_scope ? UNMET_LIMIT : riskAt(threshold),
      ),
    };
  });
  return {
    name,
    width,
    hidden,
    fields,
    table: tensor("state_embd.weight"),
    blocks: range(blocks).map((block) => ({
      gain: tensor(`blk.${block}.ffn_norm.weight`),
      up: layer(`blk.${block}.ffn_up`),
      down: layer(`blk.${block}.ffn_down`),
    })),
    questions: exported,
  };
}

/** (rows, columns) → (columns, rows) */
export function transposed(matrix: Float32Array, columns: number): Float32Array {
  const rows = matrix.length / columns;
  return matrix.map((_, index) => matrix[(index % rows) * columns + Math.floor(index / rows)]);
}
