import { openData } from "../../src/data/open.js";
import { tableDataset } from "../../src/datasets/table/dataset.js";

export const quote = (cell) =>
  /[",\n]/.test(String(cell)) ? `"${String(cell).replaceAll('"', '""')}"` : String(cell ?? "");

export const toCsv = (rows) =>
  `${[Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => cells.map(quote).join()).join("\n")}\n`;

/** A file in memory. Its text arrives in small pieces, so that rows and line ends get cut. */
export const file = (name, content) => ({
  name,
  async *text() {
    const size = Math.max(7, content.length >> 6);
    for (let start = 0; start < content.length; start += size) yield content.slice(start, start + size);
  },
  bytes: async () => new Uint8Array(content),
});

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
