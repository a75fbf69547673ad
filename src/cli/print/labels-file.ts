// The two files of `label`: the saved answers, which are the model's, and the output, which is the person's.

import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { allOf } from "../../base/collections.js";
import { InputError } from "../../base/errors.js";
import { count } from "../../base/format.js";
import { tally } from "../../base/statistics.js";
import { editRows } from "../../data/edit-rows.js";
import { splitLines } from "../../data/lines.js";
import { openData } from "../../data/open.js";
import { inBatches, type TextStyle } from "../../data/table.js";
import { readEdited } from "../../labelling/edited-output.js";
import { History, type HistoryLine, type LabelCell } from "../../labelling/history.js";
import type { Labeller, SavedLabel, Subject } from "../../labelling/labeller.js";
import { withFile } from "../../node/file-errors.js";
import { FILE_KINDS, SAVED_LABELS_KEY } from "../../node/file-kinds.js";
import { readHead } from "../../node/output-guard.js";
import { openFile, readText } from "../../node/read.js";
import { LogFile } from "../../node/serve/log-file.js";
import { type Content, writeAtomically } from "../../node/write.js";
import { tryParse } from "../../schema/json.js";
import { note } from "./output.js";
import { encoded, type RowsFlags, rowsOutput } from "./rows-file.js";

const SAVED_VERSION = 2;

class ChangedMeanwhile extends Error {}

async function digestOf(path: string): Promise<string | undefined> {
  if (!existsSync(path)) return undefined;
  const hash = createHash("sha256");
  await withFile(path, () => pipeline(createReadStream(path), hash));
  return hash.read().toString("base64");
}

export class LabelsFile {
  readonly history = new History();
  #journal: Promise<LogFile> | undefined;

  constructor(
    private readonly savedPath: string,
    private readonly flags: RowsFlags & { out: string; force?: boolean },
  ) {}

  /** A line that a crash tore is passed over, and its row is asked about again. */
  async load(): Promise<void> {
    const path = this.savedPath;
    for await (const lines of existsSync(path) ? splitLines(readText(path), path) : []) {
      for (const { text } of lines) {
        const line = tryParse(text) as SavedLabel & Record<string, unknown>;
        const version = Number(line?.[SAVED_LABELS_KEY]);
        if (version > SAVED_VERSION) throw new InputError(`${path} is from a later skycmd. Update skycmd.`);
        if (version > 0) this.history.read(line, version);
      }
    }
  }

  async save(lines: readonly (SavedLabel | HistoryLine)[]): Promise<void> {
    for (const batch of inBatches(lines)) {
      if (batch.length === 0) continue;
      this.#journal ??= LogFile.open(this.savedPath);
      const texts = batch.map((line) => JSON.stringify({ [SAVED_LABELS_KEY]: SAVED_VERSION, ...line }));
      await (await this.#journal).append(texts.join("\n"));
    }
  }

  /** Nothing, unless the output is there and is not just as it was made from the input. */
  async #openEdited(labeller: Labeller, digest: string | undefined) {
    const { out, encoding, force } = this.flags;
    if (digest === undefined || digest === this.history.layout?.digest) return undefined;
    const head = await readHead(out);
    if (head.length === 0 || (force && !FILE_KINDS.labels.matches(head))) return undefined;
    const source = await openFile(out, /\.(nd)?jsonl?$/i.test(out) ? undefined : encoding);
    const { table } = await openData(source, { wanted: labeller.added, verbatim: true });
    const rows = await allOf(table.allRows?.() ?? table.rows());
    const output = await readEdited(labeller, this.history, { table, rows: rows.filter(({ role }) => !role) });
    return { source, table, rows, output };
  }

  /** The rows of an output that has been edited. */
  async editedRows(labeller: Labeller): Promise<Subject[][] | undefined> {
    const { columns } = this.history.layout ?? {};
    // A column that the input has gained makes no new rows.
    if (columns?.every((name) => labeller.keyColumns.includes(name))) labeller.keyColumns = columns;
    const edited = await this.#openEdited(labeller, await digestOf(this.flags.out));
    return edited && [edited.output.subjects];
  }

  /** Reads the output again, as it may have been edited during the run, and again if it is during the write. */
  async write(labeller: Labeller): Promise<void> {
    const { out, escapeFormulas } = this.flags;
    const before = await digestOf(out);
    const edited = await this.#openEdited(labeller, before);
    const edits = edited?.output.edits();
    const [cells, copies] = [edits?.cells ?? ([] as LabelCell[]), edited?.output.copies ?? new Map<string, number>()];
    let after: HistoryLine[] = [];
    // Our labels are on record before they are in the file, so no kill can make them a person's.
    const record = async (draft?: string): Promise<void> => {
      const digest = draft && !edited ? await digestOf(draft) : undefined;
      const layout = { columns: labeller.keyColumns, ids: labeller.ids, digest };
      const lines = this.history.linesFor(edited?.output.writes ?? this.history.writes.length, cells, copies, layout);
      await this.save(lines[0]);
      for (const line of lines[0]) this.history.read(line, SAVED_VERSION);
      after = lines[1];
      if (draft && (await digestOf(out)) !== before) throw new ChangedMeanwhile();
    };
    const save = (path: string, content: Content) => writeAtomically(path, content, record);
    try {
      if (!edited || !edits) {
        const rows = labeller.rows((row, labels) => {
          tally(copies, row);
          cells.push(...labels.map(({ label, by }, index) => ({ row, id: labeller.ids[index], label, by })));
        });
        await rowsOutput(labeller.table, this.flags)(labeller.added, rows, { save });
      } else if (edits.changed.size + edits.added.length === 0) await record();
      else {
        const { source, table, rows } = edited;
        const changed = editRows(await text(source.text()), table, rows, edits, escapeFormulas);
        await save(out, encoded([changed], table.style as TextStyle));
      }
    } catch (error) {
      if (!(error instanceof ChangedMeanwhile)) throw error;
      labeller.resetCounts();
      return this.write(labeller);
    }
    await this.save(after);
    const { rows = 0, labels = 0 } = edited?.output.removed ?? {};
    if (rows + labels > 0)
      note(
        `${out} lacks ${count(rows)} deleted rows and ${count(labels)} cleared labels. To have them back, move it away.`,
      );
  }
}
