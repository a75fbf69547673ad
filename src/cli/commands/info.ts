import { listNames } from "../../base/errors.js";
import { count, percent } from "../../base/format.js";
import { Engine } from "../../models/engine.js";
import type { InputInfo, ModelInfo, QuestionInfo } from "../../models/info.js";
import { valueText } from "../../schema/json.js";
import { emit, formatTable, type JsonFlag } from "../print/output.js";

function describeInput({ kind, range, categories }: InputInfo): string {
  const parts = [
    range && `a number from ${range[0]} to ${range[1]}`,
    categories && `one of ${listNames(categories, 10)}`,
  ];
  return (kind !== "text" && kind !== "date" && parts.filter(Boolean).join(", or ")) || kind;
}

const TARGETS_SHOWN = [0.8, 0.9, 0.95, 0.98, 0.99];

function describeThresholds(thresholds: readonly number[]): string {
  const distinct = [...new Set(thresholds)].sort((first, second) => first - second);
  if (distinct.join() === "0") return "abstains only on a state that it cannot read";
  const texts = distinct.map((threshold) => (threshold > 1 ? "any probability" : threshold));
  return `abstains under ${texts.length > 2 ? `${texts[0]} to ${texts.at(-1)}, by option` : texts.join(" or ")}`;
}

function describeTargets({ target_accuracy, target_curve = [] }: QuestionInfo): string[] {
  return target_curve
    .filter((point) => point.target_accuracy === target_accuracy || TARGETS_SHOWN.includes(point.target_accuracy))
    .map((point) => {
      const basis = point.coverage > 0 && point.target_accuracy > 0 && (point.assured ? ", assured" : ", estimated");
      const inUse = point.target_accuracy === target_accuracy ? " (in use)" : "";
      return `target accuracy ${point.target_accuracy}: answers ${percent(point.coverage)}${basis || ""}${inUse}`;
    });
}

function formatInfo(info: ModelInfo): string {
  const temperatures = new Map(Object.entries(info.temperatures));
  const [isS1, { encoder }] = [info.family === "s1", info];
  const version = info.format_version ? `, format version ${info.format_version}` : "";
  const facts = Object.entries({
    name: info.name,
    architecture: `${info.arch}, width ${info.hidden_size}, ${info.n_blocks} blocks, ${count(info.n_params)} parameters`,
    encoder:
      encoder &&
      `${encoder.distilled ? "distilled from " : ""}${encoder.origin}${encoder.tuned ? ", fine-tuned" : ""}, licence ${encoder.licence}, up to ${encoder.max_tokens} tokens`,
    prompts: isS1 && `up to ${info.max_tokens} tokens, from a vocabulary of ${count(info.vocab_size ?? 0)}`,
    temperatures: isS1 && [...temperatures].map((entry) => entry.join(" ")).join(", "),
    file: `${count(info.file_bytes)} bytes, ${info.precision}${version}`,
    training: Object.entries(info.training)
      .map(([key, value]) => `${key} ${valueText(value)}`)
      .join(", "),
  }).filter((row): row is [string, string] => Boolean(row[1]));
  if (info.questions.length === 0) return `${formatTable(facts)}\nIt lists no questions, and answers any.\n`;
  const questions = info.questions.flatMap((question) => {
    const { id, source, type, instructions, keys, wordings, exit_threshold, abstain_below, values = keys } = question;
    const fitted = temperatures.get(`${source}/${id}`) ?? temperatures.get(id) ?? [];
    const details = [
      `options: ${listNames(values)}`,
      describeThresholds(abstain_below),
      ...describeTargets(question),
      `from ${source}${wordings.length > 1 ? `; ${wordings.length} wordings` : ""}` +
        (isS1 ? "" : `; temperatures ${fitted.join(", ")}; τ ${exit_threshold}`),
    ];
    const wording = wordings.length > 0 ? instructions : "(any wording, under this id)";
    return [[id, type, wording], ...details.map((line) => ["", "", line])];
  });
  const inputs = info.inputs.map((input) => [input.name, describeInput(input)]);
  return `${formatTable(facts)}\nQuestions\n${formatTable(questions)}\nInputs\n${formatTable(inputs)}`;
}

export async function infoCommand(model: string, flags: JsonFlag): Promise<void> {
  const info = (await Engine.load(model)).info();
  await emit(info, flags, () => formatInfo(info));
}
