import { parse } from "node:path";
import { at, InputError } from "../../base/errors.js";
import { count } from "../../base/format.js";
import { type ExportOptions, exportModel } from "../../export/export-model.js";
import { Engine } from "../../models/engine.js";
import type { EngineOptions } from "../../models/runtime.js";
import { withoutSecrets } from "../../models/source.js";
import { STDOUT, writeToDescriptor } from "../../node/streams.js";
import { writeAtomically } from "../../node/write.js";
import { note, warn } from "../print/output.js";

export async function exportCommand(
  model: string,
  flags: ExportOptions & EngineOptions & { out: string },
): Promise<void> {
  const { to, out, targetAccuracy, abstainBelow, exitThreshold } = flags;
  if (to === "types" && /\.d\.[cm]?ts$/.test(out))
    throw new InputError(`${out} may hold only types, and the questions are values. Give --out a plain .ts file.`);
  if (to === "types" && (targetAccuracy ?? abstainBelow ?? exitThreshold) !== undefined)
    throw new InputError("types hold no thresholds. Give those to Engine.load.");
  if (to === "onnx" && out === "-" && process.stdout.isTTY)
    throw new InputError("an ONNX file is not text. Give --out a file, or pipe it.");
  const engine = await Engine.load(model, { targetAccuracy, abstainBelow, exitThreshold });
  const name = flags.name ?? (out === "-" ? undefined : parse(out).name);
  const { content, warnings } = at(withoutSecrets(model), () => exportModel(engine, { to, name }));
  if (out === "-") await writeToDescriptor(STDOUT, content);
  else {
    await writeAtomically(out, content);
    note(`wrote ${out}: ${count(Buffer.byteLength(content))} bytes`);
  }
  warn(warnings);
}
