// A model's constants, as the arrays that runtime.ts reads.

import { range, sum } from "../../base/statistics.js";
import { type ExportedField, UNKNOWN_WORD } from "../fields.js";
import { shortest } from "../float32.js";
import { type Layer, NORM_EPSILON, type PortableModel, transposed } from "../portable.js";
import { type Segment, segmentsOf } from "../segments.js";
import { TILES } from "./kernels.js";
import { TYPES } from "./runtime.js";

const PER_LINE = 8;

const doubleLiteral = (value: number): string => String(value).replace(/^-?\d+$/, "$&.0");

export const floatLiteral = (value: number): string =>
  Number.isFinite(value) ? `${doubleLiteral(shortest(value))}f` : String(value).toUpperCase();

/** C has no empty array, so one that is never read gets a 0. */
export function array(type: string, name: string, items: readonly (string | number)[], perLine = PER_LINE): string {
  const lines = range(Math.ceil(items.length / perLine)).map((line) =>
    items.slice(line * perLine, (line + 1) * perLine).join(", "),
  );
  return `static const ${type} ${name}[] = {\n  ${lines.join(",\n  ") || 0}\n};`;
}

function floats(name: string, parts: readonly ArrayLike<number>[], type = "float"): string {
  const literals = parts.flatMap((part) => Array.from(part, floatLiteral));
  return array(type, name, literals);
}

const weights = (name: string, parts: readonly ArrayLike<number>[]): string => floats(name, parts, "float @_ALIGNED");

/** The running totals before each count. */
function startsOf(counts: readonly number[]): number[] {
  let total = 0;
  return counts.map((count) => {
    total += count;
    return total - count;
  });
}

function flagsOf({ isGap, row, between, isDoubtful }: Segment): string {
  const flags = Object.entries({ GAP: isGap, KNOWN: row !== undefined, MIXED: between, DOUBTFUL: isDoubtful });
  return flags.flatMap(([name, isSet]) => (isSet ? `@_${name}` : [])).join(" | ") || "0";
}

function fieldTables(fields: readonly ExportedField[]): string[] {
  const byField = fields.map(segmentsOf);
  const segments = byField.flat();
  const rows = segments.map(({ row = 0 }) => row);
  const knots = fields.flatMap(({ knots, categories }) => [...knots, ...categories.map(() => 0)]);
  return [
    array("int", "$_first_segments", startsOf([...byField.map(({ length }) => length), 0])),
    floats("$_starts", [segments.map(({ start }) => start)]),
    array("int", "$_rows", rows),
    array("unsigned char", "$_flags", segments.map(flagsOf)),
    array("double", "$_knots", knots.map(doubleLiteral)),
  ];
}

/** (outputs, width) → (outputs / tile, width, tile) */
const tiled = (weight: Float32Array, width: number, tile: number): Float32Array[] =>
  range(weight.length / width / tile).map((index) =>
    transposed(weight.subarray(index * tile * width, (index + 1) * tile * width), width),
  );

/** Those of all questions, in whole tiles. */
const optionCount = ({ questions }: PortableModel): number =>
  Math.ceil(sum(questions.map(({ options }) => options.length)) / TILES.heads) * TILES.heads;

function questionTables(model: PortableModel): string[] {
  const { questions, blocks, width } = model;
  const firstOptions = startsOf(questions.map(({ options }) => options.length));
  const firstInputs = startsOf(questions.map(({ inputs }) => inputs.length));
  const rows = questions.map(({ options, inputs, minInputs, exitRisk, heads }, index) => {
    const counts = [firstOptions[index], options.length, firstInputs[index], inputs.length, minInputs];
    const temperatures = heads.map(({ temperature }) => floatLiteral(temperature)).join(", ");
    return `{${counts.join(", ")}, ${floatLiteral(exitRisk)}, {${temperatures}}}`;
  });
  const stacked = (exit: number, part: keyof Layer, rowLength: number): Float32Array => {
    const values = new Float32Array(optionCount(model) * rowLength);
    for (const [index, { heads }] of questions.entries())
      values.set(heads[exit][part], firstOptions[index] * rowLength);
    return values;
  };
  const heads = range(blocks.length + 1).flatMap((exit) => tiled(stacked(exit, "weight", width), width, TILES.heads));
  const biases = range(blocks.length + 1).map((exit) => stacked(exit, "bias", 1));
  const inputs = questions.flatMap((question) => question.inputs);
  const required = questions.flatMap(({ inputs, required }) => inputs.map((input) => Number(required.includes(input))));
  return [
    array("$_question", "$_questions", rows, 1),
    array("int", "$_inputs", inputs),
    array("unsigned char", "$_required", required),
    floats("$_max_risks", [questions.flatMap(({ maxRisks }) => maxRisks)]),
    weights("$_heads", heads),
    floats("$_head_bias", biases),
  ];
}

function blockTables({ blocks, width, hidden }: PortableModel): string[] {
  return Object.entries({
    $_gain: blocks.map(({ gain }) => gain),
    $_up: blocks.flatMap(({ up }) => tiled(up.weight, width, TILES.up)),
    $_up_bias: blocks.map(({ up }) => up.bias),
    $_down: blocks.map(({ down }) => transposed(down.weight, hidden)),
    $_down_bias: blocks.map(({ down }) => down.bias),
  }).map(([name, parts]) => weights(name, parts));
}

export function tables(model: PortableModel): string {
  const { fields, questions } = model;
  const sizes = {
    FIELDS: fields.length,
    WIDTH: model.width,
    HIDDEN: model.hidden,
    BLOCKS: model.blocks.length,
    QUESTIONS: questions.length,
    OPTIONS: optionCount(model),
    EPSILON: floatLiteral(NORM_EPSILON),
    WORD: `((float)${floatLiteral(UNKNOWN_WORD)})`,
  };
  return [
    ...Object.entries(sizes).map(([name, size]) => `#define @_${name} ${size}`),
    `\n${TYPES}\n`,
    ...fieldTables(fields),
    ...questionTables(model),
    weights("$_table", [model.table]),
    ...(model.blocks.length > 0 ? blockTables(model) : []),
  ].join("\n");
}
