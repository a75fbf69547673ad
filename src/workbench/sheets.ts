import { binaryKind } from "../data/file-source.js";
import type { FileSource } from "../data/table.js";

/** Enough to tell a table from a cover or a page of notes. */
const ROWS_COUNTED = 1000;

/** A workbook's sheets that hold something, and the fullest one that is not hidden. The file must have opened as a table. */
export async function listSheets(source: FileSource): Promise<{ sheets: string[]; fullest?: string }> {
  if (binaryKind((await source.start()).bytes) !== "a zip archive") return { sheets: [] };
  const { readWorkbook } = await import("../data/workbook.js");
  const filled = [];
  for (const sheet of await readWorkbook(source.name, await source.bytes(Number.POSITIVE_INFINITY))) {
    const cells = (await sheet.read(ROWS_COUNTED)).values.length;
    if (cells > 0) filled.push({ ...sheet, cells });
  }
  const [fullest] = filled.toSorted(
    (first, second) => Number(first.isHidden) - Number(second.isHidden) || second.cells - first.cells,
  );
  return { sheets: filled.map(({ title }) => title), fullest: fullest?.title };
}
