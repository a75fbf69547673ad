// A column in which each row lists the options that it had.
import type { Criteria } from "./draft.js";
import type { Table } from "./setup.js";

type Entry = [name: string, description: string | null];

/** The share of the first rows that must list their own label, for a column to be taken for the options. */
const MOSTLY = 0.9;
const QUOTED = /(['"])(.*?)\1(?:\s*:\s*(['"])(.*?)\3)?/g;

export const sameName = (first: string, second: string): boolean =>
  first.trim().toLowerCase() === second.trim().toLowerCase();

/** A JSON object of options is a column for each, under its name and a dot. */
export const isUnder = (name: string, column: string): boolean =>
  sameName(column, name) || sameName(column.slice(0, name.length + 1), `${name}.`);

const entry = (name: unknown, description: unknown): Entry => [
  String(name ?? "").trim(),
  (typeof description === "string" && description.trim()) || null,
];

function entryOf(item: unknown): Entry {
  if (typeof item !== "object" || item === null) return entry(...(String(item ?? "").split(/: (.*)/s, 2) as Entry));
  const own = (item as { function?: object }).function ?? item;
  const { name, key, id, description } = own as Record<string, unknown>;
  return entry(name ?? key ?? id, description);
}

function entriesIn(cell: unknown): Entry[] {
  if (Array.isArray(cell)) return cell.map(entryOf);
  const text = String(cell ?? "");
  try {
    const value = JSON.parse(text);
    if (Array.isArray(value)) return value.map(entryOf);
    if (value instanceof Object) return Object.entries(value).map((own) => entry(...own));
  } catch {
    // Python writes its lists and dicts with single quotes.
    if (/^\s*[[{]\s*['"].*[\]}]\s*$/s.test(text))
      return [...text.matchAll(QUOTED)].map(([, , name, , description]) => entry(name, description));
  }
  // A description may hold commas, so among descriptions only one before a name and its colon parts two options.
  const comma = text.includes(": ") ? /,(?=[^,:]+: )/ : ",";
  return text.split([/\n/, /\|/, /;/].find((mark) => mark.test(text)) ?? comma).map(entryOf);
}

/** A cell may hold JSON, or names with `;`, `|` or `,` between. A name may be followed by `: ` and its description. */
export function optionsIn(name: string, cells: readonly unknown[], columns: readonly string[]): Criteria {
  const entries = columns.flatMap((column, index): Entry[] => {
    if (cells[index] === undefined || !isUnder(name, column)) return [];
    return sameName(column, name) ? entriesIn(cells[index]) : [entry(column.slice(name.length + 1), cells[index])];
  });
  return Object.fromEntries(entries.filter(([own]) => own));
}

/** The columns and the nested objects that could hold options. */
export const holdersIn = (columns: readonly string[], label: string): string[] => [
  ...new Set(columns.flatMap((column) => (column === label ? [] : column.replace(/\.[^.]+$/, "")))),
];

/** The one that lists each row's label among others. */
export function likelyOffered({ columns, firstRows }: Table, label: string): string | undefined {
  const labelled = firstRows.filter((row) => row[columns.indexOf(label)]);
  const lists = (name: string, row: string[]): boolean => {
    const own = row[columns.indexOf(label)];
    if (!columns.includes(name)) return columns.some((column) => sameName(column, `${name}.${own}`));
    // The first rows have a list as text, without its brackets.
    const text = row[columns.indexOf(name)];
    const names = entriesIn(/^\{.*\}, \{/s.test(text) ? `[${text}]` : text).map(([first]) => first);
    return names.length > 1 && names.some((first) => sameName(first, own));
  };
  const varied = new Set(labelled.map((row) => row[columns.indexOf(label)])).size > 2;
  const holds = (name: string) => labelled.filter((row) => lists(name, row)).length >= MOSTLY * labelled.length;
  return varied ? holdersIn(columns, label).slice(0, 128).find(holds) : undefined;
}
