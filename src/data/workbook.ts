// The cells of an xlsx workbook. Only those that hold something are kept, so a far-flung sheet costs no more than a full one.
import { Parser } from "saxen";
import { InputError, messageOf } from "../base/errors.js";
import { sum } from "../base/statistics.js";
import { clockText } from "./durations.js";
import { decodeText } from "./file-source.js";
import type { Cell } from "./table.js";
import { checkRatio, type ZipEntry, zipEntries } from "./unpack.js";

const MAX_UNPACKED_BYTES = 256 * 2 ** 20;
const MAX_ROWS = 2 ** 20;
/** Excel's own limit for a cell is 32,767 characters. */
const MAX_TEXT_LENGTH = 2 ** 21;
const DAY_MS = 86_400_000;

/** The filled cells of a sheet, row by row. Rows and columns count from 1. */
export interface SheetCells {
  rows: number[];
  columns: number[];
  values: Cell[];
  /** The formulas that have no saved value. */
  unsaved: CellAddress[];
}

export interface CellAddress {
  row: number;
  column: number;
  /** Such as `C2`. */
  reference: string;
}

export interface Sheet {
  title: string;
  isHidden: boolean;
  /** Stops soon after `maxRows` rows that are not empty. */
  read(maxRows?: number): Promise<SheetCells>;
}

type Attribute = (name: string) => string | undefined;

interface XmlHandlers {
  open?(tag: string, attribute: Attribute): void;
  /** `text` is that of the `v` and `t` elements since the last `c` or `si` opened. */
  close?(tag: string, text: string): void;
  isDone?(): boolean;
}

const damaged = (name: string, cause: string): InputError =>
  new InputError(`${name} cannot be read as an xlsx workbook (${cause}). Save it again, with no password, or as CSV.`);

const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

async function readXml(name: string, entry: ZipEntry | undefined, handlers: XmlHandlers): Promise<void> {
  if (!entry) return;
  let [text, inText, inPhonetic, sinceTag] = ["", false, false, 0];
  const parser = new Parser()
    .on("openTag", (fullName, attributes, decode) => {
      const tag = localName(fullName);
      if (tag === "c" || tag === "si") text = "";
      inPhonetic ||= tag === "rPh";
      inText = (tag === "v" || tag === "t") && !inPhonetic;
      sinceTag = 0;
      handlers.open?.(tag, (wanted) => {
        const all = attributes();
        const value = wanted === "id" ? Object.entries(all).find(([key]) => localName(key) === "id")?.[1] : all[wanted];
        return value && decode(value);
      });
    })
    .on("text", (piece, decode) => {
      if (inText) text += decode(piece);
    })
    .on("cdata", (piece) => {
      if (inText) text += piece;
    })
    .on("closeTag", (fullName) => {
      const tag = localName(fullName);
      inText = false;
      inPhonetic &&= tag !== "rPh";
      handlers.close?.(tag, text);
    })
    .on("error", (error) => {
      throw damaged(name, messageOf(error));
    });
  for await (const piece of decodeText(name, entry.chunks())) {
    if (sinceTag > MAX_TEXT_LENGTH) throw damaged(name, `a cell has over ${MAX_TEXT_LENGTH} characters`);
    sinceTag += piece.length;
    parser.write(piece);
    if (handlers.isDone?.()) return;
  }
  parser.end();
}

/** Excel writes a character that XML cannot hold as `_x000D_`. */
const unescapeText = (text: string): string =>
  text.replace(/_x([\dA-F]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));

/** What a number format makes of a number: a date, a time, or a code with this many digits. */
type Format = "date" | "time" | number | undefined;

function formatOf(id: number, code?: string): Format {
  if (code === undefined) {
    if ((id >= 18 && id <= 21) || (id >= 45 && id <= 47)) return "time";
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? "date" : undefined;
  }
  if (/^0{2,20}$/.test(code)) return code.length;
  const bare = code.replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]/gi, "");
  return /[dy]|mmm/i.test(bare) ? "date" : /[hs]/i.test(bare) ? "time" : undefined;
}

async function readFormats(name: string, styles: ZipEntry | undefined): Promise<Format[]> {
  const codes = new Map<number, string | undefined>();
  const formats: Format[] = [];
  let section = "";
  await readXml(name, styles, {
    open(tag, attribute) {
      if (/^(numFmts|cellXfs|cellStyleXfs|dxfs)$/.test(tag)) section = tag;
      const id = Number(attribute("numFmtId"));
      if (tag === "numFmt" && section === "numFmts") codes.set(id, attribute("formatCode"));
      if (tag === "xf" && section === "cellXfs") formats.push(formatOf(id, codes.get(id)));
    },
  });
  return formats;
}

/** `epoch` is the number of the day 1970-01-01. A time is a binary fraction of a day, so it has to be rounded. */
function numberCell(text: string, format: Format, epoch: number): Cell {
  const value = Number(text);
  if (Number.isNaN(value) || (/^-?\d+$/.test(text) && !Number.isSafeInteger(value))) return text;
  if (typeof format === "number") return /^\d+$/.test(text) ? text.padStart(format, "0") : value;
  if (format === undefined || value < 0 || value > 3e6) return value;
  if (format === "date" || value > 1e4) return new Date(Math.round((value - epoch) * DAY_MS));
  return clockText(Math.round(value * DAY_MS), 3);
}

function columnNumber(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) > 64; at++) column = 26 * column + (reference.charCodeAt(at) & 31);
  return column;
}

type CellOf = (text: string, type: string | undefined, style: number) => Cell;

/** `isStale` is for a workbook that asks to be calculated when it is opened. */
async function readCells(
  name: string,
  entry: ZipEntry,
  cellOf: CellOf,
  maxRows: number,
  isStale: boolean,
): Promise<SheetCells> {
  const cells: SheetCells = { rows: [], columns: [], values: [], unsaved: [] };
  let [row, column, style, filledRows] = [0, 0, 0, 0];
  let [type, reference]: (string | undefined)[] = [];
  let [isFormula, hasValue] = [false, false];
  // Some programs save 0 for every formula, in place of its value.
  let zeros: CellAddress[] | undefined = isStale ? [] : undefined;
  await readXml(name, entry, {
    open(tag, attribute) {
      if (tag === "row") {
        [row, column] = [Math.max(Number(attribute("r")) || 0, row + 1), 0];
        if (row > MAX_ROWS) throw damaged(name, `a sheet has over ${MAX_ROWS} rows`);
      } else if (tag === "c") {
        [reference, type, style] = [attribute("r"), attribute("t"), Number(attribute("s") ?? 0)];
        column = columnNumber(reference ?? "") || column + 1;
        isFormula = false;
        hasValue = false;
      } else if (tag === "f") isFormula = true;
      else hasValue = true;
    },
    close(tag, text) {
      if (tag !== "c") return;
      if (isFormula) {
        const address = { row, column, reference: reference ?? `R${row}C${column}` };
        if (text === "" && !(hasValue && type === "str")) cells.unsaved.push(address);
        else if (text === "0") zeros?.push(address);
        else zeros = undefined;
      }
      if (text === "") return;
      if (cells.rows.at(-1) !== row) filledRows++;
      cells.rows.push(row);
      cells.columns.push(column);
      cells.values.push(cellOf(text, type, style));
    },
    isDone: () => filledRows > maxRows,
  });
  return { ...cells, unsaved: cells.unsaved.concat(zeros ?? []) };
}

function openArchive(name: string, bytes: Uint8Array): Map<string, ZipEntry> {
  let entries: Map<string, ZipEntry>;
  try {
    entries = zipEntries(name, bytes);
  } catch {
    throw damaged(name, "it is cut short, or is another kind of file");
  }
  const unpacked = sum([...entries].map(([path, { size }]) => (/\.(xml|rels)$/.test(path) ? size : 0)));
  checkRatio(name, unpacked, bytes.length);
  if (unpacked > MAX_UNPACKED_BYTES)
    throw new InputError(
      `${name} unpacks to more than ${MAX_UNPACKED_BYTES / 2 ** 20} MiB, the limit for a workbook. Save it as CSV.`,
    );
  if (entries.has("xl/workbook.xml")) return entries;
  throw new InputError(`${name} is a zip archive with no xlsx workbook in it. Unpack it, or save the table as CSV.`);
}

export async function readWorkbook(name: string, bytes: Uint8Array): Promise<Sheet[]> {
  const entries = openArchive(name, bytes);
  // The workbook's parts, both by their ids and by their types.
  const parts = new Map<string | undefined, ZipEntry | undefined>();
  await readXml(name, entries.get("xl/_rels/workbook.xml.rels"), {
    open(_, attribute) {
      const target = attribute("Target")?.toLowerCase() ?? "";
      const entry = entries.get(target.startsWith("/") ? target.slice(1) : `xl/${target}`);
      parts.set(attribute("Id"), entry).set(attribute("Type")?.split("/").at(-1), entry);
    },
  });
  const strings: string[] = [];
  await readXml(name, parts.get("sharedStrings"), {
    close(tag, text) {
      if (tag === "si") strings.push(unescapeText(text));
    },
  });
  const formats = await readFormats(name, parts.get("styles"));
  let [epoch, isStale] = [25_569, false];
  const cellOf: CellOf = (text, type, style) => {
    if (type === undefined || type === "n") return numberCell(text, formats[style], epoch);
    if (type === "b") return text === "1";
    return type === "s" ? strings[Number(text)] : unescapeText(text);
  };
  const sheets: Sheet[] = [];
  await readXml(name, entries.get("xl/workbook.xml"), {
    open(tag, attribute) {
      if (tag === "workbookPr" && /^(1|true)$/.test(attribute("date1904") ?? "")) epoch = 24_107;
      if (tag === "calcPr") isStale = /^(1|true)$/.test(attribute("fullCalcOnLoad") ?? "");
      const entry = tag === "sheet" && parts.get(attribute("id"));
      if (!entry) return;
      sheets.push({
        title: attribute("name") ?? "",
        isHidden: (attribute("state") ?? "visible") !== "visible",
        read: (maxRows = MAX_ROWS) => readCells(name, entry, cellOf, maxRows, isStale),
      });
    },
  });
  return sheets;
}
