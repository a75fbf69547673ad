import { count } from "../../base/format.js";
import { checkPrecision } from "../../gguf/precision.js";
import { Engine } from "../../models/engine.js";
import { writeAtomically } from "../../node/write.js";
import { note, warn } from "../print/output.js";

export async function convertCommand(source: string, { out, type }: { out: string; type: string }): Promise<void> {
  const precision = checkPrecision(type);
  const engine = await Engine.load(source);
  const bytes = engine.convert(precision);
  const { definition } = engine.runtime.model;
  await writeAtomically(out, bytes);
  note(`wrote ${out}: ${precision}, ${count(bytes.length)} bytes`);
  if ("composes" in definition && definition.composes)
    warn(["the folder's tokenizer puts text in NFC, and llama.cpp does not. Give the new file its texts in NFC."]);
}
