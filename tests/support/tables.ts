import { fileSource } from "../../src/data/file-source.js";
import { openData } from "../../src/data/open.js";
import { tableDataset } from "../../src/datasets/table/dataset.js";

export const quote = (cell) =>
  /[",\n]/.test(String(cell)) ? `"${String(cell).replaceAll('"', '""')}"` : String(cell ?? "");

export const toCsv = (rows) =>
  `${[Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => cells.map(quote).join()).join("\n")}\n`;

/** A file in memory. It arrives in small pieces, so that rows, line ends and characters get cut. */
export function file(name, content) {
  const bytes = Buffer.from(content);
  const size = Math.max(7, bytes.length >> 6);
  async function* chunks() {
    for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
  }
  return fileSource({ name, size: bytes.length, chunks });
}

/** What the trainer would be given for these files: each row as its state and its labels' names. */
export async function readAs(options, ...files) {
  const wanted = [options.label ?? [], options.multi ?? []].flat();
  const tables = await Promise.all(
    files.map(async (source) => (await openData(source, { wanted, sheet: options.sheet })).table),
  );
  const run = { warnings: [] };
  const { dataset, inferred } = await tableDataset(run, tables, options);
  const nameOf = ({ question, target }) => dataset.questions[question].labels.values[target.indexOf(1)];
  return {
    rows: dataset.rows.map(({ state, labels }) => [state, ...labels.map(nameOf)]),
    dataset,
    inferred,
    warnings: run.warnings,
  };
}
