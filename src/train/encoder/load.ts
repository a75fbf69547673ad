// The encoder that a run was asked for.

import { InputError, show } from "../../base/errors.js";
import { option } from "../../base/option-names.js";
import type { Dataset } from "../../datasets/dataset.js";
import type { EncoderDefinition } from "../../encoders/definition.js";
import { findEncoder } from "../../encoders/hub.js";
import { readEncoder } from "../../encoders/sentence-transformers.js";
import { isDistilled, isHead } from "../../models/encoded/file.js";
import { crossEncoded } from "../../models/encoded/heads.js";
import { Engine } from "../../models/engine.js";
import { type ModelFile, readModelFile } from "../../models/open.js";
import type { EncoderChoice, EstimatorOptions, Judge } from "../estimator.js";
import type { Run } from "../run.js";
import { holdOutUnseen } from "../supervised/held-out.js";
import { findSeenRows, parseFilters } from "../supervised/seen-rows.js";
import type { Splits } from "../supervised/splits.js";
import { fineTune } from "./fine-tune.js";
import { storeEncoder } from "./quantize.js";
import { withoutStrangers } from "./tuning-rows.js";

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

/**
 * As the model's file will hold it, and as it came. With none given, that of the model which training goes on from, if it has a
 * whole one.
 */
export async function loadEncoder(
  run: Run,
  given: string | Engine | undefined,
): Promise<Record<"stored" | "source", EncoderDefinition> | undefined> {
  if (run.family.name !== "s2")
    throw new InputError(`an s1 model cannot have an encoder. Leave out ${option("arch")} or ${option("encoder")}.`);
  if (typeof given === "string") {
    const onProgress = (file: string, received: number, total: number): void => {
      if (total > 2 ** 20) run.report(`downloading ${file} (${Math.round(total / 1e6)} MB)`, (0.05 * received) / total);
    };
    const source = await readEncoder(await findEncoder(given, { signal: run.signal, onProgress }));
    return { source, stored: await storeEncoder(source, run.precision ?? "q8_0") };
  }
  if (given !== undefined && !(given instanceof Engine))
    throw new InputError(`${option("encoder")} must be a name or a loaded model, but is ${show(given)}.`);
  const stored = encoderIn(given ? await readModelFile(given.runtime.bytes) : run.startingFile);
  if (stored || !given) return stored && { stored, source: stored };
  throw new InputError(`that model holds no whole encoder. Name one with ${option("encoder")}.`);
}

/** A tuned encoder does too well on its own rows for them to set a threshold. */
function holdOutUntuned(dataset: Dataset, splits: Splits, { config }: EncoderDefinition): Splits {
  if (config.tuned_on === undefined) return splits;
  const filters = parseFilters(config.tuned_on);
  const unseen = filters && holdOutUnseen(dataset, splits, filters);
  if (!filters || !unseen) {
    throw new InputError(
      `too few of these rows are surely new to that model's tuned encoder, so nothing could check the new model. Start from ${option("encoder", config.origin)}.`,
    );
  }
  const seen = findSeenRows(dataset, filters, splits.copyOf);
  return withoutStrangers(unseen, (row) => seen[row]);
}

/** All that can be wrong is found here, before the slow work. */
function checkUse({ inputs }: Dataset, { config }: EncoderDefinition, options: EstimatorOptions): void {
  if (config.logits && !crossEncoded(inputs)) {
    const [left = "query", right = "passage"] = inputs.texts.map(({ name }) => name);
    throw new InputError(
      `a cross-encoder reads two texts together, and none are compared. Name them with ${option("compare")}, such as ${left}:${right}.`,
    );
  }
  if (!config.logits && inputs.texts.length === 0)
    throw new InputError(`an encoder reads texts, and these rows have none. Leave out ${option("encoder")}.`);
  if ((config.logits || (options.fineTune && crossEncoded(inputs))) && options.distill && !options.unlabelled?.length)
    throw new InputError(`a cross-encoder teaches only through more pairs. Give some with ${option("unlabelled")}.`);
}

/** The run's encoder, tuned if that is asked for and helps, with the splits that may judge it. */
export async function prepareEncoder(
  run: Run,
  dataset: Dataset,
  given: Splits,
  options: EstimatorOptions,
  judge: Judge,
): Promise<EncoderChoice> {
  const loaded = await loadEncoder(run, options.encoder);
  if (!loaded) return { splits: given };
  checkUse(dataset, loaded.stored, options);
  const splits = holdOutUntuned(dataset, given, loaded.stored);
  return options.fineTune ? fineTune(run, loaded, dataset, splits, judge) : { encoder: loaded.stored, splits };
}
