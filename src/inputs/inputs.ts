import { dateFields } from "./date-fields.js";

/** A named value. A number falls between two knots, each with a table row; a category has a row of its own. */
export interface FieldInput {
  name: string;
  /** Ascending. */
  knots: number[];
  categories: string[];
}

export interface TextInput {
  name: string;
  /** A text abstains if less than this share of it is known to the model. */
  familiar_from: number;
  /** Whether training had texts with no letters, such as codes. If not, such a text abstains. */
  letterless: boolean;
}

/** The text features that have a table row. */
export interface Vocabulary {
  hashes: Int32Array;
  /** How much each counts: more for a rare one. */
  weights: Float32Array;
  /** What a feature that has no row would count, at least. It shrinks the known ones of an unfamiliar text. */
  unknownWeight: number;
}

/** What a model reads. Table rows run field by field, knots before categories, and then through the vocabulary. */
export interface Inputs {
  fields: FieldInput[];
  texts: TextInput[];
  /** The names of the inputs that hold dates. Each is read into fields of its own: see dates.ts. */
  dates: string[];
  /** Whether a string state may be `key value` pairs. */
  pairs: boolean;
  vocabulary: Vocabulary;
}

export const NO_INPUTS: Inputs = {
  fields: [],
  texts: [],
  dates: [],
  pairs: false,
  vocabulary: { hashes: new Int32Array(0), weights: new Float32Array(0), unknownWeight: 0 },
};

/** The name of the input that a plain string fills, where training gave it none. */
export const PLAIN_TEXT = "text";

/** The first table row of each field, and last the number of field rows. */
export function fieldRowStarts({ fields }: Pick<Inputs, "fields">): number[] {
  const starts = [0];
  for (const { knots, categories } of fields) starts.push(starts[starts.length - 1] + knots.length + categories.length);
  return starts;
}

export const inputNames = ({ fields, texts }: Inputs): string[] => [...fields, ...texts].map(({ name }) => name);

/** The names that a state gives its values under: a date's, and not those of its fields. */
export function stateNames(inputs: Inputs): string[] {
  const derived = new Set(inputs.dates.flatMap(dateFields));
  return [...inputNames(inputs).filter((name) => !derived.has(name)), ...inputs.dates];
}

/** The most features that one state can have. */
export const maxFeatures = ({ fields, vocabulary }: Inputs): number => 2 * fields.length + vocabulary.hashes.length;
