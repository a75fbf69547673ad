// Changes some cells in the text of a table, and leaves all else as it is written.
import { InputError } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { parseJson, stringifyJson } from "../schema/json.js";
import { lineEndOf, splitFields } from "./csv-fields.js";
import { parseExactJson } from "./json-text.js";
import { type Cell, columnOf, type Row, type Table } from "./table.js";
import { csvField, jsonValue } from "./write-rows.js";

export type Cells = Map<string, Cell>;

export interface Edits {
  /** New values, by the row's number and the column's name. A column that the table lacks is added. */
  changed: Map<number, Cells>;
  /** These go after the last row of data. */
  added: Cells[];
  columns: readonly string[];
}

function editObject(json: string, cells: Cells): string {
  const object = parseExactJson(json) as Map<string, unknown>;
  for (const [name, cell] of cells)
    object.set([...object.keys()].find((key) => nameKey(key) === nameKey(name)) ?? name, jsonValue(cell ?? null));
  return stringifyJson(object);
}

/** Finds each row after the last. The rows of a JSON document have lost their spacing, and are known by their content. */
function finderFor(text: string, table: Table): (own: string, from: number) => [start: number, end: number] {
  if (table.unit === "line") return (own, from) => [text.indexOf(own, from), text.indexOf(own, from) + own.length];
  const objects: [json: string, start: number, end: number][] = [];
  parseJson(text, (path, item, ...span) => path.at(-1) === "" && objects.push([stringifyJson(item), ...span]));
  let next = 0;
  return (own) => {
    while (next < objects.length) if (objects[next++][0] === own) return [objects[next - 1][1], objects[next - 1][2]];
    throw new InputError(`${table.name} is no list of rows. Save it as a list of objects.`);
  };
}

/** `rows` are all that the table has, with a role or without. */
export function editRows(text: string, table: Table, rows: Row[], edits: Edits, escapeFormulas: boolean): string {
  const { separator, header = [], style } = table;
  const lineEnd = style?.lineEnd ?? "\n";
  const newColumns = edits.columns.filter((name) => columnOf(table, name) < 0);
  const names = { columns: [...header, ...newColumns] };
  const edit = (row: Row, cells: Cells): string => {
    if (!separator) return editObject(row.json ?? "{}", cells);
    const fields = splitFields(row, separator);
    for (const [name, cell] of cells)
      fields[columnOf(names, name)] = csvField(cell, { ...style, separator, escapeFormulas });
    return names.columns.map((_, index) => fields[index]).join(separator) + lineEndOf(row.text ?? "");
  };
  const find = finderFor(text, table);
  const last = rows.findLast(({ role }) => !role || role === "header");
  const pieces: string[] = [];
  let done = 0;
  for (const row of rows) {
    const [start, end] = find(row.text ?? row.json ?? "", done);
    const cells =
      row.role === "header" ? new Map(newColumns.map((name) => [name, name])) : edits.changed.get(row.number);
    const own = cells?.size ? edit(row, cells) : text.slice(start, end);
    const between = table.unit === "row" ? `,${lineEnd}` : lineEnd;
    const added = (row === last ? edits.added : []).map((more) => between + edit({ number: 0, cells: [] }, more));
    const ending = lineEndOf(own);
    pieces.push(text.slice(done, start), own.slice(0, own.length - ending.length), added.join(""), ending);
    done = end;
  }
  return pieces.join("") + text.slice(done);
}
