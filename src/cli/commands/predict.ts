import { count } from "../../base/format.js";
import { wantedColumns } from "../../datasets/table/states.js";
import { Predictor, type PredictRowsOptions } from "../../eval/predict.js";
import { Engine } from "../../models/engine.js";
import { offerTraining } from "../../node/training-platform.js";
import { openFiles } from "../flags/data-options.js";
import { type EngineFlags, engineOptions } from "../flags/engine-options.js";
import { note, warn } from "../print/output.js";
import { type RowsFlags, rowsOutput } from "../print/rows-file.js";

type PredictFlags = RowsFlags & EngineFlags & Pick<PredictRowsOptions, "probabilities" | "threads">;

export async function predictCommand(model: string, path: string, flags: PredictFlags): Promise<void> {
  offerTraining();
  const engine = await Engine.load(model, await engineOptions(flags));
  const [{ table }] = await openFiles([path], wantedColumns(engine.runtime.model.definition), flags, true);
  const predictor = new Predictor(engine, flags);
  await rowsOutput(table, flags)(predictor.added, predictor.predict(table));
  for (const line of table.notes) note(line);
  warn([...predictor.warnings]);
  note(`Labelled ${count(predictor.rows)} rows, and abstained in ${count(predictor.abstentions)}.`);
}
