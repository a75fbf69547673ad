// The TypeScript type of a state, from the names and kinds of a model's inputs.
import { getOrCreate } from "../../base/collections.js";
import { nameKey } from "../../base/names.js";
import { isHidden } from "../../inputs/categories.js";
import { type FieldInput, type Inputs, inputNames, kindsOf, sourcesOf } from "../../inputs/inputs.js";
import { isPartOf, type ListInput } from "../../inputs/lists.js";
import { asNumber } from "../../schema/state.js";
import { quoted } from "../text.js";

/** The types that `stateTypes` may name. */
export const HELPERS: Readonly<Record<string, string>> = {
  AnyCase: `/** A model keeps a category in lower case, and reads it in any. */
type AnyCase<Word extends string> = Word | Uppercase<Word> | Capitalize<Word> | Titled<Titled<Word, " ">, "-">;
type Titled<Text extends string, Break extends string> = Text extends \`\${infer Head}\${Break}\${infer Rest}\`
  ? \`\${Capitalize<Head>}\${Break}\${Titled<Rest, Break>}\`
  : Capitalize<Text>;`,
  Many: "type Many<Item> = Item | readonly Many<Item>[];",
};

/** A value of a state, or an object of them, or both. */
class Shape {
  readonly types = new Set<string>();
  readonly members = new Map<string, Shape>();
  isRequired = false;

  add(path: readonly string[], types: Iterable<string>, isRequired: boolean): void {
    this.isRequired ||= isRequired;
    if (path.length === 0) for (const type of types) this.types.add(type);
    else getOrCreate(this.members, path[0], () => new Shape()).add(path.slice(1), types, isRequired);
  }

  /** One item of a list need not have what another has. */
  merge(other: Shape): Shape {
    for (const type of other.types) this.types.add(type);
    for (const [key, member] of other.members) getOrCreate(this.members, key, () => new Shape()).merge(member);
    return this;
  }
}

export const propertyName = (key: string): string => (/^[a-z_$][\w$]*$/i.test(key) ? key : quoted(key));

export const indent = (text: string): string => text.replaceAll("\n", "\n  ");

function objectType({ members }: Shape, isInList: boolean): string {
  const lines = [...members].map(([key, member]) => {
    const type = typeOf(member, isInList);
    return `\n  ${propertyName(key)}${member.isRequired ? "" : "?"}: ${indent(type)};`;
  });
  return `{${lines.join("")}\n}`;
}

/** A vector is a list. A model may have left out its first item, and then the keys could also be an object's. */
function containerTypes(shape: Shape, isInList: boolean): string[] {
  const { members } = shape;
  if (members.size === 0) return [];
  if (![...members.keys()].every((key) => /^(0|[1-9]\d*)$/.test(key))) return [objectType(shape, isInList)];
  const item = [...members.values()].reduce((merged, member) => merged.merge(member), new Shape());
  return [`ArrayLike<${typeOf(item, isInList)}>`, ...(members.has("0") ? [] : [objectType(shape, isInList)])];
}

/** Lists inside a list's items are read whole, so the model cannot tell them from single values. */
function typeOf(shape: Shape, isInList: boolean): string {
  const type = [...shape.types, ...containerTypes(shape, isInList), "null"].join(" | ");
  return isInList ? `Many<${type}>` : type;
}

function fieldTypes({ knots, categories, open }: FieldInput, truth: readonly string[] | undefined): string[] {
  const keys = [...new Set([...categories.filter((key) => !isHidden(key)), ...(truth ?? []).map(nameKey)])];
  const words = keys.filter((key) => knots.length === 0 || asNumber(key) === undefined);
  const cased = words.filter((word) => word !== word.toUpperCase());
  const isOpen = (open && knots.length === 0) || categories.some(isHidden);
  return [
    ...(knots.length > 0 || isOpen ? ["number"] : words.filter((word) => String(asNumber(word)) === word)),
    ...(truth || words.includes("true") || words.includes("false") ? ["boolean"] : []),
    ...(cased.length > 0 ? [`AnyCase<${cased.map(quoted).join(" | ")}>`] : []),
    ...words.filter((word) => !cased.includes(word)).map(quoted),
    // A plain `string` would swallow the known values, which an editor then could not offer.
    ...(isOpen ? ["(string & {})"] : []),
  ];
}

function listType(list: ListInput, inputs: Inputs): string {
  const item = new Shape();
  for (const name of inputNames(inputs).filter((input) => isPartOf(list, input))) {
    const [, part, path] = /^(?::([a-z]+)|\.?\d+)(.*)$/s.exec(name.slice(list.name.length)) as string[];
    if (part === "count") continue;
    const isNumber = inputs.fields.some((field) => field.name === name && field.knots.length > 0);
    item.add(path.split(".").slice(1), isNumber ? ["number"] : ["string", "boolean"], false);
  }
  return `readonly ${item.types.size + item.members.size > 0 ? typeOf(item, true) : "unknown"}[]`;
}

function valueTypes(name: string, inputs: Inputs): string[] {
  const list = inputs.lists.find((candidate) => candidate.name === name);
  if (list) return [listType(list, inputs)];
  const kind = kindsOf(inputs).get(name);
  if (kind === "date") return ["Date", "string", "number"];
  const field = inputs.fields.find((candidate) => candidate.name === name);
  if (field) return fieldTypes(field, inputs.formats.find((format) => format.name === name)?.truth);
  return [kind === "number" ? "number" : kind === "list" ? "readonly unknown[]" : "string"];
}

/**
 * The forms of a state with these inputs. A name with dots may have been a nested field or a table's column, and the
 * engine takes either. With `isFlat` there is only the second.
 */
export function stateTypes(
  inputs: Inputs,
  used: readonly string[],
  required: readonly string[],
  isFlat: boolean,
): string[] {
  const ownersOf = (names: readonly string[]) => new Set(names.flatMap((name) => sourcesOf(inputs, name)));
  const [names, needed] = [ownersOf(used), ownersOf(required)];
  if (names.has("") && inputs.lists.some(({ name }) => name === "")) return valueTypes("", inputs);
  const [nested, flat] = [new Shape(), new Shape()];
  for (const name of names) {
    const types = valueTypes(name, inputs);
    nested.add(name.split("."), types, needed.has(name));
    flat.add([name], types, needed.has(name));
  }
  return [...new Set([...(isFlat ? [] : containerTypes(nested, false)), objectType(flat, false)])];
}
