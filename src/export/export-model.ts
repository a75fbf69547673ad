import { InputError, show } from "../base/errors.js";
import { option } from "../base/option-names.js";
import type { Engine } from "../models/engine.js";
import { checkState } from "../schema/request.js";
import type { State } from "../schema/state.js";
import { cHeader } from "./c/header.js";
import { fieldWarnings, stateEncoder } from "./fields.js";
import { onnxModel } from "./onnx/model.js";
import { portableModel, s2Of } from "./portable.js";
import { typesModule } from "./types/module.js";

const TARGETS = ["types", "c", "onnx"] as const;

export type ExportTarget = (typeof TARGETS)[number];

export interface ExportOptions<Target extends ExportTarget = ExportTarget> {
  to: Target;
  /** What the names in a C header start with. The default is the model's name. */
  name?: string;
}

export interface Exported<Target extends ExportTarget = ExportTarget> {
  /** The file to write. */
  content: Target extends "onnx" ? Uint8Array : string;
  warnings: string[];
}

/** Writes a model for other programs. C and ONNX keep the thresholds that the engine was loaded with. */
export function exportModel<Target extends ExportTarget>(
  engine: Engine,
  options: ExportOptions<Target>,
): Exported<Target>;
export function exportModel(engine: Engine, options: ExportOptions): Exported {
  const { runtime } = engine;
  const { definition } = runtime.model;
  const { to, name = definition.name } = options ?? {};
  if (!TARGETS.includes(to))
    throw new InputError(`the target of an export must be one of ${TARGETS.join(", ")}, but is ${show(to)}.`);
  if (typeof name !== "string") throw new InputError(`${option("name")} must be a text, but is ${show(name)}.`);
  if (to === "types") {
    if (definition.questions.length > 0) return { content: typesModule(runtime.model), warnings: [] };
    throw new InputError(
      `this model lists no questions of its own to export. Train it on yours with ${option("from")}.`,
    );
  }
  if (runtime.options.veto)
    throw new InputError("an export cannot hold the engine's veto. Load the model without it, and port the rules.");
  const model = portableModel(runtime);
  return { content: to === "c" ? cHeader(model, name) : onnxModel(model), warnings: fieldWarnings(definition.inputs) };
}

const encoders = new WeakMap<Engine, (state: State) => Float32Array>();

/** A state, as `engine.ask` takes it, as the floats that the model's C and ONNX take. */
export function encodeState(engine: Engine, state: State): Float32Array {
  checkState(state);
  const encode = encoders.get(engine) ?? stateEncoder(s2Of(engine.runtime).definition.inputs);
  encoders.set(engine, encode);
  return encode(state);
}
