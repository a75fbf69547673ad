import { count } from "../../base/format.js";
import { wantedColumns } from "../../datasets/table/states.js";
import { type PickOptions, pickFromTable } from "../../labelling/pick.js";
import { Engine } from "../../models/engine.js";
import { offerTraining } from "../../node/training-platform.js";
import { openFiles } from "../flags/data-options.js";
import { note, warn } from "../print/output.js";
import { withProgress } from "../print/progress.js";
import { type RowsFlags, rowsOutput } from "../print/rows-file.js";

export async function pickCommand(model: string, path: string, flags: PickOptions & RowsFlags): Promise<void> {
  offerTraining();
  const engine = await Engine.load(model);
  const [file] = await openFiles([path], wantedColumns(engine.runtime.model.definition), flags, path !== "-");
  const write = rowsOutput(file.table, flags);
  const { added, rows, warnings } = await withProgress((onProgress) =>
    pickFromTable(engine, file, { ...flags, onProgress }),
  );
  await write(added, [rows], { onlyData: true });
  for (const line of file.table.notes) note(line);
  warn(warnings);
  note(
    flags.suspects
      ? `Rows whose label looks wrong: ${count(rows.length)}.`
      : `Rows picked: ${count(rows.length)}. Fill in their labels, and add the file to those of train.`,
  );
}
