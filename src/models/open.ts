import { loadS1 } from "#load-s1";
import { InputError, show } from "../base/errors.js";
import { readGguf } from "../gguf/read.js";
import type { Model, RunOptions } from "./definition.js";
import { OWN_KEYS } from "./file-checks.js";
import type { S1File } from "./s1/file.js";
import { readS2, ARCHITECTURE as S2, type S2File } from "./s2/file.js";
import { S2Model } from "./s2/scorer.js";

export type ModelFile = S1File | S2File;

/** A program with no such model never loads this code. */
const loadEncoded = () => import("./encoded/scorer.js");

export async function readModelFile(bytes: Uint8Array): Promise<ModelFile> {
  const gguf = readGguf(bytes);
  const architecture = gguf.metadata.get("general.architecture");
  if (architecture === S2) {
    const file = readS2(gguf);
    if (!gguf.metadata.has(OWN_KEYS.encoder)) return file;
    return { ...file, encoder: (await loadEncoded()).readEncoderPart(gguf.metadata, file.tensors, file.definition) };
  }
  const { ARCHITECTURE: S1, readS1 } = await loadS1();
  if (architecture === S1) return readS1(gguf);
  throw new InputError(
    `this GGUF file's architecture is ${show(architecture)}, and skycmd runs "${S1}" and "${S2}". Give a Laya decision model, or one that skycmd train wrote.`,
  );
}

export async function startModel(file: ModelFile, options: RunOptions): Promise<Model> {
  if (file.family === "s1") return (await loadS1()).S1Model.start(file, options);
  return (file.encoder ? (await loadEncoded()).EncodedModel : S2Model).start(file, options);
}
