import readWorkbook from "read-excel-file/universal";
import { InputError, listNames, messageOf, show } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { option } from "../base/option-names.js";
import { findHeader, gridTable, isEmpty } from "./grid.js";
import { type Cell, type FileSource, inBatches, type Table } from "./table.js";

/** A workbook is unpacked and parsed whole, which takes some 50 times its size in memory. */
const MAX_BYTES = 64 * 2 ** 20;

/** Without a `sheet`, it reads the one whose header fits best. */
export async function openXlsx(source: FileSource, wanted: readonly string[], sheet?: string): Promise<Table> {
  const { name } = source;
  const bytes = await source.bytes(MAX_BYTES);
  const sheets = await readWorkbook(bytes.buffer).catch((error) => {
    throw new InputError(
      `${name} cannot be read as an xlsx workbook (${messageOf(error)}). Save it again, with no password, or as CSV.`,
    );
  });
  const named = sheets.filter((candidate) => sheet === undefined || nameKey(candidate.sheet) === nameKey(sheet));
  if (named.length === 0) {
    throw new InputError(
      `${name} has no sheet ${show(sheet)}. Its sheets are ${listNames(sheets.map((candidate) => candidate.sheet))}.`,
    );
  }
  const [best, ...others] = named
    .flatMap(({ sheet: title, data }) => {
      const rows = data.map((cells, index) => ({ number: index + 1, cells: cells as Cell[] }));
      const header = findHeader(rows, wanted);
      return header ? [{ title, rows, ...header }] : [];
    })
    .sort((first, second) => Math.ceil(second.merit) - Math.ceil(first.merit));
  if (!best) throw new InputError(`${name} is empty. Give a table with a header and some rows.`);
  const above = best.rows.some((row) => row.number < best.row.number && !isEmpty(row));
  const table = gridTable({ name, unit: "row" }, best.row, above, () => inBatches(best.rows));
  if (others.length > 0) {
    const titles = listNames(others.map(({ title }) => title));
    table.notes.add(`${name}: only the sheet ${show(best.title)} was read. For ${titles}, set ${option("sheet")}`);
  }
  return table;
}
