import type { InputKind } from "../schema/state.js";
import { type Comparison, comparedColumns, comparisonName } from "./comparisons.js";
import { dateFields } from "./date-fields.js";
import { isPartOf, type ListInput } from "./lists.js";
import type { Rarities } from "./similarity.js";
import type { ValueFormat } from "./values.js";

/** A named value. A number falls between two knots, each with a table row; a category has a row of its own. */
export interface FieldInput {
  name: string;
  /** Ascending. */
  knots: number[];
  /** The commonest first. Some may be hashes: see categories.ts. */
  categories: string[];
  /** The least and the greatest number of training, where they lie well beyond the knots. */
  range?: [number, number];
  /** Whether a value that training never had is no surprise, as with a city, or the length of a list. */
  open?: boolean;
}

export interface TextInput {
  name: string;
  /** A text abstains if less than this share of it is known to the model. */
  familiar_from: number;
  /** Whether training had texts with no letters, such as codes. If not, such a text abstains. */
  letterless: boolean;
  /** Whether it is read without HTML and accents. Format 1 read them. */
  cleaned?: boolean;
  /** The words of a long text of training, and of a very long one. A longer line is read in pieces of the first length too. */
  lengths?: [number, number];
}

/** The text features that have a table row. */
export interface Vocabulary {
  hashes: Int32Array;
  /** How much each counts: more for a rare one. */
  weights: Float32Array;
  /** What a feature that has no row would count, at least. It shrinks the known ones of an unfamiliar text. */
  unknownWeight: number;
  /** How much each speaks for the model's own subject. */
  topicality?: Float32Array;
}

/** What a model reads. Table rows run field by field, knots before categories, and then through the vocabulary. */
export interface Inputs {
  fields: FieldInput[];
  texts: TextInput[];
  /** The names of the inputs that hold dates. Each is read into fields of its own: see date-fields.ts. */
  dates: string[];
  /** The lists that are read whole, each into fields and texts of its own. */
  lists: ListInput[];
  /** How values were written. A game's have no format, nor have those of format 1: they are taken as they come. */
  formats: ValueFormat[];
  /** Whether a string state may be `key value` pairs. */
  pairs: boolean;
  vocabulary: Vocabulary;
  /** The columns that are compared. Each pair is read into fields of its own, and a column need be no other input. */
  comparisons?: Comparison[];
  /** For a model that compares texts. */
  rarities?: Rarities;
}

export const NO_INPUTS: Inputs = {
  fields: [],
  texts: [],
  dates: [],
  lists: [],
  formats: [],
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

type Owners = Pick<Inputs, "dates" | "lists" | "comparisons">;

export const comparisonOf = ({ comparisons }: Owners, input: string): Comparison | undefined =>
  comparisons?.find((comparison) => input.startsWith(`${comparisonName(comparison)}:`));

/** The name under which a state gives the value that a field or a text is read from. For a figure, that of its pair. */
export function ownerOf(inputs: Owners, input: string): string {
  const { dates, lists } = inputs;
  const comparison = comparisonOf(inputs, input);
  if (comparison) return comparisonName(comparison);
  const list = lists.find((candidate) => isPartOf(candidate, input));
  return list?.name ?? dates.find((date) => input.startsWith(date) && dateFields(date).includes(input)) ?? input;
}

/** The names of the state's values that a field or a text is read from. */
export function sourcesOf(inputs: Owners, input: string): string[] {
  const comparison = comparisonOf(inputs, input);
  return comparison ? comparedColumns([comparison]) : [ownerOf(inputs, input)];
}

/** What stays or goes as one: a date, a list or a pair, and not their parts. */
export function ownerNames(inputs: Inputs): string[] {
  const names = inputNames(inputs);
  const owners = names.map((name) => ownerOf(inputs, name));
  return [...new Set([...names.filter((name, index) => name === owners[index]), ...owners])];
}

/** The names that a state gives its values under. */
export function stateNames(inputs: Inputs): string[] {
  const pairs = inputs.comparisons?.map(comparisonName) ?? [];
  const own = ownerNames(inputs).filter((name) => !pairs.includes(name));
  return [...new Set([...own, ...comparedColumns(inputs.comparisons)])];
}

/** A field may hold numbers and categories, and is called by the first. */
export function kindsOf(inputs: Inputs | undefined): Map<string, InputKind> {
  const { fields, texts, dates, lists, formats, comparisons } = inputs ?? NO_INPUTS;
  const compared = comparedColumns(comparisons);
  return new Map<string, InputKind>([
    ...formats.filter(({ name }) => compared.includes(name)).map(({ name, kind }) => [name, kind] as const),
    ...fields.map(({ name, knots }) => [name, knots.length > 0 ? "number" : "category"] as const),
    ...texts.map(({ name }) => [name, "text"] as const),
    ...dates.map((name) => [name, "date"] as const),
    ...lists.map(({ name }) => [name, "list"] as const),
  ]);
}

/** The same with only some of the fields and texts. The vocabulary and the comparisons are left as they are. */
export function withOnly(inputs: Inputs, isKept: (input: string) => boolean): Inputs {
  const [fields, texts] = [
    inputs.fields.filter(({ name }) => isKept(name)),
    inputs.texts.filter(({ name }) => isKept(name)),
  ];
  const names = new Set([...fields, ...texts].map(({ name }) => name));
  const dates = inputs.dates.filter((date) => dateFields(date).some((name) => names.has(name)));
  const lists = inputs.lists.filter((list) => [...names].some((name) => isPartOf(list, name)));
  const sources = [...dates, ...comparedColumns(inputs.comparisons)];
  const formats = inputs.formats.filter(({ name }) => names.has(name) || sources.includes(name));
  const { vocabulary } = texts.length > 0 ? inputs : NO_INPUTS;
  return { ...inputs, fields, texts, dates, lists, formats, vocabulary };
}

/** The most features that one state can have. */
export const maxFeatures = ({ fields, vocabulary }: Inputs): number => 2 * fields.length + vocabulary.hashes.length;
