import { at, InputError } from "../../base/errors.js";
import { type ExportOptions, exportModel } from "../../export/export-model.js";
import { Engine } from "../../models/engine.js";
import { withoutSecrets } from "../../models/source.js";
import { STDOUT, writeToDescriptor } from "../../node/streams.js";
import { writeAtomically } from "../../node/write.js";
import { note, warn } from "../print/output.js";

export async function exportCommand(model: string, { to, out }: ExportOptions & { out: string }): Promise<void> {
  if (to === "types" && /\.d\.[cm]?ts$/.test(out))
    throw new InputError(`${out} may hold only types, and the questions are values. Give --out a plain .ts file.`);
  const engine = await Engine.load(model);
  const { content, warnings } = at(withoutSecrets(model), () => exportModel(engine, { to }));
  if (out === "-") await writeToDescriptor(STDOUT, content);
  else {
    await writeAtomically(out, content);
    note(`wrote ${out}`);
  }
  warn(warnings);
}
