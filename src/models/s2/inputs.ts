/** A named value. A number falls between two knots, each with a table row; a category has a row of its own. */
export interface FieldInput {
  name: string;
  /** Ascending. */
  knots: number[];
  categories: string[];
}

/** The text features that have a table row. */
export interface Vocabulary {
  hashes: Int32Array;
  /** How much each counts: more for a rare one. */
  weights: Float32Array;
}

/** What a model reads. Table rows run field by field, knots before categories, and then through the vocabulary. */
export interface Inputs {
  fields: FieldInput[];
  /** The names of the inputs that hold free text. */
  texts: string[];
  /** Whether a string state may be `key value` pairs. */
  pairs: boolean;
  vocabulary: Vocabulary;
}

/** The name of the input that a plain string fills, where training gave it none. */
export const PLAIN_TEXT = "text";

/** The first table row of each field, and last the number of field rows. */
export function fieldRowStarts({ fields }: Pick<Inputs, "fields">): number[] {
  const starts = [0];
  for (const { knots, categories } of fields) starts.push(starts[starts.length - 1] + knots.length + categories.length);
  return starts;
}

export const inputNames = ({ fields, texts }: Inputs): string[] => [...fields.map(({ name }) => name), ...texts];

/** A category as the model tells it apart from others. */
export const categoryKey = (value: string | number): string => String(value).trim().normalize().toLowerCase();

/** The most features that one state can have. */
export const mostFeatures = ({ fields, vocabulary }: Inputs): number => 2 * fields.length + vocabulary.hashes.length;
