// Tags as labelling tools, Python and people write them.
import { cellText } from "../data/profile.js";
import type { Cell } from "../data/table.js";
import { isObject, memberOf } from "../schema/json.js";
import { isGap } from "../schema/state.js";

export const USUAL_SEPARATORS = ",;|";

/** A list, tuple or set as JSON, Python, NumPy or PostgreSQL prints it, or in Label Studio's wrapper. */
const BRACKETED =
  /^(?:(?:\{\s*["']choices["']:\s*|array\()?\[(.*)\](?:\s*\}|(?:, dtype=[^)]*)?\))?|\{(.*)\}|\((['"].*|[\d, ]*)\)|set\(\))$/s;
const LIST_ITEM = /"([^"\\]*(?:\\.[^"\\]*)*)"|'([^'\\]*(?:\\.[^'\\]*)*)'|([^,;|\s][^,;|\n]*)/gs;

/** Tools wrap a label in an object that says more about it. */
function itemText(item: unknown): string {
  const named = isObject(item) && (memberOf(item, "value") ?? memberOf(item, "label") ?? memberOf(item, "name"));
  return cellText((named === false ? item : (named ?? [item])) as Cell) ?? "";
}

const unescapeItem = (text: string): string =>
  text.replace(/\\(?:u([\da-f]{4})|(.))/gis, (_, code, character) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : character,
  );

/** The items of a list, or of a text that prints one. */
export function listItems(cell: Cell): string[] | undefined {
  if (Array.isArray(cell)) return cell.flat().map(itemText).filter(Boolean);
  const found = typeof cell === "string" ? BRACKETED.exec(cell.trim()) : null;
  if (!found) return undefined;
  // NumPy names the type of each scalar, and puts no commas in an array.
  const inner = (found[1] ?? found[2] ?? found[3] ?? "").replace(/\bnp\.\w+\(([^()]*)\)/g, "$1");
  if (/^[\d\s.-]*$/.test(inner)) return inner.split(/\s+/).filter(Boolean);
  const items = [...inner.matchAll(LIST_ITEM)].map(
    ([, double, single, bare]) => bare ?? unescapeItem(double ?? single),
  );
  return items.map((item) => item.trim()).filter(Boolean);
}

/** `#` parts tags only where one follows it, so that `C#` stays whole. */
function splitText(text: string, separators: string): string[] {
  const pieces = separators.includes("#") ? text.split(/#(?=[^\s#,;|])/) : [text];
  const others = new RegExp(`[\\n${separators.replace(/[^,;| ]/g, "")}]`);
  return pieces
    .flatMap((piece) => piece.split(others))
    .map((item) => item.trim().replace(/^(["'])(.*)\1$/s, "$2"))
    .filter(Boolean);
}

export function splitTags(cell: Cell, separators: string): string[] {
  const items = listItems(cell);
  if (items) return items;
  const text = cellText(cell);
  return text === undefined || isGap(text) ? [] : splitText(text, separators);
}

/** Whether each place is set, if a cell's tags are all 0 or 1, as in `[0, 1, 0]`. */
export function readMask(tags: readonly string[]): boolean[] | undefined {
  const isMask = tags.length > 1 && tags.every((tag) => /^([01](\.0*)?|true|false)$/i.test(tag));
  return isMask ? tags.map((tag) => /^[1t]/i.test(tag)) : undefined;
}

/** The characters that part the tags of these cells. One that can also be part of a tag has to show that it does. */
export function inferSeparators(cells: readonly Cell[]): string {
  const texts = [...new Set(cells)].filter((cell) => typeof cell === "string" && !listItems(cell)) as string[];
  const tagsWith = (separators: string): Set<string> => new Set(texts.flatMap((text) => splitText(text, separators)));
  /** For each tag that `separator` would cut, whether each piece is also a tag on its own. */
  const cuts = (separators: string, separator: string): boolean[][] => {
    const tags = tagsWith(separators);
    const pieces = [...tags].map((tag) => splitText(tag, separator)).filter(({ length }) => length > 1);
    return pieces.map((own) => own.map((piece) => tags.has(piece)));
  };
  const recombines = (separators: string, separator: string): boolean =>
    tagsWith(separators + separator).size < tagsWith(separators).size;
  const isSeparator = (separators: string, separator: string): boolean =>
    cuts(separators, separator).some((known) => known.includes(true)) || recombines(separators, separator);

  if (texts.length > 0 && texts.every((text) => /^[01\s]*$/.test(text))) return `${USUAL_SEPARATORS} `;
  const areHashtags = texts.every((text) => text.trim().startsWith("#")) && texts.some((text) => /\s#\S/.test(text));
  if (areHashtags) return `${USUAL_SEPARATORS}#`;
  const strong = isSeparator(USUAL_SEPARATORS, "#") ? ";|#" : ";|";
  const isStrongUsed = texts.some((text) => splitText(text, strong).length > 1);
  if (isStrongUsed) return isSeparator(strong, ",") ? `,${strong}` : strong;
  if (texts.some((text) => text.includes(","))) return `,${strong}`;
  const words = cuts(strong, " ").flat();
  // One phrase whose words are tags too, such as `late fee`, is not yet a pattern.
  const isSpaced = words.length > 2 && words.filter(Boolean).length > 0.6 * words.length && recombines(strong, " ");
  return `,${strong}${isSpaced ? " " : ""}`;
}
