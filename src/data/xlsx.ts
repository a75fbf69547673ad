import { groupBy } from "../base/collections.js";
import { InputError, listNames, show } from "../base/errors.js";
import { count } from "../base/format.js";
import { nameKey } from "../base/names.js";
import { option } from "../base/option-names.js";
import { findHeader, gridTable, HEAD_ROWS, isEmpty } from "./grid.js";
import { type Cell, type FileSource, inBatches, MAX_COLUMNS, type Row, type Table } from "./table.js";
import { type CellAddress, readWorkbook, type SheetCells } from "./workbook.js";

const MAX_BYTES = 64 * 2 ** 20;
/** The empty cells among the rows and columns that hold something. */
const MAX_EMPTY_CELLS = 10_000_000;

/** The columns that hold something. The others are left out, however many lie between. */
function usedColumns(name: string, { rows, columns }: SheetCells): number[] {
  const used = [...new Set(columns)].sort((first, second) => first - second);
  const filledRows = rows.reduce((total, row, index) => total + Number(row !== rows[index - 1]), 0);
  if (used.length <= MAX_COLUMNS && filledRows * used.length - columns.length <= MAX_EMPTY_CELLS) return used;
  throw new InputError(
    `${name}: its cells are spread over ${count(filledRows)} rows and ${count(used.length)} columns, and the limits are ${count(MAX_COLUMNS)} columns and ${count(MAX_EMPTY_CELLS)} empty cells. Copy the table to a sheet of its own.`,
  );
}

function* rowsOf({ rows, columns, values }: SheetCells, used: readonly number[]): Generator<Row> {
  const indexOf = new Map(used.map((column, index) => [column, index]));
  for (let number = 1, at = 0; at < rows.length; number++) {
    const cells: Cell[] = rows[at] > number ? [] : used.map(() => null);
    for (; rows[at] <= number; at++) cells[indexOf.get(columns[at]) as number] = values[at];
    yield { number, cells };
  }
}

function headOf(rows: Iterable<Row>): Row[] {
  const head: Row[] = [];
  for (const row of rows) if (!isEmpty(row) && head.push(row) === HEAD_ROWS) break;
  return head;
}

/** A column that has such a formula cannot be used. One in a title or a total does no harm. */
async function reportUnsaved(table: Table, unsaved: readonly CellAddress[], used: readonly number[]): Promise<void> {
  const passed = new Set<number>();
  for await (const rows of table.allRows?.() ?? [])
    for (const { number, role } of rows) if (role === "title" || role === "summary") passed.add(number);
  const inData = unsaved.filter(({ row }) => !passed.has(row));
  for (const [column, [{ reference }]] of groupBy(inData, (address) => address.column)) {
    const fault = `${table.name}: the cell ${reference} is a formula with no saved value. Open the workbook in a spreadsheet, and save it again`;
    table.notes.add(fault);
    if (used.includes(column)) table.faults?.set(table.header?.[used.indexOf(column)] as string, `${fault}.`);
  }
}

type XlsxOptions = { wanted: readonly string[]; sheet?: string; header?: boolean };

/** Without a `sheet`, it reads the one whose header fits best. */
export async function openXlsx(source: FileSource, options: XlsxOptions): Promise<Table> {
  const { wanted, sheet } = options;
  const { name } = source;
  const sheets = await readWorkbook(name, await source.bytes(MAX_BYTES));
  const named = sheets.filter(({ title }) => sheet === undefined || nameKey(title) === nameKey(sheet));
  if (named.length === 0 && sheet !== undefined)
    throw new InputError(
      `${name} has no sheet ${show(sheet)}. Its sheets are ${listNames(sheets.map(({ title }) => title))}.`,
    );
  const candidates = [];
  for (const candidate of named) {
    const cells = await candidate.read(HEAD_ROWS);
    const header = findHeader(headOf(rowsOf(cells, usedColumns(name, cells))), wanted, options.header);
    const merit = header && Math.ceil(header.merit) - (candidate.isHidden ? 0.5 : 0);
    if (header) candidates.push({ ...candidate, merit: merit as number, header });
  }
  const [best, ...others] = candidates.sort((first, second) => second.merit - first.merit);
  if (!best) throw new InputError(`${name} is empty. Give a table with a header and some rows.`);

  const cells = await best.read();
  const used = usedColumns(name, cells);
  const head = headOf(rowsOf(cells, used));
  const row = head.find(({ number }) => number === best.header.row.number) as Row;
  const read = () => inBatches(rowsOf(cells, used));
  const table = gridTable({ name, unit: "row" }, head, { ...best.header, row }, read, used);
  if (cells.unsaved.length > 0) await reportUnsaved(table, cells.unsaved, used);
  if (others.length > 0) {
    const titles = listNames(others.map(({ title }) => title));
    table.notes.add(`${name}: only the sheet ${show(best.title)} was read. For ${titles}, set ${option("sheet")}`);
  }
  return table;
}
