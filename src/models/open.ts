import { InputError, show } from "../base/errors.js";
import { readGguf } from "../gguf/read.js";
import type { Model, RunOptions } from "./model.js";
import { readS1, type S1File } from "./s1/file.js";
import { ARCHITECTURE as S1 } from "./s1/metadata.js";
import { S1Model } from "./s1/model.js";
import { readS2, ARCHITECTURE as S2, type S2File } from "./s2/file.js";
import { S2Model } from "./s2/model.js";

export type ModelFile = S1File | S2File;

export function readModelFile(bytes: Uint8Array): ModelFile {
  const gguf = readGguf(bytes);
  const architecture = gguf.metadata.get("general.architecture");
  if (architecture === S1) return readS1(gguf);
  if (architecture === S2) return readS2(gguf);
  throw new InputError(
    `this GGUF file's architecture is ${show(architecture)}, and skycmd runs "${S1}" and "${S2}". Give a Laya decision model, or one that skycmd train wrote.`,
  );
}

export const startModel = (file: ModelFile, options: RunOptions): Promise<Model> =>
  file.family === "s1" ? S1Model.start(file, options) : S2Model.start(file, options);
