// The encoder that a run was asked for.

import { InputError, show } from "../../base/errors.js";
import { option } from "../../base/option-names.js";
import type { EncoderDefinition } from "../../encoders/definition.js";
import { findEncoder } from "../../encoders/hub.js";
import { readEncoder } from "../../encoders/sentence-transformers.js";
import { isDistilled, isHead } from "../../models/encoded/file.js";
import { Engine } from "../../models/engine.js";
import { type ModelFile, readModelFile } from "../../models/open.js";
import type { Run } from "../run.js";
import { storeEncoder } from "./quantize.js";

/** A file's tensors are views of all of it, and would take it along to each thread. */
function encoderIn(file: ModelFile | undefined): EncoderDefinition | undefined {
  const part = file?.family === "s2" ? file.encoder : undefined;
  if (!part || isDistilled(part)) return undefined;
  const own = [...part.tensors].filter(([name]) => !isHead(name));
  const tensors = own.map(([name, { data, ...tensor }]) => {
    const copy = data.buffer.slice(data.byteOffset, data.byteOffset + data.byteLength);
    return [name, { ...tensor, data: new DataView(copy) }] as const;
  });
  return { config: part.config, vocabulary: part.vocabulary, tensors: new Map(tensors) };
}

/** With none given, that of the model which training goes on from, if it has a whole one. */
export async function loadEncoder(
  run: Run,
  given: string | Engine | undefined,
  from: ModelFile | undefined,
): Promise<EncoderDefinition | undefined> {
  if (run.family.name !== "s2")
    throw new InputError(`an s1 model cannot have an encoder. Leave out ${option("arch")} or ${option("encoder")}.`);
  if (typeof given === "string") {
    const onProgress = (file: string, received: number, total: number): void => {
      if (total > 2 ** 20) run.report(`downloading ${file} (${Math.round(total / 1e6)} MB)`, (0.05 * received) / total);
    };
    return storeEncoder(
      await readEncoder(await findEncoder(given, { signal: run.signal, onProgress })),
      run.precision ?? "q8_0",
    );
  }
  if (given !== undefined && !(given instanceof Engine))
    throw new InputError(`${option("encoder")} must be a name or a loaded model, but is ${show(given)}.`);
  const encoder = encoderIn(given ? await readModelFile(given.runtime.bytes) : from);
  if (encoder || !given) return encoder;
  throw new InputError(`that model holds no whole encoder. Name one with ${option("encoder")}.`);
}
