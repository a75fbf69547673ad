import { count } from "../base/format.js";
import { checkPrecision } from "../gguf/precision.js";
import { Engine, runtimeOf } from "../models/engine.js";
import { decodeWeights, writeS2 } from "../models/s2/file.js";
import { writeAtomically } from "../node/write.js";
import { note } from "./output.js";

export async function convertCommand(model: string, { out, type }: { out: string; type: string }): Promise<void> {
  const precision = checkPrecision(type);
  const { file } = runtimeOf(await Engine.load(model)).model;
  const bytes = writeS2(file.definition, decodeWeights(file), precision);
  await writeAtomically(out, bytes);
  note(`wrote ${out}: ${precision}, ${count(bytes.length)} bytes`);
}
