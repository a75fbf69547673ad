// In C and ONNX a state is one float for each field. NaN is a gap, and a category is a float too: its code.
import { InputError, listNames } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { option } from "../base/option-names.js";
import { isHidden } from "../inputs/categories.js";
import { comparedColumns } from "../inputs/comparisons.js";
import { type FieldInput, fieldRowStarts, type Inputs, ownerOf } from "../inputs/inputs.js";
import { readValue, type ValueFormat } from "../inputs/values.js";
import { Featurizer, usualRange } from "../models/featurizer.js";
import { asNumber, type State } from "../schema/state.js";
import { MAX_FLOAT, MIN_NORMAL, roundDown, roundUp } from "./float32.js";

export interface ExportedField {
  name: string;
  firstRow: number;
  knots: number[];
  /** A float beyond these is out of range. */
  min: number;
  max: number;
  /** In the order of their rows, which follow the knots'. A hidden one has its hash for a key. */
  categories: { key: string; code: number }[];
  /** The numbers that are gaps, as −999 is where training was told so. */
  gaps: number[];
  isOpen: boolean;
}

/** Where a number could be meant as itself, a word's code is one that no measurement comes to by chance. */
const wordCode = (index: number): number => Math.fround(Number(`${7001 + index}e33`));

/** Stands for a word that the model does not know, in any field. */
export const UNKNOWN_WORD = wordCode(-1);

/** A field warns if floats are further apart than this share of its range. */
const MAX_STEP = 1e-4;

function categoryCodes({ knots, categories }: FieldInput, format: ValueFormat | undefined): number[] {
  const truth = (format?.truth ?? ["false", "true"]).map(nameKey);
  const takesNumbers = knots.length > 0 || categories.some((key) => isHidden(key) || asNumber(key) !== undefined);
  const hasTruth = knots.length === 0 && categories.some((key) => truth.includes(key));
  const taken = new Set<number>();
  let next = hasTruth ? 2 : 0;
  return categories.map((key, index) => {
    const own = Math.fround(hasTruth && truth.includes(key) ? truth.indexOf(key) : (asNumber(key) ?? Number.NaN));
    if (knots.length > 0 || !Number.isFinite(own) || taken.has(own)) return takesNumbers ? wordCode(index) : next++;
    taken.add(own);
    return own;
  });
}

/** In a column of ticks, 0 is the empty cell. */
function numbersThatAreGaps(format: ValueFormat | undefined): number[] {
  if (!format) return [];
  const numbers = [0, ...(format.gaps ?? []).flatMap((text) => asNumber(text) ?? [])];
  return [...new Set(numbers.filter((number) => readValue(format, number) === undefined).map(Math.fround))];
}

export function exportedFields(inputs: Inputs): ExportedField[] {
  if (inputs.comparisons) {
    throw new InputError(
      `this model compares ${listNames(comparedColumns(inputs.comparisons))}, which C and ONNX cannot. Train it with ${option("compare", "none")}.`,
    );
  }
  const texts = new Set(inputs.texts.map(({ name }) => ownerOf(inputs, name) || "(the list)"));
  if (texts.size > 0) {
    throw new InputError(
      `this model reads ${listNames(texts)} as text, and C and ONNX take only numbers and categories. Train it without that (${option("ignore")}), or with it as a category (${option("kinds")}).`,
    );
  }
  const huge = inputs.fields.filter(({ knots }) =>
    knots.some((knot, index) => Math.max(Math.abs(knot), knot - (knots[index - 1] ?? knot)) > MAX_FLOAT),
  );
  if (huge.length > 0) {
    throw new InputError(
      `the numbers of ${listNames(huge.map(({ name }) => name))} are too large for 32-bit floats. Change the unit, and train again.`,
    );
  }
  const starts = fieldRowStarts(inputs);
  return inputs.fields.map((field, index) => {
    const format = inputs.formats.find(({ name }) => name === field.name);
    const codes = categoryCodes(field, format);
    const [min, max] = usualRange(field);
    return {
      name: field.name,
      firstRow: starts[index],
      knots: field.knots,
      min: roundUp(min),
      max: roundDown(max),
      categories: field.categories.map((key, category) => ({ key, code: codes[category] })),
      gaps: numbersThatAreGaps(format).filter((gap) => Number.isFinite(gap) && !codes.includes(gap)),
      isOpen: Boolean(field.open),
    };
  });
}

export function fieldWarnings(inputs: Inputs): string[] {
  const isCoarse = ({ knots }: FieldInput): boolean => {
    const [first, last] = [knots[0], knots[knots.length - 1]];
    const step = Math.max(2 ** -23 * Math.max(Math.abs(first), Math.abs(last)), MIN_NORMAL);
    return knots.length > 1 && step > MAX_STEP * (last - first);
  };
  const coarse = inputs.fields.filter(isCoarse).map(({ name }) => name);
  const hidden = inputs.fields.filter(({ categories }) => categories.some(isHidden));
  return [
    coarse.length > 0 &&
      `32-bit floats are too coarse for ${listNames(coarse)}, so answers may differ from the engine's. Subtract a typical value, or change the unit, and train again.`,
    hidden.length > 0 &&
      `the model hides categories of ${listNames(new Set(hidden.map(({ name }) => ownerOf(inputs, name))))}, so the export cannot name them. Get their codes from encodeState or the header's _code function, or train with ${option("reveal")}.`,
  ].filter((warning) => warning !== false);
}

/** Makes the function from a state, as the engine takes it, to its floats. */
export function stateEncoder(inputs: Inputs): (state: State) => Float32Array {
  const fields = exportedFields(inputs);
  const featurizer = new Featurizer(inputs);
  return (state) => {
    featurizer.read(state);
    const floats = Float32Array.from(fields, ({ firstRow, knots, categories }, index) => {
      let value = featurizer.isGiven(index) ? UNKNOWN_WORD : Number.NaN;
      featurizer.forEachRow(firstRow, firstRow + knots.length + categories.length, (row) => {
        const number = Math.min(MAX_FLOAT, Math.max(-MAX_FLOAT, featurizer.numbers[index]));
        value = categories[row - firstRow - knots.length]?.code ?? number;
      });
      return value;
    });
    for (const { code, input } of featurizer.doubts)
      if (code === "unreadable_value") floats[input] = Number.POSITIVE_INFINITY;
    return floats;
  };
}
